//go:build !js

package ws

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync/atomic"

	"github.com/coder/websocket"

	"github.com/warren/warren/internal/path/tcp"
)

// connect opens a WebSocket, through the environment's proxy if there is one.
func connect(ctx context.Context, u *url.URL) (socket, error) {
	var dialled atomic.Pointer[net.TCPConn]
	var proxied atomic.Bool
	transport := &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) {
			proxy, err := http.ProxyFromEnvironment(r)
			proxied.Store(proxy != nil)
			return proxy, err
		},
		// The transport's own context would let a dial outlive Close.
		DialContext: func(_ context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{KeepAlive: -1}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			dialled.Store(conn.(*net.TCPConn))
			return tcp.Quiet(conn.(*net.TCPConn)), nil
		},
	}
	defer transport.CloseIdleConnections()
	client := &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}

	conn, response, err := websocket.Dial(ctx, u.String(), &websocket.DialOptions{HTTPClient: client})
	if err != nil {
		if response != nil && response.StatusCode != http.StatusSwitchingProtocols {
			return socket{}, fmt.Errorf("the answer to a WebSocket request was HTTP %q", response.Status)
		}
		if cause, ok := errors.AsType[*url.Error](err); ok {
			err = cause.Err // without the URL again, and three layers of "failed to"
		}
		return socket{}, err
	}
	raw := dialled.Load()
	s := socket{conn: conn, cut: func() { _ = raw.Close() }}
	if !proxied.Load() {
		at := raw.RemoteAddr().(*net.TCPAddr).AddrPort()
		s.server = netip.AddrPortFrom(at.Addr().Unmap(), at.Port())
	}
	return s, nil
}
