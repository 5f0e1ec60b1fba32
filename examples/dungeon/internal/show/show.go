// Package show says where one member's screen has its wisps, missiles and bursts. Package view paints them.
//
// Warren draws all that one member owns at one moment, so a missile leaves its goblin with no help
// from here. This package joins up what two members own, since each is drawn at a moment of its own.
package show

import (
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/netcode"
	"github.com/warren/warren/examples/dungeon/internal/rules"
)

const (
	// mergeTime is how long a missile takes to join its true course. Much less, and one fired ahead from a running mount would seem to stall.
	mergeTime = 500 * time.Millisecond
	// farthestRun is as many tiles as a target runs in a round trip. A goblin who is further off has fallen, and woken by the fire.
	farthestRun = 4
)

// Missiles is one member's picture of the missiles in its zone.
type Missiles struct {
	room    *warren.Room
	muzzles map[warren.EntityID]muzzle
}

// A muzzle is how far from a missile its shooter was drawn, when it appeared.
type muzzle struct {
	offset rules.Vec
	at     time.Duration
}

// Watch follows a room's missiles, and calls burst in the frame in which each is drawn to end.
func Watch(room *warren.Room, burst func(e *warren.Entity[rules.Missile], at rules.Vec)) *Missiles {
	ms := &Missiles{room: room, muzzles: map[warren.EntityID]muzzle{}}
	netcode.Missiles.OnSpawn(room, ms.appeared)
	netcode.Missiles.OnDespawn(room, func(e *warren.Entity[rules.Missile]) {
		if m := ms.Drawn(e); m.Spent && !room.CatchingUp() {
			burst(e, ms.impact(m))
		}
		delete(ms.muzzles, e.ID())
	})
	return ms
}

// Wisp is where a pet is drawn: it circles its place in the trail.
func Wisp(e *warren.Entity[rules.Pet]) rules.Vec {
	return rules.Step(e.Smooth().Pos, 2.4*float64(e.ID()%16)+e.DrawnAt().Seconds(), 0.7)
}

// appeared notes the two shooters that are not drawn where they fire from: a wisp, and a rider, who is drawn wherever its mount is.
func (ms *Missiles) appeared(e *warren.Entity[rules.Missile]) {
	if ms.room.CatchingUp() {
		return
	}
	m := e.Smooth()
	var from rules.Vec
	if pet, ok := netcode.Pets.Get(ms.room, m.From); ok {
		from = Wisp(pet)
	} else if goblin, ok := netcode.Goblins.Get(ms.room, m.From); ok && goblin.Smooth().Mount != 0 {
		from = goblin.Smooth().Pos
	} else {
		return
	}
	ms.muzzles[e.ID()] = muzzle{rules.Vec{X: from.X - m.Pos.X, Y: from.Y - m.Pos.Y}, e.DrawnAt()}
}

// Drawn is a missile as it should be drawn in this frame.
func (ms *Missiles) Drawn(e *warren.Entity[rules.Missile]) rules.Missile {
	m := e.Smooth()
	if z, ok := ms.muzzles[e.ID()]; ok {
		left := max(1-float64(e.DrawnAt()-z.at)/float64(mergeTime), 0)
		m.Pos.X += left * z.offset.X
		m.Pos.Y += left * z.offset.Y
	}
	return m
}

// impact is where a missile bursts. Its owner hit what it saw, and another member's monster
// has run on since then, so the burst goes to the nearest point of that.
func (ms *Missiles) impact(m rules.Missile) rules.Vec {
	var centre rules.Vec
	var radius float64
	if monster, ok := netcode.Monsters.Get(ms.room, m.Struck); ok {
		centre, radius = monster.Smooth().Pos, rules.Breeds[monster.Smooth().Breed].Radius
	} else if goblin, ok := netcode.Goblins.Get(ms.room, m.Struck); ok {
		centre, radius = goblin.Smooth().Pos, rules.GoblinRadius
	}
	if d := rules.Dist(centre, m.Pos); radius == 0 || d <= radius || d > farthestRun {
		return m.Pos
	}
	return rules.Step(centre, rules.Angle(centre, m.Pos), radius)
}
