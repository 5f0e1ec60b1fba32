package member

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/wire"
)

// missedAfter is how long an entity that came and went between two Updates is still worth showing.
const missedAfter = 2 * time.Second

// A change is a replica that has news.
type change struct {
	*replica.Replica
	from       *remote
	at         time.Duration
	catchingUp bool
	restated   uint64 // its place among those whose state has changed, from 1
	waits      bool   // for something from the server
}

// missed reports whether the entity came and went long ago, and never changed hands or reached the game.
func (c *change) missed(now time.Duration, st *stay) bool {
	return c.Gone && st.entities[c.ID] == nil && !c.ID.IsPlaced() && c.Handovers == 0 && now-c.at > missedAfter
}

// changes lists each replica that has changed once, and can put them in the order in which their states first changed.
type changes struct {
	list     []change               // a replica's Listed is its place here, from 1
	ends     map[wire.EntityID]bool // of the despawns among them
	restated uint64
	unsorted bool
	pruneAt  int // the length at which it is next searched for what was missed
}

func (cs *changes) add(c change, restated bool, st *stay, shape shape) {
	if restated {
		cs.restated++
		c.restated = cs.restated
	}
	cs.noteEnd(c.Replica)
	if cs.has(c.Replica) {
		old := &cs.list[c.Listed-1]
		old.at, old.catchingUp = c.at, old.catchingUp || c.catchingUp
		if restated && old.restated == 0 {
			old.restated, cs.unsorted = c.restated, true
		}
		return
	}
	// With a second source, a despawn must be kept, to refute what that may yet say.
	if len(cs.list) >= cs.pruneAt && shape.oneSource() {
		cs.keep(func(old *change) bool { return !old.missed(c.at, st) })
		cs.pruneAt = 2*len(cs.list) + 1024
	}
	cs.list = append(cs.list, c)
	c.Listed = int32(len(cs.list))
}

func (cs *changes) noteEnd(r *replica.Replica) {
	if r.Gone && !r.Withdrawn {
		if cs.ends == nil {
			cs.ends = map[wire.EntityID]bool{}
		}
		cs.ends[r.ID] = true
	}
}

func (cs *changes) has(r *replica.Replica) bool {
	return r != nil && r.Listed > 0 && int(r.Listed) <= len(cs.list) && cs.list[r.Listed-1].Replica == r
}

// sort must be followed by keep.
func (cs *changes) sort() {
	if cs.unsorted {
		slices.SortStableFunc(cs.list, func(a, b change) int { return cmp.Compare(a.restated, b.restated) })
		cs.unsorted = false
	}
}

// keep removes the changes for which f returns false, and gives back the memory of a burst.
func (cs *changes) keep(f func(*change) bool) {
	kept := cs.list[:0]
	if clear(cs.ends); len(cs.list) > 1024 {
		cs.ends = nil
	}
	for i := range cs.list {
		if c := &cs.list[i]; f(c) {
			kept = append(kept, *c)
			c.Listed = int32(len(kept))
			cs.noteEnd(c.Replica)
		}
	}
	clear(cs.list[len(kept):])
	if cap(kept) > 1024 && len(cs.list) < cap(kept)/8 {
		kept = slices.Clone(kept)
	}
	cs.list = kept
}
