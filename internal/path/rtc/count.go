//go:build !js

package rtc

import (
	"net"
	"net/netip"
	"sync/atomic"

	"github.com/pion/transport/v5"

	"github.com/warren/warren/internal/path"
)

// datagramOverhead is the IPv4 and UDP headers, as counted on the path to the server.
const datagramOverhead = 20 + 8

// A tally counts the datagrams that go one way.
type tally struct{ bytes, packets atomic.Uint64 }

func (t *tally) add(size int, err error) {
	if err == nil {
		t.bytes.Add(uint64(size + datagramOverhead))
		t.packets.Add(1)
	}
}

// counts are of all an attempt's UDP sockets.
type counts struct{ in, out tally }

// Traffic implements path.Direct.
func (c *counts) Traffic() path.Traffic {
	return path.Traffic{
		BytesIn: c.in.bytes.Load(), BytesOut: c.out.bytes.Load(),
		PacketsIn: c.in.packets.Load(), PacketsOut: c.out.packets.Load(),
	}
}

// A countedNet is the machine's network as pion sees it. Pion's own statistics
// leave out ICE's checks and keepalives.
type countedNet struct {
	transport.Net
	counts *counts
}

// ListenUDP opens the sockets of host and reflexive candidates.
func (n countedNet) ListenUDP(network string, local *net.UDPAddr) (transport.UDPConn, error) {
	socket, err := net.ListenUDP(network, local)
	if err != nil {
		return nil, err
	}
	return countedSocket{socket, n.counts}, nil
}

// ListenPacket opens the sockets that talk to TURN servers.
func (n countedNet) ListenPacket(network, address string) (net.PacketConn, error) {
	local, err := net.ResolveUDPAddr(network, address)
	if err != nil {
		return nil, err
	}
	return n.ListenUDP(network, local)
}

// A countedSocket counts in the four methods by which pion uses an unconnected socket.
type countedSocket struct {
	*net.UDPConn
	counts *counts
}

func (s countedSocket) ReadFrom(b []byte) (int, net.Addr, error) {
	n, from, err := s.UDPConn.ReadFrom(b)
	s.counts.in.add(n, err)
	return n, from, err
}

func (s countedSocket) WriteTo(b []byte, to net.Addr) (int, error) {
	n, err := s.UDPConn.WriteTo(b, to)
	s.counts.out.add(n, err)
	return n, err
}

func (s countedSocket) ReadFromAddrPort(b []byte) (int, netip.AddrPort, error) {
	n, from, err := s.ReadFromUDPAddrPort(b)
	s.counts.in.add(n, err)
	return n, from, err
}

func (s countedSocket) WriteToAddrPort(b []byte, to netip.AddrPort) (int, error) {
	n, err := s.WriteToUDPAddrPort(b, to)
	s.counts.out.add(n, err)
	return n, err
}
