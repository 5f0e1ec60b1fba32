package workload

import (
	"math"
	"math/rand/v2"

	"github.com/warren/warren"
)

const (
	maxHP  = 1023
	maxHit = 20

	resting = 0
	walking = 1
)

// A gait is how something moves, in units and seconds. bench/colyseus/world.js
// has the same rules.
type gait struct {
	reach              float64 // of the next goal
	minSpeed, maxSpeed float64
	maxRest            float64 // at each goal
	hurtEvery          float64 // on average; 0 for never
}

var (
	playerGait  = gait{reach: 48, minSpeed: 5, maxSpeed: 5}
	monsterGait = gait{reach: 16, minSpeed: 2, maxSpeed: 4, maxRest: 2, hurtEvery: 10}
)

// A walker goes from one random goal to the next. Its route depends only on
// its seed, and not on how time is cut into frames.
type walker struct {
	body
	gait          gait
	world         float64
	route, wounds *rand.Rand
	rigid         bool // it never turns to face its goal

	goal      warren.Vec2
	speed     float64
	rest      float64
	untilHurt float64
}

func newWalker(g gait, world float64, seeds *rand.Rand) *walker {
	w := &walker{gait: g, world: world, route: branch(seeds), wounds: branch(seeds)}
	w.body = body{Pos: warren.Vec2{X: w.route.Float64() * world, Y: w.route.Float64() * world}, Anim: walking, HP: maxHP}
	w.untilHurt = w.wounds.Float64() * g.hurtEvery
	w.chooseGoal()
	return w
}

// mob is all that another owner needs to carry on.
func (w *walker) mob() mob {
	m := w.body.mob()
	m.Goal, m.Speed, m.Rest = w.goal, w.speed, w.rest
	return m
}

// carryOn moves any mob on by a frame, knowing nothing of it but its fields.
// The wait for a hit is drawn afresh, from the one distribution that allows that.
func (w *walker) carryOn(m mob, seconds float64) mob {
	w.body, w.goal, w.speed, w.rest = m.body(), m.Goal, m.Speed, m.Rest
	w.untilHurt = w.wounds.ExpFloat64() * w.gait.hurtEvery
	if w.speed == 0 { // its last owner was lost
		w.chooseGoal()
	}
	w.step(seconds)
	return w.mob()
}

// branch returns a generator of its own, seeded from another.
func branch(seeds *rand.Rand) *rand.Rand {
	return rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64()))
}

func (w *walker) chooseGoal() {
	sin, cos := math.Sincos(w.route.Float64() * 2 * math.Pi)
	distance := math.Sqrt(w.route.Float64()) * w.gait.reach // even over the disc
	w.goal.X = min(max(w.Pos.X+distance*cos, 0), w.world)
	w.goal.Y = min(max(w.Pos.Y+distance*sin, 0), w.world)
	w.speed = w.gait.minSpeed + w.route.Float64()*(w.gait.maxSpeed-w.gait.minSpeed)
}

func (w *walker) step(seconds float64) {
	w.suffer(seconds)
	for seconds > w.rest {
		seconds -= w.rest
		dx, dy := w.goal.X-w.Pos.X, w.goal.Y-w.Pos.Y
		if w.rest, w.Anim = 0, walking; !w.rigid {
			w.Heading = math.Atan2(dy, dx)
		}
		needed := math.Hypot(dx, dy) / w.speed
		if needed > seconds {
			w.Pos.X += dx * seconds / needed
			w.Pos.Y += dy * seconds / needed
			return
		}
		seconds -= needed
		w.Pos, w.Anim, w.rest = w.goal, resting, w.route.Float64()*w.gait.maxRest
		w.chooseGoal()
	}
	w.rest -= seconds
}

func (w *walker) suffer(seconds float64) {
	if w.gait.hurtEvery == 0 {
		return
	}
	for w.untilHurt -= seconds; w.untilHurt <= 0; w.untilHurt += w.gait.hurtEvery * (0.5 + w.wounds.Float64()) {
		if w.HP -= 1 + w.wounds.IntN(maxHit); w.HP <= 0 {
			w.HP = maxHP
		}
	}
}
