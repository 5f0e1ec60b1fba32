package warren

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/client/define"
	"github.com/warren/warren/internal/client/serve"
	"github.com/warren/warren/internal/client/system"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Offline is the URL of a room of one seat inside this process.
const Offline = system.Offline

// JoinOptions say which room to join, and as whom.
type JoinOptions struct {
	// Room is created if it does not exist, and is kept for a time after its last member has left.
	// If it is empty, Join enters any open room that has Settings.Labels, or creates one. With no
	// labels either, it creates an unlisted room whose [Room.Name] is a short code.
	Room string
	// Existing makes Join fail with ErrNoRoom rather than create the room.
	Existing bool
	// Group, a random secret of at least 16 bytes, makes GroupSize joiners who quick-join with it land in one room
	// or not at all. Each waits 30 s for the rest, and then fails with ErrNoRoom. With a Room it is not used.
	Group string
	// GroupSize counts this joiner too, and is at most 16.
	GroupSize int
	// Settings count only when this call creates the room.
	Settings Settings
	// Zone is where the member starts, unless its ticket is to a kept seat. It sees the entities of its zone alone.
	// In a trusted game everyone starts in zone 0, whatever this is.
	Zone ZoneID
	// Name is shown to the other members.
	Name string
	// Ticket, from [Room.Ticket], makes this that member again, and ends any other holder of its seat.
	Ticket string
	// Passphrase is set by the room's creator, and asked of everyone after, with a ticket or without.
	Passphrase string
	// Token, of at most 4 KiB, is for [Knock.ReadToken] and the other members' [Member.ReadToken].
	Token bitpack.Token
	// Auth is a JWT, where the server asks for one. Its subject stands for a ticket.
	Auth string
	// Guest is a random secret of at least 16 bytes, which the game makes once and keeps. Where there are no JWTs it gives the player a subject.
	Guest string
	// Master, with Offline, runs in this process as Serve would. With any other URL it is not used.
	Master MasterFunc
	// RelayOnly keeps this member's address from the others in a mesh: it makes no direct connection.
	RelayOnly bool
	// Direct connects directly in a mesh that has labels, to the others who set it, although that shows
	// strangers this member's address. Without it such a room is relayed. RelayOnly overrules it.
	Direct bool
	// Simulate makes this member's network worse.
	Simulate Conditions
	// Logger gets warnings, such as the first clamped value of each field. The default is [slog.Default].
	Logger *slog.Logger
}

// A Mode is the shape of a room. Game code is the same for both.
type Mode int

// The shapes of room.
const (
	Mesh Mode = iota // each member has a link to every other; at most 16 seats
	Hub              // each member has one link, to the server; at most 2,000 seats
)

// Never is the FarEvery that sends no motion that is out of view.
const Never = -1

// Settings are fixed when a room is created. Zero means the default.
type Settings struct {
	Mode Mode
	// Seats is 8 in a mesh and 256 in a hub by default.
	Seats int
	// Rate is ticks a second, from 1 to 60. The default is 10, or 30 in a game with inputs.
	Rate int
	// FarEvery is how many ticks pass between updates of motion that is out of view. The default is 25.
	// At 25 or more, a hub takes longer where a zone has very many entities moving out of view.
	FarEvery int
	// Moderated lets the longest-standing member present answer knocks and kick the others. In a trusted game the master of zone 0 answers them.
	Moderated bool
	// Keep has the room deleted so long after it empties, saves and all. By default a room with objects stays.
	// Whoever opens the room while it is empty can lengthen this, but not shorten it.
	Keep time.Duration
	// Labels are the game's own words about the room: at most 32, in 1,500 bytes. A room with labels is listed in the lobby.
	Labels map[string]string
}

// Conditions are added to a member's network, each way.
type Conditions struct {
	// Each packet is delayed by Lag, give or take up to Jitter.
	Lag, Jitter time.Duration
	// Loss is the share of packets that are lost, from 0 to 1.
	Loss float64
}

// Join takes a seat in a room on the server at url, such as
// "ws://127.0.0.1:7450". When it returns, the members, the objects and the zone's
// entities can be read. The context bounds the joining, not the stay.
func Join(ctx context.Context, url string, g *Game, o JoinOptions) (*Room, error) {
	compiled, err := compile(g, "Join")
	if err != nil {
		return nil, err
	}
	s := o.Settings
	hello := wire.Hello{
		Room: o.Room, Existing: o.Existing, Zone: wire.ZoneID(o.Zone), Name: o.Name, RelayOnly: o.RelayOnly, Direct: o.Direct,
		Ticket: o.Ticket, Passphrase: o.Passphrase, Auth: o.Auth, Guest: o.Guest, Labels: wire.LabelsOf(s.Labels), Keep: s.Keep,
		Settings: s.flat(), Group: wire.Group{Secret: o.Group, Size: o.GroupSize},
	}
	if o.Token != nil {
		if hello.Token, err = bitpack.Marshal(o.Token); err != nil {
			return nil, fmt.Errorf("warren: JoinOptions.Token: %w", err)
		}
	}
	options := client.Options{URL: url, Schema: compiled, Hello: hello, Simulate: wire.Conditions(o.Simulate), Logger: cmp.Or(o.Logger, slog.Default())}
	var core *client.Room
	options.Mastered = url == Offline && o.Master != nil
	if env := envFor(ctx, &options); options.Mastered {
		core, err = serve.Offline(ctx, env, options, ServeOptions{Logger: o.Logger}.of(url, g, compiled, o.Master))
	} else {
		core, err = client.Join(ctx, env, options)
	}
	if err != nil {
		return nil, err
	}
	return newRoom(core, g), nil
}

func (s Settings) flat() wire.Settings {
	return wire.Settings{Mode: wire.Mode(s.Mode), Seats: s.Seats, Rate: s.Rate, FarEvery: s.FarEvery, Moderated: s.Moderated}
}

func compile(g *Game, caller string) (*schema.Schema, error) {
	if g == nil {
		return nil, wire.Errorf(ErrSchema, "%s needs a Game, and was given nil", caller)
	}
	return define.Of(g).Fix()
}

// envFor returns a test's network if ctx carries one, and otherwise the real one.
func envFor(ctx context.Context, o *client.Options) client.Env {
	if env, ok := client.EnvOf(ctx); ok {
		return env
	}
	return system.Env(o)
}
