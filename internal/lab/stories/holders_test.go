package stories_test

import (
	"testing"
	"time"

	"github.com/warren/warren"
)

// These stories are of ownership when a new process takes over a member's seat.

func TestCommandsRunAfterARejoinBySubject(t *testing.T) {
	for name, upset := range map[string]func(s *scene, owner *warren.Room, send func()){
		"handover": func(s *scene, owner *warren.Room, send func()) {
			must(s.t, owner.Leave())
			send()
		},
		"restart": func(s *scene, _ *warren.Room, send func()) {
			send()
			s.Run(frame)
			s.StopServer()()
		},
	} {
		t.Run(name, func(t *testing.T) {
			inMarshOn(t, wired, func(t *testing.T, s *scene) {
				s.configure(byName)
				ada, bo, cy := s.Join(marsh, s.as("ada")), s.Join(marsh, s.as("bo")), s.Join(marsh, s.as("cy"))
				wisp := spawn(t, marshWisps, ada, marshMob{})
				s.Settle()
				orders := newMarshOrders(t, marshWisps, wisp.ID(), ada, bo)
				for range 50 {
					orders.send(cy)
				}
				s.Settle()

				s.Crash(cy)
				cy = s.Join(marsh, s.as("cy"))
				s.lab.Member(cy).Down.Lag = 300 * ms // so that it sends to an owner who has left
				s.Run(5 * time.Second)
				upset(s, ada, func() { orders.send(cy, cy, cy, cy, cy) })
				s.Run(10 * time.Second)
				want(t, "commands run", orders.allRan(), 55)
			})
		})
	}
}

func TestAnUntouchedMobGoesToTheNearestAfterTheMasterRejoins(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		marshDraw(ada, bo)
		marshPopulate(t, marshToads, 1, ada, bo)
		s.Settle()

		s.Crash(ada)
		ada = s.rejoin("ada", ada.Ticket())
		marshDraw(ada)
		marshPopulate(t, marshToads, 2, ada, bo)
		s.Run(3 * time.Second)
		want(t, "the master", bo.Master(), ada.Me())
		marshOwnedBy(t, marshToads, marshPlaced(t, marshToads, bo, 0), ada, bo)
		marshOwnedBy(t, marshToads, marshPlaced(t, marshToads, bo, 1), bo, ada)
	})
}

func TestASlowViewerGetsAnEntityWhoseOwnerRejoinedJustAfterSpawningIt(t *testing.T) {
	for name, k := range map[string]*warren.Kind[marshMob]{"Spawner": marshHeroes, "ZoneMaster": marshWisps} {
		t.Run(name, func(t *testing.T) {
			inMarshOn(t, wired, func(t *testing.T, s *scene) {
				ada, bo, cy := s.marshTrio(1, 1, 1)
				s.lab.Member(cy).Down.Lag = 400 * ms
				mob := spawn(t, k, ada, marshMob{HP: 9})
				s.Run(2 * tick)

				s.lab.Member(cy).Down.Lag = wired.Lag // so that the record of the rejoin overtakes the spawn
				s.Crash(ada)
				ada = s.rejoin("ada", ada.Ticket())
				s.Settle()
				want(t, "HP with cy", seen(t, k, cy, mob).Value().HP, 9)
				marshOwnedBy(t, k, mob, ada, bo, cy)
			})
		})
	}
}
