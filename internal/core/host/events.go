package host

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// events passes events through a hub, and commands through either shape of room.
// It owns the commands that wait for an active member in their entity's zone.
type events struct {
	*room
	accounts *accounts
	viewers  *viewers
	zones    *zones
	meter    *meter

	waiting map[wire.ZoneID]commands
	buf     []byte // for a driver's or an owner's message that is being passed on
}

type commands struct {
	msgs [][]byte
	size int
}

// forward sends an event on to its audience. Every receiver's link shares one copy.
func (es *events) forward(now time.Duration, from *seat, msg []byte) {
	ev, err := wire.ParseEvent(msg)
	if err != nil || ev.Type >= len(es.Schema.Events) || len(ev.Payload) > es.Schema.Events[ev.Type].MaxEncoded() {
		from.malformed(now)
		return
	}
	es.meter.in.Event(es.Schema.Events[ev.Type], msg, ev.Payload)
	if es.tap.on {
		es.tap.beginEvent(now, from.id, es.Schema.Events[ev.Type], ev)
		defer es.tap.endEvent()
	}
	if !es.allowed(now, from, &ev) {
		return
	}
	var receivers []*viewer
	switch ev.Audience {
	case wire.Owner:
		es.route(now, from.account, ev)
		return
	case wire.Named, wire.Returned:
		for _, id := range ev.To {
			receivers = append(receivers, es.viewerOf(id))
		}
		ev.To = nil
		msg = ev.Marshal()
	case wire.SameZone:
		receivers = es.zones.viewersOf(ev.Zone)
	default:
		receivers = es.viewers.all
	}
	es.deliver(now, from.account, &ev, msg, receivers, from.viewer)
}

func (es *events) allowed(now time.Duration, from *seat, ev *wire.Event) bool {
	state, verdict := &es.ledger.Announced, ledger.Current
	if es.Schema.Events[ev.Type].MasterOnly && ev.Audience != wire.Returned {
		verdict = es.reigns.Judge(now, state, ev.Zone, from.id, ev.Reign)
	}
	switch forwarded := es.shape.forwardsEvents || ev.Audience == wire.Owner; {
	case ev.From != from.id || ev.Epoch > state.Epoch() || !forwarded:
		from.violated(now, wire.DropForbidden, 0, guard.Forged)
	case verdict == ledger.Stale && ev.Reign != 0:
		es.lose(wire.DropStale, "it is MasterOnly, and its sender is no longer the master")
	case ev.Audience == wire.Returned && !es.mayReturn(from, ev.Entity):
		es.lose(wire.DropStale, "its sender cannot have been sent that command")
	case verdict != ledger.Current:
		from.violated(now, wire.DropForbidden, 0, guard.NotMaster)
	default:
		return true
	}
	return false
}

// mayReturn reports whether a member can have been sent an entity's commands. One that is returned
// is sent again, and so would run twice if it had run at an owner who has since been lost.
func (es *events) mayReturn(s *seat, id wire.EntityID) bool {
	if !es.trusted() || s.member.Trusted() {
		return true
	}
	if e := es.zones.entities[id]; e != nil {
		return e.Kind.Control == schema.Nearest || e.Owner == s.id
	}
	return !id.IsPlaced()
}

// deliver queues an event for each of the receivers but one. A nil receiver is not in the room.
func (es *events) deliver(now time.Duration, payer *account, ev *wire.Event, msg []byte, receivers []*viewer, but *viewer) {
	event, send := es.Schema.Events[ev.Type], (*replica.Peer).SendEvent
	if payer.held[forMessages]+int64(len(msg)) <= modest {
		send = (*replica.Peer).SendModestEvent
	}
	limit := es.accounts.short(payer, payer.held[forMessages], int64(len(msg)))
	es.accounts.hold(payer, msg)
	defer es.accounts.release(msg)
	for _, to := range receivers {
		if to != nil && event.Answers {
			to.awaitLetters(len(msg))
		}
		switch {
		case to == nil:
			es.lose(wire.DropStranger, "a receiver is not in the room")
		case to == but:
		case limit != "" && !to.inReach():
			to.peer.DropEvent(event.Unreliable)
			es.drop(now, ev, limit)
		case send(to.peer, now, ev.From, msg, event.Unreliable):
			es.meter.out.Event(event, msg, ev.Payload)
			es.tap.queued(to)
			to.push()
		default:
			es.lose(wire.DropBacklog, "a receiver's queue is full")
		}
	}
}

// lose counts an event that does not reach one of its receivers.
func (es *events) lose(cause wire.Cause, why string) {
	es.Drops[cause]++
	es.tap.explain(Dropped, why)
}

// drop counts an event that there is no memory to keep, and tells its sender.
func (es *events) drop(now time.Duration, ev *wire.Event, limit string) {
	es.lose(wire.DropLimit, "there is no memory to keep it for a receiver who is out of reach")
	if from := es.seats[ev.From]; from != nil {
		es.accounts.warn(now, from, limit, "so this member's events are not being kept for those who are out of reach")
	}
}

// route sends a command to its entity's owner, or keeps it until there is one.
func (es *events) route(now time.Duration, payer *account, ev wire.Event) {
	z, owner, term := es.zones.ownerOf(ev.Entity)
	ev.Term = term
	id, placed := ev.Entity.Placed()
	switch life, _ := es.ledger.Announced.Zone(id); {
	case z == nil, ev.Again && placed && ev.Epoch != life.Epoch: // a zone that has emptied has forgotten what ran
		es.lose(wire.DropGone, "its entity is gone")
	case owner != 0 && (es.active(owner) || !es.zones.isShared(ev.Entity)): // a lost owner would take it along
		if es.tap.on && !placed && es.zones.entities[ev.Entity] == nil {
			es.tap.explain(Taken, "the server has no such entity, and its spawner drops the command if it is gone")
		}
		ev.Zone, ev.Epoch = z.id, es.ledger.Announced.Epoch()
		es.deliver(now, payer, &ev, ev.Marshal(), []*viewer{es.viewerOf(owner)}, nil)
	default:
		es.keep(now, payer, z.id, &ev)
	}
}

func (es *events) keep(now time.Duration, payer *account, id wire.ZoneID, ev *wire.Event) {
	msg, has, kept := ev.Marshal(), payer.held[forMessages], es.waiting[id]
	size := len(msg) + 2*itemMemory
	switch limit := es.accounts.short(payer, has, int64(size)); {
	case limit != "":
		es.drop(now, ev, limit)
	case kept.size+size > link.MaxQueued && has+int64(size) > modest:
		es.lose(wire.DropBacklog, "too many commands wait for an owner")
	default:
		es.tap.explain(Delayed, "its entity has no active owner")
		es.accounts.hold(payer, msg)
		es.waiting[id] = commands{append(kept.msgs, msg), kept.size + size}
	}
}

func (es *events) active(id wire.MemberID) bool {
	m := es.ledger.Announced.Member(id)
	return m != nil && m.Active()
}

// routeWaiting sends on the commands whose zones have an active member again.
func (es *events) routeWaiting(now time.Duration) {
	for _, id := range slices.Sorted(maps.Keys(es.waiting)) {
		if z, _ := es.ledger.Announced.Zone(id); !es.active(z.Master) {
			continue
		}
		kept := es.waiting[id]
		delete(es.waiting, id)
		for _, msg := range kept.msgs {
			es.route(now, es.accounts.payerOf(msg), es.reopen(now, msg))
			es.tap.endEvent()
			es.accounts.release(msg)
		}
	}
}

// reopen returns a command that has waited, and shows it to the tap again.
func (es *events) reopen(now time.Duration, msg []byte) wire.Event {
	ev, _ := wire.ParseEvent(msg) // keep wrote it
	if es.tap.on {
		es.tap.beginEvent(now, ev.From, es.Schema.Events[ev.Type], ev)
		es.tap.explain(Taken, "it has waited for an owner")
	}
	return ev
}

func (es *events) dropWaiting(now time.Duration, id wire.ZoneID) {
	for _, msg := range es.waiting[id].msgs {
		es.reopen(now, msg)
		es.tap.explain(Dropped, "its entity's zone emptied while it waited for an owner")
		es.tap.endEvent()
		es.accounts.release(msg)
	}
	delete(es.waiting, id)
}
