package replica

import (
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// What is in view now was nearly all in view in a packet that the viewer has
// acknowledged. That packet's list of moving entities is a roster, and walking
// it names an entity, its baseline, its speed and its age in one bit:
//
//	1    its sample is as old in this packet as it was in that one
//	00   it is not here
//	010  its sample is newer or older than that, by a number that follows
//	011  the walk stops here
const (
	rosterAbsent  = 0b00
	rosterShifted = 0b010
	rosterStop    = 0b011

	// maxRosters are kept by a viewer: more than a link's budget fills in maxLead ticks.
	maxRosters = 2048
	// A roster is used if one in worthwhile of its entities continues. Naming one otherwise costs about 16 bits.
	worthwhile = 6
)

// showsSpeed reports whether a sample coded against g can be predicted from.
func (g *guess) showsSpeed() bool { return g.ahead > 0 && g.ahead <= maxLead }

// continues returns the track and entity of a roster's record if its next sample can be coded from it.
func (s *sender) continues(r *record) (*track, *world.Entity) {
	t, e := s.picked(r.pick)
	if t == nil || t.flags&(chosen|near) != chosen|near || t.acked != r.sample || e.Newest == r.sample || !e.Holds(r.base) {
		return nil, nil
	}
	last, next := e.Mark(r.sample), e.Mark(e.Newest)
	if next.Rest || next.Jumps != last.Jumps || next.Tick-last.Tick > maxLead {
		return nil, nil
	}
	return t, e
}

// rosters writes the packet's tick, and the samples that continue rosters, newest roster first.
func (p *packer) rosters() {
	w, plan := p.w, &p.plan
	first := true
	for ; plan.roster > 0 && w.Len()+opening <= p.limit; plan.roster, plan.entry = plan.roster-1, 0 {
		roster := p.sender.rosters[plan.roster-1]
		if !p.worthWalking(roster) {
			continue
		}
		w.Bool(true)
		w.Golomb(p.parcel.seq-roster.seq-1, 0)
		if first {
			w.Golomb(uint64(p.tick-roster.tick), 1)
			first = false
		}
		w.Golomb(uint64(plan.entry), 0)
		if !p.walk(roster) {
			break
		}
	}
	if w.Bool(false); first {
		w.Golomb(uint64(p.tick), tickOrder)
	}
}

func (p *packer) worthWalking(roster *parcel) bool {
	if p.tick-roster.tick > maxLead || p.parcel.seq-roster.seq > maxRosters {
		return false
	}
	rest := roster.records[p.plan.entry:]
	need := (len(rest) + worthwhile - 1) / worthwhile
	for i := range rest {
		if t, _ := p.continues(&rest[i]); t != nil {
			if need--; need == 0 {
				return true
			}
		}
	}
	return false
}

// walk goes through a roster, and reports whether it reached the end.
func (p *packer) walk(roster *parcel) bool {
	w, plan := p.w, &p.plan
	for ; plan.entry < len(roster.records); plan.entry++ {
		r := &roster.records[plan.entry]
		start := w.Len()
		t, e := p.continues(r)
		if t != nil {
			l := writeCarried(w, e, r, p.tick-roster.tick, p.meter)
			f := p.fitRecord(start, e)
			if f == fits {
				next := p.noteSent(t, e)
				next.listed, next.base, next.levels = true, r.sample, l
				p.parcel.records = append(p.parcel.records, next)
				continue
			}
			if f == nextTime {
				w.Uint(rosterStop, 3)
				return false
			}
		}
		if w.Uint(rosterAbsent, 2); p.fit(start) != fits {
			w.Uint(rosterStop, 3)
			return false
		}
	}
	return true
}

func writeCarried(w *bits.Writer, e *world.Entity, r *record, elapsed wire.Tick, m *Meter) levels {
	m.begin()
	last := e.Mark(r.sample).Tick
	g := guess{
		last: e.Codes(r.sample), before: e.Codes(r.base),
		ahead: int64(e.Mark(e.Newest).Tick - last), span: int64(last - e.Mark(r.base).Tick),
	}
	if shift := g.ahead - int64(elapsed); shift == 0 {
		w.Bool(true)
	} else {
		w.Uint(rosterShifted, 3)
		w.Golomb(bits.Zigzag(shift)-1, 1)
	}
	l, lanes, codes := r.levels, e.Kind.Motion.Lanes, e.Codes(e.Newest)
	writeLanes(w, lanes, codes, &g, &l, m)
	writeBlobs(w, e, r.sample, m)
	return carriedLevels(l, lanes, codes, &g)
}

// A roster is the viewer's copy of a parcel's listed records.
type roster struct {
	seq     uint64
	tick    wire.Tick
	entries []entry
	pinned  int // the memory of forgotten replicas that this roster, or one before it, may hold
}

type entry struct {
	replica *Replica
	tick    wire.Tick
	span    int64 // ticks since the sample that it was coded against, or 0
	levels  levels
}

// readRosters reads what packer.rosters wrote, and sets the packet's tick.
func (in *receiver) readRosters(r *bits.Reader) {
	first := true
	for r.Bool() {
		from := in.findRoster(in.current.seq - r.Golomb(0) - 1)
		if from == nil {
			r.Fail(errOvertaken)
			return
		}
		if first {
			in.current.tick, first = from.tick+wire.Tick(min(r.Golomb(1), maxLead)), false
		}
		skip := min(r.Golomb(0), uint64(len(from.entries)))
		in.walk(r, from.entries[skip:], in.current.tick-from.tick)
	}
	if first {
		in.current.tick = wire.Tick(min(r.Golomb(tickOrder), uint64(wire.MaxTick)))
	}
}

func (in *receiver) walk(r *bits.Reader, entries []entry, elapsed wire.Tick) {
	for i := 0; i < len(entries) && r.Err() == nil; i++ {
		ahead, left := int64(elapsed), r.Left()
		if !r.Bool() {
			if !r.Bool() {
				continue
			}
			if r.Bool() {
				return
			}
			ahead += bits.Unzigzag(r.Golomb(1) + 1)
		}
		in.readCarried(r, &entries[i], ahead, &in.scratch)
		in.meter.keepRead(entries[i].replica.Kind, r, left)
	}
}

func (in *receiver) readCarried(r *bits.Reader, from *entry, ahead int64, motion *schema.Part) {
	e := from.replica
	last, before := e.find(from.tick), e.find(from.tick-wire.Tick(from.span))
	switch {
	case ahead < 1 || ahead > maxLead:
		r.Fail(wire.ErrMalformed)
		return
	case last < 0 || before < 0:
		r.Fail(errOvertaken)
		return
	}
	g := guess{last: e.Codes(last), before: e.Codes(before), ahead: ahead, span: from.span}
	s := Sample{Tick: from.tick + wire.Tick(ahead), Jumps: e.Samples[last].Jumps}
	l, layout := from.levels, &e.Kind.Motion
	layout.Resize(motion)
	in.meter.begin()
	readLanes(r, layout.Lanes, motion.Codes, &g, &l, in.meter)
	motion.Blobs = readBlobs(r, layout, motion.Blobs[:0], in.meter)
	in.list(entry{e, s.Tick, ahead, carriedLevels(l, layout.Lanes, motion.Codes, &g)})
	in.move(r, e, s, *motion, from.tick, false)
}

// list adds an entry to the current packet's roster.
func (in *receiver) list(e entry) {
	before := cap(in.current.entries)
	in.current.entries, e.replica.listedIn = append(in.current.entries, e), in.current.seq
	in.memory += (cap(in.current.entries) - before) * recordMemory
}

func (in *receiver) findRoster(seq uint64) *roster {
	for i := in.rosters.Len() - 1; i >= 0; i-- {
		if ro := in.rosters.At(i); ro.seq == seq {
			return ro
		}
	}
	return nil
}

// keepRoster keeps the current packet's roster, and lets go of those that no sender would still use.
func (in *receiver) keepRoster() {
	if len(in.current.entries) == 0 {
		return
	}
	in.rosters.Push(in.current)
	in.current.entries, in.current.pinned = nil, 0
	for in.rosters.Len() > maxRosters || in.current.tick-in.rosters.At(0).tick > maxLead+2 {
		old := in.rosters.Pop()
		clear(old.entries)
		if in.memory -= old.pinned; len(in.spare) < maxRosters/maxLead {
			in.spare = append(in.spare, old.entries[:0])
		} else {
			in.memory -= cap(old.entries) * recordMemory
		}
	}
	if n := len(in.spare); n > 0 {
		in.current.entries, in.spare = in.spare[n-1], in.spare[:n-1]
	}
}
