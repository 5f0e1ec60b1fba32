package link

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

const largest = 4 << 20

func TestTheLargestEventCrossesALossyPath(t *testing.T) {
	for _, c := range []struct {
		loss   float64
		jitter time.Duration
		within time.Duration
	}{
		{0, 0, 2 * time.Second},
		{0, 20 * ms, 3 * time.Second},
		{0, 100 * ms, 15 * time.Second},
		{0.1, 20 * ms, 10 * time.Second},
		{0.3, 20 * ms, 30 * time.Second},
	} {
		t.Run(fmt.Sprint(c.loss, " loss, jitter ", c.jitter), func(t *testing.T) {
			var took []time.Duration
			var sent uint64
			for seed := range uint64(10) {
				s := newSim(t, seed, weather{lag: 30 * ms, jitter: c.jitter, loss: c.loss})
				s.a.perTick, s.b.perTick = 100, 100
				s.a.send(Events, largest)
				s.a.Release()
				took = append(took, s.drain(10*time.Minute).Round(ms))
				sent = max(sent, s.a.Stats().BytesOut)
			}
			waste := float64(sent) * (1 - c.loss) / largest
			t.Logf("%v to %v, with %.2f times the bytes needed", slices.Min(took), slices.Max(took), waste)
			if slices.Max(took) > c.within || waste > 1.4 {
				t.Errorf("want at most %v and 1.4", c.within)
			}
		})
	}
}

func TestALargeMessageFillsAThinPathAndLeavesRoomForMotion(t *testing.T) {
	for _, rate := range []float64{8 << 10, 64 << 10, 1 << 20} {
		for _, buffer := range []time.Duration{20 * ms, 200 * ms, 5 * time.Second} {
			t.Run(fmt.Sprint(rate/1024, " KiB a second, buffer ", buffer), func(t *testing.T) {
				s := newSim(t, 1, weather{lag: 30 * ms, jitter: 5 * ms, rate: rate, buffer: buffer})
				s.a.perTick, s.b.perTick = 100, 100
				s.run(time.Second)
				s.b.takeDelays()
				const ideal = 15 * time.Second
				s.a.send(Events, int(rate*ideal.Seconds()))
				s.a.Push()
				took := s.drain(10 * ideal)
				n, delay := s.b.takeDelays()
				share := float64(n) / float64(took/tick)
				t.Logf("took %v; %.0f%% of ticks came, most within %v", took.Round(ms), 100*share, delay.Round(ms))
				least := 0.8
				if buffer < tolerableQueue {
					least = 2.0 / 3 // so shallow a buffer shows only as loss, which motion shares
				}
				if took > 2*ideal || share < least || delay > 500*ms {
					t.Errorf("want at most %v, and %.0f%% of ticks within 500ms", 2*ideal, 100*least)
				}
			})
		}
	}
}

func TestTheRateFallsWithThePathAndRecovers(t *testing.T) {
	for _, buffer := range []time.Duration{20 * ms, 2 * time.Second} {
		t.Run(fmt.Sprint("buffer ", buffer), func(t *testing.T) {
			const wanted, thin = 200 << 10, 20 << 10
			s := newSim(t, 1, fair)
			s.a.perTick = wanted / 10
			rateAfter := func(d time.Duration) uint64 {
				s.run(d)
				before := s.a.Stats().BytesOut
				s.run(5 * time.Second)
				return (s.a.Stats().BytesOut - before) / 5
			}
			first := rateAfter(2 * time.Second)
			s.a.weather.rate, s.a.weather.buffer = thin, buffer
			capped := rateAfter(10 * time.Second)
			s.a.weather = fair
			last := rateAfter(8 * time.Second)
			t.Logf("%d, then %d, then %d bytes a second", first, capped, last)
			if first < wanted || capped < thin/2 || capped > max(2*thin, lossyRate) || last < wanted {
				t.Errorf("want %d, about %d, and %d", wanted, thin, wanted)
			}
		})
	}
}

func TestARateThatWasCutToATrickleStartsAfreshWhenThePathClears(t *testing.T) {
	far := weather{lag: 200 * ms, jitter: 40 * ms, loss: 0.1}
	var took time.Duration
	for seed := range uint64(8) {
		s := newSim(t, seed, weather{lag: far.lag, rate: 1500, buffer: time.Second})
		s.a.perTick, s.b.perTick = 100, 100
		s.a.send(Events, 100<<10)
		s.run(10 * time.Second)
		s.setWeather(weather{loss: 1})
		s.run(10 * time.Second)
		s.setWeather(far)
		took += s.drain(time.Minute) / 8
	}
	if took > 12*time.Second {
		t.Errorf("the rest of the message took %v on average", took)
	}
}

func TestALongerPathIsNotTakenForAQueueForGood(t *testing.T) {
	s := newSim(t, 1, fair)
	s.a.perTick, s.b.perTick = 500, 100
	s.run(5 * time.Second)
	s.setWeather(weather{lag: 120 * ms})
	s.run(8 * time.Second)
	if n := s.a.Allowance(s.now, tick); n < s.a.perTick {
		t.Errorf("the cargo is allowed %d bytes a tick", n)
	}
}

func TestADeadPathIsSentLittleAndNoFloodFollows(t *testing.T) {
	s := newSim(t, 1, fair)
	s.a.perTick, s.b.perTick = 5000, 100
	s.run(2 * time.Second)
	s.setWeather(weather{loss: 1})
	s.run(2 * time.Second)
	before := s.a.Stats().PacketsOut
	s.run(10 * time.Second)
	if n := s.a.Stats().PacketsOut - before; n > uint64(10*time.Second/stalledEvery) {
		t.Errorf("%d packets were sent into a dead path in 10 s", n)
	}
	s.b.takeDelays()
	s.setWeather(fair)
	s.run(time.Second)
	if n, delay := s.b.takeDelays(); n < 10 || delay > fair.lag {
		t.Errorf("%d packets came in the first second, within %v", n, delay)
	}
}

func TestScatteredLossMakesAPathLossyAndAnOutageDoesNot(t *testing.T) {
	fine, scattered := weather{lag: 20 * ms}, weather{lag: 20 * ms, loss: 0.05}
	s := newSim(t, 1, fine)
	s.a.perTick = 20
	s.run(time.Second)
	s.setWeather(weather{loss: 1})
	s.run(2 * time.Second)
	s.setWeather(fine)
	if took := s.runUntil(5*time.Second, s.a.Lossy); s.a.Lossy() || s.a.Stats().Loss < 0.05 {
		t.Errorf("%v after an outage: lossy %v, with a loss of %.3f", took, s.a.Lossy(), s.a.Stats().Loss)
	}
	s.setWeather(scattered)
	if s.runUntil(15*time.Second, s.a.Lossy); !s.a.Lossy() {
		t.Error("a loss of 5% went unnoticed")
	}
}

func TestALinkThatOnlyAcknowledgesKnowsThatItsPathIsLossy(t *testing.T) {
	s := newSim(t, 1, weather{lag: 20 * ms, loss: 0.1})
	s.b.perTick = 20
	if s.runUntil(15*time.Second, s.a.Lossy); !s.a.Lossy() {
		t.Error("a loss of 10% went unnoticed, so the first change after a lull would go once")
	}
}

func TestASlowStartDoesNotSlowTheFindingOfLaterLosses(t *testing.T) {
	var rtt roundTrip
	rtt.add(0, 3*time.Second)
	rtt.misjudged(8 * time.Second)
	for range 40 {
		rtt.add(time.Second, 50*ms)
	}
	if got := rtt.reordering(); got > 500*ms {
		t.Errorf("a packet may be overtaken by %v on a path of 50 ms, want 500 ms at most", got)
	}
}

func TestJitterDoesNotSlowALinkToLessThanAPacketInARoundTrip(t *testing.T) {
	for _, w := range []weather{
		{lag: 70 * ms, jitter: 700 * ms, loss: 0.02},
		{lag: 5 * ms, jitter: 35 * ms, loss: 0.1, rate: 10_000, buffer: time.Second},
	} {
		var slowest time.Duration
		for seed := range uint64(20) {
			s := newSim(t, seed, weather{lag: w.lag})
			s.run(3 * time.Second)
			s.a.weather = w
			for range 15 { // a trickle of messages, in which every round has few samples
				s.a.send(Events, 1000)
				s.a.Push()
				s.run(300 * ms)
			}
			s.a.send(Events, 40_000)
			s.a.Push()
			slowest = max(slowest, s.drain(time.Minute))
		}
		if slowest > 20*time.Second {
			t.Errorf("in %+v, 40 kB took %v", w, slowest)
		}
	}
}
