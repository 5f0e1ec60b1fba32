// Package fixed is the arithmetic of a lockstep simulation: numbers, vectors,
// angles and a random source that give the same bits on every machine.
//
// Floats cannot promise that, since compilers fuse their operations and
// libraries round sines differently. Here they only carry values in from the
// player and out to the screen.
//
// Nothing panics, whatever it is given, because an order that crashed one member
// would crash them all. Go's operators wrap on overflow, as do [Vec2.Add] and
// [Vec2.Sub]; other results stop at [Min] or [Max]. Accuracy is given in steps
// of 2^-32. To round is to take the nearest step, halves away from zero, so that
// neither side of a mirrored map is favoured. Only String allocates.
//
// The exact bits of every result are part of the API: recorded matches depend on them.
package fixed

import (
	"math"
	"strconv"

	"github.com/warren/warren/bitpack"
)

// A Num is a number with 32 bits on each side of the binary point.
//
// Add, subtract and compare Nums with Go's operators, min and max, and scale one
// by a plain integer as in speed * 3 / 2. Two Nums are multiplied and divided
// with Mul and Div. A bare constant counts steps: n + 1 is not n + One.
type Num int64

const fractionBits = 32

const (
	// One is 1. Constants are made from it, as in 5 * One / 2.
	One Num = 1 << fractionBits

	// Max is the greatest Num, one step short of 2^31.
	Max Num = math.MaxInt64

	// Min is -Max, so that a result can always be negated. Arithmetic takes the
	// one int64 below it for Min.
	Min = -Max
)

// Int returns the whole number i.
func Int(i int) Num { return Ratio(i, 1) }

// Ratio returns a/b as [Num.Div] would: Ratio(1, 10) is the Num nearest 0.1.
func Ratio(a, b int) Num { return Num(a).Div(Num(b)) }

// FromFloat returns f rounded, or 0 for NaN. It is for input, before that goes
// into an order: a float computed inside a simulation may differ between members.
func FromFloat(f float64) Num {
	switch steps := math.Round(f * float64(One)); {
	case math.IsNaN(steps):
		return 0
	case steps >= float64(Max):
		return Max
	case steps <= float64(Min):
		return Min
	default:
		return Num(steps)
	}
}

// Float returns n for drawing. It is exact within ±2^21.
func (n Num) Float() float64 { return float64(n) / float64(One) }

// Abs returns n without its sign.
func (n Num) Abs() Num { return max(n, -max(n, Min)) }

// Mul returns n × m, rounded.
func (n Num) Mul(m Num) Num {
	return signed(product(n.magnitude(), m.magnitude()).narrow(), n^m < 0)
}

// Div returns n / m, rounded. Dividing by zero gives Max, Min or 0, by the sign of n.
func (n Num) Div(m Num) Num {
	return signed(product(n.magnitude(), uint64(One)).div(m.magnitude()), n^m < 0)
}

// Sqrt returns the square root of n, rounded, or 0 if n is negative.
func (n Num) Sqrt() Num { return Num(product(uint64(max(n, 0)), uint64(One)).sqrt()) }

// Floor returns the greatest integer that is not above n, such as a position's cell in a grid.
func (n Num) Floor() int { return int(n >> fractionBits) }

// Ceil returns the least integer that is not below n, up to 2^31 - 1.
func (n Num) Ceil() int { return n.floorPlus(One - 1) }

// Round returns the integer nearest n, halves away from zero, up to 2^31 - 1.
func (n Num) Round() int {
	if n < 0 {
		return n.floorPlus(One/2 - 1)
	}
	return n.floorPlus(One / 2)
}

func (n Num) floorPlus(bias Num) int { return (min(n, Max-bias) + bias).Floor() }

// String returns the shortest decimal that rounds to n, so different Nums never look alike.
func (n Num) String() string {
	text, steps := make([]byte, 0, len("-2147483647.9999999998")), uint64(n)
	if n < 0 {
		text, steps = append(text, '-'), -steps
	}
	text = strconv.AppendUint(text, steps>>fractionBits, 10)
	fraction := steps % uint64(One)
	if fraction == 0 {
		return string(text)
	}
	for scale := uint64(10); ; scale *= 10 {
		digits := product(fraction, scale).narrow()
		if product(digits, uint64(One)).div(scale) == fraction {
			// Adding scale keeps the leading zeros, behind a 1 that becomes the point.
			point := len(text)
			text = strconv.AppendUint(text, scale+digits, 10)
			text[point] = '.'
			return string(text)
		}
	}
}

// Pack writes n exactly, in 64 bits. A Num is deliberately not a token, so that
// as a field of an order or event it is an ordinary integer.
func (n Num) Pack(w *bitpack.Writer) { w.Uint(uint64(n), 64) }

// Unpack reads what Pack wrote.
func (n *Num) Unpack(r *bitpack.Reader) { *n = Num(r.Uint(64)) }

// magnitude is below 2^63, which leaves room to add two of them, or two of their products.
func (n Num) magnitude() uint64 { return uint64(n.Abs()) }

// signed undoes magnitude, stopping at Min or Max.
func signed(magnitude uint64, negative bool) Num {
	n := Num(min(magnitude, uint64(Max)))
	if negative {
		return -n
	}
	return n
}
