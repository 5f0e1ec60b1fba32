package stories_test

import (
	"math"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

func TestADrivenEntityAnswersWithinOneStep(t *testing.T) {
	inEveryBout(t, virtual.Conditions{Lag: 60 * ms}, func(t *testing.T, b *bout) {
		b.pad.Move.X = 1
		b.Run(2 * frame)
		if x := b.driven.Value().Pos.X; x < 500.25 {
			t.Fatalf("two frames after the stick moved, the driver has its fighter at %v", x)
		}
		want(t, "the owner's fighter", b.real.Value().Pos, at(500, 500))
		b.Run(time.Second - 2*frame)
		if x := b.stand().Pos.X; math.Abs(x-500-runSpeed) > 0.75 {
			t.Errorf("a second's run has ended at %v", x)
		}
		want(t, "corrections", b.corrections(), 0)
	})
}

func TestStepsRunOnceEachAndInOrderAtTheOwner(t *testing.T) {
	inEveryBout(t, rough, func(t *testing.T, b *bout) {
		var numbers []uint64
		b.also = func(_ *Fighter, _ Pad, s *warren.Step) {
			want(t, "Final", s.Final, s.Room == b.owner)
			want(t, "the step's entity and driver", [2]uint64{uint64(s.Entity), uint64(s.Driver)}, [2]uint64{uint64(b.real.ID()), uint64(b.driver.Me())})
			if want(t, "Dt", s.Dt, 1.0/60); s.Final {
				numbers = append(numbers, s.Number)
			}
		}
		b.during(10*time.Second, b.weave)
		if len(numbers) < 598 || len(numbers) > 602 {
			t.Errorf("%d steps in ten seconds", len(numbers))
		}
		for i, n := range numbers {
			want(t, "a step's number", n, numbers[0]+uint64(i))
		}
		b.stand()
	})
}
