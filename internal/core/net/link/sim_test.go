package link

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	ms   = time.Millisecond
	tick = 100 * ms
)

// failer is what testing.T and rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// weather is what happens to packets in one direction.
type weather struct {
	lag, jitter     time.Duration
	loss, duplicate float64
	rate            float64       // bytes a second, or zero for no cap
	buffer          time.Duration // the longest that a packet waits for the cap before it is dropped, if three are ahead
}

type transit struct {
	at     time.Duration
	packet []byte
}

// An end is a link with a game on top, which checks everything that it is told.
type end struct {
	*Link
	sim     *sim
	peer    *end
	weather weather // of what this end sends
	freeAt  time.Duration
	coming  []transit // by time of arrival

	deaf bool
	owed [streams][][]byte // sent by the peer and not yet read

	perTick, pending int                      // bytes of cargo
	unsettled        map[uint64]time.Duration // when each was packed
	unpacked         map[uint64]bool
	delays           []time.Duration // of the cargo that has arrived
}

// A sim is two ends on a virtual clock.
type sim struct {
	t      failer
	rng    *rand.Rand
	now    time.Duration
	tickAt time.Duration
	a, b   *end
}

func newSim(t failer, seed uint64, w weather) *sim {
	s := &sim{t: t, rng: rand.New(rand.NewPCG(seed, 0))}
	for _, e := range []**end{&s.a, &s.b} {
		*e = &end{sim: s, weather: w, unsettled: map[uint64]time.Duration{}, unpacked: map[uint64]bool{}}
		(*e).Link = New(0, *e, Options{AckDelay: tick, PeerAckDelay: tick, Stamps: e == &s.a})
	}
	s.a.peer, s.b.peer = s.b, s.a
	return s
}

func (s *sim) setWeather(w weather) { s.a.weather, s.b.weather = w, w }

func (s *sim) run(d time.Duration) { s.runUntil(d, func() bool { return false }) }

// runUntil returns how long it took for done to hold, or limit.
func (s *sim) runUntil(limit time.Duration, done func() bool) time.Duration {
	start := s.now
	for {
		if s.now >= s.tickAt {
			s.tickAt = s.now + tick
			s.a.tick()
			s.b.tick()
		}
		s.a.step()
		s.b.step()
		if done() || s.now == start+limit {
			return s.now - start
		}
		s.now = max(s.now, min(start+limit, s.tickAt, s.a.wakeAt(), s.b.wakeAt()))
	}
}

// drain runs until every message has been read and acknowledged, and returns how long that took.
func (s *sim) drain(limit time.Duration) time.Duration {
	s.t.Helper()
	done := func() bool { return s.a.idle() && s.b.idle() }
	took := s.runUntil(limit, done)
	if !done() {
		s.t.Fatalf("after %v, %d and %d bytes of events are still queued, at rates of %.0f and %.0f",
			limit, s.a.Queued(Events), s.b.Queued(Events), s.a.pace.rate, s.b.pace.rate)
	}
	return took
}

func (e *end) idle() bool {
	return e.Drained() && len(e.owed[Control])+len(e.owed[Events])+len(e.owed[Bulk]) == 0
}

func (e *end) wakeAt() time.Duration {
	if len(e.coming) > 0 {
		return min(e.Deadline(), e.coming[0].at)
	}
	return e.Deadline()
}

func (e *end) tick() {
	allowed := e.Allowance(e.sim.now, tick)
	if e.pending = min(e.perTick, allowed); e.perTick > allowed {
		e.WantMore()
	}
}

// send queues a message of n bytes that differs from its neighbours, and from itself shifted.
func (e *end) send(s Stream, n int) bool {
	msg := make([]byte, 0, n+8)
	for len(msg) < n {
		msg = binary.BigEndian.AppendUint64(msg, e.sim.rng.Uint64())
	}
	if !e.Send(s, msg[:n]) {
		return false
	}
	e.peer.owed[s] = append(e.peer.owed[s], msg[:n])
	return true
}

func (e *end) step() {
	t, now := e.sim.t, e.sim.now
	for ; len(e.coming) > 0 && e.coming[0].at <= now; e.coming = e.coming[1:] {
		if err := e.Receive(now, e.coming[0].packet); err != nil && !errors.Is(err, ErrDuplicate) {
			t.Fatalf("at %v, a packet was refused: %v", now, err)
		}
	}
	for s := range streams {
		for ; !e.deaf && e.Peek(s) != nil; e.owed[s] = e.owed[s][1:] {
			if len(e.owed[s]) == 0 || !bytes.Equal(e.Peek(s), e.owed[s][0]) {
				t.Fatalf("at %v, stream %d gave a message that was not the next one sent", now, s)
			}
			e.Pop(s)
		}
		if e.Delivered(s) > e.peer.Received(s) {
			t.Fatalf("at %v, %d messages count as delivered and %d have arrived", now, e.Delivered(s), e.peer.Received(s))
		}
	}
	// Next is asked only when Deadline says so, as its callers do.
	for burst := 0; e.Deadline() <= now; burst++ {
		packet := e.Next(now, nil)
		if len(packet) > wire.MaxPacket || burst > 2000 || packet == nil && e.Deadline() <= now {
			t.Fatalf("at %v, packet %d of a burst has %d bytes and the deadline is %v", now, burst, len(packet), e.Deadline())
		}
		if packet != nil {
			e.transmit(packet)
		}
	}
}

func (e *end) transmit(packet []byte) {
	w, rng, leaves := e.weather, e.sim.rng, e.sim.now
	if w.rate > 0 {
		if wait := e.freeAt - leaves; wait > w.buffer && wait.Seconds()*w.rate > 3*wire.MaxPacket {
			return
		}
		e.freeAt = max(e.freeAt, leaves) + time.Duration(float64(len(packet)+packetOverhead)/w.rate*float64(time.Second))
		leaves = e.freeAt
	}
	for again := rng.Float64() >= w.loss; again; again = rng.Float64() < w.duplicate {
		at, coming := leaves+w.lag+time.Duration(rng.Int64N(int64(w.jitter)+1)), e.peer.coming
		i := sort.Search(len(coming), func(i int) bool { return coming[i].at > at })
		e.peer.coming = slices.Insert(coming, i, transit{at, packet})
	}
}

func (e *end) Pending() bool { return e.pending > 0 }

func (e *end) Pack(w *bits.Writer, seq uint64, limit int) {
	n := min(e.pending, (limit-w.Len())/8-14)
	w.Uint(seq, 48)
	w.Uint(uint64(e.sim.now), 48)
	w.Uint(uint64(n), 16)
	w.Raw(make([]byte, n))
	e.pending -= n
	if _, twice := e.unsettled[seq]; twice {
		e.sim.t.Fatalf("packet %d was packed twice", seq)
	}
	e.unsettled[seq] = e.sim.now
}

func (e *end) Unpack(r *bits.Reader, seq uint64) error {
	if packed := r.Uint(48); packed != seq || e.unpacked[seq] {
		e.sim.t.Fatalf("packet %d was unpacked as %d; before: %v", packed, seq, e.unpacked[seq])
	}
	e.unpacked[seq] = true
	e.delays = append(e.delays, e.sim.now-time.Duration(r.Uint(48)))
	r.Skip(8 * int(r.Uint(16)))
	return r.Err()
}

func (e *end) Settle(seq uint64, delivered bool) {
	if _, open := e.unsettled[seq]; !open || delivered && !e.peer.unpacked[seq] {
		e.sim.t.Fatalf("Settle(%d, %v): awaited %v, arrived %v", seq, delivered, open, e.peer.unpacked[seq])
	}
	delete(e.unsettled, seq)
}

// takeDelays returns how many packets of cargo have come since the last call, and the delay that nine in ten kept within.
func (e *end) takeDelays() (n int, usual time.Duration) {
	delays := e.delays
	if e.delays = nil; len(delays) == 0 {
		return 0, wire.Forever
	}
	slices.Sort(delays)
	return len(delays), delays[len(delays)*9/10]
}

// plainCargo is a fixed number of bytes whenever it is due, and allocates nothing.
type plainCargo struct {
	due       bool
	refuse    error
	delivered int
}

func (c *plainCargo) Pending() bool { return c.due }

func (c *plainCargo) Pack(w *bits.Writer, _ uint64, _ int) {
	w.Uint(0xcafe, 16)
	c.due = false
}

func (c *plainCargo) Unpack(r *bits.Reader, _ uint64) error {
	r.Skip(16)
	r.Fail(c.refuse)
	return r.Err()
}

func (c *plainCargo) Settle(_ uint64, delivered bool) {
	if delivered {
		c.delivered++
	}
}
