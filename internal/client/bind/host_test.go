package bind

import (
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/lab/virtual"
)

type wolf struct {
	Pos    warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
	Facing float64     `warren:"motion,angle,bits=8"`
	HP     int32       `warren:"min=0,max=100"`
	Marks  []int16     `warren:"max=3"`
}

// A lamp has motion, but no pose.
type lamp struct {
	Flame int32 `warren:"motion,min=0,max=100"`
}

type crate struct {
	Coins int32 `warren:"min=0,max=100"`
}

var (
	caves  = warren.NewGame("caves")
	wolves = warren.DefineKind[wolf](caves, "wolf", warren.KindOptions{Control: warren.ZoneMaster})
	lamps  = warren.DefineKind[lamp](caves, "lamp", warren.KindOptions{NoExtrapolation: true})
	howls  = warren.DefineEvent[crate](caves, "howl", warren.EventOptions{Timed: true})
	bites  = warren.DefineEvent[crate](caves, "bite", warren.EventOptions{})
	crates = warren.DefineObjects[crate](caves, "crate", warren.ObjectOptions{})
)

// pack writes arguments: an int as a u32, an int64 or a uint64 in 8 bytes, and a list with no count.
func pack(args ...any) []byte {
	var w writer
	for _, arg := range args {
		switch v := arg.(type) {
		case op:
			w.u32(uint32(v))
		case int:
			w.count(v)
		case uint32:
			w.u32(v)
		case int64:
			w.u64(uint64(v))
		case uint64:
			w.u64(v)
		case float64:
			w.f64(v)
		case bool:
			w.bool(v)
		case string:
			w.text(v)
		case []byte:
			w.bytes(v)
		case []any:
			w.data = append(w.data, pack(v...)...)
		default:
			panic(arg)
		}
	}
	return w.data
}

func fields(list ...schema.Field) []any {
	args := []any{len(list)}
	for _, f := range list {
		args = append(args, f.Name, string(f.Type), string(f.Role), string(f.Min), string(f.Max), string(f.Step), "", "", "", "",
			f.Angle, int64(f.Bits), int64(f.Len), fields(f.Fields...))
	}
	return args
}

// definitions are those of caves, with the wolf's fields in an order that is not the schema's.
func definitions(rules ...any) []any {
	coins := fields(schema.Field{Name: "coins", Type: schema.Int32, Min: "0", Max: "100"})
	x := schema.Field{Name: "x", Type: schema.Float64, Role: schema.Motion, Min: "0", Max: "256", Step: "1/64"}
	return []any{
		"caves",
		4, "wolf", int(schema.ZoneMaster), false, false, false, fields(
			schema.Field{Name: "hp", Type: schema.Int32, Min: "0", Max: "100"},
			schema.Field{Name: "pos", Type: schema.Vec2, Role: schema.Position, Min: "0", Max: "256", Step: "1/64"},
			schema.Field{Name: "marks", Type: schema.Slice, Len: 3, Fields: []schema.Field{{Type: schema.Int16}}},
			schema.Field{Name: "facing", Type: schema.Float64, Role: schema.Motion, Angle: true, Bits: 8},
		),
		"lamp", 0, false, true, false, fields(schema.Field{Name: "flame", Type: schema.Int32, Role: schema.Motion, Min: "0", Max: "100"}),
		"pony", 0, false, false, false, fields(x, schema.Field{Name: "kicks", Type: schema.Int32, Role: schema.Secret}),
		"clod", 0, false, false, false, fields(x),
		2, "bite", false, false, false, coins,
		"howl", false, false, true, coins,
		1, "crate", 0, false, coins,
		len(rules), rules,
		0,
		1, "reins", "pony", int64(0), int64(0), fields(
			schema.Field{Name: "pull", Type: schema.Float64, Min: "-1", Max: "1", Step: "1/16"},
			schema.Field{Name: "kick", Type: schema.Bool, Role: schema.Press},
		),
		1, "clod",
	}
}

func wolfValue(hp, x float64, marks ...any) []byte { return pack(hp, x, 0.0, len(marks), marks, 0.0) }

func joinArguments() []any {
	return []any{"", 0, "den", false, "", int64(0), 0, "host", "", "", "", "", "", false, false, 0.0, 0.0, 0.0, true, false, int64(0), int64(0), int64(0), 0, 0.0}
}

type record struct {
	tag     tag
	numbers []uint64
	blobs   []string
}

type reply struct {
	code    code
	message string
	records []record
}

func (r reply) all(t tag) (found []record) {
	for _, rec := range r.records {
		if rec.tag == t {
			found = append(found, rec)
		}
	}
	return found
}

func (r reply) has(t tag) bool { return len(r.all(t)) > 0 }
func (r reply) handle() uint32 { return uint32(r.all(tagHandle)[0].numbers[0]) }

// A host is the least that another language needs, on a virtual network.
type host struct {
	testing.TB
	net     *virtual.Network
	session *Session
	woken   chan struct{}
	room    uint32
	// handle runs where an Update pauses, and returns the answer to any question.
	handle func(reply) []byte
	// step runs one, and returns the arguments of endStep.
	step func(record) []any
}

func newHost(t testing.TB, n *virtual.Network, rules ...any) *host {
	h := &host{TB: t, net: n, woken: make(chan struct{}, 1), handle: func(reply) []byte { return nil }}
	h.step = h.trot
	h.session = New(func(o *client.Options) client.Env {
		o.URL = n.Server().URL()
		return n.NewMember().Env()
	}, func(uint32) { h.woken <- struct{}{} })
	game := h.must(h.raw(pack(opDefine, 0, definitions(rules...)))).handle()
	joining := h.must(h.raw(pack(opJoin, game, joinArguments())))
	h.room = joining.handle()
	h.must(h.finish(joining))
	t.Cleanup(func() { h.call(opClose) })
	return h
}

// raw makes a request, and fails unless the reply is whole records.
func (h *host) raw(request []byte) reply {
	in := reader{data: h.session.Call(request)}
	r := reply{code: code(in.u32()), message: in.text()}
	for len(in.data) > 0 {
		rec := record{tag: tag(in.u32())}
		layout, known := layouts[rec.tag]
		if !known {
			h.Fatalf("a record has tag %d", rec.tag)
		}
		for _, field := range layout {
			switch field {
			case 'u':
				rec.numbers = append(rec.numbers, uint64(in.u32()))
			case 'U':
				rec.numbers = append(rec.numbers, in.u64())
			case 'b':
				rec.blobs = append(rec.blobs, in.text())
			case 'm':
				in.members()
			case '*':
				in.data = nil
			}
		}
		r.records = append(r.records, rec)
	}
	if in.err != nil {
		h.Fatalf("the reply is cut short after %+v", r)
	}
	return r
}

func (h *host) call(o op, args ...any) reply { return h.raw(pack(o, h.room, args)) }

func (h *host) must(r reply) reply {
	if h.Helper(); r.code != codeOK {
		h.Fatalf("code %d: %s", r.code, r.message)
	}
	return r
}

// finish sees an op through, and returns all of its records.
func (h *host) finish(r reply) reply {
	all, paused := r.records, false
	for ; ; all = append(all, r.records...) {
		switch {
		case r.has(tagWorking):
			<-h.woken
			r = h.call(opPoll)
		case r.has(tagStep):
			paused = paused || r.has(tagPaused)
			r = h.must(h.call(opEndStep, h.step(r.all(tagStep)[0])))
		case paused || r.has(tagPaused):
			r, paused = h.call(opResume, h.handle(r)), false
		default:
			r.records = all
			return r
		}
	}
}

func (h *host) update() reply {
	got := h.finish(h.call(opUpdate))
	if h.session.rooms[h.room] != nil && got.code == codeOK {
		h.mustBeUpToDate()
	}
	return got
}

// mustBeUpToDate checks that looking at every entity would have shown no more than looking at those that stirred.
func (h *host) mustBeUpToDate() {
	h.session.rooms[h.room].stirAll()
	for _, missed := range h.call(opRefresh).records {
		if missed.tag >= tagEntity && missed.tag <= tagDrawnValue {
			h.Errorf("the host was not told %+v", missed)
		}
	}
}

// play runs frames, and returns all of their records.
func (h *host) play(frames int) (all reply) {
	for range frames {
		h.net.Run(virtual.Frame)
		all.records = append(all.records, h.must(h.update()).records...)
	}
	return all
}
