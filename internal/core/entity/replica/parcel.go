package replica

import (
	"cmp"
	"slices"

	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A record notes what was sent about one entity.
type record struct {
	pick
	what    flags  // wantState, wantMotion and near, and announced for a spawn
	version uint32 // of the state
	sample  uint32

	// For motion in view, which later packets continue from.
	listed bool
	base   uint32 // the sample that it was coded against, or itself if that shows no speed
	levels levels
}

// A parcel is what one packet carried. Once acknowledged, its listed records
// are a roster: later packets name those entities by their place in it.
type parcel struct {
	seq        uint64
	tick       wire.Tick
	records    []record
	tombstones []*tombstone
	floor      uint32
}

// A bulkRecord went as message number message of the bulk stream.
type bulkRecord struct {
	message   uint64
	record    record
	tombstone *tombstone
}

func (s *sender) newParcel(seq uint64) *parcel {
	if len(s.spare) == 0 {
		return &parcel{seq: seq, tick: s.tick}
	}
	p := s.spare[len(s.spare)-1]
	s.spare = s.spare[:len(s.spare)-1]
	*p = parcel{seq: seq, tick: s.tick, records: p.records[:0], tombstones: p.tombstones[:0]}
	return p
}

func (s *sender) recycle(p *parcel) {
	// A parcel that a burst of spawns made large is let go.
	const maxSpare, large = 256, 16
	burst := len(p.records) > large && p.records[0].what&announced != 0
	clear(p.tombstones)
	if len(s.spare) < maxSpare && !burst {
		s.spare = append(s.spare, p)
	} else {
		s.records -= cap(p.records)
	}
}

func (s *sender) settle(seq uint64, delivered bool) {
	i, ok := slices.BinarySearchFunc(s.parcels, seq, func(p *parcel, seq uint64) int { return cmp.Compare(p.seq, seq) })
	if !ok {
		return
	}
	p := s.parcels[i]
	s.parcels = slices.Delete(s.parcels, i, i+1)
	for _, g := range p.tombstones {
		s.settleTombstone(g, delivered)
	}
	roster := p.records[:0]
	for _, r := range p.records {
		s.settleRecord(&r, delivered)
		if r.listed {
			roster = append(roster, r)
		}
	}
	if delivered {
		s.skippedAcked = max(s.skippedAcked, p.floor)
	}
	if !delivered || len(roster) == 0 {
		s.recycle(p)
		return
	}
	p.records = roster
	s.rosters = append(s.rosters, p)
}

func (s *sender) settleTombstone(g *tombstone, delivered bool) {
	if g.packed = false; !delivered {
		return
	}
	if g.close(); g.flags&known == 0 {
		s.spawnKnown()
	}
}

func (s *sender) settleRecord(r *record, delivered bool) {
	t := s.tracks.at(r.slot)
	if delivered && t.handle == r.handle {
		t.flags &^= r.what & wholeSent
	}
	switch {
	case t.handle != r.handle:
	case !delivered:
		s.wantAgain(r, t)
	case t.flags&known == 0:
		t.flags |= known
		t.version, t.acked = r.version, r.sample
		s.spawnKnown()
	default:
		if r.what&wantState != 0 && newer(r.version, t.version) {
			t.version = r.version
		}
		if r.what&wantMotion != 0 && newer(r.sample, t.acked) {
			t.acked = r.sample
		}
	}
}

// wantAgain makes up for a lost record, unless something newer is on its way.
func (s *sender) wantAgain(r *record, t *track) {
	if r.what&t.flags&wholeSent != 0 {
		s.want(r.slot, t, wantState)
	}
	if r.what&wantState != 0 && (t.flags&known == 0 || newer(r.version, t.version)) {
		s.want(r.slot, t, wantState)
	}
	if r.what&wantMotion != 0 && r.sample == t.sent && t.acked != t.sent {
		s.want(r.slot, t, r.what&(wantMotion|near))
	}
}

func newer(a, b uint32) bool { return int32(a-b) > 0 }

func (s *sender) settleBulk() {
	for s.bulk.Len() > 0 && s.bulk.At(0).message <= s.link.Delivered(link.Bulk) {
		b := s.bulk.Pop()
		if b.tombstone != nil {
			s.settleTombstone(b.tombstone, true)
			continue
		}
		if t := s.tracks.at(b.record.slot); t.handle == b.record.handle {
			t.flags &^= bulkFlags(b.record.what)
		}
		s.settleRecord(&b.record, true)
	}
}

func bulkFlags(what flags) (f flags) {
	if what&wantState != 0 {
		f |= bulkState
	}
	if what&wantMotion != 0 {
		f |= bulkMotion
	}
	return f
}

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
