package member

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/internal/ledger"
	"github.com/warren/warren/internal/replica"
	"github.com/warren/warren/internal/wire"
)

const (
	// maxNotices wait for a game that is not calling Update. Beyond that it is told only the outcome.
	maxNotices = 4096
	// missedAfter is how long an entity that came and went between two Updates is still worth showing.
	missedAfter = 2 * time.Second
)

// Seen is another member's entity.
type Seen struct {
	// Replica is its newest values. In a mesh that is the server's copy until the owner's comes.
	*replica.Replica
	// Ended is set once it has been despawned, or has lost its owner.
	Ended bool
	// CatchingUp is set if what has changed is not news.
	CatchingUp bool
	// ChangedAt is the local time of the last change.
	ChangedAt time.Duration
	// Shown is the caller's to use. Until it is set, the entity counts as never shown.
	Shown any

	source *remote
	listed bool // in changed
}

// A Notice is a change in a member's presence.
type Notice struct {
	Member     *ledger.Member
	Op         ledger.Op
	CatchingUp bool
}

// News is what has happened since it was last taken.
type News struct {
	// Recount says that Notices are incomplete, and the members must be compared with Members.
	Recount    bool
	Notices    []Notice
	Entities   []*Seen
	Deliveries []Delivery
}

// viewer gathers what others do until the game asks.
type viewer struct {
	seen    map[wire.EntityID]*Seen
	changed []*Seen
	pruneAt int // the length at which changed is next searched for entities that were missed
	notices []Notice
	recount bool
	// buried holds those of a mesh's first entities that the server has despawned.
	// Their owner's spawn may still be on its way, and must not bring them back.
	buried map[wire.EntityID]bool
}

func (m *Member) notify(n Notice) {
	if m.recount = m.recount || len(m.notices) == maxNotices; m.recount {
		m.notices = nil
	} else {
		m.notices = append(m.notices, n)
	}
}

// see takes a change that a link has decoded.
func (m *Member) see(now time.Duration, from *remote, e *replica.Replica, news replica.News) {
	if news&replica.Spawned != 0 {
		m.bind(from, e)
	}
	s, _ := e.Bound.(*Seen)
	if s == nil || s.Replica != e || s.Ended {
		return
	}
	m.touch(now, s, from.behind)
	if !e.Gone {
		return
	}
	m.end(s)
	if from == m.server && m.settings.Mode == wire.Mesh {
		m.buried[s.ID] = true
	}
}

// bind decides what a spawn stands for. The server is believed; a member, about its own entities.
func (m *Member) bind(from *remote, e *replica.Replica) {
	s := m.seen[e.ID]
	switch {
	case from != m.server && m.ledger.Judge(e.Owner, e.Epoch) == ledger.Stale:
		m.Drops[wire.DropStale]++
	case from != m.server && (e.Epoch != from.member.Epoch || !from.member.MaySpawn(e.Owner, e.Zone, e.ID)), e.Owner == m.id, e.Zone != m.Hello.Zone:
		m.Drops[wire.DropForbidden]++
	case m.buried[e.ID]:
	case s == nil && len(m.seen) >= wire.EntityCeiling:
		m.Drops[wire.DropLimit]++
	case s == nil:
		s = &Seen{Replica: e, source: from}
		m.seen[e.ID], e.Bound = s, s
	case s.source == m.server && from != m.server && s.Identity == e.Identity:
		s.Replica, s.source, e.Bound = e, from, s
	default:
		m.Drops[wire.DropForbidden]++
	}
}

func (m *Member) touch(now time.Duration, s *Seen, catchingUp bool) {
	s.ChangedAt, s.CatchingUp = now, catchingUp || s.listed && s.CatchingUp
	if s.listed {
		return
	}
	if len(m.changed) >= m.pruneAt {
		m.changed = slices.DeleteFunc(m.changed, func(s *Seen) bool { return s.missed(now) })
		m.pruneAt = 2*len(m.changed) + 1024
	}
	s.listed, m.changed = true, append(m.changed, s)
}

func (s *Seen) missed(now time.Duration) bool {
	return s.Ended && s.Shown == nil && now-s.ChangedAt > missedAfter
}

func (m *Member) end(s *Seen) {
	s.Ended = true
	delete(m.seen, s.ID)
}

// dropOwnedBy ends a member's entities, in the order of their spawning.
func (m *Member) dropOwnedBy(now time.Duration, owner wire.MemberID) {
	var dropped []*Seen
	for _, s := range m.seen {
		if s.Owner == owner {
			dropped = append(dropped, s)
		}
	}
	slices.SortFunc(dropped, func(a, b *Seen) int { return cmp.Compare(a.ID, b.ID) })
	for _, s := range dropped {
		m.touch(now, s, m.server.behind)
		m.end(s)
	}
}

// TakeNews appends the news to n. Events are left where they are unless wanted.
func (m *Member) TakeNews(now time.Duration, n *News, events bool) {
	if events {
		n.Deliveries = m.takeDeliveries(n.Deliveries)
	}
	n.Recount, m.recount = m.recount, false
	n.Notices = append(n.Notices, m.notices...)
	m.notices = nil

	m.changed = slices.DeleteFunc(m.changed, func(s *Seen) bool {
		if s.Shown == nil {
			switch m.ledger.Judge(s.Owner, s.Epoch) {
			case ledger.Early:
				return false // it waits for its owner to be announced
			case ledger.Stale:
				if !s.Ended {
					m.Drops[wire.DropStale]++
					m.end(s)
				}
				return true
			}
		}
		if s.listed = false; !s.missed(now) {
			n.Entities = append(n.Entities, s)
		}
		return true
	})
}
