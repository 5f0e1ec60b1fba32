package host

import (
	"net/netip"

	"github.com/warren/warren/internal/core/proto/prefetch"

	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/wire"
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

// A Conn is one connection to a viewer.
type Conn struct {
	paths     Paths
	route     *route.Route
	keys      wire.Keys
	payer     Payer
	process   Process // 0 for a player's
	viewer    *viewer // nil before it is welcomed, and once it has ended
	returning bool    // it joins as a member who has been here before
	ended     bool
	early     int           // bytes that it has sent before its welcome
	spent     *route.Stats  // gets its counts when it ends
	footprint prefetch.List // of its next datagram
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
	if c.viewer != nil {
		c.viewer.conn = nil
	}
	c.viewer, c.ended = nil, true
	c.paths.Close()
}
