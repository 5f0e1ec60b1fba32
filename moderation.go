package warren

import (
	"github.com/warren/warren/internal/ledger"
	"github.com/warren/warren/internal/wire"
)

// A Violation is a rule that a member broke. What it sent has been dropped,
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

// Moderator is the longest-standing member who is not Away, or 0 unless the room is Moderated.
func (r *Room) Moderator() MemberID {
	if !r.core.Settings.Moderated {
		return 0
	}
	return MemberID(ledger.Moderator(r.core.Members()))
}

// Kick takes a member's seat. Its Update then returns an error with the reason,
// which is both ErrClosed and ErrRefused. Only the moderator may kick.
func (r *Room) Kick(m MemberID, reason string) error {
	switch {
	case r.Moderator() == 0:
		return wire.Errorf(ErrRefused, "nobody may kick in room %q, which is not Moderated", r.Name())
	case r.Moderator() != r.Me():
		return wire.Errorf(ErrRefused, "only the moderator, member %d, may kick", r.Moderator())
	case len(reason) > wire.MaxReason:
		return wire.Errorf(ErrTooLarge, "the reason has %d bytes; the limit is %d", len(reason), wire.MaxReason)
	}
	return r.aboutMember(wire.Note{Verb: wire.Kick, Member: wire.MemberID(m), Text: reason})
}
