package route

import (
	"bytes"
	"errors"
	"net/netip"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

const step = 50 * time.Millisecond

var (
	keys   = wire.Keys{Conn: 7, Up: [16]byte{1}, Down: [16]byte{2}}
	wifi   = netip.MustParseAddrPort("192.0.2.1:5000")
	mobile = netip.MustParseAddrPort("198.51.100.1:6000")
)

type datagram struct {
	to   netip.AddrPort
	data []byte
}

// An end is a route and what it has sent in this step.
type end struct {
	*Route
	frames    [][]byte
	datagrams []datagram
	limit     int // its datagrams are dropped if they are longer

	streamed int           // frames that it has put on the stream
	heard    time.Duration // when the other end's last packet came
	silence  time.Duration // the longest wait for one
}

func (e *end) Stream(frame []byte) {
	e.frames = append(e.frames, bytes.Clone(frame))
	e.streamed++
}

func (e *end) Datagram(to netip.AddrPort, data []byte) {
	if len(data) <= e.limit {
		e.datagrams = append(e.datagrams, datagram{to, bytes.Clone(data)})
	}
}

// A pair is both ends in memory. Each sends a packet every step.
type pair struct {
	t              *testing.T
	now            time.Duration
	member, server *end
	addr           netip.AddrPort // the member's
	stats          Stats
}

func newPair(t *testing.T) *pair {
	p := &pair{t: t, addr: wifi, member: &end{limit: wire.MaxDatagram}, server: &end{limit: wire.MaxDatagram}}
	p.member.Route = NewMember(0, p.member, keys, &p.stats)
	p.server.Route = NewServer(0, p.server, keys, wire.Secret{3})
	return p
}

func (p *pair) run(d time.Duration) {
	for until := p.now + d; p.now < until; p.now += step {
		for _, e := range []*end{p.member, p.server} {
			if e.Deadline() <= p.now {
				e.Advance(p.now)
			}
			if e.Deadline() <= p.now {
				p.t.Fatalf("at %v, the deadline stays at %v", p.now, e.Deadline())
			}
			e.Send(p.now, []byte{1})
			e.silence = max(e.silence, p.now-e.heard)
		}
		p.deliver(p.server, p.member)
		p.deliver(p.member, p.server)
	}
}

func (p *pair) deliver(from, to *end) {
	for _, frame := range from.frames {
		if to.FromStream(p.now, frame) != nil {
			to.heard = p.now
		}
	}
	for _, d := range from.datagrams {
		source := p.addr
		if from == p.server {
			source = netip.AddrPort{}
		}
		// A server finds a connection by its address, or by a long header.
		_, long := wire.ConnOf(d.data)
		if from == p.server && d.to != p.addr || from == p.member && !long && p.addr != to.Addr() {
			continue
		}
		if frame, _ := to.FromDatagram(p.now, source, d.data); frame != nil {
			to.heard = p.now
		}
	}
	from.frames, from.datagrams = nil, nil
}

// expect runs for a second in which both ends must keep to one path, and checks that play never stopped for long.
func (p *pair) expect(datagrams bool) {
	p.t.Helper()
	p.member.streamed, p.server.streamed = 0, 0
	p.run(time.Second)
	for name, e := range map[string]*end{"member": p.member, "server": p.server} {
		if e.OnDatagrams() != datagrams || (e.streamed == 0) != datagrams || e.silence > time.Second {
			p.t.Fatalf("at %v the %s: on datagrams %v, streamed %d, heard nothing for %v", p.now, name, e.OnDatagrams(), e.streamed, e.silence)
		}
	}
}

func TestARouteLeavesDatagramsWhileTheyAreBlockedAndComesBack(t *testing.T) {
	for name, limits := range map[string][2]int{"up": {0, wire.MaxDatagram}, "down": {wire.MaxDatagram, 0}, "both": {0, 0}} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t)
			p.run(5 * step)
			p.expect(true)
			for _, outage := range []time.Duration{time.Second, 2 * deadAfter, 10 * time.Minute} {
				p.member.limit, p.server.limit = limits[0], limits[1]
				if p.run(outage); outage > 2*deadAfter {
					p.expect(false)
				}
				p.member.limit, p.server.limit = wire.MaxDatagram, wire.MaxDatagram
				p.run(lastProbe + time.Second)
				p.expect(true)
			}
		})
	}
}

func TestAServerThatStallsIsNotTakenForAFailedPath(t *testing.T) {
	const stall = 2 * time.Second
	p := newPair(t)
	p.run(time.Second)
	p.member.streamed, p.server.streamed = 0, 0
	for until := p.now + stall; p.now < until; p.now += step {
		p.member.Advance(p.now)
		p.member.Send(p.now, []byte{1})
	}
	p.member.datagrams = nil // the socket has overflowed
	p.run(time.Second)
	if complaints := int((stall-quietAfter)/complainEvery) + 1; p.member.streamed > complaints || p.server.streamed != 0 {
		t.Errorf("the member streamed %d frames and the server %d, want at most %d complaints and no answer", p.member.streamed, p.server.streamed, complaints)
	}
}

func TestAPathThatDropsFullDatagramsIsNeverTaken(t *testing.T) {
	for i := range 2 {
		p := newPair(t)
		[]*end{p.member, p.server}[i].limit = wire.MaxDatagram - 1
		p.run(time.Minute)
		p.expect(false)
	}
}

func TestARouteFollowsItsMemberToANewAddress(t *testing.T) {
	p := newPair(t)
	p.run(time.Second)
	p.addr = mobile
	p.run(3 * time.Second)
	if p.expect(true); p.server.Addr() != mobile {
		t.Errorf("the server sends to %v", p.server.Addr())
	}
}

func TestASilentStreamIsKeptAwakeAndEverythingIsCounted(t *testing.T) {
	p := newPair(t)
	p.run(time.Second)
	before := p.stats
	p.member.streamed = 0
	p.run(2 * idleAfter)
	const packets = uint64(2 * idleAfter / step)
	if sent := p.stats.BytesOut - before.BytesOut; p.member.streamed != 2 || sent != packets*(1+14+28)+2*(1+streamOverhead) {
		t.Errorf("%d frames on the stream, and %d bytes in all", p.member.streamed, sent)
	}
}

// pass hands over the one datagram that from has sent, as if it came from source.
func pass(t *testing.T, from, to *end, source netip.AddrPort) []byte {
	t.Helper()
	if len(from.datagrams) != 1 {
		t.Fatalf("%d datagrams were sent, want 1", len(from.datagrams))
	}
	data := from.datagrams[0].data
	from.datagrams = nil
	if frame, err := to.FromDatagram(0, source, bytes.Clone(data)); frame != nil || err != nil {
		t.Fatalf("a step of the handshake gave %v, %v", frame, err)
	}
	return data
}

func TestAnUnprovedAddressIsSentNoMoreThanCameFromIt(t *testing.T) {
	p := newPair(t)
	p.member.datagram(netip.AddrPort{}, []byte{wire.FrameProbe}, true)
	if pass(t, p.member, p.server, wifi); len(p.server.datagrams) != 0 {
		t.Fatal("a short probe was answered")
	}

	p.member.Advance(0)
	probe := pass(t, p.member, p.server, wifi)
	p.server.Send(0, []byte{1})
	if challenge := pass(t, p.server, p.member, netip.AddrPort{}); len(challenge) > len(probe) {
		t.Fatalf("%d bytes answered %d", len(challenge), len(probe))
	}
	if pass(t, p.member, p.server, mobile); p.server.OnDatagrams() || len(p.server.datagrams) != 0 {
		t.Fatal("one address's proof served for another")
	}
}

func TestReplayedAndForgedDatagramsChangeNothing(t *testing.T) {
	p := newPair(t)
	p.member.Advance(0)
	probe := pass(t, p.member, p.server, wifi)
	pass(t, p.server, p.member, netip.AddrPort{})
	response := pass(t, p.member, p.server, wifi)
	pass(t, p.server, p.member, netip.AddrPort{})

	forger := wire.NewSeal(wire.Keys{Conn: keys.Conn}, false)
	var forged []byte
	for range 10 {
		forged = forger.Seal(nil, make([]byte, wire.MaxFrame), true)
	}
	for i, data := range [][]byte{probe, response, forged, {}} {
		want := []error{wire.ErrReplayed, wire.ErrReplayed, wire.ErrForged, wire.ErrMalformed}[i]
		if _, err := p.server.FromDatagram(0, mobile, data); !errors.Is(err, want) || len(p.server.datagrams) != 0 || p.server.Addr() != wifi {
			t.Errorf("datagram %d: %v, with %d answers; the server sends to %v", i, err, len(p.server.datagrams), p.server.Addr())
		}
	}
	p.expect(true)
}

// discard is a path that keeps only the last datagram.
type discard struct{ last []byte }

func (*discard) Stream([]byte) {}

func (d *discard) Datagram(_ netip.AddrPort, data []byte) { d.last = data }

func TestSealingAndOpeningAllocateNothing(t *testing.T) {
	p, out, packet := newPair(t), new(discard), make([]byte, 100)
	p.run(time.Second)
	p.member.paths = out
	n := testing.AllocsPerRun(100, func() {
		p.member.Send(p.now, packet)
		if _, err := p.server.FromDatagram(p.now, wifi, out.last); err != nil {
			t.Fatal(err)
		}
	})
	if n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// FuzzFrame gives each end a frame from a peer that holds the keys.
func FuzzFrame(f *testing.F) {
	f.Add([]byte{})
	for kind := byte(wire.FrameIdle); kind <= wire.FrameConfirm; kind++ {
		for _, n := range []int{0, proofSize, wire.MaxFrame - 1} {
			f.Add(append([]byte{kind}, make([]byte, n)...))
		}
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		p := newPair(t)
		for _, e := range []*end{p.member, p.server} {
			data := wire.NewSeal(keys, e == p.member).Seal(nil, frame, true)
			e.FromStream(0, frame)
			_, _ = e.FromDatagram(0, wifi, data)
			if len(e.datagrams) > 1 || len(e.datagrams) == 1 && len(e.datagrams[0].data) > len(data) {
				t.Fatalf("%d bytes drew %v", len(data), e.datagrams)
			}
		}
		if p.server.OnDatagrams() {
			t.Fatal("the server took an address that it had not challenged")
		}
	})
}
