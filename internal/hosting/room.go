package hosting

import (
	"sync"
	"time"

	"github.com/warren/warren/internal/host"
	"github.com/warren/warren/internal/ledger"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/schema"
	"github.com/warren/warren/internal/wire"
)

// A room is a host with its lock and its timer.
type room struct {
	rooms *Rooms
	start time.Duration

	mu      sync.Mutex
	host    *host.Host
	alarm   path.Alarm
	batch   path.Batch // the datagrams of the work under way
	storing bool
	touched bool // listed in Rooms.touched
	closed  bool
}

func newRoom(rs *Rooms, name string, definitions *schema.Schema, settings wire.Settings) *room {
	r := &room{rooms: rs, start: rs.config.Clock.Now()}
	r.host = host.New(host.Config{
		Name: name, Schema: definitions, Settings: settings,
		SeatTime: rs.config.SeatTime, ICEServers: rs.config.ICEServers, Drops: wire.Drops{},
	})
	r.alarm = path.NewAlarm(rs.config.Clock, func() {
		r.mu.Lock()
		r.alarm.Rang()
		r.finish(r.now())
	})
	rs.config.Logger.Debug("room opened", "room", name, "game", definitions.Name)
	return r
}

// now is the room's clock. It is read under the lock, so the host never sees it go back.
func (r *room) now() time.Duration { return r.rooms.config.Clock.Now() - r.start }

// finish lets the host do what is due, and unlocks the room. Its datagrams and
// its proposals leave after that, since neither needs the lock.
func (r *room) finish(now time.Duration) {
	var proposals ledger.Batch
	var propose bool
	switch {
	case r.closed:
	case r.host.Empty() && !r.storing:
		r.close()
	default:
		if began := now; r.host.Advance(now) {
			now = r.now()
			r.host.Worked(began, now)
		}
		r.alarm.Set(now, r.host.Deadline())
		if !r.storing {
			proposals, propose = r.host.Proposals()
			r.storing = propose
		}
	}
	batch := r.batch
	r.batch = nil
	r.mu.Unlock()

	if batch != nil {
		batch.Send()
	}
	if propose {
		last := proposals.Last
		r.rooms.config.Store.Append(r.host.Name, proposals, func(err error) { r.stored(last, err) })
	}
}

func (r *room) stored(last wire.Epoch, err error) {
	r.mu.Lock()
	now := r.now()
	switch r.storing = false; {
	case r.closed:
	case err != nil:
		r.rooms.config.Logger.Error("room closed: its ledger cannot be stored", "room", r.host.Name, "error", err)
		r.host.End(wire.Errorf(wire.ErrClosed, "the server cannot store room %q", r.host.Name))
		r.close()
	default:
		r.host.Stored(now, last)
	}
	r.finish(now)
}

func (r *room) close() {
	rs := r.rooms
	r.closed = true
	r.alarm.Stop()
	rs.config.Store.Delete(r.host.Name)
	rs.config.Logger.Debug("room closed", "room", r.host.Name)

	rs.mu.Lock()
	defer rs.mu.Unlock()
	delete(rs.rooms, r.host.Name)
	for cause, n := range r.host.Drops {
		rs.drops[cause] += n
	}
}
