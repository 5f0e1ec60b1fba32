package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/smooth"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Motion is sampled at a tick's instant, between the moves on either side of it. So a tick
// stays open until every moving entity has been moved again, or it is plain that it will not be.

const (
	// longestFrame is the most time between two Sets that are taken for one movement.
	longestFrame = 100 * time.Millisecond
	// timerSlack keeps a wake-up from falling just short of its time as the clock slews.
	timerSlack = 200 * time.Microsecond
)

// frame marks an Update, which closes a tick whose Sets are over.
func (s *sampler) frame(now time.Duration) {
	s.steps.update(s.clock.at(now))
	s.advance(now)
}

// deadline is the local time at which the open tick may next be found to be over.
func (s *sampler) deadline() time.Duration {
	if !s.seat.joined {
		return wire.Forever
	}
	instant, steps := s.seat.settings.TimeOf(s.tick+1), &s.steps
	next := max(instant, s.stallsAt)
	consider := func(at time.Duration) {
		if at >= instant && at > s.checkedAt {
			next = min(next, at)
		}
	}
	if s.movedAt < steps.updatedAt { // or else it waits for the next frame, at least
		consider(instant)
	}
	if steps.hasSets() {
		consider(steps.quietAt())
	}
	consider(steps.overAt())
	return max(next, s.checkedAt) + timerSlack - s.clock.offset
}

// advance closes the open tick, unless it must wait.
func (s *sampler) advance(now time.Duration) {
	at, instant, steps := s.clock.at(now), s.seat.settings.TimeOf(s.tick+1), &s.steps
	if at < instant {
		return
	}
	// A few may have stopped. If many have not been moved, the game is more likely held up in mid-frame.
	if few := 2 + len(s.active)/16; at >= steps.overAt() && s.awaited(at, few+1) <= few {
		steps.over = steps.frame
	}
	busy := s.movedAt >= max(instant, steps.updatedAt) && at < steps.quietAt() && at < s.movedAt+longestFrame
	if s.checkedAt = at; !busy && s.awaited(at, 1) == 0 {
		s.closeTick(now, at)
	}
}

// awaited counts the entities for whose next move the open tick waits, up to a number.
func (s *sampler) awaited(at time.Duration, most int) (n int) {
	instant := s.seat.settings.TimeOf(s.tick + 1)
	for i := 0; i < len(s.active) && n < most; i++ {
		if o := s.active[i]; o.moved.at < instant && o.sent() && o.moves > 0 && !o.stopped(&s.steps) && at < o.moved.stallsAt() {
			n++
		}
	}
	return n
}

// sent reports whether the entity is still this member's to sample.
func (o *Owned) sent() bool { return !o.Gone && !o.Yielded }

// closeTick samples the entities that are moving or have just stopped, and has the links send the tick.
func (s *sampler) closeTick(now, at time.Duration) {
	tick := s.seat.settings.TickAt(at)
	if at-s.movedAt < longestFrame { // the next instant may have passed since the moves
		tick = min(tick, max(s.seat.settings.TickAt(s.steps.at), s.tick+1))
	}
	s.active = slices.DeleteFunc(s.active, func(o *Owned) bool {
		if o.sent() {
			s.sampleBetween(o)
			s.sampleStill(o, tick, at)
		}
		o.active = o.sent() && !o.atRest()
		return !o.active
	})
	s.tick = tick
	s.cuts++
	if s.steps.fixed == 0 {
		s.steps.end() // a game that calls no Update makes no other
	}
	for _, r := range s.links.all {
		r.Tick(now, tick)
	}
	s.world.EndTick()
	s.world.ForgetRecent(now, nil)
}

// sampleBefore takes any sample that the moves so far call for, before a new one.
func (s *sampler) sampleBefore(st *step, o *Owned) {
	s.sampleBetween(o)
	if tick := s.seat.settings.TickAt(st.at); o.active && tick > s.tick && !o.continues(st) {
		s.sampleStill(o, tick, st.ran)
	}
}

// sampleBetween takes the sample of a tick whose instant lies between an entity's last two moves.
func (s *sampler) sampleBetween(o *Owned) {
	tick := s.seat.settings.TickAt(o.moved.at)
	if !o.steady() || tick <= max(s.tick, o.sampled) {
		return
	}
	share, to := 0.0, o.moving()
	if until := s.seat.settings.TimeOf(tick) - o.fromAt; until > 0 {
		share = float64(until) / float64(o.moved.at-o.fromAt)
	}
	v := &s.between
	v.Pose = append(v.Pose[:0], to.Pose...)
	v.Motion.CopyFrom(to.Motion)
	o.Kind.Blend(v.Pose, o.from, to.Pose, share)
	o.Kind.Round(v.Pose, v.Motion.Codes)
	// A repeat says that it is at rest, so that one that creeps costs nothing between its steps.
	s.sample(o, world.Mark{Tick: tick, Rest: o.shows(v.Motion)}, v.Motion)
}

// sampleStill takes the sample of a tick for an entity that has not been moved since its instant.
func (s *sampler) sampleStill(o *Owned, tick wire.Tick, at time.Duration) {
	switch motion := o.moving().Motion; {
	case o.sampled >= tick || o.moves > 0 && o.moved.at >= s.seat.settings.TimeOf(tick):
	case !o.steady() || o.stopped(&s.steps):
		// One that has been put somewhere glides there until the tick, unless something is to be drawn or told sooner.
		s.sampleRest(o, tick, o.steady() || max(s.timedAt, o.StateAt) >= o.moved.moment)
	case at >= o.moved.stallsAt() && !o.paused:
		// The game has stalled, and viewers may have drawn the entity further on. If told that it
		// had stopped they would take it back. So they are told twice where it is, and wait.
		o.paused = o.shows(motion)
		s.sample(o, world.Mark{Tick: tick}, motion)
	}
}

// rest makes an entity's last sample its present motion, and says that no more will follow.
func (s *sampler) rest(now time.Duration, o *Owned) {
	if s.sampleBetween(o); !o.atRest() {
		s.sampleRest(o, max(s.seat.settings.TickAt(max(s.clock.at(now), s.steps.floor, o.datedAt)), o.sampled)+1, true)
	}
}

// sampleRest says that an entity has come to rest by a tick and, if exact, at which moment.
func (s *sampler) sampleRest(o *Owned, tick wire.Tick, exact bool) {
	mark, motion := world.Mark{Tick: tick, Rest: true}, o.moving().Motion
	if exact && o.moves > 0 && !o.shows(motion) {
		stopped := min(o.moved.at, o.moved.moment)
		if o.jumps == o.Mark(o.Newest).Jumps { // it is rounded to earlier, but never to before a jump
			stopped -= s.seat.settings.Interval()/world.Parts - 1
		}
		mark.Ago = s.partsBefore(tick, stopped)
	}
	s.sample(o, mark, motion)
}

// partsBefore rounds the time from a moment to a tick down.
func (s *sampler) partsBefore(tick wire.Tick, moment time.Duration) uint8 {
	parts := (s.seat.settings.TimeOf(tick) - moment) * world.Parts / s.seat.settings.Interval()
	return uint8(max(0, min(parts, 3*world.Parts)))
}

// sample records motion at a tick, unless viewers know already that the entity rests there.
func (s *sampler) sample(o *Owned, mark world.Mark, motion schema.Part) {
	interval, rested := s.seat.settings.Interval(), o.Mark(o.Newest).Rest
	o.sampled, mark.Jumps = mark.Tick, o.jumps
	if latest, _ := o.Latest(); rested && o.shows(motion) && latest == o.Mark(o.Newest) {
		o.moves = 0
		return
	}
	switch {
	case rested && o.steady():
		mark.Woke = max(s.partsBefore(mark.Tick, o.since()-interval/world.Parts/2), 1)
	case rested:
		mark.Woke = (mark.Ago/world.Parts + 1) * world.Parts
	}
	if mark.Rest {
		o.moves = 0
	}
	at := s.seat.settings.TimeOf(mark.Tick)
	s.track(o).Add(at, smooth.KeyOf(mark, interval), motion)
	s.history.trim(o.entity, at-interval)
	s.world.Move(o.Entity, mark, motion)
}
