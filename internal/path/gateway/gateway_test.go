package gateway

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/stun/v4"
	"github.com/pion/webrtc/v4"
	"go.uber.org/goleak"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/pathtest"
	"github.com/warren/warren/internal/path/udp"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var ask = []byte{wire.FrameChannel}

// A caller is the member's end of a stream.
type caller struct {
	server  path.Stream        // as the rooms have it
	handler path.StreamHandler // as the listener has it
	heard   [][]byte
}

func (c *caller) Send(frame []byte) { c.heard = append(c.heard, bytes.Clone(frame)) }
func (c *caller) Close()            {}

// call opens a stream, which the rooms have yet to answer.
func call(t testing.TB, g *Gateway) *caller {
	c := new(caller)
	g.config.Accept = func(s path.Stream) path.StreamHandler {
		c.server = s
		return pathtest.NewInbox()
	}
	c.handler = g.Accept(c)
	t.Cleanup(func() {
		if c.handler != nil {
			c.handler.Broken(net.ErrClosed)
		}
		g.Wait()
	})
	return c
}

// channel returns the answer to an admitted member's request.
func (c *caller) channel() string {
	c.server.Send([]byte{wire.FrameWelcome})
	c.handler.FromStream(ask)
	return string(c.heard[len(c.heard)-1][1:])
}

// A wall is a port that counts what is sent from it, and what is passed on to the rooms.
type wall struct{ sent, passed int }

func (w *wall) Add(netip.AddrPort, []byte) { w.sent++ }
func (w *wall) Send()                      {}

func newWalled() (*Gateway, *wall) {
	w := new(wall)
	return New(Config{NewBatch: func() path.Batch { return w }, Datagrams: func(p []path.Packet) { w.passed += len(p) }}), w
}

func loginOf(answer string) login {
	m := regexp.MustCompile(`ice-ufrag:(\w+)\na=ice-pwd:(\w+)`).FindStringSubmatch(answer)
	return login{m[1], m[2]}
}

func check(l login) []byte {
	return stun.MustBuild(stun.BindingRequest, stun.TransactionID, stun.NewUsername(l.user+":page"),
		stun.NewShortTermIntegrity(l.password), stun.Fingerprint).Raw
}

func from(port uint16, datagram []byte) []path.Packet {
	return []path.Packet{{From: netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), port), Data: datagram}}
}

func TestOnlyAnAdmittedMemberGetsAChannelAndOnlyOne(t *testing.T) {
	g, _ := newWalled()
	c := call(t, g)
	if c.handler.FromStream(ask); len(c.heard) > 0 {
		t.Fatalf("a stranger was answered %q", c.heard)
	}
	first := c.channel()
	v := c.handler.(*visitor)
	v.asked = time.Now().Add(time.Hour)
	if c.handler.FromStream(ask); len(c.heard) != 2 {
		t.Fatal("a hasty request was answered")
	}
	v.asked = time.Time{}
	if second := c.channel(); second == first || len(g.byUser) != 1 || len(g.byAddr) != 1 {
		t.Errorf("after a second request there are %d channels", len(g.byUser))
	}
	c.handler.Broken(net.ErrClosed)
	if c.handler = nil; len(g.byUser)+len(g.byAddr) > 0 {
		t.Error("a channel outlived its stream")
	}
}

func TestChecksAreAnsweredOnlyWithThePasswordAndAtOneAddress(t *testing.T) {
	g, w := newWalled()
	l := loginOf(call(t, g).channel())
	for _, step := range []struct {
		what     string
		packets  []path.Packet
		answered bool
	}{
		{"another user", from(1, check(login{"nobody", l.password})), false},
		{"another password", from(1, check(login{l.user, "guess"})), false},
		{"half a check", from(1, check(l)[:30]), false},
		{"an alias's port", from(0, check(l)), false},
		{"the first check", from(2, check(l)), true},
		{"another address", from(3, check(l)), false},
		{"the first address again", from(2, check(l)), true},
	} {
		w.sent = 0
		if g.Receive(step.packets); w.sent > 0 != step.answered {
			t.Errorf("%s got %d answers", step.what, w.sent)
		}
	}
}

func TestOnlyAnAddressThatHasAskedIsBeckonedAndNotOften(t *testing.T) {
	g, w := newWalled()
	c := call(t, g)
	beckon := func(request string) (sent int) {
		w.sent = 0
		c.handler.FromStream(append([]byte{wire.FrameChannel}, request...))
		return w.sent
	}
	const good = "page secret 127.0.0.1:1"
	if c.server.Send([]byte{wire.FrameWelcome}); beckon(good) > 0 {
		t.Error("a member with no channel was beckoned")
	}
	c.channel()
	g.Asked(netip.MustParseAddrPort("[::ffff:127.0.0.1%reached]:1"))
	for _, bad := range []string{"page secret 127.0.0.1:2", "page secret localhost:1", "page secret", " ", strings.Repeat("u", 600) + good} {
		if beckon(bad) > 0 {
			t.Errorf("%.30q was beckoned", bad)
		}
	}
	sent := 0
	for range 2 * maxBeckons {
		sent += beckon(good)
	}
	if sent != maxBeckons {
		t.Errorf("%d checks were sent, want %d", sent, maxBeckons)
	}
	if g.Receive(from(1, stun.MustBuild(stun.BindingSuccess, stun.TransactionID).Raw)); w.passed > 0 {
		t.Error("the page's answer reached the rooms, which would count it as a stranger's")
	}
}

func TestStrangersWhoAskTakeNoMemory(t *testing.T) {
	g, _ := newWalled()
	call(t, g).channel()
	stranger := netip.MustParseAddr("127.0.0.1")
	if n := testing.AllocsPerRun(1, func() {
		for range 4 * askerSlots {
			stranger = stranger.Next()
			g.Asked(netip.AddrPortFrom(stranger, 1))
		}
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestANativeMembersDatagramsPassWithoutAllocating(t *testing.T) {
	g, w := newWalled()
	packets := from(1, []byte{0xc0, 1, 2})
	if n := testing.AllocsPerRun(9, func() { g.Receive(packets) }); n > 0 || w.passed != 10 {
		t.Errorf("%d of 10 passed, with %v allocations each", w.passed, n)
	}
}

func FuzzReceive(f *testing.F) {
	f.Add(check(login{"nobody", "guess"}))
	f.Add([]byte{22, 0xfe, 0xfd})
	g, w := newWalled()
	call(f, g).channel()
	f.Fuzz(func(t *testing.T, datagram []byte) {
		if len(datagram) == 0 {
			return // a socket passes on none
		}
		if g.Receive(from(1, datagram)); w.sent > 0 {
			t.Error("a stranger was answered")
		}
	})
}

func TestDatagramsCrossAChannelUnderItsAlias(t *testing.T) {
	port, err := udp.Listen(netip.MustParseAddrPort("127.0.0.1:0"))
	must(t, err)
	t.Cleanup(port.Close)
	g := New(Config{NewBatch: port.NewBatch, Datagrams: func(packets []path.Packet) {
		echo := port.NewBatch()
		defer echo.Send()
		for _, p := range packets {
			if p.From.Port() == 0 {
				echo.Add(p.From, p.Data)
			}
		}
	}})
	port.Divert(g.Send)
	go port.Serve(g.Receive)

	var s webrtc.SettingEngine
	s.LoggerFactory = silence
	s.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	s.SetIncludeLoopbackCandidate(true)
	s.SetIPFilter(net.IP.IsLoopback)
	page, err := webrtc.NewAPI(webrtc.WithSettingEngine(s)).NewPeerConnection(webrtc.Configuration{})
	must(t, err)
	t.Cleanup(func() { _ = page.GracefulClose() })
	data, err := page.CreateDataChannel("warren", &webrtc.DataChannelInit{Negotiated: new(true), ID: new(uint16(0))})
	must(t, err)
	opened, echoes := make(chan struct{}), make(chan []byte, 1)
	data.OnOpen(func() { close(opened) })
	data.OnMessage(func(m webrtc.DataChannelMessage) { echoes <- m.Data })
	offer, err := page.CreateOffer(nil)
	must(t, err)
	must(t, page.SetLocalDescription(offer))
	answer := call(t, g).channel() + fmt.Sprintf("a=candidate:0 1 udp 1 127.0.0.1 %d typ host\n", port.Addr().Port())
	must(t, page.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeAnswer, SDP: answer}))

	pathtest.Next(t, opened)
	for _, size := range []int{1, 100, wire.MaxDatagram} {
		datagram := bytes.Repeat([]byte{byte(size)}, size)
		must(t, data.Send(datagram))
		pathtest.Expect(t, echoes, datagram)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
