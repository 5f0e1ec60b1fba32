package db

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/player"
)

func swapOf(key string, from, stamp int64, data string) journal.Swap {
	return journal.Swap{Record: journal.Record{Key: key, Stamp: stamp, Data: []byte(data)}, From: from}
}

func swapping(swaps ...journal.Swap) journal.Batch {
	return journal.Batch{Entries: entries("a"), Snapshot: true, Swaps: swaps}
}

func wantRecord(t *testing.T, s *Store, key string, stamp int64, data string) {
	t.Helper()
	got, err := s.ReadRecord(key)
	if must(t, err); got.Key != key || got.Stamp != stamp || string(got.Data) != data {
		t.Fatalf("record %.40q has stamp %d and %.40q, want %d and %.40q", key, got.Stamp, got.Data, stamp, data)
	}
}

func wantKeys(t *testing.T, s *Store, prefix string, want ...string) {
	t.Helper()
	var keys []string
	for r, err := range s.ListRecords(prefix) {
		must(t, err)
		keys = append(keys, r.Key)
	}
	if !slices.Equal(keys, want) {
		t.Fatalf("under %q there are %.40q, want %.40q", prefix, keys, want)
	}
}

// together queues batches, or lone swaps where the room is "", as though all had come during one transaction.
func together(t *testing.T, s *Store, rooms []string, batches ...journal.Batch) (outcomes []error) {
	outcomes = make([]error, len(rooms))
	var answered sync.WaitGroup
	s.mu.Lock()
	s.busy = true
	s.mu.Unlock()
	for i, room := range rooms {
		answered.Add(1)
		done := func(err error) { outcomes[i] = err; answered.Done() }
		if room == "" {
			s.push(&write{batch: batches[i], done: done, since: time.Now()})
			continue
		}
		if !s.inUse(room) {
			_, err := s.Open(room)
			must(t, err)
		}
		defer s.Release(room)
		s.Append(room, batches[i], done)
	}
	s.writeQueue()
	answered.Wait()
	return outcomes
}

// atCommit has a function told of each transaction that is on disk. Its error replaces the database's answer.
func atCommit(s *Store, stored func() error) {
	run := s.run
	s.run = func(c *connection, all []statement) ([]int64, error) {
		changed, err := run(c, all)
		if err == nil && all[len(all)-1].query == `COMMIT` {
			err = stored()
		}
		return changed, err
	}
}

func recordsOutliveRooms(t *testing.T, at *site) {
	odd, large := "save/o'\x00\xff"+strings.Repeat("\xff", 700), string(noise(1, 2*flushBytes))
	s := at.open(Options{Expire: true, Keep: time.Hour})
	wantRecord(t, s, odd, 0, "")
	must(t, s.Swap(swapOf(odd, 0, 7, "old")))
	wantError(t, s.Swap(swapOf(odd, 0, 9, "new")), journal.ErrChanged)
	wantError(t, s.Swap(swapOf("save/nobody", 7, 8, "new")), journal.ErrChanged)
	wantError(t, s.Swap(swapOf(odd, 7, 0, "new")), nil, "above 0")
	wantError(t, s.Swap(swapOf(odd+odd+odd, 0, 1, "new")), nil, "1 to 2048")
	wantError(t, appendTo(s, "caves/friday", swapping(swapOf("a", 0, 1, "a"), swapOf("a", 0, 1, "b"))), nil, "named twice")
	keep(t, s, "caves/friday", swapping(swapOf(odd, 7, 8, large), swapOf("save/bo", 0, 1, "bo's"), swapOf("save0", journal.AnyStamp, 3, "x")))
	keep(t, s, "caves/monday", journal.Batch{Entries: entries("a"), Vacant: true, Swaps: []journal.Swap{swapOf("\xff\xff", 0, 1, "y")}})
	at.ahead.Add(int64(2 * time.Hour))
	must(t, errors.Join(s.Delete("caves/friday"), s.tidy(true)))
	size := s.Size()
	must(t, s.Close())
	wantError(t, s.Swap(swapOf("a", 0, 1, "a")), journal.ErrUnavailable)

	s = at.open(Options{})
	wantRecord(t, s, odd, 8, large)
	wantKeys(t, s, "", "save/bo", odd, "save0", "\xff\xff")
	wantKeys(t, s, "save/", "save/bo", odd)
	wantKeys(t, s, odd[:20], odd)
	wantKeys(t, s, "\xff", "\xff\xff")
	if s.Size() != size || size < 2*flushBytes || size > 3*flushBytes {
		t.Errorf("the store has %d bytes and had %d", s.Size(), size)
	}
	for r := range s.ListRecords("") {
		must(t, s.Swap(swapOf(r.Key, r.Stamp, 0, "")))
	}
	must(t, s.Swap(swapOf("never there", journal.AnyStamp, 0, "")))
	if wantKeys(t, s, ""); s.Size() != 0 {
		t.Errorf("after removing all, the store has %d bytes", s.Size())
	}
}

func staleSwapsFailAlone(t *testing.T, at *site) {
	s := at.open(Options{})
	must(t, errors.Join(s.Swap(swapOf("ada", 0, 1, "ada's")), s.Swap(swapOf("bo", 0, 1, "bo's"))))
	_, err := s.Open("fenced")
	must(t, err)
	keep(t, at.open(Options{}), "fenced", swapping())
	commits := 0
	atCommit(s, func() error { commits++; return nil })

	got := together(t, s, []string{"stale", "fenced", "first", "second", "bystander", "", "heir"},
		swapping(swapOf("new", 0, 1, "half of a trade"), swapOf("cy", 5, 6, "stale")),
		swapping(swapOf("bo", 1, 2, "fenced")),
		swapping(swapOf("ada", 1, 2, "first")),
		swapping(swapOf("ada", 1, 2, "second")),
		swapping(),
		swapping(swapOf("di", 0, 1, "di's")),
		swapping(swapOf("bo", 1, 2, "heir's")))
	for _, stale := range []error{got[0], got[3]} {
		wantError(t, stale, journal.ErrChanged)
		wantError(t, stale, journal.ErrUnavailable)
	}
	wantError(t, got[1], errFenced)
	if must(t, errors.Join(got[2], got[4], got[5], got[6])); commits != 2 {
		t.Errorf("there were %d transactions, want one, and one for those that named a record again", commits)
	}
	wantJournal(t, s, "stale", nil)
	wantJournal(t, s, "second", nil)
	wantJournal(t, s, "bystander", entries("a"))
	wantRecord(t, s, "ada", 2, "first")
	wantRecord(t, s, "bo", 2, "heir's")
	wantKeys(t, s, "", "ada", "bo", "di")
}

func lostSwapsCountOnce(t *testing.T, at *site) {
	s, other := at.open(Options{}), at.open(Options{})
	lose, meanwhile := false, func() error { return nil }
	atCommit(s, func() error {
		if lose = !lose; lose {
			return errors.Join(journal.ErrUnavailable, meanwhile())
		}
		return nil
	})
	must(t, errors.Join(s.Swap(swapOf("ada", 0, 1, "leased")), s.Swap(swapOf("bo", 0, 1, "bo's")), s.Swap(swapOf("bo", 1, 0, ""))))
	keep(t, s, "friday", swapping(swapOf("ada", 1, 2, "played")))
	wantRecord(t, s, "ada", 2, "played")

	// Another node takes the save, and lifts the ban, between the two tries.
	meanwhile = func() error { return errors.Join(other.Swap(swapOf("ada", 3, 4, "taken")), player.Lift(other, "ban")) }
	keep(t, s, "monday", swapping(swapOf("ada", 2, 3, "traded"), swapOf("ban", journal.AnyStamp, 1, "banned")))
	wantRecord(t, s, "ada", 4, "taken")
	wantKeys(t, s, "", "ada")

	meanwhile = func() error { return other.Swap(swapOf("ada", 5, 6, "taken again")) }
	err := s.Swap(swapOf("ada", 4, 5, "leased again"))
	wantError(t, err, journal.ErrChanged, "perhaps")
	wantError(t, err, journal.ErrUnavailable)

	// This try is not stored, and another node gives the record the very stamp that it would have.
	run, failed := other.run, false
	other.run = func(c *connection, all []statement) ([]int64, error) {
		if all[len(all)-1].query != `COMMIT` || failed {
			return run(c, all)
		}
		failed, meanwhile = true, func() error { return nil }
		_, err := run(c, []statement{{query: `ROLLBACK`}})
		return nil, errors.Join(journal.ErrUnavailable, err, s.Swap(swapOf("ada", 6, 7, "the winner's")))
	}
	wantError(t, other.Swap(swapOf("ada", 6, 7, "the loser's")), journal.ErrChanged)
	wantRecord(t, s, "ada", 7, "the winner's")
}

func nodesTradeAtOnce(t *testing.T, at *site) {
	const players, trades = 4, 10
	nodes := []*Store{at.open(Options{}), at.open(Options{}), at.open(Options{})}
	var traders sync.WaitGroup
	var stored atomic.Int64
	for _, s := range nodes {
		run := s.run
		s.run = func(c *connection, all []statement) ([]int64, error) {
			// A deadlock needs luck, but the order that rules one out can be seen every time.
			locks := slices.DeleteFunc(slices.Clone(all), func(s statement) bool { return s.query != lockHead })
			if !slices.IsSortedFunc(locks, func(a, b statement) int { return bytes.Compare(a.args[0].([]byte), b.args[0].([]byte)) }) {
				t.Error("records are locked out of order")
			}
			changed, err := run(c, all)
			if err != nil {
				t.Errorf("the database refused a transaction: %v", err) // as it would one of a deadlock
			}
			return changed, err
		}
	}
	for i := range 2 * len(nodes) {
		s := nodes[i%len(nodes)]
		// Each pays another, and names them in its own order. The records are absent at first.
		pay := func(player, gold int) journal.Swap {
			r, err := s.ReadRecord(fmt.Sprint(player % players))
			if err != nil {
				t.Error(err)
			}
			had, _ := strconv.Atoi(string(r.Data))
			return swapOf(r.Key, r.Stamp, r.Stamp+1, strconv.Itoa(had+gold))
		}
		traders.Go(func() {
			room := fmt.Sprint("room", i)
			for n := range trades {
				_, err := s.Open(room)
				if err == nil {
					err = appendTo(s, room, swapping(pay(i+n, -i), pay(i+n+1+i%3, i)))
				}
				if s.Release(room); err == nil {
					stored.Add(1)
				} else if !errors.Is(err, journal.ErrChanged) {
					t.Error(err)
				}
			}
		})
	}
	traders.Wait()
	var gold, writes int64
	for r, err := range nodes[0].ListRecords("") {
		must(t, err)
		has, _ := strconv.ParseInt(string(r.Data), 10, 64)
		gold, writes = gold+has, writes+r.Stamp
	}
	if gold != 0 || writes == 0 || writes != 2*stored.Load() {
		t.Errorf("%d trades made %d gold, in %d writes", stored.Load(), gold, writes)
	}
}

func damagedRecordsAreRefused(t *testing.T, at *site) {
	const key = "save/caves/ada"
	s := at.open(Options{})
	must(t, s.Swap(swapOf("save/caves/bo", 0, 1, "bo's")))
	old := newRecord(swapOf(key, 0, 4, "older").Record, 9).body
	for name, c := range map[string]struct {
		statement   string
		salvageable bool
		copies      int
	}{
		"altered data":     {`UPDATE warren_records SET data = name WHERE name = $1`, false, 1},
		"lost data":        {`DELETE FROM warren_records WHERE name = $1`, false, 0},
		"earlier data":     {fmt.Sprintf(`UPDATE warren_records SET (stamp, mark, sum, data) = (4, 9, %d, $2) WHERE name = $1`, old.checksum(key)), false, 1},
		"an altered stamp": {`UPDATE warren_keys SET stamp = 4 WHERE name = $1`, true, 1},
		"a lost key":       {`DELETE FROM warren_keys WHERE name = $1`, true, 1},
	} {
		t.Run(name, func(t *testing.T) {
			must(t, s.Swap(swapOf(key, journal.AnyStamp, 5, "ada's")))
			wantError(t, s.DropRecord(key), nil, "not damaged")
			harm(t, s, `DELETE FROM warren_dropped`)
			harm(t, s, c.statement, []any{[]byte(key), old.data}[:strings.Count(c.statement, "$")]...)

			file := filepath.Join(t.TempDir(), "backup")
			must(t, s.Backup(file, func(Summary) {}))
			for _, s := range []*Store{s, (&site{T: t, where: file}).open(Options{})} {
				_, err := s.ReadRecord(key)
				wantError(t, err, journal.ErrDamaged, key)
				if s.Swap(swapOf(key, 0, 1, "a new character")) == nil {
					t.Fatal("it was taken for absent")
				}
				var listed []bool
				for _, err := range s.ListRecords("save/") {
					listed = append(listed, err == nil)
				}
				if _, damaged := damagedIn(t, s); !slices.Equal(damaged, []string{key}) || !slices.Equal(listed, []bool{false, true}) {
					t.Fatalf("%q are damaged, and whole in the list are %v", damaged, listed)
				}
			}

			if err := s.SalvageRecord(key); c.salvageable {
				must(t, err)
				wantRecord(t, s, key, 5, "ada's")
			} else {
				wantError(t, err, nil, "can only be dropped")
				must(t, s.DropRecord(key))
				wantError(t, s.DropRecord(key), nil, "no such record")
				wantKeys(t, s, "", "save/caves/bo")
			}
			var copies int
			if must(t, s.SQL().QueryRow(`SELECT count(*) FROM warren_dropped WHERE name = $1`, []byte(key)).Scan(&copies)); copies != c.copies {
				t.Errorf("%d rows were kept, want %d", copies, c.copies)
			}
		})
	}
}

func recordsAreBackedUp(t *testing.T, at *site) {
	s, file := at.open(Options{}), filepath.Join(t.TempDir(), "backup")
	var all, none []journal.Swap
	for i := range groupRooms + fetchAtOnce + 1 {
		key := fmt.Sprintf("%04d", i)
		all, none = append(all, swapOf(key, 0, int64(i+1), key)), append(none, swapOf(key, int64(i+1), 0, ""))
	}
	must(t, s.swapAll(all))
	size := s.Size()
	must(t, at.open(Options{ReadOnly: true}).Backup(file, func(Summary) {}))
	backup := (&site{T: t, where: file}).open(Options{ReadOnly: true})
	wantError(t, s.Restore(backup, func(Summary) {}), errRefused, fmt.Sprint(len(all), " players' saves and bans"))
	must(t, errors.Join(s.swapAll(none), s.Restore(backup, func(Summary) {})))
	var got []journal.Record
	for r, err := range s.ListRecords("") {
		must(t, err)
		got = append(got, r)
	}
	same := func(r journal.Record, s journal.Swap) bool {
		return r.Key == s.Key && r.Stamp == s.Stamp && bytes.Equal(r.Data, s.Data)
	}
	if !slices.EqualFunc(got, all, same) || s.Size() != size {
		t.Errorf("%d records of %d bytes came back as %d of %d", len(all), size, len(got), s.Size())
	}
}

func storesGainRecords(t *testing.T, at *site) {
	s := at.open(Options{})
	keep(t, s, "friday", swapping())
	harm(t, s, `DROP TABLE warren_keys; DROP TABLE warren_records`)
	// It has had them, so it is not taken for a store in which nobody has played.
	if _, err := at.open(Options{}).ReadRecord("ada"); err == nil {
		t.Error("a record is absent, though its tables are lost")
	}
	wantError(t, s.Backup(filepath.Join(t.TempDir(), "backup"), func(Summary) {}), nil)

	harm(t, s, `DELETE FROM warren_usage WHERE slot = -1`)
	s = at.open(Options{ReadOnly: true})
	wantRecord(t, s, "ada", 0, "")
	wantKeys(t, s, "")
	must(t, s.Backup(filepath.Join(t.TempDir(), "backup"), func(Summary) {}))
	s = at.open(Options{})
	must(t, s.Swap(swapOf("ada", 0, 1, "ada's")))
	wantRecord(t, s, "ada", 1, "ada's")
	wantJournal(t, s, "friday", entries("a"))
}

func bansExpire(t *testing.T, at *site) {
	s := at.open(Options{})
	for subject, lasts := range map[string]time.Duration{"ada": time.Hour, "bo": 3 * time.Hour} {
		ban := player.Ban{Game: "caves", GameWide: true, Subject: subject, Until: s.options.Now().Add(lasts)}
		must(t, s.Swap(swapOf(ban.Key(), journal.AnyStamp, 1, string(ban.Marshal()))))
	}
	must(t, s.Swap(swapOf("ban/of a newer release", 0, 1, "\x02")))
	at.ahead.Add(int64(2 * time.Hour))
	must(t, s.expireBans())
	wantKeys(t, s, "", "ban/game/caves/bo", "ban/of a newer release")
}
