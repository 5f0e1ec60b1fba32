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

// A mob is a monster that changes hands, so its AI's notes travel with it.
type mob struct {
	Pos     warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
	Heading float64     `warren:"motion,angle,bits=8"`
	Anim    int         `warren:"motion,min=0,max=15"`
	HP      int         `warren:"min=0,max=1023"`
	Goal    warren.Vec2 `warren:"handover,min=0,max=256,step=1/64"`
	Speed   float64     `warren:"handover,min=0,max=4,step=1/64"`
	Rest    float64     `warren:"handover,min=0,max=2,step=1/64"`
}

// A wideMob is to a mob what a wideBody is to a body.
type wideMob struct {
	Pos     warren.Vec2 `warren:"position,min=0,max=4096,step=1/64"`
	Heading float64     `warren:"motion,angle,bits=8"`
	Anim    int         `warren:"motion,min=0,max=15"`
	HP      int         `warren:"min=0,max=1023"`
	Goal    warren.Vec2 `warren:"handover,min=0,max=4096,step=1/64"`
	Speed   float64     `warren:"handover,min=0,max=4,step=1/64"`
	Rest    float64     `warren:"handover,min=0,max=2,step=1/64"`
}

func (b body) mob() mob { return mob{Pos: b.Pos, Heading: b.Heading, Anim: b.Anim, HP: b.HP} }

func (m mob) body() body { return body{m.Pos, m.Heading, m.Anim, m.HP} }

// A kind is a warren.Kind of any of those four.
type kind interface {
	spawn(r *warren.Room, m mob) (entity, error)
	place(r *warren.Room, index int, m mob) (entity, error)
	get(r *warren.Room, id warren.EntityID) (entity, bool)
	owned(r *warren.Room) []entity
	onOwner(r *warren.Room, f func(entity))
	value(r *warren.Room, id warren.EntityID) (body, bool)
	smooth(r *warren.Room, id warren.EntityID) (body, bool)
	count(r *warren.Room) int
	values(r *warren.Room) map[warren.EntityID]body
}

// An entity is a warren.Entity of a kind.
type entity interface {
	ID() warren.EntityID
	Mine() bool
	Follow(warren.Following) error
	Following() warren.Following
	value() mob
	set(mob) error
}

// defineKind gives handover fields to the kinds that change hands.
func defineKind(g *warren.Game, name string, world float64, o warren.KindOptions) kind {
	switch narrow := world <= usualWorld; {
	case o.Control == warren.Spawner && narrow:
		return bodyKind[body](g, name, o)
	case o.Control == warren.Spawner:
		return bodyKind[wideBody](g, name, o)
	case narrow:
		return mobKind[mob](g, name, o)
	}
	return mobKind[wideMob](g, name, o)
}

func bodyKind[T body | wideBody](g *warren.Game, name string, o warren.KindOptions) kind {
	return &kindOf[T]{warren.DefineKind[T](g, name, o), func(m mob) T { return T(m.body()) }, func(v T) mob { return body(v).mob() }}
}

func mobKind[T mob | wideMob](g *warren.Game, name string, o warren.KindOptions) kind {
	return &kindOf[T]{warren.DefineKind[T](g, name, o), func(m mob) T { return T(m) }, func(v T) mob { return mob(v) }}
}

type kindOf[T any] struct {
	*warren.Kind[T]
	fromMob func(mob) T
	toMob   func(T) mob
}

type entityOf[T any] struct {
	*warren.Entity[T]
	kind *kindOf[T]
}

func (e entityOf[T]) value() mob { return e.kind.toMob(e.Value()) }

func (e entityOf[T]) set(m mob) error { return e.Set(e.kind.fromMob(m)) }

func (k *kindOf[T]) spawn(r *warren.Room, m mob) (entity, error) {
	e, err := k.Spawn(r, k.fromMob(m))
	return entityOf[T]{e, k}, err
}

func (k *kindOf[T]) place(r *warren.Room, index int, m mob) (entity, error) {
	e, err := k.Place(r, index, k.fromMob(m))
	return entityOf[T]{e, k}, err
}

func (k *kindOf[T]) get(r *warren.Room, id warren.EntityID) (entity, bool) {
	e, ok := k.Get(r, id)
	return entityOf[T]{e, k}, ok
}

func (k *kindOf[T]) owned(r *warren.Room) (all []entity) {
	for e := range k.Owned(r) {
		all = append(all, entityOf[T]{e, k})
	}
	return all
}

func (k *kindOf[T]) onOwner(r *warren.Room, f func(entity)) {
	k.OnOwner(r, func(e *warren.Entity[T]) { f(entityOf[T]{e, k}) })
}

func (k *kindOf[T]) value(r *warren.Room, id warren.EntityID) (body, bool) {
	e, ok := k.Get(r, id)
	if !ok {
		return body{}, false
	}
	return k.toMob(e.Value()).body(), true
}

func (k *kindOf[T]) smooth(r *warren.Room, id warren.EntityID) (body, bool) {
	e, ok := k.Get(r, id)
	if !ok {
		return body{}, false
	}
	return k.toMob(e.Smooth()).body(), true
}

func (k *kindOf[T]) count(r *warren.Room) (n int) {
	for range k.All(r) {
		n++
	}
	return n
}

func (k *kindOf[T]) values(r *warren.Room) map[warren.EntityID]body {
	all := map[warren.EntityID]body{}
	for e := range k.All(r) {
		all[e.ID()] = k.toMob(e.Value()).body()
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
