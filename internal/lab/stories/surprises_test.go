package stories_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
)

// warnings is a member's log.
type warnings struct{ strings.Builder }

func (s *scene) joinWarned(g *warren.Game) (*warren.Room, *warnings) {
	o, log := s.options("bo"), new(warnings)
	o.Logger = slog.New(slog.NewTextHandler(log, nil))
	return s.Join(g, o), log
}

// are fails unless there is one line for each of the words, and no other.
func (w *warnings) are(t *testing.T, words ...string) {
	t.Helper()
	ok := strings.Count(w.String(), "\n") == len(words)
	for _, word := range words {
		ok = ok && strings.Contains(w.String(), word)
	}
	if !ok {
		t.Fatalf("want warnings of %q, got:\n%s", words, w)
	}
}

func TestAFirstSpawnHandlerThatComesTooLateIsWarnedOf(t *testing.T) {
	s := newLobby(t)
	ada := s.join("ada")
	spawn(t, wolves, ada, Wolf{})
	spawn(t, alphas, ada, Wolf{})
	chest := spawn(t, chests, ada, Chest{})
	s.Settle()
	bo, log := s.joinWarned(forest)
	ignore := func(*warren.Entity[Wolf]) {}
	bo.OnEnter(func(warren.ZoneID) { alphas.OnSpawn(bo, ignore)() })
	s.Settle()
	must(t, chest.Despawn())
	s.Settle()
	alphas.OnSpawn(bo, ignore)                         // not the first
	chests.OnSpawn(bo, func(*warren.Entity[Chest]) {}) // it has missed none that is still there
	log.are(t)

	wolves.OnSpawn(bo, ignore)
	wolves.OnSpawn(bo, ignore)
	log.are(t, "add it before the first Update")
}

func TestWaitingForACommitWithNoFramesIsWarnedOf(t *testing.T) {
	s := newLobby(t)
	game := warren.NewGame("bank")
	vault := warren.DefineObjects[Howl](game, "vault", warren.ObjectOptions{})
	bo, log := s.joinWarned(game)
	done := 0
	commit := func() { must(t, bo.Commit(func(error) { done++ }, vault.Put(0, Howl{N: done + 1}))) }
	load := func(d time.Duration) {
		s.lab.Member(bo).Loading = true
		s.Run(d)
		s.lab.Member(bo).Loading = false
		s.Settle()
	}

	restart := s.StopServer() // a slow answer is no mistake, nor is a load with nothing waiting, nor a frozen process
	commit()
	s.Run(5 * time.Second)
	restart()
	s.Settle()
	load(5 * time.Second)
	commit()
	thaw := s.Freeze(bo)
	s.Run(5 * time.Second)
	thaw()
	s.Settle()
	log.are(t)

	for range 2 {
		commit()
		load(5 * time.Second)
	}
	log.are(t, "keep the frames running")
	want(t, "commits that ended", done, 4)
}

func TestSettingAFollowersPositionIsWarnedOf(t *testing.T) {
	s := newLobby(t)
	ada := s.join("ada")
	bo, log := s.joinWarned(forest)
	theirs, mine := spawn(t, wolves, ada, Wolf{Pos: at(110, 100)}), spawn(t, wolves, bo, Wolf{Pos: at(50, 50)})
	s.Settle()
	pet := s.followerOf(bo, at(9, 9), warren.Following{Leader: theirs.ID(), Lag: 300 * ms})
	rider := s.followerOf(bo, at(9, 9), warren.Following{Leader: mine.ID()})
	kept := s.followerOf(bo, at(9, 9), warren.Following{Leader: mine.ID()})
	stop := s.walk(theirs, circling(at(100, 100)))
	s.during(2*time.Second, func(since time.Duration) {
		hp := int(since / tick)
		change(t, pet, func(w *Wolf) { w.HP = hp })
		must(t, pet.Set(pet.Smooth()))
		before := rider.Value()
		change(t, mine, func(w *Wolf) { w.Pos.X++ })
		before.Facing, _ = since.Seconds(), rider.Value()
		must(t, rider.Set(before))
		must(t, kept.Set(Wolf{Pos: at(9, 9), HP: hp}))
	})
	stop()
	log.are(t)

	for range 2 {
		change(t, pet, func(w *Wolf) { w.Pos.Y += 5 })
	}
	log.are(t, "position of a wolf was set while it follows")
}
