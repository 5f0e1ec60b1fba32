package warren

import (
	"time"

	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Violation is a rule that a member broke. What it sent has been dropped or slowed,
// except that a teleport is applied, and left to the game to judge.
type Violation struct {
	Member MemberID
	Entity EntityID // 0 if it is about none
	Reason string
}

// OnViolation calls f when a member breaks a rule, at most once a second for
// each member and reason. Lag, loss and handovers never cause one. In a hub the
// member's zone and the moderator are told; in a mesh, whoever it sent that to.
func (r *Room) OnViolation(f func(Violation)) (remove func()) { return r.onViolation.add(f) }

// Moderator is the longest-standing member who is not Away, or 0 unless the room is Moderated. In a trusted game it is always 0.
func (r *Room) Moderator() MemberID { return MemberID(r.core.Moderator()) }

// Kick takes a member's seat. Its Update then returns an error with the reason,
// which is both ErrClosed and ErrRefused. Its ticket and its JWT's subject are refused
// for 10 minutes, and after that while the room is closed. Its objects are kept.
//
// Only the moderator or a trusted master may kick, and one who stands in for a member who is Away
// cannot kick anyone who has been in the room longer.
func (r *Room) Kick(m MemberID, reason string) error {
	return r.core.Tell(wire.Note{Verb: wire.Kick, Member: wire.MemberID(m), Text: reason})
}

// Ban is Kick for as long as d, across restarts, unless the operator lifts it. A moderator's
// keeps the member out of this room. A trusted master's keeps its subject out of the whole game.
func (r *Room) Ban(m MemberID, d time.Duration, reason string) error {
	return r.core.Ban(wire.MemberID(m), d, reason)
}

// A Knock is someone who asks to join a Moderated room. It may be kept and
// answered later, for a minute. Only the first answer counts.
type Knock struct {
	Name string

	number uint64
	token  string
	room   *Room
}

// OnKnock calls f, at the moderator or the trusted master of zone 0, for each joiner but one who takes a kept seat
// by ticket. With no handler, all are admitted. A new moderator is asked again.
func (r *Room) OnKnock(f func(Knock)) (remove func()) { return r.onKnock.add(f) }

// ReadToken reads the token that the joiner came with into t.
func (k Knock) ReadToken(t bitpack.Token) error { return bitpack.Unmarshal([]byte(k.token), t) }

// Admit gives the joiner a seat, if one is still free.
func (k Knock) Admit() error { return k.answer(wire.Admit, "") }

// Refuse makes the joiner's Join fail with ErrRefused and the reason.
func (k Knock) Refuse(reason string) error { return k.answer(wire.Refuse, reason) }

func (k Knock) answer(verb wire.Verb, reason string) error {
	if k.room == nil {
		return wire.Errorf(ErrGone, "this Knock did not come from OnKnock")
	}
	return k.room.core.Tell(wire.Note{Verb: verb, Number: k.number, Text: reason})
}
