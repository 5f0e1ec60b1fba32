package host

import (
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// apply takes an owner's write into the world. A replica's Listed is the serial of the entity that it writes to, or 0.
func (zs *zones) apply(now time.Duration, s *seat, r *replica.Replica, news replica.News) {
	// A first change that did not count may be followed by a despawn that does.
	if _, placed := r.ID.Placed(); news&replica.Spawned != 0 || placed && r.Listed == 0 && r.Gone && !r.Withdrawn {
		if e := zs.bind(now, s, r); e != nil {
			r.Listed = e.serial
		}
	}
	e := zs.entities[r.ID]
	switch {
	case r.Listed == 0:
		zs.ignore(s, r)
		return
	case e == nil || e.serial != r.Listed || e.Term != r.Term || e.Owner != s.id:
		if !r.Withdrawn {
			zs.Drops[wire.DropStale]++
		}
		zs.ignore(s, r)
		return
	}
	sample, motion := r.Newest()
	had := make([]string, 0, 8) // on the stack
	if news&replica.Restated != 0 {
		had = append(had, e.State.Blobs...)
		e.zone.SetState(e.Entity, r.State)
		e.zone.SetFollowing(e.Entity, r.Following)
		e.old = false
		zs.markDirty(e)
	}
	if news&replica.Moved != 0 {
		zs.move(now, s, e, sample, motion)
	}
	if r.Gone && !r.Withdrawn {
		e.zone.Confirm(e.Entity) // so that every viewer hears of it
		zs.accounts.chargeWrite(s.account, e)
		zs.despawn(e)
	} else if !zs.admitGrowth(now, s, e, had) {
		s.viewer.peer.Discard(r)
	}
	if news == replica.Moved && !sample.Rest && zs.shape.forwardsEntities {
		zs.ticker.noteArrival(now, s, sample.Tick)
	}
}

// bind returns the entity that a member's spawn writes to, creating it if it is new, or nil.
func (zs *zones) bind(now time.Duration, s *seat, r *replica.Replica) *entity {
	e, z := zs.entities[r.ID], zs.byID[r.Zone]
	_, placed := r.ID.Placed()
	first := placed && r.Turn == 0 && z != nil
	late := first && e == nil && zs.outOfReign(now, s, z, r.Epoch)
	if Serves && !late && s.unlisted && r.Epoch < zs.run && r.Owner == s.id && (r.Shared() || e != nil && !r.Withdrawn) {
		return zs.reclaim(s, r)
	}
	switch verdict := zs.judge(now, s, r, e); {
	case verdict == ledger.Forged || verdict == ledger.Early: // no member knows more than the host has announced
		s.violated(now, wire.DropForbidden, r.ID, guard.NotOwner)
		return nil
	case r.Withdrawn && !r.Shared():
		return nil
	case verdict == ledger.Current && e != nil && e.Identity == r.Identity:
		e.estate = nil
		return e
	case verdict == ledger.Current && e == nil && z != nil && !late && (!z.isDead(r.ID) || z.mayUndo(r.ID, r.Term)):
		return zs.admitSpawn(now, s, z, r)
	}
	zs.Drops[wire.DropStale]++
	if first {
		zs.settleFirstChange(z, r, e)
	}
	return nil
}

// outOfReign reports whether the placed entities that have never changed may have
// passed to another master since the one that a member became in an epoch. The successor
// waits only for one who has just left the zone, and may be writing to them otherwise.
func (zs *zones) outOfReign(now time.Duration, s *seat, z *zone, since wire.Epoch) bool {
	ledgerZone, _ := zs.ledger.Announced.Zone(z.id)
	awaited := s.member.Active() && s.member.Epoch > since && now-s.movedAt < ownership.Patience
	return since < ledgerZone.Since && ledgerZone.Master != 0 && !awaited
}

// judge rules on the authority that a spawn names. The entity is nil if it is unknown.
func (zs *zones) judge(now time.Duration, s *seat, r *replica.Replica, e *entity) ledger.Verdict {
	state := &zs.ledger.Announced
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
		return zs.reigns.Judge(now, state, r.Zone, s.id, r.Epoch)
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
func (zs *zones) settleFirstChange(z *zone, r *replica.Replica, e *entity) {
	ledgerZone, _ := zs.ledger.Announced.Zone(z.id)
	switch {
	case z.isDead(r.ID):
		zs.bury(z, r.ID, zs.nextTerm(z.dead[r.ID]))
	case e == nil && r.Gone && !r.Withdrawn && r.Epoch >= ledgerZone.Epoch:
		zs.bury(z, r.ID, r.Term)
		z.diedLate[r.ID] = true
	case e == nil:
		z.tell(ownership.Deed{ID: r.ID, Term: r.Term})
	case !r.Before(e.Term):
		zs.handOn(e, zs.heir(e, 0), e.estate)
	default:
		z.tell(ownership.Deed{ID: e.ID, Owner: e.Owner, Term: e.Term, Held: e.holder == e.Owner})
	}
}
