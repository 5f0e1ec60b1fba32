package tree

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/room/object/objecttest"
)

func typeOf(t testing.TB, fields ...schema.Field) *schema.Object {
	t.Helper()
	s, err := schema.Compile(schema.Game{Name: "g", Objects: []schema.ObjectDef{{Name: "o", Fields: fields}}})
	if err != nil {
		t.Fatal(err)
	}
	return s.Objects[0]
}

func treeOf(fields ...Field) *Tree {
	t := new(Tree)
	t.Root = t.NewStruct(fields)
	return t
}

func integer(v int64) Node { return NewInt(Integer, uint64(v), v < 0) }

func list3(k Kind, a, b, c int64) Node { return NewList(k, []Node{integer(a), integer(b), integer(c)}) }

func TestWhatAFieldShowsAs(t *testing.T) {
	type field = schema.Field
	digit, wide := field{Type: schema.Int8, Min: "1", Max: "9"}, field{Type: schema.Int64}
	text := NewText(String, "añb")
	for name, c := range map[string]struct {
		stored Node
		as     field
		want   Node
	}{
		"above its range":     {integer(2000), digit, integer(9)},
		"below its range":     {integer(math.MinInt64), digit, integer(1)},
		"beyond an int64":     {NewInt(Integer, math.MaxUint64, false), wide, integer(math.MaxInt64)},
		"between two steps":   {NewFloats(Float, 0.3), field{Type: schema.Float64, Step: "1/4"}, NewFloats(Float, 0.25)},
		"infinite":            {NewFloats(Float, math.Inf(1)), field{Type: schema.Float32, Max: "8"}, NewFloats(Float, 8)},
		"a vector":            {NewFloats(Vec2, -3, 3), field{Type: schema.Vec2, Min: "0"}, NewFloats(Vec2, 0, 3)},
		"of another type":     {text, wide, ""},
		"an integer as float": {integer(5), field{Type: schema.Float64}, ""},
		"a long string":       {text, field{Type: schema.String, Len: 2}, NewText(String, "a")},
		"a long slice":        {list3(Slice, 1, 2, 300), field{Type: schema.Slice, Len: 2, Elem: &wide}, NewText(Slice, "\x01\x02")},
		"narrowed to bytes":   {list3(Slice, -1, 2, 300), field{Type: schema.Slice, Elem: &field{Type: schema.Uint8}}, list3(Slice, 0, 2, 255)},
		"other elements":      {list3(Slice, 1, 2, 3), field{Type: schema.Slice, Elem: &field{Type: schema.String}}, ""},
		"a short array":       {NewList(Array, []Node{integer(5)}), field{Type: schema.Array, Len: 3, Elem: &digit}, list3(Array, 5, 1, 1)},
	} {
		c.as.Name = "v_"
		tree, shape := treeOf(Field{"V", c.stored}), ShapeOf(typeOf(t, c.as))
		if got, want := tree.Lift(shape, tree.Show(shape).Part), tree.NewStruct([]Field{{"V", c.want}}); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestAViewFitsInAnObject(t *testing.T) {
	data := schema.Field{Name: "Data", Type: schema.String}
	pad := schema.Field{Name: "Pad", Type: schema.Array, Len: 1 << 20, Elem: &schema.Field{Type: schema.Uint8}}
	sliceOf := func(fields ...schema.Field) schema.Field {
		return schema.Field{Name: "Items", Type: schema.Slice, Elem: &schema.Field{Type: schema.Struct, Fields: fields}}
	}
	full := treeOf(Field{"Data", NewText(String, strings.Repeat("a", schema.MaxEvent))})
	five := treeOf(Field{"Items", NewList(Slice, make([]Node, 5))})
	quarters := new(Tree)
	quarter := quarters.NewStruct([]Field{{"Data", NewText(String, strings.Repeat("a", schema.MaxEvent/4))}})
	quarters.Root = quarters.NewStruct([]Field{{"Items", NewList(Slice, []Node{quarter, quarter, quarter, quarter})}})

	for name, c := range map[string]struct {
		tree *Tree
		typ  *schema.Object
		cut  bool
	}{
		"a string that just fits":  {full, typeOf(t, data), false},
		"a string beside padding":  {full, typeOf(t, data, pad), true},
		"elements that just fit":   {quarters, typeOf(t, sliceOf(data)), false},
		"elements that have grown": {five, typeOf(t, sliceOf(pad)), true},
	} {
		view := c.tree.Show(ShapeOf(c.typ))
		if size := c.typ.Layout.Size(*view.Part); view.Cut != c.cut || size != schema.MaxEvent || c.typ.Check(*view.Part) != nil {
			t.Errorf("%s: the view takes %d bytes and is cut: %v; want 4 MiB and %v", name, size, view.Cut, c.cut)
		}
	}
}

func TestABuildIsShownWhatItWrote(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree := new(Tree)
		for range 3 {
			typ := objecttest.Build(t).Objects[0]
			shape, now := ShapeOf(typ), objecttest.Part(t, &typ.Layout)
			old, before := tree.Show(shape).Part, tree.Root
			if tree.Merge(shape, old, old); tree.Root != before {
				t.Fatalf("no change made %q into %q", before, tree.Root)
			}
			tree.Merge(shape, old, &now)
			if tree.Root != "" {
				if err := Check(tree.Marshal()); err != nil {
					t.Fatal(err)
				}
				tree = Open(tree.Marshal())
			}
			if got := tree.Show(shape).Part; got == nil && tree.Lift(shape, &now) != "" || got != nil && !got.Equal(now) {
				t.Fatalf("the build wrote %v, and is shown %v", now, got)
			}
		}
	})
}

// bag returns a slice of the items in a text such as "sword:1:fire potion:5", which
// gives each its name, its count and perhaps a charm. A name may be a number.
func (t *Tree) bag(text string) Node {
	var items []Node
	for item := range strings.FieldsSeq(text) {
		var fields []Field
		for i, word := range strings.Split(item, ":") {
			value, n := NewText(String, word), int64(0)
			if _, err := fmt.Sscan(word, &n); err == nil {
				value = integer(n)
			}
			fields = append(fields, Field{[]string{"Name", "Count", "Charm"}[i], value})
		}
		items = append(items, t.NewStruct(fields))
	}
	return NewList(Slice, items)
}

func TestHiddenFieldsStayWithTheirElements(t *testing.T) {
	const stored, shown = "axe:1:fire bow:2:ice cap:3:luck", "axe:1 bow:2 cap:3"
	for name, c := range map[string][4]string{
		"removed":             {stored, shown, "axe:1 cap:3", "axe:1:fire cap:3:luck"},
		"inserted":            {stored, shown, "gem:1 axe:1 bow:2 cap:3", "gem:1 " + stored},
		"reordered":           {stored, shown, "cap:3 axe:1 bow:2", "cap:3:luck axe:1:fire bow:2:ice"},
		"changed":             {stored, shown, "axe:2 bow:3 cap:4", "axe:2:fire bow:3:ice cap:4:luck"},
		"renamed":             {stored, shown, "axe:1 rod:9 cap:3", "axe:1:fire rod:9:ice cap:3:luck"},
		"removed and changed": {stored, shown, "bow:1 cap:7", "bow:1:ice cap:7:luck"},
		"moved and changed":   {stored, shown, "bow:2 cap:3 axe:9", "bow:2:ice cap:3:luck axe:9:fire"},
		"one for another":     {stored, shown, "bow:2 cap:3 gem:1", "bow:2:ice cap:3:luck gem:1"},
		"swapped and sorted":  {stored, shown, "gem:7 cap:3 bow:2", "gem:7 cap:3:luck bow:2:ice"},
		"emptied":             {stored, shown, "", ""},
		"by number":           {"11:5:fire 12:6:ice 13:7:luck", "11:5 12:6 13:7", "13:1 12:2", "13:1:luck 12:2:ice"},
		"twins":               {"axe:1:fire axe:1:ice axe:1:luck", "axe:1 axe:1 axe:1", "axe:2 axe:1 axe:3", "axe:2:fire axe:1:ice axe:3:luck"},
		"cut, and changed":    {stored, "axe:1 bow:2", "axe:5 bow:2", "axe:5:fire bow:2:ice cap:3:luck"},
		"cut, and reordered":  {stored, "axe:1 bow:2", "bow:2 axe:1", "bow:2:ice axe:1:fire"},
	} {
		tree := new(Tree)
		tree.Root = tree.bag(c[0])
		if tree.change(tree.bag(c[1]), tree.bag(c[2])); tree.Root != tree.bag(c[3]) {
			t.Errorf("%s: got %q, want %s", name, tree.Root, c[3])
		}
	}
}

func TestAVeryLongSliceIsMergedToo(t *testing.T) {
	numbers := func(first int64, middle Node, last ...Node) Node {
		elems := []Node{integer(first)}
		for range maxMatched {
			elems = append(elems, middle)
		}
		return NewList(Slice, append(elems, last...))
	}
	tree := &Tree{Root: numbers(1, integer(2000), integer(1))}
	tree.change(numbers(1, integer(9), integer(1)), numbers(2, integer(9), integer(2), integer(3)))
	if tree.Root != numbers(2, integer(2000), integer(2), integer(3)) {
		t.Error("the elements that did not change are not as they were stored")
	}
}

func TestAListDoesNotRepeatNames(t *testing.T) {
	tree, items := new(Tree), make([]Node, 1000)
	for i := range items {
		items[i] = tree.NewStruct([]Field{{strings.Repeat("n", schema.MaxName), True}})
	}
	tree.Root = tree.NewStruct([]Field{{"Items", NewList(Slice, items)}})
	if size := len(tree.Marshal()); size > 3*len(items)+200 {
		t.Errorf("1,000 bools take %d bytes", size)
	}
}

// FuzzOpen demands that whatever passes Check can be shown and changed.
func FuzzOpen(f *testing.F) {
	seed := new(Tree)
	seed.Root = seed.NewStruct([]Field{{"A", seed.bag("axe:1:fire bow:-2")}, {"B", NewFloats(Vec2, 1, 2)}, {"C", list3(Array, 1, 0, 3)}})
	f.Add(seed.Marshal())
	count := schema.Field{Name: "Count", Type: schema.Uint8}
	typ := typeOf(f,
		schema.Field{Name: "A", Type: schema.Slice, Elem: &schema.Field{Type: schema.Struct, Fields: []schema.Field{count}}},
		schema.Field{Name: "B", Type: schema.Vec2}, schema.Field{Name: "C", Type: schema.Array, Len: 2, Elem: &count},
		schema.Field{Name: "D", Type: schema.Quat}, schema.Field{Name: "E", Type: schema.Bool})
	shape := ShapeOf(typ)
	f.Fuzz(func(t *testing.T, data string) {
		if Check(data) != nil {
			return
		}
		tree := Open(data)
		if tree.Merge(shape, tree.Show(shape).Part, nil); tree.Show(shape).Part != nil {
			t.Errorf("%q still shows once it is made zero", data)
		}
	})
}
