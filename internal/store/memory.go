// Package store keeps the ledgers of rooms.
package store

import (
	"sync"

	"github.com/warren/warren/internal/ledger"
)

// Memory keeps ledgers for as long as the process runs. The zero Memory is
// empty, and safe for concurrent use.
type Memory struct {
	mu    sync.Mutex
	rooms map[string]ledger.Batch
}

// Append keeps a room's next batch, and calls done once it is safe.
func (m *Memory) Append(room string, b ledger.Batch, done func(error)) {
	m.mu.Lock()
	if b.Snapshot == nil {
		kept := m.rooms[room]
		b.Snapshot, b.Records = kept.Snapshot, append(kept.Records, b.Records...)
	}
	if m.rooms == nil {
		m.rooms = map[string]ledger.Batch{}
	}
	m.rooms[room] = b
	m.mu.Unlock()
	done(nil)
}

// Load returns the state that a room's batches add up to.
func (m *Memory) Load(room string) (s ledger.State, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	kept := m.rooms[room]
	if kept.Snapshot != nil {
		if s, err = ledger.ParseState(kept.Snapshot); err != nil {
			return s, err
		}
	}
	for _, msg := range kept.Records {
		r, err := ledger.ParseRecord(msg)
		if err != nil {
			return s, err
		}
		if _, err := s.Apply(r); err != nil {
			return s, err
		}
	}
	return s, nil
}

// Delete forgets a room.
func (m *Memory) Delete(room string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.rooms, room)
}
