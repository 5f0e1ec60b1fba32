package ownership

import (
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Ran records which commands an entity has run, and goes with it from owner to owner.
//
// A command has a number, and names the one that its sender sent the entity before it. So for
// each sender it is enough to keep the last that has run, and then the bounds of any gaps:
// [9, 3, 7] says that all up to 9 have, but for those above 3 and up to 7.
type Ran map[wire.MemberID][]uint64

// Begun stands in place of a sender, and has the room's time in milliseconds at which a record began after a lost owner.
const Begun wire.MemberID = 0

// maxGaps are kept for each sender. Most are left by commands that went with a lost owner, and the oldest is given up.
const maxGaps = 4

// Last returns the number of a sender's last command to have run, or 0.
func (r Ran) Last(from wire.MemberID) uint64 {
	if len(r[from]) == 0 {
		return 0
	}
	return r[from][0]
}

// Has reports whether a command has run. Number 0, which stands for none, has.
func (r Ran) Has(from wire.MemberID, number uint64) bool {
	return number <= r.Last(from) && r.gap(from, number) == 0
}

// gap returns where in a sender's list the gap that holds a number starts, or 0.
func (r Ran) gap(from wire.MemberID, number uint64) int {
	for i, list := 1, r[from]; i+1 < len(list); i += 2 {
		if list[i] < number && number <= list[i+1] {
			return i
		}
	}
	return 0
}

// Add notes that a command has run, which had not. It came after the one that it names.
func (r Ran) Add(from wire.MemberID, number, after uint64) {
	list, i := r[from], r.gap(from, number)
	gap := func(above, upTo uint64) []uint64 {
		if above >= upTo {
			return nil
		}
		return []uint64{above, upTo}
	}
	if i == 0 {
		list = slices.Concat([]uint64{number}, list[min(len(list), 1):], gap(r.Last(from), after))
	} else {
		list = slices.Concat(list[:i], gap(list[i], after), gap(number, list[i+1]), list[i+2:])
	}
	if len(list) > 1+2*maxGaps {
		list = slices.Delete(list, 1, 3)
	}
	r[from] = list
}

// Len is the count of numbers that the record holds.
func (r Ran) Len() (n int) {
	for _, list := range r {
		n += len(list)
	}
	return n
}

func (r Ran) write(w *bits.Writer) {
	w.Golomb(uint64(r.Len()), 0)
	for _, id := range slices.Sorted(maps.Keys(r)) {
		for _, number := range r[id] {
			w.Golomb(uint64(id), 2)
			w.Golomb(number, 4)
		}
	}
}

func readRan(r *bits.Reader) Ran {
	ran := Ran{}
	for n := r.Golomb(0); n > 0 && r.Err() == nil; n-- {
		id := wire.MemberID(wire.Read32(r, 2))
		ran[id] = append(ran[id], r.Golomb(4))
		if len(ran) > wire.MaxMembers+1 || len(ran[id]) > 1+2*maxGaps { // every member, and Begun
			r.Fail(wire.ErrMalformed)
		}
	}
	return ran
}
