package client

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// inheritFor is how long an heir's drawing takes to catch up with the present.
	inheritFor = 400 * time.Millisecond
	// leaderPatience is how long an owner waits for a leader that it has never
	// seen, whose spawn may be on its way, before it stops following.
	leaderPatience = 2 * time.Second
	// maxChain is the longest line of followers that is worked out.
	maxChain = 256
)

// follower is what an entity needs while it follows. Every member works out where it is.
type follower struct {
	following *world.Following
	listed    bool // in Room.followers
	// at is where its leader puts it, before the offset: the last that was known, if the leader is missing.
	at      schema.Point
	known   bool
	trail   ring.Queue[footprint] // where the leader was drawn
	leader  *Entity
	since   time.Duration
	scratch []float64
}

type footprint struct {
	time time.Duration
	at   schema.Point
}

// Following is what an entity follows, or nil.
func (e *Entity) Following() *world.Following {
	if e.extra == nil {
		return nil
	}
	return e.extra.following
}

// Pose sets pose to the entity's motion, as the newest known or as it should be
// drawn in this frame. It reports false, and sets nothing, if that is simply its Value.
func (r *Room) Pose(e *Entity, pose []float64, drawn bool) bool {
	if e.extra == nil && (!drawn || e.track == nil) || e.extra != nil && e.extra.following == nil && (!drawn || e.track == nil && !r.easing(e)) {
		return false
	}
	r.pose(e, pose, drawn, 0)
	return true
}

// drawTime is the moment of an entity's track to draw in this frame.
func (r *Room) drawTime(e *Entity) time.Duration {
	// fade makes a skew change drawn speeds by a tenth while it lasts.
	const fade = 10
	at := e.delay.DrawTime(r.frame)
	if x := e.extra; x != nil && x.skew != 0 {
		gone := (r.frame - x.skewedAt) / fade
		at += x.skew - max(-gone, min(x.skew, gone))
	}
	return at
}

func (r *Room) easing(e *Entity) bool {
	return e.extra != nil && e.extra.inherited != nil && r.frame-e.extra.inheritedAt < inheritFor
}

func (r *Room) pose(e *Entity, pose []float64, drawn bool, depth int) {
	switch {
	case e.own != nil:
		if copy(pose, e.own.Value.Pose); drawn && r.easing(e) {
			e.Kind.Blend(pose, e.extra.inherited, pose, float64(r.frame-e.extra.inheritedAt)/float64(inheritFor))
		}
	case drawn && e.track != nil:
		e.track.At(r.drawTime(e), pose)
	default:
		e.Kind.Expand(e.Value().Motion.Codes, pose)
	}
	f := e.Following()
	if f == nil {
		return
	}
	at, known := e.extra.at, e.extra.known
	if leader := e.extra.leader; f.Lag == 0 && leader != nil && !leader.gone && depth < maxChain {
		at, known = r.point(e, leader, drawn, depth+1), true
	}
	if known {
		e.Kind.SetPoint(pose, at, f.Offset)
	}
}

// point is where a follower's leader is.
func (r *Room) point(e, leader *Entity, drawn bool, depth int) schema.Point {
	pose := slices.Grow(e.extra.scratch[:0], leader.Kind.PoseSize)[:leader.Kind.PoseSize]
	e.extra.scratch = pose
	r.pose(leader, pose, drawn, depth)
	return leader.Kind.Point(pose)
}

// Follow makes one's own entity follow another, or with nil, stop where it is.
func (r *Room) Follow(e *Entity, f *world.Following) error {
	now, err := r.lockToWrite(e)
	if err != nil {
		return err
	}
	defer r.mu.Unlock()
	if f == nil {
		r.land(now, e)
		return nil
	}
	switch leader := r.entities[f.Leader]; {
	case leader == nil:
		return wire.Errorf(wire.ErrGone, "%s %d cannot follow entity %d, which is not in this zone", e.Kind.Name, e.ID, f.Leader)
	case !e.Kind.Positioned || !leader.Kind.Positioned:
		return wire.Errorf(wire.ErrSchema, "a %s cannot follow a %s: both need a position field", e.Kind.Name, leader.Kind.Name)
	case f.Lag < 0 || f.Lag > world.MaxLag || !schema.Finite(f.Offset[:]...):
		return wire.Errorf(wire.ErrRange, "Following needs a Lag within 0s..%v and a finite Offset, not %v and %v", world.MaxLag, f.Lag, f.Offset)
	case r.lowestInCycle(e, leader) != nil:
		return wire.Errorf(wire.ErrRefused, "%s %d cannot follow entity %d: that would make a cycle", e.Kind.Name, e.ID, f.Leader)
	}
	r.member.Follow(now, e.own, f, nil)
	r.setFollowing(e, f, false)
	return nil
}

// lowestInCycle returns the entity with the lowest ID on the way from leader to e, if that way exists.
func (r *Room) lowestInCycle(e, leader *Entity) *Entity {
	lowest := e
	for range maxChain {
		if leader == e {
			return lowest
		}
		if leader == nil || leader.Following() == nil {
			break
		}
		if leader.ID < lowest.ID {
			lowest = leader
		}
		leader = r.entities[leader.Following().Leader]
	}
	return nil
}

// land ends the following of one's own entity, and tells everyone where it has got to. It needs the lock.
func (r *Room) land(now time.Duration, e *Entity) {
	if e.Following() == nil {
		return
	}
	pose := make([]float64, e.Kind.PoseSize)
	r.pose(e, pose, false, 0)
	r.member.Follow(now, e.own, nil, pose)
	e.extra.landings++
	r.setFollowing(e, nil, false)
}

// setFollowing starts or ends an entity's following. One that is fresh to this member has no place to start from.
func (r *Room) setFollowing(e *Entity, f *world.Following, fresh bool) {
	if e.Following().Equal(f) {
		return
	}
	r.stir(e)
	pose := make([]float64, e.Kind.PoseSize)
	r.pose(e, pose, true, 0)
	x := e.more()
	wasFollowing := x.following != nil
	x.follower = follower{following: f, listed: x.listed, since: r.frame}
	if f == nil {
		if e.own == nil && wasFollowing && e.mark.Jumps&world.Landings == x.tookOff {
			e.Kind.Round(pose, e.Value().Motion.Codes) // it stays here until its owner's sample comes
		}
		e.track = nil
		return
	}
	x.tookOff = e.mark.Jumps & world.Landings
	if x.leader = r.entities[f.Leader]; x.leader != nil && !x.leader.Kind.Positioned {
		x.leader = nil
	}
	if !fresh {
		// It walks from where it is onto the trail.
		e.Kind.SetPoint(pose, e.Kind.Point(pose), [3]float64{-f.Offset[0], -f.Offset[1], -f.Offset[2]})
		x.at, x.known = e.Kind.Point(pose), true
		x.trail.Push(footprint{r.frame - f.Lag, x.at})
	}
	if !x.listed {
		x.listed, r.followers = true, append(r.followers, e)
	}
}

// advanceFollowers moves every follower on by a frame. An owner stops following
// a leader that is gone, and breaks a cycle that two owners made at once. It needs the lock.
func (r *Room) advanceFollowers(now time.Duration) {
	r.followers = slices.DeleteFunc(r.followers, func(e *Entity) bool {
		x := e.extra
		if x.listed = !e.gone && x.following != nil; !x.listed {
			return true
		}
		lost := x.leader != nil && x.leader.gone || x.leader == nil && r.frame-x.since > leaderPatience
		if leader := r.entities[x.following.Leader]; leader != nil && leader.Kind.Positioned {
			x.leader, lost = leader, false
		}
		cycle := r.lowestInCycle(e, x.leader)
		if cycle != nil {
			x.leader = nil
		}
		if (lost || cycle == e) && e.Mine() && r.member.Err() == nil {
			r.land(now, e)
		} else if x.leader != nil && !x.leader.gone {
			r.tread(e)
		}
		return false
	})
}

// tread adds to a follower's trail, and finds its place on it.
func (r *Room) tread(e *Entity) {
	x := e.extra
	at, trail, then := r.point(e, x.leader, true, 1), &x.trail, r.frame-x.following.Lag
	if trail.Len() == 0 || trail.At(trail.Len()-1).at != at {
		r.stillAt = max(r.stillAt, r.frame+x.following.Lag+time.Millisecond)
	}
	trail.Push(footprint{r.frame, at})
	for trail.Len() > 1 && trail.At(1).time <= then {
		trail.Pop()
	}
	from := *trail.At(0)
	if x.at, x.known = from.at, true; trail.Len() > 1 && then > from.time {
		to := trail.At(1)
		t := float64(then-from.time) / float64(to.time-from.time)
		for i := range x.at {
			x.at[i] += (to.at[i] - from.at[i]) * t
		}
	}
}
