package workload

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/warren/warren"
)

// sparingUpdate is well within the 2 s after which a member counts as a lost owner.
const sparingUpdate = time.Second

// A role is one member's part in a workload. Times count from the run's start.
type role interface {
	// enter runs once, after the first Update.
	enter(r *warren.Room, now time.Duration) error
	// play runs every frame until writes stop.
	play(r *warren.Room, now time.Duration, measured bool) error
	// sample compares replicas with the truth.
	sample(r *warren.Room, now time.Duration, c *Check)
	// difference runs every frame after all writes have stopped, until it
	// returns nil: the member has exactly what it was promised.
	difference(r *warren.Room) error
}

// A bot is one member, on a goroutine of its own as if it were a game.
type bot struct {
	role    role
	join    warren.JoinOptions
	counted bool // in the traffic per player
	master  bool // it is a trusted one, and takes no seat
	random  *rand.Rand

	// The rest is the bot's own until its goroutine has ended.
	meter  meter
	frames int // while it was measured
	check  Check
}

// live joins, plays through the run's phases, and leaves when ctx ends.
func (b *bot) live(ctx context.Context, r *run) error {
	if b.master {
		return b.serve(ctx, r)
	}
	room, err := r.join(ctx, b.join)
	if err != nil {
		return fmt.Errorf("joining: %w", err)
	}
	// The run is decided by then, so a goodbye that gets lost changes nothing.
	defer func() { _ = room.Leave() }()

	s := session{bot: b, run: r, room: room}
	for ctx.Err() == nil {
		next := time.Now().Add(about(b.random, r.frame))
		if err := s.frame(); err != nil {
			return err
		}
		time.Sleep(time.Until(next))
	}
	return nil
}

// about is a random time from half of mean to one and a half.
func about(random *rand.Rand, mean time.Duration) time.Duration { return mean/2 + upTo(random, mean) }

// upTo is a random time below limit.
func upTo(random *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(limit)))
}

// A session is a bot in its room.
type session struct {
	*bot
	run        *run
	room       *warren.Room
	phase      phase // the latest that it has finished the opening work of
	nextSample time.Duration
	nextUpdate time.Duration
}

func (s *session) frame() error {
	now := s.run.now()
	behind, sampling := s.phase < s.run.current(), s.phase == measuring && now >= s.nextSample
	if !s.master && (behind || sampling || !s.run.Sparing || now >= s.nextUpdate) {
		s.nextUpdate = now + sparingUpdate
		if err := s.room.Update(); err != nil {
			return err
		}
	}
	if behind {
		if err := s.advance(now); err != nil {
			return err
		}
	}
	if s.phase == measuring {
		s.frames++
		if s.run.mesh {
			s.meter.read(now, s.room.Stats())
		}
		if sampling {
			s.nextSample = now + about(s.random, s.run.sampleEvery)
			s.role.sample(s.room, now, &s.check)
		}
	}
	if s.phase < stopping {
		return s.role.play(s.room, now, s.phase == measuring)
	}
	return nil
}

// advance does what opens the next phase, and tells the run once that is done.
func (s *session) advance(now time.Duration) error {
	switch s.phase + 1 {
	case entering:
		if err := s.role.enter(s.room, now); err != nil {
			return err
		}
	case connecting:
		if s.run.mesh && !s.allDirect() && now < s.run.connectBy {
			return nil
		}
	case measuring:
		s.meter.start(now, s.room.Stats())
		s.nextSample = now + upTo(s.random, s.run.sampleEvery)
	case stopping:
		s.meter.read(now, s.room.Stats())
	case settling:
		if err := s.role.difference(s.room); err != nil {
			if now < s.run.settleBy {
				return nil
			}
			s.check.Diverged = fmt.Sprintf("member %d of room %q %v", s.room.Me(), s.room.Name(), err)
		}
	}
	s.phase++
	s.run.arrivals <- struct{}{}
	return nil
}

// allDirect reports whether the room is full, and all its members are reached without the server.
func (s *session) allDirect() bool {
	direct := 0
	for _, m := range s.room.Members() {
		if m.Direct && m.ID != s.room.Me() {
			direct++
		}
	}
	return direct == s.join.Settings.Seats-1
}
