package host

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A zone lasts as long as the ledger has it occupied.
type zone struct {
	world.Zone
	id    wire.ZoneID
	seats []*seat // of those who are there, in order of arrival

	shared []*entity                   // some may be gone
	dead   map[wire.EntityID]wire.Term // placed entities that have been despawned
	// diedLate holds those of the dead that a master despawned after it had been replaced.
	diedLate map[wire.EntityID]bool
	holds    []hold
	towed    []*entity // those whose tow may be behind

	// unsettled is set when an owner may have to change, whatever the views.
	unsettled bool
	crowd     ownership.Crowd
	// told is the master who knows the members' views, which it needs once there are
	// placed entities of Nearest control: the host hears of those only when they change.
	told          wire.MemberID
	placedNearest bool

	// keeper is a master who has moved out, and may be writing to the placed
	// entities that never changed until it has abdicated, or keptUntil.
	keeper    ledger.Zone
	keptUntil time.Duration

	// commands wait here while nobody is in the zone.
	commands    [][]byte
	commandSize int
}

// An entity is the host's copy, and what it knows of its ownership.
type entity struct {
	*world.Entity
	zone   *zone
	leash  guard.Leash
	tow    *guard.Tow
	holder wire.MemberID // who holds it, or is about to
	// lapses is when its owner loses it unless it has yielded, if that is set.
	lapses time.Duration
	// estate is kept until its heir has written to it.
	estate *ownership.Estate
	// asked is when its owner was last asked for it, in this term.
	asked time.Duration

	saving
	weighing
	recalled
}

func (z *zone) isDead(id wire.EntityID) bool {
	_, dead := z.dead[id]
	return dead
}

// mayUndo reports whether a first change in a term brings back a dead entity.
func (z *zone) mayUndo(id wire.EntityID, term wire.Term) bool {
	return z.diedLate[id] && z.dead[id].Before(term)
}

// tell queues a deed for everyone in the zone. Only its owner gets its estate.
func (z *zone) tell(d ownership.Deed) {
	for _, s := range z.seats {
		s.deeds = append(s.deeds, d)
		if s.id != d.Owner {
			s.deeds[len(s.deeds)-1].Estate = nil
		}
	}
}

func (h *Host) zone(id wire.ZoneID) *zone {
	if h.zones[id] == nil {
		h.zones[id] = &zone{id: id, dead: map[wire.EntityID]wire.Term{}, diedLate: map[wire.EntityID]bool{}}
	}
	return h.zones[id]
}

// sortedZones is for work whose order shows.
func (h *Host) sortedZones() []*zone {
	return slices.SortedFunc(maps.Values(h.zones), func(a, b *zone) int { return cmp.Compare(a.id, b.id) })
}

func (h *Host) spawn(z *zone, id world.Identity, state schema.Part, mark world.Mark, motion schema.Part) *entity {
	e := &entity{Entity: z.Spawn(id, state, mark, motion), zone: z}
	if h.entities[e.ID] = e; e.Shared() {
		z.shared, z.unsettled = append(z.shared, e), true
		delete(z.dead, e.ID)
		delete(z.diedLate, e.ID)
	}
	payer := &h.common
	if s := h.seats[e.Owner]; s != nil {
		if payer = s.tab; s.luggage[e.ID] != nil {
			e.saved, s.luggage[e.ID].saving = s.luggage[e.ID].saved, saving{soiled: true}
			delete(s.luggage, e.ID)
		}
	}
	h.quota.Count(&e.Identity, 1)
	h.grantEntity(payer, e)
	h.widest = max(h.widest, len(z.Slots()))
	h.soil(e)
	return e
}

// adopt spawns the entity of a deed that has an estate.
func (h *Host) adopt(z *zone, d ownership.Deed) *entity {
	estate := d.Estate
	id := world.Identity{ID: d.ID, Kind: estate.Kind, Owner: d.Owner, Zone: z.id, Term: d.Term}
	e := h.spawn(z, id, estate.Value.State, estate.Mark, estate.Value.Motion)
	z.SetFollowing(e.Entity, estate.Following)
	return e
}

// asEstate returns an estate with the motion that viewers were last sent, or are bound for. The
// rest is as yielded or, with nil, a copy of what the host has from a lost owner.
func (e *entity) asEstate(yielded *ownership.Estate) *ownership.Estate {
	estate := yielded
	if estate == nil {
		estate = &ownership.Estate{Kind: e.Kind, Following: e.Following, Old: e.old}
		estate.Value.State.CopyFrom(e.State)
		estate.Value.Handover = e.Kind.Handover.New()
	}
	estate.Mark = e.Mark(e.Newest)
	estate.Value.Motion.CopyFrom(e.Motion())
	if e.tow != nil { // its heir has it where its owner put it, and viewers catch up
		mark, motion := e.tow.Goal()
		estate.Mark.Jumps = mark.Jumps
		estate.Value.Motion.CopyFrom(motion)
	}
	return estate
}

func (h *Host) despawn(e *entity) {
	if _, placed := e.ID.Placed(); placed {
		e.zone.dead[e.ID] = e.Term
	} else if h.fallen != nil && e.Shared() {
		h.noteFallen(e.ID, e.Term)
	}
	h.soil(e)
	e.zone.Despawn(e.Entity)
	delete(h.entities, e.ID)
	h.quota.Count(&e.Identity, -1)
	h.despawned = append(h.despawned, e)
}

// enterZone gives a member the zone that the ledger has it in.
func (h *Host) enterZone(now time.Duration, s *seat, serve func(time.Duration, *world.Zone, wire.Tick, wire.Epoch)) {
	z := h.zone(s.member.Zone)
	s.zone, s.entered, s.told = z, s.member, replica.View{}
	serve(now, &z.Zone, h.tick, s.member.Epoch)
	z.seats, z.unsettled = append(z.seats, s), true
	for _, id := range slices.Sorted(maps.Keys(z.dead)) {
		s.deeds = append(s.deeds, ownership.Deed{ID: id, Term: z.dead[id], Gone: true})
	}
	// What it still owns from an earlier visit, it is about to yield or has forgotten.
	for _, e := range z.shared {
		if e.Owner == s.id && !e.Stored {
			e.lapses = now + ownership.Patience
		}
	}
	if now < z.keptUntil && z.keeper.Master != s.id {
		s.note(wire.Note{Verb: wire.Keeping, Member: z.keeper.Master, Number: uint64(z.keeper.Since)})
	}
	h.review(now, z, false)
	h.sendDeeds(s)
	s.peer.Served(s.member.Epoch)

	waiting := z.commands
	z.commands, z.commandSize = nil, 0
	for _, msg := range waiting {
		ev, _ := wire.ParseEvent(msg) // route wrote it
		h.route(now, h.messages[&msg[0]].payer, ev)
		h.letGo(msg)
	}
}

// noteKeeper comes before the record that moves a member.
func (h *Host) noteKeeper(now time.Duration, s *seat) {
	if was, _ := h.ledger.Announced.Zone(s.zone.id); was.Master == s.id && now >= s.zone.keptUntil {
		s.zone.keeper, s.zone.keptUntil = was, now+ownership.Patience
	}
}

// abdicated passes on a former master's word that it has stopped writing in a zone.
func (z *zone) abdicated(s *seat) {
	if z.keeper.Master == s.id {
		z.keptUntil = 0
	}
	for _, there := range z.seats {
		if there != s {
			there.note(wire.Note{Verb: wire.Abdicated, Member: s.id, Number: uint64(z.id)})
		}
	}
}

// leaveZone takes a member out of its zone, with the entities that stay with it.
func (h *Host) leaveZone(now time.Duration, s *seat) {
	moving := h.seats[s.id] != nil
	if moving {
		h.sendDeeds(s)
		s.deeds, s.asks = nil, nil
		s.before, s.movedAt = append(s.before[max(len(s.before)+1-maxStays, 0):], s.entered), now
	}
	h.stepOut(s)
	h.matches.Leave(s.id)
	for _, e := range h.belongings(s) {
		e.Withdrawn = moving || h.Settings.Mode == wire.Mesh
		h.despawn(e)
		s.pack(e)
	}
}

// stepOut takes a seat from its zone's, and ends its holds.
func (h *Host) stepOut(s *seat) {
	z := s.zone
	h.dropHolds(s, func(wire.EntityID) bool { return true })
	for _, e := range z.shared {
		if e.holder == s.id {
			e.holder = 0
		}
	}
	z.seats = slices.DeleteFunc(z.seats, func(other *seat) bool { return other == s })
	z.unsettled = true
}

// belongings returns the entities in a member's zone that stay with it.
func (h *Host) belongings(s *seat) (found []*entity) {
	for _, e := range s.zone.Slots() {
		if e != nil && e.Owner == s.id && !e.Shared() {
			found = append(found, h.entities[e.ID])
		}
	}
	return found
}

// forgetZones drops the zones that nobody keeps occupied, with all their entities.
func (h *Host) forgetZones() {
	var empty []wire.ZoneID
	for id := range h.zones {
		if _, occupied := h.ledger.Announced.Zone(id); !occupied {
			empty = append(empty, id)
		}
	}
	slices.Sort(empty)
	for _, id := range empty {
		z := h.zones[id]
		for _, e := range z.shared {
			if !e.Gone {
				h.despawn(e)
			}
		}
		for _, msg := range z.commands {
			h.letGo(msg)
		}
		delete(h.zones, id)
		h.matches.Forget(id)
		h.dropEncounterObjects(id)
	}
}
