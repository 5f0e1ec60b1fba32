package host

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/admit"
	"github.com/warren/warren/internal/core/room/budget"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/object"
)

// An Offline is a stored room that no server is hosting, open to be read or mended.
type Offline struct {
	// Schema is that of the last build to have opened the room.
	Schema *schema.Schema
	// Objects has every scope, those of absent members included. It may be changed or replaced.
	Objects object.Table

	host  *Host
	clock time.Duration
}

// OpenOffline reads a room's journal and all of its saves.
func OpenOffline(name string, entries [][]byte, saves []journal.Save) (*Offline, error) {
	if len(entries) == 0 {
		return nil, journal.ErrNoRoom
	}
	config := Config{Name: name, Drops: wire.Drops{}, Account: budget.New(budget.Unlimited).Open()}
	h, clock, err := Restore(config, entries, time.Time{}, schema.Parse)
	if err != nil {
		return nil, err
	}
	for _, stored := range saves {
		if h.door.marked(wire.MemberID(stored.Member)) {
			continue // the journal has newer objects
		}
		s, err := h.door.parseSave(stored)
		if err == nil {
			err = h.door.unpack(s, func(object.Usage) error { return nil })
		}
		if err != nil {
			return nil, errors.New(wire.Text(err))
		}
		h.door.marks[s.member], h.door.outdated[s.member] = s.mark, true
		h.door.bindSubject(s.subject, admit.Claim{Member: s.member, Mark: s.mark})
	}
	return &Offline{Schema: h.Schema, Objects: h.objects.table, host: h, clock: clock}, nil
}

// Occupied reports whether a seat is taken.
func (o *Offline) Occupied() bool { return len(o.host.ledger.Proposed.Members()) > 0 }

// Knows reports whether the room has ever had a member. Their IDs count from 1, with no gaps.
func (o *Offline) Knows(id wire.MemberID) bool { return o.host.ledger.Proposed.Knows(id) }

// Batch returns what replaces the stored room with one that has these Objects under this
// Schema. Tickets and subjects go on working. It is the last use of the Offline and of its table.
func (o *Offline) Batch() (journal.Batch, error) {
	h := o.host
	if o.Occupied() {
		return journal.Batch{}, fmt.Errorf("room %q has members, who would not see the change; let them leave, or close the room, first", h.Name)
	}
	for _, scope := range o.Objects.Scopes() {
		if scope.Reach == schema.Private && !o.Knows(wire.MemberID(scope.ID)) {
			return journal.Batch{}, fmt.Errorf("room %q has never had a member %d", h.Name, scope.ID)
		}
	}
	h.Schema, h.objects.table = o.Schema, o.Objects
	for _, claim := range h.door.subjects.All() {
		if !h.door.marked(claim.Member) && h.objects.table.Has(privateScope(claim.Member)) {
			h.door.marks[claim.Member] = claim.Mark
		}
	}
	h.door.takeStock()
	b := journal.Batch{Snapshot: true, Vacant: true, Keep: h.Keep}
	for _, id := range slices.Sorted(maps.Keys(h.door.marks)) {
		b.Saves = append(b.Saves, h.door.park(id))
	}
	b.Entries, b.HasObjects = append(h.snapshot(true), wire.Numbered(entryClock, uint64(o.clock))), h.objects.anyLast(true)
	return b, nil
}
