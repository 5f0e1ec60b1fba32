package clock

import (
	"math"
	"time"
)

// Lateness remembers how long after their instant the last few ticks arrived.
type Lateness struct {
	count  int
	recent [32]int32 // microseconds
}

// maxLateness is where lateness stops being told apart.
const maxLateness = time.Minute

// Add records one arrival.
func (l *Lateness) Add(late time.Duration) {
	l.recent[l.count%len(l.recent)] = int32(max(-maxLateness, min(late, maxLateness)) / time.Microsecond)
	l.count++
}

// Count is how many arrivals have been recorded.
func (l *Lateness) Count() int { return l.count }

// Usual is the lateness that about nine arrivals in ten stay within, or zero before the first.
func (l *Lateness) Usual() time.Duration {
	n := min(l.count, len(l.recent))
	if n == 0 {
		return 0
	}
	latest := [3]int32{math.MinInt32, math.MinInt32, math.MinInt32}
	for _, v := range l.recent[:n] {
		latest = [3]int32{max(latest[0], v), max(latest[1], min(latest[0], v)), max(latest[2], min(latest[1], v))}
	}
	return time.Duration(latest[n/12]) * time.Microsecond
}
