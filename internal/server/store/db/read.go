package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
)

// An openRoom is what a writer knows of a room. It is guarded by Store.mu.
type openRoom struct {
	row
	appending, failed bool
}

// A room is as much of one as has been found whole.
type room struct {
	row     // as it should be for that much; its stamp is what was found
	entries [][]byte
	// flaw says what is wrong, if anything is.
	flaw string
}

func (r *room) absent() bool { return r.stamp == 0 && r.flaw == "" }

func (r *room) err() error {
	if r.flaw == "" {
		return nil
	}
	return fmt.Errorf("room %q is %w: %s", r.name, journal.ErrDamaged, r.flaw)
}

// errFlaw ends a walk over rows at one that cannot be right.
var errFlaw = errors.New("a row is damaged")

// scan is Scan, for a row in which damage may have changed a column's type.
func scan(rows *sql.Rows, into ...any) error {
	if rows.Scan(into...) != nil {
		return errFlaw
	}
	return nil
}

// flawed sorts the outcome of a walk over rows into damage and other failures.
func (s *Store) flawed(err error) (bool, error) {
	if errors.Is(err, errFlaw) || errors.Is(s.explain(err), journal.ErrDamaged) {
		return true, nil
	}
	return false, err
}

// readRow returns a zero row if there is none, and also one that is damaged, as far as it can be read.
func (s *Store) readRow(r reader, id int64) (found row, flawed bool, err error) {
	flawed, err = s.flawed(r.each(func(rows *sql.Rows) error {
		if scan(rows, found.columns()...) != nil || found.id != id || found.sum != found.checksum() || found.stamp == 0 {
			return errFlaw
		}
		return nil
	}, `SELECT `+rowColumns+` FROM warren_rooms WHERE id = $1`, id))
	return found, flawed, err
}

// readRoom checks a room's row and its journal against each other. The name may be empty if it is not known.
func (s *Store) readRoom(r reader, id int64, name string, collect bool) (*room, error) {
	stored, flawedRow, err := s.readRow(r, id)
	if err != nil {
		return nil, err
	}
	found := &room{row: stored}
	if flawedRow || stored.stamp == 0 {
		found.row = row{id: id, stamp: stored.stamp, name: []byte(name), precious: 1}
	}
	found.chunks, found.chain, found.size = 0, 0, 0

	var entries [][]byte
	sofar := found.row
	flawedChunk, err := s.flawed(r.each(func(rows *sql.Rows) error {
		var c chunk
		if scan(rows, &c.number, &c.flags, &c.written, &c.sum, &c.data) != nil || c.number != sofar.chunks+1 || c.sum != c.checksum(id, sofar.chain) {
			return errFlaw
		}
		var whole bool
		if entries, whole = appendEntries(entries, c.data); !whole || c.number == 1 && len(entries) == 0 {
			return errFlaw
		}
		if c.number == 1 {
			found.name, entries = append([]byte{}, entries[0]...), entries[1:]
		}
		if !collect {
			entries = nil
		}
		sofar.chunks, sofar.chain, sofar.size = c.number, c.sum, sofar.size+int64(len(c.data))+rowSize
		if c.flags&closing != 0 {
			found.chunks, found.chain, found.size, found.entries = sofar.chunks, sofar.chain, sofar.size, entries
			found.written, found.occupied = c.written, flag(c.flags&vacant == 0)
		}
		return nil
	}, `SELECT number, flags, written, sum, data FROM warren_chunks WHERE room = $1 ORDER BY number`, id))

	switch whole := !flawedChunk && sofar.chunks == stored.chunks && sofar.chain == stored.chain; {
	case err != nil:
		return nil, err
	case flawedRow || stored.stamp == 0 && !whole:
		found.flaw = "the note of what it had stored is lost"
	case len(stored.damage) > 0:
		found.flaw = string(stored.damage)
	case !whole && found.chunks == 0:
		found.flaw = "its snapshot is lost"
	case !whole:
		found.flaw = fmt.Sprintf("of the %d parts of its journal, only the first %d are whole", stored.chunks, found.chunks)
	case stored.stamp != 0:
		found.row = stored
	}
	return found, nil
}

// Open implements journal.Store. If anything that was acknowledged is missing or altered, the error is journal.ErrDamaged.
func (s *Store) Open(name string) (entries [][]byte, err error) {
	held := new(openRoom)
	s.mu.Lock()
	switch {
	case s.closed:
		err = errClosed
	case s.open[name] != nil:
		err = errors.New("it is open already")
	default:
		s.open[name] = held
	}
	s.mu.Unlock()
	if err != nil {
		return nil, fmt.Errorf("room %q cannot be opened: %w", name, err)
	}
	found, err := s.load(name)
	if err != nil {
		s.Release(name)
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	held.row = found.row
	return found.entries, nil
}

func (s *Store) load(name string) (found *room, err error) {
	err = s.read(func(r reader) (err error) {
		found, err = s.readRoom(r, idOf(name), name, true)
		return err
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("room %q cannot be read: %w", name, err)
	case found.flaw != "":
		return nil, found.err()
	case string(found.name) != name:
		return nil, fmt.Errorf("room %q cannot be stored beside %q, whose name has the same hash", name, found.name)
	case s.expired(&found.row) != "":
		if err := s.expire([]row{found.row}); err != nil {
			return nil, fmt.Errorf("room %q has expired, and cannot be deleted: %w", name, err)
		}
		return s.load(name)
	}
	return found, nil
}

// Take is Open, after which every append of an earlier writer fails.
func (s *Store) Take(name string) ([][]byte, error) {
	err := s.transact(func(tx *transaction) error {
		tx.add(`UPDATE warren_rooms SET stamp = $2 WHERE id = $1`, idOf(name), newStamp())
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("room %q cannot be taken: %w", name, err)
	}
	return s.Open(name)
}

// Release implements journal.Store.
func (s *Store) Release(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, name)
}

// glance returns a room's row, or a zero one if there is no such room, unless there is any doubt.
func (s *Store) glance(name string) (found row, sure bool) {
	id := idOf(name)
	err := s.read(func(r reader) (err error) {
		var flawed bool
		var chunks int
		if found, flawed, err = s.readRow(r, id); err == nil && found.stamp == 0 {
			err = r.one(`SELECT count(*) FROM warren_chunks WHERE room = $1`, id).Scan(&chunks)
		}
		sure = !flawed && chunks == 0
		return err
	})
	return found, sure && err == nil
}

// Peek implements journal.Store.
func (s *Store) Peek(name string) journal.Standing {
	switch found, sure := s.glance(name); {
	case !sure || found.occupied != 0 || len(found.damage) > 0:
		return journal.Unsure
	case found.stamp == 0:
		return journal.Absent
	}
	return journal.Vacant
}

// Browse implements journal.Store.
func (s *Store) Browse(visit func(journal.Overview)) error {
	return s.List(func(r Summary) {
		visit(journal.Overview{Room: r.Name, Occupied: r.Occupied, Size: r.Size, Written: r.Written})
	})
}

// SizeOf implements journal.Store.
func (s *Store) SizeOf(name string) int64 {
	if found, sure := s.glance(name); sure {
		return found.size
	}
	return 0
}

// Occupied lists the rooms whose last batch was not Vacant, the smallest first. After an error it has those that it could find.
func (s *Store) Occupied() (names []string, err error) {
	err = s.readAll(context.Background(), func(r reader) error {
		return r.each(func(rows *sql.Rows) error {
			var name []byte
			if rows.Scan(&name) == nil { // a damaged room is refused when someone asks for it
				names = append(names, string(name))
			}
			return nil
		}, `SELECT name FROM warren_rooms WHERE occupied = 1 ORDER BY size, name`)
	})
	return names, err
}

func (s *Store) now() int64 { return s.options.Now().UnixMilli() }

func duration(milliseconds int64) time.Duration {
	return time.Duration(milliseconds) * time.Millisecond
}
