package disk

import (
	"hash/crc32"
	"time"
)

// A replay is given one room's records in order, and works out how far its journal is whole.
//
// It passes over what does not fit: a batch that a crash left unclosed, purged records
// that NATS has brought back, and all that follows a gap, up to the next snapshot.
// Whether that loses anything is for the witness to say.
type replay struct {
	collect bool // whether to keep the entries

	room        string
	first, last uint64 // the stream's sequences of the records seen
	life        uint64 // the latest seen
	highest     uint64 // the greatest batch number seen in that life

	whole   prefix
	partial partial
}

// A prefix is a snapshot and the batches that follow it without a gap.
type prefix struct {
	number  uint64 // of its last batch; 0 if there is no snapshot
	start   uint64 // the sequence of the snapshot's first record
	vacant  bool
	written time.Time
	entries [][]byte
}

// A partial is a batch that is not yet closed.
type partial struct {
	number, start uint64
	sum           uint32
	body          []byte
}

func (p *replay) add(sequence uint64, data []byte) {
	if p.first == 0 {
		p.first = sequence
	}
	p.last = sequence
	r, ok := parseRecord(data)
	if !ok || r.life < p.life {
		return
	}
	if r.life > p.life {
		p.room = r.room
		p.enter(r.life)
	}
	p.highest = max(p.highest, r.number)

	b := &p.partial
	if r.is(flagOpening) {
		*b = partial{number: r.number, start: sequence}
	}
	b.sum = crc32.Update(b.sum, castagnoli, r.chunk)
	if b.number != r.number || b.sum != r.sum {
		*b = partial{}
		return
	}
	if p.collect {
		b.body = append(b.body, r.chunk...)
	}
	if r.is(flagClosing) {
		p.whole.extend(&r, b)
		*b = partial{}
	}
}

// enter forgets all lives before this one.
func (p *replay) enter(life uint64) {
	p.life, p.highest, p.whole, p.partial = life, 0, prefix{}, partial{}
}

func (w *prefix) extend(closing *record, b *partial) {
	entries, ok := splitEntries(b.body)
	switch {
	case !ok:
		return
	case closing.is(flagSnapshot) && b.number > w.number:
		w.entries, w.start = entries, b.start
	case w.number != 0 && b.number == w.number+1:
		w.entries = append(w.entries, entries...)
	default:
		return
	}
	w.number, w.vacant, w.written = b.number, closing.is(flagVacant), closing.written
}
