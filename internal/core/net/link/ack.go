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
	// A short ack has fewer bits for the packet's number, and 3 for eighths of the time. Below noEighths, 3 more follow.
	shortTopBits = 4
	noEighths    = 7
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

// report lists the arrivals as runs, from the newest down: came, missing, came, and so on.
func (a *arrivals) report(now time.Duration) ack {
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
	return ack{top: a.top, held: uint64(min((now-a.topAt)/heldUnit, heldUnknown)), runs: runs, n: n + 1}
}

// runOrder expects long runs of arrivals and short ones of losses.
func runOrder(i int) int { return 3 * (1 - i%2) }

// An ack is a report of arrivals.
type ack struct {
	top  uint64
	held uint64
	runs [maxRuns + 1]uint16
	n    int
}

// plain reports whether it need only say that the last leastSpan packets came. With a short one, the other end has been told of those before.
func (a *ack) plain(short bool) bool {
	return a.top == 0 || a.n == 1 && (uint64(a.runs[0]) == min(leastSpan, a.top) || short && a.runs[0] > leastSpan)
}

// short reports whether it can take the short form, for an end that is known to have been told of a packet.
func (a *ack) short(told uint64) bool {
	return a.top-told < 1<<shortTopBits && (a.held < 8*noEighths || a.held == heldUnknown)
}

func (a *ack) write(w *bits.Writer, short bool) {
	if short {
		w.Uint(a.top, shortTopBits)
		if w.Uint(min(a.held/8, noEighths), 3); a.held != heldUnknown {
			w.Uint(a.held, 3)
		}
	} else {
		w.Uint(a.top, seqBits)
		w.Uint(a.held, 8)
	}
}

// read takes a short number to be the first from the highest that has been acknowledged. That holds only for the newest report.
func (a *ack) read(r *bits.Reader, short bool, f *flight) {
	if a.runs[0], a.n = leastSpan, 1; short {
		a.top, a.held = f.acked+(r.Uint(shortTopBits)-f.acked)%(1<<shortTopBits), heldUnknown
		if eighths := r.Uint(3); eighths != noEighths {
			a.held = 8*eighths + r.Uint(3)
		}
	} else {
		a.top, a.held = f.next-1-(f.next-1-r.Uint(seqBits))%(1<<seqBits), r.Uint(8)
	}
}

func (a *ack) writeRuns(w *bits.Writer) {
	w.Golomb(uint64(a.n/2), 0)
	for i, run := range a.runs[:a.n] {
		w.Golomb(uint64(run-1), runOrder(i))
	}
}

func (a *ack) readRuns(r *bits.Reader) {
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
