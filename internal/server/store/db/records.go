package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/warren/warren/internal/core/room/journal"
)

// findRecords gives the tables of records to a store that has never had them, unless it is only to be read.
func (s *Store) findRecords() error {
	var traces int64
	err := s.read(func(r reader) (err error) {
		for _, side := range [...]side{heads, bodies} {
			if err = r.one(s.hasTable, side.table).Scan(&traces); err != nil || traces > 0 {
				return err
			}
		}
		return r.one(`SELECT count(*) FROM warren_usage WHERE slot = -1`).Scan(&traces)
	})
	if err != nil || traces > 0 {
		return err
	}
	if s.noRecords = s.options.ReadOnly; s.noRecords {
		return nil
	}
	return s.Migrate(recordTables)
}

// ReadRecord implements journal.Store. It looks once into each of two indexes, whether or not there is such a record.
func (s *Store) ReadRecord(key string) (journal.Record, error) {
	found := &record{key: key}
	if !s.noRecords {
		if err := s.read(func(r reader) error { return s.fetch(r, []*record{found}, heads, bodies) }); err != nil {
			return journal.Record{Key: key}, fmt.Errorf("record %q cannot be read: %w", key, err)
		}
	}
	return found.value()
}

// ListRecords implements journal.Store. It sees them as of one moment. An error that ends the list comes with no Key.
func (s *Store) ListRecords(prefix string) iter.Seq2[journal.Record, error] {
	return func(yield func(journal.Record, error) bool) {
		err := s.readAll(context.Background(), func(r reader) error {
			return s.eachRecord(r, prefix, func(found *record) error {
				if !yield(found.value()) {
					return errEnough
				}
				return nil
			})
		})
		if err != nil && !errors.Is(err, errEnough) {
			yield(journal.Record{}, fmt.Errorf("the records cannot be listed: %w", err))
		}
	}
}

// eachRecord examines every record with a prefix of which there is any trace, in order of key.
func (s *Store) eachRecord(r reader, prefix string, visit func(*record) error) error {
	if s.noRecords {
		return nil
	}
	keys, err := s.recordKeys(r, prefix)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(keys, fetchAtOnce) {
		records := make([]*record, len(some))
		for i, key := range some {
			records[i] = &record{key: key}
		}
		err := s.fetch(r, records, heads, bodies)
		for i := 0; i < len(records) && err == nil; i++ {
			if !records[i].absent() { // a damaged key may name one that never was
				err = visit(records[i])
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// recordKeys walks both tables, and from the other end too if damage cuts a walk short.
func (s *Store) recordKeys(r reader, prefix string) ([]string, error) {
	where, bounds := rangeOf(prefix)
	keys, finished := map[string]bool{}, false
	for _, side := range [...]side{heads, bodies} {
		for _, direction := range [...]string{` ASC`, ` DESC`} {
			flawed, err := s.flawed(r.each(func(rows *sql.Rows) error {
				var key string
				if rows.Scan(&key) == nil && key != "" && strings.HasPrefix(key, prefix) {
					keys[key] = true
				}
				return nil
			}, `SELECT name FROM `+side.table+where+` ORDER BY name`+direction, bounds...))
			if err != nil {
				return nil, err
			} else if !flawed {
				finished = true
				break
			}
		}
	}
	if !finished { // so a copy would make some seem absent
		return nil, fmt.Errorf("the database is %w (neither of its lists of players' saves and bans can be read to the end)", journal.ErrDamaged)
	}
	return slices.Sorted(maps.Keys(keys)), nil
}

// rangeOf returns a clause for the keys that have a prefix, and its arguments.
func rangeOf(prefix string) (where string, bounds []any) {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] < 0xff {
			return ` WHERE name >= $1 AND name < $2`, []any{[]byte(prefix), append([]byte(prefix[:i]), prefix[i]+1)}
		}
	}
	return "", nil
}
