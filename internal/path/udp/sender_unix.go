//go:build unix

package udp

import (
	"net"
	"sync"
	"syscall"
)

// A sender tries each datagram once, where net.UDPConn would wait for room.
type sender struct {
	raw      syscall.RawConn
	try      func(fd uintptr) bool // made once, so that sending allocates nothing
	mu       sync.Mutex
	datagram []byte
}

func (s *sender) init(conn *net.UDPConn) (err error) {
	s.try = func(fd uintptr) bool {
		_, _ = syscall.Write(int(fd), s.datagram)
		return true
	}
	s.raw, err = conn.SyscallConn()
	return err
}

func (s *sender) send(datagram []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.datagram = datagram
	_ = s.raw.Write(s.try)
	s.datagram = nil
}
