package tree

import (
	"encoding/binary"
	"math"
	"slices"
)

// A writer builds nodes, each in the only form that its value has. It writes zero as one 0 byte.
type writer struct{ buf []byte }

func (w *writer) result() Node {
	if w.buf[0] == 0 {
		return ""
	}
	return Node(w.buf)
}

func (w *writer) node(n Node) {
	if n == "" {
		n = "\x00"
	}
	w.buf = append(w.buf, n...)
}

// begin starts a node, whose body is what is written until end.
func (w *writer) begin() (start int) {
	w.buf = append(w.buf, 0)
	return len(w.buf) - 1
}

func (w *writer) end(start int, k Kind) {
	switch k {
	case Array:
		w.trimZeros(start + 1)
	case Slice:
		if w.squeezeBytes(start + 1) {
			k = byteSlice
		}
	}
	w.head(start, k)
}

// head fills in the kind and length of a node whose body is written, unless that is empty.
func (w *writer) head(start int, k Kind) {
	size := len(w.buf) - start - 1
	if size == 0 {
		return
	}
	w.buf[start] = byte(k)<<4 | byte(min(size, long))
	if size >= long {
		w.buf = slices.Insert(w.buf, start+1, binary.AppendUvarint(nil, uint64(size))...)
	}
}

// trimZeros takes back the last of the elements written since from, while they are zero.
func (w *writer) trimZeros(from int) {
	body, end := string(w.buf[from:]), 0
	for l := (list{rest: body}); l.more(); {
		if l.next() != "" {
			end = len(body) - len(l.rest)
		}
	}
	w.buf = w.buf[:from+end]
}

// squeezeBytes rewrites the elements written since from as a byte each, if they all fit one.
func (w *writer) squeezeBytes(from int) bool {
	var squeezed []byte
	for l := (list{rest: string(w.buf[from:])}); l.more(); {
		e := l.next()
		v, negative := e.as(Integer).Int()
		if e.as(Integer) != e || negative || v > math.MaxUint8 {
			return false
		}
		squeezed = append(squeezed, byte(v))
	}
	w.buf = append(w.buf[:from], squeezed...)
	return true
}

func (w *writer) int(k Kind, v uint64, negative bool) {
	start := w.begin()
	switch {
	case negative:
		w.buf = append(binary.AppendUvarint(w.buf, ^v), 0)
	case v != 0:
		w.buf = binary.AppendUvarint(w.buf, v)
	}
	w.head(start, k)
}

func (w *writer) floats(k Kind, components []float64) {
	start := w.begin()
	if slices.ContainsFunc(components, func(v float64) bool { return math.Float64bits(v) != 0 }) {
		for _, v := range components {
			w.buf = binary.BigEndian.AppendUint64(w.buf, math.Float64bits(v))
		}
	}
	w.head(start, k)
}

func (w *writer) text(k Kind, text string) {
	if k == Slice {
		k = byteSlice
	}
	start := w.begin()
	w.buf = append(w.buf, text...)
	w.head(start, k)
}

// field writes a struct's field, unless value writes zero.
func (w *writer) field(name int, value func()) {
	before := len(w.buf)
	w.buf = binary.AppendUvarint(w.buf, uint64(name))
	start := len(w.buf)
	if value(); w.buf[start] == 0 {
		w.buf = w.buf[:before]
	}
}
