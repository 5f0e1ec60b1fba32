package hosting

import (
	"encoding/binary"
	"errors"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/lobby"
)

// maxPicks is never reached by bad luck: a pick fails only if a room changes in the same instant.
const maxPicks = 16

var errUnsuited = wire.Errorf(wire.ErrRefused, "each room that the lobby picked had changed by the time it was reached; try again")

// listing is what a room has told the lobby.
type listing struct {
	listed   bool
	arrivals uint32 // of joiners whom the lobby sent

	told         host.Occupancy
	toldArrivals uint32
}

// relist tells the lobby of any change. A room is listed while it has labels and members, and is open.
func (r *room) relist() {
	if len(r.host.Labels) == 0 {
		return
	}
	o := r.host.Occupancy()
	if !o.Open || o.Members == 0 {
		r.unlist()
		return
	}
	if r.listed && o == r.told && r.arrivals == r.toldArrivals {
		return
	}
	r.listed, r.told, r.toldArrivals = true, o, r.arrivals
	e := r.entry()
	r.rooms.setListing(r.key, &e)
	r.rooms.shared().Publish(r.key, e.Marshal())
}

func (r *room) unlist() {
	if r.listed {
		r.listed = false
		r.rooms.setListing(r.key, nil)
		r.rooms.shared().Publish(r.key, nil)
	}
}

func (r *room) entry() lobby.Entry {
	h, o := r.host, r.host.Occupancy()
	return lobby.Entry{
		Version: h.Schema.Fingerprint(), Knocking: o.Knocking, Deserted: o.Deserted, Arrivals: r.arrivals,
		Listing: wire.Listing{
			Name: r.name, Labels: h.Labels, Mode: h.Settings.Mode, Seats: h.Settings.Seats, Members: o.Members,
			Locked: h.Passphrase.Asked(), Moderated: h.Settings.Moderated,
		},
	}
}

func (rs *Rooms) shared() SharedLobby {
	if shared, ok := rs.config.Cluster.(SharedLobby); ok {
		return shared
	}
	return alone{}
}

// consult brings what the lobby has of a game's rooms on other nodes up to date.
func (rs *Rooms) consult(game string) error {
	if err := rs.shared().Consult(game); err != nil {
		rs.config.Logger.Debug("lobby out of reach", "game", game, "error", err)
		return wire.Errorf(journal.ErrUnavailable, "the lobby is out of reach just now; try again")
	}
	return nil
}

// Listed takes all that the other nodes have published of a game, in place of what they had before.
func (rs *Rooms) Listed(game string, listings [][]byte) {
	entries := make([]lobby.Entry, 0, len(listings))
	for _, listing := range listings {
		if e, err := lobby.ParseEntry(listing); err == nil {
			entries = append(entries, e)
		}
	}
	rs.lobbyMu.Lock()
	defer rs.lobbyMu.Unlock()
	rs.lobby.SetForeign(game, entries)
}

func (rs *Rooms) setListing(key string, e *lobby.Entry) {
	rs.lobbyMu.Lock()
	defer rs.lobbyMu.Unlock()
	if game, name := wire.SplitKey(key); e == nil {
		rs.lobby.Remove(game, name)
	} else {
		rs.lobby.Set(game, *e)
	}
}

// list answers a Query.
func (c *conn) list(frame []byte) error {
	rs := c.rooms
	q, err := wire.ParseQuery(frame)
	if err != nil {
		rs.drop(wire.DropMalformed)
		return err
	}
	grant, err := rs.config.Authorize(q.Game, "", q.Auth)
	if err != nil {
		return err
	}
	if err := rs.consult(wire.Fold(q.Game)); err != nil {
		return err
	}
	rs.lobbyMu.Lock()
	page := rs.lobby.List(&q, grant.Room)
	rs.lobbyMu.Unlock()
	for _, l := range page {
		c.stream.Send(l.Marshal())
	}
	c.stream.Send([]byte{wire.FrameListed})
	return nil
}

// shares reports whether a joiner who names no room would enter someone else's.
// One with a passphrase does not, or quick joins would be a way to guess those of many rooms at once.
func shares(v *host.Visitor) bool { return len(v.Labels) > 0 && v.Passphrase == "" }

func wishOf(v *host.Visitor) lobby.Wish {
	return lobby.Wish{Game: wire.Fold(v.Game), Version: v.Definitions.Fingerprint(), Labels: v.Labels, Avoid: v.Avoid, Seats: v.Group.Seats()}
}

// suits reports whether a room that the lobby picked is still one for the joiner.
func (r *room) suits(v *host.Visitor) bool {
	if !shares(v) {
		return false
	}
	e := r.entry()
	hasSeats := e.Members+e.Knocking < e.Seats && e.Members+v.Group.Seats() <= e.Seats // some who knock may be of its group
	return r.host.Occupancy().Open && hasSeats && (!e.Moderated || e.Knocking < host.MaxKnocks) && e.Fits(wishOf(v))
}

// quickJoin finds or creates a room for a joiner who has named none.
func (c *conn) quickJoin(v *host.Visitor) (err error) {
	if v.Ticket != "" {
		return wire.Errorf(wire.ErrNoRoom, "a ticket needs its room's name in JoinOptions.Room")
	}
	keptOut := 0
	for range maxPicks {
		if v.Room == "" && v.Group.Size > 1 {
			return c.gather(v)
		}
		if v.Room == "" {
			// A wish avoids one room, so one who has been kicked from two would be sent back and forth.
			if v.Room, err = c.rooms.pick(v, keptOut > 1); err != nil {
				return err
			}
			v.Picked, v.Redirected = true, false // being sent to the matchmaker says nothing of where a room belongs
		}
		switch err = c.visit(v); {
		case errors.Is(err, host.ErrKeptOut):
			keptOut++
		case !errors.Is(err, errUnsuited) && !errors.Is(err, wire.ErrNoRoom):
			return err
		}
		v.Room, v.Avoid = "", v.Room
	}
	return err
}

// toMatchmaker returns the redirect to the node that answers a wish, unless this is the one.
func (rs *Rooms) toMatchmaker(w lobby.Wish) error {
	if url := rs.shared().Matchmaker(w.Game); url != "" {
		return &redirect{wire.Redirect{URL: url, Avoid: w.Avoid}}
	}
	return nil
}

// pick returns the name of the room to try, which the joiner may have to create. With fresh it always has to.
func (rs *Rooms) pick(v *host.Visitor, fresh bool) (string, error) {
	var random [8]byte
	if err := rs.random(random[:]); err != nil {
		return "", err
	}
	seed := binary.BigEndian.Uint64(random[:])
	switch {
	case !shares(v) && v.Existing:
		return "", wire.Errorf(wire.ErrNoRoom, "JoinOptions.Existing needs a room's name, or labels and no passphrase")
	case !shares(v):
		return lobby.Code(seed, lobby.PrivateCode), nil
	}
	wish := wishOf(v)
	if err := rs.toMatchmaker(wish); err != nil {
		return "", err
	}
	if err := rs.consult(wish.Game); err != nil {
		return "", err
	}

	rs.lobbyMu.Lock()
	defer rs.lobbyMu.Unlock()
	now := rs.config.Clock.Now()
	var name string
	if !fresh {
		name = rs.lobby.Pick(now, wish)
	}
	switch {
	case name != "":
		return name, nil
	case v.Existing:
		return "", wire.Errorf(wire.ErrNoRoom, "no open room with those labels has a free seat for each who asked")
	}
	settings, err := v.Settings.Complete()
	name = lobby.Code(seed, lobby.ListedCode)
	rs.lobby.Plan(now, wish, name, settings.Seats)
	return name, err
}
