package workload

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/warren/warren"
)

// The usual level, and the share of each part of it that play has changed.
const (
	levelProps, levelDoors, levelChambers = 5000, 200, 100
	changedPercent                        = 30
)

type (
	// A prop is a crate, a chest or a mushroom.
	prop struct {
		Usable bool
		State  uint8
	}
	door struct{ Open, Opened bool }
	// A chamber is what the game calls a room.
	chamber struct{ Cleared bool }
)

// A dungeon is the game of the join workload.
type dungeon struct {
	game     *warren.Game
	props    *warren.Objects[prop]
	doors    *warren.Objects[door]
	chambers *warren.Objects[chamber]
	scores   *warren.Objects[score]
}

func newDungeon() *dungeon {
	g := warren.NewGame("join")
	return &dungeon{
		game:     g,
		props:    warren.DefineObjects[prop](g, "prop", warren.ObjectOptions{}),
		doors:    warren.DefineObjects[door](g, "door", warren.ObjectOptions{}),
		chambers: warren.DefineObjects[chamber](g, "chamber", warren.ObjectOptions{}),
		scores:   warren.DefineObjects[score](g, "score", warren.ObjectOptions{}),
	}
}

// A level is the objects that are not zero.
type level struct {
	props    map[int]prop
	doors    map[int]door
	chambers map[int]chamber
}

// newLevel returns so many times the usual level. Which objects have changed, and to what, is random.
func newLevel(rng *rand.Rand, times int) level {
	return level{
		props: changed(rng, times*levelProps, func() prop {
			bits := 1 + rng.IntN(1<<9-1)
			return prop{Usable: bits>>8 != 0, State: uint8(bits)}
		}),
		doors:    changed(rng, times*levelDoors, func() door { return door{Open: rng.IntN(2) == 0, Opened: true} }),
		chambers: changed(rng, times*levelChambers, func() chamber { return chamber{Cleared: true} }),
	}
}

func changed[T any](rng *rand.Rand, count int, value func() T) map[int]T {
	values := map[int]T{}
	for _, index := range rng.Perm(count)[:count*changedPercent/100] {
		values[index] = value()
	}
	return values
}

func (l level) size() int { return len(l.props) + len(l.doors) + len(l.chambers) }

func (d *dungeon) edits(l level) []warren.Edit {
	return slices.Concat(puts(d.props, l.props), puts(d.doors, l.doors), puts(d.chambers, l.chambers))
}

func puts[T any](objects *warren.Objects[T], values map[int]T) (edits []warren.Edit) {
	for _, index := range slices.Sorted(maps.Keys(values)) {
		edits = append(edits, objects.Put(index, values[index]))
	}
	return edits
}

// compare says how what a member holds differs from l, or returns "".
func (d *dungeon) compare(r *warren.Room, l level) string {
	return cmp.Or(differs(r, d.props, l.props), differs(r, d.doors, l.doors), differs(r, d.chambers, l.chambers))
}

func differs[T comparable](r *warren.Room, objects *warren.Objects[T], want map[int]T) string {
	got := maps.Collect(objects.All(r))
	for index, v := range want {
		if got[index] != v {
			return fmt.Sprintf("a joiner has %T %d as %+v, and it is %+v", v, index, got[index], v)
		}
	}
	if len(got) != len(want) {
		return fmt.Sprintf("a joiner has %d of %T, and there are %d", len(got), *new(T), len(want))
	}
	return ""
}
