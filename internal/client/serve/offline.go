package serve

import (
	"context"
	"sync/atomic"

	"github.com/warren/warren/internal/client"
)

// Offline is client.Join for a room whose server is in this process, and serves that room until it is over.
func Offline(ctx context.Context, env client.Env, join client.Options, o Options) (*client.Room, error) {
	var joined atomic.Pointer[client.Room]
	o.Settings, o.Keep = join.Hello.Settings, join.Hello.Keep
	o.Stops = func() bool {
		room := joined.Load()
		return room != nil && room.Err() != nil
	}
	p, err := Start(env, o)
	if err != nil {
		return nil, err
	}
	room, err := client.Join(ctx, env, join)
	if joined.Store(room); err != nil {
		p.Stop()
	}
	return room, err
}
