// Package store keeps the journals of rooms in memory. Package disk, below it, keeps them for good.
package store

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/warren/warren/internal/journal"
)

// Memory is a journal.Store that lasts as long as the process. The zero Memory is empty.
type Memory struct {
	// Keep is how long a room that is not open is kept. Zero is for ever.
	Keep time.Duration
	// Now tells the time for Keep. The default is time.Now.
	Now func() time.Time

	mu      sync.Mutex
	rooms   map[string]*kept
	sweepAt int // the number of rooms at which all are next looked at
}

type kept struct {
	entries      [][]byte
	at           time.Time
	open, vacant bool
}

func (m *Memory) now() time.Time {
	if m.Now == nil {
		return time.Now()
	}
	return m.Now()
}

func (m *Memory) expired(_ string, k *kept) bool {
	return !k.open && m.Keep > 0 && m.now().Sub(k.at) > m.Keep
}

// Open implements journal.Store.
func (m *Memory) Open(room string) ([][]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rooms == nil {
		m.rooms = map[string]*kept{}
	}
	if len(m.rooms) >= m.sweepAt {
		maps.DeleteFunc(m.rooms, m.expired)
		m.sweepAt = len(m.rooms) + len(m.rooms)/8 + 1
	}
	k := m.rooms[room]
	if k == nil || m.expired(room, k) {
		k = &kept{vacant: true}
		m.rooms[room] = k
	}
	k.open = true
	return slices.Clip(k.entries), nil
}

// Append implements journal.Store.
func (m *Memory) Append(room string, b journal.Batch, done func(error)) {
	m.mu.Lock()
	k := m.rooms[room]
	if b.Snapshot {
		k.entries = nil
	}
	k.entries, k.at, k.vacant = append(k.entries, b.Entries...), m.now(), b.Vacant
	m.mu.Unlock()
	done(nil)
}

// Release implements journal.Store.
func (m *Memory) Release(room string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if k := m.rooms[room]; len(k.entries) == 0 {
		delete(m.rooms, room)
	} else {
		k.open = false
	}
}

// Occupied returns the rooms whose last batch was not Vacant, in order.
func (m *Memory) Occupied() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.rooms)), func(room string) bool { return m.rooms[room].vacant })
}

// Entries returns a room's journal without opening it.
func (m *Memory) Entries(room string) [][]byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	if k := m.rooms[room]; k != nil {
		return slices.Clip(k.entries)
	}
	return nil
}
