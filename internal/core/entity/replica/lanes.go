package replica

import (
	"math"
	mathbits "math/bits"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/entropy"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// This file codes a sample's lanes, for both ends.

// maxLead is the most ticks over which motion is predicted, and a roster is used.
const maxLead = 16

// The sorts of number that have a line.
const (
	straight = iota
	angular
	spinning
	sorts
)

// A record's gait is how many of its sample and its baseline are at rest.
const gaits = 3

// A line's temper is what is known of it.
const (
	stale    = 0                // nothing but a sample that is over maxLead old; there is one of these for each gait
	starting = iota - 1 + gaits // one sample
	erratic                     // it misses often
	shaky                       // likewise, but its last sample is only a tick old
	upset                       // it has just missed
	young                       // it has been fitted to up to 3 samples,
	steady                      // to up to 9,
	old                         // or to more
	tempers
)

// How the number before it in the record fared.
const (
	noneBefore = iota
	hitBefore
	missBefore
	befores
)

// laneOdds are what a link has learnt of lanes.
type laneOdds struct {
	hits    [sorts][tempers][befores]entropy.Odds // it is within a step of the guess
	nearest [4][5]entropy.Odds                    // and is the nearest to it, by the line's age and the guess's fraction
	second  [5]entropy.Odds                       // or else the second nearest
	still   [sorts][2]entropy.Odds                // it has missed, by not moving
	// over is by the line's place in the record, its last miss, and which way it goes.
	over [4][3][2]entropy.Odds
	// misses are by what their length is expected from: see missOdds.
	misses [old]entropy.Numbers
	turns  [2]entropy.Numbers
	// levels are 16 times the usual length of a move from a sample that shows no speed, above firstLength.
	levels [2][4]int16

	axis    entropy.Odds                    // a rotation's largest part is the one guessed
	changes [2][gaits][befores]entropy.Odds // a discrete lane does, in a list or in a roster
	changed [2]entropy.Numbers              // by whether the sample is at rest
}

// firstLength bits are expected of a move before anything has been learnt.
const firstLength = 6

// A leap is the coding of one record's lanes from its baseline's.
type leap struct {
	*motionCoder
	// A record that is carried on from a roster has its baseline's lines, from the next lane's on.
	carries bool
	from    []line
	parts   int64 // of ticks since the baseline
	nth     int   // of the record's numbers that have a line
	rests   bool
	gait    int

	before int // how the last number fared
	length int // of its miss
}

// whole codes lanes with no baseline.
func (c *motionCoder) whole(lanes []schema.Lane, codes []uint64) {
	for i := range lanes {
		c.store(lanes, codes, i, c.Uint(codes[i], int(lanes[i].Bits)))
	}
}

// store ends the coding of a lane.
func (c *motionCoder) store(lanes []schema.Lane, codes []uint64, i int, code uint64) {
	if c.Reads() {
		if codes[i] = code; !lanes[i].Valid(code) {
			c.Fail(wire.ErrMalformed)
		}
	}
	c.charge(i)
}

// lanes codes a sample against the last, and adds its lines to the packet's.
func (p *leap) lanes(lanes []schema.Lane, codes, last []uint64) {
	for i := 0; i < len(lanes) && p.Decisions() <= entropy.MaxDecisions; i++ {
		var code uint64
		switch lane := &lanes[i]; {
		case lane.Class == schema.Rotation:
			code = p.rotation(codes[i], last[i])
		case lane.Shape == schema.Discrete:
			code = p.discrete(lane, codes[i], last[i])
		default:
			code = p.quantity(lane, codes[i], last[i])
		}
		p.store(lanes, codes, i, code)
	}
}

// nextLines carries so many of the baseline's lines on to the packet's, or begins them.
func (p *leap) nextLines(n int) []line {
	if !p.carries {
		p.lines = append(p.lines, make([]line, n)...)
	} else {
		p.lines, p.from = append(p.lines, p.from[:n]...), p.from[n:]
	}
	return p.lines[len(p.lines)-n:]
}

func (p *leap) discrete(lane *schema.Lane, code, last uint64) uint64 {
	o := &p.model.lanes
	switch {
	case !p.Bit(&o.changes[oneIf(p.carries)][p.gait][p.before], code != last):
		return last
	case lane.Max == 1:
		return last ^ 1
	}
	return last + uint64(bits.Unzigzag(p.Number(&o.changed[oneIf(p.rests)], bits.Zigzag(int64(code-last))-1, 1)+1))
}

func (p *leap) quantity(lane *schema.Lane, code, last uint64) uint64 {
	l, sort, unused := &p.nextLines(1)[0], straight, 0
	if lane.Shape == schema.Circular {
		sort, unused = angular, 64-int(lane.Bits)
	}
	guess := l.guess(p.parts)
	moved, missed := p.move(l, sort, guess, int64(code-last), unused)
	if p.showsSpeed() {
		l.fit(moved<<fine-guess, p.parts, missed)
	}
	return (last + uint64(moved)) << unused >> unused
}

func (p *leap) showsSpeed() bool { return p.parts > 0 && p.parts <= maxLead*world.Parts }

// rotation codes which part is the largest, and then the other three like positions.
func (p *leap) rotation(code, last uint64) uint64 {
	s, was := (*spin)(p.nextLines(len(spin{}))), fineParts(last)
	guess, guessed := s.turn(was, p.parts), 0
	for i, part := range guess {
		if magnitude(part) > magnitude(guess[guessed]) {
			guessed = i
		}
	}
	largest, q := schema.SplitRotation(code)
	if p.Bit(&p.model.lanes.axis, largest == guessed) {
		largest = guessed
	} else {
		largest = int(p.Uint(uint64(largest), 2))
	}
	if guess[largest] < 0 {
		for i := range guess {
			guess[i], was[i] = -guess[i], -was[i]
		}
		s.negate()
	}

	missed := false
	for i := range q {
		if from := was[i] >> fine; i != largest {
			moved, miss := p.move(&s[i], spinning, guess[i]-from<<fine, q[i]-from, 0)
			q[i], missed = from+moved, missed || miss
		}
	}
	code, ok := schema.JoinRotation(largest, q)
	if !ok {
		p.Fail(wire.ErrMalformed)
	} else if p.showsSpeed() {
		s.fit(fineParts(code), guess, p.parts, missed)
	}
	return code
}

// fineParts returns all four parts of a rotation. A square root is rounded alike on every machine.
func fineParts(code uint64) [4]int64 {
	largest, q := schema.SplitRotation(code)
	rest := int64(schema.RotationSquared)
	for i, part := range q {
		rest, q[i] = rest-part*part, part<<fine
	}
	q[largest] = int64(math.Sqrt(float64(max(rest, 0) << (2 * fine))))
	return q
}

// move codes how many steps a number has moved, and reports whether that misses the guess. An angle wraps, within all but the unused bits.
func (p *leap) move(l *line, sort int, guess, moved int64, unused int) (_ int64, missed bool) {
	o, temper := &p.model.lanes, p.temper(l)
	nearest := (guess + 1<<(fine-1)) >> fine
	off := (moved - nearest) << unused >> unused
	if missed = !p.Bit(&o.hits[sort][temper][p.before], magnitude(off) <= 1); !missed {
		l.misses, p.before = l.misses<<1, hitBefore
		moved = nearest + p.hit(l, temper, guess-nearest<<fine, off)
	} else if magnitude(nearest) > 1 && p.Bit(&o.still[sort][l.misses&1], moved == 0) {
		l.misses, moved = 0, 0
	} else {
		moved = (nearest + p.miss(l, sort, temper, nearest, off)) << unused >> unused
	}
	p.nth++
	return moved, missed
}

func (p *leap) temper(l *line) int {
	switch {
	case !p.showsSpeed():
		return stale + p.gait
	case l.fitted < 2:
		return starting
	case mathbits.OnesCount8(l.misses) > 2:
		return erratic + oneIf(p.parts <= world.Parts)
	case l.misses&1 != 0:
		return upset
	}
	return young + oneIf(l.fitted > 3) + oneIf(l.fitted > 9)
}

// hit codes a number that is -1, 0 or 1 off the nearest to a guess, which itself lies a fraction off that.
func (p *leap) hit(l *line, temper int, fraction, off int64) int64 {
	o, towards := &p.model.lanes, fraction>>63|1
	eighths := int(min(magnitude(fraction)>>(fine-3), 3))
	if l.speed == 0 && fraction == 0 {
		eighths = 4
	}
	switch {
	case p.Bit(&o.nearest[max(temper-upset, 0)][eighths], off == 0):
		return 0
	case p.Bit(&o.second[eighths], off == towards):
		return towards
	}
	return -towards
}

// miss codes a number that is at least 2 off.
func (p *leap) miss(l *line, sort, temper int, nearest, off int64) int64 {
	o := &p.model.lanes
	numbers, expected := p.missOdds(l, sort, temper, nearest)
	last := l.misses & 1 << oneIf(l.over) // 0 after a hit, and 1 or 2 after a miss on either side
	over := p.Bit(&o.over[p.nth%len(o.over)][last][oneIf(nearest > 0)], off > 0)
	beyond := p.Number(numbers, magnitude(off)-2, min(max(expected, 0), 64))

	length := mathbits.Len64(beyond)
	if level := p.level(temper); temper <= starting && sort == straight {
		*level += (int16(length-firstLength)*16 - *level) / 16
	}
	if temper == erratic || temper == shaky {
		l.level += uint8(min(length, 60)) - (l.level+2)/4
	} else {
		l.level = 4 * uint8(min(length, 60))
	}
	l.misses, l.over = l.misses<<1|1, over
	if p.before, p.length = missBefore, length; over {
		return int64(beyond + 2)
	}
	return -int64(beyond + 2)
}

// missOdds returns the length in bits that a miss is expected to have, by the best that is known, and how such expectations have fared.
func (p *leap) missOdds(l *line, sort, temper int, nearest int64) (*entropy.Numbers, int) {
	o := &p.model.lanes
	switch own := max(int(l.level+2)/4, 2); {
	case temper <= starting && sort != straight:
		return &o.turns[oneIf(temper == starting)], firstLength
	case temper <= starting:
		return &o.misses[temper], firstLength + int(*p.level(temper)+8)>>4
	case temper <= upset:
		return &o.misses[temper], own
	case p.before == missBefore:
		return &o.misses[young], p.length
	}
	return &o.misses[steady], mathbits.Len64(magnitude(nearest)) - 2
}

func (p *leap) level(temper int) *int16 {
	levels := &p.model.lanes.levels[oneIf(temper == starting)]
	return &levels[p.nth%len(levels)]
}

func magnitude(v int64) uint64 { return uint64(max(v, -v)) }

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
