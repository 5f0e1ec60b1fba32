package drive

import (
	"encoding/binary"
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// maxInputs is the longest Body of a MsgInputs. The oldest inputs are left out to fit it.
	maxInputs = 512
	// MaxReport is the longest MsgReport that is a brief, with room for a hub to change its Member.
	MaxReport = 1000
	// maxBehind bounds a stamp, far beyond any that counts.
	maxBehind = 10 * time.Second
	// maxClaims are in one packet.
	maxClaims = 32
)

// An Envelope is a MsgInputs or a MsgReport, as far as a hub reads it.
type Envelope struct {
	Type   byte
	Entity wire.EntityID
	// Member is whom a report is for. A hub puts the sender there, and in inputs the round trip to it.
	Member    wire.MemberID
	RoundTrip time.Duration
	Body      []byte
}

// Append appends the message to buf.
func (e *Envelope) Append(buf []byte) []byte {
	buf = binary.AppendUvarint(append(buf, e.Type), uint64(e.Member))
	if block, spawned := e.Entity.Block(); spawned {
		buf = binary.AppendUvarint(binary.AppendUvarint(buf, uint64(block)+1), uint64(e.Entity-wire.SpawnedID(block, 0)))
	} else {
		buf = binary.AppendUvarint(append(buf, 0), uint64(e.Entity))
	}
	if e.Type == wire.MsgInputs {
		buf = binary.AppendUvarint(buf, uint64(e.RoundTrip.Milliseconds()))
	}
	return append(buf, e.Body...)
}

// Open reads an Envelope, whose Body is then part of msg.
func Open(msg []byte) (e Envelope, err error) {
	rest := msg[1:]
	next := func(most uint64) uint64 {
		v, n := binary.Uvarint(rest)
		if n <= 0 || v > most {
			err = wire.ErrMalformed
			return 0
		}
		rest = rest[n:]
		return v
	}
	e.Type, e.Member = msg[0], wire.MemberID(next(1<<32-1))
	if block := next(wire.MaxBlock + 1); block > 0 {
		e.Entity = wire.SpawnedID(uint32(block-1), uint32(next(wire.BlockSize-1)))
	} else {
		e.Entity = wire.EntityID(next(uint64(wire.SpawnedID(0, 0) - 1)))
	}
	if e.Type == wire.MsgInputs {
		e.RoundTrip = time.Duration(next(wire.MaxMillis)) * time.Millisecond
	}
	if e.Body = rest; len(rest) == 0 || e.Type != wire.MsgReport && (e.Type != wire.MsgInputs || len(rest) > maxInputs) {
		err = wire.ErrMalformed
	}
	return e, err
}

// Corrects reports whether a report has a correction, and so should not be kept waiting.
func (e *Envelope) Corrects() bool { return e.Body[0]&0x80 != 0 }

// A report is what an owner tells its driver.
type report struct {
	serial uint8  // counts an owner's reports, which may be reordered
	index  uint64 // of the last step. Without a correction only its low 16 bits travel
	// slack, if timed, is the least time by which an input has lately come before its step.
	timed bool
	slack time.Duration

	// These are a correction.
	corrects    bool
	session     uint16
	idle        uint64
	ids, idsEnd wire.EntityID // those that the driver may claim
	cast        []byte
}

func (m *report) write(w *bits.Writer) {
	w.Reset()
	w.Bool(m.corrects)
	w.Uint(uint64(m.serial), 8)
	if w.Bool(m.timed); m.timed {
		w.Signed(m.slack.Milliseconds(), 5)
	}
	if !m.corrects {
		w.Uint(m.index, 16)
		return
	}
	w.Golomb(m.index, 16)
	w.Uint(uint64(m.session), 16)
	w.Golomb(m.idle, 0)
	if w.Bool(m.idsEnd != 0); m.idsEnd != 0 {
		(m.idsEnd - 1).Write(w, 0, 0)
		w.Golomb(uint64(m.idsEnd-m.ids), 10)
	}
	w.Align()
	w.Raw(m.cast)
}

func parseReport(r *bits.Reader, body []byte) (m report, err error) {
	r.Reset(body)
	m.corrects, m.serial = r.Bool(), uint8(r.Uint(8))
	if m.timed = r.Bool(); m.timed {
		m.slack = time.Duration(max(-wire.MaxMillis, min(r.Signed(5), wire.MaxMillis))) * time.Millisecond
	}
	if !m.corrects {
		m.index = r.Uint(16)
		return m, r.Err()
	}
	m.index, m.session, m.idle = r.Golomb(16), uint16(r.Uint(16)), r.Golomb(0)
	if r.Bool() {
		m.idsEnd = wire.ReadEntityID(r, 0, 0) + 1
		m.ids = m.idsEnd - wire.EntityID(min(r.Golomb(10), IDRun))
	}
	if m.cast = r.Rest(); m.session == 0 || m.index >= 1<<40 {
		r.Fail(wire.ErrMalformed)
	}
	return m, r.Err()
}

// writeInput writes one of a packet's inputs, as it differs from the next step's. That is nil for the first, which is the newest.
func (ru rules) writeInput(w *bits.Writer, in, later *input) {
	l := &ru.def.Layout
	if later == nil {
		w.Golomb(uint64(in.behind/stampUnit), 11)
		l.Write(w, in.values)
		return
	}
	w.Signed(int64((in.behind-later.behind)/stampUnit), 3)
	same := in.values.Equal(later.values)
	if w.Bool(same); same {
		return
	}
	for i, code := range in.values.Codes {
		if w.Bool(code != later.values.Codes[i]); code != later.values.Codes[i] && l.Lanes[i].Max > 1 {
			l.Lanes[i].Write(w, code)
		}
	}
	for i, blob := range in.values.Blobs {
		if w.Bool(blob != later.values.Blobs[i]); blob != later.values.Blobs[i] {
			l.Blobs[i].Write(w, blob)
		}
	}
}

// readInput reads the first of a packet's inputs into in, or turns the one that is there into the one before.
func (ru rules) readInput(r *bits.Reader, in *input, first bool) {
	l := &ru.def.Layout
	if first {
		in.behind = time.Duration(min(r.Golomb(11), uint64(maxBehind/stampUnit))) * stampUnit
		l.Read(r, &in.values)
	} else {
		ru.readChanges(r, in)
	}
	if len(l.Blobs) > 0 && ru.def.Check(in.values) != nil {
		r.Fail(wire.ErrMalformed)
	}
}

func (ru rules) readChanges(r *bits.Reader, in *input) {
	l, codes, most := &ru.def.Layout, in.values.Codes, int64(maxBehind/stampUnit)
	for i, lane := range ru.def.Presses {
		in.wanted[i] -= uint16(codes[lane])
	}
	in.behind = time.Duration(max(0, min(int64(in.behind/stampUnit)+max(-most, min(r.Signed(3), most)), most))) * stampUnit
	if r.Bool() {
		return
	}
	for i := range codes {
		switch {
		case !r.Bool():
		case l.Lanes[i].Max > 1:
			codes[i] = l.Lanes[i].Read(r)
		default:
			codes[i] = l.Lanes[i].Max - codes[i]
		}
	}
	for i := range in.values.Blobs {
		if r.Bool() {
			in.values.Blobs[i] = l.Blobs[i].Read(r)
		}
	}
}
