package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"time"
)

const (
	// flushBytes of statements are sent at once, which bounds what a large snapshot holds in memory.
	flushBytes = 2 << 20
	// answerTime is far beyond what any working database takes to connect, or for flushBytes.
	answerTime = 5 * time.Second
)

// A reader sees the store as it was at one moment.
type reader struct {
	ctx context.Context
	tx  interface {
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
		QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	}
}

func (r reader) one(query string, args ...any) *sql.Row {
	return r.tx.QueryRowContext(r.ctx, query, args...)
}

// each calls visit for every row of a query, until it fails.
func (r reader) each(visit func(*sql.Rows) error, query string, args ...any) error {
	rows, err := r.tx.QueryContext(r.ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // Err has any failure
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// read is readAll for what should take moments.
func (s *Store) read(work func(reader) error) error {
	ctx := context.Background()
	if s.readTime > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.readTime)
		defer cancel()
	}
	return s.readAll(ctx, work)
}

func (s *Store) readAll(ctx context.Context, work func(reader) error) error {
	tx, err := s.readers.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return s.explain(err)
	}
	defer func() { _ = tx.Rollback() }() // it has changed nothing
	return s.explain(work(reader{ctx, tx}))
}

// A connection is the one by which a store writes.
type connection struct {
	*sql.Conn
	prepared map[string]*sql.Stmt
}

type statement struct {
	query string
	args  []any
}

// A transaction gathers statements, so that many take one round trip. After an error it does nothing more.
type transaction struct {
	*connection
	store   *Store
	waiting []statement
	bytes   int
	begun   bool // something has been sent
	changed []int64
	grown   int64 // the bytes that it adds to the store
	err     error
}

// add queues a statement, and returns its place in what flush returns.
func (tx *transaction) add(query string, args ...any) (place int) {
	place = len(tx.changed) + len(tx.waiting)
	tx.waiting, tx.bytes = append(tx.waiting, statement{query, args}), tx.bytes+len(query)
	for _, arg := range args {
		if data, ok := arg.([]byte); ok {
			tx.bytes += len(data)
		}
	}
	if tx.bytes >= flushBytes {
		tx.send()
	}
	return place
}

func (tx *transaction) send() {
	if tx.err == nil && len(tx.waiting) > 0 {
		var changed []int64
		changed, tx.err = tx.store.run(tx.connection, tx.waiting)
		tx.changed, tx.begun = append(tx.changed, changed...), true
	}
	tx.waiting, tx.bytes = nil, 0
}

// flush runs what is queued, and returns how many rows each statement since the last flush has changed.
func (tx *transaction) flush() (changed []int64, err error) {
	tx.send()
	changed, tx.changed = tx.changed, nil
	return changed, tx.err
}

// scan runs what is queued, and then a query for one row.
func (tx *transaction) scan(into []any, query string, args ...any) error {
	if tx.send(); tx.err != nil {
		return tx.err
	}
	ctx, cancel := context.WithTimeout(context.Background(), answerTime)
	defer cancel()
	return tx.QueryRowContext(ctx, query, args...).Scan(into...)
}

// each runs what is queued, and then calls visit for every row of a query, until it fails.
func (tx *transaction) each(visit func(*sql.Rows) error, query string, args ...any) error {
	if tx.send(); tx.err != nil {
		return tx.err
	}
	ctx, cancel := context.WithTimeout(context.Background(), answerTime)
	defer cancel()
	return reader{ctx, tx.Conn}.each(visit, query, args...)
}

// transact returns once all that work has added is on disk. After an error, either all or none of it is.
func (s *Store) transact(work func(*transaction) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.conn == nil {
		ctx, cancel := context.WithTimeout(context.Background(), answerTime)
		defer cancel()
		conn, err := s.writers.Conn(ctx)
		if err != nil {
			return s.explain(err)
		}
		s.conn = &connection{conn, map[string]*sql.Stmt{}}
	}
	tx := &transaction{connection: s.conn, store: s}
	for _, query := range s.begin {
		tx.add(query)
	}
	err := work(tx)
	if err == nil {
		// A request may run long after it has failed. So COMMIT is not in the first, but follows once the rows are locked.
		if !tx.begun {
			tx.send()
		}
		if tx.grown != 0 {
			tx.add(`INSERT INTO warren_usage VALUES ($1, $2) ON CONFLICT (slot) DO UPDATE SET bytes = warren_usage.bytes + $2`, s.slot, tx.grown)
		}
		tx.add(`COMMIT`)
		_, err = tx.flush()
	}
	if err != nil {
		s.hangUp()
		return s.explain(err)
	}
	s.size.Add(tx.grown)
	return nil
}

// hangUp closes the connection, which undoes a transaction whatever state it is in. The caller holds s.writing.
func (s *Store) hangUp() {
	if s.conn == nil {
		return
	}
	for _, prepared := range s.conn.prepared {
		_ = prepared.Close()
	}
	_ = s.conn.Raw(func(any) error { return driver.ErrBadConn }) // or the pool would keep it
	s.conn = nil
}
