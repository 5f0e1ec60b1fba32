package world

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

func rat(t *testing.T) *schema.Kind {
	s, err := schema.Compile(schema.Game{Name: "caves", Kinds: []schema.KindDef{{Name: "rat", Fields: []schema.Field{
		{Name: "Pos", Type: schema.Vec2, Role: schema.Position},
		{Name: "HP", Type: schema.Int64}, {Name: "Mana", Type: schema.Int64},
	}}}})
	if err != nil {
		t.Fatal(err)
	}
	return s.Kinds[0]
}

func TestTheIndexFindsWhatAScanFinds(t *testing.T) {
	kind := rat(t)
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]float64{1e-4, 1, 1e9}).Draw(t, "unit")
		at := rapid.Map(rapid.Float64Range(-100, 100), func(v float64) float64 { return v * unit })
		var z Zone
		var alive []*Entity
		var tick wire.Tick
		somewhere := func(t *rapid.T) (Mark, schema.Part) {
			v := kind.New()
			kind.Round([]float64{at.Draw(t, "x"), at.Draw(t, "y")}, v.Motion.Codes)
			tick++
			return Mark{Tick: tick}, v.Motion
		}
		one := func(t *rapid.T) int {
			if len(alive) == 0 {
				t.Skip()
			}
			return rapid.IntRange(0, len(alive)-1).Draw(t, "entity")
		}
		t.Repeat(map[string]func(*rapid.T){
			"spawn": func(t *rapid.T) {
				for range 6 {
					mark, motion := somewhere(t)
					alive = append(alive, z.Spawn(Identity{Kind: kind}, State{State: kind.New().State}, mark, motion))
				}
			},
			"move": func(t *rapid.T) {
				i := one(t)
				mark, motion := somewhere(t)
				z.Move(alive[i], mark, motion)
			},
			"despawn": func(t *rapid.T) {
				i := one(t)
				z.Despawn(alive[i], 0)
				alive = slices.Delete(alive, i, i+1)
			},
			"tick": func(*rapid.T) { z.EndTick() },
			"": func(t *rapid.T) {
				x, y := at.Draw(t, "left"), at.Draw(t, "top")
				r := wire.Rect{MinX: x, MinY: y, MaxX: x + 40*unit, MaxY: y + 30*unit}
				found := z.Within(nil, r)
				want := slices.DeleteFunc(slices.Clone(alive), func(e *Entity) bool { return !r.Holds(e.X, e.Y) })
				if len(found) != len(want) || slices.ContainsFunc(want, func(e *Entity) bool { return !slices.Contains(found, e) }) {
					t.Fatalf("found %d entities in %v, want %d", len(found), r, len(want))
				}
			},
		})
	})
}

func TestVersionsAndSampleNumbersWrap(t *testing.T) {
	kind := rat(t)
	var z Zone
	v := kind.New()
	e := z.Spawn(Identity{Kind: kind}, State{State: v.State}, Mark{}, v.Motion)
	e.Version, e.Newest = 1<<32-20, 1<<32-20
	for tick := wire.Tick(1); tick <= 60; tick++ {
		before := e.Version
		v.State.Codes[tick%2]++
		z.SetState(e, State{State: v.State})
		if changed := int(tick % 2); !e.ChangedSince(changed, before) || tick > 1 && e.ChangedSince(1-changed, before) {
			t.Fatalf("version %d: the wrong fields changed", e.Version)
		}
		z.Move(e, Mark{Tick: tick}, v.Motion)
		if back := min(tick, History) - 1; !e.Holds(e.Newest-uint32(back)) || e.Mark(e.Newest-uint32(back)).Tick != tick-back || e.Holds(e.Newest-History) {
			t.Fatalf("sample %d: the history is wrong", e.Newest)
		}
	}
}

func TestARestOverrulesAMoveToTheSamePlaceAtTheSameTick(t *testing.T) {
	kind := rat(t)
	var z Zone
	v := kind.New()
	e := z.Spawn(Identity{Kind: kind}, State{State: v.State}, Mark{Tick: 61}, v.Motion)
	for range 2 {
		z.Overrule(e, Mark{Tick: 61, Rest: true}, v.Motion)
		if got := e.Mark(e.Newest); got != (Mark{Tick: 62, Rest: true}) {
			t.Fatalf("the newest sample is %+v, want a rest at the next tick", got)
		}
	}
}
