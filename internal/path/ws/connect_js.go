package ws

import (
	"context"
	"net/url"

	"github.com/coder/websocket"
)

// connect opens the browser's WebSocket, which never tells what address it reached.
func connect(ctx context.Context, u *url.URL) (socket, error) {
	conn, _, err := websocket.Dial(ctx, u.String(), nil)
	if err != nil {
		return socket{}, err
	}
	// Closing waits for the browser's event loop.
	return socket{conn: conn, cut: func() { go conn.CloseNow() }}, nil
}
