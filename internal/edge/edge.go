// Package edge stands between the internet and a server's rooms, from the
// moment that a connection is accepted until it has said what it wants.
//
// It owns the limits for each address and before admission, the belief in
// proxies, and the TLS certificate. Who may join is left to package auth, and the
// limits on members and rooms to package hosting.
package edge

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/ws"
	"github.com/warren/warren/internal/wire"
)

// The defaults for each address let a LAN party, or a carrier's NAT, fill the largest hub at once.
const (
	DefaultConnections = 2000
	DefaultJoins       = 3000 // a minute
)

// The names under which refusals are counted.
const (
	limitConnections = "address-connections"
	limitJoins       = "address-joins"
	limitWaiting     = "address-waiting"
	limitTime        = "admission-time"
	limitBytes       = "admission-bytes"
)

// Config is what an Edge needs.
type Config struct {
	// Connections at once and Joins a minute limit each address. Zero is the default, which spares loopback.
	Connections, Joins int
	// OpenTime is how long a connection may take to become a WebSocket.
	OpenTime time.Duration
	// HelloBytes limits a stream's first frame. It is at most MaxHello, the largest that a member sends.
	HelloBytes, MaxHello int

	Proxies Proxies
	// Streams opens WebSockets. Its MaxFirst must be HelloBytes.
	Streams *ws.Acceptor
	// Returning reports whether a first frame is from a member that has a seat.
	Returning func(frame []byte) bool
	// Refused is told each time that a limit is met.
	Refused func(limit string, from netip.Addr)
	Logger  *slog.Logger
}

// An Edge is an http.Handler for requests to open a WebSocket. Their server must use
// its Listener and its ConnContext. It is safe for concurrent use.
type Edge struct {
	config    Config
	addresses *addresses
	untrusted sync.Once
}

// New returns an edge with no connections.
func New(c Config) *Edge {
	return &Edge{config: c, addresses: newAddresses(c.Connections, c.Joins, path.SystemClock().Now)}
}

type connKey struct{}

// ConnContext is for http.Server.ConnContext.
func ConnContext(ctx context.Context, c net.Conn) context.Context {
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	return context.WithValue(ctx, connKey{}, c)
}

// ServeHTTP opens the WebSocket even for an address that is past its limits, since a page
// is never shown an HTTP status, and only the first frame tells a newcomer from a member.
func (e *Edge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := r.Context().Value(connKey{}).(*conn)
	switch forwarded := r.Header.Values("X-Forwarded-For"); {
	case e.config.Proxies.has(c.peer):
		c.arrive(e.config.Proxies.client(c.peer, forwarded))
	case len(forwarded) > 0:
		e.untrusted.Do(func() {
			e.config.Logger.Warn("X-Forwarded-For is ignored; if this is your proxy, name it with --trusted-proxy", "from", c.peer)
		})
	}
	e.config.Streams.Upgrade(w, r, func(s path.Stream) path.StreamHandler {
		c.overdue.Stop() // package hosting times the first frame
		return &greeter{StreamHandler: e.config.Streams.Accept(s), stream: s, conn: c}
	})
}

// A greeter holds a stream's first frame to the limits.
type greeter struct {
	path.StreamHandler
	stream path.Stream
	conn   *conn // nil once it has been let through
}

func (g *greeter) FromStream(frame []byte) {
	if g.conn == nil || g.admit(frame) {
		g.conn = nil
		g.StreamHandler.FromStream(frame)
	} else {
		g.stream.Close()
	}
}

func (g *greeter) admit(frame []byte) bool {
	c, e := g.conn, g.conn.edge
	if limit := e.config.HelloBytes; len(frame) > limit {
		e.config.Refused(limitBytes, c.client())
		g.refuse(wire.ErrTooLarge, "the request, with the game's definitions, is past the server's limit of %d bytes before admission", limit)
		return false
	}
	returning := e.config.Returning(frame)
	limit := e.addresses.admit(&c.place, returning)
	if limit == "" {
		c.admitted.Store(true)
		return true
	}
	e.config.Refused(limit, c.client())
	switch {
	case returning: // with no answer, a member tries again
	case limit == limitConnections:
		g.refuse(wire.ErrRefused, "this address has reached the server's limit of %d connections", cmp.Or(e.config.Connections, DefaultConnections))
	default:
		g.refuse(wire.ErrRefused, "this address has reached the server's limit of %d joins a minute", cmp.Or(e.config.Joins, DefaultJoins))
	}
	return false
}

func (g *greeter) refuse(kind error, format string, limit int) {
	g.stream.Send(wire.MarshalEnd(wire.Errorf(kind, format, limit)))
}
