//go:build !unix

package udp

import "net"

// A sender leaves it to the system to take or drop each datagram.
type sender struct{ conn *net.UDPConn }

func (s *sender) init(conn *net.UDPConn) error {
	s.conn = conn
	return nil
}

func (s *sender) send(datagram []byte) { _, _ = s.conn.Write(datagram) }
