package host

import (
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
)

func TestATapKeepsLittleAndOnlyWhileItIsOn(t *testing.T) {
	h := newHub(t)
	ada := h.admit()
	h.run(3)
	shout := func(n int) {
		for range n {
			h.events.forward(h.now, h.seats[1], (&wire.Event{From: 1}).Marshal())
		}
	}
	shout(1)
	if got := h.Tap(h.now+time.Second, 0); len(got) != 0 {
		t.Errorf("%d arrivals were noted before anyone asked", len(got))
	}
	shout(3 * maxTapped)
	ada.peer.SendEvent(h.now, 1, (&wire.Event{Type: 1, From: 1, Payload: make([]byte, 2*maxTappedValue)}).Marshal(), false)
	h.run(3)
	all := h.Tap(h.now+time.Second, 0)
	last := all[len(all)-1]
	if len(all) != maxTapped || last.Event.Size != 2*maxTappedValue || last.Event.Payload != nil {
		t.Errorf("%d arrivals are kept, the last being %+v", len(all), last.Event)
	}
	if got := h.Tap(h.now+time.Second, last.Number-2); len(got) != 2 || got[1].Number != last.Number {
		t.Errorf("the last two are %+v", got)
	}

	h.Lapse(h.now + time.Second)
	if shout(1); h.tap.kept.Len() != 0 {
		t.Error("arrivals are kept after the tap has lapsed")
	}
	h.Tap(h.now+time.Second, 0)
	shout(1)
	if got := h.Tap(h.now+time.Second, last.Number); len(got) != 1 || got[0].Number == last.Number+1 {
		t.Errorf("after a lapse come %+v, want one whose number shows a gap", got)
	}
}

func TestATapSaysWhyInputHadNoEffect(t *testing.T) {
	h := newHub(t)
	ada := h.admit()
	h.run(3)
	h.Tap(wire.Forever, 0)
	chest := object.Key{Type: h.Schema.Objects[0]}
	for _, send := range []func(){
		func() { ada.peer.Link.Send(link.Events, (&wire.Event{From: 2}).Marshal()) },
		func() {
			ada.peer.Link.Send(link.Events, (&wire.Event{From: 1, Audience: wire.Named, To: []wire.MemberID{9}}).Marshal())
		},
		func() {
			ada.peer.Link.Send(link.Stored, (&object.Commit{Round: 1, Number: 1, Reads: []object.Read{{Key: chest, Digest: "old"}}, Edits: []object.Edit{{Key: chest}}}).Marshal())
		},
		func() {
			for range 5 { // which is noted once
				ada.peer.Link.Send(link.Control, wire.Note{Verb: wire.Kick, Member: 1}.Marshal())
			}
		},
	} {
		send()
		h.run(2)
	}
	var got []string
	for _, a := range h.Tap(wire.Forever, 0) {
		got = append(got, string(a.Fate)+": "+a.Why)
	}
	if want := []string{
		"dropped: " + guard.Forged,
		"dropped: a receiver is not in the room",
		"delayed: an object that it read has changed, so its sender is to make it again",
		"dropped: asked to kick a member without the right to",
	}; !slices.Equal(got, want) {
		t.Errorf("the tap has %q, want %q", got, want)
	}
}

func BenchmarkForward(b *testing.B) {
	for _, name := range []string{"unwatched", "tapped"} {
		b.Run(name, func(b *testing.B) {
			h := newHub(b)
			h.admit()
			h.run(3)
			if name == "tapped" {
				h.Tap(wire.Forever, 0)
			}
			msg := (&wire.Event{Type: 1, From: 1, Payload: make([]byte, 16)}).Marshal()
			b.ReportAllocs()
			for b.Loop() {
				h.events.forward(h.now, h.seats[1], msg)
			}
		})
	}
}
