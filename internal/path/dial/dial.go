//go:build !js

package dial

import (
	"net/netip"
	"sync/atomic"

	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/udp"
	"github.com/warren/warren/internal/path/ws"
)

// DatagramPath is what Stats call the path that datagrams take.
const DatagramPath = "udp"

// Dial is a path.Dialer. Broken is always called, even after Close, once the
// sockets are closed. For a URL that can never work, its error is a *wire.Error.
func Dial(url string, h path.Handler) path.Conn {
	r := &receiver{Handler: h}
	return conn{ws.Dial(url, r, r.openDatagrams), &r.datagrams}
}

type conn struct {
	path.Stream
	datagrams *atomic.Pointer[udp.Conn]
}

func (c conn) SendDatagram(datagram []byte) {
	if socket := c.datagrams.Load(); socket != nil {
		socket.Send(datagram)
	}
}

// A receiver keeps the UDP socket open for as long as the stream is.
type receiver struct {
	path.Handler
	datagrams atomic.Pointer[udp.Conn]
}

func (r *receiver) openDatagrams(server netip.AddrPort) {
	// Without a UDP socket the stream carries everything, as where UDP is blocked.
	if socket, err := udp.Dial(server, r.FromDatagram); err == nil {
		r.datagrams.Store(socket)
	}
}

func (r *receiver) Broken(err error) {
	if socket := r.datagrams.Swap(nil); socket != nil {
		socket.Close()
	}
	r.Handler.Broken(err)
}
