package member

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/room/ledger"
)

// readLedger takes the whole ledger, with which every link to the server begins.
func (m *Member) readLedger(now time.Duration, msg []byte) error {
	state, err := ledger.ParseState(msg)
	if err != nil {
		return err
	}
	old, self := m.ledger, state.Member(m.id)
	if self == nil {
		return fmt.Errorf("it has no member %d", m.id)
	}
	if state.Epoch() < old.Epoch() {
		return fmt.Errorf("it has gone back from record %d to %d, as when a backup is restored; join again", old.Epoch(), state.Epoch())
	}
	if m.ledger, m.self = state, self; m.here == nil {
		m.here = newStay(self)
		m.here.keeper, _ = state.Zone(self.Zone)
		return nil
	}
	m.follow(now, old.Member(m.id), self)
	for _, was := range old.Members() {
		if is := state.Member(was.ID); is == nil || is.Since != was.Since {
			m.follow(now, was, nil)
		}
	}
	for _, is := range state.Members() {
		if was := old.Member(is.ID); was == nil || was.Since != is.Since {
			m.follow(now, nil, is)
		} else if is != self {
			m.follow(now, was, is)
		}
	}
	m.notices, m.recount = nil, true
	return nil
}

func (m *Member) readRecord(now time.Duration, msg []byte) error {
	record, err := ledger.ParseRecord(msg)
	if err != nil {
		return err
	}
	id := record.Member.ID
	was := m.ledger.Member(id)
	if m.self == nil || record.Op == ledger.Restored || id == m.id && record.Op == ledger.Left {
		return errors.New("it has a record that is not for this member")
	}
	// Forming or ending a party changes members other than the record's.
	var before []*ledger.Member
	if record.Op == ledger.Partied || record.Op == ledger.Left && was != nil && was.Party != 0 {
		before = slices.Clone(m.ledger.Members())
	}
	var member *ledger.Member
	m.reigns.Watch(now, &m.ledger, record, func() { member, err = m.ledger.Apply(record) })
	if err != nil {
		return err
	}
	m.self = m.ledger.Member(m.id)
	m.follow(now, was, m.ledger.Member(id))

	notice := Notice{Member: member, Op: record.Op, CatchingUp: m.server.behind}
	if record.Op == ledger.Rejoined && was.Away {
		notice.Op = ledger.Back
	}
	if record.Op != ledger.Moved || id != m.id { // the game is told of its own move when it has the new zone
		m.notify(notice)
	}
	for _, old := range before {
		if is := m.ledger.Member(old.ID); is != nil && is != old && old.ID != id {
			m.notify(Notice{Member: is, Op: ledger.Partied, CatchingUp: m.server.behind})
		}
	}
	return nil
}

// follow acts on a change in a member, who is nil while it has no seat.
func (m *Member) follow(now time.Duration, was, is *ledger.Member) {
	if was != nil && (is == nil || is.Block != was.Block) && m.sent.Len() > 0 {
		m.leavers = append(m.leavers, was.ID)
	}
	switch {
	case is == nil:
		m.part(now, was.ID)
		return
	case was == nil || is.Block != was.Block:
		m.meet(now, is)
	case is.ID == m.id && is.Epoch != was.Epoch:
		m.moved(now, is)
	}
	r := m.remote(is.ID)
	if r == nil || was == nil {
		return
	}
	if r.member = is; is.Epoch != was.Epoch {
		m.sweep = true
		m.expectDeeds(r, now+ownership.Patience)
		if is.Block == was.Block {
			m.serve(now, r)
		}
	}
	if was.Away && !is.Away {
		r.Link.Hail(now)
		m.seeAll(now, r)
	} else if is.Away && !was.Away {
		m.expectDeeds(r, now)
	}
}

// expectDeeds notes when the server will have handed on those of a member's entities that it knows.
func (m *Member) expectDeeds(r *remote, by time.Duration) {
	for _, e := range m.here.entities {
		if e.Owner == r.id {
			e.probe = 0
		}
	}
	r.orphansAt, m.sweepAt, m.sweepKept = by, min(m.sweepAt, by), false
}
