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

// These stories are of what is drawn: each entity whole, at one moment, and all that one member does in step.

type (
	Actor struct {
		Pos    warren.Vec2 `warren:"position,min=0,max=1024,step=1/256"`
		Anim   int         `warren:"motion,min=0,max=7"`
		HP     int         `warren:"min=0,max=100000"`
		Target warren.EntityID
		Bag    []warren.EntityID
	}
	Cue struct {
		N     int
		About warren.EntityID
	}
)

var (
	theatre = warren.NewGame("theatre")
	actors  = warren.DefineKind[Actor](theatre, "actor", warren.KindOptions{})
	dashers = warren.DefineKind[Actor](theatre, "dasher", warren.KindOptions{NoExtrapolation: true})
	extras  = warren.DefineKind[Actor](theatre, "extra", warren.KindOptions{Control: warren.Nearest})
	cues    = warren.DefineEvent[Cue](theatre, "cue", warren.EventOptions{Timed: true})
	lines   = warren.DefineEvent[Cue](theatre, "line", warren.EventOptions{})

	distant = virtual.Conditions{Lag: 40 * ms}
	patchy  = virtual.Conditions{Lag: 40 * ms, Jitter: 10 * ms, Loss: 0.1}
)

const grain = 1.0 / 256

func inTheatre(t *testing.T, c virtual.Conditions, story func(*testing.T, *scene)) {
	inEveryShape(t, c, func(t *testing.T, s *scene) {
		s.game = theatre
		story(t, s)
	})
}

// inEveryPhase tells a story once for each frame of a tick in which it could begin.
func (s *scene) inEveryPhase(story func()) {
	for range 6 {
		start := s.lab.Now()
		story()
		for (s.lab.Now()-start+frame/2)/frame%6 != 1 {
			s.Run(frame)
		}
	}
}

// stride moves an actor east by one frame's worth of a speed.
func stride(t *testing.T, e *warren.Entity[Actor], speed float64) {
	change(t, e, func(a *Actor) { a.Pos.X += speed * frame.Seconds() })
}

func TestAHeroWhoIsRevivedAtItsBaseIsNeverDrawnAliveAtItsGrave(t *testing.T) {
	for name, c := range map[string]virtual.Conditions{"clean": distant, "lossy": patchy} {
		t.Run(name, func(t *testing.T) {
			inTheatre(t, c, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				grave, base := at(100, 100), at(500, 500)
				hero := spawn(t, actors, ada, Actor{Pos: grave})
				pet := spawn(t, actors, bo, Actor{})
				s.Settle()
				must(t, pet.Follow(warren.Following{Leader: hero.ID()}))
				twin, shows := seen(t, actors, bo, hero), 0
				actors.OnShow(bo, func(*warren.Entity[Actor], Actor) { shows++ })
				s.OnFrame(func() {
					v := twin.Smooth()
					if v.HP == 0 && v.Pos != grave || v.HP > 0 && v.Pos != base || pet.Smooth().Pos != v.Pos {
						t.Fatalf("the hero is drawn as %+v, and its pet at %v", v, pet.Smooth().Pos)
					}
				})
				for round := range 10 {
					s.inEveryPhase(func() {
						must(t, hero.Teleport(Actor{Pos: base, HP: 100}))
						if round%2 == 0 { // which sends the state before the tick does
							must(t, lines.Send(ada, warren.ToOthers(), Cue{}))
						}
						s.Run(frame)
						must(t, hero.Set(Actor{Pos: base, HP: 99})) // which takes the place of that state, if it has not been sent
						s.Run(time.Second)
						must(t, hero.Teleport(Actor{Pos: grave}))
						s.Run(time.Second)
					})
				}
				if shows < 110 {
					t.Errorf("OnShow ran %d times, in 60 revivals and deaths", shows)
				}
			})
		})
	}
}

func TestAShellBurstsAtTheWall(t *testing.T) {
	for _, how := range []string{"rests", "is despawned"} {
		t.Run(how, func(t *testing.T) {
			inTheatre(t, distant, func(t *testing.T, s *scene) {
				const wall = 20
				ada, bo := s.pair()
				var told []string
				check := func(what string, id warren.EntityID) {
					e, ok := actors.Get(bo, id)
					if told = append(told, what); !ok || e.Smooth().Pos.X != wall {
						t.Fatalf("%s finds the shell: %v, at %v", what, ok, e.Smooth().Pos)
					}
				}
				cues.On(bo, func(m warren.Message[Cue]) { check("the event", m.Value.About) })
				actors.OnShow(bo, func(e *warren.Entity[Actor], old Actor) {
					want(t, "the state shown before and after", [2]int{old.HP, e.Smooth().HP}, [2]int{0, 1})
					check("OnShow", e.ID())
				})
				s.inEveryPhase(func() {
					shell := spawn(t, actors, ada, Actor{})
					for shell.Value().Pos.X < wall {
						s.Run(frame)
						change(t, shell, func(a *Actor) { a.Pos.X = min(a.Pos.X+20*frame.Seconds(), wall) })
					}
					change(t, shell, func(a *Actor) { a.HP = 1 })
					must(t, cues.Send(ada, warren.ToOthers(), Cue{About: shell.ID()}))
					if how == "is despawned" {
						must(t, shell.Despawn())
					}
					s.Settle()
					wantList(t, "what was told", told, "OnShow", "the event")
					told = nil
				})
			})
		})
	}
}

func TestARunningGunnersBulletLeavesTheMuzzleMoving(t *testing.T) {
	inTheatre(t, distant, func(t *testing.T, s *scene) {
		const speed = 20
		ada, bo := s.pair()
		gunner := spawn(t, actors, ada, Actor{})
		s.OnFrame(func() {
			stride(t, gunner, 6)
			for e := range dashers.Owned(ada) {
				change(t, e, func(a *Actor) { a.Pos.Y += speed * frame.Seconds() })
			}
		})
		s.Run(3 * time.Second)
		twin, perFrame := seen(t, actors, bo, gunner), speed*frame.Seconds()
		s.inEveryPhase(func() {
			bullet := spawn(t, dashers, ada, Actor{Pos: gunner.Value().Pos})
			change(t, gunner, func(a *Actor) { a.HP++ }) // its count of shots is no reason to show the bullet early
			s.within(time.Second, "the bullet appears", func() bool { return count(dashers.All(bo)) == 1 })
			drawn := seen(t, dashers, bo, bullet)
			if d := distance(drawn.Smooth().Pos, twin.Smooth().Pos); d > 1.1*perFrame {
				t.Errorf("the bullet appears %.2f from the gun, over one frame's flight", d)
			}
			for i := range 12 {
				before := drawn.Smooth().Pos.Y
				s.Run(frame)
				if step := drawn.Smooth().Pos.Y - before; math.Abs(step-perFrame) > perFrame/4 {
					t.Errorf("in frame %d the bullet flies %.2f, want %.2f", i, step, perFrame)
				}
			}
			must(t, bullet.Despawn())
			s.Run(time.Second)
		})
	})
}

// wantSteps runs frames for d, and checks how far an actor is drawn to go east in each.
func (s *scene) wantSteps(d time.Duration, twin *warren.Entity[Actor], least, most float64) {
	s.t.Helper()
	last := twin.Smooth().Pos.X
	s.during(d, func(since time.Duration) {
		x := twin.Smooth().Pos.X
		if step := x - last; step < least || step > most {
			s.t.Fatalf("after %v it is drawn to step %.3f, want %.3f to %.3f", since, step, least, most)
		}
		last = x
	})
}

func TestAPorterPicksUpACrateAndLetsItGo(t *testing.T) {
	inTheatre(t, distant, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		porter := spawn(t, actors, ada, Actor{})
		s.OnFrame(func() { stride(t, porter, 6) })
		s.Run(3 * time.Second)
		s.inEveryPhase(func() {
			crate := spawn(t, actors, ada, Actor{Pos: at(porter.Value().Pos.X+6, 0)})
			s.Run(time.Second - frame)
			twin := seen(t, actors, bo, crate)
			offset := warren.Vec3{X: crate.Value().Pos.X - porter.Value().Pos.X}
			must(t, crate.Follow(warren.Following{Leader: porter.ID(), Offset: offset}))
			s.wantSteps(time.Second, twin, -0.01, 0.11)
			must(t, crate.Follow(warren.Following{}))
			s.wantSteps(time.Second, twin, -0.01, 0.11)
			if d := distance(twin.Smooth().Pos, crate.Value().Pos); d > grain {
				t.Errorf("the crate is drawn %.3f from where it was put down", d)
			}
		})
	})
}

func TestAHeroWalksAlongAMovingFerry(t *testing.T) {
	inTheatre(t, distant, func(t *testing.T, s *scene) {
		const sail, walk = 5, 2
		ada, bo, cy := s.trio()
		ferry, hero := spawn(t, actors, ada, Actor{Pos: at(100, 100)}), spawn(t, actors, bo, Actor{Pos: at(100, 100)})
		s.Settle()
		cy.SetView(viewAround(at(130, 100)))
		deck, walking := warren.Following{Leader: ferry.ID(), Offset: warren.Vec3{X: -8, Y: 1}}, true
		s.OnFrame(func() {
			if stride(t, ferry, sail); walking {
				deck.Offset.X += walk * frame.Seconds()
				must(t, hero.Follow(deck))
				change(t, hero, func(a *Actor) { a.Anim = 3 })
			}
		})
		s.Run(3 * time.Second)

		step := (sail + walk) * frame.Seconds()
		for _, r := range []*warren.Room{ada, bo, cy} {
			rider := seen(t, actors, r, hero)
			s.wantSteps(time.Second, rider, 0.9*step, 1.1*step)
			want(t, "the hero's animation", rider.Smooth().Anim, 3)
			want(t, "its side of the deck", rider.Smooth().Pos.Y-seen(t, actors, r, ferry).Smooth().Pos.Y, 1)
		}
		walking = false
		s.Run(time.Second)
		for _, r := range []*warren.Room{ada, bo, cy, s.join("di")} {
			s.Run(time.Second)
			rider := seen(t, actors, r, hero)
			along := rider.Smooth().Pos.X - seen(t, actors, r, ferry).Smooth().Pos.X
			if math.Abs(along-deck.Offset.X) > grain || math.Abs(rider.Following().Offset.X-deck.Offset.X) > grain {
				t.Errorf("member %d has it %v along the deck, following %+v; want %v", r.Me(), along, rider.Following(), deck.Offset.X)
			}
		}

		// It steps off where its owner has it, which others draw at another moment than the ferry.
		must(t, hero.Follow(warren.Following{}))
		s.wantSteps(time.Second, seen(t, actors, cy, hero), -0.1, 0.1)
		if d := distance(seen(t, actors, cy, hero).Smooth().Pos, hero.Value().Pos); d > grain {
			t.Errorf("it is drawn %.3f from where it stepped off", d)
		}
	})
}

func TestWalkingOnAFerryCostsWhatWalkingDoes(t *testing.T) {
	inTheatre(t, distant, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		ferry := spawn(t, actors, bo, Actor{Pos: at(100, 100)})
		s.Settle()
		road, _ := s.road(ada, bo)
		cost := func(move func(e *warren.Entity[Actor], x float64)) int {
			var crowd []*warren.Entity[Actor]
			for range 40 {
				crowd = append(crowd, spawn(t, actors, ada, Actor{Pos: at(100, 100)}))
			}
			before := 0
			s.during(7*time.Second, func(since time.Duration) {
				for _, e := range crowd {
					move(e, 4*math.Sin(since.Seconds()))
				}
				if since <= 2*time.Second {
					before = road.Bytes()
				}
			})
			bytes := road.Bytes() - before
			for _, e := range crowd {
				must(t, e.Despawn())
			}
			return bytes
		}
		ashore := cost(func(e *warren.Entity[Actor], x float64) { must(t, e.Set(Actor{Pos: at(100+x, 100)})) })
		aboard := cost(func(e *warren.Entity[Actor], x float64) {
			must(t, e.Follow(warren.Following{Leader: ferry.ID(), Offset: warren.Vec3{X: x}}))
		})
		if aboard > ashore*105/100 {
			t.Errorf("40 who walk cost %d bytes aboard, and %d ashore", aboard, ashore)
		}
	})
}

func TestAFollowerJumpsWhereItsLeaderTeleported(t *testing.T) {
	inTheatre(t, distant, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		leader, follower := spawn(t, actors, ada, Actor{}), spawn(t, actors, bo, Actor{})
		s.Settle()
		must(t, follower.Follow(warren.Following{Leader: leader.ID(), Lag: 3*time.Second + 5*ms}))
		s.OnFrame(func() { stride(t, leader, 5) })
		s.Run(4 * time.Second)
		must(t, leader.Teleport(Actor{Pos: at(leader.Value().Pos.X, 100)}))
		s.during(4*time.Second, func(since time.Duration) {
			for _, r := range []*warren.Room{ada, bo, cy} {
				y := seen(t, actors, r, follower).Smooth().Pos.Y
				if y != 0 && y != 100 || since < 3*time.Second && y != 0 || since > 3400*ms && y != 100 {
					t.Fatalf("%v after the teleport, member %d draws the follower in row %v", since, r.Me(), y)
				}
			}
		})
	})
}

func TestAnOwnerWhoStallsIsNeverDrawnGoingBack(t *testing.T) {
	stalls := map[string]func(s *scene, r *warren.Room) (end func()){
		"its process is frozen": func(s *scene, r *warren.Room) func() { return s.Freeze(r) },
		"its game calls no Update": func(s *scene, r *warren.Room) func() {
			s.lab.Member(r).Loading = true
			return func() { s.lab.Member(r).Loading = false }
		},
		"its game makes no Set": func(*scene, *warren.Room) func() { return func() {} },
	}
	for name, stall := range stalls {
		t.Run(name, func(t *testing.T) {
			inTheatre(t, distant, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				hero, stalled := spawn(t, actors, ada, Actor{}), false
				s.OnFrame(func() {
					if !stalled {
						stride(t, hero, 6)
					}
				})
				s.Run(3 * time.Second)
				twin := seen(t, actors, bo, hero)
				for _, d := range []time.Duration{200 * ms, 450 * ms, 1500 * ms, 3 * time.Second, 30 * time.Second} {
					s.inEveryPhase(func() {
						end := stall(s, ada)
						stalled = true
						s.wantSteps(d, twin, 0, 1)
						end()
						stalled = false
						s.wantSteps(3*time.Second, twin, 0, 1024)
						if behind := hero.Value().Pos.X - twin.Smooth().Pos.X; behind < 0 || behind > 3 {
							t.Fatalf("3 s after a stall of %v it is drawn %.2f behind", d, behind)
						}
					})
				}
			})
		})
	}
}

func TestADashIsNotDrawnThroughTheWallWhereItStops(t *testing.T) {
	for kind, most := range map[*warren.Kind[Actor]]int{actors: 1, dashers: 0} {
		for _, restsBySet := range []bool{false, true} {
			t.Run(fmt.Sprintf("at most %d, Set at rest: %v", most, restsBySet), func(t *testing.T) {
				inTheatre(t, virtual.Conditions{Lag: 40 * ms, Loss: 0.02}, func(t *testing.T, s *scene) {
					ada, bo := s.pair()
					hero, through := spawn(t, kind, ada, Actor{Pos: at(100, 0)}), 0
					s.Settle()
					twin, dice := seen(t, kind, bo, hero), rand.New(rand.NewPCG(*storySeed, 1))
					for i := range 200 {
						wall, way, beyond := 115.0, 1.0, 0.0
						if i%2 == 1 {
							wall, way = 100, -1
						}
						s.during(time.Second+time.Duration(dice.IntN(6))*frame, func(time.Duration) {
							if x := hero.Value().Pos.X; x != wall || restsBySet {
								must(t, hero.Set(Actor{Pos: at(max(100, min(x+way*30*frame.Seconds(), 115)), 0)}))
							}
							beyond = max(beyond, way*(twin.Smooth().Pos.X-wall))
						})
						if beyond > grain {
							through++
						}
					}
					if t.Log(through); through > most {
						t.Errorf("%d of 200 were drawn through the wall", through)
					}
				})
			})
		}
	}
}

func TestFixedStepsAreDrawnEvenly(t *testing.T) {
	for _, c := range []struct{ physics, ticks int }{{50, 20}, {64, 30}, {30, 10}, {240, 60}, {20, 20}} {
		t.Run(fmt.Sprintf("%d Hz at %d ticks", c.physics, c.ticks), func(t *testing.T) {
			inTheatre(t, distant, func(t *testing.T, s *scene) {
				const speed = 20
				s.settings.Rate = c.ticks
				ada, bo := s.pair()
				cart, dt := spawn(t, actors, ada, Actor{}), time.Second/time.Duration(c.physics)
				var owed time.Duration
				s.OnFrame(func() {
					for owed += frame; owed >= dt; owed -= dt {
						ada.FixedStep(dt)
						change(t, cart, func(a *Actor) { a.Pos.X += speed * dt.Seconds() })
					}
				})
				s.Run(5 * time.Second)
				step := speed * frame.Seconds()
				s.wantSteps(10*time.Second, seen(t, actors, bo, cart), 0.9*step, 1.1*step)
			})
		})
	}
}

func TestOfTwoSetsInAFrameTheLastIsSampled(t *testing.T) {
	for _, apart := range []time.Duration{0, 3 * ms} {
		t.Run(fmt.Sprint(apart, " apart"), func(t *testing.T) {
			inTheatre(t, distant, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				hero := spawn(t, actors, ada, Actor{})
				s.Settle()
				twin := seen(t, actors, bo, hero)
				for i := range 180 {
					must(t, hero.Set(Actor{Pos: at(float64(i)/10, 50)})) // into a wall,
					s.Run(apart)
					must(t, hero.Set(Actor{Pos: at(float64(i)/10, 0)})) // and out again
					s.Run(frame - apart)
					if twin.Value().Pos.Y != 0 || twin.Smooth().Pos.Y != 0 {
						t.Fatalf("the hero is had at %v and drawn at %v", twin.Value().Pos, twin.Smooth().Pos)
					}
				}
			})
		})
	}
}

func TestAllMotionFieldsAndStateAreDrawnAtTheirMoment(t *testing.T) {
	inTheatre(t, distant, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		hero := spawn(t, actors, ada, Actor{})
		s.OnFrame(func() {
			change(t, hero, func(a *Actor) {
				a.Pos.X += 6 * frame.Seconds()
				a.HP, a.Anim = int(a.Pos.X/5), int(a.Pos.X/5)%8
			})
		})
		s.Run(time.Second)
		twin := seen(t, actors, bo, hero)
		s.during(6*time.Second, func(time.Duration) {
			v := twin.Smooth()
			if stretch := func(x float64) int { return int(x / 5) }; v.HP < stretch(v.Pos.X-0.11) || v.HP > stretch(v.Pos.X+0.01) {
				t.Fatalf("it is drawn as %+v", v)
			} else if v.Anim != stretch(v.Pos.X-0.7)%8 && v.Anim != stretch(v.Pos.X+0.11)%8 {
				t.Fatalf("its animation is over a tick out: %+v", v)
			}
		})
	})
}

func TestAGuessIsTakenBackWhenAnEntityStopsAtAWallButGoesOnAnimating(t *testing.T) {
	inTheatre(t, distant, func(t *testing.T, s *scene) {
		const wall = 110
		ada, bo := s.pair()
		runner := spawn(t, actors, ada, Actor{Pos: at(100, 100)})
		s.Settle()
		s.OnFrame(func() {
			change(t, runner, func(a *Actor) { a.Pos.X, a.Anim = min(a.Pos.X+0.1, wall), (a.Anim+1)%7 })
		})
		twin := seen(t, actors, bo, runner)
		s.within(5*time.Second, "it is nearly there", func() bool { return twin.Value().Pos.X > wall-1 })
		heal := s.unplug(bo)
		s.Run(400 * ms)
		want(t, "it is guessed to be through the wall", twin.Smooth().Pos.X > wall, true)
		heal()
		s.within(500*ms, "it is drawn at the wall", func() bool { return twin.Smooth().Pos.X == wall })
	})
}

func TestAHeroWhoTeleportsOnArrivingIsNotDrawnBackAtTheDoor(t *testing.T) {
	inTheatre(t, distant, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		base := at(500, 500)
		hero := spawn(t, actors, ada, Actor{})
		ada.OnEnter(func(z warren.ZoneID) { must(t, hero.Set(Actor{Pos: at(100, 100*float64(z))})) })
		s.OnFrame(func() {
			for twin := range actors.All(bo) {
				if v := twin.Smooth(); v.HP > 0 && v.Pos != base {
					t.Fatalf("the hero is drawn as %+v", v)
				}
			}
		})
		s.inEveryPhase(func() {
			for frames := range 5 {
				must(t, ada.Enter(1))
				s.Run(time.Second)
				must(t, ada.Enter(0))
				s.within(time.Second, "ada is back", func() bool { return ada.Zone() == 0 })
				s.Run(time.Duration(frames) * frame)
				must(t, hero.Teleport(Actor{Pos: base, HP: 100}))
				must(t, lines.Send(ada, warren.ToOthers(), Cue{})) // which sends the state before the tick does
				s.Run(time.Second)
			}
		})
	})
}

func TestAMeshsServerHasAJumpsPlaceWithItsState(t *testing.T) {
	s := newMesh(t, distant)
	s.game = theatre
	ada := s.join("ada")
	hero := spawn(t, actors, ada, Actor{Pos: at(10, 10)})
	s.Settle()
	s.Run(tick - ada.Now()%tick + frame)

	must(t, hero.Teleport(Actor{Pos: at(900, 900), HP: 100}))
	must(t, ada.SetOpen(true)) // which takes the change to the server before the tick
	s.Run(4 * frame)
	s.unplug(ada)
	s.Run(2 * tick)
	got := seen(t, actors, s.join("bo"), hero).Value()
	want(t, "the health that a newcomer finds", got.HP, 100)
	want(t, "and the place", got.Pos, at(900, 900))
}
