package simulation

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/lab/virtual"
)

// despawned stands in player.newest for a mob that has gone.
const despawned = -1

// watch adds the handlers that check each piece of news as it comes.
func (p *player) watch() {
	for _, kind := range kinds {
		kind.OnSpawn(p.room, p.checkSpawn)
		kind.OnChange(p.room, p.checkChange)
		kind.OnDespawn(p.room, p.checkDespawn)
	}
	letters.On(p.room, p.checkLetter)
	shouts.On(p.room, p.checkShout)
	p.room.OnMember(p.checkPresence)
	p.room.OnViolation(func(v warren.Violation) {
		p.broken(3, "member %d was told of a violation, though nobody cheats: %+v", p.id, v)
	})
	p.room.OnGap(func() {
		if p.gapAt = p.net.Now(); p.settings.Mode == warren.Mesh || p.outage == (disturbance{}) {
			p.broken(4, "member %d was told of a gap, though no queue was near full and no hub has restarted", p.id)
		}
	})
}

// checkValue checks that a mob's state is one that its owner wrote, whole, and no older than the last seen.
func (p *player) checkValue(e *warren.Entity[mob]) (mob, *truth) {
	v, m := e.Value(), p.mobs[e.ID()]
	p.suspect = e.ID()
	switch {
	case m == nil || m.owner != p && v.Zone != p.zone && !m.bequeathed || e.Owner() != m.owner.id:
		p.broken(1, "member %d has mob %d of member %d, who spawned no such thing in its zone", p.id, e.ID(), e.Owner())
	case v.Version < 0 || v.Version >= len(m.states) || v.Stride > m.now.Stride:
		p.broken(1, "member %d has %v for mob %d, which its owner never wrote", p.id, v, e.ID())
	case !sameState(v, m.states[v.Version]):
		p.broken(2, "member %d has a torn mob %d: %v, written as %v", p.id, e.ID(), v, m.states[v.Version])
	case m.bequeathed:
	case p.gapAt > 0 && m.owner.awayAt > p.outage.ended: // it did not come back to a restarted hub, so the stored copy counts
	case p.newest[e.ID()] == despawned:
		p.broken(2, "member %d has mob %d after its despawn", p.id, e.ID())
	case v.Version < p.newest[e.ID()] && (!p.roams || p.versions[e.ID()] > v.Version): // on its return, a mesh's server may be behind
		p.broken(2, "for member %d, mob %d went back from version %d to %d", p.id, e.ID(), p.newest[e.ID()], v.Version)
	}
	p.newest[e.ID()] = v.Version
	return v, m
}

func (p *player) checkAnnounced(e *warren.Entity[mob], want bool) {
	p.suspect = e.ID()
	if _, announced := p.versions[e.ID()]; announced != want {
		p.broken(2, "member %d: mob %d has had its OnSpawn: %v, want %v", p.id, e.ID(), announced, want)
	}
}

func (p *player) checkSpawn(e *warren.Entity[mob]) {
	p.note(e.ID(), "sights it as %v", e.Value())
	p.checkAnnounced(e, false)
	v, _ := p.checkValue(e)
	p.versions[e.ID()] = v.Version
	p.record(p.id, e.ID(), v.Version, v.Pos)
}

func (p *player) checkChange(e *warren.Entity[mob], old mob) {
	p.note(e.ID(), "sees it change to %v", e.Value())
	p.checkAnnounced(e, true)
	v, _ := p.checkValue(e)
	if last := p.versions[e.ID()]; old.Version != last || v.Version == last {
		p.broken(2, "member %d last saw mob %d at version %d, and is told it went from %d to %d", p.id, e.ID(), last, old.Version, v.Version)
	}
	p.versions[e.ID()] = v.Version
	p.record(p.id, e.ID(), v.Version, v.Pos)
}

func (p *player) checkDespawn(e *warren.Entity[mob]) {
	p.note(e.ID(), "loses sight of it as %v", e.Value())
	p.checkAnnounced(e, true)
	v, m := p.checkValue(e)
	delete(p.versions, e.ID())
	switch {
	case p.leaving() || m.bequeathed:
	case p.gapAt > 0 && m.owner.awayAt > p.outage.ended && p.killedSoonAfter(max(m.spawnedAt, m.movedAt)): // it was not stored here, and comes back with its owner
	case m.despawned && p.room.CatchingUp() && p.outage != (disturbance{}): // its last state went with the server
	case m.despawned && p.room.CatchingUp() && !p.room.Online(): // it had only the server's copy, and the owner no longer lists it
	case m.despawned && sameState(v, m.now):
		if !p.roams {
			p.newest[e.ID()] = despawned
		}
	default:
		p.doubt(m.owner, v.Stay, "member %d saw mob %d go as %v; its owner has %v, despawned: %v", p.id, e.ID(), v, m.now, m.despawned)
	}
	p.record(p.id, e.ID(), v.Version)
}

// A doubt is a breach of promise 2, unless the owner or the viewer has lost its
// seat or changed zone, which may take a while to show.
type doubt struct {
	viewer, owner *player
	stays         [2]int // theirs at the time
	about         warren.EntityID
	what          string
}

func (p *player) doubt(owner *player, ownerStay int, format string, args ...any) {
	p.doubts = append(p.doubts, doubt{p, owner, [2]int{p.stay, ownerStay}, p.suspect, fmt.Sprintf("at %v, ", p.net.Now()) + fmt.Sprintf(format, args...)})
}

func (r *run) checkDoubts(final bool) {
	r.doubts = slices.DeleteFunc(r.doubts, func(d doubt) bool {
		if d.viewer.gone || d.owner.gone || !d.viewer.knows(d.owner) || d.stays != [2]int{d.viewer.stay, d.owner.stay} {
			return true
		}
		moving := d.viewer.moving() || d.owner.moving()
		if final || !moving && !d.owner.absence.excuses(r.net.Now()) {
			r.suspect = d.about
			r.broken(2, "%s", d.what)
		}
		return false
	})
}

// checkScene looks at every mob, as a game does when it draws.
func (p *player) checkScene() {
	for _, kind := range kinds {
		for e := range kind.All(p.room) {
			if e.Mine() || !p.updated {
				continue // its handlers run in the next Update
			}
			p.checkAnnounced(e, true)
			if v, _ := p.checkValue(e); v.Version != p.versions[e.ID()] {
				p.broken(2, "for member %d, mob %d changed with no OnChange", p.id, e.ID())
			}
			if drawn := e.Smooth().Pos; !holds(wholeWorld, drawn) {
				p.broken(1, "member %d draws mob %d at %v, outside its range", p.id, e.ID(), drawn)
			}
		}
	}
}

// checkNote checks that an event is one that was sent, and to this member.
func (p *player) checkNote(m warren.Message[note], sent []posting) {
	n := m.Value.Number
	if p.players[m.Value.By].id != m.From || n < 0 || n >= len(sent) || sent[n].note != m.Value || !sent[n].allowed(p) {
		p.broken(4, "member %d got a note %d from member %d that was not sent so, or not to it", p.id, n, m.From)
	}
	p.record(p.id, m.From, n)
}

func (p *player) checkLetter(m warren.Message[note]) {
	sender, n := p.players[m.Value.By], m.Value.Number
	p.checkNote(m, sender.letters)
	if n < p.nextFrom[sender] {
		p.broken(4, "member %d got letter %d from member %d after letter %d", p.id, n, m.From, p.nextFrom[sender]-1)
	}
	p.checkNoneMissed(sender, n)
	p.nextFrom[sender] = n + 1

	if about := p.mobs[m.Value.About]; about != nil && !about.despawned && sender.zone == p.zone && !sender.roams && !p.roams {
		if _, ok := about.kind.Get(p.room, m.Value.About); !ok {
			p.doubt(sender, sender.stay, "letter %d from member %d reached member %d before mob %d", n, m.From, p.id, m.Value.About)
		}
	}
}

func (p *player) checkNoneMissed(sender *player, before int) {
	// A sender who is gone, or calls no Update, is not told of its gap.
	untold := sender.gone || sender.machine.Loading && sender.gapAt < p.outage.ended
	for _, post := range sender.letters[p.nextFrom[sender]:before] {
		// A hub that restarts loses what it had, and what was on its way to it.
		if slices.Contains(post.owed, p) && post.at > max(p.gapAt, sender.gapAt) && (p.gapAt == 0 || post.at > p.outage.ended && !untold) {
			p.broken(4, "member %d never got letter %d from member %d", p.id, post.Number, sender.id)
		}
	}
}

func (p *player) checkShout(m warren.Message[note]) {
	p.checkNote(m, p.players[m.Value.By].shouted)
	key := [2]int{m.Value.By, m.Value.Number}
	if p.shouts[key] {
		p.broken(4, "member %d got shout %d from member %d twice", p.id, m.Value.Number, m.From)
	}
	p.shouts[key] = true
}

// checkPresence checks that only a fault, never a burst, puts a member out of reach.
func (p *player) checkPresence(m warren.Member, presence warren.Presence) {
	p.record(p.id, m.ID, presence)
	p.updated = true
	now, other := p.net.Now(), p.player(m.ID)
	late := p.trouble.excuses(now) || p.room.CatchingUp() // this may be old news
	if presence == warren.Away && !late && !other.trouble.excuses(now) && (other.ticketAt == 0 || now-other.ticketAt > recovery) && !p.outage.excuses(now) {
		p.broken(8, "member %d saw member %d go Away, though nothing was wrong with it", p.id, m.ID)
	}
}

// checkStillSeated notices a room that has ended, which only a long absence may cause.
func (p *player) checkStillSeated() {
	err := p.machine.Err()
	if p.gone || err == nil {
		return
	}
	now := p.net.Now()
	toldLate := p.absence.ended > 0 && p.outage.excuses(now)
	if !errors.Is(err, warren.ErrClosed) || !p.absence.excuses(now) && !toldLate {
		p.broken(8, "member %d was disconnected: %v", p.id, err)
	}
	p.log("member %d has lost its seat: %v", p.id, err)
	p.gone = true
	p.trouble.open++
}

// knowsHolder reports whether the player knows of another, and not of an earlier holder of its seat.
func (p *player) knowsHolder(other *player) bool {
	m := p.machine.Client().Member(wire.MemberID(other.id))
	return m != nil && m.Block == other.machine.Client().Self.Block
}

func (p *player) knows(other *player) bool {
	return slices.ContainsFunc(p.room.Members(), func(m warren.Member) bool { return m.ID == other.id })
}

// inReach lists the players who have the server.
func (r *run) inReach() []*player {
	return slices.DeleteFunc(slices.Clone(r.players), func(p *player) bool { return !p.active() || p.cut > 0 || r.outage.open > 0 })
}

// checkConvergence lets the network settle, and then demands that each member has all that was done by those whom it reaches.
func (r *run) checkConvergence() {
	r.log("play stops")
	r.net.Settle()
	r.log("the network has settled")
	for _, p := range r.players {
		if !p.active() {
			continue
		}
		present := slices.DeleteFunc(slices.Clone(r.players), func(q *player) bool {
			return q != p && (!q.active() || !p.machine.Reaches(q.machine))
		})
		p.checkScene()
		for _, other := range present {
			if p.inStep(other) && p.hasDeedsOf(other) {
				p.checkNoneMissed(other, len(other.letters))
			}
			for _, m := range other.owned {
				if other.zone == p.zone && !p.moving() && !other.moving() && p.inStep(other) {
					p.checkCurrent(m)
				}
			}
		}
		for _, id := range slices.Sorted(maps.Keys(p.versions)) {
			m := r.mobs[id]
			left := m.despawned || m.owner.zone != p.zone
			if left && slices.Contains(present, m.owner) && p.inStep(m.owner) || !p.knows(m.owner) {
				r.suspect = id
				r.broken(1, "member %d still has mob %d of member %d", p.id, id, m.owner.id)
			}
		}
	}
}

func (p *player) checkCurrent(m *truth) {
	p.suspect = m.entity.ID()
	e, ok := m.kind.Get(p.room, m.entity.ID())
	if !ok {
		p.broken(1, "member %d lacks mob %d of member %d", p.id, m.entity.ID(), m.owner.id)
	}
	v := e.Value()
	unseen := p.settings.FarEvery == warren.Never && m.kind == kinds[0] && !holds(p.view, m.now.Pos) && !holds(p.view, v.Pos)
	if !sameState(v, m.now) || !unseen && (v != m.now || e.Smooth() != m.now) {
		p.broken(1, "member %d, viewing %v, has %v and draws %v for mob %d, where member %d has %v",
			p.id, p.view, v, e.Smooth().Pos, e.ID(), m.owner.id, m.now)
	}
}

// checkRosters demands that everyone who remains is present for everyone else.
func (r *run) checkRosters() {
	for _, p := range r.inReach() {
		for _, other := range r.inReach() {
			if !slices.ContainsFunc(p.room.Members(), func(m warren.Member) bool { return m.ID == other.id && !m.Away }) {
				r.broken(8, "member %d has member %d as away or gone: %+v", p.id, other.id, p.room.Members())
			}
		}
	}
}

// checkRest demands that mobs at rest cost nothing: what is still sent is too small to be about one.
func (r *run) checkRest() {
	const keepalive = 64 // bytes of datagram, sealed and relayed, with a ragged ack
	r.net.Run(3 * time.Second)
	var sent, packets int
	tap := func(datagram []byte) {
		if len(datagram) < 1000 { // a probe of the path
			sent, packets = sent+len(datagram), packets+1
		}
	}
	for _, p := range r.inReach() {
		if slices.ContainsFunc(p.room.Members(), func(m warren.Member) bool { return m.Away }) {
			return // what is owed to it is still being sent
		}
		p.machine.Up.Tap, p.machine.Down.Tap = tap, tap
	}
	for p, other := range r.pairs() {
		if p.machine.Connected(other.machine) {
			p.machine.To(other.machine).Tap = func(datagram []byte) { tap(datagram[virtual.ChannelOverhead:]) }
		} else if r.settings.Mode == warren.Mesh && !p.relayOnly && !other.relayOnly {
			p.machine.Up.Tap, p.machine.Down.Tap = nil, nil // the pair goes on making offers
		}
	}
	r.net.Run(2 * time.Second)
	if sent > keepalive*packets {
		r.broken(1, "a room at rest sent %d bytes in %d datagrams", sent, packets)
	}
}

// checkDrops demands that no correct member's packet was taken for a bad one.
func (r *run) checkDrops() {
	check := func(who string, dropped map[string]uint64) {
		if dropped["forbidden"]+dropped["unreadable"] > 0 || dropped["malformed"] > 0 && !r.hostile {
			r.broken(8, "%s dropped %v", who, dropped)
		}
	}
	check("the server", r.net.Server().Dropped())
	for _, p := range r.inReach() {
		check(fmt.Sprint("member ", p.id), p.room.Stats().Dropped)
	}
}

func sameState(a, b mob) bool {
	return a.Version == b.Version && a.Seal == b.Seal && a.Load == b.Load && a.Zone == b.Zone
}

func holds(r warren.Rect, p warren.Vec2) bool {
	return p.X >= r.Min.X && p.X <= r.Max.X && p.Y >= r.Min.Y && p.Y <= r.Max.Y
}

func (m mob) String() string {
	return fmt.Sprintf("{in zone %d at %v, stride %d, version %d, seal %x, load %.8q of %d}", m.Zone, m.Pos, m.Stride, m.Version, m.Seal, m.Load, len(m.Load))
}
