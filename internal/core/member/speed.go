package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A speedGuard holds peers' entities to their speeds, as a hub would.
type speedGuard struct {
	seat  *seat
	clock *roomClock
	news  *news

	towed []*Entity // those whose tow may be behind
}

// A speedCheck is what a speedGuard knows of one entity.
type speedCheck struct {
	leash guard.Leash
	tow   *guard.Tow
}

// tow is what gives the entity's motion in place of its owner's samples, or nil.
func (e *Entity) tow() *guard.Tow {
	if e.speed == nil || e.own != nil || e.asPlaced() {
		return nil
	}
	return e.speed.tow
}

// changeSource comes before an entity takes its values from another replica.
func (g *speedGuard) changeSource(e *Entity, c *change) {
	if e.Kind.Speed == 0 || !c.from.isPeer() { // the server has judged its own already
		e.speed = nil
		return
	}
	if e.speed == nil || e.asPlaced() {
		e.speed = new(speedCheck)
	} else if e.term == c.Term {
		return
	}
	e.speed.leash = guard.Leash{}
	if e.replica != nil {
		mark, motion := e.replica.Newest()
		e.speed.leash = guard.Resume(g.seat.settings, e.Kind, mark, motion.Codes)
	}
}

// check rules on a peer's new samples. While the entity has a tow, they are all Refused, and the newest is its goal.
func (g *speedGuard) check(now time.Duration, e *Entity, c *change) {
	s, at := e.speed, g.clock.at(now)
	g.checkKeys(at, e)
	if s == nil {
		g.refuseAhead(at, c)
		return
	}
	if s.tow != nil && s.tow.Done(&s.leash) {
		s.tow = nil
	}
	newest, motion := c.Newest()
	for i := range c.Samples {
		sample := &c.Samples[i]
		if sample.Refused {
			continue
		}
		if c.Following.Walking() { // its speed is its leader's affair
			s.leash = guard.Resume(g.seat.settings, e.Kind, *sample, c.Codes(i))
		}
		before := s.leash
		verdict := s.leash.Check(at, g.seat.settings, e.Kind, *sample, c.Codes(i))
		if verdict.Refused {
			g.seat.drops[wire.DropSpeed]++
			if s.tow == nil {
				s.tow = guard.NewTow(g.seat.settings, e.Kind, before, newest, motion)
			}
		}
		if verdict.Reason != "" {
			g.news.report(now, c.from, e.ID, verdict.Reason)
		}
		sample.Refused = s.tow != nil
	}
	if s.tow != nil && !newest.Refused {
		if !s.tow.Behind() {
			g.towed = append(g.towed, e)
		}
		s.tow.Aim(newest, motion)
	}
}

// checkKeys drops those that no sample could have been.
func (g *speedGuard) checkKeys(at time.Duration, e *Entity) {
	if e.recent == nil {
		return
	}
	var leash guard.Leash
	if e.speed != nil {
		leash = e.speed.leash
	}
	e.recent.Keys = slices.DeleteFunc(e.recent.Keys, func(k world.Key) bool { return !leash.Allows(at, g.seat.settings, e.Kind, &k) })
}

// refuseAhead drops samples from the future, after which none would count. A member that is catching up may have the wrong time itself.
func (g *speedGuard) refuseAhead(at time.Duration, c *change) {
	for i := len(c.Samples) - 1; i >= 0 && !c.catchingUp && guard.IsAhead(at, g.seat.settings, c.Samples[i].Tick); i-- {
		if !c.Samples[i].Refused {
			c.Samples[i].Refused = true
			g.seat.drops[wire.DropSpeed]++
		}
	}
}

// pullTowed moves the towed entities on, if a tick has begun or their owners have been heard.
func (g *speedGuard) pullTowed(now time.Duration) {
	g.towed = slices.DeleteFunc(g.towed, func(e *Entity) bool {
		tow := e.tow()
		if tow == nil || e.ended {
			return true
		}
		if tow.Pull(g.seat.settings.TickAt(g.clock.at(now))) && !e.touched {
			g.news.touch(now, e, false)
		}
		return !tow.Behind()
	})
}
