// Package edge stands between the internet and a server's rooms, from the
// moment that a connection is accepted until it has said what it wants.
//
// It owns the limits for each address and before admission, the belief in
// proxies, and the TLS certificate, from files or by ACME. Who may join is left to package auth, and the
// limits on members and rooms to package hosting.
package edge

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/ws"
)

// The defaults for each address let a LAN party, or a carrier's NAT, fill the largest hub at once.
const (
	DefaultConnections = 2000
	DefaultJoins       = 3000 // a minute
)

// MinHello is the least that a first frame may be limited to. A request for a seat back always fits.
const MinHello = 1 << 10

// These names of limits stand beside those of package wire.
const (
	limitConnections = "address-connections"
	limitJoins       = "address-joins"
	limitWaiting     = "address-waiting"
	limitProxy       = "proxy"
	limitPlaintext   = "plaintext"
)

// Limits lists them all.
var Limits = []string{limitConnections, limitJoins, limitWaiting, limitProxy, limitPlaintext}

// These go to the log as well as to the player, who cannot act on them.
const (
	notLocal = "this server admits only its own machine, and the request came by a proxy or under another name; " +
		"start it with a key for JWTs, or with --open (Config.Open) to admit anyone"
	notProxied = "this server takes JWTs and keys only by way of its proxy, since it has no TLS of its own; " +
		"name the proxy with --trusted-proxy (Config.TrustedProxies), or allow plain connections with --plaintext (Config.Plaintext)"
)

// Config is what an Edge needs.
type Config struct {
	// Connections at once and Joins a minute limit each address. Zero is the default, which spares this machine's own programs.
	Connections, Joins int
	// OpenTime is how long a connection may take to become a WebSocket.
	OpenTime time.Duration
	// MaxHello is the size of the largest first frame that any member sends.
	MaxHello int
	// Memory bounds the bytes of all connections whose requests have yet to be answered. Zero is no bound.
	Memory int64

	Proxies Proxies
	// LocalOnly refuses what shows that it came by a proxy. ProxiedOnly refuses other machines than the Proxies.
	LocalOnly, ProxiedOnly bool
	// Streams opens WebSockets, and has the limit on their first frame.
	Streams *ws.Acceptor
	// Refused is told each time that a limit is met, with keys and values for the log.
	Refused func(limit string, particulars ...any)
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
	e := &Edge{config: c, addresses: newAddresses(c.Connections, c.Joins, path.SystemClock().Now)}
	e.addresses.most = c.Memory
	return e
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
	c.place.proxied.Store(showsProxy(r))
	switch forwarded := r.Header.Values("X-Forwarded-For"); {
	case e.config.Proxies.has(c.peer):
		c.arrive(e.config.Proxies.client(c.peer, forwarded))
	case e.config.ProxiedOnly && !c.peer.IsLoopback():
		// This one cannot wait for the first frame, which would bring the JWT in the clear.
		e.config.Refused(limitPlaintext, "from", c.peer, "reason", notProxied)
		http.Error(w, notProxied, http.StatusForbidden)
		return
	case len(forwarded) > 0 && !e.config.LocalOnly:
		e.untrusted.Do(func() {
			e.config.Logger.Warn("X-Forwarded-For is ignored, so a proxy's players share one address's limits; if this is yours, name it with --trusted-proxy", "from", c.peer)
		})
	}
	e.config.Streams.Upgrade(w, r, func(s path.Stream) path.StreamHandler {
		c.overdue.Stop() // package hosting times the first frame
		return &greeter{StreamHandler: e.config.Streams.Accept(sourced{s, c}), stream: s, conn: c}
	})
}

// A sourced stream tells package hosting whose it is.
type sourced struct {
	path.Stream
	conn *conn
}

func (s sourced) Source() path.Source {
	key := keyOf(s.conn.client())
	return path.Source{Addr: key, Remote: s.conn.place.remote(key)}
}

func (s sourced) Memory() int { return path.MemoryOf(s.Stream) }

// A greeter holds a stream's first frame to the limits.
type greeter struct {
	path.StreamHandler
	stream path.Stream
	conn   *conn // nil once it has been let through
}

func (g *greeter) FromStream(frame []byte) {
	if g.conn != nil {
		if refusal := g.conn.admit(frame); refusal != nil {
			g.stream.Send(refusal)
			g.stream.Close()
			return
		}
		defer g.conn.edge.addresses.answered(&g.conn.place)
		g.conn = nil
	}
	g.StreamHandler.FromStream(frame)
}

// admit returns the answer to a first frame that is past a limit, and otherwise nil.
func (c *conn) admit(frame []byte) (refusal []byte) {
	config := &c.edge.config
	if most := config.Streams.MaxFirst; len(frame) > most {
		config.Refused(wire.LimitAdmissionBytes, "from", c.client())
		return wire.MarshalEnd(wire.Errorf(wire.ErrTooLarge,
			"the request, with the game's definitions, is past the server's limit of %d bytes (%s)", most, wire.LimitAdmissionBytes))
	}
	returning := isReturn(frame)
	if config.LocalOnly && c.place.proxied.Load() {
		config.Refused(limitProxy, "from", c.client(), "reason", notLocal)
		return turnAway(notLocal, returning)
	}
	limit := c.edge.addresses.admit(&c.place, returning)
	var amount string
	switch limit {
	case "":
		c.admitted.Store(true)
		return nil
	case limitConnections:
		amount = fmt.Sprint(cmp.Or(config.Connections, DefaultConnections), " connections")
	case limitJoins:
		amount = fmt.Sprint(cmp.Or(config.Joins, DefaultJoins), " joins a minute")
	default: // it has been cut off, and counted
		return wire.MarshalLater(limit)
	}
	config.Refused(limit, "from", c.client())
	return turnAway(fmt.Sprintf("this address has reached the server's limit of %s (%s)", amount, limit), returning)
}

// turnAway lets a member who has a seat keep trying for it.
func turnAway(why string, returning bool) []byte {
	if returning {
		return wire.MarshalLater(why)
	}
	return wire.MarshalEnd(wire.Errorf(wire.ErrRefused, "%s", why))
}

// isReturn reports whether a first frame asks for a seat back. One that only pretends to gets no seat.
func isReturn(frame []byte) bool {
	if len(frame) > MinHello {
		return false
	}
	hello, err := wire.ParseHello(frame)
	return err == nil && hello.Member != 0
}
