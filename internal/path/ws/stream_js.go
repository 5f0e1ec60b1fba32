package ws

import (
	"errors"
	"net/url"
	"sync"
	"syscall/js"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/outbox"
	"github.com/warren/warren/internal/path/script"
)

var (
	errClosed   = errors.New("closed at this end")
	errNotFrame = errors.New("the other end sent a message that is not one of Warren's frames")
)

// A Stream is the platform's WebSocket. It is safe for concurrent use.
type Stream struct {
	url      *url.URL
	handler  path.StreamHandler
	scope    script.Scope
	fetching js.Value // an AbortController, once it has fetched

	mu           sync.Mutex
	socket       script.Port
	box          outbox.Box // until it opens
	open, closed bool
}

// connect starts the WebSocket. Unless the stream is closed first, tried is later told whether it opened.
func (s *Stream) connect(tried func(opened bool)) {
	if err := s.newSocket(); err != nil {
		s.end(err)
		return
	}
	lost := sync.OnceFunc(func() {
		tried(false)
		s.explain()
	})
	s.scope.On(s.socket.Value, "open", func(js.Value) {
		lost = func() { s.end(errors.New("the WebSocket has closed")) }
		tried(true)
		s.opened()
	})
	for _, event := range []string{"error", "close"} { // Node.js may give only the first
		s.scope.On(s.socket.Value, event, func(js.Value) { lost() })
	}
	s.socket.Listen(&s.scope, wire.MaxAnswer, s.handler.FromStream, func() { s.end(errNotFrame) })
}

func (s *Stream) newSocket() error {
	class := js.Global().Get("WebSocket")
	if !class.Truthy() {
		return wire.Errorf(wire.ErrRefused, "there is no WebSocket here; use a browser, or Node.js 22 or later")
	}
	if err := script.Try(func() { s.socket.Value = class.New(s.url.String()) }); err != nil {
		return wire.Errorf(wire.ErrRefused, "no WebSocket may be opened to %q from here: %v", s.url.Redacted(), err)
	}
	return nil
}

func (s *Stream) opened() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = true
	for frame := range s.box.Take().Drain() {
		s.socket.Send(frame)
	}
}

// Send implements path.Stream.
func (s *Stream) Send(frame []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
	case !s.open:
		s.box.Put(frame)
	default:
		if queued := s.socket.Queued(); queued == 0 || outbox.Fits(queued, frame) {
			s.socket.Send(frame)
		}
	}
}

// Close implements path.Stream. The platform delivers what is queued.
func (s *Stream) Close() { s.end(errClosed) }

func (s *Stream) end(err error) {
	if !s.scope.Close() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed = true; s.socket.Truthy() {
		s.socket.Call("close")
	}
	if s.fetching.Truthy() {
		s.fetching.Call("abort")
	}
	go s.handler.Broken(err)
}
