package client

import (
	"errors"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
)

var errNested = errors.New("warren: Update was called from a handler, which runs inside Update")

// A Listener is told what has happened, inside Update. The values that it is
// given are good until it returns. It may call anything but Update.
type Listener interface {
	Member(m *ledger.Member, op ledger.Op)
	// Enter, Master and Party say that the member's zone, that zone's master or its party has changed.
	Enter()
	Master()
	Party()
	// Note is an invitation or a violation.
	Note(n wire.Note)
	Knock(k wire.Knock)
	Object(k object.Key, old, now object.Value)

	Spawn(e *Entity)
	Owner(e *Entity)
	// Change is given the value that the entity had before, and told if this member's own Set changed it.
	Change(e *Entity, old *schema.Value, own bool)
	Despawn(e *Entity)
	Event(ev *schema.Event, from wire.MemberID, entity wire.EntityID, v schema.Part)
	Gap()
}

type stepKind uint8

const (
	spawn stepKind = iota
	change
	handOn
	despawn
)

// A step is something to announce about an entity.
type step struct {
	entity     *Entity
	old        *schema.Value
	what       stepKind
	catchingUp bool
}

type lingerer struct {
	entity *Entity
	until  time.Duration
}

// agenda holds what the game can see already, and has yet to be told.
type agenda struct {
	news      member.News
	notices   []member.Notice
	steps     []step
	local     []step // of the game's own doing
	ownSteps  []step // those of local that this Update announces
	parting   []step // in the zone that has just been left
	lingering []lingerer
	entered   bool
	objectAgenda
	turns      [][]byte
	toldMaster wire.MemberID
	toldParty  []wire.MemberID

	// Announce has begun on told items of the agenda, and passed so many in this call.
	told, passed int
	announcing   bool

	stirred func(*Entity) // see Watch

	olds []*schema.Value
	kept int

	updated, updating bool
	catchingUp        bool
	left              bool          // Leave has been called
	reports           guard.Reports // of events that do not decode
	warnedFast        []string      // the kinds that warnTooFast has named
	part              schema.Part
	reader            bits.Reader
}

func (a *agenda) busy() bool {
	return len(a.notices)+len(a.steps)+len(a.local)+len(a.lingering) > 0 || a.announcing
}

// due steps to the agenda's next item, and reports whether it has yet to be announced.
// So Announce can go over the agenda again after a panic, and tell nothing twice.
func (a *agenda) due() bool {
	a.passed++
	fresh := a.passed > a.told
	a.told = max(a.told, a.passed)
	return fresh
}

// CatchingUp reports whether what is being announced is not news.
func (r *Room) CatchingUp() bool { return r.catchingUp }

// Update sends the events that are queued, and tells l what has happened. An
// error means that the room is over; its entities are then despawned.
func (r *Room) Update(l Listener) error {
	if r.updating {
		return errNested
	}
	r.updating = true
	defer func() { r.updating, r.catchingUp = false, false }()
	if r.announcing {
		_ = r.complete(l) // a handler's panic cut the last Update short; an error comes again below
	}
	r.BeginUpdate()
	return r.complete(l)
}

func (r *Room) complete(l Listener) error {
	r.Announce(l)
	err := r.FinishUpdate(l)
	r.EndUpdate()
	return err
}

// BeginUpdate and then Announce, FinishUpdate and EndUpdate are Update in steps, for a
// caller that puts off the game's handlers. Those must run before FinishUpdate,
// which hands entities over.
func (r *Room) BeginUpdate() {
	r.updating = true
	r.sendCommits()

	now := r.lock()
	if r.member.Err() == nil {
		r.member.Frame(now)
	}
	if !r.left {
		r.publish(now, true)
	}
	r.finish(now)
	r.warnTooFast()
}

// warnTooFast logs, once for each kind, that this member has moved an entity faster than its speed.
func (r *Room) warnTooFast() {
	if r.news.TooFast == 0 {
		return
	}
	kind := "one that is gone"
	if e := r.entities[r.news.TooFast]; e != nil {
		kind = e.Kind.Name
	}
	r.news.TooFast = 0
	if !slices.Contains(r.warnedFast, kind) {
		r.warnedFast = append(r.warnedFast, kind)
		r.Logger.Warn("warren: an entity moved faster than its speed, so others see it trail behind; use Teleport for a jump, or raise the speed", "room", r.Name, "kind", kind)
	}
}

// Committing reports whether BeginUpdate or FinishUpdate may call an edit's Change.
func (r *Room) Committing() bool { return r.commits.queue.Len() > 0 }

// Entering reports whether Announce may call Enter.
func (r *Room) Entering() bool { return r.entered || !r.updated }

// FinishUpdate sends what the handlers have done, and returns Update's error.
func (r *Room) FinishUpdate(l Listener) error {
	r.sendCommits()

	now := r.lock()
	err := r.member.Err()
	if err == nil {
		r.member.EndFrame(now)
		r.markYielded()
	}
	if err == nil && r.member.Flush() {
		r.finish(now) // what handlers sent need not wait for another frame
	} else {
		r.mu.Unlock()
	}
	if err != nil {
		r.despawnAll(l, err)
	}
	return err
}

// markYielded takes from the game the entities that the member has just yielded.
func (r *Room) markYielded() {
	r.member.TakeEntities(&r.news)
	for _, core := range r.news.Entities {
		if e, _ := core.Shown.(*Entity); e != nil && e.own != nil && e.own.Yielded {
			e.more().yielded = true
			r.stir(e)
		}
	}
	r.news.Entities = emptied(r.news.Entities)
}

// EndUpdate clears the agenda.
func (r *Room) EndUpdate() {
	r.notices, r.steps, r.news.Deliveries = emptied(r.notices), emptied(r.steps), emptied(r.news.Deliveries)
	r.parting, r.news.Notes, r.news.Knocks, r.entered = nil, nil, nil, false
	r.beforeEnter, r.afterEnter = emptied(r.beforeEnter), nil
	r.ownSteps, r.told, r.announcing = nil, 0, false
	r.kept, r.updated, r.updating, r.catchingUp = 0, true, false, false
}

// Announce goes through members, objects, the zone, entities, turns and events. A member who
// has left is announced last if its last events are in this Update, unless it is back already.
func (r *Room) Announce(l Listener) {
	r.passTurns()
	if r.passed = 0; !r.announcing {
		r.ownSteps, r.local, r.announcing = r.local, nil, true
	}
	var last []member.Notice
	for i, n := range r.notices {
		if n.Op == ledger.Left && slices.ContainsFunc(r.news.Deliveries, func(d member.Delivery) bool { return d.From == n.Member.ID }) &&
			!slices.ContainsFunc(r.notices[i+1:], func(later member.Notice) bool { return later.Member.ID == n.Member.ID }) {
			last = append(last, n)
		} else if r.due() {
			r.announceMember(l, n)
		}
	}
	r.announceObjects(l, r.beforeEnter)
	r.announceSteps(l, r.parting)
	if r.due() && r.entered && r.Lockstep != nil {
		r.Lockstep.Entered()
	}
	if r.due() && r.Entering() && !r.left {
		r.catchingUp, r.toldMaster = true, 0
		l.Enter()
	}
	if r.due() && r.Entering() {
		r.ownSteps, r.local = append(r.ownSteps, r.local...), nil // what it places is announced with the rest of the zone
	}
	r.announceRoles(l)
	r.announceObjects(l, r.afterEnter)
	r.announceSteps(l, r.steps)
	r.announceSteps(l, r.ownSteps)
	r.announceOutcomes()
	if r.due() && r.Lockstep != nil && !r.left {
		r.Lockstep.Run(r.frame)
	}
	for _, k := range r.news.Knocks {
		if r.catchingUp = false; r.due() && !r.left {
			l.Knock(k)
		}
	}
	for _, n := range r.news.Notes {
		if r.due() {
			r.announceNote(l, n)
		}
	}
	for _, d := range r.news.Deliveries {
		if r.due() {
			r.announceEvent(l, d)
		}
	}
	for _, n := range last {
		if r.due() {
			r.announceMember(l, n)
		}
	}
	if len(last) > 0 {
		r.announceRoles(l)
	}
}

func (r *Room) announceMember(l Listener, n member.Notice) {
	if r.applyNotice(n); !r.left && n.Op <= ledger.Moved {
		r.catchingUp = n.CatchingUp || !r.updated
		l.Member(n.Member, n.Op)
	}
}

func (r *Room) announceRoles(l Listener) {
	r.catchingUp = r.entered || !r.updated
	if r.Master != r.toldMaster && !r.left {
		r.toldMaster = r.Master
		l.Master()
	}
	if len(r.notices) == 0 || r.left {
		return
	}
	r.catchingUp = !r.updated || r.notices[len(r.notices)-1].CatchingUp
	if party := r.Party(); !slices.Equal(party, r.toldParty) {
		r.toldParty = party
		l.Party()
	}
}

func (r *Room) announceSteps(l Listener, steps []step) {
	for _, s := range steps {
		if r.due() {
			r.announceStep(l, s)
		}
	}
}

// applyNotice may be repeated, as it is for the members that Join found.
func (r *Room) applyNotice(n member.Notice) {
	switch i, ok := ledger.Find(r.members, n.Member.ID); {
	case ok && n.Op == ledger.Left:
		r.members = slices.Delete(r.members, i, i+1)
		delete(r.delays, n.Member.ID)
	case ok:
		r.members[i] = n.Member
	case n.Op != ledger.Left:
		r.members = slices.Insert(r.members, i, n.Member)
	}
}

func (r *Room) announceStep(l Listener, s step) {
	e := s.entity
	r.catchingUp = s.catchingUp || r.entered || !r.updated
	switch {
	case s.what == despawn:
		if r.hide(e); e.announced {
			e.announced = false
			l.Despawn(e)
		}
	case r.left:
	case s.what == spawn:
		e.announced = true
		l.Spawn(e)
	case s.what == handOn:
		l.Owner(e)
	case s.old != nil:
		l.Change(e, s.old, false)
	case e.changed:
		e.changed = false
		if before := e.value.value(e.Kind); !before.State.Equal(e.own.Value.State) {
			l.Change(e, r.keep(before), true)
		}
	}
}

func (r *Room) announceEvent(l Listener, d member.Delivery) {
	if r.left {
		return
	}
	if r.catchingUp = d.CatchingUp || !r.updated; d.Event == nil {
		l.Gap()
		return
	}
	if e := r.entities[d.Entity]; d.Entity != 0 && (e == nil || !e.Mine()) {
		r.Drop(wire.DropGone) // a handler has just despawned it
		return
	}
	r.reader.Reset(d.Payload)
	d.Event.Layout.Read(&r.reader, &r.part)
	if r.reader.Err() != nil || d.Event.Check(r.part) != nil {
		r.Drop(wire.DropMalformed)
		if r.reports.Allow(r.frame, guard.BadValue) {
			l.Note(wire.Note{Verb: wire.Violated, Member: d.From, Text: guard.BadValue})
		}
	} else {
		l.Event(d.Event, d.From, d.Entity, r.part)
	}
	r.reader.Reset(nil)
	clear(r.part.Blobs)
}

// despawnAll gives every spawn that was announced its despawn, once the room is over.
func (r *Room) despawnAll(l Listener, why error) {
	r.left, r.lingering = true, nil
	for _, s := range r.local {
		r.announceStep(l, s)
	}
	r.local = nil
	r.failHolds(why)
	r.failCommits(why)
	if r.Lockstep != nil {
		r.Lockstep.End(why)
	}
	for i := range r.all {
		for _, e := range r.all[i].entities {
			r.announceStep(l, step{entity: e, what: despawn, catchingUp: true})
		}
	}
}
