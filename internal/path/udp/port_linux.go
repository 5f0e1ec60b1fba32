package udp

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/warren/warren/internal/path"
)

const (
	// A port is busy while datagrams come closer than busyGap. It then lets them collect until the next beat.
	busyGap = 2 * time.Millisecond
	// drainMillis is how long a send waits for a full buffer to drain before it drops the rest.
	drainMillis = 10
)

// A port reads and writes with recvmmsg and sendmmsg. Its socket is kept out of the runtime's poller, which
// would wake a thread for every datagram, even while the reader sleeps. That has a bell in its place.
type port struct {
	fd         int
	bell       *bell
	inet6      bool
	everywhere bool // it is bound to every address
	closed     atomic.Bool
	inUse      sync.RWMutex // shared during system calls, so that a descriptor is never used after close
}

// newPort takes over conn's socket, and closes conn.
func newPort(conn *net.UDPConn, everywhere bool) (*port, error) {
	defer func() { _ = conn.Close() }()
	p := &port{inet6: isInet6(conn), everywhere: everywhere}
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	var dupErr error
	err = raw.Control(func(fd uintptr) { p.fd, dupErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err = errors.Join(err, os.NewSyscallError("fcntl", dupErr)); err != nil {
		return nil, err
	}
	if p.bell, err = newBell(p.fd); err != nil {
		_ = unix.Close(p.fd)
		return nil, err
	}
	return p, nil
}

func (p *port) serve(receive func([]path.Packet), emptied func()) {
	in := new(scratch)
	slots := make([][slotSize]byte, batchSize)
	for i := range slots {
		in.point(i, slots[i][:])
		if p.everywhere {
			in.attach(i, in.controls[i].bytes())
		}
	}
	packets := make([]path.Packet, 0, batchSize)
	var lastRead time.Time
	for {
		n, open := p.read(in)
		if !open {
			return
		}
		packets = packets[:0]
		for i := range n {
			from := in.address(i)
			if p.everywhere {
				from = withReached(from, in.controls[i].reached(int(in.headers[i].Controllen)))
				in.attach(i, in.controls[i].bytes()) // the call has cut it to size
			}
			if size := int(in.headers[i].size); size > 0 && size < slotSize {
				packets = append(packets, path.Packet{From: from, Data: slots[i][:size]})
			}
		}
		now := time.Now()
		busy := n > 1 || now.Sub(lastRead) < busyGap
		lastRead = now
		if len(packets) > 0 {
			receive(packets)
		}
		if busy && n < batchSize {
			emptied()
			p.bell.sleep(path.UntilBeat())
		}
	}
}

// read waits for at least one datagram, or for the port to close.
func (p *port) read(in *scratch) (n int, open bool) {
	p.inUse.RLock()
	defer p.inUse.RUnlock()
	for !p.closed.Load() {
		switch n, errno := in.call(unix.SYS_RECVMMSG, p.fd, 0, batchSize); errno {
		case 0:
			return n, true
		case unix.EAGAIN:
			p.bell.wait()
		default:
			time.Sleep(errorPause)
		}
	}
	return 0, false
}

func (p *port) send(b *batch) {
	out, n := &b.scratch, 0
	for i, to := range b.to[:b.n] {
		if p.everywhere {
			var from netip.Addr
			to, from = cutReached(to)
			out.attach(n, out.controls[n].sendFrom(from))
		}
		if out.point(n, b.datagram(i)); out.setAddress(n, to, p.inet6) {
			n++
		}
	}
	p.inUse.RLock()
	defer p.inUse.RUnlock()
	for next := 0; next < n && !p.closed.Load(); {
		switch sent, errno := out.call(unix.SYS_SENDMMSG, p.fd, next, n); errno {
		case 0:
			next += sent
		case unix.EAGAIN:
			ready := [...]unix.PollFd{{Fd: int32(p.fd), Events: unix.POLLOUT}}
			if count, _ := unix.Poll(ready[:], drainMillis); count == 0 {
				return
			}
		default:
			next++ // one address that cannot be reached must not cost the others their datagrams
		}
	}
}

func (p *port) close() {
	if p.closed.Swap(true) {
		return
	}
	p.bell.close()
	p.inUse.Lock()
	defer p.inUse.Unlock()
	_ = unix.Close(p.fd)
}
