package udp

import (
	"errors"
	"net"
	"net/netip"
	"time"
)

// A Conn is a member's socket, which talks to one server. It is safe for concurrent use.
type Conn struct {
	conn   *net.UDPConn
	sender sender
	done   chan struct{}
}

// Dial opens a socket, and lends what the server sends to receive.
func Dial(server netip.AddrPort, receive func(datagram []byte)) (*Conn, error) {
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(server))
	if err != nil {
		return nil, err
	}
	c := &Conn{conn: conn, done: make(chan struct{})}
	if err := c.sender.init(conn); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	go c.read(receive)
	return c, nil
}

func (c *Conn) read(receive func([]byte)) {
	defer close(c.done)
	buf := make([]byte, slotSize)
	for {
		n, err := c.conn.Read(buf)
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(errorPause) // an ICMP error about an earlier datagram; the path may yet open
		case n > 0 && n < slotSize:
			receive(buf[:n])
		}
	}
}

// Send sends a datagram, or drops it if the system has no room.
func (c *Conn) Send(datagram []byte) { c.sender.send(datagram) }

// Close returns once receive has returned for the last time, so receive must not call it.
func (c *Conn) Close() {
	_ = c.conn.Close()
	<-c.done
}
