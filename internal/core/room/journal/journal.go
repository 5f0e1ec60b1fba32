// Package journal is what lies between a room and the store that keeps it.
//
// A room's journal is a list of entries that begins with a snapshot. The host
// writes and reads the entries; a store keeps them and does not look inside.
package journal

import (
	"errors"
	"time"
)

// What may be wrong with a store. Its errors wrap these, and add particulars that are for the operator alone.
var (
	ErrDamaged = errors.New("damaged")
	ErrFull    = errors.New("the disk is full")
	ErrNoRoom  = errors.New("there is no such room")
	// ErrUnavailable will pass, here or on another node, so a room's members are left to come back.
	ErrUnavailable = errors.New("the store is out of reach")
)

// Elsewhere is the error for a room that another node of a cluster holds.
type Elsewhere struct{ URL string }

func (e *Elsewhere) Error() string { return "the room is hosted at " + e.URL }

// Explain returns what a member may be told of a store's error.
func Explain(err error) string {
	switch {
	case errors.Is(err, ErrDamaged):
		return "what is stored of it is damaged; the server's log says more"
	case errors.Is(err, ErrFull):
		return ErrFull.Error()
	}
	return "its storage has failed; the server's log says more"
}

// A Batch is stored whole or not at all. Its entries never change, and none is empty.
type Batch struct {
	Entries [][]byte
	// Snapshot says that the entries replace all that came before.
	Snapshot bool
	// Vacant says that no seat is taken, so the room need not be hosted after a restart.
	Vacant bool
	// Saves each replace what is stored for their member. None is named twice.
	Saves []Save
	// Swaps name no record twice. If any has another stamp than it expects, the batch fails with ErrChanged and ErrUnavailable.
	Swaps []Swap

	// HasObjects says that the journal holds objects. A room with those, or with any save, is kept until someone says otherwise.
	HasObjects bool
	// Keep is how long after it empties the game wants the room deleted, or 0 if it does not say.
	Keep time.Duration
}

// A Save is what a room keeps for one member while that is absent. It is no part of the journal, and is read only when asked for.
type Save struct {
	Member uint32
	// Subject is another way to find it, or 0 for none. No two of a room's saves have the same.
	Subject uint64
	Data    []byte // empty to remove it
}

// Size is the bytes of its entries.
func (b Batch) Size() (size int64) {
	for _, entry := range b.Entries {
		size += int64(len(entry))
	}
	return size
}

// A Standing is what a store knows of a room without opening it.
type Standing int

// The standings.
const (
	Unsure Standing = iota // it may have members
	Vacant                 // no seat is taken
	Absent                 // there is no such room
)

// An Overview is what a store lists of a room.
type Overview struct {
	Room     string
	Occupied bool // a seat is taken
	Size     int64
	Written  time.Time
}

// A Store keeps the journals of rooms, which it names by wire.Key. It is safe for concurrent use, but a room
// is open at most once, and has one Append under way at a time.
type Store interface {
	Records
	// Open returns a room's entries from its last snapshot on, or none if there is no such
	// room. It may block. Unless it fails, the room is open, and does not expire, until Release.
	Open(room string) (entries [][]byte, err error)
	// Append adds to an open room's journal, which begins with a snapshot. It does not block.
	// It calls done, from any goroutine or its own, once the batch is safe. After an error the
	// batch may or may not be there, and the room must be released.
	Append(room string, b Batch, done func(error))
	// ReadSave returns an open room's save for a member, or if that is 0, for a subject, as of the
	// last batch that is safe. Its Data is empty if there is none. It may block, and be called during an Append.
	ReadSave(room string, member uint32, subject uint64) (Save, error)
	// Release closes a room. The store keeps it for a time after its last Append.
	Release(room string)
	// Peek costs less than Open, and changes nothing. It may block briefly.
	Peek(room string) Standing
	// Browse passes visit every room, in no order. It may block.
	Browse(visit func(Overview)) error
	// Delete removes a room that is not open. It may block.
	Delete(room string) error
	// SizeOf is about the bytes that Open would return, or 0 if that is not known. It may block briefly.
	SizeOf(room string) int64
	// Size is about the bytes of all journals. It does not block.
	Size() int64
}
