package edge

import (
	"errors"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path/tcp"
)

// handshakeBytes are ample for TLS and the largest HTTP request that a server reads.
const handshakeBytes = 128 << 10

var errTalkative = errors.New("too many bytes before admission")

// Listener returns a TCP listener whose connections count against their address.
func (e *Edge) Listener(l net.Listener) net.Listener { return listener{l, e} }

type listener struct {
	net.Listener
	edge *Edge
}

func (l listener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	if direct, ok := socket.(*net.TCPConn); ok {
		socket = tcp.Quiet(direct)
	}
	c := &conn{Conn: socket, edge: l.edge, peer: plain(socket.RemoteAddr().(*net.TCPAddr).AddrPort().Addr())}
	c.place.evict = c.cut
	c.overdue = time.AfterFunc(l.edge.config.OpenTime, func() { c.cut(wire.LimitAdmissionTime) })
	if !l.edge.config.Proxies.has(c.peer) { // a proxy has yet to say whose it is
		c.arrive(c.peer)
	}
	return c, nil
}

// A conn is a TCP connection, beneath TLS and HTTP.
type conn struct {
	net.Conn
	edge     *Edge
	peer     netip.Addr
	place    place
	overdue  *time.Timer
	read     int // bytes before admission
	admitted atomic.Bool
	from     atomic.Pointer[netip.Addr]
}

func (c *conn) arrive(from netip.Addr) {
	c.from.Store(&from)
	c.edge.addresses.arrive(&c.place, from)
}

// client is whose the connection is, as far as that is known.
func (c *conn) client() netip.Addr {
	if from := c.from.Load(); from != nil {
		return *from
	}
	return c.peer
}

// Read bounds what makes no frame, such as pings. It allows for the whole of a Hello that
// is refused for its size, since closing a socket with bytes unread could lose the refusal.
func (c *conn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	if c.admitted.Load() || n == 0 {
		return n, err
	}
	config := &c.edge.config
	if c.read += n; c.read > config.MaxHello+config.MaxHello/32+handshakeBytes { // framing adds less than a 32nd
		c.cut(wire.LimitAdmissionBytes)
		return 0, errTalkative
	}
	c.edge.addresses.charge(&c.place, n)
	return n, err
}

// cut ends a connection that cannot be told why. Its reader then calls Close.
func (c *conn) cut(limit string) {
	if c.Conn.Close() == nil {
		c.edge.config.Refused(limit, "from", c.client())
	}
}

func (c *conn) Close() error {
	c.overdue.Stop()
	c.edge.addresses.leave(&c.place)
	return c.Conn.Close()
}

// CloseWrite lets package http deliver its answer to a request that it has not read to the end.
func (c *conn) CloseWrite() error { return c.Conn.(tcp.Conn).CloseWrite() }
