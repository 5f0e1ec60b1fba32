// Package ws carries a path.Stream over a WebSocket, one binary message to a frame.
//
// Natively, an idle stream costs one goroutine, which reads, and under 2 KiB of
// buffers. A second goroutine runs only while there is something to write. In
// WebAssembly a stream is the platform's own WebSocket. Noticing a silent peer is
// left to the link, and keeping proxies awake to the route.
package ws

import (
	"net/url"

	"github.com/warren/warren/internal/core/proto/wire"
)

func parseURL(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "ws" && u.Scheme != "wss" || u.Hostname() == "" {
		return nil, wire.Errorf(wire.ErrRefused, "%q is not a server's URL, which begins with ws:// or wss://, as in ws://127.0.0.1:7450", wire.Redact(address))
	}
	return u, nil
}
