package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/warren/warren"
)

// tries tells how a cheat failed, given its error. One that worked ends the story.
func (b *bot) tries(cheat string, err error) {
	if err == nil {
		b.check(fmt.Errorf("%s managed to %s", b.name, cheat))
		return
	}
	why, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "warren: "), "; ")
	b.say("  %s tries to %s\n      no: %s", b.name, cheat, why)
}

// failsIf is the error of a cheat that nobody refuses, but that comes to nothing.
func failsIf(failed bool, how string) error {
	if failed {
		return errors.New(how)
	}
	return nil
}

// watch plays on for a time, and reports whether something was ever so.
func (b *bot) watch(d time.Duration, so func() bool) (ever bool) {
	end := b.room.Now() + d
	b.until("the time is up", func() bool {
		ever = ever || so()
		return b.room.Now() >= end
	})
	return ever
}

func (b *bot) commit(e warren.Edit) error {
	return b.await(func(done func(error)) error { return b.room.Commit(done, e) })
}

// overreach tries what only a master may do.
func (b *bot) overreach(victim *bot) {
	b.tries("write her own gold", b.commit(bags.Put(0, Goods{Gold: 1000000})))
	b.tries("empty "+victim.name+"'s bag", b.commit(bags.Of(victim.id()).Clear()))
	b.tries("take hold of her hero", b.await(func(done func(error)) error { return heroOf(b.room, b.id()).Hold(done) }))
	_, err := ogres.Spawn(b.room, Ogre{})
	b.tries("spawn an ogre", err)
	b.tries("change zone", b.room.Enter(7))
	b.tries("kick "+victim.name, b.room.Kick(victim.id(), "go away"))
	b.tries("close the room", b.room.SetOpen(false))
	if b.serveKeyless != nil {
		b.tries("serve the game without the key", b.serveKeyless())
	}

	forged := warren.NewGame(gameName)
	warren.DefineObjects[Goods](forged, "bag", warren.ObjectOptions{Reach: warren.PerPlayer})
	secret, err := b.secret(b.name)
	b.check(err)
	_, err = b.join(forged, warren.JoinOptions{Room: "den", Guest: secret})
	b.tries("open a room with definitions that let her write her bag", err)
}

// seek looks for a rogue who stands beside her.
func (b *bot) seek(rogue *bot) {
	b.tries("see "+rogue.name+", who is beside her", failsIf(!b.sees(rogue), "her game has no such entity"))
	b.tries("find "+rogue.name+" by offering a trade", ask(b, offer, Deal{With: rogue.id()}))
}

// spy looks for someone who has walked out of sight.
func (b *bot) spy(on *bot) {
	b.walk(gate, on)
	b.until(on.name+" is out of sight", func() bool { return !b.sees(on) })
	b.room.SetView(warren.Rect{Max: warren.Vec2{X: 64, Y: 64}})
	seen := b.watch(time.Second/2, func() bool { return b.sees(on) })
	b.tries("see "+on.name+" at the gate, by widening her view", failsIf(!seen, "she is sent only what is near her hero"))
}

// usurp waits for the master to fail, which in a game without trusted masters would promote a player.
func (b *bot) usurp() {
	for _, mishap := range []struct {
		name   string
		happen func()
	}{{"stalls", b.stall}, {"dies", b.crash}} {
		old := b.room.Master()
		mishap.happen()
		for _, each := range b.bots {
			b.until(each.name+" has another master", func() bool { return each.room.Master() != old && each.room.Master() != 0 })
		}
		trusted := true
		for _, m := range b.room.Members() {
			trusted = trusted && m.ID != b.room.Master()
		}
		b.tries("become master when the master "+mishap.name, failsIf(trusted, "another trusted master carries on"))
	}
}

// swindle tries requests that the game's own rules must refuse. She does get one potion, as a gift.
func (b *bot) swindle(victim *bot) {
	b.tries("buy -5 potions", ask(b, buy, Order{Potions: -5}))
	b.tries("enter the dungeon from the square", ask(b, delve, None{}))
	victim.offer(b, Goods{Potions: 1}, Goods{})
	b.say("  %s offers %s a potion for nothing", victim.name, b.name)
	greedy := b.offered
	greedy.Take.Gold = 10
	b.tries("accept it with 10 gold on top", ask(b, accept, greedy))
	b.check(ask(b, accept, b.offered))
	b.tries("accept it twice", ask(b, accept, b.offered))
}

// double joins a second room while she is still in the first, and sells the same potions in both.
func (b *bot) double() {
	twin, err := b.arrive(b.name, warren.JoinOptions{Room: "harbour", Zone: 7})
	if b.check(err); err != nil {
		return
	}
	b.tries("start in zone 7 of a second room", failsIf(twin.room.Zone() == town, "she starts in the town"))
	all := Order{Potions: twin.bag().Potions}
	b.check(ask(twin, sell, all))
	b.tries("sell her potion there, and again in the first room", ask(b, sell, all))
}
