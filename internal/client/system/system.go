// Package system chooses the real clock and connections for a member: sockets
// for a server's URL, and a server of its own for offline play.
package system

import (
	"cmp"
	"crypto/rand"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/client/online"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/pipe"
	"github.com/warren/warren/internal/server/hosting"
	"github.com/warren/warren/internal/server/store"
)

// Offline is the URL of a room of one seat inside this process.
const Offline = "offline:"

// Env returns the world for the options' URL. It changes the options of an offline room.
func Env(o *client.Options) client.Env {
	if o.URL == Offline {
		o.Hello.Room, o.Hello.Settings.Seats, o.Hello.Passphrase = cmp.Or(o.Hello.Room, "offline"), 1, ""
		o.Hello.Guest = cmp.Or(o.Hello.Guest, "the offline player") // so that it has PerPlayer objects
		mastered := o.Mastered
		rooms := hosting.New(hosting.Config{
			Clock: path.SystemClock(), Random: rand.Reader, Store: new(store.Memory), Limits: hosting.NoLimits,
			Trusted: func(string) bool { return mastered },
		})
		return client.SystemEnv(pipe.Dialer(rooms.Accept))
	}
	return online.Env()
}
