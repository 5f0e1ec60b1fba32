package netcode

import (
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/rules"
)

// leeway is how far, in tiles, a shooter's picture of a monster may be from the truth.
// It covers rounding, and a short guess after a lost packet.
const leeway = 0.25

func (p *Player) fire(from warren.EntityID, m rules.Missile) {
	m.From = from
	_, err := Missiles.Spawn(p.Room, m)
	p.check(err)
}

// runMissiles flies this player's missiles. The last values of each tell its viewers how it ended.
func (p *Player) runMissiles(dt float64) {
	for e := range Missiles.Owned(p.Room) {
		m := e.Value()
		flying := m.Fly(p.Level, dt)
		if flying {
			m.Struck = p.strike(m)
		}
		m.Spent = !flying || m.Struck != 0
		p.check(e.Set(m))
		if m.Spent {
			p.check(e.Despawn())
		}
	}
}

// strike hits what this player sees under a missile, and returns that, or 0.
func (p *Player) strike(m rules.Missile) warren.EntityID {
	if m.Hostile {
		for e := range Goblins.All(p.Room) {
			if rules.Dist(e.Smooth().Pos, m.Pos) < rules.GoblinRadius {
				p.hit(e.ID(), e.DrawnAt(), m.Pos, m.Damage)
				return e.ID()
			}
		}
		return 0
	}
	for e := range Monsters.All(p.Room) {
		if v := e.Smooth(); v.Breed != rules.Totem && v.HP > 0 && rules.Dist(v.Pos, m.Pos) < rules.Breeds[v.Breed].Radius {
			p.hit(e.ID(), e.DrawnAt(), m.Pos, m.Damage)
			return e.ID()
		}
	}
	return 0
}

// bite hits the goblin that a monster has caught.
func (p *Player) bite(at rules.Vec, damage int) {
	for e := range Goblins.All(p.Room) {
		if rules.Dist(e.Value().Pos, at) < rules.GoblinRadius {
			p.hit(e.ID(), e.DrawnAt(), at, damage)
			return
		}
	}
}

func (p *Player) hit(id warren.EntityID, seenAt time.Duration, at rules.Vec, damage int) {
	p.check(hits.Send(p.Room, warren.ToOwner(id), Hit{Damage: uint16(damage), Pos: at, SeenAt: seenAt}))
}

// takeHit judges a hit by how its target was when the sender saw it, however far that has run since.
// One that is too old to look up gets the benefit of the doubt.
func (p *Player) takeHit(msg warren.Message[Hit]) {
	hit := msg.Value
	if msg.Entity == p.Goblin.ID() {
		if then, ok := p.Goblin.At(hit.SeenAt); !ok || then.Falls == p.Goblin.Value().Falls { // no blow follows it from the grave
			p.wound(int(hit.Damage))
		}
		return
	}
	e, ok := Monsters.Get(p.Room, msg.Entity)
	if !ok || !e.Mine() {
		return
	}
	m := e.Value()
	if then, ok := e.At(hit.SeenAt); ok && msg.From != p.Room.Me() && rules.Dist(then.Pos, hit.Pos) > rules.Breeds[m.Breed].Radius+leeway {
		return
	}
	m.HP = max(m.HP-int(hit.Damage), 0)
	p.check(e.Set(m))
	if m.HP == 0 {
		p.check(e.Despawn())
		p.check(bounties.Send(p.Room, warren.To(msg.From), Bounty{Gold: rules.Breeds[m.Breed].Gold}))
	}
}

// wound hurts or heals the goblin. One that falls wakes by the first fire, with half its gold.
func (p *Player) wound(by int) {
	g := p.Goblin.Value()
	if g.Wounds = max(g.Wounds+by, 0); g.Wounds < rules.Health {
		p.check(p.Goblin.Set(g))
		return
	}
	p.respawn(g.Falls + 1)
	p.commit(nil, Bags.Change(0, func(b *rules.Bag) error { b.Gold /= 2; return nil }))
}
