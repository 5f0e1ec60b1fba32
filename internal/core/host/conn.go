package host

import (
	"net/netip"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// Paths are a connection's way out. No method may call back into the Host.
type Paths interface {
	route.Paths
	// Memory is about the bytes that they hold.
	Memory() int
	Close()
}

// Entropy is what a connection needs that nobody can guess.
type Entropy struct {
	Keys  wire.Keys
	Proof wire.Secret
}

// A Conn is one connection to a seat.
type Conn struct {
	paths Paths
	route *route.Route
	keys  wire.Keys
	payer Payer
	seat  *seat // nil before it is welcomed, and once it has ended
	ended bool
	early int          // bytes that it has sent before its welcome
	spent *route.Stats // gets its counts when it ends
}

// Addr is the address from which the member's datagrams come, once it is proved.
func (c *Conn) Addr() netip.AddrPort { return c.route.Addr() }

func (c *Conn) end(err error) {
	c.paths.Stream(wire.MarshalEnd(err))
	c.close()
}

func (c *Conn) close() {
	if !c.ended {
		c.spent.Add(c.route.Stats())
	}
	if c.ended = true; c.seat != nil {
		c.seat.conn, c.seat = nil, nil
	}
	c.paths.Close()
}

// Broken ends a connection. Its seat waits for the next one.
func (h *Host) Broken(c *Conn) {
	s := c.seat
	if c.close(); s != nil {
		h.schedule(s)
	}
}

// FromStream takes a frame from a connection's stream.
func (h *Host) FromStream(now time.Duration, c *Conn, frame []byte) {
	switch frame = c.route.FromStream(now, frame); {
	case frame == nil:
	case c.seat == nil && frame[0] == wire.FrameEnd:
		c.close()
	case c.seat == nil:
		h.Drops[wire.DropStranger]++
		h.countEarly(c, frame)
	case frame[0] == wire.FrameEnd:
		c.seat.parting = true
		h.readEvents(now, c.seat)
		h.dismiss(c.seat)
	default:
		h.receive(now, c.seat, frame)
	}
}

// FromDatagram takes a datagram that seems to belong to a connection.
func (h *Host) FromDatagram(now time.Duration, c *Conn, from netip.AddrPort, datagram []byte) {
	if c.seat == nil {
		h.Drops[wire.DropStranger]++
		return
	}
	switch frame, err := c.route.FromDatagram(now, from, datagram); {
	case err != nil:
		h.Drops[wire.DropUnsealed]++
	case frame != nil:
		h.receive(now, c.seat, frame)
	default:
		h.schedule(c.seat)
	}
}

func (h *Host) receive(now time.Duration, s *seat, frame []byte) {
	switch {
	case !h.allowFrame(now, s, frame):
	case h.shed(now) && (s.leaving || h.short(s.tab, h.total(s.tab), 0) != ""):
		h.Drops[wire.DropLimit]++ // until the room is no longer overdrawn, it hears only the modest
	case wire.IsPacket(frame):
		h.receivePacket(now, s, frame)
	case frame[0] == wire.FrameRelay && h.Settings.Mode == wire.Mesh:
		h.relay(now, s, frame)
	default:
		h.Drops[wire.DropMalformed]++
	}
}

func (h *Host) receivePacket(now time.Duration, s *seat, packet []byte) {
	if err := s.peer.Receive(now, packet); err != nil {
		if cause := replica.Cause(err); cause == wire.DropMalformed {
			h.violated(now, s, cause, 0, guard.BadValue)
		} else {
			h.Drops[cause]++
		}
	}
	l := s.peer.Link
	if s.away && !s.leaving && l.Heard() == now {
		s.away = false
		h.ledger.Propose(ledger.Back, s.id)
	}
	h.readControl(now, s)
	h.readStored(now, s)
	h.feed(s)
	h.readEvents(now, s)
	h.weighLink(s)
	h.schedule(s)
}

func (h *Host) readEvents(now time.Duration, s *seat) {
	s.peer.ReadEvents(func(msg []byte) bool {
		if h.congested(now, s) || !h.allowMessage(now, s) {
			return false
		}
		if msg[0] == wire.MsgEvent {
			h.forward(now, s, msg)
		}
		return true
	})
	h.noticeStarving(now, s)
}

// relay passes a packet between two members of a mesh, unread.
func (h *Host) relay(now time.Duration, from *seat, frame []byte) {
	holder, packet, err := wire.ParseRelay(frame)
	switch to := h.seatOf(holder); {
	case err != nil:
		h.Drops[wire.DropMalformed]++
	case to == nil || to == from:
		h.Drops[wire.DropStranger]++
	case to.conn != nil:
		h.relayed += uint64(len(frame))
		to.conn.route.Send(now, append(wire.AppendRelay(h.buf, from.member.Holder()), packet...))
	}
}

func (h *Host) seatOf(holder wire.Holder) *seat {
	for _, s := range h.order {
		if s.member.Holder() == holder {
			return s
		}
	}
	return nil
}
