// Package structs maps Go types to definitions, and Go values to flat ones and back.
//
// It owns struct tags, reflection and deep copies. What a definition means, and
// whether it is allowed, is left to package schema. Each type is worked out
// once into a plan of offsets, which any goroutines may then share.
package structs

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Shapes names package warren's geometry types, which this package cannot import.
type Shapes struct{ Vec2, Vec3, Quat, Rect reflect.Type }

// of returns the type of field that t is, or "" if it is none of the shapes.
func (s Shapes) of(t reflect.Type) schema.Type {
	switch t {
	case s.Vec2:
		return schema.Vec2
	case s.Vec3:
		return schema.Vec3
	case s.Quat:
		return schema.Quat
	case s.Rect:
		return schema.Rect
	}
	return ""
}

// libraryTypes gives what a file of definitions calls Warren's other types, by their place in its module.
var libraryTypes = map[string]string{
	".MemberID": "memberId", ".EntityID": "entityId", "/orders.UnitID": "unitId", "/orders.Units": "units",
	".ZoneID": "zoneId", "/fixed.Num": "fixed", "/fixed.Vec2": "fixedVec2",
}

// source returns the nameless Source of a field of type t.
func (s Shapes) source(t reflect.Type) *schema.Source {
	var library string
	if s.Vec2 != nil {
		library = libraryTypes[strings.TrimPrefix(t.PkgPath()+"."+t.Name(), s.Vec2.PkgPath())]
	}
	switch {
	case library != "":
		return &schema.Source{Type: schema.Library + library}
	case isToken(t) || t.Kind() == reflect.Struct && s.of(t) == "":
		name, _, _ := strings.Cut(t.Name(), "[") // and its type arguments
		return &schema.Source{Type: name}
	case t.Kind() == reflect.Int:
		return &schema.Source{Type: schema.Library + "int"}
	}
	return new(schema.Source)
}

// tokenField names the one field of a type that is itself a token.
const tokenField = "value"

// scalars gives int and uint 64 bits everywhere, so that all platforms agree.
var scalars = map[reflect.Kind]schema.Type{
	reflect.Bool: schema.Bool, reflect.String: schema.String,
	reflect.Float32: schema.Float32, reflect.Float64: schema.Float64,
	reflect.Int8: schema.Int8, reflect.Int16: schema.Int16, reflect.Int32: schema.Int32,
	reflect.Int64: schema.Int64, reflect.Int: schema.Int64,
	reflect.Uint8: schema.Uint8, reflect.Uint16: schema.Uint16, reflect.Uint32: schema.Uint32,
	reflect.Uint64: schema.Uint64, reflect.Uint: schema.Uint64,
}

func isToken(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[bitpack.Token]())
}

// isHalfToken reports whether t, which is not a token, was surely meant to be one.
func isHalfToken(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	return p.Implements(reflect.TypeFor[interface{ WriteBits(*bitpack.Writer) }]()) ||
		p.Implements(reflect.TypeFor[interface{ ReadBits(*bitpack.Reader) }]())
}

// Describe returns the fields of t, a struct or a token, which the game calls
// name. An error is an ErrSchema that names the field.
func Describe(name string, t reflect.Type, s Shapes) ([]schema.Field, error) {
	if isToken(t) {
		return []schema.Field{{Name: tokenField, Type: schema.Token, Source: s.source(t)}}, nil
	}
	if t.Kind() != reflect.Struct {
		return nil, refuse(name, "type %s is not a struct or a bitpack.Token", t)
	}
	d := describer{shapes: s}
	root, err := d.container(name, t, tag{})
	if err == nil {
		err = schema.CheckFields(name, root.Fields)
	}
	if err != nil {
		return nil, err
	}
	return root.Fields, nil
}

func refuse(path, format string, args ...any) error {
	return wire.Errorf(wire.ErrSchema, "%s: %s", path, fmt.Sprintf(format, args...))
}

type describer struct {
	shapes Shapes
	within []reflect.Type // the containers around the current field
	nodes  int
}

func (d *describer) fields(path string, t reflect.Type) (fields []schema.Field, err error) {
	for sf := range t.Fields() {
		at := path + "." + sf.Name
		tag, err := parseTag(sf)
		switch {
		case err != nil:
			return nil, refuse(at, "%v", err)
		case tag.skip:
			continue
		case !sf.IsExported() && (!sf.Anonymous || sf.Type.Kind() != reflect.Struct):
			return nil, refuse(at, "the field is not exported; export it, or tag it `warren:\"-\"` to leave it out")
		}
		f, err := d.field(at, sf.Type, tag)
		if err != nil {
			return nil, err
		}
		f.Name, f.Role, f.Plane, f.Speed = tag.name, tag.role, tag.plane, tag.speed
		f.Source = d.shapes.source(sf.Type)
		f.Source.Name = sf.Name
		fields = append(fields, f)
	}
	return fields, nil
}

// field describes a value of type t with the tag's ranges and lengths.
func (d *describer) field(path string, t reflect.Type, tag tag) (f schema.Field, err error) {
	if d.nodes++; d.nodes > schema.MaxNodes {
		return f, refuse(path, "the type has more than the limit of %d fields in all", schema.MaxNodes)
	}
	switch kind := t.Kind(); {
	case tag.each != nil && (isToken(t) || kind != reflect.Array && kind != reflect.Slice):
		return f, refuse(path, "each is for arrays and slices, not for type %s", t)
	case isToken(t):
		return tag.on(schema.Token), nil
	case d.shapes.of(t) != "":
		return tag.on(d.shapes.of(t)), nil
	case kind == reflect.String:
		length, err := tag.takeLength()
		if err != nil {
			return f, refuse(path, "%v", err)
		}
		f = tag.on(schema.String)
		f.Len = length
		return f, nil
	case scalars[kind] != "":
		return tag.on(scalars[kind]), nil
	case kind == reflect.Struct || kind == reflect.Array || kind == reflect.Slice:
		return d.container(path, t, tag)
	}
	return f, refuse(path, "type %s cannot be sent; use a slice or a bitpack.Token, or tag the field `warren:\"-\"`", t)
}

func (d *describer) container(path string, t reflect.Type, tag tag) (f schema.Field, err error) {
	if isHalfToken(t) {
		return f, refuse(path, "type %s needs both WriteBits and ReadBits to be a bitpack.Token", t)
	}
	if slices.Contains(d.within, t) {
		return f, refuse(path, "type %s is recursive; make it a bitpack.Token", t)
	}
	d.within = append(d.within, t)
	defer func() { d.within = d.within[:len(d.within)-1] }()

	switch t.Kind() {
	case reflect.Struct:
		f = tag.on(schema.Struct)
		f.Fields, err = d.fields(path, t)
		return f, err
	case reflect.Array:
		f.Type, f.Len = schema.Array, t.Len()
	default:
		f.Type = schema.Slice
		if f.Len, err = tag.takeLength(); err != nil {
			return f, refuse(path, "%v", err)
		}
	}
	if tag.each != nil {
		if tag.ranged() {
			return f, refuse(path, "with each, all the tags for the elements go after it")
		}
		tag = *tag.each
	}
	elem, err := d.field(path+"[]", t.Elem(), tag)
	f.Elem, elem.Source = &elem, d.shapes.source(t.Elem())
	if f.IsBytes() && elem.Type != schema.Uint8 {
		return f, refuse(path, "a slice of numbers from 0 to 255 travels as bytes; make it a []byte")
	}
	return f, err
}
