package stories_test

import (
	"math"
	"testing"
	"time"

	"github.com/warren/warren"
)

func TestAQuietZoneDozesKeepsTimeAndWakesForNews(t *testing.T) {
	c := newCourt(t, wired)
	var played, longest time.Duration
	wakes := map[time.Duration]bool{}
	c.play = func(r *warren.Room) func(time.Duration) error {
		keeper := spawn(t, keepers, r, Wolf{Pos: at(3, 4)})
		return func(dt time.Duration) error {
			played, longest, wakes[c.lab.Now()] = played+dt, max(longest, dt), true
			return keeper.Set(keeper.Value())
		}
	}
	c.serve(warren.ServeOptions{})
	ada := c.arrive("ada")
	answerTime := func() time.Duration {
		start := c.lab.Now()
		c.earn(ada, 1)
		return c.lab.Now() - start
	}
	c.Run(3 * time.Second)
	played = 0
	clear(wakes)
	c.Run(10 * time.Second)
	if len(wakes) > 45 || (played-10*time.Second).Abs() > 250*time.Millisecond || longest > 55*time.Millisecond {
		t.Errorf("in 10 quiet seconds the master woke %d times, for frames of %v in all and %v at most", len(wakes), played, longest)
	}
	for range 8 {
		c.Run(2*time.Second + 2*frame)
		if dozing, awake := answerTime(), answerTime(); dozing > awake+3*frame {
			t.Errorf("an answer took %v from a master that dozed, and %v from one that was awake", dozing, awake)
		}
	}
	want(t, "masters begun", len(c.begun), 1)
}

func TestWhatSetsOffInADozingZoneIsDrawnEvenly(t *testing.T) {
	const speed = 4
	for late := time.Duration(0); late < 250*time.Millisecond; late += 30 * time.Millisecond {
		for _, cried := range []bool{false, true} {
			c := newCourt(t, wired)
			var keeper *warren.Entity[Wolf]
			c.play = func(r *warren.Room) func(time.Duration) error {
				keeper = spawn(t, keepers, r, Wolf{Pos: at(10, 10)})
				rest := 3*time.Second + late
				cries.On(r, func(warren.Message[Howl]) { rest = 0 })
				return func(dt time.Duration) error {
					if rest -= dt; rest > 0 {
						return nil
					}
					w := keeper.Value()
					w.Pos.X += speed * dt.Seconds()
					return keeper.Set(w)
				}
			}
			c.serve(warren.ServeOptions{})
			ada := c.arrive("ada")
			c.Run(2*time.Second + late)
			if cried {
				must(t, cries.Send(ada, warren.ToMaster(), Howl{}))
			}
			drawn, x, fastest := seen(t, keepers, ada, keeper), 10.0, 0.0
			for range 3 * time.Second / frame {
				c.Run(frame)
				now := drawn.Smooth().Pos.X
				x, fastest = now, max(fastest, math.Abs(now-x)/frame.Seconds())
			}
			if x < 10+speed || fastest > 1.3*speed { // in a zone that never dozes, rounding the start makes it 1.25
				t.Errorf("%v late, cried %v: the keeper was drawn as far as %.1f, at up to %.1f units a second", late, cried, x, fastest)
			}
		}
	}
}
