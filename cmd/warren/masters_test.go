//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/need"
)

// An audience is a player in each of several rooms, who watches its master's pulse.
type audience struct {
	t         *testing.T
	rooms     []*warren.Room
	seen      []pulse
	seenAt    []time.Time
	pause     time.Duration // the longest between two pulses
	processes map[int]*exec.Cmd
}

func newAudience(t *testing.T, url string) *audience {
	const processes, rooms = 4, 6 // one process is left after three signals
	a := &audience{t: t, processes: map[int]*exec.Cmd{}, seen: make([]pulse, rooms), seenAt: make([]time.Time, rooms)}
	for range processes {
		cmd := startServing(t, url)
		a.processes[cmd.Process.Pid] = cmd
	}
	for i := range rooms {
		a.rooms = append(a.rooms, visitFair(t, url, asPlayer(i, stall(i))))
	}
	a.endure("calm", func() {}, 0)
	return a
}

// endure plays through an event until every zone has had a second's frames since, from other processes than the lost one.
func (a *audience) endure(event string, happen func(), lost int) {
	a.t.Helper()
	const frames = 30
	since := make([]int, len(a.rooms))
	for i := range a.seenAt {
		a.seenAt[i], a.pause = time.Now(), 0
	}
	over := meanwhile(happen)
	playUntil(a.t, "every zone goes on after "+event, func() bool {
		for i, r := range a.rooms {
			for e := range pulses.All(r) {
				if p := e.Value(); p != a.seen[i] {
					if a.seen[i].Frames > frames && p.Frames < a.seen[i].Frames-frames {
						a.t.Errorf("after %s, %s went back from %+v to %+v", event, r.Name(), a.seen[i], p)
					}
					a.pause, a.seen[i], a.seenAt[i] = max(a.pause, time.Since(a.seenAt[i])), p, time.Now()
					if p.Process != lost && over() {
						since[i]++
					}
				}
			}
		}
		return slices.Min(since) >= frames
	}, a.rooms...)
	a.t.Logf("%s: the longest pause of a zone was %v", event, a.pause.Round(time.Millisecond))
}

func (a *audience) loseProcesses() {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGTERM} {
		cmd := a.processes[a.seen[0].Process]
		must(a.t, cmd.Process.Signal(signal))
		a.endure(fmt.Sprintf("a serving process is %v", signal), func() {}, cmd.Process.Pid)
		if signal == syscall.SIGTERM {
			must(a.t, cmd.Wait())
		}
	}
}

func TestZonesGoOnWhenTheirProcessOrServerIsLost(t *testing.T) {
	need.Lab(t, "waits for real processes to be given up for dead")
	t.Parallel()
	t.Run("one server", func(t *testing.T) {
		t.Parallel()
		d := deploy(t, fairFlags(t)...)
		a := newAudience(t, d.url)
		a.loseProcesses()
		a.endure("the server is deployed", func() { d.stop(syscall.SIGTERM); d.start() }, 0)
		checkBan(t, []string{d.url}, func() { d.stop(syscall.SIGKILL); d.start() }, "--data", d.dir)
	})
	t.Run("a cluster", func(t *testing.T) {
		t.Parallel()
		f := newFleet(t, fairFlags(t)...)
		a := newAudience(t, f.nodes[0].url())
		a.loseProcesses()
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			n := f.busiest()
			a.endure(fmt.Sprintf("a node is %v", signal), func() { n.signal(signal); _ = n.cmd.Wait() }, 0)
			n.launch()
			a.endure("it comes back", n.awaitReady, 0)
		}
		leaveAll(a.rooms)
		checkBan(t, f.urls(), func() {
			for _, n := range f.nodes {
				n.signal(syscall.SIGTERM)
				must(t, n.cmd.Wait())
				n.launch()
				n.awaitReady()
			}
		}, "--database", f.database)
	})
}

// checkBan has a master ban a player, who is then kept out of any room, at any server, until the operator lifts that.
func checkBan(t *testing.T, urls []string, restart func(), store ...string) {
	const rude = 99
	r := visitFair(t, urls[0], asPlayer(rude, "inn"))
	must(t, insults.Send(r, warren.ToMaster(), shout{"spitting"}))
	playUntil(t, "the player is thrown out", func() bool { return errors.Is(r.Update(), warren.ErrRefused) })
	isKeptOut := func() {
		for i, url := range urls {
			playUntil(t, "the player is told of its ban at "+url, func() bool {
				_, err := warren.Join(patient(t), url, fair, asPlayer(rude, fmt.Sprint("inn ", i)))
				if err == nil {
					t.Fatalf("the banned player is let in at %s", url)
				}
				return errors.Is(err, warren.ErrRefused) && strings.Contains(err.Error(), "spitting")
			})
		}
	}
	isKeptOut()
	restart()
	isKeptOut()

	list, _, err := finish(t, slices.Concat([]string{"data"}, store, []string{"bans", "list"})...)
	must(t, err)
	_, row, _ := strings.Cut(list, "\n")
	key, _, _ := strings.Cut(row, " ")
	wantSaid(t, true, "is lifted", slices.Concat([]string{"data"}, store, []string{"bans", "lift", key})...)
	must(t, visitFair(t, urls[len(urls)-1], asPlayer(rude, "inn")).Leave())
}

func TestMendingATrustedRoomLeavesItTrustedAndItsPlayersSavesAlone(t *testing.T) {
	t.Parallel()
	d, file := deploy(t, fairFlags(t)...), filepath.Join(t.TempDir(), "inn.json")
	startServing(t, d.url)
	ada, bo := visitFair(t, d.url, asPlayer(1, "inn")), visitFair(t, d.url, asPlayer(2, "inn"))
	paid := false
	must(t, offers.Ask(ada, warren.ToMaster(), offer{Gold: 7, To: bo.Me()}, func(_ tally, err error) { must(t, err); paid = true }))
	playUntil(t, "ada has paid bo", func() bool { return paid }, ada, bo)
	must(t, errors.Join(ada.Leave(), bo.Leave()))

	wantSaid(t, true, "", "data", "--data", d.dir, "export", "fair/inn", file)
	exported, err := os.ReadFile(file)
	if must(t, err); strings.Contains(string(exported), "wallet") {
		t.Errorf("the room's file has what is the players':\n%s", exported)
	}
	must(t, os.WriteFile(file, []byte(strings.Replace(string(exported), `"Gained": 1`, `"Gained": 50`, 1)), 0o600))
	playUntil(t, "the master has left, and the file is taken", func() bool {
		_, said, err := finish(t, "data", "--data", d.dir, "import", "fair/inn", file)
		if err != nil && !strings.Contains(said, "a seat is taken") {
			t.Fatal(said)
		}
		return err == nil
	})
	bo = visitFair(t, d.url, asPlayer(2, "inn"))
	if till, wallet := tills.Get(bo, 0).Gained, wallets.Get(bo, 0).Gained; till != 50 || wallet != 7 {
		t.Errorf("the till has %d and bo %d, want 50 and 7", till, wallet)
	}
	must(t, bo.Leave())

	d.stop(syscall.SIGTERM)
	d.flags = nil
	d.start()
	if _, err := warren.Join(patient(t), d.url, fair, asPlayer(1, "inn")); err == nil || !strings.Contains(err.Error(), "--trusted") {
		t.Errorf("without --trusted, joining the room gives %v", err)
	}
}
