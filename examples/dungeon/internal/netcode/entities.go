package netcode

import (
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/rules"
)

// petGap is how far each pet walks behind the one before.
const petGap = 220 * time.Millisecond

func (p *Player) runGoblin(in rules.Input, dt float64) {
	if in.Stack {
		p.stack()
	}
	g := p.Goblin.Value()
	g.Mount = p.Goblin.Following().Leader
	g.Walk(p.Level, in, dt)
	p.check(p.Goblin.Set(g))
	if p.reload -= dt; in.Fire && p.reload <= 0 {
		p.reload = rules.GoblinReload
		p.fire(p.Goblin.ID(), rules.Missile{Pos: g.Pos, Aim: g.Aim, Damage: p.Bag().Damage(g.Mount != 0 || p.carries(p.Goblin))})
	}
}

// stack climbs onto a goblin within reach, or jumps off. A rider sends no motion.
func (p *Player) stack() {
	var ride warren.Following
	for e := range Goblins.All(p.Room) {
		me, other := p.Goblin.Value(), e.Value()
		if e != p.Goblin && me.Mount == 0 && other.Mount == 0 && !p.carries(e) && rules.Dist(me.Pos, other.Pos) < rules.Reach {
			ride.Leader = e.ID()
		}
	}
	if ride.Leader == 0 && p.Goblin.Value().Mount == 0 {
		p.refuse(rules.ErrNoMount)
	}
	p.refuse(p.Goblin.Follow(ride))
}

func (p *Player) carries(mount *warren.Entity[rules.Goblin]) bool {
	for e := range Goblins.All(p.Room) {
		if e.Value().Mount == mount.ID() {
			return true
		}
	}
	return false
}

func (p *Player) runPets(foes []rules.Vec, dt float64) {
	n := 0
	for e := range Pets.Owned(p.Room) {
		n++
		if trail := (warren.Following{Leader: p.Goblin.ID(), Lag: time.Duration(n) * petGap}); e.Following() != trail {
			p.check(e.Follow(trail))
		}
		pet := e.Value()
		if pet.Reload -= dt; pet.Reload <= 0 {
			pet.Reload = rules.PetReload
			if at, ok := p.Level.Target(pet.Pos, foes); ok {
				p.fire(e.ID(), rules.Missile{Pos: pet.Pos, Aim: rules.Angle(pet.Pos, at), Damage: rules.PetDamage})
			}
		}
		p.check(e.Set(pet))
	}
	if n <= int(p.Bag().Pets) { // the first is free
		_, err := Pets.Spawn(p.Room, rules.Pet{Pos: p.Goblin.Value().Pos})
		p.check(err)
	}
}

// Foes are where the hostile monsters are drawn. That is where to aim, since a missile hits what its owner sees.
func (p *Player) Foes() (foes []rules.Vec) {
	for e := range Monsters.All(p.Room) {
		if m := e.Smooth(); m.Breed != rules.Totem {
			foes = append(foes, m.Pos)
		}
	}
	return foes
}

// runMonsters thinks for the monsters that are this player's for now. Those in the fog sleep, and cost nothing.
func (p *Player) runMonsters(foes []rules.Vec, dt float64) {
	var goblins []rules.Vec
	for e := range Goblins.All(p.Room) {
		if g := e.Value(); !g.Resting {
			goblins = append(goblins, g.Pos)
		}
	}
	for e := range Monsters.Owned(p.Room) {
		m, prey := e.Value(), goblins
		if !p.Level.Seen(rules.Tile(m.Pos)) {
			continue
		}
		if m.Breed == rules.Totem {
			prey = foes
		}
		at, attacks := m.Think(p.Level, prey, p.dice, dt)
		p.check(e.Set(m))
		if breed := rules.Breeds[m.Breed]; attacks && breed.Speed > 0 {
			p.bite(at, breed.Damage)
		} else if attacks {
			p.fire(e.ID(), rules.Missile{Pos: m.Pos, Aim: rules.Angle(m.Pos, at), Hostile: m.Breed == rules.Tower, Damage: breed.Damage})
		}
	}
}
