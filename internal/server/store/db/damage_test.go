package db

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/lab/need"
)

// A village is a closed SQLite store of 200 rooms, which took turns to make 4,000 commits. Each has a player, whose save every commit wrote.
type village struct {
	file     string
	bytes    []byte
	journals [200][][]byte
}

const villageSubject = 7

func villageRoom(i int) string { return fmt.Sprint("caves/", i) }

func villageSave(i int) journal.Save {
	return journal.Save{Member: 1, Subject: villageSubject, Data: noise(uint64(i), 200)}
}

const villageRounds = 20

func villagePlayer(i int, round int64) journal.Record {
	return journal.Record{Key: fmt.Sprint("save/caves/", i), Stamp: round, Data: noise(uint64(round)<<16|uint64(i), 200)}
}

func newVillage(t *testing.T) *village {
	v := &village{file: File(t.TempDir())}
	s := (&site{T: t, where: v.file}).open(Options{})
	for round := range villageRounds {
		var stored sync.WaitGroup
		for i := range v.journals {
			b := journal.Batch{Entries: [][]byte{noise(uint64(round<<8|i), 40)}, Snapshot: round == 0, HasObjects: true}
			if b.Snapshot {
				_, err := s.Open(villageRoom(i))
				must(t, err)
				b.Saves = []journal.Save{villageSave(i)}
			}
			b.Swaps = []journal.Swap{{Record: villagePlayer(i, int64(round+1)), From: int64(round)}}
			v.journals[i] = append(v.journals[i], b.Entries...)
			stored.Add(1)
			s.Append(villageRoom(i), b, func(err error) {
				if err != nil {
					t.Error(err)
				}
				stored.Done()
			})
		}
		stored.Wait()
	}
	must(t, s.Close())
	file, err := os.ReadFile(v.file)
	must(t, err)
	v.bytes = file
	return v
}

// refused reads every room and record as a server would, and fails the test at any answer that is neither right nor an error.
func (v *village) refused(t *testing.T, s *Store) (names []string) {
	t.Helper()
	for i, want := range v.journals {
		name := villageRoom(i)
		got, err := peruse(s, name)
		if err == nil && !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("room %q opens with %d entries, which are not its %d", name, len(got), len(want))
		} else if err != nil && s.Peek(name) == journal.Absent {
			t.Fatalf("room %q is taken for absent", name)
		}
		for _, by := range [...]journal.Save{{Member: 1}, {Subject: villageSubject}} {
			save, failure := s.ReadSave(name, by.Member, by.Subject)
			if failure == nil && (save.Member != 1 || save.Subject != villageSubject || !bytes.Equal(save.Data, villageSave(i).Data)) {
				t.Fatalf("room %q has a wrong save: %+v", name, save)
			}
			err = errors.Join(err, failure)
		}
		if err != nil {
			names = append(names, name)
		}
		player := villagePlayer(i, villageRounds)
		if got, err := s.ReadRecord(player.Key); err != nil {
			names = append(names, player.Key)
		} else if got.Stamp != player.Stamp || !bytes.Equal(got.Data, player.Data) {
			t.Fatalf("record %q is wrong, or taken for absent: %+v", player.Key, got)
		}
	}
	listed := map[string]bool{}
	for got, err := range s.ListRecords("save/") {
		if got.Key == "" && err != nil {
			return names
		}
		listed[got.Key] = true
	}
	for i := range v.journals {
		if key := villagePlayer(i, 0).Key; !listed[key] {
			t.Fatalf("record %q is not listed", key)
		}
	}
	return names
}

func TestAFlippedBitGivesNoWrongValue(t *testing.T) {
	t.Parallel()
	t.Run("a few", func(t *testing.T) { flipBits(t, 20) }) // which are too few for a rate
	t.Run("a thousand", func(t *testing.T) {
		need.Lab(t, "reads a whole store a thousand times")
		if harmed := flipBits(t, 1000); harmed[0]+harmed[1] < 900 {
			t.Error("as a rule, a flip should cost one room or record, or none")
		}
	})
}

// flipBits flips bits of a store in turn, and returns how many flips cost so many rooms and records.
func flipBits(t *testing.T, flips int) (harmed map[int]int) {
	v, random := newVillage(t), rand.New(rand.NewPCG(1, 1))
	harmed = map[int]int{}
	for range flips {
		flipped, bit := slices.Clone(v.bytes), random.IntN(8*len(v.bytes))
		flipped[bit/8] ^= 1 << (bit % 8)
		must(t, os.WriteFile(v.file, flipped, FileMode))
		s, err := Open(v.file, Options{ReadOnly: true})
		if err != nil {
			harmed[2*len(v.journals)]++
			_, err := Rebuild(v.file)
			must(t, err)
			s, err = Open(v.file, Options{ReadOnly: true})
			if must(t, err); v.refused(t, s) != nil {
				t.Errorf("bit %d: rooms are refused after a rebuild", bit)
			}
			must(t, errors.Join(s.Close(), os.RemoveAll(filepath.Dir(v.file)), makeDir(filepath.Dir(v.file))))
			continue
		}
		refused := v.refused(t, s)
		if harmed[len(refused)]++; len(refused) > 0 {
			var damaged []string
			err := s.Check(func(r Summary) {
				if r.Damage != nil {
					damaged = append(damaged, r.Name)
				}
			})
			if slices.Sort(damaged); err == nil && !slices.Equal(damaged, slices.Sorted(slices.Values(refused))) {
				t.Errorf("bit %d: the check finds %q damaged, and %q are refused", bit, damaged, refused)
			}
		}
		must(t, s.Close())
		if after, err := os.ReadFile(v.file); err != nil || !bytes.Equal(after, flipped) {
			t.Fatalf("bit %d: reading changed the file (%v)", bit, err)
		}
	}
	t.Logf("%d flips in %d bytes; rooms and records refused: flips = %v", flips, len(v.bytes), harmed)
	if harmed[1] == 0 {
		t.Error("no flip cost just one room")
	}
	return harmed
}

func TestARebuiltFileHasAllThatCouldBeRead(t *testing.T) {
	t.Parallel()
	const pageSize = 4096
	v := newVillage(t)
	page := bytes.Index(v.bytes, v.journals[100][10]) / pageSize
	clear(v.bytes[page*pageSize:][:pageSize])
	must(t, os.WriteFile(v.file, v.bytes, FileMode))
	at := &site{T: t, where: v.file}
	s := at.open(Options{})
	refused := v.refused(t, s)
	wantError(t, s.Check(func(Summary) {}), journal.ErrDamaged)
	must(t, s.Close())

	kept, err := Rebuild(v.file)
	must(t, err)
	if old, err := os.ReadFile(kept); err != nil || !bytes.Equal(old, v.bytes) {
		t.Errorf("the damaged file is not kept as it was (%v)", err)
	}
	s = at.open(Options{})
	rooms, damaged := damagedIn(t, s)
	if again := v.refused(t, s); rooms != 2*len(v.journals) || len(damaged) != len(refused) || !slices.Equal(again, refused) {
		t.Fatalf("%d rooms were refused; of %d, %d are now, and %d are damaged", len(refused), rooms, len(again), len(damaged))
	}
	must(t, s.Salvage(villageRoom(100), twoMembers))
	wantJournal(t, s, villageRoom(100), v.journals[100][:10])
}

// Each page that has one player's key is lost in turn.
func TestARebuildLeavesNoPlayerAbsent(t *testing.T) {
	t.Parallel()
	const pageSize = 4096
	v, pages := newVillage(t), 0
	for page := range len(v.bytes) / pageSize {
		harmed := slices.Clone(v.bytes)
		lost := harmed[page*pageSize:][:pageSize]
		if !bytes.Contains(lost, []byte(villagePlayer(100, 0).Key)) {
			continue
		}
		clear(lost)
		at := &site{T: t, where: File(t.TempDir())}
		must(t, os.WriteFile(at.where, harmed, FileMode))
		_, err := Rebuild(at.where)
		must(t, err)
		s := at.open(Options{})
		for _, key := range v.refused(t, s) {
			if s.SalvageRecord(key) != nil {
				_, err := s.ReadRecord(key)
				wantError(t, err, journal.ErrDamaged, "its data is lost")
			}
		}
		v.refused(t, s)
		pages++
	}
	if pages < 4 {
		t.Errorf("a record is on %d pages, want one of each table and index", pages)
	}
}

func TestARebuildMendsTheTablesDefinitions(t *testing.T) {
	t.Parallel()
	v := newVillage(t)
	for _, c := range [][2]string{{"WHERE occupied = 1", "WHEPE occupied = 1"}, {"chain BIGINT", "chaan BIGINT"}, {"tablewarren_saves", "tablewarren_caves"}, {"tablewarren_keys", "tablewarren_kegs"}} {
		at := &site{T: t, where: File(t.TempDir())}
		must(t, os.WriteFile(at.where, bytes.ReplaceAll(v.bytes, []byte(c[0]), []byte(c[1])), FileMode))
		s, err := Open(at.where, Options{ReadOnly: true})
		if err == nil {
			err = errors.Join(s.Check(func(r Summary) { err = errors.Join(err, r.Damage) }), err, s.Close())
		}
		wantError(t, err, journal.ErrDamaged)
		_, err = Rebuild(at.where)
		must(t, err)
		if refused := v.refused(t, at.open(Options{})); refused != nil {
			t.Errorf("with %q, %d rooms are refused", c[1], len(refused))
		}
	}
}
