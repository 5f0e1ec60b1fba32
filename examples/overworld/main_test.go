package main

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/warrentest"
)

func TestTheBotsPlayTheWholeWorld(t *testing.T) {
	for name, mode := range map[string]warren.Mode{"mesh": warren.Mesh, "hub": warren.Hub} {
		t.Run(name, func(t *testing.T) {
			net := warrentest.New(t, warrentest.Options{Seed: 1, Lag: 30 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.05})
			out := new(strings.Builder)
			c := &cast{out: out, join: func(name string) (*warren.Room, error) {
				return net.TryJoin(game, warren.JoinOptions{Room: "overworld", Name: name, Settings: warren.Settings{Mode: mode}})
			}}
			w := watcher{last: map[warren.EntityID]warren.Vec2{}}
			net.OnFrame(func() {
				if c.frame(c.now + time.Second/60); c.err != nil {
					t.Fatalf("%v, after:\n%s", c.err, out)
				}
				w.watch(c.bots[0])
			})
			net.Run(45 * time.Second)

			for what, pattern := range map[string]string{
				"the party crossing maps": `cy enters the forest(?s:.*)cy enters the moor(?s:.*)cy enters the meadow`,
				"a guest crossing maps":   `di enters the forest`,
				"a wolf changing hands":   `(di|ed|flo|gus) takes over a wolf`,
				"a fight in turns": `cy enters an encounter(?s:.*)turn 1: "ada"(?s:.*)turn 2: "(bo|cy)"(?s:.*)turn 3: "(bo|cy)"` +
					`(?s:.*)turn 4: the wolf(?s:.*)the wolf falls(?s:.*)takes the slain wolf off`,
				"a guest coming and going": `"di": Joined(?s:.*)"di": Left`,
				"a map":                    `ada sees the \w+:\n[.\w]{48}\n`,
			} {
				if !regexp.MustCompile(pattern).MatchString(out.String()) {
					t.Errorf("no sign of %s", what)
				}
			}
			if wrong := regexp.MustCompile(`violation.*|(di|ed|flo|gus) enters an encounter`).FindString(out.String()); wrong != "" {
				t.Errorf("%q should not have happened", wrong)
			}
			if min(w.wandered, w.chased, w.followed) < 20 {
				t.Errorf("ada saw wolves wander %.0f units and chase %.0f, and her party follow for %.0f", w.wandered, w.chased, w.followed)
			}
			if t.Failed() {
				t.Log(out)
			}
		})
	}
}

// A watcher adds up the travel that one bot draws.
type watcher struct {
	last                       map[warren.EntityID]warren.Vec2
	wandered, chased, followed float64
}

func (w *watcher) watch(b *bot) {
	for e := range wolves.All(b.room) {
		if step := w.step(e.ID(), e.Smooth().Pos); e.Smooth().Prey == 0 {
			w.wandered += step
		} else {
			w.chased += step
		}
	}
	for e := range heroes.All(b.room) {
		if step := w.step(e.ID(), e.Smooth().Pos); e.Following().Leader == b.hero.ID() {
			w.followed += step
		}
	}
}

// step is how far an entity has come since the frame before, unless it has just appeared.
func (w *watcher) step(id warren.EntityID, to warren.Vec2) float64 {
	d := distance(w.last[id], to)
	if w.last[id] = to; d > 1 {
		return 0
	}
	return d
}

func TestBadFlagsAreNamed(t *testing.T) {
	for flag, err := range map[string]error{"-mode": run("", "ring", time.Second), "-for": run("", "hub", 0)} {
		if err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("a bad %s gave the error %v", flag, err)
		}
	}
}
