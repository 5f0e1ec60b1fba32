// Package warrentest plays whole rooms inside a test, on a faulty network and a
// virtual clock.
//
// The server and the members are the real ones, but no socket is opened and no
// goroutine started. Time passes only inside a Network's methods and Room.Leave,
// as fast as the machine allows, and the same seed and the same calls always
// play out alike.
package warrentest

import (
	"sync"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// Options describe each hop, in each direction: between a member and the server,
// and between two members of a mesh who connect directly. The zero Options are a perfect network.
//
// Datagrams suffer all of it. The WebSocket on which a member starts keeps its
// frames in order, so a loss there is a delay.
type Options struct {
	// Seed decides every chance.
	Seed uint64
	// A packet takes from Lag to Lag+Jitter, so jitter also reorders.
	Lag, Jitter time.Duration
	// Loss and Duplicate are the chances, from 0 to 1, that a packet is lost or doubled.
	Loss, Duplicate float64
	// BytesPerSecond caps each hop's traffic, headers included; zero is no cap. What
	// exceeds it waits in a short queue, and is lost when that is full.
	BytesPerSecond int
}

// A Network is one server and the members who have joined its rooms. It and
// those rooms belong to one goroutine at a time.
//
// Faults may overlap: each lasts until its own function is called, and calling
// that again does nothing.
type Network virtual.Network

func (n *Network) inner() *virtual.Network { return (*virtual.Network)(n) }

// New returns a network with a running server. It needs no closing.
func New(t testing.TB, o Options) *Network {
	t.Helper()
	return (*Network)(virtual.New(t, virtual.Options{
		Seed: o.Seed,
		Conditions: virtual.Conditions{
			Lag: o.Lag, Jitter: o.Jitter, Loss: o.Loss, Duplicate: o.Duplicate, BytesPerSecond: o.BytesPerSecond,
		},
	}))
}

// Join is TryJoin, but fails the test on an error.
func (n *Network) Join(g *warren.Game, o warren.JoinOptions) *warren.Room {
	t := n.inner().T()
	t.Helper()
	room, err := n.TryJoin(g, o)
	if err != nil {
		t.Fatalf("warrentest: joining room %q: %v", o.Room, err)
	}
	return room
}

// TryJoin joins a room as a new member, with warren.Join. When it returns, the
// members who are in reach will see the newcomer in their next Update.
//
// In a mesh it starts on the relay, and connects directly as time passes, unless
// it is RelayOnly, or the room has labels and it is not Direct.
//
// Time passes meanwhile, as it does in Room.Leave, but no frame runs. Handlers
// added next therefore miss nothing, and both may be called from a handler or
// an OnFrame function. Frames do run while a Moderated room's knock waits for its answer.
func (n *Network) TryJoin(g *warren.Game, o warren.JoinOptions) (*warren.Room, error) {
	return n.inner().NewMember().Join(g, o)
}

// Serve makes g a trusted game, and starts a process that serves it with f, as warren.Serve does. That stands beside the
// server, with no lag or loss. Its masters run as time passes, also during a Join. Call it again for a second process.
//
// After crash, the process's zones go to another, or wait for one.
func (n *Network) Serve(g *warren.Game, f warren.MasterFunc) (crash func()) {
	n.inner().T().Helper()
	return n.ServeWith(g, warren.ServeOptions{}, f)
}

// ServeWith is Serve with options, such as the Settings of the game's rooms.
func (n *Network) ServeWith(g *warren.Game, o warren.ServeOptions, f warren.MasterFunc) (crash func()) {
	v := n.inner()
	v.T().Helper()
	s, err := v.Serve(g, o, f)
	if err != nil {
		v.T().Fatalf("warrentest: Serve: %v", err)
	}
	return sync.OnceFunc(s.Crash)
}

// Cut blocks the way between a and b, where nil stands for the server.
//
// A cut between two members blocks their direct path, so the server relays them.
// A member cut from the server loses its datagrams, and its WebSocket stalls,
// but in a mesh it plays on with those whom it reaches directly. To take it off
// the network, cut it from each of them too.
func (n *Network) Cut(a, b *warren.Room) (heal func()) {
	v := n.inner()
	v.T().Helper()
	switch {
	case a == b:
		v.T().Fatalf("warrentest: Cut needs two different ends: two rooms, or a room and nil for the server")
	case a == nil:
		return v.Member(b).Cut()
	case b == nil:
		return v.Member(a).Cut()
	}
	there, back := v.Member(a).CutTo(v.Member(b)), v.Member(b).CutTo(v.Member(a))
	return func() { there(); back() }
}

// Freeze suspends a member as a debugger would: its connection stays open, but
// it gets no Update, sends nothing and answers nothing. OnFrame functions still
// run, and should leave its room alone.
func (n *Network) Freeze(r *warren.Room) (thaw func()) {
	n.inner().T().Helper()
	return n.inner().Member(r).Freeze()
}

// StopServer kills the server. Direct paths go on. On restart it brings its rooms
// back from what it had stored, as "warren serve" does.
func (n *Network) StopServer() (restart func()) { return n.inner().Server().Stop() }

// OnFrame adds the game's own step. It runs once a frame, after every room's
// Update and after the functions added before it.
func (n *Network) OnFrame(f func()) {
	if t := n.inner().T(); f == nil {
		t.Helper()
		t.Fatalf("warrentest: OnFrame needs a function, not nil")
	}
	n.inner().OnFrame(f)
}

// Run lets d of virtual time pass, at 60 frames a second. A frame updates every
// room in the order of joining. A room whose Update fails is left out from then
// on; call its Update to learn why.
func (n *Network) Run(d time.Duration) {
	n.inner().T().Helper()
	n.inner().Run(d)
}

// Settle runs frames until nothing but keepalives is in flight: whatever can
// arrive has arrived, its handlers have run, and Smooth has come to rest. Members
// who are cut from the server, frozen or crashed have gone Away, and the rest are
// back. Handovers that are due have been made. Each pair in a mesh that can
// connect directly has done so, which after a long cut may take a virtual
// minute, and each pair that cannot is relayed.
//
// If play has not stopped after ten virtual minutes, Settle fails the test.
func (n *Network) Settle() {
	n.inner().T().Helper()
	n.inner().Settle()
}

// Crash ends a member at once, telling nobody. Its Update then returns ErrClosed.
func (n *Network) Crash(r *warren.Room) {
	n.inner().T().Helper()
	n.inner().Member(r).Crash()
}
