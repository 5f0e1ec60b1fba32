package schema

import (
	"slices"

	"github.com/warren/warren/internal/core/proto/bits"
)

// A Layout is a list of fields flattened to numbers and byte strings.
type Layout struct {
	Lanes []Lane
	Blobs []Blob
	// Reserved lanes come last, and are the library's own: see Course.
	Reserved int

	name    string // the path that those of its lanes and blobs start with
	limit   int    // on the bytes of the value that it is, or is a part of
	element bool   // it is a Blob's Elem

	laneBits int64 // the sum of the lanes' Bits
	flags    int64 // the lanes with a short form
	sparse   bool  // some lane has a width that can hold an invalid code
	least    int64 // the bits of content in the smallest value
}

// A Part is the values of one Layout.
type Part struct {
	Codes []uint64
	Blobs []string
}

// CopyFrom makes p equal to src, in p's own memory.
func (p *Part) CopyFrom(src Part) {
	p.Codes = append(p.Codes[:0], src.Codes...)
	p.Blobs = append(p.Blobs[:0], src.Blobs...)
}

// Memory is about the bytes that a copy of the part holds.
func (p Part) Memory() int {
	n := 8*len(p.Codes) + 16*len(p.Blobs)
	for _, blob := range p.Blobs {
		n += len(blob)
	}
	return n
}

// Equal reports whether two parts of one layout hold the same values.
func (p Part) Equal(q Part) bool {
	return slices.Equal(p.Codes, q.Codes) && slices.Equal(p.Blobs, q.Blobs)
}

func (l *Layout) addLane(lane Lane) {
	l.Lanes = append(l.Lanes, lane)
	l.laneBits += int64(lane.Bits)
	l.least += int64(lane.Bits)
	l.sparse = l.sparse || lane.Max != 1<<lane.Bits-1
	if lane.order != 0 {
		l.flags++
	}
}

func (l *Layout) addBlob(b Blob) {
	l.Blobs = append(l.Blobs, b)
	l.least += l.counted(b.least())
}

// Path is what the names of the layout's lanes and blobs start with.
func (l *Layout) Path() string { return l.name }

// Declared returns the lanes of the game's own fields.
func (l *Layout) Declared() []Lane { return l.Lanes[:len(l.Lanes)-l.Reserved] }

// Empty reports whether the layout holds nothing.
func (l *Layout) Empty() bool { return len(l.Lanes)+len(l.Blobs) == 0 }

// Least is the bits of content in the layout's smallest value.
func (l *Layout) Least() int64 { return l.least }

// New returns the layout's zero value, clamped into range.
func (l *Layout) New() (p Part) {
	l.Clear(&p)
	return p
}

// Clear sets p to what New returns, reusing its memory.
func (l *Layout) Clear(p *Part) {
	l.Resize(p)
	for i := range l.Lanes {
		p.Codes[i] = l.Lanes[i].Zero()
	}
	clear(p.Blobs)
}

// Resize gives p the layout's numbers of codes and blobs, to be filled in.
func (l *Layout) Resize(p *Part) {
	p.Codes = slices.Grow(p.Codes[:0], len(l.Lanes))[:len(l.Lanes)]
	p.Blobs = slices.Grow(p.Blobs[:0], len(l.Blobs))[:len(l.Blobs)]
}

// IsZero reports whether p equals what New returns.
func (l *Layout) IsZero(p Part) bool {
	for i := range l.Lanes {
		if p.Codes[i] != l.Lanes[i].Zero() {
			return false
		}
	}
	return !slices.ContainsFunc(p.Blobs, func(v string) bool { return v != "" })
}

// IDs calls f with each of p's integers that could be the ID of a spawned entity.
func (l *Layout) IDs(p Part, f func(id uint64)) {
	for i := range l.Lanes {
		if lane := &l.Lanes[i]; lane.holdsIDs() {
			f(lane.Int(p.Codes[i]))
		}
	}
	for i := range l.Blobs {
		if b := &l.Blobs[i]; b.Elem != nil && b.Elem.holdsIDs() {
			for _, elem := range b.Elems(p.Blobs[i]) {
				b.Elem.IDs(*elem, f)
			}
		}
	}
}

func (l *Lane) holdsIDs() bool { return l.Class == Integer && l.Bits >= 50 }

func (l *Layout) holdsIDs() bool {
	return slices.ContainsFunc(l.Lanes, func(lane Lane) bool { return lane.holdsIDs() }) ||
		slices.ContainsFunc(l.Blobs, func(b Blob) bool { return b.Elem != nil && b.Elem.holdsIDs() })
}

// Write writes p whole: its lanes, then its blobs.
func (l *Layout) Write(w *bits.Writer, p Part) {
	for i := range l.Lanes {
		l.Lanes[i].Write(w, p.Codes[i])
	}
	for i := range l.Blobs {
		l.Blobs[i].Write(w, p.Blobs[i])
	}
	if l.padded() {
		w.Bool(false)
	}
}

// Read reads what Write wrote into p, reusing its memory. It fails r if any
// field is invalid. The size of the whole value is left to Check.
func (l *Layout) Read(r *bits.Reader, p *Part) {
	l.Resize(p)
	for i := range l.Lanes {
		p.Codes[i] = l.Lanes[i].Read(r)
	}
	for i := range l.Blobs {
		p.Blobs[i] = l.Blobs[i].Read(r)
	}
	if l.padded() && r.Bool() {
		r.Fail(errCode)
	}
}

// padded reports whether l is an element with no fields. That is written as one
// bit, so that no list is longer than its data.
func (l *Layout) padded() bool { return l.element && l.least == 0 }

// skim checks n elements and passes over them. It returns the bits of their
// content, and whether all are zero.
func (l *Layout) skim(r *bits.Reader, n int) (content int64, zero bool) {
	content, zero = int64(n)*l.laneBits, true
	anyBits := len(l.Blobs) == 0 && l.flags == 0 && !l.sparse && !l.padded()
	for ; n > 0 && r.Err() == nil; n-- {
		if anyBits && !zero {
			r.Skip(n * int(l.laneBits))
			break
		}
		for i := range l.Lanes {
			zero = l.Lanes[i].Read(r) == l.Lanes[i].Zero() && zero
		}
		for i := range l.Blobs {
			size, empty := l.Blobs[i].skim(r)
			content, zero = content+l.counted(size), zero && empty
		}
		if l.padded() {
			if content++; r.Bool() {
				r.Fail(errCode)
			}
		}
		if wholeBytes(content) > int64(l.limit) {
			r.Fail(bits.ErrLength)
		}
	}
	return content, zero
}
