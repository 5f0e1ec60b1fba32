// Package bits reads and writes bit streams, most significant bit first.
//
// It is the engine beneath package bitpack and every Warren packet. It knows
// widths and Exp-Golomb codes, and leaves ranges and meanings to its callers.
package bits

import (
	"encoding/binary"
	"math/bits"
)

// A Writer builds a bit stream. The zero Writer is ready to use.
type Writer struct {
	buf []byte // unused bits of the last byte are zero
	n   int
	err error
}

// Reset empties the stream and keeps its memory.
func (w *Writer) Reset() { w.buf, w.n, w.err = w.buf[:0], 0, nil }

// Len is the number of bits written.
func (w *Writer) Len() int { return w.n }

// Data is the stream, padded with zeros to whole bytes. It is valid until the next write.
func (w *Writer) Data() []byte { return w.buf }

// Fail records err unless an earlier error is recorded.
func (w *Writer) Fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// Err is the first error given to Fail.
func (w *Writer) Err() error { return w.err }

// Truncate takes back everything after the first n bits.
func (w *Writer) Truncate(n int) {
	w.buf, w.n = w.buf[:(n+7)/8], n
	if used := n % 8; used != 0 {
		w.buf[len(w.buf)-1] &= 0xff << (8 - used)
	}
}

// Bool writes one bit.
func (w *Writer) Bool(v bool) {
	if w.n%8 == 0 {
		w.buf = append(w.buf, 0)
	}
	if v {
		w.buf[len(w.buf)-1] |= 0x80 >> (w.n % 8)
	}
	w.n++
}

// Uint writes the low width bits of v, for a width of 0 to 64.
func (w *Writer) Uint(v uint64, width int) {
	if width == 0 {
		return
	}
	v <<= 64 - width
	if used := w.n % 8; used != 0 {
		w.buf[len(w.buf)-1] |= byte(v >> (56 + used))
		v <<= 8 - used
	}
	w.n += width
	w.buf = binary.BigEndian.AppendUint64(w.buf, v)[:(w.n+7)/8]
}

// Golomb writes v in the Exp-Golomb code of order k, for k of 0 to 63: k+1 bits
// below 2^k, and two more each time v doubles.
func (w *Writer) Golomb(v uint64, k int) {
	high := v>>k + 1 // zero stands for 2^64
	size := 64
	if high != 0 {
		size = bits.Len64(high) - 1
	}
	if width := 2*size + 1 + k; width <= 64 {
		w.Uint(v+1<<k, width)
		return
	}
	w.Uint(0, size)
	w.Bool(true)
	w.Uint(high, size)
	w.Uint(v, k)
}

// Signed writes v as Golomb does, in the order 0, -1, 1, -2, 2.
func (w *Writer) Signed(v int64, k int) { w.Golomb(Zigzag(v), k) }

// Raw writes data with no length.
func (w *Writer) Raw(data []byte) { writeRaw(w, data) }

// RawString is Raw for a string.
func (w *Writer) RawString(data string) { writeRaw(w, data) }

// Bytes writes data after its length.
func (w *Writer) Bytes(data []byte) {
	w.Golomb(uint64(len(data)), lengthOrder)
	writeRaw(w, data)
}

// String is Bytes for a string.
func (w *Writer) String(data string) {
	w.Golomb(uint64(len(data)), lengthOrder)
	writeRaw(w, data)
}

// Append writes all the bits of other.
func (w *Writer) Append(other *Writer) {
	end := w.n + other.n
	writeRaw(w, other.buf)
	w.Truncate(end)
}

// Align pads the stream with zeros to a whole byte.
func (w *Writer) Align() { w.n = 8 * len(w.buf) }

func writeRaw[T string | []byte](w *Writer, data T) {
	used := w.n % 8
	start := len(w.buf)
	w.buf = append(w.buf, data...)
	w.n += 8 * len(data)
	if used != 0 {
		closeGap(w.buf[start-1:], uint(used))
	}
}

// closeGap moves b[1:] up to follow the first used bits of b[0], eight bytes at a time while it can.
func closeGap(b []byte, used uint) {
	used &= 7 // which spares the compiler's checks on the shifts
	carry := b[0]
	for ; len(b) > 8; b = b[8:] {
		v := binary.BigEndian.Uint64(b[1:])
		binary.BigEndian.PutUint64(b, uint64(carry)<<56|v>>used)
		carry = byte(v << (8 - used))
	}
	for i, v := range b[1:] {
		b[i], carry = carry|v>>used, v<<(8-used)
	}
	b[len(b)-1] = carry
}

// lengthOrder makes lengths below 8 cost 4 bits, and below 120 at most 10.
const lengthOrder = 3

// Zigzag maps small numbers of either sign to small unsigned ones.
func Zigzag(v int64) uint64 { return uint64(v<<1) ^ uint64(v>>63) }

// Unzigzag undoes Zigzag.
func Unzigzag(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }
