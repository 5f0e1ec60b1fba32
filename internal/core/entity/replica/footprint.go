package replica

import "github.com/warren/warren/internal/core/proto/prefetch"

// Footprint lists the memory that the next tick is likely to use, after one, or else the next packet that comes, after one.
func (p *Peer) Footprint(l *prefetch.List, sending bool) {
	prefetch.Add(l, p)
	if p.Link.Footprint(l, sending); !sending {
		p.in.footprint(l)
	}
	p.out.footprint(l, sending)
}

func last[T any](list []T, n int) []T { return list[max(len(list)-n, 0):] }

func (s *sender) footprint(l *prefetch.List, sending bool) {
	prefetch.Add(l, s.teacher)
	if prefetch.AddSlice(l, s.tracks.pages); sending {
		prefetch.AddSlice(l, s.queue[:cap(s.queue)])
		prefetch.AddSlice(l, s.plan.near.picks)
		prefetch.AddSlice(l, s.scope.watched)
		prefetch.AddSlice(l, s.scope.found)
	}
	// A parcel goes round these lists, and the newest has about the same entities as the next will.
	var records []record
	for _, parcels := range [...][]*parcel{s.spare, s.rosters, s.parcels} {
		prefetch.AddSlice(l, parcels)
		for _, p := range last(parcels, 2) {
			records = p.records
			prefetch.Add(l, p)
			if prefetch.AddSlice(l, records); sending {
				prefetch.AddSlice(l, p.lines)
			}
		}
	}
	for _, r := range last(records, 24) {
		prefetch.Add(l, s.tracks.peek(r.slot))
	}
}

func (in *receiver) footprint(l *prefetch.List) {
	rs := &in.rosters
	if len(rs.entries) == 0 {
		return
	}
	recent := last(rs.list, 3)
	prefetch.Add(l, in.pupil)
	prefetch.AddSlice(l, in.scratch.Codes)
	prefetch.Add(l, &rs.list[rs.gone])
	prefetch.AddSlice(l, recent)
	prefetch.AddSlice(l, rs.entries[recent[0].entries:])
	prefetch.AddSlice(l, rs.lines[recent[0].lines:])

	e := rs.entries[len(rs.entries)-1].replica
	prefetch.Add(l, e)
	e.Footprint(l)
}

// Footprint lists the replica's last few samples.
func (e *Replica) Footprint(l *prefetch.List) {
	samples := last(e.Samples, 3)
	prefetch.AddSlice(l, samples)
	prefetch.AddSlice(l, last(e.codes, len(samples)*len(e.Kind.Motion.Lanes)))
}

// fetch asks for the replicas that a walk is about to go through.
func (in *receiver) fetch(entries []entry) {
	if len(entries) > 1 && in.fetching == nil {
		in.fetching = new(prefetch.List)
	}
	prefetch.Each(in.fetching, entries,
		func(en entry, l *prefetch.List) { prefetch.Add(l, en.replica) },
		func(en entry, l *prefetch.List) { en.replica.Footprint(l) })
}
