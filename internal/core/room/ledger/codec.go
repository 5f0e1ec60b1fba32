package ledger

import (
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Marshal returns the message that announces the record.
func (r *Record) Marshal() []byte {
	w := wire.Begin(wire.MsgRecord)
	w.Golomb(uint64(r.Epoch), 4)
	w.Golomb(uint64(r.Op), 2)
	w.Golomb(uint64(r.Member.ID), 2)
	switch r.Op {
	case Joined, Rejoined:
		r.Member.write(w)
	case Moved:
		w.Golomb(uint64(r.Member.Zone), 0)
	case Partied:
		w.Golomb(uint64(r.With), 2)
	}
	return w.Data()
}

// ParseRecord reads a MsgRecord.
func ParseRecord(msg []byte) (Record, error) {
	r := wire.Open(msg, wire.MsgRecord)
	rec := Record{Epoch: wire.Epoch(r.Golomb(4))}
	op := r.Golomb(2)
	if op >= uint64(ops) {
		r.Fail(wire.ErrMalformed)
	}
	rec.Op, rec.Member.ID = Op(op), wire.MemberID(wire.Read32(r, 2))
	switch rec.Op {
	case Joined, Rejoined:
		rec.Member.read(r)
	case Moved:
		rec.Member.Zone = wire.ZoneID(wire.Read32(r, 0))
	case Partied:
		rec.With = wire.MemberID(wire.Read32(r, 2))
	}
	return rec, r.Err()
}

// Marshal returns the message that gives a joiner the whole state.
func (s *State) Marshal() []byte {
	w := wire.Begin(wire.MsgLedger)
	w.Golomb(uint64(s.epoch), 4)
	w.Golomb(uint64(s.lastID), 2)
	w.Golomb(uint64(s.blocks), 2)
	w.Golomb(uint64(len(s.members)), 2)
	for _, m := range s.members {
		w.Golomb(uint64(m.ID), 2)
		w.Golomb(uint64(m.Epoch), 4)
		w.Bool(m.Away)
		w.Bool(m.Idle)
		w.Golomb(uint64(m.Home), 0)
		w.Golomb(uint64(m.Epoch-m.Since), 0)
		w.Golomb(uint64(m.Party), 0)
		w.Golomb(uint64(m.PartySince), 0)
		m.write(w)
	}
	for _, id := range slices.Sorted(maps.Keys(s.zones)) {
		z := s.zones[id]
		w.Golomb(uint64(z.Epoch), 4)
		w.Golomb(uint64(z.Master), 2)
		w.Golomb(uint64(z.Since), 4)
	}
	if s.trusted { // it is last, since the ledgers of stored rooms may end without it
		w.Bool(true)
	}
	return w.Data()
}

// ParseState reads a MsgLedger.
func ParseState(msg []byte) (State, error) {
	r := wire.Open(msg, wire.MsgLedger)
	s := State{epoch: wire.Epoch(r.Golomb(4)), lastID: wire.MemberID(wire.Read32(r, 2)), blocks: wire.Read32(r, 2)}
	last := wire.MemberID(0)
	for n := r.Golomb(2); n > 0 && r.Err() == nil; n-- {
		m := &Member{ID: wire.MemberID(wire.Read32(r, 2)), Epoch: wire.Epoch(r.Golomb(4)), Away: r.Bool()}
		m.Idle, m.Home = r.Bool(), wire.ZoneID(wire.Read32(r, 0))
		m.Since = m.Epoch - wire.Epoch(r.Golomb(0))
		m.Party, m.PartySince = wire.Epoch(r.Golomb(0)), wire.Epoch(r.Golomb(0))
		m.read(r)
		if m.ID <= last || m.ID > s.lastID || len(s.members) == wire.MaxMembers {
			r.Fail(wire.ErrMalformed)
		}
		s.members, last = append(s.members, m), m.ID
		s.occupy(m, 1)
	}
	for _, id := range slices.Sorted(maps.Keys(s.zones)) {
		z := s.zones[id]
		z.Epoch, z.Master, z.Since = wire.Epoch(r.Golomb(4)), wire.MemberID(wire.Read32(r, 2)), wire.Epoch(r.Golomb(4))
		s.zones[id] = z
	}
	s.trusted = r.Left() > 0 && r.Bool()
	return s, r.Err()
}

func (m *Member) write(w *bits.Writer) {
	w.Golomb(uint64(m.Seat), 2)
	w.Golomb(uint64(m.Zone), 0)
	w.Golomb(uint64(m.Block), 2)
	w.String(m.Name)
	w.Bytes(m.Token)
	w.Bool(m.RelayOnly)
	for _, block := range m.Former {
		w.Bool(true)
		w.Golomb(uint64(block), 2)
	}
	w.Bool(false)
}

func (m *Member) read(r *bits.Reader) {
	seat := r.Golomb(2)
	m.Seat = int(seat)
	m.Zone = wire.ZoneID(wire.Read32(r, 0))
	m.Block = wire.Read32(r, 2)
	m.Name = r.String(wire.MaxName)
	m.Token = r.Bytes(wire.MaxJoinToken)
	m.RelayOnly = r.Bool()
	for r.Bool() {
		m.Former = append(m.Former, wire.Read32(r, 2))
	}
	if seat > noSeat || m.Block > wire.MaxBlock {
		r.Fail(wire.ErrMalformed)
	}
}
