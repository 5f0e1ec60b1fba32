//go:build !js

package dial

import (
	"net/netip"
	"sync/atomic"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/udp"
	"github.com/warren/warren/internal/path/ws"
)

// DatagramPath is what Stats call the path that datagrams take.
const DatagramPath = "udp"

// Dialer returns one member's way to connect, which here remembers nothing.
func Dialer() path.Dialer { return Dial }

// Dial is a path.Dialer. Broken is always called, even after Close, once the
// sockets are closed. For a URL that can never work, its error is a *wire.Error.
func Dial(url string, h path.Handler) path.Conn {
	r := &receiver{Handler: h}
	return conn{ws.Dial(url, r, r.opened), r}
}

type conn struct {
	path.Stream
	receiver *receiver
}

func (c conn) SendDatagram(datagram []byte) {
	if socket := c.receiver.datagrams.Load(); socket != nil {
		socket.Send(datagram)
	}
}

// UDP is for path.UDPOf.
func (c conn) UDP() wire.Address {
	named, _ := c.receiver.named.Load().(wire.Address)
	return named
}

// A receiver keeps the UDP socket open for as long as the stream is.
type receiver struct {
	path.Handler
	reached   netip.AddrPort // not valid through this machine's proxy
	named     atomic.Value   // a wire.Address
	datagrams atomic.Pointer[udp.Conn]
}

func (r *receiver) opened(server netip.AddrPort) {
	r.reached = server
	r.openDatagrams(server)
}

func (r *receiver) openDatagrams(server netip.AddrPort) {
	// Without a UDP socket the stream carries everything, as where UDP is blocked.
	if socket, err := udp.Dial(server, r.FromDatagram); err == nil {
		r.datagrams.Store(socket)
	}
}

func (r *receiver) closeDatagrams() {
	if socket := r.datagrams.Swap(nil); socket != nil {
		socket.Close()
	}
}

func (r *receiver) FromStream(frame []byte) {
	if frame[0] != wire.FrameAddress {
		r.Handler.FromStream(frame)
	} else if named := wire.ParseAddress(frame); r.named.CompareAndSwap(nil, named) && r.reached.IsValid() {
		r.closeDatagrams()
		r.openDatagrams(named.Or(r.reached))
	}
}

func (r *receiver) Broken(err error) {
	r.closeDatagrams()
	r.Handler.Broken(err)
}
