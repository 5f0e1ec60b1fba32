// Package gateway lets browsers send datagrams to a server: it ends a WebRTC data
// channel for each, on the server's one UDP port.
//
// What a channel carries is sealed like any datagram, and comes and goes under an
// address of its own, so that nothing above need know of it. Probing the path and
// falling back to the stream are left to package route.
//
// The gateway is the lite end of ICE: it answers checks, and so need not know its public
// address. A page may not know it either, and Firefox takes no name in its place. It does take a
// name for a STUN server. So there a page asks STUN by name, and then has the gateway beckon it: one
// check comes back the same way, and the browser learns the address from that.
//
// A stream that asks for no channel costs the gateway a few words.
package gateway

import (
	"encoding/binary"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/stun/v4"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/binding"
)

const (
	// askEvery is half a browser's shortest wait between two attempts. Each costs a key pair.
	askEvery = 500 * time.Millisecond
	// maxBeckons for a channel allow for two families of address, and some loss.
	maxBeckons = 8
)

// Config is what a Gateway needs from the server.
type Config struct {
	// NewBatch sends from the UDP port.
	NewBatch func() path.Batch
	// Accept returns the handler of a stream.
	Accept func(path.Stream) path.StreamHandler
	// Datagrams borrows what is neither ICE nor DTLS, and what channels bring. It has one caller at a time.
	Datagrams func([]path.Packet)
}

// A Gateway stands between a server's listeners and its rooms. It is safe for concurrent use.
type Gateway struct {
	config     Config
	delivering sync.Mutex
	running    sync.WaitGroup
	askers     askers

	mu     sync.RWMutex
	last   uint64
	byUser map[string]*channel
	// byAddr has each channel under its alias, and under its browser's address once that is known.
	byAddr map[netip.AddrPort]*channel
}

// New returns a gateway with no channels.
func New(c Config) *Gateway {
	return &Gateway{config: c, byUser: map[string]*channel{}, byAddr: map[netip.AddrPort]*channel{}}
}

// Accept is Config.Accept, but answers the stream's requests for a channel once it has carried a Welcome.
func (g *Gateway) Accept(s path.Stream) path.StreamHandler {
	v := &visitor{Stream: s, gateway: g}
	v.handler = g.config.Accept(v)
	return v
}

// Receive takes what came to the port, but for plain STUN. It may reorder packets.
func (g *Gateway) Receive(packets []path.Packet) {
	rest := packets[:0]
	for _, p := range packets {
		switch {
		case p.From.Port() == 0: // only an alias may have it
		case p.Data[0] > lastDTLS || !g.take(p):
			rest = append(rest, p)
		}
	}
	g.deliver(rest)
}

// take reports whether a packet was for a channel.
func (g *Gateway) take(p path.Packet) bool {
	if binding.Is(p.Data) {
		_, asked := g.askers.find(p.From) // so this may be a browser's answer to being beckoned
		return g.answer(p) || asked
	}
	c := g.at(p.From)
	if c == nil || p.Data[0] < firstDTLS {
		return false
	}
	c.socket.put(p.Data)
	return true
}

func (g *Gateway) deliver(packets []path.Packet) {
	if len(packets) > 0 {
		g.delivering.Lock()
		defer g.delivering.Unlock()
		g.config.Datagrams(packets)
	}
}

// Send sends a datagram to a channel's alias, which has port 0. It never blocks.
func (g *Gateway) Send(alias netip.AddrPort, datagram []byte) {
	if c := g.at(alias); c != nil {
		c.send(datagram)
	}
}

// Asked notes that the port has answered a plain STUN request from an address.
func (g *Gateway) Asked(from netip.AddrPort) { g.askers.add(from) }

// Wait returns once every channel has ended. Each ends with its stream.
func (g *Gateway) Wait() { g.running.Wait() }

func (g *Gateway) at(addr netip.AddrPort) *channel {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return g.byAddr[addr]
}

// answer answers a check, if it has a channel's password.
func (g *Gateway) answer(p path.Packet) bool {
	check := stun.Message{Raw: p.Data}
	user, ok := userOf(&check)
	if !ok {
		return false
	}
	g.mu.RLock()
	c := g.byUser[user]
	g.mu.RUnlock()
	if c == nil {
		return false
	}
	answer, ok := c.login.answer(&check, p.From)
	if !ok || !g.pin(c, p.From) {
		return false
	}
	c.socket.write(answer)
	return true
}

// beckon sends a channel's browser the check that it asks for. That goes only to an
// address that has itself sent to the port, so no member can have the server try other hosts.
func (g *Gateway) beckon(c *channel, request []byte) {
	if c == nil || c.beckons == maxBeckons {
		return
	}
	page, at, ok := parseBeckon(request)
	if to, asked := g.askers.find(at); ok && asked {
		c.beckons++
		sendOne(g.config.NewBatch(), to, c.login.check(page))
	}
}

// pin ties a channel to the first address that checks it, and reports whether
// from is that one. DTLS then proves the address, so no member can turn its
// traffic on another host. A browser that moves asks for a new channel.
func (g *Gateway) pin(c *channel, from netip.AddrPort) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if c.socket == nil && g.byAddr[from] == nil && g.byUser[c.login.user] == c {
		c.socket = newSocket(from, g.config.NewBatch)
		g.byAddr[from] = c
		g.running.Go(func() {
			packets := []path.Packet{{From: c.alias}}
			c.run(func(datagram []byte) {
				packets[0].Data = datagram
				g.deliver(packets)
			})
			g.remove(c)
		})
	}
	return g.byAddr[from] == c
}

func (g *Gateway) add(c *channel) {
	g.askers.start()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.last++
	ip := [16]byte{0: 1} // 100::/64 is never routed
	binary.BigEndian.PutUint64(ip[8:], g.last)
	c.alias = netip.AddrPortFrom(netip.AddrFrom16(ip), 0)
	g.byUser[c.login.user], g.byAddr[c.alias] = c, c
}

// remove ends a channel. It may be called twice.
func (g *Gateway) remove(c *channel) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if c == nil || g.byUser[c.login.user] != c {
		return
	}
	delete(g.byUser, c.login.user)
	delete(g.byAddr, c.alias)
	if c.socket != nil {
		delete(g.byAddr, c.socket.remote)
		_ = c.socket.Close()
	}
}

// A visitor is a stream and its handler, with at most one channel.
type visitor struct {
	path.Stream
	gateway    *Gateway
	handler    path.StreamHandler
	admitted   atomic.Bool
	channelled atomic.Bool // it has asked for one

	channel *channel
	asked   time.Time
}

func (v *visitor) Send(frame []byte) {
	if len(frame) > 0 && frame[0] == wire.FrameWelcome {
		v.admitted.Store(true)
	}
	v.Stream.Send(frame)
}

// Memory is for path.MemoryOf. A channel counts as DTLS and SCTP with their buffers half full.
func (v *visitor) Memory() int {
	if v.channelled.Load() {
		return path.MemoryOf(v.Stream) + 2*window
	}
	return path.MemoryOf(v.Stream)
}

// Source is for path.SourceOf.
func (v *visitor) Source() path.Source { return path.SourceOf(v.Stream) }

func (v *visitor) FromStream(frame []byte) {
	switch {
	case len(frame) == 0 || frame[0] != wire.FrameChannel || !v.admitted.Load():
		v.handler.FromStream(frame)
	case len(frame) > 1:
		v.gateway.beckon(v.channel, frame[1:])
	case time.Since(v.asked) >= askEvery:
		v.replaceChannel()
	}
}

func (v *visitor) replaceChannel() {
	v.asked = time.Now()
	v.channelled.Store(true)
	v.gateway.remove(v.channel)
	var err error
	if v.channel, err = newChannel(); err == nil { // otherwise the stream carries everything
		v.gateway.add(v.channel)
		v.Stream.Send(v.channel.appendAnswer([]byte{wire.FrameChannel}))
	}
}

func (v *visitor) Broken(err error) {
	v.gateway.remove(v.channel)
	v.handler.Broken(err)
}
