package bitpack

import (
	"errors"
	"fmt"
	"math"

	"github.com/warren/warren/internal/core/proto/bits"
)

// A Reader takes a token's bits apart, with one method for each of Writer's.
// After its first error every read returns zero. It is not safe for concurrent use.
type Reader bits.Reader

// Fail records err unless an earlier error is recorded. ReadBits calls it to refuse a value.
func (r *Reader) Fail(err error) { r.stream().Fail(err) }

// Err is the first error.
func (r *Reader) Err() error {
	switch err := r.stream().Err(); {
	case errors.Is(err, bits.ErrShort), errors.Is(err, bits.ErrOverflow), errors.Is(err, bits.ErrLength):
		return fmt.Errorf("bitpack: %w", err)
	default:
		return err
	}
}

func (r *Reader) failed() bool { return r.stream().Err() != nil }

// Bool reads one bit.
func (r *Reader) Bool() bool { return r.stream().Bool() }

// Uint reads the given number of bits, from 0 to 64.
func (r *Reader) Uint(bits int) uint64 {
	if !validWidth(r, bits) {
		return 0
	}
	return r.stream().Uint(bits)
}

// Int reads a number from lo to hi. Any other is an error.
func (r *Reader) Int(lo, hi int64) int64 {
	width, _ := rangeWidth(r, lo, hi)
	offset := r.stream().Uint(width)
	if offset > uint64(hi-lo) {
		failf(r, "a number is outside %d..%d", lo, hi)
	}
	if r.failed() {
		return 0
	}
	return lo + int64(offset)
}

// Uvarint reads an unsigned number of variable length.
func (r *Reader) Uvarint() uint64 { return r.stream().Golomb(varOrder) }

// Varint reads a signed number of variable length.
func (r *Reader) Varint() int64 { return r.stream().Signed(varOrder) }

// Float reads the multiple of step nearest some number from lo to hi.
func (r *Reader) Float(lo, hi, step float64) float64 {
	first, last, ok := stepRange(r, lo, hi, step)
	if !ok {
		return 0
	}
	return multiple(r.Int(first, last), step)
}

// Float32 reads an exact float32, which may be NaN or infinite.
func (r *Reader) Float32() float32 { return math.Float32frombits(uint32(r.stream().Uint(32))) }

// Float64 reads an exact float64, which may be NaN or infinite.
func (r *Reader) Float64() float64 { return math.Float64frombits(r.stream().Uint(64)) }

// Bytes reads bytes into new memory. It allocates nothing unless they are all there.
func (r *Reader) Bytes() []byte { return r.stream().Bytes(math.MaxInt) }

// String is Bytes for a string.
func (r *Reader) String() string { return r.stream().String(math.MaxInt) }

// Count reads a number of items. More than limit is an error and gives zero, so
// the result is safe to allocate for.
func (r *Reader) Count(limit int) int {
	n := r.Uvarint()
	if limit < 0 || n > uint64(limit) {
		failf(r, "a count of %d is over its limit of %d", n, limit)
		return 0
	}
	return int(n)
}
