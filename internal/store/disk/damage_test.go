package disk

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/store/record"
)

var damageSeeds = flag.Int("seeds", 40, "how many stores to damage at random")

// usedStore returns a closed store with snapshots, purges, chunks and a name in its second life.
func usedStore(t *testing.T) (dir string, want model) {
	dir, want = t.TempDir(), model{}
	s := open(t, dir, Options{})
	want.visit(t, s, "room 0", snapshot([]byte("first life")), batch([]byte("1")), batch([]byte("2")), batch([]byte("3")))
	must(t, s.Delete("room 0"))
	delete(want, "room 0")
	rng := rand.New(rand.NewPCG(1, 1))
	for step := range 150 {
		room := fmt.Sprint("room ", rng.IntN(20))
		b := batch(noise(uint64(step), 1+rng.IntN(200)))
		if step == 75 {
			b = batch(noise(0, record.ChunkSize+100))
		}
		b.Snapshot = want[room] == nil || rng.IntN(6) == 0
		want.visit(t, s, room, b)
	}
	must(t, s.Close())
	return dir, want
}

func copyOf(t *testing.T, dir string) string {
	t.Helper()
	to := t.TempDir()
	must(t, os.CopyFS(to, os.DirFS(dir)))
	return to
}

// A harm damages a file at an offset within it.
type harm func(path string, at int) error

func edit(change func(b []byte, at int) []byte) harm {
	return func(path string, at int) error {
		b, err := os.ReadFile(path)
		if err != nil || at >= len(b) {
			return err
		}
		return os.WriteFile(path, change(b, at), fileMode)
	}
}

var harms = map[string]harm{
	"flip":     edit(func(b []byte, at int) []byte { b[at] ^= 1 << (at % 8); return b }),
	"zero":     edit(func(b []byte, at int) []byte { clear(b[at:min(len(b), at+4096)]); return b }),
	"cut out":  edit(func(b []byte, at int) []byte { return slices.Delete(b, at, min(len(b), at+100)) }),
	"truncate": edit(func(b []byte, at int) []byte { return b[:at] }),
	"delete":   func(path string, _ int) error { return os.Remove(path) },
}

// wholeOrRefused opens a harmed store, and returns the rooms that it refuses. The others must
// be whole and take more, and two restarts must change nothing.
func wholeOrRefused(t *testing.T, dir string, want model) (refused []string) {
	t.Helper()
	want = maps.Clone(want)
	c := &clock{}
	for start := range 3 {
		s := open(t, dir, Options{Keep: time.Hour, Now: c.now})
		var now, reported []string
		for _, r := range s.Damaged() {
			reported = append(reported, r.Name)
		}
		for _, room := range slices.Sorted(maps.Keys(want)) {
			_, err := s.Open(room)
			s.Release(room)
			switch {
			case err == nil && !slices.Contains(reported, room):
				want.visit(t, s, room, batch([]byte("more")))
			case !errors.Is(err, journal.ErrDamaged) || !strings.Contains(err.Error(), fmt.Sprintf("%q", room)):
				t.Fatalf("room %q gave %v, want ErrDamaged and its name", room, err)
			case !slices.Contains(reported, room) && !s.ListDamaged():
				t.Fatalf("room %q is refused, but was not among %q at the start", room, reported)
			case appendTo(s, room, snapshot([]byte("anew"))) == nil:
				t.Fatalf("damaged room %q was overwritten", room)
			default:
				now = append(now, room)
			}
		}
		if start > 0 && !slices.Equal(now, refused) {
			t.Fatalf("refused %q, and after a restart %q", refused, now)
		}
		refused = now
		must(t, s.Close())
	}
	return refused
}

func TestHarmToOneFileIsConfinedToItsStream(t *testing.T) {
	t.Parallel()
	original, want := usedStore(t)
	for file, size := range files(t, original) {
		if testing.Short() && strings.Contains(file, "ROOMS_") && !strings.Contains(file, streamName(0)) {
			continue
		}
		for _, name := range []string{"flip", "truncate", "delete"} {
			t.Run(name+" "+file, func(t *testing.T) {
				t.Parallel()
				dir := copyOf(t, original)
				must(t, harms[name](filepath.Join(dir, file), int(size/8)))
				refused := wholeOrRefused(t, dir, want)
				block := strings.HasSuffix(file, ".blk")
				if block != (len(refused) > 0) {
					t.Errorf("refused %q; want refusals for the loss of records, and only for that", refused)
				}
				for _, room := range refused {
					if !strings.Contains(file, streamName(placeOf(room).stream)) {
						t.Errorf("room %q is refused, though it is kept elsewhere", room)
					}
				}
			})
		}
	}
}

func TestAnyHarmLeavesARoomWholeOrRefused(t *testing.T) {
	t.Parallel()
	original, want := usedStore(t)
	sizes := files(t, original)
	maps.DeleteFunc(sizes, func(file string, _ int64) bool {
		return !strings.HasSuffix(file, ".blk") && !strings.HasPrefix(file, "witness")
	})
	paths, names := slices.Sorted(maps.Keys(sizes)), slices.Sorted(maps.Keys(harms))
	for seed := range uint64(*damageSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			dir, rng := copyOf(t, original), rand.New(rand.NewPCG(seed, 2))
			for _, i := range rng.Perm(len(paths))[:1+rng.IntN(len(paths))] {
				name, at := names[rng.IntN(len(names))], rng.IntN(int(sizes[paths[i]]))
				if rng.IntN(2) == 0 {
					at %= 8 << 10 // where the witness has its rooms
				}
				t.Log(name, paths[i], "at", at)
				must(t, harms[name](filepath.Join(dir, paths[i]), at))
			}
			wholeOrRefused(t, dir, want)
		})
	}
}

func TestTheLossOfAllStreamsNamesAllRooms(t *testing.T) {
	t.Parallel()
	dir, want := usedStore(t)
	must(t, os.RemoveAll(filepath.Join(dir, "jetstream")))
	if refused := wholeOrRefused(t, dir, want); len(refused) != len(want) {
		t.Fatalf("refused only %q", refused)
	}
}

func lastBlock(dir, room string) string {
	return filepath.Join(blockDir(dir, placeOf(room).stream), "1.blk")
}

// loseLastByte costs a stream its last record.
func loseLastByte(t *testing.T, dir, room string) {
	t.Helper()
	info, err := os.Stat(lastBlock(dir, room))
	must(t, err)
	must(t, os.Truncate(lastBlock(dir, room), info.Size()-1))
}

func TestADamagedRoomWaitsToBeSalvagedOrDropped(t *testing.T) {
	t.Parallel()
	dir, want, c := t.TempDir(), model{}, &clock{}
	options := Options{Keep: time.Hour, Now: c.now}
	s := open(t, dir, options)
	want.visit(t, s, "friday", snapshot([]byte("a")), batch([]byte("b")), vacant(batch([]byte("c"))))
	must(t, s.Close())
	loseLastByte(t, dir, "friday")

	s = open(t, dir, options)
	c.pass(1000 * time.Hour)
	s.sweep()
	const says = `room "friday" is damaged: it was stored up to batch 3, and is whole only up to batch 2`
	if _, err := s.Open("friday"); err == nil || err.Error() != says || len(s.Occupied()) > 0 {
		t.Fatalf("long after its time: %v, want %s", err, says)
	}
	must(t, s.Salvage("friday"))
	want["friday"] = want["friday"][:2]
	want.visit(t, s, "friday", batch([]byte("d")))
	must(t, s.Close())
	s = open(t, dir, options)
	want.check(t, s)
	must(t, s.Close())

	must(t, os.Remove(lastBlock(dir, "friday")))
	s = open(t, dir, options)
	if err := s.Salvage("friday"); err == nil || !strings.Contains(err.Error(), "only be dropped") {
		t.Fatalf("salvaging a room of which nothing is left: %v", err)
	}
	must(t, s.Delete("friday"))
	if err := s.Delete("friday"); !errors.Is(err, journal.ErrNoRoom) {
		t.Fatalf("dropping it again: %v", err)
	}
	want = model{}
	want.visit(t, s, "friday", snapshot([]byte("anew")))
	must(t, s.Close())
	want.check(t, open(t, dir, options))
}

func TestAWitnessThatIsLostOrOldVouchesForNothingNew(t *testing.T) {
	t.Parallel()
	for _, lost := range []bool{true, false} {
		dir, want := t.TempDir(), model{}
		must(t, open(t, dir, Options{}).Close())
		backup := copyOf(t, dir)
		s := open(t, dir, Options{})
		want.visit(t, s, "friday", snapshot([]byte("a")), batch([]byte("b")))
		must(t, s.Close())
		for _, name := range witnessNames {
			must(t, os.Remove(filepath.Join(dir, name)))
			if !lost {
				must(t, os.Rename(filepath.Join(backup, name), filepath.Join(dir, name)))
			}
		}
		if refused := wholeOrRefused(t, dir, model{"friday": nil, "unheard of": nil}); len(refused) != 2 {
			t.Fatalf("refused only %q", refused)
		}

		s = open(t, dir, Options{})
		must(t, errors.Join(s.Salvage("friday"), s.AcceptList()))
		want.visit(t, s, "unheard of", snapshot([]byte("c")))
		must(t, s.Close())
		want.check(t, open(t, dir, Options{}))
	}
}

func TestDamageUnderARunningStoreIsFound(t *testing.T) {
	t.Parallel()
	dir, want := t.TempDir(), model{}
	s := open(t, dir, Options{})
	want.visit(t, s, "friday", snapshot([]byte("a")))
	must(t, os.Remove(lastBlock(dir, "friday")))
	_, err := s.Open("friday")
	if err == nil { // NATS still has the file open, and will write to it
		_ = appendTo(s, "friday", batch([]byte("b")))
	}
	must(t, s.Close())
	if refused := wholeOrRefused(t, dir, want); len(refused) != 1 {
		t.Fatal("a room was let through without its records")
	}
}

func TestPurgedRecordsThatComeBackAreIgnored(t *testing.T) {
	t.Parallel()
	dir, want := t.TempDir(), model{}
	s := open(t, dir, Options{})
	want.visit(t, s, "friday", snapshot([]byte("a")), batch([]byte("b")))
	unpurged, err := os.ReadFile(lastBlock(dir, "friday"))
	must(t, err)
	must(t, s.Delete("friday"))
	reborn := copyOf(t, dir)
	must(t, s.Close())

	// comeBack leaves the stream as it was before the purge.
	comeBack := func(dir string) {
		must(t, os.RemoveAll(filepath.Dir(lastBlock(dir, "friday"))))
		must(t, makeDir(filepath.Dir(lastBlock(dir, "friday"))))
		must(t, os.WriteFile(lastBlock(dir, "friday"), unpurged, fileMode))
	}
	comeBack(dir)
	model{"friday": nil}.check(t, open(t, dir, Options{}))

	s, want = open(t, reborn, Options{}), model{}
	want.visit(t, s, "friday", snapshot([]byte("second life")))
	must(t, s.Close())
	comeBack(reborn)
	if refused := wholeOrRefused(t, reborn, want); len(refused) != 1 {
		t.Fatal("an earlier room of the name stood in for the lost one")
	}
}
