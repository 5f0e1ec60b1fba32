package ledger

import (
	"github.com/warren/warren/internal/bits"
	"github.com/warren/warren/internal/wire"
)

// Marshal returns the message that announces the record.
func (r *Record) Marshal() []byte {
	var w bits.Writer
	w.Uint(wire.MsgRecord, 8)
	w.Golomb(uint64(r.Epoch), 4)
	w.Golomb(uint64(r.Op), 2)
	w.Golomb(uint64(r.Member.ID), 2)
	if r.Op == Joined {
		r.Member.write(&w)
	}
	return w.Data()
}

// ParseRecord reads a MsgRecord.
func ParseRecord(msg []byte) (Record, error) {
	r := open(msg, wire.MsgRecord)
	rec := Record{Epoch: wire.Epoch(r.Golomb(4))}
	op := r.Golomb(2)
	if op >= uint64(ops) {
		r.Fail(wire.ErrMalformed)
	}
	rec.Op, rec.Member.ID = Op(op), wire.MemberID(wire.Read32(r, 2))
	if rec.Op == Joined {
		rec.Member.read(r)
	}
	return rec, r.Err()
}

// Marshal returns the message that gives a joiner the whole state.
func (s *State) Marshal() []byte {
	var w bits.Writer
	w.Uint(wire.MsgLedger, 8)
	w.Golomb(uint64(s.epoch), 4)
	w.Golomb(uint64(s.lastID), 2)
	w.Golomb(uint64(len(s.members)), 2)
	for _, m := range s.members {
		w.Golomb(uint64(m.ID), 2)
		w.Golomb(uint64(m.Epoch), 4)
		w.Bool(m.Away)
		m.write(&w)
	}
	return w.Data()
}

// ParseState reads a MsgLedger.
func ParseState(msg []byte) (State, error) {
	r := open(msg, wire.MsgLedger)
	s := State{epoch: wire.Epoch(r.Golomb(4)), lastID: wire.MemberID(wire.Read32(r, 2))}
	last := wire.MemberID(0)
	for n := r.Golomb(2); n > 0 && r.Err() == nil; n-- {
		m := &Member{ID: wire.MemberID(wire.Read32(r, 2)), Epoch: wire.Epoch(r.Golomb(4)), Away: r.Bool()}
		m.read(r)
		if m.ID <= last || m.ID > s.lastID || len(s.members) == wire.MaxHubSeats {
			r.Fail(wire.ErrMalformed)
		}
		s.members, last = append(s.members, m), m.ID
	}
	return s, r.Err()
}

func (m *Member) write(w *bits.Writer) {
	w.Golomb(uint64(m.Seat), 2)
	w.Golomb(uint64(m.Zone), 0)
	w.Golomb(uint64(m.Block), 2)
	w.String(m.Name)
	w.Bytes(m.Token)
}

func (m *Member) read(r *bits.Reader) {
	seat := r.Golomb(2)
	m.Seat = int(seat)
	m.Zone = wire.ZoneID(wire.Read32(r, 0))
	m.Block = wire.Read32(r, 2)
	m.Name = r.String(wire.MaxName)
	m.Token = r.Bytes(wire.MaxJoinToken)
	if seat >= wire.MaxHubSeats || m.Block > wire.MaxBlock {
		r.Fail(wire.ErrMalformed)
	}
}

func open(msg []byte, kind uint64) *bits.Reader {
	r := new(bits.Reader)
	r.Reset(msg)
	if r.Uint(8) != kind {
		r.Fail(wire.ErrMalformed)
	}
	return r
}
