package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/schema"
)

// The meter owns what is counted only for the operator.
type meter struct {
	spent route.Stats // by connections that have ended

	in, out  *replica.Meter // nil unless the room is watched
	from, to time.Duration
	before   route.Stats // the traffic at from
	relayed  uint64      // bytes, since then
}

// A Bill says where a room's bytes went while it was watched.
type Bill struct {
	Time    time.Duration
	In, Out Charges
	Relayed uint64 // bytes of packets between a mesh's members, which came and went unread
}

// Charges are one direction of a Bill.
type Charges struct {
	Bytes  uint64 // everything, with headers
	Kinds  map[*schema.Kind]replica.Cost
	Events map[*schema.Event]replica.Cost
}

// Traffic counts all that has come and gone on members' connections. It never goes down.
func (h *Host) Traffic() route.Stats {
	total := h.meter.spent
	for _, v := range h.viewers.all {
		if v.conn != nil {
			total.Add(v.conn.route.Stats())
		}
	}
	return total
}

// Watch measures the room's bytes until Lapse is called after a time, and returns them so far.
func (h *Host) Watch(now, until time.Duration) Bill {
	m, traffic := &h.meter, h.Traffic()
	if m.in == nil {
		m.from, m.before, m.relayed = now, traffic, 0
		m.attach(h.viewers.all, new(replica.Meter), new(replica.Meter))
	}
	m.to = until
	return Bill{
		Time: now - m.from, Relayed: m.relayed,
		In:  Charges{traffic.BytesIn - m.before.BytesIn, cloneCosts(m.in.Kinds), cloneCosts(m.in.Events)},
		Out: Charges{traffic.BytesOut - m.before.BytesOut, cloneCosts(m.out.Kinds), cloneCosts(m.out.Events)},
	}
}

// Lapse stops measuring and tapping if nobody has asked for them to go on.
func (h *Host) Lapse(now time.Duration) {
	h.tap.lapse(now)
	if h.meter.in != nil && now >= h.meter.to {
		h.meter.attach(h.viewers.all, nil, nil)
	}
}

func (m *meter) attach(viewers []*viewer, in, out *replica.Meter) {
	m.in, m.out = in, out
	for _, v := range viewers {
		v.peer.Measure(in, out)
	}
}

func cloneCosts[K comparable](costs map[K]*replica.Cost) map[K]replica.Cost {
	clone := make(map[K]replica.Cost, len(costs))
	for key, c := range costs {
		clone[key] = replica.Cost{Records: c.Records, Bits: c.Bits, Fields: slices.Clone(c.Fields)}
	}
	return clone
}
