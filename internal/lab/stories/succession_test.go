package stories_test

import (
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
)

func TestAMasterThatDiesWhileTheServerSleepsIsNotWaitedFor(t *testing.T) {
	c := newCourt(t, wired)
	first := c.serve(warren.ServeOptions{})
	ada := c.arrive("ada")
	c.serve(warren.ServeOptions{})
	c.Settle()
	resume := c.lab.Server().Suspend()
	first.Crash()
	c.Run(5 * time.Second)
	resume()
	c.within(3*time.Second, "ada has the next master", func() bool { return len(c.begun) == 2 && ada.Master() == c.begun[1].Me() })
}

func TestAZoneThatHasBeenForgottenIsAsPlacedBeforeItHasAMaster(t *testing.T) {
	c := newCourt(t, wired)
	place := func(r *warren.Room) *warren.Entity[Wolf] {
		e, err := keepers.Place(r, 0, Wolf{HP: 9})
		must(t, err)
		return e
	}
	c.serve(warren.ServeOptions{MaxZones: 2})
	ada, bo := c.arrive("ada"), c.arrive("bo")
	town := c.masterOf(bo)
	c.Settle()
	must(t, town.Move(1, ada.Me()))
	c.Settle()
	keeper := place(ada)
	change(t, place(c.masterOf(ada)), func(w *Wolf) { w.HP = 1 })
	c.Settle()
	want(t, "its HP", keeper.Value().HP, 1)
	must(t, c.masterOf(ada).Move(0, ada.Me()))
	c.Settle()
	cy := c.arrive("cy")
	c.Settle()
	must(t, town.Move(2, cy.Me())) // which takes the process's last place
	c.Settle()
	must(t, town.Move(1, ada.Me()))
	c.Run(time.Second)
	want(t, "its HP in the zone afresh", place(ada).Value().HP, 9)
}

func TestAPlayerCannotHaveAnothersCommandRunAgain(t *testing.T) {
	c, ran := newCourt(t, wired), 0
	c.play = func(r *warren.Room) func(time.Duration) error {
		cries.On(r, func(warren.Message[Howl]) { ran++ })
		return nil
	}
	first := c.serve(warren.ServeOptions{})
	ada := c.arrive("ada")
	c.serve(warren.ServeOptions{})
	keeper := spawn(t, keepers, c.masterOf(ada), Wolf{})
	c.Settle()
	must(t, cries.Send(ada, warren.ToOwner(keeper.ID()), Howl{}))
	c.Settle()
	first.Crash()
	c.Run(3 * time.Second)

	cheat := c.newClaimant(ada)
	for _, id := range []wire.EntityID{0, wire.EntityID(keeper.ID())} {
		back := wire.Event{From: cheat.welcome.Member, Audience: wire.Returned, To: []wire.MemberID{wire.MemberID(ada.Me())}, Command: wire.Command{Entity: id, Number: 1}}
		cheat.server.Link.Send(link.Events, back.Marshal())
	}
	c.Run(2 * time.Second)
	want(t, "times that it ran", ran, 1)
	want(t, "returns dropped by ada and the server", c.droppedOnTheWayTo(ada)["stale"], 2)
}

func TestAnUndoneDespawnIsToldBeforeTheEntityComesBack(t *testing.T) {
	inEveryRealm(t, wired, func(t *testing.T, s *scene) {
		ada, _ := s.pair()
		keeper := spawn(t, keepers, ada, Wolf{Name: "keeper", HP: 5})
		s.Settle()
		d := sightings(t, keepers, ada)
		heal := s.unplug(ada)
		s.Run(3 * time.Second)
		must(t, keeper.Despawn())
		s.lab.Member(ada).Loading = true
		heal()
		s.Run(time.Second)
		s.lab.Member(ada).Loading = false
		s.Settle()
		d.reads("keeper vanishes with 5", "~keeper appears with 5")
	})
}
