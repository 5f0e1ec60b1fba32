package ownership

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const cave wire.ZoneID = 7

func caves(t testing.TB) *schema.Schema {
	s, err := schema.Compile(schema.Game{Name: "caves", Kinds: []schema.KindDef{{Name: "wolf", Control: schema.Nearest, Fields: []schema.Field{
		{Name: "Pos", Type: schema.Vec2, Role: schema.Position, Min: "0", Max: "256", Step: "1/64"},
		{Name: "HP", Type: schema.Int64, Min: "0", Max: "1000"},
		{Name: "Plan", Type: schema.String, Role: schema.Handover},
	}}}})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wolf(t rapid.TB, s *schema.Schema, x float64, hp int, plan string) *Estate {
	e := &Estate{Kind: s.Kinds[0], Value: s.Kinds[0].New(), Mark: world.Mark{Rest: true}}
	for path, v := range map[string]any{"Pos.X": x, "HP": hp, "Plan": plan} {
		if err := e.Kind.Set(&e.Value, path, v); err != nil {
			t.Fatalf("%v", err)
		}
	}
	return e
}

func same(m, n Message) bool {
	a, b := m.record(), n.record()
	x, y := a.estate, b.estate
	if a.estate, b.estate = nil, nil; a != b || x == nil || y == nil {
		return a == b && x == y
	}
	return x.Kind == y.Kind && x.Mark == y.Mark && x.Following.Equal(y.Following) &&
		x.Value.Motion.Equal(y.Value.Motion) && x.Value.State.Equal(y.Value.State) && x.Value.Handover.Equal(y.Value.Handover) &&
		maps.EqualFunc(x.Ran, y.Ran, slices.Equal) && (x.Ran == nil) == (y.Ran == nil)
}

// readBack checks that messages come through whole, and returns how many batches that took.
func readBack(t rapid.TB, s *schema.Schema, zone wire.ZoneID, messages []Message) (batches int) {
	var got []Message
	for rest := messages; len(rest) > 0; batches++ {
		var batch []byte
		batch, rest = Marshal(zone, rest)
		in, some, err := Parse(batch, s)
		if err != nil || in != zone {
			t.Fatalf("batch %d is for zone %d, %v; want %d", batches, in, err, zone)
		}
		got = append(got, some...)
	}
	if !slices.EqualFunc(got, messages, same) {
		t.Fatalf("%d messages read back as %d, or changed", len(messages), len(got))
	}
	return batches
}

func TestMessagesReadBackAndNoneIsMadeUpWhenCutShort(t *testing.T) {
	s := caves(t)
	message := func(sorts *rapid.Generator[uint8]) *rapid.Generator[Message] {
		return rapid.Custom(func(t *rapid.T) Message {
			index := rapid.IntRange(0, wire.MaxPlaced-1).Draw(t, "index")
			r := record{
				sort:   sorts.Draw(t, "sort"),
				id:     rapid.SampledFrom([]wire.EntityID{wire.PlacedID(cave, index), wire.SpawnedID(3, uint32(index)), Level}).Draw(t, "id"),
				member: rapid.Make[wire.MemberID]().Draw(t, "member"), term: rapid.Make[wire.Term]().Draw(t, "term"),
			}
			if r.id == Level {
				r.lostAt = time.Duration(rapid.Uint32().Draw(t, "lost")) * time.Millisecond
			} else if rapid.Bool().Draw(t, "estate") {
				e := wolf(t, s, rapid.Float64Range(0, 256).Draw(t, "x"), rapid.IntRange(0, 1000).Draw(t, "hp"), rapid.String().Draw(t, "plan"))
				e.Mark.Tick = wire.Tick(rapid.Int64Range(0, int64(wire.MaxTick)).Draw(t, "tick"))
				e.Mark.Jumps = rapid.Uint8Max(1<<world.JumpBits-1).Draw(t, "jumps")
				e.Following = rapid.SampledFrom([]*world.Following{nil, {Leader: 9, Offset: [3]float64{1}, Lag: time.Second}}).Draw(t, "following")
				e.Ran = rapid.SampledFrom([]Ran{nil, {}, {Begun: {1}, 2: {9, 3, 7}, 1<<32 - 1: {1 << 40}}}).Draw(t, "ran")
				r.estate = e
			}
			return r.message()
		})
	}
	rulings, claims := message(rapid.Uint8Max(firstClaim-1)), message(rapid.Uint8Range(firstClaim, sortQuery))
	rapid.Check(t, func(t *rapid.T) {
		messages := rapid.OneOf(rapid.SliceOfN(rulings, 1, -1), rapid.SliceOfN(claims, 1, -1)).Draw(t, "messages")
		readBack(t, s, cave, messages)
		batch, _ := Marshal(cave, messages)
		// Only the level's, which is last and may be absent, can go unnoticed.
		_, got, err := Parse(batch[:rapid.IntRange(0, len(batch)-1).Draw(t, "cut")], s)
		if err == nil && (len(got) == len(messages) || messages[len(got)].record().id != Level) || err != nil && got != nil {
			t.Fatalf("part of the batch reads as %d messages, %v", len(got), err)
		}
	})
}

func TestManyMessagesTakeSeveralBatches(t *testing.T) {
	s := caves(t)
	for _, estate := range []*Estate{nil, wolf(t, s, 1, 1, strings.Repeat("x", 5000))} {
		grants := make([]Message, 200)
		if estate == nil {
			grants = make([]Message, wire.EntityCeiling)
		}
		for i := range grants {
			grants[i] = Grant{ID: wire.SpawnedID(0, uint32(i)), Owner: 1, Estate: estate}
		}
		if n := readBack(t, s, cave, grants); n < 2 {
			t.Errorf("%d grants went in %d batch", len(grants), n)
		}
	}
}

func TestAnEstatePastItsLimitsIsRefused(t *testing.T) {
	s := caves(t)
	for name, spoil := range map[string]func(*Estate){
		"nothing":  nil,
		"kind":     func(e *Estate) { other := *e.Kind; other.Index++; e.Kind = &other },
		"tick":     func(e *Estate) { e.Mark.Tick++ },
		"value":    func(e *Estate) { e.Value.State.Codes[0]++ },
		"commands": func(e *Estate) { e.Ran.Add(1<<20, 1, 0) },
	} {
		e := wolf(t, s, 256, 1000, "")
		e.Mark.Tick, e.Ran = wire.MaxTick, Ran{}
		for id := range wire.MemberID(wire.MaxMembers) {
			e.Ran[Begun], e.Ran[id+1] = []uint64{1}, []uint64{1}
		}
		if spoil != nil {
			spoil(e)
		}
		msg, _ := Marshal(cave, []Message{Yield{ID: wire.PlacedID(cave, 0), Estate: e}})
		if _, _, err := Parse(msg, s); (err == nil) != (spoil == nil) {
			t.Errorf("with %s past its limit: %v", name, err)
		}
	}
}

func FuzzMessages(f *testing.F) {
	s := caves(f)
	estate := wolf(f, s, 10, 40, "hunt")
	estate.Following, estate.Ran = &world.Following{Leader: 9}, Ran{2: {9}}
	batch, _ := Marshal(cave, []Message{
		Tombstone{ID: wire.PlacedID(cave, 3)},
		Grant{wire.SpawnedID(1, 6), 2, wire.Term{Epoch: 5, Handovers: 1}, estate, 0},
		Ask{ID: Level, Heir: 2},
	})
	f.Add([]byte{})
	f.Add(batch)
	f.Fuzz(func(t *testing.T, batch []byte) {
		if zone, messages, err := Parse(batch, s); err == nil {
			readBack(t, s, zone, messages)
		}
	})
}
