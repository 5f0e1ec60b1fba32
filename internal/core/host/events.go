package host

import (
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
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
	switch z := h.zones[ev.Zone]; {
	case ev.Audience == wire.Owner:
		h.route(now, from.tab, ev)
	case ev.Audience == wire.Named || ev.Audience == wire.Returned:
		var named []*seat
		for _, id := range ev.To {
			named = append(named, h.seats[id])
		}
		ev.To = nil
		h.deliver(now, from.tab, &ev, ev.Marshal(), named, from)
	case ev.Audience != wire.SameZone:
		h.deliver(now, from.tab, &ev, msg, h.order, from)
	case z != nil:
		h.deliver(now, from.tab, &ev, msg, z.seats, from)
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

// deliver queues an event for each of the receivers but one. A nil receiver is not in the room.
func (h *Host) deliver(now time.Duration, payer *tab, ev *wire.Event, msg []byte, receivers []*seat, but *seat) {
	event, send := h.Schema.Events[ev.Type], (*replica.Peer).SendEvent
	if payer.held[forMessages]+int64(len(msg)) <= modest {
		send = (*replica.Peer).SendModestEvent
	}
	limit := h.short(payer, payer.held[forMessages], int64(len(msg)))
	h.hold(payer, msg)
	defer h.letGo(msg)
	for _, to := range receivers {
		switch {
		case to == nil:
			h.Drops[wire.DropStranger]++
		case to == but:
		case limit != "" && !to.inReach():
			to.peer.DropEvent(event.Unreliable)
			h.dropEvent(now, ev, limit)
		case send(to.peer, now, ev.From, msg, event.Unreliable):
			h.meterOut.Event(event, msg, ev.Payload)
			to.peer.Push()
			h.schedule(to)
		default:
			h.Drops[wire.DropBacklog]++
		}
	}
}

// dropEvent counts an event that there is no memory to keep, and tells its sender.
func (h *Host) dropEvent(now time.Duration, ev *wire.Event, limit string) {
	h.Drops[wire.DropLimit]++
	if from := h.seats[ev.From]; from != nil {
		h.warnShort(now, from, limit, "so this member's events are not being kept for those who are out of reach")
	}
}

// route sends a command to its entity's owner. An entity that the host has not
// heard of is the master's if it is placed, and otherwise its spawner's or gone.
func (h *Host) route(now time.Duration, payer *tab, ev wire.Event) {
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
	switch {
	case z == nil:
		h.Drops[wire.DropGone]++
	case owner != 0:
		ev.Zone, ev.Epoch = z.id, h.ledger.Announced.Epoch()
		h.deliver(now, payer, &ev, ev.Marshal(), []*seat{h.seats[owner]}, nil)
	default:
		h.keepCommand(now, payer, z, &ev)
	}
}

// keepCommand has a command wait until somebody is in its entity's zone.
func (h *Host) keepCommand(now time.Duration, payer *tab, z *zone, ev *wire.Event) {
	msg, has := ev.Marshal(), payer.held[forMessages]
	size := len(msg) + 2*itemMemory
	switch limit := h.short(payer, has, int64(size)); {
	case limit != "":
		h.dropEvent(now, ev, limit)
	case z.commandSize+size > link.MaxQueued && has+int64(size) > modest:
		h.Drops[wire.DropBacklog]++
	default:
		h.hold(payer, msg)
		z.commands, z.commandSize = append(z.commands, msg), z.commandSize+size
	}
}
