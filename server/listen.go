package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path/udp"
)

const (
	// lookupTime keeps a dead name server from hanging Start.
	lookupTime = 10 * time.Second
	// portTries is ample: a port that is free for TCP is seldom taken for UDP.
	portTries = 16
)

type lookupFunc func(ctx context.Context, network, host string) ([]netip.Addr, error)

// resolve turns Config.Listen into the one address to listen on, so that what
// was checked is what gets bound.
func resolve(listen string, lookup lookupFunc) (netip.AddrPort, error) {
	host, portText, splitErr := net.SplitHostPort(listen)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if splitErr != nil || portErr != nil {
		return netip.AddrPort{}, fmt.Errorf("cannot listen on %q: give a host and a port of 0 to 65535, as in %s", listen, defaultListen)
	}
	ips, err := addressesOf(host, lookup)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("cannot listen on %q: %w", listen, err)
	}
	return netip.AddrPortFrom(best(ips), uint16(port)), nil
}

// best of a name's addresses is IPv4, which every client tries.
func best(ips []netip.Addr) netip.Addr {
	return ips[max(0, slices.IndexFunc(ips, func(ip netip.Addr) bool { return ip.Unmap().Is4() }))].Unmap()
}

// resolvePublic reads Config.PublicUDP. Members are given an address, since not every browser takes a name.
func resolvePublic(public string, listen netip.Addr, lookup lookupFunc) (wire.Address, error) {
	host, portText, splitErr := net.SplitHostPort(public)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	switch {
	case public == "":
		return wire.Address{}, nil
	case splitErr != nil || portErr != nil || port == 0:
		return wire.Address{}, fmt.Errorf("the public UDP address %q must be HOST:PORT or :PORT, with a port of 1 to 65535", public)
	case host == "":
		return wire.Address{Port: uint16(port)}, nil
	}
	ips, err := addressesOf(host, lookup)
	if err != nil {
		return wire.Address{}, fmt.Errorf("the public UDP address %q: %w", public, err)
	}
	// A machine's own name often leads to loopback, which suits only a server that listens there.
	ip := best(ips)
	if !wire.InReach(ip, ip.IsLoopback() && listen.IsLoopback()) {
		return wire.Address{}, fmt.Errorf("the public UDP address %q is %v, to which other machines cannot send", public, ip)
	}
	return wire.Address{IP: ip, Port: uint16(port)}, nil
}

func addressesOf(host string, lookup lookupFunc) ([]netip.Addr, error) {
	if host == "" {
		return []netip.Addr{netip.IPv4Unspecified()}, nil // package net takes it to mean IPv6 too
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookupTime)
	defer cancel()
	ips, err := lookup(ctx, "ip", host)
	if err == nil && len(ips) == 0 {
		err = errors.New("the name has no address")
	}
	return ips, err
}

// listen opens the same port for TCP and UDP.
func listen(addr netip.AddrPort) (net.Listener, *udp.Socket, error) {
	// The route's idle frames make TCP's keepalives a waste of bytes.
	config := net.ListenConfig{KeepAlive: -1}
	for try := 1; ; try++ {
		listener, err := config.Listen(context.Background(), "tcp", addr.String())
		if err != nil {
			return nil, nil, fmt.Errorf("warren: %w", err)
		}
		port := listener.Addr().(*net.TCPAddr).AddrPort().Port()
		datagrams, err := udp.Listen(netip.AddrPortFrom(addr.Addr(), port))
		if err == nil {
			return listener, datagrams, nil
		}
		_ = listener.Close()
		if addr.Port() != 0 || try == portTries {
			return nil, nil, fmt.Errorf("warren: %w", err)
		}
	}
}

func urlOf(scheme string, addr netip.AddrPort) string {
	if addr.Addr().IsUnspecified() {
		addr = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), addr.Port())
	}
	return (&url.URL{Scheme: scheme, Host: addr.String()}).String()
}
