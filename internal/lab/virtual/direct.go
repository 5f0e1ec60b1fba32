package virtual

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/warren/warren/internal/path"
)

const (
	// ChannelOverhead is DTLS and SCTP around a data channel's packet.
	ChannelOverhead = 37 + 28
	// signalSize is about that of a session description with its candidates.
	signalSize = 600
	// handshakes are the round trips that ICE, DTLS and SCTP take between them.
	// One that goes unanswered is tried again after checkEvery, until openWithin has passed.
	handshakes = 4
	checkEvery = 200 * time.Millisecond
	openWithin = 30 * time.Second
)

// What a channel's datagram is, by its first byte.
const (
	check = iota
	reply
	payload
	goodbye
)

var (
	errBadSignal = errors.New("the signal describes no other end")
	errNoPath    = errors.New("no direct path was found")
	errHungUp    = errors.New("the other end has closed")
)

// A channel is one end of an attempt at a direct connection, and a path.Direct.
// The ends learn of each other only through the signals that their members carry.
type channel struct {
	member  *Member
	handler path.DirectHandler
	number  int // its place in Network.channels, which its signal names
	offer   bool
	home    int // the member's, when it dialled
	since   time.Duration
	timer   path.Timer

	peer                    *channel
	replies                 int
	described, open, closed bool
	err                     error // yet to be told to the handler
	traffic                 path.Traffic
}

// DialDirect is the member's path.DirectDialer.
func (m *Member) DialDirect(o path.DirectOptions, h path.DirectHandler) path.Direct {
	n := m.net
	c := &channel{member: m, handler: h, number: len(n.channels), offer: o.Offer, home: m.home, since: n.agenda.now}
	c.timer = m.process.NewTimer(c.advance)
	c.timer.Reset(0)
	n.channels = append(n.channels, c)
	m.channels = append(slices.DeleteFunc(m.channels, func(c *channel) bool { return c.closed }), c)
	m.Dials = append(m.Dials, o)
	return c
}

func (c *channel) Signal(msg []byte) {
	all := c.member.net.channels
	number, n := binary.Uvarint(msg)
	if n <= 0 || len(msg) != signalSize || number >= uint64(len(all)) || c.peer != nil || all[number].offer == c.offer {
		c.err = errBadSignal
	} else {
		c.peer = all[number]
	}
	c.timer.Reset(0)
}

func (c *channel) Send(packet []byte) {
	if c.open {
		c.send(payload, packet)
	}
}

func (c *channel) Close() {
	if c.open {
		c.send(goodbye, nil)
	}
	c.open, c.closed = false, true
	c.timer.Stop()
}

func (c *channel) Traffic() path.Traffic { return c.traffic }

// advance does what may call the handler.
func (c *channel) advance() {
	if !c.open && c.member.net.agenda.now-c.since >= openWithin {
		c.err = errNoPath
	}
	switch {
	case c.closed:
	case c.err != nil:
		c.Close()
		c.handler.Broken(c.err)
	case !c.open:
		c.timer.Reset(checkEvery)
		if c.peer != nil {
			c.send(check, nil)
		}
		if !c.described && (c.offer || c.peer != nil) {
			c.described = true
			description := make([]byte, signalSize)
			binary.PutUvarint(description, uint64(c.number))
			c.handler.Signal(description)
		}
	}
}

// bound reports whether the channel's socket is still there, at the address that it signalled.
func (c *channel) bound() bool { return !c.closed && c.home == c.member.home }

func (c *channel) send(what byte, packet []byte) {
	from, to, n := c.member, c.peer.member, c.member.net
	data := n.spareFrame()
	data = append(append(data, make([]byte, ChannelOverhead)...), packet...)
	data[0] = what
	c.traffic.PacketsOut++
	c.traffic.BytesOut += uint64(len(data) + datagramOverhead)
	lane := from.To(to)
	if copies, leaves := lane.admit(data); c.bound() && from.passes(to, len(data)+datagramOverhead) {
		for range copies {
			n.fly(datagram{from: c}, data, leaves+lane.transit())
		}
	}
	n.frames = append(n.frames, data)
}

// landDirect reports whether the datagram is done with, and not waiting for a frozen member.
func landDirect(d *datagram) bool {
	c := d.from.peer
	switch m := c.member; {
	case !c.bound() || c.peer != d.from || !d.from.member.passes(m, 0) || len(m.process.overdue) >= socketBuffer:
	case m.process.postpones(&d.alarm):
		return false
	default:
		c.receive(d.data)
	}
	return true
}

func (c *channel) receive(data []byte) {
	c.traffic.PacketsIn++
	c.traffic.BytesIn += uint64(len(data) + datagramOverhead)
	switch data[0] {
	case check:
		c.send(reply, nil)
	case reply:
		if c.replies++; c.replies >= handshakes {
			c.opened()
		} else {
			c.timer.Reset(0)
		}
	case payload:
		c.opened()
		c.handler.FromDirect(data[ChannelOverhead:])
	case goodbye:
		c.err = errHungUp
		c.timer.Reset(0)
	}
}

func (c *channel) opened() {
	if !c.open {
		c.open = true
		c.handler.Opened()
	}
}
