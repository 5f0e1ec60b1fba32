//go:build unix

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/lab/need"
)

var (
	tradeRounds   = flag.Int("trade-rounds", 1, "how many times a master, a server and then both are killed while players trade")
	tradesBetween = flag.Int64("trades-between", 80, "how many trades are acknowledged between two kills")
)

const (
	traders, fewestStalls = 8, 3
	hopsBetween           = 12 // two kills
)

// A market is players who trade and hop between rooms, and what they have been told.
type market struct {
	t      *testing.T
	urls   []string
	stalls int // the rooms

	numbers, acknowledged, hops, doubled atomic.Int64

	mu       sync.Mutex
	outcomes map[int]error // by the trade's number
}

func stall(i int) string { return fmt.Sprint("stall ", i) }

// A visit is a trader's stay in one room.
type visit struct {
	*warren.Room
	asking int
}

// trade is one player's whole game. It often keeps its last room beside the next, and sometimes crashes out of one.
func (m *market) trade(ctx context.Context, number int) {
	rng := rand.New(rand.NewPCG(uint64(number), 18))
	var visits []*visit
	keep := func(n int, crash bool) {
		for ; len(visits) > n; visits = visits[1:] {
			if crash {
				client.Of(visits[0].Room).Abort()
			}
			_ = visits[0].Leave()  // the server may be gone
			_ = visits[0].Update() // which ends its requests
		}
	}
	defer keep(0, false)
	for ctx.Err() == nil {
		keep(rng.IntN(2), rng.IntN(5) == 0)
		r, err := warren.Join(ctx, m.urls[rng.IntN(len(m.urls))], fair, asPlayer(number, stall(rng.IntN(m.stalls))))
		frames := time.Tick(20 * time.Millisecond)
		if err != nil { // its server is down
			<-frames
			continue
		}
		m.hops.Add(1)
		if len(visits) > 0 && visits[0].Name() != r.Name() {
			m.doubled.Add(1)
		}
		visits = append(visits, &visit{Room: r})
		for range 10 + rng.IntN(40) {
			for _, v := range visits {
				if v.Update() == nil && v.asking < 8 {
					m.offer(v, rng)
				}
			}
			<-frames
		}
	}
}

func (m *market) offer(v *visit, rng *rand.Rand) {
	others := slices.DeleteFunc(slices.Clone(v.Members()), func(other warren.Member) bool { return other.ID == v.Me() || other.Name == "0" })
	if len(others) == 0 {
		return
	}
	o := offer{Number: int(m.numbers.Add(1)), Gold: 1 + rng.IntN(startingGold/4), To: others[rng.IntN(len(others))].ID}
	done := func(_ tally, err error) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if _, twice := m.outcomes[o.Number]; twice {
			m.t.Errorf("trade %d was answered twice", o.Number)
		}
		if v.asking, m.outcomes[o.Number] = v.asking-1, err; err == nil {
			m.acknowledged.Add(1)
		}
	}
	v.asking++
	if err := offers.Ask(v.Room, warren.ToMaster(), o, done); err != nil {
		done(tally{}, err)
	}
}

func (m *market) awaitTrades() {
	m.t.Helper()
	trades, hops := m.acknowledged.Load()+*tradesBetween, m.hops.Load()+hopsBetween
	playUntil(m.t, "players trade and hop", func() bool { return m.acknowledged.Load() >= trades && m.hops.Load() >= hops })
}

// run has players trade while two serving processes, and the servers, are killed and started again.
func (m *market) run(spread func() bool, killServer func() (restart func())) {
	t := m.t
	m.outcomes = map[int]error{}
	processes := []*exec.Cmd{startServing(t, m.urls[0]), startServing(t, m.urls[len(m.urls)-1])}
	replace := func(i int) {
		kill(t, processes[i])
		processes[i] = startServing(t, m.urls[i%len(m.urls)])
	}
	var founders []*warren.Room // one player, whose save must not draw each new room to the node of the last
	for ; m.stalls < fewestStalls || !spread(); m.stalls++ {
		if m.stalls == 4*fewestStalls {
			t.Fatal("every room is on one node, so no save would pass between nodes")
		}
		founders = append(founders, visitFair(t, m.urls[0], asPlayer(0, stall(m.stalls))))
	}
	ctx, stop := context.WithCancel(t.Context())
	var playing sync.WaitGroup
	defer playing.Wait()
	defer stop()
	for number := range traders {
		playing.Go(func() { m.trade(ctx, number+1) })
	}
	m.awaitTrades()
	leaveAll(founders)
	for round := range *tradeRounds {
		replace(round % 2)
		m.awaitTrades()
		killServer()()
		m.awaitTrades()
		restart := killServer()
		replace(1 - round%2)
		restart()
		m.awaitTrades()
	}
	stop()
	playing.Wait()
	// What is still under way ends with these.
	kill(t, processes[0])
	kill(t, processes[1])
	startServing(t, m.urls[0])
	m.audit()
}

// audit replays the rooms' deals, and holds the wallets, the tills and the players' answers against them.
func (m *market) audit() {
	t := m.t
	stored, gained, sum := map[int]deal{}, map[int]int{}, 0
	for i := range m.stalls {
		r := visitFair(t, m.urls[0], asPlayer(traders+1, stall(i)))
		here := maps.Collect(deals.All(r))
		if got := tills.Get(r, 0).Gained; got != toll*len(here) {
			t.Errorf("%s has %d gold in its till, after %d deals", r.Name(), got, len(here))
		}
		sum += tills.Get(r, 0).Gained
		maps.Copy(stored, here)
		must(t, r.Leave())
	}
	for number, d := range stored {
		gained[d.From] -= d.Gold + toll
		gained[d.To] += d.Gold
		if err := m.outcomes[number]; d.Times != 1 || err != nil && !errors.Is(err, warren.ErrClosed) {
			t.Errorf("trade %d was made %d times, and its player was told: %v", number, d.Times, err)
		}
	}
	unknown := 0
	for number, err := range m.outcomes {
		if _, ok := stored[number]; err == nil && !ok {
			t.Errorf("trade %d was acknowledged, and is lost", number)
		} else if errors.Is(err, warren.ErrClosed) {
			unknown++
		}
	}
	for number := 1; number <= traders; number++ {
		r := visitFair(t, m.urls[0], asPlayer(number, "counting house"))
		got := wallets.Get(r, 0).Gained
		must(t, r.Leave())
		if sum += got; got != gained[number] {
			t.Errorf("player %d has gained %d gold, and by the deals %d", number, got, gained[number])
		}
	}
	if sum != 0 {
		t.Errorf("the sum of gold has changed by %d", sum)
	}
	if asked := int(m.numbers.Load()); len(m.outcomes) != asked || m.doubled.Load() == 0 {
		t.Errorf("%d of %d requests have ended, and a player was in two rooms %d times", len(m.outcomes), asked, m.doubled.Load())
	}
	t.Logf("%d trades were asked for, %d stored and %d acknowledged; %d had no known outcome; %d hops, %d of them into a second room",
		len(m.outcomes), len(stored), m.acknowledged.Load(), unknown, m.hops.Load(), m.doubled.Load())
}

func TestKillsNeverChangeTheSumOfGold(t *testing.T) {
	need.Lab(t, "kills real servers and masters, and waits for each to be replaced")
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		d := deploy(t, fairFlags(t)...)
		m := market{t: t, urls: []string{d.url}}
		m.run(func() bool { return true }, func() func() { d.stop(syscall.SIGKILL); return d.start })
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		f := newFleet(t, fairFlags(t)...)
		m := market{t: t, urls: f.urls()}
		m.run(func() bool { return len(f.holdings()) > 1 }, func() func() {
			n := f.busiest()
			kill(t, n.cmd)
			return func() { n.launch(); n.awaitReady() }
		})
	})
}
