package wire

import (
	"encoding/binary"
	"net/netip"
	"strings"
)

// An Address is where a server takes datagrams, if not at the host and port of its URL.
// Without an IP it names only the port, and the zero Address names nothing.
type Address struct {
	IP   netip.Addr
	Port uint16
}

// Marshal returns the frame, which a server sends before any other.
func (a Address) Marshal() []byte {
	return append(binary.BigEndian.AppendUint16([]byte{FrameAddress}, a.Port), a.IP.AsSlice()...)
}

// ParseAddress reads an Address frame. One that is malformed names nothing.
func ParseAddress(frame []byte) Address {
	if len(frame) < 3 {
		return Address{}
	}
	ip, ok := netip.AddrFromSlice(frame[3:])
	port := binary.BigEndian.Uint16(frame[1:])
	if port == 0 || !ok && len(frame) > 3 {
		return Address{}
	}
	return Address{ip.Unmap(), port}
}

// Within returns the Address if a member may send there, and otherwise the zero one.
func (a Address) Within(loopback bool) Address {
	if a.IP.IsValid() && !InReach(a.IP, loopback) {
		return Address{}
	}
	return a
}

// Or returns where to send datagrams, for a member whose stream has reached the server at an address.
func (a Address) Or(reached netip.AddrPort) netip.AddrPort {
	switch a = a.Within(reached.Addr().IsLoopback()); {
	case a.Port == 0:
		return reached
	case !a.IP.IsValid():
		return netip.AddrPortFrom(reached.Addr(), a.Port)
	}
	return netip.AddrPortFrom(a.IP, a.Port)
}

// InReach reports whether others may have a member send to ip. If its server is on loopback,
// nothing leaves the machine. Otherwise private networks are allowed, since two
// players may share one; link-local addresses, where clouds keep their own services, are not.
func InReach(ip netip.Addr, loopback bool) bool {
	if ip = ip.Unmap(); loopback {
		return ip.IsLoopback()
	}
	return ip.IsGlobalUnicast()
}

// Redact returns a URL without its login, for an error or a log. The URL need not be well formed.
func Redact(url string) string {
	at := strings.LastIndexByte(url, '@')
	if at < 0 {
		return url
	}
	if scheme, _, ok := strings.Cut(url[:at], "://"); ok {
		return scheme + "://..." + url[at:]
	}
	return "..." + url[at:]
}
