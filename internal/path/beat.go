package path

import (
	"sync/atomic"
	"time"
)

// A server wakes on a beat. Waking a thread costs more than a small room's whole
// tick, so timers and a busy socket's reads share their wake-ups, at the price of
// half a beat of delay on average.
const (
	slowBeat = 6 * time.Millisecond
	// quickBeat is for a server whose timers ring over quickFrom times a second. It has several
	// to share each wake-up even so, and a slow beat's worth of work would keep the last waiting.
	quickBeat = 2 * time.Millisecond
	quickFrom = 3000
)

// A metronome keeps the beat of a process, whose threads all its servers share.
type metronome struct {
	rung   atomic.Int64 // timers, since that second began
	second atomic.Int64
	quick  atomic.Bool
}

var (
	firstBeat = time.Now()
	beats     metronome
)

func (m *metronome) ring(now time.Duration) {
	second := int64(now / time.Second)
	if last := m.second.Swap(second); last != second {
		m.quick.Store(m.rung.Swap(0) > quickFrom*(second-last))
	}
	m.rung.Add(1)
}

func (m *metronome) lengthen(now, wait time.Duration) time.Duration {
	beat := slowBeat
	if m.quick.Load() {
		beat = quickBeat
	}
	return wait + beat - (now+wait%beat)%beat
}

// UntilBeat is how long it is until the next beat, and never 0.
func UntilBeat() time.Duration { return beats.lengthen(time.Since(firstBeat), 0) }
