package replica

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const interval = 100 * time.Millisecond

func testSchema(t testing.TB) *schema.Schema {
	t.Helper()
	s, err := schema.Compile(schema.Game{Name: "caves", Kinds: []schema.KindDef{
		{Name: "goblin", Fields: []schema.Field{
			{Name: "Pos", Type: schema.Vec2, Role: schema.Position, Min: "0", Max: "256", Step: "1/64"},
			{Name: "Facing", Type: schema.Float64, Role: schema.Motion, Angle: true, Bits: 8},
			{Name: "HP", Type: schema.Int64, Min: "0", Max: "1023"},
		}},
		{Name: "scroll", Fields: []schema.Field{
			{Name: "Pos", Type: schema.Vec2, Role: schema.Position},
			{Name: "Glyph", Type: schema.String, Role: schema.Motion},
			{Name: "HP", Type: schema.Int64},
			{Name: "Text", Type: schema.String},
		}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

type flying struct {
	at     time.Duration
	to     *Peer
	packet []byte
}

// A scene is an owner's zone, a viewer, and a network between them.
type scene struct {
	t             rapid.TB
	schema        *schema.Schema
	zone          world.Zone
	owner, viewer *Peer
	now           time.Duration
	tick          wire.Tick
	spawned       uint32

	random      *rand.Rand
	loss, twice float64
	lag, jitter time.Duration
	air         []flying
	spare       [][]byte
	tap         func(packet []byte)      // sees what the owner sends
	drop        func(packet []byte) bool // says which of that to lose
	received    func()                   // follows each packet that the viewer is given

	seen map[wire.EntityID]*Replica
	hear Sink
}

func newScene(t rapid.TB, s *schema.Schema, farEvery int) *scene {
	sc := &scene{t: t, schema: s, random: rand.New(rand.NewPCG(1, 2)), seen: map[wire.EntityID]*Replica{}}
	o := Options{Link: link.Options{AckDelay: AckDelay(interval), PeerAckDelay: AckDelay(interval)}, Interval: interval, FarEvery: farEvery}
	sc.owner = NewPeer(0, s, nil, o)
	sc.viewer = NewPeer(0, s, func(now time.Duration, e *Replica, news News) {
		if old := sc.seen[e.ID]; (old == nil) != (news&Spawned != 0) {
			t.Fatalf("entity %d: news %04b, and known before: %v", e.ID, news, old != nil)
		}
		if sc.seen[e.ID] = e; sc.hear != nil {
			sc.hear(now, e, news)
		}
	}, o)
	sc.owner.Serve(0, &sc.zone, 0, 1)
	return sc
}

func (sc *scene) set(k *schema.Kind, v *schema.Value, path string, to any) {
	if err := k.Set(v, path, to); err != nil {
		sc.t.Fatalf("%v", err)
	}
}

func (sc *scene) spawn(kind string, x, y float64) (*world.Entity, *schema.Value) {
	k := sc.schema.Kind(kind)
	v := k.New()
	sc.set(k, &v, "Pos.X", x)
	sc.set(k, &v, "Pos.Y", y)
	sc.spawned++
	id := world.Identity{ID: wire.SpawnedID(0, sc.spawned), Kind: k, Owner: 1, Term: wire.Term{Epoch: 1}}
	return sc.zone.Spawn(id, world.State{State: v.State}, world.Mark{Tick: sc.tick, Rest: true}, v.Motion), &v
}

func (sc *scene) move(e *world.Entity, v *schema.Value, x, y float64) {
	sc.set(e.Kind, v, "Pos.X", x)
	sc.set(e.Kind, v, "Pos.Y", y)
	sc.zone.Move(e, world.Mark{Tick: sc.tick + 1}, v.Motion)
}

// step plays one tick.
func (sc *scene) step() {
	sc.tick++
	sc.owner.Tick(sc.now, sc.tick)
	sc.viewer.Tick(sc.now, sc.tick)
	sc.zone.EndTick()
	for end := sc.now + interval; sc.now < end; sc.now += 10 * time.Millisecond {
		sc.flush(sc.owner, sc.viewer)
		sc.flush(sc.viewer, sc.owner)
		sc.air = slices.DeleteFunc(sc.air, func(f flying) bool {
			if f.at > sc.now {
				return false
			}
			sc.deliver(f)
			sc.spare = append(sc.spare, f.packet)
			return true
		})
	}
}

func (sc *scene) deliver(f flying) {
	if err := f.to.Receive(sc.now, f.packet); err != nil && Cause(err) == wire.DropMalformed {
		sc.t.Fatalf("an honest packet was refused: %v", err)
	}
	if sc.received != nil && f.to == sc.viewer {
		sc.received()
	}
}

func (sc *scene) run(ticks int) {
	for range ticks {
		sc.step()
	}
}

func (sc *scene) flush(from, to *Peer) {
	for {
		if len(sc.spare) == 0 {
			sc.spare = append(sc.spare, make([]byte, 0, 2*wire.MaxPacket))
		}
		last := len(sc.spare) - 1
		p := from.Link.Next(sc.now, sc.spare[last][:0])
		if p == nil {
			return
		}
		if len(p) > wire.MaxPacket {
			sc.t.Fatalf("a packet of %d bytes", len(p))
		}
		if sc.tap != nil && from == sc.owner {
			sc.tap(p)
		}
		if sc.drop != nil && from == sc.owner && sc.drop(p) || sc.random.Float64() < sc.loss {
			continue
		}
		sc.spare = sc.spare[:last]
		for sc.launch(to, p); sc.random.Float64() < sc.twice; {
			sc.launch(to, append(make([]byte, 0, cap(p)), p...))
		}
	}
}

func (sc *scene) launch(to *Peer, packet []byte) {
	sc.air = append(sc.air, flying{sc.now + sc.lag + time.Duration(sc.random.Int64N(int64(sc.jitter)+1)), to, packet})
}

// drawWeather picks what the network does to packets.
func (sc *scene) drawWeather(t *rapid.T) {
	sc.random = rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	sc.loss = rapid.SampledFrom([]float64{0, 0.05, 0.4}).Draw(t, "loss")
	sc.twice = rapid.SampledFrom([]float64{0, 0.3}).Draw(t, "twice")
	sc.lag = rapid.SampledFrom([]time.Duration{0, 60 * time.Millisecond, 900 * time.Millisecond}).Draw(t, "lag")
	sc.jitter = rapid.SampledFrom([]time.Duration{0, 30 * time.Millisecond, 500 * time.Millisecond}).Draw(t, "jitter")
}

// heal ends all loss, and runs until the viewer has everything.
func (sc *scene) heal() {
	sc.loss, sc.drop = 0, nil
	for i := 0; !sc.owner.Current() || len(sc.air) > 1 && i < 20; i++ {
		if sc.step(); i == 2000 {
			sc.t.Fatalf("the owner never finished")
		}
	}
}

func (sc *scene) current(e *world.Entity) bool {
	r := sc.seen[e.ID]
	if r == nil {
		return false
	}
	_, motion := r.Newest()
	return r.Gone == e.Gone && r.State.Equal(e.State) && motion.Equal(schema.Part{Codes: e.Codes(e.Newest), Blobs: e.Blobs})
}

func lookAt(x, y float64) View {
	return NewView(wire.Rect{MinX: x - 32, MinY: y - 18, MaxX: x + 32, MaxY: y + 18})
}

// Whatever is decoded must be exactly what the owner held at that tick, so a
// baseline that the two ends disagree on shows at once.
func TestEverySampleIsTheOwnersAndTheViewerConverges(t *testing.T) {
	s := testSchema(t)
	rapid.Check(t, func(t *rapid.T) {
		sc := newScene(t, s, rapid.SampledFrom([]int{1, 3, 25, 40}).Draw(t, "farEvery"))
		sc.drawWeather(t)
		random := sc.random
		crowd := rapid.SampledFrom([]int{2, 30, 30, 30, 900}).Draw(t, "crowd")

		type walker struct {
			e            *world.Entity
			v            *schema.Value
			x, y, dx, dy float64
			hp           int64
			held         map[wire.Tick]schema.Part
			heardHP      int64
		}
		var walkers []*walker
		byID := map[wire.EntityID]*walker{}
		remember := func(w *walker) {
			var p schema.Part
			p.CopyFrom(w.v.Motion)
			w.held[w.e.Mark(w.e.Newest).Tick] = p
		}
		spawn := func() *walker {
			w := &walker{x: 256 * random.Float64(), y: 256 * random.Float64(), held: map[wire.Tick]schema.Part{}}
			w.e, w.v = sc.spawn([]string{"goblin", "goblin", "scroll"}[random.IntN(3)], w.x, w.y)
			byID[w.e.ID] = w
			remember(w)
			return w
		}
		for range crowd {
			walkers = append(walkers, spawn())
		}
		sc.hear = func(_ time.Duration, r *Replica, _ News) {
			w := byID[r.ID]
			if sample, motion := r.Newest(); !motion.Equal(w.held[sample.Tick]) {
				t.Fatalf("entity %d at tick %d: decoded %v, the owner had %v", r.ID, sample.Tick, motion.Codes, w.held[sample.Tick].Codes)
			}
			hp := r.Kind.State.Get(r.State, "HP").(int64)
			if hp < w.heardHP {
				t.Fatalf("entity %d went back from %d to %d", r.ID, w.heardHP, hp)
			}
			w.heardHP = hp
		}

		loss := sc.loss
		for tick := range 6000 / max(crowd, 60) * 2 {
			if random.IntN(40) == 0 {
				sc.loss = []float64{loss, 1}[random.IntN(2)]
			}
			if crowd < 100 && random.IntN(4) == 0 {
				sc.viewer.SetView(lookAt(float64(tick), 128))
			}
			for i, w := range walkers {
				k := w.e.Kind
				switch roll := random.IntN(200); {
				case roll == 0:
					sc.zone.Despawn(w.e, 0)
					walkers[i] = spawn()
					continue
				case roll < 10:
					w.dx, w.dy = random.NormFloat64()/2, random.NormFloat64()/2
				case roll < 14:
					w.dx, w.dy = 0, 0
				case roll < 24:
					w.hp++
					sc.set(k, w.v, "HP", w.hp)
				case roll < 26 && k.Name == "scroll":
					sc.set(k, w.v, []string{"Text", "Glyph"}[roll%2], strings.Repeat("x", random.IntN(1500)))
				case roll < 40 && k.Name == "goblin":
					sc.set(k, w.v, "Facing", 6*random.Float64())
				}
				sc.zone.SetState(w.e, world.State{State: w.v.State})
				if w.dx != 0 && random.IntN(12) != 0 {
					w.x, w.y = max(0, min(w.x+w.dx, 256)), max(0, min(w.y+w.dy, 256))
					sc.move(w.e, w.v, w.x, w.y)
					remember(w)
				}
			}
			sc.step()
		}

		sc.heal()
		for id, w := range byID {
			if (!w.e.Gone || sc.seen[id] != nil) && !sc.current(w.e) {
				t.Fatalf("entity %d did not converge", id)
			}
		}
		if in := &sc.viewer.in; in.changes != sc.owner.Changes() || len(in.replicas) != sc.zone.Len() {
			t.Fatalf("the viewer holds %d of %d entities, and %d of %d changes", len(in.replicas), sc.zone.Len(), in.changes, sc.owner.Changes())
		}
	})
}

func TestAnEntityDoesNotHauntThePlaceWhereItWasLastSeen(t *testing.T) {
	sc := newScene(t, testSchema(t), wire.Never)
	sc.viewer.SetView(lookAt(20, 20))
	goblin, v := sc.spawn("goblin", 200, 200)
	sc.run(5)
	sc.move(goblin, v, 200, 20)
	sc.run(60)
	if sc.current(goblin) {
		t.Fatal("motion out of view was sent")
	}
	sc.viewer.SetView(lookAt(200, 200))
	if sc.run(3); !sc.current(goblin) {
		t.Fatal("the viewer still sees the goblin where it used to be")
	}
}

func TestWhatCameAndWentDuringAnOutageIsNotReplayed(t *testing.T) {
	sc := newScene(t, testSchema(t), 25)
	sc.run(5)
	sc.loss = 1
	for range 600 {
		for range 50 {
			e, _ := sc.spawn("goblin", 1, 1)
			sc.zone.Despawn(e, 0)
		}
		sc.step()
	}
	if n := len(sc.owner.out.waiting); n > 2000 {
		t.Errorf("%d of 30,000 despawns are kept for a viewer out of reach", n)
	}
	last, _ := sc.spawn("goblin", 2, 2)
	sc.owner.SendEvent(sc.now, 1, []byte{wire.MsgEvent}, false)
	sc.loss = 0
	sc.run(60)
	events := 0
	sc.viewer.ReadEvents(func(msg []byte) bool {
		if msg[0] == wire.MsgEvent {
			events++
		}
		return true
	})
	if events != 1 || !sc.current(last) {
		t.Errorf("got %d events and the spawn before it: %v; want both", events, sc.current(last))
	}
}

func TestViewsCoverTheirRectangleOnTheWire(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at, size := rapid.Float64Range(-1e12, 1e12), rapid.Float64Range(0, 1e9)
		x, y := at.Draw(t, "x"), at.Draw(t, "y")
		r := wire.Rect{MinX: x, MinY: y, MaxX: x + size.Draw(t, "w"), MaxY: y + size.Draw(t, "h")}
		var from, to viewExchange
		from.set(NewView(r))
		var w bits.Writer
		var rd bits.Reader
		from.pack(&w, 1)
		rd.Reset(w.Data())
		to.unpack(&rd, 1)
		if rd.Err() != nil || !to.theirs.grown(marginShare).Covers(r) {
			t.Fatalf("%v came as %v, %v", r, to.theirs.grown(marginShare), rd.Err())
		}
	})
}

// crowded returns a scene of 500 goblins, and a function that plays one tick of their walking.
func crowded(t testing.TB) (*scene, func()) {
	sc := newScene(t, testSchema(t), 25)
	sc.lag = 20 * time.Millisecond
	sc.hear = func(_ time.Duration, r *Replica, _ News) { r.TakeRecent() }
	var goblins []*world.Entity
	var values []*schema.Value
	for i := range 500 {
		e, v := sc.spawn("goblin", float64(i%25*10), float64(i/25*12))
		goblins, values = append(goblins, e), append(values, v)
	}
	return sc, func() {
		phase := int(sc.tick % 50)
		sc.viewer.SetView(lookAt(100+float64(min(phase, 50-phase)), 100))
		for i, e := range goblins {
			v := values[i]
			v.Pose[e.Kind.PoseSize-1] = float64(i/25*12) + 0.3*float64(min(phase, 50-phase))
			e.Kind.Round(v.Pose, v.Motion.Codes)
			sc.zone.Move(e, world.Mark{Tick: sc.tick + 1}, v.Motion)
			if i%50 == phase {
				v.State.Codes[0] ^= 1
				sc.zone.SetState(e, world.State{At: sc.now, State: v.State})
			}
		}
		sc.step()
	}
}

func TestASteadyTickAllocatesNothing(t *testing.T) {
	sc, tick := crowded(t)
	for range 600 {
		tick()
	}
	before := sc.owner.Link.Stats().BytesOut
	allocs := testing.AllocsPerRun(1, func() {
		for range 100 {
			tick()
		}
	})
	if sent := sc.owner.Link.Stats().BytesOut - before; allocs != 0 || sent < 200*50 {
		t.Errorf("%v allocations in 100 ticks, and %d bytes sent in 200; want none, and real traffic", allocs, sent)
	}
}

func TestMostTicksOnALossyPathAllocateNothing(t *testing.T) {
	sc, tick := crowded(t)
	sc.drop = func([]byte) bool { return sc.tick%10 == 0 && sc.now%interval == 0 }
	for range 600 {
		tick()
	}
	if allocs := testing.AllocsPerRun(50, tick); allocs != 0 || !sc.owner.Link.Lossy() {
		t.Errorf("%v allocations in a tick, at a loss of %v", allocs, sc.owner.Link.Stats().Loss)
	}
}

func BenchmarkTick(b *testing.B) {
	_, tick := crowded(b)
	for range 600 {
		tick()
	}
	b.ReportAllocs()
	for b.Loop() {
		tick()
	}
}
