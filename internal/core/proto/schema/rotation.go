package schema

import "math"

// A rotation's code is the index of its largest component, which is left out
// and taken to be positive, then the other three, which lie within ±1/√2.
const (
	partBits   = 10
	partMiddle = 1 << (partBits - 1)
	partScale  = (partMiddle - 1) * math.Sqrt2 // parts run from 1, which leaves code 0 free
)

// RotationSquared is the square of a quaternion's length, in the steps of a code's parts.
const RotationSquared = 2 * (partMiddle - 1) * (partMiddle - 1)

// SplitRotation returns which part a code leaves out, and the others in steps from zero.
func SplitRotation(code uint64) (largest int, parts [4]int64) {
	largest = int(code >> (3 * partBits) & 3)
	for i := 3; i >= 0; i-- {
		if i != largest {
			parts[i], code = int64(code&(1<<partBits-1))-partMiddle, code>>partBits
		}
	}
	return largest, parts
}

// JoinRotation undoes SplitRotation, and reports whether the parts were in range.
func JoinRotation(largest int, parts [4]int64) (code uint64, ok bool) {
	code, ok = uint64(largest), true
	for i, part := range parts {
		if i != largest {
			code, ok = code<<partBits|uint64(part+partMiddle), ok && part >= -partMiddle && part < partMiddle
		}
	}
	return code, ok
}

// PackRotation returns the code of the finite quaternion X, Y, Z, W, scaled to
// length 1. Code 0 is the zero quaternion, so a field that was never set stays so.
func PackRotation(q [4]float64) uint64 {
	if q == [4]float64{} {
		return 0
	}
	q = unit(q)
	largest := 0
	for i, v := range q {
		if math.Abs(v) > math.Abs(q[largest]) {
			largest = i
		}
	}
	var parts [4]int64
	for i, v := range q {
		parts[i] = int64(math.Round(v * math.Copysign(partScale, q[largest])))
	}
	code, _ := JoinRotation(largest, parts)
	return code
}

// UnpackRotation undoes PackRotation. Every code but 0 gives a quaternion of length 1.
func UnpackRotation(code uint64) (q [4]float64) {
	if code == 0 {
		return q
	}
	largest, parts := SplitRotation(code)
	rest := 1.0
	for i := 3; i >= 0; i-- {
		q[i] = float64(parts[i]) / partScale
		rest -= q[i] * q[i]
	}
	q[largest] = math.Sqrt(max(rest, 0))
	return unit(q)
}

// unit scales q to length 1. What has no direction becomes the identity.
func unit(q [4]float64) [4]float64 {
	largest := max(math.Abs(q[0]), math.Abs(q[1]), math.Abs(q[2]), math.Abs(q[3]))
	if largest == 0 || math.IsNaN(largest) || math.IsInf(largest, 0) {
		return [4]float64{3: 1}
	}
	for i := range q {
		q[i] /= largest // so that the squares neither overflow nor vanish
	}
	length := math.Sqrt(dot(q, q))
	for i := range q {
		q[i] /= length
	}
	return q
}

func dot(a, b [4]float64) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + a[3]*b[3] }

// slerp turns from a to b at an even speed, the short way round.
func slerp(a, b [4]float64, t float64) [4]float64 {
	if a == b {
		return a
	}
	a, b = unit(a), unit(b)
	cos := dot(a, b)
	fromA, fromB := 1-t, t
	if arc := math.Acos(min(math.Abs(cos), 1)); arc > 1e-4 { // below this a chord is as good as the arc
		fromA, fromB = math.Sin(fromA*arc), math.Sin(fromB*arc)
	}
	if cos < 0 {
		fromB = -fromB
	}
	for i := range a {
		a[i] = a[i]*fromA + b[i]*fromB
	}
	return unit(a)
}

// turned returns q after a share of the turn that leads from a to b.
func turned(q, a, b [4]float64, share float64) [4]float64 {
	if a == b {
		return q
	}
	a = unit(a)
	turn := product(unit(b), [4]float64{-a[0], -a[1], -a[2], a[3]})
	return product(slerp([4]float64{3: 1}, turn, share), unit(q))
}

// product is the rotation b, and then a.
func product(a, b [4]float64) [4]float64 {
	return [4]float64{
		a[3]*b[0] + a[0]*b[3] + a[1]*b[2] - a[2]*b[1],
		a[3]*b[1] - a[0]*b[2] + a[1]*b[3] + a[2]*b[0],
		a[3]*b[2] + a[0]*b[1] - a[1]*b[0] + a[2]*b[3],
		a[3]*b[3] - a[0]*b[0] - a[1]*b[1] - a[2]*b[2],
	}
}
