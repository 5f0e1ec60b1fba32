package workload

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/warren/warren"
)

const (
	// fireEvery is the time from a shot to a missile, and from that to the next shot.
	fireEvery = 500 * time.Millisecond
	// aimRange keeps a target well within a shot's reach.
	aimRange = shotRange - 2
)

var runnerGait = gait{reach: playerGait.reach, minSpeed: runSpeed, maxSpeed: runSpeed}

// A duellist is a player of the arena. It runs from goal to goal, keeps its aim on where it draws the nearest other, and fires.
//
// The master is another process, so the truth about a fighter or a missile is what its driver has predicted.
// In the end everyone is held to the master's own cards.
type duellist struct {
	game     *arenaGame
	all      []*duellist
	freshFor time.Duration

	truth   truth
	flights [2]atomic.Pointer[flight] // the last two missiles
	final   atomic.Pointer[card]

	// The rest is the duellist's own until its goroutine has ended.
	fighter        *warren.Entity[body]
	route          *walker
	pad            pad
	now            time.Duration
	began          time.Duration // to give inputs
	turnAt, fireAt time.Duration
	fired          Score // its Shots and Missiles
	played         time.Duration
	asking         bool

	measured     bool
	mispredicted int           // corrections of motion
	age          time.Duration // summed over the fresh samples of fighters
	aged         int
}

// A flight is the truth about one missile.
type flight struct {
	truth
	ended atomic.Bool
}

func (d *duellist) enter(r *warren.Room, _ time.Duration) error {
	d.game.witnesses.Store(r, d)
	r.SetView(viewAround(warren.Vec2{})) // until it has its fighter
	d.game.missiles.OnDespawn(r, func(e *warren.Entity[missile]) {
		if f := d.flight(e.ID()); f != nil {
			f.ended.Store(true)
		}
	})
	var last uint64
	r.OnCorrection(func(c warren.Correction) {
		if d.measured && c.Step != last && c.Field != "missile" && c.Field != "fighter.HP" {
			d.mispredicted++
			last = c.Step
		}
	})
	return nil
}

func (d *duellist) play(r *warren.Room, now time.Duration, measured bool) error {
	if d.now, d.measured = now, measured; d.fighter == nil && !d.findFighter(r) {
		return nil
	}
	d.played = now - d.began
	pos := d.fighter.Value().Pos
	d.steer(pos)
	d.aim(r, pos)
	d.fire()
	r.SetView(viewAround(pos))
	return d.game.pads.Give(d.fighter, d.pad)
}

func (d *duellist) findFighter(r *warren.Room) bool {
	for e := range d.game.fighters.All(r) {
		if e.Driver() == r.Me() {
			d.fighter, d.began, d.fireAt = e, d.now, d.now+fireEvery+upTo(d.route.wounds, 2*fireEvery)
			d.truth.spawned(e.ID(), d.now, e.Value())
		}
	}
	return d.fighter != nil
}

// steer holds the stick towards a goal for as long as it takes to get there.
func (d *duellist) steer(pos warren.Vec2) {
	for d.now >= d.turnAt {
		d.route.Pos = pos
		d.route.chooseGoal()
		dx, dy := d.route.goal.X-pos.X, d.route.goal.Y-pos.Y
		if distance := math.Hypot(dx, dy); distance > 0 {
			d.pad.Move = warren.Vec2{X: dx / distance, Y: dy / distance}
			d.turnAt = d.now + time.Duration(distance/runSpeed*float64(time.Second))
		}
	}
}

// aim is at the nearest runner in view, or with none, ahead.
func (d *duellist) aim(r *warren.Room, pos warren.Vec2) {
	toward, nearest := d.pad.Move, float64(aimRange)
	d.pad.Target = 0
	for e := range d.game.fighters.All(r) {
		drawn := e.Smooth()
		dx, dy := drawn.Pos.X-pos.X, drawn.Pos.Y-pos.Y
		if distance := math.Hypot(dx, dy); e != d.fighter && drawn.Anim == walking && distance < nearest && inView(pos, drawn.Pos) {
			toward, nearest = warren.Vec2{X: dx, Y: dy}, distance
			if d.measured {
				d.pad.Target = int(e.Driver())
			}
		}
	}
	d.pad.Aim = math.Atan2(toward.Y, toward.X)
}

func inView(centre, p warren.Vec2) bool {
	return math.Abs(p.X-centre.X) <= viewWidth/2 && math.Abs(p.Y-centre.Y) <= viewHeight/2
}

func (d *duellist) fire() {
	d.pad.Shoot, d.pad.Launch = false, false
	if d.now < d.fireAt {
		return
	}
	if d.fireAt += fireEvery; d.fired.Shots == d.fired.Missiles {
		d.pad.Shoot = true
		d.fired.Shots++
	} else {
		d.pad.Launch = true
		d.fired.Missiles++
	}
}

func (d *duellist) stepped(f body, _ warren.Vec2, _ pad, _ *warren.Step) { d.truth.record(d.now, f) }

func (d *duellist) flew(m missile, s *warren.Step) bool {
	if f := d.flight(s.Entity); f != nil {
		f.record(d.now, m.body())
		return false
	}
	f := &flight{truth: truth{step: positionStep}}
	f.spawned(s.Entity, d.now, m.body())
	d.flights[1].Store(d.flights[0].Swap(f))
	return false
}

func (d *duellist) flight(id warren.EntityID) *flight {
	for i := range d.flights {
		if f := d.flights[i].Load(); f != nil && f.entity() == id {
			return f
		}
	}
	return nil
}

// sample looks at what was in view both now and as long ago as a replica may be behind.
func (d *duellist) sample(r *warren.Room, now time.Duration, c *Check) {
	since := now - d.freshFor
	centre, ok := d.truth.at(since)
	sees := func(t *truth) (then body, seen bool) {
		if !ok || !t.in(viewAround(d.fighter.Value().Pos)) {
			return body{}, false
		}
		then, seen = t.at(since)
		return then, seen && inView(centre.Pos, then.Pos)
	}
	for _, other := range d.all {
		if other == d {
			continue
		}
		if then, seen := sees(&other.truth); seen {
			d.sampleFighter(r, &other.truth, then.HP, now, c)
		}
		for i := range other.flights {
			f := other.flights[i].Load()
			if f == nil || f.ended.Load() {
				continue
			}
			if _, seen := sees(&f.truth); seen {
				e, there := d.game.missiles.Get(r, f.entity())
				c.Missiles.count(there && f.heldMotion(e.Value().body(), since))
			}
		}
	}
}

// sampleFighter wants a replica to have every wound that its driver had heard of, when that had hp. It may well have more.
func (d *duellist) sampleFighter(r *warren.Room, t *truth, hp int, now time.Duration, c *Check) {
	e, there := d.game.fighters.Get(r, t.entity())
	fresh := there && t.heldMotion(e.Value(), now-d.freshFor)
	c.View.count(fresh)
	c.State.count(there && (hp-e.Value().HP+maxHP)%maxHP < maxHP/2)
	if fresh {
		d.age += now - t.passed(e.Value().Pos)
		d.aged++
	}
}

func (d *duellist) difference(r *warren.Room) error {
	d.measured = false
	if d.fighter == nil {
		return errors.New("was never given a fighter")
	}
	own, err := d.awaitCard(r)
	if err != nil {
		return err
	}
	if got, want := own.Score, d.fired; got.Shots != want.Shots || got.Missiles != want.Missiles {
		return fmt.Errorf("has fired %d shots and %d missiles, but the master has %d and %d", want.Shots, want.Missiles, got.Shots, got.Missiles)
	}
	r.SetView(viewAround(own.Fighter.Pos))
	for e := range d.game.missiles.All(r) {
		return fmt.Errorf("still has missile %d", e.ID())
	}
	for _, other := range d.all {
		if err := d.compare(r, own.Fighter.Pos, other); err != nil {
			return err
		}
	}
	return nil
}

// awaitCard asks the master for the duellist's card until that is final.
func (d *duellist) awaitCard(r *warren.Room) (*card, error) {
	if c := d.final.Load(); c != nil {
		return c, nil
	}
	if !d.asking {
		err := d.game.cards.Ask(r, warren.ToMaster(), struct{}{}, func(c card, err error) {
			if d.asking = false; err == nil && c.Over {
				d.final.Store(&c)
			}
		})
		if d.asking = err == nil; err != nil {
			return nil, err
		}
	}
	return nil, errors.New("has not heard from the master that the fight is over")
}

// compare says how a fighter, which may be the duellist's own, differs from the master's.
func (d *duellist) compare(r *warren.Room, centre warren.Vec2, other *duellist) error {
	id, final := other.truth.entity(), other.final.Load()
	if final == nil {
		return fmt.Errorf("has no card to compare fighter %d with", id)
	}
	want := body(final.Fighter)
	switch e, there := d.game.fighters.Get(r, id); {
	case !there && inView(centre, want.Pos):
		return fmt.Errorf("lacks fighter %d", id)
	case !there:
	case math.Abs(want.Pos.X-centre.X) > viewWidth/2+outOfSight || math.Abs(want.Pos.Y-centre.Y) > viewHeight/2+outOfSight:
		return fmt.Errorf("has fighter %d, which is far out of its view", id)
	case inView(centre, want.Pos) && e.Value() != want:
		return fmt.Errorf("has fighter %d as %+v, but the master as %+v", id, e.Value(), want)
	}
	return nil
}
