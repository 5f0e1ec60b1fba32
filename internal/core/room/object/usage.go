package object

import "github.com/warren/warren/internal/core/proto/wire"

// The seats' shares come on top of a room's limits, and add up to one part in spareParts of them.
const spareParts = 4

// Kept forms count against none of the limits on objects, but have their own, so many times
// as high. Several builds can each fill a room before the next is refused anything.
const keptTimes = 4

// A Usage is what some objects take, or how much that has changed.
type Usage struct {
	count, bytes    int // of those that show
	kept, keptBytes int // of kept forms
	shelves         int
}

// usage counts a shelf's definition as kept already, so that what is kept does not grow when another build comes.
func (s *Shelf) usage() Usage {
	return Usage{count: s.count, bytes: s.bytes, keptBytes: len(s.definition), shelves: 1}
}

func (s *keptShelf) usage() Usage {
	return Usage{kept: s.count, keptBytes: s.bytes + len(s.definition), shelves: 1}
}

// Plus returns u with another added so many times.
func (u Usage) Plus(other Usage, times int) Usage {
	return u.with(other, func(a, b int) int { return a + times*b })
}

// Within returns as much of u as lies between nothing and all.
func (u Usage) Within(all Usage) Usage {
	return u.with(all, func(n, most int) int { return max(0, min(n, most)) })
}

func (u Usage) with(v Usage, f func(a, b int) int) Usage {
	return Usage{f(u.count, v.count), f(u.bytes, v.bytes), f(u.kept, v.kept), f(u.keptBytes, v.keptBytes), f(u.shelves, v.shelves)}
}

// Grows reports whether a change adds objects or bytes.
func (u Usage) Grows() bool { return u.count > 0 || u.bytes > 0 || u.bytes+u.keptBytes > 0 }

// Memory is about the bytes that the objects hold, in the table and in the pages that downloads and snapshots are made of.
func (u Usage) Memory() int64 {
	const itemMemory, shelfMemory = 56, 512
	return 2*int64(u.bytes+u.keptBytes) + itemMemory*int64(u.count+u.kept) + shelfMemory*int64(u.shelves)
}

// Modest reports whether what one member has added is within the share that is kept for each of a room's seats.
func (u Usage) Modest(seats int) bool {
	count, bytes := MaxCount/spareParts/seats, MaxBytes/spareParts/seats
	return u.count <= count && u.bytes <= bytes && !u.keepsOver(count, bytes)
}

// Check returns an error if a change has taken all of a room's objects, which now take u, past a limit.
// A modest member has its share even when another has used the limit up.
func (u Usage) Check(added Usage, modest bool) error {
	count, bytes := MaxCount, MaxBytes
	if modest {
		count, bytes = count+count/spareParts, bytes+bytes/spareParts
	}
	switch {
	case added.count > 0 && u.count > count:
		return wire.Errorf(wire.ErrTooLarge, "the room would pass its limit of 1,000,000 objects that are not zero")
	case added.bytes > 0 && u.bytes > bytes:
		return wire.Errorf(wire.ErrTooLarge, "the room's objects would pass their limit of 64 MiB")
	case added.Grows() && u.keepsOver(count, bytes):
		return errKept("the room", "256 MiB or 4,000,000 objects")
	}
	return nil
}

// keepsOver reports whether the kept forms are past the limits that go with those on objects.
func (u Usage) keepsOver(count, bytes int) bool {
	return u.kept > keptTimes*count || u.keptBytes > keptTimes*bytes
}

func errKept(whose, limit string) error {
	return wire.Errorf(wire.ErrTooLarge, "what %s keeps for other versions of the game has passed its limit of %s; "+
		"the server's operator can remove some with warren data export and import", whose, limit)
}

// The limits on one member's private objects, which are no part of its room's.
const (
	maxPrivateCount = 250_000
	maxPrivateBytes = 16 << 20
)

// CheckPrivate is Check for one member's private objects. One who has more already may keep and shrink them.
func (u Usage) CheckPrivate(added Usage) error {
	switch {
	case added.count > 0 && u.count > maxPrivateCount:
		return wire.Errorf(wire.ErrTooLarge, "this member would pass its limit of 250,000 private objects that are not zero")
	case added.bytes > 0 && u.bytes > maxPrivateBytes:
		return wire.Errorf(wire.ErrTooLarge, "this member's private objects would pass their limit of 16 MiB")
	case added.Grows() && u.keepsOver(maxPrivateCount, maxPrivateBytes):
		return errKept("this member", "64 MiB or 1,000,000 objects")
	}
	return nil
}

// Stored is about the most bytes that the objects take in a store, however far apart their indexes are.
func (u Usage) Stored() int64 {
	const index, shelf = 4, 32
	return int64(u.bytes+u.keptBytes) + index*int64(u.count+u.kept) + shelf*int64(u.shelves)
}
