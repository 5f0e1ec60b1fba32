package stories_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

func roster(r *warren.Room) (lines []string) {
	for _, m := range r.Members() {
		line := fmt.Sprintf("%s in %d", m.Name, m.Seat)
		if m.Away {
			line += ", away"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestMembersComeAndGo(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada := s.join("ada")
		news := s.diary(ada)
		s.Settle()
		bo, cy := s.join("bo"), s.join("cy")
		wantList(t, "cy's members when Join returns", roster(cy), "ada in 0", "bo in 1", "cy in 2")
		wantList(t, "ada's members before her Update", roster(ada), "ada in 0")
		s.Run(frame)
		news.reads("bo joins", "cy joins")
		want(t, "the room's name", cy.Name(), "friday")
		want(t, "bo's ID", ada.Members()[1].ID, bo.Me())

		gone := bo.Me()
		must(t, bo.Leave())
		wantError(t, bo.Update(), warren.ErrClosed)
		s.Settle()
		di := s.join("di")
		s.Settle()
		news.reads("bo leaves", "di joins")
		for _, r := range []*warren.Room{ada, cy, di} {
			wantList(t, "members", roster(r), "ada in 0", "cy in 2", "di in 1")
		}
		want(t, "di has bo's ID", di.Me() == gone, false)
	})
}

func TestARoomThatWasLeftRefusesPlay(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada := s.join("ada")
		grey := spawn(t, wolves, ada, Wolf{})
		must(t, ada.Leave())
		_, err := wolves.Spawn(ada, Wolf{})
		wantError(t, err, warren.ErrClosed)
		wantError(t, grey.Set(Wolf{HP: 1}), warren.ErrClosed)
		wantError(t, howls.Send(ada, warren.ToAll(), Howl{}), warren.ErrClosed)
		want(t, "online", ada.Online(), false)
		must(t, ada.Leave())
	})
}

func TestExistingJoinsButNeverCreates(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		o := s.options("bo")
		o.Existing = true
		_, err := s.TryJoin(forest, o)
		wantError(t, err, warren.ErrNoRoom, "friday")
		s.join("ada")
		want(t, "members", len(s.Join(forest, o).Members()), 2)
	})
}

func TestSettingsCountOnlyForTheCreator(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		s.settings.Seats = 2
		s.join("ada")
		s.settings.Seats = 5
		s.join("bo")
		_, err := s.TryJoin(forest, s.options("cy"))
		wantError(t, err, warren.ErrRoomFull)
	})
}

func TestRoomsShareNothing(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, elsewhere := s.join("ada"), s.options("bo")
		elsewhere.Room = "saturday"
		bo := s.Join(forest, elsewhere)
		news := s.diary(bo)
		spawn(t, wolves, ada, Wolf{})
		must(t, howls.Send(ada, warren.ToAll(), Howl{}))
		s.Settle()
		news.reads()
		wantList(t, "bo's members", roster(bo), "bo in 0")
	})
}

func TestTheFirstUpdateAnnouncesWhatJoinFound(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada := s.join("ada")
		grey := spawn(t, wolves, ada, Wolf{Name: "grey", HP: 40, Pos: at(3, 4)})
		s.Settle()

		bo := s.join("bo")
		want(t, "grey when Join returns", seen(t, wolves, bo, grey).Value(), grey.Value())
		news := s.diary(bo)
		s.Run(frame)
		news.reads("~ada joins", "~grey appears with 40")

		change(t, grey, func(w *Wolf) { w.HP = 30 })
		s.Settle()
		news.reads("grey goes from 40 to 30")
	})
}

func TestAMemberOutOfReachGoesAwayAndComesBack(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		grey, old := spawn(t, wolves, ada, Wolf{Name: "grey", HP: 40}), spawn(t, wolves, ada, Wolf{Name: "old"})
		pet := spawn(t, wolves, bo, Wolf{Name: "pet"})
		s.Settle()
		adaNews, boNews := s.diary(ada), s.diary(bo)

		heal := s.unplug(bo)
		s.Run(1400 * ms)
		adaNews.reads()
		s.Run(time.Second)
		adaNews.reads("bo is away")
		want(t, "bo is online", bo.Online(), false)
		wantList(t, "members", roster(ada), "ada in 0", "bo in 1, away")

		change(t, grey, func(w *Wolf) { w.HP = 30 })
		must(t, old.Despawn())
		spawn(t, wolves, ada, Wolf{Name: "cub"})
		s.Run(time.Minute)
		seen(t, wolves, ada, pet)
		adaNews.readsInAnyOrder("grey goes from 40 to 30", "old vanishes with 0", "cub appears with 0")

		heal()
		s.Settle()
		want(t, "bo is online", bo.Online(), true)
		adaNews.reads("bo is back")
		boNews.readsInAnyOrder("~grey goes from 40 to 30", "~old vanishes with 0", "~cub appears with 0")
		wantList(t, "members", roster(bo), "ada in 0", "bo in 1")
	})
}

func TestASeatIsKeptOnlySoLong(t *testing.T) {
	for setting, kept := range map[time.Duration]time.Duration{0: 2 * time.Minute, 10 * time.Second: 10 * time.Second} {
		t.Run(kept.String(), func(t *testing.T) {
			inEveryShapeWith(t, virtual.Options{Conditions: wired, SeatTime: setting}, func(t *testing.T, s *scene) {
				s.settings.Seats = 2
				ada, bo := s.pair()
				spawn(t, wolves, bo, Wolf{Name: "pet"})
				s.Settle()
				news := s.diary(ada)

				heal := s.Cut(bo, nil)
				s.Run(kept - time.Second)
				news.reads("bo is away")
				_, err := s.TryJoin(forest, s.options("cy"))
				wantError(t, err, warren.ErrRoomFull)

				s.Run(4 * time.Second)
				news.reads("bo leaves", "pet vanishes with 0")
				wantList(t, "members", roster(s.join("cy")), "ada in 0", "cy in 1")

				heal()
				s.Settle()
				wantError(t, bo.Update(), warren.ErrClosed, "seat")
			})
		})
	}
}

func TestABrokenConnectionIsRedialledWithNothingLost(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		adaHeard, boHeard, sent := hear(ada), hear(bo), 0
		for range 5 {
			s.lab.Member(bo).BreakStream()
			s.during(3*time.Second, func(time.Duration) {
				must(t, howls.Send(ada, warren.ToOthers(), Howl{N: sent}))
				must(t, howls.Send(bo, warren.ToOthers(), Howl{N: sent}))
				sent++
			})
		}
		s.Settle()
		wantList(t, "ada's howls", *adaHeard, upTo(sent)...)
		wantList(t, "bo's howls", *boHeard, upTo(sent)...)
		wantList(t, "members", roster(ada), "ada in 0", "bo in 1")
	})
}

func TestPlayGoesOnAfterTheServerWasDown(t *testing.T) {
	inEveryShapeWith(t, virtual.Options{Conditions: rough, SeatTime: 20 * time.Second}, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		grey, heard := spawn(t, wolves, ada, Wolf{HP: 40}), hear(bo)
		s.Settle()

		restart := s.StopServer()
		_, err := s.TryJoin(forest, s.options("cy"))
		want(t, "joining a stopped server fails", err != nil, true)
		change(t, grey, func(w *Wolf) { w.HP = 30 })
		must(t, howls.Send(ada, warren.ToOthers(), Howl{N: 1}))
		s.Run(time.Minute) // longer than a seat is kept, but time without a host does not count
		want(t, "ada is online", ada.Online(), false)

		restart()
		s.Settle()
		wantList(t, "members", roster(ada), "ada in 0", "bo in 1")
		want(t, "grey", seen(t, wolves, bo, grey).Value(), grey.Value())
		wantList(t, "howls", *heard, 1)
	})
}

func TestLeaveDeliversWhatIsQueued(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		grey := spawn(t, wolves, ada, Wolf{Name: "grey", HP: 40})
		s.Settle()
		news, heard := s.diary(bo), hear(bo)
		change(t, grey, func(w *Wolf) { w.HP = 1 })
		for i := range 1000 {
			must(t, howls.Send(ada, warren.ToOthers(), Howl{N: i}))
		}
		must(t, ada.Leave())
		s.Settle()
		wantList(t, "howls", *heard, upTo(1000)...)
		want(t, "bo saw grey's last state", slices.Contains(news.lines, "grey vanishes with 1"), true)
		wantList(t, "members", roster(bo), "bo in 1")
	})
}

func TestLeaveWaitsASecondAtMost(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, _ := s.pair()
		s.unplug(ada)
		must(t, howls.Send(ada, warren.ToOthers(), Howl{}))
		start := s.lab.Now()
		_ = ada.Leave() // it may say that the howl was not delivered
		if took := s.lab.Now() - start; took > time.Second {
			t.Errorf("Leave took %v", took)
		}
	})
}

func TestZonesAreKeptApart(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		joinZone := func(name string, z warren.ZoneID) *warren.Room {
			o := s.options(name)
			o.Zone = z
			return s.Join(forest, o)
		}
		ada, bo, cy := joinZone("ada", 7), joinZone("bo", 7), joinZone("cy", 1<<31-1)
		adaHeard, boHeard, cyHeard := hear(ada), hear(bo), hear(cy)
		spawn(t, alphas, ada, Wolf{})
		must(t, howls.Send(ada, warren.ToZone(), Howl{N: 1}))
		must(t, howls.Send(ada, warren.ToOthers(), Howl{N: 2}))
		s.Settle()

		want(t, "ada's zone", ada.Zone(), 7)
		want(t, "cy's zone, as ada has it", ada.Members()[2].Zone, cy.Zone())
		want(t, "alphas in ada's zone", count(alphas.All(bo)), 1)
		want(t, "alphas in another", count(alphas.All(cy)), 0)
		want(t, "alphas for a latecomer to another", count(alphas.All(joinZone("di", 0))), 0)
		wantList(t, "ada's howls", *adaHeard, 1)
		wantList(t, "bo's howls", *boHeard, 1, 2)
		wantList(t, "cy's howls", *cyHeard, 2)
	})
}

func TestARedirectIsFollowed(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		other := s.lab.AddServer(0)
		s.configure(func(first *virtual.Server) { first.Store = other.Store })
		s.lab.Server().Redirect = func(string) string { return other.URL() }
		ada, err := s.lab.NewMember().JoinAt(other.URL(), forest, s.options("ada"))
		must(t, err)
		bo := s.join("bo")
		wantList(t, "members", roster(bo), "ada in 0", "bo in 1")

		heard := hear(ada)
		s.lab.Member(bo).BreakStream()
		must(t, howls.Send(bo, warren.ToOthers(), Howl{N: 1}))
		s.Settle()
		wantList(t, "howls after a reconnect", *heard, 1)

		other.Redirect = func(string) string { return s.lab.Server().URL() }
		lost := s.options("cy")
		lost.Room = "nowhere"
		_, err = s.TryJoin(forest, lost)
		wantError(t, err, warren.ErrRefused, "redirect")
	})
}

func TestTheClockIsTheSameForEveryMember(t *testing.T) {
	inEveryShape(t, virtual.Conditions{Lag: 40 * ms, Jitter: 10 * ms, Loss: 0.05}, func(t *testing.T, s *scene) {
		ada := s.join("ada")
		s.Run(time.Minute)
		far := s.lab.NewMember()
		far.Up.Lag, far.Down.Lag = 150*ms, 150*ms
		bo, err := far.Join(forest, s.options("bo"))
		must(t, err)
		s.Run(15 * time.Second) // a first guess may be 250 ms out, and is corrected at 2%

		first, last := bo.Now(), bo.Now()
		s.during(30*time.Second, func(since time.Duration) {
			now := bo.Now()
			if now < last || (now-ada.Now()).Abs() > 10*ms || (now-first-since).Abs() > 10*ms {
				t.Fatalf("%v after %v, bo's clock went from %v to %v, and ada's says %v", since, first, last, now, ada.Now())
			}
			last = now
		})
	})
}

func TestOfflineIsARoomOfOne(t *testing.T) {
	room, err := warren.Join(context.Background(), warren.Offline, forest, warren.JoinOptions{Room: "solo", Name: "ada"})
	must(t, err)
	news := (&scene{t: t}).diary(room)
	must(t, room.Update())
	grey := spawn(t, wolves, room, Wolf{Name: "grey", HP: 40})
	must(t, howls.Send(room, warren.ToAll(), Howl{N: 1}))
	must(t, room.Update())
	must(t, grey.Despawn())
	must(t, room.Update())
	news.reads("grey appears with 40", "howl 1", "grey vanishes with 40")
	wantList(t, "members", roster(room), "ada in 0")
	must(t, room.Leave())
}
