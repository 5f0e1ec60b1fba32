package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// leaderPatience is how long an owner waits for a leader that it has never
	// seen, whose spawn may be on its way, before it stops following.
	leaderPatience = 2 * time.Second
	// maxChain is the longest line of followers that is worked out.
	maxChain = 256
)

// A follower is what an entity needs while it follows. It sends no motion, so every member works out where it is.
type follower struct {
	following *world.Following
	leader    *Entity
	since     time.Duration
	// parkedUntil is set once it has stopped, while it is shown where it was for want of a sample that says where it is.
	parkedUntil time.Duration
	listed      bool  // among the scene's followers
	tookOff     uint8 // its count of landings when it began to follow
	// at is where its leader puts it, before the offset: the last that was known, if the leader is missing.
	known   bool
	at      schema.Point
	trail   ring.Queue[footprint] // where the leader was drawn
	scratch []float64
}

type footprint struct {
	time time.Duration
	at   schema.Point
}

func (f *follower) hasLeader() bool { return f.leader != nil && !f.leader.seen.gone }

// tread adds the leader's place in a frame to the trail, finds the follower's
// own place on that, and reports whether the leader has moved.
func (f *follower) tread(frame time.Duration, leaderAt schema.Point) (moved bool) {
	trail, then := &f.trail, frame-f.following.Lag
	moved = trail.Len() == 0 || trail.At(trail.Len()-1).at != leaderAt
	trail.Push(footprint{frame, leaderAt})
	for trail.Len() > 1 && trail.At(1).time <= then {
		trail.Pop()
	}
	from := trail.At(0)
	f.at, f.known = from.at, true
	if trail.Len() > 1 && then > from.time {
		to := trail.At(1)
		t := float64(then-from.time) / float64(to.time-from.time)
		for i := range f.at {
			f.at[i] += (to.at[i] - from.at[i]) * t
		}
	}
	return moved
}

// Follow makes one's own entity follow another, or with nil, stop where it is.
func (s *Scene) Follow(now time.Duration, e *Entity, f *world.Following) error {
	if err := s.writable(e); err != nil {
		return err
	}
	if f == nil {
		s.land(now, e)
		return nil
	}
	switch leader := s.Entity(f.Leader); {
	case leader == nil:
		return wire.Errorf(wire.ErrGone, "%s %d cannot follow entity %d, which is not in this zone", e.Kind.Name, e.ID, f.Leader)
	case !e.Kind.Positioned || !leader.Kind.Positioned:
		return wire.Errorf(wire.ErrSchema, "a %s cannot follow a %s: both need a position field", e.Kind.Name, leader.Kind.Name)
	case f.Lag < 0 || f.Lag > world.MaxLag || !schema.Finite(f.Offset[:]...):
		return wire.Errorf(wire.ErrRange, "Following needs a Lag within 0s..%v and a finite Offset, not %v and %v", world.MaxLag, f.Lag, f.Offset)
	case s.lowestInCycle(e, leader) != nil:
		return wire.Errorf(wire.ErrRefused, "%s %d cannot follow entity %d: that would make a cycle", e.Kind.Name, e.ID, f.Leader)
	}
	s.zone.follow(now, e.seen.own, f, nil)
	s.setFollowing(e, f, false)
	return nil
}

// lowestInCycle returns the entity with the lowest ID on the way from leader to e, if that way exists.
func (s *Scene) lowestInCycle(e, leader *Entity) *Entity {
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
		leader = s.Entity(leader.Following().Leader)
	}
	return nil
}

// land ends the following of one's own entity, and tells everyone where it has got to.
func (s *Scene) land(now time.Duration, e *Entity) {
	if e.Following() != nil {
		s.zone.follow(now, e.seen.own, nil, s.drawing.newPose(e, false))
		e.extra().landings++
		s.setFollowing(e, nil, false)
	}
}

// setFollowing starts or ends an entity's following. One that is fresh to this member has no place to start from.
func (s *Scene) setFollowing(e *Entity, f *world.Following, fresh bool) {
	if e.Following().Equal(f) {
		return
	}
	s.stir(e)
	pose, frame := s.drawing.newPose(e, true), s.drawing.frame
	x, landings := e.extra(), e.seen.mark.Jumps&world.Landings
	if f == nil {
		landed := e.seen.own != nil || landings != x.tookOff
		x.follower, e.seen.track = follower{listed: x.listed}, nil
		if !landed {
			e.Kind.Round(pose, e.Value().Motion.Codes)
			x.parkedUntil = frame + leaderPatience
			s.drawing.stillAt = max(s.drawing.stillAt, x.parkedUntil)
		}
		return
	}
	if !x.listed {
		s.followers = append(s.followers, e)
	}
	x.follower = follower{following: f, leader: s.leader(f), since: frame, listed: true, tookOff: landings}
	if !fresh {
		// It walks from where it is onto the trail.
		e.Kind.SetPoint(pose, e.Kind.Point(pose), [3]float64{-f.Offset[0], -f.Offset[1], -f.Offset[2]})
		x.at, x.known = e.Kind.Point(pose), true
		x.trail.Push(footprint{frame - f.Lag, x.at})
	}
}

// leader returns the entity to follow, if it is in sight and has a position.
func (s *Scene) leader(f *world.Following) *Entity {
	if e := s.Entity(f.Leader); e != nil && e.Kind.Positioned {
		return e
	}
	return nil
}

// advanceFollowers moves every follower on by a frame, and forgets those that have stopped.
func (s *Scene) advanceFollowers(now time.Duration) {
	s.followers = slices.DeleteFunc(s.followers, func(e *Entity) bool {
		f := &e.extra().follower
		f.listed = !e.seen.gone && (f.following != nil || s.drawing.frame < f.parkedUntil)
		switch {
		case f.listed && f.following != nil:
			s.advanceFollower(now, e, f)
		case !f.listed && f.parkedUntil != 0:
			s.unpark(e)
		}
		return !f.listed
	})
}

// unpark shows an entity's newest sample after all. None will say where it stopped if, say, its heir never knew that it followed.
func (s *Scene) unpark(e *Entity) {
	if e.seen.own != nil || e.replica == nil || e.tow() != nil {
		return
	}
	if newest, motion := e.replica.Newest(); newest.Tick == e.seen.mark.Tick {
		overwrite(e.Value().Motion, motion)
		s.stir(e)
	}
}

// advanceFollower also has an owner stop following a leader that is gone, and break a cycle that two owners made at once.
func (s *Scene) advanceFollower(now time.Duration, e *Entity, f *follower) {
	d := &s.drawing
	if leader := s.leader(f.following); leader != nil {
		f.leader = leader
	}
	lost := !f.hasLeader() && (f.leader != nil || d.frame-f.since > leaderPatience)
	lowest := s.lowestInCycle(e, f.leader)
	if lowest != nil {
		f.leader = nil
	}
	if (lost || lowest == e) && e.Mine() && s.session.err == nil {
		s.land(now, e)
	} else if f.hasLeader() && f.tread(d.frame, d.leaderAt(f, true, 1)) {
		d.stillAt = max(d.stillAt, d.frame+f.following.Lag+time.Millisecond)
	}
}
