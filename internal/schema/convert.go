package schema

import "github.com/warren/warren/internal/bits"

// Converter returns a function that rewrites a valid value of from as one of to,
// which must be the same type in a schema that Extends from's. Added fields are
// zero, clamped into range. It fails, with ErrTooLarge, only if they take the
// value over the limit.
func Converter(from, to *Object) func(Part) (Part, error) {
	return func(old Part) (Part, error) {
		fresh := to.Layout.New()
		src, dst := &cursor{layout: &from.Layout, part: &old}, &cursor{layout: &to.Layout, part: &fresh}
		if err := carryFields(from.fields, to.fields, src, dst); err != nil {
			return Part{}, err
		}
		return fresh, to.Check(fresh)
	}
}

// A cursor passes over a part in the order in which its fields were flattened.
type cursor struct {
	layout     *Layout
	part       *Part
	lane, blob int // the next of each
}

func (c *cursor) nextBlob() (*Blob, *string) {
	c.blob++
	return &c.layout.Blobs[c.blob-1], &c.part.Blobs[c.blob-1]
}

// span returns the numbers of lanes and blobs that f flattens to.
func span(f *Field) (lanes, blobs int) {
	switch {
	case f.Type == String || f.Type == Token || oneList(f):
		return 0, 1
	case f.Type == Array:
		lanes, blobs = span(f.Elem)
		return lanes * f.Len, blobs * f.Len
	case f.Type == Struct:
		for i := range f.Fields {
			l, b := span(&f.Fields[i])
			lanes, blobs = lanes+l, blobs+b
		}
		return lanes, blobs
	}
	return max(1, len(components[f.Type])), 0
}

// oneList reports whether f is a slice or a packed array. Adding fields can pack
// an array, and so spread the array that holds it.
func oneList(f *Field) bool {
	if f.Type != Array {
		return f.Type == Slice
	}
	slots, role := survey(f.Elem)
	return packs(f, slots, role)
}

// carryFields carries a struct's fields, of which to has all that from has.
func carryFields(from, to []Field, src, dst *cursor) error {
	for i := range to {
		if len(from) == 0 || from[0].Name != to[i].Name && Fold(from[0].Name) != Fold(to[i].Name) {
			dst.skip(&to[i])
			continue
		}
		if err := carry(&from[0], &to[i], src, dst); err != nil {
			return err
		}
		from = from[1:]
	}
	return nil
}

func (c *cursor) skip(f *Field) {
	lanes, blobs := span(f)
	c.lane, c.blob = c.lane+lanes, c.blob+blobs
}

// carry copies one field from src to dst, where it is still zero.
func carry(from, to *Field, src, dst *cursor) error {
	switch {
	case to.Type == Struct:
		return carryFields(from.Fields, to.Fields, src, dst)
	case holdsStruct(to):
		return carryList(from, to, src, dst)
	}
	lanes, blobs := span(to) // nothing can have been added to it
	dst.lane += copy(dst.part.Codes[dst.lane:], src.part.Codes[src.lane:][:lanes])
	dst.blob += copy(dst.part.Blobs[dst.blob:], src.part.Blobs[src.blob:][:blobs])
	src.lane, src.blob = src.lane+lanes, src.blob+blobs
	return nil
}

func holdsStruct(f *Field) bool {
	return f.Elem != nil && (f.Elem.Type == Struct || holdsStruct(f.Elem))
}

func carryList(from, to *Field, src, dst *cursor) (err error) {
	n, next := src.elements(from)
	switch {
	case n == 0:
		dst.skip(to)
	case oneList(to):
		b, v := dst.nextBlob()
		*v, err = b.Pack("", n, func(_ int, elem *Part) error {
			b.Elem.Clear(elem) // carry leaves alone what is zero
			return carry(from.Elem, to.Elem, next(), &cursor{layout: b.Elem, part: elem})
		})
	default:
		for ; n > 0 && err == nil; n-- {
			err = carry(from.Elem, to.Elem, next(), dst)
		}
	}
	return err
}

// elements opens the array or slice at c. It returns the length, or 0 if there is
// nothing to carry, and a function that gives a cursor on each element in turn.
func (c *cursor) elements(f *Field) (n int, next func() *cursor) {
	if !oneList(f) {
		if lanes, blobs := span(f); lanes+blobs == 0 {
			return 0, nil
		}
		return f.Len, func() *cursor { return c }
	}
	b, v := c.nextBlob()
	if *v == "" {
		return 0, nil
	}
	var r bits.Reader
	var elem Part
	r.ResetString(*v)
	return b.readLen(&r), func() *cursor {
		b.Elem.Read(&r, &elem)
		return &cursor{layout: b.Elem, part: &elem}
	}
}
