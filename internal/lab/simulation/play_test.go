package simulation

import (
	"errors"
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// A mob's state says which write it came from, so that a torn or stale one shows.
type mob struct {
	Pos     warren.Vec2   `warren:"position,min=0,max=256,step=1/16"`
	Stride  int           `warren:"motion"` // counts the writes of motion
	Version int           // counts the writes of state
	Seal    uint32        // changes with every Version
	Load    string        // changes with some
	Zone    warren.ZoneID // its owner's
	Stay    int           // counts its owner's zones
}

// A note is an event that says which of its sender's it is.
type note struct {
	By     int // its sender's place among the players, since a ticket gives two the same ID
	Number int
	About  warren.EntityID // one of the sender's mobs, or zero
	Load   string
}

var (
	game  = warren.NewGame("simulation")
	kinds = []*warren.Kind[mob]{
		warren.DefineKind[mob](game, "scoped", warren.KindOptions{}),
		warren.DefineKind[mob](game, "unscoped", warren.KindOptions{Unscoped: true}),
	}
	letters = warren.DefineEvent[note](game, "letter", warren.EventOptions{})
	shouts  = warren.DefineEvent[note](game, "shout", warren.EventOptions{Unreliable: true})

	wholeWorld = warren.Rect{Max: warren.Vec2{X: 256, Y: 256}}
)

// A truth is what a mob's owner has done with it.
type truth struct {
	owner     *player
	kind      *warren.Kind[mob]
	entity    *warren.Entity[mob]
	now       mob
	states    []mob // by Version
	heading   warren.Vec2
	despawned bool
	spawnedAt time.Duration
	movedAt   time.Duration // when it last came into a zone with its owner
	// bequeathed is set once its owner's ticket has been used. It may then go back, like any lost owner's.
	bequeathed bool
}

// A posting is a note as it was sent.
type posting struct {
	note
	owed    []*player // its receivers, as far as the sender knew
	allowed func(*player) bool
	at      time.Duration
}

// A player is a member, what it has done, and what it has been told.
type player struct {
	*run
	machine *virtual.Member
	room    *warren.Room
	id      warren.MemberID
	index   int // among the players
	zone    warren.ZoneID
	view    warren.Rect
	looked  bool // it has set a view
	roams   bool // it changes zone, and joins parties
	stay    int  // counts its OnEnters
	keeper
	clerk
	general

	updated               bool
	ousted, inherits      bool          // its ticket has been used; it has yet to despawn what it got by ticket
	awayAt                time.Duration // when the ledger last had it as Away
	ticketAt, gapAt       time.Duration
	gone                  bool // it left, crashed or lost its seat
	cut, isolated, frozen int
	idling                disturbance      // without Update
	relayOnly, walled     bool             // it wants no direct path, or can have none
	slow                  disturbance      // on its way to the server, which delays the news that it is idle
	static                disturbance      // on its direct paths
	bonds                 map[*player]bool // those to whom it has a direct path that nothing has disturbed
	trouble, absence      disturbance      // excuses for being Away, and for losing the seat

	owned            []*truth
	letters, shouted []posting

	versions map[warren.EntityID]int // of each mob announced
	newest   map[warren.EntityID]int // of each mob ever seen, or despawned
	nextFrom map[*player]int         // the first letter from each sender that may still come
	shouts   map[[2]int]bool
}

func (r *run) join(ticket string) *player {
	p := &player{
		run: r, index: len(r.players), machine: r.net.NewMember(), zone: warren.ZoneID(r.dice.IntN(r.zones)), view: wholeWorld,
		versions: map[warren.EntityID]int{}, nextFrom: map[*player]int{}, shouts: map[[2]int]bool{},
		relayOnly: r.chance(0.15), bonds: map[*player]bool{},
		roams: r.roaming && r.chance(0.7), newest: map[warren.EntityID]int{},
	}
	if r.chance(0.1) {
		r.log("the next member's NAT allows no direct path")
		p.machine.CutPeers()
		p.walled = true
	}
	room, err := p.machine.Join(game, warren.JoinOptions{Room: "simulation", Settings: r.settings, Zone: p.zone, RelayOnly: p.relayOnly, Ticket: ticket})
	if err != nil {
		r.broken(8, "a member could not join: %v", err)
	}
	p.room, p.id, p.zone = room, room.Me(), room.Zone()
	r.players = append(r.players, p)
	r.log("member %d has joined zone %d, RelayOnly: %v", p.id, p.zone, p.relayOnly)
	p.watch()
	p.watchZone()
	p.watchBeasts()
	p.watchObjects()
	return p
}

// player returns the last to have had an ID.
func (r *run) player(id warren.MemberID) *player {
	for _, p := range slices.Backward(r.players) {
		if p.id == id {
			return p
		}
	}
	r.broken(8, "member %d never joined", id)
	return nil
}

func (p *player) active() bool { return p.stay > 0 && !p.gone && p.frozen == 0 && !p.machine.Loading }

// act is one frame of play.
func (p *player) act() {
	if p.inherits && p.every(3*time.Second) {
		p.clearInheritance()
	}
	if p.every(time.Second) && len(p.owned) < 12 {
		p.spawn()
	}
	if p.every(2*time.Second) && len(p.owned) > 0 {
		p.despawn(p.dice.IntN(len(p.owned)))
	}
	for _, m := range p.owned {
		p.steer(m)
	}
	if p.every(time.Second / 4) {
		p.post(letters, &p.letters, oneOf(p.run, 0, 0, 10, 10, 100, 1500))
	}
	if p.every(time.Second / 2) {
		p.post(shouts, &p.shouted, p.dice.IntN(900))
	}
	if p.every(3 * time.Second) {
		corner := p.somewhere()
		p.look(warren.Rect{Min: corner, Max: warren.Vec2{X: corner.X + 100, Y: corner.Y + 60}})
	}
	if p.every(time.Minute) {
		p.burst()
	}
}

func (p *player) burst() {
	switch p.dice.IntN(3) {
	case 0:
		p.log("member %d sends 1,000 letters", p.id)
		for range 1000 {
			p.post(letters, &p.letters, 0)
		}
	case 1:
		p.log("member %d sends a long letter", p.id)
		p.post(letters, &p.letters, p.dice.IntN(100_000))
	default:
		p.log("member %d spawns 200 mobs and despawns as many", p.id)
		for range 200 {
			p.spawn()
		}
		p.post(letters, &p.letters, 0)
		p.faults = append(p.faults, fault{p.net.Now() + p.upTo(2*time.Second), func() {
			for i := 0; i < 200 && p.active() && len(p.owned) > 0; i++ {
				p.despawn(p.dice.IntN(len(p.owned)))
			}
		}})
	}
}

func (p *player) look(view warren.Rect) {
	p.view, p.looked = view, true
	p.room.SetView(view)
}

func (p *player) spawn() {
	m := &truth{owner: p, spawnedAt: p.net.Now(), kind: oneOf(p.run, kinds[0], kinds[0], kinds[1]), now: mob{Pos: p.somewhere(), Seal: p.dice.Uint32(), Zone: p.zone, Stay: p.stay}}
	if p.chance(0.03) {
		m.now.Load = p.text(p.dice.IntN(4000))
	}
	var err error
	m.entity, err = m.kind.Spawn(p.room, m.now)
	p.accepted("Spawn", err)
	if p.mobs[m.entity.ID()] != nil {
		p.broken(2, "ID %d is used twice", m.entity.ID())
	}
	m.states = []mob{m.now}
	p.mobs[m.entity.ID()], p.owned = m, append(p.owned, m)
}

func (p *player) despawn(i int) {
	m := p.owned[i]
	if p.chance(0.5) {
		p.rewrite(m)
	}
	p.accepted("Despawn", m.entity.Despawn())
	m.despawned, p.owned = true, slices.Delete(p.owned, i, i+1)
}

// steer keeps a mob on multiples of its step, so that copies can be compared exactly.
func (p *player) steer(m *truth) {
	if p.every(2 * time.Second) {
		m.heading = warren.Vec2{}
		if p.chance(0.6) {
			m.heading = warren.Vec2{X: float64(p.dice.IntN(9)-4) / 16, Y: float64(p.dice.IntN(9)-4) / 16}
		}
	}
	switch {
	case p.every(2 * time.Second):
		p.rewrite(m)
	case p.every(20 * time.Second):
		m.now.Pos = p.somewhere()
		m.now.Stride++
		p.accepted("Teleport", m.entity.Teleport(m.now))
	case m.heading != warren.Vec2{}:
		m.now.Pos = warren.Vec2{X: max(0, min(m.now.Pos.X+m.heading.X, 256)), Y: max(0, min(m.now.Pos.Y+m.heading.Y, 256))}
		m.now.Stride++
		p.accepted("Set", m.entity.Set(m.now))
	}
}

// rewrite changes a mob's state. Seal and Load often return to an earlier
// value, which a delta against the wrong baseline would miss.
func (p *player) rewrite(m *truth) {
	m.now.Version++
	m.now.Seal = oneOf(p.run, 0, 1, p.dice.Uint32())
	if p.chance(0.2) {
		m.now.Load = p.text(oneOf(p.run, 0, 0, 0, 5, 5, 50, 50, 500, 3000))
	}
	m.states = append(m.states, m.now)
	p.accepted("Set", m.entity.Set(m.now))
}

func (p *player) post(event *warren.Event[note], sent *[]posting, size int) {
	post := posting{at: p.net.Now(), note: note{By: p.index, Number: len(*sent), Load: p.text(size)}}
	if len(p.owned) > 0 {
		post.About = p.owned[len(p.owned)-1].entity.ID()
	}
	members := p.room.Members()
	named := []warren.MemberID{oneOf(p.run, members...).ID, oneOf(p.run, members...).ID}
	var to warren.Target
	certain := func(*player) bool { return true }
	switch p.dice.IntN(4) {
	case 0:
		to, post.allowed = warren.ToAll(), func(*player) bool { return true }
	case 1:
		to, post.allowed = warren.ToOthers(), func(q *player) bool { return q != p }
	case 2:
		zone := p.zone
		to, post.allowed = warren.ToZone(), func(q *player) bool { return q.zone == zone || q.hasBeenIn(zone) }
		certain = func(q *player) bool { return q == p || !p.roams && !q.roams && q.zone == zone } // it may cross with a move
	default:
		to, post.allowed = warren.To(named...), func(q *player) bool { return slices.Contains(named, q.id) }
	}
	for _, m := range members {
		if q := p.player(m.ID); post.allowed(q) && certain(q) && p.knowsHolder(q) {
			post.owed = append(post.owed, q)
		}
	}
	p.accepted("Send", event.Send(p.room, to, post.note))
	*sent = append(*sent, post)
}

// accepted checks a call's error. Play stays far below every limit.
func (p *player) accepted(call string, err error) {
	// A seat that has just expired is met here, if not yet in Update, which checks why.
	if err != nil && !errors.Is(err, warren.ErrClosed) {
		p.broken(8, "member %d: %s: %v", p.id, call, err)
	}
}

func (r *run) somewhere() warren.Vec2 {
	return warren.Vec2{X: float64(r.dice.IntN(256)), Y: float64(r.dice.IntN(256))}
}

func (r *run) text(size int) string {
	text := make([]byte, size)
	for i := range text {
		text[i] = 'a' + byte(r.dice.IntN(26))
	}
	return string(text)
}
