package host

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// move takes an owner's sample into the world, by way of a tow if the entity has one.
func (zs *zones) move(now time.Duration, s *seat, e *entity, mark world.Mark, motion schema.Part) {
	zs.accounts.limitHistory(e)
	if e.Kind.Speed > 0 {
		zs.checkSpeed(now, s, e, mark, motion)
	} else if guard.IsAhead(now, zs.Settings, mark.Tick) { // no later sample would count until then
		s.dropped(now, wire.DropSpeed, e.ID, "dated an entity's motion far ahead of the room's clock")
		return
	}
	if e.tow == nil {
		if e.moved = true; mark.Rest { // no later sample would make up for it, if the host has taken its tick
			e.zone.Overrule(e.Entity, mark, motion)
		} else {
			e.zone.Move(e.Entity, mark, motion)
		}
		return
	}
	if !e.tow.Behind() {
		e.zone.towed = append(e.zone.towed, e)
	}
	e.tow.Aim(mark, motion)
	zs.pull(e)
}

// takeKeys passes on those of an owner's keys that its samples could have been.
func (zs *zones) takeKeys(now time.Duration, e *entity, keys []world.Key) {
	for _, k := range keys {
		if e.tow == nil && e.leash.Allows(now, zs.Settings, e.Kind, &k) {
			e.zone.Key(e.Entity, k)
			e.moved = true
		}
	}
}

// noteJump tells viewers of keys that the server has missed, so that they do not get an entity's state without its place.
func (zs *zones) noteJump(e *entity, w *write) {
	if w.recent.Gap || w.news&replica.Spawned != 0 && w.mark.Jumps != e.Mark(e.Newest).Jumps {
		e.zone.Jump(e.Entity)
	}
}

// believed returns the mark of a sample that cannot be done without. One from the future is taken for the present's.
func (zs *zones) believed(mark world.Mark) world.Mark {
	if present := zs.ticker.tick; guard.IsAhead(zs.Settings.TimeOf(present), zs.Settings, mark.Tick) {
		mark.Tick = present
	}
	return mark
}

// checkSpeed reports a sample that breaks a rule, and gives the entity a tow for as long as it needs one.
func (zs *zones) checkSpeed(now time.Duration, s *seat, e *entity, mark world.Mark, motion schema.Part) {
	if e.Following.Walking() { // its speed is its leader's affair
		e.leash = guard.Resume(zs.Settings, e.Kind, mark, motion.Codes)
	} else if e.leash == (guard.Leash{}) {
		e.leash = guard.Resume(zs.Settings, e.Kind, e.Mark(e.Newest), e.Codes(e.Newest))
	} else if e.tow != nil && e.tow.Done(&e.leash) {
		e.tow = nil
	}
	before := e.leash
	verdict := e.leash.Check(now, zs.Settings, e.Kind, mark, motion.Codes)
	if verdict.Refused {
		s.dropped(now, wire.DropSpeed, e.ID, cmp.Or(verdict.Reason, guard.TooFast))
		if e.tow == nil {
			e.tow = guard.NewTow(zs.Settings, e.Kind, before, mark, motion)
		}
	}
	if verdict.Reason != "" {
		s.report(now, e.ID, verdict.Reason)
	}
	// A hub's report reaches the owner too. In a mesh it may have no peer to tell it.
	if verdict.Reason == guard.TooFast && !zs.shape.judgesForAll && s.reports.Allow(now, guard.TooFast) {
		s.viewer.note(wire.Note{Verb: wire.Violated, Member: s.id, Entity: e.ID, Text: guard.TooFast})
	}
}

func (zs *zones) pull(e *entity) {
	if e.tow.Pull(zs.ticker.tick) {
		mark, motion := e.tow.Shown()
		e.zone.Overrule(e.Entity, mark, motion)
		e.moved = true
	}
}

// tendMotion moves a zone's towed entities on by a tick.
func (zs *zones) tendMotion(z *zone) {
	z.towed = slices.DeleteFunc(z.towed, func(e *entity) bool {
		if e.Gone || e.tow == nil {
			return true
		}
		zs.pull(e)
		return !e.tow.Behind()
	})
}
