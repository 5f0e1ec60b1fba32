package host

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

// zones owns the zones, the host's copy of their entities, and the quota on those.
type zones struct {
	*room
	accounts *accounts
	saver    *saver
	ticker   *ticker

	byID       map[wire.ZoneID]*zone
	entities   map[wire.EntityID]*entity
	quota      guard.Quota
	despawned  []*entity                 // and still charged for
	ending     map[wire.EntityID]*entity // those of them that are shared
	recovering bool                      // the room has been restored, and some member has yet to list its entities

	unsaved
}

// owning is what the zones know of a seat.
type owning struct {
	// carried holds the entities that left the last zone with it, until it has brought them to this one.
	carried map[wire.EntityID]*entity
	full    []fullKind
	// It has yet to list what it owns: since it last moved, and since the room was restored.
	moving, unlisted bool
	strayed          bool // its game is in a zone that it left before a restart, and so in one that is not known
	// unserved is set while its move waits for the recovery: it may have seen newer values than the stored ones.
	unserved bool
	quitting bool // it has said that it is leaving the room
	// late is set once it has been heard for listWithin since owedAt, and has neither listed nor left. What it owes is then taken over.
	late   bool
	owedAt time.Duration
}

// A zone lasts as long as the ledger has it occupied.
type zone struct {
	world.Zone
	all     *zones
	id      wire.ZoneID
	viewers []*viewer // of those who are there, in order of arrival
	towed   []*entity // those whose tow may be behind
	carried []*entity // the Local ones that follow

	owners     *ownership.Host
	gathered   wire.Epoch // see gather
	tombstones tombstones
}

// An entity is the host's copy of one.
type entity struct {
	*world.Entity
	zone     *zone
	title    *ownership.Title // nil if it stays with its spawner
	leash    guard.Leash
	tow      *guard.Tow
	carried  bool              // among its zone's
	restored bool              // its values are from the journal
	last     *ownership.Estate // once it is gone, for all who ask

	driving
	saving
	weighing
}

func (zs *zones) zone(id wire.ZoneID) *zone {
	if zs.byID[id] == nil {
		z := &zone{all: zs, id: id, tombstones: tombstones{paid: map[*account]int{}}}
		z.owners = ownership.NewHost(id, &zs.ledger.Announced, z)
		zs.byID[id], zs.titles = z, append(zs.titles, zoneTitle{z, z.owners.Title(ownership.Level)})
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

// beginTick makes a tick's changes. Zones do not affect one another, so their order does not show.
func (zs *zones) beginTick(now time.Duration, last wire.Tick) {
	for _, s := range zs.order {
		zs.watchList(now, s)
	}
	for _, z := range zs.byID {
		z.review(now, ownership.Due(zs.Settings, last, zs.ticker.tick))
		zs.tendMotion(z)
		z.placeFollowers()
		z.expireTombstones(now)
	}
}

// endTick follows the viewers' reading of those changes.
func (zs *zones) endTick(now time.Duration) {
	for _, z := range zs.byID {
		z.EndTick()
		z.ForgetRecent(now, func(forgetful *world.Entity) {
			e := zs.entities[forgetful.ID]
			zs.accounts.chargeWrite(e.payer, e)
		})
	}
	zs.freeEntities()
}

// weigh returns the bytes that the zones hold apart from their entities, and the most slots in any.
func (zs *zones) weigh() (bytes int64, widest int) {
	for _, z := range zs.byID {
		bytes += int64(max(z.owners.Len()-z.tombstones.count, 0)) * titleMemory
		widest = max(widest, len(z.Slots()))
	}
	return bytes, widest
}

func (zs *zones) spawn(z *zone, w *write) *entity {
	first := w.state
	if len(w.recent.States) > 0 {
		first = w.recent.States[0]
	}
	first.At = w.recent.Born
	e := &entity{Entity: z.Spawn(w.Identity, first, zs.believed(w.mark), w.motion), zone: z}
	zs.entities[e.ID] = e
	z.SetAudience(e.Entity, w.audience)
	e.keepPrivate(w.private)
	z.watchFollowing(e)
	payer := &zs.accounts.common
	if s := zs.seats[e.Owner]; s != nil {
		payer = s.account
		if old := s.carried[e.ID]; old != nil {
			e.saved, old.saving = old.saved, saving{dirty: true}
			delete(s.carried, e.ID)
		}
	}
	zs.quota.Count(&e.Identity, 1)
	zs.accounts.grantEntity(payer, e)
	zs.accounts.widest = max(zs.accounts.widest, len(z.Slots()))
	zs.markDirty(e)
	return e
}

// adopt spawns the entity of a grant that has an estate.
func (zs *zones) adopt(z *zone, g ownership.Grant) *entity {
	w := writeOf(world.Identity{ID: g.ID, Owner: g.Owner, Zone: z.id, Term: g.Term}, g.Estate)
	return zs.spawn(z, &w)
}

// asEstate returns an estate with the motion that viewers were last sent, or are bound for. The
// rest is as yielded or, with nil, a copy of what the host has from a lost owner.
func (e *entity) asEstate(yielded *ownership.Estate) *ownership.Estate {
	estate := yielded
	if estate == nil {
		estate = &ownership.Estate{Kind: e.Kind, Following: e.Following, Audience: e.Audience, Stored: e.restored}
		estate.Value.State.CopyFrom(e.State)
		estate.Value.Private.CopyFrom(e.Private)
		estate.Value.Handover = e.Kind.Handover.New()
	}
	mark, motion := e.Latest()
	estate.Mark = mark
	estate.Value.Motion.CopyFrom(motion)
	if e.tow != nil { // its heir has it where its owner put it, and viewers catch up
		mark, motion := e.tow.Goal()
		estate.Mark.Jumps = mark.Jumps
		estate.Value.Motion.CopyFrom(motion)
	}
	return estate
}

func (zs *zones) despawn(now time.Duration, e *entity) { zs.despawnAt(now, e, 0) }

// despawnAt is despawn at a moment that the owner has named.
func (zs *zones) despawnAt(now time.Duration, e *entity, at time.Duration) {
	e.zone.hideEnded(e)
	e.zone.owners.Despawned(now, e.ID)
	zs.markDirty(e)
	e.zone.Despawn(e.Entity, at)
	delete(zs.entities, e.ID)
	zs.quota.Count(&e.Identity, -1)
	e.owed, zs.despawned = !e.Withdrawn, append(zs.despawned, e)
	if e.title != nil {
		zs.ending[e.ID] = e
	}
}

// enter puts a member in the zone that the ledger has it in.
func (zs *zones) enter(now time.Duration, s *seat) {
	z, v := zs.zone(s.member.Zone), s.viewer
	v.zone, v.views, s.entered = z, nil, s.member
	z.viewers, z.gathered = append(z.viewers, v), 0
	v.peer.Unserve()
	v.aim()
	switch {
	case Serves && s.moving && (s.unlisted || z.recovering()):
		s.unserved = true
		v.peer.Serve(now, new(world.Zone), zs.ticker.tick, 0)
	case Serves && s.unlisted:
		v.peer.Resume(now, &z.Zone, zs.ticker.tick, s.member.Epoch)
		return
	default:
		zs.serve(now, s)
	}
	v.peer.Served(s.member.Epoch)
}

// serve sends a member its zone, and says when it is Ready. What the member
// is given there is part of what it finds, so that may have to wait for the store.
func (zs *zones) serve(now time.Duration, s *seat) {
	v := s.viewer
	s.unserved = false
	v.peer.Serve(now, &v.zone.Zone, zs.ticker.tick, s.member.Epoch)
	ready := wire.Note{Verb: wire.Ready, Number: uint64(s.member.Epoch), Entity: wire.EntityID(v.peer.Changes())}
	v.zone.review(now, false)
	v.zone.owners.Greet(s.id)
	sayReady := func() {
		if zs.seats[s.id] == s {
			v.note(ready)
			v.flush()
			v.push()
		}
	}
	if zs.saver.handovers {
		zs.saver.whenSaved(sayReady)
	} else {
		sayReady()
	}
}

// leave takes a member out of its zone, with the entities that stay with it.
func (zs *zones) leave(now time.Duration, s *seat) {
	seated := zs.seats[s.id] != nil
	if seated {
		s.viewer.flush()
		s.viewer.rulings, s.confinement = nil, confinement{}
		s.before, s.moving = append(s.before[max(len(s.before)+1-maxStays, 0):], s.entered), true
	}
	s.viewer.zone.remove(s.viewer)
	for _, e := range zs.belongings(s) {
		e.Withdrawn = seated || !zs.shape.forwardsEntities
		zs.despawn(now, e)
		s.pack(e)
	}
}

func (z *zone) remove(v *viewer) {
	z.owners.Left(v.id)
	z.viewers = slices.DeleteFunc(z.viewers, func(other *viewer) bool { return other == v })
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
func (zs *zones) forgetEmpty(now time.Duration) (empty []wire.ZoneID) {
	for id := range zs.byID {
		if _, occupied := zs.ledger.Announced.Zone(id); !occupied {
			empty = append(empty, id)
		}
	}
	slices.Sort(empty)
	for _, id := range empty {
		for _, e := range zs.byID[id].Slots() {
			if e != nil {
				zs.despawn(now, zs.entities[e.ID])
			}
		}
		for payer, n := range zs.byID[id].tombstones.paid {
			zs.byID[id].payTombstones(payer, -n)
		}
		delete(zs.byID, id)
	}
	return empty
}
