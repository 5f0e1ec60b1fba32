package drive

import (
	"testing"
	"time"
)

func TestAHitchLengthensTheLeadOnlyAsFarAsCanBeRewound(t *testing.T) {
	const ms, way = time.Millisecond, 60 * time.Millisecond
	for rewindable, want := range map[time.Duration]time.Duration{
		horizon:  way + 90*ms + margin,
		130 * ms: 130 * ms,
		40 * ms:  way + minBuffer + margin,
	} {
		l := leadOf(0, way)
		for now := time.Duration(0); now < 8*time.Second; now += reportEvery {
			needed := way
			if now == 4*time.Second {
				needed += 90 * ms
			}
			l.observe(now, l.mark(), l.actual-needed)
			l.at(now, rewindable)
		}
		if l.actual != want {
			t.Errorf("with %v that can be rewound, the lead is %v, want %v", rewindable, l.actual, want)
		}
	}
}
