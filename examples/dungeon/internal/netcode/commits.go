package netcode

import (
	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/rules"
)

// commit applies edits all or none, and then calls then, which may be nil.
func (p *Player) commit(then func(), edits ...warren.Edit) {
	p.check(p.Room.Commit(func(err error) {
		if err != nil {
			p.Refused = err
		} else if then != nil {
			then()
		}
	}, edits...))
}

// Descend takes the band from a floor to the next, once however many ask. The first descent picks the seed.
func (p *Player) Descend(from int) {
	seed := p.dice.Uint32()
	p.commit(nil, Runs.Change(0, func(r *Run) error {
		if r.Depth == 0 {
			r.Seed = seed
		}
		r.Depth = max(r.Depth, uint32(from)+1)
		return nil
	}))
}

func (p *Player) act(in rules.Input) {
	if i := p.Level.Usable(p.Goblin.Value().Pos); in.Use && i >= 0 {
		p.Use(i)
	}
	if in.Eat {
		p.commit(func() { p.wound(-rules.Heal) },
			Bags.Change(0, func(b *rules.Bag) error { return rules.Spend(&b.Mushrooms) }))
	}
	if in.Build {
		p.commit(func() {
			_, err := Monsters.Spawn(p.Room, rules.Monster{Pos: p.Goblin.Value().Pos, Breed: rules.Totem, HP: 1})
			p.check(err)
		}, Bags.Change(0, func(b *rules.Bag) error { return rules.Spend(&b.Totems) }))
	}
}

// Use opens, takes or buys a prop. Of two who reach for one mushroom, one gets it.
func (p *Player) Use(index int) {
	sort := p.Level.Props[index].Sort
	gain := Bags.Change(0, func(b *rules.Bag) error { return b.Gain(sort) })
	switch {
	case sort.IsWare():
		p.commit(nil, gain)
	case sort != rules.Stairs:
		p.commit(nil, gain, Props.Change(index, func(prop *Prop) error {
			if prop.Used {
				return rules.ErrTaken
			}
			prop.Used = true
			return nil
		}))
	case p.Guarded():
		p.Refused = rules.ErrGuarded
	case p.Level.Depth > 0: // the camp's stairs lead to another room, which is the session's job
		p.Descend(p.Level.Depth)
	}
}

// Guarded reports whether the floor's ogre lives.
func (p *Player) Guarded() bool {
	for e := range Monsters.All(p.Room) {
		if m := e.Value(); m.Breed == rules.Ogre && m.HP > 0 { // a slain one stays until its death is drawn
			return true
		}
	}
	return false
}
