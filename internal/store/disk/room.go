package disk

import (
	"errors"
	"fmt"
	"time"

	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/store/record"
)

var _ journal.Store = (*Store)(nil)

// A room is one that is stored, open or busy.
type room struct {
	place place

	// These are guarded by Store.mu.
	Summary
	open     bool
	busy     bool      // one goroutine is at work on its records
	failed   bool      // an Append has failed since it was opened
	unhosted time.Time // when it was last released, or found at the start

	// These belong to the goroutine that made it busy.
	life   uint64 // 0 until it has a slot in the witness
	number uint64 // of its last batch
	last   uint64 // the sequence of its last record
}

// Open returns a room's entries from its last snapshot on, or none if there is no such room.
// If any that were acknowledged are missing, the error is journal.ErrDamaged and names the room.
func (s *Store) Open(name string) (entries [][]byte, err error) {
	err = s.with(name, func(r *room) error {
		if err := s.expire(r); err != nil {
			return err
		}
		p, err := s.replay(r)
		if err != nil {
			return err
		}
		if err := s.adopt(r, p); err != nil {
			return err
		}
		entries = p.Whole.Entries
		s.mu.Lock()
		defer s.mu.Unlock()
		r.open, r.failed = true, false
		return nil
	})
	if err != nil && !errors.Is(err, journal.ErrDamaged) {
		err = fmt.Errorf("room %q cannot be read: %w", name, explain(err))
	}
	return entries, err
}

// Peek tells what is known of a room without reading it.
func (s *Store) Peek(name string) journal.Standing {
	partial := s.witness.partial()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch r := s.rooms[name]; {
	case r == nil && !partial:
		return journal.Absent
	case r != nil && r.Vacant && r.Damage == nil && !r.open && !r.failed:
		return journal.Vacant
	}
	return journal.Unsure
}

// Append adds to an open room's journal, and calls done once the batch has been synced.
func (s *Store) Append(name string, b journal.Batch, done func(error)) {
	finish := func(err error) {
		if err != nil {
			err = fmt.Errorf("room %q cannot be stored: %w", name, explain(err))
		}
		done(err)
	}
	r, err := s.beginAppend(name)
	if err != nil {
		finish(err)
		return
	}
	go func() {
		defer s.working.Done()
		err := s.write(r, b)
		s.mu.Lock()
		r.failed = err != nil
		s.rest(r)
		s.mu.Unlock()
		finish(err)
	}()
}

// Release closes a room. Its time in the store is counted from its last Append.
func (s *Store) Release(name string) {
	now := s.options.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.rooms[name]; r != nil && r.open {
		r.open, r.unhosted = false, now
		if !r.busy {
			s.rest(r)
		}
	}
}

func (s *Store) beginAppend(name string) (*room, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.rooms[name]
	switch {
	case s.closed:
		return nil, errClosed
	case r == nil || !r.open:
		return nil, errors.New("it is not open")
	case r.busy:
		return nil, errors.New("an append is under way")
	case r.failed:
		return nil, errors.New("an earlier append failed")
	}
	r.busy = true
	s.working.Add(1)
	return r, nil
}

// with waits for its turn, and then has work done on a room that is not open.
func (s *Store) with(name string, work func(*room) error) error {
	r, err := s.claim(name)
	if err != nil {
		return err
	}
	defer s.working.Done()
	err = work(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rest(r)
	return err
}

func (s *Store) claim(name string) (*room, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.rooms[name]
	for ; r != nil && r.busy && !r.open; r = s.rooms[name] {
		s.idle.Wait()
	}
	switch {
	case s.closed:
		return nil, errClosed
	case len(name) > maxName:
		return nil, fmt.Errorf("its name has %d bytes; the limit is %d", len(name), maxName)
	case r == nil:
		r = &room{Summary: Summary{Name: name}, place: placeOf(name)}
		s.rooms[name] = r
	case r.open:
		return nil, errors.New("it is already open")
	}
	r.busy = true
	s.working.Add(1)
	return r, nil
}

// rest ends a room's being busy. The caller holds s.mu.
func (s *Store) rest(r *room) {
	r.busy = false
	if !r.open && r.life == 0 {
		delete(s.rooms, r.Name)
	}
	s.idle.Broadcast()
}

// write stores a batch, has it witnessed, and only then purges what it replaces.
func (s *Store) write(r *room, b journal.Batch) error {
	if r.number == 0 && !b.Snapshot {
		return errors.New("its journal must begin with a snapshot")
	}
	s.writers <- struct{}{}
	defer func() { <-s.writers }()
	streams, err := s.engine.streams()
	if err != nil {
		return err
	}
	if r.life == 0 {
		life, err := s.witness.begin(r.Name)
		if err != nil {
			return err
		}
		r.life = life
	}

	head := record.Record{Flags: record.FlagsOf(b), Life: r.life, Number: r.number + 1, Written: s.options.Now(), Room: r.Name}
	before := r.last
	var start uint64
	for data := range head.Split(b.Entries) {
		if r.last, err = streams.publish(r.place, r.last, data); err != nil {
			return err
		}
		if start == 0 {
			start = r.last
		}
	}
	if err := s.witness.note(r.Name, r.life, head.Number); err != nil {
		return err
	}
	r.number = head.Number
	size := b.Size()
	if !b.Snapshot {
		size += r.Size
	}
	s.describe(r, Summary{Vacant: b.Vacant, Size: size, Written: head.Written})
	if b.Snapshot && before != 0 {
		s.trim(streams, r.place, start)
	}
	return nil
}

// trim purges records that no longer count. If that fails, a later snapshot or start does it.
func (s *Store) trim(streams *streams, at place, below uint64) {
	if err := streams.purge(at, below); err != nil {
		s.options.Logger.Warn("old records were not purged", "subject", at.subject, "error", err)
	}
}

func (s *Store) describe(r *room, as Summary) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.size.Add(as.Size - r.Size)
	r.Vacant, r.Size, r.Written, r.Damage = as.Vacant, as.Size, as.Written, as.Damage
}
