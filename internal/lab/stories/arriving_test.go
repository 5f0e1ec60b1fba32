package stories_test

import (
	"testing"
	"time"

	"github.com/warren/warren"
)

// These stories are of what a member sees and hears when it has only just come to a zone.

func TestStateDoesNotGoBackForAViewerWhoReturns(t *testing.T) {
	s := newMesh(t, wired)
	ada, bo := s.pair()
	wolf := spawn(t, wolves, ada, Wolf{Name: "rex", HP: 40})
	s.Settle()
	s.lab.Member(ada).Up.Lag = 900 * ms // the server's copy is behind, but ada is never Away
	s.Run(5 * time.Second)
	change(t, wolf, func(w *Wolf) { w.HP = 10 })
	s.within(time.Second, "bo sees 10 HP", func() bool { return seen(t, wolves, bo, wolf).Value().HP == 10 })

	news := s.diary(bo)
	must(t, bo.Enter(1))
	s.within(time.Second, "bo has gone", func() bool { return bo.Zone() == 1 })
	must(t, bo.Enter(0))
	s.Run(5 * time.Second)
	news.reads("~rex vanishes with 10", "~rex appears with 10")
}

func TestAnEventFindsItsEntityWhenEitherEndHasJustArrived(t *testing.T) {
	for _, arrives := range []string{"sender", "receiver"} {
		for name, send := range map[string]func(*warren.Room) error{
			"reliable":   func(r *warren.Room) error { return parcels.Send(r, warren.ToZone(), Parcel{}) },
			"unreliable": func(r *warren.Room) error { return postcards.Send(r, warren.ToZone(), Parcel{}) },
		} {
			t.Run(arrives+"/"+name, func(t *testing.T) {
				inEveryShape(t, wired, func(t *testing.T, s *scene) {
					ada, bo, _ := s.marshTrio(1, 2, 2)
					s.lab.Member(bo).Down.Lag = 300 * ms // in a mesh, bo hears from ada before the server
					s.Run(2 * time.Second)
					var found []int
					look := func(warren.Message[Parcel]) { found = append(found, count(wolves.All(bo))) }
					parcels.On(bo, look)
					postcards.On(bo, look)

					if arrives == "sender" {
						must(t, ada.Enter(2))
					} else {
						must(t, bo.Enter(1))
					}
					s.within(time.Second, "ada knows that they are together", func() bool { return ada.Zone() == ada.Members()[1].Zone })
					spawn(t, wolves, ada, Wolf{})
					must(t, send(ada))
					s.Settle()
					wantList(t, "wolves with bo at each event", found, 1)
				})
			})
		}
	}
}

func TestAReplacedMastersDecreeReachesANewcomer(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, _ := s.marshTrio(1, 1, 1)
		s.lab.Member(ada).Loading = true
		s.within(3*time.Second, "bo is master", func() bool { return bo.Master() == bo.Me() })
		di := s.marshJoin("di", 1)
		boHeard, diHeard := marshHear(marshDecrees, bo), marshHear(marshDecrees, di)
		s.Run(time.Second)

		want(t, "the master, to ada", ada.Master(), ada.Me())
		must(t, marshDecrees.Send(ada, warren.ToZone(), marshCall{7}))
		s.lab.Member(ada).Loading = false
		s.Settle()
		wantList(t, "decrees with bo", *boHeard, 7)
		wantList(t, "decrees with di", *diHeard, 7)
	})
}

func TestWhoeverEntersDuringARecoveryNeverSeesAChangedMobAsPlaced(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		marshPopulate(t, marshWisps, 1, ada, bo, cy)
		change(t, marshPlaced(t, marshWisps, ada, 0), func(m *marshMob) { m.HP = 5 })
		s.Run(2 * time.Second)
		s.marshEnter(bo, 2)

		heal := s.unplug(ada) // the server waits for her
		s.StopServer()()
		must(t, bo.Enter(1))
		s.OnFrame(func() {
			if bo.Zone() == 1 {
				want(t, "HP with bo", marshPlaced(t, marshWisps, bo, 0).Value().HP, 5)
			}
		})
		s.Run(4 * time.Second)
		heal()
		s.within(5*time.Second, "bo has entered", func() bool { return bo.Zone() == 1 })
		s.Settle()
	})
}
