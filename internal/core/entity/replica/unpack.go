package replica

import (
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

// This file reads the motion that pack.go and roster.go write.

// A roster is the viewer's copy of a parcel's listed records.
type roster struct {
	seq     uint64
	tick    wire.Tick
	entries []entry
	lines   []line
	pinned  int // the memory of forgotten replicas that this roster, or one before it, may hold
}

type entry struct {
	replica *Replica
	tick    wire.Tick
	lines   int // where its own start
}

func (ro *roster) memory() int { return cap(ro.entries)*recordMemory + cap(ro.lines)*lineMemory }

// readSamples reads a packet's motion.
func (in *receiver) readSamples(r *bits.Reader, seq uint64) error {
	if in.pupil == nil {
		in.pupil, in.memory = new(pupil), in.memory+len(pupil{})*lessonMemory
	}
	ro, room := &in.current, in.current.memory()
	c := motionCoder{lines: ro.lines[:0], meter: in.meter}
	tick, keep := in.pupil.begin(&c, r, seq)
	ro.seq, ro.tick, ro.entries = seq, tick, ro.entries[:0]
	in.readRosters(&c)
	in.readList(&c, nearby)
	in.readList(&c, distant)
	ro.lines = c.lines
	if in.memory += ro.memory() - room; c.Err() != nil {
		return c.Err()
	}
	if in.keepRoster(); keep != nil {
		*keep = lesson{seq, tick, c.model}
	}
	return nil
}

func (in *receiver) readRosters(c *motionCoder) {
	for w := (walk{}); c.Err() == nil; w.further = true {
		more, back, skip := c.roster(&w, false, 0, 0)
		if !more {
			return
		}
		from := in.findRoster(in.current.seq - back)
		if from == nil {
			c.Fail(errOvertaken)
			return
		}
		in.walk(c, w, from, int(min(skip, uint64(len(from.entries)))))
	}
}

func (in *receiver) walk(c *motionCoder, w walk, from *roster, first int) {
	for _, en := range from.entries[first:] {
		c.beginRecord()
		present, stops := c.entry(&w, false, false)
		if stops || c.Err() != nil {
			return
		}
		if !present {
			continue
		}
		var s Sample
		if c.when(carried, &s, en.tick+in.current.tick-from.tick); s.Tick <= en.tick || s.Tick > en.tick+maxLead {
			c.Fail(wire.ErrMalformed)
		}
		base := baselineAt(c, en.replica, en.replica.find(en.tick))
		base.lines = from.lines[en.lines:]
		in.readRecord(c, carried, en.replica, s, &base)
	}
}

func (in *receiver) readList(c *motionCoder, of section) {
	l := list{in: of, tick: in.current.tick}
	for c.beginRecord(); c.next(&l, false) && c.Err() == nil; c.beginRecord() {
		c.handle(&l, 0)
		e := in.replicas[l.handle]
		if e == nil || len(e.Samples) == 0 {
			c.Fail(errOvertaken)
			return
		}
		var s Sample
		if c.when(of, &s, l.tick); !s.Rest {
			l.tick = s.Tick
		}
		var base baseline
		if implied, ahead := c.baseline(of, false, 0); implied {
			base = baselineAt(c, e, e.before(s.Tick))
		} else if ahead > 0 {
			base = baselineAt(c, e, e.find(s.Tick-ahead))
		}
		in.readRecord(c, of, e, s, &base)
	}
}

func baselineAt(c *motionCoder, e *Replica, i int) baseline {
	if i < 0 {
		c.Fail(errOvertaken)
		return baseline{}
	}
	return baseline{Sample: e.Samples[i], codes: e.Codes(i), known: true}
}

// readRecord keeps a sample even of an entity that is gone, since a roster may go on from it.
func (in *receiver) readRecord(c *motionCoder, of section, e *Replica, s Sample, base *baseline) {
	if c.Err() != nil {
		return
	}
	layout, motion, lines := &e.Kind.Motion, &in.scratch, len(c.lines)
	layout.Resize(motion)
	motion.Blobs = motion.Blobs[:0]
	listed := c.sample(of, layout, &s, motion, base)
	if c.Err() == nil && oversize(layout, *motion) {
		c.Fail(wire.ErrMalformed)
	}
	if c.Err() != nil {
		return
	}
	if c.keepRecord(e.Kind); listed {
		in.current.entries, e.listedIn = append(in.current.entries, entry{e, s.Tick, lines}), in.current.seq
	}
	if of == distant && !base.known {
		e.shed(s.Tick)
	}
	newest := e.add(s, *motion, base.Tick)
	if in.weigh(e); newest && !e.Gone {
		e.Far = of == distant
		in.sink(in.now, e, Moved)
	}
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
	in.current.entries, in.current.lines, in.current.pinned = nil, nil, 0
	for in.rosters.Len() > maxRosters || in.current.tick-in.rosters.At(0).tick > maxLead+2 {
		old := in.rosters.Pop()
		clear(old.entries)
		if in.memory -= old.pinned; len(in.spare) < maxRosters/maxLead {
			in.spare = append(in.spare, old)
		} else {
			in.memory -= old.memory()
		}
	}
	if n := len(in.spare) - 1; n >= 0 {
		in.current.entries, in.current.lines, in.spare = in.spare[n].entries[:0], in.spare[n].lines, in.spare[:n]
	}
}
