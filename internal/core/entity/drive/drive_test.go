package drive

import (
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const ms = time.Millisecond

func TestEachTimeHasOneStepAndEachTickFallsOnOne(t *testing.T) {
	for _, ticks := range []int{1, 7, 10, 30, 60} {
		settings := wire.Settings{Rate: ticks}
		for _, rate := range []int{1, 25, 60, 144, 240} {
			g := GridOf(settings, rate)
			for _, index := range []uint64{1, 2, 59, 60, 61, 1e6 + 1, 1e9 + 7} {
				if at := g.At(index); g.Index(at) != index || g.Index(at-1) != index-1 {
					t.Fatalf("at %d ticks and %d steps, step %d is at %v, which is in step %d", ticks, rate, index, at, g.Index(at))
				}
			}
			if tick := settings.TimeOf(12345); rate%ticks == 0 && g.At(g.Index(tick)) != tick {
				t.Errorf("at %d ticks and %d steps, a tick at %v falls on no step", ticks, rate, tick)
			}
		}
	}
}

// A pair is the two ends of one entity, whose steps change nothing.
type pair struct {
	testing.TB
	now       time.Duration
	hands     *Hands
	predictor *Predictor
	queue     *Queue
	course    schema.Course
	cast      Cast
}

func newPair(t testing.TB) *pair {
	s, err := schema.Compile(schema.Game{
		Name:  "pair",
		Kinds: []schema.KindDef{{Name: "cart", Fields: []schema.Field{{Name: "N", Type: schema.Int32}}}},
		Inputs: []schema.InputDef{{Name: "pad", Kind: "cart", Fields: []schema.Field{
			{Name: "Turn", Type: schema.Uint8}, {Name: "Word", Type: schema.String, Len: 8}, {Name: "Hop", Type: schema.Bool, Role: schema.Press},
		}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	k, settings := s.Kinds[0], wire.Settings{Rate: 30}
	p := &pair{TB: t, now: time.Minute, hands: NewHands(k.Input, GridOf(settings, k.Input.Rate))}
	id := wire.SpawnedID(1, 0)
	p.predictor, p.queue = NewPredictor(s, id, k, 2, p.hands), NewQueue(p.now, s, k.Input, settings)
	p.course, p.cast = schema.Course{Driver: 2, Session: 1, Next: p.hands.grid.Index(p.now)}, Cast{Bodies: []Body{{ID: id, Kind: k, Value: k.New()}}}
	p.hear(p.queue.Report(p.now, &p.course, &p.cast))
	return p
}

// hear gives the driver a report.
func (p *pair) hear(body []byte) {
	if p.predictor.Read(p.now, 1, body) == nil {
		_, _, _ = p.predictor.Correct(p.now, nil)
	}
	p.predict()
}

func (p *pair) predict() {
	for p.predictor.Next() != nil {
		p.predictor.End(nil)
	}
}

// drive has the driver run its steps by a clock that is so far ahead, and say that it drew so far behind. It returns the packet.
func (p *pair) drive(ahead, behind time.Duration) []byte {
	def := p.hands.def
	in := def.Layout.New()
	in.Codes[def.Presses[0]] = 1
	p.hands.Give(in, p.now-behind)
	p.predictor.Advance(p.now+ahead, true)
	p.predict()
	return p.predictor.Inputs()
}

// own runs the owner's steps that are due, and returns how far the furthest was rewound.
func (p *pair) own() (steps int, rewound time.Duration) {
	for ; p.hands.grid.At(p.course.Next) <= p.now; p.course.Next++ {
		if _, seenAt, runs := p.queue.Take(p.now, &p.course, nil, false); runs {
			steps, rewound = steps+1, max(rewound, p.now-seenAt)
		}
	}
	return steps, rewound
}

// play is two seconds with no delay, of a driver whose owner has measured a round trip.
func (p *pair) play(ahead, behind, roundTrip time.Duration) (steps int, rewound time.Duration) {
	for range 200 {
		p.now += 10 * ms
		if err := p.queue.Read(p.now, p.drive(ahead, behind), &p.course, roundTrip); err != nil {
			p.Fatal(err)
		}
		n, by := p.own()
		steps, rewound = steps+n, max(rewound, by)
		p.hear(p.queue.Report(p.now, &p.course, nil))
	}
	return steps, rewound
}

func TestADriverWithAFastClockGetsNoMoreSteps(t *testing.T) {
	for _, ahead := range []time.Duration{0, 500 * ms, time.Hour} {
		if steps, _ := newPair(t).play(ahead, 0, 0); steps > 121 || ahead < time.Second && steps < 80 {
			t.Errorf("%v ahead, it got %d steps in two seconds", ahead, steps)
		}
	}
}

func TestAStampIsBroughtForwardToWhatTheRoundTripAllows(t *testing.T) {
	rewind := func(behind, roundTrip time.Duration) time.Duration {
		p := newPair(t)
		p.play(0, behind, roundTrip)
		p.play(0, behind, roundTrip) // until the first lead is forgotten
		_, rewound := p.play(0, behind, roundTrip)
		return rewound
	}
	if got := rewind(50*ms, 0); got < 50*ms || got > 110*ms {
		t.Errorf("an honest stamp of 50 ms is rewound by %v", got)
	}
	if got := rewind(time.Second, 0); got > 200*ms {
		t.Errorf("a stamp of a second, with no round trip, is rewound by %v", got)
	}
	if got := rewind(time.Second, time.Second); got != 250*ms {
		t.Errorf("a stamp of a second, with a second's round trip, is rewound by %v", got)
	}
}

func FuzzMessages(f *testing.F) {
	p := newPair(f)
	f.Add(p.drive(0, 0))
	f.Add(p.queue.Report(p.now, &p.course, &p.cast))
	f.Add((&Envelope{Type: wire.MsgInputs, Entity: 7, Body: []byte{1}}).Append(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) > 0 {
			_, _ = Open(data)
		}
		p := newPair(t)
		_ = p.queue.Read(p.now, data, &p.course, 0)
		p.hear(data)
		if steps, _ := p.play(0, 0, 0); steps > 121 {
			t.Errorf("%d steps in two seconds", steps)
		}
	})
}
