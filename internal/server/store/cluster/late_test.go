package cluster

import (
	"errors"
	"sync"
	"testing"

	"github.com/warren/warren/internal/core/room/journal"
)

// cabledPair starts two nodes, of which the first is on a cable. Both are full, so neither wakes a room unasked.
func cabledPair(t *testing.T) (c *cable, a, b *testNode) {
	url := database(t)
	c = newCable(t, url)
	nodes := startNodes(t, Options{Database: c.url}, Options{Database: url})
	for _, n := range nodes {
		n.used.Store(testMemory)
		n.awaitBeats(1)
	}
	return c, nodes[0], nodes[1]
}

// leave stores a room, and gives it up.
func (n *testNode) leave(key string, b journal.Batch) {
	n.t.Helper()
	n.create(key, b)
	n.free(key)
	until(n.t, "the room has been released", n.written)
}

func wantUnavailable(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, journal.ErrUnavailable) {
		t.Fatalf("a request whose connection failed gave %v", err)
	}
}

func TestAClaimWhoseAnswerIsLostIsNotLeftBehind(t *testing.T) {
	t.Parallel()
	c, a, b := cabledPair(t)
	a.leave("friday", occupied("a"))
	c.cutAt.Store(new("friday"))
	wantUnavailable(t, a.Wake("friday"))
	b.used.Store(0)
	until(t, "the other node has the room", b.hosts("friday", "a"))
}

func TestAClaimThatArrivesAfterItsReleaseTakesNothing(t *testing.T) {
	t.Parallel()
	c, a, b := cabledPair(t)
	for key, batch := range map[string]journal.Batch{"an orphan": occupied("a"), "an empty room": vacant("a")} {
		a.leave(key, batch)
		deliver := c.delay(t, key, 1)
		wantUnavailable(t, a.Wake(key))
		until(t, "the claim has been released", a.written)
		deliver()
		if err := b.Wake(key); err != nil {
			t.Errorf("opening %s on the other node gave %v", key, err)
		}
	}
}

func TestAClaimThatIsStillRunningIsReleasedAfterIt(t *testing.T) {
	t.Parallel()
	_, a, b := cabledPair(t)
	a.leave("friday", occupied("a"))
	tx, err := b.store.SQL().BeginTx(t.Context(), nil)
	must(t, err)
	_, err = tx.ExecContext(t.Context(), `SELECT FROM warren_claims FOR UPDATE`)
	must(t, err)
	waiting := func(statements int) bool {
		found, err := b.exec(`SELECT 'yes' FROM pg_stat_activity WHERE wait_event_type = 'Lock' HAVING count(*) >= $1`, statements)
		return err == nil && found
	}

	wantUnavailable(t, a.Wake("friday"))
	until(t, "the release has been written, or waits too", func() bool { return a.written() || waiting(2) })
	must(t, tx.Rollback())
	until(t, "both have run", a.written, func() bool { return !waiting(1) })
	must(t, b.Wake("friday"))
}

func TestAListingThatArrivesLateReplacesNoNewerOne(t *testing.T) {
	t.Parallel()
	c, a, b := cabledPair(t)
	a.create("caves/friday", occupied("a"))
	deliver := c.delay(t, "stale", 1)
	a.Publish("caves/friday", []byte("stale"))
	until(t, "the first listing is on its way", c.delayed.Load().held.Load)
	a.Publish("caves/friday", []byte("fresh"))
	until(t, "the second has been written", a.written)
	if deliver(); !b.lists("caves", "fresh")() {
		t.Error("the lobby does not have the newer listing")
	}
}

func TestAnEnrolmentThatArrivesLateHidesNoDeath(t *testing.T) {
	t.Parallel()
	c, a, b := cabledPair(t)
	deliver := c.delay(t, a.options.URL, 1)
	_, err := b.exec(bury, a.id, nil)
	must(t, err)
	until(t, "the node has enrolled at the second try", c.delayed.Load().held.Load, func() bool { return a.Health() == nil })
	a.create("friday", occupied("a"))

	a.beating.Lock()
	resume := sync.OnceFunc(a.beating.Unlock)
	defer resume()
	_, err = b.exec(bury, a.id, nil)
	must(t, err)
	deliver()
	a.mu.Lock()
	floor, enrolment := a.floor, a.enrolment
	a.mu.Unlock()
	_, err = a.exec(raise, a.id, floor, enrolment) // as its next listing would
	must(t, err)
	resume()
	if a.awaitBeats(2); len(a.rooms()) > 0 {
		t.Fatal("the node hosts a room whose claim it has lost")
	}
	must(t, a.Wake("friday"))
}

func TestAFenceOrADeletionThatArrivesLateLeavesTheNextHostAlone(t *testing.T) {
	t.Parallel()
	c, a, b := cabledPair(t)
	for key, request := range map[string]struct {
		send   func(key string) error
		tables int // that it writes to, each by the room's ID
	}{"fenced": {a.Wake, 1}, "deleted": {a.Delete, 3}} {
		a.leave(key, vacant("a"))
		id, err := b.column(`SELECT int8send(id) FROM warren_rooms WHERE name = $1`, []byte(key))
		must(t, err)
		deliver := c.delay(t, string(id[0]), request.tables)
		wantUnavailable(t, request.send(key))
		until(t, "the claim has been released", a.written)
		b.create(key, occupied("b"))
		deliver()
		if err := b.try(key, further("more")); err != nil {
			t.Error(err)
		}
	}
}
