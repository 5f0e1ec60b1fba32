package hosting

import (
	"sync"
	"time"

	"github.com/warren/warren/internal/admit"
	"github.com/warren/warren/internal/host"
	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/wire"
)

// A room is a host with its lock and its timer. It is in memory while it has members or visitors.
type room struct {
	rooms *Rooms
	name  string
	// door lets one visitor at a time do what is too slow for mu: load the room, or hash a passphrase.
	door    sync.Mutex
	checker admit.Checker

	mu       sync.Mutex
	host     *host.Host // nil until it has been loaded or created
	start    time.Duration
	alarm    path.Alarm
	batch    path.Batch // the datagrams of the work under way
	visitors int
	storing  bool
	touched  bool // listed in Rooms.touched
	stopping bool // with the server
	closed   bool
}

func newRoom(rs *Rooms, name string) *room {
	r := &room{rooms: rs, name: name}
	r.alarm = path.NewAlarm(rs.config.Clock, func() {
		r.mu.Lock()
		r.alarm.Rang()
		r.finish(r.now())
	})
	return r
}

// now is the room's clock. It is read under the lock, so the host never sees it go back.
func (r *room) now() time.Duration { return r.rooms.config.Clock.Now() - r.start }

// over reports whether the room takes no more input.
func (r *room) over() bool { return r.closed || r.stopping }

// finish lets the host do what is due, and unlocks the room. Its datagrams and
// its journal leave after that, since neither needs the lock.
func (r *room) finish(now time.Duration) {
	var entries journal.Batch
	var store bool
	if !r.closed && r.host != nil {
		if !r.stopping {
			r.advance(now)
		}
		entries, store = r.host.TakeBatch(now, r.stopping)
		r.storing = r.storing || store
	}
	if !r.closed && !r.storing && r.visitors == 0 && (r.host == nil || r.stopping || r.host.Empty()) {
		r.close()
	}
	batch := r.batch
	r.batch = nil
	r.mu.Unlock()

	if batch != nil {
		batch.Send()
	}
	if store {
		r.rooms.config.Store.Append(r.name, entries, r.stored)
	}
}

func (r *room) advance(now time.Duration) {
	if began := now; r.host.Advance(now) {
		now = r.now()
		r.host.Worked(began, now)
	}
	r.alarm.Set(now, r.host.Deadline())
}

func (r *room) stored(err error) {
	r.mu.Lock()
	now := r.now()
	if r.storing = false; err == nil {
		r.host.Stored(now)
	} else {
		r.rooms.config.Logger.Error("room closed: it cannot be stored", "room", r.name, "error", err)
		r.host.End(wire.Errorf(wire.ErrClosed, "the server cannot store room %q: %s", r.name, journal.Explain(err)))
		r.close()
	}
	r.finish(now)
}

func (r *room) close() {
	rs := r.rooms
	r.closed = true
	r.alarm.Stop()
	if r.host != nil {
		rs.config.Store.Release(r.name)
		rs.config.Logger.Debug("room unloaded", "room", r.name)
	}

	rs.mu.Lock()
	defer rs.mu.Unlock()
	if delete(rs.rooms, r.name); rs.closed && len(rs.rooms) == 0 {
		close(rs.drained)
	}
	if r.host != nil {
		for cause, n := range r.host.Drops {
			rs.drops[cause] += n
		}
	}
}
