package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A Target says whom an event is for.
type Target struct {
	Audience wire.Audience
	Self     bool            // the sender too, unless the audience is Named
	To       []wire.MemberID // if it is, in rising order
	Entity   wire.EntityID   // if the audience is its owner
	Master   bool            // in place of To, for package client to fill in
}

// A Delivery is an event that has come, or with no Event, the news that some were missed.
type Delivery struct {
	Event  *schema.Event
	From   wire.MemberID
	Entity wire.EntityID // of a command
	At     time.Duration // if it is Timed
	wire.Request
	Payload    []byte
	CatchingUp bool
}

// events sends the game's events to their audiences, and reads those that have come. Commands are only passed on.
type events struct {
	seat     *seat
	news     *news
	ledger   *ledgerCopy
	links    *links
	zone     *zone
	sampler  *sampler
	commands *commands
	// report is given each of an owner's that is among them.
	report func(now time.Duration, from *remote, msg []byte)

	echoes []Delivery // sent to this member itself since the last Update
	echoed int        // their cost
	timed  timed
	gap    bool // a reliable event has been missed since then
}

// echoCost is added to the length of an event that the member sends itself, for the memory that holds it.
const echoCost = 24

func (es *events) send(now time.Duration, ev *schema.Event, to Target, request wire.Request, payload []byte) error {
	st, me, hasPeers := es.zone.here, es.seat.id, es.seat.shape.hasPeers()
	e := wire.Event{Type: ev.Index, From: me, Zone: st.zone, Audience: to.Audience, At: es.sampler.noteEvent(now, ev), Request: request, Payload: payload}
	if !hasPeers {
		e.Epoch = st.epoch // a peer needs no ledger to know who is speaking, and may have lost the server
	}
	if ev.MasterOnly {
		if st.master.Master != me {
			return wire.Errorf(wire.ErrRefused, "event %s is MasterOnly, and the master of this zone is member %d", ev.Name, st.master.Master)
		}
		e.Reign = st.master.Since
	}
	switch to.Audience {
	case wire.Owner:
		e.Entity = to.Entity
		return es.commands.send(now, ev, &e)
	case wire.Named:
		e.To, to.Self = es.others(to.To), slices.Contains(to.To, me)
	}
	var buf [wire.MaxMeshSeats]*remote
	receivers := es.appendReceivers(buf[:0], &e)
	if hasPeers {
		e.To = nil // each has its own copy
	}
	msg := e.Marshal()

	echoFits := es.echoed+len(payload) <= link.MaxQueued+1<<10
	onlyEcho := len(receivers) == 0 && to.Self
	if !ev.Unreliable && (es.allFull(receivers, len(msg)) || onlyEcho && !echoFits) {
		return errBacklog(ev)
	}
	for _, r := range receivers {
		es.links.sendEvent(now, r, msg, ev.Unreliable)
	}
	switch {
	case !to.Self:
	case echoFits:
		es.echoes = append(es.echoes, Delivery{Event: ev, From: me, Request: request, Payload: msg[len(msg)-len(payload):]})
		es.echoed += len(payload) + echoCost
	default:
		es.seat.drops[wire.DropBacklog]++
		es.gap = es.gap || !ev.Unreliable
	}
	return nil
}

func errBacklog(ev *schema.Event) error {
	return wire.Errorf(wire.ErrBacklog, "cannot send %s: the limit of 16 MiB of events is queued already; try again after an Update", ev.Name)
}

// others returns those of the named who are in the room, without this member.
func (es *events) others(named []wire.MemberID) (ids []wire.MemberID) {
	for _, id := range named {
		if es.ledger.Member(id) == nil {
			es.seat.drops[wire.DropStranger]++
		} else if id != es.seat.id {
			ids = append(ids, id)
		}
	}
	return ids
}

// appendReceivers appends the links that an event takes.
func (es *events) appendReceivers(to []*remote, e *wire.Event) []*remote {
	if !es.seat.shape.hasPeers() && (e.Audience != wire.Named || len(e.To) > 0) {
		return append(to, es.links.server)
	}
	for _, r := range es.links.peers() {
		switch {
		case e.Audience == wire.SameZone && r.member.Zone != e.Zone:
		case e.Audience == wire.Named && !slices.Contains(e.To, r.id):
		default:
			to = append(to, r)
		}
	}
	return to
}

// allFull reports whether some receiver is present, and none that is has room for size bytes.
func (es *events) allFull(receivers []*remote, size int) (full bool) {
	for _, r := range receivers {
		if es.links.present(r) {
			if r.Link.Fits(link.Events, size) {
				return false
			}
			full = true
		}
	}
	return full
}

// take appends the events that have come. The links' are read only now, so that
// those of a game that has stopped calling Update count against their senders' queues.
func (es *events) take(now time.Duration, out []Delivery) []Delivery {
	out = es.release(now, append(out, es.echoes...))
	if es.gap {
		out = append(out, Delivery{})
	}
	out = es.commands.runWaiting(now, out)
	stillWaiting := len(es.commands.waiting) > 0
	for _, group := range [...][]*remote{es.links.parted, es.links.all} {
		for _, r := range group {
			r.ReadEvents(func(msg []byte) (taken bool) {
				out, taken = es.read(now, r, msg, out)
				return taken
			})
		}
	}
	if stillWaiting {
		out = es.commands.runWaiting(now, out)
	}
	es.commands.forgetCommands()
	es.commands.resendToHeirs(now)
	clear(es.echoes)
	es.links.parted, es.echoes, es.echoed, es.gap = nil, es.echoes[:0], 0, false
	return out
}

// read takes a message of the event stream, unless it must wait.
func (es *events) read(now time.Duration, from *remote, msg []byte, out []Delivery) (_ []Delivery, taken bool) {
	if next := es.zone.next; !from.isPeer() && next != nil && next.served && !es.seat.leaving {
		return out, false // the rest are for the new zone
	}
	switch msg[0] {
	case wire.MsgGap:
		out = append(out, Delivery{CatchingUp: from.behind})
	case wire.MsgSynced:
		if wire.Number(msg) == from.syncID {
			from.behind, from.syncedTo = false, from.askedAt
		}
	case wire.MsgRecovered:
		if !from.isPeer() {
			es.zone.recovering, es.zone.sweepDue = false, true
		}
	case wire.MsgServed:
		es.zone.served(from, wire.Epoch(wire.Number(msg)))
	case wire.MsgReport:
		es.report(now, from, msg)
	case wire.MsgRouted:
		if from.heldBack {
			return out, false
		}
		from.routed = max(from.routed, wire.Number(msg))
	case wire.MsgEvent:
		e, err := wire.ParseEvent(msg)
		if defined := es.seat.schema.Events; err == nil && e.Type < len(defined) && len(e.Payload) <= defined[e.Type].MaxEncoded() {
			return es.deliver(now, from, e, out)
		}
		es.news.violated(now, from, wire.DropMalformed, 0, guard.BadValue)
	}
	return out, true
}

// deliver judges an event as a hub would have, if it is from a peer, and appends it.
func (es *events) deliver(now time.Duration, from *remote, e wire.Event, out []Delivery) (_ []Delivery, taken bool) {
	ev, verdict := es.seat.schema.Events[e.Type], ledger.Current
	if from.isPeer() && ev.MasterOnly && e.Audience != wire.Returned {
		verdict = es.ledger.judgeMaster(now, e.Zone, from.id, e.Reign)
	}
	switch forZone := from.isPeer() && e.Audience == wire.SameZone; {
	case from.isPeer() && e.From != from.id:
		es.news.violated(now, from, wire.DropForbidden, 0, guard.Forged)
	case verdict == ledger.Early || max(e.Epoch, from.spawnedIn) > es.ledger.Epoch() || from.heldBack && !es.seat.leaving:
		return out, false
	case verdict == ledger.Forged || verdict == ledger.Stale && e.Reign == 0:
		es.news.violated(now, from, wire.DropForbidden, 0, guard.NotMaster)
	case forZone && from.served > es.zone.here.epoch:
		return out, false // it is for a zone that the game has yet to enter
	case verdict == ledger.Stale || forZone && e.Zone != es.zone.here.zone:
		es.seat.drops[wire.DropStale]++
	case e.Audience == wire.Returned:
		es.commands.takeReturned(now, e.Command)
	case ev.Timed && (!es.isDue(from, &e) || es.timed.holdsAnyOf(e.From)):
		es.timed.held = append(es.timed.held, heldEvent{e, from})
	default:
		return es.hand(now, from, e, out)
	}
	return out, true
}

// hand appends an event for the game, or passes a command on.
func (es *events) hand(now time.Duration, from *remote, e wire.Event, out []Delivery) (_ []Delivery, taken bool) {
	if e.Audience == wire.Owner {
		return es.commands.take(now, from, e, out)
	}
	return append(out, Delivery{Event: es.seat.schema.Events[e.Type], From: e.From, At: e.At, Request: e.Request, Payload: e.Payload, CatchingUp: from.behind}), true
}
