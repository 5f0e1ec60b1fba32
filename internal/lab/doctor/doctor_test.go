package doctor

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/binding"
	"github.com/warren/warren/internal/path/udp"
	"github.com/warren/warren/internal/path/ws"
	"github.com/warren/warren/server"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// brisk is for tests that wait out a silence.
var brisk = limits{stream: time.Second, answer: 800 * time.Millisecond}

var roomClosed = wire.MarshalEnd(wire.Errorf(wire.ErrClosed, "the room has closed"))

// A network returns the address that a request seems to come from, or loses it with the zero address.
type network func(p path.Packet) netip.AddrPort

func lost(path.Packet) netip.AddrPort { return netip.AddrPort{} }

// nat shows every sender at a port. The address is only ever reported, never sent to.
func nat(port uint16) network {
	return func(path.Packet) netip.AddrPort { return netip.AddrPortFrom(netip.MustParseAddr("127.0.0.9"), port) }
}

// returning sends answers to where the request really came from.
type returning struct {
	path.Batch
	to netip.AddrPort
}

func (r returning) Add(_ netip.AddrPort, datagram []byte) { r.Batch.Add(r.to, datagram) }

func mockSTUN(t *testing.T, addr string, n network, secondPort uint16) (port uint16) {
	socket, err := udp.Listen(netip.MustParseAddrPort(addr))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(socket.Close)
	go socket.Serve(func(packets []path.Packet) {
		for _, p := range packets {
			r := binding.Responder{SecondPort: secondPort, NewBatch: func() path.Batch { return returning{socket.NewBatch(), p.From} }}
			if seen := n(p); seen.IsValid() {
				r.Sift([]path.Packet{{From: seen, Data: p.Data}})
			}
		}
	})
	return socket.Addr().Port()
}

// parrot says its line, if it has one, to whatever comes.
type parrot struct {
	path.Stream
	line []byte
}

func (parrot) Broken(error) {}

func (p parrot) FromStream([]byte) {
	if p.line != nil {
		p.Send(p.line)
	}
}

// mockWeb takes a port that is free for UDP too.
func mockWeb(t *testing.T, h http.Handler) (addr string) {
	for range 100 {
		web := httptest.NewServer(h)
		t.Cleanup(web.Close)
		addr = web.Listener.Addr().String()
		if socket, err := udp.Listen(netip.MustParseAddrPort(addr)); err == nil {
			socket.Close()
			return addr
		}
	}
	t.Fatal("there is no free port")
	return ""
}

func mockStream(t *testing.T, line []byte) (addr string) {
	streams := &ws.Acceptor{MaxFirst: 1024, Accept: func(s path.Stream) path.StreamHandler { return parrot{s, line} }}
	t.Cleanup(func() { _ = streams.Shutdown(context.Background()) })
	return mockWeb(t, streams)
}

func expect(t *testing.T, r Report, want [5]Status, words string) {
	t.Helper()
	got := [5]Status{r.WebSocket.Status, r.UDP.Status, r.STUN.Status, r.RoundTrip.Status, r.NAT.Status}
	if got != want || r.Playable != (want[0] == OK) || !strings.Contains(r.String(), words) {
		t.Errorf("want %v and the words %q; playable is %v in\n%v", want, words, r.Playable, r)
	}
}

func examine(t *testing.T, l limits, addr string) Report {
	t.Helper()
	r, err := l.examine(t.Context(), "ws://"+addr)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestARealServerPassesEveryCheck(t *testing.T) {
	s, err := server.Start(server.Config{Listen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Shutdown(context.Background()) }()
	expect(t, examine(t, patient, strings.TrimPrefix(s.URL(), "ws://")), [5]Status{OK, OK, OK, OK, OK}, "There is none")
}

func TestEachNetworkIsToldApart(t *testing.T) {
	tunnel := func(p path.Packet) netip.AddrPort {
		if len(p.Data) > 1000 {
			return lost(p)
		}
		return p.From
	}
	count := 0
	lossy := func(p path.Packet) netip.AddrPort {
		if count++; count%2 == 1 {
			return lost(p)
		}
		return p.From
	}
	for words, c := range map[string]struct {
		first, second network
		want          [5]Status
	}{
		"keeps its mapping":        {nat(1000), nat(1000), [5]Status{OK, OK, OK, OK, OK}},
		"changes its mapping":      {nat(1000), nat(1001), [5]Status{OK, OK, OK, OK, Warning}},
		"--stun-port":              {nat(1000), nil, [5]Status{OK, OK, OK, OK, Unknown}},
		"did not answer":           {nat(1000), lost, [5]Status{OK, OK, OK, OK, Unknown}},
		"Nothing came back":        {lost, nil, [5]Status{OK, Warning, Warning, OK, Unknown}},
		"full-sized ones are lost": {tunnel, nil, [5]Status{OK, Warning, OK, OK, OK}},
		"pass both ways":           {lossy, nil, [5]Status{OK, OK, OK, OK, OK}},
	} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			var secondPort uint16
			if c.second != nil {
				secondPort = mockSTUN(t, "127.0.0.1:0", c.second, 0)
			}
			addr := mockStream(t, roomClosed)
			mockSTUN(t, addr, c.first, secondPort)
			expect(t, examine(t, brisk, addr), c.want, words)
		})
	}
}

func TestAnswersFromAnotherAddressAreNoUse(t *testing.T) {
	addr := mockStream(t, roomClosed)
	var sockets [2]*udp.Socket
	for i, at := range []string{addr, "127.0.0.1:0"} {
		var err error
		if sockets[i], err = udp.Listen(netip.MustParseAddrPort(at)); err != nil {
			t.Fatal(err)
		}
		defer sockets[i].Close()
	}
	stun := binding.Responder{NewBatch: sockets[1].NewBatch}
	go sockets[0].Serve(func(packets []path.Packet) { stun.Sift(packets) })
	expect(t, examine(t, brisk, addr), [5]Status{OK, Warning, Warning, OK, Unknown}, "answered from "+sockets[1].Addr().String())
}

func TestWithoutAWarrenServerPlayIsImpossible(t *testing.T) {
	for words, addr := range map[string]string{
		"404 Not Found":          mockWeb(t, http.NotFoundHandler()),
		"is not a Warren server": mockStream(t, []byte("hello")),
		"upgrade the older one":  mockStream(t, wire.MarshalEnd(wire.Errorf(wire.ErrRefused, "upgrade the older one"))),
		"nothing answered in 1s": mockStream(t, nil),
	} {
		expect(t, examine(t, brisk, addr), [5]Status{Failed, Unknown, Unknown, Unknown, Unknown}, words)
	}
}

func TestAProxyAndADistantServerAreExplained(t *testing.T) {
	here := netip.MustParseAddrPort("127.0.0.1:1000")
	far := findings{local: here, mapped: here, carriesLarge: true, datagramRTT: 300 * time.Millisecond}
	expect(t, far.report(""), [5]Status{OK, OK, OK, Warning, OK}, "300.0 ms over UDP")
	proxied := findings{proxied: true}
	expect(t, proxied.report(""), [5]Status{OK, Warning, Warning, Unknown, Unknown}, "this machine's proxy")
}

func TestAnInterruptedExaminationReportsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	addr := mockStream(t, roomClosed)
	mockSTUN(t, addr, func(p path.Packet) netip.AddrPort { cancel(); return lost(p) }, 0)
	if _, err := (limits{time.Hour, time.Hour}).examine(ctx, "ws://"+addr); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}
