package player

import "github.com/warren/warren/internal/core/proto/wire"

// A Save is a player's PerPlayer objects, in all rooms of one game. One room at a time has it on lease, and only that room writes it.
type Save struct {
	// Room is the last to have taken it, and Lease a random number that it drew then. Both are zero once it has been given back.
	Room  string
	Lease uint64
	// Trusted is set once a room of trusted masters has written it. No other room may, ever after.
	Trusted bool
	Objects []byte // from object.Table.Pack
}

// SaveKey names the save of a subject, which has been through Shorten.
func SaveKey(game, subject string) string { return savePrefix + wire.Key(game, subject) }

// Marshal returns a record's data.
func (s *Save) Marshal() []byte {
	w := wire.Begin(format)
	w.Uint(s.Lease, 64)
	w.Bool(s.Trusted)
	w.String(s.Room)
	w.Align()
	w.Raw(s.Objects)
	return w.Data()
}

// ParseSave reads a record's data, of which Objects is then a part. No data is the zero Save.
func ParseSave(data []byte) (Save, error) {
	if len(data) == 0 {
		return Save{}, nil
	}
	r := wire.Open(data, format)
	s := Save{Lease: r.Uint(64), Trusted: r.Bool(), Room: r.String(wire.MaxName), Objects: r.Rest()}
	if r.Err() != nil {
		return Save{}, errFormat("the save", data)
	}
	return s, nil
}
