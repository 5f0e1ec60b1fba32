package hosting

import (
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/path"
)

// A conn is a stream, and once admitted, a host's connection.
type conn struct {
	rooms   *Rooms
	stream  path.Stream
	entropy host.Entropy
	timeout path.Timer
	asked   bool // its first frame has come
	// A serving process has one connection that is serving, and a tunnel in it for each of its masters.
	serving, tunnelOf *process
	waiter            *waiter // if it has come with a group; it belongs to the stream's goroutine

	// These are written under both the room's lock and Rooms.mu.
	room   *room
	hosted *host.Conn
	addr   netip.AddrPort
}

// Accept takes a new stream, and returns the handler for what comes on it.
func (rs *Rooms) Accept(s path.Stream) path.StreamHandler { return rs.accept(s, nil) }

func (rs *Rooms) accept(s path.Stream, tunnelOf *process) *conn {
	c := &conn{rooms: rs, stream: s, tunnelOf: tunnelOf}
	c.timeout = rs.config.Clock.NewTimer(c.timedOut)
	c.timeout.Reset(rs.config.Limits.HelloTime)

	rs.mu.Lock()
	err := readEntropy(rs.config.Random, &c.entropy)
	usable := err == nil && !rs.closed && rs.conns[c.id()] == nil
	if usable {
		rs.conns[c.id()] = c
	}
	rs.mu.Unlock()
	if !usable {
		c.asked = true
		c.tellNodes()
		c.Close()
	}
	return c
}

// readEntropy fills e field by field, as binary.Read would add 14 kB to a browser's download.
func readEntropy(random io.Reader, e *host.Entropy) error {
	var b [8 + 3*16]byte
	_, err := io.ReadFull(random, b[:])
	e.Keys = wire.Keys{Conn: binary.BigEndian.Uint64(b[:]), Up: [16]byte(b[8:]), Down: [16]byte(b[24:])}
	e.Proof = wire.Secret(b[40:])
	return err
}

func (c *conn) id() uint64 { return c.entropy.Keys.Conn }

// timedOut sends Later, since a member on a bad network must not lose its seat to this.
func (c *conn) timedOut() {
	config := &c.rooms.config
	c.rooms.mu.RLock()
	serving := c.serving
	c.rooms.mu.RUnlock()
	if serving != nil {
		config.Logger.Warn("a serving process has gone silent", "game", serving.definitions.schema.Name, "from", path.SourceOf(c.stream).Addr)
		c.Close()
		return
	}
	c.stream.Send(wire.MarshalLater("no request came within the server's limit of " + config.Limits.HelloTime.String() + " (" + wire.LimitAdmissionTime + ")"))
	config.Refused(wire.LimitAdmissionTime)
	c.Close()
}

// FromStream implements path.StreamHandler.
func (c *conn) FromStream(frame []byte) {
	switch r := c.room; {
	case c.serving != nil:
		c.serving.fromStream(frame)
	case r != nil && len(frame) > wire.MaxFrame:
		c.rooms.drop(wire.DropMalformed)
	case r != nil:
		r.doForStream(func(now time.Duration) {
			if r.stage == running {
				r.host.FromStream(now, c.hosted, frame)
			}
		})
	}
	if c.asked {
		return
	}
	c.asked = true
	c.timeout.Stop()
	if err := c.answer(frame); errors.Is(err, errGathering) {
		return
	} else if err != nil {
		c.refuse(err)
	}
	if c.room == nil && c.serving == nil {
		c.Close()
	}
}

var errFault = wire.Errorf(wire.ErrRefused, "the request has met a fault in the server")

// answer deals with a connection's first frame.
func (c *conn) answer(frame []byte) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.rooms.logPanic("", cause)
			err = errFault
		}
	}()
	switch {
	case c.tunnelOf != nil:
		return c.joinAsMaster(frame)
	case len(frame) > 0 && frame[0] == wire.FrameQuery:
		return c.list(frame)
	case len(frame) > 0 && frame[0] == wire.FrameServe:
		return c.serve(frame)
	}
	return c.join(frame)
}

func (c *conn) refuse(err error) {
	var away *redirect
	switch {
	case errors.As(err, &away):
		c.stream.Send(away.Marshal())
	case errors.Is(err, journal.ErrUnavailable):
		c.stream.Send(wire.MarshalLater(wire.Text(err)))
	default:
		c.rooms.config.Logger.Debug("request refused", "error", err)
		c.stream.Send(wire.MarshalEnd(err))
	}
}

func (c *conn) tellNodes() {
	c.rooms.mu.RLock()
	defer c.rooms.mu.RUnlock()
	if c.rooms.nodes != nil && c.tunnelOf == nil {
		c.stream.Send(c.rooms.nodes)
	}
}

// Broken implements path.StreamHandler.
func (c *conn) Broken(err error) {
	if host.Serves && c.waiter != nil {
		c.rooms.groups.remove(c.waiter)
	}
	if c.serving != nil {
		c.serving.breakTunnels(err)
	}
	if r := c.room; r != nil {
		r.do(func(time.Duration) {
			if r.stage < abandoned {
				r.host.Broken(c.hosted)
			}
		})
	}
	c.Close()
}

// fromDatagram needs the room's lock.
func (c *conn) fromDatagram(p path.Packet) {
	r, rs := c.room, c.rooms
	if r.stage != running {
		return
	}
	if !r.touched {
		r.touched, rs.touched = true, append(rs.touched, r)
	}
	r.contain(func() { r.host.FromDatagram(r.now(), c.hosted, p.From, p.Data) })
	if addr := c.hosted.Addr(); addr != c.addr {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		c.forgetAddr()
		if c.addr = addr; rs.conns[c.id()] == c {
			rs.byAddr[addr] = c
		}
	}
}

// attach makes it one of a room's connections. The caller holds that room's lock.
func (c *conn) attach(r *room, hosted *host.Conn) {
	rs := c.rooms
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if c.room, c.hosted = r, hosted; rs.conns[c.id()] == c { // or else it has been closed
		r.conns[c] = struct{}{}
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

// Memory implements host.Paths.
func (c *conn) Memory() int { return path.MemoryOf(c.stream) }

// Close implements host.Paths.
func (c *conn) Close() {
	rs := c.rooms
	rs.mu.Lock()
	if rs.conns[c.id()] == c {
		delete(rs.conns, c.id())
	}
	if c.room != nil {
		delete(c.room.conns, c)
	}
	c.forgetAddr()
	serving := c.serving
	rs.mu.Unlock()
	if serving != nil {
		serving.end()
	}
	c.timeout.Stop()
	c.stream.Close()
}
