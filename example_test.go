package warren_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/warren/warren"
)

func Example() {
	type Goblin struct {
		Pos warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
		HP  int         `warren:"min=0,max=1023"`
	}
	game := warren.NewGame("caves")
	goblins := warren.DefineKind[Goblin](game, "goblin", warren.KindOptions{})

	// With a server's URL in place of Offline, other players can join too.
	room, err := warren.Join(context.Background(), warren.Offline, game, warren.JoinOptions{Room: "friday"})
	check(err)
	goblins.OnSpawn(room, func(g *warren.Entity[Goblin]) { fmt.Println("a goblin with", g.Value().HP, "HP") })
	goblins.OnChange(room, func(g *warren.Entity[Goblin], old Goblin) { fmt.Println("hit for", old.HP-g.Value().HP) })

	me, err := goblins.Spawn(room, Goblin{HP: 100})
	check(err)
	check(room.Update())
	check(me.Set(Goblin{HP: 70}))
	check(room.Update())
	check(room.Leave())
	// Output:
	// a goblin with 100 HP
	// hit for 30
}

func ExampleEvent_Send() {
	type Chat struct {
		Text string `warren:"max=8"`
	}
	game := warren.NewGame("caves")
	chat := warren.DefineEvent[Chat](game, "chat", warren.EventOptions{})
	room, err := warren.Join(context.Background(), warren.Offline, game, warren.JoinOptions{})
	check(err)

	chat.On(room, func(m warren.Message[Chat]) { fmt.Printf("member %d: %s\n", m.From, m.Value.Text) })
	check(chat.Send(room, warren.ToAll(), Chat{Text: "hello"}))
	check(room.Update())
	check(room.Leave())
	// Output: member 1: hello
}

func ExampleRoom_Commit() {
	type Mushroom struct{ Eaten bool }
	type Bag struct{ Mushrooms int }
	game := warren.NewGame("caves")
	mushrooms := warren.DefineObjects[Mushroom](game, "mushroom", warren.ObjectOptions{Reach: warren.PerZone})
	bags := warren.DefineObjects[Bag](game, "bag", warren.ObjectOptions{Reach: warren.Private})
	room, err := warren.Join(context.Background(), warren.Offline, game, warren.JoinOptions{})
	check(err)

	pick := []warren.Edit{
		mushrooms.Change(7, func(m *Mushroom) error {
			if m.Eaten {
				return errors.New("too late")
			}
			m.Eaten = true
			return nil
		}),
		bags.Change(0, func(b *Bag) error { b.Mushrooms++; return nil }),
	}
	waiting := 2
	report := func(err error) {
		fmt.Println("error:", err, "| in the bag:", bags.Get(room, 0).Mushrooms)
		waiting--
	}
	check(room.Commit(report, pick...))
	check(room.Commit(report, pick...))
	for waiting > 0 {
		check(room.Update())
	}
	check(room.Leave())
	// Output:
	// error: <nil> | in the bag: 1
	// error: too late | in the bag: 1
}

func ExampleGame_Err() {
	type Bag struct {
		Gold int `warren:"min=10,max=5"`
	}
	game := warren.NewGame("caves")
	warren.DefineKind[Bag](game, "bag", warren.KindOptions{})
	fmt.Println(game.Err())
	// Output: warren: bag.Gold: min=10 is above max=5
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
