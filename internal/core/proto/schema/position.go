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

// Without returns p less an offset along the position's own axes.
func (k *Kind) Without(p Point, offset [3]float64) Point {
	for axis, place := range k.order() {
		p[place] -= offset[axis]
	}
	return p
}

// SetOffset puts an offset in a pose, in place of the position: as its distance from the middle of the range.
// It reports whether that fits, and if not leaves the pose as it was.
func (k *Kind) SetOffset(pose []float64, offset [3]float64) bool {
	for axis := range k.axes {
		lane := &k.Motion.Lanes[k.x+axis]
		lo, hi := lane.Range()
		if offset[axis] += lane.middle(); !Finite(offset[axis]) || offset[axis] < lo || offset[axis] > hi {
			return false
		}
	}
	copy(pose[k.at:], offset[:k.axes])
	return true
}

// Offset undoes SetOffset, and leaves alone the axis that a position in two dimensions lacks.
func (k *Kind) Offset(pose []float64, offset *[3]float64) {
	for axis := range k.axes {
		offset[axis] = pose[k.at+axis] - k.Motion.Lanes[k.x+axis].middle()
	}
}

// middle is a value that the lane holds exactly.
func (l *Lane) middle() float64 {
	lo, hi := l.Range()
	return l.Float(l.FromFloat(lo/2 + hi/2))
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
