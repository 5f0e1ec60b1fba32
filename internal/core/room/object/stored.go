package object

import (
	"fmt"
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object/tree"
)

// EntryKept is the type of a journal's entries that hold what the room's present definitions cannot.
const EntryKept = 138

// In place of a page's type, an EntryKept says which of these it is. A heading then has the type's name and its definition,
// as that of a game named "-" with no other type. If the definition is empty, the values of the pages that follow are trees.
const (
	keptHeading = iota // the form of the pages that follow
	keptPage
)

// packFormat is the first byte of what Pack returns. A count of entries follows, and for each its length and, from the
// next whole byte, the entry. Each type's pages come after a heading, so their own type numbers mean nothing.
const packFormat = 1

func (f form) heading() []byte {
	w := wire.Begin(EntryKept)
	w.Golomb(keptHeading, 2)
	w.String(f.name)
	w.String(f.definition)
	return w.Data()
}

// AppendStored appends journal entries with all of a scope's objects: MsgPage and EntryKept.
func (t *Table) AppendStored(entries [][]byte, scope Scope) [][]byte {
	if entries = t.AppendPages(entries, scope); keeps {
		entries = t.appendKept(entries, scope)
	}
	return entries
}

func (t *Table) appendKept(entries [][]byte, scope Scope) [][]byte {
	for s := range t.kept[scope].all() {
		entries = s.appendPages(append(entries, s.form().heading()), EntryKept, keptPage)
	}
	return entries
}

// ReadStored takes in the next of the entries of AppendStored.
func (t *Table) ReadStored(entry []byte, s *schema.Schema, scope Scope) error {
	if !keeps || len(entry) > 0 && entry[0] == wire.MsgPage {
		return t.readPage(entry, s, scope)
	}
	return t.readKept(entry, s, scope)
}

// A heading is a form that has been read and checked.
type heading struct {
	form
	typ *schema.Object // nil for trees
}

// readKept takes in an EntryKept, or a MsgPage as though it were one.
func (t *Table) readKept(entry []byte, s *schema.Schema, scope Scope) error {
	var r bits.Reader
	r.Reset(entry)
	switch kind, which := r.Uint(8), r.Golomb(2); {
	case kind == EntryKept && which == keptHeading:
		return t.reading.read(&r, s)
	case t.reading.name == "" || kind != wire.MsgPage && (kind != EntryKept || which != keptPage):
		return wire.ErrMalformed
	}
	var scratch schema.Part
	return readItems(&r, func() Value {
		if t.reading.typ != nil {
			return readValue(&r, t.reading.typ, &scratch)
		}
		data := r.String(len(entry))
		r.Fail(tree.Check(data))
		return bytesValue(data)
	}, func(index int, v Value) { t.keep(scope, keptObject{t.reading.form, index, v}) })
}

func (h *heading) read(r *bits.Reader, s *schema.Schema) error {
	f := form{r.String(schema.MaxName), r.String(schema.MaxEncoded)}
	r.Fail(schema.CheckTypeName(f.name))
	switch present := s.Object(f.name); {
	case r.Err() != nil:
		return r.Err()
	case f == h.form: // many zones keep one type, and share one copy of its definition
	case present != nil && present.Definition == f.definition:
		*h = heading{formOf(present), present}
	case f.definition == "":
		*h = heading{form: f}
	default:
		l, err := new(layouts).parse(f.definition)
		if err != nil {
			return err
		}
		*h = heading{f, l.Object}
	}
	return nil
}

// Pack returns all of a scope's objects with their definitions, or nil if it has none.
func (t *Table) Pack(scope Scope, s *schema.Schema) []byte {
	if !t.Has(scope) {
		return nil
	}
	var entries [][]byte
	for _, typ := range slices.Sorted(maps.Keys(t.scopes[scope])) {
		entries = t.scopes[scope][typ].appendPages(append(entries, formOf(s.Objects[typ]).heading()), wire.MsgPage, typ)
	}
	entries = t.appendKept(entries, scope) // last, so that a kept form replaces what shows of it
	w := wire.Begin(packFormat)
	w.Golomb(uint64(len(entries)), 2)
	for _, entry := range entries {
		w.Golomb(uint64(len(entry)), 6)
		w.Align()
		w.Raw(entry)
	}
	return w.Data()
}

// Unpack replaces a scope's objects with those that Pack returned, under any definitions. It tells
// afford what they take so far, and changes nothing if that or anything else fails.
func (t *Table) Unpack(scope Scope, s *schema.Schema, data []byte, afford func(Usage) error) error {
	var packed Table
	if err := packed.readPack(scope, s, data, afford); err != nil {
		return err
	}
	out, err := packed.Convert(s, s, func(more Usage) error { return afford(packed.usage.Plus(more, 1)) })
	if err != nil {
		return err
	}
	t.Drop(scope)
	t.usage = t.usage.Plus(out.usage, 1)
	t.scopes, t.kept = insert(t.scopes, out.scopes), insert(t.kept, out.kept)
	return nil
}

func insert[V any](into, from map[Scope]V) map[Scope]V {
	if into == nil {
		return from
	}
	maps.Copy(into, from)
	return into
}

// readPack takes in every object of a pack as a kept one.
func (t *Table) readPack(scope Scope, s *schema.Schema, data []byte, afford func(Usage) error) error {
	if len(data) == 0 {
		return nil
	}
	if data[0] != packFormat {
		return fmt.Errorf("a save has format %d, and this server reads format %d; upgrade the server", data[0], packFormat)
	}
	r := wire.Open(data, packFormat)
	for n := r.Golomb(2); n > 0 && r.Err() == nil; n-- {
		size := min(r.Golomb(6), uint64(len(data)))
		r.Fail(t.readKept(r.Borrow(int(size)), s, scope))
		if err := afford(t.usage); err != nil {
			return err
		}
	}
	if r.Err() != nil {
		return fmt.Errorf("a save cannot be read: %w", r.Err())
	}
	return nil
}
