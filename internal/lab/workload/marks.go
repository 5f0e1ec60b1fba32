package workload

import (
	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/workload/trace"
)

// marks are a recording's entities, of a kind that has just the fields that the recording has.
type marks interface {
	spawn(r *warren.Room, p trace.Pose) (mark, error)
	get(r *warren.Room, id warren.EntityID) (trace.Pose, bool)
	// any returns one that is in the room, or 0.
	any(r *warren.Room) warren.EntityID
}

type mark interface {
	ID() warren.EntityID
	Despawn() error
	set(trace.Pose) error
}

// With no range, these may be anywhere.
type (
	flatMark struct {
		Pos warren.Vec2 `warren:"position,step=1/128"`
	}
	deepMark struct {
		Pos warren.Vec3 `warren:"position,step=1/128"`
	}
	turning[M any] struct {
		Mark M
		Rot  warren.Quat `warren:"motion"`
	}
)

func defineMarks(g *warren.Game, t *trace.Trace) marks {
	if t.Deep {
		return defineTurning(g, t.Turns, marksOf[deepMark]{
			lower: func(p trace.Pose) deepMark { return deepMark{warren.Vec3{X: p.X, Y: p.Y, Z: p.Z}} },
			raise: func(m deepMark) trace.Pose { return trace.Pose{X: m.Pos.X, Y: m.Pos.Y, Z: m.Pos.Z} },
		})
	}
	return defineTurning(g, t.Turns, marksOf[flatMark]{
		lower: func(p trace.Pose) flatMark { return flatMark{warren.Vec2{X: p.X, Y: p.Y}} },
		raise: func(m flatMark) trace.Pose { return trace.Pose{X: m.Pos.X, Y: m.Pos.Y} },
	})
}

// defineTurning defines a kind, with a rotation if it turns.
func defineTurning[M any](g *warren.Game, turns bool, plain marksOf[M]) marks {
	if !turns {
		plain.kind = warren.DefineKind[M](g, "mark", warren.KindOptions{})
		return &plain
	}
	return &marksOf[turning[M]]{
		kind: warren.DefineKind[turning[M]](g, "mark", warren.KindOptions{}),
		lower: func(p trace.Pose) turning[M] {
			return turning[M]{plain.lower(p), warren.Quat{X: p.Rot[0], Y: p.Rot[1], Z: p.Rot[2], W: p.Rot[3]}}
		},
		raise: func(m turning[M]) trace.Pose {
			p := plain.raise(m.Mark)
			p.Rot = trace.Rotation{m.Rot.X, m.Rot.Y, m.Rot.Z, m.Rot.W}
			return p
		},
	}
}

type marksOf[M any] struct {
	kind  *warren.Kind[M]
	lower func(trace.Pose) M
	raise func(M) trace.Pose
}

type markOf[M any] struct {
	*warren.Entity[M]
	lower func(trace.Pose) M
}

func (m markOf[M]) set(p trace.Pose) error { return m.Set(m.lower(p)) }

func (ms *marksOf[M]) spawn(r *warren.Room, p trace.Pose) (mark, error) {
	e, err := ms.kind.Spawn(r, ms.lower(p))
	return markOf[M]{e, ms.lower}, err
}

func (ms *marksOf[M]) get(r *warren.Room, id warren.EntityID) (p trace.Pose, ok bool) {
	e, ok := ms.kind.Get(r, id)
	if ok {
		p = ms.raise(e.Value())
	}
	return p, ok
}

func (ms *marksOf[M]) any(r *warren.Room) warren.EntityID {
	for e := range ms.kind.All(r) {
		return e.ID()
	}
	return 0
}
