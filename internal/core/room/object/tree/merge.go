package tree

import (
	"cmp"

	"github.com/warren/warren/internal/core/proto/schema"
)

// Merge makes in the tree the change that a build made from old, which it was shown, to now.
// Nil is zero. Whatever is the same in the two stays as it is stored. It reports whether
// the tree still holds anything that now does not.
func (t *Tree) Merge(s *Shape, old, now *schema.Part) (hides bool) {
	is := t.Lift(s, now)
	t.change(t.Lift(s, old), is)
	if now != nil && s.layout.IsZero(*now) && t.Show(s).Part == nil {
		t.change("", is) // it has only the values nearest zero, which must be stored for it to show
	}
	return t.Root != is
}

func (t *Tree) change(old, now Node) {
	var w writer
	t.merge(&w, t.Root, old, now)
	t.Root = w.result()
}

func (t *Tree) merge(w *writer, stored, old, now Node) {
	k := cmp.Or(now, old).Kind()
	switch {
	case old == now:
		w.node(stored)
		return
	case stored == old || k != Struct && k != Array && k != Slice:
		w.node(now)
		return
	}
	stored = stored.as(k)
	start := w.begin()
	switch k {
	case Struct:
		t.mergeFields(w, t.record(stored), t.record(old), t.record(now))
	case Array:
		for s, o, n := stored.list(), old.list(), now.list(); s.more() || n.more(); {
			t.merge(w, s.next(), o.next(), n.next())
		}
	default:
		t.mergeSlice(w, stored.list(), old.list(), now.list())
	}
	w.end(start, k)
}

func (t *Tree) mergeFields(w *writer, stored, old, now record) {
	for stored.value != "" || now.value != "" {
		next := stored.name
		if stored.value == "" || now.value != "" && now.name.key < next.key {
			next = now.name
		}
		w.field(t.number(next), func() { t.merge(w, stored.take(next.key), old.take(next.key), now.take(next.key)) })
	}
}

// maxMatched bounds the memory of matching to some tens of megabytes. If more
// elements than this lie between a slice's first change and its last, they are paired by place.
const maxMatched = 1 << 18

// mergeSlice merges each element with the stored one that it came from.
func (t *Tree) mergeSlice(w *writer, stored, old, now list) {
	had, has := old.count(), now.count()
	before, after := commonEnds(old, now, had, has)
	for range before {
		w.node(stored.next())
		old.next()
		now.next()
	}
	had, has = had-before-after, has-before-after

	inPlace := had == has // and only the fields of structs have changed
	place := func(was, is Node, moved bool) {
		inPlace = inPlace && !moved && (was == is || cmp.Or(was, is).Kind() == Struct)
	}
	if max(had, has) > maxMatched {
		for i := range max(had, has) {
			var s, o Node
			if i < had {
				s, o = stored.next(), old.next()
			}
			if i < has {
				n := now.next()
				place(o, n, false)
				t.merge(w, s, o, n)
			}
		}
	} else {
		s, o, n := stored.take(had), old.take(had), now.take(has)
		for i, from := range t.match(o, n) {
			if from == unmatched {
				inPlace = false
				w.node(n[i])
				continue
			}
			place(o[from], n[i], from != i)
			t.merge(w, s[from], o[from], n[i])
		}
	}

	for range after {
		w.node(stored.next())
	}
	// Any that are left were beyond the build's length. They stay until it changes the slice itself.
	for inPlace && stored.more() {
		w.node(stored.next())
	}
}

// commonEnds counts the elements that two lists, of the given lengths, start with and end with alike.
func commonEnds(a, b list, lenA, lenB int) (before, after int) {
	shorter := min(lenA, lenB)
	for a, b := a, b; before < shorter && a.next() == b.next(); {
		before++
	}
	rest := shorter - before
	for range lenA - rest {
		a.next()
	}
	for range lenB - rest {
		b.next()
	}
	for range rest {
		if after++; a.next() != b.next() {
			after = 0
		}
	}
	return before, after
}

func (l *list) take(n int) []Node {
	nodes := make([]Node, n)
	for i := range nodes {
		nodes[i] = l.next()
	}
	return nodes
}
