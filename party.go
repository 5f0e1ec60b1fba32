package warren

import "github.com/warren/warren/internal/core/proto/wire"

// Party is this member's party, or nil if it is in none. The leader comes
// first: that is whoever has been in it longest. A party of one ends.
func (r *Room) Party() []MemberID { return r.PartyOf(r.Me()) }

// PartyOf is Party for any member. With it a master moves a party together.
func (r *Room) PartyOf(m MemberID) (ids []MemberID) {
	for _, id := range r.core.PartyOf(wire.MemberID(m)) {
		ids = append(ids, MemberID(id))
	}
	return ids
}

// OnParty calls f when this member's party has changed.
func (r *Room) OnParty(f func()) (remove func()) { return r.onParty.add(f) }

// Invite asks another member, in any zone, into this member's party. That is formed when the first accepts.
func (r *Room) Invite(m MemberID) error {
	return r.core.Tell(wire.Note{Verb: wire.Invite, Member: wire.MemberID(m)})
}

// OnInvite calls f for each invitation that comes.
func (r *Room) OnInvite(f func(Invitation)) (remove func()) { return r.onInvite.add(f) }

// LeaveParty takes this member out of its party, if it is in one.
func (r *Room) LeaveParty() error { return r.core.Request(wire.Note{Verb: wire.LeaveParty}) }

// An Invitation may be kept and answered later. Only the first answer counts.
type Invitation struct {
	From MemberID
	room *Room
}

// Accept moves this member from any party that it is in to the inviter's. It
// returns ErrGone if the inviter has left the room.
func (i Invitation) Accept() error { return i.answer(wire.Accept) }

// Decline ends the invitation. The inviter is not told.
func (i Invitation) Decline() error { return i.answer(wire.Decline) }

func (i Invitation) answer(verb wire.Verb) error {
	if i.room == nil {
		return wire.Errorf(ErrGone, "this Invitation did not come from OnInvite")
	}
	return i.room.core.Tell(wire.Note{Verb: verb, Member: wire.MemberID(i.From)})
}
