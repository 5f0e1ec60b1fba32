package replica

import (
	"errors"
	"time"

	"github.com/warren/warren/internal/core/proto/prefetch"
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

	rosters  rosters
	pupil    *pupil // nil until there has been motion
	scratch  schema.Part
	fetching *prefetch.List // nil while its rosters have one entity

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
