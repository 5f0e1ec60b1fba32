package serve

import (
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

const (
	// redialAfter so long without an answer, a connection is given up for a new one.
	redialAfter = 4 * time.Second
	// A server that has refused the process is left alone for refusedFor. Any other is tried at each beat, since its masters' seats do not wait.
	refusedFor = time.Second
	// joinsAtOnce keeps a flood of offers from crowding out the masters that share their connection.
	joinsAtOnce = 64
)

var errNoTrunk = errors.New("the serving process has no connection to a server")

// A trunk is the process's connection to one server, made again whenever it breaks. It is guarded by the process's lock.
type trunk struct {
	process  *Process
	url      string
	unlisted bool // it is not one of the cluster's nodes

	conn     *connection // nil between two
	answered bool
	heardAt  time.Duration
	offers   uint64
	tunnels  map[uint64]*tunnel
	last     uint64
	buf      []byte

	retryAt time.Duration
	// These say what has been logged since it last answered.
	toldLost, toldRefused bool
}

// A connection is a path.Conn and its handler. Once it is not its trunk's, what comes from it is ignored.
type connection struct {
	path.Conn
	trunk *trunk
	// taken are its offers whose zones have yet to be joined. Those beyond joinsAtOnce are queued.
	taken  map[wire.Offer]bool
	queued []*Zone
}

func (t *trunk) beat(now time.Duration) {
	p := t.process
	switch {
	case t.conn != nil && now-t.heardAt > redialAfter:
		t.fail(now, errors.New("the server does not answer"))
		return
	case t.conn == nil && now < t.retryAt:
		return
	case t.conn == nil:
		t.conn, t.heardAt, t.offers, t.tunnels = &connection{trunk: t, taken: map[wire.Offer]bool{}}, now, 0, map[uint64]*tunnel{}
		t.conn.Conn = p.env.Dial(t.url, t.conn)
		t.conn.Send(p.hello)
	}
	t.report()
}

func (t *trunk) report() {
	t.conn.Send(wire.Load{Zones: len(t.process.zones), Free: t.process.free(), Offers: t.offers}.Marshal())
}

func (t *trunk) hangUp(err error) {
	if t.conn == nil {
		return
	}
	t.conn.Close()
	for _, z := range t.conn.queued {
		delete(t.process.zones, z)
	}
	for _, number := range slices.Sorted(maps.Keys(t.tunnels)) {
		t.tunnels[number].breakSoon(errors.Join(errNoTrunk, err))
	}
	t.conn, t.answered, t.tunnels = nil, false, nil
}

// fail ends the process only if it is refused before any server has had it, which no retry will mend.
func (t *trunk) fail(now time.Duration, err error) {
	p := t.process
	warn := func(told *bool, what string) {
		if !*told {
			*told = true
			p.options.Logger.Warn("warren: a serving process "+what+" its server, and keeps trying", "url", wire.Redact(t.url), "error", err)
		}
	}
	switch _, refused := errors.AsType[*wire.Error](err); {
	case refused && !p.accepted:
		p.end(err)
	case refused:
		t.retryAt = now + refusedFor
		warn(&t.toldRefused, "is refused by")
	case !t.unlisted:
		warn(&t.toldLost, "cannot reach")
	}
	t.hangUp(err)
}

func (c *connection) FromDatagram([]byte) {}

func (c *connection) Broken(err error) {
	c.do(func(now time.Duration) { c.trunk.fail(now, err) })
}

func (c *connection) do(work func(now time.Duration)) {
	c.trunk.process.do(func(now time.Duration) {
		if c.trunk.conn == c {
			work(now)
		}
	})
}

// FromStream calls rooms only once it has let go of the lock.
func (c *connection) FromStream(frame []byte) {
	var to *tunnel
	var offered *Zone
	t := c.trunk
	c.do(func(now time.Duration) {
		switch t.heardAt = now; frame[0] {
		case wire.FrameTunnel:
			var number uint64
			if number, frame = wire.ParseTunnel(frame); len(frame) > 0 {
				to = t.tunnels[number]
			} else if closed := t.tunnels[number]; closed != nil {
				delete(t.tunnels, number)
				closed.breakSoon(io.EOF)
			}
		case wire.FrameIdle:
			t.answered, t.process.accepted, t.toldLost, t.toldRefused = true, true, false, false
		case wire.FrameOffer:
			offered = t.takeOffer(frame)
		case wire.FrameNodes:
			nodes, _ := wire.ParseNodes(frame) // as far as it can be read
			t.process.learn(now, nodes)
		case wire.FrameEnd:
			t.fail(now, wire.ParseEnd(frame))
		}
	})
	if to != nil {
		to.handler.FromStream(frame)
	} else if offered != nil {
		offered.join()
	}
}

// takeOffer returns a zone to join, or nil. A server repeats an offer that is slow to be taken up, and
// to join again would make all slower still.
func (t *trunk) takeOffer(frame []byte) (z *Zone) {
	t.offers++
	offer, err := wire.ParseOffer(frame)
	p, c := t.process, t.conn
	if c.taken[offer] {
		return nil
	}
	if err == nil && p.free() > 0 {
		z = &Zone{process: p, offer: offer, offeredBy: c, trunk: t, seed: p.random.Uint64()}
		p.zones[z], c.taken[offer] = struct{}{}, true
		if len(c.taken) > joinsAtOnce {
			z, c.queued = nil, append(c.queued, z)
		}
	}
	t.report()
	return z
}

// joinNext follows the end of an offer's join, whatever its outcome.
func (c *connection) joinNext(ended wire.Offer) {
	var next *Zone
	c.do(func(time.Duration) {
		if delete(c.taken, ended); len(c.queued) > 0 {
			next = c.queued[0]
			c.queued = slices.Delete(c.queued, 0, 1)
		}
	})
	if next != nil {
		next.join()
	}
}

// A tunnel is one master's connection, inside a trunk's.
type tunnel struct {
	trunk   *trunk
	number  uint64
	handler path.Handler
}

// dial is a zone's path.Dialer. It begins with the trunk that offered the zone. A room
// that has moved is on some other node, so each later call tries the next trunk that works.
func (z *Zone) dial(_ string, h path.Handler) path.Conn {
	p := z.process
	p.mu.Lock()
	defer p.mu.Unlock()
	after := slices.Index(p.trunks, z.trunk)
	if z.dialled {
		after++
	}
	z.dialled = true
	for i := range p.trunks {
		if t := p.trunks[(max(after, 0)+i)%len(p.trunks)]; t.conn != nil && t.answered {
			t.last++
			z.trunk, t.tunnels[t.last] = t, &tunnel{t, t.last, h}
			return t.tunnels[t.last]
		}
	}
	dead := &tunnel{trunk: z.trunk, handler: h}
	dead.breakSoon(errNoTrunk)
	return dead
}

// breakSoon tells the handler, whose lock cannot be taken here.
func (t *tunnel) breakSoon(err error) {
	t.trunk.process.env.Clock.NewTimer(func() { t.handler.Broken(err) }).Reset(0)
}

func (t *tunnel) Send(frame []byte) {
	p := t.trunk.process
	p.mu.Lock()
	defer p.mu.Unlock()
	if t.trunk.tunnels[t.number] != t {
		return
	}
	t.trunk.buf = wire.AppendTunnel(t.trunk.buf[:0], t.number, frame)
	if t.trunk.conn.Send(t.trunk.buf); len(frame) == 0 {
		delete(t.trunk.tunnels, t.number)
	}
}

func (t *tunnel) SendDatagram([]byte) {}

func (t *tunnel) Close() { t.Send(nil) }
