package schema

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
)

// A message has maxListed differences at most, and no more once it has maxListing bytes.
// The rest are counted, so that it can be read, and is not cut short on its way to a joiner.
const (
	maxListed  = 10
	maxListing = 1500
)

// Diff returns "" if two schemas mean the same, and otherwise lists their differences, such
// as "goblin.Facing has 8 bits there and 10 here; event say is defined there and not here".
func Diff(there, here *Schema) string {
	var listed []string
	size, unlisted := 0, 0
	Compare(there, here, "there", "here", func(difference string) {
		if size += len(difference); len(listed) == maxListed || len(listed) > 0 && size > maxListing {
			unlisted++
		} else {
			listed = append(listed, difference)
		}
	})
	if unlisted > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", unlisted))
	}
	return strings.Join(listed, "; ")
}

// Compare calls add with every difference, worded as Diff does but with other words for "there" and "here".
func Compare(there, here *Schema, thereWords, hereWords string, add func(difference string)) {
	if bytes.Equal(there.encoded, here.encoded) {
		return
	}
	a, b := there.Game(), here.Game()
	if Fold(a.Name) != Fold(b.Name) {
		add(fmt.Sprintf("the game is %q %s and %q %s", a.Name, thereWords, b.Name, hereWords))
		return
	}
	c := &comparison{thereWords, hereWords, add}
	diffNamed(c, a.Kinds, b.Kinds, kindName, "kind ", c.kind)
	diffNamed(c, a.Events, b.Events, eventName, "event ", c.event)
	diffNamed(c, a.Objects, b.Objects, objectName, "object ", c.object)
	diffNamed(c, a.Rules, b.Rules, rulesName, "the set of rules ", c.rules)
	diffNamed(c, a.Requests, b.Requests, requestName, "request ", c.request)
	diffNamed(c, a.Inputs, b.Inputs, inputName, "input ", c.input)
	diffNamed(c, a.Stepped, b.Stepped, itself, "the step of ", func(_, _ string) {})
}

// A comparison reports the differences between definitions a, which are there, and b.
type comparison struct {
	there, here string
	add         func(difference string)
}

// diffNamed compares two lists that are in order of folded name.
func diffNamed[T any](c *comparison, a, b []T, name func(T) string, prefix string, diff func(a, b T)) {
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && Fold(name(a[0])) < Fold(name(b[0])):
			c.add(prefix + name(a[0]) + " is defined " + c.there + " and not " + c.here)
			a = a[1:]
		case len(a) == 0 || Fold(name(a[0])) != Fold(name(b[0])):
			c.add(prefix + name(b[0]) + " is defined " + c.here + " and not " + c.there)
			b = b[1:]
		default:
			diff(a[0], b[0])
			a, b = a[1:], b[1:]
		}
	}
}

// differ notes a difference between a and b, and reports whether there is one. The format is for a.
func (c *comparison) differ(path, format string, a, b any) bool {
	if a != b {
		c.add(fmt.Sprintf("%s %s %s and %v %s", path, fmt.Sprintf(format, a), c.there, b, c.here))
	}
	return a != b
}

func (c *comparison) kind(a, b KindDef) {
	controls := [...]string{"Spawner", "Nearest", "ZoneMaster"}
	c.differ(b.Name, "has Control %v", controls[a.Control], controls[b.Control])
	c.differ(b.Name, "has Unscoped %v", a.Unscoped, b.Unscoped)
	c.differ(b.Name, "has NoExtrapolation %v", a.NoExtrapolation, b.NoExtrapolation)
	c.differ(b.Name, "has Local %v", a.Local, b.Local)
	c.fields(b.Name, a.Fields, b.Fields)
}

func (c *comparison) request(a, b RequestDef) {
	c.fields(b.Name, a.Fields, b.Fields)
	c.fields(answerName(b), a.Answer, b.Answer)
}

func (c *comparison) input(a, b InputDef) {
	c.differ(b.Name, "is for kind %v", Fold(a.Kind), Fold(b.Kind))
	c.differ(b.Name, "has Rate %v", a.Rate, b.Rate)
	c.differ(b.Name, "has a MaxRewind of %v ms", a.RewindMillis, b.RewindMillis)
	c.fields(b.Name, a.Fields, b.Fields)
}

func (c *comparison) event(a, b EventDef) {
	c.differ(b.Name, "has Unreliable %v", a.Unreliable, b.Unreliable)
	c.differ(b.Name, "has Timed %v", a.Timed, b.Timed)
	c.differ(b.Name, "has MasterOnly %v", a.MasterOnly, b.MasterOnly)
	c.fields(b.Name, a.Fields, b.Fields)
}

func (c *comparison) object(a, b ObjectDef) {
	reaches := [...]string{"RoomWide", "PerZone", "Private", "PerPlayer"}
	c.differ(b.Name, "has Reach %v", reaches[a.Reach], reaches[b.Reach])
	c.differ(b.Name, "has MasterOnly %v", a.MasterOnly, b.MasterOnly)
	c.fields(b.Name, a.Fields, b.Fields)
}

func (c *comparison) rules(a, b RulesDef) {
	c.differ(b.Name, "has turns of %v ms", a.TurnMillis, b.TurnMillis)
	diffNamed(c, a.Orders, b.Orders, eventName, b.Name+"'s order ", c.event)
}

func (c *comparison) fields(path string, a, b []Field) {
	diffNamed(c, a, b, fieldName, path+".", func(a, b Field) { c.field(path+"."+b.Name, &a, &b) })
}

// field notes one difference in a field's own options, since the others often follow from that one.
func (c *comparison) field(path string, a, b *Field) {
	const none = "none"
	if c.differ(path, "is %v", a.noun(), b.noun()) {
		return
	}
	_ = c.differ(path, "is %v", cmp.Or(a.Role, "state"), cmp.Or(b.Role, "state")) ||
		c.differ(path, "has %v bits", a.Bits, b.Bits) ||
		c.differ(path, "has step %v", cmp.Or(a.Step, none), cmp.Or(b.Step, none)) ||
		c.differ(path, "has min %v", cmp.Or(a.Min, none), cmp.Or(b.Min, none)) ||
		c.differ(path, "has max %v", cmp.Or(a.Max, none), cmp.Or(b.Max, none)) ||
		c.differ(path, "is %v", a.Type, b.Type) ||
		c.differ(path, "has plane %v", a.Plane, b.Plane) ||
		c.differ(path, "has speed %v", cmp.Or(a.Speed, none), cmp.Or(b.Speed, none)) ||
		c.differ(path, "has %v", a.length(), b.length())
	if a.Elem != nil {
		c.field(path+"[]", a.Elem, b.Elem)
	}
	c.fields(path, a.Fields, b.Fields)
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
