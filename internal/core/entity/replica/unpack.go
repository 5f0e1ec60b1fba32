package replica

import (
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

// This file reads the motion that pack.go and roster.go write.

// readSamples reads a packet's motion.
func (in *receiver) readSamples(r *bits.Reader, seq uint64) error {
	if in.pupil == nil {
		in.pupil, in.memory = new(pupil), in.memory+len(pupil{})*lessonMemory
	}
	rs, room := &in.rosters, in.rosters.memory()
	c := motionCoder{lines: rs.lines, meter: in.meter}
	tick, keep := in.pupil.begin(&c, r, seq)
	rs.begin(seq, tick)
	in.readRosters(&c)
	in.readList(&c, nearby)
	in.readList(&c, distant)
	rs.lines = c.lines
	unpinned := rs.end(c.Err() == nil)
	if in.memory += rs.memory() - room - unpinned; c.Err() == nil && keep != nil {
		*keep = lesson{seq, tick, c.model}
	}
	return c.Err()
}

func (in *receiver) readRosters(c *motionCoder) {
	for w := (walk{}); c.Err() == nil; w.further = true {
		more, back, skip := c.roster(&w, false, 0, 0)
		if !more {
			return
		}
		from, entries := in.rosters.find(in.rosters.current.seq - back)
		if from == nil {
			c.Fail(errOvertaken)
			return
		}
		in.walk(c, w, from, entries[min(skip, uint64(len(entries))):])
	}
}

func (in *receiver) walk(c *motionCoder, w walk, from *roster, entries []entry) {
	in.fetch(entries)
	for _, en := range entries {
		c.beginRecord()
		present, stops := c.entry(&w, false, false)
		if stops || c.Err() != nil {
			return
		}
		if !present {
			continue
		}
		var s Sample
		if c.when(carried, &s, en.tick+in.rosters.current.tick-from.tick); s.Tick <= en.tick || s.Tick > en.tick+maxLead {
			c.Fail(wire.ErrMalformed)
		}
		base := baselineAt(c, en.replica, en.replica.find(en.tick))
		base.lines = c.lines[from.lines+en.lines:]
		in.readRecord(c, carried, en.replica, s, &base)
	}
}

func (in *receiver) readList(c *motionCoder, of section) {
	l := list{in: of, tick: in.rosters.current.tick}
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
		in.rosters.add(e, s.Tick, lines)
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
