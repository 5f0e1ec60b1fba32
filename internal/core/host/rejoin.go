package host

import (
	"cmp"
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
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

// jumpCarried takes only motion that follows a jump, so that the entity's state is not from after that and its place from before.
func (zs *zones) jumpCarried(e *entity, mark world.Mark, motion schema.Part) {
	if last, _ := e.Latest(); mark.Jumps != last.Jumps && mark.Tick >= last.Tick && mark.Tick <= zs.ticker.tick+1 {
		apart := *e.Entity
		apart.Restart(mark, motion)
		e.Entity = &apart
	}
}

// writeCarried keeps up with a member who plays on in its old zone, within its share of memory.
func (zs *zones) writeCarried(s *seat, e *entity, w *write) {
	if w.news&replica.Moved != 0 {
		zs.jumpCarried(e, w.mark, w.motion)
	}
	for _, key := range w.recent.Keys {
		zs.jumpCarried(e, key.Mark(), key.Motion)
	}
	switch {
	case w.despawns():
		e.packed = false
		delete(s.carried, e.ID)
	case w.news&replica.Restated != 0 && zs.accounts.growthLimit(s.account, int64(2*(w.state.State.Memory()+w.private.Memory()-e.State.Memory()-e.Private.Memory()))) == "":
		apart := *e.Entity // viewers in its old zone may have yet to be told of its going, with the values that they could see
		apart.State, apart.Audience, e.Entity = schema.Part{}, w.audience, &apart
		e.keepPrivate(w.private)
		e.State.CopyFrom(w.state.State)
		zs.accounts.chargeWrite(s.account, e)
	default:
		return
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
