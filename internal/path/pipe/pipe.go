// Package pipe connects a member to a server in the same process, with a stream
// and no datagrams.
package pipe

import (
	"io"
	"sync"

	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/outbox"
)

// Dialer returns a dialer that ignores its URL and hands the far end of each
// connection to accept. When either end closes, both handlers get what was
// queued for them and then Broken, and the connection's two goroutines end.
func Dialer(accept func(path.Stream) path.StreamHandler) path.Dialer {
	return func(_ string, h path.Handler) path.Conn {
		p := new(pipe)
		p.changed.L = &p.mu
		member, server := &end{pipe: p}, &end{pipe: p}
		go func() { member.deliver(accept(server)) }()
		go server.deliver(h)
		return member
	}
}

type pipe struct {
	mu      sync.Mutex
	changed sync.Cond
	closed  bool
}

// An end holds what it has sent until that is delivered.
type end struct {
	*pipe
	box outbox.Box
}

func (e *end) Send(frame []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.closed {
		e.box.Put(frame)
		e.changed.Broadcast()
	}
}

func (e *end) SendDatagram([]byte) {}

func (e *end) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	e.changed.Broadcast()
}

// deliver hands what e sends to the other end's handler.
func (e *end) deliver(to path.StreamHandler) {
	for closed := false; !closed; {
		e.mu.Lock()
		for e.box.Empty() && !e.closed {
			e.changed.Wait()
		}
		frames := e.box.Take()
		closed = e.closed
		e.mu.Unlock()
		for frame := range frames.Drain() {
			to.FromStream(frame)
		}
	}
	to.Broken(io.EOF)
}
