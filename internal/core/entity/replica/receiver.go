package replica

import (
	"errors"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// errOvertaken refuses a packet that builds on something since forgotten. It
// then counts as lost, and whatever still matters is sent again.
var errOvertaken = errors.New("overtaken by later packets")

// maxReplicas bounds a link's memory. It is above all that a zone may hold, since despawns may lag.
const maxReplicas = wire.EntityCeiling + 3*wire.MaxEntities

// News says what about a Replica has changed.
type News uint8

// The news. A despawn brings the last state and motion with it.
const (
	Spawned News = 1 << iota
	Restated
	Moved
	Despawned
	HandedOn // its Owner and Term
)

// A Sink hears of each change as it is decoded.
type Sink func(now time.Duration, e *Replica, news News)

// A receiver decodes what a sender packed.
type receiver struct {
	schema *schema.Schema
	sink   Sink
	once   bool // see Options.ReadsSnapshot
	now    time.Duration

	// replicas holds the living, and those that are gone but above whole. So a
	// handle up to whole that is not here is gone, and its spawn is old news.
	replicas map[uint32]*Replica
	whole    uint32 // every spawn up to this handle has come

	// unplaced are the despawns that have come from the server behind an unread control message, which may say what zone they are from.
	unplaced     []*Replica
	controlWaits bool

	current roster // of the packet being read
	rosters ring.Queue[roster]
	spare   [][]entry
	scratch schema.Value
	bulk    bits.Reader

	memory int // of replicas and rosters

	meter *Meter
	left  int // the bits that were unread when the record under way began
}

func (in *receiver) unpack(r *bits.Reader, seq uint64) error {
	if !r.Bool() {
		return r.Err()
	}
	in.current.seq, in.current.entries = seq, in.current.entries[:0]
	in.readRosters(r)
	in.readMotion(r, true)
	if r.Bool() {
		in.skipTo(wire.Read32(r, 0))
		c := wholeCoder{samples: sampleCoder{tick: in.current.tick}}
		for in.left = r.Left(); r.Bool(); in.left = r.Left() {
			in.readWhole(r, &c, seq)
		}
	}
	if r.Bool() {
		for l := openList(r); in.next(r, &l); {
			in.readState(r, in.replica(r, l.last), seq)
		}
	}
	in.readMotion(r, false)
	if r.Err() == nil {
		in.keepRoster()
	}
	return r.Err()
}

func (in *receiver) unpackBulk(msg []byte, seq uint64) error {
	r := &in.bulk
	r.Reset(msg)
	defer r.Reset(nil)
	in.left = r.Left()
	sort, tick := r.Uint(2), wire.Tick(min(r.Golomb(tickOrder), uint64(wire.MaxTick)))
	switch sort {
	case bulkOfWhole:
		in.readWhole(r, &wholeCoder{samples: sampleCoder{tick: tick}}, seq)
	case bulkOfState:
		in.readState(r, in.replica(r, wire.Read32(r, 0)), seq)
	case bulkOfMotion:
		c := newMotionCoder(tick)
		in.readSample(r, &c, in.replica(r, wire.Read32(r, 0)), false)
	default:
		r.Fail(wire.ErrMalformed)
	}
	return r.Err()
}

// next begins a list's next record, if it has one.
func (in *receiver) next(r *bits.Reader, l *list) bool {
	in.left = r.Left()
	return l.next(r)
}

func (in *receiver) replica(r *bits.Reader, handle uint32) *Replica {
	e := in.replicas[handle]
	if e == nil || e.discarded() {
		r.Fail(errOvertaken)
		return nil
	}
	return e
}

func (in *receiver) readWhole(r *bits.Reader, c *wholeCoder, seq uint64) {
	v := &in.scratch
	s, gone := c.read(r, in.schema, v)
	e := in.replicas[c.handle]
	switch {
	case r.Err() != nil:
		return
	case c.last.Kind.Check(v) != nil, e != nil && (e.ID != c.last.ID || e.Kind != c.last.Kind || e.Zone != c.last.Zone), e == nil && len(in.replicas) >= maxReplicas:
		r.Fail(wire.ErrMalformed)
		return
	}
	in.meter.begin()
	in.meter.noteWhole(c.last.Kind, v.Motion, v.State)
	in.meter.keepRead(c.last.Kind, r, in.left)
	if e == nil && c.handle <= in.whole || e != nil && e.Gone {
		return
	}

	var news News
	if e == nil {
		e, news = &Replica{Identity: c.last, Handle: c.handle}, Spawned
		if in.replicas == nil {
			in.replicas = map[uint32]*Replica{}
		}
		in.replicas[c.handle] = e
	}
	repeat := in.once && news != Spawned && !gone
	if seq >= e.stateSeq && !repeat || gone {
		e.State.CopyFrom(v.State)
		e.Following = c.following
		e.stateSeq, news = seq, news|Restated
	}
	if e.Before(c.last.Term) && !repeat {
		e.Owner, e.Term, news = c.last.Owner, c.last.Term, news|HandedOn
	}
	if e.add(s, v.Motion, 0) {
		news |= Moved
	}
	if in.weigh(e); gone {
		e.Withdrawn, news = c.withdrawn, news|Despawned
		in.end(e)
	}
	in.advance()
	in.sink(in.now, e, news)
}

func (in *receiver) end(e *Replica) {
	if in.controlWaits {
		in.unplaced = append(in.unplaced, e)
	}
	if e.Gone = true; e.Handle <= in.whole {
		in.forget(e)
	}
}

// advance moves whole past the spawns that have come.
func (in *receiver) advance() {
	for e := in.replicas[in.whole+1]; e != nil; e = in.replicas[in.whole+1] {
		if in.whole++; e.Gone {
			in.forget(e)
		}
	}
}

// cut forgets every entity up to a handle.
func (in *receiver) cut(handle uint32) {
	in.unplaced = slices.DeleteFunc(in.unplaced, func(e *Replica) bool { return e.Handle <= handle })
	for h, e := range in.replicas {
		if h <= handle {
			e.Gone, e.Withdrawn = true, true
			in.forget(e)
		}
	}
	in.skipTo(handle)
}

// skipTo moves whole past spawns that will never come.
func (in *receiver) skipTo(floor uint32) {
	if floor <= in.whole {
		return
	}
	for handle, e := range in.replicas {
		if e.Gone && handle <= floor {
			in.forget(e)
		}
	}
	in.whole = floor
	in.advance()
}

func (in *receiver) readState(r *bits.Reader, e *Replica, seq uint64) {
	if e == nil {
		return
	}
	state := &in.scratch.State
	state.CopyFrom(e.State)
	readState(r, e.Kind, state, in.meter)
	following := e.Following
	if r.Bool() {
		following = world.ReadFollowing(r, e.Kind)
	}
	in.meter.keepRead(e.Kind, r, in.left)
	// Each record holds all that changed since one that was acknowledged, so the newest is enough.
	if r.Err() != nil || e.Gone || seq < e.stateSeq {
		return
	}
	if _, motion := e.Newest(); oversize(e, *state, motion) {
		r.Fail(wire.ErrMalformed)
		return
	}
	e.State.CopyFrom(*state)
	e.Following, e.stateSeq = following, seq
	in.weigh(e)
	in.sink(in.now, e, Restated)
}

// oversize reports whether either part is over the limit by itself. They are
// not added up, since one may have shrunk in a record that is still on its way.
func oversize(e *Replica, state, motion schema.Part) bool {
	return len(state.Blobs) > 0 && e.Kind.State.Size(state) > schema.MaxEntity ||
		len(motion.Blobs) > 0 && e.Kind.Motion.Size(motion) > schema.MaxEntity
}

func (in *receiver) readMotion(r *bits.Reader, inView bool) {
	if !r.Bool() {
		return
	}
	c := newMotionCoder(in.current.tick)
	for l := openList(r); in.next(r, &l); {
		in.readSample(r, &c, in.replica(r, l.last), inView)
	}
}

func (in *receiver) readSample(r *bits.Reader, c *motionCoder, e *Replica, inView bool) {
	if e == nil {
		return
	}
	motion := &in.scratch.Motion
	s, g := c.read(r, e, motion, in.meter)
	in.meter.keepRead(e.Kind, r, in.left)
	if inView && !s.Rest && r.Err() == nil {
		listed := entry{replica: e, tick: s.Tick, levels: firstLevels(e.Kind.Motion.Lanes, motion.Codes, &g)}
		if g.showsSpeed() {
			listed.span = g.ahead
		}
		in.list(listed)
	}
	var base wire.Tick
	if g.ahead != 0 {
		base = s.Tick - wire.Tick(g.ahead)
	}
	in.move(r, e, s, *motion, base)
}

// move keeps a sample even of an entity that is gone, since a roster may go on from it.
func (in *receiver) move(r *bits.Reader, e *Replica, s Sample, motion schema.Part, base wire.Tick) {
	if oversize(e, schema.Part{}, motion) {
		r.Fail(wire.ErrMalformed)
	}
	if r.Err() != nil {
		return
	}
	newest := e.add(s, motion, base)
	if in.weigh(e); newest && !e.Gone {
		in.sink(in.now, e, Moved)
	}
}
