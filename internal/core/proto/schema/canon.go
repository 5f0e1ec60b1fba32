package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// defaultAngleBits gives steps of 0.005°, finer than a screen shows.
	defaultAngleBits = 16
	maxAngleBits     = 32

	// maxSteps is how far from zero a stepped float reaches. It leaves a
	// float64 two spare bits, so a decoded value rounds to the same code again.
	maxSteps = 1 << 50

	// A step within these keeps maxSteps of it inside a float32.
	minStep, maxStep = 1e-18, 1e18

	// maxLen is the length of the longest list of one-bit elements that an event can hold.
	maxLen = 8 * MaxEvent
)

func refuse(format string, args ...any) error { return wire.Errorf(wire.ErrSchema, format, args...) }

// A canon checks definitions and rewrites them so that two which mean the same
// differ at most in the spelling of their names.
type canon struct {
	nodes      int
	positioned bool // the current kind has a position
}

// A place is where a field stands in its type.
type place struct {
	path     string
	depth    int
	role     Role   // of the enclosing field
	roleless string // why no role is allowed here, if none is
	of       string // "a kind" or "an input", if it is known to be in either
	repeated bool   // inside an array
}

func canonical(g Game) (Game, error) {
	if err := checkName(g.Name, ""); err != nil {
		return g, refuse("the game's name %v", err)
	}
	if n := g.types(); n > MaxTypes {
		return g, refuse("game %q has %d types, over the limit of %d", g.Name, n, MaxTypes)
	}
	var c canon
	var errs [7]error
	g.Kinds, errs[0] = definitions(g.Kinds, kindName, "a kind", c.kind)
	g.Events, errs[1] = definitions(g.Events, eventName, "an event", c.event)
	g.Objects, errs[2] = definitions(g.Objects, objectName, "an object", c.object)
	g.Rules, errs[3] = definitions(g.Rules, rulesName, "a set of rules", c.rules)
	g.Requests, errs[4] = definitions(g.Requests, requestName, "a request", c.request)
	g.Inputs, errs[5] = definitions(g.Inputs, inputName, "an input", c.input)
	if g.Stepped, errs[6] = sorted(g.Stepped, itself, ""); errs[6] != nil {
		errs[6] = refuse("a kind has been given two step functions: the name %v", errs[6])
	}
	return g, cmp.Or(errs[:]...)
}

// definitions returns a sorted copy of defs, each rewritten.
func definitions[T any](defs []T, name func(T) string, noun string, rewrite func(*T) error) ([]T, error) {
	out, err := sorted(defs, name, "")
	if err != nil {
		return nil, refuse("%s's name %v", noun, err)
	}
	for i := range out {
		if err := rewrite(&out[i]); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (c *canon) kind(k *KindDef) (err error) {
	if k.Control > ZoneMaster {
		return refuse("%s: control %d is not Spawner, Nearest or ZoneMaster", k.Name, k.Control)
	}
	c.positioned = false
	k.Fields, err = c.fields(k.Fields, place{path: k.Name, of: "a kind"})
	if err == nil && k.Local && (k.Unscoped || !c.positioned) {
		return refuse("%s: a Local kind is seen only near a view, so it needs a position field and cannot be Unscoped", k.Name)
	}
	return err
}

func (c *canon) request(r *RequestDef) (err error) {
	if r.Fields, err = c.fields(r.Fields, place{path: r.Name, roleless: "a request"}); err == nil {
		r.Answer, err = c.fields(r.Answer, place{path: answerName(*r), roleless: "an answer"})
	}
	return err
}

func (c *canon) event(e *EventDef) (err error) {
	e.Fields, err = c.fields(e.Fields, place{path: e.Name, roleless: "an event"})
	return err
}

func (c *canon) object(o *ObjectDef) (err error) {
	if o.Reach > PerPlayer {
		return refuse("%s: reach %d is not RoomWide, PerZone, Private or PerPlayer", o.Name, o.Reach)
	}
	o.Fields, err = c.fields(o.Fields, place{path: o.Name, roleless: "an object"})
	return err
}

func (c *canon) rules(r *RulesDef) (err error) {
	if r.TurnMillis < minTurnMillis || r.TurnMillis > maxTurnMillis {
		return refuse("%s: a turn of %d ms is outside %d..%d", r.Name, r.TurnMillis, minTurnMillis, maxTurnMillis)
	}
	r.Orders, err = definitions(r.Orders, eventName, r.Name+": an order", c.order)
	return err
}

func (c *canon) order(o *EventDef) (err error) {
	o.Unreliable, o.MasterOnly, o.Timed = false, false, false
	o.Fields, err = c.fields(o.Fields, place{path: o.Name, roleless: "an order"})
	return err
}

// CheckFields returns the first fault that Compile would find in a type's fields
// whatever it were the type of.
func CheckFields(name string, fields []Field) error {
	_, err := new(canon).fields(fields, place{path: name})
	return err
}

func itself(name string) string       { return name }
func inputName(in InputDef) string    { return in.Name }
func requestName(r RequestDef) string { return r.Name }
func answerName(r RequestDef) string  { return r.Name + "'s answer" }
func kindName(k KindDef) string       { return k.Name }
func eventName(e EventDef) string     { return e.Name }
func objectName(o ObjectDef) string   { return o.Name }
func rulesName(r RulesDef) string     { return r.Name }
func fieldName(f Field) string        { return f.Name }

// fieldReserved are the characters that a path is spelt with.
const fieldReserved = ".[] "

// CheckFieldName returns why no field can have a name, if none can.
func CheckFieldName(name string) error { return checkName(name, fieldReserved) }

// CheckTypeName returns why no type can have a name, if none can.
func CheckTypeName(name string) error { return checkName(name, "") }

func checkName(name, reserved string) error {
	switch {
	case len(name) > MaxName:
		return fmt.Errorf("%.20q… has %d bytes, over the limit of %d", name, len(name), MaxName)
	case Fold(name) == "":
		return fmt.Errorf("%q is empty", name)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return fmt.Errorf("%q is not printable text", name)
	case strings.ContainsAny(name, reserved):
		return fmt.Errorf("%q holds one of %q", name, reserved)
	}
	return nil
}

// sorted checks the names of items and returns a copy in order of folded name.
func sorted[T any](items []T, name func(T) string, reserved string) ([]T, error) {
	keys, order := make([]string, len(items)), make([]int, len(items))
	for i, item := range items {
		if err := checkName(name(item), reserved); err != nil {
			return nil, err
		}
		keys[i], order[i] = Fold(name(item)), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	out := make([]T, len(items))
	for i, from := range order {
		out[i] = items[from]
		if i > 0 && keys[from] == keys[order[i-1]] {
			return nil, fmt.Errorf("%q is already taken by %q (names compare without case or underscores)", name(out[i]), name(out[i-1]))
		}
	}
	return out, nil
}

func (c *canon) fields(fields []Field, in place) ([]Field, error) {
	if len(fields) > MaxFields {
		return nil, refuse("%s has %d fields, over the limit of %d", in.path, len(fields), MaxFields)
	}
	out, err := sorted(fields, fieldName, fieldReserved)
	if err != nil {
		return nil, refuse("%s: a field's name %v", in.path, err)
	}
	for i := range out {
		at := in
		at.path += "." + out[i].Name
		if err := c.field(&out[i], at); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// field rewrites f, and gives it its own copies of what it holds.
func (c *canon) field(f *Field, at place) (err error) {
	if at.depth++; at.depth > MaxDepth {
		return refuse("%s is nested deeper than the limit of %d", at.path, MaxDepth)
	}
	if c.nodes++; c.nodes > MaxNodes {
		return refuse("%s: the game has more than the limit of %d fields in all", at.path, MaxNodes)
	}
	if err := cmp.Or(misplaced(f), c.role(f, at), numbers(f)); err != nil {
		return refuse("%s: %v", at.path, err)
	}
	f.Source = nil
	switch f.Type {
	case Struct:
		at.role, f.Role = f.Role, State
		f.Fields, err = c.fields(f.Fields, at)
		return err
	case Array:
		at.role, f.Role, at.repeated = f.Role, State, true
	case Slice:
		at.role, at.roleless = State, "a slice's elements"
	default:
		return nil
	}
	elem := *f.Elem
	elem.Name, f.Elem = "", &elem
	at.path += "[]"
	return c.field(f.Elem, at)
}

// misplaced finds an option that f's type or its other options rule out.
func misplaced(f *Field) error {
	t := f.Type
	fractional, list := t.float() || t.vector(), t == Array || t == Slice
	ranged := f.Min != "" || f.Max != ""
	switch {
	case !t.integer() && !slices.Contains(wireTypes, t):
		return fmt.Errorf("%.20q is not a type", t)
	case ranged && !fractional && !t.integer():
		return fmt.Errorf("min and max are for numbers and vectors, not for type %s", t)
	case f.Step != "" && !fractional:
		return fmt.Errorf("step is for floats and vectors, not for type %s", t)
	case f.Angle && !t.float():
		return fmt.Errorf("angle is for floats, not for type %s", t)
	case f.Angle && (ranged || f.Step != ""):
		return errors.New("an angle wraps, so it takes bits and not min, max or step")
	case f.Bits != 0 && !f.Angle:
		return errors.New("bits is for angles; give other numbers min and max")
	case f.Bits < 0 || f.Bits > maxAngleBits:
		return fmt.Errorf("bits=%d is outside 1..%d", f.Bits, maxAngleBits)
	case f.Len != 0 && !list && t != String:
		return fmt.Errorf("a length is for strings, slices and arrays, not for type %s", t)
	case f.Len < 0 || f.Len > maxLen || f.Len == 0 && t == Array:
		return fmt.Errorf("a length of %d is outside 1..%d", f.Len, maxLen)
	case list != (f.Elem != nil):
		return errors.New("arrays and slices, and nothing else, must have an element type")
	case len(f.Fields) > 0 && t != Struct:
		return fmt.Errorf("type %s has no fields", t)
	}
	return nil
}

// role checks f's role and the options of a position, and fills in what f inherits.
func (c *canon) role(f *Field, at place) error {
	position := f.Role == Position
	switch {
	case !slices.Contains(wireRoles, f.Role):
		return fmt.Errorf("%.20q is not a role", f.Role)
	case f.Role == Press && (at.roleless != "" || at.of == "a kind"):
		return fmt.Errorf("press is for an input's fields, not for those of %s", cmp.Or(at.roleless, at.of))
	case f.Role != State && f.Role != Press && (at.roleless != "" || at.of == "an input"):
		return fmt.Errorf("%s is for a kind's fields, not for those of %s", f.Role, cmp.Or(at.roleless, at.of))
	case (f.Role == Press || at.role == Press) && f.Type != Bool && f.Type != Struct && f.Type != Array:
		return fmt.Errorf("press is for bools, not for type %s", f.Type)
	case f.Role.Contradicts(at.role):
		return fmt.Errorf("%s contradicts the %s of the field that holds it", f.Role, at.role)
	case position && (f.Type != Vec2 && f.Type != Vec3 || at.repeated):
		return errors.New("position is for one Vec2 or Vec3")
	case position && c.positioned:
		return errors.New("a kind has only one position")
	case f.Plane != "" && (!position || f.Type != Vec3):
		return errors.New("plane is for a position that is a Vec3")
	case f.Plane != "" && f.Plane != XZ && f.Plane != XY:
		return fmt.Errorf("plane=%.20q is not xz or xy", f.Plane)
	case f.Speed != "" && !position:
		return errors.New("speed is for the position")
	}
	f.Role = cmp.Or(f.Role, at.role)
	c.positioned = c.positioned || position
	if position && f.Type == Vec3 {
		f.Plane = cmp.Or(f.Plane, XZ)
	}
	return nil
}

// numbers checks f's numbers, and drops any width that does not show on the wire.
func numbers(f *Field) error {
	if f.Type.integer() {
		return integerRange(f)
	}
	for i, n := range [...]*Number{&f.Min, &f.Max, &f.Step, &f.Speed} {
		if *n == "" {
			continue
		}
		v, ok := n.float()
		if !ok {
			return fmt.Errorf("%s=%.40q is not a finite number", [...]string{"min", "max", "step", "speed"}[i], *n)
		}
		*n = floatNumber(v)
	}
	lo, hi, step := f.Min.or(math.Inf(-1)), f.Max.or(math.Inf(1)), f.Step.or(1)
	reach := max(math.Abs(f.Min.or(0)), math.Abs(f.Max.or(0)))
	switch {
	case lo > hi:
		return fmt.Errorf("min=%s is above max=%s", f.Min, f.Max)
	case f.Speed.or(1) <= 0:
		return fmt.Errorf("speed=%s is not above zero", f.Speed)
	case step < minStep || step > maxStep:
		return fmt.Errorf("step=%s is outside %g..%g", f.Step, minStep, maxStep)
	case f.Step != "" && reach/step >= maxSteps-1:
		return fmt.Errorf("step=%s is too fine for a range that reaches %s", f.Step, floatNumber(reach))
	case f.Step == "" && f.Type != Float64 && reach > math.MaxFloat32:
		return fmt.Errorf("a range that reaches %s does not fit a float32", floatNumber(reach))
	}
	if f.Angle {
		f.Bits = cmp.Or(f.Bits, defaultAngleBits)
	}
	if f.Type == Float32 && (f.Angle || f.Step != "") {
		f.Type = Float64
	}
	return nil
}

// integerRange makes f an Int64 if it can be negative and else a Uint64, with both bounds given.
func integerRange(f *Field) error {
	natural := integers[f.Type]
	least, most := wholeOf(natural.min), whole{raw: natural.max}
	bound := func(name string, n Number, fallback whole) (whole, error) {
		if n == "" {
			return fallback, nil
		}
		v, ok := n.whole()
		if !ok || v.less(least) || most.less(v) {
			return v, fmt.Errorf("%s=%.40q is not a whole number that type %s can hold", name, n, f.Type)
		}
		return v, nil
	}
	lo, errLo := bound("min", f.Min, least)
	hi, errHi := bound("max", f.Max, most)
	if err := cmp.Or(errLo, errHi); err != nil {
		return err
	}
	if hi.less(lo) {
		return fmt.Errorf("min=%s is above max=%s", lo.number(), hi.number())
	}
	f.Type, f.Min, f.Max = Uint64, lo.number(), hi.number()
	if lo.negative {
		f.Type = Int64
	}
	return nil
}
