package simulation

import (
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A life is a zone from when it is occupied until it is forgotten.
type life struct {
	zone     warren.ZoneID
	epoch    wire.Epoch
	over     bool
	visitors []warren.MemberID
	beasts   []*pedigree

	shakenAt time.Duration // when it last had a member who may have counted as lost
	bereftAt time.Duration // when the ledger last gave up on a member, who may have gone long before
	vacantAt time.Duration // when it last had nobody to run a command
}

// readLedger follows the server's ledger, which alone knows when a zone is forgotten.
func (r *run) readLedger(s ledger.State) {
	for _, l := range r.lives {
		z, _ := s.Zone(wire.ZoneID(l.zone))
		l.over = z.Epoch != l.epoch
	}
	r.lives = slices.DeleteFunc(r.lives, func(l *life) bool { return l.over })
	for _, m := range s.Members() {
		z, _ := s.Zone(m.Zone)
		if old := r.ledger.Member(m.ID); old == nil || old.Epoch != m.Epoch || old.Active() != m.Active() {
			r.log("ledger: member %d is in zone %d, away: %v, idle: %v; the master there is %d", m.ID, m.Zone, m.Away, m.Idle, z.Master)
			if l := r.lifeOf[m.Epoch]; l != nil && m.Away {
				l.bereftAt = r.net.Now()
			}
		}
		for _, p := range r.players {
			if m.Away && wire.MemberID(p.id) == m.ID {
				p.awayAt = r.net.Now()
			}
		}
		if r.lifeOf[m.Epoch] != nil {
			continue
		}
		i := slices.IndexFunc(r.lives, func(l *life) bool { return l.zone == warren.ZoneID(m.Zone) })
		if i < 0 {
			i, r.lives = len(r.lives), append(r.lives, &life{zone: warren.ZoneID(m.Zone), epoch: z.Epoch})
		}
		r.lifeOf[m.Epoch], r.lives[i].visitors = r.lives[i], append(r.lives[i].visitors, warren.MemberID(m.ID))
	}
	r.ledger = s
}

// entry is the player in the server's ledger, or nil.
func (p *player) entry() *ledger.Member {
	if m := p.ledger.Member(wire.MemberID(p.id)); m != nil && m.Block == p.machine.Client().Self.Block {
		return m
	}
	return nil
}

// self is the player in its own copy of the ledger.
func (p *player) self() *ledger.Member { return p.machine.Client().Member(wire.MemberID(p.id)) }

// moving reports whether the ledger has the player in a zone that its game has yet to enter.
func (p *player) moving() bool { return p.entry() == nil || p.entry().Epoch != p.epoch }

// leaving reports, in a handler, that the player's zone or room is being left behind.
func (p *player) leaving() bool {
	return p.room.CatchingUp() && (p.entry() == nil || p.gone || p.self() == nil || p.self().Epoch != p.epoch)
}

// inStep reports whether two players know of each other's last moves, which takes the server.
func (p *player) inStep(other *player) bool {
	knows := func(p, other *player) bool {
		m := p.machine.Client().Member(wire.MemberID(other.id))
		return p.knowsHolder(other) && !other.roams || m != nil && m.Epoch == other.epoch && !other.moving()
	}
	return knows(p, other) && knows(other, p)
}

// hasDeedsOf reports whether the player has surely heard from the server of all
// that another has inherited. Until it does, that member's events wait.
func (p *player) hasDeedsOf(other *player) bool {
	return p.onlineAt == p.framedAt || other.inheritedAt == 0 || other.inheritedAt < p.onlineAt-heirWithin
}

func (p *player) hasBeenIn(zone warren.ZoneID) bool {
	for _, l := range p.lifeOf {
		if l.zone == zone && slices.Contains(l.visitors, p.id) {
			return true
		}
	}
	return false
}

func (p *player) watchZone() {
	p.room.OnEnter(func(z warren.ZoneID) {
		p.log("member %d has entered zone %d", p.id, z)
		p.zone, p.epoch, p.enteredAt, p.held = z, p.self().Epoch, p.net.Now(), nil
		p.stay, p.lastLife = p.stay+1, p.life
		if p.life = p.lifeOf[p.epoch]; p.life == nil || p.life.zone != z {
			p.broken(3, "member %d has entered zone %d, where the ledger did not send it", p.id, z)
		}
		for _, m := range p.owned {
			m.now.Zone, m.now.Stay, m.movedAt = z, p.stay, p.net.Now()
			p.rewrite(m)
		}
		p.placeBeasts()
		p.enlist()
	})
	p.room.OnInvite(func(i warren.Invitation) {
		if p.roams {
			_ = i.Accept() // the inviter may have left
		}
	})
}

// roam is one frame of changing zones and parties.
func (p *player) roam() {
	switch {
	case !p.roams:
	case p.every(12 * time.Second):
		to := warren.ZoneID(p.dice.IntN(p.zones))
		p.log("member %d asks to enter zone %d", p.id, to)
		p.accepted("Enter", p.room.Enter(to))
	case p.zone.IsEncounter() && p.every(4*time.Second):
		p.log("member %d ends its encounter", p.id)
		p.accepted("EndEncounter", p.room.EndEncounter())
	case !p.zone.IsEncounter() && p.every(30*time.Second):
		p.log("member %d starts an encounter", p.id)
		p.accepted("StartEncounter", p.room.StartEncounter())
	case p.every(20 * time.Second):
		if other := oneOf(p.run, p.room.Members()...).ID; other != p.id {
			p.accepted("Invite", p.room.Invite(other))
		}
	case p.every(30 * time.Second):
		p.accepted("LeaveParty", p.room.LeaveParty())
	}
}

// noteLosses is one frame of recording who may count as a lost owner, and where.
func (r *run) noteLosses() {
	now := r.net.Now()
	stalled := now-r.framedAt > time.Second // in someone's Join or Leave
	r.framedAt = now
	for _, l := range r.lives {
		if z, _ := r.ledger.Zone(wire.ZoneID(l.zone)); z.Master == 0 || !r.ledger.Member(z.Master).Active() {
			l.vacantAt = now
		}
	}
	for _, p := range r.players {
		entry := p.entry()
		if stalled || entry != nil && !entry.Active() {
			p.lapse.ended = now
		}
		if !p.leftCleanly && (p.trouble.excuses(now) || p.idling.excuses(now) || p.lapse.excuses(now) || r.outage.excuses(now)) {
			p.lostAt = now
		}
		if p.cut+r.outage.open == 0 && p.active() && p.room.Online() {
			p.onlineAt = now
		}
		if !p.gone {
			p.seenAt = now
		}
		if !p.gone && p.frozen+p.isolated == 0 && !p.machine.Loading || stalled {
			p.upAt = now
		}
		if p.lostAt != now && !p.gone {
			continue
		}
		lately := now-p.seenAt < recovery
		if lately && p.life != nil {
			p.life.shakenAt = now
		}
		if p.lastLife != nil && now-p.enteredAt < heirWithin { // its yields may not have left
			p.lastLife.shakenAt = now
		}
		if entry != nil && (lately || r.lifeOf[entry.Epoch].vacantAt == now) {
			r.lifeOf[entry.Epoch].shakenAt = now
		}
	}
}

// lostSince reports whether the player may have counted as lost at a time or after it.
func (p *player) lostSince(t time.Duration) bool {
	if p == nil || p.leftCleanly {
		return false
	}
	return p.lostAt > 0 && p.lostAt >= min(t, p.framedAt) || p.gone || p.net.Now()-p.framedAt > time.Second
}

// shakenSince reports whether a member of the zone may have counted as lost at a time or after it.
func (r *run) shakenSince(l *life, t time.Duration) bool {
	return l.shakenAt > 0 && l.shakenAt >= min(t, r.framedAt) || r.net.Now()-r.framedAt > time.Second
}
