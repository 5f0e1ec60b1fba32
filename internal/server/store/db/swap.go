package db

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
)

// maxKey is well within the 2,704 bytes that PostgreSQL can index.
const maxKey = 2048

const (
	// lockHead changes one row if there was none, and otherwise only waits for the row and holds it.
	lockHead   = `INSERT INTO warren_keys VALUES ($1, 0, 0, 0, 0) ON CONFLICT (name) DO UPDATE SET mark = 0 WHERE FALSE`
	deleteHead = `DELETE FROM warren_keys WHERE name = $1`
)

// Swap implements journal.Store. It shares a transaction with the batches that are waiting.
//
// If the database's answer is lost and the record then changes again, nothing tells whether the swap
// came between. The error is then journal.ErrUnavailable as well as journal.ErrChanged.
func (s *Store) Swap(swap journal.Swap) error { return s.swapAll([]journal.Swap{swap}) }

// swapAll makes all of some swaps or none, apart from any room.
func (s *Store) swapAll(swaps []journal.Swap) error {
	done := make(chan error, 1)
	w := &write{batch: journal.Batch{Swaps: swaps}, done: func(err error) { done <- err }, since: time.Now()}
	if err := checkSwaps(swaps); err != nil {
		return err
	}
	s.mu.Lock()
	if s.closed {
		w.done(errClosed)
	} else {
		s.push(w)
	}
	s.mu.Unlock()
	return <-done
}

func checkSwaps(swaps []journal.Swap) error {
	named := make(map[string]bool, len(swaps))
	for _, swap := range swaps {
		switch {
		case swap.Key == "" || len(swap.Key) > maxKey:
			return fmt.Errorf("a record's key has %d bytes, and must have 1 to %d", len(swap.Key), maxKey)
		case len(swap.Data) > 0 && swap.Stamp <= 0:
			return fmt.Errorf("record %q is given stamp %d, which must be above 0", swap.Key, swap.Stamp)
		case named[swap.Key]:
			return fmt.Errorf("record %q is named twice", swap.Key)
		}
		named[swap.Key] = true
	}
	return nil
}

// locked records are those that a transaction holds and has yet to replace, by key.
type locked map[string]*record

// lock keeps other processes from the records of some swaps, absent ones included, and reads them. It skips
// the data of one whose stamp will settle the matter. The transaction must end with unlock.
//
// Every transaction takes its records in order of key, and before any room's row, so they cause no deadlock between nodes.
func (s *Store) lock(tx *transaction, swaps []journal.Swap) (locked, error) {
	if len(swaps) == 0 {
		return nil, nil
	}
	held, places := locked{}, map[string]int{}
	for _, swap := range swaps {
		held[swap.Key] = &record{key: swap.Key}
	}
	for _, key := range slices.Sorted(maps.Keys(held)) {
		places[key] = tx.add(lockHead, []byte(key))
	}
	changed, err := tx.flush()
	if err != nil {
		return nil, err
	}
	var present, doubtful []*record
	for key, r := range held {
		if changed[places[key]] == 0 {
			present = append(present, r)
		}
	}
	if err := s.fetch(tx, present, heads); err != nil {
		return nil, err
	}
	for _, swap := range swaps {
		if r := held[swap.Key]; !r.head.whole || swap.From == journal.AnyStamp {
			doubtful = append(doubtful, r)
		} else {
			r.body = r.head
		}
	}
	return held, s.fetch(tx, doubtful, bodies)
}

// unlock removes the rows that stood in for absent ones.
func (l locked) unlock(tx *transaction) {
	for key, r := range l {
		if !r.head.found {
			tx.add(deleteHead, []byte(key))
		}
	}
}

// check says why some swaps cannot be made, if they cannot.
func (l locked) check(swaps []journal.Swap) error {
	for _, swap := range swaps {
		switch r := l[swap.Key]; {
		case swap.From == journal.AnyStamp:
		case r.err() != nil:
			return r.err()
		case r.head.stamp != swap.From:
			return fmt.Errorf("record %q: %w", swap.Key, journal.ErrChanged)
		}
	}
	return nil
}

// replace stores a record in place of one that is held. Of one that is damaged it keeps a copy in warren_dropped.
func (l locked) replace(tx *transaction, r *record) {
	old := l[r.key]
	if old.err() != nil {
		tx.add(`INSERT INTO warren_dropped SELECT CAST($2 AS BIGINT), name, 'record', stamp, data FROM warren_records WHERE name = $1`, []byte(r.key), tx.store.now())
	}
	tx.grown -= old.bytes()
	tx.putRecord(r)
	delete(l, r.key)
}

// swap adds a write's swaps, which have passed check.
func (w *write) swap(tx *transaction, held locked) {
	if w.mark == 0 {
		w.mark = newStamp()
	}
	for _, swap := range w.batch.Swaps {
		held.replace(tx, newRecord(swap.Record, w.mark))
	}
}

// swapAlone gives its outcome to a write that has no room.
func (w *write) swapAlone(tx *transaction, held locked) {
	tried := w.mark != 0
	differs := func(swap journal.Swap) bool {
		if len(swap.Data) == 0 {
			return !held[swap.Key].absent()
		}
		return held[swap.Key].head.mark != w.mark
	}
	switch w.err = held.check(w.batch.Swaps); {
	case tried && !slices.ContainsFunc(w.batch.Swaps, differs): // only the answer was lost
		w.err = nil
	case w.err == nil:
		w.swap(tx, held)
	case tried && errors.Is(w.err, journal.ErrChanged):
		w.err = fmt.Errorf("%w, perhaps after this change was stored: %w", w.err, journal.ErrUnavailable)
	}
}
