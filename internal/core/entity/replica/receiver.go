package replica

import (
	"errors"
	"time"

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
	Revealed // with Spawned: it was there before, out of sight
)

// A Sink hears of each change as it is decoded.
type Sink func(now time.Duration, e *Replica, news News)

// A receiver decodes what a sender packed.
type receiver struct {
	schema   *schema.Schema
	sink     Sink
	interval time.Duration
	now      time.Duration

	context
	inbox
	replicas map[uint32]*Replica
	changes  uint64     // how many of the sender's have been applied, or passed over
	serving  wire.Epoch // the stay that they are for
	story    story

	current roster // of the packet being read
	rosters ring.Queue[roster]
	spare   [][]entry
	scratch schema.Part

	memory    int                 // of replicas and rosters
	discarded map[uint32]*Replica // whose values motion in the inbox may still build on
	stubs     map[uint32]stub     // in their place, once it cannot

	meter *Meter
	left  int // the bits that were unread when the record under way began
}

// beginZone forgets every entity.
func (in *receiver) beginZone(epoch wire.Epoch) {
	for _, e := range in.replicas {
		e.Gone, e.Withdrawn = true, true
		in.forget(e)
	}
	// A map that was once large stays slow to walk, and a few bits ask for the next walk.
	in.replicas, in.serving, in.living, in.stubs = map[uint32]*Replica{}, epoch, 0, nil
}

// readSamples reads a packet's motion.
func (in *receiver) readSamples(r *bits.Reader, seq uint64) error {
	in.current.seq, in.current.entries = seq, in.current.entries[:0]
	in.readRosters(r)
	in.readMotion(r, true)
	in.readMotion(r, false)
	if r.Err() == nil {
		in.keepRoster()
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
	if e == nil || len(e.Samples) == 0 {
		r.Fail(errOvertaken)
		return nil
	}
	return e
}

func (in *receiver) readMotion(r *bits.Reader, inView bool) {
	if !r.Bool() {
		return
	}
	c := newMotionCoder(in.current.tick, inView)
	for l := openList(r); in.next(r, &l); {
		in.readSample(r, &c, in.replica(r, l.last), inView)
	}
}

func (in *receiver) readSample(r *bits.Reader, c *motionCoder, e *Replica, inView bool) {
	if e == nil {
		return
	}
	motion := &in.scratch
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
	in.move(r, e, s, *motion, base, !inView)
}

// move keeps a sample even of an entity that is gone, since a roster may go on from it.
func (in *receiver) move(r *bits.Reader, e *Replica, s Sample, motion schema.Part, base wire.Tick, far bool) {
	if oversize(&e.Kind.Motion, motion) {
		r.Fail(wire.ErrMalformed)
	}
	if r.Err() != nil {
		return
	}
	newest := e.add(s, motion, base)
	if in.weigh(e); newest && !e.Gone {
		e.Far = far
		in.sink(in.now, e, Moved)
	}
}
