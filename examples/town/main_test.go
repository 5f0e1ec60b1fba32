package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/warrentest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantLines(t *testing.T, out fmt.Stringer, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(out.String(), line) {
			t.Errorf("no %q in:\n%s", line, out)
		}
	}
}

// virtualStage also returns what the masters log.
func virtualStage(t *testing.T, seed uint64) (stage, *warrentest.Network, *strings.Builder) {
	net := warrentest.New(t, warrentest.Options{Seed: seed, Lag: 30 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.05})
	log, secrets := new(strings.Builder), t.TempDir()
	var process *virtual.Serving
	serve := func() {
		var err error
		process, err = (*virtual.Network)(net).Serve(game, warren.ServeOptions{Logger: slog.New(slog.NewTextHandler(log, nil))}, begin)
		must(t, err)
	}
	serve()
	return stage{
		secret: func(name string) (string, error) { return secret(filepath.Join(secrets, name)) },
		join:   net.TryJoin,
		wait:   func() error { net.Run(frame); return nil },
		stall:  func() { process.Freeze(); serve() },
		crash:  func() { process.Crash(); serve() },
	}, net, log
}

// gather has some players arrive in the town.
func gather(t *testing.T, on stage, names ...string) *story {
	s := &story{stage: on, out: io.Discard}
	for _, name := range names {
		_, err := s.arrive(name, warren.JoinOptions{Room: "market"})
		must(t, err)
	}
	return s
}

func TestCharactersLastFromOneRunToTheNext(t *testing.T) {
	on, net, log := virtualStage(t, 1)
	first, second := new(strings.Builder), new(strings.Builder)
	must(t, tell(first, on))
	net.StopServer()()
	must(t, tell(second, on))
	for name, gold := range map[string]int{"ada": 22, "bo": 30, "cy": 18, "mallory": 5} {
		wantLines(t, first, fmt.Sprint(name, " arrives with ", Goods{}), fmt.Sprint(name, " leaves with ", Goods{Gold: gold}))
		wantLines(t, second, fmt.Sprint(name, " arrives with ", Goods{Gold: gold}), fmt.Sprint(name, " leaves with ", Goods{Gold: 2 * gold}))
	}
	if strings.Contains(log.String(), "has failed") {
		t.Errorf("a master failed by itself:\n%s", log)
	}
}

func TestEachCheatFailsForItsOwnReasonOnARealServer(t *testing.T) {
	data, out := t.TempDir(), new(strings.Builder)
	must(t, run(data, out))
	wantLines(t, out, "are MasterOnly", "another member's objects", "cannot hold", "cannot spawn", "only trusted masters move", "master key",
		"another version", "no such entity", "no such partner", "only what is near", "master stalls", "master dies", "1 to 99", "too far",
		"not on offer", "starts in the town", "to another room")
	if _, err := os.Stat(filepath.Join(data, "ada.secret")); err != nil {
		t.Error(err)
	}
}

func TestTheTreasureIsPaidOnceWheneverTheMasterDies(t *testing.T) {
	for frames := 0; frames < 160; frames += 4 {
		on, net, _ := virtualStage(t, uint64(frames))
		s := gather(t, on, "ada")
		ada := s.bots[0]
		s.walk(gate, ada)
		must(t, ask(ada, delve, None{}))
		s.until("ada is in the dungeon", func() bool { return ada.room.Zone() != town && ada.sees(ada) })
		s.walk(lair, ada)
		net.Run(time.Duration(frames) * frame)
		on.crash()
		s.until("ada is home", func() bool { return ada.room.Zone() == town && ada.sees(ada) })
		if must(t, s.err); ada.bag() != (Goods{Gold: treasure}) {
			t.Fatalf("after a crash in frame %d ada has %v", frames, ada.bag())
		}
	}
}

func TestOffersAndSpellsOutlastTheirMaster(t *testing.T) {
	on, _, _ := virtualStage(t, 1)
	s := gather(t, on, "ada", "bo")
	ada, bo := s.bots[0], s.bots[1]
	s.adventure(ada, bo)
	must(t, ask(ada, buy, Order{Potions: 2}))
	ada.offer(bo, Goods{Potions: 1}, Goods{Gold: 7})
	must(t, ask(ada, drink, None{}))
	s.until("ada has vanished", func() bool { return !bo.sees(ada) })
	on.crash()
	if bo.watch(vanishFor/2, func() bool { return bo.sees(ada) }) {
		t.Error("the next master showed ada too soon")
	}
	s.until("ada is back", func() bool { return bo.sees(ada) })
	must(t, ask(bo, accept, bo.offered))
	if bo.bag() != (Goods{Gold: treasure - 7, Potions: 1}) {
		t.Errorf("bo has %v", bo.bag())
	}
}

func TestNobodyTradesOrDelvesAgainstItsWill(t *testing.T) {
	on, net, _ := virtualStage(t, 1)
	s := gather(t, on, "ada", "bo")
	ada, bo := s.bots[0], s.bots[1]
	s.adventure(ada, bo)
	refused := func(what string, err error) {
		t.Helper()
		if !errors.Is(err, warren.ErrRefused) && !errors.Is(err, warren.ErrRange) {
			t.Errorf("%s: %v", what, err)
		}
	}
	refused("taking with no offer", ask(bo, accept, Deal{With: ada.id(), Take: Goods{Gold: 1}}))
	refused("a negative gift", ask(bo, offer, Deal{With: ada.id(), Give: Goods{Gold: -1}}))
	refused("a deal with oneself", ask(bo, offer, Deal{With: bo.id()}))
	refused("a deal with nobody", ask(bo, accept, Deal{}))
	refused("an order that overflows", ask(bo, buy, Order{Potions: 1 << 30}))
	bo.offer(ada, Goods{Potions: 1}, Goods{Gold: 5})
	refused("a potion that bo lacks", ask(ada, accept, ada.offered))
	bo.offer(ada, Goods{Gold: 5}, Goods{})
	must(t, ask(bo, offer, Deal{}))
	refused("a withdrawn offer", ask(ada, accept, ada.offered))

	s.walk(gate, ada, bo)
	refused("shopping from the gate", ask(bo, buy, Order{Potions: 1}))
	must(t, ask(bo, delve, None{})) // ada is in his party, and has not asked
	net.Run(time.Second)
	for _, b := range s.bots {
		if b.room.Zone() != town || b.bag() != (Goods{Gold: treasure}) {
			t.Errorf("%s is in zone %d with %v", b.name, b.room.Zone(), b.bag())
		}
	}
}

func TestPlayersWithoutTheirSavesCostTheirPartyNothing(t *testing.T) {
	on, _, log := virtualStage(t, 1)
	s := gather(t, on, "ada", "bo")
	_, err := s.arrive("bo", warren.JoinOptions{Room: "harbour"})
	must(t, err)
	s.secret = func(string) (string, error) { return "", nil }
	nobody, err := s.arrive("nobody", warren.JoinOptions{Room: "market"})
	must(t, err)
	ada, bo := s.bots[0], s.bots[1]
	s.adventure(nobody, bo, ada)
	if must(t, s.err); ada.bag().Gold != treasure || bo.bag().Gold != 0 || log.Len() > 0 {
		t.Errorf("ada has %v and bo %v, and the masters logged %q", ada.bag(), bo.bag(), log)
	}
}
