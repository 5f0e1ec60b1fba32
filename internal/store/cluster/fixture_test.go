package cluster

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/store/natstest"
)

const (
	// testBeat leaves a lease of 2.5 s, which a busy machine does not outlast.
	testBeat = 250 * time.Millisecond
	// patience bounds every wait. Only a failing test comes near it.
	patience = 45 * time.Second
)

// A testNode is a Store with a host that opens what it is told to wake, and notes the rest.
type testNode struct {
	*Store
	t testing.TB

	retired atomic.Int64
	gate    chan struct{} // if set, a room that is to retire waits for it

	hostMu   sync.Mutex
	hosted   map[string][][]byte
	listings map[string]string
	urls     []string
}

func (n *testNode) Wake(key string) error {
	entries, err := n.Open(key)
	if err == nil {
		n.with(func() { n.hosted[key] = entries })
	}
	return err
}

func (n *testNode) Evict(key string) {
	n.Release(key)
	n.with(func() { delete(n.hosted, key) })
}

func (n *testNode) Retire(key string) {
	if n.retired.Add(1); n.gate != nil {
		<-n.gate
	}
	n.Evict(key)
}

func (n *testNode) Listed(key string, listing []byte) {
	n.with(func() {
		if n.listings[key] = string(listing); listing == nil {
			delete(n.listings, key)
		}
	})
}

func (n *testNode) SetNodes(urls []string) { n.with(func() { n.urls = urls }) }

func (n *testNode) Load() (rooms, connections int) { return len(n.rooms()), 0 }

func (n *testNode) with(f func()) {
	n.hostMu.Lock()
	defer n.hostMu.Unlock()
	f()
}

func (n *testNode) rooms() (keys []string) {
	n.with(func() { keys = slices.Sorted(maps.Keys(n.hosted)) })
	return keys
}

func (n *testNode) lists(want map[string]string) (ok bool) {
	n.with(func() { ok = maps.Equal(n.listings, want) })
	return ok
}

func lone(t *testing.T) string { return natstest.New(t, natstest.JetStream).Start().URL() }

// startNodes starts a node for each set of options, all at once, and waits until they know each other.
func startNodes(t *testing.T, options ...Options) []*testNode {
	t.Helper()
	nodes := make([]*testNode, len(options))
	var starting sync.WaitGroup
	for i, o := range options {
		o.URL, o.beat, o.Logger = fmt.Sprint("ws://node-", i), testBeat, slog.New(slog.NewTextHandler(t.Output(), nil)).With("at", i)
		if o.MaxRooms == 0 {
			o.MaxRooms = 1000
		}
		starting.Go(func() {
			s, err := Join(o)
			if err == nil {
				t.Cleanup(s.Close)
				nodes[i] = &testNode{Store: s, t: t, hosted: map[string][][]byte{}, listings: map[string]string{}}
				s.Attach(nodes[i])
			} else {
				t.Error(err)
			}
		})
	}
	if starting.Wait(); t.Failed() {
		t.FailNow()
	}
	for _, n := range nodes {
		until(t, "the nodes know each other", func() (ok bool) {
			n.with(func() { ok = len(n.urls) == len(nodes) })
			return ok
		})
	}
	return nodes
}

func pair(t *testing.T, url string) (a, b *testNode) {
	nodes := startNodes(t, Options{NATS: url}, Options{NATS: url})
	return nodes[0], nodes[1]
}

// disbelieve makes n take another node for dead, as if it no longer heard it, though that one runs on.
func (n *testNode) disbelieve(other *testNode) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.nodes.hear(beat{Node: other.id, URL: other.options.URL, Uptime: math.MaxInt64, Gone: true}, time.Now())
}

func (n *testNode) tenure(key string) *tenure {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.tenures[key]
}

func (n *testNode) try(key string, b journal.Batch) error {
	done := make(chan error, 1)
	n.Append(key, b, func(err error) { done <- err })
	return <-done
}

// create hosts a new room, and stores its batches.
func (n *testNode) create(key string, batches ...journal.Batch) {
	n.t.Helper()
	must(n.t, n.Wake(key))
	for _, b := range batches {
		must(n.t, n.try(key, b))
	}
}

// free releases a room, and waits until its lease is given up.
func (n *testNode) free(key string) {
	t := n.tenure(key)
	n.Evict(key)
	<-t.over
}

// expect opens a room that nobody hosts, checks its entries, and frees it.
func (n *testNode) expect(key string, want ...string) {
	n.t.Helper()
	got, err := n.Open(key)
	must(n.t, err)
	if !slices.EqualFunc(got, entries(want...), bytes.Equal) {
		n.t.Fatalf("room %q has %.40q, want %.40q", key, got, want)
	}
	n.free(key)
}

func entries(texts ...string) (list [][]byte) {
	for _, text := range texts {
		list = append(list, []byte(text))
	}
	return list
}

// Nobody wakes the room of a snapshot or a batch, since they are vacant.
func snapshot(texts ...string) journal.Batch {
	return journal.Batch{Entries: entries(texts...), Snapshot: true, Vacant: true}
}
func batch(texts ...string) journal.Batch {
	return journal.Batch{Entries: entries(texts...), Vacant: true}
}
func occupied(texts ...string) journal.Batch {
	return journal.Batch{Entries: entries(texts...), Snapshot: true}
}

func until(t *testing.T, what string, happened func() bool) {
	t.Helper()
	looks, giveUp := time.Tick(10*time.Millisecond), time.After(patience)
	for !happened() {
		select {
		case <-giveUp:
			t.Fatalf("still waiting until %s", what)
		case <-looks:
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
