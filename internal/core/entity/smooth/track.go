package smooth

import (
	"slices"
	"time"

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
	// maxKeys span the longest delay at the highest rate.
	maxKeys = 80
)

// A Key is what a Track needs to know of a sample, besides its pose.
type Key struct {
	Time time.Duration
	// Since is when it left the previous key, if it rested there.
	Since time.Duration
	// Rest says that it stays here, and Jump that it did not travel here.
	Rest, Jump bool

	drawn bool // no sample: where it was drawn when one came late
}

// Follows reports whether k goes on from the key before, with nothing unseen between them.
func (k Key) Follows(last Key, interval time.Duration) bool {
	return last.Rest && k.Since != 0 || k.Time-last.Time <= max(maxGap*interval, maxGapTime)
}

// A Track is one entity's recent motion.
type Track struct {
	kind     *schema.Kind
	interval time.Duration
	keys     []Key // never empty
	poses    []float64

	// The usual track fits in here, where the processor finds it in one go.
	nearKeys  [5]Key
	nearPoses [20]float64
}

// NewTrack returns a track of one key, with the motion that its codes give.
func NewTrack(kind *schema.Kind, interval time.Duration, k Key, codes []uint64) *Track {
	t := &Track{kind: kind, interval: interval}
	t.keys, t.poses = t.nearKeys[:0], t.nearPoses[:0]
	kind.Expand(codes, t.push(k))
	return t
}

func (t *Track) pose(i int) []float64 { return t.poses[i*t.kind.PoseSize:][:t.kind.PoseSize] }

// push adds a key, and returns its pose to be filled in.
func (t *Track) push(k Key) []float64 {
	t.keys = append(t.keys, k)
	t.poses = slices.Grow(t.poses, t.kind.PoseSize)[:len(t.poses)+t.kind.PoseSize]
	return t.pose(len(t.keys) - 1)
}

func (t *Track) drop(n int) {
	t.keys = slices.Delete(t.keys, 0, n)
	t.poses = slices.Delete(t.poses, 0, n*t.kind.PoseSize)
}

// Add takes the next sample, when the moment last drawn is drawn.
func (t *Track) Add(k Key, codes []uint64, drawn time.Duration) {
	n := len(t.keys)
	last := t.keys[n-1]
	woke := last.Rest && k.Since != 0
	switch {
	case k.Time <= last.Time:
		return
	case !k.Follows(last, t.interval):
		t.drop(n)
	case k.Jump:
	case drawn > max(last.Time, k.Since) && drawn < k.Time:
		// It has been drawn past the last sample. Go on from there, not from the truth.
		pose := t.push(Key{Time: drawn, drawn: true})
		t.at(n, drawn, pose)
	case woke && k.Since > last.Time:
		pose := t.push(Key{Time: k.Since})
		copy(pose, t.pose(n-1))
	}
	t.kind.Expand(codes, t.push(k))

	// Two keys before the moment drawn are kept, to extrapolate from.
	old := max(len(t.keys)-maxKeys, 0)
	for old+3 < len(t.keys) && t.keys[old+2].Time <= drawn {
		old++
	}
	t.drop(old)
}

// At sets pose to the motion at a moment.
func (t *Track) At(at time.Duration, pose []float64) { t.at(len(t.keys), at, pose) }

// at is At with only the first n keys.
func (t *Track) at(n int, at time.Duration, pose []float64) {
	i := n - 1
	for i > 0 && t.keys[i].Time > at {
		i--
	}
	from, to := i, i+1
	if to == n {
		from, to, at = t.beyond(i, at)
	}
	if a, b := t.keys[from], t.keys[to]; from != to && at > a.Time && !b.Jump {
		t.kind.Blend(pose, t.pose(from), t.pose(to), float64(at-a.Time)/float64(b.Time-a.Time))
	} else {
		copy(pose, t.pose(i))
	}
}

// beyond returns the keys and the moment to blend when drawing past the last
// key. Motion goes on for a while and then comes back, so that an entity whose
// samples have stopped ends up at the last one.
func (t *Track) beyond(last int, at time.Duration) (from, to int, moment time.Duration) {
	k := t.keys[last]
	from = last - 1
	if from > 0 && t.keys[from].drawn {
		from--
	}
	over := min(at-k.Time, 2*t.ahead()-(at-k.Time))
	if from < 0 || k.Rest || over <= 0 {
		return last, last, at
	}
	return from, last, k.Time + over
}

func (t *Track) ahead() time.Duration { return max(minAhead, min(t.interval*5/2, maxAhead)) }

// Last is the moment from which a track that has ended shows its last pose.
func (t *Track) Last() time.Duration { return t.keys[len(t.keys)-1].Time }

// Still is the moment from which the pose changes no more, unless another sample comes.
func (t *Track) Still() time.Duration {
	switch n := len(t.keys); {
	case n == 1:
		return 0
	case t.keys[n-1].Rest:
		return t.Last()
	}
	return t.Last() + 2*t.ahead()
}

// End says that no sample will follow.
func (t *Track) End() { t.keys[len(t.keys)-1].Rest = true }
