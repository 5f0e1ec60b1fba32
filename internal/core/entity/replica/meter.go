package replica

import (
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
)

// A Cost is what one kind or type of event has taken on the wire.
type Cost struct {
	Records uint64 // spawns, changes and despawns, or events
	// Bits is all of those records: their fields, and what names and dates them.
	Bits uint64
	// Fields holds the bits of each lane and then each blob, a kind's motion before its state.
	Fields []uint64
}

// A Meter adds up the records that go one way, on any number of one room's links.
// It counts what is written or read, so a sample that is sent again counts again.
// The zero Meter is ready, and a nil one measures nothing.
type Meter struct {
	Kinds  map[*schema.Kind]*Cost
	Events map[*schema.Event]*Cost

	// A record may yet be taken back or refused, so its fields wait here until it is kept.
	record []charge
	// An event is passed to many, so the fields of the last are remembered.
	payload *byte
	event   []charge

	w    bits.Writer
	part schema.Part
}

type charge struct{ field, bits int }

// Measure has what this end receives and sends added to two meters, or with nil to none.
func (p *Peer) Measure(in, out *Meter) { p.in.meter, p.out.meter = in, out }

func fieldsOf(l *schema.Layout) int { return len(l.Lanes) + len(l.Blobs) }

// begin starts a record, and forgets one that was not kept.
func (m *Meter) begin() {
	if m != nil {
		m.record = m.record[:0]
	}
}

func (m *Meter) note(field, bits int) {
	if m != nil {
		m.record = append(m.record, charge{field, bits})
	}
}

// weigh appends the bits of each field of a part that travels whole. A value has only one encoding.
func (m *Meter) weigh(charges []charge, l *schema.Layout, p schema.Part) []charge {
	for i := range fieldsOf(l) {
		m.w.Reset()
		charges = append(charges, charge{i, writeField(&m.w, l, p, i)})
	}
	return charges
}

// keep counts the record under way, which took so many bits in all.
func (m *Meter) keep(k *schema.Kind, bits int) {
	if m != nil {
		m.add(k, bits)
	}
}

// keepRead is keep for a record that began with so many bits left in r, unless it was refused.
func (m *Meter) keepRead(k *schema.Kind, r *bits.Reader, left int) {
	if m != nil && r.Err() == nil {
		m.add(k, left-r.Left())
	}
}

func (m *Meter) add(k *schema.Kind, bits int) {
	costOf(&m.Kinds, k, fieldsOf(&k.Motion)+fieldsOf(&k.State)).add(bits, m.record)
}

// Event counts a message that ends in an event's payload, which must not change afterwards.
// A payload that cannot be read is charged to no field.
func (m *Meter) Event(e *schema.Event, msg, payload []byte) {
	if m == nil {
		return
	}
	if len(payload) == 0 {
		m.payload, m.event = nil, m.event[:0]
	} else if &payload[0] != m.payload {
		m.payload, m.event = &payload[0], m.event[:0]
		var r bits.Reader
		r.Reset(payload)
		if e.Layout.Read(&r, &m.part); r.Err() == nil {
			m.event = m.weigh(m.event, &e.Layout, m.part)
		}
	}
	costOf(&m.Events, e, fieldsOf(&e.Layout)).add(8*len(msg), m.event)
}

func costOf[K comparable](costs *map[K]*Cost, key K, fields int) *Cost {
	c := (*costs)[key]
	if c == nil {
		if *costs == nil {
			*costs = map[K]*Cost{}
		}
		c = &Cost{Fields: make([]uint64, fields)}
		(*costs)[key] = c
	}
	return c
}

func (c *Cost) add(bits int, charges []charge) {
	c.Records++
	c.Bits += uint64(bits)
	for _, ch := range charges {
		c.Fields[ch.field] += uint64(ch.bits)
	}
}
