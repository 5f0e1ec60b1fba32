package drive

import "time"

const (
	// The lead covers the latest input of the last one or two rememberFor, unless that was over maxBuffer later
	// than the earliest of the last one or two usualFor. One hitch then costs a correction, and not seconds of delay.
	rememberFor = 8 * time.Second
	usualFor    = time.Second
	maxBuffer   = 100 * time.Millisecond
	// Lead beyond what can be rewound would have every shot miss, to spare a rare input from being late.
	// So the buffer gives way, as far as minBuffer.
	minBuffer = 34 * time.Millisecond
	// margin covers one more lost packet than has lately been seen.
	margin = 17 * time.Millisecond
	// A first lead is so much longer than the way, and is forgotten after firstFor.
	firstBuffer = 50 * time.Millisecond
	firstFor    = 2 * time.Second
	// The lead changes by one part in steer of the time that passes, which changes the driver's speed by 4%.
	// One that is off by more than hurryAbove changes by one part in hurry.
	steer      = 25
	hurry      = 4
	hurryAbove = 60 * time.Millisecond
)

// lead is how long before its moment a driver runs a step, so that the input is at the owner in time.
type lead struct {
	actual        time.Duration
	steeredAt     time.Duration
	highs, lows   [2]time.Duration // of the lead that was needed, in this period and the last
	highAt, lowAt time.Duration
	slewed        time.Duration // how far the driver has corrected its copy of the room's clock
}

// slew keeps a small correction of the driver's clock from moving its steps, or from passing for a change in the network.
func (l *lead) slew(by time.Duration) {
	if by.Abs() > hurryAbove {
		return
	}
	l.actual, l.slewed = l.actual-by, l.slewed+by
	for i := range l.highs {
		l.highs[i], l.lows[i] = l.highs[i]-by, l.lows[i]-by
	}
}

// mark is the lead now, for observe.
func (l *lead) mark() time.Duration { return l.actual + l.slewed }

// leadOf returns the one to begin with, if a report has taken so long to come.
func leadOf(now, way time.Duration) lead {
	needed := max(0, min(way, horizon/3)) + firstBuffer
	return lead{
		actual: needed + margin, steeredAt: now, highAt: now - rememberFor + firstFor, lowAt: now,
		highs: [2]time.Duration{-horizon, needed}, lows: [2]time.Duration{horizon, needed},
	}
}

// observe takes the mark of a step, and how long before its moment the input came.
func (l *lead) observe(now, mark, slack time.Duration) {
	needed := mark - l.slewed - slack
	if now-l.highAt >= rememberFor {
		l.highs, l.highAt = [2]time.Duration{needed, l.highs[0]}, now
	}
	if now-l.lowAt >= usualFor {
		l.lows, l.lowAt = [2]time.Duration{needed, l.lows[0]}, now
	}
	l.highs[0], l.lows[0] = max(l.highs[0], needed), min(l.lows[0], needed)
}

// at returns the lead at a time. With one of up to rewindable, the owner can rewind to what the driver draws.
func (l *lead) at(now, rewindable time.Duration) time.Duration {
	usual := min(l.lows[0], l.lows[1])
	target := min(max(l.highs[0], l.highs[1]), usual+maxBuffer, max(rewindable-margin, usual+minBuffer)) + margin
	wrong, most := max(-horizon/4, min(target, horizon*3/4))-l.actual, (now-l.steeredAt)/steer
	if wrong.Abs() > hurryAbove {
		most = (now - l.steeredAt) / hurry
	}
	l.actual, l.steeredAt = l.actual+max(-most, min(wrong, most)), now
	return l.actual
}
