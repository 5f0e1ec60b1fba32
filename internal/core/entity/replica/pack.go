package replica

import (
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/entropy"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// maxRecord bits fit an empty packet after the largest headers. A longer batch takes the bulk stream.
	maxRecord = 8 * 900
	// maxDecisions leave room in a packet for what opens and closes its motion, and for one record of nearly as many.
	maxDecisions = entropy.MaxDecisions - 1024
	// closing bits are kept for the six decisions that end the section under way and skip the rest.
	closing = 6 * 8
	// opening is the most that the start of the motion, a roster's reference and one small record take.
	opening = 512
)

// A packer fills one packet from the plan. It writes a record, and takes it back if it does not fit.
type packer struct {
	*sender
	w      *bits.Writer
	limit  int
	parcel *parcel
	c      motionCoder
	vital  bool // it has a stop or a dated change, whose loss would show as more than a guess at a walk
}

func (s *sender) pack(w *bits.Writer, seq uint64, limit int) {
	start := w.Len()
	p := packer{sender: s, w: w, limit: limit - closing, parcel: s.newParcel(seq)}
	room := p.parcel.memory()
	s.readJournal()
	if s.mayWrite() {
		s.writeBatch(seq)
	}
	p.dueBatches()
	// Motion that is packed before its batch would only wait for that at the other end.
	if moves := s.motionPending() && s.due == 0 && w.Len()+opening <= p.limit; !moves {
		w.Bool(false)
	} else {
		w.Bool(true)
		p.samples()
	}
	size := (w.Len() - start) / 8
	s.credit -= size
	s.parcels, s.parcelled = append(s.parcels, p.parcel), s.parcelled+p.parcel.memory()-room
	p.repeat(size)
}

func (p *packer) samples() {
	p.holdBack()
	var back uint64
	if number := p.needed(); number != 0 {
		back = p.parcel.seq - number + 1
	}
	p.w.Golomb(back, 0)
	if p.teacher == nil {
		p.teacher = new(teacher)
	}
	c, parcel := &p.c, p.parcel
	c.lines, c.meter = parcel.lines, p.meter
	teaches := p.teacher.begin(c, p.w, parcel.seq, p.tick)
	p.limit -= p.w.Len() // from here on it bounds the coder
	p.rosters()
	p.motion(&p.plan.near, nearby)
	p.motion(&p.plan.far, distant)
	if c.End(); teaches {
		p.teacher.taught = lesson{parcel.seq, p.tick, c.model}
	}
	parcel.lines = c.lines
}

// repeat sends a tick again on a path that loses packets, if it took one packet and little of the
// budget. A resend would come a round trip too late to be drawn. A vital one that stands alone goes three times.
func (p *packer) repeat(size int) {
	const (
		headroom = 8 // the budget must hold so many such packets, so that this cannot be what loses them
		overhead = 46
		spacing  = 2 * time.Millisecond // so that they seldom meet the same full queue
		alone    = 4                    // ticks after the last
	)
	switch vital := p.vital && p.link.Flawed(); {
	case !p.mayRepeat:
	case vital && p.tick-p.vitalAt > alone:
		p.repeats = 2
	case vital || p.link.Lossy():
		p.repeats = 1
	}
	if p.mayRepeat = false; p.vital {
		p.vitalAt = p.tick
	}
	if p.repeats--; p.repeats < 0 || p.pending() || headroom*(size+overhead) > p.credit {
		p.repeats = 0
		return
	}
	for _, number := range p.parcel.batches {
		p.setDue(p.find(number), true)
	}
	for _, r := range p.parcel.records {
		p.want(r.slot, p.tracks.at(r.slot), r.what)
	}
	if len(p.parcel.records) > 0 {
		p.makePlan()
	}
	p.link.Pause(spacing)
}

// picked returns a pick's track and entity, or nil if it has lapsed.
func (s *sender) picked(p pick) (*track, *world.Entity) {
	if t := s.tracks.at(p.slot); t.handle == p.handle {
		return t, s.zone.Slots()[p.slot]
	}
	return nil, nil
}

// noteSent updates a track for a sample that has been written.
func (s *sender) noteSent(t *track, e *world.Entity) record {
	r := record{pick: pick{t.handle, e.Slot}, what: wantMotion | t.flags&near, sample: e.Newest}
	t.flags &^= wantMotion | chosen | near
	t.sent, t.x, t.y, t.priority = e.Newest, float32(e.X), float32(e.Y), 0
	s.watch(e.Slot, t)
	return r
}

// A fit is what became of a record.
type fit uint8

const (
	fits     fit = iota
	nextTime     // it was taken back, and will fit another packet
	never        // it was taken back, and fits no packet
)

// hasRoom reports whether so many more bits would fit.
func (p *packer) hasRoom(bits int) bool {
	return p.c.Len()+bits <= p.limit && p.c.Decisions()+bits <= maxDecisions
}

// record writes the rest of an entity's record, which began at a checkpoint, and takes all of that back unless it fits.
func (p *packer) record(start *motionCoder, in section, t *track, e *world.Entity, s Sample, base *baseline) fit {
	c, motion := &p.c, schema.Part{Codes: e.Codes(e.Newest)}
	if e.BlobsIn-t.acked-1 < e.Newest-t.acked {
		motion.Blobs = e.Blobs
	}
	listed := c.sample(in, &e.Kind.Motion, &s, &motion, base)
	if large := c.Len()-start.Len() > maxRecord || c.Decisions()-start.Decisions() > maxDecisions-2*opening; large || !p.hasRoom(0) {
		if c.rewind(start); large {
			return never
		}
		return nextTime
	}
	c.keepRecord(e.Kind)
	p.plan.learnCost(e, t, c.Len()-start.Len())
	r := p.noteSent(t, e)
	r.listed, r.lines = listed, int32(len(start.lines))
	p.parcel.records = append(p.parcel.records, r)
	p.vital = p.vital || in != distant && s.Rest && !e.Kind.NoExtrapolation
	return fits
}

// motion lists the samples that no roster carried, as far as they fit.
func (p *packer) motion(picks *pickList, in section) {
	l := list{in: in, tick: p.tick}
	// A roster may yet carry those in view, in the next packet.
	for ; len(picks.rest()) > 0 && (in == distant || p.plan.roster == 0); picks.done++ {
		if t, e := p.picked(picks.rest()[0]); t != nil && t.flags&chosen != 0 && p.list(&l, t, e) == nextTime {
			break
		}
	}
	p.c.next(&l, false)
}

func (p *packer) list(l *list, t *track, e *world.Entity) fit {
	c, start, next := &p.c, p.c, *l
	s, base := newestSample(e, t.acked), baseline{}
	var ahead wire.Tick
	if e.Holds(t.acked) && t.acked != e.Newest {
		base = baseline{Sample: e.Mark(t.acked), codes: e.Codes(t.acked), known: true}
		ahead = s.Tick - base.Tick
	}
	c.beginRecord()
	c.next(l, true)
	c.handle(&next, t.handle)
	if c.when(l.in, &s, l.tick); !s.Rest {
		next.tick = s.Tick
	}
	c.baseline(l.in, base.known && t.sent == t.acked, ahead)
	f := p.record(&start, l.in, t, e, s, &base)
	switch f {
	case fits:
		*l = next
	case never:
		t.flags &^= chosen
		p.mark(e, t, oversized)
		p.release()
	}
	return f
}
