package virtual

import (
	"net/netip"

	"github.com/warren/warren/internal/path"
)

// socketBuffer is how many datagrams wait for a frozen member; the rest are lost.
const socketBuffer = 128

// A datagram is in flight, or spare.
type datagram struct {
	alarm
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
		d := n.spareDatagram()
		d.conn, d.addr, d.up, d.data = c, c.addr, up, append(d.data[:0], data...)
		n.agenda.set(&d.alarm, leaves+lane.transit())
		n.landsBy = max(n.landsBy, d.at)
	}
}

func (n *Network) spareDatagram() *datagram {
	if last := len(n.spare) - 1; last >= 0 {
		d := n.spare[last]
		n.spare = n.spare[:last]
		return d
	}
	d := new(datagram)
	d.ring = func() { n.land(d) }
	return d
}

func (n *Network) land(d *datagram) {
	c, m := d.conn, d.conn.member
	switch {
	case m.cuts > 0:
	case d.up:
		c.server.receive(d.addr, d.data)
	case c.down.deaf || d.addr != c.addr || len(m.process.overdue) >= socketBuffer:
	case m.process.postpones(&d.alarm):
		return
	default:
		c.handler.FromDatagram(d.data)
	}
	n.spare = append(n.spare, d)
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
