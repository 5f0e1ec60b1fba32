package simulation

import (
	"slices"
	"time"
)

const (
	// linger is how long a path may still be slow once its fault has ended: what was
	// delayed has to land, and what was lost has to be missed and sent again.
	linger = 2 * time.Second
	// regainWithin is how long a link may take to regain its rate after a fault that it took for
	// congestion. From the least, that is 25 round trips of growing by 15%.
	regainWithin = 8 * time.Second
	// returnWithin is how long a member has to reconnect.
	returnWithin = 10 * time.Second
)

// troubles are the faults that have been laid on a player. They never excuse a
// wrong value. They only stop the clock where a check waits for something.
type troubles struct {
	// These count the faults that are on.
	cut, frozen, loading int
	upset                int // any on its way to the server
	slowed               int // those of them that let packets through
	clogged              int // those of its direct paths
	jammed               int // any on its direct paths

	upsetAt, offlineAt, jammedAt, slowedAt, cloggedAt time.Duration

	trouble spells // on its way to the server, until it is back and linger has passed
	static  spells // on its direct paths, until linger has passed
	slow    spells
	// Its links, to the server and to its peers, have been slowed and may not have regained their rates.
	sluggish, sluggishPeers spells
	silent                  spells // nothing of it can reach the server
	offline                 spells // it is out of the server's reach, or the server has just restarted
	paused                  spells // its game calls no Update
	// unseated begins when it leaves or crashes, or its seat is taken.
	unseated spells
}

// noteTrouble brings the spells up to date with the faults, and demands that members reconnect.
func (r *run) noteTrouble() {
	now := r.now()
	r.noteProcesses()
	for _, p := range r.players {
		if p.room == nil {
			continue
		}
		switch {
		case p.upset+r.outages > 0 || p.gone || p.entry == nil:
			p.upsetAt, p.offlineAt = now, now
		case !p.trouble.on() || p.room.Online() && !p.entry.Away:
		case now-p.upsetAt > returnWithin:
			r.broken(6, "member %d is not back %v after its last fault", p.id, returnWithin)
		default:
			p.offlineAt = now
		}
		if p.jammed > 0 {
			p.jammedAt = now
		}
		if p.slowed > 0 {
			p.slowedAt = now
		}
		if p.clogged > 0 {
			p.cloggedAt = now
		}
		p.sluggish.set(now, p.slowedAt > 0 && now-p.slowedAt < regainWithin)
		p.sluggishPeers.set(now, r.mesh() && p.cloggedAt > 0 && now-p.cloggedAt < regainWithin)
		p.trouble.set(now, p.offlineAt > 0 && now-p.offlineAt < linger)
		p.static.set(now, r.mesh() && p.jammedAt > 0 && now-p.jammedAt < linger)
		p.swamped.set(now, p.swarmedAt > 0 && now-p.swarmedAt < swarmTakes)
		p.slow.set(now, p.slowed > 0)
		p.silent.set(now, p.cut+p.frozen > 0 || p.gone)
		p.offline.set(now, p.cut+p.frozen > 0 || !p.room.Online() || r.recovering.on() || r.outages > 0)
		p.paused.set(now, p.loading+p.frozen > 0 || p.gone)
		p.unseated.set(now, p.gone || p.entry == nil)
	}
	awaited := func(p *player) bool {
		return p.entry != nil && !p.entry.Away && p.trouble.began() <= r.down[len(r.down)-1].from
	}
	r.down.set(now, r.outages > 0)
	r.recovering.set(now, r.outages > 0 || r.recovering.on() && (slices.ContainsFunc(r.players, awaited) || r.cheat.awaited()))
}

// delays are the spells in which a message to or from the player may be held up.
func (p *player) delays() []spells {
	return []spells{p.trouble, p.static, p.paused, p.sluggish, p.sluggishPeers, p.swamped, p.moves}
}

// reachedBy returns by when a message must have crossed between some players, if it takes d while nothing is in its way.
func reachedBy(d, sent time.Duration, between ...*player) time.Duration {
	all := make([]spells, 0, 16)
	for _, p := range between {
		all = append(all, p.delays()...)
	}
	return clearFor(d, sent, all...)
}
