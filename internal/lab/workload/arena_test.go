package workload

import (
	"context"
	"errors"
	"testing"

	"github.com/warren/warren"
)

// embeddedMaster is a Process that is part of the test's own.
type embeddedMaster struct{ embedded }

func (embeddedMaster) Held() (heap, resident uint64, err error) { return 0, 0, nil }

func TestAnArenasMasterJudgesAllThatIsFired(t *testing.T) {
	s, a := serve(t), Arena{Players: 16}
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- a.Serve(ctx, s.URL(), brief.Seed) }()

	o := brief
	o.Duration, o.FPS = 2*brief.Duration, 30
	result, err := a.Run(t.Context(), s, embeddedMaster{}, o)
	if stop(); <-served != nil {
		t.Error("the master has failed")
	}
	wantPlayed(t, result, err, a.Players)
	if d := result.Arena; d.Steps == 0 || d.Missiles == 0 || d.Hits == 0 || d.Wounds < d.Hits+d.Struck || d.Corrections == 0 {
		t.Fatalf("got %+v, want steps, missiles, and hits that wound and so correct their victims", d)
	}
}

func TestWorkThatAnArenasMasterLeavesOutFailsTheCheck(t *testing.T) {
	done, left := Tally{Samples: 100, Fresh: 99}, Tally{Samples: 100, Fresh: 98}
	for _, c := range []Check{{View: done, Steps: left, Missiles: done}, {View: done, Steps: done, Missiles: left}} {
		if err := c.Err(); !errors.Is(err, errCheck) {
			t.Errorf("%+v: got %v, want the check to fail", c, err)
		}
	}
}

func TestAShotHitsWhatIsOnItsLineAndInRange(t *testing.T) {
	north := ray{from: warren.Vec2{X: 10, Y: 10}, sin: 1}
	for at, want := range map[warren.Vec2]bool{
		{X: 10.4, Y: 20}: true, {X: 9.5, Y: 42}: true,
		{X: 10.6, Y: 20}: false, {X: 10, Y: 43}: false, {X: 10, Y: 8}: false,
	} {
		if _, hit := north.crosses(at); hit != want {
			t.Errorf("a fighter at %v: hit is %v, want %v", at, hit, want)
		}
	}
}
