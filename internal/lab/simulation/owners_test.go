package simulation

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/entity/ownership"
)

const (
	// heirWithin is promise 3's bound on finding a lost owner's heir.
	heirWithin = 3 * time.Second
	// orderWithin is how long a command that is held up keeps its place.
	orderWithin = 3 * time.Second
	// commandWithin is how long a command may take while nothing is wrong. It may queue behind a burst.
	commandWithin = 15 * time.Second
)

// blame fails the run for a breach of promise 3.
func (r *run) blame(b *pedigree, format string, args ...any) {
	r.t.Helper()
	r.suspect = b.id
	r.broken(3, "beast %d of zone %d: %s", b.id, b.life.zone, fmt.Sprintf(format, args...))
}

func (p *player) watchBeasts() {
	for _, kind := range breeds {
		kind.OnSpawn(p.room, p.sight)
		kind.OnChange(p.room, func(e *warren.Entity[beast], _ beast) { p.checkProgress(p.sighting(e)) })
		kind.OnOwner(p.room, p.checkHandover)
		kind.OnDespawn(p.room, p.loseSight)
	}
	prods.On(p.room, p.obey)
}

func (p *player) sighting(e *warren.Entity[beast]) *sighting {
	i := slices.IndexFunc(p.herd, func(s *sighting) bool { return s.entity == e })
	if i < 0 {
		p.broken(2, "member %d is told of beast %d, which has had no OnSpawn", p.id, e.ID())
	}
	return p.herd[i]
}

func (p *player) sight(e *warren.Entity[beast]) {
	b := p.life.beast(e.ID())
	if b == nil {
		p.broken(3, "member %d has beast %d, which is not of zone %d", p.id, e.ID(), p.zone)
	}
	s := &sighting{pedigree: b, entity: e, owner: e.Owner(), mineAt: p.net.Now(), handedAt: p.net.Now()}
	p.herd = append(p.herd, s)
	p.note(b.id, "sights it at write %d, owned by %d", e.Value().Write, e.Owner())
	if p.checkProgress(s); e.Mine() {
		p.checkInheritance(s)
	}
}

func (p *player) loseSight(e *warren.Entity[beast]) {
	s := p.sighting(e)
	p.note(s.id, "loses sight of it at write %d, owned by %d, leaving: %v", e.Value().Write, e.Owner(), p.leaving())
	p.herd = slices.DeleteFunc(p.herd, func(other *sighting) bool { return other == s })
	switch first := s.writes[0]; {
	case p.leaving():
		// The server must have heard of a beast for a command to find it from afar.
		if first.by == nil || p.net.Now()-first.at > heirWithin {
			p.recalled = s.pedigree
		}
	case !s.killed() && !p.shakenSince(s.life, first.at):
		p.blame(s.pedigree, "member %d saw it go, though nobody despawned it", p.id)
	}
}

func (b *pedigree) killed() bool {
	return slices.ContainsFunc(b.writes, func(w write) bool { return w.fatal })
}

// mayBeUndone reports whether a write is the last work of a lost owner.
func (b *pedigree) mayBeUndone(i int) bool {
	w := b.writes[i]
	return !w.safe && w.by.lostSince(w.at)
}

// checkProgress demands that a beast's state builds on the last that this member saw.
func (p *player) checkProgress(s *sighting) {
	v := s.entity.Value()
	p.record(p.id, s.id, v.Write, s.entity.Owner())
	if v.Write != s.write {
		p.note(s.id, "sees write %d", v.Write)
	}
	if v.Write > s.head() || v.Life != 0 && v.Life != uint64(s.life.epoch) {
		p.blame(s.pedigree, "member %d has %+v, which nobody wrote since the zone was occupied in epoch %d", p.id, v, s.life.epoch)
	}
	ancestor := v.Write
	for ancestor > s.write {
		ancestor = s.writes[ancestor].parent
	}
	if ancestor != s.write && !s.mayBeUndone(s.write) && !s.mayBeUndone(v.Write) {
		p.blame(s.pedigree, "for member %d it went back from write %d to %d, though no owner was lost", p.id, s.write, v.Write)
	}
	s.write = v.Write
}

func (p *player) checkHandover(e *warren.Entity[beast]) {
	s := p.sighting(e)
	p.note(s.id, "is told that %d owns it, at %+v", e.Owner(), e.Value())
	now := p.net.Now()
	if e.Mine() && s.owner == p.id && now-s.mineAt >= ownership.Patience {
		p.log("member %d has had no answer to a yield, and may count as lost", p.id)
		p.lapse.ended, p.lostAt, s.life.shakenAt = now, now, now
	}
	s.handedAt, s.owner = now, e.Owner()
	if p.checkProgress(s); e.Mine() {
		p.inheritedAt = p.net.Now()
		p.checkInheritance(s)
	}
}

// checkInheritance demands that an owner has all that the owners before it wrote.
func (p *player) checkInheritance(s *sighting) {
	v, last := s.entity.Value(), &s.writes[s.head()]
	switch {
	case p.lostSince(last.at):
	case v.Write != s.head() && !s.mayBeUndone(s.head()):
		p.blame(s.pedigree, "member %d owns it at write %d, so write %d of member %d is lost", p.id, v.Write, s.head(), last.by.id)
	case v.Plan != v.Write && (v.Plan != 0 || !p.shakenSince(s.life, s.writes[v.Write].at)):
		p.blame(s.pedigree, "member %d owns it at write %d, with the handover field of write %d", p.id, v.Write, v.Plan)
	case v.Pos != s.pos && !p.shakenSince(s.life, s.movedAt):
		p.blame(s.pedigree, "member %d owns it at %v, though it was left at %v", p.id, v.Pos, s.pos)
	case v.Write == s.head() && last.by != p && !last.fatal:
		last.safe = true
	}
}

// checkOwners is one frame of demanding one owner for each beast.
func (r *run) checkOwners() {
	now := r.net.Now()
	// The news waits for a tick at each end, and may have to be sent again.
	within := heirWithin + 2*max(0, time.Second/time.Duration(r.settings.Rate)-100*time.Millisecond)
	if r.weather.Loss > 0 {
		within += time.Second/2 + time.Duration(r.weather.Loss*float64(10*time.Second))
	}
	writers := map[*pedigree]*player{}
	for _, p := range r.players {
		if !p.active() || p.lostSince(now) {
			continue
		}
		steady := !p.lostSince(now-within) && now-p.enteredAt > within && !p.moving()
		for _, s := range p.herd {
			if s.entity.Mine() {
				if other := writers[s.pedigree]; other != nil {
					r.blame(s.pedigree, "members %d and %d both own it, and neither was lost", other.id, p.id)
				}
				writers[s.pedigree], s.mineAt = p, now
			}
			if id := s.entity.Owner(); steady && !s.killed() && now-s.handedAt > within && (id == 0 || now-r.player(id).upAt > within && !r.player(id).slow.excuses(now)) {
				r.blame(s.pedigree, "member %d has it as member %d's, who has been lost for over %v", p.id, id, within)
			}
		}
	}
	for _, p := range r.players {
		if p.held == nil || p.gone || p.lostSince(p.heldAt) || p.moving() {
			continue
		}
		if other := writers[p.held.pedigree]; other != nil && other != p {
			r.blame(p.held.pedigree, "member %d owns it while member %d holds it", other.id, p.id)
		}
	}
}

// obey runs a command.
func (p *player) obey(m warren.Message[prod]) {
	sender := p.players[m.Value.By]
	c := sender.prodded[m.Value.Number]
	i := slices.IndexFunc(p.herd, func(s *sighting) bool { return s.id == m.Entity && s.entity.Mine() })
	if m.Entity != c.to.id || i < 0 {
		p.blame(c.to, "member %d ran a command for entity %d, which is not its own or not this one", p.id, m.Entity)
	}
	s := p.herd[i]
	p.note(s.id, "runs command %d of member %d", c.number, sender.id)
	p.record(p.id, sender.id, c.number)
	shaken := p.shakenSince(c.to.life, c.at) || p.shakenSince(s.life, c.at)
	if c.runs++; c.runs > 1 && !shaken {
		p.blame(s.pedigree, "command %d of member %d ran twice", c.number, sender.id)
	}
	// An heir does not wait long for a command that may have gone with the lost owner.
	justLost := s.life.bereftAt > 0 && c.at < s.life.bereftAt+orderWithin+time.Second
	if last, ok := s.ran[sender]; ok && last > c.number && p.net.Now()-c.at < orderWithin && !shaken && !justLost && !sender.lostSince(c.at) && !p.anyStatic() {
		p.blame(s.pedigree, "command %d of member %d ran after command %d", c.number, sender.id, last)
	}
	if s.ran[sender] = c.number; p.chance(0.3) {
		p.write(s, false)
	}
}

func (r *run) anyStatic() bool {
	return r.settings.Mode == warren.Mesh && slices.ContainsFunc(r.players, func(p *player) bool { return p.static.excuses(r.net.Now()) })
}

// checkCommands demands that each command runs, unless its beast, its sender or an owner is gone first.
func (r *run) checkCommands(final bool) {
	now, static := r.net.Now(), r.anyStatic()
	r.commands = slices.DeleteFunc(r.commands, func(c *command) bool {
		l := c.to.life
		if c.runs > 0 || c.from.gone || l.over || c.to.killed() || r.shakenSince(l, c.at) {
			return true
		}
		if first := c.to.writes[0]; first.by.lostSince(first.at) && !slices.ContainsFunc(c.to.writes, func(w write) bool { return w.safe }) {
			return true // its spawn may have been undone
		}
		if c.dueAt == 0 || static || l.vacantAt == r.framedAt || c.from.lostSince(now) {
			c.dueAt = now + commandWithin
		}
		if now > c.dueAt || final && l.vacantAt != r.framedAt {
			r.blame(c.to, "command %d of member %d, sent at %.3fs, never ran", c.number, c.from.id, c.at.Seconds())
		}
		return false
	})
}

// checkHerds demands, of a healed network, that all in a zone agree on its beasts, and that each has the right owner.
func (r *run) checkHerds() {
	for _, p := range r.inReach() {
		if p.asking || p.moving() {
			r.broken(3, "member %d still waits for a Hold: %v, or to enter a zone: %v", p.id, p.asking, p.moving())
		}
	}
	for _, l := range r.lives {
		present := slices.DeleteFunc(r.inReach(), func(p *player) bool { return p.life != l })
		for _, b := range l.beasts {
			for _, p := range present {
				p.checkBeast(b, present)
			}
		}
	}
}

func (p *player) checkBeast(b *pedigree, present []*player) {
	e, alive := b.kind.Get(p.room, b.id)
	if _, ok := b.kind.Get(present[0].room, b.id); ok != alive {
		p.blame(b, "member %d has it: %v, and member %d: %v", p.id, alive, present[0].id, ok)
	}
	// One that was too new to have been stored goes with an owner who does not return to a restarted server.
	unstored := !alive && b.writes[0].by != nil && p.killedSoonAfter(b.writes[0].at)
	if !unstored && !b.mayBeUndone(b.head()) && (alive == b.writes[b.head()].fatal || alive && e.Value().Write != b.head()) {
		p.blame(b, "member %d has it: %v, but not as its last write, %d, left it", p.id, alive, b.head())
	}
	if !alive {
		return
	}
	i := slices.IndexFunc(present, func(q *player) bool { return q.id == e.Owner() })
	if i < 0 {
		p.blame(b, "it is an orphan: member %d has it as member %d's, who is not there", p.id, e.Owner())
	}
	owner := present[i]
	own, ok := b.kind.Get(owner.room, b.id)
	if !ok || !own.Mine() {
		p.blame(b, "it is an orphan: member %d has it as member %d's, who does not", p.id, owner.id)
	}
	v, want := e.Value(), own.Value()
	unseen := p.settings.FarEvery == warren.Never && !holds(p.view, want.Pos) && !holds(p.view, v.Pos)
	if v.Write != want.Write || v.Pos != want.Pos && !unseen || e.Mine() != (p == owner) {
		p.blame(b, "member %d has %+v, Mine: %v, where its owner, member %d, has %+v", p.id, v, e.Mine(), owner.id, want)
	}
	switch {
	case b.kind != nearest && owner.id != p.room.Master():
		p.blame(b, "member %d owns it, though the master is member %d", owner.id, p.room.Master())
	case b.kind == nearest && p.looked && (!owner.looked || p.distance(want.Pos) < owner.distance(want.Pos)-owner.margin()):
		p.blame(b, "at %v it is member %d's, viewing %v, and not member %d's, viewing %v", v.Pos, owner.id, owner.view, p.id, p.view)
	}
}

// distance is from the centre of the player's view.
func (p *player) distance(to warren.Vec2) float64 {
	return math.Hypot((p.view.Min.X+p.view.Max.X)/2-to.X, (p.view.Min.Y+p.view.Max.Y)/2-to.Y)
}

// margin is how much nearer another must be to take this player's beast: a fifth
// of its view, and an eighth for the coarseness with which views are told.
func (p *player) margin() float64 { return (p.view.Max.X - p.view.Min.X) * (1.0/5 + 1.0/8) }
