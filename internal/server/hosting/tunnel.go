package hosting

import (
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
)

// Each master's connection is a tunnel in its process's. So it costs no socket, needs no key of its own, and meets no limit on addresses.

// tunnels are a process's. The lock may be taken with a room's held.
type tunnels struct {
	mu   sync.Mutex
	open map[uint64]*conn
	last uint64
}

// A tunnel is a path.Stream.
type tunnel struct {
	process *process
	number  uint64
}

var tunnelBuffers = sync.Pool{New: func() any { return new([wire.MaxTunnel]byte) }}

func (t tunnel) Send(frame []byte) {
	buf, _ := tunnelBuffers.Get().(*[wire.MaxTunnel]byte)
	defer tunnelBuffers.Put(buf)
	t.process.conn.stream.Send(wire.AppendTunnel(buf[:0], t.number, frame))
}

func (t tunnel) Close() {
	ts := &t.process.tunnels
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.open[t.number] != nil {
		delete(ts.open, t.number)
		t.Send(nil)
	}
}

func (p *process) fromTunnel(number uint64, frame []byte) {
	ts := &p.tunnels
	ts.mu.Lock()
	c, fresh := ts.open[number], number > ts.last && len(frame) > 0
	ts.last = max(ts.last, number)
	ts.mu.Unlock()
	if fresh {
		c = p.conn.rooms.accept(tunnel{p, number}, p)
		ts.mu.Lock()
		if ts.open == nil {
			ts.open = map[uint64]*conn{}
		}
		ts.open[number] = c
		ts.mu.Unlock()
	}
	switch {
	case c == nil:
	case len(frame) == 0:
		c.Broken(io.EOF)
	default:
		c.FromStream(frame)
	}
}

func (p *process) breakTunnels(err error) {
	ts := &p.tunnels
	ts.mu.Lock()
	open := maps.Clone(ts.open)
	ts.mu.Unlock()
	for _, number := range slices.Sorted(maps.Keys(open)) {
		open[number].Broken(err)
	}
}

// joinAsMaster takes the Hello in a tunnel. The process's other masters wait meanwhile, so it loads no room and asks no
// other node: one that comes back after a restart tries each of its process's connections in turn.
func (c *conn) joinAsMaster(frame []byte) error {
	hello, err := wire.ParseHello(frame)
	if err != nil {
		c.rooms.drop(wire.DropMalformed)
		return err
	}
	p := c.tunnelOf
	v := host.Visitor{Hello: wire.Hello{Room: hello.Room, Post: hello.Post, Member: hello.Member, Secret: hello.Secret}, Process: p.id}
	if hello.Member == 0 {
		err = wire.Errorf(wire.ErrGone, "room %q is no longer hosted here", v.Room)
	} else {
		err = wire.Errorf(journal.ErrUnavailable, "room %q is not hosted here", v.Room)
	}
	if r := c.rooms.lookUp(wire.Key(p.definitions.schema.Name, v.Room)); r != nil {
		r.do(func(now time.Duration) {
			if r.stage == running && r.host != nil && p.serves(r.host.Schema) {
				err = c.askHost(r, now, &v)
			}
		})
	}
	return err
}
