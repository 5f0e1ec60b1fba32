package object

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object/objecttest"
)

type fataler interface{ Fatal(...any) }

func must(t fataler, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func affordable(Usage) error { return nil }

// build returns a game whose only type of object is a crate.
func build(t fataler, fields ...schema.Field) (*schema.Schema, *schema.Object) {
	s, err := schema.Compile(schema.Game{Name: "caves", Objects: []schema.ObjectDef{{Name: "crate", Fields: fields}}})
	must(t, err)
	return s, s.Objects[0]
}

func converted(t fataler, table *Table, from, to *schema.Schema) *Table {
	out, err := table.Convert(from, to, affordable)
	must(t, err)
	return &out
}

// contents lists all that is stored, whatever form it is in.
func contents(table *Table, s *schema.Schema) (all []string) {
	for _, scope := range table.Scopes() {
		for w := range table.Wholes(scope, s) {
			if w.Value.Root != "" {
				all = append(all, fmt.Sprintf("%v %s %d %q", scope, w.Type, w.Index, w.Value.Marshal()))
			}
		}
	}
	return all
}

func snapshot(table *Table) map[Scope][][]byte {
	entries := map[Scope][][]byte{}
	for _, scope := range table.Scopes() {
		entries[scope] = table.AppendStored(nil, scope)
	}
	return entries
}

func restored(t fataler, table *Table, s *schema.Schema) *Table {
	out := new(Table)
	for scope, entries := range snapshot(table) {
		for _, entry := range entries {
			must(t, out.ReadStored(entry, s, scope))
		}
	}
	return out
}

func drawEdits(t *rapid.T, s *schema.Schema) (edits []Edit) {
	for range rapid.IntRange(0, 4).Draw(t, "edits") {
		e := Edit{Key: Key{Type: rapid.SampledFrom(s.Objects).Draw(t, "type"), Index: rapid.SampledFrom([]int{0, 0, 0, 1, Every}).Draw(t, "index")}}
		if e.Index != Every && rapid.IntRange(0, 5).Draw(t, "zero") < 5 {
			e.Value = Encode(e.Type, objecttest.Part(t, &e.Type.Layout))
		}
		edits = append(edits, e)
	}
	return edits
}

func TestNothingButAnEditChangesWhatIsStored(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table, s, ada := new(Table), caves, Standpoint{Member: 1}
		for range 4 {
			stored, next := contents(table, s), objecttest.Build(t)
			unpacked := new(Table)
			for _, scope := range table.Scopes() {
				must(t, unpacked.Unpack(scope, next, table.Pack(scope, s), affordable))
			}
			table, s = converted(t, table, s, next), next
			if got := contents(table, s); !reflect.DeepEqual(got, stored) {
				t.Fatalf("a visit made %s into %s", stored, got)
			}

			edits, replayed, before, usage := drawEdits(t, s), restored(t, table, s), snapshot(table), table.Usage()
			_ = table.Apply(ada, edits, func(Usage) error { return wire.ErrRefused })
			if !reflect.DeepEqual(snapshot(table), before) || table.Usage() != usage {
				t.Fatal("a refused commit left a trace")
			}
			for _, each := range []*Table{table, replayed, unpacked} {
				must(t, each.Apply(ada, edits, nil))
				if !reflect.DeepEqual(snapshot(each), snapshot(table)) || each.Usage() != table.Usage() {
					t.Fatal("a table that was stored and read again took a commit differently")
				}
			}
		}
		for _, scope := range table.Scopes() {
			table.Drop(scope)
		}
		if table.Usage() != (Usage{}) || table.Size() != 0 {
			t.Fatalf("an empty table takes %+v", table.Usage())
		}
	})
}

// filled returns a table of so many objects, in each of which every number is at its greatest.
func filled(t *testing.T, typ *schema.Object, n int) *Table {
	part := typ.Layout.New()
	for i, lane := range typ.Layout.Lanes {
		part.Codes[i] = lane.Max
	}
	table, v := new(Table), Encode(typ, part)
	for i := range n {
		must(t, table.Apply(Standpoint{}, []Edit{{Key: Key{Type: typ, Index: i}, Value: v}}, nil))
	}
	return table
}

var open = schema.Field{Name: "Open", Type: schema.Bool}

func TestHidingTakesNoMoreMemoryAndOneCommitOnlySoMuch(t *testing.T) {
	fields := []schema.Field{open}
	for i := range schema.MaxFields - 1 {
		fields = append(fields, schema.Field{Name: fmt.Sprint(strings.Repeat("n", 120), i), Type: schema.Bool})
	}
	mod, modded := build(t, fields...)
	game, plain := build(t, open)
	table := filled(t, modded, 2500)
	hidden := converted(t, table, mod, game)
	if got, was := hidden.Usage().Memory(), table.Usage().Memory(); got > 2*was {
		t.Errorf("objects of %d bytes take %d once their long names are hidden", was, got)
	}

	usage := hidden.Usage()
	if err := hidden.Apply(Standpoint{}, []Edit{{Key: Key{Type: plain, Index: Every}}}, nil); !errors.Is(err, wire.ErrTooLarge) || hidden.Usage() != usage {
		t.Errorf("spelling out 80 MB of names gave %v and left %+v, want ErrTooLarge and %+v", err, hidden.Usage(), usage)
	}
}

func TestAVisitorsObjectsCannotInflateWithoutBound(t *testing.T) {
	mod, modded := build(t, open)
	game, _ := build(t, open, schema.Field{Name: "Map", Type: schema.Array, Len: 1 << 17, Elem: &schema.Field{Type: schema.Float64}})
	table := filled(t, modded, 10_000)
	grown := converted(t, table, mod, game)
	if u := grown.Usage(); u.bytes > maxShown || u.bytes < maxShown/2 {
		t.Errorf("the objects that show take %d bytes, want nearly %d", u.bytes, maxShown)
	}
	if back := converted(t, grown, game, mod); back.Usage() != table.Usage() {
		t.Errorf("the visitor left %+v, and comes back to %+v", table.Usage(), back.Usage())
	}
}

func TestWhatIsHiddenHasALimitOfItsOwn(t *testing.T) {
	one := Usage{count: 1, bytes: 1}
	if err := (Usage{kept: MaxCount, keptBytes: 2 * MaxBytes}).Plus(one, 1).Check(one, false); err != nil {
		t.Errorf("a room that another build has filled: %v", err)
	}
	if err := (Usage{keptBytes: keptTimes*MaxBytes + 1}).Check(one, false); !errors.Is(err, wire.ErrTooLarge) {
		t.Errorf("a room that keeps over 256 MiB: %v", err)
	}
}

func TestAnUnpackThatFailsChangesNothing(t *testing.T) {
	var table, other Table
	must(t, table.Apply(Standpoint{}, []Edit{put(crate, 1, 1, 1)}, nil))
	must(t, other.Apply(Standpoint{}, []Edit{put(crate, 2, 2, 2)}, nil))
	before, data := table.Pack(Scope{}, caves), other.Pack(Scope{}, caves)
	for want, err := range map[string]error{
		"cannot be read":     table.Unpack(Scope{}, caves, data[:len(data)-1], affordable),
		"upgrade the server": table.Unpack(Scope{}, caves, []byte{packFormat + 1}, affordable),
		"no memory":          table.Unpack(Scope{}, caves, data, func(Usage) error { return errors.New("no memory") }),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if !bytes.Equal(table.Pack(Scope{}, caves), before) || table.Pack(Scope{Reach: schema.Private}, caves) != nil {
		t.Error("the table has changed")
	}
}

// The pack has an object that shows, the same as another build wrote it, and a tree.
func TestAPackOfFormat1StillReads(t *testing.T) {
	first, was := build(t, open, schema.Field{Name: "Gold", Type: schema.Uint8})
	second, is := build(t, open)
	table := converted(t, filled(t, was, 2), first, second)
	must(t, table.Apply(Standpoint{}, []Edit{{Key: Key{Type: is, Index: 1}}}, nil))

	data, err := hex.DecodeString("0155708a9ac6e4c2e8cab80c96ddac6e4c2e8cb1713dc195ba408a1890600080908a9ac6e4c2e8cb00a08ab060204c04111dbdb193" +
		"10008bfc04ba8a9ac6e4c2e8cae80c96ddac6e4c2e8cb1b11dbdb1934b89ee0cadd2008c8ab06000ff80")
	must(t, err)
	read := new(Table)
	must(t, read.Unpack(Scope{}, first, data, affordable))
	if got, want := contents(read, first), contents(table, second); !reflect.DeepEqual(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

// FuzzUnpack demands that whatever is read can be changed, and packed again.
func FuzzUnpack(f *testing.F) {
	other, typ := build(f, schema.Field{Name: "HP", Type: schema.Uint8})
	seed := new(Table)
	must(f, seed.Apply(Standpoint{}, []Edit{put(crate, 1, 1, 1), put(crate, 2, 2, 2)}, nil))
	seed = converted(f, seed, caves, other)
	must(f, seed.Apply(Standpoint{}, []Edit{{Key: Key{Type: typ, Index: 1}}}, nil))
	f.Add(seed.Pack(Scope{}, other))
	f.Fuzz(func(t *testing.T, data []byte) {
		var table, again Table
		if table.Unpack(Scope{}, other, data, affordable) != nil {
			return
		}
		must(t, table.Apply(Standpoint{}, []Edit{{Key: Key{Type: typ, Index: Every}}}, nil))
		must(t, again.Unpack(Scope{}, other, table.Pack(Scope{}, other), affordable))
		if again.Usage() != table.Usage() {
			t.Fatalf("%+v was packed, and %+v unpacked", table.Usage(), again.Usage())
		}
	})
}
