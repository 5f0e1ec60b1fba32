package replica

import (
	"cmp"
	"slices"

	"github.com/warren/warren/internal/core/proto/wire"
)

// A record notes a sample that was sent.
type record struct {
	pick
	what   flags // wantMotion, and perhaps near
	sample uint32

	// Motion in view is listed, for later packets to continue from. Its lines start at an index of the parcel's.
	listed bool
	lines  int32
}

// A parcel is what one packet carried. Once acknowledged, its listed records
// are a roster: later packets name those entities by their place in it.
type parcel struct {
	seq     uint64
	tick    wire.Tick
	records []record
	lines   []line
	batches []uint64 // by number
}

func (p *parcel) memory() int { return cap(p.records)*recordMemory + cap(p.lines)*lineMemory }

// A post is what a sender knows of the packets that it has sent.
type post struct {
	parcels   []*parcel // in flight, by sequence number
	rosters   []*parcel // acknowledged, oldest first
	spare     []*parcel
	parcelled int      // the memory of all their records
	teacher   *teacher // nil until there has been motion
}

func (p *post) memory() int {
	return (len(p.parcels)+len(p.rosters)+len(p.spare))*parcelMemory + p.parcelled + 2*lessonMemory*oneIf(p.teacher != nil)
}

func (s *sender) newParcel(seq uint64) *parcel {
	if len(s.spare) == 0 {
		return &parcel{seq: seq, tick: s.tick}
	}
	p := s.spare[len(s.spare)-1]
	s.spare = s.spare[:len(s.spare)-1]
	*p = parcel{seq: seq, tick: s.tick, records: p.records[:0], lines: p.lines[:0], batches: p.batches[:0]}
	return p
}

func (s *sender) recycle(p *parcel) {
	const maxSpare = 256
	if len(s.spare) < maxSpare {
		s.spare = append(s.spare, p)
	} else {
		s.parcelled -= p.memory()
	}
}

func (s *sender) settle(seq uint64, delivered bool) {
	i, ok := slices.BinarySearchFunc(s.parcels, seq, func(p *parcel, seq uint64) int { return cmp.Compare(p.seq, seq) })
	if !ok {
		return
	}
	p := s.parcels[i]
	s.parcels = slices.Delete(s.parcels, i, i+1)
	if s.teacher != nil {
		s.teacher.settle(seq, delivered)
	}
	for _, number := range p.batches {
		s.settleCopy(number, delivered)
	}
	if delivered {
		s.overtaken(p.tick)
	}
	roster := p.records[:0]
	for _, r := range p.records {
		s.settleRecord(&r, delivered)
		if r.listed {
			roster = append(roster, r)
		}
	}
	if !delivered || len(roster) == 0 {
		s.recycle(p)
		return
	}
	p.records = roster
	s.rosters = append(s.rosters, p)
}

// settleRecord makes up for a lost sample, unless a newer one is on its way.
func (s *sender) settleRecord(r *record, delivered bool) {
	switch t := s.tracks.at(r.slot); {
	case t.handle != r.handle:
	case delivered && newer(r.sample, t.acked):
		t.acked = r.sample
	case !delivered && r.sample == t.sent && t.acked != t.sent:
		s.want(r.slot, t, r.what)
	}
}

func newer(a, b uint32) bool { return int32(a-b) > 0 }

// dropOldRosters forgets rosters that are too old, or whose every entity has been acknowledged since.
func (s *sender) dropOldRosters() {
	kept := s.rosters[:0]
	for _, p := range s.rosters {
		current := func(r record) bool {
			t := s.tracks.at(r.slot)
			return t.handle == r.handle && t.acked == r.sample
		}
		if s.tick-p.tick <= maxLead && slices.ContainsFunc(p.records, current) {
			kept = append(kept, p)
		} else {
			s.recycle(p)
		}
	}
	clear(s.rosters[len(kept):])
	s.rosters = kept
}
