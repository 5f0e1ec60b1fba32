package stories_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// These stories are of despawns and handovers that a restart of the server falls upon.

func TestADespawnAroundARestartCarriesTheLastState(t *testing.T) {
	for _, when := range []string{"just before", "during"} {
		t.Run(when, func(t *testing.T) {
			inMarshOn(t, wired, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				marshPopulate(t, marshToads, 1, ada, bo)
				mobs := []*warren.Entity[marshMob]{
					spawn(t, marshHeroes, ada, marshMob{Name: "hero", HP: 50}),
					spawn(t, marshWisps, ada, marshMob{Name: "wisp", HP: 50}),
					marshPlaced(t, marshToads, ada, 0),
				}
				s.Run(2 * time.Second)
				news := &diary{t: t}
				for _, k := range []*warren.Kind[marshMob]{marshHeroes, marshWisps, marshToads} {
					k.OnDespawn(bo, func(e *warren.Entity[marshMob]) {
						news.lines = append(news.lines, fmt.Sprint(e.Value().Name, " vanishes with ", e.Value().HP))
					})
				}
				slay := func() {
					for _, e := range mobs {
						change(t, e, func(m *marshMob) { m.HP = 3 })
						must(t, e.Despawn())
					}
				}

				if when == "just before" { // the server has them, and bo has not
					s.lab.Member(bo).Down.Loss = 1
					slay()
					s.Run(3 * tick)
				}
				restart := s.StopServer()
				if s.lab.Member(bo).Down.Loss = 0; when == "during" {
					slay()
				}
				s.Run(time.Second)
				restart()
				s.Run(5 * time.Second)
				news.readsInAnyOrder("hero vanishes with 3", "wisp vanishes with 3", "mob0 vanishes with 3")
			})
		})
	}
}

func TestASlowHeirGetsTheHandoverFieldsAcrossARestart(t *testing.T) {
	for _, after := range []time.Duration{0, 500 * ms, 1200 * ms} {
		t.Run(after.String(), func(t *testing.T) {
			inMarshOn(t, wired, func(t *testing.T, s *scene) {
				ada, bo, _ := s.marshTrio(1, 1, 1)
				wisp := spawn(t, marshWisps, ada, marshMob{HP: 1})
				s.Run(2 * time.Second)

				s.lab.Member(bo).Down.Loss = 1
				last := marshMob{HP: 2, Plan: 42}
				must(t, wisp.Set(last))
				must(t, ada.Enter(2))
				s.within(time.Second, "ada has gone", func() bool { return ada.Zone() == 2 })
				s.Run(after)
				heir := seen(t, marshWisps, bo, wisp)
				want(t, "bo has it before the restart", heir.Mine(), false)
				restart := s.StopServer()
				s.lab.Member(bo).Down.Loss = 0
				restart()
				s.within(5*time.Second, "bo has it", heir.Mine)
				want(t, "bo's wisp", heir.Value(), last)
			})
		})
	}
}

func TestADespawnedPlacedMobStaysGoneAcrossARestartAndAChangeOfMaster(t *testing.T) {
	for name, depart := range map[string]func(*scene, *warren.Room){
		"moves":   func(s *scene, r *warren.Room) { must(s.t, r.Enter(2)) },
		"leaves":  func(s *scene, r *warren.Room) { must(s.t, r.Leave()) },
		"crashes": func(s *scene, r *warren.Room) { s.Crash(r) },
	} {
		t.Run(name, func(t *testing.T) {
			inMarshOn(t, wired, func(t *testing.T, s *scene) {
				ada, bo, cy := s.marshTrio(1, 1, 1)
				di := s.marshJoin("di", 3)
				marshPopulate(t, marshWisps, 1, ada, bo, cy)
				must(t, marshPlaced(t, marshWisps, ada, 0).Despawn())
				s.Run(12 * time.Second) // too long ago for ada to repeat it
				boNews, cyNews := marshDiary(t, bo), marshDiary(t, cy)

				s.Crash(di) // which draws the recovery out
				s.StopServer()()
				s.Run(time.Second)
				depart(s, ada)
				s.Run(13 * time.Second)
				want(t, "the master", cy.Master(), bo.Me())
				boNews.reads()
				cyNews.reads()
				s.marshAgree([]*warren.Room{bo, cy})
			})
		})
	}
}

func TestARepeatedCommandDoesNotRunOnAMobThatHasBeenPlacedAfresh(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, _ := s.marshTrio(1, 2, 2)
		marshPopulate(t, marshWisps, 1, ada)
		orders := newMarshOrders(t, marshWisps, marshPlaced(t, marshWisps, ada, 0).ID(), ada)
		orders.send(bo)
		s.Settle()

		heal := s.unplug(bo)
		s.marshEnter(ada, 3)
		s.marshEnter(ada, 1)
		s.StopServer()()
		heal()
		s.Settle()
		want(t, "commands run", orders.allRan(), 1)
	})
}

func TestACommandThatWaitedLongAtTheServerOutlastsARestart(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, _ := s.marshTrio(1, 2, 2)
		wisp := spawn(t, marshWisps, ada, marshMob{})
		s.Settle()
		orders := newMarshOrders(t, marshWisps, wisp.ID(), ada)

		must(t, ada.StartEncounter())
		s.Settle()
		orders.send(bo)
		s.Run(10 * time.Second)
		s.StopServer()()
		must(t, ada.EndEncounter())
		s.Settle()
		want(t, "commands run", orders.allRan(), 1)
	})
}

func TestALostOwnerHearsOfItsMonstersDeathAfterWhatItsHeirDidFirst(t *testing.T) {
	s := newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: distant})
	s.game = theatre
	ada, bo := s.pair()
	score, monster := spawn(t, actors, ada, Actor{}), spawn(t, extras, bo, Actor{HP: 1})
	s.Settle()
	twin, inherited, scoreAtDeath := seen(t, actors, bo, score), seen(t, extras, ada, monster), -1
	extras.OnDespawn(bo, func(*warren.Entity[Actor]) { scoreAtDeath = twin.Value().HP })

	healBo := s.unplug(bo)
	s.within(5*time.Second, "ada takes the monster over", inherited.Mine)
	change(t, score, func(a *Actor) { a.HP = 10 })
	change(t, inherited, func(a *Actor) { a.HP = 0 })
	must(t, inherited.Despawn())
	s.Run(2 * time.Second)

	restart, healAda := s.StopServer(), s.unplug(ada)
	healBo()
	restart()
	s.within(6*time.Second, "bo is back", bo.Online)
	s.Run(4 * time.Second)
	healAda()
	s.Settle()
	want(t, "the score, when the monster was told of as dead", scoreAtDeath, 10)
}
