package fixed

import (
	"math/bits"

	"github.com/warren/warren/bitpack"
)

// A Vec2 is a point or a direction. Squares and products are held in 128 bits,
// so distances are right on any map whose coordinates are within ±10^9. Beyond
// that, the difference between two points may wrap.
type Vec2 struct{ X, Y Num }

// Polar returns the vector of the given length at angle from the X axis.
func Polar(length, angle Num) Vec2 { return Vec2{Cos(angle), Sin(angle)}.Scale(length) }

// Add returns v + u. It wraps on overflow, as + does.
func (v Vec2) Add(u Vec2) Vec2 { return Vec2{v.X + u.X, v.Y + u.Y} }

// Sub returns v - u. It wraps on overflow, as - does.
func (v Vec2) Sub(u Vec2) Vec2 { return Vec2{v.X - u.X, v.Y - u.Y} }

// Scale returns v × n, rounded.
func (v Vec2) Scale(n Num) Vec2 { return Vec2{v.X.Mul(n), v.Y.Mul(n)} }

// Div returns v / n, as [Num.Div] would.
func (v Vec2) Div(n Num) Vec2 { return Vec2{v.X.Div(n), v.Y.Div(n)} }

// Dot returns the dot product, rounded once. It reaches Max with lengths of
// about 46,341, so compare distances with Within or Dist rather than by squares.
func (v Vec2) Dot(u Vec2) Num {
	x, xNegative := product(v.X.magnitude(), u.X.magnitude()), v.X^u.X < 0
	y, yNegative := product(v.Y.magnitude(), u.Y.magnitude()), v.Y^u.Y < 0
	switch {
	case xNegative == yNegative:
		return signed(x.add(y).narrow(), xNegative)
	case x.less(y):
		return signed(y.sub(x).narrow(), yNegative)
	default:
		return signed(x.sub(y).narrow(), xNegative)
	}
}

// Cross returns v.X × u.Y - v.Y × u.X, rounded once. It is positive if the
// shorter turn from v to u is by a positive angle.
func (v Vec2) Cross(u Vec2) Num { return v.Dot(Vec2{u.Y, -max(u.X, Min)}) }

// Len returns the length of v, rounded.
func (v Vec2) Len() Num { return signed(v.square().sqrt(), false) }

// Dist returns the distance from v to u, rounded.
func (v Vec2) Dist(u Vec2) Num { return u.Sub(v).Len() }

// Within reports whether u is at most radius from v. It is exact, and quicker
// than Dist because it takes no root.
func (v Vec2) Within(u Vec2, radius Num) bool {
	return radius >= 0 && !product(uint64(radius), uint64(radius)).less(u.Sub(v).square())
}

// Normalize returns v.WithLen(One).
func (v Vec2) Normalize() Vec2 { return v.WithLen(One) }

// WithLen returns the vector of the given length in the direction of v, or
// against it if length is negative. The zero vector stays zero. However short v
// is, each component is within 1 step, for lengths up to 10^9.
func (v Vec2) WithLen(length Num) Vec2 {
	// Made as large as fits, v has a length whose rounding no longer matters.
	x, y := v.X.magnitude(), v.Y.magnitude()
	spare := bits.LeadingZeros64(x|y) - 1
	x, y = x<<spare, y<<spare
	current := Vec2{Num(x), Num(y)}.square().sqrt()
	return Vec2{
		signed(product(x, length.magnitude()).div(current), v.X^length < 0),
		signed(product(y, length.magnitude()).div(current), v.Y^length < 0),
	}
}

// Toward returns v moved by distance straight toward goal, or away if distance
// is negative. It stops exactly on goal, so == tells when a unit has arrived.
func (v Vec2) Toward(goal Vec2, distance Num) Vec2 {
	if v.Within(goal, distance) {
		return goal
	}
	return v.Add(goal.Sub(v).WithLen(distance))
}

// Angle returns Atan2(v.Y, v.X).
func (v Vec2) Angle() Num { return Atan2(v.Y, v.X) }

// Rotate returns v turned by angle, from the X axis toward the Y axis. Quarter turns are exact.
func (v Vec2) Rotate(angle Num) Vec2 {
	sin, cos := Sin(angle), Cos(angle)
	return Vec2{v.Dot(Vec2{cos, -sin}), v.Dot(Vec2{sin, cos})}
}

// Float returns v for drawing.
func (v Vec2) Float() (x, y float64) { return v.X.Float(), v.Y.Float() }

// String returns v as "(1.5, -2)".
func (v Vec2) String() string { return "(" + v.X.String() + ", " + v.Y.String() + ")" }

// Pack writes X and then Y, as [Num.Pack] does.
func (v Vec2) Pack(w *bitpack.Writer) {
	v.X.Pack(w)
	v.Y.Pack(w)
}

// Unpack reads what Pack wrote.
func (v *Vec2) Unpack(r *bitpack.Reader) {
	v.X.Unpack(r)
	v.Y.Unpack(r)
}

// square returns the square of v's length, exactly.
func (v Vec2) square() wide {
	x, y := v.X.magnitude(), v.Y.magnitude()
	return product(x, x).add(product(y, y))
}
