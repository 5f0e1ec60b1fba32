// Package store keeps the journals of rooms in memory. The packages below it keep them for good.
package store

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
)

// bareKeep is for rooms that hold nothing that a player committed.
const bareKeep = 7 * 24 * time.Hour

// Memory is a journal.Store that lasts as long as the process. The zero Memory is empty.
type Memory struct {
	// Keep is the longest that a room is kept once it is not open, if its game does not say less. If
	// neither says, a room with objects or saves stays, and another goes after a week.
	Keep time.Duration
	// Expired, if set, is told of each room that is deleted for that reason. It must not call the store.
	Expired func(room string, kept time.Duration)
	// Now tells the time for Keep, and for removing bans that have ended. The default is time.Now.
	Now func() time.Time

	mu      sync.Mutex
	rooms   map[string]*kept
	records map[string]journal.Record
	size    int64
	sweepIn int // so many calls of Open, all rooms and records are looked at
}

type kept struct {
	entries      [][]byte
	saves        map[uint32]journal.Save
	bySubject    map[uint64]uint32
	size         int64
	at           time.Time
	keep         time.Duration // the game's
	hasObjects   bool
	open, vacant bool
}

func (m *Memory) now() time.Time {
	if m.Now == nil {
		return time.Now()
	}
	return m.Now()
}

// keep returns how long a room is kept, or 0 for ever.
func (m *Memory) keep(k *kept) time.Duration {
	switch {
	case m.Keep > 0 && k.keep > 0:
		return min(m.Keep, k.keep)
	case m.Keep > 0 || k.keep > 0 || k.hasObjects || len(k.saves) > 0:
		return max(m.Keep, k.keep)
	}
	return bareKeep
}

func (m *Memory) expire(room string) {
	k := m.rooms[room]
	if k == nil || k.open {
		return
	}
	if keep := m.keep(k); keep > 0 && m.now().Sub(k.at) > keep {
		if m.remove(room); m.Expired != nil {
			m.Expired(room, keep)
		}
	}
}

func (m *Memory) remove(room string) {
	m.size -= m.rooms[room].size
	for _, s := range m.rooms[room].saves {
		m.size -= int64(len(s.Data))
	}
	delete(m.rooms, room)
}

// Open implements journal.Store.
func (m *Memory) Open(room string) ([][]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rooms == nil {
		m.rooms = map[string]*kept{}
	}
	if m.sweepIn--; m.sweepIn < 0 {
		for other := range m.rooms {
			m.expire(other)
		}
		m.expireBans()
		m.sweepIn = (len(m.rooms) + len(m.records)) / 8
	}
	m.expire(room)
	k := m.rooms[room]
	if k == nil {
		k = &kept{vacant: true}
		m.rooms[room] = k
	}
	k.open = true
	return slices.Clip(k.entries), nil
}

// Append implements journal.Store.
func (m *Memory) Append(room string, b journal.Batch, done func(error)) {
	m.mu.Lock()
	if slices.ContainsFunc(b.Swaps, m.isStale) {
		m.mu.Unlock()
		done(errors.Join(journal.ErrUnavailable, journal.ErrChanged))
		return
	}
	for _, s := range b.Swaps {
		m.swap(s)
	}
	k := m.rooms[room]
	if b.Snapshot {
		k.entries, k.size, m.size = nil, 0, m.size-k.size
	}
	k.size, m.size = k.size+b.Size(), m.size+b.Size()
	k.entries, k.at, k.vacant = append(k.entries, b.Entries...), m.now(), b.Vacant
	k.keep, k.hasObjects = b.Keep, b.HasObjects
	for _, s := range b.Saves {
		m.size += int64(len(s.Data) - len(k.saves[s.Member].Data))
		k.put(s)
	}
	m.mu.Unlock()
	done(nil)
}

func (k *kept) put(s journal.Save) {
	delete(k.bySubject, k.saves[s.Member].Subject)
	delete(k.saves, s.Member)
	if len(s.Data) == 0 {
		return
	}
	if k.saves == nil {
		k.saves, k.bySubject = map[uint32]journal.Save{}, map[uint64]uint32{}
	}
	if k.saves[s.Member] = s; s.Subject != 0 {
		k.bySubject[s.Subject] = s.Member
	}
}

// ReadSave implements journal.Store.
func (m *Memory) ReadSave(room string, member uint32, subject uint64) (journal.Save, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	k := m.rooms[room]
	if member == 0 {
		member = k.bySubject[subject]
	}
	return k.saves[member], nil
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

// Peek implements journal.Store.
func (m *Memory) Peek(room string) journal.Standing {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch k := m.rooms[room]; {
	case k == nil:
		return journal.Absent
	case k.vacant && !k.open:
		return journal.Vacant
	}
	return journal.Unsure
}

// Browse implements journal.Store.
func (m *Memory) Browse(visit func(journal.Overview)) error {
	var all []journal.Overview
	m.mu.Lock()
	for room, k := range m.rooms {
		if m.expire(room); m.rooms[room] != nil && len(k.entries) > 0 {
			all = append(all, journal.Overview{Room: room, Occupied: !k.vacant, Size: k.size, Written: k.at})
		}
	}
	m.mu.Unlock()
	for _, o := range all { // while rooms go on storing
		visit(o)
	}
	return nil
}

// Delete implements journal.Store.
func (m *Memory) Delete(room string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.expire(room); m.rooms[room] == nil {
		return journal.ErrNoRoom
	}
	m.remove(room)
	return nil
}

// SizeOf implements journal.Store.
func (m *Memory) SizeOf(room string) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if k := m.rooms[room]; k != nil {
		return k.size
	}
	return 0
}

// Size implements journal.Store.
func (m *Memory) Size() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.size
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

// Saves returns a room's saves, in order of member, without opening it.
func (m *Memory) Saves(room string) (saves []journal.Save) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if k := m.rooms[room]; k != nil {
		for _, member := range slices.Sorted(maps.Keys(k.saves)) {
			saves = append(saves, k.saves[member])
		}
	}
	return saves
}
