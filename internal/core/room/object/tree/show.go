package tree

import (
	"unicode/utf8"

	"github.com/warren/warren/internal/core/proto/schema"
)

// A View is what a build is shown of a tree.
type View struct {
	// Part is nil if nothing that is stored shows. The object is then zero, even
	// where a range leaves zero out, so that one which a build has cleared stays so.
	Part *schema.Part
	// Cut says that strings or slices were shortened to keep the whole within an object's size.
	Cut bool
}

// Show returns the nearest value to the tree that a type of object can hold.
func (t *Tree) Show(s *Shape) View {
	part := s.layout.New()
	v := viewer{Tree: t, room: 8*schema.MaxEvent - s.layout.Least()}
	if v.show(s, t.Root, &cursor{part: &part}); !v.shown {
		return View{Cut: v.cut}
	}
	return View{&part, v.cut}
}

type viewer struct {
	*Tree
	room       int64 // the bits that strings and slices may still take
	nested     int   // how many lists' elements the current field is in
	shown, cut bool
}

// show sets all of a field's lanes and blobs.
func (v *viewer) show(s *Shape, n Node, c *cursor) {
	switch n = n.as(s.Kind); {
	case s.Lane != nil:
		v.showLanes(s, n, c)
	case s.Kind == Struct:
		stored := v.record(n)
		for _, f := range s.Fields {
			v.show(f, stored.take(f.name.key), c)
		}
	case s.blob == nil:
		stored := n.list()
		for range s.Len {
			v.show(s.Elem, stored.next(), c)
		}
	case n == "":
		*c.nextBlob() = ""
	case s.Kind == Array:
		*c.nextBlob() = v.pack(s, n, s.Len)
	default:
		// In an element, the first byte of a string or slice is counted whether or not it is there.
		before := v.room
		if v.nested > 0 {
			v.room += 8
		}
		blob := v.showBlob(s, n)
		*c.nextBlob(), v.room, v.shown = blob, min(v.room, before), v.shown || blob != ""
	}
}

func (v *viewer) showLanes(s *Shape, n Node, c *cursor) {
	for i := range max(1, s.Kind.Floats()) {
		code, zero := s.nearest(n, i)
		*c.nextCode(), v.shown = code, v.shown || n != "" && !zero
	}
}

// nearest returns the code for a number or one component of a vector, and whether that stands for zero.
func (s *Shape) nearest(n Node, component int) (code uint64, zero bool) {
	switch s.Kind {
	case Bool:
		code = uint64(len(n))
	case Rotation:
		code, _ = n.Int()
	case Integer:
		code, _ = s.fromInt(n.Int())
		return code, s.Lane.Int(code) == 0
	default:
		code = s.Lane.FromFloat(n.Float(component))
		return code, code == s.Lane.Zero() && s.Lane.Float(code) == 0
	}
	return code, code == 0
}

// Nearest returns what a number, a vector or a rotation shows as.
func (s *Shape) Nearest(n Node) Node {
	var w writer
	part := schema.Part{Codes: make([]uint64, max(1, s.Kind.Floats()))}
	new(viewer).show(s, n, &cursor{part: &part})
	s.liftLanes(&w, &cursor{part: &part})
	return w.result()
}

// fromInt returns the code of an Integer nearest what Node.Int gives, and whether that is in range.
func (s *Shape) fromInt(v uint64, negative bool) (code uint64, ok bool) {
	if negative {
		return s.Lane.FromInt(int64(v))
	}
	return s.Lane.FromUint(v)
}

// showBlob returns as much as fits of a string, token or slice that is not zero.
func (v *viewer) showBlob(s *Shape, n Node) string {
	if s.Kind != Slice {
		return v.showText(s, n.Text())
	}
	if s.IsBytes() && n.IsBytes() {
		return n.Text()[:v.fit(s, len(n.Text()), 8)]
	}
	count := 0
	for e := range n.Elems() {
		if count++; e.as(s.Elem.Kind) != e {
			return "" // a slice of another type
		}
	}
	if !s.IsBytes() {
		return v.pack(s, n, v.fit(s, count, max(s.blob.Elem.Least(), 1)))
	}
	data, stored := make([]byte, v.fit(s, count, 8)), n.list()
	for i := range data {
		code, _ := s.Elem.nearest(stored.next(), 0)
		data[i] = byte(code)
	}
	return string(data)
}

func (v *viewer) showText(s *Shape, text string) string {
	n := v.fit(s, len(text), 8)
	switch {
	case n == len(text):
	case s.Kind == Token:
		n = 0 // part of one cannot be read
	case utf8.ValidString(text):
		for !utf8.RuneStart(text[n]) {
			n--
		}
	}
	return text[:n]
}

// fit takes room for as many as it can of n elements, of so many bits each, and returns how many.
func (v *viewer) fit(s *Shape, n int, each int64) int {
	n = s.Holds(n)
	if most := int(v.room / each); n > most {
		n, v.cut = most, true
	}
	v.room -= int64(n) * each
	return n
}

// pack returns the blob for the first elements of a list, for which there is room.
func (v *viewer) pack(s *Shape, n Node, count int) string {
	stored := n.list()
	v.nested++
	blob, _ := s.blob.Pack("", count, func(_ int, elem *schema.Part) error { // it fails only past the limits
		v.show(s.Elem, stored.next(), &cursor{part: elem})
		return nil
	})
	v.nested--
	return blob
}
