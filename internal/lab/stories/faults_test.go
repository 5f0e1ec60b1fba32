package stories_test

import (
	"bytes"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// Each story here is a situation that has broken a game built on other netcode.

func TestUpdateOvertakesItsSpawn(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		news := s.diary(bo)
		_, road := s.road(ada, bo)

		road.Lag = 900 * ms
		grey := spawn(t, wolves, ada, Wolf{Name: "grey", HP: 40})
		sent := road.Datagrams.Bytes
		s.Run(2 * tick)
		want(t, "the spawn is on its way", road.Datagrams.Bytes > sent, true)
		change(t, grey, func(w *Wolf) { w.HP = 39 })
		s.Run(2*wired.Lag + frame)
		road.Lag = wired.Lag
		s.Settle()
		// The slow packets set out with 40, and arrive after one that says 39.
		if len(news.lines) == 1 {
			news.reads("grey appears with 39")
		} else {
			news.reads("grey appears with 40", "grey goes from 40 to 39")
		}
	})
}

func TestDespawnAndSpawnInOneFrameWithOldPacketsInFlight(t *testing.T) {
	inEveryShape(t, virtual.Conditions{Lag: 20 * ms, Jitter: 400 * ms, Duplicate: 0.3}, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		born, gone := map[warren.EntityID]int{}, map[warren.EntityID]bool{}
		wolves.OnSpawn(bo, func(e *warren.Entity[Wolf]) { want(t, "a wolf is back from the dead", gone[e.ID()], false) })
		wolves.OnDespawn(bo, func(e *warren.Entity[Wolf]) { gone[e.ID()] = true })
		s.OnFrame(func() {
			for e := range wolves.All(bo) {
				want(t, "a wolf's generation", e.Value().HP, born[e.ID()])
				want(t, "a wolf's row", e.Value().Pos.Y, float64(born[e.ID()]))
			}
		})

		var wolf *warren.Entity[Wolf]
		for generation := range 30 {
			if wolf != nil {
				must(t, wolf.Despawn())
			}
			wolf = spawn(t, wolves, ada, Wolf{HP: generation, Pos: at(0, float64(generation))})
			born[wolf.ID()] = generation
			s.during(3*tick, func(time.Duration) { change(t, wolf, func(w *Wolf) { w.Pos.X += 0.125 }) })
		}
		s.Settle()
		want(t, "wolves left", count(wolves.All(bo)), 1)
		want(t, "the last wolf", seen(t, wolves, bo, wolf).Value(), wolf.Value())
	})
}

func TestPacingAlongTheEdgeOfAView(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		s.settings.FarEvery = warren.Never
		ada, bo := s.pair()
		view := viewAround(at(100, 100))
		bo.SetView(view)
		pacer := spawn(t, wolves, ada, Wolf{Pos: at(view.Max.X, 100)})
		darter := spawn(t, wolves, ada, Wolf{Pos: at(100, 100)})
		s.Settle()
		news := s.diary(bo)

		stop := s.walk(pacer, func(seconds float64) warren.Vec2 { return at(view.Max.X-math.Sin(3*seconds), 100) })
		last := seen(t, wolves, bo, pacer).Smooth().Pos
		s.during(10*time.Second, func(time.Duration) {
			drawn := seen(t, wolves, bo, pacer).Smooth().Pos
			if step := distance(last, drawn); step > 0.15 {
				t.Fatalf("the pacer, which covers 0.05 units a frame, jumped %.2f", step)
			}
			last = drawn
		})
		stop()

		for i := range 12 { // at every phase of a tick
			change(t, darter, func(w *Wolf) { w.Pos = at(500, 100) })
			s.Run(frame)
			change(t, darter, func(w *Wolf) { w.Pos = at(101+float64(i), 100) })
			s.Run(4 * tick)
			want(t, "the darter on its return", seen(t, wolves, bo, darter).Value(), darter.Value())
		}
		news.reads()
	})
}

func TestNothingShowsWhenTheCountersWrap(t *testing.T) {
	// At 60 ticks, packets and segments a second, 16 bits last 18.2 minutes.
	const long = 19 * time.Minute
	heavy(t)
	inEveryShape(t, virtual.Conditions{Lag: 20 * ms, Loss: 0.01}, func(t *testing.T, s *scene) {
		s.settings.Rate = 60
		ada, bo := s.pair()
		grey := spawn(t, wolves, ada, Wolf{Pos: at(110, 100)})
		s.Settle()
		heard, sent, twin := hear(bo), 0, seen(t, wolves, bo, grey)
		bo.OnMember(func(m warren.Member, p warren.Presence) { t.Errorf("%s: %v", m.Name, p) })

		stop := s.walk(grey, circling(at(100, 100)))
		s.during(long, func(since time.Duration) {
			must(t, howls.Send(ada, warren.ToOthers(), Howl{N: sent}))
			sent++
			if behind := distance(twin.Smooth().Pos, grey.Value().Pos); behind > 2 {
				t.Fatalf("after %v the wolf is drawn %.1f units behind", since, behind)
			}
		})
		stop()
		s.Settle()
		wantList(t, "howls", *heard, upTo(sent)...)
		if up, _ := s.road(ada, bo); up.Datagrams.Packets <= 1<<16 {
			t.Errorf("only %d packets were sent, so nothing wrapped", up.Datagrams.Packets)
		}
	})
}

func TestRestingBetweenTwoStepsCostsNothing(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		up := &s.lab.Member(ada).Up
		_, down := s.road(ada, bo)
		cost := func(step func(time.Duration)) int {
			before := up.Bytes() + down.Bytes()
			s.during(20*time.Second, step)
			return up.Bytes() + down.Bytes() - before
		}
		s.Run(20 * time.Second)
		empty := cost(func(time.Duration) {})

		between := Wolf{Pos: at(10+1.0/128, 20.3), Facing: math.Pi / 256}
		grey := spawn(t, wolves, ada, between)
		s.Settle()
		twin := seen(t, wolves, bo, grey)
		rest := twin.Smooth()
		resting := cost(func(time.Duration) {
			must(t, grey.Set(between))
			want(t, "the wolf as drawn", twin.Smooth(), rest)
		})
		if resting > empty+empty/20 {
			t.Errorf("20 s cost %d bytes with a resting wolf, and %d with none", resting, empty)
		}
	})
}

func TestEventsOfEverySize(t *testing.T) {
	inEveryShape(t, virtual.Conditions{Lag: 20 * ms, Jitter: 5 * ms, Loss: 0.03}, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		var sent, got []int
		parcels.On(bo, func(m warren.Message[Parcel]) {
			got = append(got, len(m.Value.Data))
			want(t, "the parcel is whole", bytes.Equal(m.Value.Data, noise(len(m.Value.Data))), true)
		})
		send := func(size int) {
			sent = append(sent, size)
			must(t, parcels.Send(ada, warren.ToOthers(), Parcel{noise(size)}))
			s.Run(frame)
		}
		for size := 1100; size <= 1300; size++ {
			send(size)
		}
		send(64 << 10)
		send(4 << 20)
		wantError(t, parcels.Send(ada, warren.ToOthers(), Parcel{noise(4<<20 + 1)}), warren.ErrTooLarge, "4 MiB")
		send(0)
		s.Settle()
		wantList(t, "sizes", got, sent...)
	})
}

func TestBurstWhileOneReceiverHasStoppedReading(t *testing.T) {
	const burst = 50_000
	stops := map[string]func(*scene, *warren.Room) (resume func()){
		"frozen": func(s *scene, r *warren.Room) func() { return s.Freeze(r) },
		"loading": func(s *scene, r *warren.Room) func() {
			s.lab.Member(r).Loading = true
			return func() { s.lab.Member(r).Loading = false }
		},
	}
	for name, stop := range stops {
		t.Run(name, func(t *testing.T) {
			inEveryShape(t, wired, func(t *testing.T, s *scene) {
				ada, bo, cy := s.trio()
				boHeard, cyHeard, before := hear(bo), hear(cy), liveHeap()
				bo.OnMember(func(m warren.Member, p warren.Presence) {
					want(t, fmt.Sprintf("who is %v", p), m.Name, "cy")
				})
				resume := stop(s, cy)
				for i := range burst {
					must(t, howls.Send(ada, warren.ToOthers(), Howl{N: i}))
				}
				s.within(10*time.Second, "bo has heard them all", func() bool { return len(*boHeard) >= burst })
				wantList(t, "bo's howls", *boHeard, upTo(burst)...)
				if grown := liveHeap() - before; grown > 16<<20 {
					t.Errorf("memory grew by %d bytes, more than one full queue", grown)
				}

				resume()
				s.Settle()
				wantList(t, "cy's howls", *cyHeard, upTo(burst)...)
			})
		})
	}
}

func TestPathThatDropsLargePackets(t *testing.T) {
	// 1,280 bytes carry every packet. Less leaves the stream.
	for mtu, path := range map[int]string{1280: "udp", 1000: "websocket"} {
		t.Run(fmt.Sprint(mtu), func(t *testing.T) {
			inEveryShape(t, wired, func(t *testing.T, s *scene) {
				ada, narrow := s.join("ada"), s.lab.NewMember()
				narrow.Up.MTU, narrow.Down.MTU = mtu, mtu
				bo, err := narrow.Join(forest, s.options("bo"))
				must(t, err)
				s.Run(time.Second) // a direct path has opened
				got := 0
				for _, r := range []*warren.Room{ada, bo} {
					parcels.On(r, func(warren.Message[Parcel]) { got++ })
					must(t, parcels.Send(r, warren.ToOthers(), Parcel{noise(200_000)}))
					spawn(t, chests, r, Chest{noise(30_000)})
					for i := range 500 {
						spawn(t, wolves, r, Wolf{HP: i})
					}
				}
				s.Run(4 * time.Second)
				want(t, "parcels", got, 2)
				for _, r := range []*warren.Room{ada, bo} {
					want(t, "chests", count(chests.All(r)), 2)
					want(t, "wolves", count(wolves.All(r)), 1000)
				}
				want(t, "path", bo.Stats().Server.Path, path)
				want(t, "ada is direct", bo.Members()[0].Direct, s.direct() && path == "udp")
			})
		})
	}
}

func TestNewestStateComesFirstAfterABlock(t *testing.T) {
	for _, who := range []string{"owner", "viewer"} {
		t.Run(who, func(t *testing.T) {
			inEveryShape(t, wired, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				grey := spawn(t, wolves, ada, Wolf{})
				s.walk(grey, eastward(at(0, 0), 5))
				s.OnFrame(func() { change(t, grey, func(w *Wolf) { w.HP = int(w.Pos.X) }) })
				s.Run(time.Second)
				twin := seen(t, wolves, bo, grey)
				received := func() int { return s.lab.Member(bo).Down.Bytes() + s.lab.Member(ada).To(s.lab.Member(bo)).Bytes() }

				heal := s.unplug(map[string]*warren.Room{"owner": ada, "viewer": bo}[who])
				s.Run(10 * time.Second)
				stale, before := twin.Value(), received()
				heal()
				s.within(2*time.Second, "bo hears of the wolf again", func() bool { return twin.Value() != stale })
				// What a stalled stream held may come too, but no more than a moment before the news.
				s.Run(2 * tick)
				if got, truth := twin.Value(), grey.Value(); truth.Pos.X-got.Pos.X > 2 || truth.HP-got.HP > 2 {
					t.Errorf("bo has %+v when the truth is %+v", got, truth)
				}
				s.Run(time.Second)
				if behind := grey.Value().Pos.X - twin.Smooth().Pos.X; behind > 2.5 {
					t.Errorf("a second later the wolf is still drawn %.1f units behind", behind)
				}
				if flood := received() - before; flood > 12_000 {
					t.Errorf("catching up on one wolf took %d bytes", flood)
				}
			})
		})
	}
}

func TestLoadingALevelBetweenJoinAndTheFirstUpdate(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada := s.join("ada")
		grey, old := spawn(t, wolves, ada, Wolf{Name: "grey", HP: 40}), spawn(t, wolves, ada, Wolf{Name: "old"})
		s.Settle()
		adaNews := s.diary(ada)

		bo := s.join("bo")
		s.lab.Member(bo).Loading = true
		heard := hear(bo)
		stop := s.walk(grey, eastward(at(0, 0), 5))
		s.Run(10 * time.Second)
		must(t, old.Despawn())
		must(t, howls.Send(ada, warren.ToOthers(), Howl{N: 7}))
		cub := spawn(t, wolves, ada, Wolf{Name: "cub"})
		s.Run(10 * time.Second)
		stop()
		change(t, grey, func(w *Wolf) { w.HP, w.Pos = 3, at(100, 0) })
		want(t, "grey, before any Update", seen(t, wolves, bo, grey).Value().HP, 40)

		s.lab.Member(bo).Loading = false
		s.Settle()
		want(t, "wolves", count(wolves.All(bo)), 2)
		want(t, "grey", seen(t, wolves, bo, grey).Smooth(), grey.Value())
		want(t, "the cub", seen(t, wolves, bo, cub).Value(), cub.Value())
		wantList(t, "howls", *heard, 7)
		adaNews.readsInAnyOrder("bo joins", "old vanishes with 0", "cub appears with 0", "grey goes from 40 to 3")
	})
}
