package hosting

import (
	"cmp"
	"io"
	"math"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/admit"
	"github.com/warren/warren/internal/core/room/budget"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/path"
)

const (
	// MaxHello is the size of the largest first frame: a game's definitions, and room for the rest.
	MaxHello = schema.MaxEncoded + 24<<10

	defaultSeatTime = 2 * time.Minute
)

// Config is what Rooms need from outside. Only Clock, Random and Store must be set.
type Config struct {
	Clock  path.Clock
	Random io.Reader // for keys and codes
	Store  journal.Store
	// Wall tells the date, by which a room's clock runs on while it is not hosted. The default is time.Now.
	Wall func() time.Time
	// HashRounds is the cost of hashing a passphrase. Only tests lower it from the default.
	HashRounds int
	NewBatch   func() path.Batch // nil where there are no datagrams
	SeatTime   time.Duration     // how long an Away member keeps its seat; 0 means 2 minutes
	Logger     Logger
	// ICEServers are further STUN and TURN servers for the members of a mesh.
	ICEServers []string
	// Simulate makes every member's network worse.
	Simulate wire.Conditions
	Limits   Limits
	Cluster  Cluster // nil on a lone server

	// Authorize, if set, is asked about each join and list, for which room may be empty.
	// A member who reconnects has its seat's secret instead, since its JWT may have expired.
	Authorize func(game, room, auth string) (Grant, error)
	// Trusted, if set, reports whether only trusted masters may run a game. It may be called under a room's lock.
	Trusted func(game string) bool
	// AuthorizeMaster, if set, is asked about each process that comes to serve such a game.
	AuthorizeMaster func(key string, from path.Source) error

	// These two may be called under a room's lock. Ticked is told of each tick of each room.
	Ticked func(late, took time.Duration)
	// Refused is told the name of a limit whenever someone else is.
	Refused func(limit string)
}

// A Grant is what Authorize allows.
type Grant struct {
	Subject string // stands for a ticket
	Room    string // if set, the only room; it is also that of a joiner who names none
}

// Limits keep one player or game from using up a server. Zero means the default.
type Limits struct {
	Rooms   int   // hosted at once
	Memory  int64 // bytes that the rooms and their definitions share; the default is no limit
	Storage int64 // bytes in the store, beyond which no room is created and no room's objects grow
	// HourlyStorage is the bytes that one address or subject may add to the store in an hour. The default spares this machine's own programs.
	HourlyStorage int64
	// These are for each member, in a second.
	MemberBytes, MemberMessages, RelayBytes int
	// HelloTime is how long a connection may take to say what it wants.
	HelloTime time.Duration
}

var (
	// DefaultLimits are hundreds of times what play needs, and let a link's whole queue pass in one burst.
	// An hour's storage is twice what a full hub saves at 64 KiB each, and a day of it is less than the whole.
	DefaultLimits = Limits{
		Rooms: 20_000, Memory: budget.Unlimited, Storage: 8 << 30, HourlyStorage: 256 << 20,
		MemberBytes: 4 << 20, MemberMessages: 20_000, RelayBytes: 4 << 20, HelloTime: 10 * time.Second,
	}
	// NoLimits are for a server whose one member is its own process.
	NoLimits = Limits{Storage: math.MaxInt64, MemberBytes: math.MaxInt32, MemberMessages: math.MaxInt32}
)

// A Cluster is the other nodes, as one of them needs them.
type Cluster interface {
	// Locate returns the URL of the node that hosts a room, or "" if this one may try to open it.
	// Unless settled, a room that nobody hosts may be sent to a node with more capacity.
	// It may block briefly. After an error the member tries again.
	Locate(key string, settled bool) (url string, err error)
}

// A SharedLobby is a Cluster whose nodes list each other's rooms. With any other, the lobby is this server's alone.
type SharedLobby interface {
	// Matchmaker returns the URL of the one node that answers a game's quick joins, or "" for this one. It does not block.
	Matchmaker(game string) (url string)
	// Publish gives the other nodes a room's listing. Nil withdraws it. It is called under the room's lock, and does not block.
	Publish(key string, listing []byte)
	// Consult returns once Rooms.Listed has had a game's recent listings. It may block briefly.
	Consult(game string) error
}

// alone is the Cluster of a lone server.
type alone struct{}

func (alone) Locate(string, bool) (string, error) { return "", nil }
func (alone) Matchmaker(string) string            { return "" }
func (alone) Publish(string, []byte)              {}
func (alone) Consult(string) error                { return nil }

// A Logger is the part of a *slog.Logger that rooms use. Browsers host offline
// rooms, and naming that package here would add 150 kB to their download.
type Logger interface {
	Debug(msg string, args ...any)
	Info(msg string, args ...any)
	Warn(msg string, args ...any)
	Error(msg string, args ...any)
}

type silence struct{}

func (silence) Debug(string, ...any) {}
func (silence) Info(string, ...any)  {}
func (silence) Warn(string, ...any)  {}
func (silence) Error(string, ...any) {}

func (c *Config) complete() {
	l, d := &c.Limits, DefaultLimits
	*l = Limits{
		Rooms: cmp.Or(l.Rooms, d.Rooms), Memory: cmp.Or(l.Memory, d.Memory), Storage: cmp.Or(l.Storage, d.Storage), HelloTime: cmp.Or(l.HelloTime, d.HelloTime),
		MemberBytes: cmp.Or(l.MemberBytes, d.MemberBytes), MemberMessages: cmp.Or(l.MemberMessages, d.MemberMessages),
		RelayBytes: cmp.Or(l.RelayBytes, d.RelayBytes), HourlyStorage: cmp.Or(l.HourlyStorage, d.HourlyStorage),
	}
	c.SeatTime, c.HashRounds = cmp.Or(c.SeatTime, defaultSeatTime), cmp.Or(c.HashRounds, admit.Rounds)
	if c.Wall == nil {
		c.Wall = time.Now
	}
	if c.Logger == nil {
		c.Logger = silence{}
	}
	if c.Cluster == nil {
		c.Cluster = alone{}
	}
	if c.Authorize == nil {
		c.Authorize = func(_, _, _ string) (Grant, error) { return Grant{}, nil }
	}
	if c.Trusted == nil {
		c.Trusted = func(string) bool { return false }
	}
	if c.AuthorizeMaster == nil {
		c.AuthorizeMaster = func(string, path.Source) error { return nil }
	}
	if c.Refused == nil {
		c.Refused = func(string) {}
	}
}
