package ledger

import (
	"slices"

	"github.com/warren/warren/internal/ring"
	"github.com/warren/warren/internal/wire"
)

// compactEvery records, a batch is a snapshot that replaces all before it.
const compactEvery = 1024

// A Ledger is the host's side: it decides on what has been proposed, and
// announces what has been stored. The zero Ledger is a new room's.
type Ledger struct {
	// Proposed includes records that are not stored yet. Decisions build on it.
	Proposed State
	// Announced is what members may know.
	Announced State

	waiting   ring.Queue[Record] // proposed and not announced
	batched   wire.Epoch
	stored    wire.Epoch
	compacted wire.Epoch
}

// A Batch is what a store must keep before the records up to Last are announced.
type Batch struct {
	Last     wire.Epoch
	Snapshot []byte // if set, the whole state as of Last, in place of Records
	Records  [][]byte
}

// Seat proposes a new member in the lowest free seat, unless all are taken.
func (l *Ledger) Seat(m Member, seats int) (id wire.MemberID, ok bool) {
	s := &l.Proposed
	if len(s.members) >= seats || s.lastID >= wire.MaxBlock {
		return 0, false
	}
	taken := make([]bool, seats)
	for _, other := range s.members {
		taken[other.Seat] = true
	}
	m.ID, m.Block, m.Seat = s.lastID+1, uint32(s.lastID), slices.Index(taken, false)
	l.propose(Joined, m)
	return m.ID, true
}

// Propose proposes that a member is Away, is Back or has Left. It does nothing if the member is gone.
func (l *Ledger) Propose(op Op, id wire.MemberID) { l.propose(op, Member{ID: id}) }

func (l *Ledger) propose(op Op, m Member) {
	r := Record{Epoch: l.Proposed.epoch + 1, Op: op, Member: m}
	if _, err := l.Proposed.Apply(r); err == nil {
		l.waiting.Push(r)
	}
}

// TakeBatch returns what has been proposed since the last batch, if anything.
func (l *Ledger) TakeBatch() (b Batch, ok bool) {
	b.Last = l.Proposed.epoch
	if b.Last == l.batched {
		return b, false
	}
	if b.Last-l.compacted >= compactEvery {
		b.Snapshot, l.compacted = l.Proposed.Marshal(), b.Last
	} else {
		for i := int(l.batched - l.Announced.epoch); i < l.waiting.Len(); i++ {
			b.Records = append(b.Records, l.waiting.At(i).Marshal())
		}
	}
	l.batched = b.Last
	return b, true
}

// Stored notes that the batch ending at last is safe, and all before it.
func (l *Ledger) Stored(last wire.Epoch) { l.stored = max(l.stored, min(last, l.batched)) }

// Announce applies the next stored record to Announced and returns it, if there is one.
func (l *Ledger) Announce() (r Record, m *Member, ok bool) {
	if l.Announced.epoch == l.stored {
		return r, nil, false
	}
	r = l.waiting.Pop()
	m, err := l.Announced.Apply(r)
	return r, m, err == nil
}
