// Package doctor finds out which paths work between this machine and a server,
// and says in plain words what that means for play.
//
// It joins no room, and sends only to the server that it is given and the UDP address
// which that server names.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// limits bound the waits of an examination.
type limits struct {
	stream time.Duration // for the WebSocket to open and answer
	answer time.Duration // for each answer over UDP, and for a name lookup
}

// patient allows for a satellite link that loses a few packets. With
// seven answers and a lookup, an examination takes less than 30 s.
var patient = limits{stream: 10 * time.Second, answer: 2 * time.Second}

var defaultPorts = map[string]string{"ws": "80", "wss": "443"}

// findings are what was measured. A zero field was not reached, or had no answer.
type findings struct {
	streamErr error
	streamRTT time.Duration
	proxied   bool

	server        netip.AddrPort // where datagrams were sent
	socketErr     error          // why none could be
	stray         netip.AddrPort // where answers came from instead
	local, mapped netip.AddrPort // this end's socket, as it and the server see it
	datagramRTT   time.Duration
	carriesLarge  bool
	secondPort    uint16
	secondMapped  netip.AddrPort
}

// Examine tests the way to a server. It fails only for a URL that can never
// work, or because ctx has ended; all else is in the report.
func Examine(ctx context.Context, address string) (Report, error) {
	return patient.examine(ctx, address)
}

func (l limits) examine(ctx context.Context, address string) (Report, error) {
	u, err := url.Parse(address)
	if err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "" {
		return Report{}, fmt.Errorf("%q is not a server's URL, which begins with ws:// or wss://, as in ws://127.0.0.1:7450", wire.Redact(address))
	}
	v, err := l.tryStream(ctx, address)
	f := findings{server: v.server, streamRTT: v.rtt, streamErr: err}
	if f.streamErr == nil {
		if f.proxied = !f.server.IsValid(); f.proxied {
			f.server, f.socketErr = l.resolve(ctx, u)
		}
		if f.socketErr == nil {
			f.server = v.udp.Or(f.server)
			f.socketErr = l.tryDatagrams(ctx, &f)
		}
	}
	if ctx.Err() != nil {
		return Report{}, context.Cause(ctx)
	}
	return f.report(u.Redacted()), nil
}

// resolve finds the server where a proxy hid its address, as ICE would.
func (l limits) resolve(ctx context.Context, u *url.URL) (netip.AddrPort, error) {
	port, err := strconv.ParseUint(cmp.Or(u.Port(), defaultPorts[u.Scheme]), 10, 16)
	if err != nil {
		return netip.AddrPort{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, l.answer)
	defer cancel()
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", u.Hostname())
	if err != nil {
		return netip.AddrPort{}, err
	}
	ip := ips[0]
	for _, other := range ips {
		if other.Unmap().Is4() { // where NATs are
			ip = other.Unmap()
			break
		}
	}
	return netip.AddrPortFrom(ip, uint16(port)), nil
}
