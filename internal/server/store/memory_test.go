package store

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
)

func TestARoomIsKeptFromItsLastSnapshotUntilItExpires(t *testing.T) {
	now := time.Unix(0, 0)
	m := &Memory{Keep: time.Hour, Now: func() time.Time { return now }}
	open := func() string {
		entries, err := m.Open("friday")
		if err != nil {
			t.Fatal(err)
		}
		return string(bytes.Join(entries, nil))
	}
	store := func(entry string, b journal.Batch) {
		b.Entries = [][]byte{[]byte(entry)}
		m.Append("friday", b, func(error) {})
	}
	open()
	store("a", journal.Batch{Snapshot: true})
	store("b", journal.Batch{Snapshot: true})
	if got := m.Occupied(); !slices.Equal(got, []string{"friday"}) {
		t.Errorf("occupied: %q", got)
	}
	now = now.Add(2 * time.Hour) // an open room does not expire
	store("c", journal.Batch{Vacant: true})
	m.Release("friday")

	now = now.Add(time.Hour)
	if got := open(); got != "bc" || len(m.Occupied()) > 0 {
		t.Errorf("after an hour the journal is %q and %q are occupied; want bc and none", got, m.Occupied())
	}
	m.Release("friday")
	now = now.Add(time.Second)
	if got := open(); got != "" {
		t.Errorf("a second later the journal is %q, want none", got)
	}
}
