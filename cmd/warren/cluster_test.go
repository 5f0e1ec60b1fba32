//go:build unix

package main

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/need"
)

var (
	clusterRooms   = flag.Int("cluster-rooms", 6, "how many rooms, of two members each, commit while the cluster fails")
	clusterCommits = flag.Int("cluster-commits", 8, "how many commits each of their members has in flight")
	clusterOutage  = flag.Duration("cluster-outage", 4*time.Second, "how long the database stays down once no node is healthy")
)

// receiptsEach bounds a room's size: a member's commits count themselves in so many receipts, by turns.
const receiptsEach = 256

// A committer is a member that always has commits in flight.
type committer struct {
	*warren.Room
	name               string
	mode               warren.Mode
	firstReceipt       int
	made, acknowledged int
	answered           time.Time
	pause              time.Duration // the longest time between two answers
}

// A crowd is the members that play through the failures.
type crowd struct {
	t       *testing.T
	members []*committer
	rooms   []*warren.Room
}

// joinAll has members join at the same instant, at the nodes in turn.
func (f *fleet) joinAll(t *testing.T, options []warren.JoinOptions) []*warren.Room {
	rooms := make([]*warren.Room, len(options))
	var joining sync.WaitGroup
	for i, o := range options {
		joining.Go(func() {
			var err error
			if rooms[i], err = warren.Join(patient(t), f.nodes[i%len(f.nodes)].url(), game, o); err != nil {
				t.Error(err)
			}
		})
	}
	if joining.Wait(); t.Failed() {
		t.FailNow()
	}
	return rooms
}

func leaveAll(rooms []*warren.Room) {
	var leaving sync.WaitGroup
	for _, r := range rooms {
		leaving.Go(func() { _ = r.Leave() }) // the nodes may be gone
	}
	leaving.Wait()
}

func newCrowd(t *testing.T, f *fleet) *crowd {
	c := &crowd{t: t}
	var options []warren.JoinOptions
	for i := range 2 * *clusterRooms {
		m := &committer{name: fmt.Sprint("room ", i/2), mode: []warren.Mode{warren.Hub, warren.Hub, warren.Mesh}[i/2%3], firstReceipt: i % 2 * receiptsEach}
		c.members, options = append(c.members, m), append(options, warren.JoinOptions{Room: m.name, Settings: warren.Settings{Mode: m.mode}})
	}
	c.rooms = f.joinAll(t, options)
	t.Cleanup(func() { leaveAll(c.rooms) })
	for i, m := range c.members {
		m.Room = c.rooms[i]
	}
	return c
}

// commitUntil keeps commits flowing. It fails if any member's stay ends.
func (c *crowd) commitUntil(what string, happened func() bool) {
	c.t.Helper()
	playUntil(c.t, what, func() bool {
		for _, m := range c.members {
			for ; m.made-m.acknowledged < *clusterCommits; m.made++ {
				must(c.t, m.Commit(func(err error) {
					must(c.t, err)
					m.acknowledged, m.pause, m.answered = m.acknowledged+1, max(m.pause, time.Since(m.answered)), time.Now()
				}, receipts.Change(m.firstReceipt+m.made%receiptsEach, count), totals.Change(0, count)))
			}
		}
		return happened()
	}, c.rooms...)
}

// commitAnew waits until each member has so many commits acknowledged that it has yet to make.
func (c *crowd) commitAnew(commits int) {
	c.t.Helper()
	goals := map[*committer]int{}
	for _, m := range c.members {
		goals[m] = m.made + commits
	}
	c.commitUntil("every member commits again", func() bool {
		return !slices.ContainsFunc(c.members, func(m *committer) bool { return m.acknowledged < goals[m] })
	})
}

// endure plays through an event, and logs what the members felt of it.
func (c *crowd) endure(event string, happen func()) {
	c.t.Helper()
	began, commits := time.Now(), 0
	for _, m := range c.members {
		m.answered, m.pause, commits = began, 0, commits-m.acknowledged
	}
	happen()
	c.commitAnew(*clusterCommits)
	var pause time.Duration
	for _, m := range c.members {
		pause, commits = max(pause, m.pause), commits+m.acknowledged
	}
	c.t.Logf("%s: the longest pause was %v, at %.0f commits a second", event, pause.Round(time.Millisecond), float64(commits)/time.Since(began).Seconds())
}

func (c *crowd) restart(n *fleetNode) {
	n.launch()
	c.commitUntil("the node is back", meanwhile(n.awaitReady))
}

// audit holds what a newcomer finds in each room against what its members were told.
func (c *crowd) audit(f *fleet) {
	playUntil(c.t, "every commit is answered", func() bool {
		return !slices.ContainsFunc(c.members, func(m *committer) bool { return m.acknowledged < m.made })
	}, c.rooms...)
	var options []warren.JoinOptions
	for pair := range slices.Chunk(c.members, 2) {
		options = append(options, warren.JoinOptions{Room: pair[0].name, Existing: true})
	}
	newcomers := f.joinAll(c.t, options)
	defer leaveAll(newcomers)
	for i, newcomer := range newcomers {
		want, total := map[int]tally{}, 0
		for _, m := range c.members[2*i:][:2] {
			total += m.made
			for commit := range m.made {
				key := m.firstReceipt + commit%receiptsEach
				want[key] = tally{want[key].Count + 1}
			}
		}
		if got := totals.Get(newcomer, 0).Count; got != total || !maps.Equal(maps.Collect(receipts.All(newcomer)), want) {
			c.t.Errorf("room %d has a total of %d for %d commits, or its receipts differ", i, got, total)
		}
	}
}

func TestAClusterLosesNoRoom(t *testing.T) {
	need.Lab(t, "waits for the leases of real nodes to lapse")
	t.Parallel()
	f := newFleet(t)
	t.Run("the lobby spans nodes", f.testLobby)

	c := newCrowd(t, f)
	c.endure("calm", func() { c.commitAnew(10 * *clusterCommits) })

	before := f.hosts()
	c.endure("the database is killed, and starts again", func() {
		f.postgres.Kill()
		c.commitUntil("the database is back", meanwhile(f.postgres.Restart))
	})
	c.commitUntil("every node is healthy", meanwhile(func() { f.awaitHealth(http.StatusOK) }))
	c.endure("the database is down for longer than a lease", func() {
		f.postgres.Kill()
		c.commitUntil("no node is healthy", meanwhile(func() { f.awaitHealth(http.StatusServiceUnavailable) }))
		c.commitUntil("the outage is over", meanwhile(func() { time.Sleep(*clusterOutage); f.postgres.Restart() }))
		c.commitUntil("every node is healthy", meanwhile(func() { f.awaitHealth(http.StatusOK) }))
	})
	for room, url := range f.hosts() {
		if before[room] != url {
			t.Errorf("the database's outages have moved %q from %s to %s", room, before[room], url)
		}
	}

	for _, n := range f.nodes {
		t.Logf("the nodes hold %v", f.holdings())
		c.endure("a node gets SIGTERM", func() {
			n.signal(syscall.SIGTERM)
			var err error
			c.commitUntil("the node has stopped", meanwhile(func() { err = n.cmd.Wait() }))
			must(t, err)
		})
		c.restart(n)
	}

	killed := f.busiest()
	c.endure("a node is killed", func() { killed.signal(syscall.SIGKILL) })
	_ = killed.cmd.Wait() // which reports the signal
	c.restart(killed)

	paused := f.busiest()
	c.endure("a node is paused", func() { paused.signal(syscall.SIGSTOP) })
	c.endure("it wakes", func() {
		paused.signal(syscall.SIGCONT)
		c.commitAnew(5 * *clusterCommits)
	})
	c.audit(f)
}

func (f *fleet) testLobby(t *testing.T) {
	const seats, rooms = 4, 3
	labels := map[string]string{"map": "mines"}
	options := slices.Repeat([]warren.JoinOptions{{Settings: warren.Settings{Seats: seats, Labels: labels}}}, seats*rooms)
	for i := range seats { // the first are a group, and come by different nodes
		options[i].Group, options[i].GroupSize = "the miners' own secret", seats
	}
	members := f.joinAll(t, options)
	everyNodeLists := func(want int) func() bool {
		return func() bool {
			for _, n := range f.nodes {
				listed, err := warren.List(patient(t), n.url(), game, warren.ListOptions{Labels: labels})
				must(t, err)
				if len(listed) != want || slices.ContainsFunc(listed, func(l warren.Listing) bool { return l.Members != seats }) {
					return false
				}
			}
			return true
		}
	}
	filled := map[string]int{}
	for i, m := range members {
		if filled[m.Name()]++; i < seats && m.Name() != members[0].Name() {
			t.Errorf("a group was split between rooms %s and %s", members[0].Name(), m.Name())
		}
	}
	if len(filled) != rooms {
		t.Errorf("quick joins at three nodes made the rooms %v, want %d full ones", filled, rooms)
	} else {
		playUntil(t, "every node lists every room", everyNodeLists(rooms), members...)
	}
	leaveAll(members)
	playUntil(t, "no node lists any", everyNodeLists(0))
}
