package virtual

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

// A Member is one player's machine, and its ways to the server and to the others.
type Member struct {
	Up, Down Lane
	// Loading stops the member's Updates, while the library beneath them goes on.
	Loading bool
	// Source is where servers take its streams to come from. The zero Source is their own machine.
	Source path.Source
	// Meanwhile, if set, runs once its Join has dialled.
	Meanwhile func()
	// Dials are its attempts at direct connections so far, offers and answers alike.
	Dials []path.DirectOptions

	net        *Network
	process    process
	room       *warren.Room // nil until Join has returned
	client     *client.Room
	simulated  time.Duration // the most that JoinOptions.Simulate adds each way
	conns      []*conn
	cuts       int
	err        error
	duringPlay bool

	direct   bool // it is in a mesh, and not RelayOnly
	channels []*channel
	lanes    map[*Member]*Lane
	peerCuts int
	home     int // counts its changes of address
}

// NewMember returns a machine that has joined nothing yet.
func (n *Network) NewMember() *Member {
	m := &Member{net: n, process: n.newProcess(), lanes: map[*Member]*Lane{}}
	m.Up, m.Down = Lane{Conditions: n.conditions, net: n}, Lane{Conditions: n.conditions, net: n}
	n.members = append(n.members, m)
	return m
}

// Join joins a room on the first server. It runs the network, without frames,
// until the others who are in reach have heard of the newcomer.
func (m *Member) Join(g *warren.Game, o warren.JoinOptions) (*warren.Room, error) {
	return m.JoinAt(m.net.Server().url, g, o)
}

// JoinDuringPlay is Join while the others' frames go on. They may not have heard of the newcomer when it returns.
func (m *Member) JoinDuringPlay(g *warren.Game, o warren.JoinOptions) (*warren.Room, error) {
	m.duringPlay = true
	defer func() { m.duringPlay = false }()
	return m.Join(g, o)
}

// LeaveDuringPlay leaves the room while the others' frames go on.
func (m *Member) LeaveDuringPlay() error {
	m.duringPlay, m.Loading = true, true
	defer func() { m.duringPlay, m.Loading = false, false }()
	return m.room.Leave()
}

// JoinAt is Join for any URL.
func (m *Member) JoinAt(url string, g *warren.Game, o warren.JoinOptions) (*warren.Room, error) {
	n := m.net
	ctx := client.WithEnv(context.Background(), m.Env())
	if m.room, m.err = warren.Join(ctx, url, g, o); m.err != nil {
		return nil, m.err
	}
	n.byRoom[m.room] = m
	m.Seat(client.Of(m.room), wire.Conditions(o.Simulate))
	if !m.duringPlay {
		n.introduce(m)
	}
	return m.room, nil
}

// JoinTogether makes a new member for each of the options, and has them all dial in one instant.
func (n *Network) JoinTogether(g *warren.Game, options ...warren.JoinOptions) (rooms []*warren.Room, err error) {
	if len(options) == 0 {
		return nil, nil
	}
	m := n.NewMember()
	m.Meanwhile = func() { rooms, err = n.JoinTogether(g, options[1:]...) }
	first, firstErr := m.Join(g, options[0])
	if err = errors.Join(firstErr, err); err != nil {
		return nil, err
	}
	for _, r := range rooms {
		n.introduce(n.byRoom[r]) // to the first, which was still joining
	}
	return append([]*warren.Room{first}, rooms...), nil
}

func (m *Member) roomKey() string { return wire.Key(m.client.Schema.Name, m.client.Name) }

// Client is the untyped room beneath the member's, once Join has returned.
func (m *Member) Client() *client.Room { return m.client }

// hasHeard reports whether the ledger's record of an epoch has reached the member.
func (m *Member) hasHeard(epoch wire.Epoch) bool {
	return m.client.Err() != nil || m.client.LedgerEpoch() >= epoch
}

// Env is the member's world, for a test that joins through package client and calls Update itself.
func (m *Member) Env() client.Env {
	return client.Env{
		Clock: &m.process, Dial: m.Dial, DialDirect: m.DialDirect, Seed: m.net.random.Uint64(), Wait: m.wait, Audit: m.net.audit,
	}
}

// audit fails the test for the first step function that has given two results for one input.
func (n *Network) audit(err error) {
	if !n.audited {
		n.audited = true
		n.t.Errorf("warrentest: %v", err)
	}
}

// wait is how Join and Leave block: by running the network, without frames unless a moderator must answer.
func (m *Member) wait(_ context.Context, done <-chan struct{}) error {
	if f := m.Meanwhile; f != nil {
		m.Meanwhile = nil
		f()
	}
	for end := m.net.agenda.now + patience; ; {
		select {
		case <-done:
			return nil
		default:
		}
		if m.process.suspended > 0 {
			return errors.New("the member is frozen")
		}
		if (m.duringPlay || m.Knocks()) && m.net.agenda.now < end {
			m.net.frame()
			continue
		}
		m.net.Pulse()
		if !m.net.step(end) {
			return fmt.Errorf("no answer in %v of virtual time", patience)
		}
	}
}

// Knocks reports whether the member's Join waits for a moderator's answer.
func (m *Member) Knocks() bool { return slices.ContainsFunc(m.conns, (*conn).knocks) }

// Err is why the room is over for this member, once an Update has said so.
func (m *Member) Err() error { return m.err }

// Cut blocks both paths to the server: datagrams are lost, and streams are held.
// Direct paths go on.
func (m *Member) Cut() (heal func()) {
	m.cuts++
	return sync.OnceFunc(func() {
		m.cuts--
		m.wake()
	})
}

// Freeze suspends the member's process, whose connections stay open.
func (m *Member) Freeze() (thaw func()) {
	m.process.suspended++
	return sync.OnceFunc(func() {
		m.process.resume()
		m.wake()
	})
}

// Crash ends the member. Nobody is told, and its connections fall silent.
func (m *Member) Crash() {
	for _, c := range m.conns {
		c.up.ended, c.down.deaf = true, true
		c.up.silentFrom = max(m.net.agenda.now, m.Up.freeAt) + m.Up.Lag + m.Up.Jitter
	}
	m.peerCuts++
	m.client.Abort()
	m.err = warren.ErrClosed
}

// BreakStream resets the member's connection, as a proxy that restarts would.
func (m *Member) BreakStream() {
	for _, c := range m.conns {
		c.reset()
	}
}

// ChangeAddress makes the member's datagrams come from a new address, as a NAT
// may. Those sent to the old one are lost, and its direct connections fall silent.
func (m *Member) ChangeAddress() {
	m.home++
	for _, c := range m.conns {
		c.bind()
	}
}

// InjectFrame slips a frame into the member's stream, towards the server or from it.
func (m *Member) InjectFrame(up bool, frame []byte) {
	if c := m.conns[len(m.conns)-1]; up {
		c.up.Send(frame)
	} else {
		c.down.Send(frame)
	}
}

// InjectDatagram sends a datagram from the member's address, or to it.
func (m *Member) InjectDatagram(up bool, datagram []byte) {
	m.net.launch(m.conns[len(m.conns)-1], up, datagram)
}

func (m *Member) wake() {
	for _, c := range m.conns {
		c.up.wake()
		c.down.wake()
	}
}

// Pulse keeps the other games from counting as idle while one member's call
// blocks, as it would not on machines of their own.
func (n *Network) Pulse() {
	if n.agenda.now-n.pulsedAt < time.Second/4 {
		return
	}
	n.pulsedAt = n.agenda.now
	for _, m := range n.members {
		if m.running() && !m.Loading {
			m.client.Pulse()
		}
	}
}
