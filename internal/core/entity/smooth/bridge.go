package smooth

import (
	"math"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
)

// forever is when a bridge begins that holds an entity until more comes.
const forever = time.Duration(math.MaxInt64)

// A bridge takes the drawing of an entity from a guess back to the truth, when a sample has come late.
// From a moment on, the entity is drawn where it was then. Later it sets off, and is on its track again in the end.
type bridge struct {
	drawn, from, until time.Duration // until is 0 for no bridge
	heldSince          time.Duration
	start, scratch     []float64
}

// maxHold is the longest that an entity waits for a truth that creeps up on it.
const maxHold = time.Second

// Draw is At, but with no jump where a guess was wrong.
func (t *Track) Draw(at time.Duration, pose []float64) (Key, schema.Part) {
	b := &t.bridge
	if at < b.drawn || at >= b.until {
		return t.At(at, pose)
	}
	if at > b.from {
		t.At(b.until, pose)
		t.kind.Blend(pose, b.start, pose, float64(at-b.from)/float64(b.until-b.from))
	} else {
		copy(pose, b.start)
	}
	i := t.index(at)
	return t.keys[i], t.motion(i)
}

// Extend is Add for a viewer, which last drew the entity at a moment.
func (t *Track) Extend(sampled time.Duration, k Key, motion schema.Part, drawn time.Duration) (newest bool) {
	b, last := &t.bridge, t.Last()
	guessed := b.until > max(drawn, last.Time) || drawn > last.Time && (!last.Rest || drawn > k.Since)
	if !guessed || sampled < last.Time {
		return t.Add(sampled, k, motion)
	}
	if b.start == nil {
		b.start, b.scratch = make([]float64, t.kind.PoseSize), make([]float64, t.kind.PoseSize)
	}
	t.Draw(drawn, b.scratch)
	b.start, b.scratch = b.scratch, b.start
	if b.until <= drawn || b.from == forever {
		b.heldSince = drawn
	}
	newest = t.Add(sampled, k, motion)
	t.rebridge(drawn)
	return newest
}

// rebridge finds the way from where the entity was drawn, which is the bridge's start, to its track.
func (t *Track) rebridge(drawn time.Duration) {
	b, last := &t.bridge, len(t.keys)-1
	b.drawn, b.from, b.until = drawn, drawn, max(t.keys[last].Time, drawn+t.interval/2)
	switch progress, behind := t.progress(drawn); {
	case behind && progress == 0:
		b.from, b.until = forever, forever
	case behind && drawn-b.heldSince < maxHold:
		b.from = max(drawn, t.keys[last].Time) + t.ahead()
		b.until = b.from + t.interval
	case t.keys[last].Time < drawn-t.ahead(): // it has long been there, out of view
		b.until = 0
	default:
		// It must not glide across a jump, or to where it comes into view.
		for i := last; i > 0 && t.keys[i].Time > drawn || i == last; i-- {
			if !t.travels(i) && t.keys[i].Time <= b.until {
				b.from, b.until = t.keys[i].Time, t.keys[i].Time
			}
		}
	}
}

// progress reports whether the entity was drawn ahead of where it is, and is still bound there, as when its owner
// has stalled. It then waits, rather than go back. The distance is how far the truth has come since the key before.
func (t *Track) progress(drawn time.Duration) (distance float64, behind bool) {
	last := len(t.keys) - 1
	k := t.keys[last]
	if last == 0 || k.Rest || !t.kind.Positioned || k.Jumps != t.keys[last-1].Jumps {
		return 0, false
	}
	t.At(max(drawn, k.Time), t.bridge.scratch)
	before, is, guess := t.kind.Point(t.pose(last-1)), t.kind.Point(t.bridge.scratch), t.kind.Point(t.bridge.start)
	var along, lead float64
	for i := range before {
		step, toGuess := is[i]-before[i], guess[i]-before[i]
		along, lead, distance = along+step*toGuess, lead+toGuess*toGuess, distance+step*step
	}
	const straight = 0.9 // the cosine of 25 degrees
	return math.Sqrt(distance), along < lead && along >= straight*math.Sqrt(lead*distance)
}
