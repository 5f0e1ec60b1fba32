package db

import (
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/warren/warren/internal/core/room/journal"
)

// recordTables hold each record twice over: warren_keys says what there should be, and warren_records has it.
// The row of warren_usage tells a store that has yet to gain them from one in which damage hides them.
const recordTables = `
CREATE TABLE IF NOT EXISTS warren_keys (name BYTEA PRIMARY KEY, stamp BIGINT NOT NULL, mark BIGINT NOT NULL, sum BIGINT NOT NULL, size BIGINT NOT NULL);
CREATE TABLE IF NOT EXISTS warren_records (name BYTEA PRIMARY KEY, stamp BIGINT NOT NULL, mark BIGINT NOT NULL, sum BIGINT NOT NULL, data BYTEA NOT NULL);
INSERT INTO warren_usage VALUES (-1, 0) ON CONFLICT DO NOTHING`

// fetchAtOnce records are read by one query. It bounds the round trips of a long list, and the saves that are in memory.
const fetchAtOnce = 32

// A record is what has been found of one. It is absent only if neither table has it.
type record struct {
	key        string
	head, body half // in warren_keys, and in warren_records
}

// A half is one of a record's two rows.
type half struct {
	found, whole bool
	stamp        int64
	mark         int64  // drawn for each write, so that no other write's rows can pass for its own
	size         int64  // of the data
	data         []byte // which a head lacks
}

func (h *half) checksum(key string) int64 {
	return checksum(h.data, checksum([]byte(key)), h.stamp, h.mark, h.size)
}

// newRecord returns the rows that a write leaves.
func newRecord(r journal.Record, mark int64) *record {
	if len(r.Data) == 0 {
		return &record{key: r.Key}
	}
	head := half{found: true, whole: true, stamp: r.Stamp, mark: mark, size: int64(len(r.Data))}
	body := head
	body.data = r.Data
	return &record{r.Key, head, body}
}

func (r *record) absent() bool { return !r.head.found && !r.body.found }

// salvageable reports whether the data is whole, and nothing says that there was any later.
func (r *record) salvageable() bool {
	return r.body.whole && (!r.head.whole || r.head.mark == r.body.mark)
}

func (r *record) err() error {
	switch {
	case r.absent(), r.salvageable() && r.head.whole:
		return nil
	case r.salvageable():
		return fmt.Errorf("record %q is %w: the note of what it had stored is lost", r.key, journal.ErrDamaged)
	}
	return fmt.Errorf("record %q is %w: its data is lost", r.key, journal.ErrDamaged)
}

func (r *record) value() (journal.Record, error) {
	if err := r.err(); err != nil {
		return journal.Record{Key: r.key}, err
	}
	return journal.Record{Key: r.key, Stamp: r.body.stamp, Data: r.body.data}, nil
}

// bytes is about what it takes in all.
func (r *record) bytes() int64 {
	for _, h := range [...]*half{&r.head, &r.body} {
		if h.whole {
			return 2*(rowSize+int64(len(r.key))) + h.size
		}
	}
	return 0
}

func (r *record) summary() Summary {
	return Summary{Name: r.key, Record: true, Salvageable: r.salvageable(), Size: r.bytes(), Damage: r.err()}
}

// A source is a reader, or a transaction.
type source interface {
	each(visit func(*sql.Rows) error, query string, args ...any) error
}

// A side is one of the two tables.
type side struct {
	table, lastColumn string
	of                func(*record) *half
}

var (
	heads  = side{"warren_keys", "size", func(r *record) *half { return &r.head }}
	bodies = side{"warren_records", "data", func(r *record) *half { return &r.body }}
)

// fetch fills in some halves of records.
func (s *Store) fetch(from source, records []*record, sides ...side) error {
	for some := range slices.Chunk(records, fetchAtOnce) {
		for _, side := range sides {
			flawed, err := s.flawed(side.query(from, some))
			if flawed && len(some) == 1 {
				*side.of(some[0]) = half{found: true}
			} else if flawed { // to find out whose the damage is
				for i := 0; i < len(some) && err == nil; i++ {
					err = s.fetch(from, some[i:i+1], side)
				}
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// query fails with errFlaw at a row that is not whole, or not one that it asked for.
func (d side) query(from source, records []*record) error {
	places, keys := make([]string, len(records)), make([]any, len(records))
	for i, r := range records {
		places[i], keys[i], *d.of(r) = "$"+strconv.Itoa(i+1), []byte(r.key), half{}
	}
	return from.each(func(rows *sql.Rows) error {
		var key string
		var sum int64
		h := half{found: true, whole: true}
		last := any(&h.size)
		if d.table == bodies.table {
			last = &h.data
		}
		err := scan(rows, &key, &h.stamp, &h.mark, &sum, last)
		h.size += int64(len(h.data))
		i := slices.IndexFunc(records, func(r *record) bool { return r.key == key })
		if err != nil || i < 0 || sum != h.checksum(key) || d.of(records[i]).found {
			return errFlaw
		}
		*d.of(records[i]) = h
		return nil
	}, `SELECT name, stamp, mark, sum, `+d.lastColumn+` FROM `+d.table+` WHERE name IN (`+strings.Join(places, ", ")+`)`, keys...)
}

// putRecord stores the halves of a record that are whole, and removes the others.
func (tx *transaction) putRecord(r *record) {
	key := []byte(r.key)
	if h := &r.head; h.whole {
		tx.add(`INSERT INTO warren_keys VALUES ($1, $2, $3, $4, $5) ON CONFLICT (name) DO UPDATE SET (stamp, mark, sum, size) = ($2, $3, $4, $5)`,
			key, h.stamp, h.mark, h.checksum(r.key), h.size)
	} else {
		tx.add(deleteHead, key)
	}
	if h := &r.body; h.whole {
		tx.add(`INSERT INTO warren_records VALUES ($1, $2, $3, $4, $5) ON CONFLICT (name) DO UPDATE SET (stamp, mark, sum, data) = ($2, $3, $4, $5)`,
			key, h.stamp, h.mark, h.checksum(r.key), h.data)
	} else {
		tx.add(`DELETE FROM warren_records WHERE name = $1`, key)
	}
	tx.grown += r.bytes()
}
