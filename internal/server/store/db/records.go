package db

import (
	"errors"
	"iter"

	"github.com/warren/warren/internal/core/room/journal"
)

// ReadRecord implements journal.Store.
func (s *Store) ReadRecord(key string) (journal.Record, error) { return journal.Record{Key: key}, nil }

// Swap implements journal.Store.
func (s *Store) Swap(journal.Swap) error { return errors.ErrUnsupported }

// ListRecords implements journal.Store.
func (s *Store) ListRecords(string) iter.Seq2[journal.Record, error] {
	return func(func(journal.Record, error) bool) {}
}
