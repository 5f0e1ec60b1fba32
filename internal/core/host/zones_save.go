package host

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Entities are their owners' truth and only copied here, so they are stored at leisure. A new owner is stored at once.
const (
	saveStateAfter = time.Second
	// Stored motion counts only if its owner is lost along with the server, and a synced write costs
	// as much as a small room's whole second. It is also stored when a member goes Away.
	saveMotionEvery = 30 * time.Second
)

// unsaved is what the journal lacks of the zones.
type unsaved struct {
	dirty     []*entity
	dirtyAt   time.Duration // when a batch first could have had those
	motionDue time.Duration
	// titles have changed since the last batch, and storing are in the one under way.
	titles, storing []zoneTitle
}

// saving is how the journal stands with an entity.
type saving struct {
	saved  bool // the journal has it
	dirty  bool // and is behind
	moved  bool
	packed bool // its member is carrying it to another zone
	owed   bool // it has been despawned, and some viewer has yet to get that
	kept   bool // so the journal has its last values
}

type zoneTitle struct {
	zone *zone
	*ownership.Title
}

func (u *unsaved) markDirty(e *entity) {
	if !e.dirty {
		e.dirty, u.dirty = true, append(u.dirty, e)
	}
}

func (u *unsaved) saveMotionAt(at time.Duration) { u.motionDue = at }

// markSaved follows the taking of a batch.
func (u *unsaved) markSaved(now time.Duration) {
	for _, e := range u.dirty {
		e.dirty = false
	}
	u.dirty, u.dirtyAt, u.titles, u.storing = nil, now, nil, u.titles
}

// saveDue reports whether the entities have waited long enough for a batch. With last, none may wait.
func (zs *zones) saveDue(now time.Duration, last bool) bool {
	if len(zs.dirty) == 0 {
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
// A store that is full gets only titles and the ends of entities, since their owners still have the values.
func (zs *zones) changes(full bool) [][]byte {
	gone, living := rulingsByZone{}, rulingsByZone{}
	for _, t := range zs.titles {
		if zs.byID[t.zone.id] == t.zone {
			living.add(t.zone.id, t.Ruling())
		}
	}
	for _, e := range zs.dirty {
		switch {
		case !e.Gone || e.packed:
			if !full && zs.accounts.mayKeep(e) {
				living.add(e.Zone, e.stored())
			}
		case !full && zs.keepsEnd(e):
			gone.add(e.Zone, e.storedEnd())
		case e.ID.IsPlaced() && zs.byID[e.Zone] == e.zone, !e.ID.IsPlaced() && (e.saved || e.kept || e.Handovers > 0):
			gone.add(e.Zone, ownership.Tombstone{ID: e.ID, Owner: e.Owner, Term: e.Term})
		}
	}
	return living.appendTo(gone.appendTo(nil))
}

// appendSnapshot is changes for all that the zones hold.
func (zs *zones) appendSnapshot(entries [][]byte, full bool) [][]byte {
	rulings := rulingsByZone{}
	keep := func(entities map[wire.EntityID]*entity) {
		for _, e := range entities {
			if e.saved = !full && zs.accounts.mayKeep(e); e.saved {
				rulings.add(e.Zone, e.stored())
			}
		}
	}
	keep(zs.entities)
	for _, s := range zs.order {
		keep(s.carried)
	}
	// An entity that is still its spawner's needs no title: that member can spawn it again.
	lacking := func(t *ownership.Title) bool {
		_, spawned := t.ID.Block()
		e := zs.entities[t.ID]
		return (e == nil || !e.saved) && (!spawned || t.Handovers > 0)
	}
	for _, z := range zs.byID {
		for _, t := range z.owners.Titles(lacking) {
			rulings.add(z.id, t.Ruling())
		}
	}
	for _, e := range zs.despawned {
		if !full && zs.keepsEnd(e) {
			rulings.add(e.Zone, e.storedEnd())
		}
	}
	return rulings.appendTo(entries)
}

// keepsEnd reports whether an entity's last values are to be stored, for viewers who would otherwise lose them in a restart.
func (zs *zones) keepsEnd(e *entity) bool {
	return e.owed && zs.byID[e.Zone] == e.zone && zs.entities[e.ID] == nil && zs.accounts.mayKeep(e)
}

func (e *entity) storedEnd() ownership.Tombstone {
	e.kept = true
	return ownership.Tombstone{ID: e.ID, Owner: e.Owner, Term: e.Term, Estate: e.asEstate(nil)}
}

// stored returns an entity as the journal keeps it. What its heir has yet to take, it keeps as it was yielded.
func (e *entity) stored() ownership.Grant {
	e.saved, e.moved = true, false
	if t := e.title; t != nil && t.Estate != nil {
		return t.Grant()
	}
	return ownership.Grant{ID: e.ID, Owner: e.Owner, Term: e.Term, Estate: e.asEstate(nil)}
}

type rulingsByZone map[wire.ZoneID][]ownership.Message

func (rs rulingsByZone) add(zone wire.ZoneID, m ownership.Message) { rs[zone] = append(rs[zone], m) }

func (rs rulingsByZone) appendTo(entries [][]byte) [][]byte {
	for _, zone := range slices.Sorted(maps.Keys(rs)) {
		rulings := rs[zone]
		ownership.Sort(rulings)
		for len(rulings) > 0 {
			var entry []byte
			entry, rulings = ownership.Marshal(zone, rulings)
			entries = append(entries, entry)
		}
	}
	return entries
}

// A storedTitle is the last that a journal says of an entity, or of a level.
type storedTitle struct {
	ownership.Grant
	gone bool
	zone wire.ZoneID
	at   wire.Epoch // when it was stored
}

func (t storedTitle) weight() int64 {
	if t.Estate == nil {
		return 0
	}
	v := &t.Estate.Value
	return weigh(t.Estate.Kind, v.State, v.Motion, 1) + int64(v.Handover.Memory()+2*v.Private.Memory())
}

// shared is false for an entity that stays with its spawner.
func (t storedTitle) shared() bool {
	return t.Estate == nil || (&world.Identity{ID: t.ID, Kind: t.Estate.Kind}).Shared()
}

// recall brings back a title from the journal, and returns its entity if that is there too.
func (zs *zones) recall(now time.Duration, t storedTitle) *entity {
	z := zs.zone(t.zone)
	var title *ownership.Title
	if t.shared() {
		title = z.owners.Restore(now, t.Grant, t.gone)
	}
	if t.Estate == nil {
		return nil
	}
	e := zs.adopt(z, t.Grant)
	e.title, e.saved, e.restored = title, true, true
	e.Stored, e.Familiar = true, true
	t.Estate.Stored = t.Estate.Stored || t.Estate.Ran != nil // its owner may have taken it back
	if s := zs.seats[e.Owner]; !t.gone && !e.Shared() && e.Epoch != s.member.Epoch {
		e.Withdrawn = true
		zs.despawn(now, e)
		s.pack(e)
	}
	return e
}
