package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren"
)

const (
	// orderWithin is how long a command that is held up keeps its place.
	orderWithin = 3 * time.Second
	// justLost is how long after a takeover an heir does not wait for a command that may have gone with the lost owner.
	justLost = 4 * time.Second
)

// A prod is a command to a beast.
type prod struct{ By, Number int }

// A command is a prod as it was sent.
type command struct {
	from   *player
	number int
	to     *beastHistory
	at     time.Duration
	sent   sending
	atHome bool          // it has not left its sender, so no owner can have lost it
	leftAt time.Duration // when that was last so
	// unheardAt is since when its sender may not have known that the server had ended.
	unheardAt time.Duration
	// via holds those who may have had it in their hands: the owner that its sender knew, and every owner since.
	via     []*player
	ranBy   *player
	overdue bool // it has had its time, so nothing that happens now excuses it
	tooLate bool // its entity was gone for certain when it was sent
}

func (p *player) prod(b *beastHistory) {
	c := &command{from: p, number: len(p.prodded), to: b, at: p.now(), sent: p.sending(), leftAt: p.now(), atHome: p.keepsCommandsTo(b)}
	c.unheardAt = min(c.at, p.silent.began())
	p.note(b.id, "sends command %d from zone %d", c.number, p.zone)
	p.accepted("Send", p.game.prods.Send(p.room, warren.ToOwner(b.id), prod{p.index, c.number}))
	if e, ok := b.kind.Get(p.room, b.id); ok && !e.Mine() && (p.mesh() || !b.inHand() && !p.silent.on()) { // in a hub, an heir who has yet to say so
		c.via = p.where(func(q *player) bool { return q.id == e.Owner() && p.knows(q) })
	}
	p.prodded = append(p.prodded, c)
	if c.tooLate = b.life.over || b.dead(); c.tooLate {
		p.judges(dropped, placedAgain.when(b.life.over && b.writes[0].by == nil))
	} else {
		p.commands = append(p.commands, c)
	}
}

// obey runs a command.
func (p *player) obey(m warren.Message[prod]) {
	sender := p.players[m.Value.By]
	c := sender.prodded[m.Value.Number]
	i := slices.IndexFunc(p.herd, func(s *sighting) bool { return s.id == m.Entity && s.entity.Mine() })
	if m.Entity != c.to.id || m.From != sender.id || i < 0 {
		c.to.blame(runsOnce, "member %d ran a command for entity %d, which is not its own or not this one", p.id, m.Entity)
		return
	}
	s := p.herd[i]
	p.note(s.id, "runs command %d of member %d", c.number, sender.id)
	p.record(sender.index, c.number)
	if c.ranBy != nil {
		s.blame(runsOnce, "command %d of member %d, sent at %.3fs, ran twice: at member %d and at member %d", c.number, sender.id, c.at.Seconds(), c.ranBy.id, p.id)
	}
	if c.ranBy = p; c.tooLate && c.to == s.beastHistory && !s.life.over && p.doubt(s) == none {
		s.blame(dropped, "member %d ran command %d of member %d", p.id, c.number, sender.id)
	}

	why := cmp.Or(
		placedAgain.when(c.to != s.beastHistory),
		heldUp.when(p.now()-c.at > orderWithin),
		p.doubt(s),
		ownerLost.when(s.orphaned.since(c.at-justLost) || c.passedALostOwner() || s.life.absent.since(c.at-justLost)),
	)
	if last := s.ran[sender]; p.judges(commandOrder, why) && last > c.number {
		s.blame(commandOrder, "command %d of member %d ran after command %d", c.number, sender.id, last)
	}
	if p.doubt(s) == none {
		s.ran[sender] = c.number
	}
	p.checkEarlier(c.sent, "a command", s.id, true, cmp.Or(heldUp.when(p.now()-c.at > orderWithin), changedZone.when(c.sent.life != p.life), ownerLost.when(c.sent.by.lost.since(c.at))))
	if p.chance(0.3) {
		p.write(s)
	}
}

func (c *command) passedALostOwner() bool {
	return slices.ContainsFunc(c.via, func(p *player) bool { return p.lost.since(c.leftAt) })
}

// mayNotRun returns why a command that is still on its way need not run.
func (c *command) mayNotRun() excuse {
	b := c.to
	return cmp.Or(
		entityGone.when(b.life.over || b.despawned()),
		senderGone.when(c.from.unseated.on()),
		ownerLost.when(c.atHome && slices.ContainsFunc(b.writes, func(w write) bool { return w.despawn && w.by == c.from && w.at >= c.at })), // and that was undone
		ownerLost.when(!c.atHome && (b.orphaned.since(c.leftAt) || c.passedALostOwner())),
	)
}

// checkCommands is one frame of demanding that each command runs, unless something
// excuses it before it is due. That none runs twice is demanded of all, in obey.
func (r *run) checkCommands() {
	r.commands = slices.DeleteFunc(r.commands, func(c *command) bool {
		why := none
		if c.overdue = c.overdue || r.now() > c.at+carriedWithin && r.now() > c.due(); !c.overdue {
			c.trace()
			why = c.mayNotRun()
		}
		if why != none || c.ranBy != nil {
			r.judges(runsOnce, why)
		}
		return why != none || c.ranBy != nil
	})
}

// keepsCommandsTo reports whether the player owns a beast itself, or cannot reach the hub.
func (p *player) keepsCommandsTo(b *beastHistory) bool {
	return b.ownedBy(p) != nil || !p.mesh() && p.silent.on()
}

// trace notes who may have the command.
func (c *command) trace() {
	b, sender := c.to, c.from
	if c.atHome = c.atHome && sender.keepsCommandsTo(b); c.atHome {
		c.leftAt = sender.now()
		return
	}
	if sender.killedSince(c.unheardAt) {
		c.leftAt = c.at // its sender cannot tell whether the last server had it
	}
	held := b.inHand()
	for _, p := range sender.players {
		// The server may pick an heir who cannot say so: one in trouble that it has yet to miss, or any if none is active.
		picked := !held && p.entry != nil && p.lifeOf[p.entry.Epoch] == b.life && (p.trouble.on() && p.entry.Active() || b.life.deserted(sender.run))
		had := p == b.owner() && (held || p.now() < p.heardBy(b.countedAt)) // the server may not have its yield yet
		if (had || picked) && !slices.Contains(c.via, p) {
			c.via = append(c.via, p)
		}
	}
}

// due is when a command has had time to run, with nothing in its way and someone in the zone.
func (c *command) due() time.Duration {
	r := c.from.run
	way := append(c.from.delays(), c.to.life.vacant, r.recovering)
	for _, p := range c.via {
		if p.leftAt == 0 {
			way = append(way, p.delays()...)
		}
	}
	return clearFor(carriedWithin+2*r.tick(), c.at, way...)
}

// checkAllCommands demands, of a healed network, that commands wait only where nobody is.
func (r *run) checkAllCommands() {
	for _, c := range r.commands {
		if r.judges(runsOnce, noHeir.when(c.to.life.vacant.on() && !c.overdue)) {
			c.to.blame(runsOnce, "command %d of member %d, sent at %.3fs, never ran", c.number, c.from.id, c.at.Seconds())
		}
	}
	r.commands = nil
}
