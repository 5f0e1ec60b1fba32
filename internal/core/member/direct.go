package member

import (
	"encoding/binary"
	"time"

	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Of each pair in a mesh, the member who joined later makes the offers. Their
// signals travel on the pair's own link, so they arrive once and in order.
const (
	// attemptFor is how long an attempt has to connect, and how long a path may
	// then be quiet while the relay works, before it is given up for a new one.
	attemptFor = 8 * time.Second
	// The wait for the next attempt doubles from firstAttempt to lastAttempt.
	// Some pairs will never connect, and each try costs a few kilobytes.
	firstAttempt = time.Second
	lastAttempt  = time.Minute
)

// Directs are the member's connections to other members, at most one to each.
// No method may call back into the Member.
type Directs interface {
	Dial(to wire.MemberID, offer bool, serverURL string, iceServers []string)
	Signal(to wire.MemberID, msg []byte)
	Send(to wire.MemberID, packet []byte)
	// Traffic is what a connection has cost on the wire so far.
	Traffic(to wire.MemberID) route.Stats
	// HangUp ends a connection. Nothing more comes from it.
	HangUp(to wire.MemberID)
}

// direct is the state of a pair's attempts to connect.
type direct struct {
	path     route.Direct
	attempt  uint64 // the number of the last one, from 1
	dialled  bool   // it has not ended
	since    time.Duration
	retryAt  time.Duration
	failures int
	declined bool // the other member stays on the relay
	// onDirect and offRelay are the paths that the link was last given.
	onDirect, offRelay bool
	// spent counts relayed packets, and the traffic of attempts that have ended.
	spent route.Stats
}

// mayConnect reports whether this member and another are willing to learn each other's addresses.
// The ledger has the last word on that, since a joiner cannot know whether its room is listed.
func (m *Member) mayConnect(r *remote) bool {
	return m.Directs != nil && !m.Hello.RelayOnly && !m.self.RelayOnly && !r.member.RelayOnly
}

func (m *Member) offers(r *remote) bool {
	return r.id != 0 && m.mayConnect(r) && m.senior(r) && !r.declined && !m.leaving
}

// choosePaths says where a link's packets go now, and tells the link of a change.
func (m *Member) choosePaths(now time.Duration, r *remote) (direct, relay bool) {
	direct, relay = r.path.Paths(now)
	if direct != r.onDirect || relay == r.offRelay {
		r.Link.Moved()
	}
	if relay && r.offRelay && m.route != nil {
		r.Link.Abandon(now)
	}
	r.onDirect, r.offRelay = direct, !relay
	return direct, relay
}

// directAt is when watchDirect next has something to do.
func (m *Member) directAt(r *remote) time.Duration {
	// Nothing is given up or tried without a working relay, which a new attempt needs.
	relayed := m.route != nil && !m.offline && !r.member.Away
	switch {
	case !relayed:
		return wire.Forever
	case r.path.IsOpen():
		if giveUp := r.path.QuietSince() + attemptFor; r.Link.Heard() > giveUp {
			return giveUp
		}
		return r.path.ComplainAt()
	case r.dialled:
		return r.since + attemptFor
	case m.offers(r):
		return r.retryAt
	}
	return wire.Forever
}

func (m *Member) watchDirect(now time.Duration, r *remote) {
	switch {
	case now < m.directAt(r):
	case r.path.IsOpen() && r.Link.Heard() <= r.path.QuietSince()+attemptFor:
		r.path.Complained(now)
		m.route.Send(now, append(wire.AppendRelay(m.buf, r.member.Holder()), wire.FrameQuiet))
	case r.dialled:
		m.DirectBroken(now, r.id)
	default:
		m.dialDirect(now, r, r.attempt+1)
	}
}

func (m *Member) dialDirect(now time.Duration, r *remote, attempt uint64) {
	r.attempt, r.dialled, r.since = attempt, true, now
	m.Directs.Dial(r.id, m.senior(r), m.url, m.iceServers)
}

func (m *Member) endDirect(now time.Duration, r *remote) {
	if !r.dialled {
		return
	}
	r.spent.Add(m.Directs.Traffic(r.id))
	m.Directs.HangUp(r.id)
	r.dialled, r.path = false, route.Direct{}
	r.retryAt = now + min(firstAttempt<<min(r.failures, 8), lastAttempt)
	r.failures++
}

// signal sends a MsgSignal: an attempt's number, and what its connection has to
// say. With nothing to say the attempt has ended, and attempt 0 means never.
func (m *Member) signal(r *remote, attempt uint64, msg []byte) {
	r.Link.Send(link.Control, append(wire.Numbered(wire.MsgSignal, attempt), msg...))
	r.Link.Push()
}

func (m *Member) readSignal(now time.Duration, r *remote, msg []byte) {
	attempt, n := binary.Uvarint(msg[1:])
	if n <= 0 || len(msg) > 1+n+wire.MaxSignal {
		m.Drops[wire.DropMalformed]++
		return
	}
	body := msg[1+n:]
	switch offered := attempt > r.attempt && !m.senior(r) && len(body) > 0; {
	case attempt == 0:
		m.endDirect(now, r)
		r.declined = true
	case offered && !m.mayConnect(r):
		r.attempt = attempt
		m.signal(r, 0, nil)
	case offered && r.attempt > 0 && now-r.since < firstAttempt/2:
		m.Drops[wire.DropLimit]++
		m.endDirect(now, r) // no correct member tries so often, and each try costs sockets and keys
		r.attempt = attempt
		m.signal(r, attempt, nil)
	case offered:
		m.endDirect(now, r)
		m.dialDirect(now, r, attempt)
		m.Directs.Signal(r.id, body)
	case attempt != r.attempt || !r.dialled:
	case len(body) == 0:
		m.endDirect(now, r)
	default:
		m.Directs.Signal(r.id, body)
	}
}

// DirectSignal takes what a direct connection has to say to its other end.
func (m *Member) DirectSignal(to wire.MemberID, msg []byte) {
	if r := m.remote(to); r != nil && len(msg) > 0 {
		m.signal(r, r.attempt, msg)
	}
}

// DirectOpened takes the news that a direct connection has been made.
func (m *Member) DirectOpened(now time.Duration, to wire.MemberID) {
	if r := m.remote(to); r != nil && !r.path.IsOpen() {
		r.path.Open(now)
		m.probe(r)
		r.Link.Hail(now)
	}
}

func (m *Member) probe(r *remote) {
	if r.path.Probe() {
		m.Directs.Send(r.id, wire.DirectProbe())
	}
}

// DirectBroken takes the news that a direct connection has failed.
func (m *Member) DirectBroken(now time.Duration, to wire.MemberID) {
	if r := m.remote(to); r != nil && r.dialled {
		m.endDirect(now, r)
		m.signal(r, r.attempt, nil)
	}
}

// FromDirect takes a packet from a direct connection.
func (m *Member) FromDirect(now time.Duration, from wire.MemberID, packet []byte) {
	r := m.remote(from)
	if r == nil || m.err != nil {
		return
	}
	m.DirectOpened(now, from)
	if r.path.Heard(now, len(packet)); r.path.Works(now) {
		r.failures = 0
	}
	m.noticeSilence(now)
	if len(packet) != wire.MaxPacket || packet[0] != wire.FrameProbe {
		m.receivePacket(now, r, packet)
	}
}

// AppendDirect appends the members that are reached without the server.
func (m *Member) AppendDirect(ids []wire.MemberID, now time.Duration) []wire.MemberID {
	for _, r := range m.remotes {
		if r.path.Works(now) {
			ids = append(ids, r.id)
		}
	}
	return ids
}
