package main

import (
	"io"

	"github.com/warren/warren"
)

// tell plays the story from beginning to end. It is an error if anything honest fails, or any cheat works.
func tell(out io.Writer, on stage) (err error) {
	s := &story{stage: on, out: out}
	defer func() {
		for _, b := range s.bots {
			s.check(b.room.Leave())
		}
		if err == nil {
			err = s.err
		}
	}()
	for _, name := range []string{"ada", "bo", "cy", "mallory"} {
		b, err := s.arrive(name, warren.JoinOptions{Room: "market"})
		if err != nil {
			return err
		}
		s.say("%s arrives with %v", name, b.bag())
	}
	ada, bo, cy, mallory := s.bots[0], s.bots[1], s.bots[2], s.bots[3]

	s.say("\nThe dungeon")
	s.adventure(ada, bo, cy)

	s.say("\nThe market")
	s.check(ask(ada, buy, Order{Potions: 2}))
	s.say("  ada buys 2 potions, and has %v", ada.bag())
	ada.offer(cy, Goods{Potions: 1}, Goods{Gold: 12})
	s.check(ask(cy, accept, cy.offered))
	s.say("  ada offers cy one for 12 gold; cy accepts, and has %v", cy.bag())

	s.say("\nThe rogue")
	s.until("mallory sees cy", func() bool { return mallory.sees(cy) })
	s.check(ask(cy, drink, None{}))
	s.until("cy has vanished", func() bool { return !mallory.sees(cy) })
	s.say("  cy drinks the potion, and vanishes")
	mallory.seek(cy)
	s.until("cy is back", func() bool { return mallory.sees(cy) })
	s.say("  the potion wears off, and mallory sees cy again")

	s.say("\nThe cheat")
	mallory.overreach(ada)
	mallory.spy(bo)
	mallory.usurp()
	mallory.swindle(ada)
	mallory.double()

	s.say("")
	for _, b := range []*bot{ada, bo, cy, s.bots[len(s.bots)-1]} { // mallory's save is in the room that she joined last
		s.say("%s leaves with %v", b.name, b.bag())
	}
	return nil
}

// adventure takes a party, whose leader is the first, through a dungeon of its own and back.
func (s *story) adventure(party ...*bot) {
	leader := party[0]
	for _, b := range party[1:] {
		s.until(leader.name+" sees "+b.name, func() bool { return leader.sees(b) })
		s.check(leader.room.Invite(b.id()))
	}
	s.walk(gate, party...)
	for _, b := range party {
		s.until(b.name+" is in the party", func() bool { return len(b.room.Party()) == len(party) })
		s.check(ask(b, delve, None{}))
	}
	for _, b := range party {
		s.until(b.name+" is in the dungeon", func() bool { return b.room.Zone() != town && b.sees(b) })
	}
	s.say("  %s leads a party of %d through the gate, into a dungeon of its own", leader.name, len(party))
	for _, b := range party {
		if err := ask(b, walk, Walk{To: lair}); b.room.Zone() != town { // or else the others have won already
			s.check(err)
		}
	}
	for _, b := range party {
		s.until(b.name+" is home", func() bool { return b.room.Zone() == town && b.sees(b) })
		s.say("  %s is back from slaying the ogre, with %v", b.name, b.bag())
	}
}
