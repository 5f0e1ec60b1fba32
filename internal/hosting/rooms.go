// Package hosting runs a server's rooms: it finds or creates the room that a
// connection asks for, and gives each host its time, its input and its store.
//
// It opens no socket and starts no goroutine. Rooms work in the goroutines that
// bring their input or ring their timers, each under its own lock.
package hosting

import (
	"cmp"
	"io"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/warren/warren/internal/admit"
	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/schema"
	"github.com/warren/warren/internal/wire"
)

const (
	// MaxHello is the size of the largest first frame: a game's definitions, and room for the rest.
	MaxHello = schema.MaxEncoded + 16<<10
	// MaxRooms bounds a server's memory and timers.
	MaxRooms = 20_000

	defaultSeatTime = 2 * time.Minute
)

// Config is what Rooms need from outside.
type Config struct {
	Clock  path.Clock
	Random io.Reader // for keys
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
	// Redirect, if set, returns the URL of the server that hosts a room, or "" for this one.
	Redirect func(room string) (url string)
}

// Rooms is a server's rooms. It is safe for concurrent use.
type Rooms struct {
	config Config

	// mu may be taken with a room's lock held, and never the other way round.
	mu      sync.RWMutex
	closed  bool
	rooms   map[string]*room
	conns   map[uint64]*conn // all of them, by the number in their keys
	byAddr  map[netip.AddrPort]*conn
	guesses map[string]admit.Guesses // by room, so that they outlast its being unloaded
	drops   wire.Drops               // outside any room, and of rooms that have closed

	drained chan struct{} // closed once Close has been called and no room is left

	touched []*room // by the datagrams under way
}

// A Logger is the part of a *slog.Logger that rooms use. Browsers host offline
// rooms, and naming that package here would add 150 kB to their download.
type Logger interface {
	Debug(msg string, args ...any)
	Error(msg string, args ...any)
}

type silence struct{}

func (silence) Debug(string, ...any) {}
func (silence) Error(string, ...any) {}

// New returns a server with no rooms.
func New(c Config) *Rooms {
	c.SeatTime = cmp.Or(c.SeatTime, defaultSeatTime)
	if c.HashRounds = cmp.Or(c.HashRounds, admit.Rounds); c.Wall == nil {
		c.Wall = time.Now
	}
	if c.Logger == nil {
		c.Logger = silence{}
	}
	return &Rooms{
		config: c, drops: wire.Drops{}, guesses: map[string]admit.Guesses{},
		drained: make(chan struct{}), rooms: map[string]*room{}, conns: map[uint64]*conn{}, byAddr: map[netip.AddrPort]*conn{},
	}
}

// Datagrams takes what came to the server's socket. It has one caller at a
// time, and may change the bytes. Rooms answer once they have had the whole batch.
func (rs *Rooms) Datagrams(packets []path.Packet) {
	for _, p := range packets {
		if c := rs.connFor(p); c != nil {
			c.fromDatagram(p)
		} else {
			rs.drop(wire.DropStranger)
		}
	}
	for _, r := range rs.touched {
		r.mu.Lock()
		r.touched = false
		r.finish(r.now())
	}
	clear(rs.touched)
	rs.touched = rs.touched[:0]
}

func (rs *Rooms) connFor(p path.Packet) *conn {
	rs.mu.RLock()
	defer rs.mu.RUnlock()
	c := rs.byAddr[p.From]
	if id, long := wire.ConnOf(p.Data); long {
		c = rs.conns[id]
	}
	if c == nil || c.room == nil {
		return nil
	}
	return c
}

func (rs *Rooms) drop(cause wire.Cause) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.drops[cause]++
}

func (rs *Rooms) each(f func(*room)) {
	rs.mu.RLock()
	rooms := slices.SortedFunc(maps.Values(rs.rooms), func(a, b *room) int { return cmp.Compare(a.name, b.name) })
	rs.mu.RUnlock()
	for _, r := range rooms {
		r.mu.Lock()
		if !r.closed && r.host != nil {
			f(r)
		}
		r.mu.Unlock()
	}
}

// Dropped counts the input dropped so far, by cause.
func (rs *Rooms) Dropped() map[string]uint64 {
	total := map[string]uint64{}
	add := func(drops wire.Drops) {
		for cause, n := range drops {
			total[string(cause)] += n
		}
	}
	rs.mu.RLock()
	add(rs.drops)
	rs.mu.RUnlock()
	rs.each(func(r *room) { add(r.host.Drops) })
	return total
}

// Busy reports whether anything is on its way to a member in reach.
func (rs *Rooms) Busy() (busy bool) {
	rs.each(func(r *room) { busy = busy || r.host.Busy() })
	return busy
}

// Close closes every connection and stores what has changed. Members go on trying to
// come back. The channel is closed once the store has all of it, and every room is released.
func (rs *Rooms) Close() <-chan struct{} {
	rs.mu.Lock()
	if !rs.closed && len(rs.rooms) == 0 {
		close(rs.drained)
	}
	rs.closed = true
	rooms := slices.SortedFunc(maps.Values(rs.rooms), func(a, b *room) int { return cmp.Compare(a.name, b.name) })
	conns := slices.SortedFunc(maps.Values(rs.conns), func(a, b *conn) int { return cmp.Compare(a.id(), b.id()) })
	rs.mu.Unlock()
	for _, r := range rooms {
		r.mu.Lock()
		r.stopping = true
		r.finish(r.now())
	}
	for _, c := range conns {
		c.Close()
	}
	return rs.drained
}
