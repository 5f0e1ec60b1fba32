package host

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/guard"
	"github.com/warren/warren/internal/handover"
	"github.com/warren/warren/internal/replica"
	"github.com/warren/warren/internal/wire"
	"github.com/warren/warren/internal/world"
)

// A zone lasts as long as the ledger has it occupied.
type zone struct {
	world.Zone
	id    wire.ZoneID
	seats []*seat // of those who are there, in order of arrival

	shared []*entity                   // some may be gone
	dead   map[wire.EntityID]wire.Term // placed entities that have been despawned
	holds  []hold

	// unsettled is set when an owner may have to change, whatever the views.
	unsettled bool
	crowd     handover.Crowd
	// told is the master who knows the members' views, which it needs once there are
	// placed entities of Nearest control: the host hears of those only when they change.
	told          wire.MemberID
	placedNearest bool

	// commands wait here while nobody is in the zone.
	commands    []wire.Event
	commandSize int
}

// An entity is the host's copy, and what it knows of its ownership.
type entity struct {
	*world.Entity
	zone   *zone
	leash  guard.Leash
	holder wire.MemberID // who holds it, or is about to
	// lapses is when its owner loses it unless it has yielded, if that is set.
	lapses time.Duration
	// estate is kept until its heir has written to it.
	estate *handover.Estate
	// asked is when its owner was last asked for it, in this term.
	asked time.Duration
}

func (z *zone) isDead(id wire.EntityID) bool {
	_, dead := z.dead[id]
	return dead
}

// tell queues a deed for everyone in the zone. Only its owner gets its estate.
func (z *zone) tell(d handover.Deed) {
	for _, s := range z.seats {
		s.deeds = append(s.deeds, d)
		if s.id != d.Owner {
			s.deeds[len(s.deeds)-1].Estate = nil
		}
	}
}

func (h *Host) spawn(z *zone, r *replica.Replica) *entity {
	sample, motion := r.Newest()
	e := &entity{Entity: z.Spawn(r.Identity, r.State, sample, motion), zone: z}
	if h.entities[e.ID] = e; e.Shared() {
		z.shared, z.unsettled = append(z.shared, e), true
	}
	return e
}

func (h *Host) despawn(e *entity) {
	if _, placed := e.ID.Placed(); placed {
		e.zone.dead[e.ID] = e.Term
	}
	e.zone.Despawn(e.Entity)
	delete(h.entities, e.ID)
}

// enterZone gives a member the zone that the ledger has it in.
func (h *Host) enterZone(now time.Duration, s *seat) {
	z := h.zones[s.member.Zone]
	if z == nil {
		z = &zone{id: s.member.Zone, dead: map[wire.EntityID]wire.Term{}}
		h.zones[z.id] = z
	}
	s.zone, s.entered, s.told = z, s.member, replica.View{}
	s.peer.Serve(now, &z.Zone, h.tick, s.member.Epoch)
	z.seats, z.unsettled = append(z.seats, s), true
	for _, id := range slices.Sorted(maps.Keys(z.dead)) {
		s.deeds = append(s.deeds, handover.Deed{ID: id, Term: z.dead[id], Gone: true})
	}
	// What it still owns from an earlier visit, it is about to yield or has forgotten.
	for _, e := range z.shared {
		if e.Owner == s.id {
			e.lapses = now + handover.Patience
		}
	}
	h.review(now, z, false)
	h.sendDeeds(s)
	s.peer.Served(s.member.Epoch)

	waiting := z.commands
	z.commands, z.commandSize = nil, 0
	for _, ev := range waiting {
		h.route(now, ev)
	}
}

// leaveZone takes a member out of its zone, with the entities that stay with it.
func (h *Host) leaveZone(now time.Duration, s *seat) {
	z, moving := s.zone, h.seats[s.id] != nil
	if moving {
		h.sendDeeds(s)
		s.deeds, s.asks = nil, nil
		s.before, s.movedAt = s.entered, now
	}
	h.dropHolds(s, func(wire.EntityID) bool { return true })
	for _, e := range z.shared {
		if e.holder == s.id {
			e.holder = 0
		}
	}
	z.seats = slices.DeleteFunc(z.seats, func(other *seat) bool { return other == s })
	z.unsettled = true
	for _, e := range z.Slots() {
		if e != nil && e.Owner == s.id && !e.Shared() {
			e.Withdrawn = moving || h.Settings.Mode == wire.Mesh
			h.despawn(h.entities[e.ID])
		}
	}
}

// forgetZones drops the zones that nobody keeps occupied, with all their entities.
func (h *Host) forgetZones() {
	for id, z := range h.zones {
		if _, occupied := h.ledger.Announced.Zone(id); occupied {
			continue
		}
		for _, e := range z.shared {
			if !e.Gone {
				h.despawn(e)
			}
		}
		delete(h.zones, id)
	}
}
