package replica

import (
	mathbits "math/bits"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// maxLead is the most ticks over which motion is predicted, and a roster is used.
const maxLead = 16

// levels hold, for each lane, four times the recent length in bits of its
// residuals, from which both ends derive the order of its Exp-Golomb code.
// Lanes beyond the eighth share.
type levels [8]uint8

func levelsOf(length uint8) levels {
	l := 4 * length
	return levels{l, l, l, l, l, l, l, l}
}

func (l *levels) order(lane int) int { return max(int(l[lane%len(l)])-2, 0) / 4 }

func (l *levels) observe(lane int, residual uint64) {
	level := &l[lane%len(l)]
	*level += uint8(min(mathbits.Len64(residual), 60)) - (*level+2)/4
}

// A guess is what both ends expect a sample to be: last, carried on at the
// speed that it had since before.
type guess struct {
	last, before []uint64
	ahead, span  int64 // in ticks, from last to the sample and from before to last; span is 0 without before
}

func (g *guess) at(lane int) uint64 {
	if g.span == 0 {
		return g.last[lane]
	}
	moved := int64(g.last[lane] - g.before[lane])
	if g.ahead != g.span {
		// Rounds half away from zero. Overflow wraps alike at both ends.
		moved = (2*moved*g.ahead + (moved>>63|1)*g.span) / (2 * g.span)
	}
	return g.last[lane] + uint64(moved)
}

// writeLanes writes a sample as its differences from a guess. A lane that is
// not a plain quantity takes one bit while it stays the same.
func writeLanes(w *bits.Writer, lanes []schema.Lane, codes []uint64, g *guess, l *levels, m *Meter) {
	for i := range lanes {
		lane, start := &lanes[i], w.Len()
		changed := codes[i] != g.last[i]
		if lane.Shape != schema.Linear {
			w.Bool(changed)
		}
		switch {
		case lane.Shape == schema.Linear:
			residual := bits.Zigzag(int64(codes[i] - g.at(i)))
			w.Golomb(residual, l.order(i))
			l.observe(i, residual)
		case !changed:
		case lane.Shape == schema.Discrete || g.ahead > maxLead:
			lane.Write(w, codes[i])
		default:
			unused := 64 - lane.Bits
			residual := bits.Zigzag(int64(codes[i]-g.last[i])<<unused>>unused) - 1
			w.Golomb(residual, l.order(i))
			l.observe(i, residual)
		}
		m.note(i, w.Len()-start)
	}
}

func readLanes(r *bits.Reader, lanes []schema.Lane, codes []uint64, g *guess, l *levels, m *Meter) {
	for i := range lanes {
		lane, left := &lanes[i], r.Left()
		switch {
		case lane.Shape == schema.Linear:
			residual := r.Golomb(l.order(i))
			l.observe(i, residual)
			codes[i] = g.at(i) + uint64(bits.Unzigzag(residual))
		case !r.Bool():
			codes[i] = g.last[i]
		case lane.Shape == schema.Discrete || g.ahead > maxLead:
			codes[i] = lane.Read(r)
		default:
			residual := r.Golomb(l.order(i))
			l.observe(i, residual)
			codes[i] = (g.last[i] + uint64(bits.Unzigzag(residual+1))) & lane.Max
		}
		m.note(i, left-r.Left())
		if !lane.Valid(codes[i]) {
			r.Fail(wire.ErrMalformed)
		}
	}
}

// firstLevels are an entity's as it joins a roster. With its speed known, the
// residuals will be far smaller than its step; without, about as large.
func firstLevels(lanes []schema.Lane, codes []uint64, g *guess) levels {
	if !g.showsSpeed() {
		return levelsOf(5)
	}
	l := levelsOf(4)
	for i := range lanes {
		if lanes[i].Shape == schema.Linear {
			step := mathbits.Len64(bits.Zigzag(int64(codes[i] - g.last[i])))
			l[i%len(l)] = 4 * uint8(min(max(step-5, 1), 60))
		}
	}
	return l
}

// carriedLevels moves an entity's levels on after a record in a roster. They
// start afresh when it first shows its speed.
func carriedLevels(l levels, lanes []schema.Lane, codes []uint64, g *guess) levels {
	if g.span == 0 {
		return firstLevels(lanes, codes, g)
	}
	return l
}

// A list names entities by rising handle: 0 for the next handle, or else 1 and
// the gap in a code whose order the list starts with. A gap of 0 ends it.
type list struct {
	order int
	last  uint32
}

const (
	listOrderBits = 4
	// listEnd is the most bits that end a list.
	listEnd = 2 + 1<<listOrderBits
)

func beginList(w *bits.Writer, picks []pick) list {
	var last uint32
	var sum, gaps int
	for _, p := range picks[:min(len(picks), 32)] {
		if gap := p.handle - last - 1; gap > 0 {
			sum += mathbits.Len32(gap)
			gaps++
		}
		last = p.handle
	}
	// No gap is zero, so order 1 nearly always beats order 0.
	l := list{order: min(max(sum/max(gaps, 1)-1, min(gaps, 1)), 1<<listOrderBits-1)}
	w.Uint(uint64(l.order), listOrderBits)
	return l
}

func (l *list) write(w *bits.Writer, handle uint32) {
	gap := handle - l.last - 1
	if w.Bool(gap > 0); gap > 0 {
		w.Golomb(uint64(gap), l.order)
	}
	l.last = handle
}

func (l *list) end(w *bits.Writer) {
	w.Bool(true)
	w.Golomb(0, l.order)
}

func openList(r *bits.Reader) list { return list{order: int(r.Uint(listOrderBits))} }

// next moves last to the list's next handle, if it has one.
func (l *list) next(r *bits.Reader) bool {
	if r.Bool() {
		gap := wire.Read32(r, l.order)
		if gap == 0 {
			return false
		}
		l.last += gap
	}
	l.last++
	return r.Err() == nil
}
