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
			if g := e.Smooth(); rules.Dist(g.Pos, m.Pos) < rules.GoblinRadius {
				p.blow(e.ID(), g.Falls, m.Damage)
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
		if g := e.Value(); !g.Resting && rules.Dist(g.Pos, at) < rules.GoblinRadius {
			p.blow(e.ID(), g.Falls, damage)
			return
		}
	}
}

func (p *Player) hit(id warren.EntityID, seenAt time.Duration, at rules.Vec, damage int) {
	p.check(hits.Send(p.Room, warren.ToOwner(id), Hit{Damage: uint16(damage), Pos: at, SeenAt: seenAt}))
}

func (p *Player) blow(id warren.EntityID, falls uint8, damage int) {
	p.check(blows.Send(p.Room, warren.ToOwner(id), Blow{Damage: uint16(damage), Falls: falls}))
}

// takeBlow lets no blow follow the goblin from its grave. Commands wait for a hidden tab, so a minute's may come at once.
func (p *Player) takeBlow(msg warren.Message[Blow]) {
	if g := p.Goblin.Value(); msg.Value.Falls == g.Falls && !g.Resting {
		p.wound(int(msg.Value.Damage))
	}
}

// takeHit judges a hit by how its target was when the sender saw it, however far that has run since.
// One that is too old to look up gets the benefit of the doubt.
func (p *Player) takeHit(msg warren.Message[Hit]) {
	hit := msg.Value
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
	wounds := uint16(rules.FullHP(m.Breed, p.Level.Depth) - m.HP)
	p.commit(scars.Change(m.Index, func(s *Scar) error { s.Wounds = max(s.Wounds, wounds); return nil }))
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
	g.Falls, g.Resting = g.Falls+1, true
	p.wake(g)
	p.News = "You fell, and woke by the fire with half your gold"
	p.commit(Bags.Change(0, func(b *rules.Bag) error { b.Gold /= 2; return nil }))
}
