package disk

import (
	"errors"
	"fmt"

	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/store/record"
)

// survey reads every stream once, and holds what it finds against the witness.
func (s *Store) survey() error {
	streams, err := s.engine.streams()
	if err != nil {
		return err
	}
	found := map[place]*record.Replay{}
	for stream := range streamCount {
		err := streams.read(everyRoom(stream), func(subject string, sequence uint64, data []byte) {
			at := place{stream, subject}
			if found[at] == nil {
				found[at] = &record.Replay{}
			}
			found[at].Add(sequence, data)
		})
		if err != nil {
			return err
		}
	}
	if err := s.noteStrangers(found); err != nil {
		return err
	}

	// Dead records go last, since on a full disk that fails, and takes NATS with it.
	dead := map[place]uint64{}
	for _, known := range s.witness.rooms() {
		r := &room{Summary: Summary{Name: known.room}, place: placeOf(known.room), unhosted: s.options.Now()}
		s.rooms[r.Name] = r
		p := found[r.place]
		if p == nil {
			p = &record.Replay{}
		}
		delete(found, r.place)
		switch err := s.adopt(r, p); {
		case errors.Is(err, journal.ErrDamaged):
		case err != nil:
			return err
		case p.First < p.Whole.Start:
			dead[r.place] = p.Whole.Start
		}
	}
	for at := range found {
		dead[at] = 0
	}
	for at, below := range dead {
		s.trim(streams, at, below)
	}
	return nil
}

// noteStrangers deals with records of lives that the witness does not hold. If it is complete,
// it has ended them, and NATS has only mislaid the purge. If not, they may be all that is left
// of a room, which is then marked as damaged.
func (s *Store) noteStrangers(found map[place]*record.Replay) error {
	var latest uint64
	for _, p := range found {
		latest = max(latest, p.Life)
	}
	if latest > s.witness.latest() { // the witness is older than the streams
		if err := s.witness.setPartial(true, latest); err != nil {
			return err
		}
	}
	if !s.witness.partial() {
		return nil
	}
	for _, p := range found {
		if p.Life > s.witness.find(p.Room).life {
			if err := s.witness.note(p.Room, p.Life, unknown); err != nil {
				return err
			}
		}
	}
	return nil
}

// replay reads a room's records.
func (s *Store) replay(r *room) (*record.Replay, error) {
	streams, err := s.engine.streams()
	if err != nil {
		return nil, err
	}
	p := &record.Replay{Collect: true}
	return p, streams.read(r.place, func(_ string, sequence uint64, data []byte) { p.Add(sequence, data) })
}

// adopt makes a room go on from what was read, unless that is less than was acknowledged.
func (s *Store) adopt(r *room, p *record.Replay) error {
	known := s.witness.find(r.Name)
	if p.Life != known.life {
		p.Enter(known.life)
	}
	r.life, r.number, r.last = known.life, p.Whole.Number, p.Last
	damage := s.judge(r.Name, known, p.Whole.Number)
	s.describe(r, Summary{Vacant: p.Whole.Vacant, Size: p.Whole.Size, Written: p.Whole.Written, Damage: damage})
	if damage == nil && r.number > known.number {
		// A crash came between storing a batch and noting it. From now on it is relied on.
		return s.witness.note(r.Name, r.life, r.number)
	}
	return damage
}

func (s *Store) judge(name string, known slot, whole uint64) error {
	switch {
	case known.life == 0 && s.witness.partial():
		return fmt.Errorf("room %q cannot be created, since it may be one that was lost: the server's list of rooms is %w", name, journal.ErrDamaged)
	case whole >= known.number:
		return nil
	case known.number == unknown:
		return fmt.Errorf("room %q is %w: the note of what it had stored is lost", name, journal.ErrDamaged)
	case whole == 0:
		return fmt.Errorf("room %q is %w: its snapshot is lost", name, journal.ErrDamaged)
	}
	return fmt.Errorf("room %q is %w: it was stored up to batch %d, and is whole only up to batch %d", name, journal.ErrDamaged, known.number, whole)
}
