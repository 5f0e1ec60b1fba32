package client

import (
	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/member"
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
	return r.pump.member.Send(now, ev, to, payload)
}

func (r *Room) announceEvent(l Listener, d member.Delivery) {
	switch {
	case d.Event == nil:
		l.Gap()
	case d.Entity != 0 && !r.owns(d.Entity):
		r.Drop(wire.DropGone) // a handler has just despawned it
	case r.codec.decode(d.Event, d.Payload):
		l.Event(d.Event, d.From, d.Entity, r.codec.value)
	default:
		r.Drop(wire.DropMalformed)
		if r.codec.reports.Allow(r.scene.Frame(), guard.BadValue) {
			l.Note(wire.Note{Verb: wire.Violated, Member: d.From, Text: guard.BadValue})
		}
	}
	clear(r.codec.value.Blobs)
}

func (r *Room) owns(id wire.EntityID) bool {
	e := r.scene.Entity(id)
	return e != nil && e.Mine()
}
