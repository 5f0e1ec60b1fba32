package host

import (
	"cmp"
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/schema"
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

// inherit gives a new holder the entities that stay with its member, in the term of its own stay.
func (zs *zones) inherit(s *seat) {
	term := wire.Term{Epoch: s.member.Epoch}
	for _, e := range s.packed() {
		zs.adopt(s.viewer.zone, ownership.Grant{ID: e.ID, Owner: s.id, Term: term, Estate: e.asEstate(nil)})
	}
	for _, e := range zs.belongings(s) {
		e.handOn(s.id, term)
		zs.markDirty(e)
		s.viewer.rule(ownership.Grant{ID: e.ID, Owner: s.id, Term: term, Estate: e.asEstate(nil)})
	}
}

// pack keeps an entity that has left a zone with its member, in case that member's process never brings it to the next.
func (s *seat) pack(e *entity) {
	if s.carried == nil {
		s.carried = map[wire.EntityID]*entity{}
	}
	s.carried[e.ID], e.packed = e, true
}

// writeCarried keeps up with a member who plays on in its old zone, within its share of memory.
func (zs *zones) writeCarried(s *seat, e *entity, w *write) {
	if w.despawns() {
		e.packed = false
		delete(s.carried, e.ID)
		zs.markDirty(e)
		return
	}
	growth := 2 * (w.state.State.Memory() + w.private.Memory() - e.State.Memory() - e.Private.Memory())
	restated := w.news&replica.Restated != 0 && zs.accounts.growthLimit(s.account, int64(growth)) == ""
	// Motion is taken only after a jump, so that its state is not from after that and its place from before.
	last, _ := e.Latest()
	mark, motion := w.latest()
	jumped := mark.Jumps != last.Jumps && mark.Tick >= last.Tick
	if !restated && !jumped {
		return
	}
	apart := *e.Entity // viewers in its old zone may have yet to be told of its going, with the values that they could see
	e.Entity = &apart
	if jumped {
		e.Restart(zs.believed(mark), motion)
	}
	if restated {
		e.State, e.Following, e.Audience = schema.Part{}, w.state.Following, w.audience
		e.State.CopyFrom(w.state.State)
		e.keepPrivate(w.private)
		zs.accounts.chargeWrite(s.account, e)
	}
	zs.markDirty(e)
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
