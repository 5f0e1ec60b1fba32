package session

import (
	"context"
	"testing"
	"time"

	"github.com/warren/warren/examples/dungeon/internal/rules"
	"github.com/warren/warren/server"
)

func TestBotsMakeWayForPeople(t *testing.T) {
	srv, err := server.Start(server.Config{Listen: "127.0.0.1:0"})
	must(t, err)
	t.Cleanup(func() { must(t, srv.Shutdown(context.Background())) })
	var people []*Session
	frames, limit := time.Tick(time.Second/60), time.Now().Add(time.Minute)
	// Each arrives and descends. The first gets two bots, and the sixth a band of its own, with two more.
	for _, want := range []int{3, 2, 3, 4, 5, 3} {
		s := Start(Options{URL: srv.URL(), Room: "camp", Storage: Memory{}})
		t.Cleanup(s.Close)
		people = append(people, s)
		for s.Player == nil || s.Player.Level.Depth != 1 || len(s.Player.Room.Members()) != want {
			if now := <-frames; now.After(limit) {
				t.Fatalf("person %d never came to a band of %d", len(people), want)
			}
			s.descend = s.room.Room == "camp"
			for _, p := range people {
				must(t, p.Update(rules.Input{}, frame))
			}
		}
	}
}
