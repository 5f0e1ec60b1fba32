package member

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A ledgerCopy is the room's ledger, as far as this member has followed it.
type ledgerCopy struct {
	seat *seat

	ledger.State
	self   *ledger.Member // nil until the ledger has come
	reigns ledger.Reigns
	// subjects have come to a trusted master ahead of their members.
	subjects map[wire.MemberID]string
}

// replace takes the whole ledger, with which every link to the server begins.
func (l *ledgerCopy) replace(msg []byte) error {
	state, err := ledger.ParseState(msg)
	switch {
	case err != nil:
		return err
	case state.Member(l.seat.id) == nil:
		return fmt.Errorf("it has no member %d", l.seat.id)
	case state.Epoch() < l.Epoch():
		return fmt.Errorf("it has gone back from record %d to %d, as when a backup is restored; join again", l.Epoch(), state.Epoch())
	}
	for _, m := range state.Members() {
		m.Subject = l.subjects[m.ID]
	}
	l.State, l.self, l.subjects = state, state.Member(l.seat.id), nil
	return nil
}

// apply takes the next record, and returns the member that it is about.
func (l *ledgerCopy) apply(now time.Duration, record ledger.Record) (member *ledger.Member, err error) {
	if l.self == nil || record.Op >= ledger.Restored || record.Member.ID == l.seat.id && record.Op == ledger.Left {
		return nil, errors.New("it has a record that is not for this member")
	}
	record.Member.Subject, l.subjects = l.subjects[record.Member.ID], nil
	l.reigns.Watch(now, &l.State, record, func() { member, err = l.Apply(record) })
	l.self = l.Member(l.seat.id)
	return member, err
}

func (l *ledgerCopy) expect(id wire.MemberID, subject string) {
	if l.subjects == nil {
		l.subjects = map[wire.MemberID]string{}
	}
	l.subjects[id] = subject
}

// judgeMaster rules on a member's claim to have been a zone's master since an epoch.
func (l *ledgerCopy) judgeMaster(now time.Duration, zone wire.ZoneID, id wire.MemberID, since wire.Epoch) ledger.Verdict {
	return l.reigns.Judge(now, &l.State, zone, id, since)
}

// readLedger follows the differences between a whole ledger and the last.
func (m *Member) readLedger(now time.Duration, msg []byte) error {
	old := m.ledger.State
	if err := m.ledger.replace(msg); err != nil {
		return err
	}
	m.ledger.reigns.Compare(now, &old, &m.ledger.State)
	if m.zone.here == nil {
		m.zone.begin(now)
		return nil
	}
	m.follow(now, old.Member(m.seat.id), m.ledger.self)
	for _, was := range old.Members() {
		if is := m.ledger.Member(was.ID); is == nil || is.Since != was.Since {
			m.follow(now, was, nil)
		}
	}
	for _, is := range m.ledger.Members() {
		if was := old.Member(is.ID); was == nil || was.Since != is.Since {
			m.follow(now, nil, is)
		} else if is != m.ledger.self {
			m.follow(now, was, is)
		}
	}
	m.news.recountMembers()
	return nil
}

func (m *Member) readRecord(now time.Duration, msg []byte) error {
	record, err := ledger.ParseRecord(msg)
	if err != nil {
		return err
	}
	id, op := record.Member.ID, record.Op
	was := m.ledger.Member(id)
	// Forming or ending a party changes members other than the record's.
	var before []*ledger.Member
	if op == ledger.Partied || op == ledger.Left && was != nil && was.Party != 0 {
		before = slices.Clone(m.ledger.Members())
	}
	member, err := m.ledger.apply(now, record)
	if err != nil {
		return err
	}
	m.follow(now, was, m.ledger.Member(id))

	if op == ledger.Rejoined && was.Away {
		op = ledger.Back
	}
	if op != ledger.Moved || id != m.seat.id { // the game is told of its own move when it has the new zone
		m.news.notify(Notice{member, op, m.links.server.behind})
	}
	for _, old := range before {
		if is := m.ledger.Member(old.ID); is != nil && is != old && old.ID != id {
			m.news.notify(Notice{is, ledger.Partied, m.links.server.behind})
		}
	}
	return nil
}

// follow acts on a change in a member, who is nil while it has no seat.
func (m *Member) follow(now time.Duration, was, is *ledger.Member) {
	newHolder := was == nil || is == nil || is.Block != was.Block
	if is == nil && !was.Away { // what went with a lost member may have run, and nobody can say
		m.commands.holderLeft(was.ID)
	} else if is != nil && was != nil && !was.Active() && is.Active() {
		m.commands.holderReturned(is.ID)
	}
	if was != nil && (is == nil || is.Zone != was.Zone) {
		delete(m.tending.limits, was.ID)
	}
	switch {
	case is == nil:
		m.part(now, was.ID)
		return
	case newHolder:
		m.meet(now, is)
	case is.ID == m.seat.id && is.Epoch != was.Epoch:
		m.zone.moved(now)
	}
	if r := m.links.peer(is.ID); r != nil && was != nil {
		r.member = is
		m.zone.peerChanged(now, r, was)
		if was.Away && !is.Away {
			r.Link.Hail(now)
		}
	}
}

// meet starts the link to another member of a mesh.
func (m *Member) meet(now time.Duration, other *ledger.Member) {
	if !m.seat.joined || !m.seat.shape.hasPeers() || other.ID == m.seat.id {
		return
	}
	m.part(now, other.ID) // its seat may have had another holder
	r := m.links.add(now, other.ID)
	r.member = other
	m.zone.serve(now, r)
	r.sayHere(m.zone.here.epoch)
}

// part ends the link to a member who has left a mesh, and has its entities swept.
// A hub despawns them itself, with their last state.
func (m *Member) part(now time.Duration, id wire.MemberID) {
	if m.seat.shape.hasPeers() {
		lostEvents := m.links.remove(now, id)
		m.zone.sweepDue, m.events.gap = true, m.events.gap || lostEvents
	}
}
