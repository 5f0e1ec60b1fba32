package tree

import (
	"cmp"
	"slices"

	"github.com/warren/warren/internal/core/proto/schema"
)

// A Shape is a type of object, or one of its fields or elements, as one build lays it out.
type Shape struct {
	Kind   Kind
	Len    int          // an Array's length, or the greatest of a String or Slice, or 0 for any
	Lane   *schema.Lane // of a number or a Rotation, or of each of a vector's components
	Elem   *Shape       // of an Array or a Slice
	Fields []*Shape     // of a Struct, in order of folded name, but for those that can hold nothing

	name   name
	blob   *schema.Blob   // unless it is spread over lanes
	layout *schema.Layout // of a whole object
}

// Name is a field's.
func (s *Shape) Name() string { return s.name.spelling }

// IsBytes reports whether the shape is a Slice of any bytes.
func (s *Shape) IsBytes() bool { return s.Kind == Slice && s.blob.Form == schema.Bytes }

// Field returns the one of a Struct with a name, or nil. So does a nil Shape.
func (s *Shape) Field(name string) *Shape {
	if s == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(s.Fields, schema.Fold(name), func(f *Shape, key string) int { return cmp.Compare(f.name.key, key) })
	if !found {
		return nil
	}
	return s.Fields[i]
}

// Holds returns how many it shows of a string's n bytes, or of a list's n elements.
func (s *Shape) Holds(n int) int {
	if s.Len == 0 {
		return n
	}
	return min(n, s.Len)
}

// Fits reports whether a node of the shape's kind is within its length.
func (s *Shape) Fits(n Node) bool {
	switch s.Kind {
	case String:
		return s.Len == 0 || len(n.Text()) <= s.Len
	case Array, Slice:
		return s.Len == 0 || n.list().count() <= s.Len
	}
	return true
}

// ShapeOf returns a type's.
func ShapeOf(t *schema.Object) *Shape {
	s := (&cursor{layout: &t.Layout}).shape(&schema.Field{Type: schema.Struct, Fields: t.Fields})
	s.layout = &t.Layout
	return s
}

// A cursor passes over a layout, or a value of one, in the order in which its fields were flattened.
type cursor struct {
	layout     *schema.Layout
	part       *schema.Part
	lane, blob int // the next of each
}

func (c *cursor) nextCode() *uint64 {
	c.lane++
	return &c.part.Codes[c.lane-1]
}

func (c *cursor) nextBlob() *string {
	c.blob++
	return &c.part.Blobs[c.blob-1]
}

func (c *cursor) shape(f *schema.Field) *Shape {
	s, before := &Shape{Kind: kindOf(f.Type), Len: f.Len, name: nameOf(f.Name)}, *c
	switch {
	case s.Kind == Struct:
		for i := range f.Fields {
			at := *c
			if field := c.shape(&f.Fields[i]); *c != at {
				s.Fields = append(s.Fields, field)
			}
		}
	case f.IsBlob():
		s.blob = &c.layout.Blobs[c.blob]
		c.blob++
		if s.blob.Elem != nil {
			s.Elem = (&cursor{layout: s.blob.Elem}).shape(f.Elem)
		} else if s.Kind == Slice {
			s.Elem = &Shape{Kind: Integer, Lane: schema.LaneOf(f.Elem)}
		}
	case s.Kind == Array:
		if s.Elem = c.shape(f.Elem); *c == before {
			s.Len = 0 // however many elements it has, they hold nothing
		}
		c.lane, c.blob = before.lane+s.Len*(c.lane-before.lane), before.blob+s.Len*(c.blob-before.blob)
	default:
		s.Lane = &c.layout.Lanes[c.lane]
		c.lane += max(1, s.Kind.Floats())
	}
	return s
}

func kindOf(t schema.Type) Kind {
	switch t {
	case schema.Bool:
		return Bool
	case schema.Float32, schema.Float64:
		return Float
	case schema.Vec2:
		return Vec2
	case schema.Vec3:
		return Vec3
	case schema.Rect:
		return Rect
	case schema.Quat:
		return Rotation
	case schema.String:
		return String
	case schema.Token:
		return Token
	case schema.Array:
		return Array
	case schema.Slice:
		return Slice
	case schema.Struct:
		return Struct
	}
	return Integer
}

// Lift returns a build's value as a Struct for this tree. Nil is zero.
func (t *Tree) Lift(s *Shape, p *schema.Part) Node {
	if p == nil {
		return ""
	}
	var w writer
	t.lift(&w, s, &cursor{part: p})
	return w.result()
}

func (t *Tree) lift(w *writer, s *Shape, c *cursor) {
	switch {
	case s.Lane != nil:
		s.liftLanes(w, c)
		return
	case s.blob != nil && s.blob.Form == schema.Bytes:
		w.text(s.Kind, *c.nextBlob())
		return
	}
	start := w.begin()
	switch {
	case s.Kind == Struct:
		for _, f := range s.Fields {
			w.field(t.number(f.name), func() { t.lift(w, f, c) })
		}
	case s.blob != nil:
		for _, elem := range s.blob.Elems(*c.nextBlob()) {
			t.lift(w, s.Elem, &cursor{part: elem})
		}
	default:
		for range s.Len {
			t.lift(w, s.Elem, c)
		}
	}
	w.end(start, s.Kind)
}

func (s *Shape) liftLanes(w *writer, c *cursor) {
	switch s.Kind {
	case Bool:
		w.node(True[:*c.nextCode()])
	case Integer:
		v := s.Lane.Int(*c.nextCode())
		w.int(Integer, v, s.Lane.Signed() && int64(v) < 0)
	case Rotation:
		w.int(Rotation, *c.nextCode(), false)
	default:
		var floats [4]float64
		for i := range s.Kind.Floats() {
			floats[i] = s.Lane.Float(*c.nextCode())
		}
		w.floats(s.Kind, floats[:s.Kind.Floats()])
	}
}
