//go:build !race

package tcp

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"
)

// Quiet returns c with a Read and a Write that leave the runtime's monitor asleep.
func Quiet(c *net.TCPConn) Conn {
	raw, err := c.SyscallConn()
	if err != nil {
		return c
	}
	q := &quiet{Conn: c, in: way{name: "read", trap: syscall.SYS_READ, await: raw.Read}, out: way{name: "write", trap: syscall.SYS_WRITE, await: raw.Write}}
	q.in.attempt, q.out.attempt = q.in.try, q.out.try
	return q
}

type quiet struct {
	Conn
	in, out way
}

// A way is one direction, with the arguments and results of the call under way.
type way struct {
	name    string
	trap    uintptr
	await   func(func(fd uintptr) bool) error // tries until that reports true, or a deadline or Close
	attempt func(fd uintptr) bool             // try, bound once so that a call allocates nothing

	mu    sync.Mutex
	buf   []byte
	n     uintptr
	errno syscall.Errno
}

func (w *way) try(fd uintptr) (done bool) {
	for w.errno = syscall.EINTR; w.errno == syscall.EINTR; {
		w.n, _, w.errno = syscall.RawSyscall(w.trap, fd, uintptr(unsafe.Pointer(&w.buf[0])), uintptr(len(w.buf)))
	}
	return w.errno != syscall.EAGAIN
}

// call moves some of buf, which is not empty. The caller holds the way's lock.
func (q *quiet) call(w *way, buf []byte) (int, error) {
	w.buf = buf
	err := w.await(w.attempt)
	w.buf = nil
	switch op, isOp := errors.AsType[*net.OpError](err); {
	case isOp:
		op.Op = w.name
		return 0, op
	case err != nil:
		return 0, err
	case w.errno != 0:
		return 0, &net.OpError{Op: w.name, Net: "tcp", Source: q.LocalAddr(), Addr: q.RemoteAddr(), Err: os.NewSyscallError(w.name, w.errno)}
	}
	return int(w.n), nil
}

func (q *quiet) Read(b []byte) (int, error) {
	if len(b) == 0 {
		return q.Conn.Read(b)
	}
	q.in.mu.Lock()
	defer q.in.mu.Unlock()
	n, err := q.call(&q.in, b)
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

func (q *quiet) Write(b []byte) (written int, err error) {
	q.out.mu.Lock()
	defer q.out.mu.Unlock()
	for n := 0; written < len(b) && err == nil; written += n {
		n, err = q.call(&q.out, b[written:])
	}
	return written, err
}
