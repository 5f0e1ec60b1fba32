package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren"
)

// A sending places an event, a command or a change among the writes of the player who made it.
type sending struct {
	by      *player
	life    *life
	at      time.Duration
	moment  time.Duration // that, on its room clock
	written int           // how many writes the run had before it
}

func (p *player) sending() sending {
	return sending{by: p, life: p.life, at: p.now(), moment: p.room.Now(), written: p.written}
}

// lastBefore returns the last write that a sender had made, or -1.
func (h *history) lastBefore(s sending) int {
	i := h.last()
	for i >= 0 && (h.writes[i].serial >= s.written || h.writes[i].by != s.by) {
		i--
	}
	return i
}

// parted returns why what a sender did need no longer be in the player's sight.
func (p *player) parted(s sending) excuse {
	return cmp.Or(
		senderGone.when(s.by.gone || s.by.entry == nil),
		receiverGone.when(p.gone || p.entry == nil),
		changedZone.when(p.moves.since(s.at) || s.by.moves.since(s.at)),
	)
}

// checkBeforeChange is checkEarlier for an OnChange that has come with a write.
func (p *player) checkBeforeChange(h *history, i int, why excuse) {
	if w := &h.writes[i]; w.by != nil {
		s := sending{by: w.by, life: p.lifeOf[w.stay], at: w.at, written: w.serial}
		what := "a change"
		if h.despawnOn(i) >= 0 {
			what, why = "the last change before a despawn", cmp.Or(why, ownerLost.when(w.by.lost.since(w.at)))
		}
		p.checkEarlier(s, what, h.id, false, cmp.Or(h.undoable(i), why))
	}
}

// checkEarlier demands, in a handler, that the player has every change that a sender made before
// what is being handled. An event or a command must also find every entity that the sender had spawned.
func (p *player) checkEarlier(s sending, what string, about warren.EntityID, findsSpawns bool, why excuse) {
	if s.by == p || s.life != p.life {
		return
	}
	why = cmp.Or(why, p.parted(s))
	unheard := p.mesh() && (p.offline.since(s.at) || !p.room.Online())
	check := func(h *history, i, has int, inSight bool, why excuse) {
		switch {
		case inSight:
			if !h.builds(has, i) {
				why = cmp.Or(why, h.undoable(i))
			}
			if p.judges(changeComesFirst, why) && !h.builds(has, i) {
				h.blame(changeComesFirst, "member %d has write %d when it gets %s (entity %d) that member %d sent at %.3fs, after write %d",
					p.id, has, what, about, s.by.id, s.at.Seconds(), i)
			}
		case findsSpawns && h.writes[0].by == s.by && p.judges(spawnComesFirst, cmp.Or(why, h.undoableArrival(i))):
			h.blame(spawnComesFirst, "member %d lacks it when it gets %s that member %d sent at %.3fs", p.id, what, s.by.id, s.at.Seconds())
		}
	}
	for _, m := range s.by.puppets {
		if i, has := m.lastBefore(s), 0; i >= 0 {
			e, ok := m.kind.Get(p.room, m.id)
			if ok {
				has = e.Value().Write
			}
			check(&m.history, i, has, ok, cmp.Or(why, newsWaits.when(unheard && !p.knowsWhere(s.by))))
		}
	}
	for _, b := range p.life.beasts {
		if b.despawned() {
			continue
		}
		if i, has := b.lastBefore(s), 0; i >= 0 {
			e, ok := b.kind.Get(p.room, b.id)
			if ok {
				has = e.Value().Write
			}
			w := &b.writes[i]
			if !ok && b.writes[0].by != s.by || ok && has > i && b.writes[has].by != s.by {
				continue // it is out of sight, or the player has an heir's write
			}
			check(&b.history, i, has, ok, cmp.Or(why, w.excuse,
				ownerLost.when(s.by.lost.since(w.at)),
				handedOn.when(b.changedHandsSince(w) || b.ownedBy(s.by) == nil),
				newsWaits.when(unheard && (!p.knowsWhere(s.by) || !ok || e.Owner() != s.by.id || p.now() < p.heardBy(b.grantedAt))),
			))
		}
	}
}

func (b *beastHistory) changedHandsSince(w *write) bool {
	return w.by == nil || b.owner() != w.by || max(b.owners[len(b.owners)-1].from, b.grantedAt) > w.at
}

// checkFriend demands that an OnChange finds the mob that the new state names.
func (p *player) checkFriend(m *mobHistory, v mob) {
	w, friend := &m.writes[v.Write], p.mobs[v.Friend]
	if friend == nil || friend == m || w.by == p {
		return
	}
	why := cmp.Or(entityGone.when(friend.despawned()), p.parted(sending{by: w.by, at: w.at}), ownerLost.when(m.despawnOn(v.Write) >= 0 && w.by.lost.since(w.at)))
	if _, ok := friend.kind.Get(p.room, friend.id); p.judges(namedComesFirst, why) && !ok {
		friend.blame(namedComesFirst, "member %d lacks it, and has write %d of mob %d, which names it; that is its last: %v",
			p.id, v.Write, m.id, m.despawnOn(v.Write) >= 0)
	}
}

// checkOnTime demands that a Timed event comes no sooner than its sender's mobs are drawn as they were when it was sent.
func (p *player) checkOnTime(post *posting) {
	if post.by == p || !slices.Contains(post.beside, p) {
		return
	}
	why := cmp.Or(catchingUp.when(p.room.CatchingUp()), p.parted(post.sending))
	for _, m := range post.by.puppets {
		if e, ok := m.kind.Get(p.room, m.id); ok {
			if early := post.moment - e.DrawnAt(); p.judges(onTime, why) && early > post.by.slip()+p.clockGap(post.by) {
				m.blame(onTime, "member %d got cue %d, which member %d sent at %.3fs, %v before its moment", p.id, post.Number, post.by.id, post.at.Seconds(), early)
			}
			return
		}
	}
}

// clockGap is how far two players' room clocks are apart.
func (p *player) clockGap(other *player) time.Duration {
	return (p.room.Now() - other.room.Now()).Abs()
}
