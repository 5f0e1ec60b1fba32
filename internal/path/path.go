// Package path names what a client or a server needs from the world outside:
// connections and a clock. Its subpackages supply the real ones, and package
// warrentest virtual ones.
package path

import (
	"net/netip"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// A Stream is the sending half of a connection that keeps frames whole and in order.
// Its methods never block and never call a handler, and Send copies the frame.
type Stream interface {
	// Send queues a frame. A stream that has fallen far behind may drop it; links send again.
	Send(frame []byte)
	// Close ends the connection after a brief try at delivering what is queued. It may be called twice.
	Close()
}

// MemoryOf is about the bytes that a stream holds for frames on their way, if it has a method Memory to say so.
func MemoryOf(s Stream) int {
	if buffered, ok := s.(interface{ Memory() int }); ok {
		return buffered.Memory()
	}
	return 0
}

// A Source is where a stream comes from, as far as limits go.
type Source struct {
	Addr   netip.Addr // an IPv4 address, or the first of an IPv6 /64
	Remote bool       // it is not one of this machine's own programs
}

// SourceOf returns the zero Source, unless the stream has a method Source.
func SourceOf(s Stream) Source {
	if known, ok := s.(interface{ Source() Source }); ok {
		return known.Source()
	}
	return Source{}
}

// A StreamHandler is the receiving half. Its methods are called one at a time.
type StreamHandler interface {
	// FromStream borrows the frame until it returns.
	FromStream(frame []byte)
	// Broken is the last call. It may or may not follow the handler's own Close.
	Broken(err error)
}

// A Conn is a member's connection: a stream, and datagrams to the same server.
type Conn interface {
	Stream
	// SendDatagram never blocks, and does nothing where there are no datagrams.
	SendDatagram(datagram []byte)
}

// UDPOf returns the UDP address that a connection's server has named, if any.
func UDPOf(c Conn) wire.Address {
	if told, ok := c.(interface{ UDP() wire.Address }); ok {
		return told.UDP()
	}
	return wire.Address{}
}

// A Handler receives from a Conn. FromDatagram may run at the same time as the
// other methods, and may change the bytes that it borrows.
type Handler interface {
	StreamHandler
	FromDatagram(datagram []byte)
}

// A Dialer starts a connection and returns at once. Frames sent meanwhile wait
// for it, and failure comes as Broken.
type Dialer func(url string, h Handler) Conn

// A Packet is a datagram that came to a server.
type Packet struct {
	// From is where to answer. On a server with several addresses it is in IPv6's
	// form, with a zone that stands for the one that was reached and is not fit to print.
	From netip.AddrPort
	Data []byte
}

// A Batch gathers a server's datagrams so that they leave in few system calls.
type Batch interface {
	// Add copies the datagram.
	Add(to netip.AddrPort, datagram []byte)
	// Send sends what was added, and is the Batch's last use.
	Send()
}

// A Clock tells the time since some start, and never goes back.
type Clock interface {
	Now() time.Duration
	// NewTimer returns a stopped timer that calls f, never from inside Reset.
	NewTimer(f func()) Timer
}

// A Timer is the part of time.Timer that a Clock offers.
type Timer interface {
	Reset(after time.Duration) bool
	Stop() bool
}
