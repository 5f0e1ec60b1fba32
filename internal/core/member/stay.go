package member

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A stay is one visit to one zone. While the member moves it has two: the game
// plays on in one, and the links fill the next.
type stay struct {
	zone   wire.ZoneID
	epoch  wire.Epoch
	served bool       // the server's events are for this stay from here on
	ready  *wire.Note // which says when all that was there at the start has come
	master ledger.Zone
	leftAt time.Duration

	// These pile up until the game's next Update.
	changes changes
	rulings ownership.Inbox
	// lastWords wait for their entities' owners.
	lastWords []lastWord
	unsent    []unsent
	kept      []*Entity // those of them that their owners keep from this member
	hidings   []hiding

	entities map[wire.EntityID]*Entity
	quota    guard.Quota // counts them
	// despawned has what Place was given for entities that have ended, in case that is undone.
	despawned map[wire.EntityID]*placement
	foreseen  map[wire.EntityID]*foreseen

	placedNearest bool                           // the level has an entity of Nearest control
	views         map[wire.MemberID]replica.View // as a hub tells them to the level's owner; nil until asked for
}

type placement struct {
	kind *schema.Kind
	schema.Value
}

// add adds an entity that has its owner.
func (st *stay) add(e *Entity) {
	if p := st.despawned[e.ID]; p != nil && p.kind == e.Kind {
		e.placed = p
		delete(st.despawned, e.ID)
	}
	st.entities[e.ID] = e
	st.quota.Count(e.identity(), 1)
}

func (st *stay) remove(e *Entity) {
	if e.placed != nil {
		st.despawned[e.ID] = e.placed
	}
	delete(st.entities, e.ID)
	st.quota.Count(e.identity(), -1)
}

// where returns the entities that match, in the order of their IDs.
func (st *stay) where(match func(*Entity) bool) (found []*Entity) {
	for _, e := range st.entities {
		if match(e) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b *Entity) int { return cmp.Compare(a.ID, b.ID) })
	return found
}
