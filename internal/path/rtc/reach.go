package rtc

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/iceserver"
)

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
	own, _ := iceserver.Parse([]string{"stun:" + strings.TrimSuffix(u.Host, ":"+u.Port()) + ":" + portOf(u)})
	return reach{servers: append(own, named...)}, nil
}

func portOf(u *url.URL) string { return cmp.Or(u.Port(), defaultPorts[u.Scheme]) }

// allows reports whether another member may have this one send to ip. Private
// networks are allowed, since two players may share one; link-local addresses,
// where clouds keep their own services, are not.
func (r reach) allows(ip netip.Addr) bool {
	if ip = ip.Unmap(); r.loopback {
		return ip.IsLoopback()
	}
	return ip.IsGlobalUnicast()
}

// usable reports whether a candidate is a UDP address within reach. Others are
// no fault: browsers offer TCP, mDNS names, and an empty one to end the list.
func (r reach) usable(candidate string) bool {
	ip, err := netip.ParseAddr(hostOf(candidate))
	return err == nil && r.allows(ip)
}

// hostOf returns a candidate's address or name, or "" unless it is of a UDP port.
func hostOf(candidate string) string {
	const transport, host, port = 2, 4, 5
	fields := strings.Split(candidate, " ")
	if len(fields) <= port || !strings.EqualFold(fields[transport], "udp") {
		return ""
	}
	if n, err := strconv.ParseUint(fields[port], 10, 16); err != nil || n == 0 {
		return ""
	}
	return fields[host]
}
