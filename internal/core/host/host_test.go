package host

import (
	"errors"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/budget"
)

// A guest is a member that says what a test tells it to, true or not.
type guest struct {
	conn   *Conn
	frames [][]byte
	peer   *replica.Peer
	zone   world.Zone
	seen   []wire.EntityID
	end    error
}

func (g *guest) Stream(frame []byte)             { g.frames = append(g.frames, slices.Clone(frame)) }
func (g *guest) Datagram(netip.AddrPort, []byte) {}
func (g *guest) Memory() int                     { return 0 }
func (g *guest) Close()                          {}

type hub struct {
	*Host
	t      testing.TB
	now    time.Duration
	guests []*guest
}

func newHub(t testing.TB) *hub {
	s, err := schema.Compile(schema.Game{
		Name: "caves",
		Kinds: []schema.KindDef{
			{Name: "rat", Fields: []schema.Field{{Name: "HP", Type: schema.Int64}}},
			{Name: "sack", Fields: []schema.Field{{Name: "Loot", Type: schema.String}}},
			{Name: "sheet", Fields: []schema.Field{{Name: "Cells", Type: schema.Array, Role: schema.Motion, Len: 2000, Elem: &schema.Field{Type: schema.Bool}}}},
			{Name: "wolf", Fields: []schema.Field{{Name: "Pos", Type: schema.Vec2, Role: schema.Position}}},
		},
		Events:  []schema.EventDef{{Name: "shout"}, {Name: "speech", Fields: []schema.Field{{Name: "Words", Type: schema.String}}}},
		Objects: []schema.ObjectDef{{Name: "chest", Fields: []schema.Field{{Name: "Loot", Type: schema.String}}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	settings, _ := wire.Settings{Mode: wire.Hub}.Complete()
	return &hub{Host: New(Config{Name: "friday", SeatTime: time.Minute, Drops: wire.Drops{}, Account: budget.New(budget.Unlimited).Open()}, Charter{Schema: s, Settings: settings}), t: t}
}

func (h *hub) admit() *guest {
	g := new(guest)
	var err error
	if g.conn, err = h.Admit(h.now, &Visitor{Definitions: h.Schema}, g, Entropy{}); err != nil {
		h.t.Fatal(err)
	}
	g.peer = replica.NewPeer(h.now, h.Schema, func(_ time.Duration, e *replica.Replica, news replica.News) {
		if news&replica.Spawned != 0 {
			g.seen = append(g.seen, e.ID)
		}
	}, replica.Options{Interval: h.Settings.Interval(), FarEvery: wire.Never})
	g.peer.Serve(h.now, &g.zone, 0, 0)
	h.guests = append(h.guests, g)
	return g
}

func (h *hub) run(ticks int) {
	for range ticks {
		if _, ok := h.TakeBatch(h.now, false); ok {
			h.Stored(h.now)
		}
		h.now += h.Settings.Interval()
		for _, g := range h.guests {
			for _, frame := range g.frames {
				if frame[0] == wire.FrameEnd {
					g.end = wire.ParseEnd(frame)
				}
				if wire.IsPacket(frame) {
					_ = g.peer.Receive(h.now, frame)
				}
			}
			g.frames = nil
			g.peer.ReadControl(func([]byte) bool { return true })
			g.peer.Tick(h.now, h.Settings.TickAt(h.now))
			g.zone.EndTick()
			for p := g.peer.Link.Next(h.now, nil); p != nil; p = g.peer.Link.Next(h.now, nil) {
				h.FromStream(h.now, g.conn, p)
			}
		}
		h.Advance(h.now)
	}
}

func TestNobodyIsWelcomedBeforeTheSeatIsStored(t *testing.T) {
	h := newHub(t)
	ada := h.admit()
	h.TakeBatch(0, false)
	if h.Advance(time.Second / 2); len(ada.frames) != 0 {
		t.Fatalf("%d frames were sent while the store was busy", len(ada.frames))
	}
	h.Stored(time.Second / 2)
	if w, err := wire.ParseWelcome(ada.frames[0]); err != nil || w.Member != 1 {
		t.Fatalf("the first frame is %+v, %v; want a welcome for member 1", w, err)
	}
}

func TestWritesWithoutAuthorityAreDropped(t *testing.T) {
	// Bo is member 2, and got its seat in epoch 2.
	honest := world.Identity{ID: wire.SpawnedID(1, 0), Owner: 2, Term: wire.Term{Epoch: 2}}
	for name, c := range map[string]struct {
		change func(*world.Identity)
		cause  wire.Cause
	}{
		"honest":               {func(*world.Identity) {}, ""},
		"an ended epoch":       {func(id *world.Identity) { id.Epoch = 1 }, wire.DropStale},
		"an unknown epoch":     {func(id *world.Identity) { id.Epoch = 9 }, wire.DropForbidden},
		"a turn never given":   {func(id *world.Identity) { id.Handovers = 1 }, wire.DropStale},
		"placed, by no master": {func(id *world.Identity) { id.ID = wire.PlacedID(0, 0) }, wire.DropForbidden},
		"another's name":       {func(id *world.Identity) { id.Owner = 1 }, wire.DropForbidden},
		"another's ID":         {func(id *world.Identity) { id.ID = wire.SpawnedID(0, 0) }, wire.DropForbidden},
		"in another's zone":    {func(id *world.Identity) { id.Zone = 7 }, wire.DropForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t)
			ada, bo := h.admit(), h.admit()
			h.run(3)
			id := honest
			id.Kind = h.Schema.Kinds[0]
			c.change(&id)
			v := id.Kind.New()
			bo.zone.Spawn(id, world.State{State: v.State}, world.Mark{}, v.Motion)
			h.run(4)
			if taken := c.cause == ""; taken != (len(ada.seen) == 1) || !taken && h.Drops[c.cause] == 0 || taken && len(h.Drops) > 0 {
				t.Errorf("ada saw %v and the drops are %v; want cause %q", ada.seen, h.Drops, c.cause)
			}
		})
	}
}

func TestAnEventInAnothersNameGoesNowhere(t *testing.T) {
	h := newHub(t)
	ada, bo := h.admit(), h.admit()
	h.run(3)
	for _, e := range []wire.Event{{From: 1, Epoch: 1}, {From: 2, Epoch: 2}} {
		bo.peer.Link.Send(link.Events, e.Marshal())
	}
	h.run(4)
	var from []wire.MemberID
	ada.peer.ReadEvents(func(msg []byte) bool {
		if e, err := wire.ParseEvent(msg); err == nil {
			from = append(from, e.From)
		}
		return true
	})
	if !slices.Equal(from, []wire.MemberID{2}) || h.Drops[wire.DropForbidden] != 1 {
		t.Errorf("ada heard from %v and the drops are %v; want bo's own event alone", from, h.Drops)
	}
}

func TestASeatIsNotResumedWithoutItsSecret(t *testing.T) {
	h := newHub(t)
	h.admit()
	h.run(2)
	if _, err := h.Admit(h.now, &Visitor{Hello: wire.Hello{Member: 1}}, new(guest), Entropy{}); !errors.Is(err, wire.ErrClosed) {
		t.Errorf("with the wrong secret: %v, want ErrClosed", err)
	}
	if _, err := h.Admit(h.now, &Visitor{Hello: wire.Hello{Member: 1, Secret: h.Key.Secret(1, 0)}}, new(guest), Entropy{}); err != nil {
		t.Errorf("with the right secret: %v", err)
	}
}

func FuzzFrames(f *testing.F) {
	f.Add([]byte{wire.FrameRelay, 1, 0})
	f.Add([]byte{0, 1, 0x80, 0, 0x40, 0x20, 0x08, 0x05, 0, 0, 2, wire.MsgEvent, 0xff})
	f.Fuzz(func(t *testing.T, frame []byte) {
		h := newHub(t)
		ada, bo, mallory := h.admit(), h.admit(), h.admit()
		h.run(2)
		h.FromStream(h.now, mallory.conn, frame)
		id := world.Identity{ID: wire.SpawnedID(1, 0), Kind: h.Schema.Kinds[0], Owner: 2, Term: wire.Term{Epoch: 2}}
		bo.zone.Spawn(id, world.State{State: id.Kind.New().State}, world.Mark{}, schema.Part{})
		if h.run(4); !slices.Contains(ada.seen, id.ID) {
			t.Fatal("one member's frame disturbed the others")
		}
	})
}
