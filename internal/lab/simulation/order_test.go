package simulation

import (
	"cmp"

	"github.com/warren/warren"
)

// watchMobs adds the handlers that hold each piece of news of a mob to promise 2.
func (p *player) watchMobs() {
	for _, kind := range p.game.kinds {
		kind.OnSpawn(p.room, p.checkSpawn)
		kind.OnChange(p.room, p.checkChange)
		kind.OnDespawn(p.room, p.checkDespawn)
	}
}

// checkValue demands that a mob's state is one that its owner wrote, whole, and no older than the last seen.
func (p *player) checkValue(e *warren.Entity[mob], announced bool) (mob, *mobHistory) {
	v, m := e.Value(), p.mobs[e.ID()]
	if m == nil {
		p.broken(1, "member %d has mob %d, which nobody spawned", p.id, e.ID())
	}
	written, ok := m.states[v.Write]
	switch _, shown := p.shown[m.id]; {
	case shown != announced:
		m.blame(neverBack, "for member %d it has had its OnSpawn: %v, want %v", p.id, shown, announced)
	case !ok || v.Stride >= len(m.strides) || e.Owner() != m.owner().id:
		m.blame(neverBack, "member %d has %v as member %d's, which its owner never wrote", p.id, v, e.Owner())
	case !sameState(v, written):
		m.blame(neverBack, "member %d has it torn: %v, written as %v", p.id, v, written)
	case v.Zone != p.zone && e.Owner() != p.id && !m.changedHolder(v.Write):
		m.blame(neverBack, "member %d, in zone %d, has %v", p.id, p.zone, v)
	}
	p.see(&m.history, v.Write)
	return v, m
}

// changedHolder reports whether a write was made by a holder whose seat has since gone to another, perhaps in mid-move.
func (m *mobHistory) changedHolder(i int) bool { return m.writes[i].by.entry == nil }

func (p *player) checkSpawn(e *warren.Entity[mob]) {
	p.note(e.ID(), "has its OnSpawn")
	v, m := p.checkValue(e, false)
	p.shown[m.id] = v.Write
	p.record(int(v.Pos.X*16), int(v.Pos.Y*16))
}

func (p *player) checkChange(e *warren.Entity[mob], old mob) {
	v, m := p.checkValue(e, true)
	if last := p.shown[m.id]; old.Write != last || v.Write == last {
		m.blame(neverBack, "member %d last saw write %d, and is told that it went from %d to %d", p.id, last, old.Write, v.Write)
	}
	p.shown[m.id] = v.Write
	p.checkBeforeChange(&m.history, v.Write, none)
	p.checkFriend(m, v)
}

// checkDespawn demands that a mob goes only for a reason, and with its last state if that is a despawn.
func (p *player) checkDespawn(e *warren.Entity[mob]) {
	p.note(e.ID(), "has its OnDespawn, catching up: %v", p.room.CatchingUp())
	v, m := p.checkValue(e, true)
	delete(p.shown, m.id)
	w := m.writes[v.Write]
	moved := p.leaving() || p.moves.on() || w.by.seat.movedIn > w.stay
	p.checkEnd(&m.history, v.Write, cmp.Or(changedZone.when(moved), senderGone.when(w.by.seat.vacated || m.owner().leftAt != 0 || p.missedEnd(m))))
}

// missedEnd reports whether a mob's despawn was still on its way from a peer when that lost its seat.
func (p *player) missedEnd(m *mobHistory) bool {
	w := m.writes[m.end]
	return p.mesh() && w.despawn && w.by.unseated.began() < reachedBy(carriedWithin, w.at, w.by, p)
}

// checkEnd judges an OnDespawn that came with a write. Parted is set if it may only mean that the entity is out of sight.
func (p *player) checkEnd(h *history, has int, parted excuse) {
	end := h.despawnOn(has)
	if end >= 0 && parted == none {
		p.seen[h] = end
	}
	if parted != none && !h.despawned() {
		return // there is no despawn to judge
	}
	if p.judges(lastState, cmp.Or(parted, h.undoable(has), h.undoableEnd(has), h.undoableArrival(has))) && end < 0 {
		h.blame(lastState, "member %d saw it go at write %d of %d; despawned: %v", p.id, has, h.last(), h.despawned())
	}
}

// undoableArrival returns why the spawn or the move that brought the entity to where
// a write was made may be undone, and take it away again. Any firm write since ends that.
func (h *history) undoableArrival(i int) excuse {
	for w := h.writes[i]; w.parent >= 0 && (h.shared || h.writes[w.parent].stay == w.stay); w = h.writes[i] {
		i = w.parent
	}
	if why := h.undoable(i); why != none && h.firm() < i {
		return why
	}
	return none
}

// undoableEnd returns why a despawn that builds on a write may be undone, and its last state with it.
func (h *history) undoableEnd(has int) (e excuse) {
	for i, w := range h.writes {
		if w.despawn && h.builds(i, has) {
			e = cmp.Or(e, h.undoable(i))
		}
	}
	return e
}

// checkScene looks at every mob, as a game does when it draws.
func (p *player) checkScene() {
	for _, kind := range p.game.kinds {
		for e := range kind.All(p.room) {
			if e.Mine() {
				continue // its handlers run in the next Update
			}
			v, m := p.checkValue(e, true)
			if v.Write != p.shown[m.id] {
				m.blame(neverBack, "for member %d it changed with no OnChange", p.id)
			}
			drawn := e.Smooth()
			if p.checkStillDrawn(&m.history, e, drawn.Write); !holds(wholeWorld, drawn.Pos) {
				m.blame(convergence, "member %d draws it at %v, outside its range", p.id, drawn.Pos)
			}
			if p.chance(0.01) || isFollowing(e) && p.chance(0.1) {
				p.study(m)
			}
		}
	}
	for _, s := range p.herd {
		p.checkStillDrawn(&s.history, s.entity, s.entity.Smooth().Write)
	}
	if len(p.puppets) > 0 {
		m := oneOf(p.run, p.puppets...)
		p.checkAt(m.mobHistory, m.entity, none)
	}
}
