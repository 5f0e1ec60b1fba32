package path

import (
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// SystemClock returns the machine's monotonic clock, counting from now.
func SystemClock() Clock { return systemClock{time.Now()} }

type systemClock struct{ start time.Time }

func (c systemClock) Now() time.Duration { return time.Since(c.start) }

func (systemClock) NewTimer(f func()) Timer {
	t := time.AfterFunc(wire.Forever, f)
	t.Stop()
	return t
}

// An Alarm wakes a core by its deadline. It leaves a timer that is a little early
// alone, since deadlines move with nearly every packet and waking early is harmless.
// It is not safe for concurrent use.
type Alarm struct {
	timer Timer
	at    time.Duration
}

// NewAlarm returns an alarm that calls f, which must call Rang.
func NewAlarm(c Clock, f func()) Alarm { return newAlarm(c.NewTimer(f)) }

func newAlarm(t Timer) Alarm { return Alarm{t, wire.Forever} }

// Set makes the alarm ring no later than at.
func (a *Alarm) Set(now, at time.Duration) {
	const little = 20 * time.Millisecond
	if at < a.at || at-a.at > little {
		a.at = at
		a.timer.Reset(max(at-now, 0))
	}
}

// Rang notes that the alarm is no longer set.
func (a *Alarm) Rang() { a.at = wire.Forever }

// Stop clears the alarm.
func (a *Alarm) Stop() {
	a.timer.Stop()
	a.Rang()
}
