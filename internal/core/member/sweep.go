package member

import (
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// An entity that may be an orphan is looked at again after sweepEvery while the
// server is being asked about it, and after keptSweepEvery while it is being kept.
const sweepEvery, keptSweepEvery = 100 * time.Millisecond, 800 * time.Millisecond

// sweepOwners ends, in a mesh, the entities that went with a member who has left
// or moved. The server has given the shared ones to others, unless it never heard of them.
func (z *zone) sweepOwners(now time.Duration) {
	if now >= z.sweepAt && z.next == nil {
		z.sweepOrphans(now)
	}
	if z.recovered && z.next == nil {
		z.sweepUnconfirmed(now)
	}
	if !z.sweep || z.next != nil {
		return
	}
	z.sweep = false
	for _, e := range z.here.where(func(e *Entity) bool { return e.own == nil && !e.asPlaced() }) {
		owner, r := z.ledger.Member(e.owner), z.links.peer(e.owner)
		if owner != nil && owner.Since > e.title.Epoch {
			owner = nil // it has left, and come back by ticket
		}
		switch {
		case owner == nil && e.title.Turn == 0 && e.placed != nil:
			z.unchange(now, e)
		case owner == nil && e.title.Turn == 0:
			z.news.touch(now, e, z.links.server.behind)
			z.end(now, e, e.basis)
		case e.shared() || owner == nil:
		case owner.Epoch > e.title.Epoch:
			z.news.touch(now, e, true)
			z.end(now, e, e.title)
		case r == nil || e.source == r || r.served != z.here.epoch:
		case e.source != z.links.server || e.run != z.seat.run || z.session.offline && r.path.Works(now):
			// Its owner has listed all that it has, and the server cannot bring the despawn.
			z.news.touch(now, e, true)
			z.end(now, e, e.basis)
		}
	}
}

// sweepOrphans ends, in a mesh, the shared entities that reached this member and
// not the server before their owner was lost or moved. They come again if it does.
func (z *zone) sweepOrphans(now time.Duration) {
	z.sweepAt, z.sweepKept = wire.Forever, false
	unsettled := func(e *Entity) bool {
		return e.own == nil && !e.asPlaced() && (e.title.Turn == 0 && e.shared() || z.disclaimed(e))
	}
	for _, e := range z.here.where(unsettled) {
		r := z.links.peer(e.owner)
		if r == nil || e.source == nil || e.source == z.links.server {
			continue
		}
		switch moved := r.member.Epoch > e.basis.Epoch; {
		case !moved && !r.member.Away && !z.disclaimed(e):
		case now < r.orphansAt:
			z.sweepAt = min(z.sweepAt, r.orphansAt)
		case z.session.offline || !z.ledger.self.Active():
			e.probe, z.sweepAt, z.sweepKept = 0, min(z.sweepAt, now+keptSweepEvery), true
		case !z.heirless(e):
			z.sweepAt = min(z.sweepAt, now+sweepEvery)
		case !moved && r.member.Away && r.path.Works(now):
			z.sweepAt, z.sweepKept = min(z.sweepAt, now+keptSweepEvery), true
		default:
			z.unchange(now, e)
		}
	}
}

// disclaimed reports whether a shared entity's owner has given it up, and news of its heir may never come.
// A lost first owner may show one on returning, before it hears that its heir has despawned it.
// And a server that restarts forgets the deeds and despawns that it had yet to deliver.
func (z *zone) disclaimed(e *Entity) bool {
	return e.replica != nil && e.replica.Withdrawn && e.shared() && (e.title.Turn == 0 || e.title == e.basis && e.title.Epoch < z.seat.run)
}

// heirless reports whether a Sync has shown that no deed is coming, however slow the link. If not, it asks for one.
func (z *zone) heirless(e *Entity) bool {
	if !z.recovering && e.probe == 0 && z.links.server.synced == z.links.server.syncID {
		z.links.server.askForSync()
		e.probe = z.links.server.syncID
	}
	return !z.recovering && e.probe != 0 && z.links.server.synced >= e.probe
}

// expectDeeds notes when the server will have handed on those of a member's entities that it knows.
func (z *zone) expectDeeds(r *remote, by time.Duration) {
	for _, e := range z.here.entities {
		if e.owner == r.id {
			e.probe = 0
		}
	}
	r.orphansAt, z.sweepAt, z.sweepKept = by, min(z.sweepAt, by), false
}

// sweepUnconfirmed ends the entities that the restarted server has not spoken of, unless their owners still do.
func (z *zone) sweepUnconfirmed(now time.Duration) {
	z.recovering, z.recovered = false, false
	for _, e := range z.here.where(func(e *Entity) bool { return e.run != z.seat.run && e.own == nil && !e.asPlaced() }) {
		if !z.seat.shape.oneSource() && !e.shared() {
			z.sweep = true // its owner's list decides
		} else if e.run = z.seat.run; !z.streams(e) || !z.links.present(e.source) {
			z.unchange(now, e)
		}
	}
}

// streams reports whether an entity's values come from a link to its owner.
func (z *zone) streams(e *Entity) bool {
	return e.replica != nil && !e.replica.Gone && e.source == z.links.peer(e.owner)
}
