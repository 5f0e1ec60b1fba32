package soak

import (
	"errors"
	"strings"
	"testing"

	"github.com/warren/warren/internal/lab/workload"
)

func TestLeaksAreToldFromWarmingUpAndTidying(t *testing.T) {
	for name, c := range map[string]struct {
		heap       func(sample int) int // in MiB
		goroutines int                  // that are left over
		seconds    float64
		leak       string
	}{
		"warming up":    {func(i int) int { return min(i, samples/4) }, 0, 1200, ""},
		"a sawtooth":    {func(i int) int { return 20 + i%5*4 }, 0, 1200, ""},
		"a slow climb":  {func(i int) int { return 20 + i/30 }, 0, 1200, "server heap"},
		"a short climb": {func(i int) int { return i }, 0, 60, ""},
		"one goroutine": {func(int) int { return 20 }, 1, 60, "server goroutines"},
	} {
		r := Result{Played: &workload.Report{Seconds: c.seconds}, Samples: make([]Sample, samples)}
		for i := range r.Samples {
			r.Samples[i].Server.Small = uint64(c.heap(i)) * mib
			r.Samples[i].Server.Heap = r.Samples[i].Server.Small
			r.Samples[i].Server.Resident = uint64(30+i/32) * mib // the store's caches fill
		}
		r.After.Server.Goroutines = c.goroutines
		r.gauge()
		if err := r.leaks(); errors.Is(err, errLeak) != (c.leak != "") || err != nil && !strings.Contains(err.Error(), c.leak) {
			t.Errorf("%s: got %v, want the leak %q", name, err, c.leak)
		}
	}
}
