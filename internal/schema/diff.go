package schema

import (
	"bytes"
	"cmp"
	"fmt"
)

// Diff returns "" if two schemas mean the same, and otherwise their first
// difference, such as "goblin.Facing has 8 bits there and 10 here".
func Diff(there, here *Schema) string { return comparison{}.schemas(there, here) }

// Extends is Diff, but passes over the types and fields that only here defines.
func Extends(there, here *Schema) string { return comparison{mayAdd: true}.schemas(there, here) }

// A comparison looks for the first difference between definitions a and b.
type comparison struct{ mayAdd bool }

func (c comparison) schemas(there, here *Schema) string {
	if bytes.Equal(there.encoded, here.encoded) {
		return ""
	}
	a, b := there.Game(), here.Game()
	if Fold(a.Name) != Fold(b.Name) {
		return fmt.Sprintf("the game is %q there and %q here", a.Name, b.Name)
	}
	return cmp.Or(
		diffNamed(c, a.Kinds, b.Kinds, kindName, "kind ", c.kind),
		diffNamed(c, a.Events, b.Events, eventName, "event ", c.event),
		diffNamed(c, a.Objects, b.Objects, objectName, "object ", c.object),
		diffNamed(c, a.Rules, b.Rules, rulesName, "the set of rules ", c.rules),
	)
}

// diffNamed compares two lists that are in order of folded name.
func diffNamed[T any](c comparison, a, b []T, name func(T) string, prefix string, diff func(a, b T) string) string {
	for ; len(a) > 0 || len(b) > 0; b = b[1:] {
		switch {
		case len(b) == 0 || len(a) > 0 && Fold(name(a[0])) < Fold(name(b[0])):
			return prefix + name(a[0]) + " is defined there and not here"
		case len(a) > 0 && Fold(name(a[0])) == Fold(name(b[0])):
			if d := diff(a[0], b[0]); d != "" {
				return d
			}
			a = a[1:]
		case !c.mayAdd:
			return prefix + name(b[0]) + " is defined here and not there"
		}
	}
	return ""
}

// differ describes a difference between a and b, if there is one. The format is for a.
func differ[T comparable](path, format string, a, b T) string {
	if a == b {
		return ""
	}
	return fmt.Sprintf("%s %s there and %v here", path, fmt.Sprintf(format, a), b)
}

func (c comparison) kind(a, b KindDef) string {
	controls := [...]string{"Spawner", "Nearest", "ZoneMaster"}
	return cmp.Or(
		differ(b.Name, "has Control %v", controls[a.Control], controls[b.Control]),
		differ(b.Name, "has Unscoped %v", a.Unscoped, b.Unscoped),
		c.fields(b.Name, a.Fields, b.Fields),
	)
}

func (c comparison) event(a, b EventDef) string {
	return cmp.Or(
		differ(b.Name, "has Unreliable %v", a.Unreliable, b.Unreliable),
		differ(b.Name, "has MasterOnly %v", a.MasterOnly, b.MasterOnly),
		c.fields(b.Name, a.Fields, b.Fields),
	)
}

func (c comparison) object(a, b ObjectDef) string {
	reaches := [...]string{"RoomWide", "PerZone", "Private"}
	return cmp.Or(
		differ(b.Name, "has Reach %v", reaches[a.Reach], reaches[b.Reach]),
		differ(b.Name, "has MasterOnly %v", a.MasterOnly, b.MasterOnly),
		c.fields(b.Name, a.Fields, b.Fields),
	)
}

func (c comparison) rules(a, b RulesDef) string {
	return cmp.Or(
		differ(b.Name, "has turns of %v ms", a.TurnMillis, b.TurnMillis),
		diffNamed(c, a.Orders, b.Orders, eventName, b.Name+"'s order ", c.event),
	)
}

func (c comparison) fields(path string, a, b []Field) string {
	return diffNamed(c, a, b, fieldName, path+".", func(a, b Field) string {
		return c.field(path+"."+b.Name, &a, &b)
	})
}

func (c comparison) field(path string, a, b *Field) string {
	const none = "none"
	d := cmp.Or(
		differ(path, "is %v", a.noun(), b.noun()),
		differ(path, "is %v", cmp.Or(a.Role, "state"), cmp.Or(b.Role, "state")),
		differ(path, "has %v bits", a.Bits, b.Bits),
		differ(path, "has step %v", cmp.Or(a.Step, none), cmp.Or(b.Step, none)),
		differ(path, "has min %v", cmp.Or(a.Min, none), cmp.Or(b.Min, none)),
		differ(path, "has max %v", cmp.Or(a.Max, none), cmp.Or(b.Max, none)),
		differ(path, "is %v", a.Type, b.Type),
		differ(path, "has plane %v", a.Plane, b.Plane),
		differ(path, "has speed %v", cmp.Or(a.Speed, none), cmp.Or(b.Speed, none)),
		differ(path, "has %v", a.length(), b.length()),
	)
	switch {
	case d != "":
		return d
	case a.Elem != nil:
		return c.field(path+"[]", a.Elem, b.Elem)
	}
	return c.fields(path, a.Fields, b.Fields)
}

// noun names f's type without the widths that canonical form chooses.
func (f *Field) noun() string {
	switch {
	case f.Angle:
		return "an angle"
	case f.Type.integer():
		return "an integer"
	case f.Type.float():
		return "a float"
	case f.Type == Array:
		return "an array"
	}
	return "a " + string(f.Type)
}

func (f *Field) length() string {
	switch {
	case f.Len == 0:
		return "no max"
	case f.Type == Array:
		return fmt.Sprint("length ", f.Len)
	}
	return fmt.Sprint("max ", f.Len)
}
