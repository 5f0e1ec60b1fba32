//go:build !js

package dial

import (
	"context"
	"errors"
	"net"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/pathtest"
	"github.com/warren/warren/internal/path/udp"
	"github.com/warren/warren/internal/path/ws"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestDatagramsGoWhereTheStreamWent(t *testing.T) {
	server, member := pathtest.NewInbox(), pathtest.NewInbox()
	acceptor := &ws.Acceptor{MaxFirst: 100, Accept: func(s path.Stream) path.StreamHandler {
		s.Send([]byte("welcome"))
		return server
	}}
	web := httptest.NewServer(acceptor)
	defer web.Close()
	addr := web.Listener.Addr().(*net.TCPAddr).AddrPort()
	socket, err := udp.Listen(addr)
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	go socket.Serve(func(packets []path.Packet) {
		b := socket.NewBatch()
		b.Add(packets[0].From, packets[0].Data)
		b.Send()
	})

	conn := Dial("ws://"+addr.String(), member)
	conn.Send([]byte("hello"))
	pathtest.Expect(t, server.Frames, []byte("hello"))
	pathtest.Expect(t, member.Frames, []byte("welcome"))
	conn.SendDatagram([]byte("probe"))
	pathtest.Expect(t, member.Datagrams, []byte("probe"))

	conn.Send([]byte("bye"))
	conn.Close()
	pathtest.Expect(t, server.Frames, []byte("bye"))
	if err := pathtest.Next(t, member.Ended); !errors.Is(err, net.ErrClosed) {
		t.Errorf("ended with %v", err)
	}
	conn.SendDatagram([]byte("too late"))
	if err := acceptor.Shutdown(context.Background()); err != nil {
		t.Error(err)
	}
}

func TestAURLThatCannotWorkSaysWhatWould(t *testing.T) {
	for _, url := range []string{"", "127.0.0.1:7450", "localhost:7450", "http://127.0.0.1:7450", "ws://", "ws://:7450", "ws://\x00"} {
		in := pathtest.NewInbox()
		conn := Dial(url, in)
		conn.SendDatagram([]byte{1})
		if err := pathtest.Next(t, in.Ended); !errors.Is(err, wire.ErrRefused) || !strings.Contains(err.Error(), "ws:// or wss://") {
			t.Errorf("%q: %v", url, err)
		}
		conn.Close()
	}
}
