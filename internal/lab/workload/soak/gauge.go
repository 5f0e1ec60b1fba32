package soak

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

const (
	mib = 1 << 20
	// storeCaches, in MiB, is how far a healthy server grows as SQLite's caches fill. They are outside the heap.
	storeCaches = 4
	// shortest is the least run whose first quarter sees rooms expire, and caches and heaps reach their size.
	shortest = 4 * time.Minute
)

// errLeak is returned, together with the Result, if something grew or was not given back.
var errLeak = errors.New("there is a leak")

// The verdicts on a Gauge.
const (
	flat     = "flat"
	grew     = "GREW"
	unjudged = "not judged"
	returned = "returned"
	kept     = "KEPT"
)

// A Gauge is one quantity through a run.
type Gauge struct {
	Name     string     `json:"name"`
	Before   float64    `json:"before"`
	Quarters [4]float64 `json:"quarters"` // medians
	After    float64    `json:"after"`
	Verdict  string     `json:"verdict"`
}

// A count must return to where it began. Memory need not, since caches and tables keep their size,
// but its last quarter may be above its second by no more than the slack, which covers chance.
var quantities = []struct {
	name  string
	read  func(Sample) float64
	slack float64 // in MiB; 0 for a count
}{
	{"server heap, small objects, MiB", func(s Sample) float64 { return float64(s.Server.Small) / mib }, 0.5},
	{"server heap, large objects, MiB", func(s Sample) float64 { return float64(s.Server.Heap-s.Server.Small) / mib }, 1},
	{"server resident, MiB", func(s Sample) float64 { return float64(s.Server.Resident) / mib }, storeCaches},
	{"server goroutines", func(s Sample) float64 { return float64(s.Server.Goroutines) }, 0},
	{"server files", func(s Sample) float64 { return float64(s.Server.Files) }, 0},
	{"bots' heap, MiB", func(s Sample) float64 { return float64(s.Bots.Heap) / mib }, 3},
	{"bots' goroutines", func(s Sample) float64 { return float64(s.Bots.Goroutines) }, 0},
	{"bots' files", func(s Sample) float64 { return float64(s.Bots.Files) }, 0},
}

func (r *Result) longEnough() bool { return math.Round(r.Played.Seconds) >= shortest.Seconds() }

// gauge sums the samples up, and judges them.
func (r *Result) gauge() {
	r.Gauges = nil
	for _, q := range quantities {
		g := Gauge{Name: q.name, Before: q.read(r.Before), After: q.read(r.After)}
		for i := range g.Quarters {
			g.Quarters[i] = median(r.Samples[i*len(r.Samples)/4:(i+1)*len(r.Samples)/4], q.read)
		}
		switch {
		case q.slack == 0 && g.After > g.Before:
			g.Verdict = kept
		case q.slack == 0:
			g.Verdict = returned
		case !r.longEnough():
			g.Verdict = unjudged
		case g.Quarters[3] > g.Quarters[1]+q.slack:
			g.Verdict = grew
		default:
			g.Verdict = flat
		}
		r.Gauges = append(r.Gauges, g)
	}
}

// median is 0 for no samples.
func median(samples []Sample, read func(Sample) float64) float64 {
	var values []float64
	for _, s := range samples {
		values = append(values, read(s))
	}
	if slices.Sort(values); len(values) == 0 {
		return 0
	}
	return values[len(values)/2]
}

// released reports whether every count is back.
func (r *Result) released() bool {
	return !slices.ContainsFunc(r.Gauges, func(g Gauge) bool { return g.Verdict == kept })
}

func (r *Result) leaks() (err error) {
	for _, g := range r.Gauges {
		switch g.Verdict {
		case grew:
			err = errors.Join(err, fmt.Errorf("%w: %s went from %.1f in the second quarter to %.1f in the last", errLeak, g.Name, g.Quarters[1], g.Quarters[3]))
		case kept:
			err = errors.Join(err, fmt.Errorf("%w: %s went from %.0f before anyone joined to %.0f after all had gone", errLeak, g.Name, g.Before, g.After))
		}
	}
	return err
}
