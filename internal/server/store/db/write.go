package db

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
)

const (
	// A transaction takes up to groupRooms batches, or as many as make groupBytes. They then share one sync.
	groupRooms = 512
	groupBytes = 4 << 20
	// patience is how long an append waits for a database that is restarting or failing over, and retryEvery how often it asks.
	patience   = 20 * time.Second
	retryEvery = 100 * time.Millisecond
)

var (
	errFenced = fmt.Errorf("%w: another process has taken, changed or deleted it", journal.ErrUnavailable)
	// errRefused marks an error of this package's own, which says nothing of the database.
	errRefused = errors.New("refused")
)

const (
	insertRow = `INSERT INTO warren_rooms VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17) ON CONFLICT DO NOTHING`
	updateRow = `UPDATE warren_rooms SET (stamp, name, damage, chunks, chain, size, saves, saves_size, members, subjects, occupied, precious, keep, written, ran, sum) =
		($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17) WHERE id = $1 AND stamp = $18`
	insertChunk  = `INSERT INTO warren_chunks VALUES ($1, $2, $3, $4, $5, $6)`
	deleteChunks = `DELETE FROM warren_chunks WHERE room = $1`
	insertSave   = `INSERT INTO warren_saves VALUES ($1, $2, $3, $4, $5)`
)

func newStamp() int64 { return 1 + rand.Int64N(math.MaxInt64) }

// A write is a batch on its way to the database.
type write struct {
	room        *openRoom // nil if it is only swaps
	batch       journal.Batch
	done        func(error)
	since       time.Time
	before, row row   // the second has no stamp until the first try
	mark        int64 // of its records, once they have been added to a transaction
	err         error
}

// Append implements journal.Store. Batches that arrive while a transaction is under way all go in the next.
func (s *Store) Append(name string, b journal.Batch, done func(error)) {
	w := &write{batch: b, done: done, since: time.Now()}
	if err := s.enqueue(name, w); err != nil {
		done(fmt.Errorf("room %q cannot be stored: %w", name, err))
	}
}

func (s *Store) enqueue(name string, w *write) error {
	if err := checkSwaps(w.batch.Swaps); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch w.room = s.open[name]; {
	case s.closed:
		return errClosed
	case w.room == nil:
		return errors.New("it is not open")
	case w.room.appending:
		return errors.New("an append is under way")
	case w.room.failed:
		return fmt.Errorf("%w: an earlier append failed", journal.ErrUnavailable)
	case w.room.stamp == 0 && !w.batch.Snapshot:
		return errors.New("its journal must begin with a snapshot")
	}
	w.before, w.room.appending = w.room.row, true
	s.push(w)
	return nil
}

// push queues a write. The caller holds s.mu.
func (s *Store) push(w *write) {
	if s.queue = append(s.queue, w); !s.busy {
		s.busy = true
		s.working.Go(s.writeQueue)
	}
}

func (s *Store) writeQueue() {
	for group := s.nextGroup(); len(group) > 0; group = s.nextGroup() {
		s.writeGroup(group)
		// A room answers its members as it hears, which the next transaction need not wait for.
		s.working.Go(func() {
			for _, w := range group {
				s.finish(w)
			}
		})
	}
}

// nextGroup names no record twice: the second write to one waits for the next group, and so sees what became of the first.
func (s *Store) nextGroup() (group []*write) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var rest []*write
	var bytes int64
	named := map[string]bool{}
	isNamed := func(swap journal.Swap) bool { return named[swap.Key] }
	for _, w := range s.queue {
		if len(group) >= groupRooms || bytes >= groupBytes || slices.ContainsFunc(w.batch.Swaps, isNamed) {
			rest = append(rest, w)
			continue
		}
		group, bytes = append(group, w), bytes+w.batch.Size()
		for _, swap := range w.batch.Swaps {
			named[swap.Key], bytes = true, bytes+int64(len(swap.Data))
		}
	}
	s.queue, s.busy = rest, len(group) > 0
	return group
}

// writeGroup gives each write its outcome.
func (s *Store) writeGroup(group []*write) {
	for {
		err := s.transact(func(tx *transaction) error { return s.writeAll(tx, group) })
		switch passing := errors.Is(err, journal.ErrUnavailable); {
		case err == nil:
			return
		case passing && time.Since(group[0].since) < patience && s.pause(retryEvery):
			continue
		case !passing && len(group) > 1: // the fault may lie with one room
			for i := range group {
				s.writeGroup(group[i : i+1])
			}
			return
		}
		for _, w := range group {
			w.err = err
		}
		return
	}
}

// pause waits, unless the store is closed first.
func (s *Store) pause(d time.Duration) (waited bool) {
	select {
	case <-s.stop:
		return false
	case <-time.After(d):
		return true
	}
}

// writeAll first takes the records that are to be swapped. It then replaces the row of each room whose swaps
// can be made, which fences the others out, and adds the rest for those whose row it got.
func (s *Store) writeAll(tx *transaction, group []*write) error {
	var swaps []journal.Swap
	for _, w := range group {
		swaps = append(swaps, w.batch.Swaps...)
	}
	held, err := s.lock(tx, swaps)
	if err != nil {
		return err
	}
	places := make([]int, len(group))
	for i, w := range group {
		if w.room == nil {
			continue
		}
		if err := s.plan(tx, w); err != nil {
			return err
		}
		switch w.err = held.check(w.batch.Swaps); {
		case w.err != nil:
		case w.before.stamp == 0:
			places[i] = tx.add(insertRow, w.row.values()...)
		default:
			places[i] = tx.add(updateRow, append(w.row.values(), w.before.stamp)...)
		}
	}
	changed, err := tx.flush()
	for i := 0; i < len(group) && err == nil; i++ {
		switch w := group[i]; {
		case w.room == nil:
			w.swapAlone(tx, held)
		case w.err == nil && changed[places[i]] == 1:
			w.add(tx)
			w.swap(tx, held)
		default:
			err = w.refuse(tx)
		}
	}
	held.unlock(tx)
	return err
}

// refuse gives its outcome to a batch that this try cannot store. The last may have, and only its answer been lost.
func (w *write) refuse(tx *transaction) error {
	var stamp int64
	switch err := tx.scan([]any{&stamp}, `SELECT stamp FROM warren_rooms WHERE id = $1`, w.row.id); {
	case err != nil && !errors.Is(err, sql.ErrNoRows):
		return err
	case stamp == w.row.stamp:
		w.err = nil
	case w.err == nil:
		w.err = errFenced
	case errors.Is(w.err, journal.ErrChanged):
		w.err = fmt.Errorf("%w: %w", journal.ErrUnavailable, w.err)
	}
	return nil
}

// plan works out the row that a write leaves. It does so once, however often the write is tried.
func (s *Store) plan(tx *transaction, w *write) error {
	if w.row.stamp != 0 {
		return nil
	}
	r, b := w.before, &w.batch
	for _, save := range b.Saves {
		var subject, size int64
		switch err := tx.scan([]any{&subject, &size}, `SELECT subject, length(data) FROM warren_saves WHERE room = $1 AND member = $2`, r.id, int64(save.Member)); {
		case err == nil:
			r.count(int64(save.Member), subject, size, -1)
		case !errors.Is(err, sql.ErrNoRows):
			return err
		}
		if len(save.Data) > 0 {
			r.count(int64(save.Member), int64(save.Subject), int64(len(save.Data)), 1)
		}
	}
	r.stamp, r.written, r.ran = newStamp(), s.now(), s.ran.Load()
	r.occupied, r.precious = flag(!b.Vacant), flag(b.HasObjects || r.saves > 0)
	r.keep = (min(b.Keep, math.MaxInt64-time.Millisecond) + time.Millisecond - 1).Milliseconds()
	for range r.extend(b) {
	}
	w.row = r
	return nil
}

// add adds a batch's chunks and saves.
func (w *write) add(tx *transaction) {
	r := w.before
	if r.written = w.row.written; w.batch.Snapshot {
		tx.add(deleteChunks, r.id)
	}
	for c := range r.extend(&w.batch) {
		tx.addChunk(r.id, c)
	}
	for i := range w.batch.Saves {
		save := &w.batch.Saves[i]
		if tx.add(`DELETE FROM warren_saves WHERE room = $1 AND member = $2`, r.id, int64(save.Member)); len(save.Data) > 0 {
			tx.addSave(r.id, save)
		}
	}
	tx.grown += w.row.bytes() - w.before.bytes()
}

func (tx *transaction) addChunk(room int64, c *chunk) {
	tx.add(insertChunk, room, c.number, c.flags, c.written, c.sum, c.data)
}

func (tx *transaction) addSave(room int64, s *journal.Save) {
	tx.add(insertSave, room, int64(s.Member), int64(s.Subject), saveChecksum(room, s), s.Data)
}

func (s *Store) finish(w *write) {
	if w.room == nil {
		w.done(w.err)
		return
	}
	s.mu.Lock()
	if w.room.appending, w.room.failed = false, w.err != nil; w.err == nil {
		w.room.row = w.row
	} else {
		w.err = fmt.Errorf("room %q cannot be stored: %w", w.before.name, w.err)
	}
	s.mu.Unlock()
	w.done(w.err)
}
