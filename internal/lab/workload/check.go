package workload

import (
	"cmp"
	"fmt"
	"time"
)

const (
	// freshFor is how long ago an owner may have held the value that a replica shows.
	freshFor = 3 * tick
	// freshPercent is how much of what a run samples must be fresh.
	freshPercent = 99
)

// A Check says how well the replicas matched their owners' values.
type Check struct {
	View  Tally `json:"view"`  // the motion of what was in view
	State Tally `json:"state"` // the state of everything, in view or not
	// Heirs counts handovers, and as fresh those that brought the last owner's last values.
	Heirs Tally `json:"heirs,omitzero"`
	// Missiles is View for the arena's missiles. Steps counts those that were due, and as fresh those that the master ran.
	Missiles Tally `json:"missiles,omitzero"`
	Steps    Tally `json:"steps,omitzero"`
	// Refused is why a join failed, where the run goes on without it.
	Refused string `json:"refused,omitzero"`
	// Diverged is a difference that outlasted the run, after writes had stopped.
	Diverged string `json:"diverged,omitzero"`
}

// Err wraps errCheck with the reason, or is nil if the check passed.
func (c Check) Err() error {
	switch {
	case c.Diverged != "":
		return fmt.Errorf("%w: after writes stopped, %s", errCheck, c.Diverged)
	case c.Refused != "":
		return fmt.Errorf("%w: a join failed: %s", errCheck, c.Refused)
	case !c.View.enough():
		return fmt.Errorf("%w: motion in view was fresh in %v, below %d%%", errCheck, c.View, freshPercent)
	case !c.State.enough():
		return fmt.Errorf("%w: state was fresh in %v, below %d%%", errCheck, c.State, freshPercent)
	case !c.Heirs.enough():
		return fmt.Errorf("%w: what an heir got was fresh in %v, below %d%%", errCheck, c.Heirs, freshPercent)
	case !c.Missiles.enough():
		return fmt.Errorf("%w: a missile in view was fresh in %v, below %d%%", errCheck, c.Missiles, freshPercent)
	case !c.Steps.enough():
		return fmt.Errorf("%w: the master ran %d of %d steps, below %d%%", errCheck, c.Steps.Fresh, c.Steps.Samples, freshPercent)
	case c.View.Samples+c.State.Samples == 0:
		return fmt.Errorf("%w: no replica was sampled; run for longer", errCheck)
	}
	return nil
}

func (c *Check) add(other Check) {
	c.View.add(other.View)
	c.State.add(other.State)
	c.Heirs.add(other.Heirs)
	c.Missiles.add(other.Missiles)
	c.Refused, c.Diverged = cmp.Or(c.Refused, other.Refused), cmp.Or(c.Diverged, other.Diverged)
}

// A Tally counts samples, and those of them that showed a value which the
// owner had held within the last three ticks.
type Tally struct {
	Samples int `json:"samples"`
	Fresh   int `json:"fresh"`
}

func (t Tally) String() string {
	if t.Samples == 0 {
		return "no samples"
	}
	return fmt.Sprintf("%.2f%% of %d samples", 100*float64(t.Fresh)/float64(t.Samples), t.Samples)
}

func (t Tally) enough() bool { return 100*t.Fresh >= freshPercent*t.Samples }

func (t *Tally) count(fresh bool) {
	t.Samples++
	if fresh {
		t.Fresh++
	}
}

func (t *Tally) add(other Tally) {
	t.Samples += other.Samples
	t.Fresh += other.Fresh
}

// sampleEvery is the mean time between one bot's samples. The bots take 500 a
// second in all: every frame for a few, and for a crowd far less than playing costs.
func sampleEvery(bots int) time.Duration {
	return time.Duration(bots) * time.Second / 500
}
