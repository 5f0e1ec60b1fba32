package host

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/object"
)

// Records, commits and turns are stored before anyone hears of them. Entities are
// their owners' truth and only copied here, so they are stored at leisure.
const (
	saveStateAfter = time.Second
	// Stored motion counts only if its owner is lost along with the server, and a synced write costs
	// as much as a small room's whole second. It is also stored when a member goes Away.
	saveMotionEvery = 30 * time.Second
	// saveAnywayEvery keeps a quiet room from seeming old to its store after a crash.
	saveAnywayEvery = time.Hour

	// A snapshot replaces the journal once that is twice the room's size, and
	// slack more. A batch counts as batchCost, for the store's own framing.
	slack     = 64 << 10
	batchCost = 256
)

// saver gathers what is to be stored. One batch is under way at a time.
type saver struct {
	entries     [][]byte
	unsavedSize int
	tallied     []*seat
	soiled      []*entity
	soiledAt    time.Duration // when a batch first could have had them
	graves      []grave

	taken, safe      uint64 // batches
	promised, coming []func()
	savedAt, movedAt time.Duration

	// journalSize is 0 until there is a snapshot. restSize is what the last one took beyond objects.
	journalSize, restSize int
}

// saving is what the saver knows of an entity.
type saving struct {
	saved  bool // the journal has it
	soiled bool // and is behind
	moved  bool
	packed bool // it is in its member's luggage
}

type grave struct {
	zone *zone
	ownership.Deed
}

// A tally is what the host has taken from a seat's holder, so that after a restart nothing counts twice.
type tally struct {
	commits, done uint64 // of commits, and of lasting requests
	invited       []wire.MemberID

	heard, confirmed uint64 // lasting requests on this link, and those that it knows to be done
	round            uint64
	losses           int
	tallied          bool
}

func (h *Host) save(entry []byte) {
	h.entries = append(h.entries, entry)
	h.unsavedSize += len(entry)
}

func (h *Host) saveTally(s *seat) {
	if !s.tallied {
		s.tallied, h.tallied = true, append(h.tallied, s)
	}
}

func (h *Host) soil(e *entity) {
	if !e.soiled {
		e.soiled, h.soiled = true, append(h.soiled, e)
	}
}

// bury tells a zone and the journal that a placed entity is gone.
func (h *Host) bury(z *zone, id wire.EntityID, term wire.Term) {
	d := ownership.Deed{ID: id, Term: term, Gone: true}
	z.dead[id], h.graves = term, append(h.graves, grave{z, d})
	z.tell(d)
}

// whenSaved calls f once the next batch is safe. Something must be waiting for that.
func (h *Host) whenSaved(f func()) { h.promised = append(h.promised, f) }

func (h *Host) urgent() bool { return len(h.entries)+len(h.tallied) > 0 || h.ledger.Unbatched() }

// batchOfNow is the batch after which all that has been decided so far is safe.
func (h *Host) batchOfNow() uint64 {
	if h.urgent() {
		return h.taken + 1
	}
	return h.taken
}

// TakeBatch returns what must be stored next, if anything is due and no batch is
// under way. With last, it takes all that has changed, due or not.
func (h *Host) TakeBatch(now time.Duration, last bool) (b journal.Batch, ok bool) {
	if h.taken > h.safe {
		return b, false
	}
	if Serves && !last { // or else whoever loads the room next does it
		h.parking = h.parkDeparted()
	}
	if h.Empty() {
		h.refundRent()
	}
	if len(h.soiled)+len(h.graves) == 0 {
		h.soiledAt = now
	}
	due := h.urgent() || now-h.soiledAt >= saveStateAfter || len(h.seats) > 0 && now-h.savedAt >= saveAnywayEvery
	if last || now-h.movedAt >= saveMotionEvery {
		h.movedAt = now
		h.soilMoved()
		due = due || len(h.soiled) > 0
	}
	if !due || len(h.seats) == 0 && !h.urgent() {
		return b, false
	}

	b.Vacant = len(h.ledger.Proposed.Members()) == 0
	b.Saves, b.HasObjects, b.Keep = h.parking, Serves && h.hasObjects(b.Vacant), h.Keep
	switch b.Snapshot = !Serves || h.snapshotDue(b.Vacant); {
	case !Serves: // nothing will read it
	case b.Snapshot:
		b.Entries = h.snapshot(b.Vacant)
	default:
		b.Entries = h.changes()
	}
	// Records come last: entities and matches are as the records before these left them.
	b.Entries = h.ledger.AppendBatch(append(b.Entries, wire.Numbered(entryClock, uint64(now))))
	size := batchCost + int(b.Size())
	if h.journalSize += size; b.Snapshot {
		h.journalSize, h.restSize = size, max(size-h.objects.Size(), 0)
	}
	h.beginBatch(now)
	return b, true
}

func (h *Host) snapshotDue(vacant bool) bool {
	switch {
	case h.restored != nil:
		return false
	case h.journalSize == 0 || h.journalSize+h.unsavedSize > 2*(h.objects.Size()+h.restSize)+slack:
		return true
	}
	// A room may rest for years, so it is left little larger than what was paid for.
	resting, paid := vacant && h.private == object.Usage{}, h.objects.Usage().Stored()
	return resting && int64(h.journalSize+h.unsavedSize) > paid+paid/8
}

// hasObjects leaves out those of encounters if the room is vacant, since they end with its last records.
func (h *Host) hasObjects(vacant bool) bool {
	if !vacant {
		return h.objects.Size() > 0
	}
	return slices.ContainsFunc(h.objects.Scopes(), func(s object.Scope) bool {
		return s.Reach != schema.PerZone || wire.ZoneID(s.ID) < wire.FirstEncounter
	})
}

func (h *Host) beginBatch(now time.Duration) {
	for _, e := range h.soiled {
		e.soiled = false
	}
	for _, s := range h.tallied {
		if done := s.heard; done != s.confirmed {
			s.confirmed = done
			peer := s.peer
			h.whenSaved(func() {
				if s.peer == peer {
					s.note(wire.Note{Verb: wire.Done, Number: done})
				}
			})
		}
		s.tallied = false
	}
	h.inBatch = int64(h.unsavedSize) // the rest of a batch is in the weight of what it stores
	for _, s := range h.parking {
		h.inBatch += int64(len(s.Data))
	}
	h.entries, h.unsavedSize, h.tallied, h.soiled, h.graves = nil, 0, nil, nil, nil
	h.coming, h.promised = h.promised, nil
	h.taken, h.savedAt, h.soiledAt = h.taken+1, now, now
}

// Stored takes the news that the last batch is safe, and lets its outcomes be known.
func (h *Host) Stored(now time.Duration) {
	h.safe, h.inBatch, h.parking = h.taken, 0, nil
	for r, ok := h.ledger.TakeStored(); ok; r, ok = h.ledger.TakeStored() {
		h.announce(now, r)
	}
	for _, f := range h.coming {
		f()
	}
	h.coming = nil
	for _, s := range h.order {
		if h.readStored(now, s); h.feed(s) {
			h.schedule(s)
		}
	}
}

func (h *Host) soilMoved() {
	for _, z := range h.sortedZones() {
		for _, in := range z.Slots() {
			if in != nil && h.entities[in.ID].moved {
				h.soil(h.entities[in.ID])
			}
		}
	}
}

// changes returns the entries for what has changed since the last batch.
func (h *Host) changes() (entries [][]byte) {
	gone, living := deedsByZone{}, deedsByZone{}
	for _, g := range h.graves {
		if h.zones[g.zone.id] == g.zone {
			gone.add(g.zone.id, g.Deed)
		}
	}
	for _, e := range h.soiled {
		_, placed := e.ID.Placed()
		switch {
		case !e.Gone || e.packed:
			if h.mayKeep(e) {
				living.add(e.Zone, e.stored())
			}
		case placed && h.zones[e.Zone] == e.zone, !placed && e.saved:
			gone.add(e.Zone, ownership.Deed{ID: e.ID, Term: e.Term, Gone: true})
		}
	}
	if entries = gone.appendTo(entries); h.full() == nil { // their owners still have them
		entries = living.appendTo(entries)
	}
	for _, s := range h.tallied {
		entries = append(entries, s.tallyEntry())
	}
	return append(entries, h.entries...)
}

// snapshot returns entries for the whole room, but for the records that are waiting.
func (h *Host) snapshot(vacant bool) [][]byte {
	entries := [][]byte{h.charterEntry(), h.ledger.Announced.Marshal()}
	for _, scope := range h.objects.Scopes() {
		entries = h.objects.AppendStored(append(entries, scopeEntry(scope)), scope)
	}
	for _, id := range slices.Sorted(maps.Keys(h.marks)) {
		entries = append(entries, numbersEntry(entryMark, id, h.marks[id]))
		if h.outdated[id] {
			entries = append(entries, outdatedEntry(id))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(h.kicked)) {
		entries = append(entries, numbersEntry(entryKicked, id, uint64(h.kicked[id])))
	}
	for subject, claim := range h.subjects.All() {
		entries = append(entries, subjectEntry(subject, claim))
	}
	if h.closed {
		entries = append(entries, openEntry(false))
	}
	for _, entry := range h.matches.Snapshot() {
		entries = append(entries, turnEntry(entry))
	}
	if vacant {
		return entries // those records leave nothing else
	}
	deeds := deedsByZone{}
	for _, z := range h.zones {
		for id, term := range z.dead {
			deeds.add(z.id, ownership.Deed{ID: id, Term: term, Gone: true})
		}
	}
	for _, s := range h.order {
		entries = append(entries, s.tallyEntry())
	}
	if h.full() != nil {
		return deeds.appendTo(entries)
	}
	keep := func(entities map[wire.EntityID]*entity) {
		for _, e := range entities {
			if h.mayKeep(e) {
				deeds.add(e.Zone, e.stored())
			}
		}
	}
	keep(h.entities)
	for _, s := range h.order {
		keep(s.luggage)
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
		slices.SortStableFunc(deeds, func(a, b ownership.Deed) int { return cmp.Compare(a.ID, b.ID) })
		for len(deeds) > 0 {
			var entry []byte
			entry, deeds = ownership.Marshal(wire.MsgDeeds, zone, deeds)
			entries = append(entries, entry)
		}
	}
	return entries
}
