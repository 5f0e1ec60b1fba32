package wire

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestAHelloIsTakenAtEachLimitAndRefusedPastIt(t *testing.T) {
	for _, c := range []struct {
		set      func(h *Hello, n int)
		at, past int
		kind     error
		says     string
	}{
		{func(h *Hello, n int) { h.Room = strings.Repeat("r", n) }, 1, 0, ErrNoRoom, "must name its room"},
		{func(h *Hello, n int) { h.Auth = strings.Repeat("a", n) }, 8192, 8193, ErrTooLarge, "8 KiB"},
		{func(h *Hello, n int) { h.Labels = Labels{{"k", strings.Repeat("v", n)}} }, 1499, 1500, ErrTooLarge, "limit is 1500"},
		{func(h *Hello, n int) { h.Room = strings.Repeat("r", n) }, 256, 257, ErrTooLarge, "limit is 256"},
		{func(h *Hello, n int) { h.Name = strings.Repeat("n", n) }, 256, 257, ErrTooLarge, "limit is 256"},
		{func(h *Hello, n int) { h.Token = make([]byte, n) }, 4096, 4097, ErrTooLarge, "4 KiB"},
		{func(h *Hello, n int) { h.Zone = FirstEncounter + ZoneID(n) }, -1, 0, ErrRange, "2^31"},
		{func(h *Hello, n int) { h.Settings.Mode = Mode(n) }, 1, 2, ErrRange, "Mode"},
		{func(h *Hello, n int) { h.Settings.Seats = n }, 1, -1, ErrRange, "1..16"},
		{func(h *Hello, n int) { h.Settings.Seats = n }, 16, 17, ErrRange, "1..16"},
		{func(h *Hello, n int) { h.Settings = Settings{Mode: Hub, Seats: n} }, 2000, 2001, ErrRange, "1..2000"},
		{func(h *Hello, n int) { h.Settings.Rate = n }, 1, -1, ErrRange, "1..60"},
		{func(h *Hello, n int) { h.Settings.Rate = n }, 60, 61, ErrRange, "1..60"},
		{func(h *Hello, n int) { h.Settings.FarEvery = n }, Never, -2, ErrRange, "FarEvery"},
	} {
		h := Hello{Room: "cave", Schema: []byte{1}, Existing: true, RelayOnly: true, Member: 3, Secret: Secret{15: 9}}
		c.set(&h, c.at)
		if got, err := ParseHello(h.Marshal()); err != nil || !reflect.DeepEqual(got, h) {
			t.Errorf("%s at %d: %v", c.says, c.at, err)
		}
		c.set(&h, c.past)
		if _, err := ParseHello(h.Marshal()); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s at %d: %v", c.says, c.past, err)
		}
	}
}

func TestAFrameThatIsCutShortOrOfAnotherVersionIsRefused(t *testing.T) {
	hello := (&Hello{Room: "cave", Member: 1}).Marshal()
	welcome := (&Welcome{Member: 1, Settings: Settings{Hub, 256, 10, 25, true}}).Marshal()
	for n := range hello {
		if _, err := ParseHello(hello[:n]); !errors.Is(err, ErrRefused) {
			t.Errorf("%d bytes of a Hello: %v", n, err)
		}
	}
	for n := range welcome {
		if _, err := ParseWelcome(welcome[:n]); err == nil {
			t.Errorf("%d bytes of a Welcome were read", n)
		}
	}
	hello[1] = 1
	if _, err := ParseHello(hello); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), "update the game") {
		t.Errorf("a Hello of version 1: %v", err)
	}
	hello[1] = Version + 1
	if _, err := ParseHello(hello); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a newer Hello: %v", err)
	}
}

func TestDefaultsAndTicks(t *testing.T) {
	for _, want := range []Settings{{Mesh, 8, 10, 25, false}, {Hub, 256, 10, 25, false}} {
		if got, err := (Settings{Mode: want.Mode}).Complete(); err != nil || got != want {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
	for rate := 1; rate <= MaxRate; rate++ {
		s := Settings{Rate: rate}
		if last := s.TimeOf(MaxTick); s.TickAt(last) != MaxTick || s.TickAt(last-1) != MaxTick-1 || s.TickAt(-1) != 0 {
			t.Errorf("at %d ticks a second, the last tick is at %v", rate, last)
		}
	}
}

func TestAnEndKeepsItsKindAndFitsAFrame(t *testing.T) {
	for _, kind := range endKinds {
		sent := Errorf(kind, "room %q", "cave")
		if got := ParseEnd(MarshalEnd(fmt.Errorf("wrapped: %w", sent))); !errors.Is(got, kind) || got.Error() != sent.Error() {
			t.Errorf("%v came back as %v", kind, got)
		}
	}
	if frame := MarshalEnd(errors.New(strings.Repeat("x", 10_000))); len(frame) > MaxAnswer || !errors.Is(ParseEnd(frame), ErrRefused) {
		t.Errorf("a long error of no kind made %d bytes", len(frame))
	}
	if err := ParseEnd([]byte{FrameEnd, 200}); !errors.Is(err, ErrRefused) {
		t.Errorf("an unknown kind: %v", err)
	}
}

func TestARelayedPacketHasAPacketsLimit(t *testing.T) {
	frame := append(AppendRelay(nil, math.MaxUint32), make([]byte, MaxPacket)...)
	if id, packet, err := ParseRelay(frame); err != nil || id != math.MaxUint32 || len(packet) != MaxPacket || len(frame) != MaxFrame {
		t.Errorf("%d bytes from member %d, %v", len(packet), id, err)
	}
	if _, _, err := ParseRelay(append(frame, 0)); err == nil {
		t.Error("a byte more was taken")
	}
}

func TestAnEventNamesAtMostAFullRoomInOrder(t *testing.T) {
	e := Event{Type: 1023, From: 2, Epoch: 3, Zone: 4, Audience: Named, Payload: []byte("hi")}
	for id := range MemberID(MaxMembers) {
		e.To = append(e.To, 3*id+1)
	}
	if got, err := ParseEvent(e.Marshal()); err != nil || !reflect.DeepEqual(got, e) {
		t.Errorf("a full room: %v", err)
	}
	for _, e.To = range [][]MemberID{append(e.To, 1<<20), {2, 1}, {1, 1}, {0}} {
		if _, err := ParseEvent(e.Marshal()); err == nil {
			t.Errorf("%d members ending in %d were taken", len(e.To), e.To[len(e.To)-1])
		}
	}
}

func TestSpawnedIDsLieAbovePlacedOnesAndBelowTwoToThe53(t *testing.T) {
	last := SpawnedID(MaxBlock, BlockSize-1)
	if block, spawned := last.Block(); last != 1<<53-1 || block != MaxBlock || !spawned {
		t.Errorf("the last ID is %d, of block %d", last, block)
	}
	if _, spawned := EntityID(1 << 32 * MaxEntities).Block(); spawned {
		t.Error("the last placed ID counts as spawned")
	}
}

// readsBack checks that whatever parse accepts is the same once written and read again.
func readsBack[T any](t *testing.T, data []byte, parse func([]byte) (T, error), marshal func(*T) []byte) {
	if v, err := parse(data); err == nil {
		if again, err := parse(marshal(&v)); err != nil || !reflect.DeepEqual(again, v) {
			t.Fatalf("%+v reads back as %+v, %v", v, again, err)
		}
	}
}

func FuzzFrame(f *testing.F) {
	f.Add([]byte{})
	f.Add((&Hello{Room: "cave", Schema: []byte{1}, Name: "ada", Token: []byte{2}, Member: 1}).Marshal())
	f.Add((&Welcome{Member: 1, Settings: Settings{Hub, 256, 10, Never, true}, Keys: testKeys}).Marshal())
	f.Add(MarshalEnd(ErrRoomFull))
	f.Add(Redirect{"ws://127.0.0.1:7451", "CDFGHJ", "KMNPQR", true}.Marshal())
	f.Add(MarshalNodes([]string{"ws://a", "ws://b"}))
	f.Add((&Query{Game: "caves", Labels: Labels{{"map", "1"}, {"mode", ""}}, Limit: 5}).Marshal())
	f.Add((&Listing{Name: "cave", Labels: Labels{{"map", "1"}}, Seats: 8, Members: 1}).Marshal())
	f.Add(append(AppendRelay(nil, 300), 1, 2))
	f.Fuzz(func(t *testing.T, frame []byte) {
		readsBack(t, frame, ParseHello, (*Hello).Marshal)
		readsBack(t, frame, ParseWelcome, (*Welcome).Marshal)
		if id, packet, err := ParseRelay(frame); err == nil && (len(AppendRelay(nil, id))+len(packet) > MaxFrame || !bytes.HasSuffix(frame, packet)) {
			t.Fatalf("relayed %d bytes for member %d", len(packet), id)
		}
		if _, ok := errors.AsType[*Error](ParseEnd(frame)); !ok {
			t.Fatal("an End gave no Error")
		}
		readsBack(t, frame, ParseRedirect, (*Redirect).Marshal)
		readsBack(t, frame, ParseQuery, (*Query).Marshal)
		readsBack(t, frame, ParseListing, (*Listing).Marshal)
		if urls, err := ParseNodes(frame); err == nil && len(MarshalNodes(urls)) > MaxAnswer {
			t.Fatalf("%d nodes do not fit in a frame", len(urls))
		}
	})
}

func FuzzMessage(f *testing.F) {
	f.Add([]byte{})
	f.Add(Numbered(MsgSync, 1<<40))
	f.Add((&Event{Type: 1, From: 2, Epoch: 3, Audience: Named, To: []MemberID{1, 9}, Payload: []byte("hi")}).Marshal())
	f.Add((&Event{From: 2, Reign: 3, Audience: Owner, Command: Command{PlacedID(1, 2), Term{5, 1}, 9, 7, true, true, 0}}).Marshal())
	f.Add((&Event{From: 2, Audience: Returned, To: []MemberID{1}, Command: Command{Number: 9}}).Marshal())
	f.Add((&Event{From: 2, At: 90 * time.Second}).Marshal())
	f.Add(append(Numbered(MsgSignal, 300), 7))
	f.Fuzz(func(t *testing.T, msg []byte) {
		readsBack(t, msg, ParseEvent, (*Event).Marshal)
		if len(msg) > 0 {
			if first, _ := Numbers(msg); first != Number(msg) {
				t.Fatalf("the first of two numbers is %d, and alone it is %d", first, Number(msg))
			}
		}
		if n := Number(msg); Number(Numbered(MsgSync, n)) != n {
			t.Fatalf("%d does not read back", n)
		}
	})
}
