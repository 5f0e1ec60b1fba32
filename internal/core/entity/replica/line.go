package replica

import "github.com/warren/warren/internal/core/proto/schema"

// Both ends predict motion, so all of this is in integers. What overflows, wraps alike at both.

const (
	// fine is the bits of a fraction of a lane's step.
	fine = 18
	// longestFit samples count alike, after which a line begins to forget the oldest.
	longestFit = 24
)

// A line is where one number has been going. It is fitted to the samples since the last that missed it, by
// least squares, so in steady motion it knows the number to a fraction of a step, and the next sample costs next to nothing.
// Each record carries its own on from its baseline's, so a line rests on acknowledged samples alone.
type line struct {
	speed  int64 // in fine steps for each of world.Parts
	offset int32 // from the last sample, likewise
	fitted uint8 // samples; with fewer than two it has no speed

	misses uint8 // a bit for each of its last samples, the newest lowest
	level  uint8 // four times the usual length of those, in bits
	over   bool  // the last was beyond the guess
}

// guess is how far the line is from the last sample after so many parts.
func (l *line) guess(parts int64) int64 { return int64(l.offset) + l.speed*parts }

// fit adds a sample that lay so far from the guess. If that is a miss, the line starts again from the last sample.
func (l *line) fit(off, parts int64, missed bool) {
	if missed || l.fitted < 2 {
		l.speed, l.offset, l.fitted = l.speed+(off+int64(l.offset))/parts, 0, 2
		return
	}
	l.fitted = min(l.fitted+1, longestFit)
	n := int64(l.fitted)
	l.speed += 6 * off / (n * (n + 1) * parts)
	l.offset = int32(-off * (n - 1) * (n - 2) / (n * (n + 1)))
}

// A spin is the lines of a quaternion's four parts. A body that turns evenly about one axis takes
// its quaternion round a great circle, so these lines bend to follow one.
type spin [4]line

// turn moves the speeds on by so many parts, and returns where the quaternion has then got to from q.
func (s *spin) turn(q [4]int64, parts int64) (guess [4]int64) {
	const one = 28 // the bits of a fraction
	var squared int64
	for i := range s {
		way := s[i].speed * parts >> (fine - one/2)
		squared += way * way
	}
	// The series need no more terms below 2 radians, which is the body's 4. Beyond, any guess will do.
	squared = min(max(squared/schema.RotationSquared, 0), 4<<one)
	cos, sinc := int64(1<<one), int64(1<<one)
	for k := int64(8); k > 0; k -= 2 {
		cos, sinc = 1<<one-squared*cos>>one/(k*(k-1)), 1<<one-squared*sinc>>one/(k*(k+1))
	}
	pull := sinc * squared >> one / max(parts, 1)
	for i := range s {
		at, speed := q[i]+int64(s[i].offset), s[i].speed
		guess[i], s[i].speed = (cos*at+sinc*speed*parts)>>one, (cos*speed-pull*at)>>one
	}
	return guess
}

// fit adds the sample q, and takes out of the speeds what would lead off the sphere.
func (s *spin) fit(q, guess [4]int64, parts int64, missed bool) {
	var outwards int64
	for i := range s {
		s[i].fit(q[i]-guess[i], parts, missed)
		outwards += s[i].speed * (q[i] >> fine)
	}
	for i := range s {
		s[i].speed -= outwards * (q[i] >> fine) / schema.RotationSquared
	}
}

// negate has the lines follow the opposite quaternion, which is the same rotation.
func (s *spin) negate() {
	for i := range s {
		s[i].speed, s[i].offset = -s[i].speed, -s[i].offset
	}
}
