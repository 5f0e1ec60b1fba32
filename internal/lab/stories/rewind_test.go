package stories_test

import (
	"math"
	"testing"
	"time"

	"github.com/warren/warren"
)

// These stories are of At: an entity as it was drawn a moment ago.

func sameActor(a, b Actor) bool {
	return a.HP == b.HP && a.Anim == b.Anim && distance(a.Pos, b.Pos) < 1e-9
}

func TestAtIsTheSameForAnOwnerAndAViewerAndIsWhatWasDrawn(t *testing.T) {
	inTheatre(t, distant, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		monster, frames := spawn(t, actors, ada, Actor{Pos: at(100, 100)}), 0
		s.OnFrame(func() {
			v := monster.Value()
			if frames++; frames%100 < 70 {
				sin, cos := math.Sincos(float64(frames) / 20)
				v.Pos, v.Anim = at(v.Pos.X+cos/2, v.Pos.Y+sin/2), frames/10%8
			}
			if frames%23 == 0 {
				v.HP++
			}
			if frames%131 == 0 {
				v.Pos.X += 50
				must(t, monster.Teleport(v))
			}
			must(t, monster.Set(v))
		})
		s.Run(3 * time.Second)
		twin, unlike := seen(t, actors, bo, monster), 0
		s.during(10*time.Second, func(time.Duration) {
			for _, ago := range []time.Duration{0, 37 * ms, 600 * ms} {
				then := twin.DrawnAt() - ago
				owners, ok := monster.At(then)
				viewers, alsoOK := twin.At(then)
				if !ok || !alsoOK || !sameActor(owners, viewers) {
					t.Fatalf("%v before what is drawn, the owner has %+v, %v and the viewer %+v, %v", ago, owners, ok, viewers, alsoOK)
				}
				if ago == 0 && !sameActor(viewers, twin.Smooth()) {
					unlike++ // it has just set off, sooner than the viewer could know
				}
			}
		})
		if unlike > 12 {
			t.Errorf("in %d frames of 600, Smooth was not At(DrawnAt)", unlike)
		}
		now, ok := monster.At(ada.Now())
		want(t, "the present, at its owner", ok && distance(now.Pos, monster.Value().Pos) < 2*grain, true)
		want(t, "the owner's DrawnAt", monster.DrawnAt().Round(ms), ada.Now().Round(ms))
	})
}

func TestAtKnowsWhenAnEntityWasThere(t *testing.T) {
	inTheatre(t, distant, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		statue := spawn(t, actors, ada, Actor{HP: 1})
		s.Run(5 * time.Second)
		bornAt, spark := ada.Now(), spawn(t, actors, ada, Actor{HP: 1})
		s.Run(300 * ms)
		twin, changedAt := seen(t, actors, bo, spark), ada.Now()
		change(t, spark, func(a *Actor) { a.HP = 2 })
		s.Run(200 * ms)
		endedAt := ada.Now()
		must(t, spark.Despawn())
		s.Run(300 * ms)

		for _, e := range []*warren.Entity[Actor]{spark, twin} {
			for then, hp := range map[time.Duration]int{bornAt - 3*ms: 0, bornAt + 3*ms: 1, changedAt - 3*ms: 1, changedAt + 3*ms: 2, endedAt - 3*ms: 2, endedAt + 3*ms: 0} {
				if v, ok := e.At(then); ok != (hp > 0) || v.HP != hp {
					t.Errorf("%v after its spawn it is %+v, %v; want HP %d", then-bornAt, v, ok, hp)
				}
			}
		}
		for _, e := range []*warren.Entity[Actor]{statue, seen(t, actors, bo, statue)} {
			for ago, there := range map[time.Duration]bool{0: true, 990 * ms: true, 1100 * ms: false, -time.Second: false} {
				_, ok := e.At(ada.Now() - ago)
				want(t, "an entity at rest, "+ago.String()+" ago", ok, there)
			}
		}
	})
}

func TestAnHeirJudgesAHitFromBeforeTheHandover(t *testing.T) {
	inTheatre(t, distant, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		monster := spawn(t, extras, ada, Actor{})
		s.OnFrame(func() {
			for _, r := range []*warren.Room{ada, bo} {
				for e := range extras.Owned(r) {
					stride(t, e, 30)
				}
			}
		})
		s.Run(3 * time.Second)
		aimed, heirs := seen(t, extras, cy, monster), seen(t, extras, bo, monster)
		aim, aimedAt := aimed.Smooth(), aimed.DrawnAt()
		must(t, heirs.Hold(nil))
		s.within(700*ms, "bo has it", heirs.Mine)
		s.Run(3 * frame)
		for _, e := range []*warren.Entity[Actor]{monster, heirs} {
			if then, ok := e.At(aimedAt); !ok || !sameActor(then, aim) {
				t.Errorf("it was drawn as %+v, and At has %+v, %v", aim, then, ok)
			}
		}
	})
}

func TestHistoryCostsNothingOnceEntitiesRest(t *testing.T) {
	skipInHaste(t)
	s := newMesh(t, wired)
	s.game = theatre
	ada, _ := s.pair()
	for range 5000 {
		spawn(t, actors, ada, Actor{})
	}
	hit := func() {
		for e := range actors.Owned(ada) {
			change(t, e, func(a *Actor) { a.HP++ })
		}
		s.Run(500 * ms)
	}
	s.Settle()
	hit()
	s.Run(3 * time.Second)
	resting := liveHeap()
	hit()
	changing := liveHeap() - resting
	s.Run(3 * time.Second)
	if after := liveHeap() - resting; after > changing/10 || changing < 1<<20 {
		t.Errorf("5,000 entities took %d bytes more while they changed, and %d more at rest again", changing, after)
	}
	s.Run(frame)
}
