package stories_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/internal/path"
)

// A liar is the third to join a room, and says what a story tells it to, true
// or not: to a hub, or in a mesh to the first member. It keeps to the stream.
type liar struct {
	*scene
	target  *virtual.Member
	schema  *schema.Schema
	conn    path.Conn
	channel path.Direct // nil unless the scene is direct
	open    bool
	silent  bool
	zone    world.Zone
	server  *replica.Peer
	victim  *replica.Peer // the server, in a hub
}

const (
	victimID, liarID       wire.MemberID = 1, 3
	victimEpoch, liarEpoch wire.Epoch    = 1, 3
)

func (s *scene) newLiar(victim *warren.Room) *liar {
	m := s.lab.NewMember()
	l := &liar{scene: s, target: s.lab.Member(victim), schema: s.lab.Member(victim).Client().Schema}
	newPeer := func() *replica.Peer {
		return replica.NewPeer(s.lab.Now(), l.schema, func(time.Duration, *replica.Replica, replica.News) {},
			replica.Options{Interval: tick, FarEvery: wire.Never})
	}
	l.server = newPeer()
	if l.victim = l.server; s.settings.Mode == warren.Mesh {
		l.victim = newPeer()
		l.victim.Serve(s.lab.Now(), &l.zone, 0, victimEpoch)
		l.victim.Link.Send(link.Control, wire.Note{Verb: wire.Here, Number: uint64(liarEpoch)}.Marshal())
	} else {
		l.victim.Serve(s.lab.Now(), &l.zone, 0, 0)
	}
	l.conn = m.Dial(s.lab.Server().URL(), l)
	l.conn.Send((&wire.Hello{Game: l.schema.Name, Room: "friday", Schema: l.schema.Marshal()}).Marshal())
	s.Run(2 * tick)
	if s.direct() {
		l.channel = m.DialDirect(path.DirectOptions{Offer: true}, l)
	}
	s.OnFrame(l.step)
	s.Run(2 * time.Second)
	want(s.t, "the liar is direct", victim.Members()[2].Direct, s.direct())
	return l
}

func (l *liar) step() {
	if l.silent {
		return
	}
	now := l.lab.Now()
	l.victim.Tick(now, wire.Tick(now/tick))
	l.zone.EndTick()
	for p := l.server.Link.Next(now, nil); p != nil; p = l.server.Link.Next(now, nil) {
		l.conn.Send(p)
	}
	for p := l.victim.Link.Next(now, nil); p != nil; p = l.victim.Link.Next(now, nil) {
		l.send(p)
	}
	for control := l.victim.Link; control.Peek(link.Control) != nil; control.Pop(link.Control) {
		if msg := control.Peek(link.Control); msg[0] == wire.MsgSignal && l.channel != nil && !l.open {
			l.channel.Signal(msg[2:])
		}
	}
}

func (l *liar) send(packet []byte) {
	switch {
	case l.open:
		l.channel.Send(packet)
	case l.victim == l.server:
		l.conn.Send(packet)
	default:
		l.conn.Send(append(wire.AppendRelay(nil, wire.Holder(victimID)), packet...))
	}
}

func (l *liar) FromStream(frame []byte) {
	if wire.IsPacket(frame) {
		_ = l.server.Receive(l.lab.Now(), frame)
	} else if from, packet, _ := wire.ParseRelay(frame); frame[0] == wire.FrameRelay && from == wire.Holder(victimID) {
		l.FromDirect(packet)
	}
}

func (l *liar) FromDirect(packet []byte) { _ = l.victim.Receive(l.lab.Now(), packet) }
func (l *liar) FromDatagram([]byte)      {}
func (l *liar) Broken(error)             { l.open = false }
func (l *liar) Signal(msg []byte)        { l.signal(1, msg) }

func (l *liar) Opened() {
	l.open = true
	l.channel.Send(wire.DirectProbe())
}

func (l *liar) signal(attempt uint64, msg []byte) {
	l.victim.Link.Send(link.Control, append(wire.Numbered(wire.MsgSignal, attempt), msg...))
}

// spawn spawns an alpha that is the liar's to spawn, until it has been changed.
func (l *liar) spawn(change func(*world.Identity, *schema.Value)) {
	l.spawnA("alpha", change)
}

func (l *liar) spawnA(kind string, change func(*world.Identity, *schema.Value)) {
	id := world.Identity{ID: wire.SpawnedID(2, 0), Kind: l.schema.Kind(kind), Owner: liarID, Term: wire.Term{Epoch: liarEpoch}}
	v := id.Kind.New()
	change(&id, &v)
	l.zone.Spawn(id, world.State{State: v.State}, world.Mark{}, v.Motion)
}

// bite sends an event that is the liar's to send, until it has been changed.
func (l *liar) bite(change func(*wire.Event)) { l.sendA("bite", change) }

func (l *liar) sendA(event string, change func(*wire.Event)) {
	e := wire.Event{Type: l.schema.Event(event).Index, From: liarID, Epoch: liarEpoch, Audience: wire.Named, To: []wire.MemberID{victimID}, Payload: []byte{0}}
	change(&e)
	l.victim.Link.Send(link.Events, e.Marshal())
}

// withLiar has a liar act while ada and bo play, and returns what was dropped
// meanwhile, how many of its alphas and events ada was told of, and how often it was reported to her.
func (s *scene) withLiar(act func(*liar)) (dropped map[string]uint64, believed, reported int) {
	ada, bo := s.pair()
	ada.OnViolation(func(v warren.Violation) {
		want(s.t, "the member reported", v.Member, warren.MemberID(liarID))
		reported++
	})
	alphas.OnSpawn(ada, func(*warren.Entity[Wolf]) { believed++ })
	bites.On(ada, func(warren.Message[Bite]) { believed++ })
	postcards.On(ada, func(warren.Message[Parcel]) { believed++ })
	finish, l := s.chatter(ada, bo), s.newLiar(ada)
	act(l)
	s.Run(time.Second)
	l.silent = true
	for range 6 { // the ledger passes every epoch that the liar has named
		must(s.t, s.join("guest").Leave())
	}
	finish()
	return s.droppedOnTheWayTo(ada), believed, reported
}

// droppedOnTheWayTo adds up what a member and the server have dropped.
func (s *scene) droppedOnTheWayTo(r *warren.Room) map[string]uint64 {
	dropped := r.Stats().Dropped
	for cause, n := range s.lab.Server().Dropped() {
		dropped[cause] += n
	}
	return dropped
}

func TestAPeerIsCheckedAsAHubWould(t *testing.T) {
	spawning := func(change func(*world.Identity)) func(*liar) {
		return func(l *liar) { l.spawn(func(id *world.Identity, _ *schema.Value) { change(id) }) }
	}
	biting := func(change func(*wire.Event)) func(*liar) { return func(l *liar) { l.bite(change) } }
	for name, c := range map[string]struct {
		act   func(*liar)
		cause string
	}{
		"an honest spawn":             {spawning(func(*world.Identity) {}), ""},
		"a spawn in another's name":   {spawning(func(id *world.Identity) { id.Owner = 2 }), "forbidden"},
		"a spawn in the victim's":     {spawning(func(id *world.Identity) { id.Owner = victimID }), "forbidden"},
		"another's entity":            {spawning(func(id *world.Identity) { id.ID = wire.SpawnedID(0, 0) }), "forbidden"},
		"a spawn in another zone":     {spawning(func(id *world.Identity) { id.Zone = 7 }), "forbidden"},
		"a spawn in an ended epoch":   {spawning(func(id *world.Identity) { id.Epoch = 1 }), "stale"},
		"a spawn in an unknown epoch": {spawning(func(id *world.Identity) { id.Epoch = 9 }), "forbidden"},
		"a position out of range": {func(l *liar) {
			l.spawn(func(id *world.Identity, v *schema.Value) {
				for i, lane := range id.Kind.Motion.Lanes {
					v.Motion.Codes[i] = 1<<lane.Bits - 1
				}
			})
		}, "malformed"},
		"an honest event":              {biting(func(*wire.Event) {}), ""},
		"an event in another's name":   {biting(func(e *wire.Event) { e.From, e.Epoch = 2, 2 }), "forbidden"},
		"an event from another zone":   {biting(func(e *wire.Event) { e.Zone = 7 }), ""},
		"an event in an earlier epoch": {biting(func(e *wire.Event) { e.Epoch = 1 }), ""},
		"an event of no type":          {biting(func(e *wire.Event) { e.Type = 99 }), "malformed"},
		"an event out of range":        {biting(func(e *wire.Event) { e.Payload = []byte{0xff} }), "malformed"},
		"an event that is too long": {func(l *liar) {
			postcard := l.schema.Event("postcard")
			l.bite(func(e *wire.Event) { e.Type, e.Payload = postcard.Index, make([]byte, postcard.MaxEncoded()+1) })
		}, "malformed"},
	} {
		t.Run(name, func(t *testing.T) {
			inEveryShape(t, wired, func(t *testing.T, s *scene) {
				dropped, believed, reported := s.withLiar(c.act)
				if (reported > 0) != (c.cause == "forbidden" || c.cause == "malformed") {
					t.Errorf("the liar was reported %d times, with cause %q", reported, c.cause)
				}
				for _, cause := range []string{"forbidden", "stale", "malformed"} {
					if (dropped[cause] > 0) != (cause == c.cause) || (believed > 0) != (c.cause == "") {
						t.Fatalf("ada believed %d things and the drops are %v; want cause %q", believed, dropped, c.cause)
					}
				}
			})
		})
	}
}

// A peer may simply be behind the sender. No member is ever ahead of a hub.
func TestAnEventFromAnEpochToComeWaitsForTheLedger(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, _ := s.pair()
		bitten := 0
		bites.On(ada, func(warren.Message[Bite]) { bitten++ })
		s.newLiar(ada).bite(func(e *wire.Event) { e.Epoch = liarEpoch + 1 })
		s.Run(time.Second)
		want(t, "bites before that epoch", bitten, 0)

		s.join("guest")
		s.Run(time.Second)
		hub := s.settings.Mode == warren.Hub
		want(t, "the bite came", bitten == 1, !hub)
		want(t, "the bite was forbidden", s.droppedOnTheWayTo(ada)["forbidden"] == 1, hub)
	})
}

func TestGarbageFromAPeerDisturbsNobody(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		dice := rand.New(rand.NewPCG(*storySeed, 5))
		dropped, believed, reported := s.withLiar(func(l *liar) {
			for range 2000 {
				if junk := garbage(dice); len(junk) == 0 || junk[0] != wire.FrameEnd {
					l.send(junk)
				}
			}
		})
		if dropped["malformed"] < 500 || believed > 0 {
			t.Errorf("ada believed %d things and the drops are %v", believed, dropped)
		}
		if reported < 1 || reported > 2 {
			t.Errorf("a second of garbage was reported %d times, want once a second", reported)
		}
	})
}

func TestBadSignalsCostLittleAndAreCounted(t *testing.T) {
	s, dice := newMesh(t, wired), rand.New(rand.NewPCG(*storySeed, 6))
	attempt := uint64(1)
	dropped, _, _ := s.withLiar(func(l *liar) {
		l.victim.Link.Send(link.Control, []byte{wire.MsgSignal})
		l.signal(attempt, make([]byte, wire.MaxSignal+1))
		l.signal(attempt, []byte("nonsense"))
		s.during(5*time.Second, func(time.Duration) {
			attempt++
			l.signal(attempt, append(garbage(dice), 1))
		})
		// Two a second, besides the first with bo and with the liar.
		wantAbout(t, "ada's attempts", len(l.target.Dials), 11, 2)
	})
	want(t, "malformed signals", dropped["malformed"], 2)
	wantAbout(t, "offers refused", int(dropped["limit"]), int(attempt)-10, 3)
}
