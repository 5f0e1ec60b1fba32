//go:build !js

package ws

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"runtime"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"go.uber.org/goleak"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/outbox"
	"github.com/warren/warren/internal/path/pathtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const maxFirst = 1 << 20

// A site is a server whose streams all report to one inbox.
type site struct {
	*pathtest.Inbox
	url      string
	acceptor *Acceptor
	streams  chan path.Stream
}

func newSite(t *testing.T) *site {
	s := &site{Inbox: pathtest.NewInbox(), streams: make(chan path.Stream, 1000)}
	s.Ended = make(chan error, 1000)
	s.acceptor = &Acceptor{MaxFirst: maxFirst, Accept: func(stream path.Stream) path.StreamHandler {
		s.streams <- stream
		return s
	}}
	web := httptest.NewServer(s.acceptor)
	s.url = "ws" + strings.TrimPrefix(web.URL, "http")
	t.Cleanup(func() {
		web.Close()
		if err := s.acceptor.Shutdown(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return s
}

func dial(url string) (*Stream, *pathtest.Inbox) {
	in := pathtest.NewInbox()
	return Dial(url, in, func(netip.AddrPort) {}), in
}

// dialBare connects a peer that reads nothing.
func dialBare(t *testing.T, url string) *websocket.Conn {
	conn, _, err := websocket.Dial(t.Context(), url, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.CloseNow() })
	return conn
}

func filled(n int) []byte { return bytes.Repeat([]byte{7}, n) }

func TestFramesAtTheLimitsCrossAndCloseDeliversTheLast(t *testing.T) {
	s := newSite(t)
	member, in := dial(s.url)
	member.Send(filled(maxFirst)) // while still dialling
	pathtest.Expect(t, s.Frames, filled(maxFirst))
	member.Send(filled(wire.MaxFrame))
	pathtest.Expect(t, s.Frames, filled(wire.MaxFrame))

	server := pathtest.Next(t, s.streams)
	for n := 1; n < 100; n++ {
		server.Send(filled(n))
	}
	server.Send(filled(wire.MaxAnswer))
	server.Close()
	server.Close()
	for n := 1; n < 100; n++ {
		pathtest.Expect(t, in.Frames, filled(n))
	}
	pathtest.Expect(t, in.Frames, filled(wire.MaxAnswer))
	if err := pathtest.Next(t, in.Ended); websocket.CloseStatus(err) != websocket.StatusNormalClosure {
		t.Errorf("the member's stream ended with %v, want a normal goodbye", err)
	}
}

func TestAFramePastItsLimitBreaksTheStream(t *testing.T) {
	s := newSite(t)
	member, _ := dial(s.url)
	member.Send(filled(1))
	member.Send(filled(wire.MaxTunnel + 1))
	if err := pathtest.Next(t, s.Ended); !errors.Is(err, websocket.ErrMessageTooBig) || len(s.Frames) != 1 {
		t.Errorf("ended with %v after %d frames", err, len(s.Frames))
	}
}

func TestAFirstFramePastItsLimitIsCutShortAndIsTheLast(t *testing.T) {
	s := newSite(t)
	member, _ := dial(s.url)
	member.Send(filled(2 * maxFirst))
	member.Send(filled(1))
	pathtest.Expect(t, s.Frames, filled(maxFirst+1))
	if err := pathtest.Next(t, s.Ended); len(s.Frames) != 0 {
		t.Errorf("ended with %v after %d more frames", err, len(s.Frames))
	}
}

func TestTextBreaksTheStream(t *testing.T) {
	s := newSite(t)
	if err := dialBare(t, s.url).Write(t.Context(), websocket.MessageText, []byte("hi")); err != nil {
		t.Fatal(err)
	}
	if err := pathtest.Next(t, s.Ended); !errors.Is(err, errText) {
		t.Errorf("ended with %v", err)
	}
}

func TestAPeerThatStopsReadingHoldsUpNothing(t *testing.T) {
	s := newSite(t)
	dialBare(t, s.url)
	server := pathtest.Next(t, s.streams).(*Stream)
	frame := filled(1000)
	for range 50_000 {
		server.Send(frame)
	}
	server.mu.Lock()
	queued := server.box.Take()
	server.mu.Unlock()
	total := 0
	for frame := range queued.Drain() {
		total += len(frame)
	}
	if total > outbox.Limit {
		t.Errorf("%d bytes are queued, want at most %d", total, outbox.Limit)
	}
	server.Close()
	if err := pathtest.Next(t, s.Ended); !errors.Is(err, net.ErrClosed) {
		t.Errorf("ended with %v", err)
	}
}

func TestShutdownCutsStreamsOffWhenItsTimeIsUp(t *testing.T) {
	s := newSite(t)
	dialBare(t, s.url)
	pathtest.Next(t, s.streams)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.acceptor.Shutdown(ctx); !errors.Is(err, context.Canceled) || len(s.Ended) != 1 {
		t.Errorf("Shutdown = %v with %d streams ended, want the context's error and 1", err, len(s.Ended))
	}
}

func TestCloseGivesUpADial(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = silent.Close() }()
	member, in := dial("ws://" + silent.Addr().String())
	member.Close()
	if err := pathtest.Next(t, in.Ended); !errors.Is(err, context.Canceled) {
		t.Errorf("ended with %v", err)
	}
}

func TestAnotherKindOfServerIsNamedInTheError(t *testing.T) {
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	_, in := dial("ws" + strings.TrimPrefix(web.URL, "http"))
	if err := pathtest.Next(t, in.Ended); !strings.Contains(err.Error(), "404") {
		t.Errorf("ended with %v, want the HTTP status", err)
	}
}

func TestAnIdleStreamIsSmall(t *testing.T) {
	const streams, budget = 200, 8 << 10
	s := newSite(t)
	heap := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // pools empty in two steps
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	before := heap()
	for range streams {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "ws://"))
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = conn.Close() }()
		if _, err := conn.Write([]byte("GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
			"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n")); err != nil {
			t.Fatal(err)
		}
		pathtest.Next(t, s.streams)
	}
	each := (heap() - before) / streams
	if t.Logf("%d bytes of heap each", each); each > budget {
		t.Errorf("want at most %d", budget)
	}
}
