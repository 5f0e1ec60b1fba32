package host

import (
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A restored room's entities are older than what its members have seen, and a mesh
// may have played on. So each returning member lists what it owns, and is believed
// about terms from before the restart: the latest one wins. Until then an entity is
// Stored, which keeps it from those who have seen it and from changing hands. When
// everyone has listed or is Away, the rest count as those of lost owners.
type recovery struct {
	restoring  bool // the seats are not back yet
	recovering bool
	// fallen holds the spawned shared entities that have ended, while anyone has yet to list.
	fallen map[wire.EntityID]wire.Term
}

// returning is what the recovery knows of a seat.
type returning struct {
	unlisted bool
	claims   map[wire.EntityID]ownership.Deed // of entities that it is about to list
}

// recalled is what the recovery knows of an entity.
type recalled struct {
	old bool // its values are from the journal
	// contested is set if its claimant had offered it up, so that an heir may have a later term.
	contested bool
}

func (zs *zones) noteFallen(id wire.EntityID, term wire.Term) {
	if old, ok := zs.fallen[id]; ok && old.Before(term) || !ok && len(zs.fallen) < wire.EntityCeiling {
		zs.fallen[id] = term
	}
}

// takeClaims reads what a returning member knows beyond its list: the entities that
// have ended, deeds that its game has yet to take, what it holds or has offered up, and the estates of its last yields.
func (zs *zones) takeClaims(now time.Duration, s *seat, msg []byte) {
	id, deeds, err := ownership.Parse(msg, zs.Schema)
	z := zs.byID[id]
	if !Serves || err != nil || !s.unlisted {
		s.malformed(now)
		return
	}
	for _, d := range deeds {
		switch {
		case z == nil || d.Epoch >= zs.run:
		case d.Gone:
			zs.takeBurial(z, d)
		case d.Estate != nil:
			// A yield brings back no spawned entity, since its heir may have despawned that and left.
			_, placed := d.ID.Placed()
			yielded := d.Owner == 0
			if yielded && (!zs.recovering || !placed && zs.entities[d.ID] == nil) {
				continue
			}
			d.Owner = s.id
			if e := zs.claim(s, z, d, yielded); e != nil {
				e.estate = d.Estate
				zs.accounts.chargeEntity(s.account, e)
			}
		case len(s.claims) < wire.EntityCeiling:
			if s.claims == nil {
				s.claims = map[wire.EntityID]ownership.Deed{}
			}
			s.claims[d.ID] = d
		}
	}
}

func (zs *zones) takeBurial(z *zone, d ownership.Deed) {
	_, placed := d.ID.Placed()
	ledgerZone, _ := zs.ledger.Announced.Zone(z.id)
	switch e := zs.entities[d.ID]; {
	case d.Epoch < ledgerZone.Epoch || e != nil && (e.zone != z || !e.Shared() || d.Before(e.Term)):
	case e != nil:
		e.Term = d.Term
		zs.despawn(e)
		z.tell(d)
	case !placed:
		zs.noteFallen(d.ID, d.Term)
	case !z.isDead(d.ID):
		zs.bury(z, d.ID, d.Term)
	}
}

// reclaim returns the entity that a returning member's spawn writes to, or nil if its claim fails.
func (zs *zones) reclaim(s *seat, r *replica.Replica) *entity {
	d := s.claims[r.ID]
	offered := d.ID != 0 && d.Owner == 0
	d.ID, d.Owner, d.Term = r.ID, s.id, r.Term
	d.Estate = &ownership.Estate{Kind: r.Kind, Following: r.Following}
	d.Estate.Value.State = r.State
	d.Estate.Mark, d.Estate.Value.Motion = r.Newest()
	z := zs.byID[r.Zone]
	if z == nil {
		zs.Drops[wire.DropStale]++
		return nil
	}
	e := zs.claim(s, z, d, offered)
	if e == nil {
		zs.Drops[wire.DropStale]++
	}
	return e
}

// claim gives an entity the owner, term and values of a deed, unless a later term is known.
func (zs *zones) claim(s *seat, z *zone, d ownership.Deed, offered bool) *entity {
	e, estate := zs.entities[d.ID], d.Estate
	ledgerZone, _ := zs.ledger.Announced.Zone(z.id)
	ended, fallen := zs.fallen[d.ID]
	if z.isDead(d.ID) {
		ended, fallen = z.dead[d.ID], true
	}
	_, placed := d.ID.Placed()
	switch {
	case fallen && !ended.Before(d.Term):
		s.viewer.tell(z, ownership.Deed{ID: d.ID, Term: ended, Gone: true})
		return nil
	case d.Epoch < ledgerZone.Epoch, e == nil && (!zs.quota.Allows(&world.Identity{ID: d.ID, Kind: estate.Kind, Owner: s.id}, wire.EntityCeiling, zs.Settings.Seats) || d.Turn == 0 && !placed && !s.member.Leased(d.ID)):
		return nil
	case e == nil:
		e = zs.adopt(z, d)
		e.Stored = offered
	case e.zone != z || e.Kind != estate.Kind || !e.Shared() && (e.Owner != s.id || e.Term != d.Term):
		return nil
	case d.Before(e.Term) || d.Term == e.Term && e.Owner != s.id:
		s.viewer.tell(z, ownership.Deed{ID: e.ID, Owner: e.Owner, Term: e.Term})
		return nil
	default:
		if d.Term != e.Term {
			z.HandOn(e.Entity, s.id, d.Term)
		}
		z.SetState(e.Entity, estate.Value.State)
		z.SetFollowing(e.Entity, estate.Following)
		z.Overrule(e.Entity, estate.Mark, estate.Value.Motion)
		zs.markDirty(e)
		zs.accounts.grantEntity(s.account, e)
	}
	e.old, e.contested, e.leash, e.lapses, e.estate, e.holder = false, offered, guard.Leash{}, 0, nil, 0
	if d.Held {
		e.holder = s.id
	}
	switch {
	case offered && !zs.recovering:
		zs.handOn(e, s.id, nil)
	case e.Shared():
		z.tell(ownership.Deed{ID: e.ID, Owner: s.id, Term: e.Term, Held: d.Held})
		z.unsettled = true
	}
	if !e.contested {
		z.Confirm(e.Entity)
	}
	return e
}

// tell queues a deed for a member, if it is in the zone.
func (v *viewer) tell(z *zone, d ownership.Deed) {
	if v.zone == z {
		v.deeds = append(v.deeds, d)
	}
}

// listed takes a member's word that it has sent all that it owns, as of one of its stays.
func (zs *zones) listed(now time.Duration, s *seat, stay wire.Epoch) {
	if stay == s.member.Epoch {
		zs.dropCarried(s)
		s.before = s.before[max(len(s.before)-2, 0):] // commits travel apart, and may yet come from those
	}
	if !s.unlisted {
		return
	}
	s.returning = returning{}
	for _, e := range zs.belongings(s) {
		if e.old {
			e.Withdrawn = true // its end is no news, and its last state is not known
			zs.despawn(e)
			s.viewer.zone.tell(ownership.Deed{ID: e.ID, Term: e.Term, Gone: true})
		}
	}
	zs.finishRecovery(now)
}

// giveUpOn shows the entities that stay with a member as they were stored, since it has not come back.
func (zs *zones) giveUpOn(s *seat) {
	if s.unlisted {
		for _, e := range zs.belongings(s) {
			s.viewer.zone.Confirm(e.Entity)
		}
	}
}

func (zs *zones) finishRecovery(now time.Duration) {
	if !Serves || zs.fallen == nil || zs.restoring {
		return
	}
	awaited, absent := false, false
	for _, s := range zs.order {
		awaited, absent = awaited || s.unlisted && !s.member.Away, absent || s.unlisted
	}
	if !absent {
		zs.fallen = nil
	}
	if awaited || !zs.recovering {
		return
	}
	zs.recovering = false
	for _, z := range zs.sorted() {
		z.unsettled = true
		zs.review(now, z, false) // which finds out who is looking where
		for _, e := range z.shared {
			switch {
			case e.contested && zs.active(z, e.Owner):
				zs.handOn(e, e.Owner, e.estate)
			case e.contested || e.Stored:
				zs.handOn(e, zs.heir(e, 0), e.estate)
			}
		}
	}
	for _, s := range zs.order {
		s.viewer.flush()
		s.viewer.peer.Recovered()
		s.viewer.schedule()
	}
}
