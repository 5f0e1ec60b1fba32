package warren_test

import (
	"context"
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
