package workload

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/warren/warren"
)

// onlooker is a guest of a venue whose game is that of a load of w.
func onlooker(url string, w World) *guest {
	v := newVenue("", url, Options{}, tick, time.Hour)
	w.define(v.game)
	return &guest{venue: v, random: rand.New(rand.NewPCG(1, 0))}
}

func TestALoadHasNewRoomsAndLeavesThemEmpty(t *testing.T) {
	url := serve(t).URL()
	l := Load{World: World{Rooms: 1, Players: 3, Monsters: 5, Size: 100}, Stay: 3 * tick, ProbeEvery: tick}
	names := map[string]bool{}
	for range 2 {
		report, err := l.Run(t.Context(), url, Options{Duration: 5 * tick})
		if report == nil || names[report.Rooms] {
			t.Fatalf("got %+v and %v, want a report of new rooms", report, err)
		}
		names[report.Rooms] = true
		s, err := onlooker(url, l.World).join(t.Context(), url, warren.JoinOptions{Room: report.Rooms + "1", Existing: true})
		if err != nil {
			t.Fatal(err)
		}
		if members := s.room.Members(); s.room.Leave() != nil || len(members) != 1 {
			t.Fatalf("the room has %+v, want nobody but the onlooker", members)
		}
	}
}

func TestAMemberWhoseCableIsPulledSaysNoGoodbye(t *testing.T) {
	url := serve(t).URL()
	c, err := newCable(url)
	if err != nil {
		t.Fatal(err)
	}
	defer c.close()
	g := onlooker(url, World{})
	var rooms []*warren.Room
	for _, url := range []string{c.url, url} {
		s, err := g.join(t.Context(), url, warren.JoinOptions{Room: "friday", Settings: warren.Settings{Mode: warren.Hub}})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = s.room.Leave() }()
		rooms = append(rooms, s.room)
	}
	ada, bo := rooms[0], rooms[1]
	var fate warren.Presence
	bo.OnMember(func(m warren.Member, p warren.Presence) {
		if m.ID == ada.Me() {
			fate = p
		}
	})

	c.pull()
	_ = ada.Leave()
	if err := poll(t.Context(), bo, func() bool { return fate != warren.Joined }); err != nil || fate != warren.Away {
		t.Fatalf("bo found ada %v, and %v; want her Away", fate, err)
	}
}

func TestChurnsGuestsShareALogbook(t *testing.T) {
	report, comings, err := Churn{Groups: 6, Stay: 3 * tick}.Run(t.Context(), serve(t).URL(), brief)
	if err != nil || report.Join.Samples < 6 || report.Join.Samples != comings.Left+comings.Vanished {
		t.Fatalf("got %+v, %+v and %v; want every stay counted once, and no error", report, comings, err)
	}
}
