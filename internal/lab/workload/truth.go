package workload

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/warren/warren"
)

const (
	// maxFPS is the fastest frame rate that a truth remembers enough frames for.
	maxFPS = 120
	// remembered frames cover freshFor at maxFPS, with room for a slow reader.
	remembered = 64

	headingStep = 2 * math.Pi / 256
	// slack forgives the last bits of a float, and nothing that could be seen.
	slack = 1e-6
)

// A moment is the value that an owner set in one frame.
type moment struct {
	at time.Duration // since the run began
	body
}

// A truth is what one entity's owner has really held of late. The owner
// records, and any bot may ask.
type truth struct {
	step  float64       // that viewers see the position rounded to
	place atomic.Uint64 // the latest position, roughly, for scanning without the lock

	mu     sync.Mutex
	id     warren.EntityID
	frames int
	recent [remembered]moment
}

// spawned records the entity's first value.
func (t *truth) spawned(id warren.EntityID, at time.Duration, b body) {
	t.record(at, b)
	t.identify(id)
}

func (t *truth) identify(id warren.EntityID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.id = id
}

func (t *truth) record(at time.Duration, b body) {
	t.place.Store(uint64(math.Float32bits(float32(b.Pos.X)))<<32 | uint64(math.Float32bits(float32(b.Pos.Y))))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.recent[t.frames%remembered] = moment{at, b}
	t.frames++
}

// entity is the entity's ID, or 0 before its spawn.
func (t *truth) entity() warren.EntityID {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.id
}

func (t *truth) in(view warren.Rect) bool {
	place := t.place.Load()
	x, y := float64(math.Float32frombits(uint32(place>>32))), float64(math.Float32frombits(uint32(place)))
	return y >= view.Min.Y && y <= view.Max.Y && x >= view.Min.X && x <= view.Max.X
}

func (t *truth) latest() body {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.recent[(t.frames-1)%remembered].body
}

// at is the value that the owner held at a time. It reports false if the entity was not there yet, or that is forgotten.
func (t *truth) at(when time.Duration) (b body, ok bool) {
	ok = t.strides(when, func(from, _ moment) bool { b = from.body; return from.at <= when })
	return b, ok
}

// strides calls f with each pair of neighbouring frames that reaches past
// since, newest first, until f returns true. The latest frame is also paired
// with itself, since it is still held.
func (t *truth) strides(since time.Duration, f func(from, to moment) bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := t.frames - 1; i >= max(t.frames-remembered, 0); i-- {
		from, to := t.recent[i%remembered], t.recent[min(i+1, t.frames-1)%remembered]
		if f(from, to) {
			return true
		}
		if from.at <= since {
			break
		}
	}
	return false
}

// heldState reports whether the owner has held b's state at any time since.
func (t *truth) heldState(b body, since time.Duration) bool {
	return t.strides(since, func(from, _ moment) bool { return from.HP == b.HP })
}

// heldMotion reports whether the owner has held b's motion at any time since.
// Motion is sampled at a tick's instant, so it may lie between two frames.
func (t *truth) heldMotion(b body, since time.Duration) bool {
	return t.strides(since, func(from, to moment) bool {
		earliest := 0.0
		if from.at < since && from.at < to.at {
			earliest = float64(since-from.at) / float64(to.at-from.at)
		}
		return t.between(b, from.body, to.body, earliest)
	})
}

// isLatest reports whether b's motion is the owner's last, rounded.
func (t *truth) isLatest(b body) bool {
	last := t.latest()
	return t.between(b, last, last, 0)
}

// between reports whether b's motion rounds a point on the way between two
// frames, no earlier than the given fraction of that way.
func (t *truth) between(b, from, to body, earliest float64) bool {
	loX, hiX := passing(b.Pos.X-from.Pos.X, to.Pos.X-from.Pos.X, t.step)
	loY, hiY := passing(b.Pos.Y-from.Pos.Y, to.Pos.Y-from.Pos.Y, t.step)
	if max(earliest, loX, loY) > min(1, hiX, hiY) || b.Anim != from.Anim && b.Anim != to.Anim {
		return false
	}
	turn := math.Remainder(to.Heading-from.Heading, 2*math.Pi)
	fromMiddle := math.Remainder(b.Heading-from.Heading-turn/2, 2*math.Pi)
	return math.Abs(fromMiddle) <= math.Abs(turn)/2+headingStep/2+slack
}

// passing gives the fractions of a move between which it rounds to offset.
// If it never does, lo is above hi.
func passing(offset, move, step float64) (lo, hi float64) {
	reach := step/2 + slack
	switch {
	case move != 0:
		a, b := (offset-reach)/move, (offset+reach)/move
		return min(a, b), max(a, b)
	case math.Abs(offset) <= reach:
		return 0, 1
	}
	return 1, 0
}

// passed is when the owner came nearest to p, as far back as it remembers.
func (t *truth) passed(p warren.Vec2) (at time.Duration) {
	nearest := math.Inf(1)
	t.strides(math.MinInt64, func(from, to moment) bool {
		dx, dy := to.Pos.X-from.Pos.X, to.Pos.Y-from.Pos.Y
		px, py := p.X-from.Pos.X, p.Y-from.Pos.Y
		along := 0.0
		if dx != 0 || dy != 0 {
			along = min(max((px*dx+py*dy)/(dx*dx+dy*dy), 0), 1)
		}
		if d := math.Hypot(px-along*dx, py-along*dy); d < nearest {
			nearest, at = d, from.at+time.Duration(along*float64(to.at-from.at))
		}
		return false
	})
	return at
}
