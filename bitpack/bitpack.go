// Package bitpack lets a type choose its own encoding, down to the bit.
//
// A type whose pointer is a [Token] can be a field of an entity or event, or
// the whole of one. Its ReadBits must make the same calls, with the same widths
// and ranges, as its WriteBits. Neither needs to check for errors as it goes:
// the first one is kept and reported at the end.
//
// Bits are written most significant first. Nothing in the stream names types or
// fields, so a token that changes between releases should write a version.
package bitpack

import (
	"fmt"
	"math"
	mathbits "math/bits"

	"github.com/warren/warren/internal/core/proto/bits"
)

// A Token is a value that writes and reads itself. What ReadBits is given may
// come from anyone, so it should take every length from [Reader.Count].
type Token interface {
	WriteBits(w *Writer)
	ReadBits(r *Reader)
}

// Marshal returns t's bits, padded with zeros to whole bytes, or its first error.
func Marshal(t Token) ([]byte, error) {
	var w Writer
	if t.WriteBits(&w); w.Err() != nil {
		return nil, w.Err()
	}
	return w.stream().Data(), nil
}

// Unmarshal reads t from data and returns its first error. Data that t leaves
// unread is ignored, so that a later version of a token may add to its end.
func Unmarshal(data []byte, t Token) error {
	var r Reader
	r.stream().Reset(data)
	t.ReadBits(&r)
	return r.Err()
}

const (
	// varOrder is the Exp-Golomb order of counts and variable-length integers.
	varOrder = 3

	// maxSteps is how far from zero a rounded float may reach and still give
	// the same bits when it is read and written again.
	maxSteps = 1 << 50
)

func (w *Writer) stream() *bits.Writer { return (*bits.Writer)(w) }
func (r *Reader) stream() *bits.Reader { return (*bits.Reader)(r) }

// A failer is a Writer or a Reader.
type failer interface{ Fail(err error) }

func failf(f failer, format string, args ...any) {
	f.Fail(fmt.Errorf("bitpack: "+format, args...))
}

func validWidth(f failer, width int) bool {
	if width < 0 || width > 64 {
		failf(f, "a width of %d bits is outside 0..64", width)
		return false
	}
	return true
}

// rangeWidth returns the bits that a number from lo to hi takes.
func rangeWidth(f failer, lo, hi int64) (width int, ok bool) {
	if lo > hi {
		failf(f, "the range %d..%d is empty", lo, hi)
		return 0, false
	}
	return mathbits.Len64(uint64(hi - lo)), true
}

// stepRange returns the multiples of step that are nearest lo and hi.
func stepRange(f failer, lo, hi, step float64) (first, last int64, ok bool) {
	if ok = lo <= hi && step > 0 && step <= math.MaxFloat64 && max(-lo, hi)/step < maxSteps; !ok {
		failf(f, "the range %v..%v cannot be divided into steps of %v", lo, hi, step)
		return 0, 0, false
	}
	return steps(lo, step), steps(hi, step), true
}

func steps(v, step float64) int64 { return int64(math.Round(v / step)) }

// multiple undoes steps. It divides where it can, so that 7 steps of 0.01 are
// the float nearest 0.07, which 7 * 0.01 is not.
func multiple(n int64, step float64) float64 {
	if d := math.Round(1 / step); 1/d == step {
		return float64(n) / d
	}
	return float64(n) * step
}
