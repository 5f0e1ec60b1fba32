package schema

import (
	"iter"
	mathbits "math/bits"
	"sync"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Form says how a blob's value is held.
type Form uint8

// The forms. A List or Packed is held as its encoding, then a one bit and zeros
// up to a whole byte; Pack and Elems convert it.
const (
	Bytes  Form = iota // a string, a slice of bytes or a token, held as its own bytes
	List               // any other slice
	Packed             // an array too large to spread over lanes
)

// A Blob is a field that is not one number. Its value is held in a string, in
// such a way that equal values are equal strings and the zero value is "".
type Blob struct {
	Name string // its path
	Form Form
	Len  int     // the length if Packed; otherwise the greatest length, or 0 for any
	Elem *Layout // of one element, unless the form is Bytes

	limit int // on the bytes of the value that it is part of
}

// lengthOrder is the Exp-Golomb order of lengths, as in bits.Writer.Bytes.
const lengthOrder = 3

// least is the bits of content in the zero value.
func (b *Blob) least() int64 {
	if b.Form != Packed {
		return 0
	}
	return int64(b.Len) * b.Elem.least
}

// longest is the greatest length that both Len and the limit on sizes allow.
func (b *Blob) longest() int {
	n := b.limit
	if b.Form != Bytes {
		n = int(8 * int64(b.limit) / max(b.Elem.least, 1))
	}
	if b.Len != 0 {
		return min(n, b.Len)
	}
	return n
}

// CheckLen returns ErrRange if n is over the blob's greatest length, and
// ErrTooLarge if no value could hold that much.
func (b *Blob) CheckLen(n int) error {
	switch {
	case b.Len != 0 && n > b.Len:
		return wire.Errorf(wire.ErrRange, "%s has length %d, over its max of %d", b.Name, n, b.Len)
	case b.Form == Packed && n != b.Len:
		return wire.Errorf(wire.ErrRange, "%s has length %d, and must have %d", b.Name, n, b.Len)
	case n > b.longest():
		return wire.Errorf(wire.ErrTooLarge, "%s has length %d, which takes more than the limit of %s", b.Name, n, limitText(b.limit))
	}
	return nil
}

// Write writes a valid value.
func (b *Blob) Write(w *bits.Writer, v string) {
	switch {
	case b.Form == Packed && v == "":
		zero := b.Elem.New()
		for range b.Len {
			b.Elem.Write(w, zero)
		}
	case b.Form == Bytes || v == "":
		w.String(v)
	default:
		end := w.Len() + heldBits(v)
		w.RawString(v)
		w.Truncate(end)
	}
}

// heldBits is the length of the encoding in a List or Packed that is not "".
func heldBits(v string) int { return 8*len(v) - 1 - mathbits.TrailingZeros8(v[len(v)-1]) }

// Read reads what Write wrote. If any length or element is invalid, it fails r and returns "".
func (b *Blob) Read(r *bits.Reader) string {
	if b.Form == Bytes {
		return r.String(b.longest())
	}
	start := *r
	if _, zero := b.skim(r); zero || r.Err() != nil {
		return ""
	}
	n := start.Left() - r.Left()
	held := start.Raw(make([]byte, 0, n/8+1), n/8)
	return string(append(held, byte((start.Uint(n%8)<<1|1)<<(7-n%8))))
}

// Valid reports whether v is how some value is held.
func (b *Blob) Valid(v string) bool {
	if b.Form == Bytes || v == "" {
		return len(v) <= b.longest()
	}
	var r bits.Reader
	r.ResetString(v)
	_, zero := b.skim(&r)
	return r.Err() == nil && !zero && v[len(v)-1] != 0 && 8*len(v)-r.Left() == heldBits(v)
}

// readLen reads the number of bytes or elements that follow.
func (b *Blob) readLen(r *bits.Reader) int {
	if b.Form == Packed {
		return b.Len
	}
	n := r.Golomb(lengthOrder)
	if n > uint64(b.longest()) {
		r.Fail(bits.ErrLength)
		return 0
	}
	return int(n)
}

// skim checks a value and passes over it. It returns the bits of its content,
// and whether it is the zero value.
func (b *Blob) skim(r *bits.Reader) (content int64, zero bool) {
	n := b.readLen(r)
	if b.Form == Bytes {
		r.Skip(8 * n)
		return 8 * int64(n), n == 0
	}
	content, zero = b.Elem.skim(r, n)
	return content, n == 0 || zero && b.Form == Packed
}

// Count is the number of elements in a valid List or Packed.
func (b *Blob) Count(v string) int {
	if v == "" && b.Form == List {
		return 0
	}
	var r bits.Reader
	r.ResetString(v)
	return b.readLen(&r)
}

// A workspace is the memory that Pack and Elems reuse.
type workspace struct {
	w    bits.Writer
	elem Part
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Pack returns the List or Packed of n elements, each of which fill sets in a
// Part of Elem. If that equals old it returns old, and allocates nothing.
func (b *Blob) Pack(old string, n int, fill func(i int, elem *Part) error) (string, error) {
	if err := b.CheckLen(n); err != nil || n == 0 {
		return "", err
	}
	s := workspaces.Get().(*workspace)
	defer workspaces.Put(s)
	s.w.Reset()
	b.Elem.Clear(&s.elem)
	if b.Form == List {
		s.w.Golomb(uint64(n), lengthOrder)
	}
	zero := b.Form == Packed
	for i := range n {
		if err := fill(i, &s.elem); err != nil {
			return "", err
		}
		zero = zero && b.Elem.IsZero(s.elem)
		if b.Elem.Write(&s.w, s.elem); len(s.w.Data()) > encodedLimit(b.limit) {
			return "", wire.Errorf(wire.ErrTooLarge, "%s takes more than the limit of %s", b.Name, limitText(b.limit))
		}
	}
	s.w.Bool(true)
	switch {
	case zero:
		return "", nil
	case string(s.w.Data()) == old:
		return old, nil
	}
	return string(s.w.Data()), nil
}

// Elems ranges over a valid List or Packed. Each Part is good only for its turn of the loop.
func (b *Blob) Elems(v string) iter.Seq2[int, *Part] {
	return func(yield func(int, *Part) bool) {
		s := workspaces.Get().(*workspace)
		b.Elem.Clear(&s.elem)
		var r bits.Reader
		r.ResetString(v)
		for i := range b.readLen(&r) {
			if v != "" {
				b.Elem.Read(&r, &s.elem)
			}
			if !yield(i, &s.elem) {
				break
			}
		}
		workspaces.Put(s)
	}
}
