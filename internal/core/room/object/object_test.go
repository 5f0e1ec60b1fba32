package object

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

var caves = func() *schema.Schema {
	fields := []schema.Field{{Name: "HP", Type: schema.Int64, Min: "0", Max: "100"}, {Name: "Load", Type: schema.String}}
	s, err := schema.Compile(schema.Game{Name: "caves", Objects: []schema.ObjectDef{
		{Name: "bag", Reach: schema.Private, Fields: fields}, {Name: "crate", Fields: fields},
	}})
	if err != nil {
		panic(err)
	}
	return s
}()

var bag, crate = caves.Objects[0], caves.Objects[1]

func put(t *schema.Object, index int, hp uint64, load int) Edit {
	return Edit{Key: Key{Type: t, Index: index}, Value: Encode(t, schema.Part{Codes: []uint64{hp}, Blobs: []string{strings.Repeat("x", load)}})}
}

func TestAShelfIsAMapInOrderThatItsPagesRebuild(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var shelf Shelf
		model := map[int]Value{}
		set := func(e Edit) {
			if old := shelf.Set(e.Index, e.Value); old != model[e.Index] {
				t.Fatalf("object %d was %q, want %q", e.Index, old, model[e.Index])
			}
			if model[e.Index] = e.Value; e.Value == "" {
				delete(model, e.Index)
			}
		}
		for range rapid.IntRange(1, 8).Draw(t, "runs") {
			first := rapid.SampledFrom([]int{0, 300, 1 << 20, MaxIndex - 2000}).Draw(t, "first")
			step, load := rapid.IntRange(1, 3).Draw(t, "step"), rapid.SampledFrom([]int{-1, 0, 0, 200}).Draw(t, "load")
			for index := first; index <= first+2000; index += step {
				e := put(crate, index, uint64(index%100), max(load, 0))
				if load < 0 {
					e.Value = ""
				}
				set(e)
			}
			shelf.appendPages(nil, wire.MsgPage, crate.Index) // a page must not keep its old message
		}

		copied := Shelves{}
		for _, msg := range shelf.appendPages(nil, wire.MsgPage, crate.Index) {
			if err := copied.ReadPage(msg, caves); err != nil || len(msg) > 2*pageBytes {
				t.Fatalf("a page of %d bytes: %v", len(msg), err)
			}
		}
		var order []int
		for index, v := range copied[crate.Index].All() {
			if order = append(order, index); v != model[index] {
				t.Fatalf("object %d is %q, want %q", index, v, model[index])
			}
		}
		if !slices.Equal(order, slices.Sorted(maps.Keys(model))) || shelf.Len() != len(model) {
			t.Fatalf("the copy has %d objects, the shelf %d, and there should be %d", len(order), shelf.Len(), len(model))
		}
	})
}

func TestACommitPastALimitChangesNothing(t *testing.T) {
	var table Table
	within := func(added Usage) error { return table.Usage().Check(added, false) }
	ada := Standpoint{Member: 1}
	for i := range MaxBytes/MaxCommit - 1 {
		if err := table.Apply(ada, []Edit{put(crate, i, 1, MaxCommit-100)}, within); err != nil {
			t.Fatal(err)
		}
	}
	kept := put(bag, 0, 7, 0)
	_ = table.Apply(ada, []Edit{kept}, within)
	size := table.Size()
	err := table.Apply(ada, []Edit{{Key: Key{Type: bag, Index: Every}}, put(bag, 1, 1, MaxCommit-100), put(crate, 99, 1, 5000), put(crate, 99, 1, 6000)}, within)
	if !errors.Is(err, wire.ErrTooLarge) || table.Size() != size || !table.Holds(ada, []Read{{kept.Key, kept.Value.Digest()}, {Key{Type: crate, Index: 99}, ""}}) {
		t.Errorf("got %v and a size of %d, want ErrTooLarge and the %d from before", err, table.Size(), size)
	}
	if table.Holds(Standpoint{Member: 2}, []Read{{kept.Key, kept.Value.Digest()}}) {
		t.Error("another member has ada's bag")
	}
}

func TestADraftForgetsOnlyWhatIsConfirmed(t *testing.T) {
	var d Draft
	first, wipe, second := put(crate, 1, 1, 0), Edit{Key: Key{Type: crate, Index: Every}}, put(crate, 1, 2, 0)
	for _, e := range []Edit{first, put(crate, 2, 1, 0), wipe, second} {
		d.Add(e)
	}
	d.Confirm([]Edit{first})
	if v, edited := d.Get(first.Key); v != second.Value || !edited {
		t.Errorf("crate 1 is %q, want its second value", v)
	}
	if v, edited := d.Get(Key{Type: crate, Index: 2}); v != "" || !edited {
		t.Errorf("crate 2 is %q, want it cleared", v)
	}
	if d.Confirm([]Edit{put(crate, 2, 1, 0), wipe, second}); len(d.edits) > 0 {
		t.Errorf("the draft still holds %v", d.edits)
	}
}

func plenty(int) error { return nil }

// FuzzMessages demands that whatever is read can be written, and applied.
func FuzzMessages(f *testing.F) {
	edits := []Edit{put(bag, 3, 40, 20), {Key: Key{Type: crate, Index: Every}}, put(crate, MaxIndex, 100, 0)}
	var seed Table
	_ = seed.Apply(Standpoint{}, edits, nil)
	f.Add((&Commit{Round: 1, Number: 1, Reads: []Read{{edits[0].Key, edits[0].Value.Digest()}}, Edits: edits}).Marshal())
	f.Add(MarshalEdits(1, edits))
	f.Add(seed.AppendPages(nil, Scope{})[0])
	f.Add(Rewind{Round: 1, Refusal: wire.ErrGone}.Marshal())
	f.Fuzz(func(t *testing.T, msg []byte) {
		var table Table
		_ = table.readPage(msg, caves, Scope{})
		_, _ = ParseRewind(msg)
		if _, edits, err := ParseEdits(msg, caves); err == nil {
			_ = table.Apply(Standpoint{}, edits, nil)
		}
		if c, err := ParseCommit(msg, caves, plenty); err == nil {
			table.Holds(Standpoint{}, c.Reads)
			_ = seed.Resolve(Standpoint{}, slices.Clone(c.Edits))
			if again, err := ParseCommit(c.Marshal(), caves, plenty); err != nil || !reflect.DeepEqual(again, c) {
				t.Fatalf("%+v reads back as %+v, %v", c, again, err)
			}
		}
	})
}
