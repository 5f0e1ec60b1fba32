package replica

import (
	"cmp"
	"math"
	"slices"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
)

// What a track gains in priority for each tick that it waits. It keeps the sum
// until it is packed, so the least of them is sent in the end.
const (
	stateWeight = 12
	nearWeight  = 8
	farWeight   = 1
)

// maxBulkQueued keeps large records out of the bulk stream until it is nearly
// empty: while they wait here, a newer value replaces them.
const maxBulkQueued = 128 << 10

// maxKept items' worth of memory outlives a burst, such as a join.
const maxKept = 256

// A pick is a track chosen for sending. It lapses if the entity is despawned first.
type pick struct {
	handle uint32
	slot   int32
}

// A pickList is packed from the front, over as many packets as it takes.
type pickList struct {
	picks []pick
	done  int
}

func (l *pickList) rest() []pick { return l.picks[l.done:] }

func (l *pickList) reset() {
	if cap(l.picks) > maxKept && len(l.picks) < cap(l.picks)/8 {
		l.picks = nil
	}
	l.picks, l.done = l.picks[:0], 0
}

// A plan is what will be packed before the next tick, in order of handle.
type plan struct {
	spawns, states, near, far pickList

	tombstone, tombstones int // sender.tombstones[tombstone:tombstones] are to be looked at
	roster, entry         int // sender.rosters[:roster] are to be tried, the last from that entry on
	floor                 uint32
}

func (p *plan) lists() [4]*pickList { return [...]*pickList{&p.spawns, &p.states, &p.near, &p.far} }

func (s *sender) pending() bool {
	if s.paused {
		return false
	}
	p := &s.plan
	for _, l := range p.lists() {
		if len(l.rest()) > 0 {
			return true
		}
	}
	return p.tombstone < p.tombstones || p.floor != 0
}

// planEarly plans the spawns, state and despawns that have come since the tick, if its budget allows.
func (s *sender) planEarly() {
	if s.zone != nil && s.credit > 0 && !s.pending() {
		s.readJournal()
		s.makePlan(false)
	}
}

func (s *sender) makePlan(atTick bool) {
	p := &s.plan
	for _, l := range p.lists() {
		l.reset()
	}
	p.roster, p.entry, p.floor = 0, 0, 0
	if atTick {
		p.roster = len(s.rosters)
		if s.skipped > s.skippedAcked {
			p.floor = s.floor()
		}
	}

	cost := s.sweepQueue(atTick)
	credit := s.credit
	// Despawns take at most half of a budget that others want.
	tombstonesUntil := min(cost, credit/2)
	p.tombstone, p.tombstones = 0, 0
	for i, g := range s.tombstones {
		// The viewer must know which zone a despawn is from, since it will not hear of it again.
		if g.entity == nil || g.packed || s.link.Delivered(link.Control) < s.serving {
			continue
		}
		if credit <= tombstonesUntil {
			s.link.WantMore()
			break
		}
		credit -= wholeCost(g.entity)
		p.tombstones = i + 1
	}

	if cost > credit {
		s.link.WantMore()
		slices.SortFunc(s.queue, func(a, b int32) int {
			ta, tb := s.tracks.at(a), s.tracks.at(b)
			return cmp.Or(cmp.Compare(tb.priority, ta.priority), cmp.Compare(ta.handle, tb.handle))
		})
	}
	slots := s.zone.Slots()
	for _, slot := range s.queue {
		if credit <= 0 {
			break
		}
		t := s.tracks.at(slot)
		due := t.due(atTick)
		credit -= dueCost(slots[slot], t, due)
		p.choose(slot, t, due)
	}
	for _, l := range p.lists() {
		slices.SortFunc(l.picks, func(a, b pick) int { return cmp.Compare(a.handle, b.handle) })
	}
}

// sweepQueue drops the tracks that want nothing, ages the rest, and guesses the bytes that they need.
func (s *sender) sweepQueue(atTick bool) (cost int) {
	slots, kept := s.zone.Slots(), s.queue[:0]
	for _, slot := range s.queue {
		t := s.tracks.at(slot)
		t.flags &^= chosen
		if t.flags&(wantState|wantMotion) == 0 {
			t.flags &^= queued | near
			t.priority = 0
			continue
		}
		kept = append(kept, slot)
		cost += dueCost(slots[slot], t, t.due(atTick))
		if !atTick {
			continue
		}
		weight := farWeight
		if t.flags&wantState != 0 {
			weight = stateWeight
		} else if t.flags&near != 0 {
			weight = nearWeight
		}
		t.priority = uint16(min(int(t.priority)+weight, math.MaxUint16))
	}
	if s.queue = kept; cap(kept) > maxKept && len(kept) < cap(kept)/16 {
		s.queue = slices.Clone(kept)
	}
	return cost
}

// needsWhole reports whether the viewer may lack the entity, or its present term.
func (t *track) needsWhole() bool { return t.flags&(known|whole|wholeSent) != known }

// due is what the track wants that may be sent now.
func (t *track) due(atTick bool) flags {
	due := t.flags & (wantState | wantMotion)
	if !atTick || t.flags&bulkMotion != 0 {
		due &^= wantMotion
	}
	if t.needsWhole() && t.flags&(bulkState|bulkMotion) != 0 {
		return 0
	}
	if t.flags&bulkState != 0 {
		due &^= wantState
	}
	return due
}

func (p *plan) choose(slot int32, t *track, due flags) {
	add := func(l *pickList) { l.picks = append(l.picks, pick{t.handle, slot}) }
	if due != 0 && t.needsWhole() {
		add(&p.spawns)
		return
	}
	if due&wantState != 0 {
		add(&p.states)
	}
	if due&wantMotion == 0 {
		return
	}
	if t.flags |= chosen; t.flags&near != 0 {
		add(&p.near)
	} else {
		add(&p.far)
	}
}

// dueCost guesses the bytes of a track's records. What it gets wrong is made good in the next tick.
func dueCost(e *world.Entity, t *track, due flags) (cost int) {
	if due != 0 && t.needsWhole() {
		return wholeCost(e)
	}
	if due&wantState != 0 {
		cost += 3 + len(e.State.Codes)/2
		for i, blob := range e.State.Blobs {
			if e.ChangedSince(len(e.State.Codes)+i, t.version) {
				cost += min(len(blob), maxRecord/8)
			}
		}
	}
	if lanes := len(e.Kind.Motion.Lanes); due&wantMotion != 0 && t.flags&near != 0 {
		cost += 1 + lanes/3
	} else if due&wantMotion != 0 {
		cost += 1 + lanes
	}
	return cost
}

func wholeCost(e *world.Entity) int {
	cost := 4 + 2*(len(e.State.Codes)+len(e.Kind.Motion.Lanes))
	for _, blob := range e.State.Blobs {
		cost += len(blob)
	}
	return min(cost, maxRecord/8)
}

// bulkHasRoom reports whether a large record may be queued now.
func (s *sender) bulkHasRoom() bool { return s.link.Queued(link.Bulk) < maxBulkQueued }
