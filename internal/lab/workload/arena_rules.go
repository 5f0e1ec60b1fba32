package workload

import (
	"math"
	"sync"

	"github.com/warren/warren"
)

// The arena's rules, in units and seconds. bench/colyseus/arena/rules.js has the same.
const (
	arenaRate = 30
	stepRate  = 60

	runSpeed = 10
	// radius is a fighter's. One that crosses the line of fire is missed if it is rewound 50 ms wrong.
	radius = 0.5

	shotRange  = 32
	shotDamage = 2

	missileSpeed  = 30
	missileSteps  = stepRate
	missileDamage = 5
)

// A pad is a fighter's input.
type pad struct {
	Move   warren.Vec2 `warren:"min=-1,max=1,step=1/64"`
	Aim    float64     `warren:"angle,bits=12"`
	Shoot  bool        `warren:"press"`
	Launch bool        `warren:"press"`
	// Target is the driver of the fighter that is aimed at, or 0. It decides nothing, and is there for the score.
	Target int `warren:"min=0,max=255"`
}

type missile struct {
	Pos     warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
	Heading float64     `warren:"angle,bits=8"`
}

func (m missile) body() body { return body{Pos: m.Pos, Heading: m.Heading} }

// A card is the master's word on one fighter.
type card struct {
	Score   Score
	Fighter plainBody
	// Over says that nothing in the zone moves any more, and so that the rest is final.
	Over bool
}

// A plainBody is a body without the tags that only a kind may have.
type plainBody struct {
	Pos      warren.Vec2 `warren:"min=0,max=256,step=1/64"`
	Heading  float64     `warren:"angle,bits=8"`
	Anim, HP int
}

// A witness is a member's part in the steps that it runs. It is not told of replays.
type witness interface {
	// stepped follows a fighter's step, which began at from.
	stepped(f body, from warren.Vec2, in pad, s *warren.Step)
	// flew follows a missile's step, and reports whether the missile has struck.
	flew(m missile, s *warren.Step) bool
}

// arenaGame is what the master and the players have in common. Both kinds are Local, so nothing is sent of what is out of view.
type arenaGame struct {
	*warren.Game
	fighters *warren.Kind[body]
	missiles *warren.Kind[missile]
	pads     *warren.Input[body, pad]
	cards    *warren.Request[struct{}, card]

	witnesses sync.Map // *warren.Room to witness
}

func newArenaGame() *arenaGame {
	g := &arenaGame{Game: warren.NewGame(TrustedGame)}
	o := warren.KindOptions{Control: warren.ZoneMaster, Local: true}
	g.fighters, g.missiles = warren.DefineKind[body](g.Game, "fighter", o), warren.DefineKind[missile](g.Game, "missile", o)
	g.pads = warren.DefineInput(g.fighters, "pad", warren.InputOptions{Rate: stepRate}, g.stepFighter)
	warren.DefineStep(g.missiles, g.stepMissile)
	g.cards = warren.DefineRequest[struct{}, card](g.Game, "card")
	return g
}

func (g *arenaGame) witness(s *warren.Step) (witness, bool) {
	w, _ := g.witnesses.Load(s.Room)
	found, ok := w.(witness)
	return found, ok && !s.Replay
}

func (g *arenaGame) stepFighter(f *body, in pad, s *warren.Step) {
	from := f.Pos
	f.Pos = inWorld(warren.Vec2{X: from.X + in.Move.X*runSpeed*s.Dt, Y: from.Y + in.Move.Y*runSpeed*s.Dt})
	f.Heading, f.Anim = in.Aim, resting
	if in.Move != (warren.Vec2{}) {
		f.Anim = walking
	}
	if in.Launch && g.missiles.SpawnIn(s, missile{Pos: from, Heading: in.Aim}) != nil {
		in.Launch = false // which the check finds, as a missile too few
	}
	if w, ok := g.witness(s); ok {
		w.stepped(*f, from, in, s)
	}
}

func (g *arenaGame) stepMissile(m *missile, s *warren.Step) {
	sin, cos := math.Sincos(m.Heading)
	to := warren.Vec2{X: m.Pos.X + cos*missileSpeed*s.Dt, Y: m.Pos.Y + sin*missileSpeed*s.Dt}
	m.Pos = inWorld(to)
	w, ok := g.witness(s)
	if struck := ok && w.flew(*m, s); struck || m.Pos != to || s.Number >= missileSteps {
		s.Despawn()
	}
}

func inWorld(p warren.Vec2) warren.Vec2 {
	return warren.Vec2{X: min(max(p.X, 0), usualWorld), Y: min(max(p.Y, 0), usualWorld)}
}

func within(a, b warren.Vec2, distance float64) bool {
	dx, dy := a.X-b.X, a.Y-b.Y
	return dx*dx+dy*dy <= distance*distance
}

// A ray is a shot's line of fire.
type ray struct {
	from     warren.Vec2
	sin, cos float64
}

// crosses reports whether the ray hits a fighter who is at p, and how far along.
func (r ray) crosses(p warren.Vec2) (along float64, hit bool) {
	dx, dy := p.X-r.from.X, p.Y-r.from.Y
	along = dx*r.cos + dy*r.sin
	return along, along >= 0 && along <= shotRange && math.Abs(dy*r.cos-dx*r.sin) <= radius
}

// damaged is what is left of hp. One who has none left begins again, so that everyone plays throughout.
func damaged(hp, damage int) int { return (hp-damage+maxHP-1)%maxHP + 1 }
