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
	// A Hit is a command to a goblin or a monster.
	Hit struct {
		Damage uint16
		Pos    rules.Vec     // where the blow fell
		SeenAt time.Duration // the moment of the target that the sender was drawing
	}
	// A Bounty goes to whoever struck a monster's last blow.
	Bounty struct{ Gold uint32 }
)

// The game's definitions. Both events are Timed: a hit then lands as its missile is drawn to
// arrive, and an untimed event would show its sender's next missiles before they set off.
var (
	Game     = warren.NewGame("dungeon")
	Goblins  = warren.DefineKind[rules.Goblin](Game, "goblin", warren.KindOptions{Unscoped: true})
	Pets     = warren.DefineKind[rules.Pet](Game, "pet", warren.KindOptions{})
	Missiles = warren.DefineKind[rules.Missile](Game, "missile", warren.KindOptions{})
	Monsters = warren.DefineKind[rules.Monster](Game, "monster", warren.KindOptions{Control: warren.Nearest})
	Runs     = warren.DefineObjects[Run](Game, "run", warren.ObjectOptions{})
	Props    = warren.DefineObjects[Prop](Game, "prop", warren.ObjectOptions{Reach: warren.PerZone})
	Bags     = warren.DefineObjects[rules.Bag](Game, "bag", warren.ObjectOptions{Reach: warren.Private})
	hits     = warren.DefineEvent[Hit](Game, "hit", warren.EventOptions{Timed: true})
	bounties = warren.DefineEvent[Bounty](Game, "bounty", warren.EventOptions{Timed: true})
)

// A Player is one member's part in the game, whether a person or a bot steers it.
type Player struct {
	Room   *warren.Room
	Level  *rules.Level
	Goblin *warren.Entity[rules.Goblin]
	// Refused is why the last thing that was tried did not happen. The reader clears it.
	Refused error

	dice   *rand.Rand
	reload float64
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
	hits.On(room, p.takeHit)
	bounties.On(room, func(m warren.Message[Bounty]) {
		p.commit(nil, Bags.Change(0, func(b *rules.Bag) error { b.Gold += m.Value.Gold; return nil }))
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

// enter builds the floor from the seed. Every member places the same monsters, so none is sent.
func (p *Player) enter(z warren.ZoneID) {
	resumed := p.Level == nil && p.Goblin.Value().Pos != (rules.Vec{})
	p.Level = rules.NewLevel(uint64(Runs.Get(p.Room, 0).Seed), int(z))
	for i, m := range p.Level.Monsters {
		_, err := Monsters.Place(p.Room, i, m)
		p.check(err)
	}
	for e := range Missiles.Owned(p.Room) {
		p.check(e.Despawn())
	}
	if !resumed {
		p.respawn(p.Goblin.Value().Falls)
	}
}

func (p *Player) respawn(falls uint8) {
	p.check(p.Goblin.Follow(warren.Following{}))
	p.check(p.Goblin.Teleport(rules.Goblin{Pos: rules.Step(p.Level.Start, 2.4*float64(p.Room.Me()), 0.9), Falls: falls}))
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
