//go:build !linux

package udp

import (
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/warren/warren/internal/path"
)

// A port makes one system call for each datagram.
type port struct {
	conn       *net.UDPConn
	everywhere bool // it is bound to every address
}

type scratch struct{ control control }

func newPort(conn *net.UDPConn, everywhere bool) (*port, error) { return &port{conn, everywhere}, nil }

func (p *port) serve(receive func([]path.Packet), _ func()) {
	// Windows reports a datagram that does not fit as an error, so let any fit.
	buf := make([]byte, 1<<16)
	packets := make([]path.Packet, 1)
	in := new(control)
	for {
		n, from, err := p.read(buf, in)
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(errorPause)
		case n > 0 && n < slotSize:
			packets[0] = path.Packet{From: from, Data: buf[:n]}
			receive(packets)
		}
	}
}

func (p *port) read(buf []byte, in *control) (int, netip.AddrPort, error) {
	if !p.everywhere {
		n, from, err := p.conn.ReadFromUDPAddrPort(buf)
		return n, unmap(from), err
	}
	n, size, _, from, err := p.conn.ReadMsgUDPAddrPort(buf, in.bytes())
	return n, withReached(from, in.reached(size)), err
}

func (p *port) send(b *batch) {
	for i, to := range b.to[:b.n] {
		var from netip.Addr
		if p.everywhere {
			to, from = cutReached(to)
		}
		// Versions of these systems differ in what they let a socket of both families name.
		// If one refuses, its own choice of address is better than no answer.
		if from.IsValid() {
			if _, _, err := p.conn.WriteMsgUDPAddrPort(b.datagram(i), b.scratch.control.sendFrom(from), to); err == nil {
				continue
			}
		}
		_, _ = p.conn.WriteToUDPAddrPort(b.datagram(i), to)
	}
}

func (p *port) close() { _ = p.conn.Close() }
