package workload

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/warren/warren"
)

const testFrame = 20 * time.Millisecond

// eastward has walked east at 5 units/s for a second, and was hit at 600 ms.
func eastward() *truth {
	t := &truth{step: positionStep}
	for at := time.Duration(0); at <= time.Second; at += testFrame {
		b := body{Pos: warren.Vec2{X: 5 * at.Seconds(), Y: 7}, Anim: walking, HP: 40}
		if at >= 600*time.Millisecond {
			b.HP = 30
		}
		t.record(at, b)
	}
	return t
}

func TestOnlyMotionOfTheLastThreeTicksIsFresh(t *testing.T) {
	seen := func(x, y, heading float64, anim int) body {
		return body{Pos: warren.Vec2{X: x, Y: y}, Heading: heading, Anim: anim}
	}
	for name, c := range map[string]struct {
		seen  body
		fresh bool
	}{
		"the latest":                 {seen(5, 7, 0, walking), true},
		"between two frames":         {seen(4.546875, 7, 0, walking), true},
		"three ticks old":            {seen(3.546875, 7, 0, walking), true},
		"a step older":               {seen(3.53125, 7, 0, walking), false},
		"a step ahead of the owner":  {seen(5+positionStep, 7, 0, walking), false},
		"a step beside the path":     {seen(4.5, 7+positionStep, 0, walking), false},
		"a heading a full turn on":   {seen(4.5, 7, 2*math.Pi, walking), true},
		"a heading one step off":     {seen(4.5, 7, headingStep, walking), false},
		"an animation it never held": {seen(4.5, 7, 0, resting), false},
	} {
		if got := eastward().heldMotion(c.seen, 1010*time.Millisecond-freshFor); got != c.fresh {
			t.Errorf("%s: fresh is %v, want %v", name, got, c.fresh)
		}
	}
}

func TestOldStateIsFreshForThreeTicks(t *testing.T) {
	wolf := eastward()
	if !wolf.heldState(body{HP: 40}, 890*time.Millisecond-freshFor) {
		t.Error("40 HP is stale 290 ms after the hit")
	}
	if wolf.heldState(body{HP: 40}, 910*time.Millisecond-freshFor) {
		t.Error("40 HP is fresh 310 ms after the hit")
	}
	if wolf.heldState(body{HP: 35}, 0) {
		t.Error("35 HP is fresh, though never held")
	}
	if !wolf.heldState(body{HP: 30}, time.Hour) {
		t.Error("the value that is still held is stale")
	}
}

func TestCheckNeedsNinetyNinePercentAndAnExactEnd(t *testing.T) {
	good, bad := Tally{Samples: 1000, Fresh: 990}, Tally{Samples: 1000, Fresh: 989}
	if err := (Check{View: good, State: good}).Err(); err != nil {
		t.Errorf("at 99%%: %v", err)
	}
	for name, c := range map[string]Check{
		"stale motion":    {View: bad, State: good},
		"stale state":     {View: good, State: bad},
		"diverged":        {View: good, State: good, Diverged: "member 1 lacks entity 2"},
		"nothing sampled": {},
	} {
		if err := c.Err(); !errors.Is(err, errCheck) {
			t.Errorf("%s: got %v, want errCheck", name, err)
		}
	}
}

func TestFramesAreSmoothOnlyIfSteadyAndPrompt(t *testing.T) {
	at := func(ms int) time.Duration { return time.Duration(ms) * time.Millisecond }
	var f film
	for _, frame := range []struct {
		ms int
		x  float64
	}{
		{1000, 4.0},
		{1020, 4.1},  // smooth
		{1040, 4.22}, // 20% too fast
		{1140, 4.22}, // stalled, and 296 ms behind
		{1160, 4.32}, // steady again, and as far behind
	} {
		pos := warren.Vec2{X: frame.x, Y: 7}
		f.add(at(frame.ms), pos, at(frame.ms)-eastward().passed(pos))
	}
	got := f.smoothness()
	if got.Frames != 4 || got.Share != 0.25 || got.Steady != 0.5 || got.Prompt != 0.5 || math.Abs(got.MeanLag-247) > 0.01 {
		t.Fatalf("got %+v, want of 4 frames 1 smooth, 2 steady and 2 prompt, 247 ms behind", got)
	}
}
