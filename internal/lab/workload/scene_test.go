package workload

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/warren/warren"
)

func TestAPlayerNoticesWrongReplicas(t *testing.T) {
	const near, far warren.EntityID = 1, 2
	type world = map[warren.EntityID]body
	wolf := func(x float64, hp int) body { return body{Pos: warren.Vec2{X: x}, HP: hp} }
	for name, c := range map[string]struct {
		seen                 world
		farMotion            bool
		view, state, settled bool
	}{
		"all true":                {world{near: wolf(10, 40), far: wolf(200, 40)}, true, true, true, true},
		"misplaced in view":       {world{near: wolf(10+positionStep, 40), far: wolf(200, 40)}, true, false, true, false},
		"shown far, but is near":  {world{near: wolf(150, 40), far: wolf(200, 40)}, false, false, true, false},
		"misplaced far away":      {world{near: wolf(10, 40), far: wolf(190, 40)}, true, true, true, false},
		"far motion not promised": {world{near: wolf(10, 40), far: wolf(190, 40)}, false, true, true, true},
		"wrong state far away":    {world{near: wolf(10, 40), far: wolf(200, 41)}, false, true, false, false},
		"missing":                 {world{far: wolf(200, 40)}, true, false, false, false},
		"a ghost":                 {world{near: wolf(10, 40), far: wolf(200, 40), 3: {}}, true, true, true, false},
	} {
		k, s := &replicas{seen: c.seen}, &scene{farMotion: c.farMotion}
		for id, x := range map[warren.EntityID]float64{near: 10, far: 200} {
			a := &actor{kind: k, truth: truth{step: positionStep}}
			a.spawned(id, 0, wolf(x, 40))
			s.actors = append(s.actors, a)
		}
		p := &player{scene: s, avatar: &actor{}, view: viewAround(warren.Vec2{})}

		var check Check
		p.sample(nil, time.Second, &check)
		err := p.difference(nil)
		if check.View.Samples != 1 || check.View.enough() != c.view || check.State.enough() != c.state || (err == nil) != c.settled {
			t.Errorf("%s: view %v, state %v, difference %v; want good to be %v, %v and %v", name, check.View, check.State, err, c.view, c.state, c.settled)
		}
	}
}

func TestPlayersKeepTheirSpeedWhateverTheFrames(t *testing.T) {
	newPlayer := func() *walker { return newWalker(playerGait, usualWorld, rand.New(rand.NewPCG(1, 2))) }
	fine, coarse := newPlayer(), newPlayer()
	var walked float64
	for range 600 {
		coarse.step(1)
		for range 100 {
			from := fine.Pos
			fine.step(0.01)
			walked += math.Hypot(fine.Pos.X-from.X, fine.Pos.Y-from.Y)
			if min(fine.Pos.X, fine.Pos.Y) < 0 || max(fine.Pos.X, fine.Pos.Y) > usualWorld || fine.Anim != walking || fine.HP != maxHP {
				t.Fatalf("the player is %+v, want it in the world, walking and unhurt", fine.body)
			}
		}
	}
	if speed := walked / 600; math.Abs(speed-5) > 0.01 {
		t.Errorf("walked at %v units/s, want 5", speed)
	}
	if math.Hypot(fine.Pos.X-coarse.Pos.X, fine.Pos.Y-coarse.Pos.Y) > slack {
		t.Errorf("short frames led to %v and long ones to %v", fine.Pos, coarse.Pos)
	}
}

func TestCoopIsAsBusyAsDescribed(t *testing.T) {
	const ticks = 600
	members := Coop().populate(nil, nil, rand.New(rand.NewPCG(1, 0)))
	monsters := members[0].scene.actors[len(members):]
	var inView, rests, hits float64
	for range ticks {
		for _, m := range monsters {
			hp := m.walker.HP
			m.walker.step(tick.Seconds())
			m.record(0, m.walker.body)
			if m.walker.HP != hp {
				hits++
			}
			if m.walker.Anim == resting {
				rests++
			}
			if m.in(viewAround(warren.Vec2{X: usualWorld / 2, Y: usualWorld / 2})) {
				inView++
			}
		}
	}
	inView /= ticks
	rests /= ticks * float64(len(monsters))
	hits /= float64(len(monsters))
	if inView < 12 || inView > 23 || rests < 0.17 || rests > 0.25 || hits < 5.5 || hits > 7 {
		t.Fatalf("%.1f monsters in view, resting %.2f of the time, hit %.1f times a minute; want about 17, 0.21 and 6", inView, rests, hits)
	}
}
