package hosting

import (
	"errors"
	"runtime/debug"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/admit"
	"github.com/warren/warren/internal/core/room/budget"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/path"
)

// Panicked is what is logged when a panic has been contained.
const Panicked = "a bug in Warren has ended a room or a request"

// A stage is how far a room is towards leaving memory. It only rises.
type stage int

const (
	running   stage = iota
	stopping        // it takes no input, and stores what has changed
	abandoned       // its host is not called again
	closed
)

// A room is a host with its lock and its timer. It is in memory while it has members or visitors.
type room struct {
	rooms     *Rooms
	key, name string
	// door lets one visitor at a time do what is too slow for mu: load the room, hash a passphrase, or read a save.
	door    sync.Mutex
	checker admit.Checker
	// turnstile lets one stream at a time wait for mu, so that datagrams, ticks and the store do not wait behind a storm of joiners.
	turnstile sync.Mutex
	// These belong to the holder of door until there is a host, and then to that of mu.
	account     *budget.Account
	definitions *definitions

	mu       sync.Mutex
	stage    stage
	host     *host.Host // nil until it has been loaded or created
	opened   bool       // in the store
	start    time.Duration
	alarm    path.Alarm
	batch    path.Batch // the datagrams of the work under way
	visitors int
	storing  bool
	idle     sync.Cond // it is no longer storing
	touched  bool      // listed in Rooms.touched
	counted  bool      // against the limit on rooms
	listing

	conns map[*conn]struct{} // guarded by Rooms.mu
}

func newRoom(rs *Rooms, key string) *room {
	r := &room{rooms: rs, key: key, account: rs.budget.Open(), conns: map[*conn]struct{}{}}
	_, r.name = wire.SplitKey(key)
	r.idle.L = &r.mu
	r.alarm = path.NewSharedAlarm(rs.config.Clock, func(out *path.Batch) {
		r.mu.Lock()
		r.doAndUnlock(out, func(time.Duration) { r.alarm.Rang() })
	})
	return r
}

// now is the room's clock. It is read under the lock, so the host never sees it go back.
func (r *room) now() time.Duration { return r.rooms.config.Clock.Now() - r.start }

// do runs work under the room's lock, and then lets the host do what is due. Its
// datagrams and its journal leave after that, since neither needs the lock.
func (r *room) do(work func(now time.Duration)) {
	r.mu.Lock()
	r.doAndUnlock(nil, work)
}

// doForStream is do for the goroutine of a stream, of which a room may have thousands.
func (r *room) doForStream(work func(now time.Duration)) {
	r.lockForStream()
	r.doAndUnlock(nil, work)
}

func (r *room) lockForStream() {
	r.turnstile.Lock()
	defer r.turnstile.Unlock()
	r.mu.Lock()
}

// doAndUnlock leaves its datagrams in shared, to go with other rooms', unless that is nil.
func (r *room) doAndUnlock(shared *path.Batch, work func(now time.Duration)) {
	var entries journal.Batch
	var store bool
	if shared != nil && r.batch == nil {
		r.batch, *shared = *shared, nil
	}
	r.contain(func() {
		now := r.now()
		if work(now); r.host == nil || r.stage >= abandoned {
			return
		}
		if r.stage == running {
			r.advance(now)
		}
		r.relist()
		entries, store = r.host.TakeBatch(now, r.stage == stopping)
		r.host.Settle()
	})
	r.storing = r.storing || store
	if r.stage < closed && !r.storing && r.visitors == 0 && (r.host == nil || r.stage > running || r.host.Empty()) {
		r.close()
	}
	batch := r.batch
	r.batch = nil
	r.mu.Unlock()

	if shared != nil && *shared == nil {
		*shared = batch
	} else if batch != nil {
		batch.Send()
	}
	if store {
		r.rooms.config.Store.Append(r.key, entries, r.stored)
	}
}

// contain makes a panic in work end this room and no other. The caller holds the lock.
func (r *room) contain(work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.abandon(r.faulted(cause))
		}
	}()
	work()
}

// faulted logs a panic that has just been recovered, and returns what members may be told.
func (r *room) faulted(cause any) error {
	rs := r.rooms
	rs.logPanic(r.key, cause)
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.nodes == nil { // in a cluster some node wakes the room at once, and its seats run out
		rs.faulted[r.key] = true
	}
	return wire.Errorf(wire.ErrClosed, "room %q has been ended by a fault in the server; what was stored of it is kept", r.name)
}

// takeFaulted reports, once, that a room's members were told that it was over.
func (rs *Rooms) takeFaulted(key string) bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	faulted := rs.faulted[key]
	delete(rs.faulted, key)
	return faulted
}

func (rs *Rooms) logPanic(key string, cause any) {
	rs.config.Logger.Error(Panicked, "room", key, "panic", cause, "stack", string(debug.Stack()))
}

func (r *room) advance(now time.Duration) {
	due := r.host.NextTick()
	if began := now; r.host.Advance(now) {
		now = r.now()
		r.host.Worked(began, now)
		if ticked := r.rooms.config.Ticked; ticked != nil {
			ticked(began-due, now-began)
		}
	}
	r.alarm.Set(now, r.host.Deadline())
}

func (r *room) stored(err error) {
	r.rooms.warnIfNearlyFull()
	r.do(func(now time.Duration) {
		r.storing = false
		r.idle.Broadcast()
		switch {
		case r.stage >= abandoned:
		case err == nil:
			r.host.Stored(now)
		case errors.Is(err, journal.ErrUnavailable):
			r.rooms.config.Logger.Error("room dropped: its members will come back", "room", r.key, "error", err)
			r.abandon(nil)
		default:
			r.rooms.config.Logger.Error("room closed: it cannot be stored", "room", r.key, "error", err)
			r.abandon(wire.Errorf(wire.ErrClosed, "the server cannot store room %q: %s", r.name, journal.Explain(err)))
		}
	})
}

// abandon drops the room's connections without a word to its host, which may be in
// no state for one. The room is over for members who are told why; others come back.
func (r *room) abandon(why error) {
	if r.stage < abandoned {
		r.stage = abandoned
		r.alarm.Set(0, 0) // to close it, if nothing else does
	}
	r.unlist()
	for _, c := range r.rooms.connsOf(r) {
		if why != nil {
			c.stream.Send(wire.MarshalEnd(why))
		}
		c.Close()
	}
}

func (r *room) release() {
	if r.opened {
		r.opened = false
		r.rooms.config.Store.Release(r.key)
		r.rooms.config.Logger.Debug("room unloaded", "room", r.key)
	}
}

func (r *room) close() {
	rs, retired := r.rooms, r.stage == stopping
	r.stage = closed
	r.alarm.Stop()
	r.unlist()
	r.release()
	r.account.Set(0)
	rs.library.giveBack(r.definitions)
	if retired { // any sooner, and its members would only wait at another node
		for _, c := range rs.connsOf(r) {
			c.Close()
		}
	}

	rs.mu.Lock()
	defer rs.mu.Unlock()
	if r.counted {
		rs.counted--
	}
	if delete(rs.rooms, r.key); rs.closed && len(rs.rooms) == 0 {
		close(rs.drained)
	}
	if r.host != nil {
		rs.traffic.Add(r.host.Traffic())
		for cause, n := range r.host.Drops {
			rs.drops[cause] += n
		}
	}
}
