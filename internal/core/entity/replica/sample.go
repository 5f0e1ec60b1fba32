package replica

import (
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Sample describes an entity's motion at one tick.
type Sample = world.Mark

const (
	// maxWoke ticks after an entity has set off, a viewer that missed that simply finds it moving.
	maxWoke   = 3
	maxParts  = (maxWoke + 1) * world.Parts
	agoOrder  = 3
	wokeOrder = 4
)

// wakingSample describes e's newest sample, with when it set off if it has just been at rest. It also returns the number of that rest.
func wakingSample(e *world.Entity) (s Sample, rest uint32) {
	s = e.Mark(e.Newest)
	s.Woke = 0
	for back := uint32(1); back <= maxWoke && e.Holds(e.Newest-back); back++ {
		if rest = e.Newest - back; e.Mark(rest).Rest {
			first := e.Mark(rest + 1)
			if woke := wire.Tick(first.Woke) + (s.Tick-first.Tick)*world.Parts; first.Woke != 0 && woke <= maxParts {
				s.Woke = uint8(woke)
			}
			break
		}
	}
	return s, rest
}

// newestSample is wakingSample for a viewer that has acknowledged a sample. One that may lack the rest would set off from an earlier one.
func newestSample(e *world.Entity, acked uint32) Sample {
	s, rest := wakingSample(e)
	if rest != acked {
		s.Woke = 0
	}
	return s
}

// A sampleCoder codes the samples of one section. Most are moving, have not
// jumped and are as old as the one before, which takes one bit to say.
type sampleCoder struct {
	tick wire.Tick // the packet's
	age  wire.Tick
	far  bool // the samples are out of view, so nothing is drawn between them
}

// ageOrder expects one that is far to have come to rest at any time since its last turn.
func (c *sampleCoder) ageOrder() int {
	if c.far {
		return 3
	}
	return 0
}

func (c *sampleCoder) write(w *bits.Writer, s Sample, jumps uint8) {
	age := c.tick - s.Tick
	plain := age == c.age && !s.Rest && (s.Woke == 0 || c.far) && s.Jumps == jumps
	if w.Bool(plain); plain {
		return
	}
	w.Bool(s.Rest)
	w.Signed(int64(age-c.age), c.ageOrder())
	if w.Bool(s.Jumps != jumps); s.Jumps != jumps {
		w.Uint(uint64(s.Jumps), world.JumpBits)
	}
	if !s.Rest {
		c.age = age
	} else if !c.far {
		writeParts(w, s.Ago, agoOrder)
	}
	if !c.far {
		writeParts(w, s.Woke, wokeOrder)
	}
}

// read leaves Jumps at sameJumps if it is the baseline's, which is not known yet.
func (c *sampleCoder) read(r *bits.Reader) Sample {
	s := Sample{Tick: c.tick - c.age, Jumps: sameJumps}
	if !r.Bool() {
		s.Rest = r.Bool()
		age := c.age + wire.Tick(r.Signed(c.ageOrder()))
		if s.Tick = c.tick - age; r.Bool() {
			s.Jumps = uint8(r.Uint(world.JumpBits))
		}
		if !s.Rest {
			c.age = age
		} else if !c.far {
			s.Ago = readParts(r, agoOrder)
		}
		if !c.far {
			s.Woke = readParts(r, wokeOrder)
		}
	}
	if s.Tick < 0 || s.Tick > wire.MaxTick {
		r.Fail(wire.ErrMalformed)
	}
	return s
}

func writeParts(w *bits.Writer, parts uint8, order int) {
	if w.Bool(parts != 0); parts != 0 {
		w.Golomb(uint64(parts-1), order)
	}
}

func readParts(r *bits.Reader, order int) uint8 {
	if !r.Bool() {
		return 0
	}
	return uint8(min(r.Golomb(order), maxParts-1) + 1)
}

const sameJumps = 0xff

func inherit(s *Sample, jumps uint8) {
	if s.Jumps == sameJumps {
		s.Jumps = jumps
	}
}

// writeBlobs writes the motion fields that are not numbers, if they changed after a sample.
func writeBlobs(w *bits.Writer, e *world.Entity, base uint32, m *Meter) {
	if len(e.Blobs) == 0 {
		return
	}
	changed := e.BlobsIn-base-1 < e.Newest-base
	if w.Bool(changed); changed {
		for i, blob := range e.Blobs {
			start := w.Len()
			e.Kind.Motion.Blobs[i].Write(w, blob)
			m.note(len(e.Kind.Motion.Lanes)+i, w.Len()-start)
		}
	}
}

func readBlobs(r *bits.Reader, layout *schema.Layout, blobs []string, m *Meter) []string {
	if len(layout.Blobs) > 0 && r.Bool() {
		for i := range layout.Blobs {
			left := r.Left()
			blobs = append(blobs, layout.Blobs[i].Read(r))
			m.note(len(layout.Lanes)+i, left-r.Left())
		}
	}
	return blobs
}

// A motionCoder codes the samples of one list.
type motionCoder struct {
	samples sampleCoder
	// Baselines within maxLead are far closer than older ones, so each sort has its own levels.
	recent, old levels
}

func newMotionCoder(tick wire.Tick, inView bool) motionCoder {
	return motionCoder{samples: sampleCoder{tick: tick, far: !inView}, recent: levelsOf(6), old: levelsOf(9)}
}

func (c *motionCoder) levels(g *guess) *levels {
	if g.ahead > maxLead {
		return &c.old
	}
	return &c.recent
}

// write writes e's newest sample, and returns the guess that it was coded against.
func (c *motionCoder) write(w *bits.Writer, e *world.Entity, t *track, m *Meter) (g guess) {
	m.begin()
	s, codes := newestSample(e, t.acked), e.Codes(e.Newest)
	var base world.Mark
	if e.Holds(t.acked) && t.acked != e.Newest {
		base = e.Mark(t.acked)
		g = guess{last: e.Codes(t.acked), ahead: int64(s.Tick - base.Tick)}
	}
	c.samples.write(w, s, base.Jumps)
	// With nothing sent since the baseline, it is simply the last that the viewer has.
	implied := g.ahead != 0 && t.sent == t.acked
	if w.Bool(implied); !implied {
		w.Golomb(uint64(g.ahead), 2)
	}
	lanes := e.Kind.Motion.Lanes
	if g.ahead != 0 {
		writeLanes(w, lanes, codes, &g, c.levels(&g), m)
	} else {
		for i := range lanes {
			start := w.Len()
			lanes[i].Write(w, codes[i])
			m.note(i, w.Len()-start)
		}
	}
	writeBlobs(w, e, t.acked, m)
	return g
}

func (c *motionCoder) read(r *bits.Reader, e *Replica, motion *schema.Part, m *Meter) (s Sample, g guess) {
	m.begin()
	s = c.samples.read(r)
	base, based := -1, true
	if r.Bool() {
		base = e.before(s.Tick)
	} else if ahead := wire.Tick(r.Golomb(2)); ahead > 0 {
		base = e.find(s.Tick - ahead)
	} else {
		based = false
	}
	layout := &e.Kind.Motion
	layout.Resize(motion)
	switch {
	case !based:
		inherit(&s, 0)
		for i := range layout.Lanes {
			left := r.Left()
			motion.Codes[i] = layout.Lanes[i].Read(r)
			m.note(i, left-r.Left())
		}
	case base < 0:
		r.Fail(errOvertaken)
	default:
		inherit(&s, e.Samples[base].Jumps)
		g = guess{last: e.Codes(base), ahead: int64(s.Tick - e.Samples[base].Tick)}
		readLanes(r, layout.Lanes, motion.Codes, &g, c.levels(&g), m)
	}
	motion.Blobs = readBlobs(r, layout, motion.Blobs[:0], m)
	return s, g
}
