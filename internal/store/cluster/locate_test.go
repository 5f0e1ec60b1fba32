package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/warren/warren/internal/journal"
)

func TestNewRoomsGoWhereThereIsCapacity(t *testing.T) {
	t.Parallel()
	url := lone(t)
	nodes := startNodes(t, Options{NATS: url}, Options{NATS: url}, Options{NATS: url}, Options{NATS: url, MaxRooms: 1}, Options{NATS: url})
	entry, full, draining := nodes[0], nodes[3], nodes[4]
	full.create("its one room", occupied("a"))
	draining.Drain(t.Context())
	until(t, "the news has spread", func() bool {
		entry.mu.Lock()
		defer entry.mu.Unlock()
		return !entry.nodes.find(full.id).hasSpace() && entry.nodes.find(draining.id).Unready
	})

	// No heartbeat shows any of these, since nobody goes on to create them.
	const rooms = 60
	sent := map[string]int{}
	for i := range rooms {
		url, err := entry.choose(fmt.Sprint(i), claim{}, false)
		must(t, err)
		sent[cmp.Or(url, entry.options.URL)]++
	}
	for _, n := range nodes[:3] {
		if len(sent) != 3 || sent[n.options.URL] < rooms/6 {
			t.Fatalf("the rooms went to %v, want the first three nodes to share them", sent)
		}
	}
	for _, n := range []*testNode{full, draining} {
		if url, err := n.Locate("new", true); err != nil || url == "" || url == full.options.URL || url == draining.options.URL {
			t.Errorf("a node that takes no rooms answered %q, %v", url, err)
		}
	}
	if url, err := entry.Locate("new", true); url != "" || err != nil {
		t.Errorf("a member who had been redirected was sent on to %q, %v", url, err)
	}
	if url, err := entry.Locate("its one room", false); url != full.options.URL || err != nil {
		t.Errorf("a member was sent to %q, %v, and not to the holder", url, err)
	}
	if err := draining.Wake("new"); !errors.Is(err, journal.ErrUnavailable) {
		t.Errorf("opening a room on a draining node gave %v", err)
	}
}

func TestRoomsLeaveADrainingNode(t *testing.T) {
	t.Parallel()
	a, b := pair(t, lone(t))
	for i := range 20 {
		game := fmt.Sprint("game ", i)
		until(t, "both name one matchmaker", func() bool { return (a.Matchmaker(game) == "") != (b.Matchmaker(game) == "") })
	}
	a.create("occupied", occupied("a"))
	a.create("vacant", snapshot("a"))
	a.Publish("occupied", []byte("listing"))
	until(t, "the room is listed", func() bool { return b.lists(map[string]string{"occupied": "listing"}) })

	hurried, cancel := context.WithCancel(t.Context())
	cancel()
	a.Drain(hurried)
	until(t, "nobody is sent straight to the draining holder", func() bool { _, known := b.guess("vacant", false); return !known })
	until(t, "a joiner is sent to a room that has yet to move", func() bool { url, _ := b.Locate("vacant", false); return url == a.options.URL })
	a.Release("occupied")
	a.Release("vacant")
	until(t, "a member who waits may open the room here", func() bool {
		url, err := b.Locate("vacant", true)
		if url != "" {
			t.Fatalf("a member was sent to %s", url)
		}
		return err == nil
	})
	a.Close()
	until(t, "the occupied room is woken", func() bool { return len(b.rooms()) > 0 && b.lists(nil) })
	if got := b.rooms(); len(got) != 1 || got[0] != "occupied" || b.Matchmaker("game 0") != "" {
		t.Fatalf("the last node has %q, and names the matchmaker %q", got, b.Matchmaker("game 0"))
	}
}

func TestADrainingNodeMovesAFewRoomsAtATime(t *testing.T) {
	t.Parallel()
	a, b := pair(t, lone(t))
	var keys []string
	for i := range maxMoving + 5 {
		keys = append(keys, fmt.Sprint(i))
	}
	inParallel(maxWakers, keys, func(key string) { a.create(key, occupied("a")) })
	gate, drained := make(chan struct{}), make(chan struct{})
	a.gate = gate
	go func() { a.Drain(t.Context()); close(drained) }()

	until(t, "the first rooms are on their way", func() bool { return a.retired.Load() >= maxMoving })
	for _, key := range keys {
		must(t, a.try(key, occupied("b")))
	}
	if n := a.retired.Load(); n != maxMoving {
		t.Errorf("%d rooms were stopped before any had moved, want %d", n, maxMoving)
	}
	close(gate)
	<-drained
	until(t, "the other node has them all", func() bool { return len(b.rooms()) == len(keys) })

	if b.Drain(t.Context()); b.retired.Load() > 0 {
		t.Error("the last node waited for another to take its rooms")
	}
}

func TestARoomIsMovingUntilItsNewHolderHasLoadedIt(t *testing.T) {
	t.Parallel()
	a, b := pair(t, lone(t))
	a.create("friday", occupied("a"))
	for range maxReaders {
		b.readers <- struct{}{} // so that it takes the claim, and cannot read the journal
	}
	began := time.Now()
	if a.Drain(t.Context()); time.Since(began) < moveBeats*testBeat {
		t.Error("the draining node went on before the room was loaded, or its patience was over")
	}
	for range maxReaders {
		<-b.readers
	}
	until(t, "the other node has the room", func() bool { return len(b.rooms()) == 1 })
}

func TestSilenceIsCountedInRenewals(t *testing.T) {
	ns, start := newNodes("self", time.Second), time.Now()
	ns.hear(beat{Node: "other", URL: "ws://other", Uptime: 2}, start)
	ns.hear(beat{Node: "other", URL: "ws://other", Uptime: 1, Unready: true}, start)
	other := ns.find("other")
	if !ns.ready(other, start) {
		t.Fatal("a beat that came late replaced a newer one")
	}
	if ns.ready(other, start.Add(time.Hour)) || ns.silent(other) {
		t.Fatal("after an hour without renewals of its own, a node must neither trust another nor take it for dead")
	}
	if ns.renewals += leaseBeats; !ns.silent(other) || ns.silent(ns.find("a stranger in a claim")) {
		t.Fatal("each node has a lease's time, from when it was last or first heard of")
	}
}
