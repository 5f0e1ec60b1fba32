package link

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/wire"
)

var fair = weather{lag: 20 * ms}

func drawWeather(t *rapid.T) weather {
	return weather{
		lag:       time.Duration(rapid.IntRange(0, 400).Draw(t, "lag")) * ms,
		jitter:    time.Duration(rapid.IntRange(0, 400).Draw(t, "jitter")) * ms,
		loss:      rapid.SampledFrom([]float64{0, 0.05, 0.3, 0.7, 1}).Draw(t, "loss"),
		duplicate: rapid.SampledFrom([]float64{0, 0.1, 0.5}).Draw(t, "duplicate"),
		rate:      rapid.SampledFrom([]float64{0, 0, 4 << 10, 100 << 10}).Draw(t, "rate"),
		buffer:    time.Duration(rapid.IntRange(0, 2000).Draw(t, "buffer")) * ms,
	}
}

// The sim checks each promise at every step; this test supplies the play and the weather.
func TestAnyWeatherKeepsEveryPromise(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newSim(t, rapid.Uint64().Draw(t, "seed"), drawWeather(t))
		either := func(t *rapid.T) *end { return []*end{s.a, s.b}[rapid.IntRange(0, 1).Draw(t, "end")] }
		size := rapid.OneOf(rapid.IntRange(1, 40), rapid.IntRange(1000, 1300), rapid.IntRange(1, 20_000))
		loose := uint16(0)
		t.Repeat(map[string]func(*rapid.T){
			"send": func(t *rapid.T) {
				e, stream := either(t), Stream(rapid.IntRange(0, int(streams)-1).Draw(t, "stream"))
				for _, n := range rapid.SliceOfN(size, 1, 8).Draw(t, "sizes") {
					e.send(stream, n)
				}
				[]func(){e.Push, e.Release}[rapid.IntRange(0, 1).Draw(t, "haste")]()
			},
			"loose": func(t *rapid.T) {
				msg := make([]byte, rapid.IntRange(2, MaxLoose).Draw(t, "size"))
				loose++
				msg[0], msg[1] = byte(loose>>8), byte(loose)
				either(t).SendLoose(s.now, msg)
			},
			"cargo":   func(t *rapid.T) { either(t).perTick = rapid.IntRange(0, 5000).Draw(t, "bytes") },
			"deaf":    func(t *rapid.T) { either(t).deaf = rapid.Bool().Draw(t, "deaf") },
			"hail":    func(t *rapid.T) { either(t).Hail(s.now) },
			"weather": func(t *rapid.T) { either(t).weather = drawWeather(t) },
			"run":     func(t *rapid.T) { s.run(time.Duration(rapid.IntRange(1, 5000).Draw(t, "ms")) * ms) },
		})

		s.setWeather(fair)
		s.a.deaf, s.b.deaf, s.a.perTick, s.b.perTick = false, false, 0, 0
		s.drain(30 * time.Second)
		s.run(10 * time.Second)
		seen := map[[2]byte]bool{}
		for _, e := range []*end{s.a, s.b} {
			if len(e.unsettled) > 0 || e.Queued(Events) >= creditStep {
				t.Fatalf("at rest, %d packets of cargo are unsettled and %d bytes count as queued", len(e.unsettled), e.Queued(Events))
			}
			for ; e.PeekLoose() != nil; e.PopLoose() {
				id := [2]byte(e.PeekLoose())
				if seen[id] {
					t.Fatalf("unreliable message %v came twice", id)
				}
				seen[id] = true
			}
		}
	})
}

func TestMessagesOfEverySizeAroundAPacketArrive(t *testing.T) {
	s := newSim(t, 1, weather{lag: 20 * ms, jitter: 10 * ms, loss: 0.1})
	for n := 1000; n <= 1300; n++ {
		s.a.send(Events, n)
		s.a.Push()
		s.drain(5 * time.Second)
	}
}

func TestPacketAndSegmentNumbersWrap(t *testing.T) {
	s := newSim(t, 1, weather{lag: 20 * ms, jitter: 30 * ms, loss: 0.05, duplicate: 0.05})
	s.a.perTick, s.b.perTick = 10, 10
	for s.a.out[Events].first < 1<<16+2*segmentWindow || s.b.flight.next < 1<<16+maxUnacked {
		for _, e := range []*end{s.a, s.b} {
			e.send(Events, 10)
			e.Release()
		}
		s.run(10 * ms)
	}
	s.drain(5 * time.Second)
}

func TestALinkOutlastsMorePacketsLostThanItCanNumber(t *testing.T) {
	for name, both := range map[string]bool{"one way": false, "both ways": true} {
		t.Run(name, func(t *testing.T) {
			s := newSim(t, 1, fair)
			s.a.perTick, s.b.perTick = 10, 10
			s.run(time.Second)
			if s.a.weather.loss = 1; both {
				s.b.weather.loss = 1
			}
			s.a.send(Events, 5000)
			s.b.send(Events, 5000)
			s.run(maxUnacked*stalledEvery + 10*time.Minute)
			if n := s.a.flight.packets.Len(); n != maxUnacked {
				t.Fatalf("%d packets are remembered, want %d", n, maxUnacked)
			}

			s.setWeather(fair)
			s.drain(2 * time.Second)
			if rtt := s.a.Stats().RTT; rtt > 100*ms {
				t.Errorf("the round trip is now taken to be %v", rtt)
			}
		})
	}
}

func TestAReaderThatStopsFillsOnlyItsOwnStream(t *testing.T) {
	s := newSim(t, 1, fair)
	s.b.deaf = true
	if s.a.Fits(Events, MaxQueued+framing) || !s.a.send(Events, MaxQueued) {
		t.Fatal("an empty stream should take MaxQueued bytes, and not much more")
	}
	if !s.a.send(Events, framing-2*messageCost) || s.a.send(Events, 1) {
		t.Fatal("a stream should fill to its last byte and no further")
	}
	s.a.Release()
	s.runUntil(30*time.Second, s.a.Drained)
	if !s.a.Drained() || s.a.send(Events, 1) {
		t.Fatalf("drained: %v; want all delivered, and the stream full until it is read", s.a.Drained())
	}

	last := make([]byte, reserve-framing-messageCost)
	if !s.a.Insist(Events, last) || s.a.Insist(Events, []byte{1}) {
		t.Fatal("Insist should fill the reserve and no more")
	}
	s.b.owed[Events] = append(s.b.owed[Events], last)
	s.a.send(Control, 100)
	s.a.Push()
	s.run(time.Second)
	if s.b.Peek(Control) == nil || s.b.Received(Events) != 3 {
		t.Fatal("a full stream held up another, or its own reserve")
	}

	s.b.deaf = false
	s.run(100 * ms)
	if !s.a.Fits(Events, MaxQueued) {
		t.Errorf("%d bytes count as queued after all were read", s.a.Queued(Events))
	}
}

func TestABurstOfSmallMessagesSharesPackets(t *testing.T) {
	s := newSim(t, 1, fair)
	for range 50_000 {
		s.a.send(Events, 9)
	}
	s.a.Push()
	s.drain(2 * time.Second)
	if n := s.a.Stats().PacketsOut; n > 550 {
		t.Errorf("500,000 bytes took %d packets", n)
	}
}

func TestUnreliableMessagesHaveLimits(t *testing.T) {
	s := newSim(t, 1, fair)
	largest := bytes.Repeat([]byte{1}, MaxLoose)
	if s.a.SendLoose(0, nil) || s.a.SendLoose(0, make([]byte, MaxLoose+1)) || !s.a.SendLoose(0, largest) {
		t.Fatal("want messages of 1 to MaxLoose bytes taken, and no others")
	}
	s.run(100 * ms)
	if !bytes.Equal(s.b.PeekLoose(), largest) {
		t.Fatal("the largest did not arrive")
	}

	n := 0
	for ; s.a.SendLoose(s.now, largest); n++ {
		if n > maxLooseQueued/MaxLoose {
			t.Fatal("the queue does not fill")
		}
	}
	s.setWeather(weather{loss: 1})
	s.run(looseLife + Keepalive)
	if !s.a.Drained() {
		t.Error("stale messages are still queued")
	}
}

func TestAnIdleLinkSendsOnlyKeepalives(t *testing.T) {
	s := newSim(t, 1, fair)
	s.run(time.Minute)
	got := s.b.Stats()
	if got.PacketsOut > 125 || got.BytesOut > 7*got.PacketsOut || got.Loss != 0 || (got.RTT-40*ms).Abs() > 2*ms {
		t.Errorf("a minute at rest: %+v", got)
	}
	if stamp, ok := s.b.TakeStamp(); !ok || (stamp.Ours-stamp.Theirs-fair.lag).Abs() > stampUnit {
		t.Errorf("stamp %+v, %v; want one that took %v", stamp, ok, fair.lag)
	}
	if _, again := s.b.TakeStamp(); again {
		t.Error("a stamp was given twice")
	}
}

func TestCargoThatIsRefusedCountsAsLost(t *testing.T) {
	refusal := errors.New("no baseline")
	sent := &plainCargo{due: true}
	a, b := New(0, sent, Options{}), New(0, &plainCargo{refuse: refusal}, Options{})
	if err := b.Receive(0, a.Next(0, nil)); !errors.Is(err, refusal) {
		t.Fatalf("Receive = %v", err)
	}
	if err := errors.Join(b.Receive(Keepalive, a.Next(Keepalive, nil)), a.Receive(Keepalive, b.Next(Keepalive, nil))); err != nil {
		t.Fatal(err)
	}
	if sent.delivered != 0 || a.flight.acked != 2 {
		t.Errorf("%d delivered with packet %d acknowledged, want none with packet 2", sent.delivered, a.flight.acked)
	}
}

func TestRefusedCargoLetsSegmentsInButNothingThatCouldComeTwice(t *testing.T) {
	a, b := New(0, &plainCargo{due: true}, Options{}), New(0, &plainCargo{refuse: errors.New("no baseline")}, Options{})
	a.Send(Bulk, []byte("batch"))
	a.SendLoose(0, []byte("psst"))
	packet := a.Next(0, nil)
	for range 2 {
		if b.Receive(0, packet) == nil {
			t.Fatal("the packet was taken")
		}
	}
	if b.Received(Bulk) != 1 || b.PeekLoose() != nil || b.Newest() != 0 {
		t.Errorf("%d messages and %q have come, and packet %d", b.Received(Bulk), b.PeekLoose(), b.Newest())
	}
}

func TestAPacketThatWasHeldUpIsNoSignOfLife(t *testing.T) {
	a, b := New(0, &plainCargo{due: true}, Options{}), New(0, new(plainCargo), Options{})
	first := a.Next(0, nil)
	a.SendLoose(Keepalive, []byte("psst"))
	second := a.Next(Keepalive, nil)
	for i, packet := range [][]byte{second, first, second} {
		_ = b.Receive(time.Duration(i+1)*time.Second, packet)
	}
	if b.Heard() != time.Second || b.Stats().PacketsIn != 2 {
		t.Errorf("it was last heard at %v, in %d packets", b.Heard(), b.Stats().PacketsIn)
	}
}

func TestChunksCannotBeLongerThanTheirPacket(t *testing.T) {
	a := New(0, &plainCargo{due: true}, Options{})
	a.SendLoose(0, make([]byte, 100))
	if err := New(0, new(plainCargo), Options{}).Receive(0, a.Next(0, nil)[:50]); !errors.Is(err, wire.ErrMalformed) {
		t.Errorf("Receive = %v", err)
	}
}

func TestNoMoreThanMaxBulkMayBeUnread(t *testing.T) {
	a, b := New(0, new(plainCargo), Options{}), New(0, new(plainCargo), Options{})
	for range 3 {
		a.Send(Bulk, make([]byte, maxBulk*2/5))
	}
	if a.Push(); a.Departed(Bulk) {
		t.Fatal("the messages count as sent")
	}
	var err error
	for now := time.Duration(0); err == nil && now < time.Minute; now += ms {
		if packet := a.Next(now, nil); packet != nil {
			err = b.Receive(now, packet)
		}
		if packet := b.Next(now, nil); packet != nil {
			err = errors.Join(err, a.Receive(now, packet))
		}
	}
	if !errors.Is(err, wire.ErrMalformed) || b.Received(Bulk) != 2 {
		t.Errorf("%d messages were taken, and then %v", b.Received(Bulk), err)
	}
}

func TestAPathIsFlawedForAFewHundredPacketsAfterALoss(t *testing.T) {
	s := newSim(t, 1, weather{lag: 10 * ms})
	s.a.perTick = 100
	flawedAfter := func(d time.Duration, loss float64) bool {
		s.a.weather.loss = loss
		s.run(d)
		return s.a.Flawed()
	}
	if flawedAfter(10*tick, 0) {
		t.Error("it is flawed before any loss")
	}
	if flawedAfter(2*tick, 1); !flawedAfter(100*tick, 0) || flawedAfter(400*tick, 0) {
		t.Error("it is not flawed for 100 packets, or still is after 500")
	}
}

func TestASteadyTickAllocatesNothing(t *testing.T) {
	var cargo [2]plainCargo
	o := Options{AckDelay: tick, PeerAckDelay: tick, Stamps: true}
	links := [2]*Link{New(0, &cargo[0], o), New(0, &cargo[1], o)}
	buf, now := make([]byte, 0, wire.MaxPacket), time.Duration(0)
	// One run is many ticks, since AllocsPerRun rounds down.
	n := testing.AllocsPerRun(1, func() {
		for i := range 1000 {
			now += tick / 2
			cargo[i%2].due = true
			if packet := links[i%2].Next(now, buf); i%21 != 0 {
				if err := links[1-i%2].Receive(now, packet); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
	if n != 0 || cargo[0].delivered < 900 {
		t.Errorf("%v allocations, with %d of 1,000 packets delivered", n, cargo[0].delivered)
	}
}

// FuzzReceive feeds two packets to a link with data in flight, which must then go on keeping its limits.
func FuzzReceive(f *testing.F) {
	busy := func() *Link {
		l := New(0, &plainCargo{due: true}, Options{Stamps: true})
		l.Send(Control, []byte("hello"))
		l.SendLoose(0, []byte("psst"))
		l.Send(Events, make([]byte, 3000))
		l.Push()
		return l
	}
	peer := busy()
	f.Add(peer.Next(0, nil), peer.Next(0, nil))
	f.Add([]byte{}, []byte{0, 0, 0x80, 0, 0, 0x08})
	f.Fuzz(func(t *testing.T, first, second []byte) {
		l, now := busy(), time.Duration(0)
		for _, packet := range [][]byte{first, second, first, nil} {
			for burst := 0; l.Deadline() <= now; burst++ {
				if n := len(l.Next(now, nil)); n > wire.MaxPacket || burst > 100 {
					t.Fatalf("packet %d of a burst has %d bytes", burst, n)
				}
			}
			now += tick
			_ = l.Receive(now, packet)
			for s := range streams {
				for l.Peek(s) != nil {
					l.Pop(s)
				}
				if l.Queued(s) < 0 || l.Delivered(s) > l.Sent(s) {
					t.Fatalf("stream %d: %d bytes queued, %d of %d messages delivered", s, l.Queued(s), l.Delivered(s), l.Sent(s))
				}
			}
		}
	})
}
