package console

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics count what rooms and listeners report as it happens. They are safe for concurrent use.
//
// No label holds a name from a game or a player, so the number of series is fixed.
type Metrics struct {
	lateness, duration prometheus.Histogram
	latest             atomic.Int64 // the worst lateness since the last sample

	mu      sync.Mutex
	refused map[string]uint64 // by limit
}

// NewMetrics returns metrics at zero. They come before a Console, since rooms are made with them.
func NewMetrics() *Metrics {
	// A bucket at every millisecond shows where a 99th percentile crosses 10 ms.
	var lateness []float64
	for ms := 1.0; ms <= 12; ms++ {
		lateness = append(lateness, ms/1000)
	}
	return &Metrics{
		lateness: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "warren_tick_lateness_seconds", Help: "How long after it was due a room's tick began.",
			Buckets: append(lateness, .015, .02, .03, .05, .1, .25, .5, 1),
		}),
		duration: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "warren_tick_duration_seconds", Help: "How long a room's tick took.",
			Buckets: []float64{.000025, .00005, .0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25},
		}),
		refused: map[string]uint64{},
	}
}

// Ticked notes a room's tick.
func (m *Metrics) Ticked(late, took time.Duration) {
	m.lateness.Observe(late.Seconds())
	m.duration.Observe(took.Seconds())
	for worst := m.latest.Load(); int64(late) > worst && !m.latest.CompareAndSwap(worst, int64(late)); worst = m.latest.Load() {
	}
}

// Refused notes that a limit was hit. Its name must be a constant.
func (m *Metrics) Refused(limit string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refused[limit]++
}

func (c *Console) metricsHandler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(c.Metrics.lateness, c.Metrics.duration,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// A compressor holds a megabyte, and saves nothing on loopback.
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
}
