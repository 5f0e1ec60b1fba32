// Package virtual runs real servers and members on a clock and a network that
// exist only in memory.
//
// Everything happens on the caller's goroutine, in an order that depends on the
// seed alone. Package warrentest is its public face; the finer faults here are
// for Warren's own tests.
package virtual

import (
	"errors"
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// Frame is the time between Updates.
	Frame = time.Second / 60
	// patience bounds every wait. The largest event crosses a link of 10 kB/s within it.
	patience = 10 * time.Minute
	// maxInstant alarms without time passing can only be a timer that keeps setting itself.
	maxInstant = 1 << 22
)

// Options describe a Network.
type Options struct {
	Seed       uint64
	Conditions               // of every new lane
	SeatTime   time.Duration // the first server's; zero is the default
	ICEServers []string      // that every server names
	// StoreLag is the longest that a store takes over a batch. One under way at a kill is kept or lost by chance.
	StoreLag time.Duration
	Keep     time.Duration // the operator's, as in store.Memory
}

// A Network is a server, its members and what lies between. It is not safe for concurrent use.
type Network struct {
	t          testing.TB
	agenda     agenda
	random     *rand.Rand
	conditions Conditions
	options    Options

	servers  []*Server
	members  []*Member
	byRoom   map[*warren.Room]*Member
	bySeat   map[seat]*Member
	sockets  map[netip.AddrPort]*conn
	lastIP   netip.Addr
	channels []*channel // all that were ever dialled

	steps             []func()
	frameAt, pulsedAt time.Duration
	inFrame, audited  bool
	instant           int           // alarms that have rung since time last passed
	landsBy           time.Duration // when all that has been sent will have arrived

	spare  []*datagram
	frames [][]byte
}

// A seat names a member among all the rooms.
type seat struct {
	room string
	id   wire.MemberID
}

// New returns a network with one server. Misuse fails t.
func New(t testing.TB, o Options) *Network {
	t.Helper()
	if err := o.Check(); err != nil {
		t.Fatalf("warrentest: Options: %v", err)
	}
	n := &Network{
		t: t, random: rand.New(rand.NewPCG(o.Seed, 0)), conditions: o.Conditions, options: o,
		byRoom: map[*warren.Room]*Member{}, bySeat: map[seat]*Member{}, sockets: map[netip.AddrPort]*conn{},
		lastIP: netip.AddrFrom4([4]byte{10}),
	}
	n.AddServer(o.SeatTime)
	return n
}

// T is the test that the network belongs to.
func (n *Network) T() testing.TB { return n.t }

// Now is the time since the network was made.
func (n *Network) Now() time.Duration { return n.agenda.now }

// Server is the first server.
func (n *Network) Server() *Server { return n.servers[0] }

// Member returns the machine that a room runs on.
func (n *Network) Member(r *warren.Room) *Member {
	m := n.byRoom[r]
	if m == nil {
		n.t.Helper()
		n.t.Fatalf("warrentest: the room is nil, or did not come from this Network's Join")
	}
	return m
}

// OnFrame adds a function that runs in every frame, after the Updates.
func (n *Network) OnFrame(f func()) { n.steps = append(n.steps, f) }

// Run lets d pass.
func (n *Network) Run(d time.Duration) {
	n.t.Helper()
	n.mustBeOutsideFrame("Run")
	if d < 0 {
		n.t.Fatalf("warrentest: Run(%v): time does not go back", d)
	}
	end := n.agenda.now + d
	for n.nextFrame() <= end {
		n.frame()
	}
	n.Advance(end)
}

func (n *Network) mustBeOutsideFrame(call string) {
	n.t.Helper()
	if n.inFrame {
		n.t.Fatalf("warrentest: %s was called from a handler or an OnFrame function; call it from the test itself", call)
	}
}

// nextFrame skips the frames that fell due while a Join or a Leave was blocking.
func (n *Network) nextFrame() time.Duration {
	if n.frameAt <= n.agenda.now {
		n.frameAt = n.agenda.now + Frame
	}
	return n.frameAt
}

// frame runs the network up to the next frame, and then the frame.
func (n *Network) frame() {
	for at := n.nextFrame(); n.step(at); {
	}
	n.play()
}

// play runs a frame. Inside another, as when a handler's Join knocks, only the rooms that are free are updated.
func (n *Network) play() {
	nested := n.inFrame
	n.inFrame = true
	defer func() { n.inFrame = nested }()
	// One who joins during the frame is beyond this range, and waits for the next.
	for _, m := range n.members {
		if m.running() && !m.Loading {
			if err := m.room.Update(); err != nil && !errors.Is(err, client.ErrNested) {
				m.err = err
			}
		}
	}
	for i := 0; i < len(n.steps) && !nested; i++ {
		n.steps[i]()
	}
}

func (n *Network) step(end time.Duration) bool {
	before := n.agenda.now
	rang := n.agenda.step(end)
	if n.instant++; n.agenda.now > before {
		n.instant = 0
	} else if n.instant > maxInstant {
		n.t.Fatalf("warrentest: at %v a timer rings again and again while no time passes; this is a bug in Warren", before)
	}
	return rang
}

func (n *Network) chance(p float64) bool { return p > 0 && n.random.Float64() < p }

func (n *Network) newProcess() process {
	return process{agenda: &n.agenda, origin: time.Duration(n.random.Int64N(int64(time.Hour)))}
}

func (n *Network) newAddr() netip.AddrPort {
	n.lastIP = n.lastIP.Next()
	return netip.AddrPortFrom(n.lastIP, 50000)
}
