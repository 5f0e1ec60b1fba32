package guard

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

var (
	fine     = Verdict{}
	teleport = Verdict{Reason: Teleported}
	fast     = Verdict{Refused: true, Reason: TooFast}
	ahead    = Verdict{Refused: true}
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
			if v := r.checkAt(r.settings.TimeOf(r.mark.Tick) + lag); v != fine {
				t.Fatalf("verdict %v at tick %d", v, r.mark.Tick)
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
			if v := r.check(); v != fine {
				t.Errorf("%s: verdict %v at tick %d", vector, v, r.mark.Tick)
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
			if gained := (share - 1.1) * elapsed; r.check() == fine && gained > 2.1 {
				t.Fatalf("it is %.1f s of travel ahead after %.1f s", gained, elapsed)
			}
		}
		r.run(direction, share)
		if v := r.check(); v != fast {
			t.Fatalf("verdict %v after 15 s at %v times its speed", v, share)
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
		{"the first sample", 1, 500, 0, fine},
		{"a second's hitch", 1, 506, 0, fine},
		{"another at once", 1, 512, 0, fast},
		{"the same place, in its own time", 10, 512, 0, fine},
		{"an hour's rest", 36_000, 512, 0, fine},
		{"a leap on what that saved", 1, 530, 0, fast},
		{"a teleport", 1, 0, world.Teleports, teleport},
		{"walking on from there", 1, 0.6, 0, fine},
		{"being set down by a leader", 1, 900, world.Landings, fine},
	} {
		r.pose[0], r.mark = step.x, world.Mark{Tick: r.mark.Tick + step.ticks, Jumps: world.Count(r.mark.Jumps, step.counter)}
		if got := r.check(); got != step.want {
			t.Fatalf("%s: verdict %v, want %v", step.what, got, step.want)
		}
	}
}

func TestASampleFromTheFutureBuysNoDistance(t *testing.T) {
	r := newRunner(t, schema.Vec2, "1/64", "6", 10)
	r.check()
	r.pose[0], r.mark.Tick = 12, r.settings.TickAt(maxAhead)+2
	if v := r.checkAt(0); v != ahead {
		t.Errorf("past the limit: verdict %v, want Ahead", v)
	}
	r.mark.Tick--
	if v := r.checkAt(0); v != fine {
		t.Errorf("at the limit: verdict %v, want Fine", v)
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

// Whatever an owner sends, viewers get no further than its speed allows, and end up where it rests.
func TestATowKeepsToTheSpeedAndArrives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRunner(t, vectors.Draw(t, "vector"), "1/1024", "6", rates.Draw(t, "rate"))
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		lag := wire.Tick(rapid.IntRange(-3*r.settings.Rate, r.settings.Rate).Draw(t, "lag"))
		motion := r.kind.New().Motion
		r.kind.Round(r.pose, motion.Codes)
		r.mark.Tick = 1000
		present := r.mark.Tick + max(lag, 0)
		r.Leash = Resume(r.settings, r.kind, r.mark, motion.Codes)
		r.resumed = false // or else its first sample is free
		r.mark.Tick -= min(lag, 0)

		var tow *Tow
		shown, travelled := r.kind.PointOf(motion.Codes), 0.0
		show := func(mark world.Mark, motion schema.Part) {
			at := r.kind.PointOf(motion.Codes)
			shown, travelled = at, travelled+distance(shown, at)
			// Besides what it had saved, rounding may add two steps to each sample.
			if most := mostSaved(r.settings, r.kind, 0.06) + travel(r.settings, r.kind, mark.Tick-1000) + float64(mark.Tick-1000)/256; travelled > most {
				t.Fatalf("it has gone %v by tick %d, and may go %v", travelled, mark.Tick, most)
			}
		}
		for sent := 0; sent <= 200 || tow != nil && tow.Behind(); sent++ {
			if present++; sent <= 200 {
				r.run(anyDirection(random), []float64{0, 0, 0, 0.5, 1, 1, 2, 10}[random.IntN(8)])
				r.mark.Rest = sent == 200
				r.kind.Round(r.pose, motion.Codes)
				if tow != nil && tow.Done(&r.Leash) {
					tow = nil
				}
				if before := r.Leash; r.checkAt(r.settings.TimeOf(present)).Refused && tow == nil {
					tow = NewTow(r.settings, r.kind, before, r.mark, motion)
				}
				if tow == nil {
					show(r.mark, motion)
					continue
				}
				tow.Aim(r.mark, motion)
			}
			if tow.Pull(present) {
				show(tow.Shown())
			}
			if sent > 5000 {
				t.Fatal("it never arrives")
			}
		}
		if at := r.kind.PointOf(motion.Codes); shown != at {
			t.Fatalf("it is shown at %v, and rests at %v", shown, at)
		}
	})
}

func TestAnHeirDoesNotPayForTheGapThatItInherits(t *testing.T) {
	r := newRunner(t, schema.Vec2, "1/16", "10", 10)
	codes := r.kind.New().Motion.Codes
	r.kind.Round(r.pose, codes)
	r.Leash = Resume(r.settings, r.kind, r.mark, codes)
	// Each of these takes most of the second that may be saved up.
	for range 2 {
		r.run([3]float64{1}, 9)
		if got := r.checkAt(time.Second); got != fine {
			t.Errorf("at tick %d the verdict is %+v, want none", r.mark.Tick, got)
		}
	}
}
