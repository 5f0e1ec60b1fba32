package stories_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

func TestADrivenEntityAnswersWithinOneStep(t *testing.T) {
	inEveryBout(t, virtual.Conditions{Lag: 60 * ms}, func(t *testing.T, b *bout) {
		b.pad.Move.X = 1
		b.Run(2 * frame)
		if x := b.driven.Value().Pos.X; x < 500.25 {
			t.Fatalf("two frames after the stick moved, the driver has its fighter at %v", x)
		}
		want(t, "the owner's fighter", b.real.Value().Pos, at(500, 500))
		b.Run(time.Second - 2*frame)
		if x := b.stand().Pos.X; math.Abs(x-500-runSpeed) > 0.75 {
			t.Errorf("a second's run has ended at %v", x)
		}
		want(t, "corrections", b.corrections(), 0)
	})
}

func TestStepsRunOnceEachAndInOrderAtTheOwner(t *testing.T) {
	inEveryBout(t, rough, func(t *testing.T, b *bout) {
		var numbers []uint64
		b.also = func(_ *Fighter, _ Pad, s *warren.Step) {
			want(t, "Final", s.Final, s.Room == b.owner)
			want(t, "the step's entity and driver", [2]uint64{uint64(s.Entity), uint64(s.Driver)}, [2]uint64{uint64(b.real.ID()), uint64(b.driver.Me())})
			if want(t, "Dt", s.Dt, 1.0/60); s.Final {
				numbers = append(numbers, s.Number)
			}
		}
		b.during(time.Second, b.weave)
		want(t, "whether steps have run", len(numbers) > 50, true)
		b.during(10*time.Second, b.weave)
		for i, n := range numbers {
			want(t, "a step's number", n, numbers[0]+uint64(i))
		}
		b.stand()
	})
}

func TestStepsKeepTheirOwnRateAndAreDrawnEvenly(t *testing.T) {
	for _, rate := range []int{5, 10, 12, 25, 60, 120} {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			inEveryBoutWith(t, wired, warren.InputOptions{Rate: rate}, func(t *testing.T, b *bout) {
				cy := b.join("cy")
				var first, last uint64
				b.also = func(_ *Fighter, _ Pad, s *warren.Step) {
					if s.Final {
						first, last = cmp.Or(first, s.Number), s.Number
					}
				}
				b.pad.Move.X = 1
				b.Run(2 * time.Second)
				drawn := []*warren.Entity[Fighter]{b.driven, seen(t, b.kind, cy, b.real)}
				if !b.trusted() {
					drawn = append(drawn, b.real)
				}
				was := make([]float64, len(drawn))
				first = 0
				b.during(5*time.Second, func(time.Duration) {
					for i, e := range drawn {
						x := e.Smooth().Pos.X
						if pace := (x - was[i]) / frame.Seconds() / runSpeed; was[i] != 0 && math.Abs(pace-1) > 0.1 {
							t.Fatalf("member %d of driver, viewer and owner draws a frame at %.2f of the speed", i, pace)
						}
						was[i] = x
					}
				})
				if n := int(last - first + 1); n < 5*rate-rate/8-1 || n > 5*rate+rate/8+1 {
					t.Errorf("%d steps in five seconds", n)
				}
			})
		})
	}
}

func TestAPressCountsOnce(t *testing.T) {
	for _, rate := range []int{20, 60, 144} { // frames with no step, with one, and with two or three
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			inEveryBoutWith(t, rough, warren.InputOptions{Rate: rate}, func(t *testing.T, b *bout) {
				hops, random := 0, rand.New(rand.NewPCG(*storySeed, 0))
				hop := func(time.Duration) {
					if b.pad.Hop = random.IntN(5) == 0; b.pad.Hop {
						hops++
					}
				}
				b.during(5*time.Second, hop)
				heal := b.unplug(b.driver)
				b.during(400*ms, hop)
				heal()
				b.during(2*time.Second, hop)
				b.Run(2 * time.Second)
				want(t, "hops", b.stand().Hops, hops)
			})
		})
	}
}

func TestGivingMoreOftenOrInBurstsMovesNobodyFaster(t *testing.T) {
	inEveryBout(t, wired, func(t *testing.T, b *bout) {
		b.giving, b.pad.Move.X = false, 1
		b.during(4*time.Second, func(since time.Duration) {
			for range []int{50, 0, 500, 0, 0}[since/time.Second] {
				must(t, b.pads[b.kind].Give(b.driven, b.pad))
			}
			if x := b.real.Value().Pos.X; x > 500+runSpeed*since.Seconds() {
				t.Fatalf("after %v the fighter has run to %v", since, x)
			}
		})
		if x := b.stand().Pos.X; x > 500+runSpeed*2.6 || x < 500+runSpeed*2 {
			t.Errorf("two seconds of inputs have taken the fighter to %v", x)
		}
	})
}

func TestWhenInputsStopTheLastIsRepeatedBrieflyWithoutItsPresses(t *testing.T) {
	for _, stop := range []string{"giving", "updating", "the network"} {
		t.Run(stop, func(t *testing.T) {
			inEveryBout(t, wired, func(t *testing.T, b *bout) {
				var pads []Pad
				b.also = func(_ *Fighter, in Pad, s *warren.Step) {
					if s.Final && (in.Hop || pads != nil) {
						pads = append(pads, in)
					}
				}
				b.pad = Pad{Move: at(1, 0), Hop: true}
				b.Run(frame)
				if b.giving = false; stop != "giving" {
					b.Run(4 * frame) // for the packet to leave
				}
				if b.lab.Member(b.driver).Loading = stop == "updating"; stop == "the network" {
					b.unplug(b.driver)
				}
				b.Run(2500 * ms)
				want(t, "steps before it rests", len(pads), 121)
				want(t, "the first step's input", pads[0], Pad{Move: at(1, 0), Hop: true})
				for i, in := range pads[1:] {
					want(t, "a later one", in, map[bool]Pad{true: {Move: at(1, 0)}}[i < 12])
				}
			})
		})
	}
}

func TestAnUndisturbedPredictionIsExact(t *testing.T) {
	heavy(t)
	story := func(t *testing.T, b *bout) {
		b.Run(5 * time.Second)
		before, random := b.corrections(), rand.New(rand.NewPCG(*storySeed, 0))
		b.during(5*time.Minute, func(time.Duration) {
			b.pad.Move = at(2*random.Float64()-1, 2*random.Float64()-1)
			if b.pad.Hop = random.IntN(30) == 0; random.IntN(30) == 0 {
				b.throw(1, 30)
			}
		})
		n := b.corrections() - before
		if t.Logf("%d corrections in five minutes", n); n > 10 {
			t.Error("that is over two a minute")
		}
	}
	// Each has 150 ms of round trip between driver and owner, and loses 5% each way.
	oneHop, twoHops := virtual.Conditions{Lag: 70 * ms, Jitter: 10 * ms, Loss: 0.05}, virtual.Conditions{Lag: 35 * ms, Jitter: 5 * ms, Loss: 0.0254}
	t.Run("trusted", func(t *testing.T) { story(t, trustedBout(t, oneHop, warren.InputOptions{})) })
	t.Run("mesh", func(t *testing.T) { story(t, friendlyBout(newMesh(t, oneHop), warren.InputOptions{})) })
	t.Run("hub", func(t *testing.T) {
		story(t, friendlyBout(newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: twoHops}), warren.InputOptions{}))
	})
}

func TestAKnockBackIsReplayedAndEasedIn(t *testing.T) {
	inEveryBout(t, virtual.Conditions{Lag: 40 * ms}, func(t *testing.T, b *bout) {
		var missed []warren.Correction
		b.driver.OnCorrection(func(c warren.Correction) { missed = append(missed, c) })
		replays := 0
		b.also = func(_ *Fighter, _ Pad, s *warren.Step) {
			if s.Replay && !s.Final {
				replays++
			}
		}
		b.pad.Move.Y = 1
		b.Run(time.Second)
		change(t, b.real, func(f *Fighter) { f.Pos.X, f.HP = f.Pos.X+8, 90 })
		was, frames := b.driven.Smooth().Pos, 0
		b.during(time.Second, func(time.Duration) {
			is := b.driven.Smooth().Pos
			if pace := (is.Y - was.Y) / frame.Seconds() / runSpeed; is.X < was.X || is.X > was.X+1 || math.Abs(pace-1) > 0.1 {
				t.Fatalf("the driver draws its fighter at %v and then at %v", was, is)
			}
			if was = is; is.X != 500 && is.X != 508 {
				want(t, "the value while the picture is on its way", b.driven.Value().Pos.X, 508)
				frames++
			}
		})
		want(t, "whether it took from 100 to 200 ms", frames >= 6 && frames <= 12, true)
		want(t, "where it is drawn", was.X, 508)
		want(t, "corrections", b.corrections(), 1)
		step := missed[0].Step
		wantList(t, "mispredictions", missed,
			warren.Correction{Entity: b.real.ID(), Step: step, Field: "champion.Pos.X", Predicted: 500.0, Actual: 508.0},
			warren.Correction{Entity: b.real.ID(), Step: step, Field: "champion.HP", Predicted: int64(100), Actual: int64(90)})
		want(t, "whether steps were replayed", replays > 0, true)
		b.stand()
	})
}

func TestATeleportOfADrivenEntityIsNotEased(t *testing.T) {
	inEveryBout(t, rough, func(t *testing.T, b *bout) {
		cy := b.join("cy")
		b.Run(time.Second)
		viewed := seen(t, b.kind, cy, b.real)
		must(t, b.real.Teleport(Fighter{Pos: at(510, 500)}))
		b.during(2*time.Second, func(time.Duration) {
			for _, e := range []*warren.Entity[Fighter]{b.real, b.driven, viewed} {
				if x := e.Smooth().Pos.X; x != 500 && x != 510 {
					t.Fatalf("it is drawn at %v", x)
				}
			}
		})
		want(t, "where it is", b.stand().Pos, at(510, 500))
	})
}

func TestADriverHearsAnOwnersChangeBeforeItsLaterEvent(t *testing.T) {
	inEveryBout(t, rough, func(t *testing.T, b *bout) {
		heard, changes := 0, 0
		b.kind.OnChange(b.driver, func(e *warren.Entity[Fighter], old Fighter) {
			want(t, "whether the change is one", e.Value().HP > old.HP, true)
			changes++
		})
		b.calls.On(b.driver, func(m warren.Message[Howl]) {
			if heard++; b.driven.Value().HP < m.Value.N {
				t.Fatalf("the driver hears of %d, and has %d", m.Value.N, b.driven.Value().HP)
			}
		})
		for hp := 101; hp <= 130; hp++ {
			change(t, b.real, func(f *Fighter) { f.HP = hp })
			must(t, b.calls.Send(b.owner, warren.ToZone(), Howl{N: hp}))
			b.during(150*ms, b.weave)
		}
		b.stand()
		want(t, "events", heard, 30)
		want(t, "whether OnChange ran", changes > 10, true)
	})
}

func TestPrivateFieldsReachTheDriverAlone(t *testing.T) {
	inEveryBout(t, wired, func(t *testing.T, b *bout) {
		cy := b.join("cy")
		b.pad.Hop = true
		b.Run(time.Second)
		change(t, b.real, func(f *Fighter) { f.Hops += 40 })
		want(t, "hops", b.stand().Hops, 41)
		viewed := seen(t, b.kind, cy, b.real)
		want(t, "a viewer's fighter", viewed.Value(), Fighter{Pos: at(500, 500), HP: 100})
		want(t, "its driver, to a viewer", viewed.Driver(), b.driver.Me())
		wantError(t, b.pads[b.kind].Give(viewed, Pad{}), warren.ErrNotOwner, "driver")
		wantError(t, viewed.SetDriver(cy.Me()), warren.ErrNotOwner)

		must(t, b.real.SetDriver(cy.Me()))
		b.Run(time.Second)
		want(t, "hops, to the next driver", viewed.Value().Hops, 41)
		want(t, "hops, to the last", b.driven.Value().Hops, 0)
		wantError(t, b.pads[b.kind].Give(b.driven, Pad{}), warren.ErrNotOwner)
		b.driver, b.driven, b.pad.Hop = cy, viewed, true
		want(t, "hops", b.stand().Hops, 42)

		must(t, b.real.SetDriver(0))
		b.pad.Move.X = 1
		b.Settle()
		want(t, "the fighter that nobody drives", viewed.Smooth(), Fighter{Pos: at(500, 500), HP: 100})
	})
}

func TestADriverSeesWhatItDrivesWhateverIsHidden(t *testing.T) {
	inEveryBout(t, wired, func(t *testing.T, b *bout) {
		b.driver.SetView(viewAround(at(100, 100)))
		must(t, b.real.ShowOnly())
		b.during(time.Second, b.weave)
		b.stand()
		want(t, "the driver's entity", seen(t, b.kind, b.driver, b.real), b.driven)
	})
}

func TestDrivingAtNoLatencyAndOnesOwnEntity(t *testing.T) {
	story := func(t *testing.T, b *bout) {
		b.pad.Move.X, b.pad.Hop = 1, true
		b.throw(2, 200)
		b.Run(3 * frame)
		want(t, "whether it has moved", b.driven.Value().Pos.X > 500, true)
		want(t, "bolts", count(b.bolts.All(b.driver)), 2)
		b.during(time.Second, b.weave)
		want(t, "hops", b.stand().Hops, 1)
		want(t, "corrections", b.corrections(), 0)
	}
	inEveryBout(t, virtual.Conditions{}, story)
	t.Run("own", func(t *testing.T) {
		d := newDuel(newMesh(t, wired), warren.InputOptions{})
		ada := d.join("ada")
		story(t, d.begin(d.fighters, ada, ada))
	})
}

func TestDrivingOffline(t *testing.T) {
	d := newDuel(&scene{t: t}, warren.InputOptions{})
	r, err := warren.Join(t.Context(), warren.Offline, d.game, warren.JoinOptions{
		Master: func(r *warren.Room) func(time.Duration) error {
			r.OnMember(func(m warren.Member, p warren.Presence) {
				if e, err := d.champions.Spawn(r, Fighter{}); err == nil && p == warren.Joined {
					_ = e.SetDriver(m.ID) // or nothing below comes to pass
				}
			})
			return nil
		},
	})
	must(t, err)
	pad, confirmed := Pad{Move: at(1, 0), Throw: true, Bolts: 1, Range: 255}, false
	for deadline := time.Now().Add(time.Minute); !confirmed; {
		must(t, r.Update())
		want(t, "whether there is still time", time.Now().Before(deadline), true)
		for e := range d.champions.All(r) {
			must(t, d.pads[d.champions].Give(e, pad))
			pad.Throw = false
			then, _ := e.At(r.Now()) // which is the master's word
			confirmed = then.Pos.X > 1
		}
	}
	want(t, "bolts", count(d.bolts.All(r)), 1)
	must(t, r.Leave())
}

func TestMisuseOfInputsIsExplained(t *testing.T) {
	b := friendlyBout(newMesh(t, wired), warren.InputOptions{})
	var kept *warren.Step
	var nested error
	b.also = func(_ *Fighter, _ Pad, s *warren.Step) { kept, nested = s, s.Room.Update() }
	b.Run(tick)
	want(t, "whether Update is refused in a step", nested != nil, true)
	wantError(t, b.bolts.SpawnIn(kept, Bolt{}), warren.ErrRefused, "step function")
	wantError(t, spawn(t, b.targets, b.owner, Wolf{}).SetDriver(b.driver.Me()), warren.ErrSchema, "target", "no input")
	wantError(t, b.pads[b.ponies].Give(b.driven, Pad{}), warren.ErrSchema, "ponyPad", "champion")
	wantError(t, b.real.SetDriver(77), warren.ErrGone, "77")
	want(t, "the error", fmt.Sprint(b.pads[b.kind].Give(b.driven, Pad{Move: at(math.NaN(), 0)})), "warren: championPad.Move.X is NaN")
}

func TestAPanicInAStepLeavesTheRoomWorking(t *testing.T) {
	b := friendlyBout(newMesh(t, wired), warren.InputOptions{})
	for _, final := range []bool{false, true} {
		b.also = func(_ *Fighter, _ Pad, s *warren.Step) {
			if s.Final == final {
				b.also = nil
				panic("a step has failed")
			}
		}
		b.giving, b.lab.Member(b.owner).Loading, b.lab.Member(b.driver).Loading = false, true, true
		b.Run(2 * frame)
		func() {
			defer func() { want(t, "the panic", recover(), any("a step has failed")) }()
			_ = errors.Join(b.owner.Update(), b.pads[b.kind].Give(b.driven, b.pad))
		}()
		b.giving, b.lab.Member(b.owner).Loading, b.lab.Member(b.driver).Loading = true, false, false
		b.during(time.Second, b.weave)
		b.stand()
	}
}

func TestStepsThatEndBetweenTicksDoNotDateAnOwnersOtherChanges(t *testing.T) {
	b := friendlyBout(newMesh(t, wired), warren.InputOptions{Rate: 7})
	b.pad.Move.X = 1
	wolf := spawn(t, b.targets, b.owner, Wolf{})
	for hp := 1; hp < 30; hp++ {
		b.Run(3 * frame)
		change(t, wolf, func(w *Wolf) { w.HP = hp })
		changedAt := b.owner.Now()
		b.Run(frame)
		then, _ := wolf.At(changedAt + 2*ms)
		want(t, "the wolf just after its change", then.HP, hp)
	}
}
