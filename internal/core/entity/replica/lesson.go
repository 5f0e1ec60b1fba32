package replica

import (
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/entropy"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A packet is too short to learn much from, and may be lost. So each starts from the model that an acknowledged one
// ended with. One packet at a time teaches: both ends keep its model, and once it is acknowledged later packets start from that.

const (
	lessonOrder = 2
	// After so many lessons in a row have been lost, the sender starts afresh, in case it is their model that the viewer cannot read.
	maxLostLessons = 6
	lessonMemory   = 832
)

// A lesson is the model that a packet ended with. The zero lesson is that of no packet.
type lesson struct {
	seq   uint64
	tick  wire.Tick
	model model
}

// open codes what begins a packet's motion, which starts from a lesson.
func (c *motionCoder) open(from *lesson, seq uint64, tick wire.Tick, teaches bool) (wire.Tick, bool) {
	c.model = from.model
	teaches = c.Bit(&c.model.teaches, teaches)
	return c.tick(&c.model.ticks, tick, from.tick+wire.Tick(seq-from.seq), 0), teaches
}

// A teacher is a sender's lessons.
type teacher struct {
	learnt, taught lesson // the second is on its way, if its seq is later
	lost           int
}

// begin reports whether the packet is to teach.
func (t *teacher) begin(c *motionCoder, w *bits.Writer, seq uint64, tick wire.Tick) (teaches bool) {
	w.Golomb(seq-t.learnt.seq-1, lessonOrder)
	c.Coder = entropy.Writing(w)
	_, teaches = c.open(&t.learnt, seq, tick, t.taught.seq <= t.learnt.seq)
	return teaches
}

func (t *teacher) settle(seq uint64, delivered bool) {
	switch {
	case seq != t.taught.seq:
	case delivered:
		t.learnt, t.lost = t.taught, 0
	case t.lost == maxLostLessons:
		*t = teacher{}
	default:
		t.taught.seq, t.lost = 0, t.lost+1
	}
}

// A pupil is a viewer's lessons: the newest, the one that it started from, and one more for packets that have been overtaken.
type pupil [3]lesson

// begin returns the packet's tick, and where to keep its lesson if it has one that is still wanted.
func (p *pupil) begin(c *motionCoder, r *bits.Reader, seq uint64) (tick wire.Tick, keep *lesson) {
	from := new(lesson)
	if learnt := seq - r.Golomb(lessonOrder) - 1; learnt != 0 {
		if from = p.find(learnt); from == nil {
			r.Fail(errOvertaken)
			from = &p[0]
		}
	}
	c.Coder = entropy.Reading(r)
	tick, teaches := c.open(from, seq, 0, false)
	oldest, newest := &p[0], &p[0]
	for i := range p {
		if p[i].seq < oldest.seq {
			oldest = &p[i]
		} else if p[i].seq > newest.seq {
			newest = &p[i]
		}
	}
	switch {
	case !teaches || seq < newest.seq: // the sender gave up on this one before it taught the next
		return tick, nil
	case newest.seq > from.seq: // and likewise on that one
		return tick, newest
	}
	return tick, oldest
}

func (p *pupil) find(seq uint64) *lesson {
	for i := range p {
		if p[i].seq == seq {
			return &p[i]
		}
	}
	return nil
}
