package host

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Entities are their owners' truth and only copied here, so they are stored at leisure.
const (
	saveStateAfter = time.Second
	// Stored motion counts only if its owner is lost along with the server, and a synced write costs
	// as much as a small room's whole second. It is also stored when a member goes Away.
	saveMotionEvery = 30 * time.Second
)

// unsaved is what the journal lacks of the zones.
type unsaved struct {
	dirty      []*entity
	tombstones []tombstone
	dirtyAt    time.Duration // when a batch first could have had those
	motionDue  time.Duration
}

// saving is how the journal stands with an entity.
type saving struct {
	saved  bool // the journal has it
	dirty  bool // and is behind
	moved  bool
	packed bool // its member is carrying it to another zone
}

type tombstone struct {
	zone *zone
	ownership.Deed
}

func (u *unsaved) markDirty(e *entity) {
	if !e.dirty {
		e.dirty, u.dirty = true, append(u.dirty, e)
	}
}

// bury tells a zone and the journal that a placed entity is gone.
func (u *unsaved) bury(z *zone, id wire.EntityID, term wire.Term) {
	d := ownership.Deed{ID: id, Term: term, Gone: true}
	z.dead[id], u.tombstones = term, append(u.tombstones, tombstone{z, d})
	z.tell(d)
}

func (u *unsaved) saveMotionAt(at time.Duration) { u.motionDue = at }

// markSaved follows the taking of a batch.
func (u *unsaved) markSaved(now time.Duration) {
	for _, e := range u.dirty {
		e.dirty = false
	}
	u.dirty, u.tombstones, u.dirtyAt = nil, nil, now
}

// saveDue reports whether the entities have waited long enough for a batch. With last, none may wait.
func (zs *zones) saveDue(now time.Duration, last bool) bool {
	if len(zs.dirty)+len(zs.tombstones) == 0 {
		zs.dirtyAt = now
	}
	withMotion := last || now >= zs.motionDue
	if withMotion {
		zs.motionDue = now + saveMotionEvery
		for _, z := range zs.sorted() {
			for _, in := range z.Slots() {
				if in != nil && zs.entities[in.ID].moved {
					zs.markDirty(zs.entities[in.ID])
				}
			}
		}
	}
	return now-zs.dirtyAt >= saveStateAfter || withMotion && len(zs.dirty) > 0
}

// changes returns the entries for what has changed since the last batch.
// A store that is full gets only the ends of entities, since their owners still have the rest.
func (zs *zones) changes(full bool) [][]byte {
	gone, living := deedsByZone{}, deedsByZone{}
	for _, t := range zs.tombstones {
		if zs.byID[t.zone.id] == t.zone {
			gone.add(t.zone.id, t.Deed)
		}
	}
	for _, e := range zs.dirty {
		_, placed := e.ID.Placed()
		switch {
		case !e.Gone || e.packed:
			if zs.accounts.mayKeep(e) {
				living.add(e.Zone, e.stored())
			}
		case placed && zs.byID[e.Zone] == e.zone, !placed && e.saved:
			gone.add(e.Zone, ownership.Deed{ID: e.ID, Term: e.Term, Gone: true})
		}
	}
	if full {
		return gone.appendTo(nil)
	}
	return living.appendTo(gone.appendTo(nil))
}

// appendSnapshot is changes for all that the zones hold.
func (zs *zones) appendSnapshot(entries [][]byte, full bool) [][]byte {
	deeds := deedsByZone{}
	for _, z := range zs.byID {
		for id, term := range z.dead {
			deeds.add(z.id, ownership.Deed{ID: id, Term: term, Gone: true})
		}
	}
	keep := func(entities map[wire.EntityID]*entity) {
		for _, e := range entities {
			if zs.accounts.mayKeep(e) {
				deeds.add(e.Zone, e.stored())
			}
		}
	}
	if !full {
		keep(zs.entities)
		for _, s := range zs.order {
			keep(s.carried)
		}
	}
	return deeds.appendTo(entries)
}

// stored returns an entity as the journal keeps it.
func (e *entity) stored() ownership.Deed {
	e.saved, e.moved = true, false
	if e.Owner == 0 && e.estate != nil { // it waits for an heir, with its handover fields
		return ownership.Deed{ID: e.ID, Term: e.Term, Estate: e.estate}
	}
	return ownership.Deed{ID: e.ID, Owner: e.Owner, Term: e.Term, Estate: e.asEstate(nil)}
}

type deedsByZone map[wire.ZoneID][]ownership.Deed

func (ds deedsByZone) add(zone wire.ZoneID, d ownership.Deed) { ds[zone] = append(ds[zone], d) }

func (ds deedsByZone) appendTo(entries [][]byte) [][]byte {
	for _, zone := range slices.Sorted(maps.Keys(ds)) {
		deeds := ds[zone]
		sortDeeds(deeds)
		for len(deeds) > 0 {
			var entry []byte
			entry, deeds = ownership.Marshal(wire.MsgDeeds, zone, deeds)
			entries = append(entries, entry)
		}
	}
	return entries
}

// sortDeeds puts neighbouring IDs together, which makes them cheap to name.
func sortDeeds(deeds []ownership.Deed) {
	slices.SortStableFunc(deeds, func(a, b ownership.Deed) int { return cmp.Compare(a.ID, b.ID) })
}

type storedDeed struct {
	ownership.Deed
	zone wire.ZoneID
	at   wire.Epoch // when it was stored
}

func storedWeight(d ownership.Deed) int64 {
	if d.Estate == nil {
		return 0
	}
	v := &d.Estate.Value
	return weigh(d.Estate.Kind, v.State, v.Motion, 1) + int64(v.Handover.Memory())
}

// recall brings back an entity, or its tombstone, from the journal.
func (zs *zones) recall(d storedDeed) {
	z := zs.zone(d.zone)
	if d.Estate == nil {
		z.dead[d.ID] = d.Term
		return
	}
	e := zs.adopt(z, d.Deed)
	if e.Stored, e.saved, e.old = true, true, true; e.Owner == 0 {
		e.estate, d.Estate.Old = d.Estate, true
	}
	if s := zs.seats[e.Owner]; !e.Shared() && e.Epoch != s.member.Epoch {
		zs.despawn(e)
		s.pack(e)
	}
}
