// Package db keeps rooms in SQL: in SQLite inside one server, and in PostgreSQL under a cluster.
//
// It owns the tables, and the promise that a room comes back whole or is refused by name. Neither
// database is trusted to notice damage, so every row has a checksum, and a room's row says what the
// others should add up to. Records, which belong to no room, have the same promise. What entries and saves mean
// is left to package host.
package db

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
)

// Format is the version of the tables.
const Format = 2

// tables are the same in both databases. Times are in Unix milliseconds. A row of each is:
//
//   - warren_store: the format, and the store's running time. Every format keeps the first column, so that an older release can refuse it.
//   - warren_usage: a part of the store's size. Each process adds to a row of its own, so nodes seldom wait for one another.
//   - warren_rooms: a room, and what its chunks and saves should add up to. Its id is the first 63 bits of the SHA-256 of its name.
//   - warren_chunks: a part of a room's journal.
//   - warren_saves: an absent member's private objects, found by the member's ID or its subject.
//   - warren_dropped: a chunk, a save or a record that a repair has set aside.
//
// A sum is the CRC-32C of a row's numbers, as 8 little-endian bytes each, and then of its data.
const tables = `
CREATE TABLE IF NOT EXISTS warren_store (format BIGINT PRIMARY KEY, ran BIGINT NOT NULL, seen BIGINT NOT NULL);
CREATE TABLE IF NOT EXISTS warren_usage (slot BIGINT PRIMARY KEY, bytes BIGINT NOT NULL);
CREATE TABLE IF NOT EXISTS warren_rooms (
	id BIGINT PRIMARY KEY, stamp BIGINT NOT NULL, name BYTEA NOT NULL, damage BYTEA NOT NULL,
	chunks BIGINT NOT NULL, chain BIGINT NOT NULL, size BIGINT NOT NULL,
	saves BIGINT NOT NULL, saves_size BIGINT NOT NULL, members BIGINT NOT NULL, subjects BIGINT NOT NULL,
	occupied BIGINT NOT NULL, precious BIGINT NOT NULL, keep BIGINT NOT NULL, written BIGINT NOT NULL, ran BIGINT NOT NULL,
	sum BIGINT NOT NULL);
CREATE INDEX IF NOT EXISTS warren_occupied ON warren_rooms (id) WHERE occupied = 1;
CREATE INDEX IF NOT EXISTS warren_written ON warren_rooms (written) WHERE occupied = 0;
CREATE INDEX IF NOT EXISTS warren_kept ON warren_rooms ((written + keep)) WHERE occupied = 0 AND keep > 0;
CREATE INDEX IF NOT EXISTS warren_bare ON warren_rooms (ran) WHERE occupied = 0 AND precious = 0 AND keep = 0;
CREATE TABLE IF NOT EXISTS warren_chunks (
	room BIGINT NOT NULL, number BIGINT NOT NULL, flags BIGINT NOT NULL, written BIGINT NOT NULL, sum BIGINT NOT NULL, data BYTEA NOT NULL,
	PRIMARY KEY (room, number));
CREATE TABLE IF NOT EXISTS warren_saves (
	room BIGINT NOT NULL, member BIGINT NOT NULL, subject BIGINT NOT NULL, sum BIGINT NOT NULL, data BYTEA NOT NULL,
	PRIMARY KEY (room, member));
CREATE INDEX IF NOT EXISTS warren_subjects ON warren_saves (room, subject);
CREATE TABLE IF NOT EXISTS warren_dropped (dropped BIGINT NOT NULL, name BYTEA NOT NULL, kind TEXT NOT NULL, number BIGINT, data BYTEA);
INSERT INTO warren_store VALUES (2, 0, 0) ON CONFLICT DO NOTHING;` + recordTables

var errClosed = fmt.Errorf("%w: it is closed", journal.ErrUnavailable)

// Options are a Store's settings. All may be left zero.
type Options struct {
	// ReadOnly changes nothing, not even to create the store.
	ReadOnly bool
	// Expire deletes the rooms and bans whose time has come, and counts the store's running time. It is for a server.
	Expire bool
	// Keep is how long the operator wants an empty room kept, or 0 if the operator does not say.
	Keep time.Duration
	// InUse, if set, spares a room that another node has open.
	InUse func(room string) bool
	// AllowUnsynced accepts a PostgreSQL that acknowledges commits before they are on disk.
	AllowUnsynced bool
	Now           func() time.Time // the wall clock
	Logger        *slog.Logger

	scratch bool // the file is worthless until it is closed, so nothing need be synced
}

// A database is what differs between SQLite and PostgreSQL.
type database struct {
	readers, writers *sql.DB
	// begin starts a transaction that writes, and exclude keeps other processes from changing the tables' definitions until it ends.
	begin   []string
	exclude string
	// hasTable is a query for how many tables have a name.
	hasTable string
	// run executes statements in order, and returns how many rows each changed.
	run func(c *connection, all []statement) ([]int64, error)
	// explain wraps an error in the one of package journal that it amounts to, if any.
	explain func(error) error
	// verify, if set, looks for damage in the database's own structure.
	verify func() error
	// readTime bounds a read, in case the connection has fallen silent.
	readTime time.Duration
}

// A Store is a journal.Store in a database, which other processes may be using too. It is safe for concurrent use.
type Store struct {
	database
	options Options
	slot    int64 // its row of warren_usage, so that nodes seldom wait for one another
	// noRecords is set if it is only read, and lacks their tables.
	noRecords bool

	writing sync.Mutex // guards conn
	conn    *connection

	size, ran atomic.Int64 // as last read

	mu      sync.Mutex
	open    map[string]*openRoom
	queue   []*write
	busy    bool // a goroutine is writing the queue
	closed  bool
	stop    chan struct{}
	working sync.WaitGroup
}

var _ journal.Store = (*Store)(nil)

// IsURL reports whether Open would take a text for PostgreSQL's.
func IsURL(where string) bool {
	return strings.HasPrefix(where, "postgres://") || strings.HasPrefix(where, "postgresql://")
}

// Open returns the store in an SQLite file or at a postgres:// URL, and creates it if need be. It reads no room.
func Open(where string, o Options) (*Store, error) {
	const slots = 256
	if o.Now == nil {
		o.Now = time.Now
	}
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	s := &Store{options: o, slot: rand.Int64N(slots), open: map[string]*openRoom{}, stop: make(chan struct{})}
	var err error
	if IsURL(where) {
		s.database, err = openPostgres(where, o)
	} else {
		s.database, err = openSQLite(where, o)
	}
	if err != nil {
		return nil, err
	}
	if err = s.start(); err != nil {
		_ = s.Close() // nothing has been acknowledged
		return nil, err
	}
	return s, nil
}

func (s *Store) start() error {
	var found, format int64
	err := s.read(func(r reader) error { return r.one(s.hasTable, "warren_store").Scan(&found) })
	switch {
	case err != nil:
	case found == 0 && s.options.ReadOnly:
		err = errors.New("no server has kept rooms there")
	case found == 0:
		err = s.Migrate(tables)
	}
	if err == nil {
		err = s.read(func(r reader) error { return r.one(`SELECT max(format) FROM warren_store`).Scan(&format) })
	}
	switch {
	case err != nil:
		return err
	case format > Format:
		return fmt.Errorf("a newer release wrote it: it has format %d, and this release reads format %d", format, Format)
	}
	if err = s.findRecords(); err != nil {
		return err
	}
	if err = s.refresh(); err == nil && s.options.Expire {
		s.working.Go(s.tidyUntilClosed)
	}
	return err
}

// refresh reads what other processes may have changed.
func (s *Store) refresh() error {
	return s.read(func(r reader) error {
		var size, ran int64
		err := r.one(`SELECT (SELECT CAST(coalesce(sum(bytes), 0) AS BIGINT) FROM warren_usage), ran FROM warren_store`).Scan(&size, &ran)
		if err == nil {
			s.size.Store(size)
			s.ran.Store(ran)
		}
		return err
	})
}

// Migrate runs statements that create tables if they do not exist, safely among nodes that start together.
func (s *Store) Migrate(statements string) error {
	return s.transact(func(tx *transaction) error {
		if s.exclude != "" {
			tx.add(s.exclude)
		}
		if _, err := tx.flush(); err != nil {
			return err
		}
		_, err := tx.ExecContext(context.Background(), statements)
		return err
	})
}

// SQL is the database, for tables of the caller's own.
func (s *Store) SQL() *sql.DB { return s.readers }

// Size is about the bytes of all rooms and records.
func (s *Store) Size() int64 { return s.size.Load() }

// Close waits for the appends under way.
func (s *Store) Close() error {
	s.mu.Lock()
	again := s.closed
	s.closed = true
	s.mu.Unlock()
	if again {
		return nil
	}
	close(s.stop)
	s.working.Wait()
	s.writing.Lock()
	defer s.writing.Unlock()
	s.hangUp()
	return errors.Join(s.readers.Close(), s.writers.Close())
}
