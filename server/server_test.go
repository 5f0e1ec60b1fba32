package server

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path/dial"
	"github.com/warren/warren/internal/path/pathtest"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreTopFunction("github.com/letsencrypt/pebble/v2/va.VAImpl.processTasks")) // it has no way to stop
}

func start(t *testing.T, c Config) (s *Server, hostPort string) {
	t.Helper()
	if c.Listen == "" {
		c.Listen = "127.0.0.1:0"
	}
	s, err := Start(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Shutdown(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return s, strings.TrimPrefix(s.URL(), "ws://")
}

func TestPlainRequestsGetOneLine(t *testing.T) {
	_, host := start(t, Config{})
	for _, c := range []struct {
		method, path string
		status       int
		body         string
	}{
		{"GET", "/healthz", 200, "ok\n"},
		{"GET", "/", 200, explanation},
		{"GET", "/favicon.ico", 404, explanation},
		{"POST", "/healthz", 405, explanation},
	} {
		request, err := http.NewRequest(c.method, "http://"+host+c.path, nil)
		if err != nil {
			t.Fatal(err)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil || response.StatusCode != c.status || string(body) != c.body {
			t.Errorf("%s %s: %d %q, %v", c.method, c.path, response.StatusCode, body, err)
		}
	}
}

func TestAStreamReachesTheRooms(t *testing.T) {
	s, _ := start(t, Config{})
	in := pathtest.NewInbox()
	conn := dial.Dial(s.URL(), in)
	defer conn.Close()
	conn.Send([]byte{wire.FrameHello, wire.Version + 1})
	frame := pathtest.Next(t, in.Frames)
	if err := wire.ParseEnd(frame); frame[0] != wire.FrameEnd || !strings.Contains(err.Error(), "protocol") {
		t.Errorf("a newer client was told %q, want a refusal that names the protocol", frame)
	}
}

func TestShutdownEndsConnectionsAndFreesThePort(t *testing.T) {
	s, host := start(t, Config{})
	silent, err := net.Dial("tcp", host)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = silent.Close() }()
	in := pathtest.NewInbox()
	dial.Dial(s.URL(), in)

	if _, err := Start(Config{Listen: host}); err == nil || !strings.Contains(err.Error(), host) {
		t.Errorf("a second server on the port: %v, want an error that names it", err)
	}
	if err := errors.Join(s.Shutdown(t.Context()), s.Shutdown(t.Context())); err != nil {
		t.Fatal(err)
	}
	if pathtest.Next(t, in.Ended) == nil {
		t.Error("the member's connection ended with no error")
	}
	start(t, Config{Listen: host})
}

func TestAPortTakenForUDPIsRefusedAndLeftFreeForTCP(t *testing.T) {
	listener, taken, err := listen(netip.MustParseAddrPort("127.0.0.1:0"))
	if err != nil || listener.Close() != nil {
		t.Fatal(err)
	}
	host := taken.Addr().String()
	if _, err := Start(Config{Listen: host}); err == nil || !strings.Contains(err.Error(), "udp") {
		t.Errorf("Start = %v, want an error that names UDP", err)
	}
	taken.Close()
	start(t, Config{Listen: host})
}

func TestTheAddressToListenOnIsResolved(t *testing.T) {
	names := map[string][]netip.Addr{"home.test": {netip.IPv6Loopback(), netip.MustParseAddr("::ffff:127.0.0.1")}}
	lookup := func(_ context.Context, _, host string) ([]netip.Addr, error) { return names[host], nil }
	for listen, want := range map[string]string{ // in the URL, or in the error
		"[::1]:80":        "ws://[::1]:80",
		"home.test:1":     "ws://127.0.0.1:1",
		":7450":           "ws://127.0.0.1:7450",
		"192.0.2.1:7450":  "ws://192.0.2.1:7450",
		"nowhere.test:1":  "no address",
		"7450":            "a host and a port",
		"127.0.0.1:65536": "0 to 65535",
	} {
		addr, err := resolve(listen, lookup)
		got := urlOf("ws", addr)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: %q, want %q", listen, got, want)
		}
	}
}

func TestNegativeTimesAreRefused(t *testing.T) {
	for want, c := range map[string]Config{"seat time": {SeatTime: -time.Second}, "kept for": {Keep: -time.Second}} {
		c.Listen = "127.0.0.1:0"
		if _, err := Start(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Start = %v, want %q", err, want)
		}
	}
}
