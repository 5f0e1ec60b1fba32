package session

import (
	"image"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/netcode"
	"github.com/warren/warren/examples/dungeon/internal/rules"
)

// A Bot steers a player. With a leader it keeps close and fights, and leaves the loot.
// With none it plays the whole game.
type Bot struct {
	*netcode.Player
	Leader warren.MemberID

	waypoint rules.Vec
	rest     float64 // until it next plans
}

// Play is one frame. Call it after Room.Update.
func (b *Bot) Play(dt float64) error {
	g, foes := b.Goblin.Value(), b.Foes()
	in := rules.Input{Aim: g.Aim}
	if b.rest -= dt; b.rest <= 0 {
		b.rest = 0.15 // about a tile's walk
		b.plan(&in, foes)
	}
	if rules.Dist(g.Pos, b.waypoint) > 0.15 {
		in.Aim = rules.Angle(g.Pos, b.waypoint)
		in.Move = rules.Step(rules.Vec{}, in.Aim, 1)
	}
	if at, ok := b.Level.Target(g.Pos, foes); ok {
		in.Aim, in.Fire = rules.Angle(g.Pos, at), true
		if b.Leader == 0 && rules.Dist(g.Pos, at) < 1 {
			in.Move = rules.Vec{}
		}
	}
	return b.Step(in, dt)
}

func (b *Bot) plan(in *rules.Input, foes []rules.Vec) {
	g, bag := b.Goblin.Value(), b.Bag()
	in.Eat = g.Wounds > rules.Heal && bag.Mushrooms > 0
	b.waypoint = g.Pos
	goals := map[image.Point]bool{}
	for e := range netcode.Goblins.All(b.Room) {
		if e.Owner() != b.Leader {
			continue
		}
		place := rules.Step(e.Value().Pos, 2.4*float64(b.Room.Me()), 2.5) // each bot has its side
		if !b.Level.Open(rules.Tile(place)) {
			place = e.Value().Pos
		}
		goals[rules.Tile(place)] = true
		if rules.Dist(g.Pos, place) < 1.2 {
			return
		}
	}
	if b.Leader == 0 {
		near, guarded := b.Level.Usable(g.Pos), b.Guarded()
		for i, p := range b.Level.Props {
			if !p.Used && (p.Sort <= rules.Door || p.Sort == rules.Stairs && !guarded) {
				goals[rules.Tile(p.Pos)] = true
				in.Use = in.Use || i == near
			}
		}
		for _, at := range foes {
			goals[rules.Tile(at)] = true
		}
	}
	b.waypoint, _ = b.Level.Route(g.Pos, func(t image.Point) bool { return goals[t] })
}
