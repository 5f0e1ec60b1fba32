package workload

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/warren/warren"
)

// gridCells each hold a letter, which every form of grid can.
const gridCells = 4096

type (
	arrayGrid struct{ Cells [gridCells]uint8 }
	sliceGrid struct {
		Cells []uint8 `warren:"max=4096"`
	}
	stringGrid struct {
		Cells string `warren:"max=4096"`
	}
)

// GridCost is, for each form of grid, what its viewer received and its writer sent.
type GridCost map[string]FormCost

// A FormCost is in wire bytes a second.
type FormCost struct {
	WireDown float64 `json:"wire_down"`
	WireUp   float64 `json:"wire_up"`
}

// Grid changes one of 4,096 values in each tick, in each of four hubs that have a writer and a viewer.
// The values are an entity's array, slice or string, or an object's array.
func Grid(ctx context.Context, s Server, o Options) (*Result, error) {
	game, seeds := warren.NewGame("bench"), rand.New(rand.NewPCG(o.Seed, 0))
	forms := []gridForm{
		entityForm(game, "array", func(c []byte) arrayGrid { return arrayGrid{[gridCells]uint8(c)} }, func(g arrayGrid) []byte { return g.Cells[:] }),
		entityForm(game, "slice", func(c []byte) sliceGrid { return sliceGrid{c} }, func(g sliceGrid) []byte { return g.Cells }),
		entityForm(game, "string", func(c []byte) stringGrid { return stringGrid{string(c)} }, func(g stringGrid) []byte { return []byte(g.Cells) }),
		objectForm(game, "object"),
	}
	r := &run{Options: o, name: "grid", game: game}
	for _, form := range forms {
		b := &board{gridForm: form}
		join := warren.JoinOptions{Room: form.name, Settings: warren.Settings{Mode: warren.Hub, Rate: rate}}
		r.bots = append(r.bots,
			&bot{role: &gridWriter{board: b, random: branch(seeds)}, join: join, random: branch(seeds)},
			&bot{role: gridViewer{b}, join: join, random: branch(seeds), counted: true})
	}
	result, err := r.play(ctx, s)
	if result != nil {
		result.Grid = GridCost{}
		for i, form := range forms {
			writer, viewer := r.bots[2*i].meter.cost(), r.bots[2*i+1].meter.cost()
			result.Grid[form.name] = FormCost{WireDown: viewer.WireDown, WireUp: writer.WireUp}
		}
	}
	return result, err
}

// A gridForm is one way to share the cells.
type gridForm struct {
	name  string
	write func(r *warren.Room, cells []byte) error
	read  func(r *warren.Room) []byte
}

func entityForm[T any](g *warren.Game, name string, lower func([]byte) T, raise func(T) []byte) gridForm {
	kind := warren.DefineKind[T](g, name, warren.KindOptions{})
	return gridForm{
		name: name,
		write: func(r *warren.Room, cells []byte) error {
			for e := range kind.Owned(r) {
				return e.Set(lower(cells))
			}
			_, err := kind.Spawn(r, lower(cells))
			return err
		},
		read: func(r *warren.Room) []byte {
			for e := range kind.All(r) {
				return raise(e.Value())
			}
			return nil
		},
	}
}

func objectForm(g *warren.Game, name string) gridForm {
	objects := warren.DefineObjects[arrayGrid](g, name, warren.ObjectOptions{})
	return gridForm{
		name: name,
		write: func(r *warren.Room, cells []byte) error {
			return r.Commit(nil, objects.Change(0, func(g *arrayGrid) error {
				copy(g.Cells[:], cells)
				return nil
			}))
		},
		read: func(r *warren.Room) []byte {
			g := objects.Get(r, 0)
			return g.Cells[:]
		},
	}
}

// A board is the truth about one grid: what its writer has lately written, oldest first.
type board struct {
	gridForm
	mu     sync.Mutex
	recent []writing
}

type writing struct {
	at    time.Duration
	cells []byte
}

func (b *board) record(w writing) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.recent = append(b.recent[max(len(b.recent)-remembered, 0):], w)
}

// held reports whether the writer has held those cells at any time since.
func (b *board) held(cells []byte, since time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, w := range slices.Backward(b.recent) {
		if slices.Equal(w.cells, cells) {
			return true
		}
		if w.at <= since {
			break
		}
	}
	return false
}

type gridWriter struct {
	*board
	random  *rand.Rand
	last    writing
	written time.Duration // in ticks
}

const letters = 26

func (w *gridWriter) enter(r *warren.Room, now time.Duration) error {
	w.last = writing{now, make([]byte, gridCells)}
	for i := range w.last.cells {
		w.last.cells[i] = 'a' + byte(w.random.IntN(letters))
	}
	w.record(w.last)
	return w.write(r, w.last.cells)
}

func (w *gridWriter) play(r *warren.Room, now time.Duration, _ bool) error {
	// It writes halfway through the room's ticks, or else uneven frames would put two changes in some and none in others.
	due := (r.Now() + tick/2) / tick
	if due == w.written {
		return nil
	}
	w.written = due
	w.last = writing{now, slices.Clone(w.last.cells)}
	cell := &w.last.cells[w.random.IntN(gridCells)]
	*cell = 'a' + (*cell-'a'+1+byte(w.random.IntN(letters-1)))%letters
	w.record(w.last)
	return w.write(r, w.last.cells)
}

func (*gridWriter) sample(*warren.Room, time.Duration, *Check) {}
func (*gridWriter) difference(*warren.Room) error              { return nil }

type gridViewer struct{ *board }

func (gridViewer) enter(*warren.Room, time.Duration) error      { return nil }
func (gridViewer) play(*warren.Room, time.Duration, bool) error { return nil }

func (v gridViewer) sample(r *warren.Room, now time.Duration, c *Check) {
	c.State.count(v.held(v.read(r), now-freshFor))
}

func (v gridViewer) difference(r *warren.Room) error {
	if !v.held(v.read(r), math.MaxInt64) {
		return errors.New("has a grid that is not its writer's last")
	}
	return nil
}
