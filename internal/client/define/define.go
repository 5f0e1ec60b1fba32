// Package define gathers a game's definitions from Go types, for packages warren and orders.
package define

import (
	"reflect"
	"sync"

	"github.com/warren/warren/internal/client/structs"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Game is safe for concurrent use.
type Game struct {
	mu       sync.Mutex
	shapes   structs.Shapes
	data     schema.Game
	binders  []func(*schema.Schema)
	compiled *schema.Schema // of data, or nil
	fixed    bool           // a Join has used it
	err      error
}

// A Handle is embedded in a type of another package. It lets Warren's own packages reach the Game beneath with nothing exported.
type Handle struct{ game Game }

func (h *Handle) inner() *Game { return &h.game }

// Of returns the Game beneath a type that embeds a Handle.
func Of(outer interface{ inner() *Game }) *Game { return outer.inner() }

// Init comes before any other use.
func (g *Game) Init(name string, shapes structs.Shapes) { g.data.Name, g.shapes = name, shapes }

// Shapes are the Go types of vectors and rotations.
func (g *Game) Shapes() structs.Shapes { return g.shapes }

// Err reports the first bad definition.
func (g *Game) Err() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.compile()
}

// File returns the definitions so far, as they are saved.
func (g *Game) File() ([]byte, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.compile(); err != nil {
		return nil, err
	}
	return g.data.File(), nil
}

func (g *Game) compile() (err error) {
	if g.err != nil || g.compiled != nil {
		return g.err
	}
	g.compiled, err = schema.Compile(g.data)
	return err
}

// Fix ends the game's definitions, and returns their schema.
func (g *Game) Fix() (*schema.Schema, error) {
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

// Add gives add the fields of t, if there is one, to put in the game, and has bind called once the schema is final.
func (g *Game) Add(name string, t reflect.Type, add func(*schema.Game, []schema.Field) error, bind func(*schema.Schema)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.err != nil {
		return
	}
	if g.fixed {
		g.err = Late(name)
		return
	}
	var fields []schema.Field
	if t != nil {
		fields, g.err = structs.Describe(name, t, g.shapes)
	}
	if g.err == nil {
		g.err = add(&g.data, fields)
	}
	g.compiled, g.binders = nil, append(g.binders, bind)
}

// Late is the error of a definition that came after the first Join.
func Late(name string) error {
	return wire.Errorf(wire.ErrSchema, "%q was defined after its game's first Join; define everything before that", name)
}
