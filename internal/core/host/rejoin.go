package host

import (
	"cmp"
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A ticket gives a kept seat a new holder. To the room that is a lost owner and a
// newcomer at once: every link starts afresh, shared entities are handed on, and
// the newcomer inherits the entities that stay with the member.

// blocksOf returns the blocks that a seat's next holder will have entities from.
func (zs *zones) blocksOf(s *seat) (blocks []uint32) {
	for _, e := range append(zs.belongings(s), s.packed()...) {
		block, _ := e.ID.Block()
		blocks = append(blocks, block)
	}
	slices.Sort(blocks)
	return slices.Compact(blocks)
}

// changeHolder gives a new holder's term to its entities. The others must hear of
// that before they hear of the holder, or they would take the entities for gone.
func (zs *zones) changeHolder(s *seat) {
	zs.stepOut(s)
	for _, e := range zs.belongings(s) {
		zs.startTerm(e, s.id, wire.Term{Epoch: s.member.Epoch}, nil)
	}
	for _, e := range s.viewer.zone.shared {
		if !e.Gone && e.Owner == s.id {
			zs.handOn(e, zs.heir(e, s.id), e.estate)
		}
	}
}

// inherit queues for a new holder the deeds of what it inherits.
func (zs *zones) inherit(s *seat) {
	for _, packed := range s.packed() {
		d := ownership.Deed{ID: packed.ID, Owner: s.id, Term: wire.Term{Epoch: s.member.Epoch}, Estate: packed.asEstate(nil)}
		zs.adopt(s.viewer.zone, d).estate = d.Estate
		if !zs.shape.forwardsEntities {
			s.viewer.zone.tell(ownership.Deed{ID: d.ID, Owner: s.id, Term: d.Term})
		}
	}
	for _, e := range zs.belongings(s) {
		s.viewer.deeds = append(s.viewer.deeds, ownership.Deed{ID: e.ID, Owner: s.id, Term: e.Term, Estate: e.estate})
	}
}

// pack keeps an entity that has left a zone with its member, in case that member's process never brings it to the next.
func (s *seat) pack(e *entity) {
	if s.carried == nil {
		s.carried = map[wire.EntityID]*entity{}
	}
	s.carried[e.ID], e.packed = e, true
}

func (s *seat) packed() []*entity {
	return slices.SortedFunc(maps.Values(s.carried), func(a, b *entity) int { return cmp.Compare(a.ID, b.ID) })
}

func (zs *zones) dropCarried(s *seat) {
	for _, e := range s.packed() {
		e.packed = false
		zs.markDirty(e)
	}
	s.carried = nil
}
