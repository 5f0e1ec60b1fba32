package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/lab/virtual"
)

// checkHealed demands all that is promised of a network whose faults have ended.
func (r *run) checkHealed() {
	r.checkConvergence()
	r.placeLate()
	r.checkHerds()
	if r.settings.FarEvery == warren.Never {
		for _, p := range r.inReach() {
			if !p.serves {
				p.look(wholeWorld)
			}
		}
		r.checkConvergence()
	}
	r.join(r.newPlayer(false), "") // a latecomer shows what the server holds
	r.checkConvergence()
	r.checkHerds()
	if r.checkAllErrands(); r.game.hasSecrets() {
		r.checkCarts()
	}
	r.checkObjects()
	r.checkAllCommands()
	r.checkAllLetters()
	r.checkRosters()
	r.checkPaths()
	if r.checkMatches(); r.turns == nil {
		r.checkRest()
	}
	if r.checkDrops(); r.trusted {
		r.checkGold()
	}
}

// placeLate places a beast that nobody changes, while no view moves. Now and then a master has just come back.
func (r *run) placeLate() {
	if present := r.inReach(); len(present) > 0 && !r.trusted && r.chance(0.3) {
		r.rejoin(r.player(oneOf(r, present...).room.Master())).lookAround()
		r.net.Settle()
	}
	for _, l := range r.lives {
		l.placed = len(r.game.placements)
	}
	for _, p := range r.inReach() {
		p.placeBeasts()
	}
	r.net.Run(time.Second)
	r.net.Settle()
}

// checkConvergence lets the network settle, and then demands that each member has all that was done by those whom it reaches.
func (r *run) checkConvergence() {
	r.log("play stops")
	r.net.Settle()
	r.log("the network has settled")
	running := r.where((*player).running)
	for _, p := range running {
		p.checkScene()
		for _, other := range running {
			if other != p && !p.reaches(other) {
				continue
			}
			inStep := p.knowsWhere(other) && other.knowsWhere(p) && !p.moves.on() && !other.moves.on() && p.hasHeard(other.decreedIn)
			if r.judges(convergence, newsWaits.when(!inStep && p.cut+other.cut+r.outages > 0)) {
				p.checkAllCame(other)
				p.checkMobsOf(other)
				p.checkShadesOf(other)
			}
		}
		for _, id := range sortedIDs(p.shown) {
			if m := r.mobs[id]; p.known(m.owner().id) == nil && (p.mesh() || p.cut+r.outages == 0) {
				m.blame(convergence, "member %d still has it, though member %d has left", p.id, m.owner().id)
			}
		}
	}
}

// checkMobsOf demands that the player has just those mobs that another has in its zone, and as they are.
func (p *player) checkMobsOf(other *player) {
	want := map[warren.EntityID]bool{}
	for _, m := range other.puppets {
		if want[m.id] = other.zone == p.zone; want[m.id] {
			p.checkCurrent(m)
		}
	}
	for _, id := range sortedIDs(p.shown) {
		if m := p.mobs[id]; m.owner().id == other.id && !want[id] {
			m.blame(convergence, "member %d still has it, and member %d does not", p.id, other.id)
		}
	}
}

func (p *player) checkCurrent(m *puppet) {
	e, ok := m.kind.Get(p.room, m.id)
	if !ok {
		m.blame(convergence, "member %d lacks it", p.id)
		return
	}
	m.noteFollowing()
	v, drawn := e.Value(), e.Smooth()
	unsent := p.checkFollower(&m.history, e, m.entity, v.Pos) || m.kind == p.game.scoped && !p.sees(m.now.Pos, v.Pos)
	arrived := v.Stride == m.now.Stride && drawn.Stride == m.now.Stride && near(v.Pos, m.now.Pos) && near(drawn.Pos, m.now.Pos)
	if !sameState(v, m.now) || !unsent && !arrived {
		m.blame(convergence, "member %d, viewing %v, has %v and draws %v, where member %d has %v", p.id, p.view, v, drawn.Pos, m.owner().id, m.now)
	}
}

func sortedIDs[T any](of map[warren.EntityID]T) []warren.EntityID {
	return slices.Sorted(maps.Keys(of))
}

// checkRosters demands that everyone who remains is present for everyone else.
func (r *run) checkRosters() {
	for _, p := range r.inReach() {
		for _, other := range r.inReach() {
			if other.serves == slices.ContainsFunc(p.room.Members(), func(m warren.Member) bool { return m.ID == other.id && !m.Away }) {
				r.broken(8, "member %d has member %d as away or gone: %+v", p.id, other.id, p.room.Members())
			}
		}
	}
}

// checkRest demands that mobs at rest cost nothing: what is still sent is too small to be about one.
func (r *run) checkRest() {
	const keepalive = 64 // bytes of datagram, sealed and relayed, with a ragged ack
	if away := r.where(func(p *player) bool { return p.entry != nil && p.entry.Away }); !r.judges(atRest, someoneAway.when(r.mesh() && len(away) > 0)) {
		return
	}
	var sent, packets int
	tap := func(datagram []byte) {
		if len(datagram) < 1000 { // a probe of the path
			sent, packets = sent+len(datagram), packets+1
		}
	}
	for _, p := range r.inReach() {
		p.machine.Up.Tap, p.machine.Down.Tap = tap, tap
	}
	for p, other := range r.pairs() {
		if p.machine.Connected(other.machine) {
			p.machine.To(other.machine).Tap = func(datagram []byte) { tap(datagram[virtual.ChannelOverhead:]) }
		} else if r.mesh() && !p.relayOnly && !other.relayOnly {
			p.machine.Up.Tap, p.machine.Down.Tap = nil, nil // the pair goes on making offers
		}
	}
	// A seat that runs out is news, and its mobs' ends with it.
	for epoch := wire.Epoch(0); epoch != r.ledger.Epoch(); {
		epoch = r.ledger.Epoch()
		r.net.Run(3 * time.Second)
		sent, packets = 0, 0
		r.net.Run(2 * time.Second)
	}
	if sent > keepalive*packets {
		r.failed(atRest, "a room at rest sent %d bytes in %d datagrams", sent, packets)
	}
}

// checkDrops demands that no correct member's packet was taken for a bad one.
func (r *run) checkDrops() {
	check := func(who string, drops map[string]uint64, forbidden int, garbled bool) {
		if drops["forbidden"] > uint64(forbidden) || drops["unreadable"] > 0 || drops["malformed"] > 0 && !r.hostile && !garbled {
			r.broken(8, "%s dropped %v", who, drops)
		}
	}
	if r.cheat == nil {
		check("the server", r.net.Server().Dropped(), r.uncrowned, false) // by masters who had yet to hear that they were replaced
	}
	for _, p := range r.inReach() {
		driven := false // by the cheat, whose inputs a hub passes on unread
		for _, h := range r.carts {
			driven = driven || h.cheated && slices.Contains(h.owners, p)
		}
		check(fmt.Sprint("member ", p.id), p.room.Stats().Dropped, 0, driven)
	}
}
