// Package capacity finds how many members one core holds.
//
// It plays the rooms workload at one size after another, each on a new server
// that is held to one core, and reads from that server's metrics how late its ticks were.
package capacity

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/warren/warren/internal/lab/workload"
	"github.com/warren/warren/internal/lab/workload/serverproc"
	"github.com/warren/warren/internal/lab/workload/table"
)

// errNotHeld is returned, together with the Result, if no size held.
var errNotHeld = errors.New("no size held")

// A Search is the sizes to try, and how.
type Search struct {
	workload.Options
	// Start starts a server with GOMAXPROCS=1.
	Start func() (*serverproc.Process, error)
	// Share lets the bots use what the server leaves of its core.
	Share bool
	// First is the first size, in members.
	First int
	// Within is the time for all sizes: none begins that is likely to end later. The first always runs.
	Within time.Duration
}

// A Result is the sizes that were tried, in order.
type Result struct {
	// Held is the largest that held, or nil.
	Held   *Trial  `json:"held"`
	Trials []Trial `json:"trials"`
}

// Run doubles or halves the size until it has one that holds and one that does not, and then bisects.
// After an error, the Result has the trials that were finished.
func (s Search) Run(ctx context.Context) (*Result, error) {
	if s.First < roomSize || s.First > workload.MaxMembers || s.First%roomSize != 0 {
		return nil, fmt.Errorf("%d members must be a multiple of %d, the size of a room, from there to %d", s.First, roomSize, workload.MaxMembers)
	}
	if err := s.Validate(); err != nil {
		return nil, err
	}
	s.Sparing = true // a bot costs more than the server spends on it
	r, began := &Result{}, time.Now()
	for size, failed := s.First, 0; size != 0; size = next(r.held(), failed) {
		tried := time.Now()
		t, err := s.try(ctx, size)
		if err != nil && len(r.Trials) == 0 {
			return nil, err
		} else if err != nil {
			return r, err
		}
		if r.Trials = append(r.Trials, t); t.Failure == "" {
			r.Held = &t
		} else {
			failed = size
		}
		if s.Progress != nil {
			_, _ = fmt.Fprintf(s.Progress, "capacity: %d members: %s\n", size, t.verdict())
		}
		if time.Since(began)+time.Since(tried) > s.Within {
			break
		}
	}
	if r.Held == nil {
		return r, errNotHeld
	}
	return r, nil
}

func (r *Result) held() int {
	if r.Held == nil {
		return 0
	}
	return r.Held.Members
}

// next is the size to try, given the largest that held and the smallest that
// did not, either of which may be 0 for none. It is 0 once the search is over.
func next(held, failed int) int {
	// Sizes closer than one part in this many differ less than two runs of one do.
	const resolution = 20
	size := (held + failed) / 2 / roomSize * roomSize
	if failed == 0 {
		size = min(2*held, workload.MaxMembers)
	} else if failed-held <= held/resolution {
		return 0
	}
	if size == held {
		return 0
	}
	return size
}

// WriteTable prints the result for people.
func (r *Result) WriteTable(to io.Writer) error {
	var t table.Table
	t.Row("members", "ticks on time\t99%% within\tserver CPU\tMiB\tbots' CPU\tframes/s\tverdict")
	for _, trial := range r.Trials {
		if trial.Played == nil {
			t.Row(fmt.Sprint(trial.Members), "\t\t\t\t%.2f\t\t%s", trial.BotsCPU, trial.verdict())
			continue
		}
		t.Row(fmt.Sprint(trial.Members), "%.2f%%\t%s\t%.2f\t%.0f\t%.2f\t%.0f\t%s", 100*trial.OnTime, trial.p99(),
			trial.Played.CPU, float64(trial.Played.Memory)/(1<<20), trial.BotsCPU, trial.Played.FPS, trial.verdict())
	}
	if h := r.Held; h != nil {
		t.Break()
		t.Row("one core holds", "%d members, with %d%% of ticks within %v", h.Members, onTimePercent, lateAfter)
		t.Row("memory for each", "%.0f KiB, beyond the idle server's %.0f MiB", h.PerMember/(1<<10), float64(h.IdleMemory)/(1<<20))
	}
	return t.Write(to)
}
