//go:build !js

package ws

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"

	"github.com/coder/websocket"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

// These replace package http's two buffers of 4 KiB. A usual frame is read in
// one system call, and the largest packet is written in one.
const (
	readBuffer  = 256
	writeBuffer = wire.MaxFrame + 4
)

// An Acceptor is an http.Handler that turns requests into streams. Checking
// their Origin is left to its caller.
type Acceptor struct {
	// Accept is given each new stream, and returns its handler.
	Accept func(path.Stream) path.StreamHandler
	// MaxFirst limits the size of a stream's first frame. A larger one is handed on cut to
	// one byte more, so that it can be refused in words. Later ones may have wire.MaxTunnel.
	MaxFirst int

	mu      sync.Mutex
	streams map[*Stream]struct{}
	closed  bool
	running sync.WaitGroup
}

// ServeHTTP returns as soon as the stream is open, which frees the request's memory.
func (a *Acceptor) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.Upgrade(w, r, a.Accept) }

// Upgrade is ServeHTTP with another function in place of Accept.
func (a *Acceptor) Upgrade(w http.ResponseWriter, r *http.Request, accept func(path.Stream) path.StreamHandler) {
	taken := &hijacker{ResponseWriter: w}
	conn, err := websocket.Accept(taken, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return // Accept has answered with the reason
	}
	socket := taken.socket
	if secure, ok := socket.(*tls.Conn); ok {
		socket = secure.NetConn() // closing TLS writes, and so may block
	}
	s := &Stream{conn: conn, cut: func() { _ = socket.Close() }}

	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		_ = conn.CloseNow()
		return
	}
	if a.streams == nil {
		a.streams = map[*Stream]struct{}{}
	}
	a.streams[s] = struct{}{}
	a.running.Go(func() { a.serve(s, accept(s)) })
}

func (a *Acceptor) serve(s *Stream, h path.StreamHandler) {
	h.Broken(s.read(h, a.MaxFirst, wire.MaxTunnel))
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.streams, s)
}

// Shutdown closes every stream and waits for its handler's last call. If ctx
// ends first, the streams are cut off and its error is returned.
func (a *Acceptor) Shutdown(ctx context.Context) error {
	a.each((*Stream).Close)
	done := make(chan struct{})
	go func() {
		a.running.Wait()
		close(done)
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		cut := a.each(func(s *Stream) { s.cut() })
		if <-done; cut == 0 {
			return nil
		}
		return ctx.Err()
	}
}

// each stops admitting streams, calls end on those that remain, and counts them.
func (a *Acceptor) each(end func(*Stream)) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closed = true
	for s := range a.streams {
		end(s)
	}
	return len(a.streams)
}

// A hijacker keeps hold of the socket that it hands over, and gives it smaller buffers.
type hijacker struct {
	http.ResponseWriter
	socket net.Conn
}

func (h *hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	socket, buffers, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	h.socket = socket
	reader := buffers.Reader
	if reader.Buffered() == 0 {
		reader = bufio.NewReaderSize(socket, readBuffer)
	}
	return socket, bufio.NewReadWriter(reader, bufio.NewWriterSize(socket, writeBuffer)), nil
}
