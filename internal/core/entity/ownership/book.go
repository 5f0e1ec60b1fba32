package ownership

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// RememberFor is how long a spawned entity's end is remembered, so that a link which
// has been blocked cannot bring the entity back. It outlasts the usual seat time.
const RememberFor = 5 * time.Minute

// A book holds the titles of one zone, and those of entities that have ended.
type book struct {
	zone   wire.ZoneID
	level  Title
	titles map[wire.EntityID]*Title
	living []*Title // oldest first, with some that have since ended

	rememberFor time.Duration
	pruneAt     int // the size at which it next looks for what can be forgotten
}

// Title returns an entity's title, which for an unchanged placed one is the level's. It is nil if there is none.
func (b *book) Title(id wire.EntityID) *Title {
	if t := b.titles[id]; t != nil {
		return t
	}
	if zone, placed := id.Placed(); id == Level || placed && zone == b.zone {
		return &b.level
	}
	return nil
}

// Unchanged reports whether an entity is part of the level.
func (b *book) Unchanged(id wire.EntityID) bool { return b.Title(id) == &b.level }

// Ended reports whether an entity has been despawned in a term or a later one.
func (b *book) Ended(id wire.EntityID, term wire.Term) bool {
	t := b.titles[id]
	return t != nil && t.State == Gone && !t.Before(term)
}

// Len is the number of titles.
func (b *book) Len() int { return len(b.titles) }

// add files a title in place of any other for its entity.
func (b *book) add(now time.Duration, title Title) *Title {
	if b.titles == nil {
		b.titles = map[wire.EntityID]*Title{}
	}
	if len(b.titles)+len(b.living) >= b.pruneAt {
		maps.DeleteFunc(b.titles, func(id wire.EntityID, t *Title) bool {
			return t.State == Gone && !id.IsPlaced() && now-t.since > b.rememberFor
		})
		b.living = slices.DeleteFunc(slices.Clone(b.living), isGone) // a caller may be ranging over the old list
		b.pruneAt = 2*(len(b.titles)+len(b.living)) + 1024
	}
	b.forget(title.ID)
	t := &title
	t.since, b.titles[t.ID] = now, t
	if t.State != Gone {
		b.living = append(b.living, t)
	}
	return t
}

// forget drops a title as if there had never been one.
func (b *book) forget(id wire.EntityID) {
	if t := b.titles[id]; t != nil {
		t.State = Gone
		delete(b.titles, id)
	}
}

// end notes that an entity was despawned in a term, and returns its title. That is nil if
// a later term is known: an heir who never heard of a lost owner's despawn undoes it.
func (b *book) end(now time.Duration, id wire.EntityID, owner wire.MemberID, term wire.Term) *Title {
	t := b.titles[id]
	switch {
	case t == nil || t.Before(term):
		return b.add(now, Title{ID: id, Owner: owner, Term: term, State: Gone})
	case t.Term != term:
		return nil
	}
	if t.on(now, despawn) {
		t.Estate = nil
	}
	return t
}

// ids returns those of the titles that match, in order.
func (b *book) ids(match func(*Title) bool) (ids []wire.EntityID) {
	for id, t := range b.titles {
		if match(t) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func isGone(t *Title) bool { return t.State == Gone }

// judge rules on a write in this zone by the member that it names as owner. A member who is awaited
// has moved out, and may still add to the zone what it spawned there before it heard of that.
func (b *book) judge(state *ledger.State, w *world.Identity, awaited bool) ledger.Verdict {
	t := b.Title(w.ID)
	if w.ID.IsPlaced() && t != nil && t.State == Gone && t.Before(w.Term) && w.Term == b.level.Term && w.Owner == b.level.Owner {
		t = &b.level // the level's last owner despawned it too late, and the present one has changed it
	}
	writer := state.Member(w.Owner)
	zone, _ := state.Zone(w.Zone)
	switch {
	case w.Epoch > state.Epoch():
		return ledger.Early

	// The book knows this term, or a later one.
	case t != nil && (w.Before(t.Term) || w.Term == t.Term && !t.Open()):
		return ledger.Stale
	case t != nil && w.Term == t.Term && w.Owner == t.Owner:
		return ledger.Current
	case t != nil && w.Term == t.Term:
		return ledger.Forged

	// A term that only the host could have begun.
	case w.ID.IsPlaced() || w.Handovers > 0:
		return ledger.Early

	// A spawn, which counts if it was made in its writer's present stay.
	case writer == nil:
		return ledger.Stale
	case !writer.Leased(w.ID) || t != nil && w.Shared():
		return ledger.Forged
	case w.Epoch == writer.Epoch && w.Zone == writer.Zone:
		return ledger.Current
	case w.Epoch >= writer.Epoch:
		return ledger.Forged
	case awaited && w.Shared() && w.Epoch >= zone.Epoch:
		return ledger.Current
	}
	return ledger.Stale
}
