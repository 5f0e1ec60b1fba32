package replica

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/lab/need"
	"github.com/warren/warren/internal/lab/workload/bodies"
)

func schemaOf(t rapid.TB, fields ...schema.Field) *schema.Schema {
	s, err := schema.Compile(schema.Game{Name: "sky", Kinds: []schema.KindDef{{Name: "rock", Fields: fields}}})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return s
}

func rocks(t rapid.TB) *schema.Schema {
	return schemaOf(t,
		schema.Field{Name: "Pos", Type: schema.Vec3, Role: schema.Position, Min: "-64", Max: "64", Step: "0.01"},
		schema.Field{Name: "Rot", Type: schema.Quat, Role: schema.Motion})
}

// everything has a lane of each sort, at its narrowest and its widest.
func everything(t rapid.TB) *schema.Schema {
	return schemaOf(t,
		schema.Field{Name: "Pos", Type: schema.Vec2, Role: schema.Position},
		schema.Field{Name: "Rot", Type: schema.Quat, Role: schema.Motion},
		schema.Field{Name: "Exact", Type: schema.Float64, Role: schema.Motion},
		schema.Field{Name: "Side", Type: schema.Float64, Role: schema.Motion, Angle: true, Bits: 1},
		schema.Field{Name: "Turn", Type: schema.Float64, Role: schema.Motion, Angle: true, Bits: 32},
		schema.Field{Name: "Lit", Type: schema.Bool, Role: schema.Motion},
		schema.Field{Name: "Count", Type: schema.Uint64, Role: schema.Motion})
}

func TestAnyMotionIsDecodedExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sc := newScene(t, everything(t), 3)
		sc.drawWeather(t)
		random, held := sc.random, map[wire.Tick][]uint64{}
		e, v := sc.spawn("rock", 0, 0)
		lanes, codes, steps := e.Kind.Motion.Lanes, v.Motion.Codes, make([]uint64, len(v.Motion.Codes))
		sent := map[wire.Tick]Sample{0: e.Mark(e.Newest)}
		held[0] = slices.Clone(codes)
		sc.hear = func(_ time.Duration, r *Replica, _ News) {
			s, motion := r.Newest()
			if was := sent[s.Tick]; !slices.Equal(motion.Codes, held[s.Tick]) || s.Rest != was.Rest || s.Jumps != was.Jumps || s.Ago != was.Ago {
				t.Fatalf("decoded %+v %v, and the owner had %+v %v", s, motion.Codes, was, held[s.Tick])
			}
		}
		var jumps uint8
		for range 150 {
			for i := range lanes {
				switch random.IntN(30) {
				case 0:
					steps[i] = uint64(int64(random.Uint64()) >> random.IntN(64))
				case 1:
					steps[i] = 0
				case 2:
					codes[i] = []uint64{0, lanes[i].Max, random.Uint64()}[random.IntN(3)]
				}
				if codes[i] += steps[i]; lanes[i].Max != math.MaxUint64 {
					codes[i] %= lanes[i].Max + 1
				}
			}
			if random.IntN(20) == 0 {
				jumps = world.Count(jumps, world.Teleports)
			}
			mark := world.Mark{Tick: sc.tick + 1, Jumps: jumps, Rest: random.IntN(10) == 0, Woke: uint8(random.IntN(maxParts))}
			if mark.Rest {
				mark.Ago = uint8(random.IntN(3 * world.Parts))
			}
			if random.IntN(8) != 0 {
				sc.zone.Move(e, mark, v.Motion)
				sent[mark.Tick], held[mark.Tick] = mark, slices.Clone(codes)
			}
			sc.step()
		}
		if sc.heal(); !sc.current(e) {
			t.Fatal("the viewer did not converge")
		}
	})
}

// tumble returns a function that plays so many ticks of the bodies, and returns the bytes of packets for each body and tick.
func tumble(sc *scene) func(ticks int) float64 {
	field := bodies.NewScene(1)
	var all []*world.Entity
	var v *schema.Value
	for range field.Poses {
		var e *world.Entity
		e, v = sc.spawn("rock", 0, 0)
		all = append(all, e)
	}
	return func(ticks int) float64 {
		before := sc.owner.Link.Stats().BytesOut
		for range ticks {
			field.Step()
			field.Step()
			for i, e := range all {
				copy(v.Pose[copy(v.Pose, field.Poses[i].Pos[:]):], field.Poses[i].Rot[:])
				e.Kind.Round(v.Pose, v.Motion.Codes)
				sc.zone.Move(e, world.Mark{Tick: sc.tick + 1}, v.Motion)
			}
			sc.step()
		}
		return float64(sc.owner.Link.Stats().BytesOut-before) / float64(ticks*len(all))
	}
}

func TestATumblingBodyCostsUnderAByteAndTheMeterSaysWhere(t *testing.T) {
	sc := newScene(t, rocks(t), 25)
	sc.lag = 140 * time.Millisecond // so a baseline is four ticks old
	play := tumble(sc)
	play(150)
	sent, read := measured(sc)
	each := play(150)
	sc.heal()
	cost := sent.Kinds[sc.schema.Kinds[0]]
	var fields uint64
	for _, bits := range cost.Fields {
		fields += bits
	}
	if share := float64(fields) / 8 / (each * 150 * bodies.Count); each > 0.7 || share < 0.85 || share > 1 || cost.Fields[3] < fields/4 {
		t.Errorf("a body takes %.2f bytes, of which its fields have %.2f: %v bits", each, share, cost.Fields)
	}
	if got := read.Kinds[sc.schema.Kinds[0]]; got.Bits < cost.Bits || got.Bits > cost.Bits+cost.Bits/20 {
		t.Errorf("%d bits were written, and %d read with those that were on their way", cost.Bits, got.Bits)
	}
}

func TestAViewerThatHasLostItsLessonsIsTaughtAfresh(t *testing.T) {
	sc, tick := crowded(t)
	for range 20 {
		tick()
	}
	*sc.viewer.in.pupil = pupil{}
	for range 40 {
		tick()
	}
	sc.heal()
	for _, e := range sc.zone.Slots() {
		if !sc.current(e) {
			t.Fatalf("entity %d did not converge", e.ID)
		}
	}
}

func TestOneLaneOfThousandsCostsLittle(t *testing.T) {
	cell := &schema.Field{Type: schema.Uint8}
	for _, role := range []schema.Role{schema.Motion, ""} {
		length := map[schema.Role]int{schema.Motion: 4096, "": 256}[role]
		sc := newScene(t, schemaOf(t, schema.Field{Name: "Pos", Type: schema.Vec2, Role: schema.Position},
			schema.Field{Name: "Row", Type: schema.Array, Len: length, Elem: cell, Role: role}), 25)
		e, v := sc.spawn("rock", 0, 0)
		sc.run(10)
		before := sc.owner.Link.Stats().BytesOut
		for i := range 50 {
			sc.set(e.Kind, v, fmt.Sprintf("Row[%d]", i*97%length), i+1)
			sc.zone.Move(e, world.Mark{Tick: sc.tick + 1}, v.Motion)
			sc.zone.SetState(e, world.State{State: v.State})
			sc.step()
		}
		each := (sc.owner.Link.Stats().BytesOut - before) / 50
		if sc.heal(); !sc.current(e) || each > 25 {
			t.Errorf("%q: a change takes %d bytes, and the viewer is current: %v", role, each, sc.current(e))
		}
	}
}

// Whichever of its versions a viewer has, and however many viewers there are, patches bring it to the owner's text.
func TestPatchesReachEveryViewer(t *testing.T) {
	s := testSchema(t)
	rapid.Check(t, func(t *rapid.T) {
		sc := newScene(t, s, 25)
		sc.drawWeather(t)
		random, text := sc.random, strings.Repeat("a scroll of some length. ", rapid.IntRange(1, 60).Draw(t, "length"))
		e, _ := sc.spawn("scroll", 1, 1)
		had := map[string]bool{"": true}
		sc.hear = func(_ time.Duration, r *Replica, _ News) {
			if !had[r.State.Blobs[0]] {
				t.Fatalf("the owner never had %q", r.State.Blobs[0])
			}
		}
		for range 80 {
			for range random.IntN(3) {
				at := random.IntN(len(text) + 1)
				text = text[:at] + fmt.Sprint(random.IntN(1000)) + text[min(at+random.IntN(7), len(text)):]
				had[text] = true
				switch sc.change(e, 0, "Text", text); random.IntN(6) {
				case 0: // another viewer is told
					e.Patches(nil, 0, e.Version-1)
				case 1: // this one is, in the middle of an edit
					sc.zone.HandOn(e, 1, wire.Term{Epoch: 1, Handovers: e.Handovers + 1})
					sc.owner.Release()
					sc.flush(sc.owner, sc.viewer)
				}
			}
			sc.step()
		}
		if sc.heal(); !sc.current(e) {
			t.Fatal("the viewer did not converge")
		}
	})
}

// orbits codes and decodes motion that is worked out in integers, and returns a hash of the cargo.
func orbits(t *testing.T) string {
	sc, random := newScene(t, rocks(t), 25), rand.New(rand.NewPCG(3, 4))
	type orbit struct {
		e     *world.Entity
		v     *schema.Value
		x, y  int64 // go round a circle
		speed int64
	}
	var all []*orbit
	for range 40 {
		o := &orbit{x: 300 << 16}
		o.e, o.v = sc.spawn("rock", 0, 0)
		all = append(all, o)
	}
	hash, s := sha256.New(), &sc.owner.out
	for seq := uint64(1); seq <= 300; seq++ {
		for i, o := range all {
			if seq == 1 || random.IntN(50) == 0 {
				o.speed = random.Int64N(200)
			}
			o.x -= o.y * o.speed >> 10
			o.y += o.x * o.speed >> 10
			codes := o.v.Motion.Codes
			codes[0], codes[1], codes[2] = uint64(6400+o.x>>14), uint64(6400+o.y>>14), seq*uint64(i)/3
			codes[3], _ = schema.JoinRotation(i%4, [4]int64{o.x >> 16, o.y >> 16, o.x >> 17, o.y >> 17})
			sc.zone.Move(o.e, world.Mark{Tick: sc.tick + 1}, o.v.Motion)
		}
		sc.tick++
		s.runTick(0, sc.tick, View{})
		sc.zone.EndTick()
		var w bits.Writer
		var r bits.Reader
		(*cargo)(sc.owner).Pack(&w, seq, 8*wire.MaxPacket)
		hash.Write(w.Data())
		r.Reset(w.Data())
		if err := (*cargo)(sc.viewer).Unpack(&r, seq); err != nil || !sc.current(all[seq%40].e) {
			t.Fatalf("packet %d is not read as it was written: %v", seq, err)
		}
		s.settle(seq-min(seq, 2), true)
	}
	return fmt.Sprintf("orbits %x", hash.Sum(nil))
}

func TestOrbits(t *testing.T) { t.Log(orbits(t)) }

func TestOtherPlatformsCodeTheSameBits(t *testing.T) {
	want := orbits(t)
	need.OtherPlatforms(t, func(t *testing.T, p need.Platform) {
		out, err := p.Command(t, []string{"test", "-c", "."}, "-test.run=TestOrbits", "-test.v").CombinedOutput()
		if err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("got %s (%v), want %s", out, err, want)
		}
	})
}

func BenchmarkTumblingTick(b *testing.B) {
	play := tumble(newScene(b, rocks(b), 25))
	play(100)
	b.ReportAllocs()
	for b.Loop() {
		play(1)
	}
}

// FuzzMotion gives a viewer of every sort of lane some honest packets, and then others.
func FuzzMotion(f *testing.F) {
	s := everything(f)
	sc := newScene(f, s, 25)
	e, v := sc.spawn("rock", 0, 0)
	var honest [][]byte
	for seq := uint64(1); seq <= 8; seq++ {
		sc.tick++
		sc.owner.out.runTick(0, sc.tick, View{})
		sc.zone.EndTick()
		var w bits.Writer
		(*cargo)(sc.owner).Pack(&w, seq, 8*wire.MaxPacket)
		sc.owner.out.settle(seq, true)
		honest = append(honest, w.Data())
		f.Add(uint8(seq-1), w.Data(), w.Data())
		sc.set(e.Kind, v, "Pos.X", float64(seq))
		v.Motion.Codes[len(v.Motion.Codes)-3] += 1<<20 + 3
		v.Motion.Codes[len(v.Motion.Codes)-3] &= e.Kind.Motion.Lanes[len(v.Motion.Codes)-3].Max
		sc.zone.Move(e, world.Mark{Tick: sc.tick + 1}, v.Motion)
	}
	f.Fuzz(func(t *testing.T, after uint8, first, second []byte) {
		p := wary(t, s)
		_ = unpackAll(p, append(slices.Clone(honest[:int(after)%len(honest)]), first, second, first, second)...)
		checkBooks(t, &p.in)
	})
}

func TestATumblingTickAllocatesNothing(t *testing.T) {
	play := tumble(newScene(t, rocks(t), 25))
	play(100)
	if allocs := testing.AllocsPerRun(20, func() { play(1) }); allocs != 0 {
		t.Errorf("%v allocations in a tick", allocs)
	}
}
