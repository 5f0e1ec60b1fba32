package client

import (
	"maps"
	"slices"

	"github.com/warren/warren/internal/ledger"
	"github.com/warren/warren/internal/member"
	"github.com/warren/warren/internal/wire"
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
