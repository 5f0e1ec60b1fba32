package host

import (
	"time"

	"github.com/warren/warren/internal/core/net/clock"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// maxPhase is the longest that a hub holds a tick for late samples.
	maxPhase = 250 * time.Millisecond
	// outageAfter is how late a wake-up must be to show that the room was not
	// hosted. Members then get outageGrace to come back before they are Away.
	outageAfter = time.Second
	outageGrace = 10 * time.Second
)

// The ticker says when ticks are due. Each runs a phase after its instant, when nearly all owners' samples have come.
type ticker struct {
	*room
	tick      wire.Tick // the last to have begun
	phase     time.Duration
	restUntil time.Duration

	lateness clock.Lateness
	// arrivals counts owners whose samples came since the last tick, and movers those before it.
	arrivals, movers int
}

func (t *ticker) next() time.Duration { return max(t.Settings.TimeOf(t.tick+1)+t.phase, t.restUntil) }

func (t *ticker) rest(from, length time.Duration) {
	t.restUntil = max(t.restUntil, from+min(length, maxPhase))
}

// begin starts the tick that is due, and returns the one before.
// Time in which the room was not hosted does not count against its members.
func (t *ticker) begin(now time.Duration) (last wire.Tick) {
	if outage := now - t.next(); outage >= outageAfter {
		t.graceUntil = now + outageGrace
		for _, s := range t.order {
			s.awayAt += outage
		}
	}
	last, t.tick = t.tick, t.Settings.TickAt(now-t.phase)
	return last
}

// noteArrival times an owner's first sample of a tick. Of a crowd only a few are timed in
// each tick, in rotation, or the arrivals that are remembered would always be the last ones.
func (t *ticker) noteArrival(now time.Duration, s *seat, tick wire.Tick) {
	const perTick = 8
	if tick <= s.newestSample {
		return
	}
	s.newestSample = tick
	t.arrivals++
	if every := wire.Tick(t.movers/perTick + 1); (tick+wire.Tick(s.id))%every == 0 {
		t.lateness.Add(now - t.Settings.TimeOf(tick))
	}
}

// adjustPhase moves the phase towards the usual lateness, so gently that each tick still comes clearly after the one before.
func (t *ticker) adjustPhase() {
	t.movers, t.arrivals = t.arrivals, 0
	if t.movers > 0 {
		interval := t.Settings.Interval()
		want := max(0, min(t.lateness.Usual()+interval/16, maxPhase))
		t.phase += max(-interval/4, min((want-t.phase)/4, interval/4))
	}
}
