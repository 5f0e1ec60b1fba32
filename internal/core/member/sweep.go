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
func (m *Member) sweepOwners(now time.Duration) {
	if now >= m.sweepAt && m.next == nil {
		m.sweepOrphans(now)
	}
	if m.recovered && m.next == nil {
		m.sweepUnconfirmed(now)
	}
	if !m.sweep || m.next != nil {
		return
	}
	m.sweep = false
	for _, e := range m.here.where(func(e *Entity) bool { return e.Own == nil && !e.Pristine() }) {
		owner, r := m.ledger.Member(e.Owner), m.remote(e.Owner)
		if owner != nil && owner.Since > e.title.Epoch {
			owner = nil // it has left, and come back by ticket
		}
		switch {
		case owner == nil && e.title.Turn == 0 && e.Placed != nil:
			m.unchange(now, e)
		case owner == nil && e.title.Turn == 0:
			m.touch(now, e, m.server.behind)
			m.end(now, e, e.basis)
		case e.shared() || owner == nil:
		case owner.Epoch > e.title.Epoch:
			m.touch(now, e, true)
			m.end(now, e, e.title)
		case r == nil || e.source == r || r.served != m.here.epoch:
		case e.source != m.server || e.run != m.run || m.offline && r.path.Works(now):
			// Its owner has listed all that it has, and the server cannot bring the despawn.
			m.touch(now, e, true)
			m.end(now, e, e.basis)
		}
	}
}

// sweepOrphans ends, in a mesh, the shared entities that reached this member and
// not the server before their owner was lost or moved. They come again if it does.
func (m *Member) sweepOrphans(now time.Duration) {
	m.sweepAt, m.sweepKept = wire.Forever, false
	unsettled := func(e *Entity) bool {
		return e.Own == nil && !e.Pristine() && (e.title.Turn == 0 && e.shared() || m.disclaimed(e))
	}
	for _, e := range m.here.where(unsettled) {
		r := m.remote(e.Owner)
		if r == nil || e.source == nil || e.source == m.server {
			continue
		}
		switch moved := r.member.Epoch > e.basis.Epoch; {
		case !moved && !r.member.Away && !m.disclaimed(e):
		case now < r.orphansAt:
			m.sweepAt = min(m.sweepAt, r.orphansAt)
		case m.offline || !m.self.Active():
			e.probe, m.sweepAt, m.sweepKept = 0, min(m.sweepAt, now+keptSweepEvery), true
		case !m.heirless(e):
			m.sweepAt = min(m.sweepAt, now+sweepEvery)
		case !moved && r.member.Away && r.path.Works(now):
			m.sweepAt, m.sweepKept = min(m.sweepAt, now+keptSweepEvery), true
		default:
			m.unchange(now, e)
		}
	}
}

// disclaimed reports whether a shared entity's owner has given it up, and news of its heir may never come.
// A lost first owner may show one on returning, before it hears that its heir has despawned it.
// And a server that restarts forgets the deeds and despawns that it had yet to deliver.
func (m *Member) disclaimed(e *Entity) bool {
	return e.Replica != nil && e.Replica.Withdrawn && e.shared() && (e.title.Turn == 0 || e.title == e.basis && e.title.Epoch < m.run)
}

// heirless reports whether a Sync has shown that no deed is coming, however slow the link. If not, it asks for one.
func (m *Member) heirless(e *Entity) bool {
	if !m.recovering && e.probe == 0 && m.server.synced == m.server.syncID {
		m.askForSync()
		e.probe = m.server.syncID
	}
	return !m.recovering && e.probe != 0 && m.server.synced >= e.probe
}
