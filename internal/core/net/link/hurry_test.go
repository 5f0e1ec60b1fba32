package link

import (
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// hurrying is a link at rest that hurries a control message of n bytes onto a path that loses everything.
func hurrying(t *testing.T, n int) *sim {
	s := newSim(t, 1, fair)
	s.run(5 * time.Second)
	s.a.weather.loss = 1
	s.a.send(Control, n)
	s.a.Hurry(s.now)
	return s
}

// packetsIn counts what the first end sends in d.
func (s *sim) packetsIn(d time.Duration) int {
	before := s.a.Stats().PacketsOut
	s.run(d)
	return int(s.a.Stats().PacketsOut - before)
}

func TestAHurriedMessageIsRepeatedUntilItIsAcknowledged(t *testing.T) {
	for lost := range time.Duration(8) {
		s := hurrying(t, 20)
		s.run(lost*hurryEvery + ms)
		s.a.weather.loss = 0
		took := s.runUntil(time.Second, func() bool { return s.b.Received(Control) == 1 })
		if want := hurryEvery - ms + fair.lag; took > want {
			t.Errorf("with %d repeats lost, it came %v after the path was mended, want %v at most", lost, took, want)
		}
		s.drain(time.Second)
		if n := s.packetsIn(Keepalive - ms); n > 1 {
			t.Errorf("with %d repeats lost, %d packets followed the ack, want a keepalive at most", lost, n)
		}
	}
}

func TestAHurryEndsOnADeadPath(t *testing.T) {
	s := hurrying(t, 20)
	s.run(hurryFor)
	if at := s.a.repeatAt(); at != wire.Forever {
		t.Errorf("at %v the next repeat is due at %v, want none", s.now, at)
	}
	s.a.weather.loss = 0
	s.drain(time.Second)
}

func TestALongBacklogIsNotRepeatedInAHurry(t *testing.T) {
	sent := func(hurry bool) uint64 {
		s := newSim(t, 1, weather{lag: 150 * ms})
		s.run(5 * time.Second)
		s.a.send(Control, 40*wire.MaxPacket)
		if s.a.Push(); hurry {
			s.a.Hurry(s.now)
		}
		s.drain(time.Minute)
		return s.a.Stats().BytesOut
	}
	if hurried, pushed := sent(true), sent(false); hurried > pushed*11/10 {
		t.Errorf("%d bytes in a hurry and %d without, want a tenth more at most", hurried, pushed)
	}
}

func TestAHurrysRepeatsDoNotMultiply(t *testing.T) {
	s := hurrying(t, 20)
	// One chain of ordinary timeouts may run beside the repeats.
	if n, most := s.packetsIn(hurryFor), 2*int(hurryFor/hurryEvery); n > most {
		t.Errorf("%d packets in the hurry, want %d at most", n, most)
	}
	if n, most := s.packetsIn(hurryFor), int(hurryFor/hurryEvery); n > most {
		t.Errorf("%d packets in as long again after it, want %d at most", n, most)
	}
}
