package schema

import "math"

const turn = 2 * math.Pi

// stepped sets l up to count steps from zero. The ends of the range round as
// any value does, so others always see the nearest multiple.
func (l *Lane) stepped(f *Field) {
	s := l.scale
	s.top, s.bottom = ratio(f.Step.or(0))
	first, last := float64(-maxSteps), float64(maxSteps-1)
	if f.Min != "" {
		first = s.steps(f.Min.or(0))
	}
	if f.Max != "" {
		last = s.steps(f.Max.or(0))
	}
	s.lo, s.hi = f.Min.or(first*s.top/s.bottom), f.Max.or(last*s.top/s.bottom)
	s.base, l.Max, l.order = uint64(int64(first)), uint64(last-first), steppedOrder
}

func (s *scale) steps(v float64) float64 { return math.Round(v * s.bottom / s.top) }

// exact sets l up to count the floats from the least in its range. Vectors and
// motion are finite, since views and blending can do nothing with infinity.
func (l *Lane) exact(f *Field) {
	s := l.scale
	s.narrow = f.Type != Float64
	reach := math.Inf(1)
	if f.Type.vector() || f.Role == Motion {
		if reach = math.MaxFloat64; s.narrow {
			reach = math.MaxFloat32
		}
	}
	s.lo, s.hi = f.Min.or(-reach), f.Max.or(reach)
	first, last := s.ordered(s.lo), s.ordered(s.hi)
	if f.Type.vector() { // its components are float64s, which must not come back outside their range
		if first < last && s.unordered(first) < s.lo {
			first++
		}
		if first < last && s.unordered(last) > s.hi {
			last--
		}
	}
	s.base, l.Max = first, last-first
}

// ordered maps floats to unsigned numbers in the same order.
func (s *scale) ordered(v float64) uint64 {
	if s.narrow {
		raw := math.Float32bits(float32(v))
		return uint64(raw ^ (uint32(int32(raw)>>31) | 1<<31))
	}
	raw := math.Float64bits(v)
	return raw ^ (uint64(int64(raw)>>63) | 1<<63)
}

func (s *scale) unordered(n uint64) float64 {
	if s.narrow {
		return float64(math.Float32frombits(uint32(n) ^ (uint32(^int32(n)>>31) | 1<<31)))
	}
	return math.Float64frombits(n ^ (uint64(^int64(n)>>63) | 1<<63))
}

// Range returns the least and greatest values that a Real may be set to.
func (l *Lane) Range() (lo, hi float64) { return l.scale.lo, l.scale.hi }

// FromFloat returns the code of a Real or Angle nearest v. NaN counts as zero.
func (l *Lane) FromFloat(v float64) uint64 {
	s := l.scale
	switch {
	case math.IsNaN(v):
		return s.zero
	case l.Class == Angle:
		if math.IsInf(v, 0) {
			return 0
		}
		return uint64(int64(math.Round(wrap(v)/turn*float64(l.Max+1)))) & l.Max
	case v < s.lo:
		return 0
	case v > s.hi:
		return l.Max
	case s.top != 0:
		return min(uint64(max(int64(s.steps(v))-int64(s.base), 0)), l.Max)
	}
	return min(max(s.ordered(v), s.base)-s.base, l.Max)
}

// Float returns the value of a Real, or of an Angle in (-π, π].
func (l *Lane) Float(code uint64) float64 {
	s := l.scale
	switch {
	case l.Class == Angle:
		turns := float64(code) / float64(l.Max+1)
		if turns > 0.5 {
			turns--
		}
		return turns * turn
	case s.top != 0:
		return float64(int64(code+s.base)) * s.top / s.bottom
	}
	return s.unordered(code + s.base)
}

// wrap returns the same angle within half a turn of zero.
func wrap(angle float64) float64 {
	if math.Abs(angle) <= math.Pi {
		return angle
	}
	return math.Remainder(angle, turn)
}
