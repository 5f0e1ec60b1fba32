package path

import "github.com/warren/warren/internal/core/proto/wire"

// A Direct is one attempt at a connection to another member. It carries packets
// whole, and may lose or reorder them. Its methods never block and never call a
// handler, and they copy what they keep.
type Direct interface {
	// Signal takes what the other end's handler was given to pass on, in order.
	Signal(msg []byte)
	// Send drops the packet if the connection is not open, or is backed up.
	Send(packet []byte)
	// Close may be called twice.
	Close()
	// Traffic is all that has passed its sockets so far.
	Traffic() Traffic
}

// Traffic counts datagrams down to the IPv4 header, with handshakes, acks and keepalives.
type Traffic struct {
	BytesIn, BytesOut     uint64
	PacketsIn, PacketsOut uint64
}

// A DirectHandler hears from a Direct. Its methods may run at the same time,
// and after Close, and borrow their bytes until they return.
type DirectHandler interface {
	// Signal has a message of at most MaxSignal bytes for the other end's Direct.
	Signal(msg []byte)
	// Opened says that Send may work from now on.
	Opened()
	FromDirect(packet []byte)
	// Broken says that the attempt has failed, or the connection has ended.
	Broken(err error)
}

// MaxSignal is the longest signal that a link passes on.
const MaxSignal = wire.MaxSignal

// DirectOptions describe an attempt.
type DirectOptions struct {
	// Offer is set at the end that signals first.
	Offer bool
	// ServerURL is where the member joined. That server answers STUN on the same port,
	// unless it has named another UDP address.
	ServerURL string
	UDP       wire.Address
	// ICEServers are further servers that the operator named, such as
	// "stun:host:3478" and "turn:user:password@host:3478".
	ICEServers []string
}

// A DirectDialer starts an attempt and returns at once.
type DirectDialer func(o DirectOptions, h DirectHandler) Direct
