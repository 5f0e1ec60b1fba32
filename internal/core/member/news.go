package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// maxNotices, and as many notes, wait for a game that is not calling Update.
// Beyond that it is told only the outcome.
const maxNotices = 4096

// A Notice is a change in a member.
type Notice struct {
	Member     *ledger.Member
	Op         ledger.Op
	CatchingUp bool
}

// News is what has happened since it was last taken.
type News struct {
	// Recount says that Notices are incomplete, and the members must be compared with Members.
	Recount bool
	Notices []Notice
	// Entered says that the member is in a new zone. Of the old one's entities, only its own Spawner ones are left.
	Entered    bool
	Entities   []*Entity
	Deliveries []Delivery
	// Notes are invitations, the answers to holds, and violations.
	Notes  []wire.Note
	Knocks []wire.Knock
	// TooFast, if set, is an entity that this member has been found to move faster than its speed.
	TooFast wire.EntityID
	// Letters come in order. On entering a zone, its objects are among them.
	Letters []Letter
}

// newsroom gathers what is not about one zone until the game asks.
type newsroom struct {
	notices   []Notice
	recount   bool
	notes     []wire.Note
	knocks    []wire.Knock
	tooFast   wire.EntityID
	touched   []*Entity
	sweep     bool          // a member has left or moved
	sweepAt   time.Duration // when to look for entities that the server has not taken from an owner who is Away
	sweepKept bool          // they are being kept, as their owner is reached directly

	framedAt time.Duration
	idle     bool // the server has been told so
}

func (m *Member) notify(n Notice) {
	if m.recount = m.recount || len(m.notices) == maxNotices; m.recount {
		m.notices = nil
	} else {
		m.notices = append(m.notices, n)
	}
}

// violated counts a peer's write that broke a rule, and reports it.
func (m *Member) violated(now time.Duration, r *remote, cause wire.Cause, id wire.EntityID, reason string) {
	m.Drops[cause]++
	m.report(now, r, id, reason)
}

func (m *Member) report(now time.Duration, r *remote, id wire.EntityID, reason string) {
	if r != m.server && len(m.notes) < maxNotices && r.reports.Allow(now, reason) {
		n := wire.Note{Verb: wire.Violated, Member: r.id, Entity: id, Text: reason}
		m.notes = append(m.notes, n)
		if reason == guard.TooFast { // more often a game's mistake than a cheat, so its owner is told
			r.Link.Send(link.Control, n.Marshal())
		}
	}
}

func (m *Member) readNote(now time.Duration, r *remote, msg []byte) {
	switch n, err := wire.ParseNote(msg); {
	case err != nil:
		m.violated(now, r, wire.DropMalformed, 0, guard.BadValue)
	case r != m.server && n.Verb == wire.Here:
		r.here = wire.Epoch(n.Number)
		m.pace(r)
		r.Push()
	case n.Verb == wire.Violated && n.Text == guard.TooFast:
		m.hearTooFast(n)
	case r != m.server || m.here == nil:
	case n.Verb == wire.Abdicated:
		if st := m.latest(); uint64(st.zone) == n.Number && n.Member == st.keeper.Master {
			st.keptUntil = now
		}
	case n.Verb == wire.Keeping:
		m.latest().keeper = ledger.Zone{Master: n.Member, Since: wire.Epoch(n.Number)}
	case n.Verb == wire.Looking:
		m.look(n)
	case n.Verb == wire.Full && n.Number < uint64(len(m.Schema.Kinds)):
		m.full[int(n.Number)] = n.Text
	case n.Verb == wire.Done:
		m.requestsDone(n.Number)
	case len(m.notes) < maxNotices || n.Verb != wire.Violated && n.Verb != wire.Invited:
		if n.Verb >= wire.Held && n.Verb <= wire.HoldGone {
			delete(m.unanswered, n.Number)
		}
		m.notes = append(m.notes, n)
	}
}

func (m *Member) readKnock(msg []byte) error {
	// maxKnocks is as many as can be waiting at the server. Older ones have ended.
	const maxKnocks = 64
	k, err := wire.ParseKnock(msg)
	if err == nil {
		m.knocks = append(m.knocks[max(len(m.knocks)+1-maxKnocks, 0):], k)
	}
	return err
}

// idleAt is when the server is to be told that the game has stopped calling Update.
func (m *Member) idleAt() time.Duration {
	if m.idle || !m.joined {
		return wire.Forever
	}
	return m.framedAt + ownership.Patience
}

func (m *Member) setIdle(idle bool) {
	verb := wire.Active
	if m.idle = idle; idle {
		verb = wire.Idle
	}
	m.server.Link.Insist(link.Control, wire.Note{Verb: verb}.Marshal())
	m.server.Link.Push()
}

func (m *Member) touch(at time.Duration, e *Entity, catchingUp bool) {
	e.ChangedAt, e.CatchingUp = at, catchingUp || e.listed && e.CatchingUp
	if !e.listed {
		e.listed, m.touched = true, append(m.touched, e)
	}
}

// TakeNews lets what has come take effect, and appends it to n. Events are left
// where they are unless wanted.
func (m *Member) TakeNews(now time.Duration, n *News, events bool) {
	m.takeDeeds(now)
	if m.next != nil {
		m.yieldAll(now)
	}
	if n.Entered = m.next != nil && m.next.served && m.hasObjects(m.next); n.Entered {
		for _, e := range m.touched {
			e.listed = false
		}
		m.touched = nil
		m.enter(now)
		m.notify(Notice{Member: m.self, Op: ledger.Moved})
		m.takeDeeds(now)
	}
	m.followMaster(now)
	m.takeChanges(now)
	m.sweepOwners(now)
	m.resumeUnanswered(now)
	m.forgetBequests()
	m.TakeLetters(n)
	if events {
		n.Deliveries = m.takeDeliveries(now, n.Deliveries)
	}

	n.Recount, m.recount = m.recount, false
	n.TooFast, m.tooFast = m.tooFast, 0
	n.Notices, n.Notes = append(n.Notices, m.notices...), append(n.Notes, m.notes...)
	n.Knocks = append(n.Knocks, m.knocks...)
	m.notices, m.notes, m.knocks = nil, nil, nil
	m.TakeEntities(n)
}

// TakeEntities appends only the entities that have changed.
func (m *Member) TakeEntities(n *News) {
	for _, e := range m.touched {
		e.listed = false
	}
	n.Entities = append(n.Entities, m.touched...)
	if m.touched = slices.Delete(m.touched, 0, len(m.touched)); cap(m.touched) > 1024 && len(n.Entities) < 256 {
		m.touched = nil
	}
}
