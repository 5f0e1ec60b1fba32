package workload

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/warren/warren"
)

const (
	// stateBatch is how many entities' state one sample compares. Successive
	// samples go round them all.
	stateBatch = 100
	// finalBatch is how many entities one frame compares at the end, so that
	// a crowd's frames stay short.
	finalBatch = 200
	// outOfSight is how far beyond a view no Local entity may be left at the end.
	outOfSight = viewWidth / 2
)

// A scene is the truth about one room of walkers.
type scene struct {
	world     float64
	farMotion bool // motion out of view converges too
	local     bool // what is scoped is Local
	actors    []*actor
	strangers int      // further players, of another process, whose values are not known
	custodies sync.Map // of the actors that change hands: warren.EntityID to *actor
}

// An actor is one entity of a scene.
type actor struct {
	truth
	kind     kind
	unscoped bool
	owner    *player  // that spawns it; nil if it is placed
	custody  *custody // nil unless it changes hands

	// The owner's alone.
	walker *walker
	own    entity
}

// runBy reports whether p decides the actor's values, and so has no replica of it.
func (a *actor) runBy(p *player) bool {
	if a.custody != nil {
		return a.custody.heldBy(p)
	}
	return a.owner == p
}

// cast adds an entity to the scene.
func (s *scene) cast(owner *player, k kind, unscoped bool, g gait, seeds *rand.Rand) *actor {
	a := &actor{kind: k, unscoped: unscoped, owner: owner, walker: newWalker(g, s.world, seeds)}
	a.step = positionStep
	s.actors = append(s.actors, a)
	if owner != nil {
		owner.owned = append(owner.owned, a)
	}
	return a
}

// A player is a member of a scene, who moves what it owns and watches the rest.
type player struct {
	scene  *scene
	avatar *actor // that the view is centred on; with none, all is in view
	owned  []*actor
	herder *herder // nil unless monsters change hands

	view      warren.Rect
	lastFrame time.Duration
	sampled   int // how far round the scene the samples of state have gone
	settled   int // how many actors have shown their last value
}

func (p *player) enter(r *warren.Room, now time.Duration) error {
	p.lastFrame = now
	for _, a := range p.owned {
		e, err := a.kind.spawn(r, a.walker.mob())
		if err != nil {
			return err
		}
		a.own = e
		a.spawned(e.ID(), now, a.walker.body)
	}
	if p.herder != nil {
		return p.herder.enter(r, now)
	}
	return nil
}

func (p *player) play(r *warren.Room, now time.Duration, measured bool) error {
	seconds := (now - p.lastFrame).Seconds()
	p.lastFrame = now
	for _, a := range p.owned {
		a.walker.step(seconds)
		a.record(now, a.walker.body)
		m := a.walker.mob()
		if a.own.Following().Leader != 0 {
			m.Pos = a.own.value().Pos // its leader decides that
		}
		if err := a.own.set(m); err != nil {
			return err
		}
	}
	if p.avatar != nil {
		p.view = viewAround(p.avatar.walker.Pos)
		r.SetView(p.view)
	}
	if p.herder != nil {
		return p.herder.play(r, now, seconds, measured)
	}
	return nil
}

// sees goes by where a really is, so that a missing replica cannot hide.
func (p *player) sees(a *actor) bool {
	return a.unscoped || p.avatar == nil || a.in(p.view)
}

// mustHave and mayHave differ for a Local entity that is near the view.
func (p *player) mustHave(a *actor) bool { return !p.scene.local || p.sees(a) || a.runBy(p) }

func (p *player) mayHave(a *actor) bool {
	return p.mustHave(a) || a.in(warren.Rect{
		Min: warren.Vec2{X: p.view.Min.X - outOfSight, Y: p.view.Min.Y - outOfSight},
		Max: warren.Vec2{X: p.view.Max.X + outOfSight, Y: p.view.Max.Y + outOfSight},
	})
}

func (p *player) sample(r *warren.Room, now time.Duration, c *Check) {
	if p.herder != nil {
		p.herder.testify(c)
	}
	actors := p.scene.actors
	for _, a := range actors {
		if p.sees(a) && !a.runBy(p) {
			b, ok := a.kind.value(r, a.entity())
			c.View.count(ok && a.heldMotion(b, now-freshFor))
		}
	}
	for range min(stateBatch, len(actors)) {
		p.sampled++
		if a := actors[p.sampled%len(actors)]; !a.runBy(p) && p.mustHave(a) {
			b, ok := a.kind.value(r, a.entity())
			c.State.count(ok && a.heldState(b, now-freshFor))
		}
	}
}

func (p *player) difference(r *warren.Room) error {
	actors := p.scene.actors
	for end := min(p.settled+finalBatch, len(actors)); p.settled < end; p.settled++ {
		if err := p.compare(r, actors[p.settled]); err != nil {
			return err
		}
	}
	if p.settled < len(actors) {
		return fmt.Errorf("had time to compare only %d of %d entities", p.settled, len(actors))
	}
	if p.scene.local {
		actors = slices.DeleteFunc(slices.Clone(actors), func(a *actor) bool {
			_, ok := a.kind.value(r, a.entity())
			return !ok
		})
	}
	return surplus(r, slices.Concat(actors, slices.Repeat([]*actor{p.avatar}, p.scene.strangers))) // who are of its own kind
}

// compare says how a replica differs from its owner's last value.
func (p *player) compare(r *warren.Room, a *actor) error {
	b, ok := a.kind.value(r, a.entity())
	switch {
	case !ok && p.mustHave(a):
		return fmt.Errorf("lacks entity %d", a.entity())
	case !ok:
	case !p.mayHave(a) && r.Master() != r.Me(): // a master sees all
		return fmt.Errorf("has entity %d, which is far out of its view", a.entity())
	case b.HP != a.latest().HP, (p.scene.farMotion || p.sees(a)) && !a.isLatest(b):
		return fmt.Errorf("has entity %d as %+v, but its owner as %+v", a.entity(), b, a.latest())
	}
	return nil
}

// surplus says whether a member has more or fewer entities than there are actors.
func surplus(r *warren.Room, actors []*actor) error {
	cast := map[kind]int{}
	for _, a := range actors {
		cast[a.kind]++
	}
	for k, want := range cast {
		if got := k.count(r); got != want {
			return fmt.Errorf("has %d entities of a kind of which there are %d", got, want)
		}
	}
	return nil
}
