package console

import (
	"maps"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	sampleEvery = 2 * time.Second
	// A room's points span four minutes in 3 KiB, and the server's a quarter of an hour.
	roomPoints   = 120
	serverPoints = 450
)

// A point is one sample on the charts.
type point struct {
	In       float32 `json:"in"` // bytes a second
	Out      float32 `json:"out"`
	RTT      float32 `json:"rtt"` // the mean, in milliseconds
	WorstRTT float32 `json:"worstRTT"`
	Late     float32 `json:"late,omitempty"` // the worst of any tick; only the server's has it
	Members  int32   `json:"members"`
}

// A series is the recent past of a room or of the server.
type series struct {
	title  // of a room
	last   host.Summary
	mode   wire.Mode
	seats  int
	at     time.Time // of the last sample
	points ring.Queue[point]
}

// add takes a sample, and returns its point.
func (s *series) add(now time.Time, sum host.Summary, keep int) *point {
	p := point{Members: int32(sum.Members), WorstRTT: millis(sum.WorstRTT), RTT: millis(sum.RTTs) / float32(max(sum.Timed, 1))}
	elapsed := sampleEvery // a new room began within it
	if !s.at.IsZero() {
		elapsed = max(now.Sub(s.at), time.Millisecond)
	}
	before := s.last.Traffic
	if sum.Traffic.BytesIn < before.BytesIn || sum.Traffic.BytesOut < before.BytesOut {
		before = route.Stats{} // it has closed and opened again
	}
	p.In = float32(float64(sum.Traffic.BytesIn-before.BytesIn) / elapsed.Seconds())
	p.Out = float32(float64(sum.Traffic.BytesOut-before.BytesOut) / elapsed.Seconds())
	if s.last, s.at = sum, now; s.points.Len() == keep {
		s.points.Pop()
	}
	s.points.Push(p)
	return s.newest()
}

func (s *series) newest() *point { return s.points.At(s.points.Len() - 1) }

// A chart is a series as a page gets it.
type chart struct {
	Step   float64 `json:"step"` // seconds between points
	Slots  int     `json:"slots"`
	Points []point `json:"points"` // oldest first
}

// chart takes a nil series for an empty one.
func (s *series) chart(slots int) chart {
	c := chart{Step: sampleEvery.Seconds(), Slots: slots, Points: []point{}}
	for i := 0; s != nil && i < s.points.Len(); i++ {
		c.Points = append(c.Points, *s.points.At(i))
	}
	return c
}

func millis(d time.Duration) float32 { return float32(d.Microseconds()) / 1000 }

// history holds the samples. Lists of rooms come from it, so a page that asks for one locks no room.
type history struct {
	mu     sync.Mutex // is taken before a room's lock, never under one
	server series
	drops  wire.Drops
	rooms  map[string]*series
}

func (c *Console) sample(now time.Time) {
	past := &c.history
	past.mu.Lock()
	defer past.mu.Unlock()
	var all host.Summary
	totals := c.Rooms.Survey(func(key string, roomNow time.Duration, h *host.Host) {
		h.Lapse(roomNow)
		s, sum := past.rooms[key], h.Summary()
		if s == nil {
			s = &series{title: titleOf(key)}
			past.rooms[key] = s
		}
		s.Game, s.mode, s.seats = h.Schema.Name, h.Settings.Mode, h.Settings.Seats
		s.add(now, sum, roomPoints)
		all.Add(sum)
	})
	maps.DeleteFunc(past.rooms, func(_ string, s *series) bool { return !s.at.Equal(now) })
	all.Traffic, past.drops = totals.Traffic, totals.Drops
	past.server.add(now, all, serverPoints).Late = millis(time.Duration(c.Metrics.latest.Swap(0)))
}

// forget takes a room off the list without waiting for the next sample.
func (past *history) forget(key string) {
	past.mu.Lock()
	defer past.mu.Unlock()
	delete(past.rooms, key)
}
