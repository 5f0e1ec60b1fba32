// Package world holds the entities that one end replicates, by zone and by place.
//
// It records what changed and when, once, so that any number of viewers can be
// brought up to date from it. What each viewer has seen is package replica's.
package world

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/prefetch"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// History is how many samples of an entity's motion are kept as baselines. It
// is a power of two, and spans the 25 ticks between updates out of view.
const History = 32

// An Identity is what never changes about an entity while one member owns it.
type Identity struct {
	ID    wire.EntityID
	Kind  *schema.Kind
	Owner wire.MemberID
	Zone  wire.ZoneID
	wire.Term
}

// Shared reports whether the entity belongs to its zone and may change owners,
// rather than stay with the member who spawned it.
func (id *Identity) Shared() bool {
	return id.ID.IsPlaced() || id.Kind.Control != schema.Spawner
}

// A Mark says when a sample of motion was taken, and how to draw it.
type Mark struct {
	Tick  wire.Tick
	Rest  bool  // it stays here until the next sample
	Jumps uint8 // changes when it did not travel here
	// Ago is how long before the tick it came to rest. Woke, if set, is how long before the
	// tick it left the place where its viewer last saw it rest. Both are in Parts of a tick.
	Ago, Woke uint8
	// Refused is for the viewer to set, on a sample that it does not believe.
	Refused bool
}

// Parts is how many a tick is cut into, for the moments at which motion starts and stops.
const Parts = 16

// Before returns the moment that is so many Parts before the mark's tick.
func (m Mark) Before(parts uint8, interval time.Duration) time.Duration {
	return time.Duration(m.Tick)*interval - time.Duration(parts)*interval/Parts
}

// Jumps holds two counters of three bits: teleports, and above them, the times
// that following has moved the entity. Only eight between two samples are missed.
const (
	JumpBits  = 6
	Teleports = 0b000111
	Landings  = 0b111000
)

// Count adds one to a counter of a mark's Jumps.
func Count(jumps, counter uint8) uint8 { return jumps&^counter | (jumps+counter&-counter)&counter }

// An Entity is changed only through its Zone.
type Entity struct {
	Identity
	Slot int32 // its place in the zone, used again after it is gone
	Gone bool
	// Withdrawn says that it is gone only from here: to another owner, or another zone.
	Withdrawn bool
	// Stored says that its values are those that a store kept, and a viewer may have seen newer ones.
	Stored bool
	// Familiar says that a viewer may have it from an earlier link, and so must hear of its end even if it was never sent.
	Familiar bool
	// HandedOn is set once its Identity is no longer the one that it was spawned with.
	HandedOn bool
	// Lean keeps its history from growing, so viewers have fewer baselines. Anyone may set it.
	Lean bool
	// Unburied counts the viewers that have yet to acknowledge its despawn, and so keep it in memory.
	Unburied int32

	State schema.Part
	// Following counts as the last field of state. It is nil for none, and is replaced, not changed.
	Following  *Following
	Audience   Audience
	audienceIn uint32 // the version that last changed it
	// Private is sent to the server alone, which keeps it for an heir.
	Private   schema.Part
	privateIn []uint32
	// StateAt is the moment of the last change to State or Following, or 0 if that is not known.
	StateAt time.Duration
	// Version counts those changes, and keys. Like Newest, it may wrap.
	Version   uint32
	changedIn []uint32 // for each lane, each blob, Following and the keys, the version that last changed it
	edits     *edits   // nil until a long blob has changed
	forgotKey uint32   // the version of the last key that Recent no longer has, or 0
	// Recent is nil unless the entity has just spawned, jumped or ended.
	Recent *Recent

	// Newest numbers the last sample of motion.
	Newest uint32
	// Blobs are the motion fields that are not numbers, last changed by sample BlobsIn.
	Blobs   []string
	BlobsIn uint32
	held    uint32
	marks   []Mark // a ring, which grows to History as the entity moves
	codes   []uint64

	X, Y float64 // if Scoped

	noted uint64 // the journal's length after its last change of state
	moved bool   // listed in this tick
	place place
}

// Scoped reports whether the entity's motion is sent by view.
func (e *Entity) Scoped() bool { return e.Kind.Positioned && !e.Kind.Unscoped }

// ChangedSince reports whether a state field changed after a version. Blobs are numbered after lanes.
func (e *Entity) ChangedSince(field int, version uint32) bool {
	return e.since(e.changedIn[field], version)
}

// since reports whether a change came after a version.
func (e *Entity) since(change, version uint32) bool { return change-version-1 < e.Version-version }

// FollowingChangedSince is ChangedSince for Following.
func (e *Entity) FollowingChangedSince(version uint32) bool {
	return e.ChangedSince(len(e.changedIn)-2, version)
}

// RestatedSince is ChangedSince for any field, or Following.
func (e *Entity) RestatedSince(version uint32) bool {
	for field := range len(e.changedIn) - 1 {
		if e.ChangedSince(field, version) {
			return true
		}
	}
	return false
}

// KeyedSince reports whether the entity has had a key after a version.
func (e *Entity) KeyedSince(version uint32) bool { return e.ChangedSince(len(e.changedIn)-1, version) }

// Samples is how many the entity has memory for.
func (e *Entity) Samples() int { return len(e.marks) }

// Motion returns the newest sample's values, in the entity's own memory.
func (e *Entity) Motion() schema.Part { return schema.Part{Codes: e.Codes(e.Newest), Blobs: e.Blobs} }

// Holds reports whether sample n is still kept.
func (e *Entity) Holds(n uint32) bool { return e.Newest-n < e.held }

// Mark returns the mark of a sample that is held.
func (e *Entity) Mark(n uint32) Mark { return e.marks[int(n)&(len(e.marks)-1)] }

// Codes returns the lanes of a sample that is held.
func (e *Entity) Codes(n uint32) []uint64 {
	lanes := len(e.Kind.Motion.Lanes)
	return e.codes[(int(n)&(len(e.marks)-1))*lanes:][:lanes]
}

func (e *Entity) addSample(m Mark, motion schema.Part) {
	if int(e.held) == len(e.marks) && e.held < History && !e.Lean {
		e.growHistory()
	}
	e.Newest++
	e.held = min(e.held+1, uint32(len(e.marks)))
	e.marks[int(e.Newest)&(len(e.marks)-1)] = m
	copy(e.Codes(e.Newest), motion.Codes)
	if !slices.Equal(e.Blobs, motion.Blobs) {
		e.Blobs, e.BlobsIn = append(e.Blobs[:0], motion.Blobs...), e.Newest
	}
	if !e.carried() || e.Newest == 1 {
		e.X, e.Y, _ = e.Kind.Locate(motion.Codes)
	}
}

// Restart gives an entity that is in no zone one sample, in memory of its own, in place of its history.
func (e *Entity) Restart(m Mark, motion schema.Part) {
	e.marks, e.codes, e.Blobs, e.held, e.Recent = make([]Mark, 1), make([]uint64, len(motion.Codes)), nil, 0, nil
	e.addSample(m, motion)
}

func (e *Entity) growHistory() {
	old := *e
	size := min(max(1, 4*len(e.marks)), History)
	e.marks, e.codes = make([]Mark, size), make([]uint64, size*len(e.Kind.Motion.Lanes))
	for i := range e.held {
		n := e.Newest - i
		e.marks[int(n)&(size-1)] = old.Mark(n)
		copy(e.Codes(n), old.Codes(n))
	}
}

func (e *Entity) setState(state schema.Part, f *Following) {
	e.Version++
	e.update(e.State, state, e.changedIn, 0)
	if !e.Following.Equal(f) {
		e.Following, e.changedIn[len(e.changedIn)-2] = f, e.Version
	}
}

// update makes a part equal to another, and notes the version for each field that changes. Its blobs are numbered from one among the edits.
func (e *Entity) update(part, to schema.Part, changedIn []uint32, firstBlob int) {
	for i, code := range to.Codes {
		if part.Codes[i] != code {
			part.Codes[i], changedIn[i] = code, e.Version
		}
	}
	for i, blob := range to.Blobs {
		if in := &changedIn[len(to.Codes)+i]; part.Blobs[i] != blob {
			e.noteEdit(firstBlob+i, part.Blobs[i], *in)
			part.Blobs[i], *in = blob, e.Version
		}
	}
}

// Footprint lists the entity, its last few samples and the place of its next.
func (e *Entity) Footprint(l *prefetch.List) {
	const few = 2
	lanes, end := len(e.Kind.Motion.Lanes), int(e.Newest)&(len(e.marks)-1)+1
	first := max(end-few, 0)
	prefetch.Add(l, e)
	prefetch.AddSlice(l, e.marks[first:end])
	prefetch.AddSlice(l, e.codes[first*lanes:min(end+1, len(e.marks))*lanes])
}
