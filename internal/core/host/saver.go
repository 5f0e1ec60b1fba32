package host

import (
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/object"
)

const (
	// A member's commits and orders wait while maxUnsaved bytes wait for the store, or as
	// many for that member. So a burst is slowed to the pace of the disk and the link.
	maxUnsaved = 4 << 20
	// saveAnywayEvery keeps a quiet room from seeming old to its store after a crash.
	saveAnywayEvery = time.Hour
	// A snapshot replaces the journal once that is twice the room's size, and
	// slack more. A batch counts as batchCost, for the store's own framing.
	slack     = 64 << 10
	batchCost = 256
)

// The saver owns the entries that wait for the store, and what is to happen once they are safe. One batch is under way at a time.
type saver struct {
	*room
	entries     [][]byte
	unsavedSize int // of entries
	swaps       []journal.Swap
	tallied     []*seat // whose tallies have changed
	handovers   bool    // the zones have some waiting

	taken, safe uint64 // batches
	takenAt     time.Duration
	takenSize   int // what the batch under way holds that nothing else is charged for
	// promised are called when the next batch is safe, and coming when the one under way is.
	promised, coming []func()

	// journalSize is 0 until there is a snapshot. restSize is what the last one took beyond objects.
	journalSize, restSize int
}

func (sv *saver) save(entries ...[]byte) {
	for _, entry := range entries {
		sv.entries = append(sv.entries, entry)
		sv.unsavedSize += len(entry)
	}
}

// swap adds to the next batch, and returns its number.
func (sv *saver) swap(s journal.Swap) (batch uint64) {
	sv.swaps, sv.unsavedSize = append(sv.swaps, s), sv.unsavedSize+len(s.Data)
	return sv.taken + 1
}

func (sv *saver) saveTally(s *seat) {
	if !s.tally.dirty {
		s.tally.dirty, sv.tallied = true, append(sv.tallied, s)
	}
}

// needSnapshot makes the next batch a snapshot, which is the only way to store a change to the charter.
func (sv *saver) needSnapshot() { sv.journalSize = 0 }

// whenSaved calls f once the next batch is safe. Something must be waiting for that.
func (sv *saver) whenSaved(f func()) { sv.promised = append(sv.promised, f) }

// urgent reports whether anything has been decided that nobody may hear of until it is stored.
func (sv *saver) urgent() bool {
	return len(sv.entries)+len(sv.swaps)+len(sv.tallied) > 0 || sv.handovers || sv.ledger.Unbatched()
}

func (sv *saver) busy() bool { return len(sv.tallied)+len(sv.coming) > 0 || sv.handovers }

// batchOfNow is the batch after which all that has been decided so far is safe.
func (sv *saver) batchOfNow() uint64 {
	if sv.urgent() {
		return sv.taken + 1
	}
	return sv.taken
}

// full returns an error while the store takes no more from this room.
func (sv *saver) full() error {
	if sv.Limits.Full == nil {
		return nil
	}
	return sv.Limits.Full(sv.journalSize)
}

// snapshotDue reports whether the journal has grown too long for a room with these objects.
// A resting room may stay so for years, so it is left little larger than what was paid for.
func (sv *saver) snapshotDue(table *object.Table, resting bool) bool {
	size, paid := sv.journalSize+sv.unsavedSize, table.Usage().Stored()
	for _, s := range sv.swaps {
		size -= len(s.Data)
	}
	return sv.journalSize == 0 || size > 2*(table.Size()+sv.restSize)+slack || resting && int64(size) > paid+paid/8
}

func (sv *saver) appendChanges(entries [][]byte) [][]byte {
	for _, s := range sv.tallied {
		entries = append(entries, s.tallyEntry())
	}
	return append(entries, sv.entries...)
}

// begin notes that a batch is under way, with all that was waiting.
func (sv *saver) begin(now time.Duration, b *journal.Batch, objectsSize int) {
	size := batchCost + int(b.Size())
	sv.journalSize += size
	if b.Snapshot {
		sv.journalSize, sv.restSize = size, max(size-objectsSize, 0)
	}
	for _, s := range sv.tallied {
		s.tally.dirty = false
		if done, peer := s.tally.heard, s.viewer.peer; done != s.tally.confirmed {
			s.tally.confirmed = done
			sv.whenSaved(func() {
				if s.viewer.peer == peer { // a new link counts afresh
					s.viewer.note(wire.Note{Verb: wire.Done, Number: done})
				}
			})
		}
	}
	sv.takenSize = sv.unsavedSize
	for _, s := range b.Saves {
		sv.takenSize += len(s.Data)
	}
	sv.entries, sv.swaps, sv.unsavedSize, sv.tallied, sv.handovers = nil, nil, 0, nil, false
	sv.coming, sv.promised = sv.promised, nil
	sv.taken, sv.takenAt = sv.taken+1, now
}

func (sv *saver) keepPromises() {
	for _, f := range sv.coming {
		f()
	}
	sv.coming = nil
}
