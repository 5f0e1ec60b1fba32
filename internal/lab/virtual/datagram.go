package virtual

import (
	"net/netip"
	"time"

	"github.com/warren/warren/internal/path"
)

// socketBuffer is how many datagrams wait for a frozen member; the rest are lost.
const socketBuffer = 128

// A datagram is in flight, or spare.
type datagram struct {
	alarm
	from *channel // in place of conn, between members
	conn *conn
	addr netip.AddrPort // the member's, when it was sent
	up   bool
	data []byte
}

// launch sends a datagram along one of a connection's lanes.
func (n *Network) launch(c *conn, up bool, data []byte) {
	lane := &c.member.Down
	if up {
		lane = &c.member.Up
	}
	copies, leaves := lane.admit(data)
	if c.member.cuts > 0 {
		return
	}
	for range copies {
		n.fly(datagram{conn: c, addr: c.addr, up: up}, data, leaves+lane.transit())
	}
}

// fly makes a copy of data land at a time, addressed as like is.
func (n *Network) fly(like datagram, data []byte, at time.Duration) {
	d := n.spareDatagram()
	like.alarm, like.data = d.alarm, append(d.data[:0], data...)
	*d = like
	n.agenda.set(&d.alarm, at)
	n.landsBy = max(n.landsBy, at)
}

func (n *Network) spareDatagram() *datagram {
	if last := len(n.spare) - 1; last >= 0 {
		d := n.spare[last]
		n.spare = n.spare[:last]
		return d
	}
	d := new(datagram)
	d.ring = func() {
		if d.from != nil && landDirect(d) || d.from == nil && land(d) {
			n.spare = append(n.spare, d)
		}
	}
	return d
}

// land reports whether the datagram is done with, and not waiting for a frozen member.
func land(d *datagram) bool {
	c, m := d.conn, d.conn.member
	switch {
	case m.cuts > 0:
	case d.up:
		c.server.receive(d.addr, d.data)
	case c.down.deaf || d.addr != c.addr || len(m.process.overdue) >= socketBuffer:
	case m.process.postpones(&d.alarm):
		return false
	default:
		c.handler.FromDatagram(d.data)
	}
	return true
}

// A batch is a server's path.Batch. Nothing is gained here by waiting for Send.
type batch struct{ server *Server }

var _ path.Batch = batch{}

func (b batch) Add(to netip.AddrPort, datagram []byte) {
	n := b.server.net
	if c := n.sockets[to]; c != nil && c.server == b.server && !b.server.stopped() {
		n.launch(c, false, datagram)
	}
}

func (batch) Send() {}
