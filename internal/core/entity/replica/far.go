package replica

import "github.com/warren/warren/internal/core/proto/wire"

const (
	// farBlock neighbouring slots are sent together when out of view, since
	// neighbouring handles are cheap to name.
	farBlock = 2 * trackPage

	// A hub's zone sends zoneFar samples out of view in wire.DefaultFarEvery ticks, which is enough for a hub of the usual
	// size to be full of movers. Its viewers share them, and each gets from leastFar to mostFar. So neither
	// a member's bytes nor the server's time for each member grows with the zone.
	zoneFar  = 256 * 256
	leastFar = 160
	mostFar  = 1024
)

// A farRound goes through a zone's slots in FarEvery turns, each of which takes every FarEvery-th block.
// A turn takes one tick, or more if its ration runs out. What has not moved uses none.
type farRound struct {
	turn  int64
	block int64 // of that turn, the next to be looked at
	// owed is DefaultFarEvery for each sample, less the ration for each tick.
	owed int
}

// Ration bounds the motion out of view for one of so many viewers of a zone, unless FarEvery asks for more than the default.
func (p *Peer) Ration(viewers int) {
	if p.out.options.FarEvery >= wire.DefaultFarEvery {
		p.out.ration = min(max(zoneFar/max(viewers, 1), leastFar), mostFar)
	}
}

func (s *sender) findFar() {
	every, far, slots := int64(s.options.FarEvery), &s.scope.far, s.zone.Slots()
	if every == wire.Never {
		return
	}
	// A whole round's ration may be owed, so a zone that fits it is never held up, however its movers lie among the turns.
	far.owed = max(far.owed-s.ration, 0)
	for ; ; far.block++ {
		first := (far.block*every + far.turn) * farBlock
		if first >= int64(len(slots)) {
			far.turn, far.block = (far.turn+1)%every, 0
			return
		}
		if !s.tracks.has(int32(first)) && !s.tracks.has(int32(first+trackPage)) {
			continue
		}
		if far.owed > s.ration*wire.DefaultFarEvery {
			return
		}
		before := len(s.queue)
		s.wantMoved(slots[first:min(first+farBlock, int64(len(slots)))], 0)
		if s.ration > 0 {
			far.owed += (len(s.queue) - before) * wire.DefaultFarEvery
		}
	}
}
