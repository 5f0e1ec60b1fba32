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
	k[id] = until
	if until == 0 {
		delete(k, id)
	}
	if len(k) > maxKicked {
		delete(k, slices.Min(slices.Collect(maps.Keys(k))))
	}
}

// Kick takes a member's seat, tells it why, and keeps it out for a time. It reports whether there was such a member.
func (h *Host) Kick(now time.Duration, id wire.MemberID, why error) bool {
	return h.door.kick(now, id, why)
}

// Clear takes every seat, and turns away those who wait for one. All may join again.
func (h *Host) Clear(why error) { h.door.clear(why) }

func (d *door) kick(now time.Duration, id wire.MemberID, why error) bool {
	if m := d.ledger.Proposed.Member(id); m == nil || m.Trusted() {
		return false
	}
	d.unseat(id, why)
	d.setKicked(id, now+kickFor)
	return true
}

func (d *door) setKicked(id wire.MemberID, until time.Duration) {
	d.kicked.set(id, until)
	d.saver.save(numbersEntry(entryKicked, id, uint64(until)))
}

func (d *door) clear(why error) {
	for _, holder := range slices.Sorted(maps.Keys(d.arriving)) {
		d.arriving[holder].end(why)
	}
	for _, k := range d.knocks {
		k.conn.end(why)
	}
	d.knocks = nil
	for _, m := range slices.Clone(d.ledger.Proposed.Members()) {
		d.unseat(m.ID, why)
	}
}

// unseat takes the seat of a member who has one, and tells it why.
func (d *door) unseat(id wire.MemberID, why error) {
	m := d.ledger.Proposed.Member(id)
	if s := d.seats[id]; s != nil && s.member.Block == m.Block {
		s.farewell = why
		s.dismiss()
		return
	}
	// Its seat is still being stored.
	if c := d.arriving[m.Holder()]; c != nil {
		c.end(why)
	}
	d.ledger.Propose(ledger.Left, id)
}
