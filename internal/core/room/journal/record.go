package journal

import (
	"errors"
	"iter"
)

// ErrChanged says that a record did not have the stamp that a Swap named.
var ErrChanged = errors.New("another process has changed it")

// A Record is kept apart from every room, and never expires: a player's save, or a ban. Package player has their keys and data.
type Record struct {
	Key string
	// Stamp is the fence: each write gives it another. It is above 0, or 0 if there is no such record.
	Stamp int64
	Data  []byte
}

// AnyStamp as Swap.From replaces whatever is there.
const AnyStamp = -1

// A Swap replaces a record that has the stamp From. With no Data it removes it.
type Swap struct {
	Record
	From int64
}

// Records is the part of a Store that keeps them. Each method may block, and needs no room to be open.
type Records interface {
	// ReadRecord returns one with only its Key if there is none. One that is damaged, or may be, is ErrDamaged.
	ReadRecord(key string) (Record, error)
	// Swap returns once the change is safe, or with ErrChanged.
	Swap(s Swap) error
	// ListRecords yields those whose keys have a prefix, in order of key. A damaged one comes with its error.
	ListRecords(prefix string) iter.Seq2[Record, error]
}
