package session

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/netcode"
	"github.com/warren/warren/examples/dungeon/internal/rules"
	"github.com/warren/warren/internal/lab/virtual"
)

// seatTime is shorter than a server's default only to save frames.
const seatTime = 20 * time.Second

func network(t *testing.T) *virtual.Network {
	return virtual.New(t, virtual.Options{Seed: 1, SeatTime: seatTime, Conditions: virtual.Conditions{Lag: 20 * time.Millisecond, Loss: 0.02}})
}

// A tab is a session on the virtual clock. While it is hidden it has no frames, and its connections go on.
type tab struct {
	*Session
	net     *virtual.Network
	members []*virtual.Member
	hidden  bool
	keys    rules.Input // for the next frame
}

func open(net *virtual.Network, o Options) *tab {
	if o.Storage == nil {
		o.Storage = Memory{}
	}
	tb := &tab{net: net}
	tb.Session = start(o, func(f func()) { f() }, func(o warren.JoinOptions) (*warren.Room, error) {
		m := net.NewMember()
		m.Loading = true // since the session calls Update
		room, err := m.Join(netcode.Game, o)
		if err == nil {
			tb.members = append(tb.members, m)
		}
		return room, err
	})
	net.OnFrame(func() {
		if !tb.hidden {
			tb.Update(tb.keys, frame)
			tb.keys = rules.Input{}
		}
	})
	net.Run(time.Second)
	return tb
}

// descend opens a tab, and takes the camp's stairs.
func descend(t *testing.T, net *virtual.Network, o Options) *tab {
	t.Helper()
	tb := open(net, o)
	tb.goTo(t, tb.Player.Level.Props[find(tb.Player, rules.Stairs)].Pos)
	tb.press(rules.Input{Use: true})
	net.Run(time.Second)
	return tb
}

func (tb *tab) press(keys rules.Input) {
	tb.keys = keys
	tb.net.Run(time.Second)
}

func (tb *tab) goTo(t *testing.T, at rules.Vec) {
	t.Helper()
	g := tb.Player.Goblin.Value()
	g.Pos = at
	must(t, tb.Player.Goblin.Teleport(g))
}

func (tb *tab) give(t *testing.T, bag rules.Bag) {
	t.Helper()
	must(t, tb.Player.Room.Commit(nil, netcode.Bags.Put(0, bag)))
	tb.net.Run(time.Second)
}

func (tb *tab) close() {
	tb.hidden = true
	for _, m := range tb.members {
		m.Crash()
	}
}

// sleep suspends the tab's machine, until the function that it returns is called.
func (tb *tab) sleep() (wake func()) {
	tb.hidden = true
	var thaws []func()
	for _, m := range tb.members {
		thaws = append(thaws, m.Freeze())
	}
	return func() {
		for _, thaw := range thaws {
			thaw()
		}
		tb.hidden = false
		tb.net.Run(3 * time.Second)
	}
}

func (tb *tab) isTold(t *testing.T, title, advice string) {
	t.Helper()
	if m := tb.Message(); !strings.Contains(m.Title, title) || !strings.Contains(m.Advice, advice) || title == "" && m != (Message{}) {
		t.Fatalf("the message is %+v, want %q and %q", m, title, advice)
	}
}

func (tb *tab) isIn(t *testing.T, band int, names ...string) {
	t.Helper()
	if tb.Player == nil {
		t.Fatalf("%s is not playing: %+v", tb.o.Name, tb.Message())
	}
	var got []string
	for _, m := range tb.Player.Room.Members() {
		got = append(got, m.Name)
	}
	if slices.Sort(got); tb.Band != band || !slices.Equal(got, slices.Sorted(slices.Values(names))) {
		t.Fatalf("%s is in band %d with %q, want band %d with %q", tb.o.Name, tb.Band, got, band, names)
	}
}

func TestBotsGiveWayToPeople(t *testing.T) {
	for name, goes := range map[string]func(*tab){
		"playing": func(*tab) {},
		"hidden":  func(tb *tab) { tb.hidden = true },
		"closed":  (*tab).close,
	} {
		t.Run("with their person's tab "+name, func(t *testing.T) {
			net := virtual.New(t, virtual.Options{Seed: 1, Conditions: virtual.Conditions{Lag: 20 * time.Millisecond}})
			ada := descend(t, net, Options{Name: "Ada"})
			ada.isIn(t, 1, "Ada", botNames[0], botNames[1])
			goes(ada)
			net.Run(3 * time.Second)

			var friends []*tab
			for _, name := range []string{"Bo", "Cy", "Di", "Ed", "Flo"} {
				friends = append(friends, descend(t, net, Options{Name: name}))
			}
			friends[0].isIn(t, 1, "Ada", "Bo", "Cy", "Di", "Ed")
			friends[4].isIn(t, 2, "Flo", botNames[0], botNames[1])
			friends[4].isTold(t, "Band 1 is full, so you are in band 2", "")
		})
	}
}

func TestFriendsWhoDescendAtOnceFindRoomBesideTheBots(t *testing.T) {
	net := network(t)
	descend(t, net, Options{Name: "Ada"}).close()
	var friends []*tab
	for _, name := range []string{"Bo", "Cy", "Di", "Ed"} {
		friends = append(friends, open(net, Options{Name: name}))
	}
	for _, f := range friends {
		f.descend = true
	}
	net.Run(10 * time.Second) // here the joins and leaves take their turns, and no frame runs meanwhile
	friends[3].isIn(t, 1, "Ada", "Bo", "Cy", "Di", "Ed")
}

func TestALonePersonTakesOverTheBotsThatWereLeft(t *testing.T) {
	net := network(t)
	descend(t, net, Options{Name: "Ada"}).close()
	net.Run(3 * time.Second)
	bo := descend(t, net, Options{Name: "Bo"})
	bo.isIn(t, 1, "Ada", "Bo", botNames[0], botNames[1])
	if slices.Contains(bo.bots[:], nil) {
		t.Error("bo does not run both bots")
	}
}

func TestAGoblinAmongMonstersInAHiddenTabFallsOnce(t *testing.T) {
	for name, tiles := range map[string]float64{"at the fire where it wakes": 0, "across the chamber": 6} {
		t.Run(name, func(t *testing.T) {
			net := network(t)
			ada, bo := descend(t, net, Options{Alone: true}), descend(t, net, Options{Alone: true})
			ada.give(t, rules.Bag{Gold: 80})
			at := rules.Step(ada.Player.Goblin.Value().Pos, 0, tiles)
			ada.goTo(t, at)
			bo.goTo(t, rules.Vec{X: 1, Y: 1}) // in the rock, out of their sight
			ada.hidden = true
			for _, breed := range []rules.Breed{rules.Ogre, rules.Skeleton, rules.Tower} {
				_, err := netcode.Monsters.Spawn(bo.Player.Room, rules.Monster{Pos: rules.Step(at, 0, -0.6), Breed: breed, HP: rules.FullHP(breed, 1)})
				must(t, err)
			}
			net.Run(time.Minute)

			ada.hidden = false
			net.Run(time.Second)
			ada.isTold(t, "You fell", "")
			net.Run(10 * time.Second)
			if g := ada.Player.Goblin.Value(); g.Falls != 1 || g.Wounds != 0 || ada.Player.Bag().Gold < 40 {
				t.Fatalf("ada is %+v with %+v, want one fall and half of 80 gold", g, ada.Player.Bag())
			}

			ada.goTo(t, at)
			ada.press(rules.Input{Fire: true})
			net.Run(2 * time.Second)
			if g := ada.Player.Goblin.Value(); g.Falls == 1 && g.Wounds == 0 {
				t.Error("ada has stirred, and the monsters still spare her")
			}
		})
	}
}

// A creature is what lasts of a monster. Only a totem's place does.
type creature struct {
	breed rules.Breed
	hp    int
	tile  [2]int
}

func (tb *tab) creatures() map[int]creature {
	all := map[int]creature{}
	for e := range netcode.Monsters.All(tb.Player.Room) {
		m := e.Value()
		c := creature{breed: m.Breed, hp: m.HP}
		if m.Breed == rules.Totem {
			c.tile = [2]int{int(m.Pos.X), int(m.Pos.Y)}
		}
		all[m.Index] = c
	}
	return all
}

func TestTheFloorIsAsItWasLeftAfterEverySeatHasExpired(t *testing.T) {
	net, storage := network(t), Memory{}
	ada, bo := descend(t, net, Options{Alone: true, Storage: storage}), descend(t, net, Options{Alone: true})
	untouched := ada.creatures()
	ada.give(t, rules.Bag{Gold: 7, Totems: 2})
	ada.press(rules.Input{Build: true})
	ada.goTo(t, rules.Step(ada.Player.Level.Start, 0, 5))
	ada.press(rules.Input{Build: true})
	for i, damage := range []int{4000, 4000, 3} { // two are slain, and one is hurt
		_, err := netcode.Missiles.Spawn(bo.Player.Room, rules.Missile{Pos: bo.Player.Level.Monsters[i].Pos, Damage: damage})
		must(t, err)
	}
	net.Run(2 * time.Second)
	left, bag := ada.creatures(), ada.Player.Bag()
	if _, lives := left[0]; lives || left[2].hp != untouched[2].hp-3 || len(left) != len(untouched) || !maps.Equal(left, bo.creatures()) {
		t.Fatalf("before they go, ada has %d of %d monsters, and bo %d; the first three are %v, %v and %v",
			len(left), len(untouched), len(bo.creatures()), left[0], left[1], left[2])
	}
	isAsLeft := func(when string, tb *tab) {
		t.Helper()
		if now := tb.creatures(); tb.Band != 1 || !maps.Equal(now, left) {
			t.Fatalf("%s: band %d has %v, want %v", when, tb.Band, now, left)
		}
	}

	bo.close()
	wake := ada.sleep()
	net.Run(2 * seatTime)
	wake()
	ada.isTold(t, "You have lost your seat", "Press Enter to come back")
	ada.Retry()
	net.Run(2 * time.Second)
	isAsLeft("after Enter", ada)

	ada.close()
	net.Run(2 * seatTime)
	net.Server().Stop()()
	ada = open(net, Options{Alone: true, Storage: storage})
	isAsLeft("after a restart and a reload", ada)
	isAsLeft("for a newcomer", descend(t, net, Options{Alone: true}))
	if got := ada.Player.Bag(); got != bag {
		t.Errorf("ada's bag is %+v, want %+v", got, bag)
	}
}

func TestNoMushroomIsWasted(t *testing.T) {
	ada := descend(t, network(t), Options{Alone: true})
	ada.give(t, rules.Bag{Mushrooms: 3})
	ada.press(rules.Input{Eat: true})
	ada.isTold(t, "You are not hurt", "")

	g := ada.Player.Goblin.Value()
	g.Wounds = 10
	must(t, ada.Player.Goblin.Set(g))
	ada.Update(rules.Input{Eat: true}, frame) // and again, before the server has answered
	ada.press(rules.Input{Eat: true})
	if g, bag := ada.Player.Goblin.Value(), ada.Player.Bag(); g.Wounds != 0 || bag.Mushrooms != 2 {
		t.Errorf("ada has %d wounds and %d mushrooms, want 0 and 2", g.Wounds, bag.Mushrooms)
	}
}

func TestAKeyThatDoesNothingSaysWhy(t *testing.T) {
	ada := descend(t, network(t), Options{Alone: true})
	bag := rules.Bag{Gold: 9000, Power: rules.MaxPower}
	ada.give(t, bag)
	ada.goTo(t, ada.Player.Level.Props[find(ada.Player, rules.PowerWare)].Pos)
	for why, keys := range map[error]rules.Input{rules.ErrHottest: {Use: true}, rules.ErrNoMount: {Stack: true}, rules.ErrEmpty: {Build: true}} {
		ada.press(keys)
		ada.isTold(t, sentence(why.Error()), "")
	}
	bag.Totems = rules.MaxTotems + 1
	ada.give(t, bag)
	for range rules.MaxTotems {
		ada.Update(rules.Input{Build: true}, frame)
	}
	ada.press(rules.Input{Build: true})
	ada.net.Run(time.Second)
	ada.isTold(t, "no more totems", "")
	if bag.Totems = 1; ada.Player.Bag() != bag {
		t.Errorf("ada's bag is %+v, want %+v", ada.Player.Bag(), bag)
	}
}

func TestTroubleIsOneMessageWhoseAdviceWorks(t *testing.T) {
	retry := func(tb *tab) {
		tb.Retry()
		tb.net.Run(time.Second)
	}
	t.Run("the server is down, comes up, and stops", func(t *testing.T) {
		net := network(t)
		restart := net.Server().Stop()
		ada := open(net, Options{Name: "Ada", Alone: true})
		ada.isTold(t, "The server cannot be reached", "press Enter")
		restart()
		retry(ada)
		ada.isTold(t, "", "")

		restart = net.Server().Stop()
		ada.descend = true
		net.Run(3 * time.Second)
		ada.isTold(t, "The server is out of reach", "until it is back")
		restart()
		net.Run(10 * time.Second)
		ada.isTold(t, "", "")
		ada.isIn(t, camp, "Ada")
	})
	t.Run("a duplicated tab takes the goblin", func(t *testing.T) {
		net, storage := network(t), Memory{}
		first := descend(t, net, Options{Name: "Ada", Storage: storage})
		second := open(net, Options{Storage: maps.Clone(storage)})
		net.Run(10 * time.Second)
		first.isTold(t, "You have lost your seat", "Enter")
		second.isIn(t, 1, "Ada", botNames[0], botNames[1])
		retry(first)
		second.isTold(t, "You have lost your seat", "Enter")
		net.Run(5 * time.Second)
		first.isIn(t, 1, "Ada", botNames[0], botNames[1])
	})
	t.Run("the band has filled meanwhile", func(t *testing.T) {
		net, storage := network(t), Memory{}
		ada := descend(t, net, Options{Alone: true, Storage: storage})
		ada.give(t, rules.Bag{Gold: 7})
		ada.close()
		net.Run(2 * seatTime)
		var last *tab
		for range rules.Players {
			last = descend(t, net, Options{Alone: true})
		}
		ada = open(net, Options{Alone: true, Storage: storage})
		ada.isTold(t, "no place for you", "when someone has left")
		last.Close()
		if retry(ada); ada.Player == nil || ada.Player.Bag().Gold != 7 {
			t.Fatalf("ada is not back with her gold: %+v", ada.Message())
		}
	})
	t.Run("the ticket is stale", func(t *testing.T) {
		ada := open(network(t), Options{Name: "Ada", Alone: true, Storage: Memory{"band": "3", "ticket": "stale"}})
		ada.isTold(t, "you start with a new one", "")
		ada.isIn(t, camp, "Ada")
	})
	t.Run("the room plays another version", func(t *testing.T) {
		net := network(t)
		_, err := net.NewMember().Join(warren.NewGame("dungeon"), warren.JoinOptions{Room: "dungeon"})
		must(t, err)
		open(net, Options{}).isTold(t, "another version", "?room=")
	})
	t.Run("the person is kicked", func(t *testing.T) {
		net := network(t)
		moderator, err := net.NewMember().Join(netcode.Game, warren.JoinOptions{Room: "dungeon", Name: "Bo", Settings: warren.Settings{Moderated: true}})
		must(t, err)
		ada := open(net, Options{Name: "Ada"})
		must(t, moderator.Kick(ada.Player.Room.Me(), "no goblins"))
		net.Run(time.Second)
		ada.isTold(t, "You were sent out", "a new goblin")
		retry(ada)
		ada.isIn(t, camp, "Ada", "Bo")
	})
	t.Run("the room's name is too long", func(t *testing.T) {
		open(network(t), Options{Room: strings.Repeat("x", 300)}).isTold(t, "That room cannot be joined", "?room=")
	})
}

func TestANameIsDrawnOrRefused(t *testing.T) {
	for name, why := range map[string]string{
		"Zoë O'Hara": "", "Гоблин": "", "Καλλικάντζαρος": "", strings.Repeat("Ж", maxName): "",
		"ゴブリン": "font", "Pog 👺": "font", "two\nlines": "font", "\xff": "font",
		strings.Repeat("a", 42): "this one has 42", botNames[0]: "a bot's",
	} {
		tb := open(network(t), Options{Name: name, Alone: true})
		if m := tb.Message(); (tb.Player != nil) != (why == "") || !strings.Contains(m.Cause, why) {
			t.Errorf("%q gets %+v, want %s", name, m, cmp.Or(why, "to play"))
		}
	}
}
