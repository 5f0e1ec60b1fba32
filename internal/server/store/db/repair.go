package db

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
)

// A Summary describes a stored room or record.
type Summary struct {
	Name     string // empty if damage has hidden it
	Occupied bool
	Precious bool // it has objects or saves
	Saves    int64
	Size     int64
	Keep     time.Duration // as the game asked
	// Written is when its last whole batch was appended, or zero if it has none.
	Written time.Time
	Damage  error // nil if it is whole

	// Record is set for one, whose Name is its key. It is Salvageable if its data is whole.
	Record, Salvageable bool
}

func (r *room) summary() Summary {
	sum := Summary{Name: string(r.name), Occupied: r.occupied != 0, Precious: r.precious != 0, Saves: r.saves, Size: r.bytes(), Keep: duration(r.keep), Damage: r.err()}
	if r.chunks > 0 {
		sum.Written = time.UnixMilli(r.written)
	}
	return sum
}

// List passes visit every room in order of name, going by its row alone.
func (s *Store) List(visit func(Summary)) error {
	return s.readAll(context.Background(), func(r reader) error {
		return r.each(func(rows *sql.Rows) error {
			var found room
			if rows.Scan(found.columns()...) != nil || found.sum != found.checksum() {
				found.damage = []byte("the note of what it had stored is lost")
			}
			found.flaw = string(found.damage)
			visit(found.summary())
			return nil
		}, `SELECT `+rowColumns+` FROM warren_rooms ORDER BY name`)
	})
}

// Check reads all that is stored, and passes visit every room and record. Its error is
// journal.ErrDamaged if the database's own structure is, in which case see [Rebuild].
func (s *Store) Check(visit func(Summary)) error {
	err := s.readAll(context.Background(), func(r reader) error {
		err := s.eachRoom(r, false, func(found *room) error {
			visit(found.summary())
			return nil
		})
		if err != nil {
			return err
		}
		return s.eachRecord(r, "", func(found *record) error {
			visit(found.summary())
			return nil
		})
	})
	if err == nil && s.verify != nil {
		err = s.verify()
	}
	return err
}

// eachRoom examines every room of which there is any trace.
func (s *Store) eachRoom(r reader, collect bool, visit func(*room) error) error {
	// Damage may cut a walk short, so there are two, and each goes both ways.
	ids := map[int64]bool{}
	for _, query := range [...]string{`SELECT id FROM warren_rooms ORDER BY id`, `SELECT DISTINCT room FROM warren_chunks ORDER BY room`} {
		for _, direction := range [...]string{` ASC`, ` DESC`} {
			_, err := s.flawed(r.each(func(rows *sql.Rows) error {
				var id int64
				if rows.Scan(&id) == nil {
					ids[id] = true
				}
				return nil
			}, query+direction))
			if err != nil {
				return err
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		found, err := s.examine(r, id, "", collect)
		// A damaged key names a room that never was. The room that it belongs to is found by its other rows.
		if err == nil && len(found.name) > 0 {
			err = visit(found)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// examine is readRoom, and checks the room's saves too.
func (s *Store) examine(r reader, id int64, name string, collect bool) (*room, error) {
	found, err := s.readRoom(r, id, name, collect)
	if err != nil {
		return nil, err
	}
	saves, err := s.walkSaves(r, id, everyMember, func(journal.Save) error { return nil })
	if found.flaw == "" && saves != found.tally {
		found.flaw = fmt.Sprintf("of its %d saves, %d are whole", found.saves, saves.saves)
	}
	return found, err
}

// rework has a stored room changed. Any other process that has it open is fenced out.
func (s *Store) rework(name string, collect bool, change func(*transaction, reader, *room) error) error {
	return s.readAll(context.Background(), func(r reader) error {
		found, err := s.examine(r, idOf(name), name, collect)
		if err != nil {
			return err
		} else if found.absent() {
			return journal.ErrNoRoom
		}
		return s.transact(func(tx *transaction) error { return change(tx, r, found) })
	})
}

// keepCopy puts a room's rows, as they are, in warren_dropped.
func (s *Store) keepCopy(tx *transaction, found *room) {
	const into = `INSERT INTO warren_dropped SELECT CAST($2 AS BIGINT), $3, `
	tx.add(into+`'chunk', number, data FROM warren_chunks WHERE room = $1`, found.id, s.now(), found.name)
	tx.add(into+`'save', member, data FROM warren_saves WHERE room = $1`, found.id, s.now(), found.name)
}

// Salvage takes a damaged room back to its last whole batch, with those of its saves that are whole.
// It first copies all of the room to warren_dropped. It leaves a whole room as it is.
//
// members says how many the room had had by then. The saves of later ones go, since their numbers will be given out again.
func (s *Store) Salvage(name string, members func(entries [][]byte) (uint32, error)) error {
	err := s.rework(name, true, func(tx *transaction, r reader, found *room) error {
		switch {
		case found.flaw == "":
			return nil
		case found.chunks == 0:
			return fmt.Errorf("%w: its snapshot is lost, so it can only be dropped", errRefused)
		}
		last, err := members(found.entries)
		if err != nil {
			return fmt.Errorf("%w: %v", errRefused, err)
		}
		s.keepCopy(tx, found)
		tx.remove(&found.row)
		found.flaw = ""
		return s.copyRoom(tx, r, found, last)
	})
	if err != nil {
		return fmt.Errorf("room %q cannot be salvaged: %w", name, err)
	}
	return nil
}

// reworkRecord has a record replaced with what change returns for it, unless that is nil.
func (s *Store) reworkRecord(key string, change func(*record) (*record, error)) error {
	swaps := []journal.Swap{{Record: journal.Record{Key: key}, From: journal.AnyStamp}}
	if err := checkSwaps(swaps); err != nil {
		return err
	}
	return s.transact(func(tx *transaction) error {
		held, err := s.lock(tx, swaps)
		if err != nil {
			return err
		} else if held[key].absent() {
			return fmt.Errorf("%w: there is no such record", errRefused)
		}
		changed, err := change(held[key])
		if changed != nil {
			held.replace(tx, changed)
		}
		held.unlock(tx)
		return err
	})
}

// SalvageRecord mends a damaged record whose data is whole. It leaves a whole one as it is.
func (s *Store) SalvageRecord(key string) error {
	err := s.reworkRecord(key, func(found *record) (*record, error) {
		switch {
		case found.err() == nil:
			return nil, nil
		case !found.salvageable():
			return nil, fmt.Errorf("%w: its data is lost, so it can only be dropped", errRefused)
		}
		return newRecord(journal.Record{Key: key, Stamp: found.body.stamp, Data: found.body.data}, found.body.mark), nil
	})
	if err != nil {
		return fmt.Errorf("record %q cannot be salvaged: %w", key, err)
	}
	return nil
}

// DropRecord removes a damaged record, and keeps a copy in warren_dropped. It refuses a whole one, which a room may be using.
func (s *Store) DropRecord(key string) error {
	err := s.reworkRecord(key, func(found *record) (*record, error) {
		if found.err() == nil {
			return nil, fmt.Errorf("%w: it is not damaged", errRefused)
		}
		return &record{key: key}, nil
	})
	if err != nil {
		return fmt.Errorf("record %q cannot be dropped: %w", key, err)
	}
	return nil
}
