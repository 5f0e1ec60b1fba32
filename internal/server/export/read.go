package export

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/core/room/object/tree"
	"github.com/warren/warren/internal/jsonscan"
)

// Read returns the objects in a file, for a room with the given definitions that has had the members it knows.
func Read(file []byte, s *schema.Schema, knows func(wire.MemberID) bool) (object.Table, error) {
	return read(file, s, knows, (*reader).room)
}

func read(file []byte, s *schema.Schema, knows func(wire.MemberID) bool, all func(*reader)) (object.Table, error) {
	scanner, err := jsonscan.New(file)
	if err != nil {
		return object.Table{}, err
	}
	r := &reader{Scanner: scanner, schema: s, knows: knows, shapes: shapes{}}
	if all(r); r.Err() != nil {
		return object.Table{}, r.Err()
	}
	return r.table.Convert(s, s, anyUsage)
}

type reader struct {
	*jsonscan.Scanner
	schema *schema.Schema
	knows  func(wire.MemberID) bool
	shapes shapes
	table  object.Table

	tree       *tree.Tree // of the current object
	depth      int        // of the current value in it
	markedRoot bool       // the object as a whole is marked, and so may be too large to show
}

// top reads a file that a command wrote. It calls section for each of its keys beyond those that every file has.
func (r *reader) top(command string, sections []string, section func(key string)) {
	keys := append([]string{"format", "game"}, sections...)
	// A section that was left out is more likely a mistake than a wish to delete every save.
	missing := slices.Clone(keys)
	r.Entries(r.Next(), func(key string) {
		missing = slices.DeleteFunc(missing, func(name string) bool { return name == key })
		switch last := len(keys) - 1; {
		case key == "format":
			if v, _ := r.integer(r.Next(), tree.Integer).Int(); v != format {
				r.Fail("the file has format %d, and this release reads format %d", v, format)
			}
		case key == "game":
			if name, _ := r.Next().(string); schema.Fold(name) != schema.Fold(r.schema.Name) {
				r.Fail("the file is of game %q, and cannot be imported into game %q", name, r.schema.Name)
			}
		case slices.Contains(sections, key):
			section(key)
		default:
			r.Fail(`an export has only "%s" and "%s"`, strings.Join(keys[:last], `", "`), keys[last])
		}
	})
	if len(missing) > 0 {
		r.Fail("the file has no %q; start from what %s writes", missing[0], command)
	}
}

func (r *reader) room() {
	r.top("warren data export", sections[:], func(key string) {
		switch key {
		case sections[schema.RoomWide]:
			r.scope(object.Scope{})
		case sections[schema.PerZone]:
			r.Entries(r.Next(), r.zone)
		case sections[schema.Private]:
			r.Entries(r.Next(), r.member)
		}
	})
}

// number reads a key that is one. It has one spelling, so that no two keys can mean the same.
func (r *reader) number(key, what string, most uint64) uint32 {
	n, err := strconv.ParseUint(key, 10, 32)
	if err != nil || n > most || strconv.FormatUint(n, 10) != key {
		r.Fail("%s must be a number from 0 to %d, in plain digits", what, most)
	}
	return uint32(n)
}

func (r *reader) zone(key string) {
	r.scope(object.Scope{Reach: schema.PerZone, ID: r.number(key, "a zone", uint64(wire.FirstEncounter-1))})
}

func (r *reader) member(key string) {
	id := r.number(key, "a member", math.MaxUint32)
	if !r.knows(wire.MemberID(id)) {
		r.Fail("the room has never had a member %d", id)
	}
	r.scope(object.Scope{Reach: schema.Private, ID: id})
}

func (r *reader) scope(scope object.Scope) {
	r.Entries(r.Next(), func(name string) {
		if err := schema.CheckTypeName(name); err != nil {
			r.Fail("a type's name %v", err)
		}
		shape := r.shapes.of(r.schema, name, scope.Reach)
		r.Entries(r.Next(), func(key string) {
			index := r.number(key, "an index", object.MaxIndex)
			if r.object(shape); r.Err() == nil {
				r.table.Keep(scope, object.Whole{Type: name, Index: int(index), Value: r.tree})
			}
		})
	})
}

func (r *reader) object(s *tree.Shape) {
	r.tree, r.markedRoot = new(tree.Tree), false
	r.tree.Root = r.value(s)
	switch {
	case r.Err() != nil || r.tree.Root == "":
	case r.tree.Root.Kind() != tree.Struct:
		r.Fail("an object must be a struct")
	case s != nil && !r.markedRoot && r.tree.Show(s).Cut:
		r.Fail("the object is over the limit of 4 MiB")
	}
}
