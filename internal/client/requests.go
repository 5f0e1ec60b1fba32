package client

import (
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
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

// Tell is Request for what a game asks: it first refuses what the game can see is not allowed.
func (r *Room) Tell(n wire.Note) error {
	inEncounter := r.Zone >= wire.FirstEncounter
	expels := n.Verb == wire.Kick || n.Verb == wire.Ban
	namesMember := n.Verb == wire.Invite || n.Verb == wire.Accept || n.Verb == wire.Decline || expels
	moderates := r.Self.Trusted() || r.Moderator() == r.Self.ID
	switch {
	case !ledger.Allows(r.trusted, r.Self, n.Verb) && r.Self.Trusted():
		return wire.Errorf(wire.ErrRefused, "a trusted master stays in its zone and joins no party; Move takes its members elsewhere")
	case !ledger.Allows(r.trusted, r.Self, n.Verb):
		return wire.Errorf(wire.ErrRefused, "in room %q only trusted masters move, kick and ban members, and open or close the room; ask the master", r.Name)
	case n.Verb == wire.Enter && n.Number >= uint64(wire.FirstEncounter):
		return wire.Errorf(wire.ErrRefused, "zone %d is an encounter's, which nobody can enter; a game's own zones are below 2^31", n.Number)
	case n.Verb == wire.StartEncounter && inEncounter:
		return wire.Errorf(wire.ErrRefused, "this member is in an encounter already")
	case n.Verb == wire.EndEncounter && !inEncounter:
		return wire.Errorf(wire.ErrRefused, "this member is in no encounter")
	case expels && !moderates && r.Moderator() == 0:
		return wire.Errorf(wire.ErrRefused, "nobody may kick or ban in room %q, which is not Moderated", r.Name)
	case expels && !moderates:
		return wire.Errorf(wire.ErrRefused, "only the moderator, member %d, may kick or ban", r.Moderator())
	case n.Verb == wire.SetOpen && r.Settings.Moderated && !moderates:
		return wire.Errorf(wire.ErrRefused, "only the moderator, member %d, may open or close room %q", r.Moderator(), r.Name)
	case len(n.Text) > wire.MaxReason:
		return wire.Errorf(wire.ErrTooLarge, "the reason has %d bytes; the limit is %d", len(n.Text), wire.MaxReason)
	case !namesMember || r.agenda.left:
	case n.Member == r.Self.ID:
		return wire.Errorf(wire.ErrRefused, "member %d is this member itself", n.Member)
	case r.Member(n.Member) == nil:
		return wire.Errorf(wire.ErrGone, "member %d is not in room %q", n.Member, r.Name)
	case expels && !r.Self.Trusted() && !r.Member(r.Self.ID).SeniorTo(r.Member(n.Member)):
		return wire.Errorf(wire.ErrRefused, "this member only stands in as moderator, and cannot kick member %d, who has been here longer", n.Member)
	}
	return r.Request(n)
}

// A deferral is a request that waits until so many commits have ended, and the orders before it are kept.
type deferral struct {
	note  wire.Note
	after uint64
	kept  func() bool // nil if it waits for no orders
}

func (d deferral) due(ended uint64) bool { return d.after <= ended && (d.kept == nil || d.kept()) }

// defers holds back a move until the commits before it that depend on this zone
// have ended, as they may have to be worked out again, and until the server has stored
// the orders before it, which it could overtake. Later requests keep their place.
func (cs *commits) defers(n wire.Note, match Lockstep) bool {
	moves := n.Verb == wire.Enter || n.Verb == wire.StartEncounter || n.Verb == wire.EndEncounter
	d := deferral{note: n, after: cs.ended + uint64(cs.queue.Len())}
	if moves && match != nil {
		d.kept = match.Keep()
	}
	unseats := n.Verb == wire.Move || n.Verb == wire.Kick || n.Verb == wire.Ban
	waits := (moves || unseats) && cs.bound > 0 || d.kept != nil
	if !n.Verb.Lasting() || len(cs.deferred) == 0 && !waits {
		return false
	}
	cs.deferred = append(cs.deferred, d)
	return true
}

func (cs *commits) sendDeferred() {
	cs.pump.lock()
	defer cs.pump.unlock()
	for len(cs.deferred) > 0 && cs.deferred[0].due(cs.ended) && cs.pump.member.Request(cs.deferred[0].note) == nil {
		cs.deferred = cs.deferred[1:]
	}
}
