package client

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A request is two reliable events that share a number. The asker keeps it until it ends, which is once. questions.go has the receiver's side.

const (
	// answerWithin is long enough for a person to answer a dialog, or for a member to be back from a cut.
	answerWithin = time.Minute
	// doubtFor is how long an answer is still waited for, once it or its question may have been lost.
	doubtFor = 5 * time.Second
	// reviewEvery is how often the requests are looked over when nothing has happened to any member.
	reviewEvery = 100 * time.Millisecond
	maxAsks     = 1 << 16
)

// An Answered is given a request's answer, which is good until it returns, or why there is none.
type Answered func(answer schema.Part, err error)

type ask struct {
	number   uint64
	question *schema.Event
	done     Answered // nil once it has been called
	until    time.Duration
	// to is its receiver, and holder that one's process. It is 0 while the request waits for a master.
	// For a command it is the owner at the time, if that was known, and anyone may answer.
	to     wire.MemberID
	holder wire.Holder
	entity wire.EntityID

	doubted bool
	failed  error
}

// asks holds the game's requests until they end.
type asks struct {
	open       map[uint64]*ask
	order      []*ask
	seed, made uint64
	reviewedAt time.Duration
}

// nextNumber returns one that nobody can guess, so that none but a request's receiver can answer it.
func (as *asks) nextNumber() uint64 {
	as.made++
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, as.seed), as.made))
	return binary.BigEndian.Uint64(sum[:]) | 1
}

// Ask sends a request, whose value must have passed Check. Unless that fails at once, done is called in a later Update.
func (r *Room) Ask(question *schema.Event, to member.Target, v schema.Part, done Answered) error {
	if to.Audience != wire.Owner && !to.Master && (to.Audience != wire.Named || len(to.To) != 1) {
		return wire.Errorf(wire.ErrRefused, "request %s needs one receiver: To with one member, ToMaster or ToOwner", question.Name)
	}
	payload, as := r.codec.encode(question, v), &r.asks
	now, err := r.pump.lockAndCheck()
	defer r.pump.unlock()
	switch {
	case err != nil:
		return err
	case len(as.open) >= maxAsks:
		return wire.Errorf(wire.ErrBacklog, "cannot ask %s: the limit of %d requests are waiting for answers already", question.Name, maxAsks)
	case len(to.To) == 1 && r.pump.member.Ledger().Member(to.To[0]) == nil:
		return wire.Errorf(wire.ErrGone, "cannot ask %s: member %d is not in room %q", question.Name, to.To[0], r.Name)
	}
	a := &ask{number: as.nextNumber(), question: question, done: done, until: now + answerWithin, entity: to.Entity}
	if err = r.send(now, outgoing{event: question, to: to, ask: a, payload: payload}); err == nil {
		as.open[a.number], as.order = a, append(as.order, a)
	}
	return err
}

// sent notes whom a request has gone to. It needs the lock.
func (r *Room) sent(a *ask, to member.Target) {
	if e := r.scene.Entity(a.entity); e != nil {
		a.to = e.Owner
	} else if len(to.To) == 1 {
		a.to = to.To[0]
	}
	if m := r.pump.member.Ledger().Member(a.to); m != nil {
		a.holder = m.Holder()
	}
}

// takeAnswer ends the request that an answer is for, if that is open and the answer is from its receiver.
func (r *Room) takeAnswer(d member.Delivery) {
	a := r.asks.open[d.Asked]
	switch {
	case a == nil || a.question.Answer != d.Event || a.entity == 0 && a.to != d.From:
		r.Drop(wire.DropStale)
	case d.Refused:
		r.asks.end(a, schema.Part{}, &wire.Error{Kind: wire.ErrRefused, Text: d.Reason})
	case r.codec.decode(d.Event, d.Payload):
		r.asks.end(a, r.codec.value, nil)
	default:
		r.Drop(wire.DropMalformed)
		r.asks.end(a, schema.Part{}, a.unknown("its answer cannot be read"))
	}
}

func (a *ask) unknown(why string) error {
	return wire.Errorf(wire.ErrClosed, "request %s may or may not have been carried out: %s", a.question.Name, why)
}

func (as *asks) end(a *ask, answer schema.Part, err error) {
	done := a.done
	delete(as.open, a.number)
	if a.done = nil; done != nil {
		done(answer, err)
	}
}

// reviewAsks finds the requests that will have no answer. It needs the lock, and follows the taking of an Update's events.
func (r *Room) reviewAsks(now time.Duration) {
	as, news := &r.asks, &r.agenda.news
	gap := len(as.order) > 0 && slices.ContainsFunc(news.Deliveries, func(d member.Delivery) bool { return d.Event == nil })
	if !gap && now-as.reviewedAt < reviewEvery {
		return
	}
	as.reviewedAt = now
	as.order = slices.DeleteFunc(as.order, func(a *ask) bool {
		m := r.pump.member.Ledger().Member(a.to)
		gone := a.to != 0 && (m == nil || m.Holder() != a.holder)
		if doubtful := gap || a.entity != 0 && (gone || a.to != 0 && r.scene.Entity(a.entity) == nil); doubtful && a.to != 0 {
			a.until, a.doubted = min(a.until, now+doubtFor), true
		}
		switch {
		case as.open[a.number] == nil:
			return true
		case a.failed != nil:
		case gone && a.entity == 0:
			a.failed = a.unknown("its receiver has gone")
		case now >= a.until:
			a.failed = a.unknown("no answer has come")
		default:
			return false
		}
		r.agenda.unanswered = append(r.agenda.unanswered, a)
		return true
	})
}

// ending reports whether a request is about to end for want of an answer.
func (as *asks) ending() bool {
	return slices.ContainsFunc(as.order, func(a *ask) bool { return a.done != nil && (a.failed != nil || a.doubted) })
}

// announceUnanswered follows an Update's events, among which may be a receiver's last answers.
func (r *Room) announceUnanswered() {
	for _, a := range r.agenda.unanswered {
		r.agenda.catchingUp = false
		r.asks.end(a, schema.Part{}, a.failed)
	}
	r.agenda.unanswered = nil
}

// failAsks ends all that are open, once the room is over.
func (r *Room) failAsks(why error) {
	r.announceUnanswered()
	for _, a := range r.asks.order {
		r.asks.end(a, schema.Part{}, a.unknown("the room is over for this member: "+wire.Text(why)))
	}
	r.asks.order = nil
}
