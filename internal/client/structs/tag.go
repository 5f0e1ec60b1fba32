package structs

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/warren/warren/internal/core/proto/schema"
)

// A tag is what a field's `warren:"…"` says. Package schema judges whether it suits the field.
type tag struct {
	skip bool
	name string

	role  schema.Role
	plane schema.Plane
	speed schema.Number

	min, max, step schema.Number
	angle          bool
	bits           int

	each *tag // the ranges and lengths of the elements, if it sets them apart
}

var (
	flags    = []string{"angle", "motion", "position", "handover", "private", "press", "each"}
	settings = []string{"min", "max", "step", "bits", "plane", "speed", "name"}
)

func parseTag(sf reflect.StructField) (t tag, err error) {
	text, ok := sf.Tag.Lookup("warren")
	if !ok && strings.Contains(" "+string(sf.Tag), " warren:") {
		return t, fmt.Errorf("the tag %q is not of the form `warren:\"…\"`", sf.Tag)
	}
	t.name, t.skip = sf.Name, text == "-" || sf.Name == "_"
	if text == "" || t.skip {
		return t, nil
	}
	var seen []string
	level := &t // or that of the last each
	for option := range strings.SplitSeq(text, ",") {
		key, value, valued := strings.Cut(option, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case key == "-":
			return t, errors.New(`the tag "-" goes with no other`)
		case !slices.Contains(flags, key) && !slices.Contains(settings, key):
			return t, fmt.Errorf("unknown tag %q; the tags are %s=, %s and -", key, strings.Join(settings, "=, "), strings.Join(flags, ", "))
		case slices.Contains(seen, key):
			return t, fmt.Errorf("the tag %s is given twice", key)
		case valued && slices.Contains(flags, key):
			return t, fmt.Errorf("the tag %s takes no value", key)
		case value == "" && slices.Contains(settings, key):
			return t, fmt.Errorf("the tag %s= needs a value", key)
		}
		seen = append(seen, key)
		switch key {
		case "each":
			level.each = new(tag)
			level, seen = level.each, nil
		case "min", "max", "step", "angle", "bits":
			err = level.set(key, value)
		default:
			if err = t.set(key, value); level != &t {
				err = fmt.Errorf("the tag %s is for the whole field, so it goes before each", key)
			}
		}
		if err != nil {
			return t, err
		}
	}
	return t, nil
}

func (t *tag) set(key, value string) (err error) {
	switch key {
	case "name":
		t.name = value
	case "min":
		t.min = schema.Number(value)
	case "max":
		t.max = schema.Number(value)
	case "step":
		t.step = schema.Number(value)
	case "speed":
		t.speed = schema.Number(value)
	case "plane":
		t.plane = schema.Plane(value)
	case "angle":
		t.angle = true
	case "bits":
		t.bits, err = positive(key, value)
	default:
		role := schema.Role(key)
		if role.Contradicts(t.role) {
			return fmt.Errorf("%s contradicts %s", role, t.role)
		}
		if t.role != schema.Position { // which is motion already
			t.role = role
		}
	}
	return err
}

func positive(key, value string) (int, error) {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s=%q is not a whole number above zero", key, value)
	}
	return n, nil
}

// takeLength uses up max= as the greatest length of a string or slice.
func (t *tag) takeLength() (int, error) {
	if t.min != "" {
		return 0, errors.New("min is for numbers and vectors; on a string or slice there is only max, its greatest length, and the tags for its elements go after each")
	}
	text := string(t.max)
	if t.max = ""; text == "" {
		return 0, nil
	}
	return positive("max", text)
}

// ranged reports whether the tag has something to pass on to numbers.
func (t *tag) ranged() bool { return t.min+t.max+t.step != "" || t.angle || t.bits != 0 }

// on returns a nameless field of the given type with the tag's ranges.
func (t *tag) on(of schema.Type) schema.Field {
	return schema.Field{Type: of, Min: t.min, Max: t.max, Step: t.step, Angle: t.angle, Bits: t.bits}
}
