package object

import (
	"cmp"
	"iter"
	"maps"
	"runtime"
	"slices"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object/tree"
)

// keeps is false in a browser, to leave kept forms out of its download.
// The only rooms hosted there are offline ones, which never meet a second build.
const keeps = runtime.GOOS != "js"

// A form says how some kept objects are held. An object stays in the layout of the build that wrote
// it until another build changes it, and only then becomes a tree. So hiding it takes no more
// memory than it had, and whatever a tree adds is charged to a commit, which can be refused.
type form struct {
	name       string // of their type
	definition string // of that layout, or "" for trees
}

func formOf(t *schema.Object) form { return form{t.Name, t.Definition} }

// A keptShelf holds the whole values of objects that the present definitions cannot show whole.
type keptShelf struct {
	Shelf
	name string
}

func (s *keptShelf) form() form { return form{s.name, s.definition} }

// keptShelves are one scope's, by the folded name of their type and then in order
// of definition. None is empty, and an object is on one at most.
type keptShelves map[string][]*keptShelf

func (ks keptShelves) all() iter.Seq[*keptShelf] {
	return func(yield func(*keptShelf) bool) {
		for _, key := range slices.Sorted(maps.Keys(ks)) {
			for _, s := range ks[key] {
				if !yield(s) {
					return
				}
			}
		}
	}
}

// A keptObject is one object's whole value.
type keptObject struct {
	form
	index int
	value Value
}

func findKept(shelves []*keptShelf, index int) (o keptObject, found bool) {
	for _, s := range shelves {
		if v := s.Get(index); v != "" {
			return keptObject{s.form(), index, v}, true
		}
	}
	return o, false
}

// keep gives an object a kept form in place of any that it has, or none if the value is zero.
func (t *Table) keep(scope Scope, o keptObject) {
	key := schema.Fold(o.name)
	shelves := t.kept[scope][key]
	if old, found := findKept(shelves, o.index); found && old.definition != o.definition {
		old.value = ""
		shelves = t.shelve(shelves, old)
	}
	shelves = t.shelve(shelves, o)

	if t.kept == nil {
		t.kept = map[Scope]keptShelves{}
	}
	if t.kept[scope] == nil {
		t.kept[scope] = keptShelves{}
	}
	if t.kept[scope][key] = shelves; len(shelves) == 0 {
		delete(t.kept[scope], key)
	}
	if len(t.kept[scope]) == 0 {
		delete(t.kept, scope)
	}
}

// shelve sets an object on the one of a type's shelves that has its form, and keeps the counts right.
func (t *Table) shelve(shelves []*keptShelf, o keptObject) []*keptShelf {
	i, found := slices.BinarySearchFunc(shelves, o.definition, func(s *keptShelf, definition string) int { return cmp.Compare(s.definition, definition) })
	if found {
		t.usage = t.usage.Plus(shelves[i].usage(), -1)
	} else {
		shelves = slices.Insert(shelves, i, &keptShelf{Shelf{definition: o.definition}, o.name})
	}
	s := shelves[i]
	if s.Set(o.index, o.value); s.count == 0 {
		return slices.Delete(shelves, i, i+1)
	}
	t.usage = t.usage.Plus(s.usage(), 1)
	return shelves
}

// treeValue returns a tree as a shelf holds it: a Value whose only field is its bytes.
func treeValue(t *tree.Tree) Value {
	if t.Root == "" {
		return ""
	}
	return bytesValue(t.Marshal())
}

func bytesValue(data string) Value {
	var w bits.Writer
	w.String(data)
	w.Bool(true)
	return Value(w.Data())
}

// layouts compiles the definitions that values are stored with, and remembers them for the length of one job.
type layouts struct {
	known  map[string]*layout // by definition
	memory int
}

type layout struct {
	*schema.Object
	shape *tree.Shape
}

// maxLayouts is the memory that a job may hold in definitions, however many builds have been in a room.
const maxLayouts = 16 << 20

// of returns the layout of a type that is compiled already.
func (ls *layouts) of(t *schema.Object) *layout {
	if ls.known == nil {
		ls.known = map[string]*layout{}
	}
	if ls.known[t.Definition] == nil {
		ls.known[t.Definition] = &layout{t, tree.ShapeOf(t)}
	}
	return ls.known[t.Definition]
}

func (ls *layouts) parse(definition string) (*layout, error) {
	if l := ls.known[definition]; l != nil {
		return l, nil
	}
	s, err := schema.Parse([]byte(definition))
	if err != nil {
		return nil, err
	}
	if len(s.Objects) != 1 || s.Objects[0].Definition != definition {
		return nil, wire.ErrMalformed
	}
	if ls.memory += s.Memory(); ls.memory > maxLayouts {
		*ls = layouts{memory: s.Memory()}
	}
	return ls.of(s.Objects[0]), nil
}

// part returns a value's fields, or nil if it is zero.
func (l *layout) part(v Value) *schema.Part {
	if v == "" {
		return nil
	}
	p := new(schema.Part)
	v.Decode(l.Object, p)
	return p
}

// tree returns a value of the table's as a tree, whatever its form.
func (ls *layouts) tree(o keptObject) *tree.Tree {
	if o.definition == "" {
		var r bits.Reader
		r.ResetString(string(o.value))
		return tree.Open(r.String(len(o.value)))
	}
	l, _ := ls.parse(o.definition) // it was checked on its way into the table
	t := new(tree.Tree)
	t.Root = t.Lift(l.shape, l.part(o.value))
	return t
}

// maxKeptGrowth bounds what one commit adds to kept forms before anyone is asked whether it may.
const maxKeptGrowth = MaxBytes

// A merger makes one commit's changes in the kept forms of the objects that it edits.
type merger struct {
	layouts
	table    *Table
	limit    int // on the table's keptBytes
	replaced []replaced
}

type replaced struct {
	scope Scope
	keptObject
}

// merge takes an edit that has yet to be applied to the objects that show.
func (m *merger) merge(scope Scope, e Edit) error {
	if !keeps || m.table.kept[scope] == nil {
		return nil
	}
	key, shown := schema.Fold(e.Type.Name), m.table.scopes[scope][e.Type.Index]
	if e.Index != Every {
		return m.mergeOne(scope, key, e, shown.Get(e.Index))
	}
	for index, old := range shown.All() {
		if err := m.mergeOne(scope, key, Edit{Key: Key{Type: e.Type, Index: index}}, old); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) mergeOne(scope Scope, key string, e Edit, old Value) error {
	was, found := findKept(m.table.kept[scope][key], e.Index)
	if !found || old == e.Value {
		return nil
	}
	t, l := m.tree(was), m.of(e.Type)
	now := keptObject{form: form{name: e.Type.Name}, index: e.Index}
	if t.Merge(l.shape, l.part(old), l.part(e.Value)) {
		now.value = treeValue(t)
	}
	m.table.keep(scope, now)
	m.replaced = append(m.replaced, replaced{scope, was})
	if m.table.usage.keptBytes > m.limit {
		return wire.Errorf(wire.ErrTooLarge, "the commit would add over 64 MiB to what the room keeps for other versions of the game; edit fewer objects at a time")
	}
	return nil
}

func (m *merger) undo() {
	for _, r := range slices.Backward(m.replaced) {
		m.table.keep(r.scope, r.keptObject)
	}
}
