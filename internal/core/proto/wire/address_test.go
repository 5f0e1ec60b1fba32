package wire

import (
	"net/netip"
	"testing"
)

func TestAServerSteersDatagramsOnlyWithinReach(t *testing.T) {
	const far, near = "203.0.113.7:443", "127.0.0.1:443"
	for _, c := range []struct{ reached, named, want string }{
		{far, "", "203.0.113.7:9"},
		{far, "2001:db8::1", "[2001:db8::1]:9"},
		{far, "10.0.0.1", "10.0.0.1:9"},
		{far, "::ffff:127.0.0.1", far},
		{far, "fe80::1", far},
		{far, "224.0.0.1", far},
		{near, "127.0.0.2", "127.0.0.2:9"},
		{near, "203.0.113.7", near},
	} {
		ip, _ := netip.ParseAddr(c.named)
		if got := ParseAddress(Address{ip, 9}.Marshal()).Or(netip.MustParseAddrPort(c.reached)); got.String() != c.want {
			t.Errorf("a server at %s that names %q is sent datagrams at %v, want %s", c.reached, c.named, got, c.want)
		}
	}
}

func TestAMalformedAddressNamesNothing(t *testing.T) {
	whole := Address{netip.IPv6Loopback(), 9}.Marshal()
	for n := range len(whole) {
		if got := ParseAddress(whole[:n]); (got != Address{}) != (n == 3 || n == 7) {
			t.Errorf("its first %d bytes name %v", n, got)
		}
	}
}

func TestAURLsLoginIsRedacted(t *testing.T) {
	for url, want := range map[string]string{
		"ws://host:1/a": "ws://host:1/a", "wss://ada:p@ss/%@host": "wss://...@host", "ada:pass@host": "...@host",
	} {
		if got := Redact(url); got != want {
			t.Errorf("%q became %q, want %q", url, got, want)
		}
	}
}
