package client

import (
	"errors"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
)

// ErrNested is what Update returns, having done nothing, to a handler or a step function.
var ErrNested = errors.New("warren: Update was called from a handler, which runs inside Update")

// Update sends the events that are queued, and tells l what has happened. An
// error means that the room is over; its entities are then despawned.
func (r *Room) Update(l Listener) error {
	a := &r.agenda
	if a.updating {
		return ErrNested
	}
	a.updating = true
	defer func() { a.updating, a.catchingUp = false, false }()
	if a.announcing {
		_ = r.complete(l) // a handler's panic cut the last Update short; an error comes again below
	}
	if r.BeginUpdate(); r.StepsDue() {
		l.Steps()
	}
	return r.complete(l)
}

func (r *Room) complete(l Listener) error {
	r.Announce(l)
	err := r.FinishUpdate(l)
	r.EndUpdate()
	return err
}

// BeginUpdate and then any steps that are due, Announce, FinishUpdate and EndUpdate are Update in steps, for a
// caller that puts off the game's handlers. Those must run before FinishUpdate,
// which hands entities over.
func (r *Room) BeginUpdate() {
	r.agenda.updating = true
	r.commits.send()
	r.followers.nextFrame()

	now, err := r.pump.lockAndCheck()
	r.pump.dozer, r.vigil.rings = nil, 0
	if err == nil {
		r.pump.member.BeginFrame(now)
	}
	if !r.agenda.left {
		r.publish(now, true)
	}
	r.pump.finish(now)
	r.warnTooFast()
}

// publish copies the member's news to where the game can see it, and puts it
// on the agenda to be announced. It needs the lock.
func (r *Room) publish(now time.Duration, events bool) {
	m, news := r.pump.member, &r.agenda.news
	m.TakeNews(now, news)
	r.Stay, r.roster.direct = m.Stay(), m.AppendDirect(r.roster.direct[:0], now)
	if news.Recount {
		r.roster.recount(news, m.Ledger(), r.Stay)
	}
	if news.Entered {
		r.agenda.entered = true
		r.objects.leaveZone()
	}
	r.publishLetters()
	r.scene.Publish(now, news.Entered)
	if events {
		m.TakeEvents(now, news)
		r.sendUnsent(now)
		r.reviewAsks(now)
	}
}

// publishLetters applies what the stored stream has brought.
func (r *Room) publishLetters() {
	a := &r.agenda
	for i := range a.news.Letters {
		switch l := &a.news.Letters[i]; l.Type {
		case wire.MsgLoaded:
			r.objects.load(l, a.entering())
		case wire.MsgLoadedOf:
			r.objects.loadOf(l)
		case wire.MsgEdits:
			if err := r.objects.edit(l, a.entering()); err != nil {
				r.pump.member.Letters.Unreadable(err)
				return
			}
			r.commits.applied(l.Number)
		case wire.MsgRewind:
			r.commits.rewind(l.Rewind)
		case wire.MsgMissed:
			r.commits.round, a.turns = 0, append(a.turns, nil)
		default:
			a.turns = append(a.turns, l.Msg)
		}
	}
	a.news.Letters = ring.Emptied(a.news.Letters)
}

// warnTooFast logs, once for each kind, that this member has moved an entity faster than its speed.
func (r *Room) warnTooFast() {
	a := &r.agenda
	if a.news.TooFast == 0 {
		return
	}
	kind := "one that is gone"
	if e := r.scene.Entity(a.news.TooFast); e != nil {
		kind = e.Kind.Name
	}
	a.news.TooFast = 0
	if !slices.Contains(a.warnedFast, kind) {
		a.warnedFast = append(a.warnedFast, kind)
		r.Logger.Warn("warren: an entity moved faster than its speed, so others see it trail behind; use Teleport for a jump, or raise the speed", "room", r.Name, "kind", kind)
	}
}

// Committing reports whether BeginUpdate or FinishUpdate may call an edit's Change.
func (r *Room) Committing() bool { return r.commits.queue.Len() > 0 }

// Entering reports whether Announce may call Enter.
func (r *Room) Entering() bool { return r.agenda.entering() }

// FinishUpdate sends what the handlers have done, and returns Update's error.
func (r *Room) FinishUpdate(l Listener) error {
	r.commits.send()
	now, err := r.pump.lockAndCheck()
	r.vigil.awaited = r.vigil.awaited && (r.Committing() || r.commits.outcomes.Len() > 0)
	r.pump.finishIf(err == nil && r.pump.member.EndFrame(now), now) // what handlers sent need not wait for another frame
	if err != nil {
		r.announceEnd(l, err)
	}
	return err
}

// EndUpdate forgets what has been announced.
func (r *Room) EndUpdate() {
	r.objects.beforeEnter, r.objects.afterEnter = ring.Emptied(r.objects.beforeEnter), nil
	r.objects.forgetOthers(&r.agenda.news, &r.roster, r.Zone)
	r.scene.EndUpdate()
	r.agenda.end()
}
