package object

import (
	"cmp"
	"iter"
	mathbits "math/bits"
	"slices"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A page is split when it has more than pageItems or pageBytes, so that
// changing one object costs little, however many there are.
const (
	pageItems = 512
	pageBytes = 32 << 10
)

// A Shelf holds the objects of one type in one scope that are not zero, in order
// of index. The zero Shelf is empty, and a nil one may be read.
type Shelf struct {
	pages        []*page // none is empty
	count, bytes int
	// definition is that of the type whose layout the values are in, if they are in one.
	definition string
	// digests remembers those of long values, so that reading one costs less than writing it.
	digests map[int]Digest
}

// A page keeps its message until it changes. A download or a snapshot is then a
// list of messages that already exist, and takes the room no time.
type page struct {
	items []item
	bytes int
	msg   []byte
}

type item struct {
	index int32
	value Value
}

// Len is the number of objects.
func (s *Shelf) Len() int {
	if s == nil {
		return 0
	}
	return s.count
}

// seek returns where an index is or would go. The shelf must not be empty.
func (s *Shelf) seek(index int) (page, at int, found bool) {
	page = s.pageOf(index)
	at, found = slices.BinarySearchFunc(s.pages[page].items, index, func(it item, index int) int { return cmp.Compare(int(it.index), index) })
	return page, at, found
}

func (s *Shelf) pageOf(index int) int {
	i, _ := slices.BinarySearchFunc(s.pages, index, func(p *page, index int) int {
		return cmp.Compare(int(p.items[len(p.items)-1].index), index)
	})
	return min(i, len(s.pages)-1)
}

// Get returns an object.
func (s *Shelf) Get(index int) Value {
	if s.Len() > 0 {
		if page, at, found := s.seek(index); found {
			return s.pages[page].items[at].value
		}
	}
	return ""
}

func (s *Shelf) digest(index int) Digest {
	const long = 256
	v := s.Get(index)
	if len(v) < long {
		return v.Digest()
	}
	if s.digests == nil {
		s.digests = map[int]Digest{}
	}
	if s.digests[index] == "" {
		s.digests[index] = v.Digest()
	}
	return s.digests[index]
}

// All ranges over the objects. The shelf may change meanwhile.
func (s *Shelf) All() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		for next := 0; s.Len() > 0; next++ {
			page, at, _ := s.seek(next)
			items := s.pages[page].items
			if at == len(items) {
				return
			}
			if next = int(items[at].index); !yield(next, items[at].value) || next == MaxIndex {
				return
			}
		}
	}
}

// After ranges over the objects but for the first few, which it passes a page at a time. The shelf must not change meanwhile.
func (s *Shelf) After(skip int) iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		for _, p := range s.pages {
			for _, it := range p.items[min(skip, len(p.items)):] {
				if !yield(int(it.index), it.value) {
					return
				}
			}
			skip = max(skip-len(p.items), 0)
		}
	}
}

// Set changes an object, and returns what it was.
func (s *Shelf) Set(index int, v Value) (old Value) {
	if delete(s.digests, index); s.count == 0 {
		if v != "" {
			s.pages, s.count, s.bytes = []*page{{items: []item{{int32(index), v}}, bytes: len(v)}}, 1, len(v)
		}
		return ""
	}
	i, at, found := s.seek(index)
	p := s.pages[i]
	if found {
		old = p.items[at].value
	}
	switch {
	case v == old:
		return old
	case v == "":
		p.items = slices.Delete(p.items, at, at+1)
		s.count--
	case found:
		p.items[at].value = v
	default:
		p.items = slices.Insert(p.items, at, item{int32(index), v})
		s.count++
	}
	p.msg = nil
	p.bytes += len(v) - len(old)
	s.bytes += len(v) - len(old)
	s.balance(i)
	return old
}

func (s *Shelf) balance(i int) {
	p := s.pages[i]
	switch n := len(p.items); {
	case n == 0:
		s.pages = slices.Delete(s.pages, i, i+1)
	case n < cap(p.items)/4:
		p.items = slices.Clone(p.items)
	case n > pageItems || n > 1 && p.bytes > pageBytes:
		upper := &page{items: slices.Clone(p.items[n/2:])}
		for _, it := range upper.items {
			upper.bytes += len(it.value)
		}
		p.items, p.bytes = slices.Clone(p.items[:n/2]), p.bytes-upper.bytes
		s.pages = slices.Insert(s.pages, i+1, upper)
		s.balance(i + 1)
		s.balance(i)
	}
}

// Diff calls f, in order of index, for each object that differs between two shelves.
func Diff(from, to *Shelf, f func(index int, old, now Value)) {
	var gone []item
	for index, old := range from.All() {
		if to.Get(index) == "" {
			gone = append(gone, item{int32(index), old})
		}
	}
	for index, now := range to.All() {
		for ; len(gone) > 0 && int(gone[0].index) < index; gone = gone[1:] {
			f(int(gone[0].index), gone[0].value, "")
		}
		if old := from.Get(index); old != now {
			f(index, old, now)
		}
	}
	for _, it := range gone {
		f(int(it.index), it.value, "")
	}
}

// appendPages appends a MsgPage for each page, or an EntryKept. A shelf is only ever asked for one of the two.
func (s *Shelf) appendPages(msgs [][]byte, kind byte, typ int) [][]byte {
	for _, p := range s.pages {
		if p.msg == nil {
			p.msg = p.marshal(kind, typ)
		}
		msgs = append(msgs, p.msg)
	}
	return msgs
}

// marshal writes each index as the gap before it, in a code that suits the page's usual gap.
func (p *page) marshal(kind byte, typ int) []byte {
	first, last := p.items[0].index, p.items[len(p.items)-1].index
	order := max(mathbits.Len(uint(last-first)/uint(len(p.items)))-1, 0)
	w := wire.Begin(kind)
	w.Golomb(uint64(typ), 2)
	w.Golomb(uint64(len(p.items)), 6)
	w.Golomb(uint64(first), 8)
	w.Uint(uint64(order), 5)
	for i, it := range p.items {
		if i > 0 {
			w.Golomb(uint64(it.index-p.items[i-1].index-1), order)
		}
		it.value.write(w)
	}
	return w.Data()
}

// readPage passes f the objects of a MsgPage.
func readPage(msg []byte, s *schema.Schema, f func(Edit)) error {
	r := wire.Open(msg, wire.MsgPage)
	t := readType(r, s)
	var scratch schema.Part
	return readItems(r, func() Value { return readValue(r, t, &scratch) }, func(index int, v Value) { f(Edit{Key: Key{Type: t, Index: index}, Value: v}) })
}

// readItems reads what follows a page's type.
func readItems(r *bits.Reader, read func() Value, f func(index int, v Value)) error {
	n, index, order := r.Golomb(6), r.Golomb(8), int(r.Uint(5))
	for i := uint64(0); i < n && r.Err() == nil; i++ {
		if i > 0 {
			index += min(r.Golomb(order), MaxIndex) + 1
		}
		if index > MaxIndex || n > pageItems {
			r.Fail(wire.ErrMalformed)
		}
		if v := read(); r.Err() == nil {
			f(int(index), v)
		}
	}
	return r.Err()
}
