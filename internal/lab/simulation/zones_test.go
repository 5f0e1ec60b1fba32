package simulation

import (
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A life is a zone from when it is occupied until it is forgotten.
type life struct {
	zone    warren.ZoneID
	epoch   wire.Epoch
	over    bool
	endedAt time.Duration
	vacant  spells // it has no active member
	absent  spells // it has only ones who are lost, and one of them is given its beasts
	// In a trusted room, it has no players, or has them and no master.
	needless, unmastered spells
	placed               int // how many of the placements its map has
	beasts               []*beastHistory
}

// A traveller is the part of a player that goes from zone to zone.
type traveller struct {
	zone    warren.ZoneID
	life    *life
	stay    wire.Epoch    // in which it came to its zone
	movedAt time.Duration // by the ledger, until it has entered
	moves   spells        // the ledger has it somewhere that its game has yet to enter
}

// followZones keeps up with the ledger, which alone knows when a zone is forgotten.
func (r *run) followZones() {
	r.lives = slices.DeleteFunc(r.lives, func(l *life) bool {
		z, _ := r.ledger.Zone(wire.ZoneID(l.zone))
		l.over, l.endedAt = z.Epoch != l.epoch, r.now()
		return l.over
	})
	for _, m := range r.ledger.Members() {
		if r.lifeOf[m.Epoch] != nil {
			continue
		}
		i := slices.IndexFunc(r.lives, func(l *life) bool { return l.zone == warren.ZoneID(m.Zone) })
		if i < 0 {
			z, _ := r.ledger.Zone(m.Zone)
			i, r.lives = len(r.lives), append(r.lives, &life{zone: warren.ZoneID(m.Zone), epoch: z.Epoch, placed: len(r.game.placements) - 1})
		}
		r.lifeOf[m.Epoch] = r.lives[i]
	}
	for _, l := range r.lives {
		z, _ := r.ledger.Zone(wire.ZoneID(l.zone))
		l.vacant.set(r.now(), z.Master == 0 || !r.ledger.Member(z.Master).Active())
		l.needless.set(r.now(), z.Players == 0)
		l.absent.set(r.now(), z.Master != 0 && l.vacant.on())
	}
}

// deserted reports whether the zone has no active member, but for those who are leaving the room.
func (l *life) deserted(r *run) bool {
	return l.vacant.on() || !slices.ContainsFunc(r.players, func(p *player) bool {
		return p.entry != nil && p.entry.Active() && p.leftAt == 0 && r.lifeOf[p.entry.Epoch] == l
	})
}

// leaving reports, in a handler, that the player's zone or room is being left behind.
func (p *player) leaving() bool { return p.room.CatchingUp() && (p.gone || p.moves.on() || p.ousted()) }

// checkMoves is one frame of demanding that whoever has been moved gets there.
func (r *run) checkMoves() {
	for _, p := range r.players {
		if p.entry == nil || p.movedAt == 0 || !p.running() {
			continue
		}
		if p.moves.on() && r.now() <= clearFor(carriedWithin, p.movedAt, p.trouble, p.sluggish, p.paused, r.recovering) {
			continue
		}
		if r.judges(arrival, none); p.moves.on() {
			r.failed(arrival, "member %d was moved at %.3fs, and has had no OnEnter", p.id, p.movedAt.Seconds())
		}
		p.movedAt = 0
	}
}

func (p *player) watchZone() {
	p.room.OnEnter(func(z warren.ZoneID) {
		p.log("member %d has entered zone %d", p.id, z)
		if p.zone, p.held = z, nil; !p.serves {
			p.stay = p.known(p.id).Epoch
		}
		if p.life = p.lifeOf[p.stay]; p.life == nil || p.life.zone != z {
			p.broken(3, "member %d has entered zone %d, where the ledger did not send it", p.id, z)
		}
		p.moves.set(p.now(), p.entry == nil || p.entry.Epoch != p.stay)
		p.bringMobs()
		p.placeBeasts()
		p.enlist()
	})
	p.room.OnMember(func(m warren.Member, presence warren.Presence) {
		p.record(int(m.ID), int(presence))
		p.checkSubject(m)
	})
	p.room.OnInvite(func(i warren.Invitation) {
		if p.roams && !p.cheat.is(i.From) {
			_ = i.Accept() // the inviter may have left
		}
	})
}

// travel follows a player's call to change zone. In a trusted room that is refused, and it asks its master.
func (p *player) travel(call string, err error, to warren.ZoneID) {
	if p.trusted {
		p.refused(call, err)
		p.askToGo(to)
	} else {
		p.accepted(call, err)
	}
}

// roam is one frame of changing zones and parties.
func (p *player) roam() {
	switch {
	case !p.roams:
	case p.every(12 * time.Second):
		to := warren.ZoneID(p.dice.IntN(p.zones))
		p.log("member %d asks to enter zone %d", p.id, to)
		p.travel("Enter", p.room.Enter(to), to)
	case p.zone.IsEncounter() && p.every(4*time.Second):
		p.log("member %d ends its encounter", p.id)
		p.travel("EndEncounter", p.room.EndEncounter(), 0)
	case !p.zone.IsEncounter() && p.every(30*time.Second):
		p.log("member %d starts an encounter", p.id)
		p.travel("StartEncounter", p.room.StartEncounter(), warren.NewEncounter)
	case p.every(20 * time.Second):
		if other := oneOf(p.run, p.room.Members()...).ID; other != p.id && !p.cheat.is(other) {
			p.accepted("Invite", p.room.Invite(other))
		}
	case p.every(30 * time.Second):
		p.accepted("LeaveParty", p.room.LeaveParty())
	}
}
