package bind

import (
	"bytes"
	"testing"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/lab/virtual"
)

// FuzzRequests makes any requests of a room, with frames between them. Each gets a well-formed reply.
func FuzzRequests(f *testing.F) {
	script := func(requests ...[]byte) (data []byte) {
		for _, request := range requests {
			data = append(data, pack(request)...)
		}
		return data
	}
	value := wolfValue(1, 2, 3.0)
	f.Add(script(pack(opSpawn, 0, value), pack(opPlace, 0, int64(3), value), pack(opFollow, 2, uint64(1), 0.0, 0.0, 0.0, 5.0),
		pack(opSet, 1, true, value), pack(opHold, 1, 9), pack(opRelease, uint64(1)), pack(opDespawn, 1), pack(opRefresh), pack(opStats)))
	f.Add(script(pack(opCommit, 1, 0, 0, editPut, int64(1), pack(2.0), 0, 0, editChange, int64(1), "", 0, 0, editClear, int64(0), ""),
		pack(opSend, 0, toNamed, uint64(0), 1, 1, pack(1.0)), pack(opView, 0.0, 0.0, 1.0, 1.0), pack(opLeave), pack(opUpdate)))
	f.Add(script(pack(opStartMatch, 0, "x"), pack(opIssue, 0, ""), pack(opNewUnit), pack(opSetPaused, true), pack(opEnter, 1), pack(opClose)))
	f.Add(script(pack(opSpawnFor, 0, 1, 7, value), pack(opShowOnly, 1, 0), pack(opShowAll, 1), pack(opViewOf, 1, 0.0, 0.0, 1.0, 1.0), pack(opMove, 2, 1, 1),
		pack(opBan, 2, 5.0, "x"), pack(opAnswer, 0, 1, uint64(1), ""), pack(opWorked, 1.0), pack(opEndZone, "x"), pack(opNextZone, 0), pack(opStopServing, 0)))
	f.Add(script(pack(opSpawn, ponyKind, pack(1.0, 0.0)), pack(opSetDriver, 1, 1), pack(opGive, 1, pack(2.0, 1.0)), pack(opSet, 1, true, pack(9.0, 0.0)),
		pack(opEndStep, true, false, pack(1.0)), pack(opSpawnIn, clodKind, pack(1.0)), pack(opGive, 2, ""), pack(opSetDriver, 1, 0), pack(opDespawn, 1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		h := newHost(t, virtual.New(t, virtual.Options{}), []any{"war", int64(10), 1, "halt", false, false, false, 0})
		h.handle = func(reply) []byte { return pack(1.0) }
		var last []byte
		h.step = func(step record) []any {
			if o := op((&reader{data: last}).u32()); o >= firstRoomOp && o != opEndStep {
				h.raw(last) // again, from inside a step
			}
			return h.trot(step)
		}
		for in, left := (reader{data: data}), 16; len(in.data) > 0 && left > 0; left-- {
			request := reader{data: in.bytes()}
			last = append(pack(request.u32(), h.room), request.data...)
			h.finish(h.raw(last))
			h.net.Run(3 * virtual.Frame)
			h.update()
		}
	})
}

// FuzzValues defines any game, and gives its first kind any value. What is accepted comes back the same from then on.
func FuzzValues(f *testing.F) {
	f.Add(pack(definitions()...), wolfValue(1, 2, 3.0))
	one := func(f schema.Field) []schema.Field { return []schema.Field{f} }
	f.Add(pack("g", 1, "k", 0, false, false, false, fields(
		schema.Field{Name: "q", Type: schema.Quat, Role: schema.Motion},
		schema.Field{Name: "b", Type: schema.Slice, Fields: one(schema.Field{Type: schema.Uint64, Max: "255"})},
		schema.Field{Name: "a", Type: schema.Array, Len: 2, Fields: one(schema.Field{Type: schema.Struct, Fields: one(schema.Field{Name: "s", Type: schema.String})})},
		schema.Field{Name: "p", Type: schema.Array, Len: 257, Fields: one(schema.Field{Type: schema.Token})},
	), 0, 0, 0, 0, 0, 0), append(pack(0.0, 0.0, 0.0, 1.0, 1, uint64(7), "x", ""), make([]byte, 4*257)...))
	f.Fuzz(func(t *testing.T, definitions, value []byte) {
		g, err := readGame(&reader{data: definitions})
		if err != nil || len(g.kinds) == 0 {
			return
		}
		k := g.kinds[0]
		there := func(data []byte) ([]byte, error) {
			v := k.New()
			if _, err := k.lowerEntity(data, &v); err != nil {
				return nil, err
			}
			var w writer
			w.fields(k.plan, &parts{v.Motion, v.State, v.Handover, v.Private}, v.Pose)
			return w.data, nil
		}
		first, err := there(value)
		if err != nil {
			return
		}
		if second, err := there(first); err != nil || len(second) != len(value) || !rotates(k.plan) && !bytes.Equal(first, second) {
			t.Errorf("%x came back as %x, and then as %x, %v", value, first, second, err)
		}
	})
}

// rotates reports whether a plan has a rotation, whose rounding may pick another of two largest components each time.
func rotates(p plan) bool {
	for _, s := range p {
		if s.typ == schema.Quat || rotates(s.elem) {
			return true
		}
	}
	return false
}
