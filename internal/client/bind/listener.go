package bind

import (
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
)

// listener is a room as its core sees it. It gathers notices, and pauses only
// where the core goes on to rely on what the game's handlers have done.
type listener room

// notice begins a record for the game's handlers.
func (r *room) notice(t tag) *writer {
	r.notices.tag(t)
	r.notices.bool(r.core.CatchingUp())
	return &r.notices
}

func (l *listener) room() *room { return (*room)(l) }

func (l *listener) Enter() {
	l.room().showObjects(true)
	l.room().notice(tagEnter)
	_, _ = l.room().pause() // the new zone first sees entities as the handlers leave them
}

func (l *listener) Master() { l.room().notice(tagMaster) }
func (l *listener) Party()  { l.room().notice(tagParty) }
func (l *listener) Gap()    { l.room().notice(tagGap) }

func (l *listener) Member(m *ledger.Member, op ledger.Op) {
	w := l.room().notice(tagPresence)
	l.room().writeMember(w, m)
	w.u32([...]uint32{ledger.Joined: 0, ledger.Away: 1, ledger.Back: 2, ledger.Moved: 3, ledger.Left: 4}[op])
}

func (l *listener) Note(n wire.Note) {
	switch n.Verb {
	case wire.Invited:
		l.room().notice(tagInvite).u32(uint32(n.Member))
	case wire.Violated:
		w := l.room().notice(tagViolation)
		w.u32(uint32(n.Member))
		w.u64(uint64(n.Entity))
		w.text(n.Text)
	}
}

func (l *listener) Knock(k wire.Knock) {
	w := l.room().notice(tagKnock)
	w.u64(k.Number)
	w.text(k.Name)
	w.bytes(k.Token)
}

func (l *listener) Object(k object.Key, old, now object.Value) {
	r, o := l.room(), l.game.objectsAt[k.Type.Index]
	r.showObject(o, k.Index, r.core.Object(k))
	w := r.notice(tagEdited)
	w.count(o.number)
	w.u64(uint64(k.Index))
	r.writeObject(w, o, old)
	r.writeObject(w, o, now)
}

func (l *listener) about(t tag, raw *client.Entity) *entity {
	e := l.room().entity(raw)
	l.room().notice(t).u32(e.handle)
	return e
}

func (l *listener) Spawn(e *client.Entity)   { l.about(tagSpawn, e) }
func (l *listener) Owner(e *client.Entity)   { l.about(tagOwner, e) }
func (l *listener) Despawn(e *client.Entity) { l.about(tagDespawn, e) }

func (l *listener) Change(e *client.Entity, old *schema.Value, _ bool) {
	l.notices.value(l.about(tagChange, e).kind.plan, partsOf(old), nil)
}

func (l *listener) Event(ev *schema.Event, from wire.MemberID, entity wire.EntityID, v schema.Part) {
	m, w := l.game.eventAt[ev.Index], l.room().notice(tagEvent)
	w.count(m.number)
	w.u32(uint32(from))
	w.u64(uint64(entity))
	w.value(m.plan, parts{v}, nil)
}

// done returns what tells the host how a hold or a commit has ended.
func (r *room) done(number uint32) func(error) {
	return func(err error) {
		w := r.notice(tagDone)
		w.u32(number)
		w.outcome(err)
	}
}
