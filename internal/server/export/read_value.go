package export

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object/tree"
)

// value reads a node, whose shape is nil if the definitions have no place for it.
func (r *reader) value(s *tree.Shape) tree.Node {
	first := r.Next()
	switch {
	case first == nil:
		return ""
	case r.depth > schema.MaxDepth:
		r.Fail("values are nested deeper than the limit of %d", schema.MaxDepth)
		return ""
	}
	r.depth++
	defer func() { r.depth-- }()
	switch {
	case first == json.Delim('{') && r.atMark():
		return r.marked(first, s)
	case s == nil:
		r.Fail("the definitions have nothing by this name here; check its spelling, or mark it as in {%q: …}", markPrefix+"integer")
		return ""
	}
	n, err := r.plain(first, s)
	if err != nil {
		r.Fail("%s", wire.Text(err))
	}
	return n
}

// atMark reports whether the next key is a mark.
func (r *reader) atMark() bool {
	return bytes.HasPrefix(r.Ahead(), []byte(`"`+markPrefix))
}

// plain reads a value that must be one that its shape can hold.
func (r *reader) plain(first json.Token, s *tree.Shape) (tree.Node, error) {
	switch {
	case s.Kind == tree.Rotation:
		q := [4]float64(r.floats(first, 4))
		if !schema.Finite(q[:]...) {
			return "", s.Lane.Refuse(q)
		}
		return tree.NewInt(tree.Rotation, schema.PackRotation(q), false), nil
	case s.Kind.Floats() > 0:
		return rounded(r.floats(first, s.Kind.Floats()), s)
	}
	n := r.body(first, s, plainMark(s))
	switch {
	case s.Kind == tree.Integer && s.Nearest(n) != n:
		return "", s.Lane.Refuse(first)
	case !s.Fits(n):
		return "", fmt.Errorf("it is longer than its limit of %d", s.Len)
	}
	return n, nil
}

// rounded returns floats as their field holds them, as a commit would.
func rounded(floats []float64, s *tree.Shape) (tree.Node, error) {
	given := tree.NewFloats(s.Kind, floats...)
	nearest := s.Nearest(given)
	lo, hi := s.Lane.Range()
	if s.Lane.Class == schema.Angle {
		lo, hi = -math.MaxFloat64, math.MaxFloat64
	}
	for i, v := range floats {
		// A step may lie just outside the range.
		if (v < lo || v > hi) && v != nearest.Float(i) {
			return "", s.Lane.Refuse(v)
		}
	}
	return nearest, nil
}

func (r *reader) marked(first json.Token, s *tree.Shape) (n tree.Node) {
	r.markedRoot = r.markedRoot || r.depth == 1
	keys := 0
	r.Entries(first, func(key string) {
		if keys++; keys > 1 {
			r.Fail("a marked value has only its mark")
		}
		for m, name := range marks {
			if key == markPrefix+name {
				n = r.body(r.Next(), s, m)
				return
			}
		}
		r.Fail("after %q must come one of: %s", markPrefix, strings.Join(slices.Sorted(maps.Values(marks)), ", "))
	})
	return n
}

// body reads a node exactly. Its shape, which may be nil, says only what is inside it.
func (r *reader) body(first json.Token, s *tree.Shape, m mark) tree.Node {
	switch k := m.kind; {
	case m.base64:
		text, ok := first.(string)
		data, err := base64.StdEncoding.DecodeString(text)
		r.Want(ok && err == nil, "bytes in base64", first)
		return tree.NewText(k, string(data))
	case k == tree.Bool:
		if r.Want(first == true || first == false, "true or false", first); first == true {
			return tree.True
		}
		return ""
	case k == tree.Integer || k == tree.Rotation:
		return r.integer(first, k)
	case k == tree.String:
		text, ok := first.(string)
		r.Want(ok, "text in quotes", first)
		return tree.NewText(k, text)
	case k == tree.Struct:
		return r.fields(first, s)
	case k == tree.Array || k == tree.Slice:
		var elems []tree.Node
		r.Elements(first, func() { elems = append(elems, r.value(elemOf(s, k))) })
		return tree.NewList(k, elems)
	}
	return tree.NewFloats(m.kind, r.floats(first, m.kind.Floats())...)
}

// digits returns a number's text, whether or not it is in quotes.
func digits(token json.Token) string {
	if n, ok := token.(json.Number); ok {
		return string(n)
	}
	text, _ := token.(string)
	return text
}

func (r *reader) integer(token json.Token, k tree.Kind) tree.Node {
	text := digits(token)
	if whole, fraction, _ := strings.Cut(text, "."); strings.Trim(fraction, "0") == "" {
		text = whole // some tools write 5 as 5.0
	}
	if k == tree.Rotation {
		v, err := strconv.ParseUint(text, 10, 32)
		r.Want(err == nil, "a whole number of 32 bits", token)
		return tree.NewInt(k, v, false)
	}
	if v, err := strconv.ParseInt(text, 10, 64); err == nil {
		return tree.NewInt(k, uint64(v), v < 0)
	}
	v, err := strconv.ParseUint(text, 10, 64)
	r.Want(err == nil, "a whole number of up to 64 bits, in plain digits", token)
	return tree.NewInt(k, v, false)
}

// floats reads one float, or a list of exactly so many.
func (r *reader) floats(first json.Token, count int) []float64 {
	var floats []float64
	read := func(token json.Token) {
		v, err := strconv.ParseFloat(digits(token), 64)
		r.Want(err == nil && !math.IsNaN(v), "a number that a float64 can hold", token)
		floats = append(floats, v)
	}
	if count == 1 {
		read(first)
	} else {
		r.Elements(first, func() { read(r.Next()) })
	}
	if len(floats) != count {
		r.Fail("there must be %d numbers here, not %d", count, len(floats))
		return make([]float64, count)
	}
	return floats
}

func (r *reader) fields(first json.Token, s *tree.Shape) tree.Node {
	var fields []tree.Field
	r.Entries(first, func(name string) {
		if err := schema.CheckFieldName(name); err != nil {
			r.Fail("a field's name %v", err)
		}
		fields = append(fields, tree.Field{Name: name, Value: r.value(s.Field(name))})
	})
	return r.tree.NewStruct(fields)
}
