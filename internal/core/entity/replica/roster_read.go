package replica

import (
	"slices"

	"github.com/warren/warren/internal/core/proto/wire"
)

// rosters are a viewer's copies of the listed records of recent parcels. Their entries lie end to end, as do their lines,
// so that one packet's are beside the last's in memory.
type rosters struct {
	list    []roster // oldest first
	gone    int      // so many at its front have been let go of
	current roster   // of the packet that is being read, or was last
	entries []entry
	lines   []line
}

type roster struct {
	seq            uint64
	tick           wire.Tick
	entries, lines int // where its own start
	pinned         int // the memory of forgotten replicas that this roster, or one before it, may hold
}

type entry struct {
	replica *Replica
	tick    wire.Tick
	lines   int // where its own start, among its roster's
}

func (rs *rosters) memory() int {
	return cap(rs.list)*rosterMemory + cap(rs.entries)*recordMemory + cap(rs.lines)*lineMemory
}

// oldest is the first packet whose roster may be kept.
func (rs *rosters) oldest() uint64 {
	if len(rs.list) == 0 {
		return rs.current.seq
	}
	return rs.list[rs.gone].seq
}

func (rs *rosters) find(seq uint64) (*roster, []entry) {
	end := rs.current.entries
	for i := len(rs.list) - 1; i >= rs.gone; i-- {
		ro := &rs.list[i]
		if ro.seq == seq {
			return ro, rs.entries[ro.entries:end]
		}
		end = ro.entries
	}
	return nil, nil
}

func (rs *rosters) begin(seq uint64, tick wire.Tick) {
	rs.current = roster{seq, tick, len(rs.entries), len(rs.lines), rs.current.pinned}
}

// add lists a sample whose lines start at an index of all that there are.
func (rs *rosters) add(e *Replica, tick wire.Tick, lines int) {
	rs.entries, e.listedIn = append(rs.entries, entry{e, tick, lines - rs.current.lines}), rs.current.seq
}

// end keeps the current roster if its packet was sound, and lets go of those that no sender would still use. It returns what they pinned.
func (rs *rosters) end(sound bool) (unpinned int) {
	if ro := &rs.current; !sound || len(rs.entries) == ro.entries {
		rs.entries, rs.lines = slices.Delete(rs.entries, ro.entries, len(rs.entries)), rs.lines[:ro.lines]
		return 0
	}
	rs.list, rs.current.pinned = append(rs.list, rs.current), 0
	for ; len(rs.list)-rs.gone > maxRosters || rs.current.tick-rs.list[rs.gone].tick > maxLead+2; rs.gone++ {
		clear(rs.entries[rs.list[rs.gone].entries:rs.list[rs.gone+1].entries])
		unpinned += rs.list[rs.gone].pinned
	}
	if 3*rs.gone >= len(rs.list) {
		rs.compact()
	}
	return unpinned
}

func (rs *rosters) compact() {
	first := rs.list[rs.gone]
	rs.list, rs.entries, rs.lines, rs.gone = tail(rs.list, rs.gone), tail(rs.entries, first.entries), tail(rs.lines, first.lines), 0
	for i := range rs.list {
		rs.list[i].entries -= first.entries
		rs.list[i].lines -= first.lines
	}
}

// tail drops the items before the first, and gives back the memory of a burst.
func tail[T any](list []T, first int) []T {
	if cap(list) > maxKept && len(list)-first < cap(list)/8 {
		return slices.Clone(list[first:])
	}
	return slices.Delete(list, 0, first)
}
