package replica

import (
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/entropy"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A packet's motion is range coded. This file codes all of a record but its lanes, for both ends: see package entropy.

// A section is a part of a packet's motion.
type section uint8

const (
	carried section = iota // the walks of rosters
	nearby                 // the list of what else is in view
	distant                // and of what is out of it, between whose samples nothing is drawn
	sections
)

// A model is what a link has learnt of its motion. The zero model knows nothing.
type model struct {
	teaches entropy.Odds
	ticks   entropy.Numbers
	rare    entropy.Numbers // what is too seldom said to be worth odds of its own

	walks   [2]entropy.Odds // another roster follows: a first, or a further one
	back    entropy.Numbers
	whole   entropy.Odds       // it is walked from its start
	present [2][2]entropy.Odds // in the first or a further roster, after an entry that was absent or present
	stops   entropy.Odds

	listed [sections][2]entropy.Odds // a first record follows, or a further one
	gaps   [sections - nearby]entropy.Numbers

	rests    [sections]entropy.Odds
	punctual [sections][2]entropy.Odds // by whether it rests
	ages     entropy.Numbers
	implied  [sections]entropy.Odds
	jumped   entropy.Odds
	parts    entropy.Numbers
	blobs    entropy.Odds

	lanes laneOdds
}

// A motionCoder writes or reads one packet's motion. A copy of one that writes is a checkpoint.
type motionCoder struct {
	entropy.Coder
	model model
	lines []line // of the records that later packets may carry on from

	meter            *Meter
	began, chargedTo int // where the record under way did, and its last field ended
}

func (c *motionCoder) rewind(to *motionCoder) {
	*c = *to
	c.Rewind(&to.Coder)
}

// beginRecord comes before whatever names an entity.
func (c *motionCoder) beginRecord() {
	c.meter.begin()
	c.began = c.Len()
}

// charge gives a field the whole bits that have been passed since the last. That is its cost on average, however small.
func (c *motionCoder) charge(field int) {
	if c.meter != nil {
		at := c.Len()
		c.meter.note(field, at-c.chargedTo)
		c.chargedTo = at
	}
}

func (c *motionCoder) keepRecord(k *schema.Kind) { c.meter.keep(k, c.Len()-c.began) }

// tick codes one that is expected to be near another.
func (c *motionCoder) tick(m *entropy.Numbers, tick, near wire.Tick, length int) wire.Tick {
	tick = near - wire.Tick(bits.Unzigzag(c.Number(m, bits.Zigzag(int64(near-tick)), length)))
	if tick < 0 || tick > wire.MaxTick {
		c.Fail(wire.ErrMalformed)
	}
	return tick
}

// A list names entities by rising handle, and expects each to be as old as the last that was moving.
type list struct {
	in     section
	handle uint32
	tick   wire.Tick
}

// next codes whether a list goes on.
func (c *motionCoder) next(l *list, more bool) bool {
	return c.Bit(&c.model.listed[l.in][oneIf(l.handle != 0)], more)
}

func (c *motionCoder) handle(l *list, handle uint32) {
	gap := c.Number(&c.model.gaps[l.in-nearby], uint64(handle-l.handle-1), 5*oneIf(l.in == nearby))
	if gap >= uint64(^l.handle) {
		c.Fail(wire.ErrMalformed)
	}
	l.handle += uint32(gap) + 1
}

// when codes a sample's tick, and whether it is at rest.
func (c *motionCoder) when(in section, s *Sample, expected wire.Tick) {
	s.Rest = c.Bit(&c.model.rests[in], s.Rest)
	if c.Bit(&c.model.punctual[in][oneIf(s.Rest)], s.Tick == expected) {
		s.Tick = expected
	} else {
		s.Tick = c.tick(&c.model.ages, s.Tick, expected, 2+2*oneIf(in == distant && s.Rest))
	}
}

// baseline codes how many ticks a listed sample is ahead of its baseline, or 0 for none, unless that is the viewer's last before it.
func (c *motionCoder) baseline(in section, implied bool, ahead wire.Tick) (bool, wire.Tick) {
	if c.Bit(&c.model.implied[in], implied) {
		return true, ahead
	}
	return false, wire.Tick(min(c.Number(&c.model.rare, uint64(ahead), 2), uint64(wire.MaxTick)))
}

// A baseline is a sample that both ends have. The zero baseline is none.
type baseline struct {
	Sample
	codes []uint64
	lines []line // if a roster has it: its own, and then others'
	known bool
}

// sample codes the rest of a record, once when has. A writer gives it blobs only if they have changed, and a reader gets them only then.
// It reports whether the record joins the packet's roster, in which case its lines have been added.
func (c *motionCoder) sample(in section, l *schema.Layout, s *Sample, motion *schema.Part, base *baseline) (listed bool) {
	m, p := &c.model, leap{motionCoder: c, carries: in == carried, from: base.lines, parts: int64(s.Tick-base.Tick) * world.Parts}
	p.rests, p.gait = s.Rest, oneIf(base.Rest)+oneIf(s.Rest)
	if c.Bit(&m.jumped, s.Jumps != base.Jumps) {
		s.Jumps, p.carries, p.parts = uint8(c.Uint(uint64(s.Jumps), world.JumpBits)), false, 0
	} else {
		s.Jumps = base.Jumps
	}
	if in != distant && base.Rest {
		if s.Woke = c.parts(s.Woke); s.Woke != 0 && p.parts != 0 {
			p.parts = int64(s.Woke)
		}
	}
	if in != distant && s.Rest {
		s.Ago = c.parts(s.Ago)
		p.parts = max(p.parts-int64(s.Ago), 0)
	}

	first := len(c.lines)
	if c.chargedTo = c.Len(); base.known {
		p.lanes(l.Lanes, motion.Codes, base.codes)
	} else {
		c.whole(l.Lanes, motion.Codes)
		c.lines = append(c.lines, make([]line, linesOf(l))...)
	}
	if len(l.Blobs) > 0 && c.Bit(&m.blobs, len(motion.Blobs) > 0) {
		c.blobs(l, motion)
	}
	if listed = in != distant && !s.Rest; !listed {
		c.lines = c.lines[:first]
	}
	return listed
}

func (c *motionCoder) parts(n uint8) uint8 {
	return uint8(min(c.Number(&c.model.parts, uint64(n), 4), maxParts))
}

func linesOf(l *schema.Layout) (n int) {
	for i := range l.Lanes {
		n += l.Lanes[i].Floats()
	}
	return n
}

func (c *motionCoder) blobs(l *schema.Layout, motion *schema.Part) {
	for i := range l.Blobs {
		if !c.Reads() {
			c.String(&c.model.rare, motion.Blobs[i], 0)
		} else if motion.Blobs = append(motion.Blobs, c.String(&c.model.rare, "", wire.MaxPacket)); !l.Blobs[i].Valid(motion.Blobs[i]) {
			c.Fail(wire.ErrMalformed)
		}
		c.charge(len(l.Lanes) + i)
	}
}
