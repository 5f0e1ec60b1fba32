package wire

import (
	"cmp"
	"math"
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
)

// A Mode is the shape of a room.
type Mode int

// The shapes of room.
const (
	Mesh Mode = iota
	Hub
)

// Never as Settings.FarEvery sends no motion that is out of view.
const Never = -1

// DefaultFarEvery is also how often a mesh's server gets motion.
const DefaultFarEvery = 25

// Settings are fixed when a room is created.
type Settings struct {
	Mode     Mode
	Seats    int
	Rate     int
	FarEvery int
	// Moderated lets the longest-standing member present answer knocks and kick others.
	Moderated bool
}

// Complete fills in the defaults, or says which setting is wrong.
func (s Settings) Complete() (Settings, error) {
	seats, most, shape := 8, MaxMeshSeats, "mesh"
	if s.Mode == Hub {
		seats, most, shape = 256, MaxHubSeats, "hub"
	}
	s.Seats = cmp.Or(s.Seats, seats)
	s.Rate = cmp.Or(s.Rate, 10)
	s.FarEvery = cmp.Or(s.FarEvery, DefaultFarEvery)
	switch {
	case s.Mode != Mesh && s.Mode != Hub:
		return s, Errorf(ErrRange, "Settings.Mode = %d is neither Mesh nor Hub", s.Mode)
	case s.Seats < 1 || s.Seats > most:
		return s, Errorf(ErrRange, "Settings.Seats = %d is outside 1..%d, the limit of a %s", s.Seats, most, shape)
	case s.Rate < 1 || s.Rate > MaxRate:
		return s, Errorf(ErrRange, "Settings.Rate = %d is outside 1..%d", s.Rate, MaxRate)
	case s.FarEvery < Never || s.FarEvery > math.MaxInt32:
		return s, Errorf(ErrRange, "Settings.FarEvery = %d is neither a number of ticks nor Never", s.FarEvery)
	}
	return s, nil
}

// Interval is the time between ticks.
func (s Settings) Interval() time.Duration { return time.Second / time.Duration(s.Rate) }

// TimeOf is a tick's instant on the room's clock.
func (s Settings) TimeOf(t Tick) time.Duration { return time.Duration(t) * s.Interval() }

// TickAt is the last tick at or before a time on the room's clock.
func (s Settings) TickAt(t time.Duration) Tick { return Tick(max(t, 0) / s.Interval()) }

// Write writes the settings.
func (s Settings) Write(w *bits.Writer) {
	for _, v := range [...]int{int(s.Mode), s.Seats, s.Rate, s.FarEvery} {
		w.Signed(int64(v), 3)
	}
	w.Bool(s.Moderated)
}

// Read reads what Write wrote, and checks nothing.
func (s *Settings) Read(r *bits.Reader) {
	next := func() int { return int(max(math.MinInt32, min(r.Signed(3), math.MaxInt32))) }
	*s = Settings{Mode(next()), next(), next(), next(), r.Bool()}
}
