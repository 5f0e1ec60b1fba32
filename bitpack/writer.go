package bitpack

import (
	"math"

	"github.com/warren/warren/internal/core/proto/bits"
)

// A Writer builds a token's bits. The zero Writer is ready to use. A value that
// does not fit its width or range is an error, and is never cut down to fit.
// A Writer is not safe for concurrent use.
type Writer bits.Writer

// Fail records err unless an earlier error is recorded.
func (w *Writer) Fail(err error) { w.stream().Fail(err) }

// Err is the first error.
func (w *Writer) Err() error { return w.stream().Err() }

// Bool writes one bit.
func (w *Writer) Bool(v bool) { w.stream().Bool(v) }

// Uint writes v in the given number of bits, from 0 to 64.
func (w *Writer) Uint(v uint64, bits int) {
	switch {
	case !validWidth(w, bits):
	case v>>bits != 0:
		failf(w, "%d does not fit in %d bits", v, bits)
	default:
		w.stream().Uint(v, bits)
	}
}

// Int writes v, which is from lo to hi, in as few bits as that range needs.
func (w *Writer) Int(v, lo, hi int64) {
	switch width, ok := rangeWidth(w, lo, hi); {
	case !ok:
	case v < lo || v > hi:
		failf(w, "%d is outside %d..%d", v, lo, hi)
	default:
		w.stream().Uint(uint64(v-lo), width)
	}
}

// Uvarint writes v in 4 bits if it is below 8, and 2 more each time it doubles.
func (w *Writer) Uvarint(v uint64) { w.stream().Golomb(v, varOrder) }

// Varint is Uvarint for numbers of either sign: -4 to 3 take 4 bits.
func (w *Writer) Varint(v int64) { w.stream().Signed(v, varOrder) }

// Float writes the multiple of step nearest v, which is from lo to hi, in as
// few bits as that range needs.
func (w *Writer) Float(v, lo, hi, step float64) {
	switch first, last, ok := stepRange(w, lo, hi, step); {
	case !ok:
	case v >= lo && v <= hi:
		w.Int(steps(v, step), first, last)
	default:
		failf(w, "%v is outside %v..%v", v, lo, hi)
	}
}

// Float32 writes v exactly, in 32 bits.
func (w *Writer) Float32(v float32) { w.stream().Uint(uint64(math.Float32bits(v)), 32) }

// Float64 writes v exactly, in 64 bits.
func (w *Writer) Float64(v float64) { w.stream().Uint(math.Float64bits(v), 64) }

// Bytes writes v and its length.
func (w *Writer) Bytes(v []byte) { w.stream().Bytes(v) }

// String writes v and its length, as Bytes does.
func (w *Writer) String(v string) { w.stream().String(v) }

// Count writes the number of items that follow.
func (w *Writer) Count(n int) {
	if n < 0 {
		failf(w, "a count of %d is negative", n)
		return
	}
	w.Uvarint(uint64(n))
}
