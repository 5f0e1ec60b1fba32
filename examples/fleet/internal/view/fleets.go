package view

import (
	"github.com/warren/warren/examples/fleet/internal/battle"
	"github.com/warren/warren/orders"
)

const (
	// trailTurns is long enough to show which way a fleet flows.
	trailTurns = 5
	// shipSize is from a ship's centre to its nose.
	shipSize = 6.5
)

// A trail is where a ship was after each of the last turns, newest first.
type trail [trailTurns + 2]vec

// at is where the ship was drawn some turns ago. With none, that is the heart of
// smooth motion: a fraction of the way from the turn before to the last one.
func (t *trail) at(ago int, fraction float64) vec { return lerp(t[ago+1], t[ago], fraction) }

// fleets draws ships and shots between the turns.
type fleets struct {
	turn          uint64
	trails, spare map[orders.UnitID]trail
}

func (f *fleets) afterTurn(b *battle.Battle) {
	if f.trails == nil || b.Turn != f.turn+1 { // a snapshot was read
		f.trails, f.spare = map[orders.UnitID]trail{}, map[orders.UnitID]trail{}
	}
	clear(f.spare)
	for _, s := range b.Ships {
		t, known := f.trails[s.ID]
		if !known {
			for i := range t {
				t[i] = toVec(s.Pos.Sub(s.Vel))
			}
		}
		copy(t[1:], t[:])
		t[0] = toVec(s.Pos)
		f.spare[s.ID] = t
	}
	f.turn, f.trails, f.spare = b.Turn, f.spare, f.trails
}

func (f *fleets) draw(c *canvas, b *battle.Battle, fraction float64, selected map[orders.UnitID]bool) {
	for _, s := range b.Ships {
		t, colour := f.trails[s.ID], sideTint(s.Side)
		shine := func(ago int) tint { return colour.light(0.6 * float64(trailTurns-ago) / trailTurns) }
		for ago := range trailTurns {
			c.line(t.at(ago, fraction), t.at(ago+1, fraction), 2, shine(ago), shine(ago+1))
		}
	}
	for _, s := range b.Ships {
		t, colour := f.trails[s.ID], sideTint(s.Side).mix(white, 0.15)
		at := t.at(0, fraction)
		if selected[s.ID] {
			c.stamp(glow, at, 1.6*shipSize, colour.light(0.5))
			colour = colour.mix(white, 0.7)
		}
		c.stamp(dart, at, unit(at-t.at(1, fraction))*shipSize, colour)
	}
	for _, s := range b.Shots {
		if s.Fresh() {
			continue
		}
		vel, colour := toVec(s.Vel), sideTint(s.Side)
		at := toVec(s.Pos) - scale(vel, 1-fraction)
		c.line(at-vel*0.9, at, 2.6, colour.light(0.3), colour.mix(white, 0.35).light(1.8))
	}
}
