package replica

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// maxBatch is where a batch is cut short. The viewer then has some of the backlog before the rest.
	maxBatch = 256 << 10
	// maxUnacked batches may be on their way, and none is written while one has been for over blockedAfter.
	maxUnacked   = 128
	blockedAfter = 1500 * time.Millisecond
	// manySlots in a batch are taken to include one whose motion is being sent, without looking.
	manySlots = 256

	batchOrder  = 7 // for a batch's length in bits
	numberOrder = 8
)

// A batch is the backlog as it stood at one moment. Its bits never change, and the viewer applies each batch whole
// and in turn. So the viewer always has the entities as their owners once had them all: what was done first is seen first.
type batch struct {
	// number is that of the packet in which it was written, and after that of the batch before.
	number, after uint64
	tick          wire.Tick
	slots         []int32 // of its living entities
	ended         []*world.Entity
	dated         bool // it has something to be drawn at a moment
	// With it the viewer has so many changes, and the journal up to a position, or 0 if it was cut short.
	changes, cursor uint64

	bits      bits.Writer
	riders    int       // the bits of samples that are there only because it was expected to be large
	message   uint64    // its place on the bulk stream, if it is too large for a packet
	copies    int       // in flight
	packedAt  wire.Tick // the last of those
	due       bool      // to be packed
	delivered bool
}

// An outbox holds the batches that the viewer may lack.
type outbox struct {
	batches  ring.Queue[*batch]
	unused   []*batch
	released bool   // the backlog need not wait for a tick
	due      int    // how many batches are to be packed
	last     uint64 // the number of the last batch
	needs    uint64 // of the last that any motion has had to follow
	withheld *batch // on the bulk stream, and yet to leave
	wasLarge bool   // the last would have gone there even without its riders
	size     int    // of the batches, in bytes

	written, acked, ackedCursor uint64 // see batch.changes
}

// release lets the backlog be written with the next packet, if the budget allows.
func (s *sender) release() {
	s.readJournal()
	if s.credit > 0 && s.written < s.noted {
		s.released, s.mayRepeat = true, true
	}
}

// mayWrite reports whether a new batch is due.
func (s *sender) mayWrite() bool {
	if !s.released || s.paused && (len(s.waiting) == 0 || s.waiting[0].entity != nil) {
		return false
	}
	return s.overdue() == nil && s.batches.Len() < maxUnacked && s.link.Departed(link.Bulk) && s.link.Queued(link.Bulk) < maxBatch
}

// overdue returns the oldest batch that the viewer lacks, if that has been on its way for too long.
func (s *sender) overdue() *batch {
	if s.batches.Len() > 0 {
		s.settleBatches()
	}
	if s.batches.Len() > 0 && time.Duration(s.tick-(*s.batches.At(0)).tick-1)*s.options.Interval > blockedAfter {
		return *s.batches.At(0)
	}
	return nil
}

func (o *outbox) newBatch() *batch {
	n := len(o.unused)
	if n == 0 {
		return new(batch)
	}
	b := o.unused[n-1]
	o.unused = o.unused[:n-1]
	return b
}

// bury lets go of a batch's despawned entities. Until the viewer has it, a server must be able to store their last values.
func (b *batch) bury() {
	for _, e := range b.ended {
		e.Unburied--
	}
	clear(b.ended)
	b.ended = b.ended[:0]
}

// writeBatch writes the backlog, or as much as one batch holds.
func (s *sender) writeBatch(number uint64) {
	b := s.newBatch()
	b.number, b.after, b.tick, b.changes = number, s.last, s.tick, s.noted
	done, records := s.writeRecords(b)
	if done < len(s.waiting) {
		b.changes = heldWithout(s.waiting[done:])
	} else {
		b.cursor, s.released = s.cursor, false
	}
	if s.waiting = slices.Delete(s.waiting, 0, done); len(s.waiting) == 0 && cap(s.waiting) > maxKept {
		s.waiting = nil
	}
	s.writer.passOver(b.changes - s.written - records)
	s.last, s.written = number, b.changes
	s.batches.Push(b)
	s.wasLarge = b.bits.Len()-b.riders > maxRecord
	if b.bits.Len() > maxRecord {
		s.sendBulk(b)
	} else {
		s.setDue(b, true)
	}
	s.size += len(b.bits.Data())
}

// writeRecords returns how many of the backlog's changes it has dealt with, and how many of those it has written.
func (s *sender) writeRecords(b *batch) (done int, records uint64) {
	rw, large := &s.writer, s.wasLarge || s.backlogCost() > maxRecord/8
	rw.w, rw.meter, rw.fresh = &b.bits, s.meter, max(time.Duration(s.tick)*s.options.Interval-unseenLife, 1)
	for ; done < len(s.waiting) && b.bits.Len() < 8*maxBatch; done++ {
		c, start := &s.waiting[done], b.bits.Len()
		s.meter.begin()
		switch e := c.entity; {
		case e == nil:
			rw.zone(c.epoch)
			records++
			continue
		case s.paused:
			return done, records
		case c.superseded():
			continue
		case c.last != nil && c.last.hidden:
			rw.outOfSight(e, c.last)
		case c.last != nil:
			if s.options.Viewer == 0 && e.Audience != nil {
				rw.audience(e.Audience)
			}
			rw.wholeOf(e, &c.last.track)
			rw.private(e, nil, false)
			b.ended, b.dated = append(b.ended, e), b.dated || !s.options.Blind
		default:
			s.writeLiving(b, e, large)
		}
		s.meter.keep(c.entity.Kind, b.bits.Len()-start)
		records++
	}
	return done, records
}

// writeLiving writes a spawn or a change. A large batch takes a while to leave, so it has the motion that waits for it.
// Otherwise an entity that is in every one would never move.
func (s *sender) writeLiving(b *batch, e *world.Entity, large bool) {
	t := s.tracks.at(e.Slot)
	d := detail{dated: true, sample: true}
	afresh := t.handle == 0 || t.flags&whole != 0
	veiled := afresh && e.Audience != nil || !afresh && e.AudienceChangedSince(t.version)
	if veiled {
		s.writer.audience(s.told(e.Audience))
	}
	known := t
	if afresh {
		known = nil
		t.handle = s.writer.wholeOf(e, t)
	} else {
		moved := e.FollowingChangedSince(t.version) // so the viewer cannot know where it is from where it had it
		jumped, toServer := e.KeyedSince(t.version), s.options.Viewer == 0
		// Heirs and newcomers start from the server's copy, which must not have a state from after a jump and a place from before.
		d.dated = moved || s.sees(e, t) || toServer && jumped
		needed := t.flags&oversized != 0 || toServer && veiled || d.dated && (moved || jumped)
		rides := !needed && large && t.sent != e.Newest && (d.dated || t.flags&wantMotion != 0)
		d.sample = needed || rides
		if s.writer.change(e, t, d); rides {
			b.riders += b.bits.Len() - s.writer.sampleAt
		}
	}
	s.writer.private(e, known, s.options.Viewer == 0)
	t.version, t.flags = e.Version, t.flags&^(changed|whole|found|oversized|revealed)
	if d.sample {
		t.acked = e.Newest // since any motion that builds on it is read after this batch
		s.noteSent(t, e)
	}
	if d.sample && d.dated { // so the viewer has its keys too
		x, y := e.Place()
		t.x, t.y = float32(x), float32(y)
		s.watch(e.Slot, t)
	}
	b.slots, b.dated = append(b.slots, e.Slot), b.dated || d.dated && !s.options.Blind
}

// backlogCost guesses the bytes of the next batch, as far as it matters: whether that fits a packet.
func (s *sender) backlogCost() (cost int) {
	for i := 0; i < len(s.waiting) && cost <= wire.MaxPacket; i++ {
		e := s.waiting[i].entity
		if e == nil {
			continue
		}
		t := s.tracks.peek(e.Slot)
		if lanes := len(e.State.Codes); t.handle == 0 {
			cost += 3 + lanes/2
		} else {
			cost += 3 + min(lanes, fewFields)/2
		}
		for i, blob := range e.State.Blobs {
			var kept [world.MaxPatches]string
			if t.handle == 0 || e.ChangedSince(len(e.State.Codes)+i, t.version) && len(e.Patches(kept[:0], i, t.version)) == 0 {
				cost += len(blob)
			}
		}
	}
	return cost
}

// sendBulk puts a batch on the bulk stream. Its entities' motion would wait at the other end, and hold up all the rest, so it waits here.
func (s *sender) sendBulk(b *batch) {
	var w bits.Writer
	w.Golomb(b.number, numberOrder)
	w.Golomb(b.after, numberOrder)
	w.Uint(uint64(-(w.Len()+3+b.bits.Len())&7), 3) // the padding
	w.Append(&b.bits)
	s.link.Send(link.Bulk, w.Data())
	s.link.Push()
	b.bits, b.message, s.withheld = bits.Writer{}, s.link.Sent(link.Bulk), b
	for _, slot := range b.slots {
		s.tracks.at(slot).flags |= held
	}
}

// dueBatches packs those that are due, as far as they fit.
func (p *packer) dueBatches() {
	w := p.w
	for i := 0; p.due > 0 && i < p.batches.Len(); i++ {
		b, start := *p.batches.At(i), w.Len()
		if !b.due {
			continue
		}
		w.Bool(true)
		w.Golomb(p.parcel.seq-b.number, 0)
		w.Golomb(b.number-b.after-1, 0)
		w.Golomb(uint64(b.bits.Len()), batchOrder)
		if w.Append(&b.bits); w.Len() > p.limit {
			w.Truncate(start)
			break
		}
		p.setDue(b, false)
		b.copies, b.packedAt = b.copies+1, p.tick
		p.parcel.batches, p.vital = append(p.parcel.batches, b.number), p.vital || b.dated
	}
	w.Bool(false)
}

// needed returns the number of the batch that this packet's motion must follow, or 0 if the viewer is known to have that.
// It never goes down, so the viewer reads a packet after those that it builds on.
func (s *sender) needed() uint64 {
	isChosen := func(slot int32) bool { return s.tracks.at(slot).flags&chosen != 0 }
	for i := s.batches.Len() - 1; i >= 0; i-- {
		b := *s.batches.At(i)
		if b.number <= s.needs || b != s.withheld && (len(b.slots) > manySlots || slices.ContainsFunc(b.slots, isChosen)) {
			s.needs = max(s.needs, b.number)
			return s.needs
		}
	}
	return 0
}

// find returns a batch that the viewer may lack, or nil.
func (o *outbox) find(number uint64) *batch {
	for i := range o.batches.Len() {
		if b := *o.batches.At(i); b.number == number {
			return b
		}
	}
	return nil
}

// setDue says whether a batch is to be packed again.
func (o *outbox) setDue(b *batch, due bool) {
	if due && !b.due {
		o.due++
	} else if b.due && !due {
		o.due--
	}
	b.due = due
}

// settleCopy takes the fate of a packet that had a batch.
func (o *outbox) settleCopy(number uint64, delivered bool) {
	if b := o.find(number); b != nil {
		b.copies--
		b.delivered = b.delivered || delivered
		o.setDue(b, !b.delivered && (b.due || b.copies == 0))
	}
}

// overtaken has batches sent again that a later tick's packet has beaten. All that follows waits
// for them, so they do not wait for the link, which may take long to tell loss from jitter.
func (o *outbox) overtaken(by wire.Tick) {
	for i := range o.batches.Len() {
		if b := *o.batches.At(i); b.copies > 0 && !b.delivered && b.packedAt < by-1 {
			o.setDue(b, true)
		}
	}
}

// settleBatches lets go of those that the viewer has applied.
func (s *sender) settleBatches() {
	if b := s.withheld; b != nil && s.link.Departed(link.Bulk) {
		for _, slot := range b.slots {
			s.tracks.at(slot).flags &^= held
		}
		s.withheld = nil
	}
	for s.batches.Len() > 0 {
		b := *s.batches.At(0)
		if !b.delivered && (b.message == 0 || b.message > s.link.Delivered(link.Bulk)) {
			return
		}
		s.batches.Pop().bury()
		s.acked, s.ackedCursor, s.size = b.changes, b.cursor, s.size-len(b.bits.Data())
		if len(s.unused) < maxUnacked/8 && b.message == 0 {
			b.bits.Reset()
			*b = batch{slots: b.slots[:0], ended: b.ended, bits: b.bits}
			s.unused = append(s.unused, b)
		}
	}
}
