package client

import (
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/wire"
)

// maxDeferred requests are minutes' worth, at the rate at which a server takes them.
const maxDeferred = 1 << 14

// Request sends the server a note, which leaves with the next Update.
func (r *Room) Request(n wire.Note) error {
	_, err := r.pump.lockAndCheck()
	defer r.pump.unlock()
	switch {
	case err != nil:
		return err
	case len(r.commits.deferred) >= maxDeferred:
		return member.ErrRequests
	case r.commits.defers(n, r.Lockstep):
		return nil
	}
	return r.pump.member.Request(n)
}

// Ask is Request for what a game asks: it first refuses what the game can see is not allowed.
func (r *Room) Ask(n wire.Note) error {
	inEncounter := r.Zone >= wire.FirstEncounter
	namesMember := n.Verb == wire.Invite || n.Verb == wire.Accept || n.Verb == wire.Decline || n.Verb == wire.Kick
	switch {
	case n.Verb == wire.Enter && n.Number >= uint64(wire.FirstEncounter):
		return wire.Errorf(wire.ErrRefused, "zone %d is an encounter's, which nobody can enter; a game's own zones are below 2^31", n.Number)
	case n.Verb == wire.StartEncounter && inEncounter:
		return wire.Errorf(wire.ErrRefused, "this member is in an encounter already")
	case n.Verb == wire.EndEncounter && !inEncounter:
		return wire.Errorf(wire.ErrRefused, "this member is in no encounter")
	case n.Verb == wire.Kick && r.Moderator() == 0:
		return wire.Errorf(wire.ErrRefused, "nobody may kick in room %q, which is not Moderated", r.Name)
	case n.Verb == wire.Kick && r.Moderator() != r.Self.ID:
		return wire.Errorf(wire.ErrRefused, "only the moderator, member %d, may kick", r.Moderator())
	case n.Verb == wire.SetOpen && r.Settings.Moderated && r.Moderator() != r.Self.ID:
		return wire.Errorf(wire.ErrRefused, "only the moderator, member %d, may open or close room %q", r.Moderator(), r.Name)
	case len(n.Text) > wire.MaxReason:
		return wire.Errorf(wire.ErrTooLarge, "the reason has %d bytes; the limit is %d", len(n.Text), wire.MaxReason)
	case !namesMember || r.agenda.left:
	case n.Member == r.Self.ID:
		return wire.Errorf(wire.ErrRefused, "member %d is this member itself", n.Member)
	case r.Member(n.Member) == nil:
		return wire.Errorf(wire.ErrGone, "member %d is not in room %q", n.Member, r.Name)
	case n.Verb == wire.Kick && !r.Member(r.Self.ID).SeniorTo(r.Member(n.Member)):
		return wire.Errorf(wire.ErrRefused, "this member only stands in as moderator, and cannot kick member %d, who has been here longer", n.Member)
	}
	return r.Request(n)
}
