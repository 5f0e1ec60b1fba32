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
	run wire.Epoch // since which this host has had the room
	// restored holds the journal until the record of the restoring is stored, and the seats are back.
	restored   *replay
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

func (h *Host) noteFallen(id wire.EntityID, term wire.Term) {
	if old, ok := h.fallen[id]; ok && old.Before(term) || !ok && len(h.fallen) < wire.EntityCeiling {
		h.fallen[id] = term
	}
}

// takeClaims reads what a returning member knows beyond its list: the entities that
// have ended, deeds that its game has yet to take, what it holds or has offered up, and the estates of its last yields.
func (h *Host) takeClaims(now time.Duration, s *seat, msg []byte) {
	id, deeds, err := ownership.Parse(msg, h.Schema)
	z := h.zones[id]
	if err != nil || !s.unlisted {
		h.violated(now, s, wire.DropMalformed, 0, guard.BadValue)
		return
	}
	for _, d := range deeds {
		switch {
		case z == nil || d.Epoch >= h.run:
		case d.Gone:
			h.takeBurial(z, d)
		case d.Estate != nil:
			// A yield brings back no spawned entity, since its heir may have despawned that and left.
			_, placed := d.ID.Placed()
			yielded := d.Owner == 0
			if yielded && (!h.recovering || !placed && h.entities[d.ID] == nil) {
				continue
			}
			d.Owner = s.id
			if e := h.claim(s, z, d, yielded); e != nil {
				e.estate = d.Estate
				h.chargeEntity(s.tab, e)
			}
		case len(s.claims) < wire.EntityCeiling:
			if s.claims == nil {
				s.claims = map[wire.EntityID]ownership.Deed{}
			}
			s.claims[d.ID] = d
		}
	}
}

func (h *Host) takeBurial(z *zone, d ownership.Deed) {
	_, placed := d.ID.Placed()
	ledgerZone, _ := h.ledger.Announced.Zone(z.id)
	switch e := h.entities[d.ID]; {
	case d.Epoch < ledgerZone.Epoch || e != nil && (e.zone != z || !e.Shared() || d.Before(e.Term)):
	case e != nil:
		e.Term = d.Term
		h.despawn(e)
		z.tell(d)
	case !placed:
		h.noteFallen(d.ID, d.Term)
	case !z.isDead(d.ID):
		h.bury(z, d.ID, d.Term)
	}
}

// reclaim returns the entity that a returning member's spawn writes to, or nil if its claim fails.
func (h *Host) reclaim(s *seat, r *replica.Replica) *entity {
	d := s.claims[r.ID]
	offered := d.ID != 0 && d.Owner == 0
	d.ID, d.Owner, d.Term = r.ID, s.id, r.Term
	d.Estate = &ownership.Estate{Kind: r.Kind, Following: r.Following}
	d.Estate.Value.State = r.State
	d.Estate.Mark, d.Estate.Value.Motion = r.Newest()
	z := h.zones[r.Zone]
	if z == nil {
		h.Drops[wire.DropStale]++
		return nil
	}
	e := h.claim(s, z, d, offered)
	if e == nil {
		h.Drops[wire.DropStale]++
	}
	return e
}

// claim gives an entity the owner, term and values of a deed, unless a later term is known.
func (h *Host) claim(s *seat, z *zone, d ownership.Deed, offered bool) *entity {
	e, estate := h.entities[d.ID], d.Estate
	ledgerZone, _ := h.ledger.Announced.Zone(z.id)
	ended, fallen := h.fallen[d.ID]
	if z.isDead(d.ID) {
		ended, fallen = z.dead[d.ID], true
	}
	_, placed := d.ID.Placed()
	switch {
	case fallen && !ended.Before(d.Term):
		s.tell(z, ownership.Deed{ID: d.ID, Term: ended, Gone: true})
		return nil
	case d.Epoch < ledgerZone.Epoch, e == nil && (!h.quota.Allows(&world.Identity{ID: d.ID, Kind: estate.Kind, Owner: s.id}, wire.EntityCeiling, h.Settings.Seats) || d.Turn == 0 && !placed && !s.member.Leased(d.ID)):
		return nil
	case e == nil:
		e = h.adopt(z, d)
		e.Stored = offered
	case e.zone != z || e.Kind != estate.Kind || !e.Shared() && (e.Owner != s.id || e.Term != d.Term):
		return nil
	case d.Before(e.Term) || d.Term == e.Term && e.Owner != s.id:
		s.tell(z, ownership.Deed{ID: e.ID, Owner: e.Owner, Term: e.Term})
		return nil
	default:
		if d.Term != e.Term {
			z.HandOn(e.Entity, s.id, d.Term)
		}
		z.SetState(e.Entity, estate.Value.State)
		z.SetFollowing(e.Entity, estate.Following)
		z.Overrule(e.Entity, estate.Mark, estate.Value.Motion)
		h.soil(e)
		h.grantEntity(s.tab, e)
	}
	e.old, e.contested, e.leash, e.lapses, e.estate, e.holder = false, offered, guard.Leash{}, 0, nil, 0
	if d.Held {
		e.holder = s.id
	}
	switch {
	case offered && !h.recovering:
		h.handOn(e, s.id, nil)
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
func (s *seat) tell(z *zone, d ownership.Deed) {
	if s.zone == z {
		s.deeds = append(s.deeds, d)
	}
}

// listed takes a member's word that it has sent all that it owns, as of one of its stays.
func (h *Host) listed(now time.Duration, s *seat, stay wire.Epoch) {
	if stay == s.member.Epoch {
		h.dropLuggage(s)
		s.before = s.before[max(len(s.before)-2, 0):] // commits travel apart, and may yet come from those
	}
	if !s.unlisted {
		return
	}
	s.returning = returning{}
	for _, e := range h.belongings(s) {
		if e.old {
			e.Withdrawn = true // its end is no news, and its last state is not known
			h.despawn(e)
			s.zone.tell(ownership.Deed{ID: e.ID, Term: e.Term, Gone: true})
		}
	}
	h.finishRecovery(now)
}

// giveUpOn shows the entities that stay with a member as they were stored, since it has not come back.
func (h *Host) giveUpOn(s *seat) {
	if s.unlisted {
		for _, e := range h.belongings(s) {
			s.zone.Confirm(e.Entity)
		}
	}
}

func (h *Host) finishRecovery(now time.Duration) {
	if !Serves || h.fallen == nil || h.restored != nil {
		return
	}
	awaited, absent := false, false
	for _, s := range h.order {
		awaited, absent = awaited || s.unlisted && !s.member.Away, absent || s.unlisted
	}
	if !absent {
		h.fallen = nil
	}
	if awaited || !h.recovering {
		return
	}
	h.recovering = false
	for _, z := range h.sortedZones() {
		z.unsettled = true
		h.review(now, z, false) // which finds out who is looking where
		for _, e := range z.shared {
			switch {
			case e.contested && h.active(z, e.Owner):
				h.handOn(e, e.Owner, e.estate)
			case e.contested || e.Stored:
				h.handOn(e, h.heir(e, 0), e.estate)
			}
		}
	}
	for _, s := range h.order {
		h.sendDeeds(s)
		s.peer.Recovered()
		h.schedule(s)
	}
}
