package edge

import (
	"net/netip"
	"slices"
	"testing"
	"time"
)

// A town's addresses are only counted; nothing is sent to them.
type town struct {
	*addresses
	clock   time.Duration
	evicted []*place
}

func newTown(connections, joins int) *town {
	w := new(town)
	w.addresses = newAddresses(connections, joins, func() time.Duration { return w.clock })
	return w
}

func (w *town) connect(from string) *place {
	p := new(place)
	p.evict = func(string) { w.evicted = append(w.evicted, p) }
	w.arrive(p, netip.MustParseAddr(from))
	return p
}

// crowd tries n times from an address, and returns those admitted and the last limit met.
func (w *town) crowd(from string, n int, returning bool) (admitted []*place, limit string) {
	for range n {
		p := w.connect(from)
		if limit = w.admit(p, returning); limit == "" {
			admitted = append(admitted, p)
		} else {
			w.leave(p)
		}
	}
	return admitted, limit
}

func (w *town) expect(t *testing.T, from string, returning bool, n int, limit string) []*place {
	t.Helper()
	admitted, met := w.crowd(from, n+1, returning)
	if len(admitted) != n || met != limit {
		t.Fatalf("%d from %s were admitted, and then met %q; want %d and %q", len(admitted), from, met, n, limit)
	}
	return admitted
}

func TestALANPartyFillsAHubAndComesBackAfterADeploy(t *testing.T) {
	w := newTown(0, 0)
	w.expect(t, "192.0.2.1", false, DefaultConnections, limitConnections)
	w.expect(t, "192.0.2.1", true, DefaultConnections, limitConnections) // while the old connections linger
	w.expect(t, "192.0.2.2", false, DefaultConnections, limitConnections)
}

func TestOnlyTheDefaultsSpareLoopback(t *testing.T) {
	for _, from := range []string{"127.0.0.1", "::1"} {
		if admitted, _ := newTown(0, 0).crowd(from, 2*DefaultJoins, false); len(admitted) != 2*DefaultJoins {
			t.Errorf("%d were admitted from %s", len(admitted), from)
		}
		newTown(3, 0).expect(t, from, false, 3, limitConnections)
		newTown(0, 3).expect(t, from, false, 3, limitJoins)
	}
}

func TestAnIPv6NetworkIsOneAddress(t *testing.T) {
	w := newTown(2, 0)
	first := w.expect(t, "2001:db8:0:1::1", false, 2, limitConnections)
	w.expect(t, "2001:db8:0:1:ffff::2", false, 0, limitConnections)
	w.expect(t, "2001:db8:0:2::1", false, 2, limitConnections)
	w.leave(first[0])
	w.leave(first[0])
	w.expect(t, "2001:db8:0:1::3", false, 1, limitConnections)
}

func TestJoinsArePacedApartFromReturns(t *testing.T) {
	w := newTown(0, 6)
	for _, p := range w.expect(t, "192.0.2.1", false, 6, limitJoins) {
		w.leave(p)
	}
	w.clock += 25 * time.Second
	w.expect(t, "192.0.2.1", false, 2, limitJoins)
	w.expect(t, "192.0.2.1", true, 6, limitJoins)
	w.clock += time.Hour
	w.expect(t, "192.0.2.1", false, 6, limitJoins)
}

func TestThoseWhoWaitLongestMakeWay(t *testing.T) {
	w := newTown(1, 0)
	other := w.connect("192.0.2.2")
	var silent []*place
	for range 1 + spareWaiting {
		silent = append(silent, w.connect("192.0.2.1"))
	}
	w.expect(t, "192.0.2.1", false, 1, limitConnections)
	w.charge(silent[1], maxWaitingBytes)
	w.charge(silent[2], 1)
	if !slices.Equal(w.evicted, silent[:2]) || w.admit(other, false) != "" {
		t.Errorf("%d were evicted, want the oldest two of one address", len(w.evicted))
	}
}

func TestIdleAddressesAreForgotten(t *testing.T) {
	w := newTown(0, 0)
	w.connect("192.0.2.1")
	for ip, n := netip.MustParseAddr("10.0.0.0"), 0; n < maxIdle+100; ip, n = ip.Next(), n+1 {
		w.leave(w.connect(ip.String()))
	}
	crowded := len(w.all)
	w.clock += time.Minute
	w.leave(w.connect("192.0.2.2"))
	if crowded != maxIdle+1 || len(w.all) != 2 {
		t.Errorf("%d addresses were remembered, and %d a minute later", crowded, len(w.all))
	}
}

func TestForwardedForIsBelievedAsFarAsProxiesWroteIt(t *testing.T) {
	proxies, err := ParseProxies([]string{"::ffff:127.0.0.1", "10.1.2.3/8"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		peer   string
		header []string
		want   string
	}{
		{"192.0.2.9", []string{"192.0.2.1"}, "192.0.2.9"},
		{"127.0.0.1", nil, "127.0.0.1"},
		{"127.0.0.1", []string{"127.0.0.1, 192.0.2.1"}, "192.0.2.1"},
		{"127.0.0.1", []string{"192.0.2.7", "192.0.2.1:443,10.0.0.2"}, "192.0.2.1"},
		{"127.0.0.1", []string{"[2001:db8::1]"}, "2001:db8::1"},
		{"127.0.0.1", []string{"192.0.2.7, unknown, 10.0.0.2"}, "10.0.0.2"},
	} {
		if got := proxies.client(netip.MustParseAddr(c.peer), c.header); got.String() != c.want {
			t.Errorf("%q from %s is taken for %v, want %s", c.header, c.peer, got, c.want)
		}
	}
}

func TestTheDefaultsHoldBehindAProxyOnLoopback(t *testing.T) {
	w := newTown(0, 0)
	w.crowd("127.0.0.1", DefaultConnections, false)
	proxied, local := w.connect("127.0.0.1"), w.connect("127.0.0.1")
	proxied.proxied.Store(true)
	if far, near := w.admit(proxied, false), w.admit(local, false); far != limitConnections || near != "" {
		t.Errorf("a player behind the proxy met %q, and a program on this machine %q", far, near)
	}
}

func TestUnansweredConnectionsOfAllAddressesShareOneBound(t *testing.T) {
	w := newTown(0, 0)
	w.most = 64 * connMemory
	patient := w.connect("192.0.2.1")
	for range 1000 {
		w.connect("192.0.2.2")
	}
	if slices.Contains(w.evicted, patient) || w.held > w.most {
		t.Fatalf("one address has crowded out another, or they hold %d bytes of %d", w.held, w.most)
	}

	for i := range 200 {
		w.charge(w.connect(netip.AddrFrom4([4]byte{198, 51, 100, byte(i)}).String()), 1000)
	}
	newest := w.connect("192.0.2.3")
	if !slices.Contains(w.evicted, patient) || w.held > w.most || w.admit(newest, false) != "" {
		t.Fatalf("among many addresses the oldest has stayed, or the newest has not; they hold %d bytes of %d", w.held, w.most)
	}
	before := w.held
	if w.answered(newest); w.held != before-connMemory {
		t.Errorf("an answer has freed %d bytes", before-w.held)
	}
}
