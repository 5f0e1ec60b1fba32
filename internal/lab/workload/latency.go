package workload

import (
	"math"
	"time"
)

// bucketWidth is the ratio of a bucket's ends, and so how far off a percentile may be.
const bucketWidth = 1.01

// A Latency is a distribution of times, in milliseconds.
type Latency struct {
	Samples int     `json:"samples"`
	P50     float64 `json:"p50_ms"`
	P90     float64 `json:"p90_ms"`
	P99     float64 `json:"p99_ms"`
	Max     float64 `json:"max_ms"`
}

// A histogram holds any number of times in a few kilobytes. The zero value is empty.
type histogram struct {
	buckets []int // bucket i has the times up to bucketWidth^i microseconds
	samples int
	longest time.Duration
}

func (h *histogram) add(d time.Duration) {
	i := int(math.Ceil(math.Log(max(d.Seconds()*1e6, 1)) / math.Log(bucketWidth)))
	if i >= len(h.buckets) {
		h.buckets = append(h.buckets, make([]int, i+1-len(h.buckets))...)
	}
	h.buckets[i]++
	h.samples, h.longest = h.samples+1, max(h.longest, d)
}

// percentile is in milliseconds, and never below the true one.
func (h *histogram) percentile(percent int) float64 {
	seen := 0
	for i, n := range h.buckets {
		if seen += n; 100*seen >= percent*h.samples {
			return min(math.Pow(bucketWidth, float64(i))/1000, h.longest.Seconds()*1000)
		}
	}
	return 0
}

func (h *histogram) latency() Latency {
	return Latency{h.samples, h.percentile(50), h.percentile(90), h.percentile(99), h.longest.Seconds() * 1000}
}
