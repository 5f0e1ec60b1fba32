package client

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
)

// A Logger is the part of a *slog.Logger that the layers above a room use.
// Naming that package here would add 150 kB to a browser's download.
type Logger interface {
	Warn(msg string, args ...any)
}

// Options say what to join, and how.
type Options struct {
	URL      string
	Schema   *schema.Schema
	Hello    wire.Hello // without its Game and Schema
	Simulate wire.Conditions
	Logger   Logger
}

// A Room belongs to one goroutine at a time, except for Abort.
type Room struct {
	Schema   *schema.Schema
	Name     string
	Self     *ledger.Member // as it joined
	Settings wire.Settings
	Ticket   string
	Logger   Logger
	// Stay is where the game is, as of the last Update.
	member.Stay
	// Lockstep is nil until the game starts a match.
	Lockstep Lockstep

	pump    pump
	scene   *member.Scene
	roster  roster
	objects objects
	commits commits
	holds   holds
	codec   eventCodec
	agenda  agenda

	drops wire.Drops // those that are found outside the lock
}

// A Handle is embedded in a type of another package. It lets Warren's own packages reach the Room beneath with nothing exported.
type Handle struct{ room *Room }

// HandleOf returns a room's.
func HandleOf(r *Room) Handle { return Handle{r} }

func (h Handle) inner() *Room { return h.room }

// Of returns the Room beneath a type that embeds a Handle.
func Of(outer interface{ inner() *Room }) *Room { return outer.inner() }

// Join returns once the room's members and the zone's entities can be read.
func Join(ctx context.Context, env Env, o Options) (*Room, error) {
	if err := cmp.Or(o.Hello.Check(), o.Simulate.Check()); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("warren: joining room %q: %w", o.Hello.Room, context.Cause(ctx))
	}
	r := &Room{Schema: o.Schema, Name: o.Hello.Room, Logger: o.Logger, drops: wire.Drops{}}
	o.Hello.Game, o.Hello.Schema = o.Schema.Name, o.Schema.Marshal()
	r.pump.start(env, member.Config{URL: o.URL, Hello: o.Hello, Schema: o.Schema}, o.Simulate)
	err := env.Wait(ctx, r.pump.decided)

	now, m := r.pump.lock(), r.pump.member
	defer r.pump.finish(now)
	if err != nil {
		m.GiveUp(fmt.Errorf("warren: joining room %q at %s: %w", r.Name, wire.Redact(o.URL), err))
	}
	if err := m.Err(); err != nil {
		return nil, err
	}
	w := m.Welcome()
	r.Name, r.Self, r.Settings, r.Ticket = w.Room, m.Ledger().Member(w.Member), w.Settings, w.Ticket
	r.scene, r.roster.me, r.holds.waiting = &m.Scene, w.Member, map[uint64]func(error){}
	r.objects.types, r.objects.shelves = o.Schema.Objects, object.Shelves{}
	r.agenda.scene, r.agenda.roster, r.agenda.stay = r.scene, &r.roster, &r.Stay
	r.commits = commits{pump: &r.pump, agenda: &r.agenda, objects: &r.objects, stay: &r.Stay, me: w.Member, window: firstWindow}
	r.publish(now, false)
	for _, n := range r.agenda.news.Notices {
		r.roster.apply(n)
	}
	return r, nil
}

// Leave delivers what is queued, for a second at most, and gives up the seat.
func (r *Room) Leave() error {
	if r.Lockstep != nil && !r.agenda.left {
		r.Lockstep.Flush()
	}
	r.commits.send()
	now, wasOver := r.pump.lockAndCheck()
	r.pump.member.Leave(now)
	if err := r.awaitLeaving(now); err != nil {
		r.Abort()
		return fmt.Errorf("warren: leaving room %q: %w", r.Name, err)
	}
	r.pump.lock()
	defer r.pump.unlock()
	r.agenda.left = true
	switch {
	case wasOver != nil:
	case r.commits.queue.Len() > 0:
		return wire.Errorf(wire.ErrBacklog, "left room %q with commits that had not been answered", r.Name)
	case r.pump.member.Undelivered():
		return wire.Errorf(wire.ErrBacklog, "left room %q with reliable events that had not been acknowledged after a second", r.Name)
	}
	return nil
}

// awaitLeaving unlocks, and sees the commits and moves under way through until the room is over.
func (r *Room) awaitLeaving(now time.Duration) error {
	p := &r.pump
	for r.commits.underWay() && !r.commits.working && p.member.Err() == nil {
		if err := p.awaitLetters(now); err != nil {
			return err
		}
		p.lock()
		r.agenda.news.Letters = p.member.Letters.Take(r.agenda.news.Letters)
		r.publishLetters()
		p.unlock()
		if r.Lockstep != nil && len(r.commits.deferred) > 0 { // a move may be waiting to hear that orders are kept
			r.agenda.passTurns(r.Lockstep)
			r.Lockstep.Flush()
		}
		r.commits.send()
		now = p.lock()
	}
	return p.awaitEnd(now)
}

// Left reports whether the game knows that the room is over, from Leave or Update.
func (r *Room) Left() bool { return r.agenda.left }

// Abort stops the room at once, and tells nobody.
func (r *Room) Abort() {
	now := r.pump.lock()
	r.pump.member.Abort(wire.Errorf(wire.ErrClosed, "room %q was stopped", r.Name))
	r.pump.finish(now)
}

// Err is why the room is over for this member, if it is.
func (r *Room) Err() error {
	_, err := r.pump.lockAndCheck()
	r.pump.unlock()
	return err
}

// Now is the room's clock.
func (r *Room) Now() time.Duration {
	now := r.pump.lock()
	defer r.pump.unlock()
	return r.pump.member.RoomTime(now)
}

// Online reports whether the server is in reach.
func (r *Room) Online() bool {
	r.pump.lock()
	defer r.pump.unlock()
	return r.pump.member.Online()
}

// LedgerEpoch is how far the member has followed the ledger, whether or not the game has been told.
func (r *Room) LedgerEpoch() wire.Epoch {
	r.pump.lock()
	defer r.pump.unlock()
	return r.pump.member.Ledger().Epoch()
}

// SetView says what the member is looking at. No edge may be NaN.
func (r *Room) SetView(rect wire.Rect) {
	now := r.pump.lock()
	r.pump.finishIf(r.pump.member.SetView(replica.NewView(rect)), now)
}

// Stats returns the counts so far.
func (r *Room) Stats() member.Stats {
	r.pump.lock()
	defer r.pump.unlock()
	s := r.pump.member.Stats()
	for cause, n := range r.drops {
		s.Drops[cause] += n
	}
	return s
}

// Drop counts input that the caller could not use.
func (r *Room) Drop(cause wire.Cause) { r.drops[cause]++ }

// Busy reports whether anything is waiting for Update, yet to be drawn, or on
// its way to someone whom the caller knows to be in reach. The server is member 0.
func (r *Room) Busy(inReach func(wire.MemberID) bool) bool {
	waitsForServer := len(r.holds.waiting) > 0 || r.commits.underWay() || r.Lockstep != nil && r.Lockstep.Busy()
	waitsForUpdate := r.agenda.busy() || r.commits.outcomes.Len() > 0
	_, err := r.pump.lockAndCheck()
	defer r.pump.unlock()
	return err == nil && (waitsForServer && inReach(0) || waitsForUpdate || r.pump.member.Busy(inReach))
}

// Pulse stands in for Update while a test's one goroutine is blocked in another member's call.
func (r *Room) Pulse() {
	now := r.pump.lock()
	defer r.pump.unlock()
	r.pump.member.Pulse(now)
}
