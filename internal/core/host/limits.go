package host

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
)

const (
	// burst of a limit's worth may be used at once. By default that holds a link's whole queue.
	burst = 5 * time.Second
	// A member is told of a limit so often while it stays past it.
	tellEvery = 10 * time.Second
	// maxEarly is far more than the farewell, which is all that a joiner has to say before its welcome.
	maxEarly = 16 << 10
	// A link backs off when its packets are dropped. What sends floodRate bytes a second too many is no link.
	floodRate = 16 << 20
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
	bytes, relayed, packets, messages, excess guard.Allowance

	parting bool                     // what has been acknowledged can wait no longer
	starved bool                     // its link has been refused memory
	tellAt  map[string]time.Duration // by limit
}

func (h *Host) allowFrame(now time.Duration, s *seat, frame []byte) bool {
	l := &h.Limits
	bytes, rate, limit, what := &s.bytes, l.MemberBytes, wire.LimitMemberBytes, "bytes"
	if frame[0] == wire.FrameRelay {
		bytes, rate, limit, what = &s.relayed, l.RelayBytes, wire.LimitRelayBytes, "relayed bytes"
	}
	switch {
	case !bytes.Spend(now, len(frame), rate, burst):
		h.slow(now, s, limit, rate, what)
	case !s.packets.Spend(now, 1, l.MemberMessages, burst):
		h.slow(now, s, wire.LimitMemberMessages, l.MemberMessages, "packets")
	default:
		return true
	}
	h.Drops[wire.DropLimit]++
	if !s.excess.Spend(now, wire.MaxFrame, floodRate, burst) && s.conn != nil {
		s.conn.close() // it keeps its seat
		h.schedule(s)
	}
	return false
}

func (h *Host) allowMessage(now time.Duration, s *seat) bool {
	if s.parting || s.messages.Spend(now, 1, h.Limits.MemberMessages, burst) {
		return true
	}
	h.slow(now, s, wire.LimitMemberMessages, h.Limits.MemberMessages, "messages")
	return false
}

func (h *Host) slow(now time.Duration, s *seat, limit string, rate int, what string) {
	h.warn(now, s, limit, func() string {
		return fmt.Sprintf("this member is being slowed to the server's limit of %d %s a second (%s)", rate, what, limit)
	})
}

// warn tells a member that it is past a limit, unless it has been told lately.
func (h *Host) warn(now time.Duration, s *seat, limit string, text func() string) {
	if now < s.tellAt[limit] {
		return
	}
	if s.tellAt == nil {
		s.tellAt = map[string]time.Duration{}
	}
	s.tellAt[limit] = now + tellEvery
	s.note(wire.Note{Verb: wire.Limited, Text: text()})
	h.refused(limit)
}

func (h *Host) countEarly(c *Conn, frame []byte) {
	if c.early += len(frame); c.early > maxEarly && !c.ended {
		c.end(wire.Errorf(wire.ErrTooLarge, "this connection has passed the limit of 16 KiB between its request and its welcome (%s)", wire.LimitAdmissionBytes))
		h.refused(wire.LimitAdmissionBytes)
	}
}

// applyWithinLimits applies a commit's edits, unless they would add more than the member, the room or the store may hold.
func (h *Host) applyWithinLimits(t *tab, from object.Standpoint, edits []object.Edit) error {
	own := privateScope(from.Member)
	had := h.objects.UsageOf(own)
	return h.objects.Apply(from, edits, func(added object.Usage) error {
		// The table has the edits already, so it is asked whether the member may keep them.
		all, has := h.objects.Usage(), h.objects.UsageOf(own)
		mine, addedOwn := t.objects.Plus(added, 1).Within(all), has.Plus(had, -1)
		private := h.private.Plus(addedOwn, 1)
		shared, modest := all.Plus(private, -1), mine.Plus(has, -1).Modest(h.Settings.Seats)
		if err := cmp.Or(has.CheckPrivate(addedOwn), shared.Check(added.Plus(addedOwn, -1), modest)); err != nil {
			return err
		}
		if added.Grows() {
			if err := h.full(); err != nil {
				h.refused(wire.LimitStorage)
				return err
			}
		}
		before := t.objects
		var err error
		if t.objects = mine; added.Memory() > 0 {
			err = h.refuse(t, mine.Memory(), 0)
		}
		if err == nil && added.Memory() > addedOwn.Memory() {
			err = h.leaveSeats(shared, mine)
		}
		if err == nil {
			err = t.payer.pay(costOfEdits(added, had, has))
		}
		if errors.Is(err, ErrHourly) {
			h.refused(wire.LimitHourlyStorage)
		}
		if err != nil {
			t.objects = before
			return err
		}
		h.private = private
		return nil
	})
}

func (h *Host) full() error {
	if h.Limits.Full == nil {
		return nil
	}
	return h.Limits.Full(h.journalSize)
}

func (h *Host) refused(limit string) {
	if h.Limits.Refused != nil {
		h.Limits.Refused(limit)
	}
}
