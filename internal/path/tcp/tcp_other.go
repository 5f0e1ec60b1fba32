//go:build !linux || race

package tcp

import "net"

// Quiet returns c as it is. The race detector learns from the usual calls what has happened before what.
func Quiet(c *net.TCPConn) Conn { return c }
