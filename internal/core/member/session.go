package member

import (
	"cmp"
	"errors"
	"fmt"
	"time"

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
	// maxRedirects allows for a quick join that loses a race or two across a cluster, and ends a loop.
	maxRedirects = 8
	// Leave gives what is queued drainFor to arrive, and the farewell the rest of leaveFor.
	drainFor = 850 * time.Millisecond
	leaveFor = time.Second
)

var (
	errSilent  = errors.New("the server does not answer")
	errForeign = errors.New("its answer is not Warren's")
)

// A session keeps the member's seat, over one connection after another: it dials, retries and leaves.
type session struct {
	Config
	seat *seat
	// onLost is called whenever a seated member's connection fails, and onEnd once err is set.
	onLost func(now time.Duration)
	onEnd  func()

	servers       serverList
	picked, avoid string       // the room that the lobby has named, and the one before
	fetching      bool         // for the next Hello
	welcome       wire.Welcome // the first
	imposed       wire.Conditions

	connected    bool          // dialling, or more
	route        *route.Route  // once welcomed on this connection
	traffic      route.Stats   // of all connections
	since        time.Duration // when it was dialled or welcomed; if there is none, when to dial
	failures     int
	failingSince time.Duration
	offline      bool // the server is out of reach

	leavingSince time.Duration
	slipsAway    bool // it is to leave with no farewell
	err          error
}

func (s *session) dial(now time.Duration) {
	hello := s.Hello
	if s.seat.id != 0 {
		hello = wire.Hello{Game: hello.Game, Room: s.welcome.Room, Member: s.seat.id, Secret: s.welcome.Secret}
	} else if s.picked != "" {
		hello.Room, hello.Picked = s.picked, true
	}
	hello.Redirected, hello.Avoid, hello.Fetching, s.fetching = s.servers.redirects > 0, s.avoid, s.fetching, false
	s.connected, s.since = true, now
	s.Line.Dial(s.servers.url)
	frame := hello.Marshal()
	s.traffic.Streamed(frame)
	s.Line.Stream(frame)
}

func (s *session) hangUp() {
	if s.connected {
		s.Line.HangUp()
	}
	s.connected, s.route = false, nil
}

// abort ends the session with err, and tells nobody.
func (s *session) abort(err error) {
	if s.err == nil {
		s.err = err
		s.hangUp()
		s.onEnd()
	}
}

// giveUp ends the session with err, and frees the seat if the server can be told.
func (s *session) giveUp(err error) {
	if s.connected && !s.slipsAway {
		s.Line.Stream([]byte{wire.FrameEnd})
	}
	s.abort(err)
}

func (s *session) broken(now time.Duration, err error) {
	url := wire.Redact(s.servers.url)
	switch {
	case s.seat.saidFarewell:
		s.abort(s.errLeft())
	case s.seat.id != 0:
		s.retry(now, fmt.Errorf("warren: lost the server at %s while joining: %w", url, err))
	case errors.Is(err, wire.ErrRefused):
		s.abort(err) // the dialer has said why the URL can never work
	default:
		s.retryInCluster(now, fmt.Errorf("warren: cannot reach the server at %s: %w", url, err))
	}
}

// retry dials again after a wait. A member that has yet to join ends with err instead, once it has tried for long enough.
func (s *session) retry(now time.Duration, err error) {
	s.hangUp()
	if s.seat.id != 0 {
		s.onLost(now)
	}
	if s.failures == 0 {
		s.failingSince = now
	}
	wait := min(firstRetry<<min(s.failures, 8), lastRetry)
	// The spread keeps a whole server's members from returning in one instant.
	s.since = now + wait/2 + time.Duration(s.Random.Int64N(int64(wait/2)))
	s.failures++
	s.servers.next(s.failures, errors.Is(err, errSilent))
	roomMayMove := s.servers.isCluster() && now-s.failingSince <= takeoverPatience
	if !s.seat.joined && s.failures > joinTries && !roomMayMove {
		s.abort(err)
	}
}

// retryInCluster takes a failure that is final with one server, and may not be with another node.
func (s *session) retryInCluster(now time.Duration, err error) {
	if s.servers.isCluster() {
		s.retry(now, err)
	} else {
		s.abort(err)
	}
}

// fromStream acts on the frames that are about the connection. It returns any other: a welcome, or after that a packet.
func (s *session) fromStream(now time.Duration, frame []byte) []byte {
	if s.route != nil {
		frame = s.route.FromStream(now, frame)
	}
	switch {
	case len(frame) == 0 || s.err != nil:
	case frame[0] == wire.FrameEnd && s.seat.saidFarewell:
		s.abort(s.errLeft())
	case frame[0] == wire.FrameEnd:
		s.abort(wire.ParseEnd(frame))
	case frame[0] == wire.FrameNodes:
		if nodes, err := wire.ParseNodes(frame); err != nil {
			s.seat.drops[wire.DropMalformed]++
		} else {
			s.servers.learn(nodes, s.Random)
		}
	case s.route != nil:
		return frame
	case frame[0] == wire.FrameLater:
		s.retry(now, wire.ParseLater(frame))
	case frame[0] == wire.FrameKnocking:
		s.since = now // the moderator may take longer than joinPatience
	case frame[0] == wire.FrameRedirect:
		s.redirect(now, frame)
	default:
		return frame
	}
	return nil
}

func (s *session) redirect(now time.Duration, frame []byte) {
	to, err := wire.ParseRedirect(frame)
	s.servers.redirects++
	switch {
	case err != nil:
		s.broken(now, errForeign)
	case s.servers.redirects > maxRedirects: // nodes may disagree for a moment
		s.retryInCluster(now, wire.Errorf(wire.ErrRefused, "redirected more than %d times, last to %q", maxRedirects, wire.Redact(to.URL)))
	default:
		s.hangUp()
		s.servers.url, s.picked, s.avoid, s.fetching = cmp.Or(to.URL, s.servers.url), to.Room, to.Avoid, to.Fetching
		s.dial(now)
	}
}

// welcomed opens the connection to packets. The first welcome gives the member its seat.
func (s *session) welcomed(now time.Duration, w *wire.Welcome) {
	s.route = route.NewMember(now, s.Line, w.Keys, &s.traffic)
	s.since, s.imposed = now, w.Simulate
	s.servers.redirects, s.servers.silent = 0, ""
	if s.seat.id == 0 {
		s.welcome = *w
		s.seat.id, s.seat.settings, s.seat.shape = w.Member, w.Settings, shapeOf(w.Settings)
	}
	s.seat.run = w.Run
}

// watch gives up a connection that has been silent since the server was heard, or dials if there is none.
func (s *session) watch(now, heard time.Duration) {
	switch {
	case s.err != nil || now < s.connectionDeadline(heard):
	case s.connected:
		s.broken(now, errSilent)
	default:
		s.dial(now)
	}
}

// watchLeaving says farewell once all that was queued has arrived, or has had its time.
func (s *session) watchLeaving(now time.Duration, drained bool) {
	switch waited := now - s.leavingSince; {
	case waited >= leaveFor:
		s.giveUp(s.errLeft())
	case s.canSayFarewell() && (drained || waited >= drainFor):
		s.seat.saidFarewell = true
		s.Line.Stream([]byte{wire.FrameEnd})
	}
}

func (s *session) canSayFarewell() bool {
	return !s.seat.saidFarewell && !s.slipsAway && s.route != nil
}

func (s *session) errLeft() error {
	return wire.Errorf(wire.ErrClosed, "this member has left room %q", s.welcome.Room)
}

// offlineAt is when the server comes to count as out of reach.
func (s *session) offlineAt(heard time.Duration) time.Duration {
	if s.offline || s.seat.id == 0 {
		return wire.Forever
	}
	return heard + wire.AwayAfter
}

// connectionDeadline is when to give the connection up, or to dial if there is none.
func (s *session) connectionDeadline(heard time.Duration) time.Duration {
	switch {
	case !s.connected:
		return s.since
	case s.seat.id == 0:
		return s.since + joinPatience
	case s.route == nil:
		return s.since + min(redialAfter+time.Duration(s.failures-1)*time.Second, joinPatience)
	}
	return max(s.since, heard) + redialAfter
}

func (s *session) deadline(heard time.Duration) time.Duration {
	at := min(s.connectionDeadline(heard), s.offlineAt(heard))
	switch {
	case !s.seat.leaving:
		return at
	case s.canSayFarewell():
		return min(at, s.leavingSince+drainFor)
	}
	return min(at, s.leavingSince+leaveFor)
}
