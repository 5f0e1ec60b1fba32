package ownership

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// repeatFor is how long a claim is kept while the host is heard. By then that has stored it and told the zone.
	repeatFor = 10 * time.Second
	// maxDespawns are kept, which bounds what piles up while the host is away.
	maxDespawns = 1 << 16
)

// A claim is a yield or a despawn that has been made.
type claim struct {
	Message
	zone  wire.ZoneID
	title *Title
	at    time.Duration
}

func (m *Member) asked(now time.Duration, a Ask) {
	t := m.Title(a.ID)
	if m.Mine(a.ID) && t.Term == a.Term && !m.Holds(a.ID) {
		if t.ID == a.ID { // or else it is only one of the level's
			t.on(now, ask)
		}
		m.asks = append(m.asks, a)
	}
}

// YieldAsked yields what the host has asked for. It comes at the end of a frame, when that frame's commands have run.
func (m *Member) YieldAsked(now time.Duration) {
	for _, a := range m.asks {
		if m.Mine(a.ID) && m.Title(a.ID).Term == a.Term {
			m.Yield(now, a.ID, a.Heir)
		}
	}
	m.asks = nil
}

// YieldAll yields everything, before this member leaves the zone.
func (m *Member) YieldAll(now time.Duration) {
	for _, t := range m.living {
		if t.State != Gone && m.Mine(t.ID) {
			m.Yield(now, t.ID, 0)
		}
	}
	if m.Mine(Level) {
		m.Yield(now, Level, 0)
	}
	m.Flush()
}

// Yield stops this member writing one of its own entities, and hands that in. With no heir the host chooses.
func (m *Member) Yield(now time.Duration, id wire.EntityID, heir wire.MemberID) {
	estate := m.game.Stop(now, id) // which takes a placed entity out of the level
	if estate == nil && id != Level {
		return
	}
	t := m.Title(id)
	if t.repeated = t.State == Yielded; !t.repeated {
		m.yielding = append(m.yielding, t)
	}
	t.on(now, yield)
	t.handedIn = true
	y := Yield{id, heir, t.Term, estate}
	m.claims = append(m.claims, y)
	m.recent.Push(claim{y, m.zone, t, now})
	m.game.Retitle(now, id)
}

// Despawned takes this member's own despawn, with the entity's last values.
func (m *Member) Despawned(now time.Duration, id wire.EntityID, term wire.Term, last *Estate) {
	if m.Ends(now, id, m.me, term, false) && m.recent.Len() < maxDespawns {
		t := m.titles[id]
		t.Estate = last
		m.recent.Push(claim{Despawn{id, term, last}, m.zone, t, now})
	}
}

// LastWord is for a peer who still shows an entity that stayed with this member. It has the last values for as long as the despawn's claim is kept,
// if they are for that peer to see.
func (m *Member) LastWord(zone wire.ZoneID, to wire.MemberID, q Query) Tombstone {
	word := Tombstone{ID: q.ID, Owner: m.me, Term: q.Term}
	t := m.titles[q.ID]
	if t == nil || t.Estate == nil || t.Term != q.Term && (zone != m.zone || t.Epoch < m.stay) {
		return word
	}
	if last := t.Estate; last.Audience.Has(to) || last.Kind.Driver(last.Value.State) == to {
		word.Estate = last.forViewers()
	}
	return word
}

// HandedIn reports whether this member has lately yielded an entity, which the host may have yet to hear of.
func (m *Member) HandedIn(id wire.EntityID) bool {
	for i := range m.recent.Len() {
		if y, ok := m.recent.At(i).Message.(Yield); ok && y.ID == id && m.recent.At(i).title.State == Yielded {
			return true
		}
	}
	return false
}

// Flush sends the claims that have been made.
func (m *Member) Flush() {
	if len(m.claims) > 0 {
		Sort(m.claims)
		m.game.Claim(m.zone, m.claims)
		m.claims = nil
	}
}

// Heard says from when until when the host has been heard, on the present connection.
func (m *Member) Heard(from, until time.Duration) {
	for m.recent.Len() > 0 && max(m.recent.At(0).at, from)+repeatFor < until {
		m.recent.Pop().title.Estate = nil
	}
}

// Unanswered deals with the yields that have had no answer. They are made again or, if the host is out of
// reach, taken back, so that a game does not stand still for want of it. Should the host have handed
// the entity on after all, this member is a lost owner, and what it writes from here on is undone.
func (m *Member) Unanswered(now time.Duration, online bool) {
	m.yielding = slices.DeleteFunc(m.yielding, func(t *Title) bool { return t.State != Yielded })
	for _, t := range m.yielding {
		switch {
		case now-t.since < Patience:
		case online:
			m.Yield(now, t.ID, 0)
		case t.on(now, resume):
			t.takenBack, m.unvouched = true, true
			m.game.Retitle(now, t.ID)
		}
	}
}

// Overdue reports whether a yield has gone unanswered for a whole round, as when the host's store has stalled.
func (m *Member) Overdue(now time.Duration) bool {
	return slices.ContainsFunc(m.yielding, func(t *Title) bool { return t.State == Yielded && (t.repeated || now-t.since >= Every) })
}

// TakenBack reports whether this member has taken an entity back, and the host has yet to say that it is still its own.
func (m *Member) TakenBack(id wire.EntityID) bool {
	t := m.Title(id)
	return t != nil && t.takenBack
}

// Restarted repeats the claims that a restarted host may have lost.
func (m *Member) Restarted() {
	m.level.handedIn = m.level.State == Yielded
	for _, t := range m.living {
		t.handedIn = t.State == Yielded
	}
	byZone := map[wire.ZoneID][]Message{}
	for i := range m.recent.Len() {
		c := m.recent.At(i)
		if _, despawn := c.Message.(Despawn); despawn || c.title.State == Yielded && c.title.since == c.at {
			byZone[c.zone] = append(byZone[c.zone], c.Message)
		}
	}
	for _, zone := range slices.Sorted(maps.Keys(byZone)) {
		m.game.Claim(zone, byZone[zone])
	}
}

// Busy reports whether a handover is under way, or the host has a question to answer.
func (m *Member) Busy() bool {
	return len(m.asks)+len(m.claims)+len(m.yielding) > 0 || m.unvouched && len(m.ids(m.doubtful)) > 0
}
