package db

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/server/store/pgtest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("error %v, want %v", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("error %q does not mention %q", err, word)
		}
	}
}

func noise(seed uint64, size int) []byte {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(b)
	return b
}

func entries(texts ...string) (all [][]byte) {
	for _, text := range texts {
		all = append(all, []byte(text))
	}
	return all
}

// A site is one database, with a clock that its stores share.
type site struct {
	*testing.T
	where string
	ahead atomic.Int64
	log   bytes.Buffer
}

func (s *site) open(o Options) *Store {
	s.Helper()
	o.Now = func() time.Time { return time.Unix(1_800_000_000, s.ahead.Load()) }
	o.Logger = slog.New(slog.NewTextHandler(&s.log, nil))
	store, err := Open(s.where, o)
	must(s, err)
	s.Cleanup(func() { must(s, store.Close()) })
	return store
}

func appendTo(s *Store, room string, b journal.Batch) error {
	done := make(chan error)
	go s.Append(room, b, func(err error) { done <- err })
	return <-done
}

// keep opens a room, stores some batches of which the first is a snapshot, and releases it.
func keep(t testing.TB, s *Store, room string, batches ...journal.Batch) {
	t.Helper()
	_, err := s.Open(room)
	must(t, err)
	defer s.Release(room)
	batches[0].Snapshot = true
	for _, b := range batches {
		must(t, appendTo(s, room, b))
	}
}

func peruse(s *Store, room string) ([][]byte, error) {
	found, err := s.Open(room)
	if err == nil {
		s.Release(room)
	}
	return found, err
}

func wantJournal(t *testing.T, s *Store, room string, want [][]byte) {
	t.Helper()
	got, err := peruse(s, room)
	if must(t, err); !slices.EqualFunc(got, want, bytes.Equal) {
		t.Fatalf("room %q has %d entries, %.40q; want %d, %.40q", room, len(got), got, len(want), want)
	}
}

func wantSave(t *testing.T, s *Store, member uint32, subject uint64, want string) {
	t.Helper()
	got, err := s.ReadSave("caves/friday", member, subject)
	if must(t, err); string(got.Data) != want {
		t.Errorf("the save of member %d or subject %d is %q, want %q", member, subject, got.Data, want)
	}
}

func damagedIn(t *testing.T, s *Store) (rooms int, damaged []string) {
	t.Helper()
	must(t, s.Check(func(r Summary) {
		if rooms++; r.Damage != nil {
			damaged = append(damaged, r.Name)
		}
	}))
	return rooms, damaged
}

// harm runs a statement behind the store's back.
func harm(t *testing.T, s *Store, statement string, args ...any) {
	t.Helper()
	_, err := s.writers.Exec(statement, args...)
	must(t, err)
}

// TestBothDatabases tells each story on SQLite and on PostgreSQL.
func TestBothDatabases(t *testing.T) {
	t.Parallel()
	stories := map[string]func(*testing.T, *site){
		"a journal runs from its last snapshot":      journalsComeBack,
		"many rooms append at once":                  manyAppendAtOnce,
		"saves are found by member and by subject":   savesAreFound,
		"a later writer fences an earlier one":       writersAreFenced,
		"an append whose answer is lost counts once": lostAnswersCountOnce,
		"only what may be deleted expires":           roomsExpire,
		"damage is refused, salvaged and kept":       damageIsRefused,
		"a backup restores into an empty store":      backupsRestore,
		"imported rooms are added once":              importsAddOnce,
		"a newer format is refused":                  newerFormatsAreRefused,

		"records outlive rooms":                            recordsOutliveRooms,
		"records: a stale swap fails its batch alone":      staleSwapsFailAlone,
		"records: a swap whose answer is lost counts once": lostSwapsCountOnce,
		"records: nodes trade with no deadlock":            nodesTradeAtOnce,
		"records: damage is refused, and copied":           damagedRecordsAreRefused,
		"records are backed up":                            recordsAreBackedUp,
		"records: an earlier store gains their tables":     storesGainRecords,
		"records: bans that have ended go":                 bansExpire,
	}
	tell := func(t *testing.T, where func(*testing.T) string) {
		for name, story := range stories {
			t.Run(name, func(t *testing.T) { story(t, &site{T: t, where: where(t)}) })
		}
	}
	t.Run("SQLite", func(t *testing.T) {
		tell(t, func(t *testing.T) string {
			dir := filepath.Join(t.TempDir(), "a ?#% dir")
			must(t, makeDir(dir))
			return File(dir)
		})
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		server := pgtest.Start(t)
		tell(t, func(t *testing.T) string { return server.URL(t) })
	})
}

func journalsComeBack(t *testing.T, at *site) {
	const odd = "caves/fri'day\x00\xff; DROP TABLE warren_rooms"
	s := at.open(Options{})
	large := [][]byte{noise(1, 3*flushBytes), noise(2, 10), noise(3, chunkSize), noise(4, 1)}
	keep(t, s, odd, journal.Batch{Entries: entries("old")}, journal.Batch{Entries: large, Snapshot: true}, journal.Batch{Entries: entries("a", "b")})
	keep(t, s, "caves/empty", journal.Batch{Entries: entries("c"), Vacant: true})
	keep(t, s, "caves/small", journal.Batch{Entries: entries("d")})
	size := s.Size()
	must(t, s.Close())

	s = at.open(Options{})
	wantJournal(t, s, odd, append(large, entries("a", "b")...))
	wantJournal(t, s, "caves/monday", nil)
	occupied, err := s.Occupied()
	if must(t, err); !slices.Equal(occupied, []string{"caves/small", odd}) {
		t.Errorf("occupied: %q", occupied)
	}
	if got := []journal.Standing{s.Peek(odd), s.Peek("caves/empty"), s.Peek("caves/monday")}; !slices.Equal(got, []journal.Standing{journal.Unsure, journal.Vacant, journal.Absent}) {
		t.Errorf("standings: %v", got)
	}
	if of := s.SizeOf(odd); s.Size() != size || of < 3*flushBytes || of > size || size > 4*flushBytes {
		t.Errorf("the store has %d bytes and had %d; the large room has %d", s.Size(), size, of)
	}
	for _, room := range []string{odd, "caves/empty", "caves/small"} {
		must(t, s.Delete(room))
	}
	wantError(t, s.Delete(odd), journal.ErrNoRoom)
	if s.Size() != 0 || s.Peek(odd) != journal.Absent {
		t.Errorf("after deleting all, the store has %d bytes", s.Size())
	}
}

func manyAppendAtOnce(t *testing.T, at *site) {
	s := at.open(Options{})
	var rooms sync.WaitGroup
	for i := range 50 {
		rooms.Go(func() {
			keep(t, s, fmt.Sprint(i), journal.Batch{Entries: entries("a")}, journal.Batch{Entries: entries(fmt.Sprint(i))}, journal.Batch{Entries: entries("z")})
		})
	}
	rooms.Wait()
	for i := range 50 {
		wantJournal(t, s, fmt.Sprint(i), entries("a", fmt.Sprint(i), "z"))
	}
}

func save(member uint32, subject uint64, data string) journal.Save {
	return journal.Save{Member: member, Subject: subject, Data: []byte(data)}
}

func savesAreFound(t *testing.T, at *site) {
	const subject = 1<<63 + 5
	s := at.open(Options{})
	keep(t, s, "caves/friday",
		journal.Batch{Entries: entries("a"), Saves: []journal.Save{save(1, 0, "ada's"), save(2, subject, "old"), save(3, 7, "cy's")}},
		journal.Batch{Entries: entries("b"), Saves: []journal.Save{save(2, subject, "bo's"), save(3, 0, ""), save(9, 0, "")}},
		journal.Batch{Entries: entries("c"), Snapshot: true})
	keep(t, s, "caves/monday", journal.Batch{Entries: entries("a"), Saves: []journal.Save{save(4, 8, "di's")}})
	wantSave(t, s, 1, 0, "ada's")
	wantSave(t, s, 2, 0, "bo's")
	wantSave(t, s, 0, subject, "bo's")
	for _, none := range []journal.Save{{Member: 3}, {Member: 4}, {Subject: 7}, {Subject: 8}, {}} {
		wantSave(t, s, none.Member, none.Subject, "")
	}
	var all []string
	for save, err := range s.Saves("caves/friday") {
		must(t, err)
		all = append(all, string(save.Data))
	}
	if _, damaged := damagedIn(t, s); !slices.Equal(all, []string{"ada's", "bo's"}) || damaged != nil {
		t.Errorf("the saves are %q, and %q are damaged", all, damaged)
	}
	must(t, errors.Join(s.Delete("caves/friday"), s.Delete("caves/monday")))
	if wantSave(t, s, 1, 0, ""); s.Size() != 0 {
		t.Errorf("after deleting all, the store has %d bytes", s.Size())
	}
}

func writersAreFenced(t *testing.T, at *site) {
	old, heir := at.open(Options{}), at.open(Options{})
	first := journal.Batch{Entries: entries("a"), Snapshot: true}
	late := journal.Batch{Entries: entries("late"), Snapshot: true, Saves: []journal.Save{save(1, 0, "late")}}
	for room, overtake := range map[string]func(room string) error{
		"taken":   func(room string) error { _, err := heir.Take(room); return err },
		"deleted": heir.Delete,
	} {
		keep(t, old, room, first)
		_, err := old.Open(room)
		must(t, errors.Join(err, overtake(room)))
		wantError(t, appendTo(old, room, late), journal.ErrUnavailable)
	}
	must(t, appendTo(heir, "taken", journal.Batch{Entries: entries("b")}))
	heir.Release("taken")
	wantJournal(t, heir, "taken", entries("a", "b"))
	wantJournal(t, heir, "deleted", nil)

	_, err := old.Open("caves/friday")
	must(t, err)
	keep(t, heir, "caves/friday", first)
	wantError(t, appendTo(old, "caves/friday", late), journal.ErrUnavailable)
	wantJournal(t, heir, "caves/friday", entries("a"))
	wantSave(t, heir, 1, 0, "")
}

func lostAnswersCountOnce(t *testing.T, at *site) {
	s := at.open(Options{})
	lose := false
	atCommit(s, func() error {
		if lose = !lose; lose {
			return journal.ErrUnavailable
		}
		return nil
	})
	keep(t, s, "caves/friday", journal.Batch{Entries: entries("a")}, journal.Batch{Entries: entries("b"), Saves: []journal.Save{save(1, 0, "ada's")}}, journal.Batch{Entries: entries("c")})
	wantJournal(t, s, "caves/friday", entries("a", "b", "c"))
	if _, damaged := damagedIn(t, s); damaged != nil {
		t.Errorf("damaged: %q", damaged)
	}
}

func roomsExpire(t *testing.T, at *site) {
	const day = 24 * time.Hour
	s := at.open(Options{Expire: true})
	for room, b := range map[string]journal.Batch{
		"bare": {Vacant: true}, "occupied": {}, "open": {Vacant: true}, "damaged": {Vacant: true},
		"objects": {Vacant: true, HasObjects: true}, "saves": {Vacant: true, Saves: []journal.Save{save(1, 0, "ada's")}},
		"a month": {Vacant: true, Keep: 30 * day}, "an hour": {Vacant: true, HasObjects: true, Keep: time.Hour},
	} {
		b.Entries = entries("a")
		keep(t, s, room, b)
	}
	harm(t, s, `UPDATE warren_chunks SET data = $2 WHERE room = $1`, idOf("damaged"), []byte("x"))
	_, err := s.Open("open")
	must(t, err)
	wantRooms := func(when string, want ...string) {
		t.Helper()
		must(t, s.tidy(true))
		var names []string
		must(t, s.List(func(r Summary) { names = append(names, r.Name) }))
		if !slices.Equal(names, want) {
			t.Fatalf("%s there are %q, want %q", when, names, want)
		}
	}
	must(t, s.tidy(true))
	at.ahead.Add(int64(8 * day))
	wantRooms("after an outage of 8 days", "a month", "bare", "damaged", "objects", "occupied", "open", "saves")

	harm(t, s, `UPDATE warren_store SET ran = ran + $1`, (bareFor - countEvery).Milliseconds())
	wantRooms("a minute short of a week's running", "a month", "bare", "damaged", "objects", "occupied", "open", "saves")
	at.ahead.Add(int64(countEvery))
	wantRooms("after a week's running", "a month", "damaged", "objects", "occupied", "open", "saves")
	at.ahead.Add(int64(3650 * day))
	wantRooms("after ten years", "damaged", "objects", "occupied", "open", "saves")

	s = at.open(Options{Expire: true, Keep: 365 * day})
	wantJournal(t, s, "objects", nil)
	wantRooms("with --keep", "damaged", "occupied")
	for _, room := range []string{"bare", "open", "objects", "saves", `"a month"`, `"an hour"`} {
		if !strings.Contains(at.log.String(), `msg="room deleted" room=`+room) {
			t.Errorf("the deletion of %s is not in the log:\n%s", room, &at.log)
		}
	}
}

func twoMembers([][]byte) (uint32, error) { return 2, nil }

func damageIsRefused(t *testing.T, at *site) {
	const room = "caves/friday"
	s := at.open(Options{})
	keep(t, s, "caves/bystander", journal.Batch{Entries: entries("a")})
	for name, c := range map[string]struct {
		statement string
		left      [][]byte // after a salvage
		lostSave  bool
	}{
		"an altered batch":    {`UPDATE warren_chunks SET sum = sum + 1 WHERE room = $1 AND number = 3`, entries("a", "b"), false},
		"a lost end":          {`DELETE FROM warren_chunks WHERE room = $1 AND number = 3`, entries("a", "b"), false},
		"a gap":               {`DELETE FROM warren_chunks WHERE room = $1 AND number = 2`, entries("a"), false},
		"a lost snapshot":     {`DELETE FROM warren_chunks WHERE room = $1 AND number = 1`, nil, false},
		"an altered row":      {`UPDATE warren_rooms SET precious = 0 WHERE id = $1`, entries("a", "b", "c"), false},
		"a lost row":          {`DELETE FROM warren_rooms WHERE id = $1`, entries("a", "b", "c"), false},
		"an altered save":     {`UPDATE warren_saves SET sum = sum + 1 WHERE room = $1 AND member = 1`, entries("a", "b", "c"), true},
		"a save out of sight": {`UPDATE warren_saves SET member = 5, subject = 6 WHERE room = $1 AND member = 1`, entries("a", "b", "c"), true},
	} {
		t.Run(name, func(t *testing.T) {
			keep(t, s, room, journal.Batch{Entries: entries("a"), Saves: []journal.Save{save(1, 7, "ada's"), save(2, 0, "bo's")}}, journal.Batch{Entries: entries("b")},
				journal.Batch{Entries: entries("c"), Saves: []journal.Save{save(3, 0, "a later member's")}})
			harm(t, s, `DELETE FROM warren_dropped`)
			harm(t, s, c.statement, idOf(room))
			_, err := peruse(s, room)
			if c.lostSave {
				must(t, err)
				wantSave(t, s, 2, 0, "bo's")
				_, err = s.ReadSave(room, 0, 7)
				wantError(t, err, journal.ErrDamaged)
				_, err = s.ReadSave(room, 1, 0)
			}
			wantError(t, err, journal.ErrDamaged, room)
			if _, damaged := damagedIn(t, s); !slices.Equal(damaged, []string{room}) || s.Peek(room) == journal.Absent {
				t.Errorf("damaged: %q", damaged)
			}

			if c.left == nil {
				wantError(t, s.Salvage(room, twoMembers), nil, "can only be dropped")
			} else {
				must(t, s.Salvage(room, twoMembers))
				wantJournal(t, s, room, c.left)
				wantSave(t, s, 2, 0, "bo's")
				wantSave(t, s, 3, 0, "")
			}
			must(t, s.Delete(room))
			var copies int
			must(t, s.SQL().QueryRow(`SELECT count(*) FROM warren_dropped WHERE name = $1`, []byte(room)).Scan(&copies))
			if rooms, damaged := damagedIn(t, s); copies < 4 || rooms != 1 || damaged != nil {
				t.Errorf("%d rows were kept, and of %d rooms %q are damaged", copies, rooms, damaged)
			}
		})
	}
}

func backupsRestore(t *testing.T, at *site) {
	s, file := at.open(Options{}), filepath.Join(t.TempDir(), "backup")
	keep(t, s, "caves/friday", journal.Batch{Entries: [][]byte{noise(1, 2*flushBytes)}, Saves: []journal.Save{save(1, 7, "ada's")}, Keep: time.Hour})
	keep(t, s, "caves/busy", journal.Batch{Entries: entries("a")})

	// A server goes on writing while another process takes the backup.
	_, err := s.Open("caves/busy")
	must(t, err)
	must(t, at.open(Options{ReadOnly: true}).Backup(file, func(Summary) { must(t, appendTo(s, "caves/busy", journal.Batch{Entries: entries("later")})) }))
	s.Release("caves/busy")
	wantError(t, s.Backup(file, func(Summary) {}), nil, "exists")

	backup, err := Open(file, Options{ReadOnly: true})
	must(t, err)
	defer func() { must(t, backup.Close()) }()
	wantError(t, s.Restore(backup, func(Summary) {}), errRefused, "holds 2 rooms")
	must(t, errors.Join(s.Delete("caves/friday"), s.Delete("caves/busy"), s.Restore(backup, func(Summary) {})))
	wantJournal(t, s, "caves/friday", [][]byte{noise(1, 2*flushBytes)})
	wantJournal(t, s, "caves/busy", entries("a"))
	wantSave(t, s, 0, 7, "ada's")
	must(t, s.List(func(r Summary) {
		if r.Name == "caves/friday" && (r.Keep != time.Hour || !r.Precious || !r.Occupied || r.Saves != 1) {
			t.Errorf("it is restored as %+v", r)
		}
	}))
}

func importsAddOnce(t *testing.T, at *site) {
	s := at.open(Options{})
	keep(t, s, "played", journal.Batch{Entries: entries("new")})
	rooms := func(yield func(Imported, error) bool) {
		_ = yield(Imported{Name: "played", Entries: entries("old")}, nil) && yield(Imported{Name: "whole", Entries: entries("a", "b")}, nil) &&
			yield(Imported{Name: "hurt", Entries: entries("a"), Damage: "a batch is lost"}, nil) && yield(Imported{Name: "lost", Damage: "all is lost"}, nil)
	}
	for _, want := range []int{3, 0} {
		added, err := s.Import(rooms)
		if must(t, err); added != want {
			t.Errorf("%d were added, want %d", added, want)
		}
	}
	wantJournal(t, s, "played", entries("new"))
	wantJournal(t, s, "whole", entries("a", "b"))
	_, err := s.Open("lost")
	wantError(t, err, journal.ErrDamaged, "all is lost")
	_, err = s.Open("hurt")
	wantError(t, err, journal.ErrDamaged, "a batch is lost")
	must(t, s.Salvage("hurt", twoMembers))
	wantJournal(t, s, "hurt", entries("a"))
}

func newerFormatsAreRefused(t *testing.T, at *site) {
	harm(t, at.open(Options{}), `UPDATE warren_store SET format = 3`)
	_, err := Open(at.where, Options{})
	wantError(t, err, nil, "a newer release wrote it")
}

func TestAPostgreSQLThatDoesNotSyncIsRefused(t *testing.T) {
	t.Parallel()
	url := pgtest.Start(t, "synchronous_commit=off").URL(t)
	_, err := Open(url, Options{})
	wantError(t, err, errUnsynced, "synchronous_commit", "--allow-unsynced")
	(&site{T: t, where: url}).open(Options{AllowUnsynced: true})

	for _, url := range []string{"postgres://ada:hunter2@127.0.0.1:99999/x", "postgres://ada:hun ter2%@127.0.0.1/x", strings.Replace(url, "warren@", "nobody:hunter2@", 1)} {
		if _, err := Open(url, Options{}); err == nil || strings.Contains(err.Error(), "ter2") {
			t.Errorf("a bad URL: %v", err)
		}
	}
}

func TestAppendsOutlastAPostgreSQLThatIsKilled(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	s := (&site{T: t, where: server.URL(t)}).open(Options{})
	const room, batches = "caves/friday", 60
	var want [][]byte
	_, err := s.Open(room)
	must(t, err)
	for i := range batches {
		b, done := journal.Batch{Entries: entries(fmt.Sprint(i)), Snapshot: i == 0}, make(chan error, 1)
		b.Swaps = []journal.Swap{swapOf("ada", int64(i), int64(i+1), fmt.Sprint(i))}
		if s.Append(room, b, func(err error) { done <- err }); i%20 == 10 {
			server.Kill()
			server.Restart()
		}
		must(t, <-done)
		want = append(want, b.Entries...)
	}
	s.Release(room)
	wantJournal(t, s, room, want)
	wantRecord(t, s, "ada", batches, fmt.Sprint(batches-1))
}
