package main

import (
	"math"

	"github.com/warren/warren"
)

// A Hero is one player's avatar.
type Hero struct {
	Pos  warren.Vec2 `warren:"position,min=0,max=64,step=1/32,speed=8"`
	Name string      `warren:"max=16"`
}

// A Wolf is placed on a map, and run by the nearest player.
type Wolf struct {
	Pos  warren.Vec2     `warren:"position,min=0,max=64,step=1/32,speed=4"`
	Prey warren.EntityID // 0 while it wanders
	Goal warren.Vec2     `warren:"handover"`
}

// A Foe is a wolf as it is fought in an encounter. It keeps the fight's score.
type Foe struct {
	Wolf warren.EntityID // on the map that the party came from
	HP   int             `warren:"min=0,max=100"`
	Turn int
}

// A Strike is a command to a foe, or to the wolf on the map once the foe has fallen.
type Strike struct {
	Turn   int
	Damage int `warren:"min=0,max=100"`
}

var (
	game    = warren.NewGame("overworld")
	heroes  = warren.DefineKind[Hero](game, "hero", warren.KindOptions{})
	wolves  = warren.DefineKind[Wolf](game, "wolf", warren.KindOptions{Control: warren.Nearest})
	foes    = warren.DefineKind[Foe](game, "foe", warren.KindOptions{Control: warren.ZoneMaster})
	strikes = warren.DefineEvent[Strike](game, "strike", warren.EventOptions{})
)

// Every map is this size, and its east edge leads to the next.
const width, height = 48, 8

// maps are the zones, by ZoneID.
var maps = []struct {
	name string
	dens []warren.Vec2
}{
	{"the meadow", []warren.Vec2{{X: 26, Y: 2}, {X: 42, Y: 6}}},
	{"the forest", []warren.Vec2{{X: 18, Y: 6}, {X: 30, Y: 1}, {X: 40, Y: 5}}},
	{"the moor", []warren.Vec2{{X: 22, Y: 1}, {X: 36, Y: 6}}},
}

func zoneName(z warren.ZoneID) string {
	if z.IsEncounter() {
		return "an encounter"
	}
	return maps[z].name
}

func distance(a, b warren.Vec2) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }

// toward is a step from one point to another.
func toward(from, to warren.Vec2, step float64) warren.Vec2 {
	d := distance(from, to)
	if d <= step {
		return to
	}
	return warren.Vec2{X: from.X + (to.X-from.X)*step/d, Y: from.Y + (to.Y-from.Y)*step/d}
}
