package ownership

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// In a mesh a member hears from owners as well as from the host, and the two may disagree. An entity
// may reach it and never the host, if its owner is lost. A write may name a term that the host has not
// announced. Either is usually put right by a ruling that is on its way; if none comes, the member asks.
type doubts struct {
	unvouched bool // some title may not be public
	// queries has the terms that writes have named and the book lacks.
	queries map[queryKey]*query
}

// maxQueries are kept. Further writes wait without one.
const maxQueries = 1 << 16

type queryKey struct {
	id wire.EntityID
	wire.Term
}

type query struct {
	Query
	waited, denied bool
}

// Judge rules on a peer's write, by the member that it names. One that is Early
// is to be judged again: it is Forged only once the host has said so, however slow the link.
func (m *Member) Judge(w *world.Identity) ledger.Verdict {
	key := queryKey{w.ID, w.Term}
	verdict, q := m.judge(m.ledger, w, false), m.queries[key]
	switch {
	case verdict != ledger.Early:
	case q == nil && len(m.queries) < maxQueries:
		m.queries[key] = &query{Query: Query{w.ID, w.Owner, w.Term}}
		return ledger.Early
	case q == nil || !q.denied:
		return ledger.Early
	case m.Title(w.ID) == nil && w.Epoch <= m.ledger.Epoch():
		verdict = ledger.Stale // it may have ended too long ago for the host to remember
	default:
		verdict = ledger.Forged
	}
	return verdict
}

// doubtful reports whether the host must be asked about a title: it has not confirmed it, and no owner is sending the entity.
func (m *Member) doubtful(t *Title) bool {
	if t.public || t.Owner == m.me {
		return t.takenBack && t.State == Owned
	}
	if t.State == Gone { // a placed entity's despawn counts if it was the level's owner's
		zone, placed := t.ID.Placed()
		return placed && zone == m.zone && t.Term != m.level.Term
	}
	return !m.game.Streams(t)
}

// Doubt has the host asked again about a spawned entity that nobody is sending.
func (m *Member) Doubt(id wire.EntityID) {
	if t := m.titles[id]; t != nil && !id.IsPlaced() && t.State != Gone {
		t.public, m.unvouched = false, true
	}
}

// Query asks the host about whatever was in doubt at the last call too. Call it in each round, while the host can answer.
func (m *Member) Query(now time.Duration) {
	if m.unvouched {
		ids := m.ids(m.doubtful)
		for _, id := range ids {
			if t := m.titles[id]; t.takenBack || !t.on(now, doubt) {
				t.handedIn, m.claims = false, append(m.claims, Query{id, t.Owner, t.Term})
			}
		}
		m.unvouched = len(ids) > 0 || slices.ContainsFunc(m.living, func(t *Title) bool { return !t.public && t.Owner != m.me })
	}
	if len(m.queries) == 0 {
		return
	}
	inOrder := func(a, b queryKey) int {
		return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.Epoch, b.Epoch), cmp.Compare(a.Handovers, b.Handovers))
	}
	for _, key := range slices.SortedFunc(maps.Keys(m.queries), inOrder) {
		q := m.queries[key]
		switch t := m.Title(q.ID); {
		case t != nil && !t.Before(q.Term) || q.denied:
			delete(m.queries, key)
		case q.waited:
			m.claims = append(m.claims, q.Query)
		}
		q.waited = true
	}
}

func (m *Member) voided(now time.Duration, v Void) {
	if q := m.queries[queryKey{v.ID, v.Term}]; q != nil {
		q.denied = true
	}
	if t := m.titles[v.ID]; t != nil && t.Term == v.Term && (t.Owner == m.me || m.doubtful(t) || t.public && t.ID.IsPlaced() && t.State != Gone) {
		m.forget(v.ID)
		m.game.Undo(now, v.ID)
	}
}
