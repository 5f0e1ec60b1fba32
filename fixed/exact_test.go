package fixed

import (
	"math"
	"math/big"

	"pgregory.net/rapid"
)

// edges are where rounding, signs and overflow change.
var edges = []Num{
	0, 1, -1, 2, 3, One / 2, -One / 2, One - 1, One, -One, One + 1, Pi / 4, Pi / 2, Pi, -Pi, 2 * Pi,
	46340 * One, 46341 * One, 1 << 62, -1 << 62, Max - One, Max - 1, Max, Min, math.MinInt64,
}

// nums gives edges, and numbers of every length in bits about equally often.
var nums = rapid.Custom(func(t *rapid.T) Num {
	if rapid.IntRange(0, 7).Draw(t, "edge") == 7 {
		return rapid.SampledFrom(edges).Draw(t, "value")
	}
	r := NewRand(rapid.Uint64().Draw(t, "seed"))
	return anySize(&r)
})

var vecs = rapid.Custom(func(t *rapid.T) Vec2 { return Vec2{nums.Draw(t, "x"), nums.Draw(t, "y")} })

// points are on the largest map that Vec2 allows for.
var points = rapid.Map(vecs, func(v Vec2) Vec2 { return Vec2{v.X % (1e9 * One), v.Y % (1e9 * One)} })

func anySize(r *Rand) Num {
	bits := Num(r.Uint64())
	return bits >> r.IntN(64)
}

// exact returns n's steps as a float with room for any product, and 200 bits to spare.
func exact(n Num) *big.Float { return big.NewFloat(0).SetPrec(400).SetInt64(int64(max(n, Min))) }

func add(a, b *big.Float) *big.Float { return new(big.Float).Add(a, b) }
func sub(a, b *big.Float) *big.Float { return new(big.Float).Sub(a, b) }
func quo(a, b *big.Float) *big.Float { return new(big.Float).Quo(a, b) }
func root(a *big.Float) *big.Float   { return new(big.Float).Sqrt(a) }
func times(a, b Num) *big.Float      { return new(big.Float).Mul(exact(a), exact(b)) }
func square(v Vec2) *big.Float       { return add(times(v.X, v.X), times(v.Y, v.Y)) }

// rounded returns the nearest step, halves away from zero, stopping at Min and Max.
func rounded(steps *big.Float) Num {
	n, _ := add(steps, big.NewFloat(float64(steps.Sign())/2)).Int64()
	return max(Num(n), Min)
}

// stepsOff returns how far got is from want, in steps.
func stepsOff(got Num, want float64) float64 { return math.Abs(float64(got) - want*float64(One)) }
