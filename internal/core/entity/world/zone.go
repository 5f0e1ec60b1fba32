package world

import (
	"time"

	"github.com/warren/warren/internal/core/proto/prefetch"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Change is an entry in a zone's journal.
type Change struct {
	Entity *Entity
	What   What
	From   wire.MemberID // its owner until then
}

// What is the sort of a Change.
type What uint8

// The changes that viewers must hear of.
const (
	Spawned What = iota
	Restated
	Despawned
	HandedOn
	Confirmed // it is no longer Stored
	Keyed     // which matters only to those who have it in view
	Confided  // it has another Audience or Private, of which only the server is told
)

// A Zone holds entities. Time passes in ticks: every viewer reads the journal
// and the lists of what moved, and then EndTick empties them. The zero Zone is empty.
type Zone struct {
	slots []*Entity
	free  []int32
	count int
	local int // of those
	grid  grid

	journal []Change
	start   uint64 // the position of journal[0]
	read    uint64 // the furthest that any viewer has read

	// changedBy has the position after each owner's last change, if that is past changedAll.
	changedBy  map[wire.MemberID]uint64
	changedAll uint64

	moved, movedUnscoped []*Entity
	recent               []*Entity
	ticks                uint32
}

// Len is the number of entities.
func (z *Zone) Len() int { return z.count }

// Slots holds each entity at its Slot, with nil in the gaps.
func (z *Zone) Slots() []*Entity { return z.slots }

// Spawn adds an entity, which begins with a state at that state's moment, and copies its values.
func (z *Zone) Spawn(id Identity, s State, m Mark, motion schema.Part) *Entity {
	fields := len(s.State.Codes) + len(s.State.Blobs)
	e := &Entity{Identity: id, Slot: int32(len(z.slots)), Following: s.Following, StateAt: s.At, changedIn: make([]uint32, fields+2)}
	e.State.CopyFrom(s.State)
	e.addSample(m, motion)
	if n := len(z.free); n > 0 {
		e.Slot, z.free = z.free[n-1], z.free[:n-1]
		z.slots[e.Slot] = e
	} else {
		z.slots = append(z.slots, e)
	}
	if z.count++; e.Kind.Local {
		z.local++
	}
	if e.Scoped() {
		z.grid.add(e)
	}
	z.Date(e, s.At)
	z.note(e, Spawned)
	return e
}

// Date gives an entity the moment of its spawn, unless that is 0.
func (z *Zone) Date(e *Entity, born time.Duration) {
	if born != 0 {
		z.recall(e, born).Born = born
	}
}

// SetState gives an entity a state, and reports whether that is a change.
func (z *Zone) SetState(e *Entity, s State) (changed bool) {
	if e.State.Equal(s.State) && e.Following.Equal(s.Following) {
		return false
	}
	e.keepState(s.At)
	e.setState(s.State, s.Following)
	e.StateAt = s.At
	z.note(e, Restated)
	return true
}

// HandOn gives an entity a new owner.
func (z *Zone) HandOn(e *Entity, to wire.MemberID, term wire.Term) {
	z.note(e, HandedOn)
	e.Owner, e.Term, e.HandedOn, e.noted = to, term, true, 0
}

// Confirm says that an entity's values are the newest that there are.
func (z *Zone) Confirm(e *Entity) {
	if e.Stored {
		e.Stored = false
		z.note(e, Confirmed)
	}
}

// note adds to the journal. A spawn or a change of state that nobody has read yet stands for later changes too.
func (z *Zone) note(e *Entity, what What) {
	if covered := e.noted > z.read && (what == Restated || what == Keyed); !covered {
		z.journal = append(z.journal, Change{e, what, e.Owner})
		if what == Spawned || what == Restated {
			e.noted = z.End()
		}
	}
	if z.changedBy == nil {
		z.changedBy = map[wire.MemberID]uint64{}
	}
	z.changedBy[e.Owner] = z.End()
}

// ChangedBy is a position in the journal after all of an owner's changes.
func (z *Zone) ChangedBy(owner wire.MemberID) uint64 { return max(z.changedBy[owner], z.changedAll) }

// Overrule is Move for a sample that is to be the newest, whatever its tick.
func (z *Zone) Overrule(e *Entity, m Mark, motion schema.Part) {
	if newest := e.Mark(e.Newest); m.Tick > newest.Tick || m.Rest && !newest.Rest || !motion.Equal(e.Motion()) {
		m.Tick = max(m.Tick, newest.Tick+1)
		z.Move(e, m, motion)
	}
}

// Amend replaces the newest sample of an entity that no viewer has been sent.
func (z *Zone) Amend(e *Entity, m Mark, motion schema.Part) {
	e.Newest, e.held = e.Newest-1, e.held-1
	if e.addSample(m, motion); e.Scoped() {
		z.grid.move(e)
	}
}

// Move adds a sample of motion, unless the entity has one as new already.
func (z *Zone) Move(e *Entity, m Mark, motion schema.Part) {
	if m.Tick <= e.Mark(e.Newest).Tick {
		return
	}
	e.keepOrigin()
	e.addSample(m, motion)
	if e.Scoped() {
		z.grid.move(e)
	}
	switch {
	case e.moved:
	case e.Scoped() && !e.Following.Walking(): // or else its motion does not say where it is
		z.moved = append(z.moved, e)
	default:
		z.movedUnscoped = append(z.movedUnscoped, e)
	}
	e.moved = true
}

// Withdraw removes an entity that lives on elsewhere.
func (z *Zone) Withdraw(e *Entity) {
	e.Withdrawn = true
	z.Despawn(e, 0)
}

// Despawn removes an entity at a moment, if that is known. It keeps its last values.
func (z *Zone) Despawn(e *Entity, at time.Duration) {
	if at != 0 {
		z.recall(e, 0).Ended = at
	}
	if e.Scoped() {
		z.grid.remove(e)
	}
	e.Gone, z.slots[e.Slot] = true, nil
	z.free = append(z.free, e.Slot)
	if z.count--; e.Kind.Local {
		z.local--
	}
	z.note(e, Despawned)
}

// End is the position after the journal's last entry.
func (z *Zone) End() uint64 { return z.start + uint64(len(z.journal)) }

// Read returns the journal from a position in this tick up to End.
func (z *Zone) Read(from uint64) []Change {
	z.read = z.End()
	return z.journal[from-z.start:]
}

// Moved lists the entities that moved in this tick. Some may be gone.
func (z *Zone) Moved() (scoped, unscoped []*Entity) { return z.moved, z.movedUnscoped }

// Footprint lists what its viewers read in a tick like this one.
func (z *Zone) Footprint(l *prefetch.List) {
	prefetch.AddSlice(l, z.slots)
	prefetch.AddSlice(l, z.grid.buckets)
	prefetch.AddSlice(l, z.moved)
	for _, e := range z.moved[:min(len(z.moved), 16)] { // more would not fit
		e.Footprint(l)
	}
}

// Within appends the scoped entities that lie in r.
func (z *Zone) Within(found []*Entity, r wire.Rect) []*Entity { return z.grid.within(found, r) }

// EndTick forgets the journal and what moved.
func (z *Zone) EndTick() {
	z.start, z.read = z.End(), z.End()
	clear(z.journal)
	z.journal = z.journal[:0]
	for _, list := range [...]*[]*Entity{&z.moved, &z.movedUnscoped} {
		for _, e := range *list {
			e.moved = false
		}
		clear(*list)
		*list = (*list)[:0]
	}
	z.grid.tune()
	if z.ticks++; z.ticks%1024 == 0 { // some of those owners have left
		z.changedAll = z.End()
		clear(z.changedBy)
	}
}
