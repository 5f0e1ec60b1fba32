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
	wokeBits = 2
	maxWoke  = 1<<wokeBits - 1
)

// newestSample describes e's newest sample to a viewer that has been sent sample number sent.
func newestSample(e *world.Entity, sent uint32) Sample {
	s := e.Mark(e.Newest)
	s.Woke = 0
	for back := uint32(1); back <= maxWoke && e.Holds(e.Newest-back); back++ {
		if n := e.Newest - back; e.Mark(n).Rest {
			if moving := s.Tick - e.Mark(n+1).Tick + 1; !newer(n, sent) && moving <= maxWoke {
				s.Woke = uint8(moving)
			}
			break
		}
	}
	return s
}

// A sampleCoder codes the samples of one section. Most are moving, have not
// jumped and are as old as the one before, which takes one bit to say.
type sampleCoder struct {
	tick wire.Tick // the packet's
	age  wire.Tick
}

func (c *sampleCoder) write(w *bits.Writer, s Sample, jumps uint8) {
	age := c.tick - s.Tick
	plain := age == c.age && !s.Rest && s.Woke == 0 && s.Jumps == jumps
	if w.Bool(plain); plain {
		return
	}
	w.Bool(s.Rest)
	w.Signed(int64(age), 2)
	if w.Bool(s.Woke != 0 || s.Jumps != jumps); s.Woke != 0 || s.Jumps != jumps {
		w.Uint(uint64(s.Woke), wokeBits)
		w.Uint(uint64(s.Jumps), world.JumpBits)
	}
	if !s.Rest {
		c.age = age
	}
}

// read leaves Jumps at sameJumps if it is the baseline's, which is not known yet.
func (c *sampleCoder) read(r *bits.Reader) Sample {
	s := Sample{Tick: c.tick - c.age, Jumps: sameJumps}
	if !r.Bool() {
		s.Rest = r.Bool()
		age := wire.Tick(r.Signed(2))
		s.Tick = c.tick - age
		if r.Bool() {
			s.Woke, s.Jumps = uint8(r.Uint(wokeBits)), uint8(r.Uint(world.JumpBits))
		}
		if !s.Rest {
			c.age = age
		}
	}
	if s.Tick < 0 || s.Tick > wire.MaxTick {
		r.Fail(wire.ErrMalformed)
	}
	return s
}

const sameJumps = 0xff

func inherit(s *Sample, jumps uint8) {
	if s.Jumps == sameJumps {
		s.Jumps = jumps
	}
}

// A wholeCoder codes the heads of spawns and despawns, each against the one before.
type wholeCoder struct {
	samples sampleCoder
	handle  uint32
	last    world.Identity

	// The rest of what was read last.
	withdrawn bool
	following *world.Following
}

func (c *wholeCoder) write(w *bits.Writer, handle uint32, e *world.Entity, s Sample, m *Meter) {
	m.begin()
	w.Signed(int64(handle)-int64(c.handle)-1, 0)
	if w.Bool(e.Gone); e.Gone {
		w.Bool(e.Withdrawn)
	}
	last := &c.last
	sameKind, sameOwner := e.Kind == last.Kind, e.Owner == last.Owner && e.Zone == last.Zone && e.Term == last.Term
	if w.Bool(sameKind); !sameKind {
		w.Golomb(uint64(e.Kind.Index), 1)
	}
	if w.Bool(sameOwner); !sameOwner {
		w.Signed(int64(e.Owner)-int64(last.Owner), 1)
		w.Golomb(uint64(e.Zone), 0)
		w.Signed(int64(e.Epoch-last.Epoch), 1)
		w.Golomb(uint64(e.Handovers), 0)
	}
	e.ID.Write(w, last.ID, e.Zone)
	c.handle, c.last = handle, e.Identity
	c.samples.write(w, s, 0)
	motion := schema.Part{Codes: e.Codes(e.Newest), Blobs: e.Blobs}
	e.Kind.Motion.Write(w, motion)
	e.Kind.State.Write(w, e.State)
	m.noteWhole(e.Kind, motion, e.State)
	e.Following.Write(w)
}

// read leaves the entity's handle and identity in c, and its values in v.
func (c *wholeCoder) read(r *bits.Reader, sch *schema.Schema, v *schema.Value) (s Sample, gone bool) {
	c.handle += uint32(r.Signed(0)) + 1
	gone = r.Bool()
	c.withdrawn = gone && r.Bool()
	id := &c.last
	if !r.Bool() {
		id.Kind = nil
		if index := r.Golomb(1); index < uint64(len(sch.Kinds)) {
			id.Kind = sch.Kinds[index]
		}
	}
	if !r.Bool() {
		id.Owner += wire.MemberID(r.Signed(1))
		id.Zone = wire.ZoneID(wire.Read32(r, 0))
		id.Epoch += wire.Epoch(r.Signed(1))
		id.Handovers = wire.Read32(r, 0)
	}
	id.ID = wire.ReadEntityID(r, id.ID, id.Zone)
	if c.handle == 0 || id.Kind == nil || r.Err() != nil {
		r.Fail(wire.ErrMalformed)
		return s, gone
	}
	s = c.samples.read(r)
	inherit(&s, 0)
	id.Kind.Motion.Read(r, &v.Motion)
	id.Kind.State.Read(r, &v.State)
	c.following = world.ReadFollowing(r, id.Kind)
	return s, gone
}

// writeState writes the fields that changed after a version. A kind with one field needs no flags.
func writeState(w *bits.Writer, e *world.Entity, version uint32, m *Meter) {
	m.begin()
	layout := &e.Kind.State
	lanes := len(layout.Lanes)
	fields := lanes + len(layout.Blobs)
	for i := range fields {
		if fields > 1 {
			changed := e.ChangedSince(i, version)
			if w.Bool(changed); !changed {
				continue
			}
		}
		start := w.Len()
		if i < lanes {
			layout.Lanes[i].Write(w, e.State.Codes[i])
		} else {
			layout.Blobs[i-lanes].Write(w, e.State.Blobs[i-lanes])
		}
		m.note(fieldsOf(&e.Kind.Motion)+i, w.Len()-start)
	}
	follows := e.ChangedSince(fields, version)
	if w.Bool(follows); follows {
		e.Following.Write(w)
	}
}

func readState(r *bits.Reader, k *schema.Kind, state *schema.Part, m *Meter) {
	m.begin()
	layout := &k.State
	lanes := len(layout.Lanes)
	fields := lanes + len(layout.Blobs)
	for i := range fields {
		if fields > 1 && !r.Bool() {
			continue
		}
		left := r.Left()
		if i < lanes {
			state.Codes[i] = layout.Lanes[i].Read(r)
		} else {
			state.Blobs[i-lanes] = layout.Blobs[i-lanes].Read(r)
		}
		m.note(fieldsOf(&k.Motion)+i, left-r.Left())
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

func newMotionCoder(tick wire.Tick) motionCoder {
	return motionCoder{samples: sampleCoder{tick: tick}, recent: levelsOf(6), old: levelsOf(9)}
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
	s, codes := newestSample(e, t.sent), e.Codes(e.Newest)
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
