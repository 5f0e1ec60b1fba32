package bind

import (
	"slices"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/turn"
)

// A match is a member's latest. The simulation is the host's: its turns are
// notices, and only reading and writing it pause the Update.
type match struct {
	*turn.Follower
	seat  *turn.Seat
	rules *rules
}

func (r *room) startMatch(rules *rules, snapshot []byte) error {
	if err := r.core.Err(); err != nil {
		return err
	}
	if err := checkSnapshot(rules, snapshot); err != nil {
		return err
	}
	m := &match{rules: rules, seat: &turn.Seat{Room: r.core, Me: r.core.Self.ID}}
	if last := r.match; last != nil {
		m.seat = last.seat
	}
	if err := m.seat.CanStart(rules.Rules); err != nil {
		return err
	}
	m.Follower = m.seat.Follow(r.core.StayEpoch(), rules.Rules, &simulation{r, rules}, slices.Clone(snapshot))
	r.showMatch() // the last, which may have given way only now
	r.match, r.core.Lockstep = m, m
	return nil
}

func checkSnapshot(rules *rules, snapshot []byte) error {
	if len(snapshot) > turn.MaxSnapshot {
		return wire.Errorf(wire.ErrTooLarge, "the simulation of %q takes %d bytes, over the limit of %d MiB", rules.Name, len(snapshot), turn.MaxSnapshot>>20)
	}
	return nil
}

var errNoMatch = misuse("no match has been started")

func (r *room) readOrder(in *reader) *message {
	if r.match == nil {
		in.fail(errNoMatch)
		return nil
	}
	return pick(in, r.match.rules.orders, "order")
}

func (r *room) issue(order *message, data []byte) error {
	err := order.plan.lower(data, order.Event, &r.scratch)
	if err == nil {
		err = r.match.Issue(order.Event, r.scratch)
	}
	clear(r.scratch.Blobs)
	return err
}

func (r *room) setPaused(paused bool) error {
	if r.match == nil {
		return errNoMatch
	}
	return r.match.SetPaused(paused)
}

func (r *room) endMatch() error {
	if r.match == nil {
		return errNoMatch
	}
	return r.match.Finish()
}

func (r *room) newUnit() error {
	r.units++
	writeUnit(&r.state, r.core.UnitID(r.units))
	return nil
}

func (r *room) showMatch() {
	if m := r.match; m != nil {
		writeMatch(&r.state, m.Turn(), m.Fraction(), m.Paused(), m.Err())
	}
}

// Entered implements client.Lockstep, as do the Follower's methods.
func (m *match) Entered() {
	m.End(wire.Errorf(wire.ErrGone, "the match of %q is in a zone that this member has left", m.rules.Name))
}

// simulation is a match as its follower sees it.
type simulation struct {
	room  *room
	rules *rules
}

func (s *simulation) Load(number uint64, snapshot []byte, _ bool) error {
	noticeLoad(s.room, number, snapshot)
	_, err := s.room.pause()
	return err
}

type issuedOrder struct {
	Order int
	From  wire.MemberID
}

func (s *simulation) Run(number uint64, t *turn.Turn) error {
	w := &s.room.notices
	before := len(w.data)
	noticeTurn(s.room, number, t.Joined, t.Left)
	start := w.begin()
	err := t.Orders(s.rules.Rules, func(from wire.MemberID, order *schema.Event, v schema.Part) {
		m := s.rules.orderAt[order.Index]
		writeOrderInfo(w, &issuedOrder{m.number, from})
		w.value(m.plan, parts{v}, nil)
	})
	if w.finish(start); err != nil {
		w.data = w.data[:before]
	}
	return err
}

func (s *simulation) Check() (snapshot []byte, hash uint64, err error) {
	s.room.notice(tagSave)
	if snapshot, err = s.room.pause(); err != nil {
		return nil, 0, err
	}
	return snapshot, turn.Hash(snapshot), checkSnapshot(s.rules, snapshot)
}

func (s *simulation) Desync(d turn.Desync) {
	noticeDesync(s.room, d.Turn, d.Members, d.Good, d.Bad != nil, d.Bad)
}
