package client

import (
	"context"
	"math/rand/v2"
	"net/netip"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

// A pump keeps a member's links going whether or not the game is calling.
type pump struct {
	env Env

	mu          sync.Mutex
	member      *member.Member
	conn        *connection
	directs     map[wire.MemberID]*direct
	alarm       path.Alarm
	conditioner conditioner

	// decided is closed once the member has joined or failed to, and over once the room is over for it.
	decided, over     chan struct{}
	isDecided, isOver bool
	onDecided         func()
	// lettered, if set, is closed once the member has letters or the room is over.
	lettered chan struct{}
	// dozer, while the game dozes, is the timer of its next frame.
	dozer path.Timer
}

func (p *pump) start(env Env, c member.Config, conditions wire.Conditions) {
	p.env, p.decided, p.over = env, make(chan struct{}), make(chan struct{})
	p.alarm = path.NewAlarm(p.env.Clock, func() {
		now := p.lock()
		p.alarm.Rang()
		p.finish(now)
	})
	c.Line, c.Random = (*line)(p), rand.New(rand.NewPCG(p.env.Seed, 0))
	if p.env.DialDirect != nil {
		c.Directs, p.directs = (*directs)(p), map[wire.MemberID]*direct{}
	}
	p.conditioner = conditioner{own: conditions, random: c.Random}
	now := p.lock()
	p.member = member.New(now, c)
	p.finish(now)
}

// lock returns the time as read under the lock, so that the member never sees it go back.
func (p *pump) lock() time.Duration {
	p.mu.Lock()
	return p.env.Clock.Now()
}

// lockAndCheck is lock, and also returns why the room is over, if it is.
func (p *pump) lockAndCheck() (time.Duration, error) {
	now := p.lock()
	return now, p.member.Err()
}

func (p *pump) unlock() { p.mu.Unlock() }

// finishIf is finish if the member has been given something to send at once, and otherwise unlock.
func (p *pump) finishIf(due bool, now time.Duration) {
	if due {
		p.finish(now)
	} else {
		p.unlock()
	}
}

// finish lets the member do what is due, and unlocks.
func (p *pump) finish(now time.Duration) {
	defer p.mu.Unlock()
	p.conditioner.Conditions = p.conditioner.own.Then(p.member.Imposed())
	for h, ok := p.conditioner.take(now); ok; h, ok = p.conditioner.take(now) {
		p.pass(now, h)
	}
	p.member.Advance(now)
	failed := p.member.Err() != nil
	if !p.isDecided && (failed || p.member.Joined()) {
		p.isDecided = true
		if close(p.decided); p.onDecided != nil {
			p.onDecided()
		}
	}
	if p.lettered != nil && (failed || p.member.Letters.Ready()) {
		close(p.lettered)
		p.lettered = nil
	}
	if p.dozer != nil && (failed || p.member.Busy(anyone)) {
		if p.dozer.Stop() { // or else that frame has begun
			p.dozer.Reset(0)
		}
		p.dozer = nil
	}
	switch {
	case p.dozer != nil:
		p.alarm.Set(now, min(p.member.QuietDeadline(), p.conditioner.deadline()))
	case !failed:
		p.alarm.Set(now, min(p.member.Deadline(), p.conditioner.deadline()))
	case !p.isOver:
		p.isOver = true
		p.alarm.Stop()
		close(p.over)
	}
}

func anyone(wire.MemberID) bool { return true }

// awaitLetters is finish for a member that is leaving, and then waits until it has letters or has left.
func (p *pump) awaitLetters(now time.Duration) error {
	lettered := make(chan struct{})
	p.lettered = lettered
	p.finish(now)
	return p.env.Wait(context.Background(), lettered)
}

// A hop is a frame or datagram on its way in or out.
type hop struct {
	conn          *connection
	direct        *direct // in place of conn
	out, datagram bool
	data          []byte
	at            time.Duration // if it is being held up
}

// arrive takes a hop from the network, without the lock.
func (p *pump) arrive(h hop) {
	now := p.lock()
	p.offer(now, h)
	p.finish(now)
}

// offer passes a hop on, unless simulated conditions lose it or hold it up.
func (p *pump) offer(now time.Duration, h hop) {
	if !p.conditioner.hold(now, h) {
		p.pass(now, h)
	}
}

func (p *pump) pass(now time.Duration, h hop) {
	switch {
	case h.direct != nil && !h.direct.current():
	case h.direct != nil && h.out:
		h.direct.Send(h.data)
	case h.direct != nil:
		p.member.FromDirect(now, h.direct.to, h.data)
	case h.conn != p.conn:
	case h.out && h.datagram:
		h.conn.SendDatagram(h.data)
	case h.out:
		h.conn.Send(h.data)
	case h.datagram:
		p.member.FromDatagram(now, h.data)
	default:
		p.member.FromStream(now, h.data)
	}
}

// A connection is a path.Conn and its handler. Once it is not the pump's, what comes from it is ignored.
type connection struct {
	path.Conn
	pump *pump
}

func (c *connection) FromStream(frame []byte) { c.pump.arrive(hop{conn: c, data: frame}) }

func (c *connection) FromDatagram(datagram []byte) {
	c.pump.arrive(hop{conn: c, datagram: true, data: datagram})
}

func (c *connection) Broken(err error) {
	now := c.pump.lock()
	if c == c.pump.conn {
		c.pump.member.Broken(now, err)
	}
	c.pump.finish(now)
}

// line is a pump as its member sees it. Its methods run under the lock.
type line pump

func (l *line) Dial(url string) {
	l.conn = &connection{pump: (*pump)(l)}
	l.conn.Conn = l.env.Dial(url, l.conn)
}

func (l *line) HangUp() {
	l.conn.Close()
	l.conn = nil
}

func (l *line) Stream(frame []byte) { l.send(hop{data: frame}) }

func (l *line) Datagram(_ netip.AddrPort, datagram []byte) {
	l.send(hop{datagram: true, data: datagram})
}

func (l *line) send(h hop) {
	h.conn, h.out = l.conn, true
	(*pump)(l).offer(l.env.Clock.Now(), h)
}

func (p *pump) running() bool {
	p.lock()
	defer p.unlock()
	return p.member.Driving.Running()
}
