package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/fleet/internal/battle"
	"github.com/warren/warren/orders"
	"github.com/warren/warren/warrentest"
)

// A witness is a bot member that notes its hash after every turn.
type witness struct {
	*player
	hashes    map[uint64]uint32
	mostShips int // in a turn with a hit
	captured  bool
}

func hash(t *testing.T, b *battle.Battle) uint32 {
	t.Helper()
	h, err := b.Hash()
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func joinWitness(t *testing.T, net *warrentest.Network, mode warren.Mode, seed uint64) *witness {
	t.Helper()
	p, err := start(net.Join(game, warren.JoinOptions{Room: "fleet", Settings: warren.Settings{Mode: mode}}), battle.New(seed), true)
	if err != nil {
		t.Fatal(err)
	}
	// A repair would make the hashes agree again, so there must be none.
	p.match.OnDesync(func(d orders.Desync) { t.Errorf("members %v went wrong by turn %d", d.Members, d.Turn) })
	w, b := &witness{player: p, hashes: map[uint64]uint32{}}, p.battle
	b.AfterTurn = func() {
		w.hashes[b.Turn] = hash(t, b)
		for _, n := range b.News {
			if n.Kind == battle.Hit {
				w.mostShips = max(w.mostShips, len(b.Ships))
			}
			w.captured = w.captured || n.Kind == battle.Capture && n.Side == p.side()
		}
	}
	net.OnFrame(func() {
		if err := p.update(); err != nil {
			t.Fatal(err)
		}
	})
	return w
}

func TestFourMembersAgreeUnderLossThoughOneJoinsLate(t *testing.T) {
	for name, mode := range map[string]warren.Mode{"mesh": warren.Mesh, "hub": warren.Hub} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && mode == warren.Hub {
				t.Skip("one shape of room is enough for a short run")
			}
			net := warrentest.New(t, warrentest.Options{Seed: 1, Lag: 40 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.1})
			// Each brings a battle of its own seed, and must give it up for the room's.
			all := []*witness{joinWitness(t, net, mode, 1), joinWitness(t, net, mode, 2), joinWitness(t, net, mode, 3)}
			net.Run(20 * time.Second)
			before := all[0].battle.Tally

			late, recording := joinWitness(t, net, mode, 4), new(bytes.Buffer)
			all = append(all, late)
			if err := late.match.Record(recording); err != nil {
				t.Fatal(err)
			}
			net.Run(40 * time.Second)
			for more := 0; more < 16 && !late.captured; more++ { // it starts behind, and the rest is the luck of the battle
				net.Run(5 * time.Second)
			}
			if err := late.match.SetPaused(true); err != nil { // so that all stop on one turn
				t.Fatal(err)
			}
			net.Run(3 * time.Second)

			if _, early := late.hashes[100]; early || len(late.hashes) < 350 {
				t.Errorf("the late member ran %d turns, want those since a recent snapshot", len(late.hashes))
			}
			for i, w := range all {
				if w.match.Turn() != late.match.Turn() {
					t.Errorf("member %d stopped at turn %d, and the late one at %d", i, w.match.Turn(), late.match.Turn())
				}
				for turn, got := range w.hashes {
					if want, ran := all[0].hashes[turn]; ran && got != want || !ran && turn > 10 {
						t.Fatalf("turn %d: member %d has hash %08x, and the first %08x", turn, i, got, want)
					}
				}
				// The rules do not play a member's side, so only its orders can have taken a planet.
				if w.mostShips < 1000 || !w.captured {
					t.Errorf("member %d saw at most %d ships fight; it took a planet: %v", i, w.mostShips, w.captured)
				}
			}
			if after := late.battle.Tally; before.Hits == 0 || after.Hits < before.Hits+1000 || after.Kills < before.Kills+100 {
				t.Errorf("too little fighting: %+v before the late join, and %+v at the end", before, after)
			}
			t.Logf("turn %d: hash %08x, up to %d ships, %+v", late.match.Turn(), hash(t, late.battle), late.mostShips, late.battle.Tally)

			b := new(battle.Battle)
			for turn, err := range rules.Replay(recording, b) {
				if err != nil || hash(t, b) != all[0].hashes[turn.Number] {
					t.Fatalf("the replay differs in turn %d: %v", turn.Number, err)
				}
			}
			if b.Turn != late.match.Turn() {
				t.Errorf("the replay ended at turn %d of %d", b.Turn, late.match.Turn())
			}
		})
	}
}

// A lineCatcher ends a run at its first report.
type lineCatcher struct {
	strings.Builder
	stop func()
}

func (c *lineCatcher) Write(p []byte) (int, error) {
	c.stop()
	return c.Builder.Write(p)
}

func TestAnOfflineMatchIsRecordedAndReplayed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "match.rec")
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	played, replayed := &lineCatcher{stop: stop}, new(strings.Builder)
	record := options{url: warren.Offline, join: warren.JoinOptions{Room: "fleet"}, seed: 1, headless: true, record: file}
	if err := run(ctx, record, nil, played); err != nil {
		t.Fatal(err)
	}
	if err := run(t.Context(), record, nil, io.Discard); !errors.Is(err, os.ErrExist) {
		t.Errorf("recording over a recording gave %v", err)
	}
	replay := options{url: warren.Offline, headless: true, replay: file}
	if err := run(t.Context(), replay, nil, replayed); err != nil || replayed.String() != played.String() {
		t.Errorf("played:\n%sreplayed:\n%s%v", played, replayed, err)
	}
	if err := os.Truncate(file, 1000); err != nil {
		t.Fatal(err)
	}
	if err := run(t.Context(), replay, nil, io.Discard); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("replaying a truncated file gave %v", err)
	}
}

// Ebitengine starts on a locked thread, and calls Update from another.
func TestAPlaybackIsSteppedFromAnotherThread(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ran := 0
	p := newPlayback(func(yield func(orders.Turn, error) bool) {
		for ran++; yield(orders.Turn{}, nil) && ran < 2; ran++ {
		}
	})
	defer close(p.asks)
	for i, want := range []int{1, 2, 2} {
		done := make(chan error)
		go func() { done <- p.step() }()
		if err := <-done; err != nil || ran != want || p.ended != (i == 2) {
			t.Fatalf("step %d: %d turns have run, ended is %v, and the error %v", i+1, ran, p.ended, err)
		}
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	for want, o := range map[string]options{
		"-bots is -1":                      {bots: -1},
		"-bots needs -url":                 {bots: 1},
		"-for is -1s":                      {length: -time.Second},
		"cannot go with -record":           {replay: missing, record: missing},
		fmt.Sprintf("-replay %q", missing): {replay: missing},
	} {
		o.url = warren.Offline
		if err := run(t.Context(), o, nil, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q in it", err, want)
		}
	}
}
