package host

import (
	"net/netip"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
)

// maxEarly is far more than the farewell, which is all that a joiner has to say before its welcome.
const maxEarly = 16 << 10

// Broken ends a connection. Its seat waits for the next one.
func (h *Host) Broken(c *Conn) {
	v := c.viewer
	c.close()
	if v != nil {
		v.schedule()
	}
}

// FromStream takes a frame from a connection's stream.
func (h *Host) FromStream(now time.Duration, c *Conn, frame []byte) {
	switch frame = c.route.FromStream(now, frame); {
	case frame == nil:
	case c.viewer == nil && frame[0] == wire.FrameEnd:
		c.close()
	case c.viewer == nil:
		h.Drops[wire.DropStranger]++
		c.early += len(frame)
		if c.early > maxEarly && !c.ended {
			c.end(wire.Errorf(wire.ErrTooLarge, "this connection has passed the limit of 16 KiB between its request and its welcome (%s)", wire.LimitAdmissionBytes))
			h.refused(wire.LimitAdmissionBytes)
		}
	case frame[0] == wire.FrameEnd:
		s := c.viewer.seat
		s.pacing.parting = true
		h.readEvents(now, s)
		s.dismiss()
	default:
		h.receive(now, c.viewer.seat, frame)
	}
}

// FromDatagram takes a datagram that seems to belong to a connection.
func (h *Host) FromDatagram(now time.Duration, c *Conn, from netip.AddrPort, datagram []byte) {
	if c.footprint.Fetch(); c.viewer == nil {
		h.Drops[wire.DropStranger]++
		return
	}
	switch frame, err := c.route.FromDatagram(now, from, datagram); {
	case err != nil:
		h.Drops[wire.DropUnsealed]++
	case frame != nil:
		h.receive(now, c.viewer.seat, frame)
	default:
		c.viewer.schedule()
	}
}

func (h *Host) receive(now time.Duration, s *seat, frame []byte) {
	switch {
	case Serves && !s.allowFrame(now, frame):
	case Serves && !h.accounts.hears(now, s):
		s.dropped(now, wire.DropLimit, 0, "sent a packet that there is no memory for")
	case wire.IsPacket(frame):
		h.receivePacket(now, s, frame)
	case frame[0] == wire.FrameRelay && h.shape.linksMembers:
		h.viewers.relay(now, s, frame)
	default:
		h.Drops[wire.DropMalformed]++
	}
}

// receivePacket reads a packet's streams. Its entities have gone to zones.apply by then.
func (h *Host) receivePacket(now time.Duration, s *seat, packet []byte) {
	v := s.viewer
	if err := v.peer.Receive(now, packet); err != nil {
		if cause := replica.Cause(err); cause == wire.DropMalformed {
			s.malformed(now)
		} else {
			h.Drops[cause]++
		}
	}
	if v.peer.Link.Heard() == now {
		s.heard()
	}
	h.readControl(now, s)
	h.readStored(now, s)
	h.mail.feed(v)
	h.readEvents(now, s)
	h.accounts.weighLink(v)
	v.schedule()
	h.listPacket(v)
}

func (h *Host) readControl(now time.Duration, s *seat) {
	if s.replaced {
		return
	}
	v := s.viewer
	v.peer.ReadControl(func(msg []byte) (taken bool) {
		switch msg[0] {
		case wire.MsgSync:
			v.outbox.syncID = wire.Number(msg)
			v.peer.Sync(now, v.outbox.syncID)
			h.mail.postSynced(v)
		case wire.MsgClaims:
			h.zones.takeClaims(now, s, msg)
		case wire.MsgNote:
			return h.requests.take(now, s, msg)
		}
		return true
	})
}

// readStored takes a member's commits and orders, as far as there is room for their outcomes.
func (h *Host) readStored(now time.Duration, s *seat) {
	l := s.viewer.peer.Link
	for msg := l.Peek(link.Stored); msg != nil && !s.replaced; msg = l.Peek(link.Stored) {
		var wait bool
		var err error
		switch isCommit := msg[0] == wire.MsgCommit; {
		case !h.mail.hasRoom(s.viewer, msg), h.accounts.congested(now, s), !isCommit && h.matches.ordersWait(now, s):
			return
		case !s.allowMessage(now), !isCommit && h.matches.snapshotWaits(now, s, msg):
			return
		case l.Declined(link.Stored):
			h.objects.decline(now, s, msg)
		case isCommit:
			wait, err = h.objects.commit(now, s, msg)
		case msg[0] >= wire.FirstTurnMsg && msg[0] <= wire.LastTurnMsg:
			err = h.matches.receive(now, s, msg)
		}
		if wait {
			return
		}
		if err != nil {
			s.dropped(now, wire.DropMalformed, 0, guard.BadValue)
			s.denounce(now, 0, guard.BadValue)
		}
		l.Pop(link.Stored)
	}
}

func (h *Host) readEvents(now time.Duration, s *seat) {
	v := s.viewer
	v.peer.ReadEvents(func(msg []byte) (taken bool) {
		if h.accounts.congested(now, s) || !s.allowMessage(now) {
			return false
		}
		switch msg[0] {
		case wire.MsgEvent:
			h.events.forward(now, s, msg)
		case wire.MsgReport:
			h.events.pass(now, s, msg, false)
		}
		return true
	})
	if v.starved {
		v.starved = false
		h.accounts.warn(now, s, wire.LimitRoomMemory, "so this member's large messages have to wait")
	}
}
