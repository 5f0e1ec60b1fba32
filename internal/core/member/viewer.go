package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// missedAfter is how long an entity that came and went between two Updates is still worth showing.
const missedAfter = 2 * time.Second

// A change is a replica that has news.
type change struct {
	*replica.Replica
	from       *remote
	at         time.Duration
	catchingUp bool
	waits      bool // for something from the server
	run        wire.Epoch
	// probe is the request after whose answer a write that is still early is known to be forged.
	probe uint64
}

// see notes that a link has decoded a change. A replica's Listed is its place in changes, from 1.
func (m *Member) see(now time.Duration, from *remote, r *replica.Replica) {
	st := m.latest()
	if st == nil || from.serving != st.epoch {
		return
	}
	if i := int(r.Listed) - 1; i >= 0 && i < len(st.changes) && st.changes[i].Replica == r {
		c := &st.changes[i]
		c.at, c.catchingUp = now, c.catchingUp || from.behind
		return
	}
	if len(st.changes) >= st.changesAt {
		st.keepChanges(func(c *change) bool { return !c.missed(now) })
		st.changesAt = 2*len(st.changes) + 1024
	}
	st.changes = append(st.changes, change{Replica: r, from: from, at: now, catchingUp: from.behind, run: m.run})
	r.Listed = int32(len(st.changes))
}

// missed reports whether the entity came and went long ago, and nothing else can have told the game of it.
func (c *change) missed(now time.Duration) bool {
	_, placed := c.ID.Placed()
	return c.Gone && c.Bound == nil && !placed && c.Turn == 0 && now-c.at > missedAfter && c.from.onlySource
}

func (st *stay) keepChanges(keep func(*change) bool) {
	kept := st.changes[:0]
	for i := range st.changes {
		if c := &st.changes[i]; keep(c) {
			kept = append(kept, *c)
			c.Listed = int32(len(kept))
		}
	}
	burst := cap(kept) > 1024 && len(st.changes) < cap(kept)/8
	clear(st.changes[len(kept):])
	if st.changes = kept; burst {
		st.changes = slices.Clone(kept)
	}
}

// takeChanges applies the changes that are not waiting for the ledger or a deed.
func (m *Member) takeChanges(now time.Duration) {
	m.here.keepChanges(func(c *change) bool {
		e, _ := c.Bound.(*Entity)
		if e == nil || e.Replica != c.Replica || e.stay != m.here {
			if e, c.waits = m.admit(now, c); e == nil {
				return c.waits
			}
		}
		if !e.Ended {
			m.apply(now, e, c)
		}
		return false
	})
	m.pullTowed(now)
}

func (m *Member) apply(now time.Duration, e *Entity, c *change) {
	if e.basis.Before(c.Term) {
		e.basis = c.Term
	}
	if e.title.Before(c.Term) {
		e.title, e.Owner = c.Term, c.Owner
	}
	if c.from != m.server && e.Kind.Speed > 0 {
		m.checkSpeed(now, e, c)
	}
	// A peer withdraws what it has handed on, and the heir's stream takes over.
	left := c.Withdrawn && !e.shared()
	m.touch(c.at, e, c.catchingUp || left && m.ledger.Member(e.Owner) != nil)
	if c.Gone && !c.Withdrawn || left {
		m.end(now, e, c.Term)
	} else if m.disclaimed(e) {
		m.sweepAt, m.sweepKept = min(m.sweepAt, now+ownership.Patience), false
	}
}

func (m *Member) end(now time.Duration, e *Entity, term wire.Term) {
	st := m.here
	if m.disown(e); st.entities[e.ID] == e {
		st.remove(e)
		delete(st.holds, e.ID)
	}
	// In a hub a Spawner entity has one source, which never repeats itself.
	if e.Ended = true; e.shared() || m.settings.Mode == wire.Mesh {
		st.bury(now, e.ID, term)
	}
	// An heir who never heard of this brings it back, under the deed that has come already.
	if _, later := st.deeds[e.ID]; !later && e.shared() && term.Before(e.title) && term != (wire.Term{}) {
		st.deeds[e.ID] = ownership.Deed{ID: e.ID, Owner: e.Owner, Term: e.title}
	}
}

// admit returns the entity whose values a replica now gives. If there is none,
// it says whether the replica should be tried again.
func (m *Member) admit(now time.Duration, c *change) (e *Entity, wait bool) {
	st := m.here
	e = st.entities[c.ID]
	// In a mesh the ledger says when an entity has left with its owner: the server's copy may be out of date.
	if st.isBuried(c.ID, c.Term) || c.Withdrawn && (e == nil || c.Shared() || !c.from.onlySource) {
		return nil, false
	}
	verdict := m.judge(now, c, e)
	if verdict == ledger.Current && e != nil && e.Kind != c.Kind && !e.Pristine() {
		verdict = ledger.Forged
	}
	switch {
	case verdict == ledger.Early:
		return nil, m.next == nil
	case verdict == ledger.Forged && (c.from == m.server || c.from == m.remote(c.from.id)): // of a link that has ended, too little is known
		m.violated(now, c.from, wire.DropForbidden, c.ID, guard.NotOwner)
		return nil, false
	case verdict != ledger.Current:
		if !c.Gone {
			m.Drops[wire.DropStale]++
		}
		return nil, false
	case e != nil && !m.supersedes(c, e):
		return nil, false
	case e != nil && e.Kind != c.Kind: // this member placed another kind there than its master did
		m.touch(now, e, true)
		m.end(now, e, wire.Term{})
		e = nil
	}

	if e == nil {
		second := c.from == m.server && m.settings.Mode == wire.Mesh // it only backs up the owners' despawns
		switch {
		case c.Gone && (second || c.Owner == m.id || now-c.at > missedAfter):
			st.bury(now, c.ID, c.Term)
			return nil, false
		case !st.quota.Allows(&c.Identity, wire.EntityCeiling, m.settings.Seats):
			m.Drops[wire.DropLimit]++
			return nil, false
		}
		e = &Entity{ID: c.ID, Kind: c.Kind, Owner: c.Owner}
		if _, old := st.unconfirmed[e.ID]; !old && st.deeds[e.ID].Owner != 0 && !c.from.onlySource {
			e.run = m.run // its deed has confirmed it
		}
		st.add(e)
	}
	m.disown(e)
	if e.Kind.Speed > 0 {
		m.changeSource(e, c)
	}
	e.probe = 0
	e.Replica, e.source, e.stay, e.run, c.Bound = c.Replica, c.from, st, max(e.run, c.run), e
	if c.from != m.server && c.Turn == 0 && c.Shared() && c.from.member.Away {
		m.sweepAt = min(m.sweepAt, now)
	}
	return e, false
}

// supersedes reports whether a replica knows better than what an entity's values come from.
func (m *Member) supersedes(c *change, e *Entity) bool {
	switch {
	case c.from == m.server && c.Gone:
		return !c.Before(e.basis)
	case c.Owner == m.id:
		return e.Pristine() // the server's copy of what is, or is about to be, this member's
	case c.from == m.server && c.run > e.run && e.Own == nil && (c.from.onlySource || e.source == m.server):
		return true // the last link to the server has ended
	case c.Term != e.basis:
		return e.basis.Before(c.Term)
	case e.Own != nil || e.Replica == nil:
		return false
	}
	return c.from != m.server && (e.source == m.server || e.Replica.Handle < c.Handle)
}

// judge rules on the authority that a replica names. The server is believed, once the ledger has caught up with it.
func (m *Member) judge(now time.Duration, c *change, e *Entity) ledger.Verdict {
	title, owner := m.here.deeds[c.ID].Term, m.here.deeds[c.ID].Owner
	if e != nil {
		title, owner = e.title, e.Owner
	}
	_, placed := c.ID.Placed()
	switch {
	case c.Zone != m.here.zone && c.from == m.server:
		return ledger.Stale
	case c.Zone != m.here.zone || c.from != m.server && c.Owner != c.from.id:
		return ledger.Forged
	case c.Epoch > m.ledger.Epoch() && c.from == m.server:
		return ledger.Early
	case c.from == m.server && (c.Shared() || e != nil):
		return ledger.Current
	case c.from == m.server:
		return m.ledger.Judge(c.Owner, c.Epoch)
	case c.Turn == 0 && !placed && !c.from.member.Leased(c.ID):
		return ledger.Forged
	case c.Before(title) || e != nil && c.Term == e.void && c.Term != title:
		return ledger.Stale
	case c.Term == title && c.Owner == owner:
		return ledger.Current
	case c.Epoch > m.ledger.Epoch():
		return m.waitForProof(now, c, true)
	case c.Turn > 0 && c.Term != title:
		return m.waitForProof(now, c, e != nil && !e.Pristine())
	case c.Turn > 0:
		return ledger.Forged
	case placed:
		return m.reigns.Judge(now, &m.ledger, c.Zone, c.Owner, c.Epoch)
	case c.Epoch > c.from.member.Epoch || c.Epoch == c.from.member.Epoch && c.Zone != c.from.member.Zone:
		return ledger.Forged
	}
	return m.ledger.Judge(c.Owner, c.Epoch)
}

// waitForProof holds a write that names a term this member has not heard of.
// If that goes on, it asks the server for a Sync. The answer comes after every
// record and deed that the writer could have known, so lag is never taken for forgery.
func (m *Member) waitForProof(now time.Duration, c *change, provable bool) ledger.Verdict {
	switch {
	case m.recovering: // the server may not have heard of the term yet
	case c.probe == 0:
		c.probe = m.server.syncID + 1
		m.proveAt = min(m.proveAt, now+ownership.Patience/2)
	case m.server.synced >= c.probe && provable && c.Epoch >= m.run: // an earlier run's deed may have been lost with it
		return ledger.Forged
	case m.server.synced >= c.probe:
		return ledger.Stale
	case now >= m.proveAt && m.server.synced == m.server.syncID:
		m.askForSync()
		m.proveAt = wire.Forever
	case m.proveAt == wire.Forever:
		m.proveAt = now + ownership.Patience/2
	}
	return ledger.Early
}

func (m *Member) askForSync() {
	m.server.syncID++
	m.server.Link.Insist(link.Control, wire.Numbered(wire.MsgSync, m.server.syncID))
	m.server.Link.Push()
}
