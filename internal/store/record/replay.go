package record

import (
	"hash/crc32"
	"time"
)

// A Replay is given one room's records in order, and works out how far its journal is whole.
//
// It passes over what does not fit: a batch that a crash left unclosed, purged records
// that NATS has brought back, and all that follows a gap, up to the next snapshot.
// Whether that loses anything is for the caller to say.
type Replay struct {
	Collect bool // whether to keep the entries

	Room        string
	First, Last uint64 // the stream's sequences of the records seen
	Garbled     uint64 // and that of the last which could not be parsed
	Life        uint64 // the latest seen
	Highest     uint64 // the greatest batch number seen in that life
	Closed      uint64 // the greatest that those records show to have been stored in full

	Whole   Prefix
	partial partial
}

// A Prefix is a snapshot and the batches that follow it without a gap.
type Prefix struct {
	Number  uint64 // of its last batch; 0 if there is no snapshot
	Start   uint64 // the sequence of the snapshot's first record
	Vacant  bool
	Written time.Time
	Size    int64 // of its batches, whether or not they are collected
	Blank   int   // how many of its batches have no entries
	Entries [][]byte
}

// A partial is a batch that is not yet closed.
type partial struct {
	number, start uint64
	sum           uint32
	size          int64
	body          []byte
}

// Add takes the record that has a sequence in its stream.
func (p *Replay) Add(sequence uint64, data []byte) {
	if p.First == 0 {
		p.First = sequence
	}
	p.Last = sequence
	r, ok := parse(data)
	if !ok {
		p.Garbled = sequence
	}
	if !ok || r.Life < p.Life {
		return
	}
	if r.Life > p.Life {
		p.Room = r.Room
		p.Enter(r.Life)
	}
	p.Highest = max(p.Highest, r.Number)
	if r.is(closingFlag) {
		p.Closed = max(p.Closed, r.Number)
	} else if r.Number > 0 {
		p.Closed = max(p.Closed, r.Number-1)
	}

	b := &p.partial
	if r.is(openingFlag) {
		*b = partial{number: r.Number, start: sequence}
	}
	b.sum = crc32.Update(b.sum, castagnoli, r.chunk)
	if b.number != r.Number || b.sum != r.sum {
		*b = partial{}
		return
	}
	if b.size += int64(len(r.chunk)); p.Collect {
		b.body = append(b.body, r.chunk...)
	}
	if r.is(closingFlag) {
		p.Whole.extend(&r, b)
		*b = partial{}
	}
}

// Enter forgets all lives before this one.
func (p *Replay) Enter(life uint64) {
	p.Life, p.Highest, p.Closed, p.Whole, p.partial = life, 0, 0, Prefix{}, partial{}
}

func (w *Prefix) extend(closing *Record, b *partial) {
	entries, ok := splitEntries(b.body)
	switch {
	case !ok:
		return
	case closing.is(Snapshot) && b.number > w.Number:
		w.Entries, w.Start, w.Size, w.Blank = entries, b.start, b.size, 0
	case w.Number != 0 && b.number == w.Number+1:
		w.Entries, w.Size = append(w.Entries, entries...), w.Size+b.size
		if b.size == 0 {
			w.Blank++
		}
	default:
		return
	}
	w.Number, w.Vacant, w.Written = b.number, closing.is(Vacant), closing.Written
}
