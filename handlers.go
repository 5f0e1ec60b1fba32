package warren

import (
	"slices"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
)

// handlers run in the order added. One may add or remove others while it runs.
type handlers[F any] struct{ list []*handler[F] }

type handler[F any] struct {
	f       F
	removed bool
}

func (hs *handlers[F]) add(f F) (remove func()) {
	h := &handler[F]{f: f}
	hs.list = append(hs.list, h)
	return func() {
		h.removed = true
		hs.list = slices.DeleteFunc(slices.Clone(hs.list), func(other *handler[F]) bool { return other == h })
	}
}

func (hs *handlers[F]) all(yield func(F) bool) {
	for _, h := range hs.list {
		if !h.removed && !yield(h.f) {
			return
		}
	}
}

// A kindListener is a kindInRoom of any type, and so on.
type (
	kindListener interface {
		spawned(*client.Entity)
		changed(e *client.Entity, old *schema.Value, own bool)
		shown(e *client.Entity, old *schema.Value)
		handedOn(*client.Entity)
		despawned(*client.Entity)
		freed(*client.Entity)
		runStep(*client.Step) *schema.Value
	}
	eventListener interface {
		came(from wire.MemberID, entity wire.EntityID, v schema.Part)
	}
	requestListener interface {
		asked(q client.Question, v schema.Part) bool
	}
	objectsListener interface {
		changed(k object.Key, old, now object.Value)
	}
)

// listener is a Room as its core sees it.
type listener Room

func (l *listener) Member(m *ledger.Member, op ledger.Op) {
	presence := [...]Presence{ledger.Joined: Joined, ledger.Away: Away, ledger.Back: Back, ledger.Left: Left, ledger.Moved: Moved}[op]
	for f := range l.onMember.all {
		f((*Room)(l).member(m), presence)
	}
}

func (l *listener) Enter() {
	for f := range l.onEnter.all {
		f(ZoneID(l.core.Zone))
	}
}

func (l *listener) Master() {
	for f := range l.onMaster.all {
		f(MemberID(l.core.Master))
	}
}

func (l *listener) Party() {
	for f := range l.onParty.all {
		f()
	}
}

func (l *listener) Note(n wire.Note) {
	switch n.Verb {
	case wire.Invited:
		for f := range l.onInvite.all {
			f(Invitation{MemberID(n.Member), (*Room)(l)})
		}
	case wire.Violated:
		for f := range l.onViolation.all {
			f(Violation{MemberID(n.Member), EntityID(n.Entity), n.Text})
		}
	}
}

func (l *listener) Knock(k wire.Knock) {
	knock := Knock{Name: k.Name, number: k.Number, token: string(k.Token), room: (*Room)(l)}
	if len(l.onKnock.list) == 0 {
		_ = knock.Admit() // if it cannot be sent, the joiner is refused in the end
	}
	for f := range l.onKnock.all {
		f(knock)
	}
}

func (l *listener) Object(k object.Key, old, now object.Value) {
	if in, ok := l.objects[k.Type.Index].(objectsListener); ok {
		in.changed(k, old, now)
	}
}

func (l *listener) Owner(e *client.Entity) {
	if k, ok := l.kinds[e.Kind.Index].(kindListener); ok {
		k.handedOn(e)
	}
}

func (l *listener) Spawn(e *client.Entity) {
	l.announced[e.Kind.Index]++
	if k, ok := l.kinds[e.Kind.Index].(kindListener); ok {
		k.spawned(e)
	}
}

func (l *listener) Change(e *client.Entity, old *schema.Value, own bool) {
	if k, ok := l.kinds[e.Kind.Index].(kindListener); ok {
		k.changed(e, old, own)
	}
}

func (l *listener) Show(e *client.Entity, old *schema.Value) {
	if k, ok := l.kinds[e.Kind.Index].(kindListener); ok {
		k.shown(e, old)
	}
}

func (l *listener) Despawn(e *client.Entity) {
	l.announced[e.Kind.Index]--
	if k, ok := l.kinds[e.Kind.Index].(kindListener); ok {
		k.despawned(e)
	}
}

func (l *listener) free(e *client.Entity) {
	if k, ok := l.kinds[e.Kind.Index].(kindListener); ok {
		k.freed(e)
	}
}

func (l *listener) Event(ev *schema.Event, from wire.MemberID, entity wire.EntityID, v schema.Part) {
	if in, ok := l.events[ev.Index].(eventListener); ok {
		in.came(from, entity, v)
	}
}

func (l *listener) Question(q client.Question, v schema.Part) {
	if in, ok := l.events[q.Event.Index].(requestListener); !ok || !in.asked(q, v) {
		_ = l.core.Refuse(q, "its receiver has no handler for request "+q.Event.Name) // or else the asker gives up in time
	}
}

func (l *listener) Gap() {
	for f := range l.onGap.all {
		f()
	}
}
