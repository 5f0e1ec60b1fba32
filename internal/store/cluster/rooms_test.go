package cluster

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/store/natstest"
	"github.com/warren/warren/internal/store/page"
	"github.com/warren/warren/internal/store/record"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func (n *testNode) records(key string) (list []page.Message) {
	at := placeOf(key)
	must(n.t, n.streams[at.stream].read(n.t.Context(), at.records, 0, func(m page.Message) { list = append(list, m) }))
	return list
}

func TestLookingAtARoomDoesNotGrowIt(t *testing.T) {
	t.Parallel()
	n := startNodes(t, Options{NATS: lone(t)})[0]
	n.create("friday", snapshot("one"), batch("two"))
	n.free("friday")
	kept := func() time.Time {
		c, err := n.readClaim(t.Context(), placeOf("friday"))
		must(t, err)
		return c.keptSince()
	}
	since := kept()
	for range maxBlank + 2 {
		n.expect("friday", "one", "two")
	}
	until(t, "a snapshot has replaced the fences", func() bool { return len(n.records("friday")) == 2 })
	if now := kept(); !now.Equal(since) {
		t.Errorf("the room's time to be kept runs from %v, want %v", now, since)
	}
}

func TestARoomPassesBetweenNodes(t *testing.T) {
	t.Parallel()
	a, b := pair(t, lone(t))
	const key = "caves/fri day.>*\n\xff"
	large := strings.Repeat("x", 3*record.ChunkSize)
	a.create(key, snapshot("one"), batch("two", large))

	for _, err := range []error{b.Wake(key), b.Delete(key)} {
		if elsewhere, ok := errors.AsType[*journal.Elsewhere](err); !ok || elsewhere.URL != a.options.URL {
			t.Fatalf("another node's room gave %v, want its holder's URL", err)
		}
	}
	if a.Wake(key) == nil || a.Delete(key) == nil {
		t.Fatal("an open room was opened again, or deleted")
	}
	a.free(key)
	b.expect(key, "one", "two", large)
	until(t, "the size shows the room", func() bool { a.measure(); return a.Size() > int64(len(large)) })

	a.create(key, snapshot("three"))
	until(t, "the snapshot has replaced the rest", func() bool { return len(a.records(key)) == 1 })
	a.free(key)
	b.expect(key, "three")

	must(t, b.Delete(key))
	if err := b.Delete(key); !errors.Is(err, journal.ErrNoRoom) {
		t.Fatalf("deleting it again gave %v", err)
	}
	a.expect(key)
	if c, err := a.readClaim(t.Context(), placeOf(key)); err != nil || c.exists() || len(a.records(key)) > 0 {
		t.Fatalf("a room that was deleted, and then looked for, left %+v, %v and %d records", c, err, len(a.records(key)))
	}
	b.create(key, snapshot("anew"))
	b.free(key)
	a.expect(key, "anew")
}

func TestMissingRecordsAreDamage(t *testing.T) {
	t.Parallel()
	n := startNodes(t, Options{NATS: lone(t), Keep: time.Hour})[0]
	// Record 0 is the fence.
	for key, lost := range map[string][]int{"snapshot": {1}, "middle": {2}, "end": {3}, "all": {0, 1, 2, 3}, "garbled": nil} {
		n.create(key, snapshot("a"), batch("b"), batch("c"))
		n.free(key)
		records, st := n.records(key), n.streams[placeOf(key).stream]
		for _, i := range lost {
			must(t, st.api.DeleteMsg(t.Context(), records[i].Sequence))
		}
		if lost == nil {
			_, err := st.js.Publish(t.Context(), placeOf(key).records, []byte("not a record"))
			must(t, err)
		}
		left := len(n.records(key))
		for range 2 {
			if _, err := n.Open(key); !errors.Is(err, journal.ErrDamaged) || !strings.Contains(err.Error(), key) {
				t.Fatalf("room %q gave %v, want damage by name", key, err)
			}
		}
		until(t, "the lease is given up", func() bool { return n.tenure(key) == nil })
		c, err := n.readClaim(t.Context(), placeOf(key))
		if err != nil || c.expired(c.stored.Add(2*time.Hour), time.Hour) || len(n.records(key)) != left {
			t.Fatalf("damaged room %q was written to, or would expire: %+v, %v", key, c, err)
		}
		must(t, n.Delete(key))
		n.expect(key)
	}
}

func TestWorkCutShortIsSettledByTheNextHolder(t *testing.T) {
	t.Parallel()
	n := startNodes(t, Options{NATS: lone(t)})[0]

	n.create("torn", snapshot("a"))
	torn := n.tenure("torn")
	for data := range (record.Record{Life: torn.life, Number: torn.number + 1}).Split(entries(strings.Repeat("x", record.ChunkSize))) {
		_, err := torn.records.write(t.Context(), torn.place.records, torn.last, withTerm(torn.term, data))
		must(t, err)
		break
	}
	n.free("torn")
	n.expect("torn", "a")

	for key, claimed := range map[string]string{"half erased": `{"key":"aGFsZiBlcmFzZWQ=","erasing":true}`, "garbled": "{"} {
		n.create(key, snapshot("a"))
		n.free(key)
		_, err := n.directory.js.Publish(t.Context(), placeOf(key).claim, []byte(claimed))
		must(t, err)
	}
	n.expect("half erased")
	n.expect("garbled", "a")
}

func TestOnlyEmptyRoomsExpire(t *testing.T) {
	t.Parallel()
	n := startNodes(t, Options{NATS: lone(t), Keep: testBeat})[0]
	n.create("open", snapshot("a"))
	n.create("occupied", occupied("a"))
	n.free("occupied")
	for _, key := range []string{"asked for", "swept"} {
		n.create(key, snapshot("a"))
		n.free(key)
	}
	until(t, "two rooms are due", func() bool { return len(n.dueRooms()) == 2 })
	n.expect("asked for")
	inParallel(maxWakers, append(n.dueRooms(), "open", "occupied"), n.expire)
	if len(n.records("swept")) > 0 || len(n.records("open")) == 0 || len(n.records("occupied")) == 0 {
		t.Fatal("the sweep took the wrong rooms")
	}
}

func TestLookingAtARoomDoesNotProlongIt(t *testing.T) {
	t.Parallel()
	n := startNodes(t, Options{NATS: lone(t)})[0]
	since := func() time.Time {
		c, err := n.readClaim(t.Context(), placeOf("friday"))
		must(t, err)
		return c.keptSince()
	}
	n.create("friday", snapshot("a"))
	n.free("friday")
	left := since()
	if n.expect("friday", "a"); !since().Equal(left) {
		t.Fatalf("it was kept since %v, and after a look since %v", left, since())
	}
	n.create("friday", batch("b"))
	if n.free("friday"); !since().After(left) {
		t.Fatal("play did not prolong it")
	}

	left = since()
	n.create("friday", batch("c"))
	n.end(n.tenure("friday")) // as if its holder had died
	until(t, "its claim is found astray, and the room woken", func() bool { _, open := n.guess("friday", true); return open })
	if n.free("friday"); !since().After(left) {
		t.Fatal("play that ended in a crash did not prolong it")
	}
}

// BenchmarkAppend has one node append to many rooms at once, on three NATS servers that sync every write.
func BenchmarkAppend(b *testing.B) {
	s, err := Join(Options{NATS: natstest.NewCluster(b).URLs(), URL: "ws://node"})
	must(b, err)
	defer s.Close()
	for _, rooms := range []int{1, 256} {
		b.Run(fmt.Sprint(rooms, " rooms"), func(b *testing.B) {
			n := &testNode{Store: s, t: b, hosted: map[string][][]byte{}}
			for i := range rooms {
				n.create(fmt.Sprint(i), snapshot("a"))
			}
			var appended atomic.Int64
			var appending sync.WaitGroup
			b.ResetTimer()
			for _, key := range n.rooms() {
				appending.Go(func() {
					for appended.Add(1) <= int64(b.N) {
						if err := n.try(key, batch(strings.Repeat("x", 200))); err != nil {
							b.Error(err)
						}
					}
				})
			}
			appending.Wait()
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "batches/s")
			inParallel(maxWakers, n.rooms(), n.free)
		})
	}
}

func TestAFullNATSIsNamed(t *testing.T) {
	t.Parallel()
	n := startNodes(t, Options{NATS: natstest.New(t, "jetstream { store_dir: $DIR, max_file_store: 1MB }").Start().URL()})[0]
	n.create("friday", snapshot("a"))
	if err := n.try("friday", batch(strings.Repeat("x", 4<<20))); !errors.Is(err, journal.ErrFull) {
		t.Fatalf("got %v, want a full disk", err)
	}
}

func TestRoomsAtRestCostNothing(t *testing.T) {
	t.Parallel()
	n := startNodes(t, Options{NATS: lone(t)})[0]
	for i := range 50 {
		n.create(fmt.Sprint(i), occupied("a"))
	}
	written := func() (messages, beats uint64) {
		for _, st := range append(n.streams[:], n.directory) {
			found, err := st.js.Stream(t.Context(), st.name)
			must(t, err)
			messages += found.CachedInfo().State.LastSeq
		}
		return messages, uint64(n.uptime() / testBeat)
	}
	_, began := written()
	before, _ := written()
	var after, ended uint64
	until(t, "some beats have passed", func() bool { after, ended = written(); return ended >= began+3 })
	if after-before > ended-began+3 {
		t.Fatalf("%d messages were stored in %d beats", after-before, ended-began)
	}
}
