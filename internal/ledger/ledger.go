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
	l.propose(Record{Op: Joined, Member: m})
	return m.ID, true
}

// Propose proposes a change in a member's presence. Like Move and Party, it does nothing if the member is gone.
func (l *Ledger) Propose(op Op, id wire.MemberID) { l.propose(Record{Op: op, Member: Member{ID: id}}) }

// Move proposes that a member goes to a zone.
func (l *Ledger) Move(id wire.MemberID, to wire.ZoneID) {
	l.propose(Record{Op: Moved, Member: Member{ID: id, Zone: to}})
}

// Party proposes that a member joins another's party, or with 0, leaves its own.
func (l *Ledger) Party(id, with wire.MemberID) {
	l.propose(Record{Op: Partied, Member: Member{ID: id}, With: with})
}

// FreshEncounter returns an encounter's zone that is not in use.
func (l *Ledger) FreshEncounter() wire.ZoneID {
	for n := l.Proposed.epoch; ; n++ {
		id := wire.FirstEncounter | wire.ZoneID(n)
		if _, taken := l.Proposed.zones[id]; !taken {
			return id
		}
	}
}

func (l *Ledger) propose(r Record) {
	r.Epoch = l.Proposed.epoch + 1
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

// Next returns the record that Announce would, if there is one.
func (l *Ledger) Next() (r Record, ok bool) {
	if l.Announced.epoch == l.stored {
		return r, false
	}
	return *l.waiting.At(0), true
}

// Announce applies the next stored record to Announced and returns it, if there is one.
func (l *Ledger) Announce() (r Record, m *Member, ok bool) {
	if l.Announced.epoch == l.stored {
		return r, nil, false
	}
	r = l.waiting.Pop()
	m, err := l.Announced.Apply(r)
	return r, m, err == nil
}
