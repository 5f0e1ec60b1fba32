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
	// A restarted server's first stamps may all have waited in a queue, so the old ones count until there are enough new,
	// and for a minute more if the round trip shows that queue.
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

// A reading is a stamp less the local time of its arrival, and the link's least round trip then.
type reading struct{ lead, trip time.Duration }

func (r reading) with(other reading) reading {
	return reading{max(r.lead, other.lead), min(r.trip, other.trip)}
}

// A Clock turns local time into the room's. The zero Clock is not yet set.
type Clock struct {
	recent [stamps]reading
	count  int // since the server's process began
	best   reading
	old    reading // the best of an earlier process
	hasOld bool    // which still counts
	set    bool
	target time.Duration
	offset time.Duration
	readAt time.Duration
	setAt  time.Duration
	read   bool
}

// Set reports whether a stamp has been observed.
func (c *Clock) Set() bool { return c.set }

// Observe takes the room's time on a packet, the local time of its arrival and the least round trip.
func (c *Clock) Observe(room, local, leastRTT time.Duration) {
	if !c.read {
		c.setAt = local
	}
	c.best, c.set = reading{room - local, min(leastRTT, maxTrip)}, true
	c.recent[c.count%stamps] = c.best
	c.count++
	for _, r := range c.recent[:min(c.count, stamps)] {
		c.best = c.best.with(r)
	}
	c.hasOld = c.hasOld && (c.count < enough || c.count < 2*stamps && c.queued())
	if c.hasOld {
		c.best = c.best.with(c.old)
	}
	c.target = c.best.lead + c.best.trip/2
}

// queued reports whether a queue would explain why a restarted server's stamps come later than the old ones did.
func (c *Clock) queued() bool {
	return c.best.trip > 2*c.old.trip && (c.best.trip == maxTrip || c.best.lead+c.best.trip >= c.old.lead)
}

// Restart says that the stamps so far were another process's, whose clock may have been ahead.
func (c *Clock) Restart() { c.old, c.hasOld, c.count = c.best, c.set, 0 }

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
