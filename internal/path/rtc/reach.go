//go:build !js

package rtc

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/iceserver"
)

// lookupTime keeps a dead name server from using up an attempt.
const lookupTime = 3 * time.Second

var defaultPorts = map[string]string{"ws": "80", "wss": "443"}

// A reach says where an attempt may send, which follows from where its server is.
type reach struct {
	loopback bool               // nothing may leave this machine
	servers  []iceserver.Server // none on loopback
}

func reachOf(ctx context.Context, o path.DirectOptions) (reach, error) {
	u, err := url.Parse(o.ServerURL)
	if err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "" {
		return reach{}, errors.New("a direct connection needs the server's ws:// or wss:// URL")
	}
	named, err := iceserver.Parse(o.ICEServers)
	if err != nil {
		return reach{}, err
	}
	if isLoopback(ctx, u.Hostname()) {
		return reach{loopback: true}, nil
	}
	// An address with a zone cannot be written as a STUN server's, and has no NAT before it.
	own, _ := iceserver.Parse([]string{"stun:" + net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPorts[u.Scheme]))})
	return reach{servers: append(own, named...)}, nil
}

// isLoopback is false for a name that cannot be looked up, as one known only to a proxy.
func isLoopback(ctx context.Context, host string) bool {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	ips, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	return slices.ContainsFunc(ips, netip.Addr.IsLoopback)
}

// allows reports whether another member may have this one send to ip. Private
// networks are allowed, since two players may share one; link-local addresses,
// where clouds keep their own services, are not.
func (r reach) allows(ip netip.Addr) bool {
	if ip = ip.Unmap(); r.loopback {
		return ip.IsLoopback()
	}
	return ip.IsGlobalUnicast()
}
