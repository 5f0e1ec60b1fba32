package host

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

const (
	// kickFor outlasts most matches, and is no great harm if the kick was a mistake.
	kickFor = 10 * time.Minute
	// maxKicked are remembered. Beyond that the member with the lowest ID is forgiven.
	maxKicked = 4096
)

// ErrKeptOut is the kind of refusal that the lobby could not foresee, as of a kicked member. Another room may well take the joiner.
var ErrKeptOut = wire.Errorf(wire.ErrRefused, "the room keeps this joiner out")

// kicked holds, for each member who has had no seat since it was kicked, when it may ask for one.
// After that it still counts as a newcomer, whom a closed room keeps out.
type kicked map[wire.MemberID]time.Duration

// set notes a kick, or with 0, that the member is back.
func (k kicked) set(id wire.MemberID, until time.Duration) {
	if k[id] = until; until == 0 {
		delete(k, id)
	}
	if len(k) > maxKicked {
		delete(k, slices.Min(slices.Collect(maps.Keys(k))))
	}
}

// Kick takes a member's seat, tells it why, and keeps it out for a time. It reports whether there was such a member.
func (h *Host) Kick(now time.Duration, id wire.MemberID, why error) bool {
	if h.ledger.Proposed.Member(id) == nil {
		return false
	}
	h.unseat(id, why)
	h.setKicked(id, now+kickFor)
	return true
}

func (h *Host) setKicked(id wire.MemberID, until time.Duration) {
	h.kicked.set(id, until)
	h.save(numbersEntry(entryKicked, id, uint64(until)))
}

// checkKicked returns the refusal for a member who is still being kept out.
func (h *Host) checkKicked(now time.Duration, id wire.MemberID) error {
	switch until, kicked := h.kicked[id]; {
	case now < until:
		return wire.Errorf(ErrKeptOut, "this member was kicked from room %q, and may not join it for another %v", h.Name, (until - now).Round(time.Second))
	case kicked && h.closed:
		return wire.Errorf(ErrKeptOut, "this member was kicked from room %q, and may not join it while it is closed", h.Name)
	}
	return nil
}

// Clear takes every seat, and turns away those who wait for one. All may join again.
func (h *Host) Clear(why error) {
	h.turnAway(why)
	h.knocks = nil
	for _, m := range slices.Clone(h.ledger.Proposed.Members()) {
		h.unseat(m.ID, why)
	}
}

// unseat takes the seat of a member who has one, and tells it why.
func (h *Host) unseat(id wire.MemberID, why error) {
	m := h.ledger.Proposed.Member(id)
	if s := h.seats[id]; s != nil && s.member.Block == m.Block {
		s.farewell = why
		h.dismiss(s)
		return
	}
	// Its seat is still being stored.
	if c := h.arriving[m.Holder()]; c != nil {
		c.end(why)
	}
	h.ledger.Propose(ledger.Left, id)
}
