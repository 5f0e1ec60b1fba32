package main

import (
	"errors"

	"github.com/warren/warren"
)

const (
	wanderSpeed, chaseSpeed = 1.5, 4
	// A wolf chases a hero within sight, and catches one within reach.
	sight, reach = 7, 1.5
)

// placeWolves is called by everyone who enters a map. A wolf that has been slain stays so.
func (b *bot) placeWolves() {
	for i, den := range maps[b.room.Zone()].dens {
		if _, err := wolves.Place(b.room, i, Wolf{Pos: den}); !errors.Is(err, warren.ErrGone) {
			b.check(err)
		}
	}
}

// runWolves is the AI of the wolves that are this player's for now.
func (b *bot) runWolves(seconds float64) {
	for e := range wolves.Owned(b.room) {
		w := e.Value()
		if prey := b.heroInSight(w.Pos); prey != nil {
			if w.Prey == 0 {
				b.say("a wolf run by %s chases %q", b.name, prey.Value().Name)
			}
			w.Prey, w.Pos = prey.ID(), toward(w.Pos, prey.Value().Pos, chaseSpeed*seconds)
		} else {
			if w.Goal == w.Pos || w.Goal == (warren.Vec2{}) { // zero at first, and after a lost owner
				w.Goal = warren.Vec2{X: width * (1 + 2*b.dice.Float64()) / 3, Y: height * b.dice.Float64()}
			}
			w.Prey, w.Pos = 0, toward(w.Pos, w.Goal, wanderSpeed*seconds)
		}
		b.check(e.Set(w))
	}
}

// heroInSight is the nearest to a point, or nil.
func (b *bot) heroInSight(from warren.Vec2) (nearest *warren.Entity[Hero]) {
	least := float64(sight)
	for e := range heroes.All(b.room) {
		if d := distance(from, e.Value().Pos); d < least {
			nearest, least = e, d
		}
	}
	return nearest
}
