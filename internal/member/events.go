package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/ledger"
	"github.com/warren/warren/internal/link"
	"github.com/warren/warren/internal/schema"
	"github.com/warren/warren/internal/wire"
)

// A Target says whom an event is for.
type Target struct {
	Audience wire.Audience
	Self     bool            // the sender too, unless the audience is Named
	To       []wire.MemberID // if it is, in rising order
}

// A Delivery is an event that has come, or with no Event, the news that some were missed.
type Delivery struct {
	Event      *schema.Event
	From       wire.MemberID
	Payload    []byte
	CatchingUp bool
}

// outbox holds what the member has sent since the last Update.
type outbox struct {
	unpushed bool
	echoes   []Delivery // to itself
	echoed   int        // their cost
	gap      bool
}

// echoCost is added to the length of an event that the member sends itself, for the memory that holds it.
const echoCost = 24

// Send queues an event. After an error nobody gets it.
func (m *Member) Send(now time.Duration, ev *schema.Event, to Target, payload []byte) error {
	if ev.MasterOnly {
		return wire.Errorf(wire.ErrRefused, "event %s is MasterOnly, and this member is not its zone's master", ev.Name)
	}
	e := wire.Event{Type: ev.Index, From: m.id, Epoch: m.self.Epoch, Zone: m.self.Zone, Audience: to.Audience, Payload: payload}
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
		return wire.Errorf(wire.ErrBacklog, "cannot send %s: the limit of 16 MiB of events is queued already; try again after an Update", ev.Name)
	}
	for _, r := range receivers {
		if !r.SendEvent(now, m.id, msg, ev.Unreliable) {
			m.Drops[wire.DropBacklog]++
		} else if !ev.Unreliable {
			r.lastEvent = r.Link.Sent(link.Events)
		}
		m.unpushed = true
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
	if !m.unpushed {
		return false
	}
	m.unpushed = false
	for _, r := range m.remotes {
		if !r.Link.Drained() {
			r.Push()
		}
	}
	return true
}

func (m *Member) pushAll() {
	for _, r := range m.remotes {
		r.Push()
	}
}

// takeDeliveries reads the links' events only now, so that those of a game that
// has stopped calling Update count against their senders' queues.
func (m *Member) takeDeliveries(out []Delivery) []Delivery {
	for _, group := range [...][]*remote{m.parted, m.remotes} {
		for _, r := range group {
			r.ReadEvents(func(msg []byte) (taken bool) {
				out, taken = m.readEvent(r, msg, out)
				return taken
			})
		}
	}
	out = append(out, m.echoes...)
	if m.gap {
		out = append(out, Delivery{})
	}
	clear(m.echoes)
	m.parted, m.echoes, m.echoed, m.gap = nil, m.echoes[:0], 0, false
	return out
}

func (m *Member) readEvent(r *remote, msg []byte, out []Delivery) (_ []Delivery, taken bool) {
	switch msg[0] {
	case wire.MsgGap:
		out = append(out, Delivery{CatchingUp: r.behind})
	case wire.MsgSynced:
		if id := wire.Number(msg); id == r.syncID {
			r.behind = false
		}
	case wire.MsgEvent:
		switch e, err := wire.ParseEvent(msg); {
		case err != nil || e.Type >= len(m.Schema.Events) || len(e.Payload) > m.Schema.Events[e.Type].MaxEncoded():
			m.Drops[wire.DropMalformed]++
		case r != m.server && (!r.member.MaySend(&e) || m.Schema.Events[e.Type].MasterOnly || e.Audience == wire.SameZone && e.Zone != m.self.Zone):
			m.Drops[wire.DropForbidden]++
		case m.ledger.Judge(e.From, e.Epoch) == ledger.Early:
			return out, false
		default:
			out = append(out, Delivery{m.Schema.Events[e.Type], e.From, e.Payload, r.behind})
		}
	}
	return out, true
}
