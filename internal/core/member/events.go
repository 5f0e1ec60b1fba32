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
}

// A Delivery is an event that has come, or with no Event, the news that some were missed.
type Delivery struct {
	Event      *schema.Event
	From       wire.MemberID
	Entity     wire.EntityID // of a command
	Payload    []byte
	CatchingUp bool
}

// outbox holds what the member has sent since the last Update.
type outbox struct {
	unpushed bool
	released bool       // something is ready to leave
	echoes   []Delivery // to itself
	echoed   int        // their cost
	gap      bool
}

// echoCost is added to the length of an event that the member sends itself, for the memory that holds it.
const echoCost = 24

// Send queues an event. After an error nobody gets it.
func (m *Member) Send(now time.Duration, ev *schema.Event, to Target, payload []byte) error {
	st := m.here
	e := wire.Event{Type: ev.Index, From: m.id, Zone: st.zone, Audience: to.Audience, Payload: payload}
	if m.settings.Mode == wire.Hub {
		e.Epoch = st.epoch // a peer needs no ledger to know who is speaking, and may have lost the server
	}
	if ev.MasterOnly {
		if e.Reign = st.master.Since; st.master.Master != m.id {
			return wire.Errorf(wire.ErrRefused, "event %s is MasterOnly, and the master of this zone is member %d", ev.Name, st.master.Master)
		}
	}
	if to.Audience == wire.Owner {
		e.Entity = to.Entity
		return m.command(now, ev, &e)
	}
	if to.Audience == wire.Named {
		to.Self = false
		for _, id := range to.To {
			switch {
			case id == m.id:
				to.Self = true
			case m.ledger.Member(id) == nil:
				m.Drops[wire.DropStranger]++
			default:
				e.To = append(e.To, id)
			}
		}
	}
	var links [wire.MaxMeshSeats]*remote
	receivers := m.receivers(links[:0], &e)
	if m.settings.Mode == wire.Mesh {
		e.To = nil
	}
	msg := e.Marshal()

	echoFits := m.echoed+len(payload) <= link.MaxQueued+1<<10
	if !ev.Unreliable && (m.allFull(receivers, len(msg)) || len(receivers) == 0 && to.Self && !echoFits) {
		return errBacklog(ev)
	}
	for _, r := range receivers {
		m.sendOn(now, r, msg, ev.Unreliable)
	}
	switch {
	case !to.Self:
	case echoFits:
		m.echoes = append(m.echoes, Delivery{Event: ev, From: m.id, Payload: msg[len(msg)-len(payload):]})
		m.echoed += len(payload) + echoCost
	default:
		m.Drops[wire.DropBacklog]++
		m.gap = m.gap || !ev.Unreliable
	}
	return nil
}

func errBacklog(ev *schema.Event) error {
	return wire.Errorf(wire.ErrBacklog, "cannot send %s: the limit of 16 MiB of events is queued already; try again after an Update", ev.Name)
}

func (m *Member) sendOn(now time.Duration, r *remote, msg []byte, unreliable bool) {
	if !r.SendEvent(now, m.id, msg, unreliable) {
		m.Drops[wire.DropBacklog]++
	} else if !unreliable {
		r.lastEvent = r.Link.Sent(link.Events)
	}
	m.unpushed = true
}

// receivers appends the links that an event takes.
func (m *Member) receivers(links []*remote, e *wire.Event) []*remote {
	if m.settings.Mode == wire.Hub {
		if e.Audience == wire.Named && len(e.To) == 0 {
			return links
		}
		return append(links, m.server)
	}
	for _, r := range m.remotes[1:] {
		switch {
		case e.Audience == wire.SameZone && r.member.Zone != e.Zone:
		case e.Audience == wire.Named && !slices.Contains(e.To, r.id):
		default:
			links = append(links, r)
		}
	}
	return links
}

// allFull reports whether some receiver is present, and none that is has room for size bytes.
func (m *Member) allFull(receivers []*remote, size int) (full bool) {
	for _, r := range receivers {
		if m.present(r) {
			if r.Link.Fits(link.Events, size) {
				return false
			}
			full = true
		}
	}
	return full
}

// Flush makes the events that are queued leave with the next Advance, and reports whether there were any.
func (m *Member) Flush() bool {
	some := m.unpushed || m.released
	for _, r := range m.remotes {
		if m.unpushed && !r.Link.Drained() {
			r.Push()
		}
	}
	m.unpushed, m.released = false, false
	return some
}

func (m *Member) pushAll() {
	for _, r := range m.remotes {
		r.Push()
	}
}

// takeDeliveries reads the links' events only now, so that those of a game that
// has stopped calling Update count against their senders' queues.
func (m *Member) takeDeliveries(now time.Duration, out []Delivery) []Delivery {
	if out = append(out, m.echoes...); m.gap {
		out = append(out, Delivery{})
	}
	out = m.runWaiting(now, out)
	waiting := len(m.waiting)
	for _, group := range [...][]*remote{m.parted, m.remotes} {
		for _, r := range group {
			r.ReadEvents(func(msg []byte) (taken bool) {
				out, taken = m.readEvent(now, r, msg, out)
				return taken
			})
		}
	}
	if waiting > 0 {
		out = m.runWaiting(now, out)
	}
	m.forgetCommands(now)
	m.resendToHeirs(now)
	clear(m.echoes)
	m.parted, m.echoes, m.echoed, m.gap = nil, m.echoes[:0], 0, false
	return out
}

func (m *Member) readEvent(now time.Duration, r *remote, msg []byte, out []Delivery) (_ []Delivery, taken bool) {
	if r == m.server && m.next != nil && m.next.served && !m.leaving {
		return out, false // the rest are for the new zone
	}
	switch msg[0] {
	case wire.MsgGap:
		out = append(out, Delivery{CatchingUp: r.behind})
	case wire.MsgSynced:
		if r.synced = wire.Number(msg); r.synced == r.syncID {
			r.behind = false
		}
	case wire.MsgRecovered:
		if r == m.server {
			m.recovered = true
		}
	case wire.MsgServed:
		if r.served = wire.Epoch(wire.Number(msg)); r == m.server && m.next != nil {
			m.next.served = r.served == m.next.epoch
		}
		m.sweep = m.sweep || r != m.server
	case wire.MsgEvent:
		e, err := wire.ParseEvent(msg)
		if err != nil || e.Type >= len(m.Schema.Events) || len(e.Payload) > m.Schema.Events[e.Type].MaxEncoded() {
			m.violated(now, r, wire.DropMalformed, 0, guard.BadValue)
			break
		}
		return m.takeEvent(now, r, e, out)
	}
	return out, true
}

func (m *Member) takeEvent(now time.Duration, r *remote, e wire.Event, out []Delivery) (_ []Delivery, taken bool) {
	ev, fromPeer, verdict := m.Schema.Events[e.Type], r != m.server, ledger.Current
	if fromPeer && ev.MasterOnly && e.Audience != wire.Returned {
		verdict = m.reigns.Judge(now, &m.ledger, e.Zone, r.id, e.Reign)
	}
	switch forZone := fromPeer && e.Audience == wire.SameZone; {
	case fromPeer && e.From != r.id:
		m.violated(now, r, wire.DropForbidden, 0, guard.Forged)
	case e.Epoch > m.ledger.Epoch() || verdict == ledger.Early:
		return out, false
	case verdict == ledger.Forged || verdict == ledger.Stale && e.Reign == 0:
		m.violated(now, r, wire.DropForbidden, 0, guard.NotMaster)
	case forZone && r.served > m.here.epoch:
		return out, false // it is for a zone that the game has yet to enter
	case verdict == ledger.Stale || forZone && e.Zone != m.here.zone:
		m.Drops[wire.DropStale]++
	case e.Audience == wire.Returned:
		m.resend(now, e.Number)
	case e.Audience == wire.Owner && m.waitingCost > link.MaxQueued:
		return out, false
	case e.Audience == wire.Owner:
		if out, taken = m.runCommand(now, &keptCommand{Event: e, at: now, from: r}, out); !taken {
			m.keep(now, r, e)
		}
	default:
		out = append(out, Delivery{Event: ev, From: e.From, Payload: e.Payload, CatchingUp: r.behind})
	}
	return out, true
}
