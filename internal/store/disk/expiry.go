package disk

import "time"

func (s *Store) sweepUntilClosed() {
	ticker := time.NewTicker(s.options.tidy)
	defer ticker.Stop()
	for {
		select {
		case <-s.stop:
			return
		case <-ticker.C:
			s.sweep()
		}
	}
}

// sweep removes the rooms whose time is up.
func (s *Store) sweep() {
	now := s.options.Now()
	var due []string
	s.mu.Lock()
	for name, r := range s.rooms {
		if !r.open && !r.busy && s.due(r, now) {
			due = append(due, name)
		}
	}
	s.mu.Unlock()
	for _, name := range due {
		// It is no matter if the room has been opened meanwhile, or the store closed.
		_ = s.with(name, func(r *room) error {
			if err := s.expire(r); err != nil {
				s.options.Logger.Warn("an expired room was not removed", "room", name, "error", err)
			}
			return nil
		})
	}
}

// due reports whether a released room's time is up. The caller holds s.mu.
func (s *Store) due(r *room, now time.Time) bool {
	switch {
	case r.Damage != nil: // it waits for the operator
		return false
	case r.Written.IsZero(): // it was begun, and nothing came of it
		return true
	case s.options.Keep == 0:
		return false
	case r.Vacant:
		return now.Sub(r.Written) >= s.options.Keep
	}
	// Its members did not leave: the server did, however long after the last Append.
	return now.Sub(r.unhosted) >= s.options.Keep
}

// expire removes a room if its time is up.
func (s *Store) expire(r *room) error {
	now := s.options.Now()
	s.mu.Lock()
	due := r.life != 0 && s.due(r, now)
	s.mu.Unlock()
	if !due {
		return nil
	}
	return s.erase(r)
}

// erase removes a room. The first step ends it, and a sweep finishes whatever is left undone.
func (s *Store) erase(r *room) error {
	if s.witness.find(r.Name).number != 0 {
		if _, err := s.witness.begin(r.Name); err != nil {
			return err
		}
	}
	s.describe(r, Summary{})
	streams, err := s.engine.streams()
	if err != nil {
		return err
	}
	if err := streams.purge(r.place, 0); err != nil {
		return err
	}
	if err := s.witness.forget(r.Name); err != nil {
		return err
	}
	r.life = 0
	return nil
}
