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
	ID     wire.EntityID // the Level cannot be held
	Number uint64        // for the answer. With 0 an owner tells a restarted host of a hold that it has already
	Since  time.Duration
}

// holds are those that wait for an answer.
type holds struct {
	queue    []*waitingHold // in order of asking, with some that have been answered
	byMember map[wire.MemberID]*memberHolds
}

type memberHolds struct {
	count    int
	byEntity map[wire.EntityID][]*waitingHold
}

type waitingHold struct {
	Hold
	askAt    time.Duration
	answered bool
}

// Hold takes a hold, and reports whether there was room for it.
func (h *Host) Hold(hold Hold) bool {
	if len(h.holds.queue) >= maxHolds && h.Holds(hold.By) >= ownHolds {
		return false
	}
	// After a restart an owner says again what it holds, and that comes before others' requests.
	if t := h.titles[hold.ID]; t != nil && t.Owner == hold.By && h.scene.Awaited(hold.By) {
		t.holder = hold.By
	}
	if h.holds.byMember[hold.By] == nil {
		h.holds.byMember[hold.By] = &memberHolds{byEntity: map[wire.EntityID][]*waitingHold{}}
	}
	own, w := h.holds.byMember[hold.By], &waitingHold{Hold: hold}
	own.count++
	own.byEntity[hold.ID] = append(own.byEntity[hold.ID], w)
	h.holds.queue, h.Unsettled = append(h.holds.queue, w), true
	return true
}

// Holds is the number of a member's that are waiting.
func (h *Host) Holds(by wire.MemberID) int {
	if own := h.holds.byMember[by]; own != nil {
		return own.count
	}
	return 0
}

// reviewHolds answers those that it can.
func (h *Host) reviewHolds(now time.Duration) {
	h.holds.queue = slices.DeleteFunc(h.holds.queue, func(w *waitingHold) bool { return w.answered || h.answer(now, w) })
}

func (h *Host) reply(w *waitingHold, verb wire.Verb, holder wire.MemberID) {
	h.scene.Answer(w.Hold, verb, holder)
	own := h.holds.byMember[w.By]
	w.answered = true
	for len(own.byEntity[w.ID]) > 0 && own.byEntity[w.ID][0].answered {
		own.byEntity[w.ID] = own.byEntity[w.ID][1:]
	}
	if len(own.byEntity[w.ID]) == 0 {
		delete(own.byEntity, w.ID)
	}
	if own.count--; own.count == 0 {
		delete(h.holds.byMember, w.By)
	}
}

// answer moves a hold on, and reports whether it is done with.
func (h *Host) answer(now time.Duration, hold *waitingHold) (done bool) {
	reply := func(verb wire.Verb, holder wire.MemberID) bool {
		h.reply(hold, verb, holder)
		return true
	}
	t, e := h.Title(hold.ID), h.scene.Entity(hold.ID)
	if !h.scene.Shows(hold.By, hold.ID) {
		t, e = nil, nil
	}
	unknown := e == nil && (t == nil || t.ID == Level)
	switch {
	case e != nil && !e.Shared() && e.Owner == hold.By:
		return reply(wire.Held, 0)
	case e != nil && !e.Shared():
		return reply(wire.HeldBy, e.Owner)
	case hold.ID == Level, unknown && now-hold.Since > holdPatience, t != nil && (t.State == Gone || hold.Number == 0 && t.Owner != hold.By):
		return reply(wire.HoldGone, 0)
	case unknown: // its spawn is on its way, or only the level's owner has it
		if t != nil && t.Open() && now >= hold.askAt {
			hold.askAt = now + Every
			h.scene.Send(t.Owner, Ask{hold.ID, hold.By, t.Term})
		}
	case h.Crowd.reserves(h.subject(t)) && hold.By != h.Crowd.master:
		return reply(wire.HeldBy, t.Owner)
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
	if own := h.holds.byMember[by]; own != nil {
		h.drop(own.byEntity[id], by)
	}
	if t := h.titles[id]; t != nil && t.holder == by {
		t.holder, h.Unsettled = 0, true
	}
}

// Left ends all the holds of a member who is no longer in the zone.
func (h *Host) Left(id wire.MemberID) {
	h.drop(h.holds.queue, id)
	h.Unsettled = true
	for _, t := range h.living {
		if t.holder == id {
			t.holder = 0
		}
	}
}

func (h *Host) drop(among []*waitingHold, by wire.MemberID) {
	for _, w := range among {
		if w.By == by && !w.answered {
			h.reply(w, wire.HoldGone, 0)
		}
	}
}
