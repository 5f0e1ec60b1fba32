package path

import "time"

// Beat is the grid on which a server wakes. Waking a thread costs more than a
// small room's whole tick, so timers and a busy socket's reads share their
// wake-ups, at the price of 3 ms of delay on average.
const Beat = 6 * time.Millisecond

var firstBeat = time.Now()

// OnBeat lengthens a wait so that it ends on a beat.
func OnBeat(wait time.Duration) time.Duration {
	return wait + Beat - (time.Since(firstBeat)+wait%Beat)%Beat
}

// ServerClock is SystemClock with timers that ring on the beat.
func ServerClock() Clock { return beatClock{SystemClock()} }

type beatClock struct{ Clock }

func (c beatClock) NewTimer(f func()) Timer { return beatTimer{c.Clock.NewTimer(f)} }

type beatTimer struct{ Timer }

func (t beatTimer) Reset(after time.Duration) bool {
	if after > 0 && after < time.Hour {
		after = OnBeat(after)
	}
	return t.Timer.Reset(after)
}
