package hosting

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/admit"
	"github.com/warren/warren/internal/core/room/journal"
)

var (
	errStopping = wire.Errorf(journal.ErrUnavailable, "the server is shutting down")
	errCrowded  = errors.New("too many rooms")
)

// Wake hosts a stored room, so that its seats are kept for their time and no longer.
func (rs *Rooms) Wake(key string) error {
	r, err := rs.enter(key, rs.config.Limits.Rooms)
	if err != nil {
		return err
	}
	_, err = r.open(&host.Visitor{Hello: wire.Hello{Existing: true}})
	r.do(func(time.Duration) { r.visitors-- })
	return err
}

// enter returns the room of a key, with one more visitor, unless it is not in memory and a limit of rooms has been reached.
func (rs *Rooms) enter(key string, limit int) (*room, error) {
	for {
		r, err := rs.find(key, limit)
		if err != nil {
			return nil, err
		}
		r.lockForStream()
		stage := r.stage
		if stage == running {
			r.visitors++
		} else {
			err = r.leaving()
		}
		r.mu.Unlock()
		if stage != closed { // its last member may have left just now
			return r, err
		}
	}
}

// leaving is the error for a visitor to a room that is on its way out of memory.
func (r *room) leaving() error {
	if r.stage == stopping {
		return errStopping
	}
	return wire.Errorf(journal.ErrUnavailable, "room %q is being put away; try again", r.name)
}

func (rs *Rooms) lookUp(key string) *room {
	rs.mu.RLock()
	defer rs.mu.RUnlock()
	return rs.rooms[key]
}

func (rs *Rooms) find(key string, limit int) (*room, error) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	switch {
	case rs.closed:
		return nil, errStopping
	case rs.rooms[key] != nil:
	case rs.counted >= limit:
		return nil, crowded(limit)
	default:
		rs.rooms[key] = newRoom(rs, key)
	}
	return rs.rooms[key], nil
}

func crowded(limit int) error {
	return wire.Errorf(errCrowded, "the server has reached its limit of %d rooms (%s)", limit, wire.LimitRooms)
}

// count gives the room a place within the limit. It needs one only once it has a seat or is asked
// for one, so those who wait to have a passphrase refused take none. The caller holds its lock.
func (r *room) count() error {
	if r.counted {
		return nil
	}
	rs := r.rooms
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if limit := rs.config.Limits.Rooms; rs.counted >= limit {
		return crowded(limit)
	}
	r.counted = true
	rs.counted++
	return nil
}

// open loads or creates the room if need be, and checks a joiner's passphrase.
func (r *room) open(v *host.Visitor) (created bool, err error) {
	h, _ := r.loaded()
	if h != nil && v.Definitions == nil {
		return false, nil
	}
	if v.Ticket != "" {
		if err := admit.CheckTicket(r.name, v.Ticket); err != nil {
			return false, err
		}
	}
	r.door.Lock()
	defer r.door.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = r.faulted(cause)
			r.do(func(time.Duration) { r.abandon(err) })
		}
	}()
	// A room that the lobby picked is checked to have no passphrase.
	asked := v.Definitions != nil && !v.Picked
	if h == nil { // or else a storm of joiners would wait for the room's lock one after another
		h, err = r.loaded()
	}
	if host.Serves && h == nil && err == nil && asked {
		err = r.checkUnloaded(v.Passphrase)
	}
	if h == nil && err == nil {
		h, created, err = r.load(v)
	}
	if !host.Serves || err != nil || created || !asked {
		return created, err
	}
	return false, r.checkLoaded(h.Passphrase, v.Passphrase)
}

func (r *room) loaded() (*host.Host, error) {
	r.lockForStream()
	defer r.mu.Unlock()
	if r.stage != running {
		return nil, r.leaving()
	}
	return r.host, nil
}

func (r *room) load(v *host.Visitor) (h *host.Host, created bool, err error) {
	c := &r.rooms.config
	defer func() {
		if h == nil {
			r.account.Set(0)
		}
	}()
	const copies = 2 // of a journal, while it is being read
	if !r.account.Borrow(copies * c.Store.SizeOf(r.key)) {
		return nil, false, host.NoMemory(r.name)
	}
	entries, err := c.Store.Open(r.key)
	r.account.Set(r.account.Held() / copies) // which leaves room for its definitions
	var other *journal.Elsewhere
	switch {
	case errors.As(err, &other):
		return nil, false, err
	case errors.Is(err, journal.ErrUnavailable):
		return nil, false, r.rooms.unavailable(r.key, err)
	case err != nil:
		return nil, false, r.unreadable(err, journal.Explain(err))
	}
	var start time.Duration
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if h != nil && !h.Empty() { // it stays, whatever becomes of the visitor
			if err = r.count(); err != nil {
				h = nil
			}
		}
		if r.host, r.start, r.opened = h, start, true; h == nil {
			r.release()
		}
	}()

	config := host.Config{Name: r.name, SeatTime: c.SeatTime, ICEServers: c.ICEServers, Simulate: c.Simulate, Limits: r.rooms.limits, Drops: wire.Drops{}, Account: r.account, Offer: r.offer}
	var now time.Duration
	wall, local := c.Wall(), c.Clock.Now()
	if !host.Serves || len(entries) == 0 {
		charter, err := r.found(v, wall)
		if err != nil {
			return nil, false, err
		}
		h, created = host.New(config, charter), true
		if err := h.PayForRoom(v.Payer); err != nil {
			return nil, false, err
		}
		r.rooms.forgetLock(r.key) // of an earlier room of this name
	} else if h, now, err = host.Restore(config, entries, wall, r.define); errors.Is(err, host.ErrMemory) {
		return nil, false, err
	} else if err != nil {
		return nil, false, r.unreadable(err, err.Error())
	}
	if err := h.LoadSaves(c.Store.ReadRecord, r.logBadSave); errors.Is(err, journal.ErrUnavailable) {
		return nil, false, r.rooms.unavailable(r.key, err)
	} else if err != nil {
		return nil, false, err
	}
	if start = local - now; r.rooms.takeFaulted(r.key) || !h.Trusted() && c.Trusted(h.Schema.Name) {
		h.Clear(host.NoSeat(r.name))
	}
	c.Logger.Debug("room loaded", "room", r.key, "new", created)
	return h, created, nil
}

func (r *room) unreadable(err error, cause string) error {
	r.rooms.config.Logger.Error("room cannot be opened", "room", r.key, "error", err)
	return wire.Errorf(wire.ErrRefused, "the server cannot open room %q: %s", r.name, cause)
}

// missing returns the answer to a visitor whose room does not exist, or nil if it may create it.
func missing(v *host.Visitor, room string) error {
	switch {
	case v.Member != 0:
		return host.NoSeat(room)
	case v.Ticket != "":
		return cmp.Or(admit.CheckTicket(room, v.Ticket), wire.Errorf(wire.ErrNoRoom, "the ticket's room %q no longer exists; join without it", room))
	case v.Existing:
		return wire.Errorf(wire.ErrNoRoom, "there is no room %q", room)
	}
	return nil
}

// found returns the charter of the room that a visitor creates, if it may.
func (r *room) found(v *host.Visitor, wall time.Time) (c host.Charter, err error) {
	if err := missing(v, r.name); err != nil {
		return c, err
	}
	if err := r.rooms.full(math.MaxInt); err != nil {
		r.rooms.config.Refused(wire.LimitStorage)
		return c, err
	}
	c = host.Charter{Schema: v.Definitions, Labels: v.Labels, Created: wall, Keep: v.Keep}
	if c.Settings, err = v.Settings.Complete(); err != nil {
		return c, err
	}
	var salt [16]byte
	if err := errors.Join(r.rooms.random(c.Key[:]), r.rooms.random(salt[:])); err != nil {
		return c, err
	}
	c.Passphrase, err = r.rooms.hashPassphrase(v.Passphrase, salt)
	return c, err
}
