package stories_test

import (
	"testing"
	"time"

	"github.com/warren/warren"
)

// These stories are of despawns that take a long way round.

// lastHP notes the HP with which each mob of a kind is despawned for a member.
func lastHP(k *warren.Kind[marshMob], r *warren.Room) *[]int {
	var hp []int
	k.OnDespawn(r, func(e *warren.Entity[marshMob]) { hp = append(hp, e.Value().HP) })
	return &hp
}

func slay(t *testing.T, e *warren.Entity[marshMob]) {
	change(t, e, func(m *marshMob) { m.HP = 3 })
	must(t, e.Despawn())
}

func TestWhatAMemberDespawnsOnItsWayOutStaysGone(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		var wisps []*warren.Entity[marshMob]
		for range 1000 {
			wisps = append(wisps, spawn(t, marshWisps, ada, marshMob{Name: "a wisp of marsh"}))
		}
		s.Settle()
		inherited := 0
		marshWisps.OnOwner(bo, func(*warren.Entity[marshMob]) { inherited++ })

		s.lab.Member(ada).Up.BytesPerSecond = 10_000 // so that its word of having arrived could overtake them
		must(t, ada.Enter(2))
		s.Run(2 * frame)
		for _, e := range wisps {
			must(t, e.Despawn())
		}
		s.Settle()
		want(t, "wisps that bo has inherited", inherited, 0)
		want(t, "wisps with bo", count(marshWisps.All(bo)), 0)
	})
}

func TestALastStateOutlastsRestartsAndItsOwnerForAViewerWhoIsAway(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		wisp := spawn(t, marshWisps, ada, marshMob{HP: 50})
		s.Settle()
		last := lastHP(marshWisps, bo)

		heal := s.unplug(bo)
		slay(t, wisp)
		s.Run(2 * time.Second)
		must(t, ada.Leave())
		for range 2 {
			s.StopServer()()
			s.Run(2 * time.Second)
		}
		heal()
		s.Settle()
		wantList(t, "the wisp's last HP with bo", *last, 3)
	})
}

func TestANewcomerWithTheServersCopyGetsTheLastStateFromTheOwner(t *testing.T) {
	s := newMesh(t, wired)
	s.game = marsh
	ada, bo, _ := s.marshTrio(1, 2, 2)
	hero := spawn(t, marshHeroes, ada, marshMob{HP: 50})
	s.Settle()
	last := lastHP(marshHeroes, bo)

	s.lab.Member(ada).Up.Lag = 900 * ms
	s.Run(5 * time.Second)
	slay(t, hero)
	must(t, bo.Enter(1))
	s.within(time.Second, "bo has entered", func() bool { return bo.Zone() == 1 })
	s.StopServer()
	s.Run(3 * time.Second)
	wantList(t, "the hero's last HP with bo", *last, 3)
}
