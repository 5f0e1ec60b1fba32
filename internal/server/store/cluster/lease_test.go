package cluster

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/server/store/pgtest"
)

// A holder whose heartbeats have stopped knows nothing of being deposed, and appends as fast as it can.
func TestADeposedHolderCannotAppend(t *testing.T) {
	t.Parallel()
	a, b := pair(t, database(t))
	a.create("friday", occupied("0"))
	a.create("quiet", occupied("0"))
	a.unaware.Store(true)
	a.beating.Lock()
	resume := sync.OnceFunc(a.beating.Unlock)
	defer resume()

	acknowledged := "0"
	var err error
	until(t, "an append fails", func() bool {
		next := fmt.Sprint(len(acknowledged))
		if err = a.try("friday", further(next)); err == nil {
			acknowledged += " " + next
		}
		return err != nil
	})
	if !errors.Is(err, journal.ErrUnavailable) {
		t.Fatalf("the old holder's append gave %v", err)
	}
	until(t, "the new holder has all that was acknowledged, and no more", b.hosts("friday", acknowledged), b.hosts("quiet", "0"))

	resume()
	until(t, "the old holder has dropped both rooms, and has a lease again", b.knows(2), func() bool { return len(a.rooms()) == 0 && a.Health() == nil })
	must(t, b.try("friday", further("new")))
	a.awaitBeats(settleBeats + 2) // by when it has written its releases
	if url, err := a.Locate("friday", true); url != b.options.URL || err != nil {
		t.Errorf("the old holder sends members to %q, %v", url, err)
	}
}

func TestANodeThatIsCutOffLosesItsRooms(t *testing.T) {
	t.Parallel()
	url := database(t)
	c := newCable(t, url)
	nodes := startNodes(t, Options{Database: c.url}, Options{Database: url})
	a, b := nodes[0], nodes[1]
	a.create("caves/friday", occupied("a"))
	a.Publish("caves/friday", []byte("listing"))
	until(t, "the other node lists the room", b.lists("caves", "listing"))

	c.unplug.Store(true)
	until(t, "the room has moved unasked, and its old listing is gone", b.hosts("caves/friday", "a"), b.lists("caves", ""), b.knows(1))
	until(t, "the node has let its members go", func() bool { return len(a.rooms()) == 0 && a.Health() != nil })

	c.unplug.Store(false)
	until(t, "the node is back, and sends members to the new holder", b.knows(2), func() bool {
		url, err := a.Locate("caves/friday", true)
		return err == nil && url == b.options.URL && a.Health() == nil
	})
}

func TestAnOutageMovesNoRoom(t *testing.T) {
	t.Parallel()
	postgres := pgtest.Start(t)
	url := postgres.URL(t)
	a, b := pair(t, url)
	a.create("playing", occupied("a"))
	a.create("dropped", occupied("a"))
	b.create("other", occupied("b"))

	// One lease is much the older, as it is if the database came back only for a moment.
	a.beating.Lock()
	b.awaitBeats(cutOffBeats + 1)
	postgres.Kill()
	a.beating.Unlock()
	until(t, "both leases have lapsed", func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		return b.lapsed()
	})
	waiting := make(chan error, 1)
	a.Append("playing", further("waited"), func(err error) { waiting <- err })
	a.free("dropped") // as a room is whose append has run out of patience
	postgres.Restart()

	must(t, <-waiting)
	a.awaitBeats(1)
	until(t, "the members of the dropped room are sent back to its node", func() bool {
		url, err := b.Locate("dropped", false)
		if err == nil && url != a.options.URL {
			t.Fatalf("a member was sent to %q", url)
		}
		return err == nil
	})
	must(t, a.Wake("dropped"))
	b.awaitBeats(settleBeats + 2)
	if len(a.rooms()) != 2 || len(b.rooms()) != 1 || a.evictions.Load()+b.evictions.Load() > 0 {
		t.Errorf("after the outage one node has %q, and the other %q", a.rooms(), b.rooms())
	}
}
