package stories_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// updates counts the times that each entity's position changes for its viewer.
func (s *scene) updates(d time.Duration, twins ...*warren.Entity[Wolf]) []int {
	counts, last := make([]int, len(twins)), make([]warren.Vec2, len(twins))
	for i, e := range twins {
		last[i] = e.Value().Pos
	}
	s.during(d, func(time.Duration) {
		for i, e := range twins {
			if p := e.Value().Pos; p != last[i] {
				counts[i], last[i] = counts[i]+1, p
			}
		}
	})
	return counts
}

func wantAbout(t *testing.T, what string, got, wanted, slack int) {
	t.Helper()
	if got < wanted-slack || got > wanted+slack {
		t.Errorf("%s: %d, want %d give or take %d", what, got, wanted, slack)
	}
}

func TestEveryRate(t *testing.T) {
	t.Parallel()
	for rate := 1; rate <= 60; rate++ {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			inEveryShape(t, wired, func(t *testing.T, s *scene) {
				s.settings.Rate = rate
				ada, bo := s.pair()
				grey := spawn(t, wolves, ada, Wolf{})
				stop := s.walk(grey, eastward(at(0, 0), 5))
				s.Run(3 * time.Second)
				twin := seen(t, wolves, bo, grey)
				wantAbout(t, "updates in 4 s", s.updates(4*time.Second, twin)[0], 4*rate, 1+4*rate/10) // a hub skips the latest tenth of samples
				stop()
				must(t, grey.Set(Wolf{Pos: at(36, 0)}))
				s.Settle()
				want(t, "the wolf at rest", twin.Smooth(), grey.Value())
			})
		})
	}
}

func TestMotionIsScopedByView(t *testing.T) {
	for farEvery, farUpdates := range map[int]int{0: 4, 5: 20, 1: 100, warren.Never: 0} {
		t.Run(fmt.Sprint("FarEvery=", farEvery), func(t *testing.T) {
			inEveryShape(t, wired, func(t *testing.T, s *scene) {
				s.settings.FarEvery = farEvery
				ada, bo, cy := s.trio()
				bo.SetView(viewAround(at(100, 100)))
				near, far := spawn(t, wolves, ada, Wolf{Pos: at(110, 100)}), spawn(t, wolves, ada, Wolf{Pos: at(510, 500)})
				alpha := spawn(t, alphas, ada, Wolf{Pos: at(510, 500)})
				s.walk(near, circling(at(100, 100)))
				s.walk(far, circling(at(500, 500)))
				s.walk(alpha, circling(at(500, 500)))
				s.Run(time.Second)

				got := s.updates(100*tick, seen(t, wolves, bo, near), seen(t, wolves, bo, far), seen(t, alphas, bo, alpha), seen(t, wolves, cy, far))
				wantAbout(t, "updates in view", got[0], 100, 2)
				wantAbout(t, "updates out of view", got[1], farUpdates, min(farUpdates, 1))
				wantAbout(t, "updates of an unscoped kind", got[2], 100, 2)
				wantAbout(t, "updates for a member with no view", got[3], 100, 2)

				change(t, far, func(w *Wolf) { w.HP = 9 })
				s.Run(3 * tick)
				want(t, "state out of view", seen(t, wolves, bo, far).Value().HP, 9)
			})
		})
	}
}

func TestMotionOutOfViewConverges(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		bo.SetView(viewAround(at(100, 100)))
		far := spawn(t, wolves, ada, Wolf{Pos: at(500, 500)})
		s.Settle()
		must(t, far.Set(Wolf{Pos: at(600, 600)}))
		s.Settle()
		want(t, "the far wolf", seen(t, wolves, bo, far).Smooth(), far.Value())
	})
}

func TestWithNeverMotionConvergesOnComingIntoView(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		s.settings.FarEvery = warren.Never
		ada, bo := s.pair()
		bo.SetView(viewAround(at(100, 100)))
		rester, leaver := spawn(t, wolves, ada, Wolf{Pos: at(500, 500)}), spawn(t, wolves, ada, Wolf{Pos: at(100, 100)})
		s.Settle()
		must(t, rester.Set(Wolf{Pos: at(600, 600)}))
		must(t, leaver.Set(Wolf{Pos: at(900, 100)}))
		s.Settle()
		if ghost := seen(t, wolves, bo, leaver).Smooth().Pos; ghost.X <= 132 {
			t.Errorf("a wolf that left the view is still drawn inside it, at %v", ghost)
		}

		twin := seen(t, wolves, bo, rester)
		want(t, "the wolf out of view", twin.Value().Pos, at(500, 500))
		bo.SetView(viewAround(at(600, 600)))
		s.during(3*time.Second, func(time.Duration) {
			if p := twin.Smooth().Pos; p != at(500, 500) && p != at(600, 600) {
				t.Fatalf("the wolf glides into view, by way of %v", p)
			}
		})
		want(t, "the wolf in view", twin.Smooth(), rester.Value())
		want(t, "for a latecomer", seen(t, wolves, s.join("cy"), leaver).Value(), leaver.Value())
	})
}

func TestOverBudgetNothingStarves(t *testing.T) {
	t.Parallel()
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		var pack, twins []*warren.Entity[Wolf]
		for i := range 600 {
			pack = append(pack, spawn(t, wolves, ada, Wolf{Pos: at(float64(i), 500)}))
		}
		s.Settle()
		for _, e := range pack {
			twins = append(twins, seen(t, wolves, bo, e))
		}
		news := s.diary(bo)

		// Jumping about, the pack needs some 25 kB a second.
		_, road := s.road(ada, bo)
		road.BytesPerSecond = 6000
		jumping, dice := true, rand.New(rand.NewPCG(1, 1))
		s.OnFrame(func() {
			for i := 0; jumping && i < len(pack); i++ {
				must(t, pack[i].Set(Wolf{Pos: at(float64(dice.IntN(1024)), float64(dice.IntN(1024)))}))
			}
		})
		s.Run(8 * time.Second)
		for i, n := range s.updates(5*time.Second, twins...) {
			if n == 0 {
				t.Fatalf("wolf %d had no update in 5 s", i)
			}
		}
		if link := bo.Stats().Server; link.RTT > 400*ms {
			t.Errorf("the sender has not backed off: %+v", link)
		}
		if link := ada.Stats().Peers[bo.Me()]; s.direct() && link.RTT > 400*ms {
			t.Errorf("the owner has not backed off: %+v", link)
		}
		must(t, howls.Send(ada, warren.ToOthers(), Howl{N: 1}))
		s.Run(1500 * ms)
		news.reads("howl 1")

		jumping = false
		s.Settle()
		for i, e := range pack {
			want(t, "a wolf at rest", twins[i].Value(), e.Value())
		}
	})
}

// evenFrames draws twin for d, and counts the frames whose place and eastward speed ok accepts.
func (s *scene) evenFrames(d time.Duration, twin *warren.Entity[Wolf], ok func(x, pace float64) bool) (even, frames int) {
	last := twin.Smooth().Pos.X
	s.during(d, func(time.Duration) {
		x := twin.Smooth().Pos.X
		if frames++; ok(x, (x-last)/frame.Seconds()) {
			even++
		}
		last = x
	})
	return even, frames
}

func TestAWalkIsDrawnSmoothly(t *testing.T) {
	for name, c := range map[string]struct {
		virtual.Conditions
		behind time.Duration
	}{
		"lossy":   {virtual.Conditions{Lag: 30 * ms, Jitter: 20 * ms, Loss: 0.05}, 300 * ms},
		"jittery": {virtual.Conditions{Lag: 30 * ms, Jitter: 120 * ms}, 500 * ms},
	} {
		t.Run(name, func(t *testing.T) {
			inEveryShape(t, c.Conditions, func(t *testing.T, s *scene) {
				const speed = 5
				ada, bo := s.pair()
				grey := spawn(t, wolves, ada, Wolf{})
				s.walk(grey, eastward(at(0, 0), speed))
				s.Run(10 * time.Second)

				even, frames := s.evenFrames(30*time.Second, seen(t, wolves, bo, grey), func(x, pace float64) bool {
					return math.Abs(pace-speed) < speed/10.0 && grey.Value().Pos.X-x < speed*c.behind.Seconds()
				})
				if even < frames*95/100 {
					t.Errorf("%d of %d frames were drawn at the right speed and within %v", even, frames, c.behind)
				}
			})
		})
	}
}

func TestExtrapolationIsBrief(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		grey := spawn(t, wolves, ada, Wolf{})
		s.walk(grey, eastward(at(0, 0), 5))
		s.Run(3 * time.Second)
		twin, furthest := seen(t, wolves, bo, grey), 0.0
		s.unplug(ada)
		s.during(5*time.Second, func(time.Duration) { furthest = max(furthest, twin.Smooth().Pos.X) })
		if beyond := furthest - twin.Value().Pos.X; beyond <= 0 || beyond > 2.5 {
			t.Errorf("the wolf was drawn %.2f units beyond its last known place, want up to half a second's walk", beyond)
		}
	})
}

func TestAnAngleTurnsTheShortWayRound(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		for _, middle := range []float64{0, math.Pi} {
			grey := spawn(t, wolves, ada, Wolf{Facing: middle - 0.3})
			s.Settle()
			twin := seen(t, wolves, bo, grey)
			must(t, grey.Set(Wolf{Facing: middle + 0.3}))
			s.during(time.Second, func(time.Duration) {
				if off := math.Remainder(twin.Smooth().Facing-middle, 2*math.Pi); math.Abs(off) > 1 {
					t.Fatalf("turning through %.2f, the wolf faces %.2f", middle, twin.Smooth().Facing)
				}
			})
			if off := math.Remainder(twin.Smooth().Facing-middle-0.3, 2*math.Pi); math.Abs(off) > math.Pi/256 {
				t.Errorf("the wolf ends up facing %.3f off", off)
			}
		}
	})
}

func TestATeleportIsNotSmoothed(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		grey := spawn(t, wolves, ada, Wolf{})
		s.Settle()
		twin := seen(t, wolves, bo, grey)
		for i := range 20 {
			row := float64(100 * ((i + 1) % 2))
			must(t, grey.Teleport(Wolf{Pos: at(grey.Value().Pos.X, row)}))
			s.during(time.Second+frame, func(time.Duration) {
				change(t, grey, func(w *Wolf) { w.Pos.X += 0.0625 })
				if y := twin.Smooth().Pos.Y; y != 0 && y != 100 {
					t.Fatalf("teleport %d between rows 0 and 100 passes through %v", i, y)
				}
			})
			want(t, "row", twin.Smooth().Pos.Y, row)
		}
	})
}

func TestAMissileReachesItsTarget(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		missile := spawn(t, wolves, ada, Wolf{})
		var drawn, last warren.Vec2
		s.OnFrame(func() {
			for e := range wolves.All(bo) {
				drawn = e.Smooth().Pos
			}
		})
		wolves.OnDespawn(bo, func(e *warren.Entity[Wolf]) { last = e.Smooth().Pos })
		for missile.Value().Pos.X < 40 {
			s.Run(frame)
			change(t, missile, func(w *Wolf) { w.Pos.X += 0.5 })
		}
		must(t, missile.Despawn())
		s.Settle()
		want(t, "missiles", count(wolves.All(bo)), 0)
		want(t, "where it ends", last, at(40, 0))
		if drawn.X < 39 {
			t.Errorf("the missile was last drawn at %v, more than two frames short of 40", drawn)
		}
	})
}

func TestALargeEventNeverHoldsUpMotion(t *testing.T) {
	inEveryShape(t, virtual.Conditions{Lag: 20 * ms, BytesPerSecond: 100_000}, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		grey, arrived := spawn(t, wolves, ada, Wolf{}), false
		s.walk(grey, eastward(at(0, 0), 5))
		s.Run(time.Second)
		twin := seen(t, wolves, bo, grey)
		parcels.On(bo, func(warren.Message[Parcel]) { arrived = true })
		must(t, parcels.Send(ada, warren.ToOthers(), Parcel{noise(1 << 20)}))
		s.within(40*time.Second, "the parcel has arrived", func() bool {
			if behind := grey.Value().Pos.X - twin.Value().Pos.X; behind > 4 {
				t.Fatalf("the wolf has fallen %.1f units behind", behind)
			}
			return arrived
		})
	})
}
