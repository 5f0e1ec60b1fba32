package stories_test

import (
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// These stories are of the roads by which a hidden entity could reach a member, or stay with one.

func TestAHiddenEntityWaitsForAMasterRatherThanGoToAnOutsider(t *testing.T) {
	c := newCourt(t, wired)
	process := c.serve(warren.ServeOptions{})
	ada, bo := c.arrive("ada"), c.arrive("bo")
	atBo := sightings(t, strays, bo)
	stray, err := strays.SpawnFor(ada, Wolf{HP: 3})
	must(t, err)
	c.Settle()
	process.Crash()
	c.Crash(ada)
	c.Run(5 * time.Second)
	c.serve(warren.ServeOptions{})
	c.Settle()
	atBo.reads()
	want(t, "whether the next master has it", seen(t, strays, c.masterOf(bo), stray).Mine(), true)
}

func TestAHoldDoesNotWinAnEntityThatIsHiddenMeanwhile(t *testing.T) {
	inEveryRealm(t, wired, func(t *testing.T, s *scene) {
		_, bo, cy := s.trio()
		stray := spawn(t, strays, bo, Wolf{Name: "stray", HP: 1})
		s.Settle()
		strays.OnOwner(cy, func(e *warren.Entity[Wolf]) { want(t, "whether it is cy's", e.Mine(), false) })
		strays.OnSpawn(cy, func(*warren.Entity[Wolf]) { t.Error("cy has been sent the stray again") })
		heal := s.lab.Member(bo).Cut()
		must(t, seen(t, strays, cy, stray).Hold(func(err error) { wantError(t, err, warren.ErrGone) }))
		s.Run(3 * tick)
		must(t, stray.ShowOnly())
		heal()
		s.Run(5 * time.Second)
		want(t, "strays at cy", count(strays.All(cy)), 0)
	})
}

var moths = warren.DefineKind[Wolf](realm, "moth", warren.KindOptions{Control: warren.Nearest, Local: true})

// confine has masters keep every player's view to one place.
func (c *court) confine(to warren.Vec2, begin func(*warren.Room)) {
	c.play = func(r *warren.Room) func(time.Duration) error {
		r.OnMember(func(m warren.Member, _ warren.Presence) { _ = r.SetViewOf(m.ID, viewAround(to)) }) // it may have left
		begin(r)
		return nil
	}
	c.serve(warren.ServeOptions{})
}

func TestALocalEntityIsNotGivenToTheNearestPlayerBeyondItsLimit(t *testing.T) {
	c := newCourt(t, wired)
	c.confine(at(100, 100), func(r *warren.Room) {
		spawn(t, moths, r, Wolf{Name: "far", Pos: at(900, 900)})
		spawn(t, moths, r, Wolf{Name: "near", Pos: at(100, 100)})
	})
	ada := c.arrive("ada")
	d := sightings(t, moths, ada)
	c.Run(3 * time.Second)
	d.reads("~near appears with 0")
	want(t, "ada's own moths", count(moths.Owned(ada)), 1)
}

func TestAPlacedEntityGoesByTheViewThatAMasterHasSet(t *testing.T) {
	c := newCourt(t, wired)
	place := func(r *warren.Room) {
		_, err := strays.Place(r, 0, Wolf{Pos: at(100, 100)})
		must(t, err)
	}
	c.confine(at(100, 100), place)
	ada := c.arrive("ada")
	place(ada)
	c.Run(3 * time.Second)
	want(t, "ada's own strays", count(strays.Owned(ada)), 1)
}

func TestWhatAnEntityDidWhileHiddenIsNotSentOnceItShows(t *testing.T) {
	inEveryRealm(t, virtual.Conditions{Lag: ms}, func(t *testing.T, s *scene) {
		_, bo, cy := s.trio()
		rogue := spawn(t, heroes, bo, Wolf{HP: 1})
		s.Settle()
		heroes.OnShow(cy, func(e *warren.Entity[Wolf], _ Wolf) { want(t, "the HP that cy draws", e.Smooth().HP, 3) })
		must(t, rogue.ShowOnly())
		change(t, rogue, func(w *Wolf) { w.HP = 2 })
		s.Run(2 * virtual.Frame)
		hidden := bo.Now() - virtual.Frame
		change(t, rogue, func(w *Wolf) { w.HP = 3 })
		must(t, rogue.ShowAll())
		s.Run(3 * virtual.Frame)
		late := s.join("late")
		s.Run(3 * tick)
		for _, r := range []*warren.Room{cy, late} {
			then, _ := seen(t, heroes, r, rogue).At(hidden)
			want(t, "whether its hidden HP can be had", then.HP == 2, false)
		}
	})
}

func TestAFollowerDoesNotGiveItsHiddenLeaderAway(t *testing.T) {
	s := newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: wired})
	s.game = realm
	_, bo, cy := s.trio()
	spy := s.join("spy")
	spy.SetView(viewAround(at(700, 700)))
	rogue := spawn(t, heroes, bo, Wolf{Pos: at(100, 100)})
	s.Settle()
	atSpy := sightings(t, pets, spy)
	must(t, spawn(t, pets, cy, Wolf{Name: "hound"}).Follow(warren.Following{Leader: rogue.ID()}))
	s.Settle()
	s.lab.Member(cy).Loading = true // it goes on following, as a modified client would
	must(t, rogue.ShowOnly())
	must(t, rogue.Teleport(Wolf{Pos: at(700, 700)}))
	s.Run(time.Second)
	atSpy.reads()
}

func TestASpawnerLosesSightOfWhatItWasNeverSent(t *testing.T) {
	s := newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: wired})
	s.game = realm
	ada, bo := s.pair()
	keepers.OnOwner(ada, func(e *warren.Entity[Wolf]) { must(t, e.ShowOnly()) })
	s.lab.Member(bo).Down.BytesPerSecond = 5000
	for range 600 { // the keeper's spawn waits behind these, on its way back to bo
		spawn(t, heroes, ada, Wolf{Name: string(noiseText(16))})
	}
	s.Run(3 * tick)
	spawn(t, keepers, bo, Wolf{})
	s.Settle()
	want(t, "keepers at ada", count(keepers.Owned(ada)), 1)
	want(t, "keepers at bo", count(keepers.All(bo)), 0)
}

func TestAnEntityThatWasHiddenWhileTheServerWasDownGoes(t *testing.T) {
	inEveryRealm(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		keeper := spawn(t, keepers, ada, Wolf{})
		s.Run(2 * time.Second)
		restart := s.StopServer()
		must(t, keeper.ShowOnly())
		restart()
		s.Settle()
		want(t, "keepers at bo", count(keepers.All(bo)), 0)
	})
}

func TestAnEntityThatWasShownWhileTheServerWasSuspendedComes(t *testing.T) {
	s := newMesh(t, wired)
	s.game = realm
	ada, bo := s.pair()
	spawned := spawn(t, keepers, bo, Wolf{})
	s.Settle()
	keeper := seen(t, keepers, ada, spawned)
	must(t, keeper.ShowOnly())
	s.Settle()
	resume, heal := s.lab.Server().Suspend(), s.Cut(ada, nil)
	must(t, keeper.ShowAll())
	s.Run(4500 * ms)
	resume()
	s.Run(time.Second) // the server hears from bo first
	heal()
	s.Run(10 * time.Second)
	want(t, "keepers at bo", count(keepers.All(bo)), 1)
}

func TestAnEntityThatItsHeirHidesAndEndsAtOnceGoes(t *testing.T) {
	inEveryRealm(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		keepers.OnOwner(ada, func(e *warren.Entity[Wolf]) {
			must(t, e.ShowOnly())
			must(t, e.Despawn())
		})
		spawn(t, keepers, bo, Wolf{})
		s.Run(3 * time.Second)
		want(t, "keepers at bo", count(keepers.All(bo)), 0)
	})
}

func TestAnEntityThatIsHiddenBeforeAViewerIsBackFromARestartGoes(t *testing.T) {
	inEveryRealm(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		keeper := spawn(t, keepers, ada, Wolf{})
		s.Run(2 * time.Second)
		heal := s.unplug(bo)
		s.StopServer()()
		s.Run(2 * time.Second)
		must(t, keeper.ShowOnly())
		s.Run(time.Second)
		heal()
		s.Settle()
		want(t, "keepers at bo", count(keepers.All(bo)), 0)
	})
}

func noiseText(n int) []byte {
	text := noise(n)
	for i := range text {
		text[i] = 'a' + text[i]%26
	}
	return text
}

func TestWhatIsHiddenOnTheWayOutOfAZoneStaysSo(t *testing.T) {
	s := newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: wired})
	s.game = realm
	_, bo, cy := s.trio()
	atCy := sightings(t, heroes, cy)
	rogue := spawn(t, heroes, bo, Wolf{Name: "rogue", HP: 1})
	s.Settle()
	atCy.reads("rogue appears with 1")

	healCy := s.unplug(cy)
	spawn(t, strays, bo, Wolf{}) // so that cy's link is stuck, and writes no more
	s.Run(3 * time.Second)
	s.lab.Member(bo).Down.Lag = time.Second // so that bo plays on in its old zone
	must(t, bo.Enter(1))
	s.Run(3 * tick)
	must(t, rogue.ShowOnly())
	change(t, rogue, func(w *Wolf) { w.HP = 2 })
	s.Run(3 * tick)
	healCy()
	s.Settle()
	atCy.reads("~rogue vanishes with 1")
}

func TestAnHeirKeepsNoStateWhoseHidingWasLostInARestart(t *testing.T) {
	inEveryRealm(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		keeper := spawn(t, keepers, ada, Wolf{HP: 1})
		s.Settle()
		change(t, keeper, func(w *Wolf) { w.HP = 2 })
		s.Run(3 * tick) // so that what follows is not stored at once
		must(t, keeper.ShowOnly(bo.Me()))
		change(t, keeper, func(w *Wolf) { w.HP = 3 })
		s.within(time.Second, "bo to have the secret", func() bool { return seen(t, keepers, bo, keeper).Value().HP == 3 })
		restart := s.StopServer()
		s.Crash(ada)
		restart()
		s.Settle()
		want(t, "bo's own keepers", count(keepers.Owned(bo)), 1)
		for e := range keepers.All(cy) {
			want(t, "whether cy has the secret", e.Value().HP == 3, false)
		}
	})
}

func TestALostOwnerLearnsAfterARestartThatAHiddenEntityHasEnded(t *testing.T) {
	inEveryRealm(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		keeper, err := keepers.SpawnFor(ada, Wolf{}, cy.Me())
		must(t, err)
		s.Settle()
		heal := s.unplug(ada)
		s.Run(5 * time.Second)
		healCy := s.unplug(cy) // so the server stores the despawn, with its audience
		must(t, seen(t, keepers, bo, keeper).Despawn())
		s.Run(1500 * time.Millisecond)
		s.StopServer()()
		healCy()
		s.Run(5 * time.Second)
		heal()
		s.Settle()
		want(t, "keepers at ada", count(keepers.All(ada)), 0)
	})
}
