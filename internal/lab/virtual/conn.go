package virtual

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

// streamBuffer is how far a stream may fall behind before it drops frames.
const streamBuffer = 256 << 10

var (
	errRefused = errors.New("connection refused")
	errReset   = errors.New("connection reset")
)

// A conn is a member's path.Conn: a stream each way, and a socket for datagrams.
type conn struct {
	knocking bool // the server's last word was FrameKnocking
	member   *Member
	server   *Server // nil if the URL names none
	handler  path.Handler
	addr     netip.AddrPort
	up, down pipe
}

// Dial is the member's path.Dialer.
func (m *Member) Dial(url string, h path.Handler) path.Conn {
	n := m.net
	c := &conn{member: m, handler: h}
	c.up.init(c, &m.Up, &c.down)
	c.down.init(c, &m.Down, &c.up)
	c.down.to = h
	m.conns = append(slices.DeleteFunc(m.conns, (*conn).over), c)

	i := slices.IndexFunc(n.servers, func(s *Server) bool { return s.url == url })
	if i < 0 {
		c.up.deaf = true
		c.down.end(fmt.Errorf("no server at %q", url))
		return c
	}
	c.server = n.servers[i]
	c.bind()
	c.up.push(piece{opens: true})
	return c
}

// bind gives the connection's socket an address that none has had.
func (c *conn) bind() {
	n := c.member.net
	delete(n.sockets, c.addr)
	c.addr = n.newAddr()
	n.sockets[c.addr] = c
}

// knocks reports whether the member is waiting on this connection for the moderator.
func (c *conn) knocks() bool { return c.knocking && !c.down.deaf }

func (c *conn) over() bool { return c.up.deaf && c.down.deaf && !c.up.busy() && !c.down.busy() }

func (c *conn) Send(frame []byte) { c.up.Send(frame) }

func (c *conn) Close() { c.up.Close() }

func (c *conn) SendDatagram(datagram []byte) {
	if c.server != nil && !c.down.deaf && c.member.process.suspended == 0 {
		c.member.net.launch(c, true, datagram)
	}
}

// reset loses what is on its way, and tells both ends.
func (c *conn) reset() {
	for _, p := range [...]*pipe{&c.up, &c.down} {
		if !p.deaf {
			p.pieces, p.launched, p.size, p.ended = ring.Queue[piece]{}, 0, 0, false
			c.member.net.agenda.cancel(&p.alarm)
			p.end(errReset)
		}
	}
}

// A pipe is one direction of a stream, and the path.Stream of the end that writes to it.
type pipe struct {
	alarm
	conn *conn
	lane *Lane
	back *pipe
	to   path.StreamHandler // nil until the server has accepted

	pieces   ring.Queue[piece]
	launched int   // so many of them are on the lane, and know when they arrive
	feeder   alarm // launches the next
	size     int
	ended    bool // nothing more is written
	deaf     bool // nothing more is read
	// silentFrom, if set, is when all that a crashed machine had sent has landed. It sends nothing again.
	silentFrom time.Duration
}

// A piece is a stream's beginning, one of its frames or its end.
type piece struct {
	at    time.Duration
	opens bool
	frame []byte
	err   error
}

// Source is for path.SourceOf.
func (p *pipe) Source() path.Source { return p.conn.member.Source }

func (p *pipe) init(c *conn, lane *Lane, back *pipe) {
	p.conn, p.lane, p.back, p.ring = c, lane, back, p.deliver
	p.feeder.ring = p.feed
}

func (p *pipe) busy() bool { return p.pieces.Len() > 0 }

func (p *pipe) Send(frame []byte) {
	if p.ended || p.size > streamBuffer {
		return
	}
	p.size += len(frame)
	p.push(piece{frame: append(p.lane.net.spareFrame(), frame...)})
}

func (p *pipe) Close() {
	p.end(io.EOF)
	p.back.deaf = true
}

func (p *pipe) end(err error) {
	if !p.ended {
		p.ended = true
		p.push(piece{err: err})
	}
}

func (p *pipe) push(x piece) {
	p.pieces.Push(x)
	p.feed()
}

// feed launches pieces. Like TCP it keeps a backlog to itself, and little of it in a capped lane's queue.
func (p *pipe) feed() {
	l, n := p.lane, p.lane.net
	for p.launched < p.pieces.Len() && !p.feeder.due.Waiting() {
		x := p.pieces.At(p.launched)
		if x.at = l.carry(len(x.frame)); x.opens {
			x.at += p.back.lane.transit() + l.transit() // the rest of the handshake
		}
		n.landsBy = max(n.landsBy, x.at)
		if p.launched++; p.launched == 1 {
			n.agenda.set(&p.alarm, x.at)
		}
		if next := l.freeAt - l.timeFor(leastQueue/2); next > n.agenda.now {
			n.agenda.set(&p.feeder, next)
		}
	}
}

// wake lets a pipe that was held go on.
func (p *pipe) wake() {
	if n := p.lane.net; p.launched > 0 && !p.due.Waiting() {
		n.agenda.set(&p.alarm, max(p.pieces.At(0).at, n.agenda.now+p.lane.Lag))
		n.landsBy = max(n.landsBy, p.due.At)
	}
}

// deliver hands over the first piece, unless the pipe is held.
func (p *pipe) deliver() {
	c, n := p.conn, p.lane.net
	if p.launched == 0 || c.member.cuts > 0 || c.member.process.suspended > 0 {
		return
	}
	if p == &c.up && p.to != nil && c.server.process.postpones(&p.alarm) {
		return
	}
	x := p.pieces.Pop()
	p.size -= len(x.frame)
	if p.launched--; p.launched > 0 {
		n.agenda.set(&p.alarm, p.pieces.At(0).at)
	}
	switch {
	case p.deaf:
	case p.silentFrom != 0 && n.agenda.now > p.silentFrom:
		p.deaf = true
	case x.opens && c.server.stopped():
		p.deaf = true
		p.back.end(errRefused)
	case x.opens:
		p.to = c.server.rooms.Accept(p.back)
	case x.err != nil:
		if p.deaf = true; p.to != nil {
			p.to.Broken(x.err)
		}
	default:
		if p == &p.conn.down && len(x.frame) > 0 && x.frame[0] != wire.FrameNodes {
			p.conn.knocking = x.frame[0] == wire.FrameKnocking
		}
		p.to.FromStream(x.frame)
	}
	if x.frame != nil {
		clear(x.frame) // it was only lent
		n.frames = append(n.frames, x.frame)
	}
}

func (n *Network) spareFrame() []byte {
	last := len(n.frames) - 1
	if last < 0 {
		return nil
	}
	frame := n.frames[last]
	n.frames = n.frames[:last]
	return frame[:0]
}
