package db

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
)

// put adds a room that is not there, with its journal as one snapshot and the saves that walk passes on.
func (tx *transaction) put(r *room, walk func(visit func(journal.Save) error) (tally, error)) (err error) {
	r.stamp, r.damage, r.ran = newStamp(), []byte(r.flaw), tx.store.ran.Load()
	r.tally, err = walk(func(save journal.Save) error {
		tx.addSave(r.id, &save)
		return tx.err
	})
	if r.chunks, r.chain, r.size = 0, 0, 0; len(r.entries) > 0 {
		for c := range r.extend(&journal.Batch{Entries: r.entries, Snapshot: true, Vacant: r.occupied == 0}) {
			tx.addChunk(r.id, c)
		}
	}
	tx.add(insertRow, r.values()...)
	tx.grown += r.bytes()
	if _, failed := tx.flush(); err == nil {
		err = failed
	}
	return err
}

// copyRoom puts one of this store's rooms, with its saves up to a member's, in a transaction that may be another store's.
func (s *Store) copyRoom(tx *transaction, from reader, r *room, upTo uint32) error {
	return tx.put(r, func(visit func(journal.Save) error) (tally, error) { return s.walkSaves(from, r.id, upTo, visit) })
}

// copyRecord adds one that is not there. If none of it is whole, a head that no data matches keeps it refused.
func (tx *transaction) copyRecord(r *record) error {
	if !r.head.whole && !r.body.whole {
		r.head = half{found: true, whole: true, stamp: 1}
	}
	tx.putRecord(r)
	if len(tx.waiting) < 2*groupRooms { // few enough to be answered in time, however small they are
		return tx.err
	}
	_, err := tx.flush()
	return err
}

// An Imported room is one from a store of an earlier format.
type Imported struct {
	Name               string
	Entries            [][]byte
	Vacant, HasObjects bool
	Written            time.Time
	// Damage, if set, keeps it refused until it is salvaged. Its entries are then its last whole state, if it has one.
	Damage string
}

// Import stores rooms, many in each transaction, and passes over those that are there already.
func (s *Store) Import(rooms iter.Seq2[Imported, error]) (added int, err error) {
	var group []*room
	var bytes int64
	store := func() error {
		fresh := 0
		err := s.transact(func(tx *transaction) error {
			for _, r := range group {
				var there int
				err := tx.scan([]any{&there}, `SELECT count(*) FROM warren_rooms WHERE id = $1`, r.id)
				if err == nil && there == 0 {
					fresh++
					err = tx.put(r, func(func(journal.Save) error) (tally, error) { return tally{}, nil })
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
		if group, bytes = nil, 0; err == nil {
			added += fresh
		}
		return err
	}
	for r, err := range rooms {
		if err != nil {
			return added, err
		}
		group = append(group, &room{entries: r.Entries, flaw: r.Damage, row: row{
			id: idOf(r.Name), name: []byte(r.Name), occupied: flag(!r.Vacant), precious: flag(r.HasObjects), written: r.Written.UnixMilli(),
		}})
		if bytes += (journal.Batch{Entries: r.Entries}).Size(); len(group) >= groupRooms || bytes >= groupBytes {
			if err := store(); err != nil {
				return added, err
			}
		}
	}
	return added, store()
}

// Restore copies every room and record of another store into this one, which must be empty, and passes visit each.
// A damaged one stays so, with as much of it as is whole. After an error nothing has changed.
func (s *Store) Restore(from *Store, visit func(Summary)) error {
	return s.transact(func(tx *transaction) error {
		var rooms, records int
		if err := tx.scan([]any{&rooms, &records}, `SELECT (SELECT count(*) FROM warren_rooms),
			(SELECT count(*) FROM (SELECT name FROM warren_keys UNION SELECT name FROM warren_records) AS either)`); err != nil {
			return err
		} else if rooms+records > 0 {
			return fmt.Errorf("%w: the store holds %d rooms and %d players' saves and bans, and a backup is restored only into an empty one", errRefused, rooms, records)
		}
		return from.readAll(context.Background(), func(r reader) error {
			err := from.eachRoom(r, true, func(found *room) error {
				visit(found.summary())
				return from.copyRoom(tx, r, found, everyMember)
			})
			if err != nil {
				return err
			}
			return from.eachRecord(r, "", func(found *record) error {
				visit(found.summary())
				return tx.copyRecord(found)
			})
		})
	})
}

// Backup writes every room and record, as of one moment, to a new SQLite file, and passes visit each. Servers may go on meanwhile.
func (s *Store) Backup(file string, visit func(Summary)) error {
	if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(err, fmt.Errorf("%q exists, and a backup never replaces a file", file))
	}
	// It gets its name only once it is whole.
	partial, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".partial-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }() // which fails once it has been renamed
	backup, err := Open(partial.Name(), Options{scratch: true})
	if err == nil {
		err = errors.Join(backup.Restore(s, visit), backup.Close())
	}
	if err = errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return errors.Join(os.Rename(partial.Name(), file), SyncDir(filepath.Dir(file)))
}

// Rebuild replaces an SQLite file whose structure is damaged with a fresh one that has all that can be read of it.
// It returns the name under which the old one is kept. Nothing else may have the file open.
func Rebuild(file string) (kept string, err error) {
	kept = file + ".damaged-" + time.Now().UTC().Format("20060102-150405")
	fresh := kept + ".rebuilt"
	// A file that a newer release wrote has other definitions, and must keep them.
	if old, err := Open(file, Options{ReadOnly: true}); err == nil {
		_ = old.Close() // it was only read
	} else if !errors.Is(err, journal.ErrDamaged) {
		return "", err
	}
	if err = redefine(file); err != nil {
		return "", err
	}
	old, err := Open(file, Options{})
	if err != nil {
		return "", err
	}
	// Closing it folds its log into the file.
	if err = errors.Join(old.Backup(fresh, func(Summary) {}), old.Close()); err != nil {
		return "", err
	}
	if _, err := os.Stat(file + "-wal"); !errors.Is(err, fs.ErrNotExist) {
		return "", errors.Join(errors.New("another process has the database open"), os.Remove(fresh))
	}
	// With a link, there is no moment at which the directory has no database.
	if err = os.Link(file, kept); err == nil {
		err = os.Rename(fresh, file)
	}
	return kept, errors.Join(err, SyncDir(filepath.Dir(file)))
}
