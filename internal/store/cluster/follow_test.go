package cluster

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"testing"

	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/store/natstest"
)

func TestPeekingWritesNothing(t *testing.T) {
	t.Parallel()
	n := startNodes(t, Options{NATS: lone(t)})[0]
	n.create("g/empty", journal.Batch{Entries: [][]byte{{1}}, Snapshot: true, Vacant: true})
	n.free("g/empty")
	n.create("g/held", occupied("a"))
	for key, want := range map[string]journal.Standing{"g/none": journal.Absent, "g/empty": journal.Vacant, "g/held": journal.Unsure} {
		until(t, "the standing of "+key, func() bool { return n.Peek(key) == want })
	}
	if c, err := n.readClaim(t.Context(), placeOf("g/none")); err != nil || c.sequence != 0 {
		t.Errorf("the absent room has a claim of sequence %d, %v", c.sequence, err)
	}
}

func TestADirectoryThatWasReplacedIsReadAfresh(t *testing.T) {
	t.Parallel()
	url := lone(t)
	a := startNodes(t, Options{NATS: url})[0]
	fill(t, a.Store, 300)
	until(t, "the old directory has been read", func() bool { return a.readUpTo() > 300 })
	must(t, a.directory.js.DeleteStream(t.Context(), a.directory.name))

	b, err := Join(Options{NATS: url, URL: "ws://b", MaxRooms: 1, beat: testBeat})
	must(t, err)
	defer b.Close()
	_, err = b.Open("g/new")
	must(t, err)
	b.Publish("g/new", []byte("listed"))
	until(t, "the first node lists the second's room", func() bool { return a.lists(map[string]string{"g/new": "listed"}) })
}

// fill stores the claims of so many empty rooms.
func fill(t testing.TB, s *Store, rooms int) {
	for i := range rooms {
		key := fmt.Sprint("game/", i)
		data, err := json.Marshal(claim{Key: []byte(key), Batches: 5})
		if err == nil {
			_, err = s.directory.js.PublishAsync(placeOf(key).claim, data)
		}
		if err != nil {
			t.Fatal(err)
		}
		if i%2000 == 0 || i == rooms-1 {
			<-s.directory.js.PublishAsyncComplete()
		}
	}
}

func BenchmarkStartAmongStoredRooms(b *testing.B) {
	o := Options{NATS: natstest.New(b, "jetstream { store_dir: $DIR }\n").Start().URL(), URL: "ws://a", Logger: slog.New(slog.DiscardHandler)}
	start := func() *Store {
		s, err := Join(o)
		if err != nil {
			b.Fatal(err)
		}
		return s
	}
	first := start()
	fill(b, first, 500_000)
	first.Close()
	for b.Loop() {
		start().Close()
	}
}
