// Package member is one member of one room: it follows the room's ledger, owns
// some of a zone's entities and views the rest, over a link to the server and, in
// a mesh, to every other member.
//
// A Member does no I/O and reads no clock. It is given the local time and
// frames; it sends through its Line, and says by Deadline when it next needs
// waking. It is not safe for concurrent use.
//
// What comes from the network only piles up. It takes effect when the game asks
// for it, in TakeNews and Scene.Publish, so nothing changes between two of the game's calls.
package member

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/clock"
	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/prefetch"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A Line is the member's one connection at a time. No method may call back into the Member.
type Line interface {
	route.Paths
	// Dial starts a connection. Frames sent on it wait until it is made.
	Dial(url string)
	// HangUp ends it. Nothing more comes from it.
	HangUp()
}

// Config says what to join.
type Config struct {
	URL    string
	Hello  wire.Hello
	Schema *schema.Schema
	Line   Line
	// Directs is nil for a member that stays on the relay.
	Directs Directs
	Random  *rand.Rand
}

// A Member is one seat's holder. It passes inputs to its parts, each of which points only to parts listed before it.
type Member struct {
	seat     seat
	clock    roomClock
	news     news
	ledger   ledgerCopy
	session  session
	directs  directs
	links    links
	requests requests
	tending  tending
	history  history
	sampler  sampler
	speed    speedGuard
	zone     zone
	commands commands
	events   events
	Letters  Letters
	Scene    Scene
	Driving  Driving
}

// A seat is what every part knows: who this member is, in what sort of room, and how far it has got.
type seat struct {
	schema *schema.Schema
	drops  wire.Drops

	// These come with the server's welcome.
	id       wire.MemberID
	settings wire.Settings
	shape    shape
	run      wire.Epoch // since which the server has hosted the room

	joined, leaving, saidFarewell bool
	parting                       wire.Note // that said that it is leaving

	fetching prefetch.List // scratch space
}

// A roomClock is the room's time, as learnt from the server.
type roomClock struct {
	clock.Clock
	offset time.Duration // from the local time, when it was last read
}

// at is the room's time at a local one.
func (c *roomClock) at(now time.Duration) time.Duration {
	t := c.Now(now)
	c.offset = t - now
	return t
}

func (c *roomClock) millis(now time.Duration) uint64 {
	return uint64(max(c.at(now), 0).Milliseconds())
}

// New starts joining.
func New(now time.Duration, c Config) *Member {
	m := new(Member)
	m.start(now, c)
	return m
}

// start makes the parts afresh, and dials.
func (m *Member) start(now time.Duration, c Config) {
	*m = Member{seat: seat{schema: c.Schema, drops: wire.Drops{}}}
	seat, clock, news, ledger, session, links, zone := &m.seat, &m.clock, &m.news, &m.ledger, &m.session, &m.links, &m.zone
	news.seat = seat
	ledger.seat = seat
	session.Config, session.seat, session.onLost, session.onEnd = c, seat, m.goOffline, links.hangUpDirects
	session.servers = serverList{url: c.URL, entry: c.URL}
	m.directs = directs{seat: seat, ledger: ledger, session: session}
	links.seat, links.news, links.session, links.directs = seat, news, session, &m.directs
	links.see, links.buf = zone.see, make([]byte, 0, wire.MaxFrame)
	m.requests = requests{seat: seat, links: links}
	m.tending = tending{requests: &m.requests, limits: map[wire.MemberID]replica.View{}}
	m.history.seat = seat
	m.sampler.seat, m.sampler.clock, m.sampler.links, m.sampler.history = seat, clock, links, &m.history
	m.speed = speedGuard{seat: seat, clock: clock, news: news}
	zone.seat, zone.clock, zone.news, zone.ledger, zone.session, zone.links = seat, clock, news, ledger, session, links
	zone.requests, zone.sampler, zone.speed = &m.requests, &m.sampler, &m.speed
	zone.unanswered, zone.full = map[uint64]wire.EntityID{}, map[int]string{}
	m.Letters = Letters{seat: seat, session: session, links: links, zone: zone}
	m.commands = commands{seat: seat, clock: clock, ledger: ledger, links: links, zone: zone, lastTo: map[wire.EntityID]uint64{}}
	m.events = events{seat: seat, news: news, ledger: ledger, links: links, zone: zone, sampler: &m.sampler, commands: &m.commands}
	m.Scene = newScene(seat, clock, news, session, zone, &m.history)
	m.events.timed.drawn = m.Scene.hasDrawn
	m.Driving = Driving{seat: seat, clock: clock, news: news, links: links, scene: &m.Scene, requests: &m.requests}
	m.Driving.owner = stepper{seat: seat, clock: clock, links: links, scene: &m.Scene, driving: &m.Driving}
	m.Driving.owner.kinds = slices.DeleteFunc(slices.Clone(c.Schema.Kinds), func(k *schema.Kind) bool { return !k.Steps() })
	links.brief, m.events.report = m.Driving.read, m.Driving.read
	session.dial(now)
}

// Advance does what is due, which includes answering what has been received.
func (m *Member) Advance(now time.Duration) {
	m.links.now = now
	m.watchSession(now)
	if m.session.err != nil {
		return
	}
	if now >= m.requests.idleAt() {
		m.requests.setIdle(true)
	}
	if now >= m.sampler.deadline() {
		m.sampler.advance(now)
		m.Driving.owner.report(now)
	}
	m.links.advance(now)
}

// Deadline is when Advance next has something to do.
func (m *Member) Deadline() time.Duration {
	if m.session.err != nil {
		return wire.Forever
	}
	return min(m.QuietDeadline(), m.sampler.deadline())
}

// QuietDeadline is Deadline for as long as the member is not Busy. Its ticks then have nothing to send, and need not be closed on time.
func (m *Member) QuietDeadline() time.Duration {
	return min(m.session.deadline(m.links.serverHeard()), m.requests.idleAt(), m.links.deadline())
}

// BeginFrame marks an Update: events leave, and so does a tick whose frame is over.
func (m *Member) BeginFrame(now time.Duration) {
	m.requests.updatedAt = now
	if m.requests.idle && !m.seat.leaving {
		m.requests.setIdle(false)
	}
	m.tending.report()
	m.sampler.frame(now)
	m.links.flush()
}

// TakeNews lets what has come take effect, and appends it to n.
func (m *Member) TakeNews(now time.Duration, n *News) {
	n.Entered = m.zone.update(now, m.Letters.hasObjects(m.zone.latest()))
	n.Letters = m.Letters.Take(n.Letters)
	m.news.take(n)
	if n.Epoch = m.ledger.Epoch(); m.ledger.self.Trusted() {
		m.tending.taken = n.Epoch
	}
}

// TakeEvents follows Scene.Publish, and appends the events that are due. It makes this Update's steps due too.
func (m *Member) TakeEvents(now time.Duration, n *News) {
	m.Driving.findDrivers(now) // whose first corrections are among the events
	n.Deliveries = m.events.take(now, n.Deliveries)
	m.Driving.begin(now)
	m.Scene.revealFor(n.Deliveries)
	m.news.takeNotes(n)
}

// FixedStep has the Sets that follow be one step of dt after the last step's.
func (m *Member) FixedStep(now, dt time.Duration) { m.sampler.steps.fixedStep(m.clock.at(now), dt) }

// EndFrame follows the game's handlers: entities change hands only once their
// commands have run. It reports whether there is something for Advance to send.
func (m *Member) EndFrame(now time.Duration) bool {
	m.Driving.owner.endFrame(now)
	m.zone.endFrame(now)
	m.Scene.markYielded()
	m.tending.handled = m.tending.taken
	return m.links.flush() || len(m.Driving.owner.heads) > 0
}

// Pulse keeps a game from counting as idle, without an Update.
func (m *Member) Pulse(now time.Duration) { m.requests.updatedAt = now }

// Send queues an event. After an error nobody gets it.
func (m *Member) Send(now time.Duration, ev *schema.Event, to Target, request wire.Request, payload []byte) error {
	m.Driving.owner.reportUrgent(now)
	return m.events.send(now, ev, to, request, payload)
}

// Request sends the server a note, which leaves with the next Update.
func (m *Member) Request(n wire.Note) error {
	if n.Verb == wire.Move && m.Driving.InStep() {
		m.requests.moves = append(m.requests.moves, n)
		return nil
	}
	err := m.requests.send(n)
	if err == nil && n.Verb == wire.Release {
		m.zone.titles.Release(n.Entity)
	}
	return err
}

// SetView says what this member is looking at, and reports whether that has changed.
func (m *Member) SetView(v replica.View) bool { return m.links.setView(v) }

// Confine limits the view of a player, for a trusted master.
func (m *Member) Confine(id wire.MemberID, v replica.View) error { return m.tending.confine(id, v) }

// Joined reports whether the member has its seat, the ledger, the time and the zone's entities.
func (m *Member) Joined() bool { return m.seat.joined }

// Err is why the room is over for this member, if it is.
func (m *Member) Err() error { return m.session.err }

// Online reports whether the server is in reach.
func (m *Member) Online() bool { return m.session.err == nil && !m.session.offline }

// Welcome is what the server said when it first seated this member.
func (m *Member) Welcome() *wire.Welcome { return &m.session.welcome }

// Imposed is how much worse the server wants this member's network to be.
func (m *Member) Imposed() wire.Conditions { return m.session.imposed }

// Ledger is the room's, as far as it has been followed. It is good until the next input.
func (m *Member) Ledger() *ledger.State { return &m.ledger.State }

// RoomTime is the room's clock at a local time, once Joined.
func (m *Member) RoomTime(now time.Duration) time.Duration { return m.clock.at(now) }

// A Stay is the game's visit to a zone.
type Stay struct {
	Zone   wire.ZoneID
	Master wire.MemberID
	// The game has been there since Epoch, and the zone has had its master since Reign.
	Epoch, Reign wire.Epoch
}

// Stay is where the game is, as of the last TakeNews.
func (m *Member) Stay() Stay {
	st := m.zone.here
	return Stay{st.zone, st.master.Master, st.epoch, st.master.Since}
}

// Busy reports whether anything is waiting for the game's next Update, or on its way
// to a remote that the caller knows to be in reach. The server is member 0.
func (m *Member) Busy(inReach func(wire.MemberID) bool) bool {
	waitsForServer := m.session.offline || m.zone.waitsForServer() || len(m.commands.waiting)+m.requests.lasting.Len() > 0
	waitsForUpdate := m.zone.hasNews() || m.news.waiting() || m.Letters.Ready() || len(m.events.echoes)+len(m.events.timed.held)+len(m.links.parted) > 0
	moving := len(m.sampler.active) > 0 || m.Scene.busy() || m.Driving.busy()
	return waitsForServer && inReach(0) || waitsForUpdate || moving || m.links.busy(inReach)
}
