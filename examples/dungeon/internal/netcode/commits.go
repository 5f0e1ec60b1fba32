package netcode

import (
	"errors"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/rules"
)

// commit applies edits all or none.
func (p *Player) commit(edits ...warren.Edit) { p.check(p.Room.Commit(p.refuse, edits...)) }

// refuse tells the person why something did not happen, unless that is only that the band has left the floor.
func (p *Player) refuse(why error) {
	if why != nil && !errors.Is(why, warren.ErrGone) {
		p.News = why.Error()
	}
}

// Descend takes the band from a floor to the next, once however many ask. The first descent picks the seed.
func (p *Player) Descend(from int) {
	seed := p.dice.Uint32()
	p.commit(Runs.Change(0, func(r *Run) error {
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
		p.eat()
	}
	if in.Build {
		p.build(p.Goblin.Value().Pos)
	}
}

// eat heals once the mushroom has left the bag. It eats one at a time, since that one may be enough.
func (p *Player) eat() {
	switch {
	case p.eating:
	case p.Goblin.Value().Wounds == 0 && p.Bag().Mushrooms > 0:
		p.refuse(rules.ErrUnhurt)
	default:
		p.eating = true
		p.check(p.Room.Commit(func(err error) {
			p.eating = false
			p.refuse(err)
			if err == nil {
				p.wound(-rules.Heal)
			}
		}, Bags.Change(0, func(b *rules.Bag) error { return rules.Spend(&b.Mushrooms) })))
	}
}

// build moves a totem from the bag to the floor in one commit, so that it is never in both or in neither.
func (p *Player) build(at rules.Vec) {
	p.commit(
		Bags.Change(0, func(b *rules.Bag) error { return rules.Spend(&b.Totems) }),
		works.Change(0, func(w *Works) error {
			if len(w.Totems) == rules.MaxTotems {
				return rules.ErrTotems
			}
			w.Totems = append(w.Totems, at)
			return nil
		}))
}

// Use opens, takes or buys a prop. Of two who reach for one mushroom, one gets it.
func (p *Player) Use(index int) {
	sort := p.Level.Props[index].Sort
	gain := Bags.Change(0, func(b *rules.Bag) error { return b.Gain(sort) })
	switch {
	case sort.IsWare():
		p.commit(gain)
	case sort != rules.Stairs:
		p.commit(gain, Props.Change(index, func(prop *Prop) error {
			if prop.Used {
				return rules.ErrTaken
			}
			prop.Used = true
			return nil
		}))
	case p.Guarded():
		p.refuse(rules.ErrGuarded)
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
