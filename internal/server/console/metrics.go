package console

import (
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/server/hosting"
)

// Metrics count what rooms and listeners report as it happens. They are safe for concurrent use.
//
// No label holds a name from a game or a player, so the number of series is fixed.
type Metrics struct {
	lateness, duration prometheus.Histogram
	latest             atomic.Int64 // the worst lateness since the last sample

	limits []string

	mu      sync.Mutex
	refused map[string]uint64 // by limit
}

// NewMetrics returns metrics at zero. They come before a Console, since rooms are made with them.
// Each limit has its series from the start, or a query for an increase would miss its first refusal.
func NewMetrics(limits []string) *Metrics {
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
		limits: limits, refused: map[string]uint64{},
	}
}

// Ticked notes a room's tick.
func (m *Metrics) Ticked(late, took time.Duration) {
	m.lateness.Observe(late.Seconds())
	m.duration.Observe(took.Seconds())
	for worst := m.latest.Load(); int64(late) > worst && !m.latest.CompareAndSwap(worst, int64(late)); worst = m.latest.Load() {
	}
}

// Refused notes that a limit was hit. It must be one of those given to NewMetrics.
func (m *Metrics) Refused(limit string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refused[limit]++
}

func (m *Metrics) refusals() map[string]uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.refused)
}

func (c *Console) metricsHandler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(c.Metrics.lateness, c.Metrics.duration, (*census)(c),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// A compressor holds a megabyte, and saves nothing on loopback.
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
}

// census is a Console as a collector of what is counted only when Prometheus asks.
type census Console

func (c *census) Describe(out chan<- *prometheus.Desc) {
	for _, d := range [...]*prometheus.Desc{
		roomsDesc, membersDesc, connectionsDesc, entitiesDesc, memoryDesc, budgetDesc, storeDesc, bytesDesc, packetsDesc, dropsDesc, refusalsDesc,
		processesDesc, mastersDesc, vacantDesc, frameDesc,
	} {
		out <- d
	}
}

func (c *census) Collect(out chan<- prometheus.Metric) {
	var all host.Summary
	var posts postCensus
	rooms := map[wire.Mode]int{}
	totals := c.Rooms.Survey(func(_ string, _ time.Duration, h *host.Host) {
		rooms[h.Settings.Mode]++
		all.Add(h.Summary())
		posts.add(postsOf(h))
	})
	_, connections := c.Rooms.Load()

	gauge := func(d *prometheus.Desc, n int64, label ...string) {
		out <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, float64(n), label...)
	}
	counter := func(d *prometheus.Desc, n uint64, label string) {
		out <- prometheus.MustNewConstMetric(d, prometheus.CounterValue, float64(n), label)
	}
	for _, mode := range [...]wire.Mode{wire.Mesh, wire.Hub} {
		gauge(roomsDesc, int64(rooms[mode]), modeName(mode))
	}
	for p := range host.PathCount {
		gauge(membersDesc, int64(all.Paths[p]), p.String())
	}
	gauge(connectionsDesc, int64(connections))
	gauge(entitiesDesc, int64(all.Entities))
	gauge(processesDesc, int64(len(slices.DeleteFunc(c.Rooms.Serving(), func(p hosting.Serving) bool { return p.Silent }))))
	gauge(mastersDesc, int64(all.Masters))
	gauge(vacantDesc, posts.vacant)
	out <- prometheus.MustNewConstMetric(frameDesc, prometheus.GaugeValue, posts.longest.Seconds())
	used, limit := c.Rooms.Memory()
	gauge(memoryDesc, used)
	gauge(budgetDesc, limit)
	gauge(storeDesc, c.Store.Size())
	counter(bytesDesc, totals.Traffic.BytesIn, "in")
	counter(bytesDesc, totals.Traffic.BytesOut, "out")
	counter(packetsDesc, totals.Traffic.PacketsIn, "in")
	counter(packetsDesc, totals.Traffic.PacketsOut, "out")
	for _, cause := range wire.Causes {
		counter(dropsDesc, totals.Drops[cause], string(cause))
	}
	refusals := c.Metrics.refusals()
	for _, limit := range c.Metrics.limits {
		counter(refusalsDesc, refusals[limit], limit)
	}
}

var (
	roomsDesc       = prometheus.NewDesc("warren_rooms", "Rooms that are hosted here.", []string{"mode"}, nil)
	membersDesc     = prometheus.NewDesc("warren_members", "Members with a seat, by their path to the server.", []string{"path"}, nil)
	connectionsDesc = prometheus.NewDesc("warren_connections", "Open connections, admitted or not.", nil, nil)
	entitiesDesc    = prometheus.NewDesc("warren_entities", "Entities in hosted rooms.", nil, nil)
	processesDesc   = prometheus.NewDesc("warren_serving_processes", "Processes that serve a trusted game here, and are reporting.", nil, nil)
	mastersDesc     = prometheus.NewDesc("warren_masters", "Trusted masters of hosted rooms' zones.", nil, nil)
	vacantDesc      = prometheus.NewDesc("warren_zones_without_master", "Zones of trusted rooms that have players and no master.", nil, nil)
	frameDesc       = prometheus.NewDesc("warren_longest_master_frame_seconds", "The longest recent frame of any trusted master.", nil, nil)
	memoryDesc      = prometheus.NewDesc("warren_room_memory_bytes", "The memory that rooms and their definitions are charged for.", nil, nil)
	budgetDesc      = prometheus.NewDesc("warren_room_memory_limit_bytes", "The part of --max-memory that they share.", nil, nil)
	storeDesc       = prometheus.NewDesc("warren_store_bytes", "Roughly the bytes that rooms take in the store.", nil, nil)
	bytesDesc       = prometheus.NewDesc("warren_bytes_total", "Bytes on members' connections, with IP headers.", []string{"direction"}, nil)
	packetsDesc     = prometheus.NewDesc("warren_packets_total", "Packets on members' connections.", []string{"direction"}, nil)
	dropsDesc       = prometheus.NewDesc("warren_drops_total", "Input that was dropped.", []string{"cause"}, nil)
	refusalsDesc    = prometheus.NewDesc("warren_refusals_total", "Times that a limit was hit.", []string{"limit"}, nil)
)

func modeName(m wire.Mode) string {
	if m == wire.Hub {
		return "hub"
	}
	return "mesh"
}
