package ws

import (
	"errors"
	"sync"
	"syscall/js"

	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/outbox"
	"github.com/warren/warren/internal/path/script"
	"github.com/warren/warren/internal/wire"
)

var (
	errClosed   = errors.New("closed at this end")
	errNotFrame = errors.New("the other end sent a message that is not one of Warren's frames")
)

// A Stream is the platform's WebSocket. It is safe for concurrent use.
type Stream struct {
	handler path.StreamHandler
	scope   script.Scope

	mu           sync.Mutex
	socket       script.Port
	box          outbox.Box // until it opens
	open, closed bool
}

// Dial starts a stream to a ws:// or wss:// URL and returns at once. Broken is always called, even after Close.
func Dial(address string, h path.StreamHandler) *Stream {
	s := &Stream{handler: h}
	if err := s.dial(address); err != nil {
		s.end(err)
	}
	return s
}

func (s *Stream) dial(address string) error {
	u, err := parseURL(address)
	if err != nil {
		return err
	}
	class := js.Global().Get("WebSocket")
	if !class.Truthy() {
		return wire.Errorf(wire.ErrRefused, "there is no WebSocket here; use a browser, or Node.js 22 or later")
	}
	if err := script.Try(func() { s.socket.Value = class.New(address) }); err != nil {
		return wire.Errorf(wire.ErrRefused, "no WebSocket may be opened to %q from here: %v", u.Redacted(), err)
	}
	// A page is never told why a WebSocket failed.
	cause := errors.New("no Warren server answers there, or it refuses this page's origin (see warren serve --origin)")
	s.scope.On(s.socket.Value, "open", func(js.Value) {
		cause = errors.New("the WebSocket has closed")
		s.opened()
	})
	for _, event := range []string{"error", "close"} { // Node.js may give only the first
		s.scope.On(s.socket.Value, event, func(js.Value) { s.end(cause) })
	}
	s.socket.Listen(&s.scope, wire.MaxAnswer, s.handler.FromStream, func() { s.end(errNotFrame) })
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
	go s.handler.Broken(err)
}
