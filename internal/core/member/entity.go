package member

import (
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/smooth"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// An Entity is one of the zone's, whoever owns it.
//
// The zone keeps what is newest. The game reads only the exported fields and
// methods, which give the scene's copy, and that changes only in the game's own calls.
type Entity struct {
	ID   wire.EntityID
	Kind *schema.Kind
	// Owner is as of the last Update.
	Owner wire.MemberID
	// Slot is a small number that no other entity of its kind has until the scene frees it.
	// A caller finds its own record of the entity by it.
	Slot int32

	// Its values are own's if that is set, or else replica's if that is, or else as they last were.
	own     *Owned
	replica *replica.Replica
	source  *remote    // of replica
	placed  *placement // if Place has been called
	// recalled, if set, is state that may be newer than the replica's or the placement's.
	recalled *schema.Part
	speed    *speedCheck
	recent   *world.Recent // that has come, for the scene to take
	track    *smooth.Track // nil unless it has changed lately

	term                wire.Term // of its values; zero while they are as placed
	owner               wire.MemberID
	ended               bool // it is gone from the zone
	hasLastWord, unsent bool // among its stay's

	touched    bool          // it is in the news
	catchingUp bool          // what has changed is not news
	changedAt  time.Duration // local time

	seen seen
}

// seen is an entity as the scene shows it.
type seen struct {
	added     bool // to the scene
	early     bool // but not yet in the game's sight
	showing   bool // something of it has yet to be drawn
	over      bool // its end has been
	announced bool // its spawn has been
	despawned bool // its despawn has been, or was passed over as its spawn had not
	changed   bool // a change of own state is waiting to be
	gone      bool
	listed    bool // among the scene's own
	standsIn  bool // its driver has spawned it, and its owner has yet to send it
	handedOn  bool // its delay is still its last owner's

	own *Owned // nil for another member's
	// value is another member's entity as of the last Update. Of one's own it
	// holds the state that was last announced, while a change is waiting to be.
	value  packed
	mark   world.Mark       // of value's motion
	source *replica.Replica // of that

	delay *smooth.Delay // nil until it is asked for

	extra *extra
}

// extra is what few entities need.
type extra struct {
	follower
	timing
	easing   easing
	trail    time.Duration // how far behind it is followed
	yielded  bool          // it is still this member's, but not to Set
	landings int           // counts the times that following or a step has changed its own values

	prediction  *prediction // nil unless this member drives it, or the entity that spawned it
	toldPrivate schema.Part // goes with seen's value, while a change of one's own entity is waiting
}

func (e *Entity) extra() *extra {
	if e.seen.extra == nil {
		e.seen.extra = new(extra)
	}
	return e.seen.extra
}

func (e *Entity) takeRecent() (r world.Recent) {
	if e.recent != nil {
		r, e.recent = *e.recent, nil
	}
	return r
}

// asPlaced reports whether the entity is placed and has never changed.
func (e *Entity) asPlaced() bool { return e.term == wire.Term{} }

func (e *Entity) identity() *world.Identity {
	return &world.Identity{ID: e.ID, Kind: e.Kind, Owner: e.owner}
}

func (e *Entity) shared() bool { return e.identity().Shared() }

// Value is the newest known or predicted, apart from following. It must not be changed or kept.
func (e *Entity) Value() schema.Value {
	if p := e.predicted(); p != nil {
		return p.value
	}
	return e.known()
}

// Driver is who drives the entity, or drove the one whose step spawned it, or 0.
func (e *Entity) Driver() wire.MemberID { return e.Kind.Driver(e.known().State) }

// hearsChanges reports whether the game is told of those that the entity's owner sends.
func (e *Entity) hearsChanges() bool { return e.seen.announced && e.predicted() == nil }

// known is Value, apart from any prediction.
func (e *Entity) known() schema.Value {
	if e.seen.own != nil {
		return e.seen.own.Value
	}
	return e.seen.value.value(e.Kind)
}

// Owned is nil for another member's entity. For one's own it stays the same while the values
// that this member gave it hold, and landings counts the times that following or a step has changed them.
func (e *Entity) Owned() (own *Owned, landings int) {
	if e.seen.extra != nil {
		landings = e.seen.extra.landings
	}
	return e.seen.own, landings
}

// Mine reports whether this member may Set the entity.
func (e *Entity) Mine() bool {
	return e.seen.own != nil && !e.seen.gone && (e.seen.extra == nil || !e.seen.extra.yielded)
}

// Gone reports whether the entity has left the game's sight.
func (e *Entity) Gone() bool { return e.seen.gone }

// Changing reports whether a change of one's own entity is waiting to be announced.
func (e *Entity) Changing() bool { return e.seen.changed }

func (e *Entity) errGone() error {
	return wire.Errorf(wire.ErrGone, "%s %d has been despawned, or left behind", e.Kind.Name, e.ID)
}
