package client

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// maxKeptBuffer bytes outlive a large event.
const maxKeptBuffer = 64 << 10

// An eventCodec turns events' values into payloads and back, in memory that it reuses.
type eventCodec struct {
	writer  bits.Writer
	reader  bits.Reader
	value   schema.Part   // the last that was decoded
	reports guard.Reports // of payloads that do not decode
}

// encode returns a payload that is good until the next.
func (c *eventCodec) encode(ev *schema.Event, v schema.Part) []byte {
	c.writer.Reset()
	ev.Layout.Write(&c.writer, v)
	payload := c.writer.Data()
	if len(payload) > maxKeptBuffer {
		c.writer = bits.Writer{}
	}
	return payload
}

// decode sets value, and reports whether that is one that the event allows.
func (c *eventCodec) decode(ev *schema.Event, payload []byte) bool {
	c.reader.Reset(payload)
	ev.Layout.Read(&c.reader, &c.value)
	err := c.reader.Err()
	c.reader.Reset(nil)
	return err == nil && ev.Check(c.value) == nil
}

// Send queues an event, which leaves with the next Update. Its value must have passed Check.
func (r *Room) Send(ev *schema.Event, to member.Target, v schema.Part) error {
	payload := r.codec.encode(ev, v)
	now, err := r.pump.lockAndCheck()
	defer r.pump.unlock()
	if err != nil {
		return err
	}
	return r.send(now, outgoing{event: ev, to: to, payload: payload})
}

// An outgoing is an event or a request.
type outgoing struct {
	event   *schema.Event
	to      member.Target
	ask     *ask
	payload []byte

	until time.Duration // if it waits
	stay  wire.Epoch
}

// unsent holds what is for a trusted master, while the zone has none.
type unsent struct {
	events []outgoing
	bytes  int
}

// masterWithin is three times what replacing a master may take.
const masterWithin = 10 * time.Second

// send needs the lock.
func (r *Room) send(now time.Duration, o outgoing) error {
	const overhead = 128
	switch u := &r.unsent; {
	case !o.to.Master || r.hasMaster() && len(u.events) == 0 || o.event.Unreliable:
		return r.sendNow(now, o)
	case u.bytes+len(o.payload) > link.MaxQueued:
		return wire.Errorf(wire.ErrBacklog, "cannot send %s: the limit of 16 MiB is waiting for zone %d to have a master", o.event.Name, r.Zone)
	default:
		o.payload, o.until, o.stay = slices.Clone(o.payload), now+masterWithin, r.Epoch
		u.events, u.bytes = append(u.events, o), u.bytes+len(o.payload)+overhead
		return nil
	}
}

func (r *Room) hasMaster() bool { return !r.trusted || r.pump.member.Ledger().Member(r.Master) != nil }

func (r *Room) sendNow(now time.Duration, o outgoing) error {
	var request wire.Request
	if o.to.Master {
		o.to.To = []wire.MemberID{r.Master}
	}
	if o.ask != nil {
		request.Asked = o.ask.number
		r.sent(o.ask, o.to)
	}
	return r.pump.member.Send(now, o.event, o.to, request, o.payload)
}

// sendUnsent needs the lock.
func (r *Room) sendUnsent(now time.Duration) {
	u := &r.unsent
	u.events = slices.DeleteFunc(u.events, func(o outgoing) bool {
		var err error
		switch {
		case o.stay != r.Epoch:
			err = wire.Errorf(wire.ErrGone, "%s was not sent: this member left its zone before that had a master", o.event.Name)
		case r.hasMaster():
			err = r.sendNow(now, o)
		case now >= o.until:
			err = wire.Errorf(wire.ErrRefused, "%s was not sent: zone %d has had no master for %v", o.event.Name, r.Zone, masterWithin)
		default:
			return false
		}
		if err != nil && o.ask != nil {
			o.ask.failed = err
		} else if err != nil {
			r.Drop(wire.DropStranger)
		}
		return true
	})
	if len(u.events) == 0 {
		*u = unsent{}
	}
}

func (r *Room) announceEvent(l Listener, d member.Delivery) {
	q := Question{d.Event, d.From, d.Entity, d.Asked}
	switch {
	case d.Event == nil:
		l.Gap()
	case d.Event.Answers:
		r.takeAnswer(d)
	case d.Entity != 0 && !r.owns(d.Entity):
		if r.Drop(wire.DropGone); d.Event.Answer != nil { // a handler has just despawned it
			_ = r.Refuse(q, "the entity is gone") // or else the asker gives up in time
		}
	case !r.codec.decode(d.Event, d.Payload):
		r.Drop(wire.DropMalformed)
		if r.codec.reports.Allow(r.scene.Frame(), guard.BadValue) {
			l.Note(wire.Note{Verb: wire.Violated, Member: d.From, Text: guard.BadValue})
		}
	case d.Event.Answer != nil:
		r.announceQuestion(l, q)
	default:
		l.Event(d.Event, d.From, d.Entity, r.codec.value)
	}
	clear(r.codec.value.Blobs)
}

func (r *Room) owns(id wire.EntityID) bool {
	e := r.scene.Entity(id)
	return e != nil && e.Mine()
}
