package ownership

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// holdPatience is how long a hold waits for an entity that the host has not heard of.
	holdPatience = 3 * time.Second
	// maxHolds wait in a zone at once, and ownHolds of each member beyond that.
	maxHolds = 1 << 16
	ownHolds = 16
)

// A Hold is a member's request to own an entity until it releases it. The policy then chooses that member.
type Hold struct {
	By     wire.MemberID
	ID     wire.EntityID
	Number uint64 // for the answer
	Since  time.Duration
}

// Hold takes a hold, and reports whether there was room for it.
func (h *Host) Hold(hold Hold) bool {
	own := 0
	for i := 0; len(h.holds) >= maxHolds && i < len(h.holds) && own < ownHolds; i++ {
		if h.holds[i].By == hold.By {
			own++
		}
	}
	if own == ownHolds {
		return false
	}
	// After a restart an owner says again what it holds, and that comes before others' requests.
	if t := h.titles[hold.ID]; t != nil && t.Owner == hold.By && h.scene.Awaited(hold.By) {
		t.holder = hold.By
	}
	h.holds, h.Unsettled = append(h.holds, hold), true
	return true
}

// Holds is the number that are waiting.
func (h *Host) Holds() int { return len(h.holds) }

// answer moves a hold on, and reports whether it is done with.
func (h *Host) answer(now time.Duration, hold Hold) (done bool) {
	reply := func(verb wire.Verb, holder wire.MemberID) bool {
		h.scene.Answer(hold, verb, holder)
		return true
	}
	t, e := h.Title(hold.ID), h.scene.Entity(hold.ID)
	unknown := e == nil && (t == nil || t.ID == Level)
	switch {
	case e != nil && !e.Shared() && e.Owner == hold.By:
		return reply(wire.Held, 0)
	case e != nil && !e.Shared():
		return reply(wire.HeldBy, e.Owner)
	case unknown && now-hold.Since > holdPatience, t != nil && t.State == Gone:
		return reply(wire.HoldGone, 0)
	case unknown: // its spawn is on its way, or only the level's owner has it
		if t != nil && t.Open() {
			h.scene.Send(t.Owner, Ask{hold.ID, hold.By, t.Term})
		}
	case t.holder != 0 && t.holder != hold.By:
		return reply(wire.HeldBy, t.holder)
	case t.Owner == hold.By && t.Open() && t.State != Doubted:
		t.holder = hold.By
		return reply(wire.Held, 0)
	case !h.scene.Awaited(t.Owner) && h.Crowd.member(hold.By).Active:
		t.holder = hold.By
	}
	return false
}

// Release ends a member's hold on an entity, answered or not.
func (h *Host) Release(by wire.MemberID, id wire.EntityID) {
	h.dropHolds(func(hold Hold) bool { return hold.By == by && hold.ID == id })
	if t := h.titles[id]; t != nil && t.holder == by {
		t.holder = 0
	}
}

// Left ends all the holds of a member who is no longer in the zone.
func (h *Host) Left(id wire.MemberID) {
	h.dropHolds(func(hold Hold) bool { return hold.By == id })
	for _, t := range h.living {
		if t.holder == id {
			t.holder = 0
		}
	}
}

func (h *Host) dropHolds(match func(Hold) bool) {
	h.Unsettled = true
	h.holds = slices.DeleteFunc(h.holds, func(hold Hold) bool {
		if match(hold) {
			h.scene.Answer(hold, wire.HoldGone, 0)
		}
		return match(hold)
	})
}
