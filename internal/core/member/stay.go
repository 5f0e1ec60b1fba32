package member

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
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

	changes   []change
	changesAt int // the length at which changes is next searched for what was missed
	// deeds holds the newest for each entity that is in arrived, or that has not come yet.
	deeds   map[wire.EntityID]ownership.Deed
	arrived []wire.EntityID
	// unconfirmed holds those of the deeds that came before the server restarted.
	unconfirmed map[wire.EntityID]ownership.Deed
	asks        map[wire.EntityID]ownership.Deed

	holds map[wire.EntityID]bool // asked for, of entities that are still there; false once released

	towed []*Entity // those whose tow may be behind

	placedNearest bool
	views         map[wire.MemberID]replica.View // in a hub, as told to the master
}

type burial struct {
	wire.Term
	at time.Duration
}

// An Entity is one of the zone's, whoever owns it. Its values are Own's if that
// is set, or else Replica's if that is, or else as they last were. Its motion
// is its Tow's while it has one.
type Entity struct {
	ID    wire.EntityID
	Kind  *schema.Kind
	Owner wire.MemberID

	listed bool // in the news
	// Ended is set once it is gone from the zone.
	Ended bool
	// CatchingUp is set if what has changed is not news.
	CatchingUp bool

	Own     *Owned
	Replica *replica.Replica
	// ChangedAt is the local time of the last change.
	ChangedAt time.Duration
	// Shown is the caller's to use.
	Shown any

	// title is the last term that is known to have begun, and basis that of the
	// values. Both are zero for a placed entity that has not changed.
	title, basis wire.Term
	void         wire.Term  // the last in which a first change did not count
	run          wire.Epoch // of the server when the entity was last heard of
	probe        uint64     // the Sync after which it has no heir, if it seems to be an orphan
	source       *remote
	stay         *stay // that Replica was admitted to
	// Placed is the value that Place was given, if it has been called.
	Placed *schema.Value
	speed  *speedCheck
}

// Pristine reports whether the entity is placed and has never changed.
func (e *Entity) Pristine() bool { return e.basis == wire.Term{} }

func (e *Entity) identity() *world.Identity {
	return &world.Identity{ID: e.ID, Kind: e.Kind, Owner: e.Owner}
}

func (e *Entity) shared() bool { return e.identity().Shared() }

func newStay(me *ledger.Member) *stay {
	return &stay{
		zone: me.Zone, epoch: me.Epoch,
		entities: map[wire.EntityID]*Entity{}, buried: map[wire.EntityID]burial{},
		deeds: map[wire.EntityID]ownership.Deed{}, asks: map[wire.EntityID]ownership.Deed{},
		holds: map[wire.EntityID]bool{}, views: map[wire.MemberID]replica.View{},
	}
}

// latest is the stay that the links are filling.
func (m *Member) latest() *stay { return cmp.Or(m.next, m.here) }

// Zone is where the game is, and Master that zone's master as of the last TakeNews.
func (m *Member) Zone() (zone wire.ZoneID, master wire.MemberID) {
	return m.here.zone, m.here.master.Master
}

// Stay is the epoch since which the game has been in its zone, and reign that since which the zone has had its master.
func (m *Member) Stay() (stay, reign wire.Epoch) { return m.here.epoch, m.here.master.Since }

// Has reports whether an entity is in the zone where the game is.
func (m *Member) Has(e *Entity) bool { return m.here.entities[e.ID] == e }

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
		e.title, e.Owner = d.Term, d.Owner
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

// moved starts the next stay, when the ledger has this member in another zone.
func (m *Member) moved(now time.Duration, me *ledger.Member) {
	m.next = newStay(me)
	m.next.keeper, _ = m.ledger.Zone(me.Zone)
	for _, r := range m.remotes[1:] {
		m.serve(now, r)
	}
}

// enter makes the next stay the game's. The entities that stay with this member
// come along, and are held back from the new zone until the frame is over.
func (m *Member) enter(now time.Duration) {
	old := m.here
	m.here, m.next, m.entering = m.next, nil, true
	for _, e := range old.where(func(e *Entity) bool { return e.Own != nil }) {
		if m.withdraw(e.Own); !e.shared() {
			e.title = wire.Term{Epoch: m.here.epoch}
			m.here.put(e)
			m.publishOwn(now, e, e.title)
			m.arrivals = append(m.arrivals, e)
		}
	}
	m.yielding = nil
	// A request that was slow to leave must not take hold on a later visit.
	asking := slices.Collect(maps.Values(m.unanswered))
	for _, id := range slices.Sorted(maps.Keys(old.holds)) {
		if old.zone == m.here.zone || slices.Contains(asking, id) {
			m.server.Link.Insist(link.Control, wire.Note{Verb: wire.Release, Entity: id}.Marshal())
		}
	}
	for _, r := range m.remotes[1:] {
		m.serve(now, r)
		m.sayHere(r)
	}
	m.pace(m.server)
}

// arrive shows the new zone this member's entities, as the game's handlers have left them.
func (m *Member) arrive() {
	for _, e := range m.arrivals {
		if o := e.Own; o != nil && o.Following == nil && !o.shows(o.Value.Motion) {
			m.sample(o, o.sampled+1, o.Value.Motion)
		}
	}
	m.sayListed()
	m.entering, m.arrivals = false, nil
	for _, r := range m.remotes {
		m.pace(r)
		r.Push()
	}
}

// serve gives a member of a mesh this member's entities if the two are in one zone, and otherwise none.
func (m *Member) serve(now time.Duration, r *remote) {
	together := m.next == nil && r.member.Zone == m.here.zone
	switch {
	case together:
		r.SetView(m.view)
		r.Serve(now, &m.zone, m.tick, r.member.Epoch)
		r.Served(r.member.Epoch)
	case r.together:
		r.Serve(now, new(world.Zone), m.tick, 0)
	}
	r.together = together
	m.pace(r)
}

// pace holds this member's entities back from one who is still taking in the
// server's copy of the zone, so that nothing it then hears from here is older than that.
// A restarted server must have the claims first.
func (m *Member) pace(r *remote) {
	r.Pause(m.entering || r.id != 0 && r.here != r.member.Epoch || r.id == 0 && m.claimed != 0)
}

func (m *Member) sayHere(r *remote) {
	r.Link.Insist(link.Control, wire.Note{Verb: wire.Here, Number: uint64(m.here.epoch)}.Marshal())
	r.Link.Push()
}
