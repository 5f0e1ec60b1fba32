package link

import (
	"math"
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// window is how far a packet may be overtaken and still be taken.
	window = 1024
	// leastSpan packets are covered by every ack; one bit says that they all came.
	leastSpan = 16
	// maxRuns keeps an ack under 90 bytes, however ragged the arrivals.
	maxRuns = 48
	// An ack says how long its newest packet was held, in 8 bits of heldUnit.
	heldUnit    = 2 * time.Millisecond
	heldUnknown = 255
)

// arrivals remembers which packets came.
type arrivals struct {
	top   uint64
	topAt time.Duration
	seen  [window / 64]uint64

	// An ack reaches back to the lowest packet of this period and the one
	// before, so that each is reported several times and old losses drop out.
	lowest   [2]uint64
	periodAt time.Duration
}

// has reports whether seq came, or is too old to tell.
func (a *arrivals) has(seq uint64) bool {
	return seq <= a.top && (a.top-seq >= window || a.seen[seq%window/64]&(1<<(seq%64)) != 0)
}

func (a *arrivals) add(now time.Duration, seq uint64) {
	if seq > a.top {
		for i := range min(seq-a.top, window) {
			s := seq - i
			a.seen[s%window/64] &^= 1 << (s % 64)
		}
		a.top, a.topAt = seq, now
	}
	a.seen[seq%window/64] |= 1 << (seq % 64)
	if now-a.periodAt >= Keepalive {
		a.lowest, a.periodAt = [2]uint64{seq, a.lowest[0]}, now
	}
	a.lowest[0] = min(a.lowest[0], seq)
}

// write reports the arrivals as runs, from the newest down: came, missing, came, and so on.
func (a *arrivals) write(w *bits.Writer, now time.Duration) {
	w.Uint(a.top, seqBits)
	w.Uint(uint64(min((now-a.topAt)/heldUnit, heldUnknown)), 8)
	span := min(max(leastSpan, a.top+1-min(a.lowest[0], a.lowest[1])), window, a.top)

	var runs [maxRuns + 1]uint16
	n := 0
	for i := uint64(0); i < span && n < maxRuns; i++ {
		if came := a.has(a.top - i); came != (n%2 == 0) {
			n++
		}
		runs[n]++
		// At the top of a word in which all came, the rest of the word joins the run.
		if seq := a.top - i; seq%64 == 63 && span-i >= 64 && a.seen[seq%window/64] == math.MaxUint64 {
			runs[n], i = runs[n]+63, i+63
		}
	}
	if n%2 == 1 || n == maxRuns {
		n = (n - 1) &^ 1 // end on a whole run of arrivals
	}
	plain := span == 0 || n == 0 && uint64(runs[0]) == min(leastSpan, a.top)
	if w.Bool(plain); plain {
		return
	}
	w.Golomb(uint64(n/2), 0)
	for i, run := range runs[:n+1] {
		w.Golomb(uint64(run-1), runOrder(i))
	}
}

// runOrder expects long runs of arrivals and short ones of losses.
func runOrder(i int) int { return 3 * (1 - i%2) }

// An ack is the other end's report of its arrivals.
type ack struct {
	top  uint64
	held uint64
	runs [maxRuns + 1]uint16
	n    int
}

func (a *ack) read(r *bits.Reader, lastSent uint64) {
	behind := (lastSent - r.Uint(seqBits)) % (1 << seqBits)
	if behind > lastSent {
		r.Fail(wire.ErrMalformed)
		return
	}
	a.top, a.held = lastSent-behind, r.Uint(8)
	if r.Bool() {
		a.runs[0], a.n = leastSpan, 1
		return
	}
	pairs := r.Golomb(0)
	if pairs > maxRuns/2 {
		r.Fail(wire.ErrMalformed)
		return
	}
	a.n = 2*int(pairs) + 1
	for i := range a.n {
		a.runs[i] = uint16(min(r.Golomb(runOrder(i)), window)) + 1
	}
}
