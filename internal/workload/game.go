package workload

import "github.com/warren/warren"

const (
	// usualWorld is the side of the square world, in units.
	usualWorld = 256
	// maxWorld is the side that wideBody has room for.
	maxWorld = 4096

	positionStep = 1.0 / 64
	viewWidth    = 64
	viewHeight   = 36
)

// A body is a player or a monster.
type body struct {
	Pos     warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
	Heading float64     `warren:"motion,angle,bits=8"`
	Anim    int         `warren:"motion,min=0,max=15"`
	HP      int         `warren:"min=0,max=1023"`
}

// A wideBody is a body in a larger world. A range is part of a type, so it
// cannot be chosen at run time.
type wideBody struct {
	Pos     warren.Vec2 `warren:"position,min=0,max=4096,step=1/64"`
	Heading float64     `warren:"motion,angle,bits=8"`
	Anim    int         `warren:"motion,min=0,max=15"`
	HP      int         `warren:"min=0,max=1023"`
}

// A kind is a warren.Kind of either body.
type kind interface {
	spawn(r *warren.Room, b body) (id warren.EntityID, set func(body) error, err error)
	value(r *warren.Room, id warren.EntityID) (body, bool)
	smooth(r *warren.Room, id warren.EntityID) (body, bool)
	count(r *warren.Room) int
	values(r *warren.Room) map[warren.EntityID]body
}

func defineKind(g *warren.Game, name string, world float64, o warren.KindOptions) kind {
	if world <= usualWorld {
		return kindOf[body]{warren.DefineKind[body](g, name, o)}
	}
	return kindOf[wideBody]{warren.DefineKind[wideBody](g, name, o)}
}

type kindOf[T body | wideBody] struct{ *warren.Kind[T] }

func (k kindOf[T]) spawn(r *warren.Room, b body) (warren.EntityID, func(body) error, error) {
	e, err := k.Spawn(r, T(b))
	if err != nil {
		return 0, nil, err
	}
	return e.ID(), func(b body) error { return e.Set(T(b)) }, nil
}

func (k kindOf[T]) value(r *warren.Room, id warren.EntityID) (body, bool) {
	e, ok := k.Get(r, id)
	if !ok {
		return body{}, false
	}
	return body(e.Value()), true
}

func (k kindOf[T]) smooth(r *warren.Room, id warren.EntityID) (body, bool) {
	e, ok := k.Get(r, id)
	if !ok {
		return body{}, false
	}
	return body(e.Smooth()), true
}

func (k kindOf[T]) count(r *warren.Room) (n int) {
	for range k.All(r) {
		n++
	}
	return n
}

func (k kindOf[T]) values(r *warren.Room) map[warren.EntityID]body {
	all := map[warren.EntityID]body{}
	for e := range k.All(r) {
		all[e.ID()] = body(e.Value())
	}
	return all
}

// replicas is a kind whose values were seen elsewhere, and needs no room.
type replicas struct {
	kind
	seen map[warren.EntityID]body
}

func (k *replicas) value(_ *warren.Room, id warren.EntityID) (body, bool) {
	b, ok := k.seen[id]
	return b, ok
}

func (k *replicas) count(*warren.Room) int { return len(k.seen) }

func viewAround(p warren.Vec2) warren.Rect {
	return warren.Rect{
		Min: warren.Vec2{X: p.X - viewWidth/2, Y: p.Y - viewHeight/2},
		Max: warren.Vec2{X: p.X + viewWidth/2, Y: p.Y + viewHeight/2},
	}
}
