package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Motion is sampled at a tick's instant, between the Sets on either side of it.
// So a tick stays open until every moving entity has been Set again, or until
// it is plain that the rest will not be.
const (
	// longestFrame is the most time between two Sets that are taken for one movement.
	longestFrame = 100 * time.Millisecond
	// idleFrames without any Set close a tick. Physics may run at a third of the frame rate.
	idleFrames = 4
	// timerSlack keeps a wake-up from falling just short of its tick as the clock slews.
	timerSlack = 200 * time.Microsecond
)

// Owned is an entity while this member owns it.
type Owned struct {
	// Entity is what is sent. It is nil for a placed entity that has not changed.
	*world.Entity
	// Value is as last Set.
	Value     schema.Value
	Following *world.Following
	Ran       ownership.Ran
	// Yielded is set once it has been given up, until its deed comes.
	Yielded bool

	entity    *Entity
	yieldedAt time.Duration
	held      bool

	setAt   time.Duration
	sampled wire.Tick
	jumps   uint8
	active  bool // its motion has not come to rest
	awaited bool // the open tick waits for its next Set
}

// Last describes the last sample that viewers were sent.
func (o *Owned) Last() world.Mark { return world.Mark{Tick: o.sampled, Rest: true, Jumps: o.jumps} }

// owner holds the member's own entities.
type owner struct {
	zone    world.Zone
	spawned uint32
	full    map[int]string // by the index of a kind, why the server will take no more of it
	active  []*Owned

	yielding []*Owned
	bequests ring.Queue[bequest]
	crowd    ownership.Crowd
	reviewed wire.Tick // when owners were last compared

	tick    wire.Tick // the last one closed
	awaited int
	crossed bool // something has been Set since the open tick's instant
	frames  int  // Updates since then

	pose  []float64
	codes []uint64
}

// Spawn creates an entity with a copy of v.
func (m *Member) Spawn(now time.Duration, kind *schema.Kind, v *schema.Value) (*Entity, error) {
	e := &Entity{ID: wire.SpawnedID(m.self.Block, m.spawned), Kind: kind, Owner: m.id, title: wire.Term{Epoch: m.here.epoch}}
	switch {
	case m.spawned == wire.BlockSize:
		return nil, wire.Errorf(wire.ErrTooLarge, "cannot spawn a %s: this member has reached its limit of %d spawns; join again", kind.Name, wire.BlockSize)
	case !m.here.quota.Allows(e.identity(), wire.MaxEntities, m.settings.Seats):
		return nil, wire.Errorf(wire.ErrTooLarge, "cannot spawn a %s: the zone has reached its limit of 100,000 entities, and this member has had its share beyond that", kind.Name)
	case m.full[kind.Index] != "":
		return nil, wire.Errorf(wire.ErrRefused, "cannot spawn a %s: %s", kind.Name, m.full[kind.Index])
	}
	m.spawned++
	e.Own = &Owned{entity: e}
	e.Own.Value.CopyFrom(v)
	m.here.put(e)
	m.publishOwn(now, e, e.title)
	return e, nil
}

// publishOwn starts sending one of this member's entities, in a term.
func (m *Member) publishOwn(now time.Duration, e *Entity, term wire.Term) {
	o := e.Own
	e.basis, e.run, o.setAt = term, m.run, m.RoomTime(now)
	o.sampled = max(m.settings.TickAt(o.setAt), o.sampled)
	id := world.Identity{ID: e.ID, Kind: e.Kind, Owner: m.id, Zone: m.here.zone, Term: term}
	o.Entity = m.zone.Spawn(id, o.Value.State, o.Last(), o.Value.Motion)
	m.zone.SetFollowing(o.Entity, o.Following)
}

// change starts sending a placed entity, if this is its first change.
func (m *Member) change(now time.Duration, o *Owned) {
	if e := o.entity; o.Entity == nil {
		e.title = wire.Term{Epoch: m.here.keeper.Since}
		m.publishOwn(now, e, e.title)
	}
}

// withdraw stops sending an entity that lives on.
func (m *Member) withdraw(o *Owned) {
	if m.await(o, false); o.Entity != nil && !o.Gone {
		m.zone.Withdraw(o.Entity)
	}
}

// Set gives an entity a copy of v, and reports whether that makes a tick due.
func (m *Member) Set(now time.Duration, o *Owned, v *schema.Value, teleport bool) (due bool) {
	if o.Entity == nil && v.State.Equal(o.Value.State) && v.Motion.Equal(o.Value.Motion) && v.Handover.Equal(o.Value.Handover) {
		o.Value.CopyFrom(v)
		return false
	}
	m.change(now, o)
	at := m.RoomTime(now)
	m.zone.SetState(o.Entity, v.State)
	// A Set of state alone, as for a hit, says nothing of where this frame will leave a moving entity.
	if o.Following != nil || o.active && !teleport && o.restates(v) {
		o.Value.CopyFrom(v)
		return false
	}
	switch {
	case (m.entering || !m.framed) && !v.Motion.Equal(o.Value.Motion):
		// It is being put at the door, which is no travel and no teleport.
		o.jumps, teleport = world.Count(o.Mark(o.Newest).Jumps, world.Landings), true
	case teleport:
		o.jumps = world.Count(o.jumps, world.Teleports)
	}
	if !o.active && (teleport || !v.Motion.Equal(o.Value.Motion)) {
		o.active, m.active = true, append(m.active, o)
	}
	switch tick := m.settings.TickAt(at); {
	case !o.active:
	case tick > max(m.tick, o.sampled):
		motion := v.Motion
		if gap := at - o.setAt; gap <= longestFrame && !teleport {
			m.pose = append(m.pose[:0], v.Pose...)
			m.codes = append(m.codes[:0], v.Motion.Codes...)
			o.Kind.Blend(m.pose, o.Value.Pose, v.Pose, share(m.settings.TimeOf(tick)-o.setAt, gap))
			o.Kind.Round(m.pose, m.codes)
			motion.Codes = m.codes
		}
		m.sample(o, tick, motion)
		m.await(o, false)
		m.crossed, due = true, m.awaited == 0
	case tick == m.tick:
		m.await(o, true)
	}
	o.Value.CopyFrom(v)
	o.setAt = at
	return due
}

// restates reports whether v changes the entity's state and leaves its motion exactly as it is.
func (o *Owned) restates(v *schema.Value) bool {
	return slices.Equal(v.Pose, o.Value.Pose) && v.Motion.Equal(o.Value.Motion) && !v.State.Equal(o.Value.State)
}

// share is how far through the gap between two Sets a tick's instant lies. For an
// entity that has just woken, both Sets may have come after it, even at the same time.
func share(untilTick, gap time.Duration) float64 {
	if untilTick <= 0 {
		return 0
	}
	return float64(untilTick) / float64(gap)
}

// Despawn ends an entity. Its last motion goes with the despawn.
func (m *Member) Despawn(now time.Duration, o *Owned) {
	m.change(now, o)
	m.rest(now, o)
	// One that ends on the doorstep was never in the new zone.
	o.Withdrawn = slices.Contains(m.arrivals, o.entity)
	m.zone.Despawn(o.Entity)
	m.end(now, o.entity, o.entity.basis)
}

// rest makes an entity's last sample its present motion, and says that no more will follow.
func (m *Member) rest(now time.Duration, o *Owned) {
	if m.await(o, false); o.Following == nil && (!o.shows(o.Value.Motion) || !o.Mark(o.Newest).Rest) {
		o.sampled = max(m.settings.TickAt(m.RoomTime(now)), o.sampled) + 1
		m.zone.Move(o.Entity, o.Last(), o.Value.Motion)
	}
}

// Follow makes an entity follow another, and send no motion. With nil it stops, at pose.
func (m *Member) Follow(now time.Duration, o *Owned, f *world.Following, pose []float64) {
	if o.Following.Equal(f) {
		return
	}
	m.change(now, o)
	m.rest(now, o)
	o.Following = f
	m.zone.SetFollowing(o.Entity, f)
	if f == nil {
		copy(o.Value.Pose, pose)
		o.Kind.Round(pose, o.Value.Motion.Codes)
		o.jumps = world.Count(o.jumps, world.Landings)
		m.rest(now, o)
	}
}

func (m *Member) await(o *Owned, awaited bool) {
	if o.awaited {
		m.awaited--
	}
	if o.awaited = awaited; awaited {
		m.awaited++
	}
}

// shows reports whether the newest sample is this motion.
func (o *Owned) shows(motion schema.Part) bool {
	return o.Mark(o.Newest).Jumps == o.jumps && motion.Equal(schema.Part{Codes: o.Codes(o.Newest), Blobs: o.Blobs})
}

// sample records motion at a tick. The first repeat of a sample says that the
// entity is at rest, so that viewers do not carry it on; later ones cost nothing.
func (m *Member) sample(o *Owned, tick wire.Tick, motion schema.Part) {
	o.sampled = tick
	if same := o.shows(motion); !same || !o.Mark(o.Newest).Rest {
		m.zone.Move(o.Entity, world.Mark{Tick: tick, Rest: same, Jumps: o.jumps}, motion)
	}
}

// tickAt is the local time by which the open tick is closed.
func (m *Member) tickAt() time.Duration {
	at := m.settings.TimeOf(m.tick+1) - m.offset
	switch {
	case m.awaited > 0:
		return at + longestFrame
	case m.crossed:
		return 0
	}
	return at + timerSlack
}

// Pulse keeps a game from counting as idle, without an Update.
func (m *Member) Pulse(now time.Duration) { m.framedAt = now }

// Frame marks an Update: events leave, and so does a tick whose frame is over.
func (m *Member) Frame(now time.Duration) {
	if m.framedAt = now; m.idle && !m.leaving {
		m.setIdle(false)
	}
	if m.settings.TickAt(m.RoomTime(now)) > m.tick {
		if m.frames++; m.crossed || m.frames >= idleFrames {
			m.closeTick(now)
		}
	}
	m.Flush()
}

func (m *Member) closeTick(now time.Duration) {
	at := m.RoomTime(now)
	tick := m.settings.TickAt(at)
	if tick <= m.tick {
		return
	}
	m.tick, m.crossed, m.frames = tick, false, 0
	m.active = slices.DeleteFunc(m.active, func(o *Owned) bool {
		still := o.Gone || o.Yielded || o.Following != nil
		if !still && o.sampled < tick {
			m.sample(o, tick, o.Value.Motion)
		}
		o.active = !still && (!o.Mark(o.Newest).Rest || !o.shows(o.Value.Motion))
		m.await(o, o.active && o.setAt >= m.settings.TimeOf(tick))
		return !o.active
	})
	for _, r := range m.remotes {
		r.Tick(now, tick)
	}
	m.zone.EndTurn()
}
