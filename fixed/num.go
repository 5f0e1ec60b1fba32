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
//
// # Reproducing the bits
//
// A port is right when it gets the digest in golden_test.go. Below, all values are
// integers: One is 2^32, Pi is 13493037704, products have 128 bits and / rounds down.
// An input of -2^63 is read as Min, except in addition, subtraction, Between, String
// and conversions.
//
// Rounded operations have one right answer, so any method will do. On magnitudes, a
// quotient is (n + d/2) / d, and a root is r = floor(√n), plus 1 if n > r·(r+1). Stop
// at Max, then apply the sign. Dot and Cross sum their exact products before rounding.
//
// WithLen(length) shifts both components left until the greater magnitude has bit 62
// set. With L the rounded root of x² + y², which may exceed Max, each component is the
// rounded quotient of x·length by L. Toward is the goal if that is Within the distance,
// and otherwise v + (goal - v).WithLen(distance).
//
// Angles use Taylor series on unsigned fractions of 2^64, where a ⊗ b is the high 64
// bits of the product:
//
//	series(x, divisors): s = 0; for d from last to first: s = (x ⊗ x) ⊗ (2^64/d - s); return s
//	near(x)          = (x + 2^31) >> 32
//	odd(x, divisors) = near(x - x ⊗ series(x, divisors))
//
//	Sin(a):   a = a mod 2·Pi, from 0
//	          if a ≥ Pi: return -Sin(a - Pi)
//	          a = min(a, Pi - a)
//	          if a ≤ Pi/4: return odd(a << 32, [3!, 5!, … 13!])
//	          return One - near(series((Pi/2 - a) << 32, [2!, 4!, … 12!]))
//	Cos(a):   Sin((a mod 2·Pi) + Pi/2)
//
//	octant(p, q): if p = 0: return 0
//	              if 2·p ≤ q: return odd((p << 64) / q, [3, 5, … 31])
//	              return Pi/4 - octant(q - p, q + p)
//	Atan2(y, x):  a = octant(min(|x|, |y|), max(|x|, |y|))
//	              if |y| > |x|: a = Pi/2 - a
//	              if x < 0: a = Pi - a
//	              if y < 0: a = -a
//
// Rotate is the Dot of v with (cos, -sin) and with (sin, cos). Polar is (cos, sin)
// scaled by the length.
//
// Rand is SplitMix64, with the seed as its state. Between(lo, hi) is
// lo + Uint64() ⊗ (hi - lo), with a width of 0 if hi is below lo. IntN(n) is
// Between(0, n), and Chance(p) is Between(0, One) < p. Each draws exactly once.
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
