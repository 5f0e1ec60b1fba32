package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// longestFrame is the most time between two Sets that are taken for one movement.
	longestFrame = 100 * time.Millisecond
	// idleFrames without any Set close a tick. Physics may run at a third of the frame rate.
	idleFrames = 4
	// timerSlack keeps a wake-up from falling just short of its tick as the clock slews.
	timerSlack = 200 * time.Microsecond
)

// A sampler turns the game's Sets of its own entities into a world that the links can send.
//
// Motion is sampled at a tick's instant, between the Sets on either side of it.
// So a tick stays open until every moving entity has been Set again, or until
// it is plain that the rest will not be.
type sampler struct {
	seat  *seat
	clock *roomClock
	links *links

	world  world.Zone
	active []*Owned // whose motion has not come to rest

	tick    wire.Tick // the last one closed
	awaited int       // how many entities the open tick waits for
	crossed bool      // something has been Set since the open tick's instant
	frames  int       // Updates since then

	pose  []float64
	codes []uint64
}

// sampling is what a sampler knows of one entity.
type sampling struct {
	setAt   time.Duration
	sampled wire.Tick
	jumps   uint8
	active  bool
	awaited bool
}

// lastMark describes the last sample that viewers were sent, as one at rest.
func (o *Owned) lastMark() world.Mark { return world.Mark{Tick: o.sampled, Rest: true, Jumps: o.jumps} }

// shows reports whether the newest sample is this motion.
func (o *Owned) shows(motion schema.Part) bool {
	return o.Mark(o.Newest).Jumps == o.jumps && motion.Equal(schema.Part{Codes: o.Codes(o.Newest), Blobs: o.Blobs})
}

// atRest reports whether the newest sample is the entity's present motion, and says that no more will follow.
func (o *Owned) atRest() bool { return o.Mark(o.Newest).Rest && o.shows(o.Value.Motion) }

// onlyStateDiffers reports whether v changes the entity's state and leaves its motion exactly as it is.
func (o *Owned) onlyStateDiffers(v *schema.Value) bool {
	return slices.Equal(v.Pose, o.Value.Pose) && v.Motion.Equal(o.Value.Motion) && !v.State.Equal(o.Value.State)
}

// start begins sending an entity.
func (s *sampler) start(now time.Duration, o *Owned, id world.Identity) {
	o.setAt = s.clock.at(now)
	o.sampled = max(s.seat.settings.TickAt(o.setAt), o.sampled)
	o.Entity = s.world.Spawn(id, o.Value.State, o.lastMark(), o.Value.Motion)
	s.world.SetFollowing(o.Entity, o.Following)
}

// withdraw stops sending an entity that lives on.
func (s *sampler) withdraw(o *Owned) {
	s.await(o, false)
	if o.Entity != nil && !o.Gone {
		s.world.Withdraw(o.Entity)
	}
}

// set gives an entity a copy of v, and reports whether that makes a tick due.
// While the member is entering a zone, a move says where the entity starts there: it is no travel and no teleport.
func (s *sampler) set(now time.Duration, o *Owned, v *schema.Value, teleport, entering bool) (due bool) {
	at := s.clock.at(now)
	s.world.SetState(o.Entity, v.State)
	// A Set of state alone, as for a hit, says nothing of where this frame will leave a moving entity.
	if o.Following != nil || o.active && !teleport && o.onlyStateDiffers(v) {
		o.Value.CopyFrom(v)
		return false
	}
	switch {
	case entering && !v.Motion.Equal(o.Value.Motion):
		o.jumps, teleport = world.Count(o.Mark(o.Newest).Jumps, world.Landings), true
	case teleport:
		o.jumps = world.Count(o.jumps, world.Teleports)
	}
	if !o.active && (teleport || !v.Motion.Equal(o.Value.Motion)) {
		o.active, s.active = true, append(s.active, o)
	}
	switch tick := s.seat.settings.TickAt(at); {
	case !o.active:
	case tick > max(s.tick, o.sampled):
		motion := v.Motion
		if gap := at - o.setAt; gap <= longestFrame && !teleport {
			motion.Codes = s.between(o, v, s.seat.settings.TimeOf(tick)-o.setAt, gap)
		}
		s.sample(o, tick, motion)
		s.await(o, false)
		s.crossed, due = true, s.awaited == 0
	case tick == s.tick:
		s.await(o, true)
	}
	o.Value.CopyFrom(v)
	o.setAt = at
	return due
}

// between returns the motion at a tick's instant, part of the way through the gap from the last Set to v.
// For an entity that has just woken, both Sets may have come after that instant, even at the same time.
func (s *sampler) between(o *Owned, v *schema.Value, untilTick, gap time.Duration) []uint64 {
	share := 0.0
	if untilTick > 0 {
		share = float64(untilTick) / float64(gap)
	}
	s.pose, s.codes = append(s.pose[:0], v.Pose...), append(s.codes[:0], v.Motion.Codes...)
	o.Kind.Blend(s.pose, o.Value.Pose, v.Pose, share)
	o.Kind.Round(s.pose, s.codes)
	return s.codes
}

// rest makes an entity's last sample its present motion, and says that no more will follow.
func (s *sampler) rest(now time.Duration, o *Owned) {
	s.await(o, false)
	if o.Following == nil && !o.atRest() {
		o.sampled = max(s.seat.settings.TickAt(s.clock.at(now)), o.sampled) + 1
		s.world.Move(o.Entity, o.lastMark(), o.Value.Motion)
	}
}

// follow makes an entity follow another, and send no motion. With nil it stops, at pose.
func (s *sampler) follow(now time.Duration, o *Owned, f *world.Following, pose []float64) {
	s.rest(now, o)
	o.Following = f
	s.world.SetFollowing(o.Entity, f)
	if f == nil {
		copy(o.Value.Pose, pose)
		o.Kind.Round(pose, o.Value.Motion.Codes)
		o.jumps = world.Count(o.jumps, world.Landings)
		s.rest(now, o)
	}
}

// await says whether the open tick waits for an entity's next Set.
func (s *sampler) await(o *Owned, awaited bool) {
	if o.awaited {
		s.awaited--
	}
	if awaited {
		s.awaited++
	}
	o.awaited = awaited
}

// sample records motion at a tick. The first repeat of a sample says that the
// entity is at rest, so that viewers do not carry it on; later ones cost nothing.
func (s *sampler) sample(o *Owned, tick wire.Tick, motion schema.Part) {
	o.sampled = tick
	if same := o.shows(motion); !same || !o.Mark(o.Newest).Rest {
		s.world.Move(o.Entity, world.Mark{Tick: tick, Rest: same, Jumps: o.jumps}, motion)
	}
}

// deadline is the local time by which the open tick is closed.
func (s *sampler) deadline() time.Duration {
	if !s.seat.joined {
		return wire.Forever
	}
	at := s.seat.settings.TimeOf(s.tick+1) - s.clock.offset
	switch {
	case s.awaited > 0:
		return at + longestFrame
	case s.crossed:
		return 0
	}
	return at + timerSlack
}

// frame marks an Update, which closes a tick whose Sets are over.
func (s *sampler) frame(now time.Duration) {
	if s.seat.settings.TickAt(s.clock.at(now)) <= s.tick {
		return
	}
	s.frames++
	if s.crossed || s.frames >= idleFrames {
		s.closeTick(now)
	}
}

// closeTick samples the moving entities that have not been Set, and has the links send the tick.
func (s *sampler) closeTick(now time.Duration) {
	tick := s.seat.settings.TickAt(s.clock.at(now))
	if tick <= s.tick {
		return
	}
	s.tick, s.crossed, s.frames = tick, false, 0
	s.active = slices.DeleteFunc(s.active, func(o *Owned) bool {
		still := o.Gone || o.Yielded || o.Following != nil
		if !still && o.sampled < tick {
			s.sample(o, tick, o.Value.Motion)
		}
		o.active = !still && !o.atRest()
		s.await(o, o.active && o.setAt >= s.seat.settings.TimeOf(tick))
		return !o.active
	})
	for _, r := range s.links.all {
		r.Tick(now, tick)
	}
	s.world.EndTick()
}
