package warren

import (
	"reflect"
	"sync"

	"github.com/warren/warren/internal/schema"
	"github.com/warren/warren/internal/structs"
	"github.com/warren/warren/internal/wire"
)

// A Game holds definitions. They are made once, before the first Join, and may
// then be shared by any number of rooms and goroutines.
type Game struct {
	mu       sync.Mutex
	data     schema.Game
	binders  []func(*schema.Schema)
	compiled *schema.Schema // of data, or nil
	fixed    bool           // a Join has used it
	err      error
}

// NewGame returns a game with no definitions. Only members of the same game can share a room.
func NewGame(name string) *Game { return &Game{data: schema.Game{Name: name}} }

// Err reports the first bad definition, naming its type and field. Join reports it too.
func (g *Game) Err() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.compile()
}

func (g *Game) compile() (err error) {
	if g.err != nil || g.compiled != nil {
		return g.err
	}
	g.compiled, err = schema.Compile(g.data)
	return err
}

// fix ends the game's definitions, and returns their schema.
func (g *Game) fix() (*schema.Schema, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.compile(); err != nil {
		return nil, err
	}
	for _, bind := range g.binders {
		bind(g.compiled)
	}
	g.binders, g.fixed = nil, true
	return g.compiled, nil
}

// define adds the fields of t to the game through add, and has bind called once the schema is final.
func (g *Game) define(name string, t reflect.Type, add func([]schema.Field) error, bind func(*schema.Schema)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.err != nil {
		return
	}
	if g.fixed {
		g.err = lateDefinition(name)
		return
	}
	fields, err := structs.Describe(name, t, shapes)
	if err == nil {
		err = add(fields)
	}
	g.err, g.compiled, g.binders = err, nil, append(g.binders, bind)
}

func lateDefinition(name string) error {
	return wire.Errorf(ErrSchema, "%q was defined after its game's first Join; define everything before that", name)
}

// A definition is what a Kind and an Event have in common.
type definition struct {
	game *Game
	name string
}

// check says why the definition cannot be used in a room, if it cannot.
func (d *definition) check(r *Room, bound func() bool) error {
	switch {
	case d.game != r.game:
		return wire.Errorf(ErrSchema, "%q was defined on another Game than the one that room %q was joined with", d.name, r.Name())
	case !bound():
		return lateDefinition(d.name)
	}
	return nil
}
