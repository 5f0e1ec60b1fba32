package replica

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/bits"
)

const (
	// maxRecord bits fit an empty packet after the largest headers. A longer record takes the bulk stream.
	maxRecord = 8 * 900
	// closing bits are kept for ending the section under way and skipping the rest.
	closing = listEnd + 8
	// tickOrder spends 13 bits on a tick at first, and 23 after four hours.
	tickOrder = 12
)

// The sorts of message on the bulk stream.
const (
	bulkOfWhole = iota
	bulkOfState
	bulkOfMotion
)

// A packer fills one packet from the plan. It writes a record, and takes it back if it does not fit.
type packer struct {
	*sender
	w      *bits.Writer
	limit  int
	parcel *parcel
	list   list // of the section under way
}

func (s *sender) pack(w *bits.Writer, seq uint64, limit int) {
	if w.Bool(s.pending()); !s.pending() {
		return
	}
	s.readJournal()
	start := w.Len()
	p := packer{sender: s, w: w, limit: limit - closing, parcel: s.newParcel(seq)}
	room := cap(p.parcel.records)
	p.rosters()
	p.motion(&s.plan.near, true)
	p.wholes()
	p.states()
	p.motion(&s.plan.far, false)
	size := (w.Len() - start) / 8
	s.credit -= size
	s.parcels, s.records = append(s.parcels, p.parcel), s.records+cap(p.parcel.records)-room
	s.repeat(p.parcel, size)
}

// repeat sends a tick's records a second time on a lossy link, if they took one
// packet and little of the budget. A resend would come a round trip too late to be drawn.
func (s *sender) repeat(p *parcel, size int) {
	const (
		headroom = 8 // the budget must hold so many such packets, so that this cannot be what loses them
		overhead = 54
		spacing  = 4 * time.Millisecond // so that the two seldom meet the same full queue
	)
	first := s.mayRepeat
	if s.mayRepeat = false; !first || s.pending() || headroom*(size+overhead) > s.credit || !s.link.Lossy() {
		return
	}
	for _, r := range p.records {
		s.want(r.slot, s.tracks.at(r.slot), r.what&^announced)
	}
	s.makePlan(true)
	s.link.Pause(spacing)
}

// picked returns a pick's track and entity, or nil if it has lapsed.
func (s *sender) picked(p pick) (*track, *world.Entity) {
	if t := s.tracks.at(p.slot); t.handle == p.handle {
		return t, s.zone.Slots()[p.slot]
	}
	return nil, nil
}

// noteSent updates a track for a record that has been written.
func (s *sender) noteSent(t *track, e *world.Entity, what flags) record {
	t.flags = t.flags&^what | announced
	if what&wantMotion != 0 {
		what |= t.flags & near
		t.flags &^= chosen | near
		t.sent, t.x, t.y = e.Newest, float32(e.X), float32(e.Y)
		s.watch(e.Slot, t)
	}
	if t.flags&(wantState|wantMotion) == 0 {
		t.priority = 0
	}
	return record{pick: pick{t.handle, e.Slot}, what: what, version: e.Version, sample: e.Newest, base: e.Newest}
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

// beginBulk starts a message for the bulk stream, or returns nil if that has no room.
func (s *sender) beginBulk(sort uint64) *bits.Writer {
	if !s.bulkHasRoom() {
		return nil
	}
	s.scratch.Reset()
	s.scratch.Uint(sort, 2)
	s.scratch.Golomb(uint64(s.tick), tickOrder)
	return &s.scratch
}

func (s *sender) sendBulk(b bulkRecord) {
	s.link.Send(link.Bulk, slices.Clone(s.scratch.Data()))
	s.link.Push()
	if b.tombstone == nil {
		s.tracks.at(b.record.slot).flags |= bulkFlags(b.record.what)
	}
	b.message = s.link.Sent(link.Bulk)
	s.bulk.Push(b)
}

// wholes writes despawns and spawns. Each stands alone, since the viewer may
// have nothing of the entity, or may have forgotten it.
func (p *packer) wholes() {
	w, plan := p.w, &p.plan
	some := plan.tombstone < plan.tombstones || len(plan.spawns.rest()) > 0 || plan.floor != 0
	if some = some && w.Len()+80 <= p.limit; !some {
		w.Bool(false)
		return
	}
	w.Bool(true)
	w.Golomb(uint64(plan.floor), 0)
	p.parcel.floor, plan.floor = plan.floor, 0
	c := wholeCoder{samples: sampleCoder{tick: p.tick}}
	for ; plan.tombstone < plan.tombstones; plan.tombstone++ {
		if g := p.tombstones[plan.tombstone]; g.entity != nil && !g.packed && !p.despawn(&c, g) {
			break
		}
	}
	for ; len(plan.spawns.rest()) > 0; plan.spawns.done++ {
		if t, e := p.picked(plan.spawns.rest()[0]); t != nil && !p.spawn(&c, t, e) {
			break
		}
	}
	w.Bool(false)
}

// whole writes one spawn or despawn, in the packet or else in the sender's scratch.
func (p *packer) whole(c *wholeCoder, handle uint32, e *world.Entity, s Sample) (f fit, written bool) {
	start, before := p.w.Len(), *c
	p.w.Bool(true)
	c.write(p.w, handle, e, s, p.meter)
	if f = p.fitRecord(start, e); f == fits {
		return f, true
	}
	if *c = before; f == nextTime {
		return f, false
	}
	w := p.beginBulk(bulkOfWhole)
	if w != nil {
		alone := wholeCoder{samples: sampleCoder{tick: p.tick}}
		alone.write(w, handle, e, s, p.meter)
		p.meter.keep(e.Kind, w.Len())
	}
	return f, w != nil
}

func (p *packer) despawn(c *wholeCoder, g *tombstone) bool {
	f, written := p.whole(c, g.handle, g.entity, newestSample(g.entity, g.sent))
	if written {
		g.flags, g.packed = g.flags|announced, true
		if f == fits {
			p.parcel.tombstones = append(p.parcel.tombstones, g)
		} else {
			p.sendBulk(bulkRecord{tombstone: g})
		}
	}
	return f != nextTime
}

func (p *packer) spawn(c *wholeCoder, t *track, e *world.Entity) bool {
	f, written := p.whole(c, t.handle, e, newestSample(e, t.sent))
	if written {
		if t.flags&whole != 0 {
			t.flags |= wholeSent
		}
		again := t.flags & wholeSent
		r := p.noteSent(t, e, announced|wantState|wantMotion|whole)
		r.what = r.what&^whole | again
		p.keep(f, r)
	}
	return f != nextTime
}

func (p *packer) keep(f fit, r record) {
	if f == fits {
		p.parcel.records = append(p.parcel.records, r)
	} else {
		p.sendBulk(bulkRecord{record: r})
	}
}

// section writes as much of a list as fits. It takes one bit if that is nothing.
func (p *packer) section(picks *pickList, wanted flags, write func(*track, *world.Entity) fit) {
	w, l := p.w, &p.list
	start := w.Len()
	w.Bool(true)
	*l = beginList(w, picks.rest())
	for ; len(picks.rest()) > 0; picks.done++ {
		t, e := p.picked(picks.rest()[0])
		if t != nil && t.flags&wanted != 0 && write(t, e) == nextTime {
			break
		}
	}
	if l.last != 0 {
		l.end(w)
		return
	}
	w.Truncate(start)
	w.Bool(false)
}

func (p *packer) states() {
	p.section(&p.plan.states, wantState, func(t *track, e *world.Entity) fit {
		start, before := p.w.Len(), p.list
		p.list.write(p.w, t.handle)
		writeState(p.w, e, t.version, p.meter)
		f := p.fitRecord(start, e)
		if f != fits {
			p.list = before
			if f == nextTime || !p.bulkState(t, e) {
				return f
			}
		}
		p.keep(f, p.noteSent(t, e, wantState))
		return f
	})
}

func (s *sender) bulkState(t *track, e *world.Entity) bool {
	w := s.beginBulk(bulkOfState)
	if w != nil {
		w.Golomb(uint64(t.handle), 0)
		writeState(w, e, t.version, s.meter)
		s.meter.keep(e.Kind, w.Len())
	}
	return w != nil
}

// motion writes the samples that no roster carried. Those in view are listed for the next.
func (p *packer) motion(picks *pickList, inView bool) {
	c := newMotionCoder(p.tick)
	// The section's order suits the handles that are left, so rosters' are taken out first.
	rest := slices.DeleteFunc(picks.rest(), func(k pick) bool { return p.tracks.at(k.slot).flags&chosen == 0 })
	picks.picks = picks.picks[:picks.done+len(rest)]
	if inView && p.plan.roster > 0 {
		p.w.Bool(false) // a roster may yet carry them, in the next packet
		return
	}
	p.section(picks, chosen, func(t *track, e *world.Entity) fit {
		start, listBefore, before := p.w.Len(), p.list, c
		p.list.write(p.w, t.handle)
		g := c.write(p.w, e, t, p.meter)
		f := p.fitRecord(start, e)
		if f != fits {
			p.list, c = listBefore, before
			if f == nextTime || !p.bulkMotion(t, e) {
				return f
			}
		}
		base := t.acked
		r := p.noteSent(t, e, wantMotion)
		if r.listed = inView && f == fits && !e.Mark(e.Newest).Rest; r.listed {
			r.levels = firstLevels(e.Kind.Motion.Lanes, e.Codes(e.Newest), &g)
			if g.showsSpeed() {
				r.base = base
			}
		}
		p.keep(f, r)
		return f
	})
}

func (s *sender) bulkMotion(t *track, e *world.Entity) bool {
	w := s.beginBulk(bulkOfMotion)
	if w != nil {
		w.Golomb(uint64(t.handle), 0)
		c := newMotionCoder(s.tick)
		c.write(w, e, t, s.meter)
		s.meter.keep(e.Kind, w.Len())
	}
	return w != nil
}
