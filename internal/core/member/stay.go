package member

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// buriedFor is how long a spawned entity's end is remembered, so that a link
// which has been blocked cannot bring it back. It outlasts the usual seat time.
const buriedFor = 5 * time.Minute

// A stay is one visit to one zone. While the member moves it has two: the game
// plays on in one, and the links fill the next.
//
// What comes from the links only piles up in a stay. It takes effect in TakeNews,
// so an entity never changes hands between two of the game's calls.
type stay struct {
	zone   wire.ZoneID
	epoch  wire.Epoch
	served bool // all that was there at the start has come
	master ledger.Zone
	// keeper's master owns the placed entities that have never changed. One who
	// has left the zone keeps them until it says that it has stopped writing, or keptUntil.
	keeper    ledger.Zone
	keptUntil time.Duration
	abdicated bool

	entities map[wire.EntityID]*Entity
	quota    guard.Quota // counts them
	buried   map[wire.EntityID]burial
	pruneAt  int // the size at which buried is next searched for what can be forgotten

	changes changes
	// deeds holds the newest for each entity that is in arrived, or that has not come yet.
	deeds   map[wire.EntityID]ownership.Deed
	arrived []wire.EntityID
	// unconfirmed holds those of the deeds that came before the server restarted.
	unconfirmed map[wire.EntityID]ownership.Deed
	asks        map[wire.EntityID]ownership.Deed

	holds map[wire.EntityID]bool // asked for, of entities that are still there; false once released

	placedNearest bool
	views         map[wire.MemberID]replica.View // in a hub, as told to the master
}

type burial struct {
	wire.Term
	at time.Duration
}

func newStay(l *ledgerCopy) *stay {
	keeper, _ := l.Zone(l.self.Zone)
	return &stay{
		zone: l.self.Zone, epoch: l.self.Epoch, keeper: keeper,
		entities: map[wire.EntityID]*Entity{}, buried: map[wire.EntityID]burial{},
		deeds: map[wire.EntityID]ownership.Deed{}, asks: map[wire.EntityID]ownership.Deed{},
		holds: map[wire.EntityID]bool{}, views: map[wire.MemberID]replica.View{},
	}
}

// put adds an entity. Unless it is shared, it must have its Owner.
func (st *stay) put(e *Entity) {
	if old := st.entities[e.ID]; old != nil {
		st.remove(old)
	}
	st.entities[e.ID] = e
	st.quota.Count(e.identity(), 1)
}

func (st *stay) remove(e *Entity) {
	delete(st.entities, e.ID)
	st.quota.Count(e.identity(), -1)
}

// add is put, under the deed that was waiting for the entity.
func (st *stay) add(e *Entity) {
	st.put(e)
	if d, ok := st.deeds[e.ID]; ok && d.Estate == nil && !d.Gone && d.Owner != 0 {
		e.title, e.owner = d.Term, d.Owner
		delete(st.deeds, e.ID)
	}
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

func (st *stay) bury(now time.Duration, id wire.EntityID, term wire.Term) {
	if len(st.buried) >= st.pruneAt {
		maps.DeleteFunc(st.buried, func(id wire.EntityID, b burial) bool {
			_, placed := id.Placed()
			return !placed && now-b.at > buriedFor
		})
		st.pruneAt = 2*len(st.buried) + 1024
	}
	if old, ok := st.buried[id]; !ok || old.Before(term) {
		st.buried[id] = burial{term, now}
	}
	if d, ok := st.deeds[id]; ok && !term.Before(d.Term) && d.Estate == nil {
		delete(st.deeds, id)
	}
}

// isBuried reports whether an entity ended in a term or a later one. An heir
// who never heard of a lost owner's despawn undoes it.
func (st *stay) isBuried(id wire.EntityID, term wire.Term) bool {
	b, ok := st.buried[id]
	return ok && !b.Before(term)
}
