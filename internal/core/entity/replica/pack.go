package replica

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
)

const (
	// maxRecord bits fit an empty packet after the largest headers. A longer batch takes the bulk stream.
	maxRecord = 8 * 900
	// closing bits are kept for ending the section under way and skipping the rest.
	closing = listEnd + 8
	// opening is the most that a roster's reference and one small record take.
	opening = 256
	// tickOrder spends 13 bits on a tick at first, and 23 after four hours.
	tickOrder = 12
)

// A packer fills one packet from the plan. It writes a record, and takes it back if it does not fit.
type packer struct {
	*sender
	w      *bits.Writer
	limit  int
	parcel *parcel
	vital  bool // it has a stop or a dated change, whose loss would show as more than a guess at a walk
}

func (s *sender) pack(w *bits.Writer, seq uint64, limit int) {
	start := w.Len()
	p := packer{sender: s, w: w, limit: limit - closing, parcel: s.newParcel(seq)}
	room := cap(p.parcel.records)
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
	s.parcels, s.records = append(s.parcels, p.parcel), s.records+cap(p.parcel.records)-room
	p.repeat(size)
}

func (p *packer) samples() {
	p.holdBack()
	var back uint64
	if number := p.needed(); number != 0 {
		back = p.parcel.seq - number + 1
	}
	p.w.Golomb(back, 0)
	p.rosters()
	p.motion(&p.plan.near, true)
	p.motion(&p.plan.far, false)
}

// repeat sends a tick again on a path that loses packets, if it took one packet and little of the
// budget. A resend would come a round trip too late to be drawn. A vital one that stands alone goes three times.
func (p *packer) repeat(size int) {
	const (
		headroom = 8 // the budget must hold so many such packets, so that this cannot be what loses them
		overhead = 54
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
	r := record{pick: pick{t.handle, e.Slot}, what: wantMotion | t.flags&near, sample: e.Newest, base: e.Newest}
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

// fitRecord is fit for a record of an entity, which is measured if it stays.
func (p *packer) fitRecord(start int, e *world.Entity) fit {
	f := p.fit(start)
	if f == fits {
		p.meter.keep(e.Kind, p.w.Len()-start)
	}
	return f
}

func (p *packer) fit(start int) fit {
	size := p.w.Len() - start
	if size <= maxRecord && p.w.Len() <= p.limit {
		return fits
	}
	if p.w.Truncate(start); size > maxRecord {
		return never
	}
	return nextTime
}

// motion writes the samples that no roster carried, as far as they fit. Those in view are listed for the next.
func (p *packer) motion(picks *pickList, inView bool) {
	// The list's order suits the handles that are left, so rosters' are taken out first.
	rest := slices.DeleteFunc(picks.rest(), func(k pick) bool {
		t, _ := p.picked(k)
		return t == nil || t.flags&chosen == 0
	})
	picks.picks = picks.picks[:picks.done+len(rest)]
	w, start := p.w, p.w.Len()
	if len(rest) == 0 || inView && p.plan.roster > 0 { // a roster may yet carry them, in the next packet
		w.Bool(false)
		return
	}
	w.Bool(true)
	l, c := beginList(w, rest), newMotionCoder(p.tick, inView)
	for len(picks.rest()) > 0 && p.sample(picks.rest()[0], &l, &c, inView) != nextTime {
		picks.done++
	}
	if l.last != 0 {
		l.end(w)
		return
	}
	w.Truncate(start)
	w.Bool(false)
}

func (p *packer) sample(k pick, l *list, c *motionCoder, inView bool) fit {
	t, e := p.picked(k)
	start, listBefore, before := p.w.Len(), *l, *c
	l.write(p.w, t.handle)
	g := c.write(p.w, e, t, p.meter)
	if f := p.fitRecord(start, e); f != fits {
		if *l, *c = listBefore, before; f == never {
			t.flags &^= chosen
			p.mark(e, t, oversized)
			p.release()
		}
		return f
	}
	base, rests := t.acked, e.Mark(e.Newest).Rest
	r := p.noteSent(t, e)
	if r.listed = inView && !rests; r.listed {
		r.levels = firstLevels(e.Kind.Motion.Lanes, e.Codes(e.Newest), &g)
		if g.showsSpeed() {
			r.base = base
		}
	}
	p.parcel.records = append(p.parcel.records, r)
	p.vital = p.vital || inView && rests && !e.Kind.NoExtrapolation
	return fits
}
