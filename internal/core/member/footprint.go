package member

import "github.com/warren/warren/internal/core/proto/prefetch"

// A game's frame leaves little of its entities in any cache, so those that an Update goes through are asked for together. See package prefetch.

func listEntity(e *Entity, l *prefetch.List) { prefetch.Add(l, e) }

func listParts(e *Entity, l *prefetch.List) {
	prefetch.Add(l, e.replica)
	prefetch.Add(l, e.track)
	prefetch.Add(l, e.seen.delay)
}

func listValues(e *Entity, l *prefetch.List) {
	if r := e.replica; r != nil {
		r.Footprint(l)
		prefetch.AddSlice(l, r.State.Codes)
	}
	if e.track != nil {
		e.track.Footprint(l)
	}
}

func listReplica(c change, l *prefetch.List) { prefetch.Add(l, c.Replica) }
