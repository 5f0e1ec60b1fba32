package ledger

import (
	"cmp"
	"slices"

	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Ledger is the host's side: it decides on what has been proposed, and
// announces what has been stored. The zero Ledger is a new room's.
type Ledger struct {
	// Proposed includes records that are not stored yet. Decisions build on it.
	Proposed State
	// Announced is what members may know.
	Announced State

	waiting ring.Queue[Record] // proposed and not announced
	batched int                // so many of them have been given to the store
}

// Replay takes a MsgLedger or a MsgRecord from the store.
func (l *Ledger) Replay(msg []byte) (err error) {
	if msg[0] == wire.MsgLedger {
		if l.Announced, err = ParseState(msg); err == nil {
			l.Proposed, err = ParseState(msg)
		}
		return err
	}
	r, err := ParseRecord(msg)
	if err == nil {
		_, err = l.Proposed.Apply(r)
	}
	if err == nil {
		_, err = l.Announced.Apply(r)
	}
	return err
}

// HasSeat reports whether Seat would succeed for a member, where 0 is a new one.
func (l *Ledger) HasSeat(id wire.MemberID, seats int) bool {
	s := &l.Proposed
	return (len(s.Players()) < seats || s.Member(id) != nil) && s.blocks < wire.MaxBlock
}

// Seat proposes a new holder: of the member's seat if it has one, and otherwise
// of the lowest that is free. A member with no ID is given one. It needs HasSeat.
func (l *Ledger) Seat(m Member, seats int) *Member {
	s := &l.Proposed
	r := Record{Op: Rejoined, Member: m}
	if r.Member.Block = s.blocks; s.Member(m.ID) == nil {
		taken := make([]bool, seats)
		for _, other := range s.Players() {
			taken[other.Seat] = true
		}
		r.Op, r.Member.ID, r.Member.Seat = Joined, cmp.Or(m.ID, s.NextID()), slices.Index(taken, false)
	}
	l.propose(r)
	return s.Member(r.Member.ID)
}

// Entrust proposes that the room's masters are trusted ones from now on. It does nothing unless the room is empty.
func (l *Ledger) Entrust() { l.propose(Record{Op: Entrusted}) }

// Appoint proposes a trusted master for a zone, and returns it, or nil if the ledger has no room.
func (l *Ledger) Appoint(zone wire.ZoneID) *Member {
	s := &l.Proposed
	m := Member{ID: s.NextID(), Zone: zone, Block: s.blocks, Seat: noSeat}
	if s.blocks < wire.MaxBlock && len(s.members)-len(s.Players()) < wire.MaxMembers-wire.MaxHubSeats {
		l.propose(Record{Op: Joined, Member: m})
	}
	return s.Member(m.ID)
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
		if _, taken := l.Proposed.zones[id]; !taken && id != wire.NewEncounter {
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

// Unbatched reports whether anything has been proposed since the last batch.
func (l *Ledger) Unbatched() bool { return l.waiting.Len() > l.batched }

// AppendBatch appends the records that have been proposed since the last batch, which must all have been announced.
func (l *Ledger) AppendBatch(entries [][]byte) [][]byte {
	for ; l.batched < l.waiting.Len(); l.batched++ {
		entries = append(entries, l.waiting.At(l.batched).Marshal())
	}
	return entries
}

// TakeStored returns the next record of the last batch, which must be safe by now.
// The caller applies it to Announced.
func (l *Ledger) TakeStored() (r Record, ok bool) {
	if l.batched == 0 {
		return r, false
	}
	l.batched--
	return l.waiting.Pop(), true
}
