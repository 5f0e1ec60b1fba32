package simulation

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

const (
	// heirWithin is how soon after an owner has stopped its entities have another.
	heirWithin = 3 * time.Second
	// answerWithin is how long an owner waits for the answer to a yield before it takes the entity back.
	answerWithin = 2 * time.Second
)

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
	if s.named = e.Owner(); s.named != p.id {
		s.mineAt = forever
	}
	switch p.seeBeast(s); {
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
	s.left, s.follows = v, s.entity.Following()
	s.passTo(p, v.Write)
	s.orphaned.set(p.now(), false)
}

// orphanBeasts marks the beasts that the server may take from a player who has just
// been lost: its own, and those of its zone that may have been on their way to it.
func (p *player) orphanBeasts() {
	for _, b := range p.beasts {
		near := b.life == p.life || p.entry != nil && b.life == p.lifeOf[p.entry.Epoch]
		if b.owner() == p || near && !b.inHand() {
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
	if s.countedAt, s.aliveAt = p.now(), p.now(); s.owner() != p || s.orphaned.on() {
		p.takeUp(s)
	}
}

// checkTakeovers looks at the beasts of each player who stopped just heirWithin ago.
func (r *run) checkTakeovers() {
	due := func(t time.Duration) bool { return t+heirWithin <= r.now() && t+heirWithin > r.framedAt }
	for _, p := range r.players {
		silent, paused := p.silent.began(), p.paused.began()
		switch {
		case due(silent) && silent <= paused:
			p.checkTakeover(silent, p.slow.during(silent-time.Second, silent)) // its last packet may be late
		case due(paused) && paused < silent:
			p.checkTakeover(paused, p.trouble.since(paused)) // it has to tell the server
		}
	}
	r.framedAt = r.now()
}

func (p *player) checkTakeover(stopped time.Duration, delayed bool) {
	if p.life == nil {
		return
	}
	there := p.where(func(q *player) bool {
		return q != p && q.life == p.life && !q.moves.since(stopped) && !q.paused.since(stopped) && !q.lost.since(stopped) && !q.silent.since(stopped)
	})
	well := slices.DeleteFunc(slices.Clone(there), func(q *player) bool { return q.trouble.since(stopped) })
	for _, b := range p.life.beasts {
		if b.ownerAt(stopped) != p || b.despawned() {
			continue
		}
		why := cmp.Or(
			noHeir.when(len(there) == 0), serverRecovering.when(p.recovering.since(stopped)),
			b.undoable(0), badPath.when(delayed || len(well) == 0 || b.goesElsewhere(p, well)),
		)
		if p.judges(takeover, why) && b.owners[len(b.owners)-1].from <= stopped {
			b.blame(takeover, "member %d stopped at %.3fs, and nobody else has it yet", p.id, stopped.Seconds())
		}
	}
}

// goesElsewhere reports whether one of some players has been told of an heir who is not among them.
func (b *beastHistory) goesElsewhere(from *player, among []*player) bool {
	return slices.ContainsFunc(among, func(q *player) bool {
		e, ok := b.kind.Get(q.room, b.id)
		return ok && e.Owner() != 0 && e.Owner() != from.id && !slices.Contains(among, q.player(e.Owner()))
	})
}

// checkHerds demands, of a healed network, that all in a zone agree on its beasts, and that each has the right owner.
func (r *run) checkHerds() {
	for end := r.now() + returnWithin; len(r.where((*player).inDoubt)) > 0; r.net.Run(virtual.Frame) {
		if r.now() > end {
			r.failed(rightOwner, "member %d still counts as lost", r.where((*player).inDoubt)[0].id)
			break
		}
	}
	for _, p := range r.inReach() {
		if p.asking || p.moves.on() {
			r.broken(3, "member %d still waits for a Hold: %v, or to enter a zone: %v", p.id, p.asking, p.moves.on())
		}
	}
	for _, l := range r.lives {
		present := slices.DeleteFunc(r.inReach(), func(p *player) bool { return p.life != l })
		for _, b := range l.beasts {
			if len(present) > 0 && b.checkFinalValue(present) {
				b.checkOwner(present)
			}
		}
	}
}

// checkFinalValue demands that a beast is as its last write left it, and reports whether it is alive.
func (b *beastHistory) checkFinalValue(present []*player) bool {
	e, alive := b.kind.Get(present[0].room, b.id)
	for _, p := range present {
		if _, ok := b.kind.Get(p.room, b.id); ok != alive {
			b.blame(finalValue, "member %d has it: %v, and member %d: %v", p.id, ok, present[0].id, alive)
		}
	}
	if !b.despawned() && !b.orphaned.on() { // a rightful owner has settled what was undone
		if b.run.judges(finalValue, none); !alive || e.Value().Write != b.left.Write {
			b.blame(finalValue, "member %d has it: %v, but not as write %d left it", present[0].id, alive, b.left.Write)
		}
		return alive
	}
	// It may also be as any later write left it that builds on the last firm one.
	firm, why, mayBeGone := b.firm(), none, false
	for i := max(firm, 0); i <= b.last(); i++ {
		if b.builds(i, firm) {
			why, mayBeGone = cmp.Or(why, b.undoable(i)), mayBeGone || b.writes[i].despawn
		}
	}
	b.run.judges(finalValue, why)
	if alive && !b.builds(e.Value().Write, firm) || !alive && !mayBeGone && firm >= 0 {
		b.blame(finalValue, "member %d has it: %v, but not as write %d left it", present[0].id, alive, firm)
	}
	return alive
}

func (b *beastHistory) checkOwner(present []*player) {
	owner := b.owner()
	if !slices.Contains(present, owner) || !b.inHand() {
		b.blame(rightOwner, "nobody has it as its own")
		return
	}
	own, _ := b.kind.Get(owner.room, b.id)
	want := own.Value()
	for _, p := range present {
		e, _ := b.kind.Get(p.room, b.id)
		v := e.Value()
		placed := p.checkFollower(&b.history, e, own, v.Pos) || near(v.Pos, want.Pos) || !p.sees(want.Pos, v.Pos)
		if v.Write != want.Write || !placed || e.Owner() != owner.id {
			b.blame(finalValue, "member %d has %+v as member %d's, where its owner, member %d, has %+v", p.id, v, e.Owner(), owner.id, want)
		}
		switch {
		case !p.judges(rightOwner, follows.when(b.kind == nearest && isFollowing(own))):
		case b.kind != nearest && owner.id != p.room.Master():
			b.blame(rightOwner, "member %d owns it, though the master is member %d", owner.id, p.room.Master())
		case b.kind == nearest && p.looked && (!owner.looked || p.distance(want.Pos) < owner.distance(want.Pos)-owner.margin()):
			b.blame(rightOwner, "at %v it is member %d's, viewing %v, and not member %d's, viewing %v", want.Pos, owner.id, owner.view, p.id, p.view)
		}
	}
}

// distance is from the centre of the player's view.
func (p *player) distance(to warren.Vec2) float64 {
	return math.Hypot((p.view.Min.X+p.view.Max.X)/2-to.X, (p.view.Min.Y+p.view.Max.Y)/2-to.Y)
}

// margin is how much nearer another must be to take this player's beast: a fifth
// of its view, and an eighth for the coarseness with which views are told.
func (p *player) margin() float64 { return (p.view.Max.X - p.view.Min.X) * (1.0/5 + 1.0/8) }
