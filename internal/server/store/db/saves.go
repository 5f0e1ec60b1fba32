package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/warren/warren/internal/core/room/journal"
)

const (
	saveColumns = `member, subject, sum, data`
	everyMember = math.MaxUint32
)

// errEnough ends a walk for an iterator.
var errEnough = fmt.Errorf("%w: the caller has had enough", errRefused)

func scanSave(rows *sql.Rows, room int64) (journal.Save, error) {
	var member, subject, sum int64
	var save journal.Save
	err := scan(rows, &member, &subject, &sum, &save.Data)
	save.Member, save.Subject = uint32(member), uint64(subject)
	if err != nil || int64(save.Member) != member || sum != saveChecksum(room, &save) {
		return journal.Save{}, errFlaw
	}
	return save, nil
}

// ReadSave implements journal.Store. A save that is damaged, or may be, is journal.ErrDamaged.
func (s *Store) ReadSave(name string, member uint32, subject uint64) (save journal.Save, err error) {
	id, column, key := idOf(name), "member", int64(member)
	if member == 0 {
		column, key = "subject", int64(subject)
	}
	if key == 0 {
		return save, nil
	}
	flawed, err := s.flawed(s.read(func(r reader) error {
		err := r.each(func(rows *sql.Rows) (err error) {
			if save, err = scanSave(rows, id); err == nil && save.Member != member && (member != 0 || save.Subject != subject) {
				return errFlaw
			}
			return err
		}, `SELECT `+saveColumns+` FROM warren_saves WHERE room = $1 AND `+column+` = $2`, id, key)
		if err != nil || save.Data != nil {
			return err
		}
		return s.proveAbsent(r, id, column, key)
	}))
	switch {
	case flawed:
		return journal.Save{}, fmt.Errorf("a save in room %q is %w", name, journal.ErrDamaged)
	case err != nil:
		return journal.Save{}, fmt.Errorf("a save in room %q cannot be read: %w", name, err)
	}
	return save, nil
}

// proveAbsent walks the index in which a key was not found, and holds it to the room's tally.
func (s *Store) proveAbsent(r reader, id int64, column string, key int64) error {
	stored, flawed, err := s.readRow(r, id)
	if err != nil {
		return err
	}
	term, want := "member", stored.members
	if column == "subject" {
		term, want = fmt.Sprint("subject % ", subjectPrime), stored.subjects
	}
	var count, sum, matches int64
	err = r.each(func(rows *sql.Rows) error { return scan(rows, &count, &sum, &matches) },
		`SELECT count(*), CAST(coalesce(sum(`+term+`), 0) AS BIGINT), count(CASE WHEN `+column+` = $2 THEN 1 END) FROM warren_saves WHERE room = $1`, id, key)
	if err == nil && (flawed || count != stored.saves || sum != want || matches > 0) {
		return errFlaw
	}
	return err
}

// walkSaves passes visit those of a room's saves that are whole, up to a member's, and returns what they add up to.
func (s *Store) walkSaves(r reader, id int64, upTo uint32, visit func(journal.Save) error) (t tally, err error) {
	last := uint32(0)
	_, err = s.flawed(r.each(func(rows *sql.Rows) error {
		save, err := scanSave(rows, id)
		if err != nil || save.Member <= last || save.Member > upTo {
			return nil // the tally will show it
		}
		last = save.Member
		t.count(int64(save.Member), int64(save.Subject), int64(len(save.Data)), 1)
		return visit(save)
	}, `SELECT `+saveColumns+` FROM warren_saves WHERE room = $1 ORDER BY member`, id))
	return t, err
}

// Saves yields all of a room's, in order of member. If any is damaged, the last thing that it yields is that error.
func (s *Store) Saves(name string) iter.Seq2[journal.Save, error] {
	return func(yield func(journal.Save, error) bool) {
		err := s.readAll(context.Background(), func(r reader) error {
			stored, flawed, err := s.readRow(r, idOf(name))
			if err != nil {
				return err
			}
			found, err := s.walkSaves(r, idOf(name), everyMember, func(save journal.Save) error {
				if !yield(save, nil) {
					return errEnough
				}
				return nil
			})
			if err == nil && (flawed || found != stored.tally) {
				return fmt.Errorf("a save in room %q is %w", name, journal.ErrDamaged)
			}
			return err
		})
		if err != nil && !errors.Is(err, errEnough) {
			yield(journal.Save{}, err)
		}
	}
}
