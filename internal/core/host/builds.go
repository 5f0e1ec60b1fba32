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
)

// agree checks the definitions of a visitor, who is a member if id is not 0. Those
// who play together must have the same, but a room in which nobody plays takes on any.
func (d *door) agree(v *Visitor, id wire.MemberID) error {
	diff := schema.Diff(d.Schema, v.Definitions)
	switch {
	case diff == "":
		// A joiner who names no Keep may only be a guest, unless it finds the room as bare as if it had made it.
		asFounder := !v.Existing && v.Ticket == "" && d.objects.table.Size() == 0
		if Serves && d.empty() && (v.Keep != 0 || asFounder) {
			d.lengthenKeep(v.Keep)
		}
		return nil
	case Serves && d.empty() && d.allAnnounced():
		return d.convert(v)
	case !Serves || !d.yieldsTo(id):
		return wire.Errorf(wire.ErrSchema, "room %q runs another version of game %q: %s", d.Name, v.Definitions.Name, diff)
	}
	// The seats' commits and entities are in the old definitions, so the visitor waits until their end is stored.
	d.clear(wire.Errorf(wire.ErrClosed, "room %q has passed to another version of game %q while this member was out of reach; join again", d.Name, d.Schema.Name))
	return wire.Errorf(journal.ErrUnavailable, "room %q is changing to this version of game %q; try again", d.Name, v.Definitions.Name)
}

// yieldsTo reports whether all seats may be taken for a joiner with another build, as when a player crashes and
// patches. A stranger gets only a lone seat, since a group that is all Away has more likely lost its network.
func (d *door) yieldsTo(id wire.MemberID) bool {
	members := d.ledger.Proposed.Players()
	othersPlay := slices.ContainsFunc(members, func(m *ledger.Member) bool { return m.ID != id && !m.Away })
	return !othersPlay && (len(members) > 0 || len(d.knocks) == 0) && (len(members) <= 1 || d.ledger.Proposed.Member(id) != nil)
}

// convert gives an empty room a visitor's definitions.
func (d *door) convert(v *Visitor) error {
	theirs := v.Definitions
	objects, err := d.objects.table.Convert(d.Schema, theirs, func(converted object.Usage) error {
		return d.needMemory(d.Account.Borrow(d.accounts.memory() + converted.Memory()))
	})
	if errors.Is(err, ErrMemory) {
		return err
	} else if err != nil {
		return wire.Errorf(wire.ErrSchema, "the objects of room %q do not fit this version of game %q: %s", d.Name, theirs.Name, wire.Text(err))
	}
	// Shrinking earns nothing, since it is stored only if the visitor is then seated.
	growth := objects.Usage().Stored() - d.objects.table.Usage().Stored() + int64(len(theirs.Marshal())-len(d.Schema.Marshal()))
	if err := v.Payer.pay(max(growth, 0)); err != nil {
		return err
	}
	d.Schema, d.objects.table = theirs, objects
	d.tap.lapse(wire.Forever) // what it holds is in the old definitions
	d.matches.reset()
	d.takeStock()
	d.lengthenKeep(v.Keep)
	d.saver.needSnapshot() // so that nothing is stored under the new definitions before they are
	return nil
}

// lengthenKeep sees that no build has another's saves deleted sooner than that one would. None is the longest.
func (d *door) lengthenKeep(keep time.Duration) {
	if d.Keep != 0 && (keep == 0 || keep > d.Keep) {
		d.Keep = keep
		d.saver.needSnapshot()
	}
}
