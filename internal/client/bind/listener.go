package bind

import (
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/entity/drive"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
)

// listener is a room as its core sees it. It gathers notices, and pauses only
// where the core goes on to rely on what the game's handlers have done.
type listener room

// notice begins a record for the game's handlers, which is all of one that has no fields.
func (r *room) notice(t tag) *writer {
	r.notices.tag(t)
	r.notices.bool(r.core.CatchingUp())
	return &r.notices
}

func (l *listener) Enter() {
	(*room)(l).showObjects(true)
	(*room)(l).notice(tagEnter)
	_, _ = (*room)(l).pause() // the new zone first sees entities as the handlers leave them
}

func (l *listener) Master() { (*room)(l).notice(tagMaster) }
func (l *listener) Party()  { (*room)(l).notice(tagParty) }
func (l *listener) Gap()    { (*room)(l).notice(tagGap) }

func (l *listener) Steps() { (*room)(l).nextStep(nil) }

func (l *listener) Miss(m drive.Miss) {
	sort, predicted := missed(m.Predicted)
	other, actual := missed(m.Actual)
	noticeCorrection((*room)(l), m.Entity, m.Number, m.Field, max(sort, other), predicted, actual) // only a large integer is unsigned
}

var memberChanges = [...]uint32{
	ledger.Joined: memberJoined, ledger.Away: memberAway, ledger.Back: memberBack, ledger.Moved: memberMoved, ledger.Left: memberLeft,
}

func (l *listener) Member(m *ledger.Member, op ledger.Op) {
	if l.core.Self.Trusted() && (op == ledger.Moved || op == ledger.Left) {
		l.parted = append(l.parted, m.ID)
	}
	noticePresence((*room)(l), &toldMember{m, l.core.Direct(m.ID)}, memberChanges[op])
}

func (l *listener) Note(n wire.Note) {
	switch n.Verb {
	case wire.Invited:
		noticeInvite((*room)(l), n.Member)
	case wire.Violated:
		noticeViolation((*room)(l), n.Member, n.Entity, n.Text)
	}
}

func (l *listener) Knock(k wire.Knock) { noticeKnock((*room)(l), k.Number, k.Name, k.Token) }

func (l *listener) Object(k object.Key, old, now object.Value) {
	r, o := (*room)(l), l.game.objectsAt[k.Type.Index]
	r.showObject(&r.state, o, k.Of, k.Index, r.core.Object(k))
	noticeEdited(r, o.number, k.Of, k.Index)
	r.appendObject(&r.notices, o, old)
	r.appendObject(&r.notices, o, now)
}

func (l *listener) Spawn(e *client.Entity) { noticeSpawn((*room)(l), (*room)(l).entity(e).handle) }
func (l *listener) Owner(e *client.Entity) { noticeOwner((*room)(l), (*room)(l).entity(e).handle) }

// Despawn puts the entity's going among the notices, so that the handlers of those before it still find it.
func (l *listener) Despawn(raw *client.Entity) {
	r := (*room)(l)
	e := r.entity(raw)
	if !e.gone {
		r.showStanding(&r.notices, e)
	}
	noticeDespawn(r, e.handle)
}

func (l *listener) Change(raw *client.Entity, old *schema.Value, own bool) {
	e := (*room)(l).entity(raw)
	noticeChange((*room)(l), e.handle)
	l.notices.value(e.kind.plan, partsOf(old), nil)
	if own {
		l.Show(raw, old)
	}
}

func (l *listener) Show(raw *client.Entity, old *schema.Value) {
	e := (*room)(l).entity(raw)
	noticeShow((*room)(l), e.handle)
	l.notices.value(e.kind.plan, partsOf(old), nil)
}

func (l *listener) Event(ev *schema.Event, from wire.MemberID, entity wire.EntityID, v schema.Part) {
	m := l.game.eventAt[ev.Index]
	noticeEvent((*room)(l), m.number, from, entity)
	l.notices.value(m.plan, parts{v}, nil)
}

func (l *listener) Question(q client.Question, v schema.Part) {
	m := l.game.requestAt[q.Event.Index]
	noticeQuestion((*room)(l), m.number, q.From, q.Entity, q.Asked)
	l.notices.value(m.plan, parts{v}, nil)
}

// done returns what tells the host how a hold or a commit has ended.
func (r *room) done(promise uint32) func(error) {
	return func(err error) { noticeDone(r, promise, err) }
}
