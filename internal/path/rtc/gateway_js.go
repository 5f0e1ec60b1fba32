package rtc

import (
	"context"
	"net/netip"
	"net/url"
	"strings"
	"syscall/js"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

// A gatewayConn is one attempt to reach a server's gateway.
type gatewayConn struct {
	peer
	hosts    []string // where a native member would send its datagrams
	port     string
	answered bool
}

// DialGateway starts a data channel to the server at a URL, where Dialer is not nil. It takes one
// signal, the gateway's answer. Those that it gives h ask to be beckoned, and may be repeated.
func DialGateway(serverURL string, udp wire.Address, h path.DirectHandler) path.Direct {
	c := &gatewayConn{peer: peer{handler: h}}
	u, err := url.Parse(serverURL)
	if err != nil {
		c.fail(err)
		return c
	}
	r := reach{loopback: isLoopback(context.Background(), u.Hostname())}
	host, port := r.udpOf(u, udp)
	c.hosts, c.port = []string{host}, port
	switch _, err := netip.ParseAddr(host); {
	case err == nil:
	case r.loopback:
		c.hosts = []string{"127.0.0.1", "::1"}
	case isFirefox():
		r.servers = stunAt(host, port)
	}
	if c.start(r) && len(r.servers) > 0 {
		c.onCandidate(c.askToBeBeckoned)
	}
	return c
}

// isFirefox tells which of two ways leads to a named server, since no browser has both. Firefox ignores
// a named candidate, and must be beckoned. Chromium drops the checks that come from its STUN server.
func isFirefox() bool {
	return strings.Contains(field(js.Global().Get("navigator"), "userAgent").String(), "Firefox/")
}

// Signal implements path.Direct. The browser asks STUN only now, when the gateway is taking note.
func (c *gatewayConn) Signal(answer []byte) {
	if c.answered || !c.channel.Truthy() {
		return
	}
	c.answered = true
	bare, _, err := splitDescription(string(answer))
	if err != nil {
		c.fail(err)
		return
	}
	c.ask(nil, "setLocalDescription")
	c.ask(nil, "setRemoteDescription", object{"type": "answer", "sdp": bare})
	for _, host := range c.hosts {
		c.try("candidate:1 1 udp 2130706431 " + host + " " + c.port + " typ host")
	}
}

// askToBeBeckoned passes on this end's own addresses too: with no NAT, a browser may leave out STUN's as the same.
func (c *gatewayConn) askToBeBeckoned(candidate string) {
	host, port := addressOf(candidate)
	ip, err := netip.ParseAddr(host)
	if own := c.conn.Get("localDescription"); err == nil && own.Truthy() {
		c.handler.Signal([]byte(attribute(own, "ice-ufrag") + " " + attribute(own, "ice-pwd") + " " + netip.AddrPortFrom(ip, port).String()))
	}
}

func attribute(description js.Value, name string) string {
	_, rest, _ := strings.Cut(description.Get("sdp").String(), "a="+name+":")
	value, _, _ := strings.Cut(rest, "\r\n")
	return value
}
