package wire

// A Cause says why input was dropped. Its values are the keys of Stats.Dropped.
type Cause string

// The causes.
const (
	DropMalformed  Cause = "malformed"  // no correct peer would send it
	DropUnsealed   Cause = "unsealed"   // a datagram that is forged, damaged or replayed
	DropDuplicate  Cause = "duplicate"  // a packet that had arrived already
	DropOvertaken  Cause = "overtaken"  // a packet so late that what it builds on is gone
	DropStranger   Cause = "stranger"   // from or for someone who is not in the room
	DropStale      Cause = "stale"      // relies on an epoch that has ended
	DropForbidden  Cause = "forbidden"  // its sender has no say over it
	DropSpeed      Cause = "speed"      // motion faster than its kind allows
	DropGone       Cause = "gone"       // a command for an entity that is no more
	DropBacklog    Cause = "backlog"    // its queue was full
	DropLimit      Cause = "limit"      // beyond a limit of the room's or the server's, or an offer too soon after the last
	DropUnreadable Cause = "unreadable" // a token's ReadBits refused it
)

// Causes lists them all.
var Causes = []Cause{
	DropMalformed, DropUnsealed, DropDuplicate, DropOvertaken, DropStranger, DropStale,
	DropForbidden, DropSpeed, DropGone, DropBacklog, DropLimit, DropUnreadable,
}

// Drops counts dropped input by cause.
type Drops map[Cause]uint64

// The limits that a server's rooms apply, by their names in refusals and in metrics.
const (
	LimitRooms          = "rooms"
	LimitStorage        = "storage"
	LimitHourlyStorage  = "hourly-storage"
	LimitMemory         = "memory"
	LimitRoomMemory     = "room-memory"
	LimitMemberMemory   = "member-memory"
	LimitEntities       = "entities"
	LimitMemberBytes    = "member-bytes"
	LimitMemberMessages = "member-messages"
	LimitRelayBytes     = "relay-bytes"
	LimitPassphrases    = "passphrases"
	LimitAdmissionTime  = "admission-time"
	LimitAdmissionBytes = "admission-bytes"
)

// Limits lists them all.
var Limits = []string{
	LimitRooms, LimitStorage, LimitHourlyStorage, LimitMemory, LimitRoomMemory, LimitMemberMemory, LimitEntities,
	LimitMemberBytes, LimitMemberMessages, LimitRelayBytes, LimitPassphrases, LimitAdmissionTime, LimitAdmissionBytes,
}
