package session

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/netcode"
	"github.com/warren/warren/examples/dungeon/internal/rules"
	"github.com/warren/warren/warrentest"
)

const frame = 1.0 / 60

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func join(t *testing.T, net *warrentest.Network, ticket string) *netcode.Player {
	room := net.Join(netcode.Game, warren.JoinOptions{Room: "band", Ticket: ticket})
	room.OnViolation(func(v warren.Violation) { t.Errorf("violation: %+v", v) })
	p, err := netcode.New(room, 1)
	must(t, err)
	return p
}

// pair is two players on the first floor, on a bad network.
func pair(t *testing.T) (net *warrentest.Network, ada, bo *netcode.Player) {
	net = warrentest.New(t, warrentest.Options{Seed: 1, Lag: 30 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.1})
	ada, bo = join(t, net, ""), join(t, net, "")
	ada.Descend(0)
	for range 2 {
		net.Settle()
		must(t, errors.Join(ada.Step(rules.Input{}, frame), bo.Step(rules.Input{}, frame)))
	}
	net.Settle()
	return net, ada, bo
}

func find(p *netcode.Player, s rules.Sort) int {
	return slices.IndexFunc(p.Level.Props, func(p rules.Prop) bool { return p.Sort == s })
}

func TestAMushroomIsEatenOnce(t *testing.T) {
	net, ada, bo := pair(t)
	ada.Use(find(ada, rules.Mushroom))
	bo.Use(find(bo, rules.Mushroom))
	net.Settle()
	if n := ada.Bag().Mushrooms + bo.Bag().Mushrooms; n != 1 || ada.News+bo.News != rules.ErrTaken.Error() {
		t.Fatalf("%d mushrooms picked; the two are told %q and %q", n, ada.News, bo.News)
	}
}

func TestATicketBringsBackTheGoblinAndItsBag(t *testing.T) {
	net, ada, _ := pair(t)
	ada.Use(find(ada, rules.Crate))
	must(t, ada.Step(rules.Input{Move: rules.Vec{X: -1}}, 0.1))
	net.Run(12 * time.Second)
	id, at, ticket := ada.Goblin.ID(), ada.Goblin.Value().Pos, ada.Room.Ticket()
	net.Crash(ada.Room)
	back := join(t, net, ticket)
	net.Settle()
	must(t, back.Step(rules.Input{}, frame))
	if g := back.Goblin; g.ID() != id || rules.Dist(g.Value().Pos, at) > 0.1 || back.Bag().Gold != 5 {
		t.Fatalf("goblin %d at %v with %+v, want %d at %v with 5 gold", g.ID(), g.Value().Pos, back.Bag(), id, at)
	}
	if !back.Level.Props[find(back, rules.Crate)].Used {
		t.Error("the crate is whole again")
	}
}

func TestBotsPlayAFloorUnderLoss(t *testing.T) {
	net, ada, bo := pair(t)
	must(t, bo.Step(rules.Input{Stack: true}, frame))
	net.Settle()
	saw := map[string]bool{}
	note := func(what string, happened bool) { saw[what] = saw[what] || happened }
	rider, _ := netcode.Goblins.Get(ada.Room, bo.Goblin.ID())
	note("stacking", rider.Value().Mount == ada.Goblin.ID())
	note("hundreds of monsters", len(ada.Foes()) >= 200)
	must(t, bo.Step(rules.Input{Stack: true}, frame))

	type monster = *warren.Entity[rules.Monster]
	netcode.Monsters.OnOwner(bo.Room, func(e monster) { note("a handover", e.Mine()) })
	netcode.Monsters.OnChange(bo.Room, func(e monster, _ rules.Monster) { note("a chase", e.Value().Chasing) })
	netcode.Monsters.OnSpawn(bo.Room, func(e monster) { note("a totem", e.Value().Breed == rules.Totem) })
	netcode.Missiles.OnSpawn(bo.Room, func(e *warren.Entity[rules.Missile]) { note("a tower's shot", e.Value().Hostile) })
	netcode.Bags.OnChange(ada.Room, func(_ int, old, now rules.Bag) { note("a meal", now.Mushrooms < old.Mushrooms) })
	bots := []*Bot{{Player: ada}, {Player: bo, Leader: ada.Room.Me()}}
	net.OnFrame(func() { must(t, errors.Join(bots[0].Play(frame), bots[1].Play(frame))) })
	for second := 0; second < 900 && bo.Level.Depth < 2; second++ {
		for _, ware := range []rules.Sort{rules.TotemWare, rules.PetWare, rules.PowerWare} {
			if ware != rules.TotemWare || !saw["a totem"] {
				ada.Use(find(ada, ware))
			}
		}
		must(t, ada.Step(rules.Input{Build: true}, 0))
		net.Run(time.Second)
	}
	note("a descent", ada.Level.Depth == 2 || bo.Level.Depth == 2)
	note("followers", len(slices.Collect(netcode.Pets.All(bo.Room))) > 2 || ada.Bag().Pets > 0)
	for _, what := range []string{
		"stacking", "hundreds of monsters", "a handover", "a chase", "a totem", "a tower's shot", "a meal", "followers", "a descent",
	} {
		if !saw[what] {
			t.Errorf("never saw %s", what)
		}
	}
}
