package host

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A ticket gives a kept seat a new holder. To the room that is a lost owner and a
// newcomer at once: every link starts afresh, shared entities are handed on, and
// the newcomer inherits the entities that stay with the member.

func (h *Host) ousted() error {
	return wire.Errorf(wire.ErrClosed, "this member's seat in room %q has been taken with its ticket", h.Name)
}

// oust ends a seat's holder, and returns the blocks that the next one will have entities from.
func (h *Host) oust(old *ledger.Member) (blocks []uint32) {
	if c := h.arriving[old.Holder()]; c != nil {
		c.end(h.ousted())
		delete(h.arriving, old.Holder())
	}
	s := h.seats[old.ID]
	if s == nil {
		return append(slices.Clone(old.Former), old.Block) // the room is still being restored
	}
	if s.replaced = true; s.conn != nil {
		s.conn.end(h.ousted())
	}
	for _, e := range append(h.belongings(s), s.packed()...) {
		block, _ := e.ID.Block()
		blocks = append(blocks, block)
	}
	slices.Sort(blocks)
	return slices.Compact(blocks)
}

// bequeath gives a new holder's term to its entities. The others must hear of
// that before they hear of the holder, or they would take the entities for gone.
func (h *Host) bequeath(now time.Duration, s *seat) {
	h.stepOut(s)
	for _, e := range h.belongings(s) {
		h.startTerm(e, s.id, wire.Term{Epoch: s.member.Epoch}, nil)
	}
	for _, e := range s.zone.shared {
		if !e.Gone && e.Owner == s.id {
			h.handOn(e, h.heir(e, s.id), e.estate)
		}
	}
	h.matches.Unfollow(s.id)
	h.unreserve(s)
	h.dropMail(s)
	*s = seat{
		id: s.id, tab: s.tab, member: s.member, peer: s.peer, zone: s.zone, luggage: s.luggage, tally: tally{invited: s.invited},
		kept: true, replaced: true, movedAt: now, due: s.due, index: s.index,
	}
}

// reoccupy starts a new holder's link, with the deeds of what it inherits.
func (h *Host) reoccupy(now time.Duration, s *seat) {
	h.closeLink(s)
	h.startLink(now, s, h.ledger.Announced.Marshal())
	for _, packed := range s.packed() {
		d := ownership.Deed{ID: packed.ID, Owner: s.id, Term: wire.Term{Epoch: s.member.Epoch}, Estate: packed.asEstate(nil)}
		h.adopt(s.zone, d).estate = d.Estate
		if h.Settings.Mode == wire.Mesh {
			s.zone.tell(ownership.Deed{ID: d.ID, Owner: s.id, Term: d.Term})
		}
	}
	for _, e := range h.belongings(s) {
		s.deeds = append(s.deeds, ownership.Deed{ID: e.ID, Owner: s.id, Term: e.Term, Estate: e.estate})
	}
	h.enterZone(now, s, s.peer.Serve)
	h.greet(now, s)
}

// pack keeps an entity that has left a zone with its member, in case that member's process never brings it to the next.
func (s *seat) pack(e *entity) {
	if s.luggage == nil {
		s.luggage = map[wire.EntityID]*entity{}
	}
	s.luggage[e.ID], e.packed = e, true
}

func (s *seat) packed() []*entity {
	return slices.SortedFunc(maps.Values(s.luggage), func(a, b *entity) int { return cmp.Compare(a.ID, b.ID) })
}

func (h *Host) dropLuggage(s *seat) {
	for _, e := range s.packed() {
		e.packed = false
		h.soil(e)
	}
	s.luggage = nil
}
