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
	if at < max(b.drawn, t.Born) || at >= b.until {
		return t.At(at, pose)
	}
	i := t.index(at)
	if at > b.from {
		end := t.index(b.until)
		for t.At(b.until, pose); t.keys[end].Jumps != t.keys[i].Jumps; end-- { // a jump may be at the very moment of its end
			copy(pose, t.pose(end-1))
		}
		t.kind.Blend(pose, b.start, pose, float64(at-b.from)/float64(b.until-b.from))
	} else {
		copy(pose, b.start)
	}
	return t.keys[i], t.motion(i)
}

// Extend is Add for a viewer, which last drew the entity at a moment.
func (t *Track) Extend(sampled time.Duration, k Key, motion schema.Part, drawn time.Duration) (newest bool) {
	b, last := &t.bridge, t.Last()
	guessed := b.until > max(drawn, last.Time) || drawn > last.Time && (!last.Rest || drawn > k.Since)
	if !guessed || sampled < last.happened() {
		return t.Add(sampled, k, motion)
	}
	if b.start == nil {
		b.start, b.scratch = make([]float64, t.kind.PoseSize), make([]float64, t.kind.PoseSize)
	}
	t.Draw(drawn, b.scratch)
	b.start, b.scratch = b.scratch, b.start
	mayHold := b.until == forever && drawn-b.heldSince < maxHold
	if b.until <= drawn || sampled-last.Time > t.ahead() { // it has been heard of again
		b.heldSince, mayHold = drawn, true
	}
	newest = t.Add(sampled, k, motion)
	t.rebridge(drawn, mayHold)
	return newest
}

// rebridge finds the way from where the entity was drawn, which is the bridge's start, to its last key.
func (t *Track) rebridge(drawn time.Duration, mayHold bool) {
	b, last := &t.bridge, len(t.keys)-1
	at, held := t.keys[last].Time, b.until == forever
	bound, reached := t.approaches(drawn)
	switch b.drawn = drawn; {
	case mayHold && bound && !reached && !t.keys[last].Rest: // as when its owner has stalled: it waits, rather than go back
		b.from, b.until = forever, forever
	case at < drawn-t.ahead() && (t.keys[last].Rest || !t.travels(last)): // it has long been there, out of view
		b.until = 0
	case !t.travels(last) && drawn < b.until && b.until < at: // it has time to finish the way that it is on
		b.from = drawn
	case !t.travels(last): // it must not glide across a jump, or to where it comes into view
		b.from, b.until = at, at
	case held && !bound, t.keys[last-1].Rest && t.setsOff(last) > drawn: // a glide to the last key would cut a corner
		b.from, b.until = drawn, drawn+t.interval/2
	case t.keys[last-1].Time > drawn: // nor may it pass far by a key on the way
		b.from, b.until = drawn, max(min(at, drawn+t.interval*3/2), drawn+t.interval/2)
	default:
		b.from, b.until = drawn, max(at, drawn+t.interval/2)
	}
}

// approaches reports whether the entity is bound for where it was drawn, and whether it has got that far.
func (t *Track) approaches(drawn time.Duration) (bound, reached bool) {
	last := len(t.keys) - 1
	k, from := t.keys[last], last-1
	for from > 0 && t.motion(from).Equal(t.motion(last)) { // a stalled owner repeats itself
		from--
	}
	if last == 0 || !t.kind.Positioned || k.Jumps != t.keys[from].Jumps || t.kind.Point(t.pose(from)) == t.kind.Point(t.pose(last)) {
		return false, false
	}
	t.At(max(drawn, k.Time), t.bridge.scratch)
	before, is, guess := t.kind.Point(t.pose(from)), t.kind.Point(t.bridge.scratch), t.kind.Point(t.bridge.start)
	var along, toGuess, toTruth float64 // a dot product, and two squared lengths
	for i := range before {
		a, b := guess[i]-before[i], is[i]-before[i]
		along, toGuess, toTruth = along+a*b, toGuess+a*a, toTruth+b*b
	}
	const straight = 0.9 // the cosine of 25 degrees
	return along >= straight*math.Sqrt(toGuess*toTruth), along >= toGuess
}
