package simulation

import (
	"maps"
	"slices"
	"time"
)

// rejoin starts a new process with a player's ticket, whether that player has gone or is still playing.
func (r *run) rejoin(old *player) {
	kept, now := old.entry(), r.net.Now()
	// What has been there for long, with nothing wrong since before it came, has reached the server.
	certain := kept != nil && !old.gone && !old.lostSince(now-recovery) && !old.anyStatic()
	playing := !old.gone
	if playing {
		old.gone = true
		old.trouble.open++
	}
	old.ousted, old.leftCleanly, old.upAt = true, old.leftCleanly && kept == nil, now
	for _, m := range r.mobs {
		m.bequeathed = m.bequeathed || m.owner == old
	}
	r.log("member %d comes back by ticket", old.id)
	p := r.join(old.room.Ticket())
	if p.roams = p.roams || old.roams; p.id != old.id { // its party may still move it
		r.broken(6, "the ticket of member %d made member %d", old.id, p.id)
	}
	if is := p.entry(); kept != nil && is.Since != kept.Since && !old.trouble.excuses(now) || kept != nil && is.Since == kept.Since && is.Seat != kept.Seat {
		r.broken(6, "member %d had %+v, and by ticket has %+v", p.id, kept, is)
	}
	for _, m := range old.owned {
		if e, ok := m.kind.Get(p.room, m.entity.ID()); certain && now-m.spawnedAt > recovery && (!ok || !e.Mine()) {
			r.suspect = m.entity.ID()
			r.broken(6, "member %d has not got mob %d back by ticket", p.id, m.entity.ID())
		}
	}
	if p.inherits, p.ticketAt = true, now; kept != nil {
		r.lifeOf[kept.Epoch].shakenAt = r.net.Now()
	}
	if playing && old.life != nil {
		old.life.shakenAt = r.net.Now() // its game may have been behind the ledger, and had not yielded
	}
}

// clearInheritance despawns the mobs of earlier holders, after which nobody may have any of them.
func (p *player) clearInheritance() {
	for _, kind := range kinds {
		for e := range kind.Owned(p.room) {
			if p.mobs[e.ID()].bequeathed {
				p.accepted("Despawn", e.Despawn())
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(p.mobs)) {
		if m := p.mobs[id]; m.bequeathed && m.owner.id == p.id {
			m.owner, m.despawned = p, true
		}
	}
	p.inherits = false
}

// stirTickets is one frame of coming back.
func (r *run) stirTickets() {
	if len(r.players) < r.settings.Seats-1 && r.outage.open == 0 && r.every(25*time.Second*min(r.calm, 8)) {
		r.rejoin(r.player(oneOf(r, r.players...).id))
	}
}
