package clock

import (
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const (
	ms    = time.Millisecond
	frame = 20 * ms
)

func TestAClockFollowsAServerThroughJitterAndDrift(t *testing.T) {
	for _, drift := range []float64{-50e-6, 0, 50e-6} {
		rng := rand.New(rand.NewPCG(1, 0))
		room := func(local time.Duration) time.Duration { return time.Duration(float64(local-time.Hour) * (1 + drift)) }
		var c Clock
		for local := 2 * time.Hour; local < 3*time.Hour; local += frame {
			if local%(2*time.Second) == 0 {
				c.Observe(room(local-30*ms-time.Duration(rng.Int64N(int64(20*ms)))), local, 60*ms)
			}
			if wrong := c.Now(local) - room(local); local > 2*time.Hour+time.Minute && wrong.Abs() > 8*ms {
				t.Fatalf("with a drift of %v, the clock is %v out at %v", drift, wrong, local)
			}
		}
	}
}

func TestReadingAClockBeforeItIsSetDoesNoHarm(t *testing.T) {
	var c Clock
	if got := c.Now(time.Hour); got != 0 || c.Set() {
		t.Errorf("before any stamp, Now = %v and Set = %v", got, c.Set())
	}
	c.Observe(time.Second, time.Hour, 40*ms)
	if got := c.Now(time.Hour); got != time.Second+20*ms || !c.Set() {
		t.Errorf("after one, Now = %v and Set = %v", got, c.Set())
	}
}

func TestSmallErrorsAreSlewedAndLargeOnesAreNotWaitedOut(t *testing.T) {
	for _, c := range []struct{ wrong, firstFrame, within time.Duration }{
		{100 * ms, frame + frame/slew, 5 * time.Second},
		{-100 * ms, frame - frame/slew, 5 * time.Second},
		{time.Hour, frame + time.Hour, frame},
		{-time.Second, frame / 2, 15 * time.Second},
	} {
		var clock Clock
		clock.Observe(-youngFor, -youngFor, 0)
		clock.Now(-youngFor)
		clock.Now(0)
		for range stamps {
			clock.Observe(c.wrong, 0, 0)
		}
		if got := clock.Now(frame); got != c.firstFrame {
			t.Errorf("%v out: the first frame took %v, want %v", c.wrong, got, c.firstFrame)
		}
		for local := frame; local < c.within; local += frame {
			clock.Now(local)
		}
		if got := clock.Now(c.within) - c.within; got != c.wrong {
			t.Errorf("%v out: corrected by %v after %v", c.wrong, got, c.within)
		}
	}
}

func TestAFirstGuessThatALostPacketHasSpoiltIsNotWaitedOut(t *testing.T) {
	var clock Clock
	clock.Observe(0, 50*ms, 384*ms)
	clock.Now(50 * ms)
	clock.Observe(25*ms, 75*ms, 100*ms)
	for local := 75 * ms; local < 400*ms; local += frame {
		clock.Now(local)
	}
	if wrong := clock.Now(400*ms) - 400*ms; wrong.Abs() > youngStepAbove {
		t.Errorf("the clock is still %v out", wrong)
	}
}

func TestAClockNeverGoesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		span := func(name string, least, most time.Duration) time.Duration {
			return time.Duration(rapid.Int64Range(int64(least), int64(most)).Draw(t, name))
		}
		var c Clock
		var local, last time.Duration
		for range 100 {
			if local += span("step", -ms, time.Second); rapid.Bool().Draw(t, "stamp") {
				c.Observe(span("room", 0, time.Minute), local, span("rtt", 0, time.Second))
			}
			now := c.Now(local)
			if now < last {
				t.Fatalf("%v follows %v", now, last)
			}
			last = now
		}
	})
}

func TestUsualLatenessIgnoresStragglersAndForgets(t *testing.T) {
	var l Lateness
	if l.Usual() != 0 {
		t.Errorf("before any arrival: %v", l.Usual())
	}
	for i := range time.Duration(30) {
		l.Add(i * ms)
	}
	l.Add(1000 * time.Hour)
	l.Add(time.Second)
	if l.Usual() != 29*ms || l.Count() != 32 {
		t.Errorf("with two stragglers in %d: %v, want 29ms", l.Count(), l.Usual())
	}
	for range 32 {
		l.Add(-1000 * time.Hour)
	}
	if l.Usual() != -maxLateness {
		t.Errorf("after 32 very early arrivals: %v", l.Usual())
	}
}

func TestARoundTripThatQueuedDoesNotSetTheClockAhead(t *testing.T) {
	var c Clock
	c.Observe(0, 30*ms, 60*ms)
	c.Observe(time.Second, 12*time.Second, 11*time.Second) // the first on a new path
	if got := c.Now(12 * time.Second); got != 12*time.Second {
		t.Errorf("Now = %v, want 12s", got)
	}
	c.Restart()
	c.Observe(12*time.Second, 12*time.Second+30*ms, 11*time.Second)
	if got := c.Now(13 * time.Second); got > 13*time.Second+maxTrip/2 {
		t.Errorf("after a restart, Now = %v at 13s", got)
	}
}

func TestARestartedServerPutsTheClockBackOnlyWithEnoughStamps(t *testing.T) {
	var c Clock
	c.Observe(0, 30*ms, 60*ms)
	c.Now(30 * ms)
	c.Restart()
	for i := 1; i <= enough; i++ {
		local := time.Duration(i) * 2 * time.Second
		if got := c.Now(local); got != local {
			t.Fatalf("after %d stamps that may have queued, Now = %v at %v", i-1, got, local)
		}
		c.Observe(local-time.Second-30*ms, local, 60*ms)
	}
	if got, want := c.Now(time.Minute), time.Minute-time.Second; got != want {
		t.Errorf("Now = %v, want the new server's %v", got, want)
	}
}

func TestStampsThatAllWaitedInAQueueAfterARestartLeaveTheClockAlone(t *testing.T) {
	var c Clock
	c.Observe(-30*ms, 0, 60*ms)
	c.Now(0)
	c.Restart()
	for local := 2 * time.Second; local < 6*time.Second; local += 100 * ms {
		c.Observe(local-630*ms, local, 660*ms)
		if got := c.Now(local); got != local {
			t.Fatalf("the clock reads %v at %v", got, local)
		}
	}
}
