package orders

import (
	"time"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/turn"
)

// A seat joins a room to the member's latest match, and holds what outlasts a match.
type seat struct {
	room  *client.Room
	turns turn.Seat
	match *Match // nil until the first Start has succeeded
	ids   uint64 // that NewID has given out
}

func seatIn(room *client.Room) *seat {
	if s, ok := room.Lockstep.(*seat); ok {
		return s
	}
	return &seat{room: room, turns: turn.Seat{Room: room, Me: room.Self.ID}}
}

// play puts m on the room's Update.
func (s *seat) play(m *Match) { s.match, s.room.Lockstep = m, s }

func (s *seat) Receive(msg []byte) { s.match.follower.Receive(msg) }
func (s *seat) Restart()           { s.match.follower.Restart() }
func (s *seat) Keep() func() bool  { return s.match.follower.Keep() }
func (s *seat) Flush()             { s.match.follower.Flush() }
func (s *seat) End(err error)      { s.match.follower.End(err) }
func (s *seat) Busy() bool         { return s.match.follower.Busy() }

func (s *seat) Entered() {
	s.End(wire.Errorf(wire.ErrGone, "the match of %q is in a zone that this member has left", s.match.rules.Name))
}

func (s *seat) Run(now time.Duration) {
	m := s.match
	defer m.flushRecording()
	m.follower.Run(now)
}
