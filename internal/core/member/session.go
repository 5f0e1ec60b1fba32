package member

import (
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// joinPatience is how long the server may say nothing to a first join.
	joinPatience = 10 * time.Second
	// redialAfter so long without a packet, the connection is given up for a new
	// one. Each attempt gets a second longer than the last, up to joinPatience.
	redialAfter = 4 * time.Second
	// After a failure the wait doubles from firstRetry to lastRetry.
	firstRetry = 50 * time.Millisecond
	lastRetry  = time.Second
	// A join fails after joinTries, and in a cluster not before a dead node's rooms have had time to move.
	joinTries        = 8
	takeoverPatience = 12 * time.Second
	// Leave gives what is queued drainFor to arrive, and the farewell the rest of leaveFor.
	drainFor = 850 * time.Millisecond
	leaveFor = time.Second
)

var (
	errSilent  = errors.New("the server does not answer")
	errForeign = errors.New("its answer is not Warren's")
)

// session is the member's hold on its seat, over one connection after another.
type session struct {
	id      wire.MemberID
	secret  wire.Secret
	ticket  string
	room    string
	imposed wire.Conditions
	run     wire.Epoch // since which the server has hosted the room
	err     error

	connected    bool         // dialling, or more
	route        *route.Route // once welcomed on this connection
	traffic      route.Stats
	onDatagrams  bool          // as the server's link knows
	since        time.Duration // when it was dialled or welcomed; if there is none, when to dial
	failures     int
	failingSince time.Duration
	compass
	offline  bool
	knocking bool // the moderator has yet to answer

	leaving, saidFarewell bool
	leavingSince          time.Duration
}

// Online reports whether the server is in reach.
func (m *Member) Online() bool { return m.err == nil && !m.offline }

// Ticket is what lets another process be this member.
func (m *Member) Ticket() string { return m.ticket }

// Room is the room's name, once Joined.
func (m *Member) Room() string { return m.room }

// Imposed is how much worse the server wants this member's network to be.
func (m *Member) Imposed() wire.Conditions { return m.imposed }

// Knocking reports whether the member is waiting for the moderator.
func (m *Member) Knocking() bool { return m.knocking && m.id == 0 && m.err == nil }

func (m *Member) dial(now time.Duration) {
	hello := m.Hello
	if m.id != 0 {
		hello = wire.Hello{Game: hello.Game, Room: m.room, Member: m.id, Secret: m.secret}
	} else if m.picked != "" {
		hello.Room, hello.Picked = m.picked, true
	}
	hello.Redirected, hello.Avoid = m.redirects > 0, m.avoid
	m.connected, m.since = true, now
	m.Line.Dial(m.url)
	frame := hello.Marshal()
	m.traffic.Streamed(frame)
	m.Line.Stream(frame)
}

func (m *Member) hangUp() {
	if m.connected {
		m.Line.HangUp()
	}
	m.connected, m.route = false, nil
}

// Abort ends the member's stay with err, and tells nobody.
func (m *Member) Abort(err error) {
	if m.err == nil {
		m.err = err
		m.hangUp()
		for _, r := range m.remotes {
			m.endDirect(m.now, r)
		}
	}
}

// GiveUp ends the member's stay with err, and frees its seat if the server can be told.
func (m *Member) GiveUp(err error) {
	if m.connected {
		m.Line.Stream([]byte{wire.FrameEnd})
	}
	m.Abort(err)
}

// Broken takes the news that the connection has failed.
func (m *Member) Broken(now time.Duration, err error) {
	switch {
	case m.saidFarewell:
		m.Abort(m.left())
	case m.id == 0 && errors.Is(err, wire.ErrRefused):
		m.Abort(err) // the dialer has said why the URL can never work
	case m.id == 0:
		err = fmt.Errorf("warren: cannot reach the server at %s: %w", wire.Redact(m.url), err)
		if len(m.nodes) == 0 {
			m.Abort(err)
		} else {
			m.retry(now, err)
		}
	default:
		m.retry(now, fmt.Errorf("warren: lost the server at %s while joining: %w", wire.Redact(m.url), err))
	}
}

// retry dials again after a wait. A member that has yet to join ends with err instead, once it has tried for long enough.
func (m *Member) retry(now time.Duration, err error) {
	m.hangUp()
	if m.id != 0 {
		m.goOffline(now)
	}
	if m.failures == 0 {
		m.failingSince = now
	}
	wait := min(firstRetry<<min(m.failures, 8), lastRetry)
	// The spread keeps a whole server's members from returning in one instant.
	m.since = now + wait/2 + time.Duration(m.Random.Int64N(int64(wait/2)))
	m.failures, m.knocking = m.failures+1, false
	m.turn(m.failures, errors.Is(err, errSilent))
	if !m.joined && m.failures > joinTries && (len(m.nodes) == 0 || now-m.failingSince > takeoverPatience) {
		m.Abort(err)
	}
}

// goOffline cuts the member off from all but those whom it reaches directly.
func (m *Member) goOffline(now time.Duration) {
	for _, r := range m.remotes {
		// What has come without the server came directly, though a lost probe may have left that path unproved.
		heard := m.offline && r != m.server && now-r.Link.Heard() < wire.AwayAfter
		if !heard && !r.path.Works(now) {
			m.fallBehind(r)
		}
	}
	m.offline, m.sweep = true, m.settings.Mode == wire.Mesh
}

// FromStream takes a frame from the connection's stream.
func (m *Member) FromStream(now time.Duration, frame []byte) {
	if m.route != nil {
		frame = m.route.FromStream(now, frame)
	}
	switch {
	case len(frame) == 0 || m.err != nil:
	case frame[0] == wire.FrameEnd && m.saidFarewell:
		m.Abort(m.left())
	case frame[0] == wire.FrameEnd:
		m.Abort(wire.ParseEnd(frame))
	case frame[0] == wire.FrameNodes:
		m.learnNodes(frame)
	case m.route != nil:
		m.receive(now, frame)
	case frame[0] == wire.FrameLater:
		m.retry(now, wire.ParseLater(frame))
	case frame[0] == wire.FrameKnocking:
		m.since, m.knocking = now, true
	case frame[0] == wire.FrameRedirect:
		m.redirect(now, frame)
	default:
		m.welcomed(now, frame)
	}
}

// FromDatagram takes a datagram from the server.
func (m *Member) FromDatagram(now time.Duration, datagram []byte) {
	if m.route == nil {
		return
	}
	if frame, err := m.route.FromDatagram(now, netip.AddrPort{}, datagram); err != nil {
		m.Drops[wire.DropUnsealed]++
	} else if frame != nil {
		m.receive(now, frame)
	}
}

func (m *Member) welcomed(now time.Duration, frame []byte) {
	w, err := wire.ParseWelcome(frame)
	if err != nil || m.id != 0 && w.Member != m.id {
		m.Broken(now, errForeign)
		return
	}
	if m.id != 0 && w.Run != m.run && !m.joined {
		m.joinAgain(now)
		return
	}
	m.route = route.NewMember(now, m.Line, w.Keys, &m.traffic)
	m.since, m.redirects, m.silent, m.imposed = now, 0, "", w.Simulate
	if m.id == 0 {
		m.id, m.secret, m.settings, m.ticket, m.run = w.Member, w.Secret, w.Settings, w.Ticket, w.Run
		m.room, m.server = w.Room, m.addRemote(now, 0)
	} else if w.Run != m.run {
		m.restarted(now, w.Run)
	}
	for _, r := range m.remotes {
		r.Link.Hail(now)
		// Losing the server and a direct path together points to a new address.
		if r.path.IsOpen() && now-r.path.QuietSince() > wire.AwayAfter {
			m.DirectBroken(now, r.id)
		}
	}
}

// Leave starts giving up the seat. It is done when Err is set.
func (m *Member) Leave(now time.Duration) {
	if m.err != nil || m.leaving {
		return
	}
	m.leaving, m.leavingSince = true, now
	if m.joined {
		m.takeDeeds(now)
		m.yieldAll(now)
		if m.entering {
			m.arrive()
		}
	}
	m.pushAll()
	for _, r := range m.remotes {
		r.Link.Hail(now)
	}
}

// Undelivered reports whether a reliable event had not reached everyone in reach when the member left.
func (m *Member) Undelivered() bool {
	for _, r := range m.remotes {
		if m.present(r) && r.Link.Delivered(link.Events) < r.lastEvent {
			return true
		}
	}
	return false
}

func (m *Member) left() error {
	return wire.Errorf(wire.ErrClosed, "this member has left room %q", m.room)
}

func (m *Member) watchSession(now time.Duration) {
	if m.err != nil {
		return
	}
	m.noticeSilence(now)
	if m.leaving {
		m.watchLeaving(now)
	}
	switch {
	case m.err != nil || now < m.connectionDeadline():
	case m.connected:
		m.Broken(now, errSilent)
	default:
		m.dial(now)
	}
}

func (m *Member) noticeSilence(now time.Duration) {
	if now >= m.offlineAt() {
		m.goOffline(now)
	}
}

func (m *Member) watchLeaving(now time.Duration) {
	drained := !m.Awaiting
	if m.joined {
		// What is granted or sent meanwhile goes on to others.
		if len(m.here.arrived) > 0 {
			m.takeDeeds(now)
			m.yieldAll(now)
		}
		m.takeDeliveries(now, nil)
		// Being idle keeps entities from coming back, but would undo a despawn that it overtook.
		if !m.idle && m.server.Drained() {
			m.setIdle(true)
		}
	}
	for _, r := range m.remotes {
		if m.present(r) && !r.Drained() {
			r.Push()
			drained = false
		}
	}
	switch waited := now - m.leavingSince; {
	case waited >= leaveFor:
		m.GiveUp(m.left())
	case !m.saidFarewell && m.route != nil && (drained || waited >= drainFor):
		m.saidFarewell = true
		m.Line.Stream([]byte{wire.FrameEnd})
	}
}

func (m *Member) offlineAt() time.Duration {
	if m.offline || m.server == nil {
		return wire.Forever
	}
	return m.server.Link.Heard() + wire.AwayAfter
}

// connectionDeadline is when to give the connection up, or to dial if there is none.
func (m *Member) connectionDeadline() time.Duration {
	switch {
	case !m.connected:
		return m.since
	case m.id == 0:
		return m.since + joinPatience
	case m.route == nil:
		return m.since + min(redialAfter+time.Duration(m.failures-1)*time.Second, joinPatience)
	}
	return max(m.since, m.server.Link.Heard()) + redialAfter
}

func (m *Member) sessionDeadline() time.Duration {
	at := min(m.connectionDeadline(), m.offlineAt())
	switch {
	case !m.leaving:
		return at
	case !m.saidFarewell && m.route != nil:
		return min(at, m.leavingSince+drainFor)
	}
	return min(at, m.leavingSince+leaveFor)
}
