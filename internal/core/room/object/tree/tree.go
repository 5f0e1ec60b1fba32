// Package tree holds an object's value by field name and with its own types, in no build's layout.
//
// A build is shown what its definitions can hold of a tree, and its changes are merged
// back in, so that what it cannot see is left as it was. Which objects need a tree
// is left to package object.
package tree

import (
	"cmp"
	"encoding/binary"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/warren/warren/internal/core/proto/schema"
)

// A Tree is one object's value. Its structs refer to their fields' names by
// number, so that a list does not repeat them. The zero Tree is zero.
type Tree struct {
	Root Node // a Struct, or zero

	names   []name
	numbers map[string]int // by key
}

// A name is a field's, and its key is the folded form by which fields are compared and ordered.
type name struct{ spelling, key string }

func nameOf(spelling string) name { return name{spelling, schema.Fold(spelling)} }

// number returns a name's, which it gives one if it has none.
func (t *Tree) number(n name) int {
	i, known := t.numbers[n.key]
	if !known {
		if t.numbers == nil {
			t.numbers = map[string]int{}
		}
		i = len(t.names)
		t.names, t.numbers[n.key] = append(t.names, n), i
	}
	return i
}

// A record is the fields of a struct that have yet to be read, in order of key.
type record struct {
	names []name
	name  name // of the next field
	value Node // of the next field, or zero at the end
	rest  string
}

func (t *Tree) record(n Node) record {
	r := record{names: t.names, rest: n.as(Struct).Text()}
	r.advance()
	return r
}

func (r *record) advance() {
	if r.value = ""; r.rest != "" {
		number, rest := uvarint(r.rest)
		r.name = r.names[number]
		r.value, _, r.rest, _ = cut(rest)
	}
}

// take returns a field, and passes over those before it.
func (r *record) take(key string) (value Node) {
	for ; r.value != "" && r.name.key <= key; r.advance() {
		if r.name.key == key {
			value = r.value
		}
	}
	return value
}

// Fields ranges over the fields of a Struct that are not zero.
func (t *Tree) Fields(n Node) iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		for r := t.record(n); r.value != "" && yield(r.name.spelling, r.value); r.advance() {
		}
	}
}

// A Field is one of a Struct's.
type Field struct {
	Name  string
	Value Node
}

// NewStruct returns a Struct for this tree. The fields' names must differ when folded.
func (t *Tree) NewStruct(fields []Field) Node {
	slices.SortFunc(fields, func(a, b Field) int { return cmp.Compare(schema.Fold(a.Name), schema.Fold(b.Name)) })
	var w writer
	start := w.begin()
	for _, f := range fields {
		w.field(t.number(nameOf(f.Name)), func() { w.node(f.Value) })
	}
	w.end(start, Struct)
	return w.result()
}

// Marshal returns the tree with only the names that it uses, in the form that Open reads.
func (t *Tree) Marshal() string {
	var out Tree
	var w writer
	out.copy(&w, t, t.Root)
	head := binary.AppendUvarint(nil, uint64(len(out.names)))
	for _, n := range out.names {
		head = append(append(head, byte(len(n.spelling))), n.spelling...)
	}
	return string(head) + string(w.buf)
}

// copy writes another tree's node as one of this tree's.
func (t *Tree) copy(w *writer, from *Tree, n Node) {
	switch k := n.Kind(); {
	case k == Struct:
		start := w.begin()
		for r := from.record(n); r.value != ""; r.advance() {
			w.field(t.number(r.name), func() { t.copy(w, from, r.value) })
		}
		w.end(start, k)
	case k == Array || k == Slice && !n.IsBytes():
		start := w.begin()
		for e := range n.Elems() {
			t.copy(w, from, e)
		}
		w.end(start, k)
	default:
		w.node(n)
	}
}

// Open returns the tree that Marshal wrote. Data from outside must pass Check first.
func Open(data string) *Tree {
	t := new(Tree)
	count, rest := uvarint(data)
	for ; count > 0 && rest != "" && int(rest[0]) < len(rest); count-- {
		size := int(rest[0])
		t.number(nameOf(rest[1 : 1+size]))
		rest = rest[1+size:]
	}
	t.Root, _, _, _ = cut(rest)
	return t
}

// Check returns an error unless Marshal wrote data, for a tree that is not zero.
func Check(data string) error {
	t := Open(data)
	misnamed := slices.ContainsFunc(t.names, func(n name) bool { return schema.CheckFieldName(n.spelling) != nil })
	if misnamed || t.Root.Kind() != Struct || !t.valid(t.Root, 0) || t.Marshal() != data {
		return errors.New("a stored value is malformed")
	}
	return nil
}

// valid reports whether a node, inside so many others, is safe to read.
func (t *Tree) valid(n Node, depth int) bool {
	k, body := n.Kind(), n.Text()
	switch {
	case depth > schema.MaxDepth:
		return false
	case k == Struct:
		return t.validFields(body, depth)
	case k == String || k == Token || n.IsBytes():
		return n == NewText(k, body)
	case k == Array || k == Slice:
		for body != "" {
			elem, _, rest, ok := cut(body)
			if !ok || !t.valid(elem, depth+1) {
				return false
			}
			body = rest
		}
		return true
	case k == Integer || k == Rotation:
		v, negative := n.Int()
		return n == NewInt(k, v, negative) && (!negative || int64(v) < 0) && (k == Integer || v <= math.MaxUint32)
	case k.Floats() > 0 && len(body) == 8*k.Floats():
		floats := make([]float64, k.Floats())
		for i := range floats {
			floats[i] = n.Float(i)
		}
		return n == NewFloats(k, floats...) && !slices.ContainsFunc(floats, math.IsNaN)
	}
	return n == "" || n == True
}

func (t *Tree) validFields(body string, depth int) bool {
	for last := ""; body != ""; {
		number, rest := uvarint(body)
		value, _, rest, _ := cut(rest)
		if number >= uint64(len(t.names)) || t.names[number].key <= last || value == "" || !t.valid(value, depth+1) {
			return false
		}
		last, body = t.names[number].key, rest
	}
	return true
}
