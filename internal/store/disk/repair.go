package disk

import (
	"errors"
	"fmt"

	"github.com/warren/warren/internal/journal"
)

// Salvage takes a damaged room back to its last whole batch, and gives up what came after.
func (s *Store) Salvage(name string) error {
	err := s.with(name, func(r *room) error {
		if r.life == 0 {
			return journal.ErrNoRoom
		}
		p, err := s.replay(r)
		if err != nil {
			return err
		}
		if err := s.adopt(r, p); !errors.Is(err, journal.ErrDamaged) {
			return err
		}
		if p.Whole.Number == 0 {
			return errors.New("its snapshot is lost, so it can only be dropped")
		}
		// The whole part becomes a snapshot that outranks every batch before it.
		r.number = p.Highest
		if known := s.witness.find(name); known.number != unknown {
			r.number = max(r.number, known.number)
		}
		now := s.options.Now()
		s.mu.Lock()
		r.unhosted = now // its time begins again, however long it has lain damaged
		s.mu.Unlock()
		return s.write(r, journal.Batch{Entries: p.Whole.Entries, Snapshot: true, Vacant: p.Whole.Vacant})
	})
	if err != nil {
		return fmt.Errorf("room %q cannot be salvaged: %w", name, explain(err))
	}
	return nil
}

// Delete removes a room that is not open, whole or damaged, and frees its name.
func (s *Store) Delete(name string) error {
	err := s.with(name, func(r *room) error {
		if r.life == 0 {
			return journal.ErrNoRoom
		}
		return s.erase(r)
	})
	if err != nil {
		return fmt.Errorf("room %q cannot be dropped: %w", name, explain(err))
	}
	return nil
}

// ListDamaged reports whether rooms may have been lost along with their names, which takes
// damage to both copies of the witness. No room can then be created until AcceptList.
func (s *Store) ListDamaged() bool { return s.witness.partial() }

// AcceptList takes the rooms that are known to be all that there are.
func (s *Store) AcceptList() error { return s.witness.setPartial(false, 0) }
