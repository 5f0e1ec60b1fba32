package bind

import (
	"cmp"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/turn"
)

// A match is a member's latest. The simulation is the host's: its turns are
// notices, and only reading and writing it pause the Update.
type match struct {
	*turn.Follower
	room  *room
	seat  *turn.Seat
	rules *rules
}

func (r *room) startMatch(in *reader) error {
	rules, snapshot := pick(in, r.game.rules, "rules"), append([]byte{}, in.bytes()...)
	if err := cmp.Or(in.end(), r.core.Err()); err != nil {
		return err
	}
	if err := checkSnapshot(rules, snapshot); err != nil {
		return err
	}
	m := &match{room: r, rules: rules, seat: &turn.Seat{Room: r.core, Me: r.core.Self.ID}}
	if last := r.match; last != nil {
		if m.seat = last.seat; last.Err() == nil {
			return wire.Errorf(wire.ErrRefused, "a match of %q cannot start: this member is playing one of %q in this zone", rules.Name, last.rules.Name)
		}
	}
	m.Follower = m.seat.Follow(r.core.StayEpoch(), rules.Rules, (*simulation)(m), snapshot)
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

func (r *room) issue(in *reader) error {
	if r.match == nil {
		return errNoMatch
	}
	order, data := pick(in, r.match.rules.orders, "order"), in.bytes()
	if err := in.end(); err != nil {
		return err
	}
	defer func() { clear(r.scratch.Blobs) }()
	if err := order.plan.lower(data, order.Event, &r.scratch); err != nil {
		return err
	}
	return r.match.Issue(order.Event, r.scratch)
}

func (r *room) pauseMatch(in *reader) error {
	switch paused := in.bool(); {
	case in.end() != nil:
		return in.err
	case r.match == nil:
		return errNoMatch
	default:
		return r.match.SetPaused(paused)
	}
}

func (r *room) newID(in *reader) error {
	r.units++
	r.state.tag(tagUnit)
	r.state.u64(r.core.UnitID(r.units))
	return in.end()
}

func (r *room) showMatch() {
	if m, w := r.match, &r.state; m != nil {
		w.tag(tagMatch)
		w.u64(m.Turn())
		w.f64(m.Fraction())
		w.bool(m.Paused())
		w.outcome(m.Err())
	}
}

// Entered implements client.Lockstep, as do the Follower's methods.
func (m *match) Entered() {
	m.End(wire.Errorf(wire.ErrGone, "the match of %q is in a zone that this member has left", m.rules.Name))
}

// simulation is a match as its follower sees it.
type simulation match

func (s *simulation) Load(number uint64, snapshot []byte, _ bool) error {
	w := s.room.notice(tagLoad)
	w.u64(number)
	w.bytes(snapshot)
	_, err := s.room.pause()
	return err
}

func (s *simulation) Run(number uint64, t *turn.Turn) error {
	before := len(s.room.notices.data)
	w := s.room.notice(tagTurn)
	w.u64(number)
	w.members(t.Joined)
	w.members(t.Left)
	start := w.begin()
	err := t.Orders(s.rules.Rules, func(from wire.MemberID, order *schema.Event, v schema.Part) {
		m := s.rules.orderAt[order.Index]
		w.count(m.number)
		w.u32(uint32(from))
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
	w := s.room.notice(tagDesync)
	w.u64(d.Turn)
	w.members(d.Members)
	w.bytes(d.Good)
	w.bool(d.Bad != nil)
	w.bytes(d.Bad)
}
