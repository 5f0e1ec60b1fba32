package store

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/player"
)

func swapOf(key string, from, stamp int64, data string) journal.Swap {
	return journal.Swap{Record: journal.Record{Key: key, Stamp: stamp, Data: []byte(data)}, From: from}
}

func wantRecords(t *testing.T, m *Memory, prefix string, want ...string) {
	t.Helper()
	var got []string
	for r := range m.ListRecords(prefix) {
		got = append(got, string(r.Data))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("under %q there are %q, want %q", prefix, got, want)
	}
}

func TestABatchAndItsSwapsAreStoredTogetherOrNotAtAll(t *testing.T) {
	var m Memory
	play := func(swaps ...journal.Swap) (err error) {
		_, _ = m.Open("friday")
		defer m.Release("friday")
		m.Append("friday", journal.Batch{Entries: [][]byte{{1}}, Snapshot: true, Swaps: swaps}, func(failure error) { err = failure })
		return err
	}
	if first, second := m.Swap(swapOf("save/bo", 0, 1, "bo")), m.Swap(swapOf("save/bo", 0, 1, "other")); first != nil || !errors.Is(second, journal.ErrChanged) {
		t.Fatalf("creating a record twice: %v, and %v", first, second)
	}
	err := play(swapOf("save/ada", 0, 1, "ada"), swapOf("save/bo", 2, 3, "stale"))
	if !errors.Is(err, journal.ErrChanged) || !errors.Is(err, journal.ErrUnavailable) || m.Entries("friday") != nil {
		t.Fatalf("a stale swap gave %v, and left %q", err, m.Entries("friday"))
	}
	wantRecords(t, &m, "", "bo")

	if err := errors.Join(play(swapOf("save/ada", 0, 1, "ada"), swapOf("save/bo", 1, 2, "rich"), swapOf("x", journal.AnyStamp, 1, "x")), m.Delete("friday")); err != nil {
		t.Fatal(err)
	}
	wantRecords(t, &m, "save/", "ada", "rich")
	err = m.Swap(swapOf("save/bo", 2, 3, ""))
	if r, _ := m.ReadRecord("save/bo"); err != nil || r.Key != "save/bo" || r.Stamp != 0 || m.Size() != int64(len("ada"+"x")) {
		t.Errorf("a removal gave %v, and left %+v and %d bytes", err, r, m.Size())
	}
}

func TestBansThatHaveEndedAreRemoved(t *testing.T) {
	m := &Memory{Now: func() time.Time { return time.Unix(100, 0) }}
	ended := player.Ban{Game: "caves", Member: 1, Until: time.Unix(99, 0)}
	lasting := player.Ban{Game: "caves", Member: 2, Until: time.Unix(101, 0)}
	for _, b := range []player.Ban{ended, lasting} {
		_ = m.Swap(swapOf(b.Key(), journal.AnyStamp, 1, string(b.Marshal())))
	}
	_, _ = m.Open("friday")
	wantRecords(t, m, "", string(lasting.Marshal()))
}
