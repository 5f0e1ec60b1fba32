// Package schema holds a game's definitions as data, and its values as flat
// lists of numbers and byte strings that those definitions give meaning to.
//
// It owns ranges, rounding, blending and the limits on sizes. It knows nothing
// of Go structs, which package structs maps to these values, nor of deltas and
// packets. A Schema never changes, and may be shared by any goroutines.
package schema

import (
	"strconv"

	"github.com/warren/warren/internal/core/proto/wire"
)

// The limits on a game's definitions.
const (
	MaxTypes  = 1024         // kinds, events, requests, inputs, steps, objects, rules and orders together
	MaxFields = 256          // in one struct
	MaxDepth  = 8            // levels of structs, arrays and slices, the type itself being the first
	MaxName   = wire.MaxGame // bytes

	// MaxEncoded is the largest result of Marshal. It lets definitions travel
	// as one message of an event's size.
	MaxEncoded = 4 << 20

	// MaxNodes bounds the fields and element types of a whole game. Nesting
	// would otherwise multiply the limits above.
	MaxNodes = MaxTypes*MaxFields + 1<<16
)

// A Game is a game's definitions, in any order, as any language can write them.
type Game struct {
	Name     string       `json:"name"`
	Kinds    []KindDef    `json:"kinds,omitempty"`
	Events   []EventDef   `json:"events,omitempty"`
	Objects  []ObjectDef  `json:"objects,omitempty"`
	Rules    []RulesDef   `json:"rules,omitempty"`
	Requests []RequestDef `json:"requests,omitempty"`
	Inputs   []InputDef   `json:"inputs,omitempty"`
	// Stepped names the kinds that have a step of their own, for what a driven entity spawns.
	Stepped []string `json:"stepped,omitempty"`
}

// types is what MaxTypes limits.
func (g Game) types() int {
	n := len(g.Kinds) + len(g.Events) + len(g.Objects) + len(g.Rules) + len(g.Requests) + len(g.Inputs) + len(g.Stepped)
	for _, r := range g.Rules {
		n += len(r.Orders)
	}
	return n
}

// A KindDef defines a kind of entity.
type KindDef struct {
	Name            string  `json:"name"`
	Control         Control `json:"control,omitempty"`
	Unscoped        bool    `json:"unscoped,omitempty"`
	NoExtrapolation bool    `json:"noExtrapolation,omitempty"`
	Local           bool    `json:"local,omitempty"`
	Fields          []Field `json:"fields,omitempty"`
}

// An EventDef defines an event.
type EventDef struct {
	Name       string  `json:"name"`
	Unreliable bool    `json:"unreliable,omitempty"`
	MasterOnly bool    `json:"masterOnly,omitempty"`
	Timed      bool    `json:"timed,omitempty"`
	Fields     []Field `json:"fields,omitempty"`
}

// A RequestDef defines a request: the fields of its question, and those of its answer.
type RequestDef struct {
	Name   string  `json:"name"`
	Fields []Field `json:"fields,omitempty"`
	Answer []Field `json:"answer,omitempty"`
}

// An InputDef defines what a driver gives the entities of a kind.
type InputDef struct {
	Name         string  `json:"name"`
	Kind         string  `json:"kind"`
	Rate         int     `json:"rate,omitempty"`         // steps a second; 0 means 60
	RewindMillis int     `json:"rewindMillis,omitempty"` // the furthest that a step looks back; 0 means 250
	Fields       []Field `json:"fields,omitempty"`
}

// An ObjectDef defines a type of object.
type ObjectDef struct {
	Name       string  `json:"name"`
	Reach      Reach   `json:"reach,omitempty"`
	MasterOnly bool    `json:"masterOnly,omitempty"`
	Fields     []Field `json:"fields,omitempty"`
}

// Reach says who shares a type's objects.
type Reach uint8

// Personal reports whether each member has its own.
func (r Reach) Personal() bool { return r >= Private }

// The reaches.
const (
	RoomWide Reach = iota
	PerZone
	Private
	PerPlayer
)

// A RulesDef defines the rules of a lockstep match.
type RulesDef struct {
	Name       string     `json:"name"`
	TurnMillis int        `json:"turnMillis"`
	Orders     []EventDef `json:"orders,omitempty"` // their options are ignored
}

// The limits on a turn's length. A shorter turn would send more packets than a
// game draws frames, and a longer one is more likely a mistake of units.
const (
	minTurnMillis = 10
	maxTurnMillis = 10_000
)

// Control says who owns a kind's entities.
type Control uint8

// The kinds of control.
const (
	Spawner Control = iota
	Nearest
	ZoneMaster
)

// A Field is a named value, or the element of an array or slice.
type Field struct {
	Name string `json:"name,omitempty"` // none for an element
	Type Type   `json:"type"`
	Role Role   `json:"role,omitempty"` // passes down to what a struct or array holds

	Min  Number `json:"min,omitempty"`  // numbers and vectors
	Max  Number `json:"max,omitempty"`  // numbers and vectors
	Step Number `json:"step,omitempty"` // floats and vectors

	Angle bool `json:"angle,omitempty"` // floats
	Bits  int  `json:"bits,omitempty"`  // angles; 0 means 16

	Plane Plane  `json:"plane,omitempty"` // a Vec3 position; none means XZ
	Speed Number `json:"speed,omitempty"` // the position

	// Len is an array's length, or the greatest length of a string or slice,
	// for which 0 leaves only the limit on the whole value.
	Len    int     `json:"len,omitempty"`
	Elem   *Field  `json:"elem,omitempty"`   // arrays and slices
	Fields []Field `json:"fields,omitempty"` // structs

	Source *Source `json:"-"` // may be nil, and is in canonical form
}

// Type says what a field holds.
type Type string

// The types of field.
const (
	Bool    Type = "bool"
	Int8    Type = "int8"
	Int16   Type = "int16"
	Int32   Type = "int32"
	Int64   Type = "int64"
	Uint8   Type = "uint8"
	Uint16  Type = "uint16"
	Uint32  Type = "uint32"
	Uint64  Type = "uint64"
	Float32 Type = "float32"
	Float64 Type = "float64"
	Vec2    Type = "vec2"
	Vec3    Type = "vec3"
	Rect    Type = "rect"
	Quat    Type = "quat"
	String  Type = "string"
	Token   Type = "token"
	Array   Type = "array"
	Slice   Type = "slice"
	Struct  Type = "struct"
)

// integers gives the range of each integer type.
var integers = map[Type]struct {
	min int64
	max uint64
}{
	Int8: {-1 << 7, 1<<7 - 1}, Int16: {-1 << 15, 1<<15 - 1}, Int32: {-1 << 31, 1<<31 - 1}, Int64: {-1 << 63, 1<<63 - 1},
	Uint8: {0, 1<<8 - 1}, Uint16: {0, 1<<16 - 1}, Uint32: {0, 1<<32 - 1}, Uint64: {0, 1<<64 - 1},
}

// components gives the paths of each vector type's numbers.
var components = map[Type][]string{
	Vec2: {".X", ".Y"},
	Vec3: {".X", ".Y", ".Z"},
	Rect: {".Min.X", ".Min.Y", ".Max.X", ".Max.Y"},
}

// Range returns the bounds of an integer type, and none for any other.
func (t Type) Range() (least, most Number) {
	if r, ok := integers[t]; ok {
		return wholeOf(r.min).number(), wholeNumber(r.max, false)
	}
	return "", ""
}

func (t Type) integer() bool { _, ok := integers[t]; return ok }
func (t Type) float() bool   { return t == Float32 || t == Float64 }
func (t Type) vector() bool  { return t == Vec2 || t == Vec3 || t == Rect }

// Role says how a field of a kind or an input travels.
type Role string

// The roles. Position is motion that also says where the entity is. Press is for an input, and the rest for a kind.
const (
	State    Role = ""
	Motion   Role = "motion"
	Position Role = "position"
	Handover Role = "handover"
	Secret   Role = "private"
	Press    Role = "press"
)

// Contradicts reports whether a field cannot have two roles at once.
func (r Role) Contradicts(other Role) bool {
	moves := func(r Role) bool { return r == Motion || r == Position }
	return r != State && other != State && r != other && (!moves(r) || !moves(other))
}

// Plane names the two axes of a Vec3 position that views are measured on.
type Plane string

// The planes.
const (
	XZ Plane = "xz"
	XY Plane = "xy"
)

// A Number is a decimal or a fraction such as "1/64", or "" for none. It is
// text so that 64-bit bounds survive languages whose numbers are floats.
type Number string

// UnmarshalJSON takes a JSON number or string, and leaves it to Compile to refuse any other text.
// It does without package json, which a browser would have to download.
func (n *Number) UnmarshalJSON(data []byte) error {
	if text, err := strconv.Unquote(string(data)); err == nil {
		*n = Number(text)
	} else if string(data) != "null" {
		*n = Number(data)
	}
	return nil
}

// Fold returns the form in which names are compared: lower case, with no underscores.
func Fold(name string) string { return wire.Fold(name) }
