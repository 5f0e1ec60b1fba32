//go:build !js

package ws

import (
	"context"
	"net"
	"net/netip"
	"time"

	"github.com/coder/websocket"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

// dialTime allows for a lookup, TLS and a few lost segments on a slow network.
const dialTime = 10 * time.Second

// A socket is a WebSocket that has just opened.
type socket struct {
	conn   *websocket.Conn
	cut    func()
	server netip.AddrPort
}

// Dial starts a stream to a ws:// or wss:// URL and returns at once. Before
// h's first frame, opened is told the address that was reached, if that is known
// to be the server's and not a proxy's. Broken is always called, even after Close.
func Dial(address string, h path.StreamHandler, opened func(server netip.AddrPort)) *Stream {
	ctx, cancel := context.WithTimeout(context.Background(), dialTime)
	s := &Stream{cut: cancel}
	go func() {
		server, err := s.dial(ctx, address)
		cancel()
		if err == nil {
			if server.IsValid() {
				opened(server)
			}
			err = s.read(h, 0, wire.MaxAnswer)
		}
		h.Broken(err)
	}()
	return s
}

func (s *Stream) dial(ctx context.Context, address string) (server netip.AddrPort, err error) {
	var sock socket
	u, err := parseURL(address)
	if err == nil {
		sock, err = connect(ctx, u)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err != nil:
		s.closed = true
		return server, err
	case s.closed:
		sock.cut()
		return server, net.ErrClosed
	}
	s.conn, s.cut = sock.conn, sock.cut
	s.wakeWriter()
	return sock.server, nil
}
