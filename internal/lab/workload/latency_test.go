package workload

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	var h histogram
	if got := h.latency(); got != (Latency{}) {
		t.Fatalf("got %+v of no samples", got)
	}
	for ms := range 1001 {
		h.add(time.Duration(ms) * time.Millisecond)
	}
	l := h.latency()
	for want, got := range map[float64]float64{500: l.P50, 900: l.P90, 990: l.P99, 1000: l.Max} {
		if got < want || got > want*bucketWidth {
			t.Errorf("got %v ms, want %v or up to 1%% more", got, want)
		}
	}
}

func TestErrorsAreCountedByCause(t *testing.T) {
	log := &newVenue("", "", Options{}, 0, 0).log
	log.fail("joining", nil)
	log.fail("leaving", errors.New("gone"))
	for i := range 3 {
		log.fail("joining", fmt.Errorf("room %q is full, with %d members", strings.Repeat(`"a`, i), i))
	}
	r := log.report()
	if len(r.Failures) != 2 || r.Failures[0] != (Failure{"joining", `room "" is full, with 0 members`, 3}) || !errors.Is(r.Err(), errFailures) {
		t.Fatalf("got %+v and %v, want three of one cause, and then another", r.Failures, r.Err())
	}

	for i := range 100 {
		log.fail("joining", errors.New(strings.Repeat("x", i)))
	}
	if r = log.report(); len(r.Failures) != maxCauses+1 || r.Failures[0].Count != 102-maxCauses {
		t.Fatalf("got %d causes, led by %+v; want those past %d counted together", len(r.Failures), r.Failures[0], maxCauses)
	}
}
