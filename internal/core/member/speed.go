package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A speedCheck holds a peer's entity to its speed, as a hub would.
type speedCheck struct {
	leash guard.Leash
	tow   *guard.Tow
}

// Tow is what gives the entity's motion in place of its owner's samples, or nil.
func (e *Entity) Tow() *guard.Tow {
	if e.speed == nil || e.Own != nil || e.Pristine() {
		return nil
	}
	return e.speed.tow
}

// changeSource comes before an entity takes its values from another replica.
func (m *Member) changeSource(e *Entity, c *change) {
	if c.from == m.server { // which has judged it already
		e.speed = nil
		return
	}
	if e.speed == nil || e.Pristine() {
		e.speed = new(speedCheck)
	} else if e.basis == c.Term {
		return
	}
	if e.speed.leash = (guard.Leash{}); e.Replica != nil {
		mark, motion := e.Replica.Newest()
		e.speed.leash = guard.Resume(m.settings, e.Kind, mark, motion.Codes)
	}
}

// checkSpeed rules on a peer's new samples. While the entity has a tow, they are all Refused, and the newest is its goal.
func (m *Member) checkSpeed(now time.Duration, e *Entity, c *change) {
	s, at := e.speed, m.RoomTime(now)
	if s.tow != nil && s.tow.Done(&s.leash) {
		s.tow = nil
	}
	newest, motion := c.Newest()
	for i := range c.Samples {
		sample := &c.Samples[i]
		if sample.Refused {
			continue
		}
		before := s.leash
		verdict := s.leash.Check(at, m.settings, e.Kind, *sample, c.Codes(i))
		if verdict.Refused {
			m.Drops[wire.DropSpeed]++
			if s.tow == nil {
				s.tow = guard.NewTow(m.settings, e.Kind, before, newest, motion)
			}
		}
		if verdict.Reason != "" {
			m.report(now, c.from, e.ID, verdict.Reason)
		}
		sample.Refused = s.tow != nil
	}
	if s.tow != nil && !newest.Refused {
		if !s.tow.Behind() {
			m.here.towed = append(m.here.towed, e)
		}
		s.tow.Aim(newest, motion)
	}
}

// pullTowed moves the towed entities on, if a tick has begun or their owners have been heard.
func (m *Member) pullTowed(now time.Duration) {
	m.here.towed = slices.DeleteFunc(m.here.towed, func(e *Entity) bool {
		tow := e.Tow()
		if tow == nil || e.Ended {
			return true
		}
		if tow.Pull(m.settings.TickAt(m.RoomTime(now))) && !e.listed {
			m.touch(now, e, false)
		}
		return !tow.Behind()
	})
}

// hearTooFast takes a judge's word that an entity went too fast: a hub's of anyone's, and in a mesh of this member's own.
func (m *Member) hearTooFast(n wire.Note) {
	m.Drops[wire.DropSpeed]++
	if n.Member == m.id {
		m.tooFast = n.Entity
	}
	if m.settings.Mode == wire.Hub && len(m.notes) < maxNotices {
		m.notes = append(m.notes, n)
	}
}
