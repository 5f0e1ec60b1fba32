package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/store/page"
	"github.com/warren/warren/internal/store/record"
)

// patience bounds every wait. Only a failing test comes near it.
const patience = 45 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A clock moves only when it is told to.
type clock struct{ passed atomic.Int64 }

func (c *clock) now() time.Time       { return time.Unix(1_800_000_000, c.passed.Load()) }
func (c *clock) pass(d time.Duration) { c.passed.Add(int64(d)) }

func open(t testing.TB, dir string, o Options) *Store {
	t.Helper()
	s, err := Open(dir, o)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() }) // a test that cares has closed it
	return s
}

func appendTo(s *Store, room string, b journal.Batch) error {
	done := make(chan error, 1)
	s.Append(room, b, func(err error) { done <- err })
	return <-done
}

func snapshot(entries ...[]byte) journal.Batch {
	return journal.Batch{Entries: entries, Snapshot: true}
}
func batch(entries ...[]byte) journal.Batch { return journal.Batch{Entries: entries} }

func vacant(b journal.Batch) journal.Batch {
	b.Vacant = true
	return b
}

func noise(seed uint64, size int) []byte {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte(order.AppendUint64(make([]byte, 24), seed))).Read(b)
	return b
}

// A model holds what each room's journal should be.
type model map[string][][]byte

// visit opens a room, appends to it and releases it.
func (m model) visit(t testing.TB, s *Store, room string, batches ...journal.Batch) {
	t.Helper()
	got, err := s.Open(room)
	must(t, err)
	defer s.Release(room)
	if !same(got, m[room]) {
		t.Fatalf("room %q has %d entries that are not the %d acknowledged", room, len(got), len(m[room]))
	}
	for _, b := range batches {
		must(t, appendTo(s, room, b))
		if b.Snapshot {
			m[room] = nil
		}
		m[room] = slices.Concat(m[room], b.Entries)
	}
}

func (m model) check(t testing.TB, s *Store) {
	t.Helper()
	if damaged := s.Damaged(); len(damaged) > 0 || s.ListDamaged() {
		t.Fatalf("damage is reported: %v, to the list: %v", damaged, s.ListDamaged())
	}
	for room := range m {
		m.visit(t, s, room)
	}
}

func same(a, b [][]byte) bool { return slices.EqualFunc(a, b, bytes.Equal) }

// files returns the size of each file under dir, by its path from there.
func files(t testing.TB, dir string) map[string]int64 {
	t.Helper()
	sizes := map[string]int64{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		if info, err := d.Info(); err == nil { // or else NATS has just removed it
			sizes[path] = info.Size()
		}
		return nil
	}))
	return sizes
}

func TestJournalsOutliveTheStore(t *testing.T) {
	t.Parallel()
	dir, want := filepath.Join(t.TempDir(), "not", "there yet"), model{}
	var log bytes.Buffer
	options := Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}
	s := open(t, dir, options)
	names := []string{"friday", "Friday", "", "a.b", "*", ">", "a b\r\nPUB x 0", "../../up", "\xff\x00", "金曜日", strings.Repeat("n", maxName)}
	for i, name := range names {
		want.visit(t, s, name, snapshot([]byte("old")), batch([]byte("older")), snapshot(noise(uint64(i), 40), []byte{0}), batch(), batch([]byte(name+"!")))
	}
	for size := record.ChunkSize - 4; size <= record.ChunkSize-2; size++ { // with its length, a byte either side of a chunk
		want.visit(t, s, "friday", batch(noise(1, size)))
	}
	want.visit(t, s, "large", snapshot(noise(2, 5<<20), noise(3, 1<<20)), batch(noise(4, 4<<20)))
	want.check(t, s)
	must(t, s.Close())

	s = open(t, dir, options)
	want.check(t, s)
	want.visit(t, s, "never stored")
	if got := len(s.Rooms()); got != len(names)+1 {
		t.Errorf("%d rooms are listed, want %d", got, len(names)+1)
	}
	must(t, s.Close())
	if log.Len() > 0 {
		t.Errorf("a healthy store logged:\n%s", &log)
	}
}

func TestManyRoomsAppendAtOnce(t *testing.T) {
	t.Parallel()
	dir, rooms := t.TempDir(), make([]model, 2*maxWriters)
	s := open(t, dir, Options{})
	var all sync.WaitGroup
	for i := range rooms {
		rooms[i] = model{}
		all.Go(func() {
			rooms[i].visit(t, s, fmt.Sprint("room ", i), snapshot(noise(uint64(i), 9)), batch([]byte("a")), snapshot(noise(uint64(i), 7)), batch([]byte("b")))
		})
	}
	all.Wait()
	must(t, s.Close())
	s = open(t, dir, Options{})
	for _, want := range rooms {
		want.check(t, s)
	}
}

func TestALongJournalIsReadInPages(t *testing.T) {
	t.Parallel()
	s, want := open(t, t.TempDir(), Options{}), model{}
	batches := []journal.Batch{snapshot([]byte("start"))}
	for i := range page.MaxMessages + 1 {
		batches = append(batches, batch(noise(uint64(i), 8)))
	}
	want.visit(t, s, "friday", batches...)
	want.check(t, s)
}

func TestMisuseIsRefused(t *testing.T) {
	t.Parallel()
	s := open(t, t.TempDir(), Options{})
	refused := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
	refused(appendTo(s, "friday", snapshot([]byte("x"))), "not open")
	_, err := s.Open(strings.Repeat("n", maxName+1))
	refused(err, "the limit is")
	_, err = s.Open("friday")
	must(t, err)
	_, err = s.Open("friday")
	refused(err, "already open")
	refused(appendTo(s, "friday", batch([]byte("x"))), "begin with a snapshot")
	refused(appendTo(s, "friday", snapshot([]byte("x"))), "an earlier append failed")
	must(t, s.Close())
	refused(appendTo(s, "friday", snapshot([]byte("x"))), "closed")
}

func TestCloseWaitsForAnAppend(t *testing.T) {
	t.Parallel()
	dir, outcome := t.TempDir(), errors.New("done was not called")
	s := open(t, dir, Options{})
	_, err := s.Open("friday")
	must(t, err)
	s.Append("friday", snapshot(noise(1, 2<<20)), func(err error) { outcome = err })
	must(t, s.Close())
	must(t, outcome)
	model{"friday": {noise(1, 2<<20)}}.check(t, open(t, dir, Options{}))
}

func TestAStaleWriterCannotAppend(t *testing.T) {
	t.Parallel()
	s, want := open(t, t.TempDir(), Options{}), model{}
	want.visit(t, s, "friday", snapshot([]byte("start")))
	_, err := s.Open("friday")
	must(t, err)

	r := s.rooms["friday"]
	for data := range (record.Record{Life: r.life, Number: 2, Room: r.Name}).Split([][]byte{[]byte("a rival's")}) {
		_, err = s.engine.current.publish(r.place, r.last, data)
		must(t, err)
	}
	if err := appendTo(s, "friday", batch([]byte("stale"))); err == nil {
		t.Fatal("an append went through behind another writer's")
	}
	s.Release("friday")
	model{"friday": {[]byte("start"), []byte("a rival's")}}.check(t, s)
}

func TestASecondStoreIsLockedOut(t *testing.T) {
	t.Parallel()
	dir, want := t.TempDir(), model{}
	s := open(t, dir, Options{})
	for range 2 { // the first refusal must not undo the lock
		if _, err := Open(dir, Options{}); !errors.Is(err, ErrLocked) || !strings.Contains(err.Error(), fmt.Sprintf("%q", dir)) {
			t.Fatalf("a second store got %v, want ErrLocked and the directory", err)
		}
	}
	want.visit(t, s, "friday", snapshot([]byte("x")))
	must(t, s.Close())
	want.check(t, open(t, dir, Options{}))
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	head := slot{kind: kindHead, version: 1, life: Format + 1, number: 9}.appendTo(nil)
	must(t, os.WriteFile(filepath.Join(dir, witnessNames[1]), head, fileMode))
	if _, err := Open(dir, Options{}); !errors.Is(err, ErrNewer) || !strings.Contains(err.Error(), "format is 2") {
		t.Fatalf("got %v, want ErrNewer and the format", err)
	}
	after, err := os.ReadFile(filepath.Join(dir, witnessNames[1]))
	if left := files(t, dir); err != nil || !bytes.Equal(after, head) || len(left) != 2 {
		t.Fatalf("the directory holds %v (%v); want only a lock added", left, err)
	}
}

func TestAFileIsNoDirectory(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "notes.txt")
	must(t, os.WriteFile(file, []byte("mine"), fileMode))
	if _, err := Open(file, Options{}); err == nil || !strings.Contains(err.Error(), "notes.txt") {
		t.Fatalf("got %v, want an error that names the file", err)
	}
}

// BenchmarkAppend syncs batches of 100 bytes, with a snapshot after each thousand.
func BenchmarkAppend(b *testing.B) {
	for _, rooms := range []int{1, 100} {
		b.Run(fmt.Sprint("rooms=", rooms), func(b *testing.B) {
			s, entry := open(b, b.TempDir(), Options{}), noise(1, 100)
			for i := range rooms {
				model{}.visit(b, s, fmt.Sprint(i), snapshot(entry))
			}
			var appended atomic.Int64
			var all sync.WaitGroup
			b.ResetTimer()
			for i := range rooms {
				all.Go(func() {
					_, err := s.Open(fmt.Sprint(i))
					for n := 1; err == nil && appended.Add(1) <= int64(b.N); n++ {
						err = appendTo(s, fmt.Sprint(i), journal.Batch{Entries: [][]byte{entry}, Snapshot: n%1000 == 0})
					}
					if err != nil {
						b.Error(err)
					}
				})
			}
			all.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "appends/s")
		})
	}
}

// BenchmarkStart opens and closes a new directory.
func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		must(b, open(b, b.TempDir(), Options{}).Close())
	}
}
