package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client"
)

type sack struct{ Loot []byte }

var (
	bazaar = warren.NewGame("bazaar")
	sacks  = warren.DefineKind[sack](bazaar, "sack", warren.KindOptions{})
	mobs   = warren.DefineKind[goblin](bazaar, "mob", warren.KindOptions{Control: warren.ZoneMaster})
	wares  = warren.DefineEvent[sack](bazaar, "wares", warren.EventOptions{})
	hoards = warren.DefineObjects[sack](bazaar, "hoard", warren.ObjectOptions{Reach: warren.Private})
	pages  = warren.DefineObjects[sack](bazaar, "page", warren.ObjectOptions{})
)

// peakMemory is the most that a process has had resident, in MiB.
func peakMemory(t testing.TB, pid int) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(t, err)
	kib, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	must(t, err)
	return kib >> 10
}

// wideGame has 1.5 KB of definitions that spread over 131,072 lanes.
func wideGame(name string) *warren.Game {
	g := warren.NewGame(name)
	warren.DefineKind[struct {
		Cells [131072]bool `warren:"motion"`
	}](g, strings.Repeat("sheet", 25), warren.KindOptions{})
	return g
}

// A glutton is a member who takes what it can. All stay until the test ends.
type glutton struct {
	*warren.Room
	log   bytes.Buffer
	crash func()
}

// A siege is a server with a budget, its gluttons, and a room of two bystanders.
type siege struct {
	*testing.T
	url      string
	gluttons []*glutton
}

func (s *siege) join(g *warren.Game, room string, rate int) (*glutton, error) {
	m := new(glutton)
	o := warren.JoinOptions{Room: room, Settings: warren.Settings{Mode: warren.Hub, Rate: rate}, Logger: slog.New(slog.NewTextHandler(&m.log, nil))}
	var err error
	if m.Room, err = warren.Join(patient(s.T), s.url, g, o); err == nil {
		m.crash = client.Of(m.Room).Abort
		s.gluttons = append(s.gluttons, m)
		s.Cleanup(m.crash)
	}
	return m, err
}

func (s *siege) glutton(room string) *glutton {
	m, err := s.join(bazaar, room, 60) // large entities leave a few in a tick
	must(s.T, err)
	return m
}

// crash takes a seat, and then falls silent.
func (s *siege) crash(room string) {
	s.glutton(room).crash()
	s.gluttons = s.gluttons[:len(s.gluttons)-1]
}

// trail sends so many bytes of a request, and never its end. The server may hang up on it.
func (s *siege) trail(size int) {
	conn, _, err := websocket.Dial(patient(s.T), s.url, nil)
	must(s.T, err)
	s.Cleanup(func() { _ = conn.CloseNow() })
	if request, err := conn.Writer(patient(s.T), websocket.MessageBinary); err == nil {
		_, _ = request.Write(make([]byte, size))
	}
}

func length[T any](seq iter.Seq[T]) int { return len(slices.Collect(seq)) }

// until plays on, and fails if a glutton loses its seat: each must be refused or slowed.
func (s *siege) until(what string, happened func() bool) {
	s.Helper()
	var rooms []*warren.Room
	for _, m := range s.gluttons {
		rooms = append(rooms, m.Room)
	}
	playUntil(s.T, what, happened, rooms...)
}

func (s *siege) untilWarned(m *glutton) {
	s.Helper()
	s.until("a glutton is told of a limit on memory", func() bool { return strings.Contains(m.log.String(), "-memory)") })
}

func (s *siege) commitUntilRefused(m *glutton, edits func(round int) []warren.Edit) {
	s.Helper()
	var refusal error
	for round := 0; refusal == nil; round++ {
		answered := false
		must(s.T, m.Commit(func(err error) { answered, refusal = true, err }, edits(round)...))
		s.until("a commit is answered", func() bool { return answered })
	}
	s.wantLimit(refusal, "-memory)")
}

func (s *siege) wantLimit(err error, name string) {
	s.Helper()
	if !errors.Is(err, warren.ErrRefused) || !strings.Contains(err.Error(), name) {
		s.Fatalf("got %v, want a refusal that names %q", err, name)
	}
}

// standBy has two members commit in a room of their own until ctx ends, and counts the commits that are stored.
func standBy(ctx context.Context, url string, stored *atomic.Int64) (err error) {
	var rooms [2]*warren.Room
	for i := range rooms {
		if rooms[i], err = warren.Join(ctx, url, bazaar, warren.JoinOptions{Room: "bystanders", Settings: warren.Settings{Mode: warren.Hub}}); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, rooms[i].Leave()) }()
		rooms[i].OnMember(func(m warren.Member, p warren.Presence) {
			if p == warren.Left {
				err = errors.Join(err, fmt.Errorf("member %d has lost its seat", m.ID))
			}
		})
	}
	waiting := false
	for frames := time.Tick(time.Second / 30); err == nil && (ctx.Err() == nil || waiting); <-frames {
		if !waiting {
			waiting = true
			err = rooms[0].Commit(func(refusal error) {
				waiting, err = false, errors.Join(err, refusal)
				stored.Add(1)
			}, pages.Put(int(stored.Load()), sack{make([]byte, 100)}))
		}
		err = errors.Join(rooms[0].Update(), rooms[1].Update(), err)
	}
	return err
}

func TestGreedyMembersCannotTakeAServerPastItsMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	t.Parallel()
	const budget = 512 // MiB
	// Without its limit on bytes, a member gets to that on memory in seconds.
	flags := []string{fmt.Sprintf("--max-memory=%dMiB", budget), "--max-member-bytes=1GiB", "--console=off", "--data", t.TempDir()}
	cmd, url := serveUntil(t.Context(), t, flags...)
	s := &siege{T: t, url: url}
	step := func(name string, try func()) {
		began := time.Now()
		try()
		t.Logf("%s: %.1f s, and the server has had %d MiB at most", name, time.Since(began).Seconds(), peakMemory(t, cmd.Process.Pid))
	}

	ctx, stop := context.WithCancel(t.Context())
	var bystanders sync.WaitGroup
	var committed atomic.Int64
	bystanders.Go(func() {
		if err := standBy(ctx, url, &committed); err != nil {
			t.Errorf("a bystander, after %d commits: %v", committed.Load(), err)
		}
	})
	defer bystanders.Wait()
	defer stop()

	loot := make([]byte, 64<<10)
	step("events for crashed seats", func() {
		m := s.glutton("events")
		for range 20 {
			s.crash("events")
		}
		s.until("they have seats", func() bool { return len(m.Members()) == 21 })
		for i := 0; !strings.Contains(m.log.String(), "-memory)"); i++ {
			s.until("there is room for an event", func() bool {
				return wares.Send(m.Room, warren.To(m.Members()[1+i%20].ID), sack{make([]byte, 1<<20)}) == nil
			})
		}
	})
	step("large entities", func() {
		m := s.glutton("sacks")
		var err error
		s.until("a spawn is refused", func() bool {
			for i := 0; i < 2 && err == nil; i++ {
				_, err = sacks.Spawn(m.Room, sack{loot})
			}
			return err != nil
		})
		s.wantLimit(err, "-memory)")
	})
	step("many entities", func() {
		m := s.glutton("mobs")
		var err error
		spawned := 0
		s.until("a spawn is refused", func() bool {
			// On a busy machine the server's word could otherwise come after the member has met its own limit of 100,000.
			for i := 0; (i == 0 || i < 500 && spawned < 90_000) && err == nil; i++ {
				_, err = mobs.Spawn(m.Room, goblin{})
				spawned++
			}
			return err != nil
		})
		s.wantLimit(err, "-memory)")
	})
	step("entities that grow", func() {
		m := s.glutton("growth")
		for range 500 {
			_, err := sacks.Spawn(m.Room, sack{})
			must(t, err)
		}
		witness := s.glutton("growth")
		s.until("they are there", func() bool { return length(sacks.All(witness.Room)) == 500 })
		for e := range sacks.Owned(m.Room) {
			must(t, e.Set(sack{loot}))
		}
		s.untilWarned(m)
	})
	step("large objects", func() {
		s.commitUntilRefused(s.glutton("hoard"), func(round int) []warren.Edit { return []warren.Edit{hoards.Put(round, sack{make([]byte, 256<<10)})} })
	})
	step("many objects", func() {
		s.commitUntilRefused(s.glutton("crumbs"), func(round int) (edits []warren.Edit) {
			for i := range 2000 {
				edits = append(edits, hoards.Put(2000*round+i, sack{loot[:1]}))
			}
			return edits
		})
	})
	step("definitions", func() {
		var err error
		for i := 0; err == nil; i++ {
			_, err = s.join(wideGame(fmt.Sprint("wide", i)), "friday", 1)
		}
		s.wantLimit(err, "(memory)")
	})
	step("requests that never end", func() {
		for range 100 {
			s.trail(4 << 20)
		}
	})
	step("rooms", func() {
		var err error
		for i := 0; err == nil; i++ {
			_, err = s.join(bazaar, fmt.Sprint("room ", i), 1)
		}
		s.wantLimit(err, "(memory)")
		full := committed.Load()
		s.until("the bystanders have gone on committing", func() bool { return committed.Load() > full+30 || t.Failed() })
	})
	stop()
	bystanders.Wait()
	if peak := peakMemory(t, cmd.Process.Pid); peak > budget {
		t.Errorf("the server has had %d MiB, with a budget of %d", peak, budget)
	}

	// All those rooms are occupied, and do not fit in a quarter of the memory.
	must(t, cmd.Process.Signal(syscall.SIGKILL))
	_ = cmd.Wait() // it was killed
	for _, m := range s.gluttons {
		m.crash()
	}
	cmd, s.url = serve(t, append(flags, fmt.Sprintf("--max-memory=%dMiB", budget/4))...)
	if peak := peakMemory(t, cmd.Process.Pid); peak > budget/4 {
		t.Errorf("the server has had %d MiB at its start, with a budget of %d", peak, budget/4)
	}
	must(t, cmd.Process.Signal(syscall.SIGKILL))
	_ = cmd.Wait()

	_, s.url = serve(t, append(flags, "--max-memory=2GiB")...)
	stored := int(committed.Load())
	if kept := len(maps.Collect(pages.All(s.glutton("bystanders").Room))); kept != stored || stored == 0 {
		t.Errorf("the bystanders have %d of their %d commits", kept, stored)
	}
}

func TestThirtyWideGamesTakeLittleMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	t.Parallel()
	cmd, url := serveUntil(t.Context(), t, "--console=off")
	s := &siege{T: t, url: url}
	for i := range 30 {
		_, err := s.join(wideGame(fmt.Sprint("wide", i)), "friday", 1)
		must(t, err)
	}
	peak := peakMemory(t, cmd.Process.Pid)
	if t.Logf("%d MiB", peak); peak >= 200 {
		t.Errorf("the server has had %d MiB, want under 200", peak)
	}
}
