package turn

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// askTimeout is how long one member has to supply a snapshot before the next is
	// asked. An answer that comes later is still used.
	askTimeout = 3 * time.Second

	// maxSearches bounds the snapshots that a match holds. A member whose desync
	// finds no room is caught again by its next hash.
	maxSearches = 4

	// retell spares healthy members two snapshots a second from one that keeps going wrong.
	retell = 10 * time.Second
)

// A search is for the majority's snapshot of a check, to shorten the log or to
// repair the players who are accused by it.
type search struct {
	check *check

	good     []byte
	donor    *player // who has been asked for it
	donorDue time.Duration

	bad        []byte
	culprit    *player // who has been asked for it, until it answers
	culpritDue time.Duration
}

func (m *match) repairing() bool {
	return len(m.searches) > 0 && slices.ContainsFunc(m.players, func(p *player) bool { return p.accused != nil })
}

func (m *match) searchFor(turn uint64) *search {
	if i := slices.IndexFunc(m.searches, func(s *search) bool { return s.check.turn == turn }); i >= 0 {
		return m.searches[i]
	}
	return nil
}

// accuse has a player repaired whose hash for c is wrong. Its later hashes no longer count.
func (m *match) accuse(now time.Duration, p *player, c *check) {
	for _, other := range m.checks {
		if !other.decided {
			delete(other.votes, p)
		}
	}
	if !p.following || p.accused != nil {
		return
	}
	s := m.searchFor(c.turn)
	if s == nil {
		if len(m.searches) == maxSearches {
			return
		}
		s = &search{check: c}
		m.searches = append(m.searches, s)
	}
	if p.accused = s; s.bad == nil && s.culprit == nil {
		s.culprit, s.culpritDue = p, now+askTimeout
		m.ask(p, c)
	}
}

func (m *match) ask(p *player, c *check) {
	p.owes++
	m.out.Send(p.id, state{turn: c.turn}.marshal(msgAsk))
}

// renewBase searches for the newest snapshot that is agreed on, if the log is long enough.
func (m *match) renewBase(now time.Duration) {
	if len(m.searches) > 0 {
		return
	}
	for _, c := range slices.Backward(m.checks) {
		if c.turn <= m.base.turn || c.turn < m.base.turn+m.snapshotInterval() && m.logBytes < snapshotBytes {
			return
		}
		if c.decided {
			if s := (&search{check: c}); m.askDonor(now, s) {
				m.searches = append(m.searches, s)
			}
			return
		}
	}
}

// askDonor asks another player whose hash was right. Players take turns at it.
func (m *match) askDonor(now time.Duration, s *search) bool {
	c := s.check
	m.donors++
	for i := range m.players {
		p := m.players[(m.donors+i)%len(m.players)]
		if v, voted := c.votes[p]; voted && v.hash == c.verdict && !v.asked && p.listening() && p.owes == 0 {
			c.votes[p] = vote{v.hash, true}
			s.donor, s.donorDue = p, now+askTimeout
			m.ask(p, c)
			return true
		}
	}
	return false
}

// supplied takes a player's answer. A snapshot is good only if it has the verdict's hash.
func (m *match) supplied(now time.Duration, p *player, got state) {
	i, ok := m.findCheck(got.turn)
	if p.owes == 0 {
		return
	}
	if p.owes--; !ok || !m.checks[i].decided {
		return
	}
	good := got.snapshot != nil && Hash(got.snapshot) == m.checks[i].verdict
	if good && got.turn > m.base.turn {
		m.rebase(got)
		m.out.Store(m.baseEntry())
	}
	s := m.searchFor(got.turn)
	if s == nil {
		return
	}
	if good {
		s.good = got.snapshot
	}
	switch p {
	case s.donor:
		s.donor = nil
	case s.culprit:
		s.culprit, s.bad = nil, got.snapshot
	}
	m.pursue(now)
}

// pursue moves each search on, and ends those that have succeeded or have nobody left to ask.
func (m *match) pursue(now time.Duration) {
	m.searches = slices.DeleteFunc(m.searches, func(s *search) bool {
		if s.check.turn == m.base.turn {
			s.good = m.base.snapshot
		}
		switch {
		case s.good == nil && (s.donor != nil && s.donor.listening() && now < s.donorDue || m.askDonor(now, s)):
			return false
		case s.good != nil && s.culprit != nil && s.culprit.accused == s && now < s.culpritDue:
			return false
		}
		m.conclude(now, s)
		return true
	})
}

// conclude reports a search's desync and repairs those at fault. Without a good
// snapshot it lets them go, to be caught by a hash for a turn that others still hold.
func (m *match) conclude(now time.Duration, s *search) {
	var culprits []*player
	for _, p := range m.players {
		if p.accused == s {
			p.accused, culprits = nil, append(culprits, p)
		}
	}
	if s.good == nil || len(culprits) == 0 {
		return
	}
	ids, news := make([]wire.MemberID, len(culprits)), false
	for i, p := range culprits {
		if ids[i] = p.id; now >= p.quietUntil {
			p.quietUntil, news = now+retell, true
		}
	}
	good := state{s.check.turn, s.good}.marshal(msgGood)
	desync := Desync{Turn: s.check.turn, Members: ids, Bad: s.bad}.marshal()
	for _, p := range m.players {
		if news && p.listening() || slices.Contains(culprits, p) {
			m.out.Send(p.id, good)
			m.out.Send(p.id, desync)
		}
	}
	for _, p := range culprits {
		m.serve(p, m.base, true)
	}
}
