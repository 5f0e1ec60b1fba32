package host

import (
	"crypto/subtle"
	"net/netip"
	"time"

	"github.com/warren/warren/internal/guard"
	"github.com/warren/warren/internal/ledger"
	"github.com/warren/warren/internal/replica"
	"github.com/warren/warren/internal/route"
	"github.com/warren/warren/internal/schema"
	"github.com/warren/warren/internal/wire"
)

// Paths are a connection's way out. No method may call back into the Host.
type Paths interface {
	route.Paths
	Close()
}

// Entropy is what a connection needs that nobody can guess.
type Entropy struct {
	Keys        wire.Keys
	Seat, Proof wire.Secret
}

// A Conn is one connection to a seat.
type Conn struct {
	paths Paths
	route *route.Route
	keys  wire.Keys
	seat  *seat // nil once it has ended
}

// Addr is the address from which the member's datagrams come, once it is proved.
func (c *Conn) Addr() netip.AddrPort { return c.route.Addr() }

func (c *Conn) end(err error) {
	c.paths.Stream(wire.MarshalEnd(err))
	c.close()
}

func (c *Conn) close() {
	c.seat.conn, c.seat = nil, nil
	c.paths.Close()
}

// Admit answers a Hello, whose definitions are theirs. The welcome is sent once
// the seat is stored. An error is for the caller to pass on.
func (h *Host) Admit(now time.Duration, hello *wire.Hello, theirs *schema.Schema, paths Paths, e Entropy) (*Conn, error) {
	s, err := h.findSeat(hello, theirs, e.Seat)
	if err != nil {
		return nil, err
	}
	if s.conn != nil {
		s.conn.close()
	}
	s.conn = &Conn{paths: paths, route: route.NewServer(now, paths, e.Keys, e.Proof), keys: e.Keys, seat: s}
	if s.peer != nil {
		s.peer.Link.Hail(now)
		h.welcome(s)
	}
	return s.conn, nil
}

func (h *Host) findSeat(hello *wire.Hello, theirs *schema.Schema, secret wire.Secret) (*seat, error) {
	if hello.Member != 0 {
		s := h.seats[hello.Member]
		if s == nil || s.leaving || subtle.ConstantTimeCompare(s.secret[:], hello.Secret[:]) != 1 {
			return nil, h.noSeat()
		}
		return s, nil
	}
	if diff := schema.Diff(h.Schema, theirs); diff != "" {
		return nil, wire.Errorf(wire.ErrSchema, "room %q runs another version of game %q: %s", h.Name, theirs.Name, diff)
	}
	id, ok := h.ledger.Seat(ledger.Member{Zone: hello.Zone, Name: hello.Name, Token: hello.Token, RelayOnly: hello.RelayOnly}, h.Settings.Seats)
	if !ok {
		return nil, wire.Errorf(wire.ErrRoomFull, "room %q is full: all of its %d seats are taken", h.Name, h.Settings.Seats)
	}
	h.seats[id] = &seat{id: id, secret: secret}
	return h.seats[id], nil
}

func (h *Host) welcome(s *seat) {
	w := wire.Welcome{Member: s.id, Secret: s.secret, Settings: h.Settings, Keys: s.conn.keys}
	s.conn.paths.Stream(w.Marshal())
	h.schedule(s)
}

// Broken ends a connection. Its seat waits for the next one.
func (h *Host) Broken(c *Conn) {
	if s := c.seat; s != nil {
		if c.close(); s.peer != nil {
			h.schedule(s)
		}
	}
}

// FromStream takes a frame from a connection's stream.
func (h *Host) FromStream(now time.Duration, c *Conn, frame []byte) {
	switch frame = c.route.FromStream(now, frame); {
	case frame == nil || c.seat == nil:
	case frame[0] == wire.FrameEnd:
		h.dismiss(c.seat)
	default:
		h.receive(now, c.seat, frame)
	}
}

// FromDatagram takes a datagram that seems to belong to a connection.
func (h *Host) FromDatagram(now time.Duration, c *Conn, from netip.AddrPort, datagram []byte) {
	if c.seat == nil || c.seat.peer == nil {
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
	case s.peer == nil:
		h.Drops[wire.DropStranger]++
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
	s.peer.ReadEvents(func(msg []byte) bool {
		if msg[0] == wire.MsgEvent {
			h.forward(now, s, msg)
		}
		return true
	})
	h.schedule(s)
}

// relay passes a packet between two members of a mesh, unread.
func (h *Host) relay(now time.Duration, from *seat, frame []byte) {
	id, packet, err := wire.ParseRelay(frame)
	switch to := h.seats[id]; {
	case err != nil:
		h.Drops[wire.DropMalformed]++
	case to == nil || to == from || to.peer == nil:
		h.Drops[wire.DropStranger]++
	case to.conn != nil:
		to.conn.route.Send(now, append(wire.AppendRelay(h.buf, from.id), packet...))
	}
}
