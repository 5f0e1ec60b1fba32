package stories_test

import (
	"fmt"
	"math"
	"testing"
	"time"
)

// A game often Sets an entity twice in a frame: once in the handler of a hit, and once to move it.

func TestAWolfThatIsHitAndBoltsIsSeenOnlyWhereItWas(t *testing.T) {
	for _, apart := range []time.Duration{0, 50 * time.Microsecond} {
		t.Run(fmt.Sprint("Sets ", apart, " apart"), func(t *testing.T) {
			inEveryShape(t, wired, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				// The walker keeps each tick open until its own Set, which comes after the other's.
				grey, walker := spawn(t, wolves, ada, Wolf{Pos: at(500, 500)}), spawn(t, wolves, ada, Wolf{})
				s.Settle()
				twin, frames := seen(t, wolves, bo, grey), 0
				s.during(12*time.Second, func(since time.Duration) {
					if frames++; frames%37 == 0 {
						change(t, grey, func(w *Wolf) { w.HP++ })
						s.Run(apart)
						change(t, grey, func(w *Wolf) { w.Pos.X++ })
					}
					change(t, walker, func(w *Wolf) { w.Pos.X = 5 * since.Seconds() })
					if x := twin.Value().Pos.X; x < 500 || x > grey.Value().Pos.X {
						t.Fatalf("a wolf that has gone from 500 to %v is seen at %v", grey.Value().Pos.X, x)
					}
				})
			})
		})
	}
}

func TestASetOfStateAloneDoesNotDisturbAWalk(t *testing.T) {
	const speed = 40
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		s.settings.Rate = 13 // its ticks fall anywhere in a frame
		ada, bo := s.pair()
		grey := spawn(t, wolves, ada, Wolf{})
		s.OnFrame(func() { change(t, grey, func(w *Wolf) { w.HP ^= 1 }) })
		s.walk(grey, eastward(at(0, 0), speed))
		s.Run(10 * time.Second)

		even, frames := s.evenFrames(10*time.Second, seen(t, wolves, bo, grey), func(_, pace float64) bool {
			return math.Abs(pace-speed) < speed/20.0
		})
		if even < frames*95/100 {
			t.Errorf("%d of %d frames were drawn at the right speed", even, frames)
		}
	})
}
