package rtc

import (
	"context"
	"errors"
	"net/netip"
	"strings"
	"sync"
	"syscall/js"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/script"
)

const (
	// backlog bounds what waits for the browser's congestion window. It is a
	// link's largest burst; more would only arrive stale.
	backlog = 64 << 10
	// messageOverhead is the headers of IPv4, UDP, DTLS with AES-GCM, and SCTP.
	// A browser counts its datagrams only asynchronously, and leaves out its checks.
	messageOverhead = 20 + 8 + 37 + 28
)

type object = map[string]any

func peerClass() js.Value { return js.Global().Get("RTCPeerConnection") }

// A peer is the browser's RTCPeerConnection with its one data channel.
type peer struct {
	handler path.DirectHandler
	scope   script.Scope
	conn    js.Value
	channel script.Port

	mu      sync.Mutex
	open    bool
	traffic path.Traffic
}

// start reports whether the browser has made the connection. If not, it has failed.
func (p *peer) start(r reach) bool {
	servers := []any{}
	for _, s := range r.servers {
		servers = append(servers, object{"urls": s.URL, "username": s.Username, "credential": s.Credential})
	}
	if err := script.Try(func() {
		p.conn = peerClass().New(object{"iceServers": servers})
		p.channel.Value = p.conn.Call("createDataChannel", "warren", object{"negotiated": true, "id": 0, "ordered": false, "maxRetransmits": 0})
	}); err != nil {
		p.fail(err)
		return false
	}
	p.channel.Listen(&p.scope, wire.MaxDatagram, p.receive, func() {})
	p.scope.On(p.channel.Value, "open", func(js.Value) {
		p.setOpen(true)
		p.handler.Opened()
	})
	p.scope.On(p.channel.Value, "close", func(js.Value) { p.fail(errors.New("the data channel has closed")) })
	p.scope.On(p.conn, "datachannel", func(js.Value) { p.fail(errors.New("the other end opened a second channel")) })
	p.scope.On(p.conn, "connectionstatechange", func(js.Value) {
		if p.conn.Get("connectionState").String() == "failed" {
			p.fail(errors.New("the connection has failed"))
		}
	})
	return true
}

// onCandidate gives f each address that the browser finds for this end.
func (p *peer) onCandidate(f func(candidate string)) {
	p.scope.On(p.conn, "icecandidate", func(event js.Value) {
		if found := event.Get("candidate"); found.Truthy() {
			f(found.Get("candidate").String())
		}
	})
}

// ask queues one of the connection's operations, which the browser runs in order.
// If it succeeds, then is called, unless it is nil.
func (p *peer) ask(then func(), method string, args ...any) {
	p.scope.Then(p.conn.Call(method, args...), func(_ js.Value, err error) {
		if err != nil {
			p.fail(err)
		} else if then != nil {
			then()
		}
	})
}

// try offers the browser a candidate. Each browser has sorts that it refuses, which is no fault.
func (p *peer) try(candidate string) {
	p.scope.Then(p.conn.Call("addIceCandidate", object{"candidate": candidate, "sdpMLineIndex": 0}), func(js.Value, error) {})
}

func (p *peer) setOpen(open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open = open
}

func (p *peer) receive(packet []byte) {
	p.mu.Lock()
	p.traffic.PacketsIn++
	p.traffic.BytesIn += uint64(len(packet) + messageOverhead)
	p.mu.Unlock()
	p.handler.FromDirect(packet)
}

// Send implements path.Direct.
func (p *peer) Send(packet []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open && p.channel.Queued()+len(packet) <= backlog && p.channel.Send(packet) {
		p.traffic.PacketsOut++
		p.traffic.BytesOut += uint64(len(packet) + messageOverhead)
	}
}

// Traffic implements path.Direct, without handshakes, acks and keepalives.
func (p *peer) Traffic() path.Traffic {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.traffic
}

// Close implements path.Direct.
func (p *peer) Close() { p.end() }

func (p *peer) fail(err error) {
	if p.end() {
		go p.handler.Broken(err)
	}
}

func (p *peer) end() (first bool) {
	p.setOpen(false)
	if first = p.scope.Close(); first && p.conn.Truthy() {
		p.conn.Call("close")
	}
	return first
}

// isLoopback goes by the name alone, since a page cannot look one up.
func isLoopback(_ context.Context, host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.HasSuffix("."+strings.ToLower(host), ".localhost")
}
