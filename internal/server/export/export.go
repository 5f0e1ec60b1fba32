// Package export writes a room's objects, or a player's, as JSON that people can read and mend, and reads that back.
//
// A value that the room's definitions can hold is written plainly, and held to them when it is
// read, so that a slip of the hand is caught. Any other is marked with its own type, as in
// {"stored integer": 5000}. docs/operating/storage.md describes the form. Opening the room is left to the caller.
package export

import (
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/core/room/object/tree"
)

// format is the version of the file.
const format = 1

// sections are the file's keys for the objects of each reach that a room keeps. PerPlayer objects are never a room's.
var sections = [...]string{"room", "zones", "members"}

// markPrefix starts the only key of a marked value. No field's name has a space.
const markPrefix = "stored "

func anyUsage(object.Usage) error { return nil }

// A mark says what a value is, without the help of definitions.
type mark struct {
	kind   tree.Kind
	base64 bool
}

var marks = map[mark]string{
	{kind: tree.Bool}:     "bool",
	{kind: tree.Integer}:  "integer",
	{kind: tree.Float}:    "float",
	{kind: tree.Vec2}:     "vec2",
	{kind: tree.Vec3}:     "vec3",
	{kind: tree.Rect}:     "rect",
	{kind: tree.Rotation}: "quat code",
	{kind: tree.String}:   "string",
	{tree.String, true}:   "string in base64",
	{tree.Token, true}:    "token",
	{kind: tree.Array}:    "array",
	{kind: tree.Slice}:    "slice",
	{tree.Slice, true}:    "bytes",
	{kind: tree.Struct}:   "struct",
}

// plainMark returns how a field's values are written when they have no mark.
func plainMark(s *tree.Shape) mark { return mark{s.Kind, s.Kind == tree.Token || s.IsBytes()} }

// elemOf returns the shape of a list's elements, or nil if the definitions have no such list.
func elemOf(s *tree.Shape, k tree.Kind) *tree.Shape {
	if s == nil || s.Kind != k {
		return nil
	}
	return s.Elem
}

// shapes remembers those of a room's types.
type shapes map[*schema.Object]*tree.Shape

// of returns a type's, or nil if the definitions have none with that name and reach.
func (known shapes) of(s *schema.Schema, name string, reach schema.Reach) *tree.Shape {
	t := s.Object(name)
	if t == nil || t.Reach != reach {
		return nil
	}
	if known[t] == nil {
		known[t] = tree.ShapeOf(t)
	}
	return known[t]
}
