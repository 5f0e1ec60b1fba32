//go:build unix

package main

import (
	"encoding/json"
	"runtime"
	"testing"

	"github.com/warren/warren/internal/lab/workload/capacity"
	"github.com/warren/warren/internal/lab/workload/soak"
)

// Whether the size holds depends on how busy the machine is.
func TestCapacityReadsTheServersOwnLateness(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.NumCPU() < 2 {
		t.Skip("it needs Linux and two cores")
	}
	t.Parallel()
	stdout, stderr, _ := finish(t, "bench", "capacity", "--json", "--members=10", "--warmup=300ms", "--duration=1s")
	var r capacity.Result
	if err := json.Unmarshal([]byte(stdout), &r); err != nil || len(r.Trials) != 1 {
		t.Fatalf("got %q and %q, want one trial", stdout, stderr)
	}
	if got := r.Trials[0]; got.Ticks == 0 || got.IdleMemory == 0 || got.BotsCPU == 0 || got.Played.Players != 10 || (r.Held == nil) != (got.Failure != "") {
		t.Fatalf("got %s, want 10 members, their rooms' ticks, and both processes' usage", stdout)
	}
}

func TestChurnLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	stdout, stderr, err := finish(t, "bench", "churn", "--json", "--groups=6", "--stay=500ms", "--duration=3s")
	if err != nil {
		t.Fatalf("%v: %s\n%s", err, stderr, stdout)
	}
	var r soak.Result
	must(t, json.Unmarshal([]byte(stdout), &r))
	c := r.Comings
	if min(c.Named, c.Quick, c.Coded, c.Meshes, c.Left, c.Vanished, c.Returned, len(r.Samples), r.Before.Server.Goroutines) == 0 {
		t.Fatalf("got %s, want every way of coming and going, and samples", stdout)
	}
}
