// Package smooth turns samples of motion, which come late, unevenly or not at
// all, into something to draw on every frame.
//
// A Delay says how far in the past to draw one owner's entities, and a Track
// says how one of them was at that time.
package smooth

import (
	"time"

	"github.com/warren/warren/internal/core/net/clock"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// margin covers the rounding of timers and clocks.
	margin = 3 * time.Millisecond
	// maxLate is as long as it is worth waiting for samples.
	maxLate = time.Second
	// maxFirstLate keeps one sample that was sent again from setting an owner's first delay.
	maxFirstLate = 200 * time.Millisecond
	// The delay changes by at most one part in slew of the time that passes,
	// which changes drawn speeds by 4%.
	slew = 25
	// A delay that is off by more than hurryAbove changes by one part in hurry.
	hurryAbove = 100 * time.Millisecond
	hurry      = 4
	// Lateness is looked over after every reviewEvery arrivals.
	reviewEvery = 8
)

// A Delay follows how late samples come: it is one tick more than nearly all of
// them are late by. The rest, and the lost, are covered by extrapolation.
type Delay struct {
	interval       time.Duration
	newest         wire.Tick
	target, actual time.Duration
	readAt, drawn  time.Duration
	lateness       clock.Lateness
}

// NewDelay returns a delay for ticks of an interval, which starts as if samples were late by so much.
func NewDelay(now, interval, late time.Duration) *Delay {
	d := &Delay{interval: interval, readAt: now}
	d.Expect(late)
	return d
}

// Observe notes how long after its instant a tick's first sample came.
func (d *Delay) Observe(tick wire.Tick, late time.Duration) {
	if tick <= d.newest {
		return
	}
	d.newest = tick
	d.lateness.Add(late)
	if n := d.lateness.Count(); n < reviewEvery || n%reviewEvery == 0 {
		d.aim(d.lateness.Usual())
	}
	if d.lateness.Count() == 1 { // nothing is moving yet, so nothing shows the step from a guess
		d.actual = min(d.target, 3*d.interval+maxFirstLate)
	}
}

// Expect says how late samples are likely to be. It counts only until the first has come.
func (d *Delay) Expect(late time.Duration) {
	if d.lateness.Count() == 0 {
		d.aim(late)
		d.actual = d.target
	}
}

func (d *Delay) aim(late time.Duration) { d.target = d.interval + max(0, min(late, maxLate)) + margin }

// DrawTime is the moment to draw at a time on the room's clock. It never goes back.
func (d *Delay) DrawTime(now time.Duration) time.Duration {
	if now > d.readAt {
		wrong, most := d.target-d.actual, (now-d.readAt)/slew
		if wrong.Abs() > hurryAbove {
			most = (now - d.readAt) / hurry
		}
		d.actual += max(-most, min(wrong, most))
		d.readAt = now
	}
	d.drawn = max(d.drawn, d.readAt-d.actual)
	return d.drawn
}
