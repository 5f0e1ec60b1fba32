package replica

import (
	"cmp"
	"slices"

	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

// maxEarlyMotion packets wait for a batch. Later ones are refused.
const maxEarlyMotion = 64

// An inbox puts a link's batches in order, and its motion behind the batches that it needs.
// Only loss, reordering or a batch on the bulk stream makes anything wait here.
type inbox struct {
	applied uint64 // the number of the last batch
	batches []early
	motion  []early // in order of their packets
	held    int     // the bytes of both
	// broken is the last fault in something that had been acknowledged before it was read.
	broken error

	reader bits.Reader
}

// An early is a batch, or a packet's motion, that came before a batch that it must follow.
type early struct {
	number, after uint64
	data          []byte
	bits          int
}

func (in *receiver) putAside(list *[]early, number, after uint64, r *bits.Reader) {
	i, found := slices.BinarySearchFunc(*list, number, func(e early, n uint64) int { return cmp.Compare(e.number, n) })
	if found {
		return
	}
	e := early{number: number, after: after, bits: r.Left()}
	e.data = r.Raw(make([]byte, 0, e.bits/8+1), e.bits/8)
	e.data = append(e.data, byte(r.Uint(e.bits%8)<<(8-e.bits%8)))
	*list, in.held = slices.Insert(*list, i, e), in.held+len(e.data)
}

// takeFirst removes the first of a list, and returns a reader of it.
func (in *receiver) takeFirst(list *[]early) (number uint64, r *bits.Reader) {
	e := (*list)[0]
	if *list, in.held = slices.Delete(*list, 0, 1), in.held-len(e.data); len(*list) == 0 {
		*list = nil
	}
	in.reader.Reset(e.data)
	in.reader.Limit(e.bits)
	return e.number, &in.reader
}

// unpack reads a packet's cargo: its batches, and then its motion.
func (in *receiver) unpack(r *bits.Reader, seq uint64) error {
	for r.Bool() {
		number := seq - min(r.Golomb(0), seq)
		after, size := number-min(r.Golomb(0)+1, number), r.Golomb(batchOrder)
		if r.Err() != nil || number == 0 || size > uint64(r.Left()) || len(in.batches) > maxUnacked {
			return wire.ErrMalformed
		}
		rest := *r
		rest.Skip(int(size))
		r.Limit(int(size))
		switch {
		case number <= in.applied:
		case after == in.applied:
			in.apply(r, number)
			in.drain(nil)
		default:
			in.putAside(&in.batches, number, after, r)
		}
		*r = rest
	}
	if !r.Bool() {
		return r.Err()
	}
	var after uint64
	if back := r.Golomb(0); back > 0 {
		after = seq - min(back-1, seq)
	}
	switch {
	case r.Err() != nil:
		return r.Err()
	case after <= in.applied:
		return in.readSamples(r, seq)
	// What is put aside is acknowledged, so it must prove readable. What builds on a discarded replica would not.
	case len(in.motion) == maxEarlyMotion, len(in.stubs) > 0:
		return errOvertaken
	}
	in.putAside(&in.motion, seq, after, r)
	return nil
}

func (in *receiver) apply(r *bits.Reader, number uint64) {
	in.applied = number
	in.readRecords(r)
	in.broken = cmp.Or(r.Err(), in.broken)
}

// drain reads whatever's turn has come, here or on a link's bulk stream.
func (in *receiver) drain(l *link.Link) {
	for {
		switch {
		case len(in.motion) > 0 && in.motion[0].after <= in.applied:
			seq, r := in.takeFirst(&in.motion)
			in.broken = cmp.Or(in.readSamples(r, seq), in.broken)
		case len(in.batches) > 0 && in.batches[0].after == in.applied:
			number, r := in.takeFirst(&in.batches)
			in.apply(r, number)
		case l == nil || !in.applyBulk(l):
			in.reader.Reset(nil)
			return
		}
	}
}

// applyBulk applies the next batch of the bulk stream, if its turn has come.
func (in *receiver) applyBulk(l *link.Link) bool {
	msg, r := l.Peek(link.Bulk), &in.reader
	if msg == nil {
		return false
	}
	r.Reset(msg)
	number, after, padding := r.Golomb(numberOrder), r.Golomb(numberOrder), r.Uint(3)
	if after > in.applied {
		return false
	}
	l.Pop(link.Bulk)
	if r.Limit(r.Left() - int(padding)); after != in.applied || number <= after {
		r.Fail(wire.ErrMalformed)
	}
	in.apply(r, max(number, in.applied))
	return true
}
