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
	// keepFor is how long a sender that hears the server keeps a command, in case it is returned or the server restarts.
	keepFor = 30 * time.Second
	// A command waits gapFor for the one before it, which a lost owner may have
	// taken with it, and grantFor for this member to become its entity's owner.
	gapFor   = 3 * time.Second
	grantFor = 5 * time.Second

	// commandCost is added to a payload's length, for the memory that holds its command.
	commandCost = 128
)

type keptCommand struct {
	wire.Event
	at, resentAt time.Duration
	// hurried says that it waits here no longer than a later command that came before it.
	hurried bool
	// life is its zone's epoch, if its entity is placed: a zone that empties forgets what has run.
	life wire.Epoch
	from *remote       // nil for this member's own
	to   wire.MemberID // its entity's owner when it was last sent, if that was known
	// routed says that it last left by way of the server, which may have chosen any owner.
	routed bool
	// place is its number in the event stream of the link on which it was first sent.
	place uint64
	// doubted says that the member to whom it went was lost, and may have run it unknown to any heir.
	doubted bool
}

// commands holds the commands that this member has sent, and those that wait here.
type commands struct {
	seat   *seat
	clock  *roomClock
	ledger *ledgerCopy
	links  *links
	zone   *zone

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

// send sends an event to an entity's owner.
func (cs *commands) send(now time.Duration, ev *schema.Event, e *wire.Event) error {
	via := cs.links.server
	var to wire.MemberID
	switch target := cs.zone.here.entities[e.Entity]; {
	case target == nil:
	case target.own != nil:
		via, to = nil, cs.seat.id
	default:
		to, e.Term = cs.zone.titleOf(target)
		via = cmp.Or(cs.links.peer(to), via)
	}
	life := cs.lifeOf(e.Entity)
	if !ev.Unreliable {
		if via == nil && cs.waitingCost+len(e.Payload) > link.MaxQueued || via != nil && !via.Link.Fits(link.Events, len(e.Payload)+commandCost) {
			return errBacklog(ev)
		}
		cs.forgetCommands()
		cs.lastNumber++
		if last, ok := cs.sentCommand(cs.lastTo[e.Entity]); ok && last.life == life {
			e.After, e.InOrder = last.Number, now-max(last.at, last.resentAt) < gapFor
		}
		e.Number, e.Sent, cs.lastTo[e.Entity] = cs.lastNumber, cs.clock.millis(now), cs.lastNumber
	}
	msg := e.Marshal()
	e.Payload = msg[len(msg)-len(e.Payload):]
	if !ev.Unreliable {
		cs.sent.Push(keptCommand{Event: *e, at: now, to: to, routed: via == cs.links.server, life: life})
		cs.sentCost += len(e.Payload) + commandCost
	}
	if via == nil {
		cs.keep(now, nil, *e)
	} else {
		cs.links.sendEvent(now, via, msg, ev.Unreliable)
		if c, ok := cs.sentCommand(e.Number); ok {
			c.place = via.Link.Sent(link.Events)
		}
	}
	if via == cs.links.server && !ev.Unreliable {
		cs.sayRouted(now, e.Number)
	}
	return nil
}

// sayRouted tells the peers in the zone of a command that goes through the server. Whichever gets it
// then knows when it has had the changes that this member made first, which come to it another way.
func (cs *commands) sayRouted(now time.Duration, number uint64) {
	for _, r := range cs.links.peers() {
		if r.together {
			r.SendEvent(now, cs.seat.id, wire.Numbered(wire.MsgRouted, number), false)
		}
	}
}

// awaitsSender reports whether a command has come before what its sender did earlier: through the
// server ahead of the sender's word of it, or from a sender who has yet to hear that this member has moved.
func (cs *commands) awaitsSender(now time.Duration, c *keptCommand) bool {
	r := cs.links.peer(c.From)
	if r == nil || !r.together || !cs.links.present(r) || now-c.at >= gapFor {
		return false
	}
	return r.served != cs.zone.here.epoch || r.heldBack || !c.from.isPeer() && r.routed < c.Number
}

func (cs *commands) lifeOf(id wire.EntityID) wire.Epoch {
	zone, placed := id.Placed()
	if z, _ := cs.ledger.Zone(zone); placed {
		return z.Epoch
	}
	return 0
}

func (cs *commands) sentCommand(number uint64) (*keptCommand, bool) {
	i := sort.Search(cs.sent.Len(), func(i int) bool { return cs.sent.At(i).Number >= number })
	if i == cs.sent.Len() || cs.sent.At(i).Number != number {
		return nil, false
	}
	return cs.sent.At(i), true
}

func (cs *commands) forgetCommands() {
	for cs.sent.Len() > 0 && (cs.links.serverHadFor(cs.sent.At(0).at) > keepFor || cs.sentCost > 2*link.MaxQueued) {
		old := cs.sent.Pop()
		if cs.sentCost -= len(old.Payload) + commandCost; cs.lastTo[old.Entity] == old.Number {
			delete(cs.lastTo, old.Entity)
		}
	}
}

// takeReturned takes another's word that a command did not run. In a trusted room the server has vouched for it as to one entity.
func (cs *commands) takeReturned(now time.Duration, back wire.Command) {
	if c, ok := cs.sentCommand(back.Number); ok && cs.zone.ledger.Trusted() && c.Entity != back.Entity {
		cs.seat.drops[wire.DropStale]++
		return
	}
	cs.resend(now, back.Number)
}

// resend sends a command that has been returned by way of the server.
func (cs *commands) resend(now time.Duration, number uint64) {
	c, ok := cs.sentCommand(number)
	if !ok || c.Again && cs.seat.saidFarewell {
		cs.seat.drops[wire.DropStale]++
		return
	}
	if c.Again {
		c.Epoch = c.life
	}
	// Waiting starts afresh with each owner, so the sender ends it if the one before is not circulating too.
	if before, ok := cs.sentCommand(c.After); now-c.at >= gapFor && (!ok || now-before.resentAt >= gapFor) {
		c.InOrder = false
	}
	c.to, c.routed, c.resentAt = 0, true, now
	if e := cs.zone.here.entities[c.Entity]; e != nil {
		c.to, _ = cs.zone.titleOf(e)
	}
	cs.links.sendEvent(now, cs.links.server, c.Marshal(), false)
	cs.sayRouted(now, c.Number)
}

// resendToHeirs sends again what went, or may have gone, to members who
// have left. It may have run, in which case the heir's record says so.
func (cs *commands) resendToHeirs(now time.Duration) {
	for i := 0; i < cs.sent.Len() && len(cs.leavers) > 0; i++ {
		if c := cs.sent.At(i); slices.Contains(cs.leavers, c.to) || c.routed && now-max(c.at, c.resentAt) < gapFor {
			c.Again = true
			cs.resend(now, c.Number)
		}
	}
	cs.leavers = nil
}

func (cs *commands) keep(now time.Duration, from *remote, e wire.Event) {
	cs.waiting = append(cs.waiting, keptCommand{Event: e, at: now, from: from})
	cs.waitingCost += len(e.Payload) + commandCost
}

// runWaiting goes over the commands that wait here until no more can run.
func (cs *commands) runWaiting(now time.Duration, out []Delivery) []Delivery {
	cs.orderWaiting()
	cs.held = nil
	for again := len(cs.waiting) > 0; again; {
		ran := len(out)
		cs.held = nil
		cs.waiting = slices.DeleteFunc(cs.waiting, func(c keptCommand) (done bool) {
			if out, done = cs.runCommand(now, &c, out); done {
				cs.waitingCost -= len(c.Payload) + commandCost
			}
			return done
		})
		again = len(out) > ran && len(cs.waiting) > 0
	}
	if len(cs.waiting) == 0 {
		cs.waiting = nil
	}
	return out
}

// orderWaiting puts each sender's commands in order, and lets none give up
// waiting before an earlier one to the same entity does.
func (cs *commands) orderWaiting() {
	if len(cs.waiting) < 2 {
		return
	}
	slices.SortStableFunc(cs.waiting, func(a, b keptCommand) int { return cmp.Compare(a.Number, b.Number) })
	since := map[chain]time.Duration{}
	for i := len(cs.waiting) - 1; i >= 0; i-- {
		c := &cs.waiting[i]
		if later, ok := since[chain{c.From, c.Entity}]; ok && later < c.at {
			c.at, c.hurried = later, true
		}
		since[chain{c.From, c.Entity}] = c.at
	}
}

// runCommand delivers a command, returns it or drops it, or reports that it must wait.
func (cs *commands) runCommand(now time.Duration, c *keptCommand, out []Delivery) (_ []Delivery, done bool) {
	z, e := cs.zone, cs.zone.here.entities[c.Entity]
	routed, owned := c.from != nil && !c.from.isPeer(), e != nil && e.own != nil
	gone := false
	switch {
	case cs.seat.leaving:
		gone = routed && c.From == cs.seat.id // the server knows no other owner, and would send it back for as long as the leave lasts
	case owned && routed && z.titles.TakenBack(e.ID):
		return out, false // it will be repeated, perhaps to an heir whose record lacks it
	case owned && !e.own.Yielded && cs.isAhead(c, e): // this member was lost, and the grant will undo all that it does first
		if now-c.at < grantFor {
			return out, false
		}
	case owned && !e.own.Yielded && routed && cs.mayBeOvertaken(c, e):
	case owned && !e.own.Yielded:
		return cs.runAsOwner(now, c, e.own, out)
	case owned && z.next == nil, z.next != nil && c.Zone == z.next.zone:
		return out, false // until it is known who is next, or the game is there
	case e == nil && z.titles.Ended(c.Entity, c.Term):
		gone = true
	case cs.mayInherit(c, e):
		if now-c.at < grantFor {
			return out, false
		}
		gone = routed && !c.hurried
	default:
		gone = e == nil && routed && c.Term == wire.Term{} && !z.titles.HandedIn(c.Entity) // the server took this member for its spawner
	}
	if gone {
		cs.seat.drops[wire.DropGone]++
	} else {
		cs.giveBack(now, c)
	}
	return out, true
}

// mayBeOvertaken reports whether a command has been on its way while another member had its entity, and may have run there as a
// repeat. The record lacks that if that member was lost or the sender has left, and only the sender knows whether there was one.
func (cs *commands) mayBeOvertaken(c *keptCommand, e *Entity) bool {
	forgotten := e.own.Ran == nil || e.own.Ran.Last(ownership.Begun) != 0 || cs.ledger.Member(c.From) == nil
	return forgotten && !c.Again && c.Number != 0 && c.Term.Handovers+1 < e.term.Handovers
}

// isAhead reports whether a command is for a term of a shared entity that this member has yet to hear of.
func (cs *commands) isAhead(c *keptCommand, e *Entity) bool {
	_, term := cs.zone.titleOf(e)
	return e.shared() && term.Before(c.Term)
}

// mayInherit reports whether a command may be for this member after all: its grant has yet to come, or the game has yet to place the entity.
func (cs *commands) mayInherit(c *keptCommand, e *Entity) bool {
	if e == nil {
		return c.Zone == cs.zone.here.zone && cs.zone.next == nil && (c.Entity.IsPlaced() || c.Term.Handovers > 0)
	}
	owner, term := cs.zone.titleOf(e)
	return cs.zone.next == nil && (term.Before(c.Term) || owner == cs.seat.id)
}

// runAsOwner delivers a command unless it has run already, or must wait for an earlier one.
func (cs *commands) runAsOwner(now time.Duration, c *keptCommand, o *Owned, out []Delivery) (_ []Delivery, done bool) {
	if o.Ran == nil {
		o.Ran = cs.zone.firstRecord(o)
	}
	// There is no knowing what ran before a loss, for a sender who has left or before the zone emptied, and running twice is the worse mistake.
	begun, reliable := o.Ran.Last(ownership.Begun), c.Number != 0
	if reliable && o.Ran.Has(c.From, c.Number) || c.Again && (c.Sent < begun || cs.ledger.Member(c.From) == nil || c.Epoch < cs.lifeOf(c.Entity)) {
		return out, true
	}
	// Only for a moment after a loss can a command name one that went with that owner.
	patience, key := gapFor, chain{c.From, c.Entity}
	if begun != 0 && o.Ran.Last(c.From) == 0 && cs.clock.millis(now) < begun+uint64((gapFor+time.Second).Milliseconds()) {
		patience = gapFor / 8
	}
	if first, ok := cs.held[key]; ok && first < c.Number {
		return out, false
	}
	if c.InOrder && !o.Ran.Has(c.From, c.After) && now-c.at < patience || cs.awaitsSender(now, c) {
		if cs.held == nil {
			cs.held = map[chain]uint64{}
		}
		cs.held[key] = c.Number
		return out, false
	}
	cs.zone.change(now, o) // the record is part of it now
	if reliable {
		o.Ran.Add(c.From, c.Number, c.After)
	}
	if reliable && c.from != nil && cs.zone.titles.TakenBack(c.Entity) {
		c.from.Link.Send(link.Control, wire.Note{Verb: wire.Ran, Number: c.Number}.Marshal())
		c.from.lastRan = c.from.Link.Sent(link.Control)
	}
	ev := cs.seat.schema.Events[c.Type]
	return append(out, Delivery{Event: ev, From: c.From, Entity: c.Entity, At: c.At, Request: c.Request, Payload: c.Payload, CatchingUp: c.from != nil && c.from.behind}), true
}

func (cs *commands) giveBack(now time.Duration, c *keptCommand) {
	switch via := cs.links.toward(c.From); {
	case c.Number == 0 || via == nil && c.From != cs.seat.id:
		cs.seat.drops[wire.DropGone]++
	case c.From == cs.seat.id:
		cs.resend(now, c.Number)
	default:
		back := wire.Event{Type: c.Type, From: cs.seat.id, Audience: wire.Returned, To: []wire.MemberID{c.From}, Command: wire.Command{Number: c.Number}}
		if cs.zone.ledger.Trusted() { // so that the server can tell whether this member may have had it
			back.Entity = c.Entity
		}
		via.SendEvent(now, cs.seat.id, back.Marshal(), false)
		cs.links.unpushed = true
	}
}

// repeat sends a restarted server the commands that the last one may still have
// held, but for those among the unsent events. An entity's record says which have run.
func (cs *commands) repeat(now time.Duration, unsent [][]byte) {
	fresh := map[uint64]bool{}
	for _, msg := range unsent {
		if e, err := wire.ParseEvent(msg); err == nil && e.Audience == wire.Owner {
			fresh[e.Number] = true
		}
	}
	for i := range cs.sent.Len() {
		c := cs.sent.At(i)
		if c.routed && !fresh[c.Number] {
			c.Again = true
			cs.resend(now, c.Number)
		}
	}
}

// ran takes a peer's word that it has run a command on an entity that it had taken back. An heir's record
// may lack that, so it must never be repeated.
func (cs *commands) ran(by wire.MemberID, number uint64) {
	if c, ok := cs.sentCommand(number); ok && c.to == by {
		c.to = 0
	}
}

// holderLeft notes that what was sent to a member may have to be sent again. An heir's record lacks what that member
// ran while it was lost, and running twice is the worse mistake. So what it has had for long, or had then, is left alone.
func (cs *commands) holderLeft(id wire.MemberID) {
	r := cs.links.peer(id)
	for i := range cs.sent.Len() {
		c := cs.sent.At(i)
		mayHave := c.routed || r != nil && r.Link.Delivered(link.Events) >= c.place
		if c.to == id && mayHave && (c.doubted || cs.links.serverHadFor(max(c.at, c.resentAt)) > gapFor+grantFor) {
			c.to = 0
		}
	}
	if cs.sent.Len() > 0 {
		cs.leavers = append(cs.leavers, id)
	}
}

// holderReturned follows the news that a lost member is back.
func (cs *commands) holderReturned(id wire.MemberID) {
	for i := range cs.sent.Len() {
		if c := cs.sent.At(i); c.to == id {
			c.doubted = true
		}
	}
}

// take runs a command that has come, or keeps it until it can run. It takes none while too many wait.
func (cs *commands) take(now time.Duration, from *remote, e wire.Event, out []Delivery) (_ []Delivery, taken bool) {
	if cs.waitingCost > link.MaxQueued {
		return out, false
	}
	out, done := cs.runCommand(now, &keptCommand{Event: e, at: now, from: from}, out)
	if !done {
		cs.keep(now, from, e)
	}
	return out, true
}
