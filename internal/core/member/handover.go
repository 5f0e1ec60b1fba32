package member

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// maxYielding bytes of yields may be on their way. The rest are tried again in the next batch.
const maxYielding = link.MaxQueued / 2

func (z *zone) readDeeds(msg []byte) error {
	zone, deeds, err := ownership.Parse(msg, z.seat.schema)
	st := z.latest()
	if err != nil || st == nil || zone != st.zone {
		return err
	}
	for _, d := range deeds {
		old, waiting := st.deeds[d.ID]
		if msg[0] == wire.MsgDeeds {
			delete(st.unconfirmed, d.ID)
		}
		switch {
		case msg[0] == wire.MsgAsk:
			st.asks[d.ID] = d
			continue
		case waiting && d.Before(old.Term):
			continue
		case waiting && d.Term == old.Term && d.Estate == nil:
			d.Estate = old.Estate
		}
		st.deeds[d.ID], st.arrived = d, append(st.arrived, d.ID)
	}
	if len(st.arrived) > 2*len(st.deeds)+1024 {
		st.arrived = slices.Sorted(maps.Keys(st.deeds))
	}
	return nil
}

func (z *zone) takeDeeds(now time.Duration) {
	st := z.here
	for _, id := range st.arrived {
		d, ok := st.deeds[id]
		if !ok {
			continue
		}
		delete(st.deeds, id)
		e := st.entities[id]
		if d.Gone && e != nil && e.shared() && d.Before(e.basis) {
			st.bury(now, id, d.Term) // by a lost owner, and the server has yet to hear from the heir
			continue
		}
		if _, old := st.unconfirmed[id]; e != nil && !old && !z.seat.shape.oneSource() {
			e.run = z.seat.run
		}
		switch {
		case d.Gone && e != nil && !e.shared() && z.streams(e): // its owner will say so, with its last state
		case d.Gone && e != nil:
			z.news.touch(now, e, true)
			z.end(now, e, d.Term)
		case d.Gone:
			st.bury(now, id, d.Term)
		case d.Owner == 0 && e != nil:
			if e.void = d.Term; e.title == d.Term {
				z.unchange(now, e)
			}
		case d.Owner == 0 || st.isBuried(id, d.Term) || e != nil && d.Before(e.title):
		case d.Estate != nil && d.Owner == z.seat.id:
			z.inherit(now, e, d)
		case e == nil:
			st.deeds[id] = d // its spawn is on its way
		case e.own != nil && d.Term == e.basis:
			e.own.held = d.Held
		default:
			z.entitle(now, e, d)
		}
	}
	st.arrived = nil
}

// entitle takes the news that another member owns an entity.
func (z *zone) entitle(now time.Duration, e *Entity, d ownership.Deed) {
	z.disown(e)
	// An owner who yielded has its last sample on the way. What a lost one still writes is stale.
	if e.title, e.owner = d.Term, d.Owner; e.replica != nil && e.source != z.links.server && e.basis.Before(d.Term) && !e.source.member.Active() {
		e.replica = nil
	}
	z.news.touch(now, e, z.links.server.behind)
}

// inherit makes an entity this member's. After a lost owner it keeps the motion
// that it has seen, if that is newer than the server's.
func (z *zone) inherit(now time.Duration, e *Entity, d ownership.Deed) {
	estate := d.Estate
	if e != nil && e.Kind != estate.Kind {
		z.news.touch(now, e, true)
		z.end(now, e, wire.Term{})
		e = nil
	}
	if e == nil {
		e = &Entity{ID: d.ID, Kind: estate.Kind, owner: z.seat.id}
		z.here.put(e)
	}
	// A stored estate may be terms behind this member's values, or terms ahead of them.
	current := func(term wire.Term, tick wire.Tick) bool {
		return term.Turn+1 == d.Turn || estate.Old && (term.Turn >= d.Turn || tick > estate.Mark.Tick)
	}
	if o := e.own; o != nil && !e.asPlaced() && current(e.basis, 0) {
		z.sampler.withdraw(o) // nobody has had it in between
	} else {
		o = &Owned{entity: e, Value: estate.Value, Following: estate.Following, Ran: estate.Ran}
		o.jumps, o.sampled = estate.Mark.Jumps, estate.Mark.Tick
		if r := e.replica; r != nil && o.Ran == nil {
			if sample, _ := r.Newest(); current(r.Term, sample.Tick) {
				o.takeNewer(r, estate.Old)
			}
		}
		if o.Ran == nil {
			o.Ran = ownership.Ran{begun: z.clock.millis(now)}
		}
		o.Value.Pose = make([]float64, e.Kind.PoseSize)
		e.Kind.Expand(o.Value.Motion.Codes, o.Value.Pose)
		z.disown(e)
		e.own = o
	}
	e.replica, e.title, e.owner = nil, d.Term, z.seat.id
	e.own.Yielded, e.own.yieldedAt, e.own.held = false, 0, d.Held
	z.publishOwn(now, e, d.Term)
	z.news.touch(now, e, z.links.server.behind)
	z.links.unpushed = true
}

// takeNewer takes a replica's motion if that is newer, and its state if told to.
func (o *Owned) takeNewer(r *replica.Replica, state bool) {
	if state {
		o.Value.State.CopyFrom(r.State)
		o.Following = r.Following
	}
	if sample, motion := r.Newest(); sample.Tick > o.sampled && !sample.Refused {
		o.Value.Motion.CopyFrom(motion)
		o.sampled, o.jumps = sample.Tick, sample.Jumps
	}
}

// disown ends this member's ownership, if it has any.
func (z *zone) disown(e *Entity) {
	if e.own != nil {
		z.sampler.withdraw(e.own)
		e.own, e.speed = nil, nil
	}
}

// hold asks for an entity. The answer is a note with the number.
func (z *zone) hold(now time.Duration, e *Entity, number uint64) error {
	if o := e.own; o != nil && !o.Yielded {
		z.change(now, o)
		o.held = true
	}
	z.here.holds[e.ID] = true
	err := z.requests.send(wire.Note{Verb: wire.Hold, Entity: e.ID, Number: number})
	if err == nil {
		z.unanswered[number] = e.ID
	}
	return err
}

// release notes that the game has given up a hold.
func (z *zone) release(id wire.EntityID) {
	if z.here.holds[id] {
		z.here.holds[id] = false
	}
}

// readNote takes what the server says about the zone, and reports whether the game has no need of it.
func (z *zone) readNote(now time.Duration, n wire.Note) (taken bool) {
	switch st := z.latest(); {
	case n.Verb == wire.Abdicated:
		if uint64(st.zone) == n.Number && n.Member == st.keeper.Master {
			st.keptUntil = now
		}
	case n.Verb == wire.Keeping:
		st.keeper = ledger.Zone{Master: n.Member, Since: wire.Epoch(n.Number)}
	case n.Verb == wire.Looking:
		z.look(n)
	case n.Verb == wire.Full && n.Number < uint64(len(z.seat.schema.Kinds)):
		z.full[int(n.Number)] = n.Text
	case n.Verb >= wire.Held && n.Verb <= wire.HoldGone:
		delete(z.unanswered, n.Number)
		return false
	default:
		return false
	}
	return true
}

func (z *zone) look(n wire.Note) {
	if st := z.latest(); z.ledger.Member(n.Member) != nil {
		st.views[n.Member] = replica.ParseView([]byte(n.Text))
	}
}

// endFrame follows the game's handlers: it yields what has been asked for, now
// that its commands have run, and what another member is nearer to.
func (z *zone) endFrame(now time.Duration) {
	if z.framed = true; z.entering {
		z.arrive()
	}
	if z.session.offline || z.next != nil || z.seat.leaving {
		return
	}
	st := z.here
	var yields []ownership.Deed
	if len(st.asks) > 0 {
		for _, id := range slices.Sorted(maps.Keys(st.asks)) {
			ask := st.asks[id]
			if e := st.entities[id]; e != nil && e.own != nil && !e.own.Yielded && (ask.Term == e.basis || ask.Term == wire.Term{} && e.basis.Turn == 0) {
				yields = append(yields, z.yield(now, e, ask.Owner))
			}
		}
		clear(st.asks)
	}
	if ownership.Due(z.seat.settings, z.reviewed, z.sampler.tick) {
		z.reviewed = z.sampler.tick
		yields = z.yieldToNearest(now, yields)
	}
	z.sendYields(yields)
}

// yieldToNearest looks after what the server cannot: every entity in a mesh,
// and in a hub the placed ones that it has not heard of.
func (z *zone) yieldToNearest(now time.Duration, yields []ownership.Deed) []ownership.Deed {
	st, mesh := z.here, !z.seat.shape.serverHasViews()
	if !mesh && (!st.placedNearest || st.master.Master != z.seat.id) || !slices.ContainsFunc(z.seat.schema.Kinds, isNearest) {
		return yields
	}
	z.crowd.Reset()
	add := func(id wire.MemberID, view replica.View) {
		if who := z.ledger.Member(id); who != nil && who.Zone == st.zone && who.Active() {
			if rect, ok := view.Rect(); ok {
				z.crowd.Add(id, rect)
			}
		}
	}
	add(z.seat.id, z.links.view)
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
		if o == nil || o.Yielded || o.held || o.Following != nil || !isNearest(e.Kind) || !mesh && !e.asPlaced() {
			return z.seat.id
		}
		x, y, _ := e.Kind.Locate(o.Value.Motion.Codes)
		return z.crowd.Nearest(x, y, z.seat.id)
	}
	for _, e := range st.where(func(e *Entity) bool { return heir(e) != z.seat.id }) {
		if z.links.server.Link.Queued(link.Control) < maxYielding {
			yields = append(yields, z.yield(now, e, heir(e)))
		}
	}
	return yields
}

func isNearest(k *schema.Kind) bool { return k.Control == schema.Nearest && k.Positioned }

// yieldAll gives up the zone's shared entities, before leaving it. The ledger passes on those that never changed.
func (z *zone) yieldAll(now time.Duration) {
	var yields []ownership.Deed
	for _, e := range z.here.where(func(e *Entity) bool { return e.own != nil && !e.own.Yielded && e.shared() }) {
		if e.asPlaced() {
			e.own.Yielded = true
			z.news.touch(now, e, true)
		} else {
			yields = append(yields, z.yield(now, e, 0))
		}
	}
	z.sendYields(yields)
	if st := z.here; z.next != nil && st.keeper.Master == z.seat.id && !st.abdicated {
		st.abdicated = z.requests.send(wire.Note{Verb: wire.Abdicated, Number: uint64(st.zone)}) == nil
	}
}

// yield stops this member writing an entity, and returns what its heir needs.
func (z *zone) yield(now time.Duration, e *Entity, heir wire.MemberID) ownership.Deed {
	o := e.own
	z.change(now, o)
	z.sampler.rest(now, o)
	o.Yielded, o.yieldedAt = true, now
	if o.Ran == nil {
		o.Ran = ownership.Ran{}
	}
	z.yielding = append(z.yielding, o)
	z.news.touch(now, e, false)
	maps.DeleteFunc(o.Ran, func(id wire.MemberID, _ uint64) bool { return id != begun && z.ledger.Member(id) == nil })
	z.bequests.Push(bequest{o, now})
	return ownership.Deed{ID: e.ID, Owner: heir, Term: e.basis, Estate: o.estate()}
}

// estate shares the entity's memory.
func (o *Owned) estate() *ownership.Estate {
	return &ownership.Estate{
		Kind: o.entity.Kind, Value: o.Value, Following: o.Following, Ran: o.Ran,
		Mark: world.Mark{Tick: o.sampled, Jumps: o.jumps},
	}
}

// sendYields asks for no prompt ack: the deeds that answer will carry it.
func (z *zone) sendYields(yields []ownership.Deed) {
	for len(yields) > 0 {
		var msg []byte
		msg, yields = ownership.Marshal(wire.MsgYield, z.here.zone, yields)
		z.links.server.SendControl(z.seat.id, msg)
		z.links.release()
	}
}

// resumeUnanswered takes back the entities whose yield has had no answer, so
// that a game does not stand still for want of the server.
func (z *zone) resumeUnanswered(now time.Duration) {
	z.yielding = slices.DeleteFunc(z.yielding, func(o *Owned) bool {
		if !o.Yielded || o.entity.own != o {
			return true
		}
		if z.next == nil && !z.seat.leaving && now-o.yieldedAt >= ownership.Patience {
			o.Yielded = false
			z.news.touch(now, o.entity, false)
		}
		return !o.Yielded
	})
}
