package stories_test

import (
	"bytes"
	"math"
	"testing"
	"time"

	"github.com/warren/warren"
)

// sightings is the diary of a kind's comings and goings.
func sightings(t *testing.T, k *warren.Kind[Wolf], r *warren.Room) *diary {
	d := &diary{t: t}
	k.OnSpawn(r, func(e *warren.Entity[Wolf]) { d.note(r, "%s appears with %d", e.Value().Name, e.Value().HP) })
	k.OnDespawn(r, func(e *warren.Entity[Wolf]) { d.note(r, "%s vanishes with %d", e.Value().Name, e.Value().HP) })
	return d
}

func TestAHiddenEntityDoesNotExistForTheOthers(t *testing.T) {
	inEveryRealm(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		di := s.join("di")
		atBo, atCy := sightings(t, heroes, bo), sightings(t, heroes, cy)
		s.Settle()
		rogue, err := heroes.SpawnFor(di, Wolf{Name: "rogue", HP: 1}, bo.Me())
		must(t, err)
		s.Settle()
		atBo.reads("rogue appears with 1")
		atCy.reads()
		seen(t, heroes, ada, rogue) // the master

		change(t, rogue, func(w *Wolf) { w.HP = 2 })
		must(t, rogue.ShowAll())
		s.Settle()
		atBo.reads()
		atCy.reads("~rogue appears with 2")

		must(t, rogue.ShowOnly(cy.Me()))
		change(t, rogue, func(w *Wolf) { w.HP = 3 })
		s.Settle()
		atBo.reads("~rogue vanishes with 2")
		want(t, "the rogue's HP at cy", seen(t, heroes, cy, rogue).Value().HP, 3)
		late := s.join("late")
		s.Settle()
		want(t, "heroes at a latecomer", count(heroes.All(late)), 0)

		must(t, rogue.Despawn())
		s.Settle()
		atBo.reads()
		atCy.reads("rogue vanishes with 3")
	})
}

func TestNoByteOfAHiddenEntityIsSent(t *testing.T) {
	inEveryRealm(t, wired, func(t *testing.T, s *scene) {
		_, bo, cy := s.trio()
		received := func() uint64 {
			before := cy.Stats().Server.BytesIn
			s.Run(20 * time.Second)
			return cy.Stats().Server.BytesIn - before
		}
		quiet := received()
		for n := range 20 {
			rogue, err := heroes.SpawnFor(bo, Wolf{Name: string(bytes.Repeat([]byte{'a'}, 16))})
			must(t, err)
			s.walk(rogue, circling(at(50, 50+float64(n))))
		}
		if busy := received(); busy > quiet+quiet/4 {
			t.Errorf("cy received %d bytes beside 20 hidden rogues, and %d without", busy, quiet)
		}
	})
}

func TestAnEntityStaysHiddenUnderItsNextOwnerAndAfterARestart(t *testing.T) {
	inEveryRealm(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		di := s.join("di")
		atDi := sightings(t, keepers, di)
		keeper, err := keepers.SpawnFor(ada, Wolf{HP: 5}, cy.Me())
		must(t, err)
		s.Settle()
		want(t, "keepers at bo", count(keepers.All(bo)), 0)
		s.Crash(ada)
		s.Settle()
		want(t, "whether the next master has it", seen(t, keepers, bo, keeper).Mine(), true)
		s.StopServer()()
		s.Settle()
		change(t, seen(t, keepers, bo, keeper), func(w *Wolf) { w.HP = 6 })
		s.Settle()
		want(t, "its HP at cy", seen(t, keepers, cy, keeper).Value().HP, 6)
		atDi.reads()
	})
}

func TestALocalEntityComesAndGoesWithTheViewAndDoesNotFlicker(t *testing.T) {
	inEveryRealm(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		for _, r := range []*warren.Room{ada, bo, cy} {
			r.SetView(viewAround(at(100, 100)))
		}
		s.Settle()
		atCy := sightings(t, pets, cy)
		pet := spawn(t, pets, bo, Wolf{Name: "pet", Pos: at(500, 100)})
		s.Settle()
		atCy.reads()
		seen(t, pets, ada, pet) // the master

		cy.SetView(viewAround(at(490, 100)))
		s.Settle()
		atCy.reads("~pet appears with 0")

		for edge := 522.0; edge < 560; edge += 4 {
			stop := s.walk(pet, func(seconds float64) warren.Vec2 { return at(edge+2*math.Sin(3*seconds), 100) })
			s.Run(6 * time.Second)
			stop()
		}
		atCy.reads("~pet vanishes with 0")
	})
}

func TestAMastersViewOfAPlayerCanOnlyBeNarrowed(t *testing.T) {
	c := newCourt(t, wired)
	c.play = func(r *warren.Room) func(time.Duration) error {
		for i, name := range []string{"west", "middle", "east"} {
			spawn(t, voles, r, Wolf{Name: name, Pos: at(100+400*float64(i), 100)})
		}
		r.OnMember(func(m warren.Member, _ warren.Presence) {
			must(t, r.SetViewOf(m.ID, warren.Rect{Min: at(50, 50), Max: at(550, 150)}))
		})
		return nil
	}
	c.serve(warren.ServeOptions{})
	ada := c.arrive("ada")
	d := sightings(t, voles, ada)
	c.Settle()
	d.readsInAnyOrder("~west appears with 0", "~middle appears with 0")
	ada.SetView(warren.Rect{Min: at(480, 0), Max: at(1024, 1024)})
	c.Settle()
	d.reads("~west vanishes with 0")
	c.StopServer()()
	c.Settle()
	want(t, "rats after a restart", count(voles.All(ada)), 1)
	for _, line := range d.lines {
		want(t, "whether the eastern rat was sent", line == "~east appears with 0", false)
	}
}

func TestAHiddenEntityIsNotGivenToWhoeverIsNearest(t *testing.T) {
	inEveryRealm(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		ada.SetView(viewAround(at(900, 900)))
		bo.SetView(viewAround(at(500, 500)))
		cy.SetView(viewAround(at(100, 100)))
		atCy := sightings(t, strays, cy)
		stray, err := strays.SpawnFor(bo, Wolf{Pos: at(100, 100)})
		must(t, err)
		s.Settle()
		atCy.reads()
		must(t, stray.ShowAll())
		s.Settle()
		want(t, "whether it is cy's once it shows", seen(t, strays, cy, stray).Mine(), true)
	})
}

func TestALocalEntityStaysInSightOfAnOwnerWhoLosesItOnReturning(t *testing.T) {
	inEveryRealm(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		ada.SetView(viewAround(at(100, 100)))
		vole := spawn(t, voles, ada, Wolf{Name: "vole", Pos: at(100, 100)})
		s.Settle()
		must(t, ada.Enter(1))
		must(t, ada.Enter(0))
		d := sightings(t, voles, ada)
		s.Settle()
		want(t, "whether it is bo's", seen(t, voles, bo, vole).Mine(), true)
		d.reads("~vole vanishes with 0", "~vole appears with 0")
	})
}
