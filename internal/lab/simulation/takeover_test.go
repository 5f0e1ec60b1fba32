package simulation

import (
	"cmp"
	"slices"
	"time"
)

// heirWithin is how soon after an owner has stopped its entities have another.
const heirWithin = 3 * time.Second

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
		if b.ownerAt(stopped) != p || b.lapsedAt != 0 && b.lapsedAt <= stopped || b.despawned() {
			continue
		}
		if p.trusted && b.kind != p.game.nearest {
			continue // it is the next master's
		}
		why := cmp.Or(
			noHeir.when(len(there) == 0 || p.serves && p.life.unmastered.on()), serverRecovering.when(p.recovering.since(stopped)),
			entityGone.when(b.end > 0 && !slices.ContainsFunc(there, func(q *player) bool { _, has := b.kind.Get(q.room, b.id); return has })), // a lost owner's despawn has stood
			b.undoableArrival(0), badPath.when(delayed || len(well) == 0 || b.goesElsewhere(p, well)),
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
		return ok && e.Owner() != 0 && q.player(e.Owner()) != from && !slices.Contains(among, q.player(e.Owner()))
	})
}
