package stories_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// These stories are of when a member's mobs are taken from it: soon if it is lost, and not before.

func TestATakeoverTakesThreeSecondsAtMostDespiteLoss(t *testing.T) {
	lossy := virtual.Conditions{Lag: 150 * ms, Jitter: 50 * ms, Loss: 0.1}
	for name, mode := range map[string]warren.Mode{"mesh": warren.Mesh, "hub": warren.Hub} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(64) { // only a run of bad luck, one in fifty, can make it late
				s := newScene(t, mode, virtual.Options{Seed: seed, Conditions: lossy})
				s.game = marsh
				ada, bo := s.pair()
				wisp := spawn(t, marshWisps, ada, marshMob{})
				s.Settle()
				s.Crash(ada)
				s.within(3*time.Second, fmt.Sprint("bo has the wisp, with seed ", seed), seen(t, marshWisps, bo, wisp).Mine)
			}
		})
	}
}

func TestATakeoverTakesThreeSecondsAtMostJustAfterAnOutage(t *testing.T) {
	for name, halt := range map[string]func(*virtual.Server) func(){"restart": (*virtual.Server).Stop, "suspension": (*virtual.Server).Suspend} {
		t.Run(name, func(t *testing.T) {
			inMarshOn(t, wired, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				wisp := spawn(t, marshWisps, ada, marshMob{HP: 9})
				s.Run(2 * time.Second)
				resume := halt(s.lab.Server())
				s.Run(2 * time.Second)
				resume()
				s.Run(2 * time.Second)

				s.Crash(ada)
				heir := seen(t, marshWisps, bo, wisp)
				s.within(3*time.Second, "bo has the wisp", heir.Mine)
				want(t, "its HP", heir.Value().HP, 9)
			})
		})
	}
}

func TestAMemberWhoIsMovedWhileBrieflyFrozenHandsItsMobsOverWhole(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		s.partyOf(cy, ada)
		wisp := spawn(t, marshWisps, ada, marshMob{HP: 1})
		s.Settle()
		heir := seen(t, marshWisps, bo, wisp)
		last := marshMob{HP: 2, Plan: 42}

		// With her slow link, ada's yield comes over two seconds after her move, though she is never silent for so long.
		s.lab.Member(ada).Down.Lag = 800 * ms
		s.Run(3 * time.Second)
		must(t, cy.StartEncounter())
		s.Run(700 * ms)
		must(t, wisp.Set(last))
		thaw := s.Freeze(ada)
		s.Run(1400 * ms)
		want(t, "ada is Away", bo.Members()[0].Away, false)
		want(t, "bo has it while ada does", heir.Mine(), false)
		thaw()
		s.within(3*time.Second, "bo has it", heir.Mine)
		want(t, "bo's wisp", heir.Value(), last)
	})
}

func TestAnIdleOwnerKeepsWhatNobodyElseMaySee(t *testing.T) {
	c := newCourt(t, wired)
	process := c.serve(warren.ServeOptions{})
	ada, _ := c.arrive("ada"), c.arrive("bo")
	ada.SetView(viewAround(at(0, 0)))
	stray := spawn(t, strays, ada, Wolf{})
	must(t, stray.ShowOnly(ada.Me()))
	c.Settle()
	process.Crash()
	c.lab.Member(ada).Loading = true
	c.Run(5 * time.Second)
	c.Settle() // which never ends while the server hands it from ada to ada
	c.lab.Member(ada).Loading = false
	c.Settle()
	want(t, "the stray is ada's", stray.Mine(), true)
}
