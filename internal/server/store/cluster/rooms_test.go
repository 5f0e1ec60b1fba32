package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/server/store/db"
)

func TestARoomPassesBetweenNodes(t *testing.T) {
	t.Parallel()
	a, b := pair(t, database(t))
	const key = "caves/fri'day\x00\n\xff"
	unclaimed := func() bool { return !b.claimed(key) }
	must(t, a.Wake(key))
	if standing := b.Peek(key); standing != journal.Unsure {
		t.Errorf("a room that is being created has standing %d", standing)
	}
	must(t, a.try(key, vacant("one")))
	for _, err := range []error{b.Wake(key), b.Delete(key)} {
		if elsewhere, ok := errors.AsType[*journal.Elsewhere](err); !ok || elsewhere.URL != a.options.URL {
			t.Fatalf("another node's room gave %v, want its holder's URL", err)
		}
	}
	if a.Wake(key) == nil || a.Delete(key) == nil {
		t.Fatal("an open room was opened again, or deleted")
	}
	for range 20 { // a release that is written late must not undo the next claim
		a.free(key)
		must(t, a.Wake(key))
	}
	if a.awaitBeats(2); unclaimed() {
		t.Fatal("an open room has no claim")
	}
	a.free(key)
	until(t, "the empty room has no claim", unclaimed)
	must(t, b.Wake(key))
	until(t, "the other node has it", b.hosts(key, "one"))
	b.free(key)

	must(t, b.Delete(key))
	if err := b.Delete(key); !errors.Is(err, journal.ErrNoRoom) {
		t.Fatalf("deleting it again gave %v", err)
	}
	until(t, "nothing is left of it", func() bool { return a.Peek(key) == journal.Absent }, func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		return len(b.held)+len(b.unwritten) == 0
	})
}

func TestNewRoomsGoWhereThereIsCapacity(t *testing.T) {
	t.Parallel()
	o := Options{Database: database(t)}
	nodes := startNodes(t, o, o, o, Options{Database: o.Database, MaxRooms: 1}, o, o)
	entry, full, short, draining := nodes[0], nodes[3], nodes[4], nodes[5]
	full.create("its one room", occupied("a"))
	short.used.Store(testMemory * 4 / 5)
	draining.Drain(t.Context())
	for _, n := range []*testNode{full, short, entry, full, short, draining} {
		n.beat()
	}

	// No heartbeat shows any of these, since nobody goes on to create them.
	const rooms = 60
	sent := map[string]int{}
	for i := range rooms {
		url, err := entry.Locate(fmt.Sprint(i), false)
		must(t, err)
		sent[cmp.Or(url, entry.options.URL)]++
	}
	for _, n := range nodes[:3] {
		if len(sent) != 3 || sent[n.options.URL] < rooms/6 {
			t.Fatalf("the rooms went to %v, want the first three nodes to share them", sent)
		}
	}
	for _, n := range nodes[3:] {
		if url, err := n.Locate("new", true); err != nil || sent[url] == 0 {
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

func TestAnOrphanGoesToANodeWithMemoryForIt(t *testing.T) {
	t.Parallel()
	a, b := pair(t, database(t))
	a.create("friday", occupied("a"))
	a.tooSmall.Store(true)
	b.used.Store(testMemory)
	b.awaitBeats(1)
	a.free("friday")
	until(t, "the small node has tried", func() bool { return a.refusals.Load() > 0 })
	b.used.Store(0)
	until(t, "the other has the room", b.hosts("friday", "a"))
}

func TestImportedRoomsAreWokenIfOccupied(t *testing.T) {
	t.Parallel()
	url := database(t)
	store, err := db.Open(url, db.Options{})
	must(t, err)
	for key, b := range map[string]journal.Batch{"occupied": occupied("a"), "vacant": vacant("a")} {
		_, err := store.Open(key)
		must(t, err)
		store.Append(key, b, func(err error) {
			if err != nil {
				t.Error(err)
			}
		})
	}
	must(t, store.Close())
	n := startNodes(t, Options{Database: url})[0]
	if until(t, "the occupied room is hosted", n.hosts("occupied", "a")); n.claimed("vacant") {
		t.Error("the vacant room is claimed too")
	}
}

func TestTheLobbyIsReadOnlyWhileItIsAskedFor(t *testing.T) {
	t.Parallel()
	a, b := pair(t, database(t))
	for i := range 20 {
		game := fmt.Sprint("game ", i)
		until(t, "both name one matchmaker", func() bool { return (a.Matchmaker(game) == "") != (b.Matchmaker(game) == "") })
	}
	for _, key := range []string{"caves/one", "caves/two", "caves/unlisted", "mines/three"} {
		a.create(key, occupied("a"))
	}
	a.Publish("mines/three", []byte("3"))
	a.Publish("caves/one", []byte("stale"))
	a.Publish("caves/one", []byte("1"))
	a.Publish("caves/two", []byte("2"))
	until(t, "the other node lists the game's rooms", b.lists("caves", "1 2"), a.lists("caves", ""))
	a.Publish("caves/one", nil)
	until(t, "one has been withdrawn", b.lists("caves", "2"))
	until(t, "nothing is kept of any game", func() (ok bool) {
		b.with(func() { ok = len(b.listings) == 0 })
		b.mu.Lock()
		defer b.mu.Unlock()
		return ok && len(b.lobbies) == 0
	})
}

func TestRoomsLeaveADrainingNodeAFewAtATime(t *testing.T) {
	t.Parallel()
	a, b := pair(t, database(t))
	const rooms = maxMoving + 5
	for i := range rooms {
		a.create(fmt.Sprint(i), occupied("a"))
	}

	// The heir stays willing, and claims nothing.
	b.tooSmall.Store(true)
	ctx, cancel := context.WithTimeout(t.Context(), moveBeats*testBeat)
	defer cancel()
	if a.Drain(ctx); a.retired.Load() > maxMoving {
		t.Fatalf("%d rooms were stopped before any had moved", a.retired.Load())
	}
	for key := range a.rooms() {
		must(t, a.try(key, occupied("a")))
		until(t, "a joiner is sent to a room that has yet to move", func() bool { url, _ := b.Locate(key, false); return url == a.options.URL })
	}

	b.tooSmall.Store(false)
	// Each Drain adds a heartbeat, and ten in a row would make the heir seem dead.
	until(t, "it has let them all go", func() bool { a.awaitBeats(1); a.Drain(t.Context()); return len(a.rooms()) == 0 })
	until(t, "the other node has them all", func() bool { return len(b.rooms()) == rooms })
	must(t, a.close())
	if b.Drain(t.Context()); b.retired.Load() > 0 {
		t.Error("the last node waited for another to take its rooms")
	}
}

func TestASaveIsTakenOverFromARoomOnAnotherNode(t *testing.T) {
	t.Parallel()
	a, b := pair(t, database(t))
	swap := func(from int64, data string) journal.Swap {
		return journal.Swap{Record: journal.Record{Key: "save/caves/ada", Stamp: from + 1, Data: []byte(data)}, From: from}
	}
	played, late := occupied("one"), further("two")
	played.Swaps, late.Swaps = []journal.Swap{swap(1, "played")}, []journal.Swap{swap(2, "late")}
	must(t, a.Wake("caves/friday"))
	must(t, a.Swap(swap(0, "leased")))
	must(t, a.try("caves/friday", played))
	must(t, b.Swap(swap(2, "taken")))
	if err := a.try("caves/friday", late); !errors.Is(err, journal.ErrChanged) || !errors.Is(err, journal.ErrUnavailable) {
		t.Errorf("the earlier room's batch gave %v", err)
	}
	if r, err := a.ReadRecord("save/caves/ada"); err != nil || string(r.Data) != "taken" {
		t.Errorf("the save is %q, with error %v", r.Data, err)
	}
	a.free("caves/friday")
	until(t, "the room is hosted again, without that batch", func() bool { return a.hosts("caves/friday", "one")() || b.hosts("caves/friday", "one")() })
}
