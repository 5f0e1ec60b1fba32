package client

import (
	"errors"
	"slices"
	"time"

	"github.com/warren/warren/internal/bits"
	"github.com/warren/warren/internal/ledger"
	"github.com/warren/warren/internal/member"
	"github.com/warren/warren/internal/schema"
	"github.com/warren/warren/internal/wire"
)

var errNested = errors.New("warren: Update was called from a handler, which runs inside Update")

// A Listener is told what has happened, inside Update. The values that it is
// given are good until it returns. It may call anything but Update.
type Listener interface {
	Member(m *ledger.Member, op ledger.Op)
	Spawn(e *Entity)
	// Change is given the value that the entity had before its state changed.
	Change(e *Entity, old *schema.Value)
	Despawn(e *Entity)
	Event(ev *schema.Event, from wire.MemberID, v schema.Part)
	Gap()
}

type stepKind uint8

const (
	spawn stepKind = iota
	change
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
	lingering []lingerer

	olds []*schema.Value
	kept int

	updated, updating bool
	catchingUp        bool
	left              bool // Leave has been called
	part              schema.Part
	reader            bits.Reader
}

func (a *agenda) busy() bool { return len(a.notices)+len(a.steps)+len(a.local)+len(a.lingering) > 0 }

// CatchingUp reports whether what is being announced is not news.
func (r *Room) CatchingUp() bool { return r.catchingUp }

// Update sends the events that are queued, and tells l what has happened. An
// error means that the room is over; its entities are then despawned.
func (r *Room) Update(l Listener) error {
	if r.updating {
		return errNested
	}
	r.updating = true
	defer r.endUpdate()

	now := r.lock()
	if r.member.Err() == nil {
		r.member.Frame(now)
	}
	if !r.left {
		r.publish(now, true)
	}
	r.finish(now)

	r.steps = append(r.steps, r.local...)
	r.local = emptied(r.local)
	r.announce(l)

	now = r.lock()
	err := r.member.Err()
	if err == nil && r.member.Flush() {
		r.finish(now) // what handlers sent need not wait for another frame
	} else {
		r.mu.Unlock()
	}
	if err != nil {
		r.despawnAll(l)
	}
	return err
}

// endUpdate also runs when a handler panics, so that nothing is announced twice.
func (r *Room) endUpdate() {
	r.notices, r.steps, r.news.Deliveries = emptied(r.notices), emptied(r.steps), emptied(r.news.Deliveries)
	r.kept, r.updated, r.updating, r.catchingUp = 0, true, false, false
}

// announce goes through members, entities and events. A member who has left is
// announced last if its last events are in this Update.
func (r *Room) announce(l Listener) {
	var parting []member.Notice
	for _, n := range r.notices {
		if n.Op == ledger.Left && slices.ContainsFunc(r.news.Deliveries, func(d member.Delivery) bool { return d.From == n.Member.ID }) {
			parting = append(parting, n)
		} else {
			r.announceMember(l, n)
		}
	}
	for _, s := range r.steps {
		r.announceStep(l, s)
	}
	for _, d := range r.news.Deliveries {
		r.announceEvent(l, d)
	}
	for _, n := range parting {
		r.announceMember(l, n)
	}
}

func (r *Room) announceMember(l Listener, n member.Notice) {
	if r.applyNotice(n); !r.left {
		r.catchingUp = n.CatchingUp || !r.updated
		l.Member(n.Member, n.Op)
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
	r.catchingUp = s.catchingUp || !r.updated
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
	case e.own == nil:
		l.Change(e, s.old)
	default:
		e.changed = false
		if before := e.value.value(e.Kind); !before.State.Equal(e.own.Value.State) {
			l.Change(e, r.keep(before))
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
	r.reader.Reset(d.Payload)
	d.Event.Layout.Read(&r.reader, &r.part)
	if r.reader.Err() != nil || d.Event.Check(r.part) != nil {
		r.Drop(wire.DropMalformed)
	} else {
		l.Event(d.Event, d.From, r.part)
	}
	r.reader.Reset(nil)
	clear(r.part.Blobs)
}

// despawnAll gives every spawn that was announced its despawn, once the room is over.
func (r *Room) despawnAll(l Listener) {
	r.left, r.lingering = true, nil
	for _, s := range r.local {
		r.announceStep(l, s)
	}
	r.local = nil
	for i := range r.all {
		for _, e := range r.all[i].entities {
			r.announceStep(l, step{entity: e, what: despawn, catchingUp: true})
		}
	}
}
