package client

import (
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// Request sends the server a note, which leaves with the next Update.
func (r *Room) Request(n wire.Note) error {
	r.lock()
	defer r.mu.Unlock()
	if err := r.member.Err(); err != nil {
		return err
	}
	// maxDeferred is minutes' worth, at the rate at which a server takes them.
	const maxDeferred = 1 << 14
	if len(r.deferred) >= maxDeferred {
		return member.ErrRequests
	}
	if r.defers(n) {
		return nil
	}
	return r.member.Request(n)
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
	case !namesMember || r.left:
	case n.Member == r.Self.ID:
		return wire.Errorf(wire.ErrRefused, "member %d is this member itself", n.Member)
	case r.Member(n.Member) == nil:
		return wire.Errorf(wire.ErrGone, "member %d is not in room %q", n.Member, r.Name)
	case n.Verb == wire.Kick && !r.Member(r.Self.ID).SeniorTo(r.Member(n.Member)):
		return wire.Errorf(wire.ErrRefused, "this member only stands in as moderator, and cannot kick member %d, who has been here longer", n.Member)
	}
	return r.Request(n)
}

// Moderator is 0 unless the room is moderated.
func (r *Room) Moderator() wire.MemberID {
	if !r.Settings.Moderated {
		return 0
	}
	return ledger.Moderator(r.members)
}

// Member returns a member as the game knows it, or nil.
func (r *Room) Member(id wire.MemberID) *ledger.Member {
	if i, ok := ledger.Find(r.members, id); ok {
		return r.members[i]
	}
	return nil
}

// Party is this member's, its leader first, or nil.
func (r *Room) Party() (ids []wire.MemberID) {
	if me := r.Member(r.Self.ID); me != nil {
		for _, m := range ledger.Party(r.members, me.Party) {
			ids = append(ids, m.ID)
		}
	}
	if len(ids) < 2 {
		return nil // halfway through the announcements of its forming or ending
	}
	return ids
}

// Hold asks for an entity. Unless that fails at once, done is called in a later Update.
func (r *Room) Hold(e *Entity, done func(error)) error {
	now := r.lock()
	defer r.mu.Unlock()
	if err := r.member.Err(); err != nil {
		return err
	}
	if e.gone || e.core.Ended {
		return wire.Errorf(wire.ErrGone, "%s %d has been despawned, or left behind", e.Kind.Name, e.ID)
	}
	r.lastHold++
	err := r.member.Hold(now, e.core, r.lastHold)
	if err == nil {
		r.holds[r.lastHold] = done
	}
	return err
}

func (r *Room) announceNote(l Listener, n wire.Note) {
	r.catchingUp = !r.updated
	var err error
	switch n.Verb {
	case wire.Limited:
		r.Drop(wire.DropLimit)
		r.Logger.Warn("warren: "+n.Text, "room", r.Name)
		return
	case wire.Held:
	case wire.HeldBy:
		err = wire.Errorf(wire.ErrHeld, "member %d holds entity %d", n.Member, n.Entity)
	case wire.HoldGone:
		err = wire.Errorf(wire.ErrGone, "entity %d is gone, or the hold was given up", n.Entity)
	default:
		if !r.left {
			l.Note(n)
		}
		return
	}
	done, waiting := r.holds[n.Number]
	if delete(r.holds, n.Number); waiting && done != nil {
		done(err)
	}
}

func (r *Room) failHolds(err error) {
	for _, number := range slices.Sorted(maps.Keys(r.holds)) {
		done := r.holds[number]
		if delete(r.holds, number); done != nil {
			done(err)
		}
	}
}
