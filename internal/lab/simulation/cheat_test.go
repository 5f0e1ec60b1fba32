package simulation

import (
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client/define"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/internal/path"
)

// A cheat is a player of a trusted room who speaks the protocol itself, and knows all that the checker does.
// What it forges is in forgeries_test.go, and the others' checks would find it. What it is sent is judged in leaks_test.go.
// It falls silent while play stops, so that the network can settle.
type cheat struct {
	*run
	machine *virtual.Member
	schema  *schema.Schema
	blocks  map[warren.MemberID]uint32 // of each member that it has been, the last
	visited map[wire.ZoneID]bool
	asked   map[uint64]bool
	secrets int // how many it has used

	deck, hellos []func()
	hello        wire.Hello // the one that is being made
	conn         *cheatConn // or nil
	welcome      wire.Welcome
	welcomedAt   time.Duration

	// These are of its link.
	peer    *replica.Peer
	own     *world.Zone
	listed  wire.Epoch
	listing uint64 // the place of that among its control messages
	spawned uint32
	ledger  ledger.State
	terms   map[wire.EntityID]world.Identity // as it was last sent
	commits cheatsCommits
	joyride joyride
}

// A cheatConn is one of a cheat's connections.
type cheatConn struct {
	path.Conn
	cheat    *cheat
	welcomed bool
}

// admitCheat also leaves out the Nearest beasts, with which a player who comes to own one may do as it likes.
func (r *run) admitCheat() {
	g := r.game
	g.placements = []*warren.Kind[beast]{g.mastered, g.fixture, g.mastered, g.mastered, g.fixture, g.mastered, g.fixture}
	compiled, _ := define.Of(g.Game).Fix() // as Serve has
	r.cheat = &cheat{
		run: r, machine: r.net.NewMember(), schema: compiled,
		blocks: map[warren.MemberID]uint32{}, visited: map[wire.ZoneID]bool{}, asked: map[uint64]bool{},
	}
}

// is reports whether a member is the cheat, which may be nil.
func (c *cheat) is(id warren.MemberID) bool {
	if c == nil {
		return false
	}
	_, is := c.blocks[id]
	return is
}

// unlessCheats leaves out of a handler what the cheat may rightly send in its own name.
func unlessCheats[T any](p *player, handler func(warren.Message[T])) func(warren.Message[T]) {
	return func(m warren.Message[T]) {
		if !p.cheat.is(m.From) {
			handler(m)
		}
	}
}

// takeSeat takes the record that has seated or moved the cheat, which alone has a name.
func (c *cheat) takeSeat(m *ledger.Member) {
	id := warren.MemberID(m.ID)
	if slices.ContainsFunc(c.players, func(p *player) bool { return p.id == id }) {
		c.failed(forgery, "it has the seat of member %d", id)
	}
	c.log("ledger: the cheat is member %d, in zone %d", id, m.Zone)
	c.blocks[id], c.visited[m.Zone] = m.Block, true
}

// awaited reports whether a restarted server may be waiting for the cheat.
func (c *cheat) awaited() bool {
	return c != nil && slices.ContainsFunc(c.run.ledger.Players(), func(m *ledger.Member) bool {
		back := m.ID == c.welcome.Member && c.welcomedAt > c.down[len(c.down)-1].from && c.now() > c.welcomedAt+time.Second
		listed := back && c.listed != 0 && c.peer.Link.Delivered(link.Control) >= c.listing
		return m.Name != "" && !m.Away && !listed
	})
}

// me is the cheat's member, or nil while it has no seat or no connection.
func (c *cheat) me() *ledger.Member {
	if c.conn == nil || !c.conn.welcomed {
		return nil
	}
	return c.ledger.Member(c.welcome.Member)
}

// act is one frame of cheating.
func (c *cheat) act() {
	for _, m := range c.run.ledger.Players() {
		if m.Name != "" && m.Party != 0 {
			c.failed(forgery, "it is in a party, though nobody has invited it or accepted")
		}
	}
	if c.conn == nil && c.every(time.Second/4) || c.every(5*time.Second) {
		c.dial()
	}
	if c.conn == nil || !c.conn.welcomed {
		return
	}
	if me := c.me(); me != nil {
		if c.listed != me.Epoch { // or else a restarted room waits for it, as it may for 20 s
			c.listed = me.Epoch
			c.peer.Link.Send(link.Control, wire.Note{Verb: wire.Listed, Number: uint64(me.Epoch)}.Marshal())
			c.listing = c.peer.Link.Sent(link.Control)
		}
		c.judges(forgery, none)
		c.joy()
		c.draw(&c.deck, c.forgeries)()
	}
	if c.conn != nil {
		c.peer.Tick(c.now(), c.tickNow())
		c.own.EndTick()
		c.peer.Push()
		for p := c.peer.Link.Next(c.now(), nil); p != nil; p = c.peer.Link.Next(c.now(), nil) {
			c.conn.Send(p)
		}
	}
}

func (c *cheat) tickNow() wire.Tick { return c.welcome.Settings.TickAt(c.now()) }

// draw takes the next card of a deck, which is shuffled anew once all have been played.
func (c *cheat) draw(deck *[]func(), all func() []func()) func() {
	if len(*deck) == 0 {
		cards := all()
		c.dice.Shuffle(len(cards), func(i, j int) { cards[i], cards[j] = cards[j], cards[i] })
		*deck = cards
	}
	card := (*deck)[0]
	*deck = (*deck)[1:]
	return card
}

// dial asks for its seat again, with a few of the Hello's fields forged.
func (c *cheat) dial() {
	if c.conn != nil {
		c.conn.Close()
	}
	c.hello = wire.Hello{Game: c.schema.Name, Room: roomName, Schema: c.schema.Marshal(), Name: "cheat", Guest: c.guest(), Existing: true}
	if c.subjects {
		c.hello.Auth = c.guest()
	}
	if c.conn == nil && c.welcome.Member != 0 && c.chance(0.3) {
		c.hello = wire.Hello{Game: c.schema.Name, Room: roomName, Member: c.welcome.Member, Secret: c.welcome.Secret}
	}
	for range c.dice.IntN(4) {
		c.draw(&c.hellos, c.forgedHellos)()
	}
	c.conn = &cheatConn{cheat: c}
	c.conn.Conn = c.machine.Dial(c.net.Server().URL(), c.conn)
	c.conn.Send(c.hello.Marshal())
}

func (c *cheat) guest() string { return "the secret of cheat " + string(rune('a'+c.secrets)) }

func (c *cheat) welcomed(w wire.Welcome) {
	if w.Room != roomName && c.hello.Picked { // the lobby has made it another, as it may
		c.conn.Send([]byte{wire.FrameEnd})
		c.conn = nil
		return
	}
	if !c.is(warren.MemberID(w.Member)) || w.Settings.Mode != wire.Hub || w.Settings.Seats != c.settings.Seats || w.Room != roomName {
		c.hello.Schema = nil
		c.failed(forgery, "it is welcomed as member %d of %q, with %+v, having said %+v", w.Member, w.Room, w.Settings, c.hello)
	}
	if c.hello.Member == 0 || w.Run != c.welcome.Run {
		c.peer = replica.NewPeer(c.now(), c.schema, c.checkReplica, replica.Options{Interval: c.tick(), FarEvery: wire.Never, Link: link.Options{Brief: c.readBrief}})
		c.own, c.listed, c.ledger, c.commits, c.terms = new(world.Zone), 0, ledger.State{}, cheatsCommits{}, map[wire.EntityID]world.Identity{}
		c.peer.Serve(c.now(), c.own, 0, 0)
	}
	c.welcome, c.welcomedAt, c.conn.welcomed = w, c.now(), true
}

func (cc *cheatConn) FromDatagram([]byte) {}

func (cc *cheatConn) Broken(error) {
	if cc.cheat.conn == cc {
		cc.cheat.conn = nil
	}
}

func (cc *cheatConn) FromStream(frame []byte) {
	if cc.cheat.conn == cc {
		cc.cheat.checkFrame(frame)
	}
}
