package host

import (
	"time"

	"github.com/warren/warren/internal/ledger"
	"github.com/warren/warren/internal/replica"
	"github.com/warren/warren/internal/wire"
	"github.com/warren/warren/internal/world"
)

// apply takes an owner's write into the world.
func (h *Host) apply(now time.Duration, s *seat, r *replica.Replica, news replica.News) {
	sample, motion := r.Newest()
	e, _ := r.Bound.(*world.Entity)
	if cause := h.refusal(s, r, e == nil, news); cause != "" {
		h.Drops[cause]++
		return
	}
	if e == nil {
		e = s.zone.Spawn(r.Identity, r.State, sample, motion)
		r.Bound, h.entities[e.ID] = e, e
	}
	if news&replica.Restated != 0 {
		s.zone.SetState(e, r.State)
	}
	if news&replica.Moved != 0 {
		s.zone.Move(e, sample, motion)
	}
	if news&replica.Despawned != 0 {
		h.despawn(s.zone, e)
	}
	if news == replica.Moved && !sample.Rest && sample.Tick > s.newest && h.Settings.Mode == wire.Hub {
		h.noteArrival(now, s, sample.Tick)
	}
}

// noteArrival times an owner's first sample of a tick. In a crowd the owners take
// turns, or the few arrivals that are remembered would always be the last ones.
func (h *Host) noteArrival(now time.Duration, s *seat, tick wire.Tick) {
	const perTick = 8
	s.newest = tick
	if turns := wire.Tick(h.movers/perTick + 1); (tick+wire.Tick(s.id))%turns == 0 {
		h.lateness.Add(now - h.Settings.TimeOf(tick))
	}
	h.arrivals++
}

// refusal says why a write is not taken, if it is not. No member can rely on an
// epoch that the host has yet to announce, so none is early here.
func (h *Host) refusal(s *seat, r *replica.Replica, isNew bool, news replica.News) wire.Cause {
	verdict := h.ledger.Announced.Judge(r.Owner, r.Epoch)
	switch {
	case verdict == ledger.Stale:
		return wire.DropStale
	case !isNew:
		return ""
	case verdict == ledger.Early || news&replica.Spawned == 0 || !s.member.MaySpawn(r.Owner, r.Zone, r.ID) || h.entities[r.ID] != nil:
		return wire.DropForbidden
	case len(h.entities) >= wire.EntityCeiling:
		return wire.DropLimit
	}
	return ""
}

func (h *Host) despawn(z *zone, e *world.Entity) {
	z.Despawn(e)
	delete(h.entities, e.ID)
}

// forward passes an event through a hub. Every receiver's link shares one copy.
func (h *Host) forward(now time.Duration, from *seat, msg []byte) {
	ev, err := wire.ParseEvent(msg)
	switch {
	case err != nil || ev.Type >= len(h.Schema.Events) || len(ev.Payload) > h.Schema.Events[ev.Type].MaxEncoded():
		h.Drops[wire.DropMalformed]++
		return
	case h.Settings.Mode != wire.Hub || h.Schema.Events[ev.Type].MasterOnly || !from.member.MaySend(&ev):
		h.Drops[wire.DropForbidden]++
		return
	}
	named := ev.To
	if ev.Audience == wire.Named {
		ev.To = nil
		msg = ev.Marshal()
	}
	send := func(to *seat) {
		switch {
		case to == nil || to.peer == nil:
			h.Drops[wire.DropStranger]++
		case to == from || ev.Audience == wire.SameZone && to.zone != from.zone:
		case to.peer.SendEvent(now, from.id, msg, h.Schema.Events[ev.Type].Unreliable):
			to.peer.Push()
			h.schedule(to)
		default:
			h.Drops[wire.DropBacklog]++
		}
	}
	for _, id := range named {
		send(h.seats[id])
	}
	if ev.Audience != wire.Named {
		for _, to := range h.order {
			send(to)
		}
	}
}
