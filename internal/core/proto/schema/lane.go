package schema

import (
	"errors"
	"math"
	mathbits "math/bits"
	"slices"
	"strconv"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Shape says how a lane's codes relate to one another.
type Shape uint8

// The shapes.
const (
	Discrete Shape = iota // nothing lies between two codes
	Linear                // codes are ordered like their values
	Circular              // codes wrap at 2^Bits
)

// Class says what a lane's codes stand for.
type Class uint8

// The classes, with the methods that convert them.
const (
	Flag     Class = iota // 0 or 1
	Integer               // FromInt, FromUint and Int
	Real                  // FromFloat and Float
	Angle                 // FromFloat and Float
	Rotation              // PackRotation and UnpackRotation
)

// A Lane is one number of a flat value, held as a code from 0 to Max. A few bytes of
// definitions can ask for 131,072 of them, so it is small, and spells its name only when asked.
type Lane struct {
	Max   uint64
	Bits  uint8 // enough for Max, and at least 1 so that reading takes time in step with the data
	Shape Shape
	Class Class

	order uint8  // the Exp-Golomb order of the short form, or 0 if there is none
	nth   uint32 // of the lanes that share its scale
	scale *scale
}

// Name is the lane's path, such as "goblin.Pos.X" or "bag.Slots[2].Count".
func (l *Lane) Name() string {
	name, n := l.scale.first, int(l.nth)
	for _, a := range slices.Backward(l.scale.arrays) {
		name, n = name[:a.digit]+strconv.Itoa(n%a.length)+name[a.digit+1:], n/a.length
	}
	return name
}

// A spread is an array whose elements each have lanes of their own.
type spread struct {
	digit  int // where its index stands in the path of a first element
	length int
}

// A scale maps values to codes. The lanes of one field in all the elements of an array share it.
type scale struct {
	first  string   // the first one's path
	arrays []spread // around the field, the outermost first

	zero   uint64 // the code nearest the value 0
	base   uint64 // what code 0 stands for: an integer, a count of steps or an ordered float
	signed bool   // base is an int64

	lo, hi      float64 // the values that may be set
	top, bottom float64 // the step as a quotient, or zeros for an exact float
	narrow      bool    // an exact float is a float32
}

// A lane of shortFrom bits or more seldom needs them, so it has a short form
// for values near zero. The flag costs other values at most 3%.
const (
	shortFrom    = 32
	integerOrder = 4 // counts and IDs
	steppedOrder = 8 // a few units at a fine step
)

var (
	errCode     = errors.New("a number is outside its field's range")
	errLongForm = errors.New("a small number is not in its short form")
)

// LaneOf returns the nameless lane of a canonical number, or of a vector's component.
func LaneOf(f *Field) *Lane {
	l := &Lane{scale: new(scale)}
	switch {
	case f.Type == Bool:
		l.Max = 1
	case f.Type == Quat:
		l.Class, l.Max = Rotation, math.MaxUint32
	case f.Angle:
		l.Class, l.Shape, l.Max = Angle, Circular, 1<<f.Bits-1
	case f.Type.integer():
		l.scale.base, l.scale.signed = f.Min.raw(), f.Type == Int64
		l.Class, l.Max, l.order = Integer, f.Max.raw()-l.scale.base, integerOrder
		l.scale.zero, _ = l.FromInt(0)
	default:
		if f.Step != "" {
			l.stepped(f)
		} else {
			l.exact(f)
		}
		l.Class, l.Shape = Real, Linear
		l.scale.zero = l.FromFloat(0)
	}
	if l.Bits = uint8(max(1, mathbits.Len64(l.Max))); l.Bits < shortFrom {
		l.order = 0
	}
	return l
}

// Valid reports whether code stands for a value. No valid code stands for NaN.
func (l *Lane) Valid(code uint64) bool { return code <= l.Max }

// Zero is the code of the value nearest zero.
func (l *Lane) Zero() uint64 { return l.scale.zero }

// Floats is how many numbers the lane adds to a pose when it is motion.
func (l *Lane) Floats() int {
	switch l.Class {
	case Real, Angle:
		return 1
	case Rotation:
		return 4
	}
	return 0
}

// short returns code's distance from zero, and whether it goes in the short form.
func (l *Lane) short(code uint64) (uint64, bool) {
	distance := bits.Zigzag(int64(code - l.scale.zero))
	return distance, distance>>(l.Bits/2) == 0
}

// Write writes a valid code, in at most Bits+1 bits.
func (l *Lane) Write(w *bits.Writer, code uint64) {
	if l.order != 0 {
		distance, short := l.short(code)
		if w.Bool(short); short {
			w.Golomb(distance, int(l.order))
			return
		}
	}
	w.Uint(code, int(l.Bits))
}

// Read reads what Write wrote. It returns a valid code even when it fails r.
func (l *Lane) Read(r *bits.Reader) (code uint64) {
	wasShort := l.order != 0 && r.Bool()
	if wasShort {
		code = l.scale.zero + uint64(r.Signed(int(l.order)))
	} else {
		code = r.Uint(int(l.Bits))
	}
	if code > l.Max {
		r.Fail(errCode)
		return l.scale.zero
	}
	if l.order != 0 {
		if _, short := l.short(code); short != wasShort {
			r.Fail(errLongForm)
		}
	}
	return code
}

// FromInt returns the code of an Integer nearest v, and whether v is in range.
func (l *Lane) FromInt(v int64) (code uint64, ok bool) {
	s := l.scale
	if s.signed && v < int64(s.base) || !s.signed && (v < 0 || uint64(v) < s.base) {
		return 0, false
	}
	code = uint64(v) - s.base
	return min(code, l.Max), code <= l.Max
}

// FromUint is FromInt for an unsigned number.
func (l *Lane) FromUint(v uint64) (code uint64, ok bool) {
	switch s := l.scale; {
	case v <= math.MaxInt64:
		return l.FromInt(int64(v))
	case s.signed:
		return l.Max, false
	case v < s.base:
		return 0, false
	}
	code = v - l.scale.base
	return min(code, l.Max), code <= l.Max
}

// Int returns an Integer's value, in two's complement if it is negative.
func (l *Lane) Int(code uint64) uint64 { return code + l.scale.base }

// Signed reports whether an Integer can be negative.
func (l *Lane) Signed() bool { return l.scale.signed }

// Refuse returns the ErrRange for a value that the lane cannot hold.
func (l *Lane) Refuse(v any) error {
	var lo, hi Number
	path := l.Name()
	switch s := l.scale; l.Class {
	case Integer:
		lo, hi = wholeNumber(s.base, s.signed), wholeNumber(s.base+l.Max, s.signed)
	case Real:
		lo, hi = floatNumber(s.lo), floatNumber(s.hi)
	default:
		return wire.Errorf(wire.ErrRange, "%s = %v is not finite", path, v)
	}
	return wire.Errorf(wire.ErrRange, "%s = %v is outside %s..%s", path, v, lo, hi)
}
