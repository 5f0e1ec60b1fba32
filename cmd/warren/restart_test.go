//go:build unix

package main

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/warren/warren"
)

type tally struct{ Count int }

var (
	totals   = warren.DefineObjects[tally](game, "total", warren.ObjectOptions{})
	receipts = warren.DefineObjects[tally](game, "receipt", warren.ObjectOptions{})

	shapes = map[string]warren.Mode{"hub": warren.Hub, "mesh": warren.Mesh}
)

func count(t *tally) error {
	t.Count++
	return nil
}

// A deployment is a server that comes back at the same address, on the same directory.
type deployment struct {
	t            *testing.T
	cmd          *exec.Cmd
	address, dir string
	flags        []string
	url          string
}

var portsTried atomic.Int32

// steadyAddress returns a free port below those that the system hands out, which
// another socket could be given while the server is down.
func steadyAddress(t *testing.T) string {
	for range 100 {
		address := fmt.Sprint("127.0.0.1:", 10_000+(os.Getpid()*100+int(portsTried.Add(1)))%20_000)
		if listener, err := net.Listen("tcp", address); err == nil {
			must(t, listener.Close())
			return address
		}
	}
	t.Fatal("there is no free port")
	return ""
}

func deploy(t *testing.T, flags ...string) *deployment {
	d := &deployment{t: t, address: steadyAddress(t), dir: t.TempDir(), flags: flags}
	d.start()
	return d
}

func (d *deployment) start() {
	d.t.Helper()
	d.cmd, d.url = serve(d.t, append([]string{"--listen", d.address, "--data", d.dir}, d.flags...)...)
}

func (d *deployment) stop(signal syscall.Signal) {
	d.t.Helper()
	must(d.t, d.cmd.Process.Signal(signal))
	if err := d.cmd.Wait(); err != nil && signal != syscall.SIGKILL {
		d.t.Fatalf("the server ended with %v, want status 0", err)
	}
}

// commit waits until the edits are acknowledged.
func commit(t *testing.T, r *warren.Room, edits ...warren.Edit) {
	t.Helper()
	done := false
	must(t, r.Commit(func(err error) { must(t, err); done = true }, edits...))
	playUntil(t, "a commit is acknowledged", func() bool { return done }, r)
}

func TestKillsLoseAndDoubleNoCommit(t *testing.T) {
	t.Parallel()
	const kills, inFlight = 6, 12
	for name, mode := range shapes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, rng := deploy(t), rand.New(rand.NewPCG(uint64(mode), 1))
			members := []*warren.Room{join(t, d.url, mode), join(t, d.url, mode), join(t, d.url, mode)}

			// Each commit counts itself, and all contend for one total.
			made, acknowledged, waiting := 0, 0, map[*warren.Room]int{}
			keepCommitting := func() {
				for _, r := range members {
					for ; waiting[r] < inFlight; made++ {
						waiting[r]++
						must(t, r.Commit(func(err error) {
							must(t, err)
							waiting[r]--
							acknowledged++
						}, receipts.Change(made, count), totals.Change(0, count)))
					}
				}
			}
			for range kills {
				goal := acknowledged + 1 + rng.IntN(100)
				playUntil(t, "commits flow", func() bool { keepCommitting(); return acknowledged >= goal }, members...)
				for _, r := range members {
					must(t, r.Update()) // so that the kill finds the server at work
				}
				d.stop(syscall.SIGKILL)
				d.start()
			}
			playUntil(t, "every commit is answered", func() bool { return acknowledged == made }, members...)
			d.stop(syscall.SIGKILL)
			d.start()

			newcomer := join(t, d.url, mode)
			got := maps.Collect(receipts.All(newcomer))
			for i := range made {
				if got[i].Count != 1 {
					t.Fatalf("commit %d of %d was applied %d times", i, made, got[i].Count)
				}
			}
			if total := totals.Get(newcomer, 0).Count; total != made || len(got) != made {
				t.Fatalf("a total of %d and %d receipts, for %d commits", total, len(got), made)
			}
		})
	}
}

func TestADeployKeepsSeatsAndWorld(t *testing.T) {
	t.Parallel()
	for name, mode := range shapes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := deploy(t)
			ada, bo := join(t, d.url, mode), join(t, d.url, mode)
			mine, err := goblins.Spawn(ada, goblin{HP: 100})
			must(t, err)
			commit(t, ada, totals.Put(0, tally{7}))
			seenBy := func(r *warren.Room) func() bool {
				return func() bool {
					g, ok := goblins.Get(r, mine.ID())
					return ok && g.Value() == mine.Value() && g.Owner() == ada.Me()
				}
			}
			playUntil(t, "bo sees the goblin, directly in a mesh", func() bool {
				return seenBy(bo)() && (mode == warren.Hub || bo.Members()[0].Direct)
			}, ada, bo)
			seats := bo.Members()
			goblins.OnDespawn(bo, func(*warren.Entity[goblin]) { t.Error("the goblin vanished") })
			goblins.OnChange(bo, func(g *warren.Entity[goblin], old goblin) {
				if g.Value().HP > old.HP {
					t.Errorf("the goblin went back from %d to %d HP", old.HP, g.Value().HP)
				}
			})

			d.stop(syscall.SIGTERM)
			playUntil(t, "both find the server gone", func() bool { return !ada.Online() && !bo.Online() }, ada, bo)
			must(t, mine.Set(goblin{Pos: warren.Vec2{X: 3, Y: 4}, HP: 60}))
			outcome := errors.New("no answer")
			must(t, bo.Commit(func(err error) { outcome = err }, totals.Change(0, count)))
			if mode == warren.Mesh {
				playUntil(t, "the mesh plays on without it", seenBy(bo), ada, bo)
			}

			d.start()
			playUntil(t, "both are back, and the commit is through", func() bool {
				return ada.Online() && bo.Online() && outcome == nil && totals.Get(ada, 0).Count == 8 && seenBy(bo)()
			}, ada, bo)
			if now := bo.Members(); !slices.EqualFunc(now, seats, func(a, b warren.Member) bool { return a.ID == b.ID && a.Seat == b.Seat }) {
				t.Errorf("the members were %v, and are %v", seats, now)
			}
			cy := join(t, d.url, mode)
			playUntil(t, "a newcomer sees the same world", func() bool { return seenBy(cy)() && totals.Get(cy, 0).Count == 8 }, ada, bo, cy)
		})
	}
}
