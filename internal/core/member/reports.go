package member

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/drive"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
)

// This file is a stepper's dealings with its drivers.

const (
	// rideWithin is how long a report waits for the packet of the tick that its steps have just ended.
	rideWithin   = 2 * time.Millisecond
	stalledAfter = time.Second
)

// read takes a driver's inputs.
func (sp *stepper) read(now time.Duration, m *drive.Envelope) error {
	e := sp.scene.zone.here.entities[m.Entity]
	if e == nil || e.own == nil || e.own.steps == nil {
		return nil
	}
	st := e.own.steps
	if st.queue == nil || st.Driver != m.Member {
		return nil
	}
	return st.queue.Read(sp.clock.at(now), m.Body, &st.Course, m.RoundTrip)
}

// disturb follows a change that no step has made. One of state must reach the driver before any later event does.
func (st *stepping) disturb(restated bool) {
	if head := st.head; head != nil && head.queue != nil {
		head.queue.Disturb()
		head.urgent = head.urgent || restated
	}
}

// castOf returns a driven entity's, which shares its entities' memory.
func (sp *stepper) castOf(head *stepping) *drive.Cast {
	c := &sp.cast
	add := func(st *stepping) {
		c.Bodies = append(c.Bodies, drive.Body{ID: st.entity.ID, Kind: st.entity.Kind, Number: st.Number, Teleports: st.own.jumps & world.Teleports, Value: st.own.Value})
	}
	c.Presses, c.Bodies = head.Presses, c.Bodies[:0]
	add(head)
	for _, st := range head.spawns {
		if st.held() && st.Driver == head.Driver {
			add(st)
		}
	}
	if c.Bodies = append(c.Bodies, head.still...); len(head.still) > 0 {
		slices.SortFunc(c.Bodies[1:], func(a, b drive.Body) int { return cmp.Compare(a.ID, b.ID) })
	}
	return c
}

// report sends the reports that are due, but for a cast that is halfway through a round. A game that has stalled has nothing to report.
func (sp *stepper) report(now time.Duration) {
	if len(sp.heads) == 0 || sp.stalled(sp.clock.at(now)) {
		return
	}
	for _, st := range sp.heads {
		if sp.reports(st) {
			due, corrects := st.queue.Due(sp.clock.at(now))
			if due || st.urgent {
				sp.send(now, st, corrects || st.urgent)
			}
		}
	}
}

// reportUrgent comes before an event is sent.
func (sp *stepper) reportUrgent(now time.Duration) {
	for _, st := range sp.heads {
		if st.urgent && sp.reports(st) {
			sp.send(now, st, true)
		}
	}
}

func (sp *stepper) reports(st *stepping) bool {
	return st.queue != nil && st != sp.head && st.held() && st.Driver != 0 && st.Driver != sp.seat.id
}

// send makes a report a brief, unless it is urgent or too long. Those go among the events, and not to a driver who has fallen silent.
func (sp *stepper) send(now time.Duration, st *stepping, corrects bool) {
	at, urgent := sp.clock.at(now), st.urgent
	via := sp.links.toward(st.Driver)
	if st.urgent = false; via == nil || !st.queue.InTouch(at) {
		return
	}
	var cast *drive.Cast
	if corrects {
		cast = sp.castOf(st)
	}
	m := drive.Envelope{Type: wire.MsgReport, Entity: st.entity.ID, Member: st.Driver, Body: st.queue.Report(at, &st.Course, cast)}
	sp.buf = m.Append(sp.buf[:0])
	switch fits := len(sp.buf) <= drive.MaxReport; {
	case fits && !urgent:
		via.Link.SendBrief(now, sp.buf, now+rideWithin)
	case (urgent || via.Link.Delivered(link.Events) >= st.reportedIn) && via.Link.Queued(link.Events)+len(sp.buf) < link.MaxQueued/2:
		via.SendEvent(now, sp.seat.id, slices.Clone(sp.buf), false)
		st.reportedIn, sp.links.unpushed = via.Link.Sent(link.Events), true
	}
}

// stalled reports whether the game has stopped calling Update, by a time of the room's.
func (sp *stepper) stalled(at time.Duration) bool { return at > sp.scene.drawing.frame+stalledAfter }

func (sp *stepper) busy(now time.Duration) bool {
	return !sp.stalled(now) && slices.ContainsFunc(sp.heads, func(st *stepping) bool { return sp.reports(st) && st.queue.Busy(now, &st.Course) })
}
