package lobby

import "github.com/warren/warren/internal/core/proto/wire"

// entryFormat is an entry's first byte. Nodes of two releases share a lobby during
// an upgrade, so a reader passes over what a later one adds at the end.
const entryFormat = 1

// An Entry is what a room's host tells the lobby.
type Entry struct {
	wire.Listing
	Version  uint64 // the fingerprint of its definitions
	Knocking int
	Deserted bool // it has members, and all are Away
	// Arrivals counts the joiners that the lobby has sent there, seated or not.
	Arrivals uint32
}

// Fits reports whether a quick join may enter the room, if it has a seat. One that has been turned
// away knocks no more, or a moderator who refuses all would keep everyone from playing.
func (e *Entry) Fits(w Wish) bool {
	return e.Version == w.Version && !e.Locked && !e.Deserted && (!e.Moderated || w.Avoid == "") && e.Labels.Has(w.Labels)
}

// Marshal returns the entry as it passes between nodes.
func (e *Entry) Marshal() []byte {
	w := wire.Begin(entryFormat)
	w.Uint(e.Version, 64)
	w.Uint(uint64(e.Arrivals), 32)
	w.Uint(uint64(e.Knocking), 16)
	w.Bool(e.Deserted)
	w.Bytes(e.Listing.Marshal())
	return w.Data()
}

// ParseEntry reads what Marshal wrote.
func ParseEntry(data []byte) (e Entry, err error) {
	r := wire.Open(data, entryFormat)
	e.Version, e.Arrivals, e.Knocking = r.Uint(64), uint32(r.Uint(32)), int(r.Uint(16))
	e.Deserted = r.Bool()
	listing := r.Bytes(wire.MaxAnswer)
	if r.Err() != nil {
		return e, r.Err()
	}
	e.Listing, err = wire.ParseListing(listing)
	return e, err
}
