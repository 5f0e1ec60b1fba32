package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren"
)

// A mob stays with its spawner's seat. Its state says which write it came from, so that a torn or stale one shows.
type mob struct {
	Pos    warren.Vec2 `warren:"position,min=0,max=256,step=1/16"`
	Stride int         `warren:"motion"` // counts the writes of motion
	Write  int
	Seal   uint32          // changes with every Write
	Load   string          // changes with some
	Zone   warren.ZoneID   // its owner's
	Friend warren.EntityID // its owner's newest mob
}

type mobHistory struct {
	history
	kind    *warren.Kind[mob]
	states  map[int]mob // by write
	strides []footprint
	rides   map[int]*ride // by the writes that were made during them
}

// A puppet is a mob as its owner has it.
type puppet struct {
	*mobHistory
	entity  *warren.Entity[mob]
	now     mob
	heading warren.Vec2
	follows bool
	leg     *leg // nil from when it follows, or is inherited, until it next moves
	ride    *ride
}

// A puppeteer is the part of a player that deals in mobs.
type puppeteer struct {
	puppets []*puppet
	shown   map[warren.EntityID]int // the write of each mob that has been announced

	swarmedAt time.Duration
	swamped   spells
}

// playMobs is one frame of play with mobs.
func (p *player) playMobs() {
	if p.every(time.Second) && len(p.puppets) < p.game.mobsEach {
		p.spawn()
	}
	if p.every(2*time.Second) && len(p.puppets) > 0 {
		p.despawn()
	}
	for _, m := range p.puppets {
		if p.steer(m); m.owner() == p {
			m.aliveAt = p.now()
		}
	}
	if p.every(4*time.Second) && len(p.puppets) > 0 {
		p.flurry()
	}
	if p.every(3 * time.Minute) {
		p.swarm()
	}
}

// flurry changes several entities in one step, some of them twice, with spawns, events and commands in between.
func (p *player) flurry() {
	for range 2 + p.dice.IntN(5) {
		switch p.dice.IntN(10) {
		case 0:
			p.postLetter(0)
		case 1:
			p.post(p.game.cues, &p.cues, 0)
		case 2:
			if len(p.puppets) < p.game.mobsEach {
				p.spawn()
			}
		case 3, 4:
			p.meddle()
		default:
			p.rewrite(oneOf(p.run, p.puppets...))
		}
	}
}

// swarmTakes is how long a swarm's spawns, and then its despawns, may hold up their sender's later changes on a link that has been idle.
const swarmTakes = 6 * time.Second

func (p *player) swarm() {
	p.swarmedAt = p.now()
	p.log("member %d spawns 200 mobs and despawns as many", p.id)
	for range 200 {
		p.spawn()
	}
	p.postLetter(0)
	p.faults = append(p.faults, fault{p.now() + p.upTo(2*time.Second), func() {
		for i := 0; i < 200 && p.running() && len(p.puppets) > 0; i++ {
			p.despawn()
		}
	}})
}

func (p *player) spawn() {
	kind, v := oneOf(p.run, p.game.scoped, p.game.scoped, p.game.scoped, p.game.unscoped, p.game.unguessed), mob{Pos: p.somewhere(), Seal: p.dice.Uint32(), Zone: p.zone}
	if p.chance(0.03) {
		v.Load = p.text(p.dice.IntN(4000))
	}
	e, err := kind.Spawn(p.room, v)
	if p.accepted("Spawn", err); err != nil {
		return
	}
	if p.mobs[e.ID()] != nil {
		p.broken(2, "ID %d is used twice", e.ID())
	}
	m := &mobHistory{history: history{run: p.run, id: e.ID()}, kind: kind, states: map[int]mob{0: v}, rides: map[int]*ride{}}
	first := &leg{by: p, points: []warren.Vec2{v.Pos}}
	m.strides = []footprint{{leg: first, moment: p.room.Now()}}
	m.passTo(p, m.add(p, write{parent: -1}))
	p.mobs[m.id], p.puppets = m, append(p.puppets, &puppet{mobHistory: m, entity: e, now: v, leg: first})
}

func (p *player) despawn() {
	i := p.dice.IntN(len(p.puppets))
	m := p.puppets[i]
	if p.chance(0.5) {
		p.rewrite(m)
	}
	p.accepted("Despawn", m.entity.Despawn())
	m.add(p, write{parent: m.now.Write, despawn: true})
	p.puppets = slices.Delete(p.puppets, i, i+1)
}

func (p *player) steer(m *puppet) {
	p.playFollowing(m.entity, p.anyEntity)
	if m.noteFollowing(); m.follows {
		p.walk(m)
	}
	if p.every(2 * time.Second) {
		m.heading = warren.Vec2{}
		if p.chance(0.6) {
			m.heading = warren.Vec2{X: float64(p.dice.IntN(9)-4) / 16, Y: float64(p.dice.IntN(9)-4) / 16}
		}
	}
	switch {
	case p.every(2 * time.Second):
		p.rewrite(m)
	case m.follows:
	case p.every(20 * time.Second):
		p.teleport(m)
	case m.heading != warren.Vec2{}:
		p.moveTo(m, step(m.now.Pos, m.heading))
		p.accepted("Set", m.entity.Set(m.now))
	}
}

// noteLandings keeps up, while play has stopped, with the mobs whose leaders have gone.
func (r *run) noteLandings() {
	for _, p := range r.players {
		for i := 0; i < len(p.puppets) && !r.playing && p.running(); i++ {
			p.puppets[i].noteFollowing()
		}
	}
}

// noteFollowing takes up a mob's position where it has stopped following.
func (m *puppet) noteFollowing() {
	follows := isFollowing(m.entity)
	if m.follows && !follows {
		m.now.Pos = m.entity.Value().Pos
	}
	if m.follows = follows; follows && m.leg != nil {
		m.leg.endsInRide, m.leg.rideAt, m.leg = true, m.leg.by.room.Now(), nil
	}
	m.noteRide()
}

// teleport sends a mob near or far, most often with a change of state, and has those in its zone watch.
func (p *player) teleport(m *puppet) {
	to := p.somewhere()
	if p.chance(0.5) {
		to = step(m.now.Pos, warren.Vec2{X: oneOf(p.run, -12.0, 12), Y: oneOf(p.run, -12.0, 12)})
	}
	restates := p.chance(0.7)
	if restates {
		p.restate(m)
	}
	m.leg = &leg{by: p, teleports: m.legOf(m.now).teleports + 1, write: m.now.Write}
	if p.moveTo(m, to); restates {
		m.states[m.now.Write] = m.now
	}
	p.note(m.id, "teleports it: %v", m.now)
	p.accepted("Teleport", m.entity.Teleport(m.now))
	if p.chance(0.2) {
		p.post(p.game.cues, &p.cues, 0)
	}
	for _, q := range p.players {
		q.study(m.mobHistory)
	}
}

func (p *player) rewrite(m *puppet) {
	p.restate(m)
	p.accepted("Set", m.entity.Set(m.now))
}

// restate makes up a mob's next state. Seal and Load often return to an earlier
// value, which a delta against the wrong baseline would miss.
func (p *player) restate(m *puppet) {
	m.now.Friend = p.puppets[len(p.puppets)-1].id
	m.now.Write = m.add(p, write{parent: m.now.Write})
	m.now.Seal = oneOf(p.run, 0, 1, p.dice.Uint32())
	if p.chance(0.2) {
		m.now.Load = p.text(oneOf(p.run, 0, 0, 0, 5, 5, 50, 50, 500, 3000))
	}
	if m.states[m.now.Write] = m.now; m.ride != nil {
		m.rides[m.now.Write] = m.ride
	}
}

// bringMobs runs in OnEnter. The first time, it takes up the mobs of the seat's earlier holders.
func (p *player) bringMobs() {
	if p.shown == nil {
		p.shown = map[warren.EntityID]int{}
		p.inheritMobs()
	}
	for _, m := range p.puppets {
		m.noteFollowing()
		m.now.Zone = p.zone
		p.rewrite(m)
	}
}

// inheritMobs demands that a kept seat has its mobs, short of what its earlier holders did last.
func (p *player) inheritMobs() {
	for _, id := range sortedIDs(p.mobs) {
		m := p.mobs[id]
		if m.owner().seat != p.seat {
			continue
		}
		e, ok := m.kind.Get(p.room, m.id)
		if !m.writes[max(m.firm(), 0)].despawn {
			mayBeGone := m.firm() < 0 || m.despawned()
			if p.judges(inheritance, ownerLost.when(mayBeGone)) && !ok {
				m.blame(inheritance, "member %d has not got it back", p.id)
			}
		}
		if !ok {
			continue
		}
		v := e.Value()
		if m.checkKept(inheritance, p, v.Write); !e.Mine() {
			m.blame(inheritance, "member %d has it back, but not as its own", p.id)
		}
		m.passTo(p, v.Write)
		p.puppets = append(p.puppets, &puppet{mobHistory: m, entity: e, now: v, follows: true})
	}
}

func sameState(a, b mob) bool {
	return a.Write == b.Write && a.Seal == b.Seal && a.Load == b.Load && a.Zone == b.Zone && a.Friend == b.Friend
}

func (m mob) String() string {
	return fmt.Sprintf("{in zone %d at %v, stride %d, write %d, seal %x, load %.8q of %d}", m.Zone, m.Pos, m.Stride, m.Write, m.Seal, m.Load, len(m.Load))
}
