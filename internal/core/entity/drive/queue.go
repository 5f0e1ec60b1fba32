package drive

import (
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// reportEvery is how often a driver whose prediction holds is told how far its owner has got.
	reportEvery = 125 * time.Millisecond
	// renewAfter is how soon a driver gets more IDs without having spawned much, so that it cannot use up its owner's.
	renewAfter = 10 * time.Second
	// correctedWithin is how long it takes for one of the corrections to arrive.
	correctedWithin = 5 * time.Second
	// stampSlack is what a driver may draw behind by, beyond its round trips and ticks: jitter, and a frame or two.
	stampSlack = 60 * time.Millisecond
)

// A Queue is an owner's end of one driven entity. It holds the inputs that have come until their steps, and says what the driver is to be told.
type Queue struct {
	rules
	schema *schema.Schema
	tick   time.Duration

	slots   []slot // by index, round and round
	newest  uint64 // the last index that a packet has reached
	last    input  // of the last step
	given   schema.Part
	packet  input
	claims  claims
	heardAt time.Duration

	// The driver may claim IDs from ids to idsEnd, and those that are left of the run before, which ends at earlierEnd.
	ids, idsEnd, earlier, earlierEnd wire.EntityID
	renewedAt                        time.Duration
	spawned                          int // since then

	wrong      bool // the driver's prediction is not known to be right
	lost       bool // it has stopped for want of a report, and may be too far behind for any but a correction
	unanswered bool
	changedAt  time.Duration // when it was last disturbed, or its steps last ran
	next       report
	reportedAt time.Duration

	r       bits.Reader
	w, cast bits.Writer
}

// A slot is what has come for one step.
type slot struct {
	index         uint64
	input         input
	given, summed bool
	checksum      uint32
}

// NewQueue returns one whose driver has yet to be told anything.
func NewQueue(now time.Duration, s *schema.Schema, def *schema.Input, settings wire.Settings) *Queue {
	q := &Queue{rules: rules{def, GridOf(settings, def.Rate)}, schema: s, tick: settings.Interval(), heardAt: now, changedAt: now, wrong: true, unanswered: true}
	q.slots = make([]slot, q.grid.steps(horizon)+2)
	q.rest(&q.last, q.grid.steps(restAfter)+1)
	q.next.serial = uint8(now / reportEvery) // not where this owner's last Queue for the same driver began
	return q
}

// Heard reports whether any packet has come.
func (q *Queue) Heard() bool { return q.newest != 0 }

func (q *Queue) slot(index uint64) *slot {
	s := &q.slots[index%uint64(len(q.slots))]
	if s.index != index {
		s.index, s.given, s.summed = index, false, false
	}
	return s
}

// Read takes the body of a MsgInputs, from a driver who is a round trip away.
func (q *Queue) Read(now time.Duration, body []byte, c *schema.Course, roundTrip time.Duration) error {
	r := &q.r
	r.Reset(body)
	defer r.Reset(nil)
	q.heardAt, q.unanswered = now, true
	session, newest := uint16(r.Uint(16)), r.Golomb(16)
	if session != c.Session || newest >= c.Next+uint64(len(q.slots)) {
		q.wrong = true
		return r.Err()
	}
	lost, sum := r.Bool(), uint32(r.Uint(32))
	for i := range q.def.Presses {
		q.packet.wanted[i] = uint16(r.Golomb(4))
	}
	q.readClaims(newest, c.Next)
	oldest := q.readInputs(now, newest, c.Next, roundTrip)
	if r.Err() != nil {
		return r.Err()
	}
	if newest >= c.Next {
		s := q.slot(newest)
		s.summed, s.checksum = true, sum
	}
	if newest > q.newest && !lost {
		slack := q.grid.At(oldest) - now
		if !q.next.timed || slack < q.next.slack {
			q.next.timed, q.next.slack = true, slack
		}
	}
	q.newest, q.lost = max(q.newest, newest), lost
	return nil
}

func (q *Queue) readClaims(newest, next uint64) {
	r := &q.r
	q.claims = q.claims.from(next, q.grid.steps(claimLife))
	var id wire.EntityID
	for n := 0; n < maxClaims && r.Bool(); n++ {
		id = wire.ReadEntityID(r, id, 0)
		kind, back := r.Golomb(1), r.Golomb(2)
		if kind >= uint64(len(q.schema.Kinds)) || back > newest {
			r.Fail(wire.ErrMalformed)
		}
		if r.Err() == nil && len(q.claims) < MaxCast && q.admit(id) {
			q.claims = append(q.claims, claim{id: id, kind: q.schema.Kinds[kind], index: newest - back})
		}
	}
}

// admit reports whether an ID has been set aside and has not been claimed, and if so uses up those as far as it.
func (q *Queue) admit(id wire.EntityID) bool {
	switch {
	case q.ids <= id && id < q.idsEnd:
		q.ids, q.earlier = id+1, q.earlierEnd
	case q.earlier <= id && id < q.earlierEnd:
		q.earlier = id + 1
	default:
		return false
	}
	return true
}

// readInputs reads those that are new, and returns the index of the oldest, or with none, newest.
func (q *Queue) readInputs(now time.Duration, newest, next uint64, roundTrip time.Duration) (oldest uint64) {
	r, first := &q.r, true
	earliest := now - roundTrip*3/2 - 2*q.tick - q.grid.Length() - stampSlack
	oldest = newest
	for index := newest; index > 0 && (index >= next || index > q.newest) && r.Bool(); index-- {
		if !r.Bool() {
			continue
		}
		if q.readInput(r, &q.packet, first); r.Err() != nil {
			break
		}
		if first = false; index > q.newest {
			oldest = index
		}
		if index < next { // it has been guessed, perhaps wrongly, and no checksum will say so until one is in time
			q.wrong = q.wrong || newest < next
			continue
		}
		s := q.slot(index)
		if s.given && index <= q.newest && newest > q.newest {
			break // the rest came with this one
		}
		if !s.given {
			s.input.copyFrom(&q.packet)
			s.input.behind, s.given = max(min(s.input.behind, q.grid.At(index)-earliest), 0), true
		}
	}
	return oldest
}

// Take begins a driven entity's next step, at its owner's time now. It returns the input, and the moment that the driver was drawing.
// An owner that drives the entity itself passes its hands. It reports false if the entity rests, while what it has spawned goes on.
func (q *Queue) Take(now time.Duration, c *schema.Course, own *Hands, giving bool) (in schema.Part, seenAt time.Duration, runs bool) {
	if own != nil {
		own.follow(c.Session, &c.Presses)
	}
	switch s := q.slot(c.Next); {
	case s.given:
		q.last.copyFrom(&s.input)
	case own != nil && (giving || own.has(&c.Presses)):
		own.take(&q.last, c.Next)
	default:
		q.guess(&q.last)
	}
	q.press(&q.given, &q.last, &c.Presses)
	if runs = q.runs(&q.last); runs {
		q.changedAt = now
	}
	at := q.grid.At(c.Next)
	return q.given, min(max(at-q.last.behind, now-q.def.Rewind), at), runs
}

// Claim returns the ID that the driver has given to this step's next spawn of a kind, or 0.
func (q *Queue) Claim(kind *schema.Kind, index uint64) wire.EntityID {
	q.spawned++
	return q.claims.use(kind, index, q.grid.steps(claimLife))
}

// NeedsIDs reports whether the driver is to be given more, by GiveIDs.
func (q *Queue) NeedsIDs(now time.Duration) bool {
	return q.idsEnd == 0 || q.idsEnd-q.ids < IDRun/2 && (q.spawned >= IDRun/4 || now-q.renewedAt > renewAfter)
}

// GiveIDs takes the first of IDRun that have been set aside.
func (q *Queue) GiveIDs(now time.Duration, first wire.EntityID) {
	q.earlier, q.earlierEnd, q.ids, q.idsEnd = q.ids, q.idsEnd, first, first+IDRun
	q.renewedAt, q.spawned = now, 0
}

// Checks reports whether the driver has said what it made of a step, and so whether Check is to follow it.
func (q *Queue) Checks(index uint64) bool { return q.slot(index).summed }

// Check compares the cast after a step with the driver's.
func (q *Queue) Check(index uint64, c *Cast) {
	c.write(&q.cast)
	q.wrong = checksum(q.cast.Data(), q.idsEnd) != q.slot(index).checksum
}

// Disturb follows a change to the cast that no step has made.
func (q *Queue) Disturb() {
	q.wrong, q.unanswered, q.changedAt = true, true, max(q.changedAt, q.heardAt)
}

// InTouch reports whether the driver has been heard lately.
func (q *Queue) InTouch(now time.Duration) bool { return now-q.heardAt < horizon }

// Due reports whether a report is, and whether it is a correction. Those come once a tick.
func (q *Queue) Due(now time.Duration) (due, corrects bool) {
	wait := reportEvery
	if corrects = q.wrong || q.lost; corrects {
		wait = min(q.tick*3/4, wait)
	}
	return q.unanswered && q.InTouch(now) && now-q.reportedAt >= wait, corrects
}

// Report returns the body of a MsgReport, which is good until the next. It is a correction unless the cast is nil.
func (q *Queue) Report(now time.Duration, course *schema.Course, c *Cast) []byte {
	m := &q.next
	if m.index, m.corrects = course.Next-1, c != nil; c != nil {
		c.write(&q.cast)
		m.session, m.idle, m.ids, m.idsEnd, m.cast = course.Session, q.last.idle, q.ids, q.idsEnd, q.cast.Data()
	}
	m.write(&q.w)
	q.next, q.unanswered, q.reportedAt = report{serial: m.serial + 1}, false, now
	return q.w.Data()
}

// Busy reports whether the driver is being corrected, or has sent an input that is unlike the last and has yet to run.
func (q *Queue) Busy(now time.Duration, c *schema.Course) bool {
	for index := c.Next; index <= q.newest; index++ {
		if s := q.slot(index); s.given && (!s.input.values.Equal(q.last.values) || s.input.wanted != c.Presses || !q.runs(&q.last)) {
			return true
		}
	}
	// On a path too bad for any checksum to be in time, corrections go on though the driver has long had them.
	return (q.wrong || q.lost && q.unanswered) && q.InTouch(now) && now < q.changedAt+correctedWithin
}

// Running reports whether the entity has been given an input since it last came to rest.
func (q *Queue) Running() bool { return q.runs(&q.last) }
