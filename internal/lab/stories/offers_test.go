package stories_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/warren/warren"
)

func TestASlowProcessTakesEachOfManyZonesOnce(t *testing.T) {
	const zones = 80
	c := newCourt(t, wired)
	first := c.serve(warren.ServeOptions{})
	var players []*warren.Room
	for i := range zones {
		players = append(players, c.Join(realm, c.guest(fmt.Sprint(i), fmt.Sprint("room", i))))
	}
	slow := c.serve(warren.ServeOptions{})
	slow.Up.Lag, slow.Down.Lag = 400*time.Millisecond, 400*time.Millisecond
	first.Crash()
	for range 10 * time.Second / tick {
		c.Run(tick)
		for _, p := range c.lab.Server().Rooms().Serving() {
			if p.Zones > zones {
				t.Fatalf("a process has taken %d zones of %d", p.Zones, zones)
			}
		}
	}
	want(t, "masters begun", len(c.begun), 2*zones)
	for _, r := range players {
		c.masterOf(r)
	}
}
