// Package netcode is all that the dungeon says to Warren during play: what is shared, who
// runs it, and how it changes. Package rules decides what happens, and package session joins rooms.
package netcode

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/rules"
)

type (
	// A Run is all that a member needs to build the floor that the band is on.
	Run struct{ Seed, Depth uint32 }
	// A Prop is the shared part of the level's prop at the same index.
	Prop struct{ Used bool }
	// A Scar is the harm done to the level's monster at the same index. Warren forgets
	// a zone's entities when its last member goes, so what must last is kept in objects.
	Scar struct{ Wounds uint16 }
	// Works are what the band has built on a floor.
	Works struct {
		Totems []rules.Vec `warren:"max=64"` // rules.MaxTotems
	}
	// A BotSeat lets anyone in the room take a bot over, or send it away. A person's ticket is never shared.
	BotSeat struct {
		Member warren.MemberID
		Ticket string `warren:"max=128"`
	}
	// A Hit is a command to a monster.
	Hit struct {
		Damage uint16
		Pos    rules.Vec     // where the blow fell
		SeenAt time.Duration // the moment of the target that the sender was drawing
	}
	// A Blow is a command to a goblin.
	Blow struct {
		Damage uint16
		Falls  uint8 // the goblin's, as the sender saw it
	}
	// A Bounty goes to whoever struck a monster's last blow.
	Bounty struct{ Gold uint32 }
)

// The game's definitions. The events are Timed: a hit then lands as its missile is drawn to
// arrive, and an untimed event would show its sender's next missiles before they set off.
var (
	Game     = warren.NewGame("dungeon")
	Goblins  = warren.DefineKind[rules.Goblin](Game, "goblin", warren.KindOptions{Unscoped: true})
	Pets     = warren.DefineKind[rules.Pet](Game, "pet", warren.KindOptions{})
	Missiles = warren.DefineKind[rules.Missile](Game, "missile", warren.KindOptions{})
	Monsters = warren.DefineKind[rules.Monster](Game, "monster", warren.KindOptions{Control: warren.Nearest})
	Runs     = warren.DefineObjects[Run](Game, "run", warren.ObjectOptions{})
	Props    = warren.DefineObjects[Prop](Game, "prop", warren.ObjectOptions{Reach: warren.PerZone})
	BotSeats = warren.DefineObjects[BotSeat](Game, "bot", warren.ObjectOptions{})
	Bags     = warren.DefineObjects[rules.Bag](Game, "bag", warren.ObjectOptions{Reach: warren.Private})
	scars    = warren.DefineObjects[Scar](Game, "scar", warren.ObjectOptions{Reach: warren.PerZone})
	works    = warren.DefineObjects[Works](Game, "works", warren.ObjectOptions{Reach: warren.PerZone})
	hits     = warren.DefineEvent[Hit](Game, "hit", warren.EventOptions{Timed: true})
	blows    = warren.DefineEvent[Blow](Game, "blow", warren.EventOptions{Timed: true})
	bounties = warren.DefineEvent[Bounty](Game, "bounty", warren.EventOptions{Timed: true})
)

// A Player is one member's part in the game, whether a person or a bot steers it.
type Player struct {
	Room   *warren.Room
	Level  *rules.Level
	Goblin *warren.Entity[rules.Goblin]
	// News is what its person should be told, such as why a key did nothing. The reader clears it.
	News string

	dice   *rand.Rand
	reload float64
	eating bool // a mushroom's commit is under way
	err    error
}

// New starts play in a room that has just been joined. Each floor is a zone, and zone 0 is the camp.
func New(room *warren.Room, seed uint64) (*Player, error) {
	p := &Player{Room: room, dice: rand.New(rand.NewPCG(seed, uint64(room.Me())))}
	room.OnEnter(p.enter)
	Props.OnChange(room, func(index int, _, now Prop) {
		if now.Used && p.Level != nil {
			p.Level.Use(index)
		}
	})
	works.OnChange(room, func(_ int, _, now Works) {
		for i, at := range now.Totems { // placing one again does nothing
			p.place(rules.Monster{Pos: at, Index: len(p.Level.Monsters) + i, Breed: rules.Totem, HP: 1})
		}
	})
	hits.On(room, p.takeHit)
	blows.On(room, p.takeBlow)
	bounties.On(room, func(m warren.Message[Bounty]) {
		p.commit(Bags.Change(0, func(b *rules.Bag) error { b.Gold += m.Value.Gold; return nil }))
	})
	for e := range Goblins.All(room) {
		if e.Owner() == room.Me() { // a ticket brought it back
			p.Goblin = e
			return p, nil
		}
	}
	var err error
	p.Goblin, err = Goblins.Spawn(room, rules.Goblin{})
	return p, err
}

// enter builds the floor from the seed and the scars. Every member places the same monsters, so none is sent.
func (p *Player) enter(z warren.ZoneID) {
	resumed := p.Level == nil && p.Goblin.Value().Pos != (rules.Vec{})
	p.Level = rules.NewLevel(uint64(Runs.Get(p.Room, 0).Seed), int(z))
	for _, m := range p.Level.Monsters {
		if m.HP -= int(scars.Get(p.Room, m.Index).Wounds); m.HP > 0 {
			p.place(m)
		}
	}
	for e := range Missiles.Owned(p.Room) {
		p.check(e.Despawn())
	}
	if !resumed {
		p.wake(p.Goblin.Value())
	}
}

func (p *Player) place(m rules.Monster) {
	_, err := Monsters.Place(p.Room, m.Index, m)
	p.check(err)
}

// wake puts the goblin by the floor's first fire, healed.
func (p *Player) wake(g rules.Goblin) {
	g.Pos, g.Wounds, g.Mount = rules.Step(p.Level.Start, 2.4*float64(p.Room.Me()), 0.9), 0, 0
	p.check(p.Goblin.Follow(warren.Following{}))
	p.check(p.Goblin.Teleport(g))
}

// View is what a player sees from where its goblin stands.
func View(at rules.Vec) warren.Rect {
	return warren.Rect{Min: rules.Vec{X: at.X - 15, Y: at.Y - 9}, Max: rules.Vec{X: at.X + 15, Y: at.Y + 9}}
}

// Bag is this player's inventory.
func (p *Player) Bag() rules.Bag { return Bags.Get(p.Room, 0) }

// Step plays one frame. Call it after Room.Update.
func (p *Player) Step(in rules.Input, dt float64) error {
	if floor := warren.ZoneID(Runs.Get(p.Room, 0).Depth); floor != p.Room.Zone() {
		p.check(p.Room.Enter(floor))
	}
	p.act(in)
	p.runMissiles(dt) // before any is fired, so that each starts at its shooter
	p.runGoblin(in, dt)
	foes := p.Foes()
	p.runPets(foes, dt)
	p.runMonsters(foes, dt)
	p.Room.SetView(View(p.Goblin.Value().Pos))
	return p.err
}

// check keeps the first error for Step to return. That a thing has just gone is no error.
func (p *Player) check(err error) {
	if p.err == nil && !errors.Is(err, warren.ErrGone) {
		p.err = err
	}
}
