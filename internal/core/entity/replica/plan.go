package replica

import (
	"cmp"
	"math"
	"slices"

	"github.com/warren/warren/internal/core/entity/world"
)

// What a track gains in priority for each tick that it waits. It keeps the sum
// until it is packed, so the least of them is sent in the end.
const (
	nearWeight = 8
	farWeight  = 1
)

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

// A plan is the motion that will be packed before the next tick, in order of handle.
type plan struct {
	near, far pickList
	// dearer is by how much records have lately cost more than firstCost: out of view, and in it.
	dearer        [2]int
	roster, entry int // sender.rosters[:roster] are to be tried, the last from that entry on
}

func (p *plan) lists() [2]*pickList { return [...]*pickList{&p.near, &p.far} }

func (s *sender) motionPending() bool {
	return !s.paused && len(s.plan.near.rest())+len(s.plan.far.rest()) > 0
}

func (s *sender) pending() bool { return s.due > 0 || s.motionPending() || s.mayWrite() }

func (s *sender) makePlan() {
	p := &s.plan
	for _, l := range p.lists() {
		l.reset()
	}
	p.roster, p.entry = len(s.rosters), 0
	// Motion that only waits for a batch at the other end would take the rate that is needed to send that again.
	if b := s.overdue(); b != nil && b.number <= s.needs {
		s.sweepQueue()
		return
	}

	// The backlog goes first, but takes at most half of a budget that motion wants.
	cost, credit := s.sweepQueue(), costUnits*(s.credit-min(s.backlogCost(), s.credit/2))
	if cost > credit || s.credit <= 0 && len(s.waiting) > 0 {
		s.link.WantMore()
		slices.SortFunc(s.queue, func(a, b int32) int {
			ta, tb := s.tracks.at(a), s.tracks.at(b)
			return cmp.Or(cmp.Compare(tb.priority, ta.priority), cmp.Compare(ta.handle, tb.handle))
		})
	}
	slots := s.zone.Slots()
	for _, slot := range s.queue {
		t := s.tracks.at(slot)
		if credit <= 0 {
			break
		}
		if t.flags&held != 0 {
			continue
		}
		credit -= p.cost(slots[slot], t)
		l := &p.far
		if t.flags |= chosen; t.flags&near != 0 {
			l = &p.near
		}
		l.picks = append(l.picks, pick{t.handle, slot})
	}
	for _, l := range p.lists() {
		slices.SortFunc(l.picks, func(a, b pick) int { return cmp.Compare(a.handle, b.handle) })
	}
}

// sweepQueue drops the tracks that want nothing, ages the rest, and guesses their cost.
func (s *sender) sweepQueue() (cost int) {
	slots, kept := s.zone.Slots(), s.queue[:0]
	for _, slot := range s.queue {
		t := s.tracks.at(slot)
		t.flags &^= chosen
		if t.flags&wantMotion == 0 {
			t.flags &^= queued | near
			t.priority = 0
			continue
		}
		kept = append(kept, slot)
		cost += s.plan.cost(slots[slot], t)
		weight := farWeight
		if t.flags&near != 0 {
			weight = nearWeight
		}
		t.priority = uint16(min(int(t.priority)+weight, math.MaxUint16))
	}
	if s.queue = kept; cap(kept) > maxKept && len(kept) < cap(kept)/16 {
		s.queue = slices.Clone(kept)
	}
	return cost
}

// holdBack takes out of the plan the motion that must not be drawn without a change that has yet to leave.
func (s *sender) holdBack() {
	if len(s.waiting) == 0 && s.withheld == nil {
		return
	}
	for _, l := range s.plan.lists() {
		for _, k := range l.rest() {
			if t := s.tracks.at(k.slot); t.flags&(changed|held) != 0 {
				t.flags &^= chosen
			}
		}
	}
}

// Costs are in costUnits of a byte. A record is first expected to take firstCost for each of its lanes, and for its head.
const costUnits, firstCost = 1024, 512

// cost guesses that of a track's record. What it gets wrong is made good in the next tick.
func (p *plan) cost(e *world.Entity, t *track) int {
	return (1 + len(e.Kind.Motion.Lanes)) * (firstCost + p.dearer[oneIf(t.flags&near != 0)])
}

// learnCost takes the bits of a record that has been written.
func (p *plan) learnCost(e *world.Entity, t *track, bits int) {
	dearer := &p.dearer[oneIf(t.flags&near != 0)]
	*dearer += (bits*costUnits/8/(1+len(e.Kind.Motion.Lanes)) - firstCost - *dearer) / 32
}
