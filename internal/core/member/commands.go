package member

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A command is in one place at a time, so it runs once. It goes to the owner
// that its sender knows. Anyone who turns out not to be the owner returns its
// number, and the sender sends it again by way of the server, so nobody ever
// speaks in another's name. An entity's record of what it has run keeps each
// sender's commands in order.
const (
	// recallFor is how long a sender keeps a command in case it is returned.
	recallFor = 30 * time.Second
	// A command waits gapFor for the one before it, which a lost owner may have
	// taken with it, and deedFor for this member to become its entity's owner.
	gapFor  = 3 * time.Second
	deedFor = 5 * time.Second

	// begun, in a record of commands run, has the roomMillis at which the record began after a lost owner.
	begun wire.MemberID = 0
	// commandCost is added to a payload's length, for the memory that holds its command.
	commandCost = 128
)

type keptCommand struct {
	wire.Event
	at, resentAt time.Duration
	// life is its zone's epoch, if its entity is placed: a zone that empties forgets what has run.
	life wire.Epoch
	from *remote       // nil for this member's own
	to   wire.MemberID // the owner that it was sent to, or 0 if the server was to find one
}

// commander holds the commands that this member has sent, and those that wait here.
type commander struct {
	sent       ring.Queue[keptCommand] // by number
	sentCost   int
	lastNumber uint64
	leavers    []wire.MemberID // since the last Update
	lastTo     map[wire.EntityID]uint64

	waiting     []keptCommand
	waitingCost int
	// held has the lowest number of each chain that waits for a missing command. No later one may pass it.
	held map[chain]uint64
}

// A chain is one member's commands to one entity.
type chain struct {
	from   wire.MemberID
	entity wire.EntityID
}

// command sends an event to an entity's owner.
func (m *Member) command(now time.Duration, ev *schema.Event, e *wire.Event) error {
	via := m.server
	var to wire.MemberID
	switch target := m.here.entities[e.Entity]; {
	case target == nil:
	case target.Own != nil:
		via, to = nil, m.id
	default:
		if e.Term, to = target.title, target.Owner; m.remote(target.Owner) != nil {
			via = m.remote(target.Owner)
		}
	}
	life := m.lifeOf(e.Entity)
	if !ev.Unreliable {
		if via == nil && m.waitingCost+len(e.Payload) > link.MaxQueued || via != nil && !via.Link.Fits(link.Events, len(e.Payload)+commandCost) {
			return errBacklog(ev)
		}
		m.forgetCommands(now)
		m.lastNumber++
		if last, ok := m.sentCommand(m.lastTo[e.Entity]); ok && last.life == life && now-max(last.at, last.resentAt) < gapFor {
			e.After = last.Number
		}
		e.Number, e.Sent, m.lastTo[e.Entity] = m.lastNumber, m.roomMillis(now), m.lastNumber
	}
	msg := e.Marshal()
	e.Payload = msg[len(msg)-len(e.Payload):]
	if !ev.Unreliable {
		m.sent.Push(keptCommand{Event: *e, at: now, to: to, life: life})
		m.sentCost += len(e.Payload) + commandCost
	}
	if via == nil {
		m.keep(now, nil, *e)
	} else {
		m.sendOn(now, via, msg, ev.Unreliable)
	}
	return nil
}

func (m *Member) roomMillis(now time.Duration) uint64 {
	return uint64(max(m.RoomTime(now), 0).Milliseconds())
}

func (m *Member) lifeOf(id wire.EntityID) wire.Epoch {
	zone, placed := id.Placed()
	if z, _ := m.ledger.Zone(zone); placed {
		return z.Epoch
	}
	return 0
}

func (m *Member) sentCommand(number uint64) (*keptCommand, bool) {
	i := sort.Search(m.sent.Len(), func(i int) bool { return m.sent.At(i).Number >= number })
	if i == m.sent.Len() || m.sent.At(i).Number != number {
		return nil, false
	}
	return m.sent.At(i), true
}

func (m *Member) forgetCommands(now time.Duration) {
	for m.sent.Len() > 0 && (now-m.sent.At(0).at > recallFor || m.sentCost > 2*link.MaxQueued) {
		old := m.sent.Pop()
		if m.sentCost -= len(old.Payload) + commandCost; m.lastTo[old.Entity] == old.Number {
			delete(m.lastTo, old.Entity)
		}
	}
}

// resend sends a command that has been returned by way of the server.
func (m *Member) resend(now time.Duration, number uint64) {
	if c, ok := m.sentCommand(number); ok && (!c.Again || c.life == m.lifeOf(c.Entity) && !m.saidFarewell) {
		// Waiting starts afresh with each owner, so the sender ends it if the one before is not circulating too.
		if before, ok := m.sentCommand(c.After); now-c.at >= gapFor && (!ok || now-before.resentAt >= gapFor) {
			c.After = 0
		}
		c.to, c.resentAt = 0, now
		m.sendOn(now, m.server, c.Marshal(), false)
	} else {
		m.Drops[wire.DropStale]++
	}
}

// resendToHeirs sends again what went, or may have gone, to members who
// have left. It may have run, in which case the heir's record says so.
func (m *Member) resendToHeirs(now time.Duration) {
	for i := 0; i < m.sent.Len() && len(m.leavers) > 0; i++ {
		if c := m.sent.At(i); slices.Contains(m.leavers, c.to) || c.to == 0 && !c.Again && now-c.at < gapFor {
			c.Again = true
			m.resend(now, c.Number)
		}
	}
	m.leavers = nil
}

func (m *Member) keep(now time.Duration, from *remote, e wire.Event) {
	m.waiting = append(m.waiting, keptCommand{Event: e, at: now, from: from})
	m.waitingCost += len(e.Payload) + commandCost
}

// runWaiting goes over the commands that wait here until no more can run.
func (m *Member) runWaiting(now time.Duration, out []Delivery) []Delivery {
	m.orderWaiting()
	m.held = nil
	for again := len(m.waiting) > 0; again; {
		ran := len(out)
		m.held = nil
		m.waiting = slices.DeleteFunc(m.waiting, func(c keptCommand) (done bool) {
			if out, done = m.runCommand(now, &c, out); done {
				m.waitingCost -= len(c.Payload) + commandCost
			}
			return done
		})
		again = len(out) > ran && len(m.waiting) > 0
	}
	if len(m.waiting) == 0 {
		m.waiting = nil
	}
	return out
}

// orderWaiting puts each sender's commands in order, and lets none give up
// waiting before an earlier one to the same entity does.
func (m *Member) orderWaiting() {
	if len(m.waiting) < 2 {
		return
	}
	slices.SortStableFunc(m.waiting, func(a, b keptCommand) int { return cmp.Compare(a.Number, b.Number) })
	since := map[chain]time.Duration{}
	for i := len(m.waiting) - 1; i >= 0; i-- {
		c := &m.waiting[i]
		if later, ok := since[chain{c.From, c.Entity}]; ok {
			c.at = min(c.at, later)
		}
		since[chain{c.From, c.Entity}] = c.at
	}
}

// runCommand delivers a command, returns it or drops it, or reports that it must wait.
func (m *Member) runCommand(now time.Duration, c *keptCommand, out []Delivery) (_ []Delivery, done bool) {
	st, ev, waited := m.here, m.Schema.Events[c.Type], now-c.at
	e := st.entities[c.Entity]
	_, buried := st.buried[c.Entity]
	_, placed := c.Entity.Placed()
	switch {
	case m.leaving && c.From == m.id && c.from == m.server:
		m.Drops[wire.DropGone]++ // the server knows no other owner, and would send it back for as long as the leave lasts
		return out, true
	case m.leaving:
	case e != nil && e.Own != nil && !e.Own.Yielded:
		if e.Own.Ran == nil {
			e.Own.Ran = ownership.Ran{}
		}
		last, known := e.Own.Ran[c.From]
		since, lost := e.Own.Ran[begun]
		// Only for a moment after a loss can a command name one that went with that owner.
		justLost := lost && !known && m.roomMillis(now) < since+uint64((gapFor+time.Second).Milliseconds())
		// There is no knowing what ran before the loss, and running twice is the worse mistake.
		if c.Again && (c.Number <= last || !known && c.Sent < since) {
			return out, true
		}
		key := chain{c.From, c.Entity}
		if first, ok := m.held[key]; ok && first < c.Number {
			return out, false
		}
		if last < c.After && waited < gapFor && (!justLost || waited < gapFor/8) {
			if m.held == nil {
				m.held = map[chain]uint64{}
			}
			m.held[key] = c.Number
			return out, false
		}
		for i := 0; c.Again && i < len(m.waiting); i++ {
			if twin := &m.waiting[i]; twin.From == c.From && twin.Number == c.Number {
				twin.Again = true
			}
		}
		m.change(now, e.Own) // the record is part of it now
		e.Own.Ran[c.From] = max(last, c.Number)
		return append(out, Delivery{Event: ev, From: c.From, Entity: c.Entity, Payload: c.Payload, CatchingUp: c.from != nil && c.from.behind}), true
	case e != nil && e.Own != nil && m.next == nil, m.next != nil && c.Zone == m.next.zone && !m.next.served:
		return out, false
	case e == nil && (buried && st.isBuried(c.Entity, c.Term) || c.from == m.server && c.Term == wire.Term{} && !placed):
		m.Drops[wire.DropGone]++
		return out, true
	case c.Zone == m.latest().zone && (e == nil && (placed || c.Term.Turn > 0) || e != nil && e.title.Before(c.Term)):
		// Its deed has yet to come, or the game has yet to place it.
		if waited < deedFor {
			return out, false
		}
		if c.from == m.server {
			m.Drops[wire.DropGone]++
			return out, true
		}
	}
	m.giveBack(now, c)
	return out, true
}

func (m *Member) giveBack(now time.Duration, c *keptCommand) {
	via := m.server
	if m.settings.Mode == wire.Mesh {
		via = m.remote(c.From)
	}
	switch {
	case c.Number == 0 || via == nil && c.From != m.id:
		m.Drops[wire.DropGone]++
	case c.From == m.id:
		m.resend(now, c.Number)
	default:
		back := wire.Event{Type: c.Type, From: m.id, Audience: wire.Returned, To: []wire.MemberID{c.From}, Command: wire.Command{Number: c.Number}}
		via.SendEvent(now, m.id, back.Marshal(), false)
		m.unpushed = true
	}
}
