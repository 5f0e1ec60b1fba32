// Package hosting runs a server's rooms: it finds or creates the room that a
// connection asks for, and gives each host its time, its input and its store.
//
// It opens no socket and starts no goroutine. Rooms work in the goroutines that
// bring their input or ring their timers, each under its own lock.
package hosting

import (
	"cmp"
	"crypto/sha256"
	"io"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/budget"
	"github.com/warren/warren/internal/core/room/lobby"
	"github.com/warren/warren/internal/path"
)

// Rooms is a server's rooms. It is safe for concurrent use.
type Rooms struct {
	config    Config
	limits    host.Limits
	hashing   hashing
	budget    *budget.Budget
	library   library
	storage   storage
	processes processes
	groups    groups

	// mu and lobbyMu may be taken with a room's lock held, and never the other way round.
	mu      sync.RWMutex
	closed  bool
	rooms   map[string]*room // by key
	counted int              // those of them that count against the limit
	conns   map[uint64]*conn // all of them, by the number in their keys
	byAddr  map[netip.AddrPort]*conn
	locks   map[string]lock // by key, of the rooms that have lately refused a passphrase
	sweepAt time.Duration   // when those that no longer matter are next removed
	drops   wire.Drops      // outside any room, and of rooms that have closed
	traffic route.Stats     // of rooms that have closed
	faulted map[string]bool // ended by a panic, with seats that are still taken in the store
	nodes   []byte          // the frame that names the cluster's nodes, if there is one

	lobbyMu sync.Mutex
	lobby   lobby.Lobby

	drained chan struct{} // closed once Close has been called and no room is left

	touched []*room    // by the datagrams under way
	answers path.Batch // to those
}

// New returns a server with no rooms.
func New(c Config) *Rooms {
	sparesLocal := c.Limits.HourlyStorage == 0
	c.complete()
	rs := &Rooms{
		config: c, drops: wire.Drops{}, locks: map[string]lock{},
		drained: make(chan struct{}), rooms: map[string]*room{}, conns: map[uint64]*conn{}, byAddr: map[netip.AddrPort]*conn{},
	}
	rs.hashing.turns, rs.faulted = newTurns(), map[string]bool{}
	rs.storage.sparesLocal, rs.storage.paidAt = sparesLocal, map[debtor]time.Duration{}
	l := c.Limits
	rs.budget = budget.New(l.Memory)
	rs.groups.waiting, rs.groups.account = map[groupKey][]*waiter{}, rs.budget.Open()
	rs.library.budget, rs.library.all = rs.budget, map[[sha256.Size]byte]*definitions{}
	rs.limits = host.Limits{MemberBytes: l.MemberBytes, MemberMessages: l.MemberMessages, RelayBytes: l.RelayBytes, Full: rs.full, Refused: c.Refused}
	return rs
}

// Datagrams takes what came to the server's socket. It has one caller at a
// time, and may change the bytes. Rooms answer once they have had the whole batch.
func (rs *Rooms) Datagrams(packets []path.Packet) {
	// A room's lock is kept from one of its datagrams to the next. Or else each would
	// wait behind all of a crowd's joiners, and those who are playing would seem to have gone quiet.
	var locked *room
	for _, p := range packets {
		c := rs.connFor(p)
		if c == nil {
			rs.drop(wire.DropStranger)
			continue
		}
		if c.room != locked {
			if locked != nil {
				locked.mu.Unlock()
			}
			locked = c.room
			locked.mu.Lock()
		}
		c.fromDatagram(p)
	}
	if locked != nil {
		locked.mu.Unlock()
	}
	for _, r := range rs.touched {
		r.mu.Lock()
		r.doAndUnlock(&rs.answers, func(time.Duration) { r.touched = false })
	}
	path.SendShared(&rs.answers)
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
	if c == nil || c.hosted == nil {
		return nil
	}
	return c
}

func (rs *Rooms) drop(cause wire.Cause) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.drops[cause]++
}

func (rs *Rooms) random(b []byte) error {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	_, err := io.ReadFull(rs.config.Random, b)
	return err
}

// allRooms and connsOf keep to one order, so that a seeded test runs the same every time.
func (rs *Rooms) allRooms() []*room {
	rs.mu.RLock()
	defer rs.mu.RUnlock()
	return slices.SortedFunc(maps.Values(rs.rooms), func(a, b *room) int { return cmp.Compare(a.key, b.key) })
}

// connsOf returns a room's connections, or with nil, all.
func (rs *Rooms) connsOf(r *room) []*conn {
	rs.mu.RLock()
	defer rs.mu.RUnlock()
	conns := maps.Values(rs.conns)
	if r != nil {
		conns = maps.Keys(r.conns)
	}
	return slices.SortedFunc(conns, func(a, b *conn) int { return cmp.Compare(a.id(), b.id()) })
}

// each calls f, under its lock, for each room that is hosted.
func (rs *Rooms) each(f func(*room)) {
	for _, r := range rs.allRooms() {
		r.mu.Lock()
		if r.host != nil && r.stage < abandoned {
			r.contain(func() { f(r) })
		}
		r.mu.Unlock()
	}
}

// Load counts the rooms in memory, and all connections.
func (rs *Rooms) Load() (rooms, connections int) {
	rs.mu.RLock()
	defer rs.mu.RUnlock()
	return len(rs.rooms), len(rs.conns)
}

// Memory returns about the bytes that the rooms and their definitions hold, and how many they may.
func (rs *Rooms) Memory() (used, limit int64) { return rs.budget.Used(), rs.budget.Limit() }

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

// SetNodes tells members which servers to try when this one fails.
func (rs *Rooms) SetNodes(urls []string) {
	frame := wire.MarshalNodes(urls)
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if slices.Equal(frame, rs.nodes) {
		return
	}
	rs.nodes = frame
	for _, c := range rs.conns {
		if c.hosted != nil && c.tunnelOf == nil || c.serving != nil {
			c.stream.Send(frame)
		}
	}
}

// Close closes every connection and stores what has changed. Members go on trying to
// come back. The channel is closed once the store has all of it, and every room is released.
func (rs *Rooms) Close() <-chan struct{} {
	rs.mu.Lock()
	if !rs.closed && len(rs.rooms) == 0 {
		close(rs.drained)
	}
	rs.closed = true
	rs.mu.Unlock()
	for _, r := range rs.allRooms() {
		r.retire()
	}
	for _, c := range rs.connsOf(nil) {
		c.Close()
	}
	return rs.drained
}
