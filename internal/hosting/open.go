package hosting

import (
	"errors"
	"io"
	"maps"
	"time"

	"github.com/warren/warren/internal/admit"
	"github.com/warren/warren/internal/host"
	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/schema"
	"github.com/warren/warren/internal/wire"
)

var errStopping = wire.Errorf(wire.ErrClosed, "the server is shutting down")

// Wake hosts a stored room, so that its seats are kept for their time and no longer.
func (rs *Rooms) Wake(name string) error {
	r, err := rs.enter(name)
	if err != nil {
		return err
	}
	err = r.open(&wire.Hello{Room: name, Existing: true}, nil)
	r.mu.Lock()
	r.visitors--
	r.finish(r.now())
	return err
}

// enter returns the room of a name, with one more visitor.
func (rs *Rooms) enter(name string) (*room, error) {
	for {
		r, err := rs.find(name)
		if err != nil {
			return nil, err
		}
		r.mu.Lock()
		closed := r.closed // its last member may have left just now
		r.visitors++
		r.mu.Unlock()
		if !closed {
			return r, nil
		}
	}
}

func (rs *Rooms) find(name string) (*room, error) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	switch {
	case rs.closed:
		return nil, errStopping
	case rs.rooms[name] != nil:
	case len(rs.rooms) >= MaxRooms:
		return nil, wire.Errorf(wire.ErrRefused, "the server has reached its limit of %d rooms", MaxRooms)
	default:
		rs.rooms[name] = newRoom(rs, name)
	}
	return rs.rooms[name], nil
}

// open loads or creates the room if need be, and checks a joiner's passphrase. Definitions are nil for anyone else.
func (r *room) open(hello *wire.Hello, definitions *schema.Schema) error {
	if definitions == nil && r.loaded() != nil {
		return nil
	}
	if hello.Ticket != "" {
		if err := admit.CheckTicket(r.name, hello.Ticket); err != nil {
			return err
		}
	}
	r.door.Lock()
	defer r.door.Unlock()
	h := r.loaded()
	if h == nil {
		var created bool
		var err error
		if h, created, err = r.load(hello, definitions); err != nil || created {
			return err
		}
	}
	if definitions == nil {
		return nil
	}
	return r.checkPassphrase(&h.Passphrase, hello.Passphrase)
}

func (r *room) loaded() *host.Host {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.host
}

func (r *room) load(hello *wire.Hello, definitions *schema.Schema) (h *host.Host, created bool, err error) {
	c := &r.rooms.config
	entries, err := c.Store.Open(r.name)
	if err != nil {
		return nil, false, r.unreadable(err, journal.Explain(err))
	}
	config := host.Config{Name: r.name, SeatTime: c.SeatTime, ICEServers: c.ICEServers, Drops: wire.Drops{}}
	var now time.Duration
	wall, local := c.Wall(), c.Clock.Now()
	if created = len(entries) == 0; created {
		var charter host.Charter
		if charter, err = r.found(hello, definitions, wall); err == nil {
			h = host.New(config, charter)
		}
	} else if h, now, err = host.Restore(config, entries, wall); err != nil {
		err = r.unreadable(err, err.Error())
	}
	if err != nil {
		c.Store.Release(r.name)
		return nil, false, err
	}
	c.Logger.Debug("room loaded", "room", r.name, "game", h.Schema.Name, "new", created)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.host, r.start = h, local-now
	return h, created, nil
}

func (r *room) unreadable(err error, cause string) error {
	r.rooms.config.Logger.Error("room cannot be opened", "room", r.name, "error", err)
	return wire.Errorf(wire.ErrRefused, "the server cannot open room %q: %s", r.name, cause)
}

// found returns the charter of the room that a Hello creates, if it may.
func (r *room) found(hello *wire.Hello, definitions *schema.Schema, wall time.Time) (c host.Charter, err error) {
	switch {
	case hello.Member != 0:
		return c, wire.Errorf(wire.ErrClosed, "room %q has closed; join again", r.name)
	case hello.Ticket != "":
		return c, wire.Errorf(wire.ErrNoRoom, "the ticket's room %q no longer exists; join without it", r.name)
	case hello.Existing:
		return c, wire.Errorf(wire.ErrNoRoom, "there is no room %q", r.name)
	}
	c = host.Charter{Schema: definitions, Created: wall}
	if c.Settings, err = hello.Settings.Complete(); err != nil {
		return c, err
	}
	var salt [16]byte
	if err := errors.Join(r.rooms.random(c.Key[:]), r.rooms.random(salt[:])); err != nil {
		return c, err
	}
	c.Passphrase, err = admit.NewHash(hello.Passphrase, salt, r.rooms.config.HashRounds)
	return c, err
}

func (rs *Rooms) random(b []byte) error {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	_, err := io.ReadFull(rs.config.Random, b)
	return err
}

func (r *room) checkPassphrase(hash *admit.Hash, guess string) error {
	rs := r.rooms
	rs.mu.RLock()
	guesses, now := rs.guesses[r.name], rs.config.Clock.Now()
	rs.mu.RUnlock()
	switch wait := guesses.Wait(now); {
	case !hash.Asked():
		return nil
	case guess == "":
		return wire.Errorf(wire.ErrRefused, "room %q needs a passphrase", r.name)
	case wait > 0:
		return wire.Errorf(wire.ErrRefused, "room %q has had too many wrong passphrases; try again in %v", r.name, (wait + time.Second).Truncate(time.Second))
	case r.checker.Matches(hash, guess):
		return nil
	}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	maps.DeleteFunc(rs.guesses, func(_ string, g admit.Guesses) bool { return g.Forgiven(now) })
	rs.guesses[r.name] = guesses.Wrong(now)
	return wire.Errorf(wire.ErrRefused, "that is not the passphrase of room %q", r.name)
}
