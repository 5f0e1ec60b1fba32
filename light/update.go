package light

import (
	"slices"
	"time"
)

// Update brings the scene to the time now, on any clock that the players share. Call it once a frame.
//
// Flicker depends on now alone. A fade starts at the Update after its light was switched, and waits
// if the clock steps back. A shadow is worked out again only if its caster changed, or its light
// moved, swayed, changed its radius or came on.
func (s *Scene) Update(now time.Duration) {
	s.advanceLamps(now)
	s.fitCells()
	s.moveBodies()
	for _, l := range s.lamps {
		if l.stale {
			s.recast(l)
		}
	}
}

func (s *Scene) advanceLamps(now time.Duration) {
	s.lamps = slices.DeleteFunc(s.lamps, func(l *lamp) bool {
		l.advance(now)
		if l.on == 0 {
			s.lampGrid.remove(&l.entry)
			return l.removed
		}
		s.lampGrid.put(&l.entry, l.Pos, levelFor(2*l.Radius*(1+maxSway)))
		return false
	})
}

// fitCells keeps the casters' cells about as wide as a typical light's radius, whatever the game's unit.
// It lets them be one level off, so that lights which come and go do not rebuild the grid.
func (s *Scene) fitCells() {
	if s.lampGrid.len == 0 {
		return
	}
	if want := max(s.lampGrid.meanLevel()-2, 0); want < s.bodyLevel-1 || want > s.bodyLevel+1 {
		s.bodyLevel = want
		s.bodyGrid.relevel(want)
	}
}

// moveBodies replaces the shadows of changed casters, but leaves stale lamps to recast.
func (s *Scene) moveBodies() {
	for _, b := range s.changed {
		if b.entry.link == nil {
			continue
		}
		s.lampGrid.around(b.entry.pos, func(l *lamp) {
			if !l.stale && !l.swept {
				l.sweep()
			}
		})
	}
	for _, b := range s.changed {
		b.changed = false
		if b.removed {
			s.bodyGrid.remove(&b.entry)
			continue
		}
		s.bodyGrid.put(&b.entry, b.Pos, s.bodyLevel)
		s.lampGrid.around(b.Pos, func(l *lamp) {
			if !l.stale {
				s.cast(l, b)
			}
		})
	}
	clear(s.changed)
	s.changed = s.changed[:0]
}

func (s *Scene) recast(l *lamp) {
	l.dropShadows(0)
	if l.on > 0 {
		s.bodyGrid.near(l.Pos, l.Radius, s.bodyLevel, func(b *body) { s.cast(l, b) })
	}
}

func (s *Scene) cast(l *lamp, b *body) {
	if b.Pos.minus(l.Pos).squared() >= l.Radius*l.Radius {
		return
	}
	s.casts++
	if shadow, ok := shadowOf(b.Caster, l.Pos, l.glow.Pos, l.Radius); ok {
		shadow.Caster = b.id
		l.glow.Shadows = append(l.glow.Shadows, shadow)
		l.bodies = append(l.bodies, b)
	}
}
