package hosting

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"time"

	"github.com/warren/warren/internal/host"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/schema"
	"github.com/warren/warren/internal/wire"
)

// helloPatience is how long a connection may take to say what it wants.
const helloPatience = 10 * time.Second

// A conn is a stream, and once admitted, a host's connection.
type conn struct {
	rooms   *Rooms
	stream  path.Stream
	entropy host.Entropy
	timeout path.Timer
	asked   bool // its first frame has come

	// These are written under both the room's lock and Rooms.mu.
	room   *room
	hosted *host.Conn
	addr   netip.AddrPort
}

// Accept takes a new stream, and returns the handler for what comes on it.
func (rs *Rooms) Accept(s path.Stream) path.StreamHandler {
	c := &conn{rooms: rs, stream: s}
	c.timeout = rs.config.Clock.NewTimer(c.Close)
	c.timeout.Reset(helloPatience)

	rs.mu.Lock()
	err := binary.Read(rs.config.Random, binary.BigEndian, &c.entropy)
	usable := err == nil && !rs.closed && rs.conns[c.id()] == nil
	if usable {
		rs.conns[c.id()] = c
	}
	rs.mu.Unlock()
	if !usable {
		c.asked = true
		c.Close()
	}
	return c
}

func (c *conn) id() uint64 { return c.entropy.Keys.Conn }

// FromStream implements path.StreamHandler.
func (c *conn) FromStream(frame []byte) {
	if r := c.room; r != nil {
		r.mu.Lock()
		now := r.now()
		if !r.over() {
			r.host.FromStream(now, c.hosted, frame)
		}
		r.finish(now)
		return
	}
	if c.asked {
		return
	}
	c.asked = true
	c.timeout.Stop()
	if err := c.join(frame); err != nil {
		c.rooms.config.Logger.Debug("join refused", "error", err)
		c.stream.Send(wire.MarshalEnd(err))
	}
	if c.room == nil {
		c.Close()
	}
}

func (c *conn) join(frame []byte) error {
	hello, err := wire.ParseHello(frame)
	if err != nil {
		c.rooms.drop(wire.DropMalformed)
		return err
	}
	if redirect := c.rooms.config.Redirect; redirect != nil {
		if url := redirect(hello.Room); url != "" {
			c.stream.Send(wire.MarshalRedirect(url))
			return nil
		}
	}
	var definitions *schema.Schema
	if hello.Member == 0 {
		if definitions, err = schema.Parse(hello.Schema); err != nil {
			return err
		}
	}
	if err = c.admit(&hello, definitions); hello.Member != 0 && errors.Is(err, errStopping) {
		return nil // with no answer, a member tries again
	}
	return err
}

func (c *conn) admit(hello *wire.Hello, definitions *schema.Schema) error {
	r, err := c.rooms.enter(hello.Room)
	if err != nil {
		return err
	}
	err = r.open(hello, definitions)
	r.mu.Lock()
	now := r.now()
	if r.visitors--; err == nil && r.over() {
		err = errStopping
	}
	if err == nil {
		var hosted *host.Conn
		if hosted, err = r.host.Admit(now, hello, definitions, c, c.entropy); err == nil {
			c.rooms.mu.Lock()
			c.room, c.hosted = r, hosted
			c.rooms.mu.Unlock()
		}
	}
	r.finish(now)
	return err
}

// Broken implements path.StreamHandler.
func (c *conn) Broken(error) {
	if r := c.room; r != nil {
		r.mu.Lock()
		r.host.Broken(c.hosted)
		r.finish(r.now())
	}
	c.Close()
}

func (c *conn) fromDatagram(p path.Packet) {
	r, rs := c.room, c.rooms
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over() {
		return
	}
	r.host.FromDatagram(r.now(), c.hosted, p.From, p.Data)
	if !r.touched {
		r.touched, rs.touched = true, append(rs.touched, r)
	}
	if addr := c.hosted.Addr(); addr != c.addr {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		c.forgetAddr()
		if c.addr = addr; rs.conns[c.id()] == c {
			rs.byAddr[addr] = c
		}
	}
}

func (c *conn) forgetAddr() {
	if c.rooms.byAddr[c.addr] == c {
		delete(c.rooms.byAddr, c.addr)
	}
}

// Stream implements host.Paths.
func (c *conn) Stream(frame []byte) { c.stream.Send(frame) }

// Datagram implements host.Paths.
func (c *conn) Datagram(to netip.AddrPort, datagram []byte) {
	if c.room.batch == nil {
		c.room.batch = c.rooms.config.NewBatch()
	}
	c.room.batch.Add(to, datagram)
}

// Close implements host.Paths.
func (c *conn) Close() {
	rs := c.rooms
	rs.mu.Lock()
	if rs.conns[c.id()] == c {
		delete(rs.conns, c.id())
	}
	c.forgetAddr()
	rs.mu.Unlock()
	c.timeout.Stop()
	c.stream.Close()
}
