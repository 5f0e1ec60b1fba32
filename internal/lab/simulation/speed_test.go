package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/warren/warren"
)

// A leap is a move that breaks a beast's speed=, by Set or by Teleport.
type leap struct {
	by       *player
	beast    warren.EntityID
	at       time.Duration
	teleport bool
}

func (p *player) leap(s *sighting) {
	v, teleport := s.entity.Value(), p.chance(0.5)
	v.Pos = step(v.Pos, warren.Vec2{X: float64(p.dice.IntN(121) - 60), Y: float64(p.dice.IntN(121) - 60)})
	p.note(s.id, "has it leap to %v, by Teleport: %v", v.Pos, teleport)
	if p.leaps = append(p.leaps, leap{p, s.id, p.now(), teleport}); teleport {
		p.accepted("Teleport", s.entity.Teleport(v))
	}
	p.set(s, v)
}

// checkViolation demands that nothing is reported but a leap, and that in its leaper's name.
func (p *player) checkViolation(v warren.Violation) {
	if p.cheat.is(v.Member) {
		return
	}
	caused := slices.ContainsFunc(p.leaps, func(l leap) bool {
		if l.by.id != v.Member || l.beast != v.Entity || l.teleport != strings.Contains(v.Reason, "teleport") {
			return false
		}
		// A peer finds it with the next motion that it is sent, which may be much later.
		return p.mesh() && (l.teleport || p.settings.FarEvery == warren.Never) || p.now() <= reachedBy(carriedWithin+2*p.tick(), l.at, l.by, p)
	})
	if p.judges(reports, none); !caused {
		p.suspect = v.Entity
		p.failed(reports, "member %d was told of %+v", p.id, v)
	}
}
