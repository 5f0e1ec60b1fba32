package export

import (
	"math"
	"slices"
	"strconv"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/core/room/object/tree"
)

// Read returns the objects in a file, for a room with the given definitions that has had the members it knows.
func Read(file []byte, s *schema.Schema, knows func(wire.MemberID) bool) (object.Table, error) {
	scanner, err := newScanner(file)
	if err != nil {
		return object.Table{}, err
	}
	r := &reader{scanner: scanner, schema: s, knows: knows, shapes: shapes{}}
	if r.file(); r.err != nil {
		return object.Table{}, r.err
	}
	return r.table.Convert(s, s, func(object.Usage) error { return nil })
}

type reader struct {
	*scanner
	schema *schema.Schema
	knows  func(wire.MemberID) bool
	shapes shapes
	table  object.Table

	tree       *tree.Tree // of the current object
	depth      int        // of the current value in it
	markedRoot bool       // the object as a whole is marked, and so may be too large to show
}

func (r *reader) file() {
	// A section that was left out is more likely a mistake than a wish to delete every save.
	missing := append([]string{"format", "game"}, sections[:]...)
	r.entries(r.next(), func(key string) {
		missing = slices.DeleteFunc(missing, func(name string) bool { return name == key })
		switch key {
		case "format":
			if v, _ := r.integer(r.next(), tree.Integer).Int(); v != format {
				r.fail("the file has format %d, and this release reads format %d", v, format)
			}
		case "game":
			if name, _ := r.next().(string); schema.Fold(name) != schema.Fold(r.schema.Name) {
				r.fail("the file is of game %q, and the room of game %q", name, r.schema.Name)
			}
		case sections[schema.RoomWide]:
			r.scope(object.Scope{})
		case sections[schema.PerZone]:
			r.entries(r.next(), r.zone)
		case sections[schema.Private]:
			r.entries(r.next(), r.member)
		default:
			r.fail(`an export has only "format", "game", "room", "zones" and "members"`)
		}
	})
	if len(missing) > 0 {
		r.fail("the file has no %q; start from what warren data export writes", missing[0])
	}
}

// number reads a key that is one. It has one spelling, so that no two keys can mean the same.
func (r *reader) number(key, what string, most uint64) uint32 {
	n, err := strconv.ParseUint(key, 10, 32)
	if err != nil || n > most || strconv.FormatUint(n, 10) != key {
		r.fail("%s must be a number from 0 to %d, in plain digits", what, most)
	}
	return uint32(n)
}

func (r *reader) zone(key string) {
	r.scope(object.Scope{Reach: schema.PerZone, ID: r.number(key, "a zone", uint64(wire.FirstEncounter-1))})
}

func (r *reader) member(key string) {
	id := r.number(key, "a member", math.MaxUint32)
	if !r.knows(wire.MemberID(id)) {
		r.fail("the room has never had a member %d", id)
	}
	r.scope(object.Scope{Reach: schema.Private, ID: id})
}

func (r *reader) scope(scope object.Scope) {
	r.entries(r.next(), func(name string) {
		if err := schema.CheckTypeName(name); err != nil {
			r.fail("a type's name %v", err)
		}
		shape := r.shapes.of(r.schema, name, scope.Reach)
		r.entries(r.next(), func(key string) {
			index := r.number(key, "an index", object.MaxIndex)
			if r.object(shape); r.err == nil {
				r.table.Keep(scope, object.Whole{Type: name, Index: int(index), Value: r.tree})
			}
		})
	})
}

func (r *reader) object(s *tree.Shape) {
	r.tree, r.markedRoot = new(tree.Tree), false
	r.tree.Root = r.value(s)
	switch {
	case r.err != nil || r.tree.Root == "":
	case r.tree.Root.Kind() != tree.Struct:
		r.fail("an object must be a struct")
	case s != nil && !r.markedRoot && r.tree.Show(s).Cut:
		r.fail("the object is over the limit of 4 MiB")
	}
}
