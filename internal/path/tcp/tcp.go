// Package tcp makes the reads and writes of a busy TCP connection cheaper.
//
// The runtime takes any system call for one that may block, and wakes its monitor to watch it. That thread
// then polls every 20 µs while the process is busy, which cost a trusted master a fifth of its CPU.
// A socket's calls never block, so the runtime need not be told of them.
package tcp

import "net"

// A Conn is a TCP connection.
type Conn interface {
	net.Conn
	CloseWrite() error
}
