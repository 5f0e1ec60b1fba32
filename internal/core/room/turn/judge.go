package turn

import (
	"cmp"
	"slices"
	"time"
)

const (
	// patience is how long a verdict waits for hashes that could change it.
	// It outlasts the 2 s after which a silent member is no longer expected.
	patience = 3 * time.Second

	// farBehind is how far short of the server's snapshot a member must be for
	// reading that to be better than running the turns that it has.
	farBehind = 10 * time.Second
)

// A check is a turn after which members compare hashes.
type check struct {
	turn  uint64
	votes map[*player]vote
	due   time.Duration // when the votes so far decide it

	decided bool
	verdict uint64 // the right hash
}

type vote struct {
	hash  uint64
	asked bool // for the snapshot behind it
}

func (c *check) open() bool { return !c.decided && len(c.votes) > 0 }

func (m *match) findCheck(turn uint64) (index int, found bool) {
	return slices.BinarySearchFunc(m.checks, turn, func(c *check, turn uint64) int { return cmp.Compare(c.turn, turn) })
}

// hear takes a player's hash, whichever turn it is for and however late.
func (m *match) hear(now time.Duration, p *player, r report) {
	if r.loads != p.loads || p.accused != nil {
		return
	}
	if i, ok := m.findCheck(r.turn); ok {
		c := m.checks[i]
		if len(c.votes) == 0 {
			c.votes, c.due = map[*player]vote{}, now+patience
		}
		if c.votes[p] = (vote{hash: r.hash}); c.decided && r.hash != c.verdict {
			m.accuse(now, p, c)
		}
	}
	if p.accused == nil && r.turn+turnsIn(farBehind, m.rules) < m.base.turn {
		m.serve(p, m.base, false)
	}
}

// judging reports whether judge has work to come.
func (m *match) judging() bool {
	return len(m.searches) > 0 || slices.ContainsFunc(m.checks, (*check).open) ||
		m.full() && !m.over() && slices.ContainsFunc(m.players, (*player).listening)
}

// judge gives the verdicts that are ready, and sees to the snapshots that are needed.
func (m *match) judge(now time.Duration) {
	for _, c := range m.checks {
		if !c.open() || !m.decide(now, c) {
			continue
		}
		for _, p := range m.players {
			if v, voted := c.votes[p]; voted && v.hash != c.verdict {
				m.accuse(now, p, c)
			}
		}
	}
	m.renewBase(now)
	m.pursue(now)
}

// decide gives c the hash that most players have, once no hash that is still
// expected could change that, or patience has run out. Of hashes that tie, the
// longest-standing player's wins.
func (m *match) decide(now time.Duration, c *check) bool {
	tally, expected := map[uint64]int{}, 0
	for _, p := range m.players {
		if v, voted := c.votes[p]; voted {
			tally[v.hash]++
		} else if p.active && p.accused == nil && p.since < c.turn {
			expected++
		}
	}
	most, voters := 0, 0
	for _, p := range m.players {
		if v, voted := c.votes[p]; voted {
			if voters++; tally[v.hash] > most {
				c.verdict, most = v.hash, tally[v.hash]
			}
		}
	}
	if voters == 0 {
		c.votes = nil // they have all left
		return false
	}
	c.decided = expected == 0 || 2*most > voters+expected || now >= c.due
	return c.decided
}
