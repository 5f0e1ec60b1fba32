package smooth

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	ms       = time.Millisecond
	interval = 100 * ms
)

// A lift moves along one axis, and has a floor as its state.
type lift struct {
	*Track
	kind *schema.Kind
}

func newLift(t *testing.T, first Key, noExtrapolation bool) lift {
	s, err := schema.Compile(schema.Game{Name: "caves", Kinds: []schema.KindDef{{Name: "lift", NoExtrapolation: noExtrapolation, Fields: []schema.Field{
		{Name: "Pos", Type: schema.Vec2, Role: schema.Position},
		{Name: "Floor", Type: schema.Uint8},
	}}}})
	if err != nil {
		t.Fatal(err)
	}
	kind := s.Kinds[0]
	v := kind.New()
	return lift{new(Pool).Track(kind, interval, first, v.Motion, world.State{State: v.State}), kind}
}

func (l lift) add(k Key, height float64, drawn time.Duration) {
	motion := l.kind.New().Motion
	l.kind.Round([]float64{0, height}, motion.Codes)
	l.Extend(k.Time, k, motion, drawn)
}

func (l lift) reach(floor uint64, at time.Duration) {
	l.Restate(world.State{At: at, State: schema.Part{Codes: []uint64{floor}}}, false)
}

type heights map[time.Duration]float64

func expect(t *testing.T, read func(time.Duration, []float64) (Key, schema.Part), want heights) {
	t.Helper()
	for at, height := range want {
		pose := []float64{0, 0}
		if read(at, pose); math.Abs(pose[1]-height) > 1e-9 {
			t.Errorf("at %v the height is %v, want %v", at, pose[1], height)
		}
	}
}

func TestMotionGoesOnBrieflyAndThenStays(t *testing.T) {
	for noExtrapolation, want := range map[bool]heights{
		false: {-50 * ms: 0, 50 * ms: 0.5, 200 * ms: 2, 350 * ms: 3.5, time.Hour: 3.5},
		true:  {50 * ms: 0.5, 200 * ms: 1, time.Hour: 1},
	} {
		l := newLift(t, Key{}, noExtrapolation)
		l.add(Key{Time: 100 * ms}, 1, 0)
		expect(t, l.Draw, want)
	}
}

func TestALateStopIsJoinedFromWhereTheEntityWasDrawnButAtHasTheTruth(t *testing.T) {
	l := newLift(t, Key{}, false)
	l.add(Key{Time: 100 * ms}, 1, 0)
	l.add(Key{Time: 300 * ms, Rest: true}, 1, 200*ms)
	expect(t, l.Draw, heights{200 * ms: 2, 250 * ms: 1.5, 300 * ms: 1, 400 * ms: 1})
	expect(t, l.At, heights{200 * ms: 1, 250 * ms: 1})
}

func TestAnEntityThatWasDrawnAheadWaitsForOneThatIsStillOnItsWay(t *testing.T) {
	l := newLift(t, Key{}, false)
	l.add(Key{Time: 100 * ms}, 1, 0)
	l.add(Key{Time: 5000 * ms}, 2, 4900*ms)
	expect(t, l.Draw, heights{4950 * ms: 3.5, time.Hour: 3.5})
	l.add(Key{Time: 5100 * ms}, 3, 5000*ms)
	l.add(Key{Time: 5200 * ms}, 4, 5100*ms)
	expect(t, l.Draw, heights{5100 * ms: 3.5, 5150 * ms: 3.75, 5200 * ms: 4})
}

func TestARestingEntitySetsOffAtItsOwnSpeed(t *testing.T) {
	l := newLift(t, Key{Rest: true}, false)
	l.add(Key{Time: 9000 * ms, Since: 8900 * ms}, 1, 8850*ms)
	expect(t, l.Draw, heights{8860 * ms: 0, 8950 * ms: 0.5})
}

func TestOneThatWasDrawnHurryingIsGuessedAtItsOwnPace(t *testing.T) {
	l := newLift(t, Key{Time: 200 * ms, Rest: true}, false)
	l.add(Key{Time: 300 * ms, Since: 100 * ms}, 2, 0)
	expect(t, l.Draw, heights{250 * ms: 1, 400 * ms: 3, time.Hour: 4.5})
}

func TestNothingGlidesAcrossAJumpOrAGap(t *testing.T) {
	l := newLift(t, Key{}, false)
	l.add(Key{Time: 100 * ms, Jumps: 1}, 50, 0)
	expect(t, l.Draw, heights{99 * ms: 0, 100 * ms: 50, 180 * ms: 50})
	l.add(Key{Time: 2600 * ms, Jumps: 1}, 90, 2500*ms)
	expect(t, l.Draw, heights{2599 * ms: 50, 2600 * ms: 90, 2700 * ms: 90})
}

func TestAGuessGoesOnBeingEasedBackWhenAJumpIsToCome(t *testing.T) {
	l := newLift(t, Key{}, false)
	l.add(Key{Time: 100 * ms}, 1, 0)
	l.add(Key{Time: 210 * ms, Rest: true}, 1, 200*ms)
	l.add(Key{Time: 600 * ms, Rest: true, Jumps: 1}, 50, 225*ms)
	expect(t, l.Draw, heights{225 * ms: 1.5, 250 * ms: 1, 599 * ms: 1, 600 * ms: 50})
}

func TestAKeyThatWasPutOffHidesNoGap(t *testing.T) {
	l := newLift(t, Key{}, false)
	l.add(Key{Time: 100 * ms, Jumps: 1}.NotBefore(600*ms), 50, 0)
	l.add(Key{Time: 700 * ms, Jumps: 1}, 90, 0)
	expect(t, l.Draw, heights{650 * ms: 50, 700 * ms: 90})
}

func TestAGuessIsEasedBackSoonThoughTheNextSampleIsFarOff(t *testing.T) {
	l := newLift(t, Key{}, false)
	l.add(Key{Time: 100 * ms}, 1, 0)
	l.add(Key{Time: 200 * ms}, 0, 180*ms)
	l.add(Key{Time: 600 * ms}, 0, 190*ms)
	expect(t, l.Draw, heights{340 * ms: 0, 500 * ms: 0})
}

func TestASampleThatComesAfterALaterKeyTakesItsPlace(t *testing.T) {
	l := newLift(t, Key{}, false)
	l.add(Key{Time: 130 * ms, Rest: true, Jumps: 1}, 50, 0)
	l.add(Key{Time: 100 * ms}, 1, 0)
	expect(t, l.Draw, heights{50 * ms: 0.5, 129 * ms: 1, 130 * ms: 50})
}

func TestHasteningBringsAStateForwardWithItsJump(t *testing.T) {
	l := newLift(t, Key{Rest: true}, false)
	l.add(Key{Time: 130 * ms, Rest: true, Jumps: 1}, 50, 0)
	l.reach(7, 130*ms)
	if more := l.Show(40 * ms); !more || l.Shown().Values.Codes[0] != 0 {
		t.Errorf("before its moment, floor %v is shown, and there is more: %v", l.Shown().Values.Codes, more)
	}
	l.Hasten(40 * ms)
	if more := l.Show(40 * ms); more || l.Shown().Values.Codes[0] != 7 {
		t.Errorf("hastened, floor %v is shown, and there is more: %v", l.Shown().Values.Codes, more)
	}
	expect(t, l.Draw, heights{39 * ms: 0, 40 * ms: 50})
}

func TestATrackThatForgetsStaysSmallAndAllocatesNothing(t *testing.T) {
	l := newLift(t, Key{}, false)
	motion, floor, now := l.kind.New().Motion, schema.Part{Codes: []uint64{0}}, time.Duration(0)
	tick := func() {
		now += interval
		floor.Codes[0] = uint64(now / interval % 200)
		l.Extend(now, Key{Time: now}, motion, now-2*interval)
		l.Restate(world.State{At: now, State: floor}, false)
		l.Forget(now - time.Second)
	}
	for range 100 {
		tick()
	}
	if allocs := testing.AllocsPerRun(100, tick); allocs != 0 || len(l.keys) > 17 || len(l.list) > 11 {
		t.Errorf("%v allocations a tick, with %d keys and %d states", allocs, len(l.keys), len(l.list))
	}
	if got, want := l.StateAt(now - time.Second).Values.Codes[0], uint64((now/interval-10)%200); got != want {
		t.Errorf("a second ago it was at floor %d, want %d", got, want)
	}
}

func TestTheDelayFollowsJitterWithoutTimeGoingBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	d := NewDelay(0, interval, 20*ms)
	var now, drawn time.Duration
	for _, jitter := range []time.Duration{5 * ms, 150 * ms, 5 * ms} {
		for range 200 {
			now += interval
			d.Observe(wire.Tick(now/interval), 20*ms+time.Duration(random.Int64N(int64(jitter))))
			if next := d.DrawTime(now); next <= drawn && now > time.Second {
				t.Fatalf("the time drawn went from %v to %v", drawn, next)
			}
			drawn = d.DrawTime(now)
		}
		if beyond := now - drawn - interval - 20*ms; beyond < jitter*3/4 || beyond > jitter+margin {
			t.Errorf("with %v of jitter the delay allows %v for it", jitter, beyond)
		}
	}
}
