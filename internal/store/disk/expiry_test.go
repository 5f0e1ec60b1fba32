package disk

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func wantRooms(t *testing.T, s *Store, when string, want ...string) {
	t.Helper()
	s.sweep()
	var got []string
	for _, r := range s.Rooms() {
		got = append(got, r.Name)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s the rooms are %q, want %q", when, got, want)
	}
}

func TestReleasedRoomsExpire(t *testing.T) {
	t.Parallel()
	dir, want, c := t.TempDir(), model{}, &clock{}
	options := Options{Keep: time.Hour, Now: c.now}
	s := open(t, dir, options)
	for _, room := range []string{"held", "left", "looked at", "played on"} {
		want.visit(t, s, room, vacant(snapshot([]byte(room))))
	}
	c.pass(time.Hour - time.Second)
	want.visit(t, s, "played on", vacant(batch([]byte("more"))))
	want.visit(t, s, "looked at")
	must(t, s.Close())

	s = open(t, dir, options)
	_, err := s.Open("held")
	must(t, err)
	wantRooms(t, s, "a second early", "held", "left", "looked at", "played on")
	c.pass(time.Second)
	delete(want, "left")
	want.visit(t, s, "left") // which finds it gone before any sweep
	wantRooms(t, s, "on the hour", "held", "played on")
	s.Release("held")
	wantRooms(t, s, "once released", "played on")

	want = model{"played on": want["played on"], "held": nil}
	want.visit(t, s, "left", snapshot([]byte("another game")))
	must(t, s.Close())
	want.check(t, open(t, dir, options))
}

func TestAnOccupiedRoomOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	dir, want, c := t.TempDir(), model{}, &clock{}
	options := Options{Keep: time.Hour, Now: c.now}
	s := open(t, dir, options)
	want.visit(t, s, "emptied", snapshot([]byte("a")), vacant(batch([]byte("b"))))
	want.visit(t, s, "refilled", vacant(snapshot([]byte("a"))), batch([]byte("b")))
	must(t, s.Close())

	c.pass(1000 * time.Hour)
	s = open(t, dir, options)
	if got := s.Occupied(); !slices.Equal(got, []string{"refilled"}) {
		t.Fatalf("occupied: %q", got)
	}
	wantRooms(t, s, "after the outage", "refilled")
	c.pass(time.Hour)
	wantRooms(t, s, "with nobody hosting it")
}

func TestSpaceFollowsStateAndNotAge(t *testing.T) {
	t.Parallel()
	// Each stream may hold its last block, and a part of the one before.
	const allowed = streamCount * 5 << 20
	dir, want, c := t.TempDir(), model{}, &clock{}
	options := Options{Keep: time.Hour, Now: c.now, tidy: 20 * time.Millisecond}
	s, entry := open(t, dir, options), noise(1, 64<<10)
	for round := range 50 { // 100 MiB, with a room left asleep in every block
		want.visit(t, s, fmt.Sprint("asleep ", round), snapshot(entry[:100]))
		for room := range 8 {
			want.visit(t, s, fmt.Sprint("busy ", room), snapshot(entry), batch(entry), batch(entry))
			model{}.visit(t, s, fmt.Sprint("passing ", round, " ", room), vacant(snapshot(entry)))
		}
		c.pass(time.Minute)
	}
	for room := range want {
		_, err := s.Open(room)
		must(t, err)
	}
	c.pass(time.Hour)

	for ticks, giveUp := time.Tick(options.tidy), time.Now().Add(patience); ; <-ticks {
		var used int64
		for _, size := range files(t, dir) {
			used += size
		}
		if used <= allowed && len(s.Rooms()) == len(want) {
			break
		}
		if time.Now().After(giveUp) {
			t.Fatalf("%d rooms take %d bytes, want %d in at most %d", len(s.Rooms()), used, len(want), allowed)
		}
	}
	must(t, s.Close())
	s = open(t, dir, options)
	want.check(t, s)
	if len(s.Rooms()) != len(want) {
		t.Fatalf("%d rooms after a restart, want %d", len(s.Rooms()), len(want))
	}
}
