package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren"
)

// answerWithin is how long an owner waits for the answer to a yield before it takes the entity back.
const answerWithin = 2 * time.Second

// doubt returns why a beast that a player has as its own may really be another's.
// With none, the player is its rightful owner.
func (p *player) doubt(s *sighting) excuse {
	if s.backAt != 0 && p.now() > clearFor(carriedWithin, s.backAt, p.trouble, p.recovering) {
		s.backAt = 0 // any answer would have come by now
	}
	return cmp.Or(ownerLost.when(p.lost.on()), tookBack.when(s.backAt != 0))
}

func (p *player) inDoubt() bool {
	return p.running() && (p.lost.on() || slices.ContainsFunc(p.herd, func(s *sighting) bool { return p.doubt(s) != none }))
}

// hearOfOwner takes an OnOwner or an OnSpawn.
func (p *player) hearOfOwner(s *sighting) {
	e := s.entity
	p.note(s.id, "is told that %d owns it, Mine: %v, at %+v", e.Owner(), e.Mine(), e.Value())
	p.record(int(s.id), int(e.Owner()))
	if s.backAt = 0; e.Mine() && s.named == p.id && p.now()-s.mineAt >= answerWithin {
		p.note(s.id, "has taken it back")
		s.backAt = p.now()
	}
	if s.named = e.Owner(); s.named == p.id {
		s.heir = p
	}
	if s.named != p.id {
		s.mineAt = forever
		if s.owner() == p && s.lapsedAt == 0 {
			s.lapsedAt = p.now()
		}
	} else if e.Mine() {
		s.grantedAt = p.now()
		s.mineAt = p.now() // it may yield in this very frame
	}
	p.seeBeast(s)
	// After a restart, an owner who has not returned leaves it "as its heir last saw" it, however long ago that was.
	if last := s.owner(); e.Mine() && last != nil && last.lost.on() && p.killedSince(last.trouble.began()) && s.seenAt < p.now() {
		for i := e.Value().Write + 1; i <= s.last(); i++ {
			s.writes[i].excuse = cmp.Or(s.undoable(i), ownerNotBack)
		}
	}
	switch {
	case e.Mine() && p.doubt(s) == none:
		p.takeUp(s)
	case e.Mine():
		s.orphaned.set(p.now(), true)
	}
}

// takeUp demands that a rightful owner has a beast just as the last one left it,
// or if that one was lost, short of only what it did last.
func (p *player) takeUp(s *sighting) {
	v := s.entity.Value()
	s.checkKept(noLostWrite, p, v.Write)
	for _, f := range s.cutOff {
		if f.Write == v.Write && f.follows == s.entity.Following() && (near(f.Pos, v.Pos) || isFollowing(s.entity)) {
			s.left, s.follows = f.beast, f.follows // so the server had given it back
		}
	}
	clear(s.cutOff)
	p.checkStillFollows(s)
	if s.follows != (warren.Following{}) {
		s.left.Pos = v.Pos // which each member works out for itself
	}
	switch whole := v.Write == s.left.Write && v.Plan == s.left.Plan && near(v.Pos, s.left.Pos); {
	case p.judges(wholeHandover, ownerLost.when(s.orphaned.on())) && !whole:
		s.blame(wholeHandover, "member %d has %+v, but it was left as %+v", p.id, v, s.left)
	case v.Plan != v.Write && v.Plan != 0:
		s.blame(wholeHandover, "member %d has write %d with the handover field of write %d", p.id, v.Write, v.Plan)
	}
	s.left, s.follows, s.lapsedAt = v, s.entity.Following(), 0
	s.passTo(p, v.Write)
	s.orphaned.set(p.now(), false)
}

// orphanBeasts marks the beasts that the server may take from a player who has just
// been lost: its own, and those of its zone that may have been on their way to it.
func (p *player) orphanBeasts() {
	for _, b := range p.beasts {
		near := b.life == p.life || p.entry != nil && b.life == p.lifeOf[p.entry.Epoch]
		if b.owner() == p || (near || b.heir == p) && !b.inHand() {
			b.orphaned.set(p.now(), true)
		}
	}
}

// inHand reports whether a rightful owner has the beast at this moment.
func (b *beastHistory) inHand() bool {
	p := b.owner()
	if p == nil {
		return false
	}
	s := b.ownedBy(p)
	return s != nil && p.doubt(s) == none
}

// ownedBy returns the beast as a player has it, if it has it as its own.
func (b *beastHistory) ownedBy(p *player) *sighting {
	for _, s := range p.herd {
		if s.beastHistory == b && s.entity.Mine() && !p.gone {
			return s
		}
	}
	return nil
}

// checkOwners is one frame of demanding that no beast has two rightful owners, and that a holder is one.
func (r *run) checkOwners() {
	for _, p := range r.players {
		if !p.running() {
			continue
		}
		for _, s := range p.herd {
			if !s.entity.Mine() {
				continue
			}
			if s.mineAt = r.now(); r.judges(oneOwner, p.doubt(s)) {
				p.checkSoleOwner(s)
			}
		}
	}
	for _, p := range r.players {
		s := p.held
		if s == nil || !p.running() {
			continue
		}
		why := cmp.Or(entityGone.when(s.despawned()), ownerLost.when(p.lost.since(p.heldAt)), changedZone.when(p.moves.on()))
		if r.judges(holding, why) && s.owner() != p && s.inHand() {
			s.blame(holding, "member %d owns it while member %d holds it", s.owner().id, p.id)
		}
	}
}

func (p *player) checkSoleOwner(s *sighting) {
	if s.countedAt == p.now() {
		s.blame(oneOwner, "members %d and %d both own it, and neither is lost", s.owner().id, p.id)
	}
	if s.countedAt, s.aliveAt = p.now(), p.now(); s.owner() != p || s.orphaned.on() || s.lapsedAt != 0 {
		p.takeUp(s)
	}
}
