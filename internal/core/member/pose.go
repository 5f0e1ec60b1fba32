package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/smooth"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
)

// This file reads an entity at one moment: the newest, the one drawn in this frame, or one in the last second.
// The flat values that it returns are good until the next call that takes a time, and their poses are given apart.

// easeFor is how long an entity's drawing takes to cross from one member's moment to another's.
const easeFor = 400 * time.Millisecond

// easing is such a crossing, as when an heir goes from the past to the present. A teleport ends it.
type easing struct {
	from      []float64
	since     time.Duration
	teleports uint8
}

// Newest sets pose to an entity's newest motion. It reports false, and sets nothing, if that is simply its Value's.
func (s *Scene) Newest(e *Entity, pose []float64) bool {
	if e.following() != nil {
		s.drawing.newest(e, pose, 0)
	}
	return e.following() != nil
}

// Drawn returns an entity as it should be drawn in this frame, and sets pose. It reports false, and sets nothing, if that is simply its Value.
func (s *Scene) Drawn(e *Entity, pose []float64) (v schema.Value, differs bool) {
	v = e.Value()
	if x := e.seen.extra; !e.delayed() && !e.between() && (x == nil || x.ties[drawnTie].following == nil && !s.drawing.isEasing(x)) {
		return v, false
	}
	v.Motion = s.drawing.drawn(e, pose, 0)
	if e.delayed() && e.predicted() == nil {
		v.State = e.track.Shown().Values
	}
	return v, true
}

// At returns an entity as its viewers drew it at a moment, and sets pose, unless it was not there then or that is too long ago.
// For a step, which judges by what it finds, nothing is taken back past its last teleport or its end.
func (s *Scene) At(e *Entity, at time.Duration, pose []float64, forStep bool) (v schema.Value, there bool) {
	if forStep && e.ended {
		return v, false
	}
	if forStep && e.track != nil {
		at = max(at, e.track.TeleportedAt())
	}
	if at < s.drawing.frame-Remembered || e.track != nil && at < e.track.Born || e.goneBy(at) {
		return v, false
	}
	v = e.seen.value.value(e.Kind) // for its handover and private fields, which are zero
	var state smooth.State
	v.Motion, state = s.then(e, at, (*smooth.Track).At, pose, 0)
	v.State = state.Values
	return v, true
}

// goneBy reports whether the entity had ended by a moment, or has gone out of sight at one that is not known.
func (e *Entity) goneBy(at time.Duration) bool {
	if e.track != nil && e.track.Ended != 0 {
		return at >= e.track.Ended
	}
	return e.seen.gone
}

// delayed reports whether the entity is drawn from its track.
func (e *Entity) delayed() bool { return e.seen.own == nil && e.track != nil && !e.seen.over }

// between reports whether the entity is drawn between two of its steps.
func (e *Entity) between() bool {
	return e.predicted() != nil || e.seen.own != nil && e.seen.own.steps != nil
}

// newest is Newest for any entity, which has depth followers before it in a chain.
func (d *drawing) newest(e *Entity, pose []float64, depth int) {
	e.ownPose(pose)
	if x := e.seen.extra; x != nil {
		x.ties[newestTie].place(e.Kind, pose, x.offset, depth, func(leader *Entity, pose []float64) { d.newest(leader, pose, depth+1) })
	}
}

// ownPose sets pose to the entity's newest, apart from following.
func (e *Entity) ownPose(pose []float64) {
	if e.seen.own != nil {
		copy(pose, e.seen.own.Value.Pose)
	} else if p := e.posed(); p != nil {
		copy(pose, p.value.Pose)
	} else {
		e.Kind.Expand(e.known().Motion.Codes, pose)
	}
}

// drawn is Drawn likewise, and returns the motion that is not in a pose.
func (d *drawing) drawn(e *Entity, pose []float64, depth int) schema.Part {
	motion, jumps := d.drawnAlone(e, pose)
	x := e.seen.extra
	if x == nil {
		return motion
	}
	tie, offset := &x.ties[drawnTie], x.offset
	if e.delayed() && tie.following != nil {
		offset = offsetOf(e.Kind, tie.following, pose)
	}
	tie.place(e.Kind, pose, offset, depth, func(leader *Entity, pose []float64) { d.drawn(leader, pose, depth+1) })
	if d.isEasing(x) && jumps&world.Teleports == x.easing.teleports {
		e.Kind.Blend(pose, x.easing.from, pose, float64(d.now-x.easing.since)/float64(easeFor))
	}
	return motion
}

// drawnAlone leaves out following and easing.
func (d *drawing) drawnAlone(e *Entity, pose []float64) (motion schema.Part, jumps uint8) {
	if p := e.posed(); p != nil {
		d.drawPredicted(e, p, pose)
		return p.value.Motion, p.teleports
	}
	if e.delayed() {
		key, motion := e.track.Draw(d.drawnAt(e), pose)
		return motion, key.Jumps
	}
	if e.ownPose(pose); e.seen.own != nil {
		if st := e.seen.own.steps; st != nil {
			st.pose(d.frame, pose)
		}
		return e.known().Motion, e.seen.own.jumps
	}
	return e.known().Motion, e.seen.mark.Jumps
}

// ease has an entity's drawing go gently from a pose, where it has made so many jumps, to wherever it is next.
func (d *drawing) ease(e *Entity, from []float64, jumps uint8) {
	x := e.extra()
	x.easing = easing{append(x.easing.from[:0], from...), d.now, jumps & world.Teleports}
	d.stillAt = max(d.stillAt, d.frame+easeFor)
}

func (d *drawing) isEasing(x *extra) bool {
	return x.easing.from != nil && d.now-x.easing.since < easeFor
}

// scratchPose returns room for an entity's pose, which is good until the next call.
func (s *Scene) scratchPose(e *Entity) []float64 {
	s.pose = slices.Grow(s.pose[:0], e.Kind.PoseSize)[:e.Kind.PoseSize]
	return s.pose
}

func (s *Scene) drawnPose(e *Entity) []float64 {
	pose := s.scratchPose(e)
	s.drawing.drawn(e, pose, 0)
	return pose
}

// A reading is Track.At, for the truth, or Track.Draw, for what was drawn.
type reading func(*smooth.Track, time.Duration, []float64) (smooth.Key, schema.Part)

// then reads an entity at a moment. It needs the lock, since a sampler adds to the tracks of this member's own.
func (s *Scene) then(e *Entity, at time.Duration, read reading, pose []float64, depth int) (schema.Part, smooth.State) {
	motion, state := e.alone(at, read, pose)
	f := state.Following
	if f == nil {
		return motion, state
	}
	tie, offset := &e.extra().ties[drawnTie], offsetOf(e.Kind, f, pose)
	leader := s.leader(f)
	if leader == nil && tie.leader != nil && tie.leader.ID == f.Leader && !tie.leader.goneBy(at) { // since then it has stood where it was left
		leader = tie.leader
	}
	if leader != nil && depth < maxChain {
		e.Kind.SetPoint(pose, s.onTrail(e, &state, pose, at, leader, at, read, depth), offset)
	} else if tie.known {
		e.Kind.SetPoint(pose, tie.at, offset)
	}
	return motion, state
}

// alone is then, but leaves out following.
func (e *Entity) alone(at time.Duration, read reading, pose []float64) (schema.Part, smooth.State) {
	v, o := e.known(), e.seen.own
	if o != nil {
		v.Motion = o.moving().Motion
	}
	if e.track == nil {
		e.Kind.Expand(v.Motion.Codes, pose)
		return v.Motion, smooth.State{Values: v.State, Following: e.following()}
	}
	last := e.track.Last()
	if o == nil || !o.active || at <= last.Time {
		_, motion := read(e.track, at, pose)
		return motion, *e.track.StateAt(at)
	}
	// It has yet to be sampled, on its way to where it is.
	_, motion := e.track.At(last.Time, pose)
	from := last.Time
	if last.Rest && o.steady() {
		from = max(from, o.since())
	} else if last.Rest {
		from = o.moved.at
	}
	switch {
	case at >= o.moved.at:
		motion = v.Motion
		e.Kind.Expand(motion.Codes, pose)
	case at > from:
		e.Kind.Blend(pose, pose, o.moving().Pose, float64(at-from)/float64(o.moved.at-from))
	}
	return motion, *e.track.StateAt(at)
}

// onTrail returns where a leader puts a follower, before the offset, when each is at a moment.
// One that has just begun to follow by a lag walks from its own pose to where the leader then was.
func (s *Scene) onTrail(e *Entity, state *smooth.State, pose []float64, at time.Duration, leader *Entity, leaderAt time.Duration, read reading, depth int) schema.Point {
	f, x := state.Following, e.extra()
	walked := f.Lag
	if state.FollowsSince != 0 && !f.Walks {
		walked = max(0, min(at-state.FollowsSince, f.Lag))
	}
	x.scratch = slices.Grow(x.scratch[:0], leader.Kind.PoseSize)[:leader.Kind.PoseSize]
	s.then(leader, leaderAt-walked, read, x.scratch, depth+1)
	point := leader.Kind.Point(x.scratch)
	if walked < f.Lag {
		from := e.Kind.Without(e.Kind.Point(pose), f.Offset)
		for i := range point {
			point[i] = from[i] + (point[i]-from[i])*float64(walked)/float64(f.Lag)
		}
	}
	return point
}

// offsetOf returns a follower's offset, given its own pose.
func offsetOf(k *schema.Kind, f *world.Following, pose []float64) [3]float64 {
	offset := f.Offset
	if f.Walks {
		k.Offset(pose, &offset)
	}
	return offset
}
