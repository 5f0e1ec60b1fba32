package host

import (
	"cmp"
	"maps"
	"math"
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

// zones owns the zones, their entities and the quota on those, and decides who owns each entity.
type zones struct {
	*room
	accounts *accounts
	ticker   *ticker

	byID      map[wire.ZoneID]*zone
	entities  map[wire.EntityID]*entity
	quota     guard.Quota
	despawned []*entity // and still charged for
	serial    int32     // of the last entity

	unsaved
	recovery
}

// owning is what the zones know of a seat.
type owning struct {
	// carried holds the entities that left the last zone with it, until it has brought them to this one.
	carried map[wire.EntityID]*entity
	full    []fullKind
	told    replica.View // its view as its zone's master knows it
	returning
}

// A zone lasts as long as the ledger has it occupied.
type zone struct {
	world.Zone
	id      wire.ZoneID
	viewers []*viewer // of those who are there, in order of arrival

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

	// lastMaster is a master who has moved out, and may be writing to the placed
	// entities that never changed until it has abdicated, or keptUntil.
	lastMaster ledger.Zone
	keptUntil  time.Duration
}

// An entity is the host's copy, and what it knows of its ownership.
type entity struct {
	*world.Entity
	zone   *zone
	serial int32 // tells it from others that have had its ID, and is never 0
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
	for _, v := range z.viewers {
		v.deeds = append(v.deeds, d)
		if v.id != d.Owner {
			v.deeds[len(v.deeds)-1].Estate = nil
		}
	}
}

func (zs *zones) zone(id wire.ZoneID) *zone {
	if zs.byID[id] == nil {
		zs.byID[id] = &zone{id: id, dead: map[wire.EntityID]wire.Term{}, diedLate: map[wire.EntityID]bool{}}
	}
	return zs.byID[id]
}

// sorted is for work whose order shows.
func (zs *zones) sorted() []*zone {
	return slices.SortedFunc(maps.Values(zs.byID), func(a, b *zone) int { return cmp.Compare(a.id, b.id) })
}

// viewersOf returns nil for a zone that is not occupied.
func (zs *zones) viewersOf(id wire.ZoneID) []*viewer {
	if z := zs.byID[id]; z != nil {
		return z.viewers
	}
	return nil
}

func (zs *zones) unsettle() {
	for _, z := range zs.byID {
		z.unsettled = true
	}
}

// beginTick makes a tick's changes. Zones do not affect one another, so their order does not show.
func (zs *zones) beginTick(now time.Duration, last wire.Tick) {
	for _, z := range zs.byID {
		zs.review(now, z, ownership.Due(zs.Settings, last, zs.ticker.tick))
		zs.tendMotion(z)
	}
}

// endTick follows the viewers' reading of those changes.
func (zs *zones) endTick() {
	for _, z := range zs.byID {
		z.EndTurn()
	}
	zs.freeEntities()
}

// weigh returns the bytes that the zones hold apart from their entities, and the most slots in any.
func (zs *zones) weigh() (bytes int64, widest int) {
	for _, z := range zs.byID {
		bytes += int64(len(z.dead)+len(z.diedLate)+len(z.holds)) * itemMemory
		widest = max(widest, len(z.Slots()))
	}
	return bytes, widest
}

func (zs *zones) spawn(z *zone, id world.Identity, state schema.Part, mark world.Mark, motion schema.Part) *entity {
	zs.serial = zs.serial%math.MaxInt32 + 1
	e := &entity{Entity: z.Spawn(id, state, mark, motion), zone: z, serial: zs.serial}
	if zs.entities[e.ID] = e; e.Shared() {
		z.shared, z.unsettled = append(z.shared, e), true
		delete(z.dead, e.ID)
		delete(z.diedLate, e.ID)
	}
	payer := &zs.accounts.common
	if s := zs.seats[e.Owner]; s != nil {
		if payer = s.account; s.carried[e.ID] != nil {
			e.saved, s.carried[e.ID].saving = s.carried[e.ID].saved, saving{dirty: true}
			delete(s.carried, e.ID)
		}
	}
	zs.quota.Count(&e.Identity, 1)
	zs.accounts.grantEntity(payer, e)
	zs.accounts.widest = max(zs.accounts.widest, len(z.Slots()))
	zs.markDirty(e)
	return e
}

// adopt spawns the entity of a deed that has an estate.
func (zs *zones) adopt(z *zone, d ownership.Deed) *entity {
	estate := d.Estate
	id := world.Identity{ID: d.ID, Kind: estate.Kind, Owner: d.Owner, Zone: z.id, Term: d.Term}
	e := zs.spawn(z, id, estate.Value.State, estate.Mark, estate.Value.Motion)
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

func (zs *zones) despawn(e *entity) {
	if _, placed := e.ID.Placed(); placed {
		e.zone.dead[e.ID] = e.Term
	} else if zs.fallen != nil && e.Shared() {
		zs.noteFallen(e.ID, e.Term)
	}
	zs.markDirty(e)
	e.zone.Despawn(e.Entity)
	delete(zs.entities, e.ID)
	zs.quota.Count(&e.Identity, -1)
	zs.despawned = append(zs.despawned, e)
}

// enter gives a member the zone that the ledger has it in.
func (zs *zones) enter(now time.Duration, s *seat, resume bool) {
	z := zs.zone(s.member.Zone)
	s.viewer.zone, s.entered, s.told = z, s.member, replica.View{}
	if resume {
		s.viewer.peer.Resume(now, &z.Zone, zs.ticker.tick, s.member.Epoch)
	} else {
		s.viewer.peer.Serve(now, &z.Zone, zs.ticker.tick, s.member.Epoch)
	}
	z.viewers, z.unsettled = append(z.viewers, s.viewer), true
	for _, id := range slices.Sorted(maps.Keys(z.dead)) {
		s.viewer.deeds = append(s.viewer.deeds, ownership.Deed{ID: id, Term: z.dead[id], Gone: true})
	}
	// What it still owns from an earlier visit, it is about to yield or has forgotten.
	for _, e := range z.shared {
		if e.Owner == s.id && !e.Stored {
			e.lapses = now + ownership.Patience
		}
	}
	if now < z.keptUntil && z.lastMaster.Master != s.id {
		s.viewer.note(wire.Note{Verb: wire.Keeping, Member: z.lastMaster.Master, Number: uint64(z.lastMaster.Since)})
	}
	zs.review(now, z, false)
	s.viewer.flush()
	s.viewer.peer.Served(s.member.Epoch)
}

// noteLastMaster comes before the record that moves a member.
func (zs *zones) noteLastMaster(now time.Duration, s *seat) {
	if was, _ := zs.ledger.Announced.Zone(s.viewer.zone.id); was.Master == s.id && now >= s.viewer.zone.keptUntil {
		s.viewer.zone.lastMaster, s.viewer.zone.keptUntil = was, now+ownership.Patience
	}
}

// abdicated passes on a former master's word that it has stopped writing in a zone.
func (z *zone) abdicated(s *seat) {
	if z.lastMaster.Master == s.id {
		z.keptUntil = 0
	}
	for _, there := range z.viewers {
		if there != s.viewer {
			there.note(wire.Note{Verb: wire.Abdicated, Member: s.id, Number: uint64(z.id)})
		}
	}
}

// leave takes a member out of its zone, with the entities that stay with it.
func (zs *zones) leave(now time.Duration, s *seat) {
	moving := zs.seats[s.id] != nil
	if moving {
		s.viewer.flush()
		s.viewer.deeds, s.viewer.asks = nil, nil
		s.before, s.movedAt = append(s.before[max(len(s.before)+1-maxStays, 0):], s.entered), now
	}
	zs.stepOut(s)
	for _, e := range zs.belongings(s) {
		e.Withdrawn = moving || !zs.shape.forwardsEntities
		zs.despawn(e)
		s.pack(e)
	}
}

// stepOut takes a seat from its zone's, and ends its holds.
func (zs *zones) stepOut(s *seat) {
	z := s.viewer.zone
	zs.dropHolds(s, func(wire.EntityID) bool { return true })
	for _, e := range z.shared {
		if e.holder == s.id {
			e.holder = 0
		}
	}
	z.viewers = slices.DeleteFunc(z.viewers, func(v *viewer) bool { return v == s.viewer })
	z.unsettled = true
}

// belongings returns the entities in a member's zone that stay with it.
func (zs *zones) belongings(s *seat) (found []*entity) {
	for _, e := range s.viewer.zone.Slots() {
		if e != nil && e.Owner == s.id && !e.Shared() {
			found = append(found, zs.entities[e.ID])
		}
	}
	return found
}

// forgetEmpty drops the zones that nobody keeps occupied, with all their entities, and returns them in order.
func (zs *zones) forgetEmpty() (empty []wire.ZoneID) {
	for id := range zs.byID {
		if _, occupied := zs.ledger.Announced.Zone(id); !occupied {
			empty = append(empty, id)
		}
	}
	slices.Sort(empty)
	for _, id := range empty {
		for _, e := range zs.byID[id].shared {
			if !e.Gone {
				zs.despawn(e)
			}
		}
		delete(zs.byID, id)
	}
	return empty
}
