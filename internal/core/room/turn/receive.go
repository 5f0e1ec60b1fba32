package turn

import (
	"errors"
	"slices"

	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Receive takes a message from the server, which it does not keep. It calls nothing of the simulation's.
func (f *Follower) Receive(msg []byte) {
	kind, r := open(msg)
	switch {
	case f.err != nil:
	case kind == msgServe:
		if s := readServe(r); r.Err() == nil && s.request == f.asking.request {
			r.Fail(f.takeServe(s))
		}
	case kind == msgRefused:
		if no := readRefusal(r); r.Err() == nil && no.request == f.asking.request {
			f.End(no.err(f.rules))
		}
	case !f.served: // the rest of an earlier stream
	case kind == msgTurn:
		f.fail(f.takeTurn(slices.Clone(msg)))
	case kind == msgPaused:
		if f.paused = r.Bool(); r.Bool() {
			f.pauses--
		}
	case kind == msgEnded:
		f.endedBy = wire.MemberID(readNumber(r))
	case kind == msgKept:
		f.outbox.kept = min(readNumber(r), f.outbox.next)
	case kind == msgAsk:
		f.unsent.Push(f.held(readState(r).turn).marshal(msgSnapshot))
	case kind == msgGood:
		f.good = readState(r).snapshot
	case kind == msgDesync:
		d := readDesync(r)
		f.wrong = slices.Contains(d.Members, f.seat.Me)
		if own := f.held(d.Turn).snapshot; own != nil && f.wrong {
			d.Bad = slices.Clone(own)
		}
		d.Good, f.good = f.good, nil
		f.desyncs = append(f.desyncs, d)
	}
	f.fail(malformed("the server's message about a match", r))
}

func (no refusal) err(rules *schema.Rules) error {
	if no.rules == "" {
		return wire.Errorf(wire.ErrClosed, "this match of %q is over, and the server no longer has it", rules.Name)
	}
	return wire.Errorf(wire.ErrRefused, "a match of %q cannot start: this zone has one of %q", rules.Name, no.rules)
}

func (f *Follower) takeServe(s serve) error {
	if s.snapshot != nil {
		f.loads++
		s.repair = s.repair || f.load != nil && f.load.repair
		f.load, f.waiting, f.received = &s, ring.Queue[arrival]{}, s.after
	} else if f.asking.snapshot != nil || s.after != f.received {
		return errors.New("it skips turns")
	}
	f.asking.snapshot, f.served, f.head, f.joined, f.paused = nil, true, s.head, s.joined, s.paused
	f.asking.match, f.wrong = s.match, false
	f.outbox.confirm(s.taken)
	return nil
}

func (f *Follower) takeTurn(msg []byte) error {
	t, err := Parse(msg)
	if err != nil {
		return err
	}
	f.received++
	f.waiting.Push(arrival{t, notYet})
	if f.received <= f.head {
		return nil
	}
	for _, g := range t.groups {
		if g.from == f.seat.Me && f.joined {
			f.outbox.confirm(f.outbox.taken + g.count)
		}
	}
	f.joined = f.joined || slices.Contains(t.Joined, f.seat.Me)
	return nil
}
