package hosting

import (
	"cmp"
	"errors"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/lobby"
	"github.com/warren/warren/internal/core/room/player"
	"github.com/warren/warren/internal/path"
)

// A redirect is the outcome of a request that another node must answer.
type redirect struct{ wire.Redirect }

func (d *redirect) Error() string { return "ask " + d.URL }

// join takes a connection from its Hello to a room's door.
func (c *conn) join(frame []byte) (err error) {
	var v host.Visitor
	if v.Hello, err = wire.ParseHello(frame); err != nil {
		c.rooms.drop(wire.DropMalformed)
		return err
	}
	defer func() { err = c.rooms.noticeFull(err, &v) }()
	if v.Member != 0 {
		// It has yet to prove anything, so nothing else that it says may count.
		v.Hello = wire.Hello{Game: v.Game, Room: v.Room, Redirected: v.Redirected, Member: v.Member, Secret: v.Secret}
		v.Payer = c.rooms.payer(path.SourceOf(c.stream), "")
		c.tellNodes()
		return c.visit(&v)
	}
	grant, err := c.rooms.vet(&v)
	if err != nil {
		return err
	}
	v.Payer = c.rooms.payer(path.SourceOf(c.stream), v.Subject)
	// Only one who has the right to be here has time spent on its definitions.
	theirs, err := c.rooms.library.take(v.Schema)
	if err != nil {
		return err
	}
	defer c.rooms.library.giveBack(theirs)
	if v.Definitions = theirs.schema; wire.Fold(v.Definitions.Name) != wire.Fold(v.Game) {
		return wire.Errorf(wire.ErrSchema, "the request names game %q, and brings the definitions of %q", v.Game, v.Definitions.Name)
	}
	c.tellNodes()
	if err := c.rooms.entrust(&v); err != nil {
		return err
	}
	if host.Serves && v.Fetching && v.Subject != "" {
		if err := c.rooms.giveBack(&v); err != nil {
			return err
		}
		// It was not sent here for a room. Or else new rooms would gather on the node of the one that their players come from.
		v.Redirected = false
	}
	if host.Serves && (v.Room == "" || v.Picked) {
		return c.quickJoin(&v)
	}
	v.Group = wire.Group{}
	err = c.visit(&v)
	if code := lobby.AsCode(v.Room); errors.Is(err, wire.ErrNoRoom) && code != "" && code != v.Room && grant.Room == "" {
		v.Room = code
		return c.visit(&v)
	}
	return err
}

// noticeFull counts an error that says that the server is full. A member who has a seat waits for its room.
func (rs *Rooms) noticeFull(err error, v *host.Visitor) error {
	switch {
	case !host.Serves:
		return err
	case errors.Is(err, errCrowded):
		rs.config.Refused(wire.LimitRooms)
	case errors.Is(err, host.ErrHourly):
		rs.config.Refused(wire.LimitHourlyStorage)
	case errors.Is(err, host.ErrMemory):
		rs.config.Refused(wire.LimitMemory)
	default:
		return err
	}
	if v.Member != 0 {
		return wire.Errorf(journal.ErrUnavailable, "%s", wire.Text(err))
	}
	return err
}

// vet checks a joiner's right to be here.
func (rs *Rooms) vet(v *host.Visitor) (Grant, error) {
	grant, err := rs.config.Authorize(v.Game, v.Room, v.Auth)
	switch {
	case err != nil:
		return grant, err
	case grant.Room != "" && v.Room != "" && v.Room != grant.Room:
		return grant, wire.Errorf(wire.ErrRefused, "JoinOptions.Auth is not for room %q", v.Room)
	case len(grant.Room) > wire.MaxName:
		return grant, wire.Errorf(wire.ErrTooLarge, "the room in JoinOptions.Auth has a name of %d bytes; the limit is %d", len(grant.Room), wire.MaxName)
	}
	if grant.Subject == "" && v.Guest != "" {
		grant.Subject = player.Guest(v.Guest)
	}
	v.Subject, v.Room, v.Picked = grant.Subject, cmp.Or(v.Room, grant.Room), v.Picked && grant.Room == ""
	return grant, nil
}

// visit brings a visitor to the room that it names, on whichever node that is.
func (c *conn) visit(v *host.Visitor) error {
	key := wire.Key(v.Game, v.Room)
	err := c.rooms.locate(key, v)
	if err == nil {
		err = c.admit(key, v)
	}
	var other *journal.Elsewhere
	if !errors.As(err, &other) {
		return err
	}
	return redirectTo(other, v)
}

func redirectTo(other *journal.Elsewhere, v *host.Visitor) *redirect {
	d := &redirect{wire.Redirect{URL: other.URL, Avoid: v.Avoid}}
	if v.Picked {
		d.Room = v.Room
	}
	return d
}

// locate returns nil if a visitor is to be answered here. It spares the store those
// who ask in vain, since anyone can ask for a seat back and opening a room is costly.
func (rs *Rooms) locate(key string, v *host.Visitor) error {
	if rs.lookUp(key) != nil {
		return nil
	}
	if err := missing(v, v.Room); err != nil {
		if standing := rs.config.Store.Peek(key); standing == journal.Absent || standing == journal.Vacant && v.Member != 0 {
			return err
		}
	}
	url, err := rs.config.Cluster.Locate(key, v.Redirected)
	switch {
	case err != nil:
		return rs.unavailable(key, err)
	case url != "":
		return &journal.Elsewhere{URL: url}
	}
	return nil
}

// unavailable returns what a member may be told of a failure that will pass.
func (rs *Rooms) unavailable(key string, err error) error {
	rs.config.Logger.Debug("room out of reach", "room", key, "error", err)
	_, name := wire.SplitKey(key)
	return wire.Errorf(journal.ErrUnavailable, "no server can host room %q just now; try again", name)
}

func (c *conn) admit(key string, v *host.Visitor) error {
	r, err := c.rooms.enter(key, c.rooms.config.Limits.Rooms)
	if err != nil {
		return err
	}
	return c.approach(r, v)
}

// approach takes a visitor who has entered a room to its host, and ends the visit.
func (c *conn) approach(r *room, v *host.Visitor) error {
	created, err := r.open(v)
	defer r.doForStream(func(time.Duration) {
		if r.visitors--; v.Picked {
			r.arrivals++
		}
	})
	if err != nil {
		return err
	}
	// Another room's door is never waited for with this one's held.
	var elsewhere *leased
	if err = c.knock(r, v, created, 0); errors.As(err, &elsewhere) {
		if err = c.rooms.revoke(v, elsewhere.Save); err == nil {
			err = c.knock(r, v, created, elsewhere.Lease)
		}
	}
	switch {
	case errors.As(err, &elsewhere): // the same player is joining twice at once
		return errSaveMoving
	case errors.Is(err, host.ErrSave):
		r.logBadSave(err)
	}
	return err
}

// knock asks a room's host to admit a visitor, and reads what that needs from the store while the room plays on.
func (c *conn) knock(r *room, v *host.Visitor, created bool, revoked uint64) (err error) {
	do := r.doForStream
	if mayReturn(v) {
		do = r.do // the door is turnstile enough
		r.door.Lock()
		defer r.door.Unlock()
		defer r.do(func(time.Duration) { r.host.Expect(nil) }) // nobody is parked before Admit has returned
		if v.Bans, err = nil, r.fetchSaves(v); err != nil {
			return err
		}
	}
	for {
		do(func(now time.Duration) {
			switch {
			case r.stage != running:
				err = r.leaving()
			case v.Picked && !created && !r.suits(v):
				err = errUnsuited
			default:
				err = errFault // unless it returns
				err = c.askHost(r, now, v)
			}
		})
		var needs *host.Needs
		if !errors.As(err, &needs) {
			return err
		}
		if err = r.fetch(v, needs, revoked); err != nil {
			return err
		}
	}
}

// askHost needs the room's lock.
func (c *conn) askHost(r *room, now time.Duration, v *host.Visitor) error {
	if err := r.count(); err != nil {
		return err
	}
	hosted, err := r.host.Admit(now, v, c, c.entropy)
	if err == nil {
		c.attach(r, hosted)
	}
	r.keepDefinitions()
	return err
}
