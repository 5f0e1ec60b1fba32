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

// directs makes, watches and gives up the direct connections to peers.
type directs struct {
	seat    *seat
	ledger  *ledgerCopy
	session *session

	iceServers []string
}

// direct is the state of one pair's attempts to connect.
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

// isSenior reports whether a peer was in the room before this process was.
func (ds *directs) isSenior(r *remote) bool { return r.member.Block < ds.ledger.self.Block }

// mayConnect reports whether this member and a peer are willing to learn each other's addresses.
// The ledger has the last word on that, since a joiner cannot know whether its room is listed.
func (ds *directs) mayConnect(r *remote) bool {
	return ds.session.Directs != nil && !ds.session.Hello.RelayOnly && !ds.ledger.self.RelayOnly && !r.member.RelayOnly
}

// choosePaths says where a link's packets go now, and tells the link of a change.
func (ds *directs) choosePaths(now time.Duration, r *remote) (direct, relay bool) {
	direct, relay = r.path.Paths(now)
	if direct != r.onDirect || relay == r.offRelay {
		r.Link.Moved()
	}
	if relay && r.offRelay && ds.session.route != nil {
		r.Link.Abandon(now)
	}
	r.onDirect, r.offRelay = direct, !relay
	return direct, relay
}

// deadline is when advance has something to do. Nothing is given up or tried
// without a working relay, which a new attempt needs.
func (ds *directs) deadline(r *remote) time.Duration {
	relayed := r.isPeer() && ds.session.route != nil && !ds.session.offline && !r.member.Away
	switch {
	case !relayed:
		return wire.Forever
	case r.path.IsOpen() && r.onlyRelayWorks():
		return r.path.QuietSince() + attemptFor
	case r.path.IsOpen():
		return r.path.ComplainAt()
	case r.dialled:
		return r.since + attemptFor
	case ds.mayConnect(r) && ds.isSenior(r) && !r.declined && !ds.seat.leaving:
		return r.retryAt
	}
	return wire.Forever
}

// onlyRelayWorks reports whether a peer has been heard long after its direct path fell quiet.
func (r *remote) onlyRelayWorks() bool { return r.Link.Heard() > r.path.QuietSince()+attemptFor }

// advance complains of a quiet path, gives it up, or makes an offer. It builds a frame in buf.
func (ds *directs) advance(now time.Duration, r *remote, buf []byte) {
	switch {
	case r.path.IsOpen() && !r.onlyRelayWorks():
		r.path.Complained(now)
		ds.session.route.Send(now, append(wire.AppendRelay(buf, r.member.Holder()), wire.FrameQuiet))
	case r.dialled:
		ds.broken(now, r)
	default:
		ds.dial(now, r, r.attempt+1)
	}
}

func (ds *directs) dial(now time.Duration, r *remote, attempt uint64) {
	r.attempt, r.dialled, r.since = attempt, true, now
	ds.session.Directs.Dial(r.id, ds.isSenior(r), ds.session.servers.url, ds.iceServers)
}

func (ds *directs) hangUp(now time.Duration, r *remote) {
	if !r.dialled {
		return
	}
	r.spent = ds.traffic(r)
	ds.session.Directs.HangUp(r.id)
	r.dialled, r.path = false, route.Direct{}
	r.retryAt = now + min(firstAttempt<<min(r.failures, 8), lastAttempt)
	r.failures++
}

// traffic is all that has passed between this member and a peer.
func (ds *directs) traffic(r *remote) route.Stats {
	traffic := r.spent
	if r.dialled {
		traffic.Add(ds.session.Directs.Traffic(r.id))
	}
	return traffic
}

// signal sends a MsgSignal: an attempt's number, and what its connection has to
// say. With nothing to say the attempt has ended, and attempt 0 means never.
func (r *remote) signal(attempt uint64, msg []byte) {
	r.Link.Send(link.Control, append(wire.Numbered(wire.MsgSignal, attempt), msg...))
	r.Link.Push()
}

func (ds *directs) readSignal(now time.Duration, r *remote, msg []byte) {
	attempt, n := binary.Uvarint(msg[1:])
	if n <= 0 || len(msg) > 1+n+wire.MaxSignal {
		ds.seat.drops[wire.DropMalformed]++
		return
	}
	body := msg[1+n:]
	switch offered := attempt > r.attempt && !ds.isSenior(r) && len(body) > 0; {
	case attempt == 0:
		ds.hangUp(now, r)
		r.declined = true
	case offered && !ds.mayConnect(r):
		r.attempt = attempt
		r.signal(0, nil)
	case offered && r.attempt > 0 && now-r.since < firstAttempt/2:
		ds.seat.drops[wire.DropLimit]++
		ds.hangUp(now, r) // no correct member tries so often, and each try costs sockets and keys
		r.attempt = attempt
		r.signal(attempt, nil)
	case offered:
		ds.hangUp(now, r)
		ds.dial(now, r, attempt)
		ds.session.Directs.Signal(r.id, body)
	case attempt != r.attempt || !r.dialled:
	case len(body) == 0:
		ds.hangUp(now, r)
	default:
		ds.session.Directs.Signal(r.id, body)
	}
}

func (ds *directs) opened(now time.Duration, r *remote) {
	if !r.path.IsOpen() {
		r.path.Open(now)
		ds.probe(r)
		r.Link.Hail(now)
	}
}

func (ds *directs) probe(r *remote) {
	if r.path.Probe() {
		ds.session.Directs.Send(r.id, wire.DirectProbe())
	}
}

// heard notes that a packet of some size has come directly, which may be before the news that the path is open.
func (ds *directs) heard(now time.Duration, r *remote, size int) {
	ds.opened(now, r)
	r.path.Heard(now, size)
	if r.path.Works(now) {
		r.failures = 0
	}
}

func (ds *directs) broken(now time.Duration, r *remote) {
	if r.dialled {
		ds.hangUp(now, r)
		r.signal(r.attempt, nil)
	}
}
