package cluster

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/lab/need"
	"github.com/warren/warren/internal/server/store/pgtest"
)

func TestMain(m *testing.M) {
	need.Overlap()
	goleak.VerifyTestMain(m)
}

const (
	// testBeat leaves a lease of 2.5 s, which a busy machine does not outlast.
	testBeat = 250 * time.Millisecond
	// patience bounds every wait. Only a failing test comes near it.
	patience = 45 * time.Second
	// testMemory is each node's budget.
	testMemory = 100
)

// A testNode is a Node with a host that opens what it is told to wake, and notes the rest.
type testNode struct {
	*Node
	t     *testing.T
	close func() error

	used      atomic.Int64 // of its memory
	tooSmall  atomic.Bool  // no room fits in the rest
	unaware   atomic.Bool  // it cannot reach the others
	refusals  atomic.Int64
	retired   atomic.Int64
	evictions atomic.Int64

	hostMu   sync.Mutex
	hosted   map[string]string // the entries that each room was opened with, joined by spaces
	listings map[string]string // by game, likewise
	urls     []string
}

func (n *testNode) Wake(key string) error {
	if n.tooSmall.Load() {
		n.refusals.Add(1)
		return host.NoMemory(key)
	}
	entries, err := n.Open(key)
	if err == nil {
		n.with(func() { n.hosted[key] = joined(entries) })
	}
	return err
}

func (n *testNode) Evict(key string) {
	n.evictions.Add(1)
	n.free(key)
}

func (n *testNode) Retire(key string) {
	n.retired.Add(1)
	n.free(key)
}

func (n *testNode) free(key string) {
	n.with(func() { delete(n.hosted, key) })
	n.Release(key)
}

func (n *testNode) Listed(game string, listings [][]byte) {
	n.with(func() {
		if n.listings[game] = joined(listings); len(listings) == 0 {
			delete(n.listings, game)
		}
	})
}

func (n *testNode) SetNodes(urls []string)         { n.with(func() { n.urls = urls }) }
func (n *testNode) Load() (rooms, connections int) { return len(n.rooms()), 0 }
func (n *testNode) Memory() (used, limit int64)    { return n.used.Load(), testMemory }

func (n *testNode) with(f func()) {
	n.hostMu.Lock()
	defer n.hostMu.Unlock()
	f()
}

func (n *testNode) rooms() (hosted map[string]string) {
	n.with(func() { hosted = maps.Clone(n.hosted) })
	return hosted
}

func (n *testNode) hosts(key, entries string) func() bool {
	return func() bool { got, ok := n.rooms()[key]; return ok && got == entries }
}

// lists asks for a game's lobby.
func (n *testNode) lists(game, want string) func() bool {
	return func() (ok bool) {
		err := n.Consult(game)
		n.with(func() { ok = err == nil && n.listings[game] == want })
		return ok
	}
}

func (n *testNode) knows(nodes int) func() bool {
	return func() (ok bool) {
		n.with(func() { ok = len(n.urls) == nodes })
		return ok
	}
}

// written reports whether the node has nothing left to tell the database of its claims.
func (n *testNode) written() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.unwritten) == 0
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

// awaitBeats waits until the node has had so many heartbeats stored.
func (n *testNode) awaitBeats(beats int) {
	n.t.Helper()
	var last time.Time
	until(n.t, "some beats have passed", func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		if !n.lease.renewed.Equal(last) {
			last, beats = n.lease.renewed, beats-1
		}
		return beats < 0
	})
}

func database(t *testing.T) string { return pgtest.Start(t).URL(t) }

// startNodes starts a node for each set of options, all at once, and waits until they know each other.
func startNodes(t *testing.T, options ...Options) []*testNode {
	t.Helper()
	nodes := make([]*testNode, len(options))
	var byURL sync.Map
	var starting sync.WaitGroup
	for i, o := range options {
		o.URL, o.MaxRooms, o.beat = fmt.Sprint("ws://node-", i), cmp.Or(o.MaxRooms, 1000), testBeat
		o.Logger = slog.New(slog.NewTextHandler(t.Output(), nil)).With("at", i)
		o.Healthy = func(_ context.Context, url string) bool {
			n, ok := byURL.Load(url)
			return ok && !nodes[i].unaware.Load() && n.(*Node).Health() == nil
		}
		starting.Go(func() {
			n, err := Join(o)
			if err != nil {
				t.Error(err)
				return
			}
			nodes[i] = &testNode{Node: n, t: t, close: sync.OnceValue(n.Close), hosted: map[string]string{}, listings: map[string]string{}}
			t.Cleanup(func() { must(t, nodes[i].close()) })
			byURL.Store(o.URL, n)
			n.Attach(nodes[i])
		})
	}
	if starting.Wait(); t.Failed() {
		t.FailNow()
	}
	for _, n := range nodes {
		until(t, "the nodes know each other", n.knows(len(nodes)))
	}
	return nodes
}

func pair(t *testing.T, url string) (a, b *testNode) {
	nodes := startNodes(t, Options{Database: url}, Options{Database: url})
	return nodes[0], nodes[1]
}

func joined(list [][]byte) string { return string(bytes.Join(list, []byte(" "))) }

func occupied(entry string) journal.Batch {
	return journal.Batch{Entries: [][]byte{[]byte(entry)}, Snapshot: true}
}

func vacant(entry string) journal.Batch {
	return journal.Batch{Entries: [][]byte{[]byte(entry)}, Snapshot: true, Vacant: true}
}

func further(entry string) journal.Batch { return journal.Batch{Entries: [][]byte{[]byte(entry)}} }

// A cable carries connections to the database, and can fail.
type cable struct {
	url     string
	cutAt   atomic.Pointer[string] // the next request with this in it arrives, and its answer does not
	delayed atomic.Pointer[delay]
	unplug  atomic.Bool
	copying sync.WaitGroup
}

// A delay is of the next request that has a text in it so many times.
type delay struct {
	text          string
	times         int
	held          atomic.Bool
	arrive, ended chan struct{}
}

// delay breaks a request's connection, and keeps the request until deliver, which returns once the database is done with it.
func (c *cable) delay(t *testing.T, text string, times int) (deliver func()) {
	d := &delay{text: text, times: times, arrive: make(chan struct{}), ended: make(chan struct{})}
	c.delayed.Store(d)
	send := sync.OnceFunc(func() { close(d.arrive) })
	t.Cleanup(send)
	return func() {
		t.Helper()
		until(t, "the request has been sent", d.held.Load)
		send()
		<-d.ended
	}
}

// cancelRequest is the code by which a driver asks, on another connection, that a statement be stopped. A cable loses those.
const cancelRequest = "\x04\xd2\x16\x2e"

func newCable(t *testing.T, database string) *cable {
	u, err := url.Parse(database)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	to := u.Host
	u.Host = listener.Addr().String()
	c := &cable{url: u.String()}
	c.copying.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			c.copying.Go(func() { c.carry(near, to) })
		}
	})
	t.Cleanup(func() { _ = listener.Close(); c.copying.Wait() })
	return c
}

func (c *cable) carry(near net.Conn, to string) {
	defer func() { _ = near.Close() }()
	far, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	defer func() { _ = far.(*net.TCPConn).CloseWrite() }()
	var cut atomic.Bool // at the next answer, so the request has run by then
	var late atomic.Pointer[delay]
	c.copying.Go(func() {
		for buf := make([]byte, 64<<10); ; {
			n, err := far.Read(buf)
			if err != nil || cut.Load() {
				break
			}
			_, _ = near.Write(buf[:n])
		}
		_ = near.Close()
		_, _ = io.Copy(io.Discard, far)
		_ = far.Close()
		if d := late.Load(); d != nil {
			close(d.ended)
		}
	})
	for buf := make([]byte, 64<<10); ; {
		n, err := near.Read(buf)
		if err != nil || c.unplug.Load() || n >= 8 && string(buf[4:8]) == cancelRequest {
			return
		}
		if d := c.delayed.Load(); d != nil && bytes.Count(buf[:n], []byte(d.text)) >= d.times && d.held.CompareAndSwap(false, true) {
			late.Store(d)
			_ = near.Close()
			<-d.arrive
			_, _ = far.Write(buf[:n])
			return
		}
		if text := c.cutAt.Load(); text != nil && bytes.Contains(buf[:n], []byte(*text)) {
			c.cutAt.Store(nil)
			cut.Store(true)
		}
		_, _ = far.Write(buf[:n])
	}
}

func until(t *testing.T, what string, all ...func() bool) {
	t.Helper()
	looks, giveUp := time.Tick(10*time.Millisecond), time.After(patience)
	for slices.ContainsFunc(all, func(happened func() bool) bool { return !happened() }) {
		select {
		case <-giveUp:
			t.Fatalf("still waiting until %s", what)
		case <-looks:
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
