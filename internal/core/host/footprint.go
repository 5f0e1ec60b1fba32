package host

import "github.com/warren/warren/internal/core/proto/prefetch"

// This file lists what the next packet and the next tick are likely to use, while the last has it at hand. See package prefetch.

// listPacket follows a viewer's packet.
func (h *Host) listPacket(v *viewer) {
	if !Serves || v.conn == nil {
		return
	}
	l := &v.conn.footprint
	l.Reset()
	prefetch.Add(l, h)
	prefetch.Add(l, h.Account)
	prefetch.Add(l, v.zone)
	if e := v.seat.wrote; e != nil && e.Gone {
		v.seat.wrote = nil
	} else if e != nil {
		prefetch.Add(l, e)
		e.Footprint(l)
	}
	v.list(l, false)
}

// listTick follows a viewer's part of a tick.
func (v *viewer) listTick() {
	if l := v.footprint; Serves && v.conn != nil {
		l.Reset()
		prefetch.Add(l, &v.conn.route)
		v.list(l, true)
	}
}

func (v *viewer) list(l *prefetch.List, sending bool) {
	prefetch.Add(l, v)
	prefetch.Add(l, v.seat)
	prefetch.Add(l, v.seat.member)
	prefetch.Add(l, v.account)
	v.conn.route.Footprint(l, sending)
	v.peer.Footprint(l, sending)
}

// listRoom follows the viewers' parts.
func (h *Host) listRoom() {
	if l := h.footprint; Serves {
		l.Reset()
		prefetch.AddSlice(l, h.order)
		prefetch.AddSlice(l, h.viewers.all)
		for _, z := range h.zones.byID {
			prefetch.Add(l, z)
			z.Footprint(l)
		}
	}
}
