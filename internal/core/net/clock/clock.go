// Package clock keeps the room's time at a member, and tracks how late things arrive.
//
// The room's time is the server's. A member learns it from stamps on packets:
// the stamp that came fastest, plus half the fastest round trip, is the best guess.
package clock

import "time"

const (
	// stamps is how many are remembered: about a minute's worth, over which
	// two ordinary clocks drift apart by a few milliseconds.
	stamps = 32
	// A restarted server's first stamps may all have waited in a queue, so the old ones count until there are enough new.
	enough = stamps / 2
	// slew is the divisor of the most by which the clock runs fast or slow
	// while it corrects itself. Nobody sees 2%.
	slew = 50
	// stepAbove is an error too large to wait out, as after the machine slept.
	stepAbove = 250 * time.Millisecond
	// The first guess rests on one round trip, and one lost packet spoils that. So for youngFor a far smaller error is too large.
	youngFor, youngStepAbove = time.Second, 20 * time.Millisecond
	// A round trip over maxTrip has waited in a queue, and says nothing of the way back.
	maxTrip = time.Second
)

// A Clock turns local time into the room's. The zero Clock is not yet set.
type Clock struct {
	leads  [stamps]time.Duration // each stamp less the local time of its arrival
	trips  [stamps]time.Duration // the link's least round trip at each
	count  int
	old    int // so many of those were an earlier process's
	target time.Duration
	offset time.Duration
	readAt time.Duration
	setAt  time.Duration
	read   bool
}

// Set reports whether a stamp has been observed.
func (c *Clock) Set() bool { return c.count > 0 }

// Observe takes the room's time on a packet, the local time of its arrival and the least round trip.
func (c *Clock) Observe(room, local, leastRTT time.Duration) {
	if !c.read {
		c.setAt = local
	}
	c.leads[c.count%stamps], c.trips[c.count%stamps] = room-local, leastRTT
	c.count++
	first := max(c.count-stamps, 0)
	if c.count-c.old >= enough {
		first = max(first, c.old)
	}
	lead, trip := room-local, maxTrip
	for i := first; i < c.count; i++ {
		lead, trip = max(lead, c.leads[i%stamps]), min(trip, c.trips[i%stamps])
	}
	c.target = lead + trip/2
}

// Restart says that the stamps so far were another process's, whose clock may have been ahead.
func (c *Clock) Restart() { c.old = c.count }

// Now is the room's time. It never goes back, and is zero until the clock is set.
func (c *Clock) Now(local time.Duration) time.Duration {
	if !c.Set() {
		return 0
	}
	elapsed, wrong := max(local-c.readAt, 0), c.target-c.offset
	most := stepAbove
	if local-c.setAt < youngFor {
		most = youngStepAbove
	}
	switch {
	case !c.read || wrong > most:
		c.offset = c.target
	case wrong < -most:
		c.offset -= min(elapsed/2, -wrong)
	default:
		c.offset += max(-elapsed/slew, min(wrong, elapsed/slew))
	}
	c.readAt, c.read = c.readAt+elapsed, true
	return c.readAt + c.offset
}
