// Package member is one member of one room: it wires a ledger, a world of its
// own entities, and a link to the server and, in a mesh, to every other member.
//
// A Member does no I/O and reads no clock. It is given the local time and
// frames; it sends through its Line, and says by Deadline when it next needs
// waking. It is not safe for concurrent use.
package member

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/clock"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A Line is the member's one connection at a time. No method may call back into the Member.
type Line interface {
	route.Paths
	// Dial starts a connection. Frames sent on it wait until it is made.
	Dial(url string)
	// HangUp ends it. Nothing more comes from it.
	HangUp()
}

// Config says what to join.
type Config struct {
	URL    string
	Hello  wire.Hello
	Schema *schema.Schema
	Line   Line
	// Directs is nil for a member that stays on the relay.
	Directs Directs
	Random  *rand.Rand
}

// A Member is one seat's holder.
type Member struct {
	Config
	Drops wire.Drops

	session
	settings wire.Settings
	ledger   ledger.State
	self     *ledger.Member // nil until the ledger has come
	joined   bool
	reigns   ledger.Reigns

	here, next *stay // next is nil unless the member is moving
	entering   bool  // the game's handlers have yet to finish with the new zone
	framed     bool  // the first Update is over
	arrivals   []*Entity
	proveAt    time.Duration // when to ask the server about writes that are still early

	// recovering lasts from a restart of the server until its MsgRecovered, which sets recovered, has been acted on.
	recovering, recovered bool
	claimed               uint64 // control messages that it must have before any entity

	now    time.Duration // at the last Advance
	clock  clock.Clock
	offset time.Duration // of the room's clock from ours, when it was last read

	server *remote
	// remotes holds the server and then, in a mesh, the other members in order of joining.
	remotes    []*remote
	parted     []*remote // members who have left, with events still unread
	view       replica.View
	iceServers []string

	owner
	newsroom
	commander
	outbox
	requester
	storeroom
	buf []byte
}

// A remote is the far end of a link.
type remote struct {
	*replica.Peer
	id     wire.MemberID  // 0 for the server
	member *ledger.Member // nil for the server
	direct
	// behind is set from being cut off until this remote has answered request syncID.
	behind, asked  bool
	syncID, synced uint64

	// serving is the epoch of the stay that its entities are for, and served that of the last that had them all.
	serving, served wire.Epoch
	// here is the last epoch whose zone it has said it holds.
	here       wire.Epoch
	orphansAt  time.Duration // when the server will have taken all that it knows of its entities
	together   bool          // it is being sent this member's entities
	onlySource bool          // it is a hub
	reports    guard.Reports
	// lastEvent is the place in the event stream of the last reliable event.
	lastEvent uint64
}

// New starts joining.
func New(now time.Duration, c Config) *Member {
	m := &Member{Config: c, Drops: wire.Drops{}, buf: make([]byte, 0, wire.MaxFrame)}
	m.unanswered, m.full = map[uint64]wire.EntityID{}, map[int]string{}
	m.lastTo, m.proveAt, m.sweepAt = map[wire.EntityID]uint64{}, wire.Forever, wire.Forever
	m.entry, m.url = c.URL, c.URL
	m.dial(now)
	return m
}

// Joined reports whether the member has its seat, the ledger, the time and the zone's entities.
func (m *Member) Joined() bool { return m.joined }

// Err is why the room is over for this member, if it is.
func (m *Member) Err() error { return m.err }

// Self is this member in the ledger, once Joined.
func (m *Member) Self() *ledger.Member { return m.self }

// Members are the ledger's, until the next input.
func (m *Member) Members() []*ledger.Member { return m.ledger.Members() }

// Epoch is how far the member has followed the ledger.
func (m *Member) Epoch() wire.Epoch { return m.ledger.Epoch() }

// Settings are the room's, once Joined.
func (m *Member) Settings() wire.Settings { return m.settings }

// RoomTime is the room's clock at a local time, once Joined.
func (m *Member) RoomTime(now time.Duration) time.Duration {
	t := m.clock.Now(now)
	m.offset = t - now
	return t
}

// SetView says what this member is looking at.
func (m *Member) SetView(v replica.View) {
	if v == m.view {
		return
	}
	m.view = v
	for _, r := range m.remotes {
		if r.together || m.settings.Mode == wire.Hub {
			r.SetView(v)
		}
	}
}

// Advance does what is due, which includes answering what has been received.
func (m *Member) Advance(now time.Duration) {
	m.now = now
	if m.watchSession(now); m.err != nil {
		return
	}
	if now >= m.idleAt() {
		m.setIdle(true)
	}
	if m.joined && now >= m.tickAt() {
		m.closeTick(now)
	}
	for _, r := range m.remotes {
		if r.id != 0 {
			m.watchDirect(now, r)
		}
		if m.canSend(r) {
			m.send(now, r)
		}
	}
	if m.route == nil {
		return
	}
	if m.route.Advance(now); m.route.OnDatagrams() != m.onDatagrams {
		m.onDatagrams = !m.onDatagrams
		m.server.Link.Moved()
	}
}

func (m *Member) send(now time.Duration, r *remote) {
	head := m.buf
	if r.id != 0 {
		head = wire.AppendRelay(m.buf, r.member.Holder())
	}
	direct, relay := m.choosePaths(now, r)
	for frame := r.Link.Next(now, head); frame != nil; frame = r.Link.Next(now, head) {
		if direct {
			m.Directs.Send(r.id, frame[len(head):])
		}
		if relay && m.route != nil {
			m.route.Send(now, frame)
			r.spent.Add(route.Stats{BytesOut: uint64(len(frame) - len(head)), PacketsOut: 1})
		}
	}
}

// canSend holds a link that has no path, and a link to a newcomer until it is ready to listen.
func (m *Member) canSend(r *remote) bool {
	return (m.route != nil || r.path.IsOpen()) && (m.senior(r) || r.Link.Newest() != 0)
}

// senior reports whether a remote was in the room before this process was.
func (m *Member) senior(r *remote) bool { return r.id == 0 || r.member.Block < m.self.Block }

// Deadline is when Advance next has something to do.
func (m *Member) Deadline() time.Duration {
	if m.err != nil {
		return wire.Forever
	}
	at := m.sessionDeadline()
	if m.joined {
		at = min(at, m.tickAt(), m.idleAt())
	}
	if m.route != nil {
		at = min(at, m.route.Deadline())
	}
	for _, r := range m.remotes {
		if r.id != 0 {
			at = min(at, m.directAt(r))
		}
		if m.canSend(r) {
			at = min(at, r.Link.Deadline())
		}
	}
	return at
}

// present reports whether a remote is believed to be in reach. One that has
// lost the server may still be heard directly.
func (m *Member) present(r *remote) bool {
	return r.id == 0 || !r.member.Away || r.path.Works(m.now)
}

// Busy reports whether anything is waiting for TakeNews, or on its way to a
// remote that the caller knows to be in reach. The server is member 0.
func (m *Member) Busy(inReach func(wire.MemberID) bool) bool {
	if m.err != nil {
		return false
	}
	for _, r := range m.remotes {
		// Without the server, a peer's events may wait for the ledger, and its entry to the zone with them.
		stuck := !inReach(0) || r.id != 0 && r.member.Away
		if inReach(r.id) && (!stuck && (r.behind || r.Unread()) || !r.Current() && (r.id == 0 || r.here == r.member.Epoch)) {
			return true
		}
	}
	if !m.joined || inReach(0) && (m.offline || m.next != nil || m.here.keptUntil != 0 || m.sweepAt != wire.Forever && !m.sweepKept || len(m.here.changes)+len(m.here.asks)+len(m.yielding)+len(m.waiting)+m.requests.Len() > 0 || m.recovering) {
		return true
	}
	return len(m.active)+len(m.here.arrived)+len(m.notices)+len(m.notes)+len(m.echoes)+len(m.parted)+len(m.knocks) > 0 || m.lettersReady() ||
		slices.ContainsFunc(m.here.changes, func(c change) bool { return !c.waits })
}

// Stats describe the connection to the server, and each link to a member.
type Stats struct {
	OnDatagrams bool
	// Server has the round trip and loss of the link, and the counts of the whole connection.
	Server link.Stats
	// Peers count direct connections on the wire, and relayed packets without their wrapping.
	Peers  map[wire.MemberID]link.Stats
	Direct []wire.MemberID
}

// Stats returns the counts so far, once Joined.
func (m *Member) Stats() Stats {
	s := Stats{OnDatagrams: m.route != nil && m.route.OnDatagrams(), Server: m.server.stats(m.traffic)}
	if m.settings.Mode == wire.Mesh {
		s.Peers, s.Direct = map[wire.MemberID]link.Stats{}, m.AppendDirect(nil, m.now)
		for _, r := range m.remotes[1:] {
			traffic := r.spent
			if r.dialled {
				traffic.Add(m.Directs.Traffic(r.id))
			}
			s.Peers[r.id] = r.stats(traffic)
		}
	}
	return s
}

// stats returns the link's round trip and loss, with the counts of the paths beneath it.
func (r *remote) stats(traffic route.Stats) link.Stats {
	s := r.Link.Stats()
	s.BytesIn, s.BytesOut = traffic.BytesIn, traffic.BytesOut
	s.PacketsIn, s.PacketsOut = traffic.PacketsIn, traffic.PacketsOut
	return s
}
