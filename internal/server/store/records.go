package store

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/player"
)

// ReadRecord implements journal.Store.
func (m *Memory) ReadRecord(key string) (journal.Record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.records[key]
	r.Key = key
	return r, nil
}

// Swap implements journal.Store.
func (m *Memory) Swap(s journal.Swap) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.isStale(s) {
		return journal.ErrChanged
	}
	m.swap(s)
	return nil
}

func (m *Memory) isStale(s journal.Swap) bool {
	return s.From != journal.AnyStamp && s.From != m.records[s.Key].Stamp
}

func (m *Memory) swap(s journal.Swap) {
	if m.records == nil {
		m.records = map[string]journal.Record{}
	}
	m.size += int64(len(s.Data) - len(m.records[s.Key].Data))
	if m.records[s.Key] = s.Record; len(s.Data) == 0 {
		delete(m.records, s.Key)
	}
}

func (m *Memory) expireBans() {
	for key, r := range m.records {
		if player.Expired(r, m.now()) {
			m.swap(journal.Swap{Record: journal.Record{Key: key}})
		}
	}
}

// ListRecords implements journal.Store.
func (m *Memory) ListRecords(prefix string) iter.Seq2[journal.Record, error] {
	return func(yield func(journal.Record, error) bool) {
		m.mu.Lock()
		records := maps.Clone(m.records)
		m.mu.Unlock()
		for _, key := range slices.Sorted(maps.Keys(records)) {
			if strings.HasPrefix(key, prefix) && !yield(records[key], nil) {
				return
			}
		}
	}
}

// LiftBan is player.Lift for a key that an operator has given, which may be that of a save, or of nothing. A damaged ban can be lifted.
func LiftBan(records journal.Records, key string) error {
	switch r, err := records.ReadRecord(key); {
	case !strings.HasPrefix(key, player.BanPrefix), err == nil && r.Stamp == 0:
		return wire.Errorf(wire.ErrGone, "there is no ban %q", key)
	case err != nil && !errors.Is(err, journal.ErrDamaged):
		return err
	}
	return player.Lift(records, key)
}
