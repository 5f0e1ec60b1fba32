package smooth

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
)

// A State is one that an entity had from a moment on.
type State struct {
	At        time.Duration
	Values    schema.Part
	Following *world.Following
	// FollowsSince is when it began to follow as it does, or 0 if that was long ago.
	FollowsSince time.Duration
}

// states are a track's, in order. There is always one, and the first reaches back as far as anyone asks.
// Those beyond the end of the list keep their memory, to be used again.
type states struct {
	list  []State
	shown State
}

func (ss *states) resetStates(first world.State) {
	ss.list = ss.list[:0]
	ss.push(first).FollowsSince = first.At
	ss.Show(0)
}

func (ss *states) push(s world.State) *State {
	ss.list = slices.Grow(ss.list, 1)[:len(ss.list)+1]
	last := &ss.list[len(ss.list)-1]
	last.Values.CopyFrom(s.State)
	last.At, last.Following, last.FollowsSince = s.At, s.Following, 0
	return last
}

// Restate adds the next state, at its moment or that of the one before if that is later.
// It takes the place of that one if replace is set, or if their moments are the same.
func (ss *states) Restate(s world.State, replace bool) {
	n := len(ss.list)
	before := &ss.list[n-1]
	s.At = max(s.At, before.At)
	since := before.FollowsSince
	if !s.Following.Equal(before.Following) {
		since = s.At
	}
	if n > 1 && (replace || s.At == before.At) {
		ss.list = ss.list[:n-1]
	}
	ss.push(s).FollowsSince = since
}

// Hasten brings the states that are yet to be drawn forward to a moment, and with them the jumps that came before them.
func (t *Track) Hasten(to time.Duration) {
	last := t.list[len(t.list)-1].At
	for i := range t.list {
		s := &t.list[i]
		s.At, s.FollowsSince = min(s.At, to), min(s.FollowsSince, to)
	}
	jumped := false
	for i := len(t.keys) - 1; i > 0 && t.keys[i].Time > to; i-- {
		if jumped = jumped || t.keys[i].Jumps != t.keys[i-1].Jumps && t.keys[i].Time <= last; jumped {
			k := &t.keys[i]
			k.Time, k.late, t.bridge.until = to, max(0, to-k.happened()), 0
		}
	}
}

// StateAt returns the state at a moment. It is good until the track changes.
func (ss *states) StateAt(at time.Duration) *State {
	i := len(ss.list) - 1
	for i > 0 && ss.list[i].At > max(at, ss.list[0].At) {
		i--
	}
	return &ss.list[i]
}

// Shown is the state at the last Show, even if an earlier one has come since.
func (ss *states) Shown() *State { return &ss.shown }

// Show makes the state at a moment the one shown, and reports whether there are later ones.
func (ss *states) Show(at time.Duration) (more bool) {
	s, shown := ss.StateAt(at), &ss.shown
	shown.Values.CopyFrom(s.Values)
	shown.At, shown.Following, shown.FollowsSince = s.At, s.Following, s.FollowsSince
	return s != &ss.list[len(ss.list)-1]
}

func (ss *states) forgetStates(before time.Duration) {
	for len(ss.list) > 1 && ss.list[1].At <= before {
		first := ss.list[0]
		clear(first.Values.Blobs)
		n := copy(ss.list, ss.list[1:])
		ss.list[n] = first
		ss.list = ss.list[:n]
	}
}

// settledAt is when the last change of state has had its whole effect: one who follows by a lag takes that long to reach the trail.
func (ss *states) settledAt() time.Duration {
	s := &ss.list[len(ss.list)-1]
	if s.Following != nil && s.FollowsSince != 0 {
		return max(s.At, s.FollowsSince+s.Following.Lag)
	}
	return s.At
}

// A Pool lends tracks to the entities that need them, so that steady play allocates none. The zero Pool is empty.
type Pool struct {
	spare map[*schema.Kind][]*Track
	lent  int
}

// Track returns one that begins with an entity as it is.
func (p *Pool) Track(kind *schema.Kind, interval time.Duration, k Key, motion schema.Part, s world.State) (t *Track) {
	if spare := p.spare[kind]; len(spare) > 0 {
		t, p.spare[kind] = spare[len(spare)-1], spare[:len(spare)-1]
	} else {
		t = &Track{kind: kind, interval: interval}
	}
	p.lent++
	t.Born, t.Ended = 0, 0
	t.Restart(k, motion)
	t.resetStates(s)
	return t
}

// Return takes a track back.
func (p *Pool) Return(t *Track) {
	const fewSpare = 64
	if p.lent--; p.spare == nil {
		p.spare = map[*schema.Kind][]*Track{}
	}
	spare := p.spare[t.kind]
	if keep := fewSpare + p.lent; len(spare) >= keep {
		clear(spare[keep:])
		p.spare[t.kind] = spare[:keep]
		return
	}
	clear(t.blobs)
	clear(t.shown.Values.Blobs)
	for _, s := range t.list[:cap(t.list)] {
		clear(s.Values.Blobs)
	}
	p.spare[t.kind] = append(spare, t)
}
