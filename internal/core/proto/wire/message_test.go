package wire

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/bits"
)

func TestNotesReadBackAndNotWhenCutShort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Make[Note]().Filter(func(n Note) bool { return len(n.Text) <= MaxReason }).Draw(t, "note")
		msg := n.Marshal()
		if got, err := ParseNote(msg); err != nil || got != n {
			t.Fatalf("%+v reads back as %+v, %v", n, got, err)
		}
		if got, err := ParseNote(msg[:rapid.IntRange(0, len(msg)-1).Draw(t, "cut")]); err == nil {
			t.Fatalf("part of it reads as %+v", got)
		}
	})
}

func TestANotesTextHasALimit(t *testing.T) {
	n := Note{Verb: Kick, Text: strings.Repeat("x", MaxReason)}
	if _, err := ParseNote(n.Marshal()); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	n.Text += "x"
	if _, err := ParseNote(n.Marshal()); err == nil {
		t.Error("a byte more was taken")
	}
}

func TestCommandsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := Event{Type: 3, From: 2, Epoch: 9, Reign: 8, Zone: 7, Audience: Owner, Payload: []byte("hi")}
		e.Command = rapid.Make[Command]().Draw(t, "command")
		e.At = time.Duration(rapid.Int64Range(0, MaxMillis).Draw(t, "at")) * time.Millisecond
		e.After = min(e.After, e.Number)
		if rapid.Bool().Draw(t, "returned") {
			e.Audience, e.To, e.Again = Returned, []MemberID{5}, false
		}
		if !e.Again {
			e.Sent = 0
		}
		if got, err := ParseEvent(e.Marshal()); err != nil || !reflect.DeepEqual(got, e) {
			t.Fatalf("%+v reads back as %+v, %v", e, got, err)
		}
	})
}

func TestTermsGoByEpochAndThenByTurn(t *testing.T) {
	rising := []Term{{}, {1, 0}, {1, 1}, {1, 9}, {2, 0}}
	for i, a := range rising {
		for j, b := range rising {
			if a.Before(b) != (i < j) {
				t.Errorf("%v before %v: %v", a, b, a.Before(b))
			}
		}
	}
}

func TestAPlacedIDNamesItsZone(t *testing.T) {
	for _, zone := range []ZoneID{0, 1, FirstEncounter, math.MaxUint32} {
		for _, index := range []int{0, MaxPlaced - 1} {
			if got, placed := PlacedID(zone, index).Placed(); !placed || got != zone {
				t.Errorf("index %d of zone %d is placed: %v, in zone %d", index, zone, placed, got)
			}
		}
	}
	for _, id := range []EntityID{0, PlacedID(math.MaxUint32, MaxPlaced), SpawnedID(0, 0)} {
		if _, placed := id.Placed(); placed {
			t.Errorf("%d counts as placed", id)
		}
	}
}

func writeAndRead(id, before EntityID, zone ZoneID) (EntityID, error) {
	var w bits.Writer
	var r bits.Reader
	id.Write(&w, before, zone)
	r.Reset(w.Data())
	got := ReadEntityID(&r, before, zone)
	return got, r.Err()
}

func TestEntityIDsReadBackAfterAnyOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := ZoneID(rapid.Uint32().Draw(t, "zone"))
		ids := rapid.Custom(func(t *rapid.T) EntityID {
			if rapid.Bool().Draw(t, "placed") {
				return PlacedID(zone, rapid.IntRange(0, MaxPlaced-1).Draw(t, "index"))
			}
			return SpawnedID(rapid.Uint32Range(0, MaxBlock).Draw(t, "block"), rapid.Uint32Range(0, BlockSize-1).Draw(t, "index"))
		})
		id := ids.Draw(t, "id")
		for _, before := range []EntityID{0, id, id - 1023, id - 1024, id + 1023, id + 1024, ids.Draw(t, "before")} {
			if got, err := writeAndRead(id, before, zone); err != nil || got != id {
				t.Fatalf("%d after %d reads back as %d, %v", id, before, got, err)
			}
		}
	})
}

func TestAnIDThatCannotBeInTheZoneIsRefused(t *testing.T) {
	for _, id := range []EntityID{0, PlacedID(7, -1), PlacedID(7, MaxPlaced), firstSpawned - 1, 1 << 53} {
		for _, before := range []EntityID{id + 1, SpawnedID(9, 0)} {
			if _, err := writeAndRead(id, before, 7); err == nil {
				t.Errorf("%d after %d was read in zone 7", id, before)
			}
		}
	}
}

func FuzzNote(f *testing.F) {
	f.Add([]byte{})
	f.Add(Note{Violated, 2, SpawnedID(1, 0), 300, "too fast"}.Marshal())
	f.Fuzz(func(t *testing.T, msg []byte) { readsBack(t, msg, ParseNote, (*Note).Marshal) })
}

func FuzzEntityID(f *testing.F) {
	for _, id := range []EntityID{PlacedID(7, 1), PlacedID(7, 5000), SpawnedID(3, 9)} {
		var w bits.Writer
		id.Write(&w, PlacedID(7, 0), 7)
		f.Add(w.Data(), uint64(PlacedID(7, 0)), uint32(7))
	}
	f.Fuzz(func(t *testing.T, data []byte, before uint64, zone uint32) {
		var r bits.Reader
		r.Reset(data)
		id := ReadEntityID(&r, EntityID(before), ZoneID(zone))
		if r.Err() != nil {
			return
		}
		of, placed := id.Placed()
		if _, spawned := id.Block(); placed == spawned || placed && of != ZoneID(zone) || id >= 1<<53 {
			t.Fatalf("%d was read in zone %d", id, zone)
		}
		if got, err := writeAndRead(id, EntityID(before), ZoneID(zone)); err != nil || got != id {
			t.Fatalf("%d reads back as %d, %v", id, got, err)
		}
	})
}
