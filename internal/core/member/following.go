package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/smooth"
	"github.com/warren/warren/internal/core/entity/world"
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

// A follower is what an entity needs while it follows. It sends no position, so every member works out where it is.
type follower struct {
	ties   [2]tie
	offset [3]float64 // the newest
	listed bool       // among the scene's followers
	// jumpsTied is its count of jumps while it last followed. It is not eased off its leader across a later teleport.
	jumpsTied uint8

	scratch []float64
}

// Another member's entity begins and stops following on the newest timeline before it does on the drawn one.
const (
	newestTie = iota
	drawnTie
)

// A tie is an entity's following on one timeline.
type tie struct {
	following *world.Following
	leader    *Entity
	since     time.Duration
	// at is where the leader puts it in this frame, before the offset: the last that was known, if the leader is missing.
	known    bool
	at       schema.Point
	leaderAt schema.Point
	scratch  []float64
}

func (t *tie) hasLeader() bool { return t.leader != nil && !t.leader.seen.gone }

// place puts a pose where the tie has it, if it has it anywhere. One with no lag moves with its leader within a frame.
func (t *tie) place(k *schema.Kind, pose []float64, offset [3]float64, depth int, read func(leader *Entity, pose []float64)) {
	switch {
	case t.following == nil:
	case t.following.Lag == 0 && t.hasLeader() && depth < maxChain:
		k.SetPoint(pose, t.readLeader(read), offset)
	case t.known:
		k.SetPoint(pose, t.at, offset)
	}
}

func (t *tie) readLeader(read func(leader *Entity, pose []float64)) schema.Point {
	kind := t.leader.Kind
	t.scratch = slices.Grow(t.scratch[:0], kind.PoseSize)[:kind.PoseSize]
	read(t.leader, t.scratch)
	return kind.Point(t.scratch)
}

// following is the newest that the entity's owner has sent, or nil.
func (e *Entity) following() *world.Following {
	if e.seen.extra == nil {
		return nil
	}
	return e.seen.extra.ties[newestTie].following
}

// Following is what the entity follows, or the zero value.
func (e *Entity) Following() world.Following {
	if f := e.following(); f != nil {
		return world.Following{Leader: f.Leader, Offset: e.seen.extra.offset, Lag: f.Lag}
	}
	return world.Following{}
}

// Follow makes one's own entity follow another, or with the zero value, stop where it is.
func (s *Scene) Follow(now time.Duration, e *Entity, f world.Following) error {
	if err := s.writable(e); err != nil {
		return err
	}
	switch leader := s.Entity(f.Leader); {
	case f.Leader == 0:
		s.land(now, e)
	case leader == nil:
		return wire.Errorf(wire.ErrGone, "%s %d cannot follow entity %d, which is not in this zone", e.Kind.Name, e.ID, f.Leader)
	case !e.Kind.Positioned || !leader.Kind.Positioned:
		return wire.Errorf(wire.ErrSchema, "a %s cannot follow a %s: both need a position field", e.Kind.Name, leader.Kind.Name)
	case f.Lag < 0 || f.Lag > world.MaxLag || !schema.Finite(f.Offset[:]...):
		return wire.Errorf(wire.ErrRange, "Following needs a Lag within 0s..%v and a finite Offset, not %v and %v", world.MaxLag, f.Lag, f.Offset)
	case s.lowestInCycle(e, leader, newestTie) != nil:
		return wire.Errorf(wire.ErrRefused, "%s %d cannot follow entity %d: that would make a cycle", e.Kind.Name, e.ID, f.Leader)
	case f != e.Following():
		s.refollow(now, e, &f)
	}
	return nil
}

// lowestInCycle returns the entity with the lowest ID on the way from leader to e, if that way exists on a timeline.
func (s *Scene) lowestInCycle(e, leader *Entity, timeline int) *Entity {
	lowest := e
	for range maxChain {
		if leader == e {
			return lowest
		}
		if leader == nil || leader.seen.extra == nil || leader.seen.extra.ties[timeline].following == nil {
			break
		}
		if leader.ID < lowest.ID {
			lowest = leader
		}
		leader = s.leader(leader.seen.extra.ties[timeline].following)
	}
	return nil
}

// land ends the following of one's own entity, and tells everyone where it has got to.
func (s *Scene) land(now time.Duration, e *Entity) {
	if e.following() != nil {
		s.easeOff(e, s.drawnPose(e), e.seen.own.jumps)
		s.refollow(now, e, nil)
		e.extra().landings++
	}
}

func (s *Scene) refollow(now time.Duration, e *Entity, f *world.Following) {
	pose := s.scratchPose(e)
	s.drawing.newest(e, pose, 0)
	s.zone.follow(now, e.seen.own, f, pose)
	s.tieOwn(e)
}

// easeOff comes before an entity is drawn to stop following. Another member's leader is drawn at another moment
// than the one in which the entity's owner has put it down.
func (s *Scene) easeOff(e *Entity, from []float64, jumps uint8) {
	if t := &e.extra().ties[drawnTie]; t.hasLeader() && t.leader.Owner != e.Owner && t.leader.track != nil {
		s.drawing.ease(e, from, jumps)
	}
}

// tieOwn brings the ties of one's own entity up to date. Its two timelines are one.
func (s *Scene) tieOwn(e *Entity) {
	o := e.seen.own
	if o.Following != nil {
		e.extra().offset = o.offset
	}
	s.tie(e, newestTie, o.Following)
	s.tie(e, drawnTie, o.Following)
	s.stir(e)
}

// tie starts, changes or ends an entity's following on one timeline.
func (s *Scene) tie(e *Entity, timeline int, f *world.Following) {
	if f == nil && e.seen.extra == nil {
		return
	}
	x := e.extra()
	t := &x.ties[timeline]
	if f != nil && t.following != nil && f.Leader == t.following.Leader && f.Lag == t.following.Lag {
		t.following = f
		return
	}
	if *t = (tie{following: f, since: s.drawing.frame, scratch: t.scratch}); f == nil {
		return
	}
	if t.leader = s.leader(f); !x.listed {
		x.listed, s.followers = true, append(s.followers, e)
	}
}

// leader returns the entity to follow, if it is here and has a position.
func (s *Scene) leader(f *world.Following) *Entity {
	if e := s.find(f.Leader); e != nil && e.Kind.Positioned {
		return e
	}
	return nil
}

// advanceFollowers moves every follower on by a frame, and forgets those that have stopped.
func (s *Scene) advanceFollowers(now time.Duration) {
	s.followers = slices.DeleteFunc(s.followers, func(e *Entity) bool {
		x := e.extra()
		for timeline := range x.ties {
			if !e.seen.gone && x.ties[timeline].following != nil {
				s.advanceTie(now, e, timeline)
			}
		}
		x.listed = !e.seen.gone && (x.ties[newestTie].following != nil || x.ties[drawnTie].following != nil)
		return !x.listed
	})
}

// advanceTie also has an owner stop following a leader that is gone, and break a cycle that two owners made at once.
func (s *Scene) advanceTie(now time.Duration, e *Entity, timeline int) {
	d, t := &s.drawing, &e.extra().ties[timeline]
	if leader := s.leader(t.following); leader != nil {
		t.leader = leader
	}
	lost := !t.hasLeader() && (t.leader != nil || d.frame-t.since > leaderPatience)
	lowest := s.lowestInCycle(e, t.leader, timeline)
	if lowest != nil {
		t.leader = nil
	}
	if (lost || lowest == e) && timeline == newestTie && e.Mine() && s.session.err == nil {
		s.land(now, e)
		return
	}
	if !t.hasLeader() {
		if e.Mine() {
			d.stillAt = max(d.stillAt, t.since+leaderPatience+time.Millisecond)
		}
		return
	}

	lag, was := t.following.Lag, t.leaderAt
	t.leaderAt = t.readLeader(func(leader *Entity, pose []float64) { d.drawn(leader, pose, 1) })
	if t.at, t.known = t.leaderAt, true; was != t.leaderAt {
		d.stillAt = max(d.stillAt, d.frame+lag+time.Millisecond)
	}
	if o := e.own; o != nil && o.Entity != nil {
		s.zone.sampler.world.Put(o.Entity, t.at[0], t.at[1])
	}
	if lag == 0 {
		return
	}
	at, pose := d.drawnAt(e), s.scratchPose(e)
	_, state := e.alone(at, (*smooth.Track).Draw, pose)
	if !state.Following.Equal(t.following) { // it has yet to be drawn to set off
		e.ownPose(pose)
		state = smooth.State{Following: t.following, FollowsSince: at}
	}
	leaderAt := d.drawnAt(t.leader)
	t.at = s.onTrail(e, &state, pose, at, t.leader, leaderAt, (*smooth.Track).Draw, 0)
	if trail := t.leader.track; trail != nil { // which may run into the future, if the clock has been put back
		d.stillAt = max(d.stillAt, trail.Still()+lag+d.frame-leaderAt)
	}
	s.keepTrail(t)
}

// keepTrail has the leaders along a chain keep the history that a follower will walk.
func (s *Scene) keepTrail(t *tie) {
	var lag time.Duration
	for depth := 0; depth < maxChain && t.following != nil && t.hasLeader(); depth++ {
		x := t.leader.extra()
		lag += t.following.Lag
		x.trail, t = max(x.trail, lag), &x.ties[drawnTie]
	}
}
