package edge

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Proxies are the networks whose X-Forwarded-For is believed.
type Proxies []netip.Prefix

// ParseProxies reads addresses such as "127.0.0.1", and networks such as "10.0.0.0/8".
func ParseProxies(texts []string) (Proxies, error) {
	var proxies Proxies
	for _, text := range texts {
		network, err := netip.ParsePrefix(text)
		if ip, ipErr := netip.ParseAddr(text); ipErr == nil {
			network, err = plain(ip).Prefix(plain(ip).BitLen())
		}
		if err != nil || network.Addr().Is4In6() {
			return nil, fmt.Errorf("the trusted proxy %q is neither an address such as 127.0.0.1 nor a network such as 10.0.0.0/8", text)
		}
		proxies = append(proxies, network)
	}
	return proxies, nil
}

func plain(ip netip.Addr) netip.Addr { return ip.Unmap().WithZone("") }

func (ps Proxies) has(ip netip.Addr) bool {
	return slices.ContainsFunc(ps, func(network netip.Prefix) bool { return network.Contains(ip) })
}

// client reads X-Forwarded-For from its end, where each proxy adds its peer, as far as the first
// address that is not a trusted proxy's. What stands before that, anyone may have written.
func (ps Proxies) client(peer netip.Addr, header []string) netip.Addr {
	for _, hop := range slices.Backward(strings.Split(strings.Join(header, ","), ",")) {
		ip, ok := parseHop(strings.TrimSpace(hop))
		if !ok || !ps.has(peer) {
			break
		}
		peer = ip
	}
	return peer
}

// parseHop allows for a port and for brackets, which some load balancers add.
func parseHop(text string) (netip.Addr, bool) {
	if at, err := netip.ParseAddrPort(text); err == nil {
		return plain(at.Addr()), true
	}
	ip, err := netip.ParseAddr(strings.Trim(text, "[]"))
	return plain(ip), err == nil
}

// proxyHeaders are added by proxies and tunnels. No page and no member sends one.
var proxyHeaders = []string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP"}

// showsProxy reports whether a request, if it came over loopback, began elsewhere.
func showsProxy(r *http.Request) bool {
	return !NamesLoopback((&url.URL{Host: r.Host}).Hostname()) ||
		slices.ContainsFunc(proxyHeaders, func(name string) bool { return r.Header.Get(name) != "" })
}

// NamesLoopback reports whether a host, without its port, can only mean this machine.
func NamesLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.HasSuffix("."+strings.ToLower(host), ".localhost")
}
