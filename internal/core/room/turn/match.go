package turn

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// maxLate is how much lost time a match makes up. After a longer gap it goes on from where it was.
	maxLate = 250 * time.Millisecond

	// missedSnapshots is how many snapshots a match may go without before it waits for one.
	missedSnapshots = 10
)

// A match is a snapshot, the turns since, and the players.
type match struct {
	serial  uint64 // tells it from the room's other matches, past and present
	zone    wire.ZoneID
	rules   *schema.Rules
	out     Out
	players []*player // the longest-standing first
	paused  bool
	endedBy wire.MemberID

	base     state
	log      ring.Queue[[]byte] // the turns after base
	logBytes int

	next      time.Duration // when a turn closes
	favoured  int           // counts turns in which some player could have more than its share
	unchecked int           // the bytes of turns since the last check

	checks   []*check // by turn
	searches []*search
	donors   int // counts the requests for a good snapshot
}

// head is the last turn that has closed.
func (m *match) head() uint64 { return m.base.turn + uint64(m.log.Len()) }

func (m *match) snapshotInterval() uint64 { return max(snapshotTurns, turnsIn(snapshotEvery, m.rules)) }

func (m *match) full() bool {
	return m.logBytes >= maxLog || uint64(m.log.Len()) >= missedSnapshots*m.snapshotInterval()
}

// running reports whether turns close. A full log stops at a check, whose snapshot can empty it.
func (m *match) running() bool {
	return !m.paused && !m.over() && (!m.full() || m.unchecked > 0) && slices.ContainsFunc(m.players, (*player).listening)
}

// startClock puts turns on multiples of their length, so that they share packets with ticks.
func (m *match) startClock(now time.Duration) { m.next = now - now%m.rules.Turn + m.rules.Turn }

func (m *match) advance(now time.Duration) {
	if now < m.next {
		return
	}
	if now-m.next > maxLate {
		m.next = now - now%m.rules.Turn
	}
	for ; m.next <= now; m.next += m.rules.Turn {
		if m.running() {
			m.close()
		}
	}
	m.judge(now)
}

func (m *match) receive(now time.Duration, p *player, kind byte, r *bits.Reader) {
	switch kind {
	case msgOrders:
		if b := readBatch(r, m.rules); r.Err() == nil {
			r.Fail(p.enqueue(b))
		}
	case msgPause:
		if paused := r.Bool(); r.Err() == nil {
			m.setPaused(now, p, paused)
		}
	case msgHash:
		if rep := readReport(r); r.Err() == nil {
			m.hear(now, p, rep)
		}
	case msgSnapshot:
		if s := readState(r); r.Err() == nil {
			m.supplied(now, p, s)
		}
	case msgKeep:
		p.keeping = true
		m.keep(p)
	case msgStop:
		p.unfollow()
	}
}

// keep answers msgKeep, if that is owed. Only a player whose arrival is in a turn outlasts its stay,
// so the answer waits for that turn, unless a pause would hold the member in the zone.
func (m *match) keep(p *player) {
	if !p.keeping || !p.joined && !m.paused {
		return
	}
	if p.joined {
		for _, entry := range p.orderEntries(p.stored, p.next()) {
			m.out.Store(entry)
		}
		p.stored = p.next()
	}
	p.keeping = false
	m.out.Send(p.id, numbered(msgKept, p.next()))
}

// follow starts a player's stream afresh. Its process sends again whatever orders are in no turn.
// Those that have come stay queued, since a move may overtake the second copy.
func (m *match) follow(now time.Duration, p *player, block uint32, f follow) {
	if !m.running() {
		m.startClock(now)
	}
	if p.block != block || p.taken < f.first {
		if p.restart(block, f.first); p.joined {
			m.out.Store(p.entry())
		}
	}
	p.unfollow()
	p.following, p.active, p.request, p.loads = true, true, f.request, 0
	if f.snapshot == nil && f.have >= m.base.turn && f.have <= m.head() {
		m.serve(p, state{turn: f.have}, false)
	} else {
		m.serve(p, m.base, false)
	}
}

// serve sends a player the match from s on.
func (m *match) serve(p *player, s state, repair bool) {
	if s.snapshot != nil {
		p.loads, p.since = p.loads+1, s.turn
	}
	p.sent = s.turn
	m.out.Send(p.id, serve{p.request, m.serial, s.turn, m.head(), p.taken, p.joined, m.paused, repair, s.snapshot}.marshal())
	m.bringUp(p)
}

// bringUp sends a player the turns that it lacks, or a snapshot if they are gone.
func (m *match) bringUp(p *player) {
	if p.sent < m.base.turn {
		m.serve(p, m.base, false)
	}
	for ; p.sent < m.head(); p.sent++ {
		m.out.Send(p.id, *m.log.At(int(p.sent - m.base.turn)))
	}
	if m.over() {
		m.out.Send(p.id, numbered(msgEnded, uint64(m.endedBy)))
	}
}

func (m *match) setPaused(now time.Duration, by *player, paused bool) {
	changed := m.paused != paused
	if changed {
		m.paused = paused
		m.startClock(now)
		m.out.Store(m.pauseEntry())
	}
	for _, p := range m.players {
		if p == by || changed && p.following {
			m.out.Send(p.id, flagged(msgPaused, paused, p == by))
		}
		m.keep(p)
	}
}

// close makes the next turn, stores it and sends it.
func (m *match) close() {
	var t Turn
	var orders bits.Writer
	m.gather(&t, &orders)
	m.callRoll(&t)
	t.Check = (m.head()+1)%turnsIn(checkEvery, m.rules) == 0 || m.full() || m.unchecked+len(orders.Data()) >= snapshotBytes
	msg := t.marshal(&orders)
	m.append(msg, t.Check)
	m.out.Store(m.turnEntry(entryTurn, msg))
	for _, p := range m.players {
		if p.listening() {
			m.bringUp(p)
		}
		m.keep(p)
	}
}

// gather takes a turn's orders. Players who have some split one share evenly, so
// that a burst delays nobody else. Of those with more, one in rotation gets a
// further share, or one batch however heavy.
func (m *match) gather(t *Turn, orders *bits.Writer) {
	var senders []*player
	for _, p := range m.players {
		if p.joined && p.queue.Len() > 0 {
			senders = append(senders, p)
		}
	}
	batches := make([]int, len(senders))
	var bursting []int
	for i, p := range senders {
		if batches[i] = p.fit(0, share/len(senders)); batches[i] < p.queue.Len() {
			bursting = append(bursting, i)
		}
	}
	if len(bursting) > 0 {
		i := bursting[m.favoured%len(bursting)]
		batches[i] = max(senders[i].fit(batches[i], share), batches[i]+1)
		m.favoured++
	}
	for i, p := range senders {
		g := group{from: p.id}
		for range batches[i] {
			b := p.take()
			orders.Append(&b.orders)
			g.count += b.count
		}
		if g.count > 0 {
			t.groups = append(t.groups, g)
		}
	}
}

// callRoll puts arrivals and departures in a turn. A member who has come back
// joins in a later turn than the one that it leaves in.
func (m *match) callRoll(t *Turn) {
	var leaving []wire.MemberID
	for _, p := range m.players {
		switch {
		case p.leaving:
			if leaving = append(leaving, p.id); p.queue.Len() == 0 {
				t.Left = append(t.Left, p.id)
			}
		case !p.joined && !slices.Contains(leaving, p.id):
			p.joined, t.Joined = true, append(t.Joined, p.id)
			m.out.Store(p.entry())
		}
	}
	m.dismiss(t.Left)
}

// dismiss removes the players whose departure a turn holds.
func (m *match) dismiss(left []wire.MemberID) {
	m.players = slices.DeleteFunc(m.players, func(p *player) bool { return p.leaving && slices.Contains(left, p.id) })
}

func (m *match) remove(p *player) {
	m.players = slices.DeleteFunc(m.players, func(other *player) bool { return other == p })
}

// append adds a turn to the log.
func (m *match) append(msg []byte, checked bool) {
	m.log.Push(msg)
	m.logBytes += len(msg)
	if m.unchecked += len(msg); checked {
		m.checks, m.unchecked = append(m.checks, &check{turn: m.head()}), 0
	}
}

// rebase drops the turns that a newer snapshot stands for.
func (m *match) rebase(s state) {
	for range s.turn - m.base.turn {
		m.logBytes -= len(m.log.Pop())
	}
	m.base = s
	before, _ := m.findCheck(s.turn)
	m.checks = slices.Delete(m.checks, 0, max(0, before-keptChecks))
}
