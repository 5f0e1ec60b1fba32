package rtc

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/warren/warren/internal/core/proto/wire"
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
	return reach{servers: append(stunAt(reach{}.udpOf(u, o.UDP)), named...)}, nil
}

// stunAt lists the Warren server itself as a STUN server.
func stunAt(host, port string) []iceserver.Server {
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	// An address with a zone cannot be written as a STUN server's, and has no NAT before it.
	own, _ := iceserver.Parse([]string{"stun:" + host + ":" + port})
	return own
}

// udpOf returns where a server takes datagrams: at its URL's host and port, but for what it has named.
func (r reach) udpOf(u *url.URL, named wire.Address) (host, port string) {
	host, port = u.Hostname(), cmp.Or(u.Port(), defaultPorts[u.Scheme])
	if named = named.Within(r.loopback); named.IP.IsValid() {
		host = named.IP.String()
	}
	if named.Port != 0 {
		port = strconv.Itoa(int(named.Port))
	}
	return host, port
}

// allows reports whether another member may have this one send to ip.
func (r reach) allows(ip netip.Addr) bool { return wire.InReach(ip, r.loopback) }

// usable reports whether a candidate is a UDP address within reach. Others are
// no fault: browsers offer TCP, mDNS names, and an empty one to end the list.
func (r reach) usable(candidate string) bool {
	ip, err := netip.ParseAddr(hostOf(candidate))
	return err == nil && r.allows(ip)
}

// hostOf returns a candidate's address or name, or "" unless it is of a UDP port.
func hostOf(candidate string) string {
	host, _ := addressOf(candidate)
	return host
}

func addressOf(candidate string) (string, uint16) {
	const transport, host, port = 2, 4, 5
	fields := strings.Split(candidate, " ")
	if len(fields) <= port || !strings.EqualFold(fields[transport], "udp") {
		return "", 0
	}
	n, err := strconv.ParseUint(fields[port], 10, 16)
	if err != nil || n == 0 {
		return "", 0
	}
	return fields[host], uint16(n)
}
