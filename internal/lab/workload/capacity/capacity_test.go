package capacity

import (
	"errors"
	"math"
	"testing"

	dto "github.com/prometheus/client_model/go"

	"github.com/warren/warren/internal/lab/workload"
)

func TestTheSearchClosesInOnAnyCapacity(t *testing.T) {
	for _, capacity := range []int{0, 5, 12, 999, 1000, 3100, 9990, 50_000} {
		held, failed, trials := 0, 0, 0
		for size := 1000; size != 0 && trials < 100; size = next(held, failed) {
			if trials++; size <= capacity {
				held = size
			} else {
				failed = size
			}
		}
		want := min(capacity, workload.MaxMembers)
		if held > want || want-held >= max(want/19, roomSize) || trials > 10 {
			t.Errorf("a capacity of %d was found to be %d, in %d trials", capacity, held, trials)
		}
	}
}

// lateness has so many ticks within 1 ms, within 10, within 11, and beyond.
func lateness(ticks [4]uint64) *dto.Histogram {
	h, sum := &dto.Histogram{}, uint64(0)
	for i, bound := range []float64{0.001, 0.010000000000000002, 0.011, math.Inf(1)} {
		sum += ticks[i]
		h.Bucket = append(h.Bucket, &dto.Bucket{UpperBound: &bound, CumulativeCount: new(sum)})
	}
	h.SampleCount = &sum
	return h
}

func TestOnlyTheMeasuredTicksAreJudged(t *testing.T) {
	whileJoining := [4]uint64{0, 0, 0, 500}
	for _, c := range []struct {
		ticks   [4]uint64
		check   error
		p99     float64
		failure string
	}{
		{[4]uint64{99, 0, 0, 501}, nil, 1, ""},
		{[4]uint64{50, 49, 1, 500}, nil, 10, ""},
		{[4]uint64{50, 48, 2, 500}, nil, 11, "ticks were late"},
		{[4]uint64{98, 0, 0, 502}, nil, 0, "ticks were late"},
		{[4]uint64{100, 0, 0, 500}, errors.New("stale"), 1, "stale"},
		{whileJoining, nil, 1, "no room ticked"},
	} {
		var trial Trial
		if trial.judge(lateness(whileJoining), lateness(c.ticks), c.check); trial.P99 != c.p99 || trial.Failure != c.failure {
			t.Errorf("%v: got %+v, want %v ms and the failure %q", c.ticks, trial, c.p99, c.failure)
		}
	}
}
