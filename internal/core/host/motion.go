package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// move takes an owner's sample into the world, by way of a tow if the entity has one.
func (h *Host) move(now time.Duration, s *seat, e *entity, mark world.Mark, motion schema.Part) {
	h.limitHistory(e)
	if e.Kind.Speed > 0 {
		h.checkSpeed(now, s, e, mark, motion)
	}
	if e.tow == nil {
		e.zone.Move(e.Entity, mark, motion)
		e.moved = true
		return
	}
	if !e.tow.Behind() {
		e.zone.towed = append(e.zone.towed, e)
	}
	e.tow.Aim(mark, motion)
	h.pull(e)
}

// checkSpeed reports a sample that breaks a rule, and gives the entity a tow for as long as it needs one.
func (h *Host) checkSpeed(now time.Duration, s *seat, e *entity, mark world.Mark, motion schema.Part) {
	if e.leash == (guard.Leash{}) {
		e.leash = guard.Resume(h.Settings, e.Kind, e.Mark(e.Newest), e.Codes(e.Newest))
	} else if e.tow != nil && e.tow.Done(&e.leash) {
		e.tow = nil
	}
	before := e.leash
	verdict := e.leash.Check(now, h.Settings, e.Kind, mark, motion.Codes)
	if verdict.Refused {
		h.Drops[wire.DropSpeed]++
		if e.tow == nil {
			e.tow = guard.NewTow(h.Settings, e.Kind, before, mark, motion)
		}
	}
	if verdict.Reason != "" {
		h.report(now, s, e.ID, verdict.Reason)
	}
	// A hub's report reaches the owner too. In a mesh it may have no peer to tell it.
	if verdict.Reason == guard.TooFast && h.Settings.Mode == wire.Mesh && s.reports.Allow(now, guard.TooFast) {
		s.note(wire.Note{Verb: wire.Violated, Member: s.id, Entity: e.ID, Text: guard.TooFast})
	}
}

func (h *Host) pull(e *entity) {
	if e.tow.Pull(h.tick) {
		mark, motion := e.tow.Shown()
		e.zone.Overrule(e.Entity, mark, motion)
		e.moved = true
	}
}

// tendMotion moves a zone's towed entities on by a tick.
func (h *Host) tendMotion(z *zone) {
	z.towed = slices.DeleteFunc(z.towed, func(e *entity) bool {
		if e.Gone || e.tow == nil {
			return true
		}
		h.pull(e)
		return !e.tow.Behind()
	})
}

// noteArrival times an owner's first sample of a tick. In a crowd the owners take
// turns, or the few arrivals that are remembered would always be the last ones.
func (h *Host) noteArrival(now time.Duration, s *seat, tick wire.Tick) {
	const perTick = 8
	s.newest = tick
	if turns := wire.Tick(h.movers/perTick + 1); (tick+wire.Tick(s.id))%turns == 0 {
		h.lateness.Add(now - h.Settings.TimeOf(tick))
	}
	h.arrivals++
}
