// Package wire defines what members and servers say to each other: IDs, limits,
// errors, frames, messages and the sealing of datagrams.
//
// It knows layouts and nothing of timing. docs/internals/protocol.md says how they are used.
package wire

import (
	"errors"
	"math"
	"time"
)

// Version is the protocol version that this build speaks.
const Version = 2

// The room's limits. Those on definitions and values are in package schema.
const (
	MaxMeshSeats = 16
	MaxHubSeats  = 2000
	// MaxMembers adds trusted masters: each seat keeps two zones occupied, and may have just left a third.
	MaxMembers   = 4 * MaxHubSeats
	MaxRate      = 60
	MaxEntities  = 100_000
	MaxJoinToken = 4 << 10
	MaxName      = 256 // bytes in the name of a room or a member

	maxPassphrase = 1024
	maxTicket     = 128
	maxAuth       = 8 << 10
	minGuest      = 16
	maxGuest      = 1024
	MaxGame       = 128 // bytes in a game's name

	// EntityCeiling is where receivers stop taking spawns. Members keep to MaxEntities
	// but cannot see each other's spawns in flight, and one that was allowed should not vanish.
	// Beyond either, each seat still has a share: see guard.Quota.
	EntityCeiling = 2 * MaxEntities

	// MaxPacket leaves room for relaying and sealing, and fits a data channel's 1,191 bytes unsplit.
	MaxPacket = 1150
)

// Forever is the deadline of something that has nothing to do.
const Forever = time.Duration(math.MaxInt64)

// ErrMalformed marks bytes that no correct peer would send.
var ErrMalformed = errors.New("malformed")

// A MemberID counts a room's members from 1, in order of joining.
type MemberID uint32

// A Holder counts, from 1, the processes that have held a seat in a room. A member
// who comes back by ticket is a new one, so that its links are not the old one's.
type Holder uint32

// A ZoneID names a zone.
type ZoneID uint32

// FirstEncounter is the lowest zone that a game may not name itself.
const FirstEncounter ZoneID = 1 << 31

// NewEncounter is no zone, but asks for a fresh one.
const NewEncounter ZoneID = math.MaxUint32

// An Epoch is the number of the ledger record that granted some authority.
type Epoch uint64

// A Term is one owner's time with an entity. Of two, the later one counts.
type Term struct {
	// Epoch is that of the member who spawned it, or of its last handover. The level's first is that of its master's appointment.
	Epoch Epoch
	// Handovers counts those before it.
	Handovers uint32
}

// Before reports whether t had ended by the time of other.
func (t Term) Before(other Term) bool {
	return t.Epoch < other.Epoch || t.Epoch == other.Epoch && t.Handovers < other.Handovers
}

// A Tick counts the room's ticks from its creation.
type Tick int64

// MaxTick bounds the ticks that are believed: four years at the highest rate.
const MaxTick Tick = 1 << 33

// An EntityID names an entity. A spawned one is a block and an index within it.
type EntityID uint64

const (
	// firstSpawned lies above every placed ID, which is at most 2^32 × 100,000.
	firstSpawned = 1 << 49
	// BlockSize lasts three days at a thousand spawns a second.
	BlockSize = 1 << 28
	// MaxBlock keeps IDs below 2^53, where JavaScript's numbers are exact.
	MaxBlock = (1<<53-firstSpawned)/BlockSize - 1
)

// SpawnedID is the ID at an index of a block.
func SpawnedID(block, index uint32) EntityID {
	return firstSpawned + EntityID(block)*BlockSize + EntityID(index)
}

// MaxPlaced is the number of indexes in a zone.
const MaxPlaced = 100_000

// PlacedID is the ID at an index of a zone.
func PlacedID(zone ZoneID, index int) EntityID { return EntityID(zone)*MaxPlaced + EntityID(index) + 1 }

// Placed reports whether id is a placed entity's, and in which zone.
func (id EntityID) Placed() (zone ZoneID, placed bool) {
	return ZoneID((id - 1) / MaxPlaced), id.IsPlaced()
}

// IsPlaced is Placed without the zone.
func (id EntityID) IsPlaced() bool { return id-1 < (1<<32)*MaxPlaced }

// Block is the block that a spawned ID came from.
func (id EntityID) Block() (block uint32, spawned bool) {
	return uint32((id - firstSpawned) / BlockSize), id >= firstSpawned
}

// A Rect is a view, with Min at or below Max on both axes.
type Rect struct{ MinX, MinY, MaxX, MaxY float64 }

// Holds reports whether the point lies in r, edges included.
func (r Rect) Holds(x, y float64) bool {
	return x >= r.MinX && x <= r.MaxX && y >= r.MinY && y <= r.MaxY
}

// Covers reports whether all of other lies in r.
func (r Rect) Covers(other Rect) bool {
	return r.Holds(other.MinX, other.MinY) && r.Holds(other.MaxX, other.MaxY)
}

// Centre is the point in the middle.
func (r Rect) Centre() (x, y float64) { return (r.MinX + r.MaxX) / 2, (r.MinY + r.MaxY) / 2 }

// Size is the length of the longer side.
func (r Rect) Size() float64 { return max(r.MaxX-r.MinX, r.MaxY-r.MinY) }

// Grow moves every edge outwards by margin.
func (r Rect) Grow(margin float64) Rect {
	return Rect{r.MinX - margin, r.MinY - margin, r.MaxX + margin, r.MaxY + margin}
}

// Expand recovers a counter from its low bits, as the value nearest to near.
func Expand(low uint64, width int, near uint64) uint64 {
	ahead := int64((low-near)<<(64-width)) >> (64 - width)
	if ahead < 0 && uint64(-ahead) > near {
		ahead += 1 << width
	}
	return near + uint64(ahead)
}

// AwayAfter is how long a member may go unheard before it is Away.
const AwayAfter = 2 * time.Second
