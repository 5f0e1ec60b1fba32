package member

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/ring"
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
	entering   bool      // the game's handlers have yet to finish with the new zone
	framed     bool      // the first Update is over
	arrivals   []*Entity // that came along, while it is entering

	spawned uint32
	full    map[int]string // by the index of a kind, why the server will take no more of it

	yielding   []*Owned
	bequests   ring.Queue[bequest]
	crowd      ownership.Crowd
	reviewed   wire.Tick                // when owners were last compared
	unanswered map[uint64]wire.EntityID // holds, by number
	proveAt    time.Duration            // when to ask the server about writes that are still early

	sweep     bool          // a member has left or moved
	sweepAt   time.Duration // when to look for entities that the server has not taken from an owner who is Away
	sweepKept bool          // they are being kept, as their owner is reached directly

	// recovering lasts from a restart of the server until its MsgRecovered, which sets recovered, has been acted on.
	recovering, recovered bool
	claimed               uint64 // control messages that it must have before any entity
}

// update lets what has come take effect, and reports whether the game has entered
// the next zone. That waits for the zone's objects as well as its entities.
func (z *zone) update(now time.Duration, hasObjects bool) (entered bool) {
	z.takeDeeds(now)
	if z.next != nil {
		z.yieldAll(now)
		entered = z.next.served && hasObjects
	}
	if entered {
		z.news.forgetEntities()
		z.enter(now)
		z.news.notify(Notice{Member: z.ledger.self, Op: ledger.Moved})
		z.takeDeeds(now)
	}
	z.followMaster(now)
	z.takeChanges(now)
	z.sweepOwners(now)
	z.resumeUnanswered(now)
	z.forgetBequests()
	return entered
}

// hasNews reports whether update has something to do.
func (z *zone) hasNews() bool {
	return len(z.here.arrived) > 0 || slices.ContainsFunc(z.here.changes.list, func(c change) bool { return !c.waits })
}

// waitsForServer reports whether something is under way that only the server can finish.
func (z *zone) waitsForServer() bool {
	handingOver := z.here.keptUntil != 0 || len(z.here.asks)+len(z.yielding) > 0
	sweeping := z.sweepAt != wire.Forever && !z.sweepKept
	return z.next != nil || z.recovering || handingOver || sweeping || len(z.here.changes.list) > 0
}

// leave gives up the shared entities, as the member starts to leave the room.
func (z *zone) leave(now time.Duration) {
	z.takeDeeds(now)
	z.yieldAll(now)
	if z.entering {
		z.arrive()
	}
}

// passOn gives up what the member has been granted while it is leaving.
func (z *zone) passOn(now time.Duration) {
	if len(z.here.arrived) > 0 {
		z.takeDeeds(now)
		z.yieldAll(now)
	}
}

// peerChanged acts on a change in the ledger's entry for a peer, which r has already.
func (z *zone) peerChanged(now time.Duration, r *remote, was *ledger.Member) {
	is := r.member
	if is.Epoch != was.Epoch {
		z.sweep = true
		z.expectDeeds(r, now+ownership.Patience)
		if is.Block == was.Block {
			z.serve(now, r)
		}
	}
	if was.Away && !is.Away {
		z.seeAll(now, r)
	} else if is.Away && !was.Away {
		z.expectDeeds(r, now)
	}
}

// served takes a remote's word that it has sent all that was there when a stay began.
func (z *zone) served(r *remote, epoch wire.Epoch) {
	r.served = epoch
	if r.isPeer() {
		z.sweep = true
	} else if z.next != nil {
		z.next.served = epoch == z.next.epoch
	}
}

// latest is the stay that the links are filling.
func (z *zone) latest() *stay { return cmp.Or(z.next, z.here) }

// moved starts the next stay, when the ledger has this member in another zone.
func (z *zone) moved(now time.Duration) {
	z.next = newStay(z.ledger)
	for _, r := range z.links.peers() {
		z.serve(now, r)
	}
}

// enter makes the next stay the game's. The entities that stay with this member
// come along, and are held back from the new zone until the frame is over.
func (z *zone) enter(now time.Duration) {
	old := z.here
	z.here, z.next, z.entering = z.next, nil, true
	for _, e := range old.where(func(e *Entity) bool { return e.own != nil }) {
		if z.sampler.withdraw(e.own); !e.shared() {
			e.title = wire.Term{Epoch: z.here.epoch}
			z.here.put(e)
			z.publishOwn(now, e, e.title)
			z.arrivals = append(z.arrivals, e)
		}
	}
	z.yielding, z.speed.towed = nil, nil
	// A request that was slow to leave must not take hold on a later visit.
	asking := slices.Collect(maps.Values(z.unanswered))
	for _, id := range slices.Sorted(maps.Keys(old.holds)) {
		if old.zone == z.here.zone || slices.Contains(asking, id) {
			z.links.server.Link.Insist(link.Control, wire.Note{Verb: wire.Release, Entity: id}.Marshal())
		}
	}
	for _, r := range z.links.peers() {
		z.serve(now, r)
		r.sayHere(z.here.epoch)
	}
	z.pace(z.links.server)
}

// arrive shows the new zone this member's entities, as the game's handlers have left them.
func (z *zone) arrive() {
	for _, e := range z.arrivals {
		if o := e.own; o != nil && o.Following == nil && !o.shows(o.Value.Motion) {
			z.sampler.sample(o, o.sampled+1, o.Value.Motion)
		}
	}
	z.sayListed()
	z.entering, z.arrivals = false, nil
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
// A restarted server must have the claims first.
func (z *zone) pace(r *remote) {
	r.Pause(z.entering || r.id != 0 && r.here != r.member.Epoch || r.id == 0 && z.claimed != 0)
}

func (z *zone) sayListed() {
	z.requests.insist(wire.Note{Verb: wire.Listed, Number: uint64(z.here.epoch)})
}
