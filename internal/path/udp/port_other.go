//go:build !linux

package udp

import (
	"errors"
	"net"
	"time"

	"github.com/warren/warren/internal/path"
)

// A port makes one system call for each datagram.
type port struct{ conn *net.UDPConn }

type scratch struct{}

func newPort(conn *net.UDPConn) (*port, error) { return &port{conn}, nil }

func (p *port) serve(receive func([]path.Packet)) {
	// Windows reports a datagram that does not fit as an error, so let any fit.
	buf := make([]byte, 1<<16)
	packets := make([]path.Packet, 1)
	for {
		n, from, err := p.conn.ReadFromUDPAddrPort(buf)
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(errorPause)
		case n > 0 && n < slotSize:
			packets[0] = path.Packet{From: unmap(from), Data: buf[:n]}
			receive(packets)
		}
	}
}

func (p *port) send(b *batch) {
	for i, to := range b.to[:b.n] {
		_, _ = p.conn.WriteToUDPAddrPort(b.datagram(i), to)
	}
}

func (p *port) close() { _ = p.conn.Close() }
