package netcode

import (
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/rules"
	"github.com/warren/warren/warrentest"
)

func join(t *testing.T, net *warrentest.Network, mode warren.Mode) *Player {
	p, err := New(net.Join(Game, warren.JoinOptions{Room: "camp", Settings: warren.Settings{Mode: mode, Rate: 20}}), 1)
	if err != nil {
		t.Fatal(err)
	}
	net.Settle()
	return p
}

func TestAHitIsJudgedByWhatItsShooterSaw(t *testing.T) {
	for name, mode := range map[string]warren.Mode{"mesh": warren.Mesh, "hub": warren.Hub} {
		t.Run(name, func(t *testing.T) {
			net := warrentest.New(t, warrentest.Options{Seed: 1, Lag: 100 * time.Millisecond})
			ada, bo := join(t, net, mode), join(t, net, mode)
			bat, err := Monsters.Spawn(ada.Room, rules.Monster{Pos: ada.Level.Start, Breed: rules.Bat, HP: 10})
			if err != nil {
				t.Fatal(err)
			}
			net.OnFrame(func() {
				m := bat.Value()
				m.Pos.X += rules.Breeds[rules.Bat].Speed / 60
				ada.check(bat.Set(m))
			})
			net.Run(2 * time.Second)
			seen, ok := Monsters.Get(bo.Room, bat.ID())
			if !ok {
				t.Fatal("bo does not see the bat")
			}

			// Bo hits the bat's tail as he draws it, and then claims a hit 1.5 tiles ahead, near where it will be when ada hears.
			at := seen.Smooth().Pos
			bo.strike(rules.Missile{Pos: rules.Step(at, 0, -0.45), Damage: 3})
			bo.hit(bat.ID(), seen.DrawnAt(), rules.Step(at, 0, 1.5), 5)
			net.Run(time.Second)
			if hp := bat.Value().HP; hp != 7 || ada.err != nil || bo.err != nil {
				t.Fatalf("the bat has %d HP, want 7; errors: %v and %v", hp, ada.err, bo.err)
			}
		})
	}
}

func TestNoBlowFollowsAGoblinFromItsGrave(t *testing.T) {
	net := warrentest.New(t, warrentest.Options{Seed: 1, Lag: 100 * time.Millisecond})
	ada, bo := join(t, net, warren.Mesh), join(t, net, warren.Mesh)
	net.OnFrame(func() { ada.check(ada.Step(rules.Input{Fire: true}, 1.0/60)) }) // so that she never rests

	// Bo's monster bites on until he hears of the fall, a round trip later.
	seen, _ := Goblins.Get(bo.Room, ada.Goblin.ID())
	for grave := seen.Value().Pos; seen.Value().Falls == 0 && bo.Room.Now() < time.Minute; net.Run(time.Second / 60) {
		bo.bite(grave, 50)
	}
	net.Run(time.Second)
	if g := ada.Goblin.Value(); g.Falls != 1 || g.Wounds != 0 || ada.err != nil || bo.err != nil {
		t.Fatalf("ada is %+v, want one fall and no wounds; errors: %v and %v", g, ada.err, bo.err)
	}
}
