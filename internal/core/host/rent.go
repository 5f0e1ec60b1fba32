package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
)

// Whoever makes a room take more of the store pays for that, and whoever makes it take less is
// paid back. So play that only changes things is free. Objects are paid for as they are committed.
// Entities and matches last only while members do, and are rented.

const (
	// roomCost is the least that a room takes in a store, with its place in the indexes.
	roomCost = 1 << 10
	// saveCost is likewise what a save takes beyond its objects.
	saveCost = 128
	// Rent moves in steps, so that a usual tick leaves the Payer alone.
	rentStep = 4 << 10
)

// ErrHourly is the kind of a Payer's refusal.
var ErrHourly = wire.Errorf(wire.ErrRefused, "too much has been stored in an hour")

// A Payer counts the bytes that a member adds to the store, or returns the limit that forbids
// them. It never refuses a negative number, which is a refund. A nil Payer allows all.
type Payer func(bytes int64) error

func (p Payer) pay(bytes int64) error {
	if p == nil || bytes == 0 {
		return nil
	}
	return p(bytes)
}

// renting is the store's part of a tab.
type renting struct {
	payer     Payer
	footprint int64 // of the entities on the tab
	rent      int64 // as paid
}

// PayForRoom has a room's creator pay for it as it is before anyone has joined.
func (h *Host) PayForRoom(p Payer) error { return p.pay(roomCost + int64(len(h.charterEntry()))) }

// costOfEdits is what a commit adds to the store, given its member's private objects before and after.
func costOfEdits(added, before, after object.Usage) int64 {
	cost, none := added.Stored(), object.Usage{}
	switch {
	case before == none && after != none:
		cost += saveCost
	case before != none && after == none:
		cost -= saveCost
	}
	return cost
}

// footprint is about the bytes that an entity takes in the journal.
func (e *entity) footprint() int64 {
	const deed = 16
	return int64(deed + e.State.Memory() + e.Motion().Memory())
}

// rentDue is for a tab's entities, and an even share of the matches, which no one member makes.
func (h *Host) rentDue(t *tab, more int) int64 {
	if h.Empty() {
		return 0
	}
	const copies = 2 // of a match, in its weight
	return (t.footprint + h.inMatches/copies/int64(max(len(h.order), 1)) + int64(more)) / rentStep * rentStep
}

// payRent pays what is due, and for so many bytes more.
func (h *Host) payRent(t *tab, more int) error {
	due := h.rentDue(t, more)
	if !Serves || due <= t.rent {
		return nil
	}
	if err := t.payer.pay(due - t.rent); err != nil {
		return err
	}
	if t.rent == 0 {
		h.tenants = append(h.tenants, t)
	}
	t.rent = due
	return nil
}

// refundRent pays back for what is no longer stored.
func (h *Host) refundRent() {
	if !Serves {
		return
	}
	h.tenants = slices.DeleteFunc(h.tenants, func(t *tab) bool {
		due := min(h.rentDue(t, 0), t.rent)
		_ = t.payer.pay(due - t.rent) // a refund
		t.rent = due
		return due == 0
	})
}

// mayKeep reports whether an entity may be stored. One that is not is still with its owner.
func (h *Host) mayKeep(e *entity) bool { return e.tenant == nil || h.payRent(e.tenant, 0) == nil }

// snapshotWaits reports whether a message for a match is large, and more than its sender may store
// just now. Turns must be stored, so smaller ones pass even if they cannot be paid for.
func (h *Host) snapshotWaits(now time.Duration, s *seat, msg []byte) bool {
	if len(msg) <= modest {
		_ = h.payRent(s.tab, 0)
		return false
	}
	err := h.payRent(s.tab, len(msg))
	if err != nil {
		h.warn(now, s, wire.LimitHourlyStorage, func() string { return wire.Text(err) + ", so this member's match is being slowed" })
	}
	return err != nil
}
