package host

import (
	"errors"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/core/room/turn"
)

// agree checks the definitions of a visitor, who is a member if id is not 0. Those
// who play together must have the same, but a room in which nobody plays takes on any.
func (h *Host) agree(v *Visitor, id wire.MemberID) error {
	diff := schema.Diff(h.Schema, v.Definitions)
	switch {
	case diff == "":
		// A joiner who names no Keep may only be a guest, unless it finds the room as bare as if it had made it.
		if Serves && h.Empty() && (v.Keep != 0 || !v.Existing && v.Ticket == "" && h.objects.Size() == 0) {
			h.lengthenKeep(v.Keep)
		}
		return nil
	case Serves && h.Empty() && h.ledger.Announced.Epoch() == h.ledger.Proposed.Epoch():
		return h.convert(v)
	case !Serves || !h.yieldsTo(id):
		return wire.Errorf(wire.ErrSchema, "room %q runs another version of game %q: %s", h.Name, v.Definitions.Name, diff)
	}
	// The seats' commits and entities are in the old definitions, so the visitor waits until their end is stored.
	h.Clear(wire.Errorf(wire.ErrClosed, "room %q has passed to another version of game %q while this member was out of reach; join again", h.Name, h.Schema.Name))
	return wire.Errorf(journal.ErrUnavailable, "room %q is changing to this version of game %q; try again", h.Name, v.Definitions.Name)
}

// yieldsTo reports whether all seats may be taken for a joiner with another build, as when a player crashes and
// patches. A stranger gets only a lone seat, since a group that is all Away has more likely lost its network.
func (h *Host) yieldsTo(id wire.MemberID) bool {
	members := h.ledger.Proposed.Members()
	othersPlay := slices.ContainsFunc(members, func(m *ledger.Member) bool { return m.ID != id && !m.Away })
	return !othersPlay && (len(members) <= 1 || h.ledger.Proposed.Member(id) != nil)
}

// convert gives an empty room a visitor's definitions.
func (h *Host) convert(v *Visitor) error {
	theirs := v.Definitions
	objects, err := h.objects.Convert(h.Schema, theirs, func(converted object.Usage) error {
		if !h.Account.Borrow(h.memory() + converted.Memory()) {
			return NoMemory(h.Name)
		}
		return nil
	})
	if errors.Is(err, ErrMemory) {
		return err
	} else if err != nil {
		return wire.Errorf(wire.ErrSchema, "the objects of room %q do not fit this version of game %q: %s", h.Name, theirs.Name, wire.Text(err))
	}
	// Shrinking earns nothing, since it is stored only if the visitor is then seated.
	growth := objects.Usage().Stored() - h.objects.Usage().Stored() + int64(len(theirs.Marshal())-len(h.Schema.Marshal()))
	if err := v.Payer.pay(max(growth, 0)); err != nil {
		return err
	}
	h.Schema, h.objects, h.matches = theirs, objects, turn.NewMatches(theirs, (*turnOut)(h))
	h.takeStock()
	h.lengthenKeep(v.Keep)
	h.journalSize = 0 // the next batch is a snapshot, so nothing is stored under the new ones before they are
	return nil
}

// lengthenKeep sees that no build has another's saves deleted sooner than that one would. None is the longest.
func (h *Host) lengthenKeep(keep time.Duration) {
	if h.Keep != 0 && (keep == 0 || keep > h.Keep) {
		h.Keep, h.journalSize = keep, 0 // only a snapshot has it
	}
}
