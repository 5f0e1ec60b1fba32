package path

import (
	"testing"
	"time"
)

func TestTheBeatQuickensWhileManyTimersRing(t *testing.T) {
	var m metronome
	var now time.Duration
	for _, step := range []struct {
		perSecond time.Duration
		beat      time.Duration
	}{{1000, slowBeat}, {4000, quickBeat}, {1000, slowBeat}} {
		for end := now + 3*time.Second; now < end; now += time.Second / step.perSecond {
			m.ring(now)
		}
		if got := m.lengthen(0, time.Microsecond); got != step.beat {
			t.Errorf("at %d timers a second the beat is %v, want %v", step.perSecond, got, step.beat)
		}
	}
}
