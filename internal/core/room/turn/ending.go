package turn

import (
	"slices"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A match that a player ends gives up its zone at once, so that the next can begin there. It is kept,
// and stored, for as long as one of its players may lack its last turns.

// nowhere is the zone of a match that has ended.
const nowhere = wire.NewEncounter

func (m *match) over() bool { return m.endedBy != 0 }

// finish ends a player's match, after turns for all the orders that have come. In a pause there are none.
func (ms *Matches) finish(by *player) {
	m := by.match
	if m.over() {
		return
	}
	for !m.paused && !m.full() && slices.ContainsFunc(m.players, (*player).waiting) {
		m.close()
	}
	ms.out.Store(m.overEntry(by.id))
	ms.retire(m, by.id)
	for _, p := range m.players {
		if p.listening() {
			m.bringUp(p)
		}
	}
}

// retire leaves a match with only what its players need to reach its last turn.
func (ms *Matches) retire(m *match, by wire.MemberID) {
	delete(ms.byZone, m.zone)
	m.zone, m.endedBy, m.checks, m.searches = nowhere, by, nil, nil
	m.players = slices.DeleteFunc(m.players, func(p *player) bool { return p.leaving })
	for _, p := range m.players {
		p.restart(p.block, p.taken)
		p.accused = nil
	}
}

// Finish asks the server to end the match for all, after the orders that have been issued.
func (f *Follower) Finish() error {
	f.ending = true
	return f.err
}

// owesEnd reports whether the server may have yet to hear that this member has ended its match, or the one before.
func (f *Follower) owesEnd() bool {
	return f.ending && f.endedBy == 0 || f.asking.snapshot != nil && f.asking.match != 0
}

func (f *Follower) errEnded(by wire.MemberID) error {
	return wire.Errorf(wire.ErrClosed, "member %d has ended the match of %q; the next start begins a new one", by, f.rules.Name)
}

// CanStart says why the member may not start a match just now, if it may not. One that has asked to end
// its last need not wait for that, once the server has said which match that is.
func (s *Seat) CanStart(rules *schema.Rules) error {
	if f := s.last; f != nil && f.err == nil && (!f.ending || f.asking.snapshot != nil) {
		return wire.Errorf(wire.ErrRefused, "a match of %q cannot start: this member is playing one of %q in this zone", rules.Name, f.rules.Name)
	}
	return nil
}

// giveWay stops the follower for the next, and returns the serial of the match that this must see ended, or 0.
func (f *Follower) giveWay() (ends uint64) {
	if f == nil || f.err != nil || !f.ending {
		return 0
	}
	f.flush()
	ends = f.asking.match
	f.End(f.errEnded(f.seat.Me))
	return ends
}
