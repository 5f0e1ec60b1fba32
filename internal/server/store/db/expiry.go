package db

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/player"
)

const (
	// bareFor of the server's running time lets friends who play once a week keep their code.
	bareFor = 7 * 24 * time.Hour
	// tidyEvery is how long an expired room may go on taking space, and how stale Size may be on a cluster.
	tidyEvery = 10 * time.Second
	// The running time is written every countEvery, which costs an idle server a sync.
	countEvery = time.Minute
	// A ban that has ended only takes space, and to find it all bans are read.
	bansEvery = time.Hour
	// expireAtOnce keeps a transaction short enough for commits not to notice.
	expireAtOnce = 200
)

// expired says whose wish it is that a room be deleted by now, or returns "". Its row must be whole.
func (s *Store) expired(r *row) (by string) {
	age, keep := duration(s.now()-r.written), s.options.Keep
	switch {
	case !s.options.Expire || r.stamp == 0 || r.occupied != 0 || len(r.damage) > 0:
	case r.keep > 0 && s.now()-r.written >= r.keep:
		return "the game's Settings.Keep"
	case keep > 0 && age >= keep:
		return "--keep"
	case keep == 0 && r.keep == 0 && r.precious == 0 && duration(s.ran.Load()-r.ran) >= bareFor:
		return "a week with no members and no objects"
	}
	return ""
}

func (s *Store) tidyUntilClosed() {
	for rounds := 1; s.pause(tidyEvery); rounds++ {
		if err := s.tidy(rounds%int(countEvery/tidyEvery) == 1); err != nil {
			s.options.Logger.Warn("expired rooms were not deleted", "error", err)
		}
		if rounds%int(bansEvery/tidyEvery) != 1 {
			continue
		}
		if err := s.expireBans(); err != nil {
			s.options.Logger.Warn("bans that have ended were not deleted", "error", err)
		}
	}
}

// expireBans passes over those that are damaged, or have been written since they were read.
func (s *Store) expireBans() error {
	var due []journal.Swap
	for r, err := range s.ListRecords(player.BanPrefix) {
		if err != nil && r.Key == "" {
			return err
		} else if player.Expired(r, s.options.Now()) {
			due = append(due, journal.Swap{Record: journal.Record{Key: r.Key}, From: r.Stamp})
		}
	}
	for some := range slices.Chunk(due, expireAtOnce) {
		if err := s.swapAll(some); err != nil && !errors.Is(err, journal.ErrChanged) {
			return err
		}
	}
	return nil
}

func (s *Store) tidy(count bool) error {
	if count {
		// A longer gap is an outage. Nodes may all do this, since each adds only what has passed since any did.
		err := s.transact(func(tx *transaction) error {
			tx.add(`UPDATE warren_store SET ran = ran + CASE WHEN $1 - seen BETWEEN 0 AND $2 THEN $1 - seen ELSE 0 END, seen = $1
				WHERE seen < $1 OR seen > $1 + $2`, s.now(), (2 * countEvery).Milliseconds())
			return nil
		})
		if err != nil {
			return err
		}
	}
	if err := s.refresh(); err != nil {
		return err
	}
	if err := s.expireWhere(`written + keep`, `keep > 0`, s.now()); err != nil {
		return err
	}
	if keep := s.options.Keep; keep > 0 {
		return s.expireWhere(`written`, `TRUE`, s.now()-keep.Milliseconds())
	}
	return s.expireWhere(`ran`, `precious = 0 AND keep = 0`, s.ran.Load()-bareFor.Milliseconds())
}

// expireWhere goes through an index of empty rooms, up to a time. It passes over those that are open or damaged.
func (s *Store) expireWhere(time, condition string, until int64) error {
	query := fmt.Sprintf(`SELECT %[1]s, id FROM warren_rooms WHERE occupied = 0 AND %[2]s AND %[1]s BETWEEN $1 AND $3 AND (%[1]s > $1 OR id > $2)
		ORDER BY %[1]s, id LIMIT %[3]d`, time, condition, expireAtOnce)
	for from, after := int64(math.MinInt64), int64(-1); s.pause(0); {
		var ids []int64
		var due []row
		err := s.read(func(r reader) error {
			err := r.each(func(rows *sql.Rows) error {
				err := rows.Scan(&from, &after)
				ids = append(ids, after)
				return err
			}, query, from, after, until)
			for i := 0; i < len(ids) && err == nil; i++ {
				var found *room
				if found, err = s.readRoom(r, ids[i], "", false); err == nil && found.flaw == "" && s.expired(&found.row) != "" && !s.inUse(string(found.name)) {
					due = append(due, found.row)
				}
			}
			return err
		})
		if err == nil && len(due) > 0 {
			err = s.expire(due)
		}
		if err != nil || len(ids) < expireAtOnce {
			return err
		}
	}
	return nil
}

func (s *Store) inUse(name string) bool {
	s.mu.Lock()
	open := s.open[name] != nil
	s.mu.Unlock()
	return open || s.options.InUse != nil && s.options.InUse(name)
}

// expire deletes rooms, but for any that has been written since it was read.
func (s *Store) expire(due []row) error {
	var gone []*row
	err := s.transact(func(tx *transaction) error {
		places := make([]int, len(due))
		for i := range due {
			places[i] = tx.add(`DELETE FROM warren_rooms WHERE id = $1 AND stamp = $2`, due[i].id, due[i].stamp)
		}
		changed, err := tx.flush()
		for i := 0; i < len(due) && err == nil; i++ {
			if changed[places[i]] == 1 {
				tx.remove(&due[i])
				gone = append(gone, &due[i])
			}
		}
		return err
	})
	for i := 0; i < len(gone) && err == nil; i++ {
		r := gone[i]
		s.options.Logger.Info("room deleted", "room", string(r.name), "by", s.expired(r), "empty_since", time.UnixMilli(r.written), "had_objects", r.precious != 0)
	}
	return err
}

// remove deletes all that a room has.
func (tx *transaction) remove(r *row) {
	tx.add(`DELETE FROM warren_rooms WHERE id = $1`, r.id)
	tx.add(deleteChunks, r.id)
	tx.add(`DELETE FROM warren_saves WHERE room = $1`, r.id)
	tx.grown -= r.bytes()
}

// Delete implements journal.Store. Of a damaged room it keeps a copy in warren_dropped.
func (s *Store) Delete(name string) error {
	err := s.rework(name, false, func(tx *transaction, _ reader, found *room) error {
		if found.flaw != "" {
			s.keepCopy(tx, found)
		}
		tx.remove(&found.row)
		return nil
	})
	if err != nil {
		return fmt.Errorf("room %q cannot be dropped: %w", name, err)
	}
	s.options.Logger.Info("room deleted", "room", name, "by", "the operator")
	return nil
}
