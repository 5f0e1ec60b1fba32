package world

import (
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Change is an entry in a zone's journal.
type Change struct {
	Entity *Entity
	What   What
	From   wire.MemberID
}

// What is the sort of a Change.
type What uint8

// The changes that every viewer must hear of, wherever it is looking.
const (
	Spawned What = iota
	Restated
	Despawned
	HandedOn  // by Change.From
	Confirmed // it is no longer Stored
	Landed    // it has stopped following, so viewers cannot know where it is from where they had it
)

// A Zone holds entities. Time passes in ticks: every viewer reads the journal
// and the lists of what moved, and then EndTick empties them. The zero Zone is empty.
type Zone struct {
	slots []*Entity
	free  []int32
	count int
	grid  grid

	journal []Change
	start   uint64 // the position of journal[0]
	read    uint64 // the furthest that any viewer has read

	moved, movedUnscoped []*Entity
}

// Len is the number of entities.
func (z *Zone) Len() int { return z.count }

// Slots holds each entity at its Slot, with nil in the gaps.
func (z *Zone) Slots() []*Entity { return z.slots }

// Spawn adds an entity, and copies its values.
func (z *Zone) Spawn(id Identity, state schema.Part, m Mark, motion schema.Part) *Entity {
	e := &Entity{Identity: id, Slot: int32(len(z.slots)), changedIn: make([]uint32, len(state.Codes)+len(state.Blobs)+1)}
	e.State.CopyFrom(state)
	e.addSample(m, motion)
	if n := len(z.free); n > 0 {
		e.Slot, z.free = z.free[n-1], z.free[:n-1]
		z.slots[e.Slot] = e
	} else {
		z.slots = append(z.slots, e)
	}
	z.count++
	if e.Scoped() {
		z.grid.add(e)
	}
	z.journal = append(z.journal, Change{Entity: e, What: Spawned})
	e.noted = z.End()
	return e
}

// SetState gives an entity new state. An entry that nobody has read yet stands for this change too.
func (z *Zone) SetState(e *Entity, state schema.Part) {
	if e.setState(state) {
		z.noteRestated(e)
	}
}

// SetFollowing says what an entity follows.
func (z *Zone) SetFollowing(e *Entity, f *Following) {
	if !e.Following.Equal(f) {
		e.Version++
		e.Following, e.changedIn[len(e.changedIn)-1] = f, e.Version
		z.noteRestated(e)
	}
}

// HandOn gives an entity a new owner.
func (z *Zone) HandOn(e *Entity, to wire.MemberID, term wire.Term) {
	z.journal = append(z.journal, Change{e, HandedOn, e.Owner})
	e.Owner, e.Term = to, term
}

// Confirm says that an entity's values are the newest that there are.
func (z *Zone) Confirm(e *Entity) {
	if e.Stored {
		e.Stored = false
		z.journal = append(z.journal, Change{Entity: e, What: Confirmed})
	}
}

func (z *Zone) noteRestated(e *Entity) {
	if e.noted <= z.read {
		z.journal = append(z.journal, Change{Entity: e, What: Restated})
		e.noted = z.End()
	}
}

// Overrule is Move for a sample that is to be the newest, whatever its tick.
func (z *Zone) Overrule(e *Entity, m Mark, motion schema.Part) {
	if newest := e.Mark(e.Newest).Tick; m.Tick > newest || !motion.Equal(e.Motion()) {
		m.Tick = max(m.Tick, newest+1)
		z.Move(e, m, motion)
	}
}

// Move adds a sample of motion, unless the entity has one as new already.
func (z *Zone) Move(e *Entity, m Mark, motion schema.Part) {
	if m.Tick <= e.Mark(e.Newest).Tick {
		return
	}
	if (m.Jumps^e.Mark(e.Newest).Jumps)&Landings != 0 {
		z.journal = append(z.journal, Change{Entity: e, What: Landed})
	}
	e.addSample(m, motion)
	if e.Scoped() {
		z.grid.move(e)
	}
	switch {
	case e.moved:
	case e.Scoped():
		z.moved = append(z.moved, e)
	default:
		z.movedUnscoped = append(z.movedUnscoped, e)
	}
	e.moved = true
}

// Withdraw removes an entity that lives on elsewhere.
func (z *Zone) Withdraw(e *Entity) {
	e.Withdrawn = true
	z.Despawn(e)
}

// Despawn removes an entity, which keeps its last values.
func (z *Zone) Despawn(e *Entity) {
	if e.Scoped() {
		z.grid.remove(e)
	}
	e.Gone, z.slots[e.Slot] = true, nil
	z.free = append(z.free, e.Slot)
	z.count--
	z.journal = append(z.journal, Change{Entity: e, What: Despawned})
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
}
