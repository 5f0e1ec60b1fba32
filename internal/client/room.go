package client

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/smooth"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/bits"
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
	pump
	Schema   *schema.Schema
	Name     string
	Self     *ledger.Member // as it joined
	Settings wire.Settings
	Ticket   string
	Logger   Logger
	// Lockstep is nil until the game starts a match.
	Lockstep Lockstep

	// What the game can see.
	Zone     wire.ZoneID
	Master   wire.MemberID
	stay     wire.Epoch
	objects  object.Shelves
	members  []*ledger.Member
	direct   []wire.MemberID
	entities map[wire.EntityID]*Entity
	all, own []entityList // by kind
	delays   map[wire.MemberID]*smooth.Delay
	frame    time.Duration // the room's clock at the last Update
	stillAt  time.Duration // when drawing will have caught up with every sample

	followers []*Entity
	holds     map[uint64]func(error)
	lastHold  uint64
	commits   committer
	deferred  []deferral

	agenda
	view   replica.View
	drops  wire.Drops // those that are found outside the lock
	writer bits.Writer
}

// Join returns once the room's members and the zone's entities can be read.
func Join(ctx context.Context, env Env, o Options) (*Room, error) {
	if err := o.Hello.Check(); err != nil {
		return nil, err
	}
	if err := o.Simulate.Check(); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("warren: joining room %q: %w", o.Hello.Room, context.Cause(ctx))
	}
	r := &Room{
		Schema: o.Schema, Name: o.Hello.Room, Logger: o.Logger, drops: wire.Drops{}, objects: object.Shelves{}, holds: map[uint64]func(error){},
		entities: map[wire.EntityID]*Entity{}, delays: map[wire.MemberID]*smooth.Delay{},
		commits: committer{window: firstWindow},
		all:     make([]entityList, len(o.Schema.Kinds)), own: make([]entityList, len(o.Schema.Kinds)),
	}
	if r.env = env; env.Started != nil {
		env.Started(r)
	}
	o.Hello.Game, o.Hello.Schema = o.Schema.Name, o.Schema.Marshal()
	r.start(member.Config{URL: o.URL, Hello: o.Hello, Schema: o.Schema}, o.Simulate)
	err := env.Wait(ctx, r.decided)

	now := r.lock()
	defer r.finish(now)
	if err != nil {
		r.member.GiveUp(fmt.Errorf("warren: joining room %q at %s: %w", r.Name, wire.Redact(o.URL), err))
	}
	if err := r.member.Err(); err != nil {
		return nil, err
	}
	r.Name, r.Self, r.Settings, r.Ticket = r.member.Room(), r.member.Self(), r.member.Settings(), r.member.Ticket()
	r.publish(now, false)
	for _, n := range r.notices {
		r.applyNotice(n)
	}
	return r, nil
}

// Leave delivers what is queued, for a second at most, and gives up the seat.
func (r *Room) Leave() error {
	if r.Lockstep != nil && !r.left {
		r.Lockstep.Flush()
	}
	r.sendCommits()
	now := r.lock()
	wasOver := r.member.Err() != nil
	r.member.Leave(now)
	if err := r.awaitLeaving(now); err != nil {
		r.Abort()
		return fmt.Errorf("warren: leaving room %q: %w", r.Name, err)
	}
	r.lock()
	defer r.mu.Unlock()
	switch r.left = true; {
	case wasOver:
	case r.commits.queue.Len() > 0:
		return wire.Errorf(wire.ErrBacklog, "left room %q with commits that had not been answered", r.Name)
	case r.member.Undelivered():
		return wire.Errorf(wire.ErrBacklog, "left room %q with reliable events that had not been acknowledged after a second", r.Name)
	}
	return nil
}

// awaitLeaving unlocks, and sees the commits and moves under way through until the stay is over.
func (r *Room) awaitLeaving(now time.Duration) error {
	for r.commits.queue.Len()+len(r.deferred) > 0 && !r.commits.working && r.member.Err() == nil {
		lettered := make(chan struct{})
		r.member.Awaiting, r.lettered = true, lettered
		r.finish(now)
		if err := r.env.Wait(context.Background(), lettered); err != nil {
			return err
		}
		r.lock()
		r.member.TakeLetters(&r.news)
		r.publishLetters()
		r.mu.Unlock()
		if r.Lockstep != nil && len(r.deferred) > 0 { // a move may be waiting to hear that orders are kept
			r.passTurns()
			r.Lockstep.Flush()
		}
		r.sendCommits()
		now = r.lock()
	}
	r.member.Awaiting = false
	r.finish(now)
	return r.env.Wait(context.Background(), r.over)
}

// Left reports whether the game knows that the room is over, from Leave or Update.
func (r *Room) Left() bool { return r.left }

// Abort stops the room at once, and tells nobody.
func (r *Room) Abort() {
	now := r.lock()
	r.member.Abort(wire.Errorf(wire.ErrClosed, "room %q was stopped", r.Name))
	r.finish(now)
}

// Members are in order of ID. The slice is good until the next Update.
func (r *Room) Members() []*ledger.Member { return r.members }

// Direct reports whether a member was reached without the server, at the last Update.
func (r *Room) Direct(id wire.MemberID) bool { return slices.Contains(r.direct, id) }

// Now is the room's clock.
func (r *Room) Now() time.Duration {
	now := r.lock()
	defer r.mu.Unlock()
	return r.member.RoomTime(now)
}

// Online reports whether the server is in reach.
func (r *Room) Online() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.member.Online()
}

// Busy reports whether anything is waiting for Update, yet to be drawn, or on
// its way to someone whom the caller knows to be in reach. The server is member 0.
func (r *Room) Busy(inReach func(wire.MemberID) bool) bool {
	waits := len(r.holds)+r.commits.queue.Len()+len(r.deferred) > 0 || r.Lockstep != nil && r.Lockstep.Busy()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.member.Err() == nil && (r.member.Busy(inReach) || waits && inReach(0) || r.commits.outcomes.Len() > 0 || r.busy() || r.frame < r.stillAt)
}

// Knocking reports whether Join is waiting for the moderator.
func (r *Room) Knocking() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.member.Knocking()
}

// Updating reports whether Update is under way.
func (r *Room) Updating() bool { return r.updating }

// Pulse stands in for Update while a test's one goroutine is blocked in another member's call.
func (r *Room) Pulse() {
	now := r.lock()
	defer r.mu.Unlock()
	r.member.Pulse(now)
}

// Awaits reports whether news of a member's joining is yet to reach this one.
func (r *Room) Awaits(other *ledger.Member) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.member.Err() == nil && r.member.Epoch() < other.Epoch
}

// Stats returns the counts so far.
func (r *Room) Stats() (member.Stats, wire.Drops) {
	r.mu.Lock()
	defer r.mu.Unlock()
	drops := maps.Clone(r.drops)
	for cause, n := range r.member.Drops {
		drops[cause] += n
	}
	return r.member.Stats(), drops
}

// Drop counts input that the caller could not use.
func (r *Room) Drop(cause wire.Cause) { r.drops[cause]++ }

// SetView says what the member is looking at. No edge may be NaN.
func (r *Room) SetView(rect wire.Rect) {
	if v := replica.NewView(rect); v != r.view {
		now := r.lock()
		r.view = v
		r.member.SetView(v)
		r.finish(now)
	}
}

// Send queues an event, which leaves with the next Update. Its value must have passed Check.
func (r *Room) Send(ev *schema.Event, to member.Target, v schema.Part) error {
	// maxKept bytes of buffer outlive a large event.
	const maxKept = 64 << 10
	w := &r.writer
	w.Reset()
	ev.Layout.Write(w, v)
	payload := w.Data()
	if len(payload) > maxKept {
		*w = bits.Writer{}
	}
	now := r.lock()
	defer r.mu.Unlock()
	if err := r.member.Err(); err != nil {
		return err
	}
	return r.member.Send(now, ev, to, payload)
}
