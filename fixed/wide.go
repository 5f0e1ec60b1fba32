package fixed

import (
	"math"
	"math/bits"
)

// A wide is an unsigned integer of 128 bits: a product that has not been rounded
// yet. Those made here are below 2^127.
type wide struct{ hi, lo uint64 }

func product(a, b uint64) wide {
	hi, lo := bits.Mul64(a, b)
	return wide{hi, lo}
}

func (w wide) add(v wide) wide {
	lo, carry := bits.Add64(w.lo, v.lo, 0)
	return wide{w.hi + v.hi + carry, lo}
}

func (w wide) sub(v wide) wide {
	lo, borrow := bits.Sub64(w.lo, v.lo, 0)
	return wide{w.hi - v.hi - borrow, lo}
}

func (w wide) less(v wide) bool { return w.hi < v.hi || w.hi == v.hi && w.lo < v.lo }

// shift returns the low 64 bits of w >> n, for n up to 64.
func (w wide) shift(n int) uint64 { return w.hi<<(64-n) | w.lo>>n }

// narrow returns w / 2^32, rounded, or the greatest uint64 if that does not fit.
func (w wide) narrow() uint64 {
	if w = w.add(wide{lo: uint64(One / 2)}); w.hi >= uint64(One) {
		return math.MaxUint64
	}
	return w.shift(fractionBits)
}

// div returns w / d, rounded, or the greatest uint64 if that does not fit. 0/0 is 0.
func (w wide) div(d uint64) uint64 {
	if w == (wide{}) {
		return 0
	}
	if w = w.add(wide{lo: d / 2}); w.hi >= d {
		return math.MaxUint64
	}
	quotient, _ := bits.Div64(w.hi, w.lo, d)
	return quotient
}

// sqrt returns the square root of w, rounded.
func (w wide) sqrt() uint64 {
	length := bits.Len64(w.lo)
	if w.hi != 0 {
		length = 64 + bits.Len64(w.hi)
	}
	if length < 2 {
		return w.lo
	}
	// Newton's method. Its first round, from a power of two, needs no division
	// and comes within 7%. No round goes below the floor of the root.
	half := length / 2
	root := 1<<(half-1) + w.shift(half+1)
	for w.less(product(root, root)) {
		quotient, _ := bits.Div64(w.hi, w.lo, root)
		root = quotient + (root-quotient)/2
	}
	if product(root, root+1).less(w) { // (root + ½)² is root × (root + 1) + ¼
		root++
	}
	return root
}
