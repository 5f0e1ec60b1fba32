// Package entropy is a binary range coder, in which a decision costs what it was worth: a near certainty, a hundredth of a bit.
//
// One Coder either writes or reads, and each method does both. A writer is given the value and returns it.
// A reader ignores what it is given, and returns what was written. So one function describes a format for both ends,
// and they cannot disagree. It uses only integers, and gives the same bits on every machine.
package entropy

import (
	"errors"
	mathbits "math/bits"

	"github.com/warren/warren/internal/core/proto/bits"
)

// MaxDecisions bounds the time that a stream takes to read, as its length does not.
const MaxDecisions = 1 << 15

// The ways in which a stream can be unreadable, besides being too short.
var (
	errTooMany = errors.New("a stream has too many decisions")
	errInvalid = errors.New("no writer makes such a stream")
)

// A stream is one long fraction, of which the coder looks at a window. Each value narrows the
// interval in which the fraction lies, and a byte leaves the window once the interval is narrower than that.
const (
	window    = 56
	narrowest = 1 << (window - 8)
)

// A Coder writes or reads one stream, which must be the last thing in its bits but for zeros.
// A copy of one that writes is a checkpoint: see Rewind.
type Coder struct {
	w *bits.Writer
	r *bits.Reader

	low  uint64 // where the interval starts; at a reader, how far into it the fraction lies
	span uint64
	// passed bytes have left the window. A writer holds back the last that a carry could change: first, and then 0xff.
	passed, held int
	first        byte

	edge      int // where the stream starts in w, or how many bits r had
	decisions int
}

// Writing returns a coder that appends to w.
func Writing(w *bits.Writer) Coder { return Coder{w: w, span: 1 << window, edge: w.Len()} }

// Reading returns a coder that takes the rest of r, and keeps its errors there.
func Reading(r *bits.Reader) Coder {
	c := Coder{r: r, span: 1 << window, edge: r.Left()}
	c.low = c.take(window)
	return c
}

// Reads reports which of the two it is.
func (c *Coder) Reads() bool { return c.r != nil }

// Len is the bits that the stream takes so far. It is the same at both ends.
func (c *Coder) Len() int { return 8*c.passed + window + 1 - mathbits.Len64(c.span) }

// Decisions is how many there have been. A writer must keep within MaxDecisions.
func (c *Coder) Decisions() int { return c.decisions }

// Fail ends the reading, if this is a reader.
func (c *Coder) Fail(err error) {
	if c.r != nil {
		c.r.Fail(err)
	}
}

// Err is a reader's first error. After one, what it returns means nothing, so a loop must ask.
func (c *Coder) Err() error {
	switch {
	case c.r == nil:
		return nil
	case c.decisions > MaxDecisions:
		c.r.Fail(errTooMany)
	case c.Len() > c.edge:
		c.r.Fail(bits.ErrShort)
	}
	return c.r.Err()
}

// Bit codes a decision, and learns from it.
func (c *Coder) Bit(o *Odds, yes bool) bool {
	split := c.span >> oddsBits * o.ofYes()
	if c.r != nil {
		yes = c.low < split
	}
	switch {
	case yes:
		c.span = split
	case c.r != nil:
		c.low, c.span = c.low-split, c.span-split
	default:
		c.low, c.span = c.low+split, c.span-split
	}
	o.learn(yes)
	if c.decisions++; c.span < narrowest {
		c.widen()
	}
	return yes
}

// Uint codes the low width bits of v at their full cost, for a width of 0 to 64.
func (c *Coder) Uint(v uint64, width int) uint64 {
	if width > 32 {
		high := c.Uint(v>>32, width-32)
		return high<<32 | c.Uint(v, 32)
	}
	v &= 1<<width - 1
	if c.span >>= width; c.r == nil {
		c.low += v * c.span
	} else if v, c.low = c.low/c.span, c.low%c.span; v>>width != 0 {
		c.r.Fail(errInvalid)
		v = 0
	}
	c.widen()
	return v
}

// String codes at most limit bytes, after their number.
func (c *Coder) String(lengths *Numbers, s string, limit int) string {
	n := c.Number(lengths, uint64(len(s)), 3)
	if c.r == nil {
		for i := range len(s) {
			c.Uint(uint64(s[i]), 8)
		}
		return s
	}
	if n > uint64(min(limit, c.edge/8)) {
		c.r.Fail(bits.ErrLength)
		return ""
	}
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(c.Uint(0, 8))
	}
	return string(data)
}

func (c *Coder) widen() {
	for ; c.span < narrowest; c.span <<= 8 {
		if c.passed++; c.r != nil {
			c.low = c.low<<8 | c.take(8)
		} else {
			c.pass()
		}
	}
}

// take reads bits, with zeros past the end.
func (c *Coder) take(width int) uint64 {
	n := min(width, c.r.Left())
	return c.r.Uint(n) << (width - n)
}

// pass moves a byte out of a writer's window.
func (c *Coder) pass() {
	if top := c.low / narrowest; top != 0xff || c.held == 0 {
		c.release(byte(top >> 8))
		c.first = byte(top)
	}
	c.low, c.held = c.low%narrowest<<8, c.held+1
}

func (c *Coder) release(carry byte) {
	for ; c.held > 0; c.held, c.first = c.held-1, 0xff {
		c.w.Uint(uint64(c.first+carry), 8)
	}
}

// Rewind takes back all that a writer has written since it was copied. Its caller restores the Odds.
func (c *Coder) Rewind(to *Coder) {
	*c = *to
	c.w.Truncate(c.edge + 8*(c.passed-c.held))
}

// End writes the shortest fraction that lies in the interval. The stream then takes Len bits.
func (c *Coder) End() {
	unit := uint64(1) << (mathbits.Len64(c.span) - 1)
	c.low = (c.low + unit - 1) &^ (unit - 1)
	c.pass()
	c.release(0)
	c.w.Truncate(c.edge + c.Len())
}
