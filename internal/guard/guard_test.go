package guard

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/schema"
	"github.com/warren/warren/internal/wire"
	"github.com/warren/warren/internal/world"
)

// A runner is an entity on a leash.
type runner struct {
	Leash
	kind     *schema.Kind
	settings wire.Settings
	pose     []float64
	mark     world.Mark
}

func newRunner(t rapid.TB, vector schema.Type, step, speed schema.Number, rate int) *runner {
	s, err := schema.Compile(schema.Game{Name: "caves", Kinds: []schema.KindDef{{Name: "hero", Fields: []schema.Field{
		{Name: "Pos", Type: vector, Role: schema.Position, Min: "-1000000", Max: "1000000", Step: step, Speed: speed},
	}}}})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return &runner{kind: s.Kinds[0], settings: wire.Settings{Rate: rate}, pose: s.Kinds[0].New().Pose}
}

// run goes in a direction for one tick, at a share of the kind's speed.
func (r *runner) run(direction [3]float64, share float64) {
	length := 0.0
	for i := range r.pose {
		length = math.Hypot(length, direction[i])
	}
	for i := range r.pose {
		r.pose[i] += direction[i] / length * share * r.kind.Speed * r.settings.Interval().Seconds()
	}
	r.mark.Tick++
}

// checkAt rules on the rounded pose, at a time on the room's clock.
func (r *runner) checkAt(now time.Duration) Verdict {
	codes := r.kind.New().Motion.Codes
	r.kind.Round(r.pose, codes)
	return r.Check(now, r.settings, r.kind, r.mark, codes)
}

func (r *runner) check() Verdict { return r.checkAt(r.settings.TimeOf(r.mark.Tick)) }

var (
	vectors = rapid.SampledFrom([]schema.Type{schema.Vec2, schema.Vec3})
	rates   = rapid.IntRange(1, wire.MaxRate)
	losses  = rapid.SampledFrom([]float64{0, 0.1, 0.5, 0.96})
)

func anyDirection(random *rand.Rand) [3]float64 {
	return [3]float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
}

func TestAnHonestMoverIsNeverFlagged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		step := rapid.SampledFrom([]schema.Number{"", "1/1024", "1/64", "0.1", "1", "16"}).Draw(t, "step")
		speed := rapid.SampledFrom([]schema.Number{"0.01", "1", "6", "500"}).Draw(t, "speed")
		r := newRunner(t, vectors.Draw(t, "vector"), step, speed, rates.Draw(t, "rate"))
		loss, turns := losses.Draw(t, "loss"), rapid.SampledFrom([]float64{0, 0.05, 1}).Draw(t, "turns")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		direction := anyDirection(random)
		for range 1000 {
			if random.Float64() < turns {
				direction = anyDirection(random)
			}
			if r.run(direction, 1); random.Float64() < loss {
				continue
			}
			lag := time.Duration(random.Int64N(int64(5 * time.Second)))
			if v := r.checkAt(r.settings.TimeOf(r.mark.Tick) + lag); v != Fine {
				t.Fatalf("verdict %d at tick %d", v, r.mark.Tick)
			}
		}
	})
}

// The worst that rounding can do is to turn a tiny move into a step on every axis.
func TestPacingOverTheCornerOfAStepIsNotFlagged(t *testing.T) {
	for _, vector := range []schema.Type{schema.Vec2, schema.Vec3} {
		r := newRunner(t, vector, "1", "6", 60)
		for i := range r.pose {
			r.pose[i] = 0.49
		}
		for way := 1.0; r.mark.Tick < 1000; way = -way {
			r.run([3]float64{way, way, way}, 1)
			if v := r.check(); v != Fine {
				t.Errorf("%s: verdict %d at tick %d", vector, v, r.mark.Tick)
				break
			}
		}
	}
}

func TestAFastMoverIsCaughtAndGetsNoFurtherThanItsSpeedAllows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRunner(t, vectors.Draw(t, "vector"), "1/1024", "6", rates.Draw(t, "rate"))
		loss, share := losses.Draw(t, "loss"), rapid.Float64Range(1.25, 100).Draw(t, "share")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		direction := anyDirection(random)
		r.check()
		for r.settings.TimeOf(r.mark.Tick) < 15*time.Second {
			if r.run(direction, share); random.Float64() < loss {
				continue
			}
			elapsed := r.settings.TimeOf(r.mark.Tick).Seconds()
			if gained := (share - 1.1) * elapsed; r.check() == Fine && gained > 2.1 {
				t.Fatalf("it is %.1f s of travel ahead after %.1f s", gained, elapsed)
			}
		}
		r.run(direction, share)
		if v := r.check(); v != Fast {
			t.Fatalf("verdict %d after 15 s at %v times its speed", v, share)
		}
	})
}

func TestJumpsAndRests(t *testing.T) {
	r := newRunner(t, schema.Vec2, "1/64", "6", 10)
	for _, step := range []struct {
		what    string
		ticks   wire.Tick
		x       float64
		counter uint8
		want    Verdict
	}{
		{"the first sample", 1, 500, 0, Fine},
		{"a second's hitch", 1, 506, 0, Fine},
		{"another at once", 1, 512, 0, Fast},
		{"the same place, in its own time", 10, 512, 0, Fine},
		{"an hour's rest", 36_000, 512, 0, Fine},
		{"a leap on what that saved", 1, 530, 0, Fast},
		{"a teleport", 1, 0, world.Teleports, Teleport},
		{"walking on from there", 1, 0.6, 0, Fine},
		{"being set down by a leader", 1, 900, world.Landings, Fine},
	} {
		r.pose[0], r.mark = step.x, world.Mark{Tick: r.mark.Tick + step.ticks, Jumps: world.Count(r.mark.Jumps, step.counter)}
		if got := r.check(); got != step.want {
			t.Fatalf("%s: verdict %d, want %d", step.what, got, step.want)
		}
	}
}

func TestASampleFromTheFutureBuysNoDistance(t *testing.T) {
	r := newRunner(t, schema.Vec2, "1/64", "6", 10)
	r.check()
	r.pose[0], r.mark.Tick = 12, r.settings.TickAt(maxAhead)+2
	if v := r.checkAt(0); v != Ahead {
		t.Errorf("past the limit: verdict %d, want Ahead", v)
	}
	r.mark.Tick--
	if v := r.checkAt(0); v != Fine {
		t.Errorf("at the limit: verdict %d, want Fine", v)
	}
}

func TestReportsAreRationedByReason(t *testing.T) {
	var reports Reports
	allowed := map[string]int{}
	for now := time.Duration(0); now < 3*time.Second; now += 10 * time.Millisecond {
		for _, reason := range []string{TooFast, Forged, Teleported} {
			if reports.Allow(now, reason) {
				allowed[reason]++
			}
		}
	}
	if allowed[TooFast] != 3 || allowed[Forged] != 3 || allowed[Teleported] != 3*32 {
		t.Errorf("in 3 s, %v were allowed", allowed)
	}
}
