package host

import (
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// apply takes an owner's write into the world.
func (h *Host) apply(now time.Duration, s *seat, r *replica.Replica, news replica.News) {
	// A first change that did not count may be followed by a despawn that does.
	if _, placed := r.ID.Placed(); news&replica.Spawned != 0 || placed && r.Bound == nil && r.Gone && !r.Withdrawn {
		if e := h.bind(now, s, r); e != nil {
			r.Bound = e
		}
	}
	e, _ := r.Bound.(*entity)
	switch {
	case e == nil:
		h.ignore(s, r)
		return
	case e.Gone || e.Term != r.Term || e.Owner != s.id:
		if !r.Withdrawn {
			h.Drops[wire.DropStale]++
		}
		h.ignore(s, r)
		return
	}
	sample, motion := r.Newest()
	had := make([]string, 0, 8) // on the stack
	if news&replica.Restated != 0 {
		had = append(had, e.State.Blobs...)
		e.zone.SetState(e.Entity, r.State)
		e.zone.SetFollowing(e.Entity, r.Following)
		e.old = false
		h.soil(e)
	}
	if news&replica.Moved != 0 {
		h.move(now, s, e, sample, motion)
	}
	if r.Gone && !r.Withdrawn {
		e.zone.Confirm(e.Entity) // so that every viewer hears of it
		h.chargeWrite(s.tab, e)
		h.despawn(e)
	} else if !h.admitGrowth(now, s, e, had) {
		s.peer.Discard(r)
	}
	if news == replica.Moved && !sample.Rest && sample.Tick > s.newest && h.Settings.Mode == wire.Hub {
		h.noteArrival(now, s, sample.Tick)
	}
}

// bind returns the entity that a member's spawn writes to, creating it if it is new, or nil.
func (h *Host) bind(now time.Duration, s *seat, r *replica.Replica) *entity {
	e, z := h.entities[r.ID], h.zones[r.Zone]
	_, placed := r.ID.Placed()
	first := placed && r.Turn == 0 && z != nil
	late := first && e == nil && h.outOfReign(now, s, z, r.Epoch)
	if !late && s.unlisted && r.Epoch < h.run && r.Owner == s.id && (r.Shared() || e != nil && !r.Withdrawn) {
		return h.reclaim(s, r)
	}
	switch verdict := h.judge(now, s, r, e); {
	case verdict == ledger.Forged || verdict == ledger.Early: // no member knows more than the host has announced
		h.violated(now, s, wire.DropForbidden, r.ID, guard.NotOwner)
		return nil
	case r.Withdrawn && !r.Shared():
		return nil
	case verdict == ledger.Current && e != nil && e.Identity == r.Identity:
		e.estate = nil
		return e
	case verdict == ledger.Current && e == nil && z != nil && !late && (!z.isDead(r.ID) || z.mayUndo(r.ID, r.Term)):
		return h.admitSpawn(now, s, z, r)
	}
	h.Drops[wire.DropStale]++
	if first {
		h.settleFirstChange(z, r, e)
	}
	return nil
}

// outOfReign reports whether the placed entities that have never changed may have
// passed to another master since the one that a member became in an epoch. The successor
// waits only for one who has just left the zone, and may be writing to them otherwise.
func (h *Host) outOfReign(now time.Duration, s *seat, z *zone, since wire.Epoch) bool {
	ledgerZone, _ := h.ledger.Announced.Zone(z.id)
	awaited := s.member.Active() && s.member.Epoch > since && now-s.movedAt < ownership.Patience
	return since < ledgerZone.Since && ledgerZone.Master != 0 && !awaited
}

// judge rules on the authority that a spawn names. The entity is nil if it is unknown.
func (h *Host) judge(now time.Duration, s *seat, r *replica.Replica, e *entity) ledger.Verdict {
	state := &h.ledger.Announced
	_, placed := r.ID.Placed()
	switch {
	case r.Owner != s.id || r.Epoch > state.Epoch():
		return ledger.Forged
	case r.Turn > 0 && (e == nil || r.Before(e.Term)):
		return ledger.Stale
	case r.Turn > 0 && e.Identity == r.Identity:
		return ledger.Current
	case r.Turn > 0:
		return ledger.Forged
	case placed:
		return h.reigns.Judge(now, state, r.Zone, s.id, r.Epoch)
	case !s.member.Leased(r.ID):
		return ledger.Forged
	case r.Epoch == s.member.Epoch && r.Zone == s.member.Zone:
		return ledger.Current
	case r.Epoch >= s.member.Epoch:
		return ledger.Forged
	}
	// What it spawned for the zone just before it left stays there.
	was := s.stay(r.Epoch)
	if z, ok := state.Zone(r.Zone); ok && r.Shared() && was != nil && r.Zone == was.Zone && z.Epoch <= r.Epoch {
		return ledger.Current
	}
	return ledger.Stale
}

// settleFirstChange puts right a zone in which a master's first change to a
// placed entity did not count, since the master and its peers believe in it.
// A despawn that comes late stands, unless the successor turns out to have changed the entity.
func (h *Host) settleFirstChange(z *zone, r *replica.Replica, e *entity) {
	ledgerZone, _ := h.ledger.Announced.Zone(z.id)
	switch {
	case z.isDead(r.ID):
		h.bury(z, r.ID, h.nextTerm(z.dead[r.ID]))
	case e == nil && r.Gone && !r.Withdrawn && r.Epoch >= ledgerZone.Epoch:
		h.bury(z, r.ID, r.Term)
		z.diedLate[r.ID] = true
	case e == nil:
		z.tell(ownership.Deed{ID: r.ID, Term: r.Term})
	case !r.Before(e.Term):
		h.handOn(e, h.heir(e, 0), e.estate)
	default:
		z.tell(ownership.Deed{ID: e.ID, Owner: e.Owner, Term: e.Term, Held: e.holder == e.Owner})
	}
}

// violated counts a write that broke a rule, and reports it.
func (h *Host) violated(now time.Duration, s *seat, cause wire.Cause, id wire.EntityID, reason string) {
	h.Drops[cause]++
	h.report(now, s, id, reason)
}

// report passes on a breach that members see too. In a mesh each judges for itself.
func (h *Host) report(now time.Duration, s *seat, id wire.EntityID, reason string) {
	if h.Settings.Mode == wire.Hub {
		h.denounce(now, s, id, reason)
	}
}

// denounce tells a member's zone, and the moderator.
func (h *Host) denounce(now time.Duration, s *seat, id wire.EntityID, reason string) {
	if !s.reports.Allow(now, reason) {
		return
	}
	note := wire.Note{Verb: wire.Violated, Member: s.id, Entity: id, Text: reason}
	for _, other := range s.zone.seats {
		other.note(note)
	}
	if m := h.seats[h.moderator()]; m != nil && m.zone != s.zone {
		m.note(note)
	}
}
