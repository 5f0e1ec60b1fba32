package host

import (
	"fmt"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// burst of a limit's worth may be used at once. By default that holds a link's whole queue.
	burst = 5 * time.Second
	// A member is told of a limit so often while it stays past it.
	tellEvery = 10 * time.Second
	// A link backs off when its packets are dropped. What sends floodRate bytes a second too many is no link.
	floodRate = 16 << 20
	// A patch of a few bytes has the server check and store a whole object, which it does for patchedRate bytes a second.
	patchedRate = 16 << 20
)

// Limits keep a member from costing the server too much. Zero is no limit.
type Limits struct {
	// These are for each member, in a second. Packets may number MemberMessages, and so may what they carry.
	MemberBytes, MemberMessages, RelayBytes int
	// Full, if set, returns an error while a room that has stored so many bytes may store no more.
	Full func(stored int) error
	// Refused, if set, is told the name of a limit whenever someone is.
	Refused func(limit string)
}

// pacing is what a seat has used of its limits. Packets beyond one are dropped, and
// messages left on the link, so either way a burst is slowed and nothing reliable is lost.
type pacing struct {
	bytes, relayed, packets, messages, patched, excess guard.Allowance

	parting bool                     // it has said farewell, so its messages can wait no longer
	tellAt  map[string]time.Duration // by limit
}

func (s *seat) allowFrame(now time.Duration, frame []byte) bool {
	if s.member.Trusted() {
		return true
	}
	l, p := &s.room.Limits, &s.pacing
	bytes, rate, limit, what := &p.bytes, l.MemberBytes, wire.LimitMemberBytes, "bytes"
	if frame[0] == wire.FrameRelay {
		bytes, rate, limit, what = &p.relayed, l.RelayBytes, wire.LimitRelayBytes, "relayed bytes"
	}
	switch {
	case !bytes.Spend(now, len(frame), rate, burst):
		s.slow(now, limit, rate, what)
	case !p.packets.Spend(now, 1, l.MemberMessages, burst):
		s.slow(now, wire.LimitMemberMessages, l.MemberMessages, "packets")
	default:
		return true
	}
	s.dropped(now, wire.DropLimit, 0, "sent packets faster than the server's limit for one member")
	if v := s.viewer; !p.excess.Spend(now, wire.MaxFrame, floodRate, burst) && v.conn != nil {
		v.conn.close() // it keeps its seat
		v.schedule()
	}
	return false
}

func (s *seat) allowMessage(now time.Duration) bool {
	rate := s.room.Limits.MemberMessages
	if !Serves || s.pacing.parting || s.member.Trusted() || s.pacing.messages.Spend(now, 1, rate, burst) {
		return true
	}
	s.slow(now, wire.LimitMemberMessages, rate, "messages")
	return false
}

func (s *seat) allowPatches(now time.Duration, size int) bool {
	if !Serves || size == 0 || s.pacing.parting || s.member.Trusted() || s.pacing.patched.Spend(now, size, patchedRate, burst) {
		return true
	}
	s.slow(now, wire.LimitMemberBytes, patchedRate, "bytes of changed objects")
	return false
}

func (s *seat) slow(now time.Duration, limit string, rate int, what string) {
	s.warn(now, limit, func() string {
		return fmt.Sprintf("this member is being slowed to the server's limit of %d %s a second (%s)", rate, what, limit)
	})
}

// warn tells a member that it is past a limit, unless it has been told lately.
func (s *seat) warn(now time.Duration, limit string, text func() string) {
	p := &s.pacing
	if now < p.tellAt[limit] {
		return
	}
	if p.tellAt == nil {
		p.tellAt = map[string]time.Duration{}
	}
	p.tellAt[limit] = now + tellEvery
	s.viewer.note(wire.Note{Verb: wire.Limited, Text: text()})
	s.room.refused(limit)
}
