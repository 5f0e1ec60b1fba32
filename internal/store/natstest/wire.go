package natstest

import (
	"net"
	"sync"
	"testing"
)

// A wire carries the routes that one server opens to another. While it is cut, what is sent
// waits in the sockets and neither end is told, as on a network that drops every packet.
type wire struct {
	from, to int // servers of the cluster
	addr     string

	mu    sync.Mutex
	whole chan struct{} // closed unless it is cut
}

func newWire(t testing.TB, from, to int, target string) *wire {
	w := &wire{from: from, to: to, addr: freeAddr(t), whole: make(chan struct{})}
	w.set(true)
	listener, err := net.Listen("tcp", w.addr)
	if err != nil {
		t.Fatal(err)
	}
	var carrying sync.WaitGroup
	t.Cleanup(func() { // the servers have been killed by now
		w.set(true)
		_ = listener.Close()
		carrying.Wait()
	})
	carrying.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", target)
			if err != nil {
				_ = near.Close()
				continue
			}
			carrying.Go(func() { w.carry(far, near) })
			carrying.Go(func() { w.carry(near, far) })
		}
	})
	return w
}

func (w *wire) carry(to, from net.Conn) {
	defer func() { _ = to.Close() }() // which ends the other direction
	for buf := make([]byte, 32<<10); ; {
		n, err := from.Read(buf)
		w.mu.Lock()
		whole := w.whole
		w.mu.Unlock()
		if <-whole; err != nil {
			return
		}
		if _, err := to.Write(buf[:n]); err != nil {
			return
		}
	}
}

func (w *wire) set(whole bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case <-w.whole:
		if !whole {
			w.whole = make(chan struct{})
		}
	default:
		if whole {
			close(w.whole)
		}
	}
}
