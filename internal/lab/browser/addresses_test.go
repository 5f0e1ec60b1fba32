package browser

import (
	"net"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/doctor"
	"github.com/warren/warren/server"
)

// The machine has the floating addresses while a test has called float, and never has the NAT's.
const (
	floating4, floating6 = "10.74.50.3", "2001:db8::3"
	natAddress           = "203.0.113.7"
)

// float adds addresses that the system would not choose to send from.
func float(t *testing.T) {
	t.Helper()
	Need(t)
	ip := func(lines ...string) {
		cmd := exec.Command("ip", "-batch", "-")
		cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("ip %q: %v: %s", lines, err, out)
		}
	}
	ip("address add "+floating4+"/24 dev eth0",
		"address add 2001:db8::2/64 dev eth0 nodad",
		"address add "+floating6+"/64 dev eth0 nodad preferred_lft 0")
	// The kernel adds an IPv6 address's local route a moment later.
	for start, poll := time.Now(), time.Tick(pollEvery); time.Since(start) < patience; <-poll {
		routes, err := exec.Command("ip", "-6", "route", "show", "table", "local").Output()
		if must(t, err); strings.Contains(string(routes), "2001:db8::2 ") && strings.Contains(string(routes), floating6+" ") {
			break
		}
	}
	// A sender on the same machine would otherwise take the very address that it sends to.
	ip("route delete local "+floating6+" dev eth0 table local",
		"route add local "+floating6+" dev eth0 table local src 2001:db8::2")
	t.Cleanup(func() {
		ip("route delete local "+floating6+" dev eth0 table local", "address delete "+floating4+"/24 dev eth0", "address flush dev eth0 to 2001:db8::/64")
	})
}

// reachBy has later guests join by another host, and returns the server's port.
func (tb *table) reachBy(host string) (port string) {
	u, err := url.Parse(tb.url)
	must(tb.t, err)
	tb.url = "ws://" + net.JoinHostPort(host, u.Port())
	return u.Port()
}

func TestEveryoneIsAnsweredFromAFloatingAddress(t *testing.T) {
	float(t)
	tb := newTable(t, warren.Hub, server.Config{Listen: "[::]:0", Open: true})
	for _, host := range []string{floating4, floating6} {
		tb.reachBy(host)
		until(t, "a native member is on UDP to "+host, onPath("udp"), tb.join())
		until(t, "a page is on a data channel to "+host, onPath("webrtc"), tb.open(""))
		report, err := doctor.Examine(t.Context(), tb.url)
		if must(t, err); report.UDP.Status != doctor.OK || strings.Contains(report.PublicAddress, host) {
			t.Errorf("want UDP from an address other than %s in\n%v", host, report)
		}
	}
}

func TestFirefox(t *testing.T) {
	float(t)
	f := startFirefox(t, Address+" play.test\n"+floating6+" six.test\n"+natAddress+" nat.test\n")
	// The last rule is the player's own NAT, of the sort that changes its mapping for each port that it sends to.
	nft(t, `add table ip nat
		add chain ip nat out { type nat hook output priority -100; }
		add rule ip nat out ip daddr `+natAddress+` dnat to `+floating4+`
		add chain ip nat post { type nat hook postrouting priority 100; }
		add rule ip nat post ct status dnat snat to `+Address+` fully-random`)
	t.Cleanup(func() { nft(t, "delete table ip nat") })

	for name, listen := range map[string]string{"play.test": Address + ":0", "six.test": ":0", "nat.test": ":0"} {
		t.Run("has a data channel to a hub at "+name, func(t *testing.T) {
			tb := newTable(t, warren.Hub, server.Config{Listen: listen, Open: true})
			tb.reachBy(name)
			ada := f.open(t, tb.page())
			until(t, "the page is on a data channel", onPath("webrtc"), ada)
			exchange(t, 10, ada, tb.native)
		})
	}

	t.Run("has a data channel to a hub behind a proxy", func(t *testing.T) {
		tb := newTable(t, warren.Hub, server.Config{Listen: ":7460", Open: true, PublicUDP: ":7460"})
		tb.url = strings.Replace(proxy(t, Address, tb.url), Address, "play.test", 1) + "/warren"
		until(t, "the page is on a data channel", onPath("webrtc"), f.open(t, tb.page()))
	})

	t.Run("shares a mesh directly with Chromium and a native member", func(t *testing.T) {
		tb := newTable(t, warren.Mesh, places["network"], "disable-features=WebRtcHideLocalIpsWithMdns")
		bo := tb.open("")
		ada := f.open(t, strings.Replace(tb.page(), Address, "play.test", 1))
		until(t, "all are connected directly", directTo(2), ada, bo, tb.native)
		exchange(t, 10, ada, bo, tb.native)
		// The one who joins later makes the offer, so this has Firefox answer.
		until(t, "newcomers are too", directTo(4), tb.open(""), tb.join(), ada)
	})

	t.Run("is back within the grace", func(t *testing.T) { backWithinTheGrace(t, f.open) })
}
