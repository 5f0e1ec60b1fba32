package host

import (
	"time"

	"github.com/warren/warren/internal/guard"
	"github.com/warren/warren/internal/ledger"
	"github.com/warren/warren/internal/link"
	"github.com/warren/warren/internal/wire"
)

// forward passes an event through a hub, or a command through either shape of
// room. Every receiver's link shares one copy.
func (h *Host) forward(now time.Duration, from *seat, msg []byte) {
	ev, err := wire.ParseEvent(msg)
	if err != nil || ev.Type >= len(h.Schema.Events) || len(ev.Payload) > h.Schema.Events[ev.Type].MaxEncoded() {
		h.violated(now, from, wire.DropMalformed, 0, guard.BadValue)
		return
	}
	h.meterIn.Event(h.Schema.Events[ev.Type], msg, ev.Payload)
	if !h.mayForward(now, from, &ev) {
		return
	}
	switch ev.Audience {
	case wire.Owner:
		h.route(now, ev)
	case wire.Named, wire.Returned:
		named := ev.To
		ev.To = nil
		msg = ev.Marshal()
		for _, id := range named {
			if id != from.id {
				h.deliver(now, h.seats[id], &ev, msg)
			}
		}
	default:
		receivers := h.order
		if z := h.zones[ev.Zone]; ev.Audience == wire.SameZone && z == nil {
			return
		} else if ev.Audience == wire.SameZone {
			receivers = z.seats
		}
		for _, to := range receivers {
			if to != from {
				h.deliver(now, to, &ev, msg)
			}
		}
	}
}

func (h *Host) mayForward(now time.Duration, from *seat, ev *wire.Event) bool {
	state, verdict := &h.ledger.Announced, ledger.Current
	if h.Schema.Events[ev.Type].MasterOnly && ev.Audience != wire.Returned {
		verdict = h.reigns.Judge(now, state, ev.Zone, from.id, ev.Reign)
	}
	switch {
	case ev.From != from.id || ev.Epoch > state.Epoch() || h.Settings.Mode != wire.Hub && ev.Audience != wire.Owner:
		h.violated(now, from, wire.DropForbidden, 0, guard.Forged)
	case verdict == ledger.Stale && ev.Reign != 0:
		h.Drops[wire.DropStale]++
	case verdict != ledger.Current:
		h.violated(now, from, wire.DropForbidden, 0, guard.NotMaster)
	default:
		return true
	}
	return false
}

func (h *Host) deliver(now time.Duration, to *seat, ev *wire.Event, msg []byte) {
	switch unreliable := h.Schema.Events[ev.Type].Unreliable; {
	case to == nil:
		h.Drops[wire.DropStranger]++
	case to.peer.SendEvent(now, ev.From, msg, unreliable):
		h.meterOut.Event(h.Schema.Events[ev.Type], msg, ev.Payload)
		to.peer.Push()
		h.schedule(to)
	default:
		h.Drops[wire.DropBacklog]++
	}
}

// route sends a command to its entity's owner. An entity that the host has not
// heard of is the master's if it is placed, and otherwise its spawner's or gone.
func (h *Host) route(now time.Duration, ev wire.Event) {
	var owner wire.MemberID
	id, placed := ev.Entity.Placed()
	z := h.zones[id]
	ev.Term = wire.Term{}
	switch e := h.entities[ev.Entity]; {
	case e != nil:
		owner, z, ev.Term = e.Owner, e.zone, e.Term
	case placed && z != nil && !z.isDead(ev.Entity):
		ledgerZone, _ := h.ledger.Announced.Zone(id)
		owner = ledgerZone.Master
	default:
		z = nil
		if spawner := h.ledger.Announced.Lessee(ev.Entity); spawner != nil {
			owner, z = spawner.ID, h.zones[spawner.Zone]
		}
	}
	const cost = 128 // of a command in a zone's queue, beyond its payload
	switch {
	case z == nil:
		h.Drops[wire.DropGone]++
	case owner != 0:
		ev.Zone, ev.Epoch = z.id, h.ledger.Announced.Epoch()
		h.deliver(now, h.seats[owner], &ev, ev.Marshal())
	case z.commandSize+len(ev.Payload)+cost > link.MaxQueued:
		h.Drops[wire.DropBacklog]++
	default:
		z.commands, z.commandSize = append(z.commands, ev), z.commandSize+len(ev.Payload)+cost
	}
}
