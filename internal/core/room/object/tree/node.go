package tree

import (
	"encoding/binary"
	"iter"
	"math"
)

// Kind is a value's type, without the ranges, widths and lengths in which builds may differ.
type Kind uint8

// The kinds. They are stored, so the list only ever grows at the end.
const (
	None Kind = iota // zero, which is of every type
	Bool
	Integer
	Float
	Vec2
	Vec3
	Rect
	Rotation
	String
	Token
	Array
	Slice
	Struct

	// byteSlice is how a Slice is written if all of its elements are from 0 to 255.
	byteSlice
)

// Floats is how many a value of the kind is made of.
func (k Kind) Floats() int {
	if k < Float || k > Rect {
		return 0
	}
	return int(k-Float) + 1
}

// A Node is a value, or one field or element of it, as it is stored. Zero is "", and
// equal values in one Tree are equal Nodes. It is a string, and not a struct with pointers,
// because one object may have 32 million elements.
//
// Its first byte has its kind in the high four bits, and the length of its body in the low four. In a list, zero is the byte 0. A body is:
//
//	Bool           nothing
//	Integer        a varint; if it is negative, the varint of its complement and a 0 byte
//	Float to Rect  each component as a big-endian float64
//	Rotation       its code, as a varint
//	String, Token  its bytes
//	Array, Slice   its elements' nodes; an Array leaves off the zeros at its end
//	Struct         for each field that is not zero, in canonical order, its name's number as a varint, and its node
//
// A stored Tree is a varint count of names, each name after one byte of length, and then the root.
type Node string

// long in the low half of a node's first byte says that its length follows.
const long = 15

// Kind returns the node's.
func (n Node) Kind() Kind {
	switch {
	case n == "":
		return None
	case n.IsBytes():
		return Slice
	}
	return Kind(n[0] >> 4)
}

// IsBytes reports whether n is a Slice whose elements are all from 0 to 255.
func (n Node) IsBytes() bool { return n != "" && Kind(n[0]>>4) == byteSlice }

// as returns n if it is of a kind, and otherwise zero.
func (n Node) as(k Kind) Node {
	if n.Kind() != k {
		return ""
	}
	return n
}

// cut splits off the node that data starts with. It is not ok if that is cut short.
func cut(data string) (n Node, body, rest string, ok bool) {
	if data == "" || data[0] == 0 {
		return "", "", data[min(1, len(data)):], data != ""
	}
	size, rest := uint64(data[0]&long), data[1:]
	if size == long {
		size, rest = uvarint(rest)
	}
	if size > uint64(len(rest)) {
		return "", "", "", false
	}
	return Node(data[:len(data)-len(rest)+int(size)]), rest[:size], rest[size:], true
}

// uvarint reads a number, or gives the greatest if there is none.
func uvarint(data string) (v uint64, rest string) {
	v, size := binary.Uvarint([]byte(data[:min(len(data), binary.MaxVarintLen64)]))
	if size <= 0 {
		return math.MaxUint64, ""
	}
	return v, data[size:]
}

// Text returns the bytes of a String, a Token or a Slice that IsBytes.
func (n Node) Text() string {
	_, body, _, _ := cut(string(n))
	return body
}

// Int returns an Integer, in two's complement if it is negative, or the code of a Rotation.
func (n Node) Int() (v uint64, negative bool) {
	if n == "" {
		return 0, false
	}
	v, sign := uvarint(n.Text())
	if sign != "" {
		return ^v, true
	}
	return v, false
}

// Float returns a Float, or one component of a vector.
func (n Node) Float(component int) float64 {
	if n == "" {
		return 0
	}
	return math.Float64frombits(binary.BigEndian.Uint64([]byte(n.Text()[8*component:][:8])))
}

// Elems ranges over an Array or a Slice. An Array leaves off the zeros at its end.
func (n Node) Elems() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for l := n.list(); l.more() && yield(l.next()); {
		}
	}
}

// A list is the elements that have yet to be read. Past its end they are zero.
type list struct {
	rest  string
	bytes bool
}

func (n Node) list() list { return list{n.Text(), n.IsBytes()} }

func (l *list) more() bool { return l.rest != "" }

func (l *list) next() (n Node) {
	if l.bytes && l.more() {
		n, l.rest = byteNode(l.rest[0]), l.rest[1:]
	} else {
		n, _, l.rest, _ = cut(l.rest)
	}
	return n
}

func (l list) count() (n int) {
	for ; l.more(); n++ {
		l.next()
	}
	return n
}

func byteNode(b byte) Node {
	switch {
	case b == 0:
		return ""
	case b < 0x80:
		return Node([]byte{byte(Integer<<4 | 1), b})
	}
	return Node([]byte{byte(Integer<<4 | 2), b, 1})
}

// True is the only Bool that is not zero.
const True = Node(rune(Bool << 4))

// NewInt returns what Int reads, as an Integer or a Rotation.
func NewInt(k Kind, v uint64, negative bool) Node {
	var w writer
	w.int(k, v, negative)
	return w.result()
}

// NewFloats returns a Float or a vector.
func NewFloats(k Kind, components ...float64) Node {
	var w writer
	w.floats(k, components)
	return w.result()
}

// NewText returns a String, a Token or a Slice of bytes.
func NewText(k Kind, text string) Node {
	var w writer
	w.text(k, text)
	return w.result()
}

// NewList returns an Array or a Slice.
func NewList(k Kind, elems []Node) Node {
	var w writer
	start := w.begin()
	for _, e := range elems {
		w.node(e)
	}
	w.end(start, k)
	return w.result()
}
