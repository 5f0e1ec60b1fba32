package show

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/netcode"
	"github.com/warren/warren/examples/dungeon/internal/rules"
	"github.com/warren/warren/examples/dungeon/internal/session"
	"github.com/warren/warren/warrentest"
)

const (
	frame = 1.0 / 60
	lag   = 100 * time.Millisecond
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inBothModes runs a story with three players on the first floor.
func inBothModes(t *testing.T, story func(t *testing.T, net *warrentest.Network, ada, bo, cy *netcode.Player)) {
	for name, mode := range map[string]warren.Mode{"mesh": warren.Mesh, "hub": warren.Hub} {
		t.Run(name, func(t *testing.T) {
			net := warrentest.New(t, warrentest.Options{Seed: 1, Lag: lag})
			var band [3]*netcode.Player
			for i := range band {
				room := net.Join(netcode.Game, warren.JoinOptions{Room: "band", Settings: warren.Settings{Mode: mode, Rate: 20}})
				var err error
				band[i], err = netcode.New(room, 1)
				must(t, err)
			}
			band[0].Descend(0)
			for range 2 {
				net.Settle()
				for _, p := range band {
					must(t, p.Step(rules.Input{}, frame))
				}
			}
			net.Settle()
			story(t, net, band[0], band[1], band[2])
		})
	}
}

// figures are measurements in tiles, by what was measured.
type figures map[string][]float64

func (f figures) add(what string, v float64) { f[what] = append(f[what], v) }

// within fails unless there are enough measurements, and all are in a range.
func (f figures) within(t *testing.T, what string, enough int, least, most float64) {
	t.Helper()
	vs := slices.Sorted(slices.Values(f[what]))
	if len(vs) < enough {
		t.Errorf("%s: measured %d times, want at least %d", what, len(vs), enough)
		return
	}
	got := fmt.Sprintf("%s: %d from %.2f to %.2f, median %.2f", what, len(vs), vs[0], vs[len(vs)-1], vs[len(vs)/2])
	if vs[0] < least || vs[len(vs)-1] > most {
		t.Errorf("%s; want from %.2f to %.2f", got, least, most)
	} else {
		t.Log(got)
	}
}

// moving fails unless the missiles move in each frame. One frame in 2,000 may wait for a first sample that is late.
func (f figures) moving(t *testing.T) {
	t.Helper()
	still, steps := 0, f["a frame's flight"]
	for _, step := range steps {
		if step < 0.02 {
			still++
		}
	}
	if t.Logf("still in %d frames of %d", still, len(steps)); still*2000 > len(steps) {
		t.Error("the missiles hang")
	}
}

// A watcher measures how one member draws the others' missiles.
type watcher struct {
	*netcode.Player
	figures
	missiles *Missiles
	last     map[warren.EntityID]rules.Vec
}

func watch(p *netcode.Player, f figures) *watcher {
	w := &watcher{Player: p, figures: f, last: map[warren.EntityID]rules.Vec{}}
	w.missiles = Watch(p.Room, w.burst)
	return w
}

// find says what an entity is, where it is drawn, how big it is and who owns it.
func (w *watcher) find(id warren.EntityID) (what string, at rules.Vec, radius float64, owner warren.MemberID) {
	if e, ok := netcode.Goblins.Get(w.Room, id); ok {
		if what = "goblin"; e.Smooth().Mount != 0 {
			what = "rider"
		}
		return what, e.Smooth().Pos, rules.GoblinRadius, e.Owner()
	}
	if e, ok := netcode.Pets.Get(w.Room, id); ok {
		return "wisp", Wisp(e), 0, e.Owner()
	}
	if e, ok := netcode.Monsters.Get(w.Room, id); ok {
		return "monster", e.Smooth().Pos, rules.Breeds[e.Smooth().Breed].Radius, e.Owner()
	}
	return "", at, 0, 0
}

func (w *watcher) sees(at rules.Vec) bool {
	v := netcode.View(w.Goblin.Value().Pos)
	return at.X > v.Min.X && at.X < v.Max.X && at.Y > v.Min.Y && at.Y < v.Max.Y
}

func (w *watcher) look() {
	for e := range netcode.Missiles.All(w.Room) {
		m := w.missiles.Drawn(e)
		last, known := w.last[e.ID()]
		w.last[e.ID()] = m.Pos
		switch what, from, _, _ := w.find(m.From); {
		case e.Mine() || !w.sees(m.Pos) || known && !w.sees(last): // out of view it was where it had last been sent
		case known:
			w.add("a frame's flight", rules.Dist(last, m.Pos))
		case what != "":
			w.add("start from its "+what, rules.Dist(from, m.Pos))
		}
	}
}

func (w *watcher) burst(e *warren.Entity[rules.Missile], at rules.Vec) {
	m := w.missiles.Drawn(e)
	what, target, radius, owner := w.find(m.Struck)
	if e.Owner() == w.Room.Me() || what == "" || !w.sees(at) {
		return
	}
	w.add("burst from its target's centre", rules.Dist(at, target))
	w.add("burst outside its target", max(rules.Dist(at, target)-radius, 0))
	if shooter, _, _, _ := w.find(m.From); owner == e.Owner() && shooter == "goblin" {
		w.add("end from its burst, on the shooter's own monster", rules.Dist(m.Pos, at))
	} else {
		w.add("end from its burst, otherwise", rules.Dist(m.Pos, at))
	}
}

// play lets ada fight through the floor with the others at her heels, and measures what all three draw.
func play(t *testing.T, net *warrentest.Network, length time.Duration, ada, bo, cy *netcode.Player) figures {
	f := figures{}
	for _, b := range []*session.Bot{{Player: ada}, {Player: bo, Leader: ada.Room.Me()}, {Player: cy, Leader: ada.Room.Me()}} {
		w := watch(b.Player, f)
		net.OnFrame(func() {
			must(t, b.Play(frame))
			w.look()
		})
	}
	net.Run(length)
	return f
}

func TestEachMissileLeavesItsGoblinAndBurstsOnItsTarget(t *testing.T) {
	inBothModes(t, func(t *testing.T, net *warrentest.Network, ada, bo, cy *netcode.Player) {
		f := play(t, net, time.Minute, ada, bo, cy)
		// A missile flies 0.2 tiles in a frame, or 0.08 from a tower, and a goblin walks 0.09.
		f.within(t, "start from its goblin", 200, 0, 0.4)
		f.within(t, "start from its wisp", 50, 0, 0.01)
		f.within(t, "start from its monster", 5, 0, 0.15)
		f.within(t, "a frame's flight", 5000, 0, 0.6)
		f.moving(t)
		f.within(t, "burst from its target's centre", 200, 0, 0.91)
		f.within(t, "burst outside its target", 200, 0, 0.01)
		f.within(t, "end from its burst, on the shooter's own monster", 50, 0, 0.1)
		f.within(t, "end from its burst, otherwise", 50, 0, 2)
	})
}

func TestARidersMissilesLeaveItsMountsShoulders(t *testing.T) {
	inBothModes(t, func(t *testing.T, net *warrentest.Network, ada, bo, cy *netcode.Player) {
		must(t, bo.Step(rules.Input{Stack: true}, frame))
		net.Settle()
		f := play(t, net, 30*time.Second, ada, bo, cy)
		f.within(t, "start from its rider", 20, 0, 0.1)
		f.within(t, "a frame's flight", 1000, 0, 0.6)
		f.moving(t)
	})
}

func TestAGoblinIsNeverDrawnAliveAtItsGrave(t *testing.T) {
	inBothModes(t, func(t *testing.T, net *warrentest.Network, ada, bo, _ *netcode.Player) {
		g := ada.Goblin.Value()
		fire := g.Pos
		g.Pos.X, g.Wounds = g.Pos.X+4, rules.Health-1
		must(t, ada.Goblin.Teleport(g))
		net.Settle()
		seen, _ := netcode.Goblins.Get(bo.Room, ada.Goblin.ID())
		var graves []rules.Vec
		netcode.Goblins.OnShow(bo.Room, func(e *warren.Entity[rules.Goblin], old rules.Goblin) {
			if e.Smooth().Falls != old.Falls {
				graves = append(graves, old.Pos)
			}
		})

		// Of three shots that land together, the first kills, and the rest must not follow ada to the fire.
		for range 3 {
			_, err := netcode.Missiles.Spawn(bo.Room, rules.Missile{Pos: g.Pos, Hostile: true, Damage: 9})
			must(t, err)
		}
		net.OnFrame(func() {
			must(t, bo.Step(rules.Input{}, frame))
			if v := seen.Smooth(); v.Wounds == 0 && rules.Dist(v.Pos, fire) > 0.05 || v.Wounds > 0 && rules.Dist(v.Pos, g.Pos) > 0.05 {
				t.Fatalf("bo draws ada at %v with %d wounds; her grave is at %v and the fire at %v", v.Pos, v.Wounds, g.Pos, fire)
			}
		})
		net.Run(2 * time.Second)
		if len(graves) != 1 || rules.Dist(graves[0], g.Pos) > 0.05 {
			t.Errorf("bo saw ada fall at %v, want once at %v", graves, g.Pos)
		}
	})
}
