package udp

import (
	"errors"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A bell rings once, when asked to, for a socket that has a datagram. It is an epoll instance, for which the
// runtime's poller waits. A wait in a system call would set the runtime's monitor waking every 20 µs for a while after it.
type bell struct {
	socket int
	file   *os.File
	raw    syscall.RawConn
	// await is made once, so that a wait allocates nothing.
	await func(epoll uintptr) (rung bool)
	asked bool
}

func newBell(socket int) (*bell, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	err = errors.Join(unix.SetNonblock(epoll, true), unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, socket, &unix.EpollEvent{Events: unix.EPOLLONESHOT}))
	b := &bell{socket: socket, file: os.NewFile(uintptr(epoll), "epoll")}
	if b.await = b.poll; err == nil {
		b.raw, err = b.file.SyscallConn()
	}
	if err != nil {
		b.close()
		return nil, os.NewSyscallError("epoll_ctl", err)
	}
	return b, nil
}

// wait returns once the socket may have a datagram, or the bell has been closed.
func (b *bell) wait() {
	b.asked = false
	_ = b.raw.Read(b.await) // however it ends, the next read tells what happened
}

func (b *bell) poll(epoll uintptr) (rung bool) {
	event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLONESHOT}
	if !b.asked {
		b.asked = true
		_ = unix.EpollCtl(int(epoll), unix.EPOLL_CTL_MOD, b.socket, &event)
	}
	// Taking the event is what silences the bell.
	n, _, _ := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, epoll, uintptr(unsafe.Pointer(&event)), 1, 0, 0, 0)
	return n != 0
}

func (b *bell) close() { _ = b.file.Close() }
