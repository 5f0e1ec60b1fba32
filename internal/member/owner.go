package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/schema"
	"github.com/warren/warren/internal/wire"
	"github.com/warren/warren/internal/world"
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

// Owned is one of this member's entities.
type Owned struct {
	*world.Entity
	// Value is as last Set.
	Value schema.Value

	setAt   time.Duration
	sampled wire.Tick
	jumps   uint8
	active  bool // its motion has not come to rest
	awaited bool // the open tick waits for its next Set
}

// owner holds the member's own entities.
type owner struct {
	zone    world.Zone
	spawned uint32
	active  []*Owned

	tick    wire.Tick // the last one closed
	awaited int
	crossed bool // something has been Set since the open tick's instant
	frames  int  // Updates since then

	pose  []float64
	codes []uint64
}

// Spawn creates an entity with a copy of v.
func (m *Member) Spawn(now time.Duration, kind *schema.Kind, v *schema.Value) (*Owned, error) {
	switch {
	case m.zone.Len()+len(m.seen) >= wire.MaxEntities:
		return nil, wire.Errorf(wire.ErrTooLarge, "cannot spawn a %s: the room has reached its limit of 100,000 entities", kind.Name)
	case m.spawned == wire.BlockSize:
		return nil, wire.Errorf(wire.ErrTooLarge, "cannot spawn a %s: this member has reached its limit of %d spawns; join again", kind.Name, wire.BlockSize)
	}
	id := world.Identity{ID: wire.SpawnedID(m.self.Block, m.spawned), Kind: kind, Owner: m.id, Zone: m.self.Zone, Epoch: m.self.Epoch}
	m.spawned++
	o := &Owned{setAt: m.RoomTime(now)}
	o.sampled = m.settings.TickAt(o.setAt)
	o.Value.CopyFrom(v)
	o.Entity = m.zone.Spawn(id, v.State, world.Mark{Tick: o.sampled, Rest: true}, v.Motion)
	return o, nil
}

// Set gives an entity a copy of v, and reports whether that makes a tick due.
func (m *Member) Set(now time.Duration, o *Owned, v *schema.Value, teleport bool) (due bool) {
	at := m.RoomTime(now)
	m.zone.SetState(o.Entity, v.State)
	if teleport {
		o.jumps = (o.jumps + 1) % (1 << world.JumpBits)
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
			o.Kind.Blend(m.pose, o.Value.Pose, v.Pose, float64(m.settings.TimeOf(tick)-o.setAt)/float64(gap))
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

// Despawn ends an entity. Its last motion goes with the despawn.
func (m *Member) Despawn(now time.Duration, o *Owned) {
	if !o.shows(o.Value.Motion) {
		m.sample(o, max(m.settings.TickAt(m.RoomTime(now)), o.sampled)+1, o.Value.Motion)
	}
	m.await(o, false)
	m.zone.Despawn(o.Entity)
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

// Frame marks an Update: events leave, and so does a tick whose frame is over.
func (m *Member) Frame(now time.Duration) {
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
		if !o.Gone && o.sampled < tick {
			m.sample(o, tick, o.Value.Motion)
		}
		o.active = !o.Gone && (!o.Mark(o.Newest).Rest || !o.shows(o.Value.Motion))
		m.await(o, o.active && o.setAt >= m.settings.TimeOf(tick))
		return !o.active
	})
	for _, r := range m.remotes {
		r.Tick(now, tick)
	}
	m.zone.EndTurn()
}
