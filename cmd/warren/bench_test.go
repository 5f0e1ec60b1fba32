//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/internal/lab/workload"
)

// bench lets a run's check fail: how fresh replicas are depends on how busy the machine is.
func bench(t *testing.T, args ...string) string {
	t.Helper()
	stdout, stderr, err := finish(t, slices.Concat([]string{"bench"}, args, []string{"--warmup=500ms"})...)
	if err != nil && !strings.Contains(stderr, "below 99%") || !strings.Contains(stderr, "measuring") {
		t.Fatalf("warren bench %q: %v, with progress %q", args, err, stderr)
	}
	return stdout
}

func TestBenchMeasuresAndProfilesAServerOfItsOwn(t *testing.T) {
	t.Parallel()
	profile := filepath.Join(t.TempDir(), "cpu.pprof")
	stdout := bench(t, "coop", "--json", "--players=2", "--monsters=20", "--sixth-owner", "--far-every=never", "--duration=1s", "--cpu-profile", profile)

	var result workload.Result
	must(t, json.Unmarshal([]byte(stdout), &result))
	if result.Players != 2 || result.WireDown == 0 || result.CPU == 0 || result.Memory < 1<<20 || result.Check.State.Samples == 0 {
		t.Errorf("got %s, want 2 players with their traffic, the server's usage and a check", stdout)
	}
	if info, err := os.Stat(profile); err != nil || info.Size() == 0 {
		t.Errorf("the profile is missing or empty: %v", err)
	}
}

func TestBenchMeasuresAProcessOfMasters(t *testing.T) {
	t.Parallel()
	stdout := bench(t, "masters", "--json", "--zones=6", "--rooms=2", "--awake", "--duration=1s")

	var result workload.Result
	must(t, json.Unmarshal([]byte(stdout), &result))
	if m := result.Masters; m.Zones != 6 || m.CPU == 0 || m.Heap < 1<<10 || result.CPU == 0 || result.Check.State.Fresh == 0 {
		t.Errorf("got %s, want the usage of 6 masters and of the server, and a check", stdout)
	}
}

func TestBenchCountsAnArenasMasterWithItsServer(t *testing.T) {
	t.Parallel()
	stdout := bench(t, "arena", "--json", "--players=16", "--fps=20", "--lag=10ms", "--duration=1s")

	var result workload.Result
	must(t, json.Unmarshal([]byte(stdout), &result))
	if a := result.Arena; a.Steps == 0 || a.MasterCPU == 0 || result.CPU <= a.MasterCPU || result.Memory <= a.MasterMemory {
		t.Errorf("got %s, want steps, and the usage of both processes", stdout)
	}
}

func TestBenchPricesASpreadsheetsRecording(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "walk.csv")
	must(t, os.WriteFile(file, []byte("\ufeffMy walk\r\n\r\nX;Y;ID;Tick\r\n-1,5;2;ada;0\r\n-1,25;2;ada;1\r\n0;2,5;ada;8\r\n"), 0o600))
	if table := bench(t, "trace", file); !strings.Contains(table, "for 3 rows") {
		t.Fatalf("got %q, want the cost of 3 rows", table)
	}
}
