package client

import (
	"github.com/warren/warren/internal/core/entity/drive"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
)

// A Listener is told what has happened, inside Update. The values that it is
// given are good until it returns. It may call anything but Update.
type Listener interface {
	member.EntityListener
	Member(m *ledger.Member, op ledger.Op)
	// Enter, Master and Party say that the member's zone, that zone's master or its party has changed.
	Enter()
	Master()
	Party()
	// Note is an invitation or a violation.
	Note(n wire.Note)
	Knock(k wire.Knock)
	Object(k object.Key, old, now object.Value)
	Event(ev *schema.Event, from wire.MemberID, entity wire.EntityID, v schema.Part)
	// Question is a request, which is to be given to Answer or Refuse once, now or later.
	Question(q Question, v schema.Part)
	Gap()
	// Steps is to run the steps that are due, by NextStep. Miss is a field in which a prediction was wrong.
	Steps()
	Miss(m drive.Miss)
}

// CatchingUp reports whether what is being announced is not news.
func (r *Room) CatchingUp() bool { return r.agenda.catchingUp }

// Announce goes through members, objects, the zone, entities, turns, events and the despawns whose moment has come.
// A member who has left is announced after its last events.
func (r *Room) Announce(l Listener) {
	a, due := &r.agenda, &r.scene.Due
	a.passTurns(r.Lockstep)
	if !a.announcing {
		a.takeLocal()
		a.misses = r.pump.member.Driving.TakeMisses(nil)
	}
	a.announcing, a.passed = true, 0

	var leavers []member.Notice
	for i, n := range a.news.Notices {
		if a.leavesAfterEvents(i) {
			leavers = append(leavers, n)
		} else {
			a.announceMember(l, n)
		}
	}
	a.announceObjects(l, r.objects.beforeEnter)
	a.announceEntities(l, due.Parting)
	if a.entering() {
		a.announceZone(l, r.Lockstep)
	}
	a.announceRoles(l)
	a.announceObjects(l, r.objects.afterEnter)
	for _, m := range a.misses {
		if a.tells(false) {
			l.Miss(m)
		}
	}
	a.announceEntities(l, due.Arrived)
	a.announceEntities(l, due.Published)
	a.announceEntities(l, a.local)
	r.commits.announce()
	if a.due() && r.Lockstep != nil && !a.left {
		r.Lockstep.Run(r.scene.Frame())
	}
	for _, k := range a.news.Knocks {
		a.catchingUp = false
		if a.due() && !a.left {
			l.Knock(k)
		}
	}
	for _, n := range a.news.Notes {
		r.announceNote(l, n)
	}
	for _, d := range a.news.Deliveries {
		if a.tells(d.CatchingUp) {
			r.announceEvent(l, d)
		}
	}
	r.announceUnanswered()
	a.announceEntities(l, due.Ended)
	for _, n := range leavers {
		a.announceMember(l, n)
	}
	if len(leavers) > 0 {
		a.announceRoles(l)
	}
}

func (r *Room) announceNote(l Listener, n wire.Note) {
	a := &r.agenda
	a.catchingUp = !a.updated
	switch {
	case !a.due():
	case n.Verb == wire.Limited:
		r.Drop(wire.DropLimit)
		r.Logger.Warn("warren: "+n.Text, "room", r.Name)
	case !r.holds.answer(n) && !a.left:
		l.Note(n)
	}
}

// announceEnd ends all that is under way once the room is over, and gives every spawn that was announced its despawn.
func (r *Room) announceEnd(l Listener, why error) {
	a := &r.agenda
	a.left = true
	for _, item := range r.scene.Due.Local {
		a.announceEntity(l, item)
	}
	r.scene.Due.Local = nil
	r.holds.failAll(why)
	r.commits.failAll(why)
	r.failAsks(why)
	if r.Lockstep != nil {
		r.Lockstep.End(why)
	}
	for _, k := range r.Schema.Kinds {
		for _, e := range r.scene.Entities(k, false) {
			a.announceEntity(l, member.Announcement{Entity: e, What: member.Despawned, CatchingUp: true})
		}
	}
}
