package smooth

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	ms       = time.Millisecond
	interval = 100 * ms
)

// A lift moves along one axis.
type lift struct {
	*Track
	kind *schema.Kind
}

func newLift(t *testing.T, first Key) lift {
	s, err := schema.Compile(schema.Game{Name: "caves", Kinds: []schema.KindDef{{Name: "lift", Fields: []schema.Field{
		{Name: "Height", Type: schema.Float64, Role: schema.Motion},
	}}}})
	if err != nil {
		t.Fatal(err)
	}
	kind := s.Kinds[0]
	return lift{NewTrack(kind, interval, first, kind.New().Motion.Codes), kind}
}

func (l lift) add(k Key, height float64, drawn time.Duration) {
	codes := []uint64{0}
	l.kind.Round([]float64{height}, codes)
	l.Add(k, codes, drawn)
}

func (l lift) expect(t *testing.T, heights map[time.Duration]float64) {
	t.Helper()
	for at, want := range heights {
		pose := []float64{0}
		if l.At(at, pose); math.Abs(pose[0]-want) > 1e-9 {
			t.Errorf("at %v the height is %v, want %v", at, pose[0], want)
		}
	}
}

func TestMotionGoesOnBrieflyAndThenReturnsToTheLastSample(t *testing.T) {
	l := newLift(t, Key{})
	l.add(Key{Time: 100 * ms}, 1, 0)
	l.expect(t, map[time.Duration]float64{-50 * ms: 0, 50 * ms: 0.5, 200 * ms: 2, 350 * ms: 3.5, 500 * ms: 2, l.Still(): 1, time.Hour: 1})
}

func TestALateSampleIsJoinedFromWhereTheEntityWasDrawn(t *testing.T) {
	l := newLift(t, Key{})
	l.add(Key{Time: 100 * ms}, 1, 0)
	l.add(Key{Time: 300 * ms, Rest: true}, 1, 200*ms)
	l.expect(t, map[time.Duration]float64{200 * ms: 2, 250 * ms: 1.5, 300 * ms: 1, 400 * ms: 1})
}

func TestARestingEntitySetsOffAtItsOwnSpeed(t *testing.T) {
	l := newLift(t, Key{Rest: true})
	l.add(Key{Time: 9000 * ms, Since: 8900 * ms}, 1, 8850*ms)
	l.expect(t, map[time.Duration]float64{8860 * ms: 0, 8950 * ms: 0.5})
}

func TestNothingGlidesAcrossAJumpOrAGap(t *testing.T) {
	l := newLift(t, Key{})
	l.add(Key{Time: 100 * ms, Jump: true}, 50, 0)
	l.expect(t, map[time.Duration]float64{99 * ms: 0, 100 * ms: 50, 180 * ms: 50})
	l.add(Key{Time: 2600 * ms}, 90, 2500*ms)
	l.expect(t, map[time.Duration]float64{2510 * ms: 90, 2700 * ms: 90})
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
