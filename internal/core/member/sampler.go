package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/smooth"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A sampler turns the game's Sets of its own entities into a world that the links can send, and keeps the same history
// of them as their viewers will. This file takes the Sets, and ticks.go the samples.
type sampler struct {
	seat    *seat
	clock   *roomClock
	links   *links
	history *history

	world  world.Zone
	steps  steps
	active []*Owned // whose motion has not come to rest
	// cuts counts the times that changes may have been sent. Of two with none between them, viewers get only the later.
	cuts    uint64
	timedAt time.Duration // the moment of the last Timed event
	datedAt time.Duration // and the latest of any entity's
	ahead   step          // scratch space

	tick      wire.Tick     // the last one closed
	checkedAt time.Duration // when the open one was last found to be waiting
	movedAt   time.Duration // when anything was last moved
	stallsAt  time.Duration // and the latest that its next move is waited for

	scratch, between schema.Value
}

// sampling is what a sampler knows of one entity.
type sampling struct {
	gait
	from []float64 // its pose before its last move
	// ride is its motion while it follows, which is sampled in place of its Value's: where it took off, or its offset if it walks.
	ride   *schema.Value
	offset [3]float64

	datedAt    time.Duration // the moment of the last thing that was done to it
	sampled    wire.Tick
	jumps      uint8
	keyedIn    uint64 // the step of its last key, counted from 1
	restatedIn uint64 // the cut after its last change of state, likewise
	active     bool
	underway   bool // the last of its own steps has moved it
	paused     bool // viewers have been told that its game has stalled
}

// moving returns the value whose motion is sent.
func (o *Owned) moving() *schema.Value {
	if o.ride != nil {
		return o.ride
	}
	return &o.Value
}

// stopped reports whether the game has passed over a chance to move the entity. For one with steps of its own, those say so.
func (o *Owned) stopped(s *steps) bool {
	if o.moved.length != 0 && o.steps != nil {
		return !o.underway
	}
	return o.passedOver(s)
}

// lastMark describes the last sample that viewers were sent, as one at rest.
func (o *Owned) lastMark() world.Mark { return world.Mark{Tick: o.sampled, Rest: true, Jumps: o.jumps} }

// shows reports whether the newest sample is this motion.
func (o *Owned) shows(motion schema.Part) bool {
	return o.Mark(o.Newest).Jumps == o.jumps && motion.Equal(o.Motion())
}

// atRest reports whether the newest sample is the entity's present motion, and says that no more will follow.
func (o *Owned) atRest() bool {
	mark, latest := o.Latest()
	return mark == o.Mark(o.Newest) && mark.Rest && o.shows(latest) && o.shows(o.moving().Motion)
}

// step returns the step that the game is in.
func (s *sampler) step(now time.Duration) *step {
	settings := &s.seat.settings
	return s.steps.begin(s.clock.at(now), func(at time.Duration) time.Duration { return settings.TimeOf(max(settings.TickAt(at), s.tick)) })
}

// stepOf is step for something that is done to an entity. That is never dated before the last, which may have been in a step that has yet to end.
func (s *sampler) stepOf(now time.Duration, o *Owned) *step {
	st := s.step(now)
	if st.moment < o.datedAt {
		s.ahead = *st
		s.ahead.at, s.ahead.moment, st = o.datedAt, o.datedAt, &s.ahead
	}
	o.datedAt, s.datedAt = st.moment, max(s.datedAt, st.moment)
	return st
}

// noteEvent comes before an event is sent, and returns its moment if it is Timed.
func (s *sampler) noteEvent(now time.Duration, ev *schema.Event) time.Duration {
	if s.cuts++; !ev.Timed {
		return 0
	}
	s.timedAt = max(s.step(now).moment, s.datedAt, s.timedAt)
	return s.timedAt
}

// start begins sending an entity, which viewers are to see appear now if it is newborn.
func (s *sampler) start(now time.Duration, o *Owned, id world.Identity, newborn bool) {
	o.sampled = max(s.seat.settings.TickAt(s.clock.at(now)), o.sampled)
	if o.Following != nil && o.ride == nil {
		o.ride, o.offset = new(schema.Value), o.Following.Offset
		if o.ride.CopyFrom(&o.Value); o.Following.Walks {
			id.Kind.Offset(o.ride.Pose, &o.offset)
		}
	}
	first := world.State{State: o.Value.State, Following: o.Following}
	if o.gait = (gait{stride: o.stride, longest: o.longest}); newborn {
		st := s.stepOf(now, o)
		o.putDown(st)
		first.At, o.keyedIn = st.moment, st.number+1
	}
	o.Entity = s.world.Spawn(id, first, o.lastMark(), o.moving().Motion)
	s.world.SetPrivate(o.Entity, o.Value.Private)
	if s.world.SetAudience(o.Entity, o.Audience); newborn {
		s.track(o).Born = first.At
	}
}

// land has an entity that nobody has been sent yet start where it now is. A sample of the next tick would follow any jump that is made before then.
func (s *sampler) land(now time.Duration, o *Owned) {
	s.track(o).Halt(s.stepOf(now, o).moment, o.jumps, o.Value.Motion)
	s.world.Amend(o.Entity, o.lastMark(), o.Value.Motion)
}

// track returns an entity's history, which begins here if it has none.
func (s *sampler) track(o *Owned) *smooth.Track {
	if e := o.entity; e.track == nil {
		mark, motion := o.Latest()
		s.history.begin(e, mark, motion, world.State{State: o.State, Following: o.Entity.Following})
	}
	return o.entity.track
}

// endWalk brings an entity's history up to where it is, since no sample will.
func (o *Owned) endWalk() {
	if t := o.entity.track; t != nil {
		t.Halt(o.moved.moment, o.jumps, o.moving().Motion)
	}
}

// withdraw stops sending an entity that lives on.
func (s *sampler) withdraw(o *Owned) {
	if o.Entity != nil && !o.Gone {
		s.world.Withdraw(o.Entity)
	}
}

// despawn ends an entity. Its last motion goes with the despawn.
func (s *sampler) despawn(now time.Duration, o *Owned) {
	at := s.stepOf(now, o).moment
	s.rest(now, o)
	s.track(o).Ended = at
	s.world.Despawn(o.Entity, at)
}

// set gives an entity a copy of v, and reports whether that changes when the open tick is to close.
// While the member is entering a zone, a move says where the entity starts there: it is no travel and no teleport.
func (s *sampler) set(now time.Duration, o *Owned, v *schema.Value, teleport, entering bool) (retimed bool) {
	st, first := s.stepOf(now, o), !s.steps.hasSets()
	s.steps.setAt = s.clock.at(now)
	switch {
	case o.Following.Walking():
		s.walk(st, o, v)
	case o.Following != nil:
	case entering && !v.Motion.Equal(o.Value.Motion):
		o.jumps, o.moves = world.Count(o.Mark(o.Newest).Jumps, world.Landings), 0
		if s.activate(o); o.Recent != nil { // it has just been spawned, somewhere else
			s.key(st, o, st.moment, v.Motion)
		}
	case teleport:
		s.jump(st, o, world.Teleports, v)
	default:
		s.move(st, o, v)
	}
	o.Value.CopyFrom(v)
	s.restate(st, o)
	return first && s.steps.setAt >= s.seat.settings.TimeOf(s.tick+1)
}

// restate sends an entity's state, following and private fields, if they have changed.
func (s *sampler) restate(st *step, o *Owned) {
	if s.world.SetPrivate(o.Entity, o.Value.Private); o.State.Equal(o.Value.State) && o.Entity.Following.Equal(o.Following) {
		return
	}
	state, track := world.State{At: st.moment, State: o.Value.State, Following: o.Following}, s.track(o)
	unsent := o.restatedIn == s.cuts+1 && !o.KeepsState(st.moment)
	track.Restate(state, unsent)
	s.history.trim(o.entity, st.at)
	s.world.SetState(o.Entity, state)
	o.restatedIn = s.cuts + 1
}

func (s *sampler) activate(o *Owned) {
	if o.paused = false; !o.active {
		o.active, s.active = true, append(s.active, o)
	}
}

// move comes before an entity's motion becomes v's. Of its moves in one step only the last counts.
func (s *sampler) move(st *step, o *Owned, v *schema.Value) {
	was := o.moving()
	if slices.Equal(v.Pose, was.Pose) && v.Motion.Equal(was.Motion) {
		return
	}
	switch {
	case o.keyedIn == st.number+1:
		s.key(st, o, o.moved.moment, v.Motion)
	case o.moved.number == st.number && o.moves > 0:
		o.moved = *st
	default:
		s.sampleBefore(st, o)
		o.move(st)
		o.from = append(o.from[:0], was.Pose...)
	}
	s.track(o)
	s.activate(o)
	s.movedAt, s.stallsAt = st.ran, max(s.stallsAt, st.stallsAt())
}

// halt says where an entity's motion so far has brought it, before a jump or following takes over.
func (s *sampler) halt(st *step, o *Owned) {
	s.sampleBetween(o)
	if motion := o.moving().Motion; !o.shows(motion) && o.moves > 0 {
		s.key(st, o, o.moved.moment, motion)
	}
	o.sampled = max(o.sampled, s.seat.settings.TickAt(st.moment))
}

// jump comes before an entity is put at v's motion, without travelling there.
func (s *sampler) jump(st *step, o *Owned, counter uint8, v *schema.Value) {
	s.halt(st, o)
	o.jumps = world.Count(o.jumps, counter)
	o.putDown(st)
	s.key(st, o, st.moment, v.Motion)
	o.keyedIn = st.number + 1
}

func (s *sampler) key(st *step, o *Owned, at time.Duration, motion schema.Part) {
	k := world.Key{At: at, Tick: s.seat.settings.TickAt(at), Jumps: o.jumps, Motion: motion}
	track := s.track(o)
	track.Add(at, smooth.KeyAt(&k, track.Last(), s.seat.settings.Interval()), motion)
	s.history.trim(o.entity, st.at)
	s.world.Key(o.Entity, k)
	s.activate(o)
}

// follow makes an entity that is at a pose follow another, or with nil, stop there.
func (s *sampler) follow(now time.Duration, o *Owned, f *world.Following, pose []float64) {
	st, was := s.stepOf(now, o), o.Following
	s.steps.setAt = s.clock.at(now)
	if f != nil {
		o.offset = f.Offset
	}
	sameLeader := f != nil && was != nil && f.Leader == was.Leader && f.Lag == was.Lag
	if sameLeader && was.Walks && s.walk(st, o, &o.Value) {
		return
	}

	here := &s.scratch
	here.CopyFrom(&o.Value)
	copy(here.Pose, pose)
	walks := sameLeader && o.Kind.SetOffset(here.Pose, f.Offset)
	if !walks {
		copy(here.Pose, pose)
	}
	o.Kind.Round(here.Pose, here.Motion.Codes)
	if was == nil {
		s.halt(st, o)
	} else {
		s.jump(st, o, world.Landings, here)
	}
	if o.Following, o.ride = nil, nil; f == nil {
		o.Value.CopyFrom(here)
	} else {
		o.Following, o.ride = &world.Following{Leader: f.Leader, Offset: f.Offset, Lag: f.Lag, Walks: walks}, new(schema.Value)
		o.ride.CopyFrom(here)
	}
	s.restate(st, o)
}

// walk moves an entity that follows to v's motion, with its offset in place of the position. It reports whether that fits.
func (s *sampler) walk(st *step, o *Owned, v *schema.Value) bool {
	next := &s.scratch
	next.CopyFrom(v)
	if !o.Kind.SetOffset(next.Pose, o.offset) {
		return false
	}
	o.Kind.Round(next.Pose, next.Motion.Codes)
	s.move(st, o, next)
	o.ride.CopyFrom(next)
	return true
}
