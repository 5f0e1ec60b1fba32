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

func same(a, b Deed) bool {
	x, y := a.Estate, b.Estate
	if a.Estate, b.Estate = nil, nil; a != b || x == nil || y == nil {
		return a == b && x == y
	}
	return x.Kind == y.Kind && x.Mark == y.Mark && x.Following.Equal(y.Following) &&
		x.Value.Motion.Equal(y.Value.Motion) && x.Value.State.Equal(y.Value.State) && x.Value.Handover.Equal(y.Value.Handover) &&
		maps.Equal(x.Ran, y.Ran) && (x.Ran == nil) == (y.Ran == nil)
}

// readBack checks that deeds come through whole, and returns how many messages that took.
func readBack(t rapid.TB, s *schema.Schema, zone wire.ZoneID, deeds []Deed) (messages int) {
	var got []Deed
	for rest := deeds; len(rest) > 0; messages++ {
		var msg []byte
		msg, rest = Marshal(wire.MsgDeeds, zone, rest)
		in, some, err := Parse(msg, s)
		if err != nil || in != zone {
			t.Fatalf("message %d is for zone %d, %v; want %d", messages, in, err, zone)
		}
		got = append(got, some...)
	}
	if !slices.EqualFunc(got, deeds, same) {
		t.Fatalf("%d deeds read back as %d, or changed", len(deeds), len(got))
	}
	return messages
}

func TestDeedsReadBackAndNotWhenCutShort(t *testing.T) {
	s := caves(t)
	deed := rapid.Custom(func(t *rapid.T) Deed {
		index := rapid.IntRange(0, wire.MaxPlaced-1).Draw(t, "index")
		d := Deed{
			ID:    rapid.SampledFrom([]wire.EntityID{wire.PlacedID(cave, index), wire.SpawnedID(3, uint32(index))}).Draw(t, "id"),
			Owner: rapid.Make[wire.MemberID]().Draw(t, "owner"), Term: rapid.Make[wire.Term]().Draw(t, "term"),
			Held: rapid.Bool().Draw(t, "held"), Gone: rapid.Bool().Draw(t, "gone"),
		}
		if rapid.Bool().Draw(t, "estate") {
			e := wolf(t, s, rapid.Float64Range(0, 256).Draw(t, "x"), rapid.IntRange(0, 1000).Draw(t, "hp"), rapid.String().Draw(t, "plan"))
			e.Mark.Tick = wire.Tick(rapid.Int64Range(0, int64(wire.MaxTick)).Draw(t, "tick"))
			e.Mark.Jumps = rapid.Uint8Max(1<<world.JumpBits-1).Draw(t, "jumps")
			e.Following = rapid.SampledFrom([]*world.Following{nil, {Leader: 9, Offset: [3]float64{1}, Lag: time.Second}}).Draw(t, "following")
			e.Ran = rapid.SampledFrom([]Ran{nil, {}, {0: 1, 2: 9, 1<<32 - 1: 1 << 40}}).Draw(t, "ran")
			d.Estate = e
		}
		return d
	})
	rapid.Check(t, func(t *rapid.T) {
		deeds := rapid.SliceOf(deed).Draw(t, "deeds")
		readBack(t, s, cave, deeds)
		msg, _ := Marshal(wire.MsgYield, cave, deeds)
		if _, got, err := Parse(msg[:rapid.IntRange(0, len(msg)-1).Draw(t, "cut")], s); err == nil || got != nil {
			t.Fatalf("part of the message reads as %d deeds, %v", len(got), err)
		}
	})
}

func TestManyDeedsTakeSeveralMessages(t *testing.T) {
	s := caves(t)
	for _, estate := range []*Estate{nil, wolf(t, s, 1, 1, strings.Repeat("x", 5000))} {
		deeds := make([]Deed, 200)
		if estate == nil {
			deeds = make([]Deed, wire.EntityCeiling)
		}
		for i := range deeds {
			deeds[i] = Deed{ID: wire.SpawnedID(0, uint32(i)), Owner: 1, Estate: estate}
		}
		if n := readBack(t, s, cave, deeds); n < 2 {
			t.Errorf("%d deeds went in %d message", len(deeds), n)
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
		"commands": func(e *Estate) { e.Ran[1<<20] = 1 },
	} {
		e := wolf(t, s, 256, 1000, "")
		e.Mark.Tick, e.Ran = wire.MaxTick, Ran{}
		for id := range wire.MemberID(wire.MaxHubSeats) {
			e.Ran[id+1] = 1
		}
		if spoil != nil {
			spoil(e)
		}
		msg, _ := Marshal(wire.MsgYield, cave, []Deed{{ID: wire.PlacedID(cave, 0), Estate: e}})
		if _, _, err := Parse(msg, s); (err == nil) != (spoil == nil) {
			t.Errorf("with %s past its limit: %v", name, err)
		}
	}
}

func FuzzDeeds(f *testing.F) {
	s := caves(f)
	estate := wolf(f, s, 10, 40, "hunt")
	estate.Following, estate.Ran = &world.Following{Leader: 9}, Ran{2: 9}
	msg, _ := Marshal(wire.MsgDeeds, cave, []Deed{
		{ID: wire.PlacedID(cave, 3), Gone: true},
		{ID: wire.SpawnedID(1, 6), Owner: 2, Term: wire.Term{Epoch: 5, Turn: 1}, Estate: estate},
	})
	f.Add([]byte{})
	f.Add(msg)
	f.Fuzz(func(t *testing.T, msg []byte) {
		if zone, deeds, err := Parse(msg, s); err == nil {
			readBack(t, s, zone, deeds)
		}
	})
}
