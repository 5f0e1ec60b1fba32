package lobby

import (
	"reflect"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

var coop = Wish{Game: "caves", Version: 7, Labels: wire.Labels{{Key: "mode", Value: "coop"}}, Seats: 1}

func entry(members int, arrivals uint32) Entry {
	return Entry{Listing: wire.Listing{Name: "a", Labels: coop.Labels, Seats: 3, Members: members}, Version: 7, Arrivals: arrivals}
}

// drain returns how many seats the lobby will promise.
func drain(l *Lobby, now time.Duration) (seats int) {
	for l.Pick(now, coop) != "" {
		seats++
	}
	return seats
}

func TestAPromisedSeatIsCountedOnce(t *testing.T) {
	var l Lobby
	l.Plan(0, coop, "a", 3)
	if page := l.List(&wire.Query{Game: "Caves", Version: 7, Limit: 1}, ""); len(page) > 0 {
		t.Errorf("a room that is only planned is listed: %v", page)
	}
	for _, step := range []struct {
		story string
		entry Entry
		now   time.Duration
		free  int
	}{
		{"its creator has arrived", entry(1, 1), 0, 2},
		{"one more has, and one is on its way", entry(2, 2), 0, 0},
		{"the last was turned away", entry(2, 3), 0, 1},
		{"another node hosts it, and counts afresh", entry(2, 0), 0, 0},
		{"the last never came", entry(2, 0), promiseFor, 1},
	} {
		if l.Set("caves", step.entry); drain(&l, step.now) != step.free {
			t.Fatalf("%s: want %d seats free", step.story, step.free)
		}
	}
}

func TestARoomThatNobodyCameToIsForgotten(t *testing.T) {
	var l Lobby
	l.Plan(0, coop, "a", 3)
	if drain(&l, promiseFor) != 0 || len(l.games) != 0 {
		t.Errorf("the lobby holds %v", l.games)
	}
}

func TestOtherNodesRoomsAreReplacedTogether(t *testing.T) {
	named := func(name string, members int) Entry {
		e := entry(members, 0)
		e.Name = name
		return e
	}
	var l Lobby
	l.Set("caves", named("here", 2))
	l.Plan(0, coop, "planned", 3)
	l.SetForeign("caves", []Entry{named("ended", 1), named("here", 1), named("there", 1)})
	l.SetForeign("caves", []Entry{named("here", 1), named("there", 2)})
	want := []wire.Listing{named("here", 2).Listing, named("there", 2).Listing}
	if page := l.List(&wire.Query{Game: "caves", Version: 7, Limit: 9}, ""); !reflect.DeepEqual(page, want) {
		t.Errorf("the lobby lists %v, want %v", page, want)
	}
	if l.SetForeign("caves", nil); drain(&l, 0) != 3 {
		t.Error("without the other nodes' rooms, want one seat here and two in the planned room")
	}
}

func TestACodeIsUnderstoodHoweverItIsTyped(t *testing.T) {
	for typed, want := range map[string]string{"cdf-234": "CDF234", " Cdf 234 ": "CDF234", "friday": "", "CDF23": "", "": ""} {
		if got := AsCode(typed); got != want {
			t.Errorf("AsCode(%q) = %q, want %q", typed, got, want)
		}
	}
}

func FuzzEntry(f *testing.F) {
	e := entry(2, 9)
	f.Add(e.Marshal())
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := ParseEntry(data)
		if err != nil {
			return
		}
		if again, err := ParseEntry(e.Marshal()); err != nil || !reflect.DeepEqual(again, e) {
			t.Fatalf("%+v reads back as %+v, %v", e, again, err)
		}
	})
}
