package schema

import "math"

// A Point is a position as X and Y on its plane, and then its height above that.
type Point [3]float64

// order gives, for each of the position's axes, its place in a Point.
func (k *Kind) order() []int {
	if k.y-k.x == 2 {
		return []int{0, 2, 1}
	}
	return []int{0, 1, 2}[:k.axes]
}

// Point returns where a pose puts the entity. The kind must have a position.
func (k *Kind) Point(pose []float64) (p Point) {
	for axis, place := range k.order() {
		p[place] = pose[k.at+axis]
	}
	return p
}

// PointOf is Point for a motion's codes.
func (k *Kind) PointOf(codes []uint64) (p Point) {
	for axis, place := range k.order() {
		p[place] = k.Motion.Lanes[k.x+axis].Float(codes[k.x+axis])
	}
	return p
}

// SetPoint puts a pose at p plus an offset along the position's own axes, within its range.
func (k *Kind) SetPoint(pose []float64, p Point, offset [3]float64) {
	for axis, place := range k.order() {
		lo, hi := k.Motion.Lanes[k.x+axis].Range()
		pose[k.at+axis] = max(lo, min(p[place]+offset[axis], hi))
	}
}

// Grain is the most by which rounding can have lengthened a move that ends at a motion's codes.
func (k *Kind) Grain(codes []uint64) (sum float64) {
	for i := k.x; i < k.x+k.axes; i++ {
		lane, code := &k.Motion.Lanes[i], codes[i]
		for _, neighbour := range [...]uint64{code + 1, code - 1} {
			if lane.Valid(neighbour) {
				sum = math.Hypot(sum, lane.Float(neighbour)-lane.Float(code))
				break
			}
		}
	}
	return sum
}
