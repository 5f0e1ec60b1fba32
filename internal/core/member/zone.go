package member

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A zone holds the entities of the zone where the game is: who owns each, where
// its values come from, and which links are sent this member's own.
type zone struct {
	seat     *seat
	session  *session
	clock    *roomClock
	ledger   *ledgerCopy
	links    *links
	sampler  *sampler
	requests *requests
	speed    *speedGuard
	news     *news

	here, next *stay     // next is nil unless the member is moving
	early      *stay     // whose entities the server has sent before the record that begins it
	past       []*stay   // that it has just left; see recall
	entering   bool      // the game's handlers have yet to finish with the new zone
	framed     bool      // the first Update is over
	arrivals   []*Entity // that came along, while it is entering

	spawned uint32
	full    map[int]string // by the index of a kind, why the server will take no more of it

	titles       *ownership.Member
	crowd        ownership.Crowd
	reviewed     wire.Tick // when views were last compared
	askedIn      wire.Tick // when owners were last asked about what they have not sent
	peerMissedAt time.Duration
	unanswered   map[uint64]wire.EntityID // holds, by number

	heldBack   []*remote
	sweepDue   bool // an entity may have gone without a word
	recovering bool // the server has restarted, and has yet to say that it has heard from everyone
}

// begin starts the first stay.
func (z *zone) begin(now time.Duration) {
	z.here = z.newStay()
	z.titles = ownership.NewMember(z.seat.id, &z.ledger.State, z, z.seat.shape.rememberEnds())
	z.titles.Enter(now, z.here.zone, z.here.epoch)
}

// update lets what has come take effect, and reports whether the game has entered
// the next zone. That waits for the zone's objects as well as its entities.
func (z *zone) update(now time.Duration, hasObjects bool) (entered bool) {
	z.titles.Take(now, &z.here.rulings)
	if z.next != nil {
		z.titles.YieldAll(now)
		entered = z.next.served && z.hasAll(z.next) && hasObjects
	}
	if entered {
		z.news.forgetEntities()
		z.enter(now)
		z.news.notify(Notice{Member: z.ledger.self, Op: ledger.Moved})
		z.titles.Take(now, &z.here.rulings)
	}
	z.takeAnswers()
	z.takeChanges(now)
	z.takeLastWords(now)
	z.hideKept(now)
	for _, r := range z.links.peers() {
		z.aim(r)
	}
	if z.next == nil {
		z.here.master, _ = z.ledger.Zone(z.here.zone)
		if z.sweepDue && !z.links.server.heldBack { // or it would end entities whose news has come, and is waiting
			z.sweepDue = false
			z.sweep(now)
		}
		if !z.seat.leaving {
			z.titles.Unanswered(now, !z.session.offline)
		}
	} else {
		z.sweepLeavers(now)
	}
	// A peer who is out of touch may yet ask for the last values of what has been despawned meanwhile.
	if slices.ContainsFunc(z.links.peers(), func(r *remote) bool { return r.together && (r.member.Away || r.here != r.member.Epoch) }) {
		z.peerMissedAt = now
	}
	z.titles.Heard(max(z.session.since, z.peerMissedAt), z.links.serverHeard())
	z.past = slices.DeleteFunc(z.past, func(st *stay) bool { return z.links.serverHadFor(st.leftAt) > recallFor })
	return entered
}

// hasAll reports whether the entities and titles that a stay starts with have come, and the ledger has caught up with them.
func (z *zone) hasAll(st *stay) bool {
	early := func(c change) bool { return !c.from.isPeer() && c.Epoch > z.ledger.Epoch() }
	overtaken := z.links.server.Serving() > st.epoch // by a further move, whose record is on its way
	return st.ready != nil && z.links.server.Holds(uint64(st.ready.Entity)) && !overtaken && !slices.ContainsFunc(st.changes.list, early)
}

// hasNews reports whether update has something to do.
func (z *zone) hasNews() bool {
	return !z.here.rulings.Empty() || len(z.here.kept) > 0 || z.next == nil && z.hasUnasked() || slices.ContainsFunc(z.here.changes.list, func(c change) bool { return !c.waits })
}

// waitsForServer reports whether something is under way that only the server can finish.
func (z *zone) waitsForServer() bool {
	return z.next != nil || z.recovering || z.titles.Busy() || len(z.here.changes.list)+len(z.here.lastWords) > 0
}

// leave gives up the shared entities, as the member leaves the room. It is called again for whatever is granted meanwhile.
func (z *zone) leave(now time.Duration) {
	z.titles.Take(now, &z.here.rulings)
	z.titles.YieldAll(now)
	if z.entering {
		z.arrive(now)
	}
}

// peerChanged acts on a change in the ledger's entry for a peer, which r has already.
func (z *zone) peerChanged(now time.Duration, r *remote, was *ledger.Member) {
	if is := r.member; is.Epoch != was.Epoch && is.Block == was.Block {
		r.movedIn, z.sweepDue = is.Epoch, true
		z.serve(now, r)
	}
	if was.Away && !r.member.Away {
		z.seeAll(now, r) // some may have been dropped meanwhile, as ones that the server never had
	}
}

// served takes a remote's word that it has sent all that was there when a stay began.
func (z *zone) served(r *remote, epoch wire.Epoch) {
	r.served = epoch
	if r.isPeer() {
		z.sweepDue = true
	} else if z.next != nil {
		z.next.served = epoch == z.next.epoch
	}
}

// restarted tells a server that has restarted all that this member owns. If it is moving, that starts afresh.
// It calls beforeListing last of all but for saying so.
func (z *zone) restarted(now time.Duration, beforeListing func()) {
	z.recovering, z.sweepDue, z.here.views, z.early = true, true, nil, nil
	if z.next != nil {
		z.next = z.newStay()
	}
	clear(z.full)
	z.links.server.Serve(now, &z.sampler.world, z.sampler.tick, 0) // first, so that the claims wait for it
	z.pace(z.links.server)
	z.here.rulings.Restarted()
	z.titles.Restarted()
	z.repeatHolds()
	beforeListing()
	if !z.entering {
		z.sayListed()
	}
}

// newStay returns the one that the ledger has this member in.
func (z *zone) newStay() *stay {
	self, early := z.ledger.self, z.early
	st := &stay{zone: self.Zone, epoch: self.Epoch, entities: map[wire.EntityID]*Entity{}, despawned: map[wire.EntityID]*placement{}}
	st.foreseen = map[wire.EntityID]*foreseen{}
	if early != nil && early.epoch == st.epoch {
		st.changes, z.early = early.changes, nil
	}
	return st
}

// latest is the stay that the links are filling.
func (z *zone) latest() *stay { return cmp.Or(z.next, z.here) }

// moved starts the next stay, when the ledger has this member in another zone.
func (z *zone) moved(now time.Duration) {
	z.next = z.newStay()
	for _, r := range z.links.peers() {
		z.serve(now, r)
	}
}

// enter makes the next stay the game's. The entities that stay with this member
// come along, and are held back from the new zone until the frame is over.
func (z *zone) enter(now time.Duration) {
	old := z.here
	z.here, z.next, z.entering = z.next, nil, true
	old.leftAt, z.past, z.speed.towed = now, append(z.past, old), nil
	// A request that was slow to leave must not take hold on a later visit.
	for _, id := range z.titles.Holding() {
		z.links.server.Link.Insist(link.Control, wire.Note{Verb: wire.Release, Entity: id}.Marshal())
	}
	z.titles.Enter(now, z.here.zone, z.here.epoch)
	for _, e := range old.where(func(e *Entity) bool { return e.own != nil }) {
		z.sampler.withdraw(e.own)
		if !e.shared() {
			e.own.endWalk()
			z.here.add(e)
			z.publishOwn(now, e, wire.Term{Epoch: z.here.epoch}, false)
			z.arrivals = append(z.arrivals, e)
		}
	}
	z.bringDriven(now, old)
	for _, r := range z.links.peers() {
		z.serve(now, r)
		r.sayHere(z.here.epoch)
	}
	z.pace(z.links.server)
}

// bringDriven keeps the entities in sight that this member drives, and that the server has taken to the new zone with it.
func (z *zone) bringDriven(now time.Duration, old *stay) {
	for _, c := range z.here.changes.list {
		e := old.entities[c.ID]
		if e == nil || z.here.entities[c.ID] != nil || e.Kind != c.Kind || !e.shared() || !e.seen.added || e.seen.gone || c.Kind.Driver(c.State) != z.seat.id {
			continue
		}
		z.disown(e)
		e.replica, e.recalled, e.speed, e.unsent = nil, nil, nil, false
		z.here.add(e)
		z.news.touch(now, e, true)
	}
}

// recallFor is far longer than the state of an owner who is not Away takes to reach the server.
const recallFor = 15 * time.Second

// recall keeps an entity's state from going back for a member who has just left the zone and returned. What it
// last saw, from a peer or as the owner, may have yet to reach the server. So it sees that again until the owner is heard.
func (z *zone) recall(e *Entity, term wire.Term) {
	life, _ := z.ledger.Zone(z.here.zone)
	for _, st := range z.past {
		if old := st.entities[e.ID]; old != nil && st.epoch >= life.Epoch && !old.term.Before(term) && old.Kind == e.Kind && old.seen.added {
			e.recalled = new(schema.Part)
			e.recalled.CopyFrom(old.known().State)
		}
	}
}

// arrive shows the new zone this member's entities, as the game's handlers have left them.
func (z *zone) arrive(now time.Duration) {
	for _, e := range z.arrivals {
		if o := e.own; o != nil && o.Following == nil && !o.shows(o.Value.Motion) {
			z.sampler.land(now, o)
		}
	}
	z.entering, z.arrivals = false, nil
	z.sayListed()
	for _, r := range z.links.all {
		z.pace(r)
		r.Push()
	}
}

// serve gives a member of a mesh this member's entities if the two are in one zone, and otherwise none.
func (z *zone) serve(now time.Duration, r *remote) {
	together := z.next == nil && r.member.Zone == z.here.zone
	switch {
	case together:
		r.SetView(z.links.view)
		r.Unserve()
		z.aim(r)
		r.Serve(now, &z.sampler.world, z.sampler.tick, r.member.Epoch)
		r.Served(r.member.Epoch)
	case r.together:
		r.Serve(now, new(world.Zone), z.sampler.tick, 0)
	}
	r.together = together
	z.pace(r)
}

// pace holds this member's entities back from one who is still taking in the
// server's copy of the zone, so that nothing it then hears from here is older than that.
func (z *zone) pace(r *remote) {
	r.Pause(z.entering || r.id != 0 && r.here != r.member.Epoch)
}

// sayListed goes behind the last zone's despawns, since the server then hands on whatever it still takes to be this member's there.
func (z *zone) sayListed() {
	z.links.unpushed = true
	z.requests.insist(wire.Note{Verb: wire.Listed, Number: uint64(z.here.epoch)})
}
