package object

import (
	"iter"
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/room/object/tree"
)

// maxShown is how far a change of build may inflate the objects that show. A visitor could otherwise
// leave a million one-bit objects, of a type that takes kilobytes in the real game, and lock that out.
const maxShown = 2 * MaxBytes

// whole ranges over a scope's objects, each in the form that holds all of it. It needs the present definitions.
func (t *Table) whole(scope Scope, s *schema.Schema) iter.Seq[keptObject] {
	return func(yield func(keptObject) bool) {
		for _, typ := range slices.Sorted(maps.Keys(t.scopes[scope])) {
			form := formOf(s.Objects[typ])
			kept := t.kept[scope][schema.Fold(form.name)]
			for index, v := range t.scopes[scope][typ].All() {
				if _, found := findKept(kept, index); !found && !yield(keptObject{form, index, v}) {
					return
				}
			}
		}
		for shelf := range t.kept[scope].all() {
			for index, v := range shelf.All() {
				if !yield(keptObject{shelf.form(), index, v}) {
					return
				}
			}
		}
	}
}

// Convert returns the table as other definitions show it, with all that they cannot show kept. It tells afford
// what the new table takes so far, beyond the values that it shares with this one, and gives up at an error.
func (t *Table) Convert(from, to *schema.Schema, afford func(Usage) error) (Table, error) {
	c := converter{to: to, overflowed: map[*schema.Object]bool{}}
	for _, scope := range t.Scopes() {
		for o := range t.whole(scope, from) {
			c.add(scope, o)
			if err := afford(c.out.usage.Plus(c.shared, -1)); err != nil {
				return Table{}, err
			}
		}
	}
	return c.out, nil
}

type converter struct {
	layouts
	to         *schema.Schema
	out        Table
	shared     Usage                   // what out has of the old table's values
	overflowed map[*schema.Object]bool // the types that have reached maxShown

	lastName string
	lastType *schema.Object
}

// Shows reports whether a build sees the objects that are stored under a name with some reach. Its type of that name may be nil.
func Shows(typ *schema.Object, stored schema.Reach) bool { return typ != nil && typ.Reach == stored }

func (c *converter) add(scope Scope, o keptObject) {
	if o.name != c.lastName {
		c.lastName, c.lastType = o.name, c.to.Object(o.name)
	}
	switch typ := c.lastType; {
	case !Shows(typ, scope.Reach):
	case typ.Definition == o.definition:
		c.share(func() { c.out.set(scope, Edit{Key: Key{Type: typ, Index: o.index}, Value: o.value}) })
		return
	case !c.overflowed[typ] && c.show(scope, typ, o):
		return
	}
	c.share(func() { c.out.keep(scope, o) })
}

func (c *converter) share(add func()) {
	before := c.out.usage
	add()
	c.shared = c.shared.Plus(c.out.usage, 1).Plus(before, -1)
}

// show adds what a type can hold of an object, and reports whether that is all of it.
func (c *converter) show(scope Scope, typ *schema.Object, o keptObject) (whole bool) {
	t, shape := c.tree(o), c.of(typ).shape
	view := t.Show(shape)
	if view.Part != nil {
		v := Encode(typ, *view.Part)
		if len(v) > len(o.value) && c.out.usage.bytes+len(v) > maxShown {
			c.overflowed[typ] = true
			return false
		}
		c.out.set(scope, Edit{Key: Key{Type: typ, Index: o.index}, Value: v})
	}
	return t.Lift(shape, view.Part) == t.Root
}

// A Whole is all that is stored of one object, whichever builds wrote it.
type Whole struct {
	Type  string
	Index int
	Value *tree.Tree
}

// Wholes ranges over a scope's objects, hidden ones included, in order of type and index.
func (t *Table) Wholes(scope Scope, s *schema.Schema) iter.Seq[Whole] {
	return func(yield func(Whole) bool) {
		byType := map[string][]keptObject{}
		for o := range t.whole(scope, s) {
			key := schema.Fold(o.name)
			byType[key] = append(byType[key], o)
		}
		var ls layouts
		for _, key := range slices.Sorted(maps.Keys(byType)) {
			objects := byType[key]
			slices.SortFunc(objects, func(a, b keptObject) int { return a.index - b.index })
			for _, o := range objects {
				if !yield(Whole{objects[0].name, o.index, ls.tree(o)}) {
					return
				}
			}
		}
	}
}

// Keep adds an object, which stays hidden until the table is converted.
func (t *Table) Keep(scope Scope, w Whole) {
	t.keep(scope, keptObject{form{name: w.Type}, w.Index, treeValue(w.Value)})
}
