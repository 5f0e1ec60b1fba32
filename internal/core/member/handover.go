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
)

// maxYielding bytes of yields may be on their way. The rest are tried again in the next batch.
const maxYielding = link.MaxQueued / 2

func (m *Member) readDeeds(msg []byte) error {
	zone, deeds, err := ownership.Parse(msg, m.Schema)
	st := m.latest()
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

func (m *Member) takeDeeds(now time.Duration) {
	st := m.here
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
		if _, old := st.unconfirmed[id]; e != nil && !old && m.settings.Mode == wire.Mesh {
			e.run = m.run
		}
		switch {
		case d.Gone && e != nil && !e.shared() && m.streams(e): // its owner will say so, with its last state
		case d.Gone && e != nil:
			m.touch(now, e, true)
			m.end(now, e, d.Term)
		case d.Gone:
			st.bury(now, id, d.Term)
		case d.Owner == 0 && e != nil:
			if e.void = d.Term; e.title == d.Term {
				m.unchange(now, e)
			}
		case d.Owner == 0 || st.isBuried(id, d.Term) || e != nil && d.Before(e.title):
		case d.Estate != nil && d.Owner == m.id:
			m.inherit(now, e, d)
		case e == nil:
			st.deeds[id] = d // its spawn is on its way
		case e.Own != nil && d.Term == e.basis:
			e.Own.held = d.Held
		default:
			m.entitle(now, e, d)
		}
	}
	st.arrived = nil
}

// entitle takes the news that another member owns an entity.
func (m *Member) entitle(now time.Duration, e *Entity, d ownership.Deed) {
	m.disown(e)
	// An owner who yielded has its last sample on the way. What a lost one still writes is stale.
	if e.title, e.Owner = d.Term, d.Owner; e.Replica != nil && e.source != m.server && e.basis.Before(d.Term) && !e.source.member.Active() {
		e.Replica = nil
	}
	m.touch(now, e, m.server.behind)
}

// inherit makes an entity this member's. After a lost owner it keeps the motion
// that it has seen, if that is newer than the server's.
func (m *Member) inherit(now time.Duration, e *Entity, d ownership.Deed) {
	estate := d.Estate
	if e != nil && e.Kind != estate.Kind {
		m.touch(now, e, true)
		m.end(now, e, wire.Term{})
		e = nil
	}
	if e == nil {
		e = &Entity{ID: d.ID, Kind: estate.Kind, Owner: m.id}
		m.here.put(e)
	}
	// A stored estate may be terms behind this member's values, or terms ahead of them.
	current := func(term wire.Term, tick wire.Tick) bool {
		return term.Turn+1 == d.Turn || estate.Old && (term.Turn >= d.Turn || tick > estate.Mark.Tick)
	}
	if o := e.Own; o != nil && !e.Pristine() && current(e.basis, 0) {
		m.withdraw(o) // nobody has had it in between
	} else {
		o = &Owned{entity: e, Value: estate.Value, Following: estate.Following, Ran: estate.Ran, jumps: estate.Mark.Jumps, sampled: estate.Mark.Tick}
		if r := e.Replica; r != nil && o.Ran == nil {
			if sample, _ := r.Newest(); current(r.Term, sample.Tick) {
				o.takeNewer(r, estate.Old)
			}
		}
		if o.Ran == nil {
			o.Ran = ownership.Ran{begun: m.roomMillis(now)}
		}
		o.Value.Pose = make([]float64, e.Kind.PoseSize)
		e.Kind.Expand(o.Value.Motion.Codes, o.Value.Pose)
		m.disown(e)
		e.Own = o
	}
	e.Replica, e.title, e.Owner = nil, d.Term, m.id
	e.Own.Yielded, e.Own.yieldedAt, e.Own.held = false, 0, d.Held
	m.publishOwn(now, e, d.Term)
	m.touch(now, e, m.server.behind)
	m.unpushed = true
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
func (m *Member) disown(e *Entity) {
	if e.Own != nil {
		m.withdraw(e.Own)
		e.Own, e.speed = nil, nil
	}
}

// Hold asks for an entity. The answer is a note with the number.
func (m *Member) Hold(now time.Duration, e *Entity, number uint64) error {
	if o := e.Own; o != nil && !o.Yielded {
		m.change(now, o)
		o.held = true
	}
	m.here.holds[e.ID] = true
	err := m.Request(wire.Note{Verb: wire.Hold, Entity: e.ID, Number: number})
	if err == nil {
		m.unanswered[number] = e.ID
	}
	return err
}

func (m *Member) look(n wire.Note) {
	if st := m.latest(); m.ledger.Member(n.Member) != nil {
		st.views[n.Member] = replica.ParseView([]byte(n.Text))
	}
}

// EndFrame follows the game's handlers: it yields what has been asked for, now
// that its commands have run, and what another member is nearer to.
func (m *Member) EndFrame(now time.Duration) {
	if m.framed = true; m.entering {
		m.arrive()
	}
	if m.offline || m.next != nil || m.leaving {
		return
	}
	st := m.here
	var yields []ownership.Deed
	if len(st.asks) > 0 {
		for _, id := range slices.Sorted(maps.Keys(st.asks)) {
			ask := st.asks[id]
			if e := st.entities[id]; e != nil && e.Own != nil && !e.Own.Yielded && (ask.Term == e.basis || ask.Term == wire.Term{} && e.basis.Turn == 0) {
				yields = append(yields, m.yield(now, e, ask.Owner))
			}
		}
		clear(st.asks)
	}
	if ownership.Due(m.settings, m.reviewed, m.tick) {
		m.reviewed = m.tick
		yields = m.yieldToNearest(now, yields)
	}
	m.sendYields(yields)
}

// yieldToNearest looks after what the server cannot: every entity in a mesh,
// and in a hub the placed ones that it has not heard of.
func (m *Member) yieldToNearest(now time.Duration, yields []ownership.Deed) []ownership.Deed {
	st, mesh := m.here, m.settings.Mode == wire.Mesh
	if !mesh && (!st.placedNearest || st.master.Master != m.id) || !slices.ContainsFunc(m.Schema.Kinds, isNearest) {
		return yields
	}
	m.crowd.Reset()
	add := func(id wire.MemberID, view replica.View) {
		if who := m.ledger.Member(id); who != nil && who.Zone == st.zone && who.Active() {
			if rect, ok := view.Rect(); ok {
				m.crowd.Add(id, rect)
			}
		}
	}
	add(m.id, m.view)
	for id, view := range st.views {
		add(id, view)
	}
	for _, r := range m.remotes[1:] {
		if r.here == r.member.Epoch {
			add(r.id, r.View())
		}
	}
	heir := func(e *Entity) wire.MemberID {
		o := e.Own
		if o == nil || o.Yielded || o.held || o.Following != nil || !isNearest(e.Kind) || !mesh && !e.Pristine() {
			return m.id
		}
		x, y, _ := e.Kind.Locate(o.Value.Motion.Codes)
		return m.crowd.Nearest(x, y, m.id)
	}
	for _, e := range st.where(func(e *Entity) bool { return heir(e) != m.id }) {
		if m.server.Link.Queued(link.Control) < maxYielding {
			yields = append(yields, m.yield(now, e, heir(e)))
		}
	}
	return yields
}

func isNearest(k *schema.Kind) bool { return k.Control == schema.Nearest && k.Positioned }

// yieldAll gives up the zone's shared entities, before leaving it. The ledger passes on those that never changed.
func (m *Member) yieldAll(now time.Duration) {
	var yields []ownership.Deed
	for _, e := range m.here.where(func(e *Entity) bool { return e.Own != nil && !e.Own.Yielded && e.shared() }) {
		if e.Pristine() {
			e.Own.Yielded = true
			m.touch(now, e, true)
		} else {
			yields = append(yields, m.yield(now, e, 0))
		}
	}
	m.sendYields(yields)
	if st := m.here; m.next != nil && st.keeper.Master == m.id && !st.abdicated {
		st.abdicated = m.Request(wire.Note{Verb: wire.Abdicated, Number: uint64(st.zone)}) == nil
	}
}

// yield stops this member writing an entity, and returns what its heir needs.
func (m *Member) yield(now time.Duration, e *Entity, heir wire.MemberID) ownership.Deed {
	o := e.Own
	m.change(now, o)
	m.rest(now, o)
	o.Yielded, o.yieldedAt = true, now
	if o.Ran == nil {
		o.Ran = ownership.Ran{}
	}
	m.yielding = append(m.yielding, o)
	m.touch(now, e, false)
	maps.DeleteFunc(o.Ran, func(id wire.MemberID, _ uint64) bool { return id != begun && m.ledger.Member(id) == nil })
	m.bequests.Push(bequest{o, now})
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
func (m *Member) sendYields(yields []ownership.Deed) {
	for len(yields) > 0 {
		var msg []byte
		msg, yields = ownership.Marshal(wire.MsgYield, m.here.zone, yields)
		m.server.SendControl(m.id, msg)
		m.server.Release()
		m.released = true
	}
}

// resumeUnanswered takes back the entities whose yield has had no answer, so
// that a game does not stand still for want of the server.
func (m *Member) resumeUnanswered(now time.Duration) {
	m.yielding = slices.DeleteFunc(m.yielding, func(o *Owned) bool {
		if !o.Yielded || o.entity.Own != o {
			return true
		}
		if m.next == nil && !m.leaving && now-o.yieldedAt >= ownership.Patience {
			o.Yielded = false
			m.touch(now, o.entity, false)
		}
		return !o.Yielded
	})
}
