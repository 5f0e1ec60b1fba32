package host

import (
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/object"
)

// TakeBatch returns what must be stored next, if anything is due and no batch is
// under way. With last, it takes all that has changed, due or not.
func (h *Host) TakeBatch(now time.Duration, last bool) (b journal.Batch, ok bool) {
	sv := &h.saver
	if sv.taken > sv.safe {
		return b, false
	}
	if Serves && !last { // or else whoever loads the room next does it
		h.door.parkDeparted()
	}
	h.players.swaps(h.door.kicked)
	if Serves && h.Empty() {
		h.accounts.refundRent()
	}
	if h.ledger.Unbatched() {
		h.zones.reviewAll(now)
	}
	// Records, handovers, commits and turns are stored before anyone hears of them. The rest can wait.
	leisurely := h.zones.saveDue(now, last) || now-sv.takenAt >= saveAnywayEvery
	if due := sv.urgent() || leisurely && len(h.seats) > 0; !due {
		return b, false
	}

	b.Vacant = len(h.ledger.Proposed.Members()) == 0
	b.Saves, b.HasObjects, b.Keep = h.door.parking, Serves && h.objects.anyLast(b.Vacant), h.Keep
	b.Swaps = sv.swaps
	resting := b.Vacant && h.objects.private == object.Usage{}
	b.Snapshot = !Serves || h.restored == nil && sv.snapshotDue(&h.objects.table, resting)
	switch {
	case !Serves: // nothing will read it
	case b.Snapshot:
		b.Entries = h.snapshot(b.Vacant)
	default:
		b.Entries = sv.appendChanges(h.zones.changes(sv.full() != nil))
	}
	// Records come last: entities and matches are as the records before these left them.
	b.Entries = append(b.Entries, wire.Numbered(entryClock, uint64(now)))
	if Serves && b.Snapshot && !b.Vacant {
		if reigns := h.reigns.Marshal(now); reigns != nil {
			b.Entries = append(b.Entries, reigns)
		}
	}
	b.Entries = h.ledger.AppendBatch(b.Entries)
	h.zones.markSaved(now)
	sv.begin(now, &b, h.objects.table.Size())
	return b, true
}

// snapshot returns entries for the whole room, but for the records that are waiting.
func (h *Host) snapshot(vacant bool) [][]byte {
	entries := [][]byte{h.charterEntry(), h.ledger.Announced.Marshal()}
	for _, scope := range h.objects.table.Scopes() {
		if scope.Reach != schema.PerPlayer {
			entries = h.objects.appendScope(entries, scope)
		}
	}
	entries = h.door.appendSnapshot(entries)
	for _, entry := range h.matches.Snapshot() {
		entries = append(entries, turnEntry(entry))
	}
	if vacant {
		return entries // those records leave nothing else
	}
	for _, s := range h.order {
		entries = append(entries, s.tallyEntry())
	}
	return h.zones.appendSnapshot(entries, h.saver.full() != nil)
}

// Stored takes the news that the last batch is safe, and lets its outcomes be known.
func (h *Host) Stored(now time.Duration) {
	h.saver.safe, h.saver.takenSize, h.door.parking = h.saver.taken, 0, nil
	heirs := h.zones.grant(now)
	for r, ok := h.ledger.TakeStored(); ok; r, ok = h.ledger.TakeStored() {
		h.announce(now, r)
	}
	h.door.tendKnocks(now)
	h.events.routeWaiting(now)
	h.saver.keepPromises()
	for _, v := range heirs {
		if h.viewerOf(v.id) == v {
			v.flush()
			v.peer.Link.Hurry(now)
			v.push()
		}
	}
	for _, s := range h.order {
		h.readStored(now, s)
		if h.mail.feed(s.viewer) {
			s.viewer.schedule()
		}
	}
}
