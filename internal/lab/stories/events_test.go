package stories_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

func TestEventsReachTheirTargets(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		adaHeard, boHeard, cyHeard := hear(ada), hear(bo), hear(cy)
		for _, r := range []*warren.Room{ada, bo, cy} {
			howls.On(r, func(m warren.Message[Howl]) { want(t, "sender", m.From, ada.Me()) })
		}
		for i, to := range []warren.Target{
			0: warren.ToAll(),
			1: warren.ToOthers(),
			2: warren.ToZone(),
			3: warren.To(bo.Me()),
			4: warren.To(cy.Me(), ada.Me(), cy.Me()),
			5: warren.To(),
			6: warren.To(99, bo.Me()),
		} {
			must(t, howls.Send(ada, to, Howl{N: i}))
		}
		wantList(t, "ada's howls before her Update", *adaHeard)
		s.Settle()
		wantList(t, "ada's howls", *adaHeard, 0, 2, 4)
		wantList(t, "bo's howls", *boHeard, 0, 1, 2, 3, 6)
		wantList(t, "cy's howls", *cyHeard, 0, 1, 2, 4)
	})
}

func TestEventsArriveOnceAndInOrder(t *testing.T) {
	inEveryShape(t, virtual.Conditions{Lag: 30 * ms, Jitter: 100 * ms, Loss: 0.25, Duplicate: 0.25}, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		heard, sent := hear(bo), 0
		s.during(20*time.Second, func(time.Duration) {
			for range 3 {
				must(t, howls.Send(ada, warren.ToOthers(), Howl{N: sent}))
				sent++
			}
		})
		s.Settle()
		wantList(t, "howls", *heard, upTo(sent)...)
	})
}

func TestEventsLeaveTogetherWithTheNextUpdate(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		s.settings.Rate = 1
		ada, bo := s.pair()
		heard := hear(bo)
		up, _ := s.road(ada, bo)
		before := up.Datagrams.Packets
		for i := range 30 {
			must(t, howls.Send(ada, warren.ToOthers(), Howl{N: i}))
		}
		s.Run(2*wired.Lag + 3*frame)
		wantList(t, "howls, long before the next tick", *heard, upTo(30)...)
		if packets := up.Datagrams.Packets - before; packets > 3 {
			t.Errorf("30 howls took %d packets", packets)
		}
	})
}

func TestAnEventFindsTheEntitiesSpawnedBeforeIt(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		bo.SetView(viewAround(at(900, 900)))
		found := 0
		howls.On(bo, func(m warren.Message[Howl]) {
			_, wolf := wolves.Get(bo, m.Value.About)
			_, chest := chests.Get(bo, m.Value.About)
			if wolf || chest {
				found++
			}
		})
		for i := range 40 {
			var last warren.EntityID
			for range 1 + i%4*100 {
				last = spawn(t, wolves, ada, Wolf{}).ID()
			}
			if i%5 == 0 {
				last = spawn(t, chests, ada, Chest{noise(20_000)}).ID()
			}
			must(t, howls.Send(ada, warren.ToOthers(), Howl{About: last}))
			s.Run(5 * frame)
		}
		s.Settle()
		want(t, "howls that found their entity", found, 40)
	})
}

func TestUnreliableEventsAreSentOnce(t *testing.T) {
	inEveryShape(t, virtual.Conditions{Lag: 20 * ms, Loss: 0.1, Duplicate: 0.5}, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		s.Run(3 * time.Second)
		got := map[int]int{}
		postcards.On(bo, func(m warren.Message[Parcel]) {
			got[len(m.Value.Data)]++
			want(t, "copies of a postcard", got[len(m.Value.Data)], 1)
		})
		for size := range 500 {
			must(t, postcards.Send(ada, warren.ToOthers(), Parcel{noise(size)}))
			s.Run(frame)
		}
		s.Settle()
		wantAbout(t, "postcards that survive 10% loss on each hop", len(got), []int{1: 450, 2: 405}[s.hops()], 45)
	})
}

func TestAReceiverAWholeQueueBehindIsToldOfTheGap(t *testing.T) {
	heavy(t)
	inEveryShape(t, virtual.Conditions{Lag: 2 * ms}, func(t *testing.T, s *scene) {
		const sent, gap = 24, -1
		ada, bo, cy := s.trio()
		grey := spawn(t, wolves, ada, Wolf{HP: 40})
		var boGot, cyGot []int
		for r, got := range map[*warren.Room]*[]int{bo: &boGot, cy: &cyGot} {
			parcels.On(r, func(m warren.Message[Parcel]) { *got = append(*got, int(m.Value.Data[0])) })
			r.OnGap(func() { *got = append(*got, gap) })
		}
		data := make([]byte, 1<<20)
		send := func(n int) {
			data[0] = byte(n)
			must(t, parcels.Send(ada, warren.ToOthers(), Parcel{data}))
			s.within(10*time.Second, "bo has the parcel", func() bool { return len(boGot) > n })
		}

		heal := s.unplug(cy)
		for n := range sent {
			send(n)
		}
		change(t, grey, func(w *Wolf) { w.HP = 1 })
		heal()
		s.Settle()
		send(sent)
		s.Settle()

		wantList(t, "bo's parcels", boGot, upTo(sent+1)...)
		kept := slices.Index(cyGot, gap)
		if kept < 0 {
			t.Fatalf("cy got %v, and was told of no gap", cyGot)
		}
		wantList(t, "cy's parcels", cyGot, append(upTo(kept), gap, sent)...)
		want(t, "cy's wolf", seen(t, wolves, cy, grey).Value(), grey.Value())
	})
}

func TestAFullQueueRefusesAtTheCall(t *testing.T) {
	heavy(t)
	inEveryShape(t, virtual.Conditions{Lag: 2 * ms}, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		news, got, taken := s.diary(bo), 0, 0
		parcels.On(bo, func(warren.Message[Parcel]) { got++ })
		parcel := Parcel{make([]byte, 1<<20)}
		for ; taken <= 16; taken++ {
			if err := parcels.Send(ada, warren.ToOthers(), parcel); errors.Is(err, warren.ErrBacklog) {
				wantError(t, err, warren.ErrBacklog, "16 MiB")
				break
			}
		}
		want(t, "parcels of 1 MiB that fit the queue", taken, 16)
		s.Settle()
		want(t, "parcels", got, taken)
		must(t, howls.Send(ada, warren.ToOthers(), Howl{N: 1}))
		s.Settle()
		news.reads("howl 1")
	})
}

func TestAHandlersPanicLosesNoOtherNews(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		news := s.diary(bo)
		wolves.OnSpawn(bo, func(*warren.Entity[Wolf]) { panic("a bug") })
		howls.On(bo, func(m warren.Message[Howl]) {
			if m.Value.N == 1 {
				panic("another")
			}
		})
		s.lab.Member(bo).Loading = true
		spawn(t, wolves, ada, Wolf{Name: "rex"})
		spawn(t, wolves, ada, Wolf{Name: "pup"})
		for n := range 3 {
			must(t, howls.Send(ada, warren.ToOthers(), Howl{N: n}))
		}
		s.Run(time.Second)

		var panics []any
		for range 5 {
			func() {
				defer func() { panics = append(panics, recover()) }()
				must(t, bo.Update())
			}()
		}
		wantList(t, "what each Update raised", panics, "a bug", "a bug", "another", nil, nil)
		news.reads("rex appears with 0", "pup appears with 0", "howl 0", "howl 1", "howl 2")
	})
}
