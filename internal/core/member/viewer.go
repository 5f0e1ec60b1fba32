package member

import (
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// see notes that a link has decoded a change.
func (z *zone) see(now time.Duration, from *remote, r *replica.Replica) {
	if st := z.latest(); st != nil && from.serving == st.epoch {
		st.changes.add(change{Replica: r, from: from, at: now, catchingUp: from.behind, run: z.seat.run}, z.seat.shape)
	}
}

// seeAll takes in what a link brought before it was known which stay that was for.
func (z *zone) seeAll(now time.Duration, r *remote) {
	for _, e := range r.Replicas() {
		z.see(now, r, e)
	}
}

// takeChanges applies the changes that are not waiting for the ledger or a deed.
func (z *zone) takeChanges(now time.Duration) {
	z.here.changes.keep(func(c *change) bool {
		e := c.entity()
		if e == nil || e.replica != c.Replica || e.stay != z.here {
			if e, c.waits = z.admit(now, c); e == nil {
				return c.waits
			}
		}
		if !e.ended {
			z.apply(now, e, c)
		}
		return false
	})
	z.speed.pullTowed(now)
}

func (z *zone) apply(now time.Duration, e *Entity, c *change) {
	if e.basis.Before(c.Term) {
		e.basis = c.Term
	}
	if e.title.Before(c.Term) {
		e.title, e.owner = c.Term, c.Owner
	}
	if c.from != z.links.server && e.Kind.Speed > 0 {
		z.speed.check(now, e, c)
	}
	// A peer withdraws what it has handed on, and the heir's stream takes over.
	left := c.Withdrawn && !e.shared()
	z.news.touch(c.at, e, c.catchingUp || left && z.ledger.Member(e.owner) != nil)
	if c.Gone && !c.Withdrawn || left {
		z.end(now, e, c.Term)
	} else if z.disclaimed(e) {
		z.sweepAt, z.sweepKept = min(z.sweepAt, now+ownership.Patience), false
	}
}

func (z *zone) end(now time.Duration, e *Entity, term wire.Term) {
	st := z.here
	if z.disown(e); st.entities[e.ID] == e {
		st.remove(e)
		delete(st.holds, e.ID)
	}
	// In a hub a Spawner entity has one source, which never repeats itself.
	if e.ended = true; e.shared() || !z.seat.shape.oneSource() {
		st.bury(now, e.ID, term)
	}
	// An heir who never heard of this brings it back, under the deed that has come already.
	if _, later := st.deeds[e.ID]; !later && e.shared() && term.Before(e.title) && term != (wire.Term{}) {
		st.deeds[e.ID] = ownership.Deed{ID: e.ID, Owner: e.owner, Term: e.title}
	}
}

// admit returns the entity whose values a replica now gives. If there is none,
// it says whether the replica should be tried again.
func (z *zone) admit(now time.Duration, c *change) (e *Entity, wait bool) {
	st := z.here
	e = st.entities[c.ID]
	// In a mesh the ledger says when an entity has left with its owner: the server's copy may be out of date.
	if st.isBuried(c.ID, c.Term) || c.Withdrawn && (e == nil || c.Shared() || !z.seat.shape.oneSource()) {
		return nil, false
	}
	verdict := z.judge(now, c, e)
	if verdict == ledger.Current && e != nil && e.Kind != c.Kind && !e.asPlaced() {
		verdict = ledger.Forged
	}
	switch {
	case verdict == ledger.Early:
		return nil, z.next == nil
	case verdict == ledger.Forged && (c.from == z.links.server || c.from == z.links.peer(c.from.id)): // of a link that has ended, too little is known
		z.news.violated(now, c.from, wire.DropForbidden, c.ID, guard.NotOwner)
		return nil, false
	case verdict != ledger.Current:
		if !c.Gone {
			z.seat.drops[wire.DropStale]++
		}
		return nil, false
	case e != nil && !z.supersedes(c, e):
		return nil, false
	case e != nil && e.Kind != c.Kind: // this member placed another kind there than its master did
		z.news.touch(now, e, true)
		z.end(now, e, wire.Term{})
		e = nil
	}

	if e == nil {
		second := c.from == z.links.server && !z.seat.shape.oneSource() // it only backs up the owners' despawns
		switch {
		case c.Gone && (second || c.Owner == z.seat.id || now-c.at > missedAfter):
			st.bury(now, c.ID, c.Term)
			return nil, false
		case !st.quota.Allows(&c.Identity, wire.EntityCeiling, z.seat.settings.Seats):
			z.seat.drops[wire.DropLimit]++
			return nil, false
		}
		e = &Entity{ID: c.ID, Kind: c.Kind, owner: c.Owner}
		if _, old := st.unconfirmed[e.ID]; !old && st.deeds[e.ID].Owner != 0 && !z.seat.shape.oneSource() {
			e.run = z.seat.run // its deed has confirmed it
		}
		st.add(e)
	}
	z.disown(e)
	if e.Kind.Speed > 0 {
		z.speed.changeSource(e, c)
	}
	e.probe = 0
	e.replica, e.source, e.stay, e.run = c.Replica, c.from, st, max(e.run, c.run)
	c.bind(e)
	if c.from != z.links.server && c.Turn == 0 && c.Shared() && c.from.member.Away {
		z.sweepAt = min(z.sweepAt, now)
	}
	return e, false
}

// supersedes reports whether a replica knows better than what an entity's values come from.
func (z *zone) supersedes(c *change, e *Entity) bool {
	switch {
	case c.from == z.links.server && c.Gone:
		return !c.Before(e.basis)
	case c.Owner == z.seat.id:
		return e.asPlaced() // the server's copy of what is, or is about to be, this member's
	case c.from == z.links.server && c.run > e.run && e.own == nil && (z.seat.shape.oneSource() || e.source == z.links.server):
		return true // the last link to the server has ended
	case c.Term != e.basis:
		return e.basis.Before(c.Term)
	case e.own != nil || e.replica == nil:
		return false
	}
	return c.from != z.links.server && (e.source == z.links.server || e.replica.Handle < c.Handle)
}

// judge rules on the authority that a replica names. The server is believed, once the ledger has caught up with it.
func (z *zone) judge(now time.Duration, c *change, e *Entity) ledger.Verdict {
	title, owner := z.here.deeds[c.ID].Term, z.here.deeds[c.ID].Owner
	if e != nil {
		title, owner = e.title, e.owner
	}
	_, placed := c.ID.Placed()
	switch {
	case c.Zone != z.here.zone && c.from == z.links.server:
		return ledger.Stale
	case c.Zone != z.here.zone || c.from != z.links.server && c.Owner != c.from.id:
		return ledger.Forged
	case c.Epoch > z.ledger.Epoch() && c.from == z.links.server:
		return ledger.Early
	case c.from == z.links.server && (c.Shared() || e != nil):
		return ledger.Current
	case c.from == z.links.server:
		return z.ledger.Judge(c.Owner, c.Epoch)
	case c.Turn == 0 && !placed && !c.from.member.Leased(c.ID):
		return ledger.Forged
	case c.Before(title) || e != nil && c.Term == e.void && c.Term != title:
		return ledger.Stale
	case c.Term == title && c.Owner == owner:
		return ledger.Current
	case c.Epoch > z.ledger.Epoch():
		return z.waitForProof(now, c, true)
	case c.Turn > 0 && c.Term != title:
		return z.waitForProof(now, c, e != nil && !e.asPlaced())
	case c.Turn > 0:
		return ledger.Forged
	case placed:
		return z.ledger.judgeMaster(now, c.Zone, c.Owner, c.Epoch)
	case c.Epoch > c.from.member.Epoch || c.Epoch == c.from.member.Epoch && c.Zone != c.from.member.Zone:
		return ledger.Forged
	}
	return z.ledger.Judge(c.Owner, c.Epoch)
}

// waitForProof holds a write that names a term this member has not heard of.
// If that goes on, it asks the server for a Sync. The answer comes after every
// record and deed that the writer could have known, so lag is never taken for forgery.
func (z *zone) waitForProof(now time.Duration, c *change, provable bool) ledger.Verdict {
	switch {
	case z.recovering: // the server may not have heard of the term yet
	case c.probe == 0:
		c.probe = z.links.server.syncID + 1
		z.proveAt = min(z.proveAt, now+ownership.Patience/2)
	case z.links.server.synced >= c.probe && provable && c.Epoch >= z.seat.run: // an earlier run's deed may have been lost with it
		return ledger.Forged
	case z.links.server.synced >= c.probe:
		return ledger.Stale
	case now >= z.proveAt && z.links.server.synced == z.links.server.syncID:
		z.links.server.askForSync()
		z.proveAt = wire.Forever
	case z.proveAt == wire.Forever:
		z.proveAt = now + ownership.Patience/2
	}
	return ledger.Early
}
