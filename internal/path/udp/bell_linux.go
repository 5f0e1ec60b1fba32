package udp

import (
	"errors"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A bell rings once, when asked to, for a socket that has a datagram or at a time. It is an epoll instance, for which the
// runtime's poller waits. That wakes one thread. A wait in a system call would set the runtime's monitor waking
// every 20 µs for a while after it, and one of the runtime's timers would wake a second thread to look for work.
type bell struct {
	socket, timer int
	file          *os.File
	raw           syscall.RawConn
	// await is made once, so that a wait allocates nothing.
	await func(epoll uintptr) (rung bool)
	asked bool
	after time.Duration
}

func newBell(socket int) (*bell, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	timer, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC)
	err = errors.Join(os.NewSyscallError("timerfd_create", err), unix.SetNonblock(epoll, true),
		unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, socket, &unix.EpollEvent{Events: unix.EPOLLONESHOT}),
		unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, timer, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET}))
	b := &bell{socket: socket, timer: timer, file: os.NewFile(uintptr(epoll), "epoll")}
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
func (b *bell) wait() { b.sleep(0) }

// sleep is wait for a time in place of a datagram, unless that is 0.
func (b *bell) sleep(d time.Duration) {
	b.asked, b.after = false, d
	_ = b.raw.Read(b.await) // however it ends, the next read tells what happened
}

func (b *bell) poll(epoll uintptr) (rung bool) {
	event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLONESHOT}
	switch {
	case b.asked:
	case b.after > 0:
		at := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(b.after))}
		_, _, _ = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, uintptr(b.timer), 0, uintptr(unsafe.Pointer(&at)), 0, 0, 0)
	default:
		_ = unix.EpollCtl(int(epoll), unix.EPOLL_CTL_MOD, b.socket, &event)
	}
	b.asked = true
	// Taking the event is what silences the bell.
	n, _, _ := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, epoll, uintptr(unsafe.Pointer(&event)), 1, 0, 0, 0)
	return n != 0
}

// close waits for a poll that is under way, so the timer is not used after it.
func (b *bell) close() {
	_ = b.file.Close()
	_ = unix.Close(b.timer)
}
