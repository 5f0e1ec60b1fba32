package warren

import "github.com/warren/warren/internal/core/proto/wire"

// Errors for [errors.Is]. Each comes wrapped with the particulars.
var (
	// ErrNoRoom means that the room does not exist, and was not to be created.
	ErrNoRoom = wire.ErrNoRoom
	// ErrRoomFull means that every seat is taken. A member who is Away keeps its seat.
	ErrRoomFull = wire.ErrRoomFull
	// ErrRefused means that the server or the room's rules do not allow it.
	ErrRefused = wire.ErrRefused
	// ErrSchema means that a definition is bad, or differs from the room's.
	ErrSchema = wire.ErrSchema
	// ErrNotOwner means that the entity is another member's, to Set or to drive.
	ErrNotOwner = wire.ErrNotOwner
	// ErrHeld means that another member holds the entity.
	ErrHeld = wire.ErrHeld
	// ErrGone means that the entity has been despawned, or the zone left.
	ErrGone = wire.ErrGone
	// ErrRange means that a value is NaN, too long or out of its range. Nothing has changed.
	ErrRange = wire.ErrRange
	// ErrTooLarge means that one of Warren's limits would be passed.
	ErrTooLarge = wire.ErrTooLarge
	// ErrBacklog means that a queue of events, commits or orders is full.
	ErrBacklog = wire.ErrBacklog
	// ErrClosed means that the room is over for this member.
	ErrClosed = wire.ErrClosed
)
