package host

import (
	"slices"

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

// PayForRoom has a room's creator pay for it as it is before anyone has joined.
func (h *Host) PayForRoom(p Payer) error { return p.pay(roomCost + int64(len(h.charterEntry()))) }

// costOfSave is what a commit adds to the store beyond its objects, given one member's own before and after.
func costOfSave(before, after object.Usage) int64 {
	switch none := (object.Usage{}); {
	case before == none && after != none:
		return saveCost
	case before != none && after == none:
		return -saveCost
	}
	return 0
}

// footprint is about the bytes that an entity takes in the journal.
func (e *entity) footprint() int64 {
	const grant = 16
	return int64(grant + e.State.Memory() + e.Motion().Memory())
}

// rentDue is for an account's entities, and an even share of the matches, which no one member makes.
func (a *accounts) rentDue(of *account, more int) int64 {
	if a.door.empty() {
		return 0
	}
	const copies = 2 // of a match, in its weight
	return (of.footprint + a.inMatches/copies/int64(max(len(a.order), 1)) + int64(more)) / rentStep * rentStep
}

// payRent pays what is due, and for so many bytes more.
func (a *accounts) payRent(of *account, more int) error {
	due := a.rentDue(of, more)
	if !Serves || due <= of.rent {
		return nil
	}
	if err := of.payer.pay(due - of.rent); err != nil {
		return err
	}
	if of.rent == 0 {
		a.tenants = append(a.tenants, of)
	}
	of.rent = due
	return nil
}

// refundRent pays back for what is no longer stored.
func (a *accounts) refundRent() {
	a.tenants = slices.DeleteFunc(a.tenants, func(of *account) bool {
		due := min(a.rentDue(of, 0), of.rent)
		_ = of.payer.pay(due - of.rent) // a refund
		of.rent = due
		return due == 0
	})
}

// mayKeep reports whether an entity may be stored. One that is not is still with its owner.
func (a *accounts) mayKeep(e *entity) bool { return e.tenant == nil || a.payRent(e.tenant, 0) == nil }
