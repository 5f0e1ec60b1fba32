package warren

import (
	"github.com/warren/warren/internal/client/define"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Game holds definitions. They are made once, before the first Join, and may
// then be shared by any number of rooms and goroutines.
type Game struct {
	definitions //nolint:unused // define.Of reaches it
	// kinds return each kind's part of a room, by its index in the schema.
	kinds map[int]func(*Room) kindListener
}

type definitions = define.Handle //nolint:unused // as above

// NewGame returns a game with no definitions. Only members of the same game can share a room.
func NewGame(name string) *Game {
	g := &Game{kinds: map[int]func(*Room) kindListener{}}
	define.Of(g).Init(name, shapes)
	return g
}

// Err reports the first bad definition, naming its type and field. Join reports it too.
func (g *Game) Err() error { return define.Of(g).Err() }

// Definitions returns the game's as a file, for the commands "warren generate" and "warren diff". It fails as Err does.
func (g *Game) Definitions() ([]byte, error) { return define.Of(g).File() }

// A definition is what a Kind, an Event and Objects have in common.
type definition struct {
	game *Game
	name string
	slot int // among a room's parts, from 1, once the game has been joined
}

// partIn returns a definition's handlers and scratch space in a room, which are made on first use.
func partIn[P any](r *Room, d *definition, parts []any, create func() P) (part P, err error) {
	switch {
	case d.game != r.game:
		return part, wire.Errorf(ErrSchema, "%q was defined on another Game than the one that room %q was joined with", d.name, r.Name())
	case d.slot == 0:
		return part, define.Late(d.name)
	case parts[d.slot-1] == nil:
		parts[d.slot-1] = create()
	}
	return parts[d.slot-1].(P), nil
}
