package client

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/wire"
)

// This file has what only a zone's master may ask for.

// Trusted reports whether the room's masters are trusted ones. Self says whether this member is one.
func (r *Room) Trusted() bool { return r.trusted }

// Move moves members of this master's zone to another, which may be wire.NewEncounter.
func (r *Room) Move(to wire.ZoneID, members []wire.MemberID) error {
	switch {
	case r.Master != r.Self.ID:
		return wire.Errorf(wire.ErrRefused, "only the master of zone %d may move its members", r.Zone)
	case to == wire.NewEncounter && len(members) > wire.MaxMoved:
		return wire.Errorf(wire.ErrTooLarge, "%d members are over the limit of %d for a new encounter", len(members), wire.MaxMoved)
	case to >= wire.FirstEncounter && to != wire.NewEncounter && !r.mayAddTo(to):
		return wire.Errorf(wire.ErrRefused, "zone %d is an encounter's, to which only a trusted master may add members, and only while it lasts", to)
	}
	for _, id := range members {
		if err := r.checkInZone(id); err != nil {
			return err
		}
	}
	for some := range slices.Chunk(members, wire.MaxMoved) {
		if err := r.Request(wire.Note{Verb: wire.Move, Number: uint64(to), Text: wire.MembersText(some)}); err != nil {
			return err
		}
	}
	return nil
}

func (r *Room) mayAddTo(encounter wire.ZoneID) bool {
	r.pump.lock()
	defer r.pump.unlock()
	z, _ := r.pump.member.Ledger().Zone(encounter)
	return r.trusted && z.Players > 0
}

func (r *Room) checkInZone(id wire.MemberID) error {
	if !r.roster.isIn(id, r.Zone) {
		return wire.Errorf(wire.ErrGone, "member %d is not in zone %d of room %q", id, r.Zone, r.Name)
	}
	return nil
}

// SetViewOf limits the view of a member of this trusted master's zone. No edge may be NaN.
func (r *Room) SetViewOf(id wire.MemberID, rect wire.Rect) error {
	if !r.Self.Trusted() {
		return wire.Errorf(wire.ErrRefused, "only a trusted master may set another member's view")
	}
	if err := r.checkInZone(id); err != nil {
		return err
	}
	_, err := r.pump.lockAndCheck()
	defer r.pump.unlock()
	if err != nil {
		return err
	}
	return r.pump.member.Confine(id, replica.NewView(rect))
}

// Ban takes a member's seat, and keeps it out for a time.
func (r *Room) Ban(id wire.MemberID, d time.Duration, reason string) error {
	if d <= 0 {
		return wire.Errorf(wire.ErrRange, "a ban needs a time above 0, not %v", d)
	}
	return r.Tell(wire.Note{Verb: wire.Ban, Member: id, Number: uint64(max(d.Milliseconds(), 1)), Text: reason})
}
