// Package udp moves datagrams: a server's many at a time, a member's one by one.
//
// Nothing here reports a datagram that is lost, refused or too long. Sealing,
// and noticing that datagrams have stopped coming, belong to package route.
package udp

import (
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

const (
	// batchSize datagrams share a system call, by when its own cost no longer shows.
	batchSize = 64
	// slotSize has one byte to spare, which gives away a datagram that is too long. The
	// longest is a browser's: a sealed frame under the headers of SCTP and DTLS.
	slotSize = wire.MaxDatagram + 128 + 1
	// socketBuffer holds a tick's datagrams from 2,000 members. The system may grant less.
	socketBuffer = 4 << 20
	// errorPause keeps an error that will not go away from using a whole processor.
	errorPause = time.Millisecond
)

// A Socket is a server's UDP port. It is safe for concurrent use.
type Socket struct {
	port    *port
	addr    netip.AddrPort
	batches sync.Pool
	divert  func(to netip.AddrPort, datagram []byte)
	onBeat  func()
}

// Listen opens a socket. One on every address answers each sender from the address that it reached.
func Listen(addr netip.AddrPort) (*Socket, error) {
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(addr))
	if err != nil {
		return nil, err
	}
	return newSocket(conn)
}

func newSocket(conn *net.UDPConn) (_ *Socket, err error) {
	// Linux trims a request that is too large; other systems refuse it.
	for size := socketBuffer; size > slotSize; size /= 2 {
		if errors.Join(conn.SetReadBuffer(size), conn.SetWriteBuffer(size)) == nil {
			break
		}
	}
	s := &Socket{addr: unmap(conn.LocalAddr().(*net.UDPAddr).AddrPort()), onBeat: func() {}}
	s.batches.New = func() any { return &batch{socket: s} }
	everywhere := s.addr.Addr().IsUnspecified()
	if everywhere {
		askReached(conn)
	}
	if s.port, err = newPort(conn, everywhere); err != nil {
		return nil, err
	}
	return s, nil
}

// Addr is where the socket listens.
func (s *Socket) Addr() netip.AddrPort { return s.addr }

// Divert lends f the datagrams that batches are given for port 0, which names no
// socket. Call it before the first batch is made.
func (s *Socket) Divert(f func(to netip.AddrPort, datagram []byte)) { s.divert = f }

// OnBeat has a busy socket call f once it has read what came before a beat. Call it before Serve.
func (s *Socket) OnBeat(f func()) { s.onBeat = f }

// Serve lends what arrives to receive, until the socket is closed. Call it once.
func (s *Socket) Serve(receive func([]path.Packet)) { s.port.serve(receive, s.onBeat) }

// NewBatch returns an empty batch. After Close, what it sends is lost.
func (s *Socket) NewBatch() path.Batch { return s.batches.Get().(*batch) }

// Close frees the port and makes Serve return. It may be called twice.
func (s *Socket) Close() { s.port.close() }

// A batch sends early when it is full, which bounds its memory.
type batch struct {
	socket  *Socket
	n       int
	to      [batchSize]netip.AddrPort
	ends    [batchSize + 1]int // datagram i is data[ends[i]:ends[i+1]]
	data    []byte
	scratch scratch
}

func (b *batch) Add(to netip.AddrPort, datagram []byte) {
	if len(datagram) == 0 || !to.IsValid() {
		return
	}
	if to.Port() == 0 && b.socket.divert != nil {
		b.socket.divert(to, datagram)
		return
	}
	b.data = append(b.data, datagram...)
	b.to[b.n], b.ends[b.n+1] = to, len(b.data)
	if b.n++; b.n == batchSize {
		b.flush()
	}
}

func (b *batch) Send() {
	b.flush()
	b.socket.batches.Put(b)
}

func (b *batch) flush() {
	if b.n > 0 {
		b.socket.port.send(b)
		b.n, b.data = 0, b.data[:0]
	}
}

func (b *batch) datagram(i int) []byte { return b.data[b.ends[i]:b.ends[i+1]] }

func isInet6(conn *net.UDPConn) bool { return conn.LocalAddr().(*net.UDPAddr).IP.To4() == nil }

// unmap gives an IPv4 peer the same address whichever kind of socket saw it.
func unmap(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }
