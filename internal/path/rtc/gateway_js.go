package rtc

import (
	"context"
	"net/netip"
	"net/url"

	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/wire"
)

// A gatewayConn is one attempt to reach a server's gateway.
type gatewayConn struct {
	peer
	server   *url.URL
	udp      wire.Address
	answered bool
}

// DialGateway starts a data channel to the server at a URL, where Dialer is not nil.
// It gives h no signal, and takes one: the gateway's answer.
func DialGateway(serverURL string, udp wire.Address, h path.DirectHandler) path.Direct {
	u, err := url.Parse(serverURL)
	c := &gatewayConn{peer: peer{handler: h}, server: u, udp: udp}
	if err != nil {
		c.fail(err)
	} else if c.start(reach{}) { // the gateway learns this end's address from its checks, so STUN is not needed
		c.ask(nil, "setLocalDescription")
	}
	return c
}

// Signal implements path.Direct.
func (c *gatewayConn) Signal(answer []byte) {
	if c.answered || !c.channel.Truthy() {
		return
	}
	c.answered = true
	bare, candidates, err := splitDescription(string(answer))
	if err != nil {
		c.fail(err)
		return
	}
	c.ask(nil, "setRemoteDescription", object{"type": "answer", "sdp": bare})

	// Datagrams go where a native member's would. The server may add
	// its own address, for a browser that takes no name as a candidate.
	r := reach{loopback: isLoopback(context.Background(), c.server.Hostname())}
	host, port := r.udpOf(c.server, c.udp)
	if _, err := netip.ParseAddr(host); err != nil && r.loopback {
		host = "127.0.0.1"
	}

	c.try("candidate:1 1 udp 2130706431 " + host + " " + port + " typ host")
	for _, candidate := range candidates {
		if r.usable(candidate) && hostOf(candidate) != host {
			c.try(candidate)
		}
	}
}
