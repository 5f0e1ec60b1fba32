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
	"github.com/warren/warren/internal/path"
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
	// Mastered is for an offline room that this process is to serve too.
	Mastered bool
	// Tunnelled is for a trusted master, whose process has given the server its definitions already.
	Tunnelled bool
	// Decided, if set, is called under the room's lock once Joined may be.
	Decided func()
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

	pump      pump
	scene     *member.Scene
	roster    roster
	objects   objects
	commits   commits
	holds     holds
	asks      asks
	questions questions
	unsent    unsent
	codec     eventCodec
	agenda    agenda
	followers followers
	vigil     vigil

	trusted bool
	url     string
	drops   wire.Drops // those that are found outside the lock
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
	if ctx.Err() != nil {
		return nil, fmt.Errorf("warren: joining room %q: %w", o.Hello.Room, context.Cause(ctx))
	}
	r, err := BeginJoin(env, o)
	if err == nil {
		err = r.Joined(env.Wait(ctx, r.pump.decided))
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// BeginJoin and then Joined are Join in steps, for a caller that must not block. Nothing else may be called between them.
func BeginJoin(env Env, o Options) (*Room, error) {
	if err := cmp.Or(o.Hello.Check(), o.Simulate.Check()); err != nil {
		return nil, err
	}
	r := &Room{Schema: o.Schema, Name: o.Hello.Room, Logger: o.Logger, url: o.URL, drops: wire.Drops{}}
	if o.Hello.Game = o.Schema.Name; !o.Tunnelled {
		o.Hello.Schema = o.Schema.Marshal()
	}
	o.Schema.Suit(&o.Hello.Settings)
	r.pump.onDecided = o.Decided
	r.pump.start(env, member.Config{URL: o.URL, Hello: o.Hello, Schema: o.Schema}, o.Simulate)
	return r, nil
}

// Joined ends a join that has been decided, or one that is given up for a reason.
func (r *Room) Joined(givenUp error) error {
	now, m := r.pump.lock(), r.pump.member
	defer r.pump.finish(now)
	if givenUp != nil {
		m.GiveUp(fmt.Errorf("warren: joining room %q at %s: %w", r.Name, wire.Redact(r.url), givenUp))
	}
	if err := m.Err(); err != nil {
		return err
	}
	w := m.Welcome()
	r.Name, r.Self, r.Settings, r.Ticket = w.Room, m.Ledger().Member(w.Member), w.Settings, w.Ticket
	r.scene, r.roster.me, r.holds.waiting = &m.Scene, w.Member, map[uint64]func(error){}
	r.questions = questions{}
	r.trusted, r.asks = m.Ledger().Trusted(), asks{open: map[uint64]*ask{}, seed: r.pump.env.Seed}
	r.objects.types, r.objects.shelves = r.Schema.Objects, object.Shelves{}
	r.agenda.scene, r.agenda.roster, r.agenda.stay = r.scene, &r.roster, &r.Stay
	r.commits = commits{pump: &r.pump, agenda: &r.agenda, objects: &r.objects, stay: &r.Stay, me: w.Member, window: firstWindow}
	r.publish(now, false)
	for _, n := range r.agenda.news.Notices {
		r.roster.apply(n)
	}
	return nil
}

// Leave delivers what is queued, for a second at most, and gives up the seat.
func (r *Room) Leave() error {
	wasOver := r.BeginLeave(false)
	if err := r.awaitLeaving(); err != nil {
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

// BeginLeave and then SeeThrough, until Err is set, are Leave for a caller that must not block. It returns why the room was
// over already, if it was. A trusted master is taken to have failed, unless its process is stopping.
func (r *Room) BeginLeave(stopping bool) (wasOver error) {
	if r.Lockstep != nil && !r.agenda.left {
		r.Lockstep.Flush()
	}
	r.commits.send()
	now, wasOver := r.pump.lockAndCheck()
	r.pump.member.Leave(now, stopping)
	r.pump.member.Letters.Awaited = r.awaitsLetters()
	r.pump.finish(now)
	return wasOver
}

// awaitsLetters needs the lock.
func (r *Room) awaitsLetters() bool {
	return r.commits.underWay() && !r.commits.working && r.pump.member.Err() == nil
}

// SeeThrough takes the commits and moves under way as far as they can go by now.
func (r *Room) SeeThrough() {
	p := &r.pump
	p.lock()
	r.agenda.news.Letters = p.member.Letters.Take(r.agenda.news.Letters)
	r.publishLetters()
	p.unlock()
	if r.Lockstep != nil && len(r.commits.deferred) > 0 { // a move may be waiting to hear that orders are kept
		r.agenda.passTurns(r.Lockstep)
		r.Lockstep.Flush()
	}
	r.commits.send()
	now := p.lock()
	p.member.Letters.Awaited = r.awaitsLetters()
	p.finish(now)
}

func (r *Room) awaitLeaving() error {
	p := &r.pump
	for now := p.lock(); r.awaitsLetters(); now = p.lock() {
		if err := p.awaitLetters(now); err != nil {
			return err
		}
		r.SeeThrough()
	}
	p.unlock()
	return p.env.Wait(context.Background(), p.over)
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
	waitsForServer = waitsForServer || len(r.unsent.events) > 0
	waitsForUpdate := r.agenda.busy() || r.asks.ending() || r.commits.outcomes.Len() > 0
	_, err := r.pump.lockAndCheck()
	defer r.pump.unlock()
	return err == nil && (waitsForServer && inReach(0) || waitsForUpdate || r.pump.member.Busy(inReach))
}

// Quiet reports whether nothing has come, and the game has done nothing, that is yet to be dealt with.
func (r *Room) Quiet() bool { return !r.Busy(anyone) && !r.pump.running() }

// Doze sets the timer of the game's next frame, and rings it sooner if the room stops being Quiet.
func (r *Room) Doze(frame path.Timer, d time.Duration) {
	now := r.pump.lock()
	frame.Reset(d)
	r.pump.dozer = frame
	r.pump.finish(now)
}

// Pulse stands in for Update while a test's one goroutine is blocked in another member's call.
func (r *Room) Pulse() {
	now := r.pump.lock()
	defer r.pump.unlock()
	r.vigil.rings = 0
	r.pump.member.Pulse(now)
}
