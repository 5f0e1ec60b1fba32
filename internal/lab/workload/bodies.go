package workload

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/workload/bodies"
	"github.com/warren/warren/internal/lab/workload/trace"
)

const (
	bodiesTick = time.Second / bodies.Rate
	bodiesStep = bodiesTick / bodies.Steps

	// A rock arrives within half of rockStep on each axis, and within the angle that the docs promise of a Quat.
	rockStep  = 0.01
	rockAngle = 0.3 * math.Pi / 180
)

// BodiesNetwork is each member's network in the standard bodies workload.
var BodiesNetwork = warren.Conditions{Lag: 40 * time.Millisecond}

// BodiesCost is what the viewer paid for the bodies.
type BodiesCost struct {
	BytesPerTransform float64 `json:"bytes_per_transform"` // that is, per body per tick
}

type rock struct {
	Pos warren.Vec3 `warren:"position,step=0.01"`
	Rot warren.Quat `warren:"motion"`
}

func rockAt(p bodies.Pose) rock {
	return rock{warren.Vec3{X: p.Pos[0], Y: p.Pos[1], Z: p.Pos[2]}, warren.Quat{X: p.Rot[0], Y: p.Rot[1], Z: p.Rot[2], W: p.Rot[3]}}
}

func (r rock) pose() bodies.Pose {
	return bodies.Pose{Pos: bodies.Vec{r.Pos.X, r.Pos.Y, r.Pos.Z}, Rot: bodies.Quat{r.Rot.X, r.Rot.Y, r.Rot.Z, r.Rot.W}}
}

// Bodies has one member simulate package bodies' scene, and another see all of it through a hub.
func Bodies(ctx context.Context, s Server, o Options) (*Result, error) {
	game, seeds := warren.NewGame("bench"), rand.New(rand.NewPCG(o.Seed, 0))
	f := &field{kind: warren.DefineKind[rock](game, "rock", warren.KindOptions{})}
	join := warren.JoinOptions{Room: "bodies", Settings: warren.Settings{Mode: warren.Hub, Rate: bodies.Rate}}
	r := &run{Options: o, name: "bodies", game: game, bots: []*bot{
		{role: &physicist{field: f, scene: bodies.NewScene(o.Seed)}, join: join, random: branch(seeds)},
		{role: &stargazer{field: f, freshFor: 3*bodiesTick + 2*(o.Network.Lag+o.Network.Jitter)}, join: join, random: branch(seeds), counted: true},
	}}
	result, err := r.play(ctx, s)
	if result != nil {
		result.Bodies = &BodiesCost{BytesPerTransform: result.WireDown / (bodies.Count * bodies.Rate)}
	}
	return result, err
}

// A field is the truth about the bodies.
type field struct {
	kind *warren.Kind[rock]
	ids  [bodies.Count]warren.EntityID // written before measuring begins
	past bodiesPast
}

// A physicist owns the bodies, and moves them in fixed steps.
type physicist struct {
	*field
	scene   *bodies.Scene
	rocks   []*warren.Entity[rock]
	stepped time.Duration // the time up to which it has
}

func (p *physicist) enter(r *warren.Room, now time.Duration) error {
	p.stepped = now
	p.past.record(now, p.scene.Poses)
	for i, pose := range p.scene.Poses {
		e, err := p.kind.Spawn(r, rockAt(pose))
		if err != nil {
			return err
		}
		p.rocks, p.ids[i] = append(p.rocks, e), e.ID()
	}
	return nil
}

func (p *physicist) play(r *warren.Room, now time.Duration, _ bool) error {
	for ; now-p.stepped >= bodiesStep; p.stepped += bodiesStep {
		r.FixedStep(bodiesStep)
		p.scene.Step()
		p.past.record(now, p.scene.Poses)
		for i, e := range p.rocks {
			if err := e.Set(rockAt(p.scene.Poses[i])); err != nil {
				return err
			}
		}
	}
	return nil
}

func (*physicist) sample(*warren.Room, time.Duration, *Check) {}
func (*physicist) difference(*warren.Room) error              { return nil }

// A stargazer watches the bodies.
type stargazer struct {
	*field
	freshFor time.Duration
}

func (*stargazer) enter(*warren.Room, time.Duration) error      { return nil }
func (*stargazer) play(*warren.Room, time.Duration, bool) error { return nil }

func (s *stargazer) sample(r *warren.Room, now time.Duration, c *Check) {
	for i, id := range &s.ids {
		e, ok := s.kind.Get(r, id)
		c.View.count(ok && s.past.held(i, e.Value().pose(), now-s.freshFor))
	}
}

func (s *stargazer) difference(r *warren.Room) error {
	for i, id := range &s.ids {
		e, ok := s.kind.Get(r, id)
		if !ok {
			return fmt.Errorf("lacks entity %d", id)
		}
		if !s.past.held(i, e.Value().pose(), math.MaxInt64) {
			return fmt.Errorf("has entity %d as %+v, which is not its owner's last", id, e.Value())
		}
	}
	return nil
}

// A bodiesPast is the poses of the latest steps. The owner records, and the viewer asks.
type bodiesPast struct {
	mu     sync.Mutex
	steps  int
	recent [remembered]struct {
		at    time.Duration
		poses [bodies.Count]bodies.Pose
	}
}

func (p *bodiesPast) record(at time.Duration, poses []bodies.Pose) {
	p.mu.Lock()
	defer p.mu.Unlock()
	step := &p.recent[p.steps%remembered]
	step.at, step.poses = at, [bodies.Count]bodies.Pose(poses)
	p.steps++
}

// held is truth.heldMotion for a body.
func (p *bodiesPast) held(body int, seen bodies.Pose, since time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := p.steps - 1; i >= max(p.steps-remembered, 0); i-- {
		from, to := &p.recent[i%remembered], &p.recent[min(i+1, p.steps-1)%remembered]
		if poseBetween(seen, from.poses[body], to.poses[body]) {
			return true
		}
		if from.at <= since {
			break
		}
	}
	return false
}

// poseBetween reports whether a pose rounds one on the way between two others.
func poseBetween(seen, from, to bodies.Pose) bool {
	earliest, latest := 0.0, 1.0
	for axis := range seen.Pos {
		lo, hi := passing(seen.Pos[axis]-from.Pos[axis], to.Pos[axis]-from.Pos[axis], rockStep)
		earliest, latest = max(earliest, lo), min(latest, hi)
	}
	if earliest > latest {
		return false
	}
	apart := func(a, b bodies.Pose) float64 { return angle(trace.Rotation(a.Rot), trace.Rotation(b.Rot)) }
	return apart(from, seen)+apart(seen, to) <= apart(from, to)+2*rockAngle
}
