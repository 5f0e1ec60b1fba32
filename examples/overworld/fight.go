package main

import (
	"time"

	"github.com/warren/warren"
)

const (
	turnTime = 400 * time.Millisecond
	foeHP    = 40
)

// ambushed takes the party to an encounter if a wolf has caught its leader.
func (b *bot) ambushed() bool {
	for e := range wolves.All(b.room) {
		if b.caughtBy == 0 && distance(e.Value().Pos, b.hero.Value().Pos) < reach {
			b.say("a wolf catches %s's party", b.name)
			b.moving, b.caughtBy = true, e.ID()
			b.check(b.room.StartEncounter())
			return true
		}
	}
	return false
}

// startFight has the party's leader, who is the encounter's first master, bring in the foe.
func (b *bot) startFight() {
	if b.room.Master() == b.room.Me() {
		_, err := foes.Spawn(b.room, Foe{Wolf: b.caughtBy, HP: foeHP})
		b.check(err)
	}
}

// fight takes this player's turn when it comes. The party strikes in order, and then the foe has a turn.
func (b *bot) fight() {
	for e := range foes.All(b.room) {
		foe, party := e.Value(), b.room.Party()
		if foe.HP == 0 || foe.Turn < b.turn || b.now < b.turnAt { // a fallen foe stays until its end is drawn
			return
		}
		b.turn, b.turnAt = foe.Turn+1, b.now+turnTime
		switch whose := foe.Turn % (len(party) + 1); {
		case whose < len(party) && party[whose] == b.room.Me():
			b.check(strikes.Send(b.room, warren.ToOwner(e.ID()), Strike{Turn: foe.Turn, Damage: 5 + b.dice.IntN(6)}))
		case whose == len(party) && e.Mine():
			b.say("turn %d: the wolf licks its wounds", foe.Turn+1)
			b.check(e.Set(Foe{Wolf: foe.Wolf, HP: foe.HP + 3, Turn: foe.Turn + 1}))
		}
	}
}

// struck runs at whoever owns the foe or the wolf by the time that the command arrives.
func (b *bot) struck(m warren.Message[Strike]) {
	if wolf, ok := wolves.Get(b.room, m.Entity); ok {
		b.say("%s takes the slain wolf off %s", b.name, zoneName(b.room.Zone()))
		b.check(wolf.Despawn())
		return
	}
	e, ok := foes.Get(b.room, m.Entity)
	if !ok || e.Value().Turn != m.Value.Turn {
		return
	}
	foe := e.Value()
	foe.HP, foe.Turn = max(foe.HP-m.Value.Damage, 0), foe.Turn+1
	b.say("turn %d: %q strikes for %d, leaving %d", foe.Turn, b.nameOf(m.From), m.Value.Damage, foe.HP)
	if b.check(e.Set(foe)); foe.HP == 0 {
		b.say("the wolf falls")
		b.check(e.Despawn())
		b.check(strikes.Send(b.room, warren.ToOwner(foe.Wolf), Strike{}))
		b.check(b.room.EndEncounter())
	}
}

func (b *bot) nameOf(id warren.MemberID) string {
	for _, m := range b.room.Members() {
		if m.ID == id {
			return m.Name
		}
	}
	return "someone who has left"
}
