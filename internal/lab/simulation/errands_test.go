package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// givenUpAfter is how long a request waits for its answer.
const givenUpAfter = time.Minute

// A plea is a request that says which of its asker's it is, and a reply is its answer.
type (
	plea  struct{ By, Number int }
	reply struct{ Seal uint64 }
)

// An errand is a plea as it was made.
type errand struct {
	plea
	from *player
	at   time.Duration
	// It is for a member, for a beast's owner, or with neither, for the master.
	member warren.MemberID
	beast  *beastHistory
	known  warren.MemberID // its receiver, as its asker had it
	// behindAt is how old its asker's news of masters may have been.
	behindAt time.Duration
	// work is its receiver's part.
	work func(receiver *player, answer func(error))

	ranBy    *player
	given    reply
	refusal  error
	answered bool
	done     bool
	unsent   bool // its asker has been told that it was not carried out
	gift     *gift
}

// An asker is the part of a player that deals in requests.
type asker struct {
	errands []*errand
	owed    []fault // the answers that it has put off
}

// playErrands is one frame of asking.
func (p *player) playErrands() {
	if !p.every(time.Second / 2) {
		return
	}
	e := &errand{work: oneOf(p.run, answerAtOnce, answerAtOnce, answerLater, refuse)}
	switch other := oneOf(p.run, append(p.room.Members(), warren.Member{})...).ID; p.dice.IntN(3) {
	case 0:
		if !p.cheat.is(other) {
			e.member = other
		}
	case 1:
		if len(p.herd) > 0 {
			s := oneOf(p.run, p.herd...)
			e.beast, e.known = s.beastHistory, s.entity.Owner()
		}
	default:
		if p.trusted && !p.serves {
			p.makeGift(e)
		}
	}
	p.ask(e)
}

func answerAtOnce(_ *player, answer func(error)) { answer(nil) }

func answerLater(p *player, answer func(error)) {
	p.owed = append(p.owed, fault{p.now() + p.upTo(time.Second), func() { answer(nil) }})
}

func refuse(p *player, answer func(error)) { answer(fmt.Errorf("refusal %d", p.dice.Uint64())) }

// askToGo is how a player of a trusted room changes zone.
func (p *player) askToGo(to warren.ZoneID) {
	p.ask(&errand{work: func(master *player, answer func(error)) {
		master.send(p.id, to)
		answer(nil)
	}})
}

func (p *player) ask(e *errand) {
	e.plea, e.from, e.at = plea{p.index, len(p.errands)}, p, p.now()
	e.behindAt = min(p.lost.began(), p.silent.began(), e.at-carriedWithin)
	to := warren.ToMaster()
	if e.member != 0 {
		to, e.known = warren.To(e.member), e.member
	} else if e.beast != nil {
		to = warren.ToOwner(e.beast.id)
	} else {
		e.known = p.room.Master()
	}
	err := p.game.pleas.Ask(p.room, to, e.plea, e.end)
	p.acceptedOrGone("Ask", err)
	e.done, e.unsent, p.errands = err != nil, err != nil, append(p.errands, e)
}

func (e *errand) String() string {
	to := "the master"
	if e.member != 0 {
		to = fmt.Sprint("member ", e.member)
	} else if e.beast != nil {
		e.from.suspect, to = e.beast.id, fmt.Sprint("the owner of ", e.beast.id)
	}
	return fmt.Sprintf("request %d of member %d, made to %s at %.3fs,", e.Number, e.from.id, to, e.at.Seconds())
}

// runErrand demands that a request is handled at most once, and by its receiver.
func (p *player) runErrand(m warren.Message[plea], answer func(reply, error)) {
	if p.cheat.is(m.From) {
		if p.serves && p.playing && p.chance(0.05) {
			p.send(m.From, warren.ZoneID(p.dice.IntN(p.zones)))
		}
		answer(reply{}, nil)
		return
	}
	asker := p.players[m.Value.By]
	if asker.id != m.From || m.Value.Number >= len(asker.errands) {
		p.broken(10, "member %d has a request in the name of member %d, who did not make it", p.id, m.From)
	}
	e := asker.errands[m.Value.Number]
	p.record(e.By, e.Number)
	switch p.judges(handledOnce, none); {
	case e.ranBy != nil || e.unsent:
		p.failed(handledOnce, "%v runs at member %d; it has run before: %v", e, p.id, e.ranBy != nil)
	case e.member != 0 && e.member != p.id, e.beast != nil && e.beast.id != m.Entity, e.member == 0 && e.beast == nil && len(p.master) == 0 && p.id != e.known:
		p.failed(handledOnce, "%v runs at member %d", e, p.id)
	}
	e.ranBy = p
	e.work(p, func(err error) {
		e.answered, e.given, e.refusal = true, reply{p.dice.Uint64()}, err
		answer(e.given, err)
	})
}

// end demands that a request ends once: with the answer that was given, with word that it was never carried out, or in doubt for a reason.
func (e *errand) end(got reply, err error) {
	p, unknown := e.from, errors.Is(err, warren.ErrClosed)
	switch p.judges(endsOnce, none); {
	case e.done:
		p.failed(endsOnce, "%v ends twice", e)
	case unknown:
	case e.ranBy == nil && (errors.Is(err, warren.ErrRefused) || errors.Is(err, warren.ErrGone)):
		e.unsent = true
	case !e.answered || e.refusal == nil && (err != nil || got != e.given),
		e.refusal != nil && (!errors.Is(err, warren.ErrRefused) || !strings.Contains(err.Error(), strings.TrimPrefix(e.refusal.Error(), "warren: "))):
		p.failed(endsOnce, "%v ends with %v, %v; it was answered: %v, with %v, %v", e, got, err, e.answered, e.given, e.refusal)
	case e.gift != nil && err == nil:
		p.checkGiftShows(e.gift)
	}
	if e.done = true; p.judges(isAnswered, e.mayBeUnanswered()) && (unknown || e.unsent) {
		p.failed(isAnswered, "%v ends with: %v; it ran: %v", e, err, e.ranBy != nil)
	}
}

func (e *errand) mayBeUnanswered() excuse {
	p := e.from
	left := func(q *player) bool {
		awaited := e.known == 0 && q.serves && q.master.since(e.behindAt) // it has waited for the next master
		return (q == e.ranBy || q.id == e.known || awaited) && (q.gone || q.entry == nil)
	}
	why := cmp.Or(
		senderGone.when(p.gone || p.ousted()),
		receiverGone.when(slices.ContainsFunc(p.players, left)),
		hubRestarted.when(!p.mesh() && len(p.gaps) > 0 && p.gaps[len(p.gaps)-1] >= e.at),
		noHeir.when(e.unsent && e.beast == nil && e.member == 0 && p.trusted && p.room.Master() == 0),
		changedZone.when((e.unsent || e.beast != nil) && p.moves.since(e.at)),
		badPath.when(p.now()-e.at >= givenUpAfter && (e.beast != nil && e.beast.life.vacant.since(e.at) || e.ranBy != nil && e.ranBy.paused.since(e.at+givenUpAfter/2))),
	)
	if e.known != 0 && p.now()-e.at >= givenUpAfter { // there may have been no path for all of that minute
		why = cmp.Or(why, badPath.when(reachedBy(carriedWithin, e.at, p, p.player(e.known)) > p.now()))
	}
	if b := e.beast; b != nil {
		lost := func(t ownerTerm) bool { return t.owner.lost.since(e.at) }
		why = cmp.Or(why, entityGone.when(b.life.over || b.end > 0), ownerLost.when(b.orphaned.since(e.at) || slices.ContainsFunc(b.owners, lost)))
	}
	return why
}

// answerOwed is one frame of giving the answers that were put off.
func (r *run) answerOwed() {
	for _, p := range r.players {
		p.owed = slices.DeleteFunc(p.owed, func(f fault) bool {
			due := f.until <= r.now() && p.running()
			if due {
				f.end()
			}
			return due
		})
	}
}

// checkAllErrands demands, of a healed network, that every request ends, unless its asker has crashed.
func (r *run) checkAllErrands() {
	for _, p := range r.players {
		for _, e := range p.errands {
			for !e.done && (p.running() || !p.serves && !p.crashed) {
				if r.now() > clearFor(givenUpAfter+time.Second, e.at, p.paused) || p.gone {
					r.failed(endsOnce, "%v never ends", e)
					break
				}
				r.net.Run(6 * virtual.Frame)
			}
		}
	}
}
