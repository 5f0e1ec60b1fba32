package smooth

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/prefetch"
	"github.com/warren/warren/internal/core/proto/schema"
)

const (
	// maxGap ticks without a sample are bridged by a glide. After more, the
	// entity was out of view, and simply appears where it is.
	maxGap = 5
	// maxGapTime is that limit at high tick rates, where a hitch skips many ticks.
	maxGapTime = 300 * time.Millisecond
	// Motion goes on without samples for two and a half ticks, within these bounds.
	minAhead = 100 * time.Millisecond
	maxAhead = 250 * time.Millisecond
	// minSpan is the least time over which a speed is worth carrying on. Over less, rounding is much of it.
	minSpan = 10 * time.Millisecond
)

// A Key is what a Track needs to know of a sample, or of motion between two ticks, besides its values.
type Key struct {
	Time time.Duration
	// Since is when it left the previous key, if it rested there.
	Since time.Duration
	// Rest says that it stays here. Jumps changes when it did not travel here.
	Rest  bool
	Jumps uint8

	late time.Duration // by so much it has been put off
}

// NotBefore puts a key off until a moment. It keeps its place among the others.
func (k Key) NotBefore(at time.Duration) Key {
	late := max(0, at-k.Time)
	k.Time, k.late = k.Time+late, k.late+late
	return k
}

func (k Key) happened() time.Duration { return k.Time - k.late }

// KeyOf describes a sample.
func KeyOf(m world.Mark, interval time.Duration) Key {
	k := Key{Time: m.Before(m.Ago, interval), Rest: m.Rest, Jumps: m.Jumps}
	if m.Woke > 0 {
		k.Since = max(m.Before(m.Woke, interval), 1)
	}
	return k
}

// KeyAt describes motion between two ticks. It is travelled to only if the last key is not long before.
func KeyAt(k *world.Key, last Key, interval time.Duration) Key {
	key := Key{Time: k.At, Rest: true, Jumps: k.Jumps}
	if key.Follows(last, interval) {
		key.Since = max(time.Duration(k.Tick)*interval, 1)
	}
	return key
}

// Follows reports whether k goes on from the key before, with nothing unseen between them.
func (k Key) Follows(last Key, interval time.Duration) bool {
	return last.Rest && k.Since != 0 || k.happened()-last.happened() <= max(maxGap*interval, maxGapTime)
}

// A Track is one entity's recent history: its motion, and the states that it had. It is the same at its owner as
// at a viewer who has missed nothing. An entity that has not changed lately needs none.
type Track struct {
	// Born and Ended are the moments of its spawn and despawn, or 0.
	Born, Ended time.Duration

	kind     *schema.Kind
	interval time.Duration

	keys []Key // in order of time, and never empty
	// These have each key's values, end to end.
	poses  []float64
	codes  []uint64
	blobs  []string
	bridge bridge

	states
}

// Restart forgets the motion so far, and has the entity simply be at a key.
func (t *Track) Restart(k Key, motion schema.Part) {
	t.keys, t.poses, t.codes, t.blobs = t.keys[:0], t.poses[:0], t.codes[:0], t.blobs[:0]
	t.bridge.until = 0
	t.insert(0, k, motion)
}

func (t *Track) pose(i int) []float64 { return t.poses[i*t.kind.PoseSize:][:t.kind.PoseSize] }

func (t *Track) motion(i int) schema.Part {
	lanes, blobs := len(t.kind.Motion.Lanes), len(t.kind.Motion.Blobs)
	return schema.Part{Codes: t.codes[i*lanes:][:lanes], Blobs: t.blobs[i*blobs:][:blobs]}
}

func (t *Track) insert(i int, k Key, motion schema.Part) {
	size := t.kind.PoseSize
	t.keys = slices.Insert(t.keys, i, k)
	t.codes = slices.Insert(t.codes, i*len(motion.Codes), motion.Codes...)
	t.blobs = slices.Insert(t.blobs, i*len(motion.Blobs), motion.Blobs...)
	t.poses = slices.Grow(t.poses, size)[:len(t.poses)+size]
	copy(t.poses[(i+1)*size:], t.poses[i*size:])
	t.kind.Expand(motion.Codes, t.pose(i))
}

func (t *Track) remove(i, n int) {
	size, lanes, blobs := t.kind.PoseSize, len(t.kind.Motion.Lanes), len(t.kind.Motion.Blobs)
	t.keys = slices.Delete(t.keys, i, i+n)
	t.poses = slices.Delete(t.poses, i*size, (i+n)*size)
	t.codes = slices.Delete(t.codes, i*lanes, (i+n)*lanes)
	t.blobs = slices.Delete(t.blobs, i*blobs, (i+n)*blobs)
}

// Add takes motion that was sampled at a moment, which is the key's own unless it had come to rest before then.
// It reports whether that is the newest.
func (t *Track) Add(sampled time.Duration, k Key, motion schema.Part) (newest bool) {
	i := len(t.keys)
	for i > 0 && t.keys[i-1].happened() > sampled {
		i--
	}
	if i > 0 {
		before := t.keys[i-1]
		if k = k.NotBefore(before.Time); k.Time == before.Time && k.Jumps == before.Jumps {
			k.Since = before.Since
			i--
			t.remove(i, 1)
		}
	}
	t.insert(i, k, motion)
	return i == len(t.keys)-1
}

// Forget lets go of what is not needed to say how the entity was from a moment on.
func (t *Track) Forget(before time.Duration) {
	// It waits for a few, since each time moves the rest. One more is kept, for its speed.
	const few = 4
	if len(t.keys) > few+1 && t.keys[few+1].Time <= before {
		t.remove(0, t.index(before)-1)
	}
	t.forgetStates(before)
}

// index returns the last key at or before a moment, or the first.
func (t *Track) index(at time.Duration) int {
	i := len(t.keys) - 1
	if i > 16 {
		later, _ := slices.BinarySearchFunc(t.keys, at, func(k Key, at time.Duration) int {
			if k.Time <= at {
				return -1
			}
			return 1
		})
		return max(later-1, 0)
	}
	for i > 0 && t.keys[i].Time > at {
		i--
	}
	return i
}

// travels reports whether the entity came to a key from the one before.
func (t *Track) travels(i int) bool {
	return i > 0 && t.keys[i].Jumps == t.keys[i-1].Jumps && t.keys[i].Follows(t.keys[i-1], t.interval)
}

// setsOff is when the entity left for a key.
func (t *Track) setsOff(i int) time.Duration {
	before, k := t.keys[i-1], t.keys[i]
	if before.Rest {
		return max(before.Time, min(max(k.Since, t.Born), k.Time))
	}
	return before.Time
}

// At sets pose to the motion at a moment, and returns the key that it last passed, with the values of that.
func (t *Track) At(at time.Duration, pose []float64) (Key, schema.Part) {
	at = max(at, t.Born)
	i := t.index(at)
	from, to, moment := i, i+1, at
	if to == len(t.keys) {
		from, to, moment = t.beyond(at)
	}
	if from != to && t.travels(from+1) && moment > t.setsOff(from+1) {
		start := t.setsOff(from + 1)
		t.kind.Blend(pose, t.pose(from), t.pose(to), float64(moment-start)/float64(t.keys[to].Time-start))
	} else {
		copy(pose, t.pose(i))
	}
	return t.keys[i], t.motion(i)
}

// beyond returns the keys and the moment to blend after the last key. Motion goes on for a while, and then stays where it has got to.
func (t *Track) beyond(at time.Duration) (from, to int, moment time.Duration) {
	last := len(t.keys) - 1
	k := t.keys[last]
	if k.Rest || t.kind.NoExtrapolation || !t.travels(last) {
		return last, last, at
	}
	from = last - 1
	if k.Time-t.setsOff(last) < minSpan {
		if t.keys[from].Rest || !t.travels(from) {
			return last, last, at
		}
		from--
	}
	// A speed that was taken over part of a tick is the less sure.
	span := k.Time - t.setsOff(from+1)
	guess := min(float64(at-k.Time), float64(t.ahead())*float64(min(span, t.interval))/float64(t.interval))
	// One that set off before its last rest was dated has been drawn hurrying. It goes on at its own pace.
	if since := t.keys[from+1].Since; t.keys[from].Rest && since != 0 && k.Time-since > span {
		guess *= float64(span) / float64(k.Time-since)
	}
	return from, last, k.Time + time.Duration(guess)
}

func (t *Track) ahead() time.Duration { return max(minAhead, min(t.interval*5/2, maxAhead)) }

// Last is the newest key.
func (t *Track) Last() Key { return t.keys[len(t.keys)-1] }

// TeleportedAt is the moment of the last teleport that the track still has, or 0.
func (t *Track) TeleportedAt() time.Duration {
	for i := len(t.keys) - 1; i > 0; i-- {
		if (t.keys[i].Jumps^t.keys[i-1].Jumps)&world.Teleports != 0 {
			return t.keys[i].Time
		}
	}
	return 0
}

// Still is the moment from which nothing changes, unless more comes.
func (t *Track) Still() time.Duration {
	at := t.Last().Time
	if t.Guesses() {
		at += t.ahead()
	}
	if t.bridge.from != forever {
		at = max(at, t.bridge.until)
	}
	return max(at, t.settledAt(), t.Born, t.Ended)
}

// Guesses reports whether the entity ends up elsewhere than at its last key, unless more comes.
func (t *Track) Guesses() bool {
	from, to, _ := t.beyond(0)
	return from != to || t.bridge.from == forever && t.bridge.until != 0
}

// End says that no sample will follow.
func (t *Track) End() {
	t.keys[len(t.keys)-1].Rest = true
	if t.bridge.from == forever {
		t.bridge.until = 0
	}
}

// Halt has the entity come to rest at a moment, or at its last key if that is later.
func (t *Track) Halt(at time.Duration, jumps uint8, motion schema.Part) {
	at = max(at, t.Last().Time)
	t.Add(at, Key{Time: at, Rest: true, Jumps: jumps}, motion)
}

// Footprint lists the track's keys and their values.
func (t *Track) Footprint(l *prefetch.List) {
	prefetch.AddSlice(l, t.keys)
	prefetch.AddSlice(l, t.poses)
	prefetch.AddSlice(l, t.codes)
}
