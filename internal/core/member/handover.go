package member

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// This file starts handovers: to the nearest member, and to one who holds an entity.

// maxYielding bytes of yields may be on their way. Beyond that, entities wait for the next round.
const maxYielding = link.MaxQueued / 2

func (z *zone) readRulings(batch []byte) error {
	zone, rulings, err := ownership.Parse(batch, z.seat.schema)
	if st := z.latest(); st != nil && zone == st.zone {
		for _, r := range rulings {
			if !st.overtaken(r) {
				st.rulings.Add(r)
			}
		}
	}
	return err
}

// readNote takes a note from the server, and reports whether it was for the zone alone.
func (z *zone) readNote(n wire.Note) bool {
	switch st := z.latest(); {
	case n.Verb == wire.Ready && n.Number == uint64(st.epoch):
		st.ready = &n
	case n.Verb == wire.Looking && st.views != nil && z.ledger.Member(n.Member) != nil:
		st.views[n.Member] = replica.ParseView([]byte(n.Text))
	case n.Verb == wire.Full && n.Number < uint64(len(z.seat.schema.Kinds)):
		z.full[int(n.Number)] = n.Text
	}
	return n.Verb == wire.Ready || n.Verb == wire.Looking || n.Verb == wire.Full
}

// endFrame yields what has been asked for, now that its commands have run, and in each round what another member is nearer to.
func (z *zone) endFrame(now time.Duration) {
	z.framed = true
	if z.entering {
		z.arrive(now)
	}
	if len(z.here.unsent) > 0 && z.next == nil && ownership.Due(z.seat.settings, z.askedIn, z.sampler.tick) {
		z.askedIn = z.sampler.tick
		z.askAboutUnsent()
	}
	if z.session.offline || z.next != nil || z.seat.leaving {
		return
	}
	z.titles.YieldAsked(now)
	z.askForViews()
	if ownership.Due(z.seat.settings, z.reviewed, z.sampler.tick) {
		z.reviewed = z.sampler.tick
		if !z.titles.Overdue(now) {
			z.yieldToNearest(now)
		}
		if !z.recovering {
			z.titles.Query(now)
		}
	}
	z.titles.Flush()
}

// askForViews is for the owner of a hub's level, whose entities the server has not heard of and so cannot give to the nearest.
func (z *zone) askForViews() {
	st := z.here
	if st.views == nil && st.placedNearest && z.seat.shape.serverHasViews() && z.titles.Mine(ownership.Level) {
		st.views = map[wire.MemberID]replica.View{}
		z.requests.insist(wire.Note{Verb: wire.Watch})
		z.links.unpushed = true
	}
}

// yieldToNearest looks after what the server cannot: every entity in a mesh, and in a hub the level.
func (z *zone) yieldToNearest(now time.Duration) {
	st, me, onlyLevel := z.here, z.seat.id, z.seat.shape.serverHasViews()
	if onlyLevel && st.views == nil || !slices.ContainsFunc(z.seat.schema.Kinds, goesToNearest) || z.links.server.Link.Queued(link.Control) > maxYielding {
		return
	}
	z.crowd.Reset(0)
	add := func(id wire.MemberID, view replica.View) {
		if who := z.ledger.Member(id); who != nil && who.Zone == st.zone {
			rect, looks := view.Rect()
			z.crowd.Add(ownership.Candidate{ID: id, Active: who.Active() || id == me, View: rect, Looks: looks})
		}
	}
	add(me, z.links.view)
	for id, view := range st.views {
		add(id, view)
	}
	for _, r := range z.links.peers() {
		if r.here == r.member.Epoch {
			add(r.id, r.View())
		}
	}
	heir := func(e *Entity) wire.MemberID {
		o := e.own
		if o == nil || o.Yielded || !goesToNearest(e.Kind) || onlyLevel && !e.asPlaced() || z.titles.Holds(e.ID) {
			return me
		}
		x, y, _ := e.Kind.Locate(o.Value.Motion.Codes)
		return z.crowd.Choose(ownership.Subject{Control: schema.Nearest, X: x, Y: y, Located: o.Following == nil && o.Audience == nil}, me, 0)
	}
	for _, e := range st.where(func(e *Entity) bool { return heir(e) != me }) {
		z.titles.Yield(now, e.ID, heir(e))
	}
}

func goesToNearest(k *schema.Kind) bool { return k.Control == schema.Nearest && k.Positioned }

// hold asks for an entity. The answer is a note with the number.
func (z *zone) hold(now time.Duration, e *Entity, number uint64) error {
	if z.isMasters(e) {
		return wire.Errorf(wire.ErrRefused, "cannot hold %s %d: it belongs to the zone's trusted master", e.Kind.Name, e.ID)
	}
	if o := e.own; o != nil && !o.Yielded {
		z.change(now, o)
	}
	err := z.requests.send(wire.Note{Verb: wire.Hold, Entity: e.ID, Number: number})
	if err == nil {
		z.titles.Hold(e.ID)
		z.unanswered[number] = e.ID
	}
	return err
}

// takeAnswers reads the answers to holds among the notes that the game is about to be given.
func (z *zone) takeAnswers() {
	for _, n := range z.news.notes {
		if n.Verb < wire.Held || n.Verb > wire.HoldGone {
			continue
		}
		delete(z.unanswered, n.Number)
		if n.Verb == wire.Held {
			z.titles.Held(n.Entity)
		} else if !z.asksToHold(n.Entity) {
			z.titles.Release(n.Entity)
		}
	}
}

func (z *zone) asksToHold(id wire.EntityID) bool {
	for _, other := range z.unanswered {
		if other == id {
			return true
		}
	}
	return false
}

// repeatHolds tells a restarted server what this member holds, and asks again for what had no answer.
func (z *zone) repeatHolds() {
	for _, id := range z.titles.Holding() {
		z.requests.insist(wire.Note{Verb: wire.Hold, Entity: id})
	}
	for _, number := range slices.Sorted(maps.Keys(z.unanswered)) {
		id := z.unanswered[number]
		z.requests.insist(wire.Note{Verb: wire.Hold, Entity: id, Number: number})
		if !z.titles.Holds(id) {
			z.requests.insist(wire.Note{Verb: wire.Release, Entity: id})
		}
	}
}
