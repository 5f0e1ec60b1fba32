package fixed

import "math/bits"

// Pi is π rounded down, which makes it a multiple of 8 steps: Pi / 2, Pi / 4 and
// Pi / 8 are exact. Angles are in radians, and a turn is exactly 2 * Pi.
const Pi Num = 13493037704

// The Taylor series below work in fractions of 2^64, so that their own rounding
// is lost far below a step. Each stops where the next term is under 1/50 step.
const unit = 1 << 64

var (
	sinTerms  = []uint64{unit / 6, unit / 120, unit / 5040, unit / 362880, unit / 39916800, unit / 6227020800}
	cosTerms  = []uint64{unit / 2, unit / 24, unit / 720, unit / 40320, unit / 3628800, unit / 479001600}
	atanTerms = []uint64{
		unit / 3, unit / 5, unit / 7, unit / 9, unit / 11, unit / 13, unit / 15, unit / 17,
		unit / 19, unit / 21, unit / 23, unit / 25, unit / 27, unit / 29, unit / 31,
	}
)

// Sin returns the sine of angle, within 2 steps from -2 * Pi to 2 * Pi. It repeats
// exactly beyond that, and is exactly 0 or ±One at multiples of Pi / 2.
func Sin(angle Num) Num { return sinInTurn(inTurn(angle)) }

// Cos returns the cosine of angle, as exactly as [Sin].
func Cos(angle Num) Num { return sinInTurn(inTurn(inTurn(angle) + Pi/2)) }

// Atan2 returns the angle from the X axis to the point (x, y), from -Pi to Pi and
// within 2 steps. It is exact on the axes and diagonals, and 0 for the origin.
func Atan2(y, x Num) Num {
	across, up := x.magnitude(), y.magnitude()
	angle := atanInOctant(min(across, up), max(across, up))
	if up > across {
		angle = Pi/2 - angle
	}
	if x < 0 {
		angle = Pi - angle
	}
	return signed(uint64(angle), y < 0)
}

// WrapAngle returns the same direction as an angle above -Pi and up to Pi.
// WrapAngle(goal - heading) is the shorter way to turn.
func WrapAngle(angle Num) Num {
	if angle = inTurn(angle); angle > Pi {
		return angle - 2*Pi
	}
	return angle
}

// inTurn returns the same direction as an angle from 0 and below 2 * Pi.
func inTurn(angle Num) Num {
	if angle = max(angle, Min) % (2 * Pi); angle < 0 {
		return angle + 2*Pi
	}
	return angle
}

// sinInTurn folds a turn into its first eighth, where the series converge quickly.
func sinInTurn(angle Num) Num {
	negative := angle >= Pi
	if negative {
		angle -= Pi
	}
	if angle = min(angle, Pi-angle); angle <= Pi/4 {
		return signed(uint64(oddSeries(uint64(angle)<<fractionBits, sinTerms)), negative)
	}
	cos := One - roundFraction(series(uint64(Pi/2-angle)<<fractionBits, cosTerms))
	return signed(uint64(cos), negative)
}

// atanInOctant returns the arctangent of rise/run, where rise is at most run.
func atanInOctant(rise, run uint64) Num {
	switch {
	case rise == 0:
		return 0
	case 2*rise <= run:
		slope, _ := bits.Div64(rise, 0, run)
		return oddSeries(slope, atanTerms)
	default: // measured from the diagonal, the slope is below 1/3
		return Pi/4 - atanInOctant(run-rise, run+rise)
	}
}

// series returns terms[0]·x² - terms[1]·x⁴ + …, by Horner's rule.
func series(x uint64, terms []uint64) uint64 {
	square, sum := product(x, x).hi, uint64(0)
	for i := len(terms) - 1; i >= 0; i-- {
		sum = product(square, terms[i]-sum).hi
	}
	return sum
}

// oddSeries returns x - terms[0]·x³ + terms[1]·x⁵ - …, rounded.
func oddSeries(x uint64, terms []uint64) Num {
	return roundFraction(x - product(x, series(x, terms)).hi)
}

func roundFraction(x uint64) Num { return Num(wide{lo: x}.narrow()) }
