package member

import (
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/prefetch"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// This file decides which replica gives each entity its values. In a hub there is only the server's.
// In a mesh there is the server's copy on entering, and then one from each owner in turn.

// unknownFor is how long a change is kept for the server to bear it out. If its term is real, the server has been sent it too.
const unknownFor = 30 * time.Second

// see notes that a link has decoded a change.
func (z *zone) see(now time.Duration, from *remote, r *replica.Replica, news replica.News) {
	st := z.latest()
	if !from.isPeer() && (st == nil || st.epoch < from.Serving()) {
		if z.early == nil || z.early.epoch != from.Serving() {
			z.early = &stay{epoch: from.Serving()}
		}
		st = z.early
	}
	if st != nil && from.Serving() == st.epoch {
		// A despawn or a known entity that the server repeats, as after a restart, has lost its moment and is no news.
		first := news&replica.Spawned != 0
		repeated := !from.isPeer() && !r.Withdrawn && !r.Dated() &&
			(r.Gone && (first || z.seat.shape.hasPeers()) || first && z.recovering && z.seat.shape.oneSource() && st.entities[r.ID] != nil)
		st.changes.add(change{Replica: r, from: from, at: now, catchingUp: from.behind || repeated || news&replica.Revealed != 0}, news&replica.Restated != 0, st, z.seat.shape)
	}
}

// seeAll takes in all that a link has brought again.
func (z *zone) seeAll(now time.Duration, from *remote) {
	for _, r := range from.Replicas() {
		z.see(now, from, r, replica.Restated)
	}
}

// takeChanges applies the changes that are not waiting for the ledger or a grant.
func (z *zone) takeChanges(now time.Duration) {
	prefetch.Each(&z.seat.fetching, z.here.changes.list, listReplica)
	z.holdBack()
	z.here.changes.sort()
	z.here.changes.keep(func(c *change) bool {
		e := z.here.entities[c.ID]
		if c.Hidden {
			c.waits = !z.takeHidden(now, c, e)
			return c.waits
		}
		admitted := e != nil && e.replica == c.Replica
		heldBack := c.from.heldBack && c.restated != 0 && (admitted || z.judge(c, e) == ledger.Current)
		if c.waits = heldBack || z.overtakesOwner(now, c, e); c.waits {
			return true
		}
		if !admitted {
			if e, c.waits = z.admit(now, c, e); e == nil {
				return c.waits
			}
		}
		z.apply(now, e, c)
		return false
	})
	z.speed.pullTowed(now)
}

// overtakesOwner reports whether the server has passed on a despawn ahead of what its owner did earlier.
// In a mesh that comes on the owner's link. A hub that has restarted has it only once it has heard from everyone.
func (z *zone) overtakesOwner(now time.Duration, c *change, e *Entity) bool {
	switch {
	case !c.Gone || c.from.isPeer() || e == nil:
		return false
	case z.seat.shape.oneSource():
		return z.recovering && e.replica != c.Replica && c.Owner != z.seat.id
	}
	return z.awaits(now, c.Owner, c.at)
}

// awaits reports whether the link that brings a member's changes may have yet to bring those that it had made by a time.
// The despawn that is being waited for is usually just behind, so the link is not asked at once. A hub that is recovering cannot tell.
func (z *zone) awaits(now time.Duration, id wire.MemberID, since time.Duration) bool {
	const patience = 200 * time.Millisecond
	r := z.links.peer(id)
	if z.seat.shape.oneSource() {
		if r = z.links.server; z.recovering && id != z.seat.id {
			return true
		}
	} else if r == nil || !r.together || r.member.Away && !z.links.server.behind && now-since > wire.AwayAfter/2 { // or else it may just be back
		return false
	}
	if now-since > patience && r.askedAt <= since {
		r.syncID++
		r.askToSync(now)
	}
	return r.syncedTo <= since || r.heldBack || r.isPeer() && r.served != z.here.epoch
}

// holdBack finds the remotes of whom a change must wait for the server's word, so that nothing that they did later is seen
// first. While that word cannot come, play goes on without the change.
func (z *zone) holdBack() {
	for _, r := range z.heldBack {
		r.heldBack = false
	}
	z.heldBack = nil
	if z.next != nil || z.seat.shape.hasPeers() && z.session.offline {
		return
	}
	for i := range z.here.changes.list {
		c := &z.here.changes.list[i]
		e := z.here.entities[c.ID]
		if e != nil && e.replica == c.Replica || c.from.heldBack || !z.links.current(c.from) {
			continue
		}
		if known := e != nil && e.seen.added && e.Kind == c.Kind && e.known().State.Equal(c.State); !known && !c.Gone && z.judge(c, e) == ledger.Early {
			c.from.heldBack, z.heldBack = true, append(z.heldBack, c.from)
		}
	}
}

func (z *zone) apply(now time.Duration, e *Entity, c *change) {
	byServer := !c.from.isPeer()
	e.recent = c.TakeRecent()
	if e.term.Before(c.Term) {
		e.term, e.recalled = c.Term, nil
		if e.shared() {
			z.titles.Saw(now, &c.Identity, byServer)
			z.followTitle(e)
		}
	}
	if !byServer {
		// An owner who has yielded has its last sample on the way. What a lost one still writes is stale.
		if _, term := z.titleOf(e); e.term.Before(term) && !c.from.member.Active() {
			e.replica, e.recent = nil, nil
			return
		}
		z.speed.check(now, e, c)
	}
	// A shared entity that a peer withdraws has been handed on, and its heir's replica takes over.
	// All are withdrawn when a link starts on another zone, and then the ledger says who has left.
	left := c.Withdrawn && !e.shared() && c.from.Serving() == z.here.epoch
	z.news.touch(c.at, e, c.catchingUp || left && z.ledger.Member(e.owner) != nil)
	if (left || c.Gone && !c.Withdrawn) && z.titles.Ends(now, e.ID, c.Owner, c.Term, byServer) || left {
		if !left {
			e.recalled = nil
		}
		z.end(c.at, e, false)
	}
}

// titleOf returns an entity's owner, and the last term that is known to have begun.
func (z *zone) titleOf(e *Entity) (wire.MemberID, wire.Term) {
	if t := z.titles.Title(e.ID); t != nil && e.shared() {
		return t.Owner, t.Term
	}
	return e.owner, e.term
}

// admit returns the entity whose values a replica now gives, which is e unless that is nil.
// If there is none, it says whether the replica should be tried again.
func (z *zone) admit(now time.Duration, c *change, e *Entity) (_ *Entity, wait bool) {
	// In a mesh the ledger says when an entity has left with its owner: the server's copy may be out of date.
	leftWithOwner := c.Withdrawn && e != nil && !c.Shared() && z.seat.shape.oneSource()
	if z.titles.Ended(c.ID, c.Term) && (e == nil || e.shared() && !c.Gone) || c.Withdrawn && !leftWithOwner {
		return nil, false
	}
	// A mesh's server sends its copy only on entering and after a restart. Any other is the next stay's, and may be ahead of the owner's link.
	if !c.from.isPeer() && !c.Gone && !z.seat.shape.oneSource() && z.framed && !z.entering && !z.recovering {
		return nil, false
	}
	switch verdict := z.judge(c, e); {
	case verdict == ledger.Early:
		if c.Handovers == 0 && c.from.isPeer() {
			c.from.spawnedIn = c.Epoch
		}
		return nil, z.next == nil && (!c.Gone || now-c.at < unknownFor)
	case verdict == ledger.Forged && z.links.current(c.from): // of a link that has ended, too little is known
		z.news.violated(now, c.from, wire.DropForbidden, c.ID, guard.NotOwner)
		return nil, false
	case verdict == ledger.Stale && z.mayBeShown(c):
		return nil, z.next == nil
	case verdict != ledger.Current:
		if !c.Gone {
			z.seat.drops[wire.DropStale]++
		}
		return nil, false
	case e != nil && !z.supersedes(c, e):
		return nil, false
	case e != nil && e.Kind != c.Kind: // this member placed another kind there than the level's owner did
		z.end(now, e, true)
		e = nil
	}
	if e == nil {
		if e = z.appear(now, c); e == nil {
			return nil, false
		}
	}
	z.disown(e)
	z.speed.changeSource(e, c)
	if e.term == c.Term && c.Shared() {
		z.titles.Saw(now, &c.Identity, !c.from.isPeer())
	}
	if c.from.isPeer() {
		e.recalled = nil
	}
	e.replica, e.source = c.Replica, c.from
	return e, false
}

// mayBeShown reports whether the server may have denied a peer's term only because it has yet to hear that the entity is no longer hidden.
// A peer who is Away need not be waited for, since all that it has sent is seen again when it is back.
func (z *zone) mayBeShown(c *change) bool {
	return c.from.isPeer() && z.links.current(c.from) && !c.from.member.Away &&
		!c.Gone && c.Handovers > 0 && z.titles.Title(c.ID) == nil && z.links.serverHadFor(c.at) < unknownFor
}

// appear adds the entity of a replica, unless it is not worth showing or there is no room.
func (z *zone) appear(now time.Duration, c *change) *Entity {
	// A mesh's server only backs up the owners' despawns, and a restarted one repeats some.
	repeated := !c.from.isPeer() && (!z.seat.shape.oneSource() || z.recovering)
	e, shown := z.here.standIn(c)
	switch {
	case !shown && !c.Gone:
		return nil
	case c.Gone && e == nil && (!shown || repeated || c.Owner == z.seat.id || now-c.at > missedAfter):
		z.titles.Ends(now, c.ID, c.Owner, c.Term, !c.from.isPeer())
		return nil
	case e == nil && !z.here.quota.Allows(&c.Identity, wire.EntityCeiling, z.seat.settings.Seats):
		z.seat.drops[wire.DropLimit]++
		return nil
	case e == nil:
		e = &Entity{ID: c.ID, Kind: c.Kind}
	}
	e.owner = c.Owner
	if z.here.add(e); !c.from.isPeer() {
		z.expectSending(e)
	}
	if !c.from.isPeer() && (!z.seat.shape.oneSource() || c.Owner == z.seat.id) {
		e.term = c.Term
		z.recall(e, c.Term)
		if c.Shared() {
			z.titles.Saw(now, &c.Identity, true)
			z.followTitle(e)
		}
	}
	return e
}

// judge rules on the authority that a replica names. The server is believed, once the ledger has caught up with it.
func (z *zone) judge(c *change, e *Entity) ledger.Verdict {
	switch byPeer := c.from.isPeer(); {
	case byPeer && (c.Zone != z.here.zone || c.Owner != c.from.id):
		return ledger.Forged
	case e != nil && e.Kind != c.Kind && !e.asPlaced():
		return ledger.Forged
	case byPeer && e != nil && c.Gone && z.titles.Ended(c.ID, c.Term) && z.titles.Title(c.ID).Owner == c.Owner:
		return ledger.Current // the last state of one whose tombstone came first
	case byPeer:
		return z.titles.Judge(&c.Identity)
	case c.Epoch > z.ledger.Epoch():
		return ledger.Early
	case c.Zone != z.here.zone || e == nil && !c.Shared() && z.ownerHasLeft(c.Owner, c.Term):
		return ledger.Stale
	}
	return ledger.Current
}

// supersedes reports whether a replica knows better than what an entity's values come from.
func (z *zone) supersedes(c *change, e *Entity) bool {
	byServer := !c.from.isPeer()
	switch {
	case c.Withdrawn && c.from == e.source && e.replica != nil && c.Handle < e.replica.Handle:
		return false // the zone has been served again
	case byServer && c.Gone:
		return !c.Before(e.term)
	case c.Owner == z.seat.id: // the server's copy of what is, or is about to be, this member's
		return e.asPlaced() && e.own == nil
	case c.Term != e.term:
		return e.term.Before(c.Term)
	case e.own != nil || e.replica == nil:
		return false
	case byServer:
		return !e.source.isPeer() && (e.source.restarts < c.from.restarts || e.source == c.from && e.replica.Handle < c.Handle)
	}
	return !e.source.isPeer() || e.replica.Handle < c.Handle
}

// streams reports whether an entity's values come from a link to the member who is writing them.
func (z *zone) streams(e *Entity) bool {
	return e.replica != nil && !e.replica.Gone && e.source.isPeer() && z.links.current(e.source)
}

// ownerHasLeft reports whether an entity that stays with its owner has gone with it.
func (z *zone) ownerHasLeft(owner wire.MemberID, term wire.Term) bool {
	m, r := z.ledger.Member(owner), z.links.peer(owner)
	return m == nil || m.Since > term.Epoch || m.Zone != z.here.zone || r != nil && r.movedIn > term.Epoch
}
