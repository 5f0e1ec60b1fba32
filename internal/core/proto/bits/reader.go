package bits

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"unsafe"
)

// The ways in which a stream can be unreadable.
var (
	ErrShort    = errors.New("the data ends too soon")
	ErrOverflow = errors.New("a number does not fit in 64 bits")
	ErrLength   = errors.New("a length is over its limit")
)

// A Reader takes a bit stream apart. After its first error every read returns zero.
type Reader struct {
	buf      []byte
	pos, end int
	err      error
}

// Reset starts reading data, which is not copied.
func (r *Reader) Reset(data []byte) { *r = Reader{buf: data, end: 8 * len(data)} }

// ResetString is Reset for a string. What Borrow and Rest then return must not be changed.
func (r *Reader) ResetString(data string) {
	r.Reset(unsafe.Slice(unsafe.StringData(data), len(data)))
}

// Skip passes over n bits.
func (r *Reader) Skip(n int) {
	if n < 0 || n > r.Left() {
		r.Fail(ErrShort)
		return
	}
	r.pos += n
}

// Limit hides all but the next n bits.
func (r *Reader) Limit(n int) { r.end = r.pos + min(max(n, 0), r.Left()) }

// Left is the number of unread bits.
func (r *Reader) Left() int { return r.end - r.pos }

// Fail records err unless an earlier error is recorded, and ends the stream.
func (r *Reader) Fail(err error) {
	if r.err == nil && err != nil {
		r.err, r.pos = err, r.end
	}
}

// Err is the first error.
func (r *Reader) Err() error { return r.err }

// Bool reads one bit.
func (r *Reader) Bool() bool {
	if r.pos >= r.end {
		r.Fail(ErrShort)
		return false
	}
	v := r.buf[r.pos/8]&(0x80>>(r.pos%8)) != 0
	r.pos++
	return v
}

// Uint reads width bits, for a width of 0 to 64.
func (r *Reader) Uint(width int) uint64 {
	if width > r.Left() {
		r.Fail(ErrShort)
		return 0
	}
	v := r.peek() >> (64 - width)
	r.pos += width
	return v
}

// peek returns the next 64 bits, with zeros past the end of the buffer.
func (r *Reader) peek() uint64 {
	rest, used := r.buf[r.pos/8:], r.pos%8
	if len(rest) < 9 {
		var tail [9]byte
		copy(tail[:], rest)
		rest = tail[:]
	}
	return binary.BigEndian.Uint64(rest)<<used | uint64(rest[8])>>(8-used)
}

// Golomb reads what Writer.Golomb wrote with the same k.
func (r *Reader) Golomb(k int) uint64 {
	next := r.peek()
	size := bits.LeadingZeros64(next)
	width := 2*size + 1 + k
	if width > r.Left() {
		r.Fail(ErrShort)
		return 0
	}
	if width <= 64 {
		r.pos += width
		return next>>(64-width) - 1<<k
	}
	r.pos += size
	marked, rest := r.Bool(), r.Uint(size)
	high := 1<<size + rest - 1
	if !marked || size == 64 && rest != 0 || bits.Len64(high)+k > 64 {
		r.Fail(ErrOverflow)
		return 0
	}
	return high<<k | r.Uint(k)
}

// Signed reads what Writer.Signed wrote with the same k.
func (r *Reader) Signed(k int) int64 { return Unzigzag(r.Golomb(k)) }

// Raw appends the next n bytes to dst. It allocates nothing if they are not there.
func (r *Reader) Raw(dst []byte, n int) []byte {
	if n < 0 || n > r.Left()/8 {
		r.Fail(ErrShort)
		return dst
	}
	from, used, start := r.pos/8, uint(r.pos)%8, len(dst)
	dst = append(dst, r.buf[from:from+n]...)
	r.pos += 8 * n
	if used == 0 {
		return dst
	}
	out, in := dst[start:], r.buf[from:from+n+1]
	for ; len(out) >= 8; out, in = out[8:], in[8:] {
		binary.BigEndian.PutUint64(out, binary.BigEndian.Uint64(in)<<used|uint64(in[8]>>(8-used)))
	}
	for i := range out {
		out[i] = in[i]<<used | in[i+1]>>(8-used)
	}
	return dst
}

// Bytes reads what Writer.Bytes wrote, at most limit bytes, into new memory.
func (r *Reader) Bytes(limit int) []byte {
	n := r.Golomb(lengthOrder)
	if n > uint64(max(limit, 0)) {
		r.Fail(ErrLength)
		return nil
	}
	return r.Raw(nil, int(n))
}

// String is Bytes for a string.
func (r *Reader) String(limit int) string {
	data := r.Bytes(limit) // new memory that nothing else refers to
	return unsafe.String(unsafe.SliceData(data), len(data))
}

// Borrow skips to the next whole byte and returns n bytes without copying them.
func (r *Reader) Borrow(n int) []byte {
	from := (r.pos + 7) / 8
	if n < 0 || n > r.end/8-from {
		r.Fail(ErrShort)
		return nil
	}
	r.pos = 8 * (from + n)
	return r.buf[from : from+n]
}

// Rest skips to the next whole byte and returns what is left without copying it.
func (r *Reader) Rest() []byte { return r.Borrow(r.end/8 - (r.pos+7)/8) }
