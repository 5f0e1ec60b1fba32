package warren

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/client/serve"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A MasterFunc begins one zone of one room, r.Zone(). The library then calls Update and frame in turn until
// the zone empties: once a tick, and at least 20 times a second. frame may be nil. An error from it, or a
// panic, ends this master, and another begins from the server's copy. So does a call that takes over 2 seconds.
//
// A zone in which nothing has come or changed for a second dozes: it wakes 4 times a second, for one Update and the frames that
// it has missed. News wakes it at once. The frames that are still missed then are left out, so set deadlines by [Room.Now].
//
// The masters of different zones run at the same time, so what they share needs a lock.
type MasterFunc func(r *Room) (frame func(dt time.Duration) error)

// ServeOptions say how a process serves a game.
type ServeOptions struct {
	// Key is the server's master key. One that is open only to loopback needs none.
	Key string
	// Settings are those of the game's rooms, in place of their creators'. Labels stay the creator's, and the Mode is always Hub.
	Settings Settings
	// MaxZones is the most that this process has at once. The default is no limit.
	MaxZones int
	// Logger gets the masters' failures and warnings. The default is [slog.Default].
	Logger *slog.Logger
}

// Serve makes this process one of those that the server at url gives the zones of a trusted game to. It
// keeps trying while the server is out of reach, and returns an error only if it is refused from the start.
// When ctx ends it hands its zones on, and returns nil.
func Serve(ctx context.Context, url string, g *Game, o ServeOptions, f MasterFunc) error {
	compiled, err := compile(g, "Serve")
	switch {
	case err != nil:
		return err
	case f == nil:
		return wire.Errorf(ErrRefused, "Serve needs a MasterFunc, and was given nil")
	case url == Offline:
		return wire.Errorf(ErrRefused, "an offline room has no server to Serve; give its MasterFunc to JoinOptions.Master")
	}
	options := o.of(url, g, compiled, f)
	options.Stops = func() bool { return ctx.Err() != nil }
	p, err := serve.Start(envFor(ctx, &client.Options{URL: url}), options)
	if err != nil {
		return err
	}
	return p.Wait()
}

func (o ServeOptions) of(url string, g *Game, compiled *schema.Schema, f MasterFunc) serve.Options {
	return serve.Options{
		URL: url, Schema: compiled, Key: o.Key, Settings: o.Settings.flat(), Keep: o.Settings.Keep, MaxZones: o.MaxZones,
		Logger: cmp.Or(o.Logger, slog.Default()),
		Begin: func(z *serve.Zone) {
			r := newRoom(z.Room, g)
			z.Run(r.Update, func() func(time.Duration) error { return f(r) })
		},
	}
}
