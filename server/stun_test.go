package server

import (
	"context"
	"net/netip"
	"strings"
	"testing"

	"github.com/warren/warren/internal/path/binding"
	"github.com/warren/warren/internal/path/pathtest"
	"github.com/warren/warren/internal/path/udp"
)

// holdPort returns a socket on a free port of loopback.
func holdPort(t *testing.T) *udp.Socket {
	t.Helper()
	socket, err := udp.Listen(netip.MustParseAddrPort("127.0.0.1:0"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(socket.Close)
	return socket
}

func TestBothPortsAnswerSTUN(t *testing.T) {
	second := holdPort(t)
	second.Close()
	s, host := start(t, Config{STUNPort: int(second.Addr().Port())})
	for addr, told := range map[netip.AddrPort]uint16{netip.MustParseAddrPort(host): second.Addr().Port(), second.Addr(): 0} {
		in := pathtest.NewInbox()
		conn, err := udp.Dial(addr, in.FromDatagram)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		conn.Send(binding.Request(binding.ID{7}, 0))
		got, ok := binding.ParseAnswer(pathtest.Next(t, in.Datagrams))
		if !ok || got.ID != (binding.ID{7}) || !got.Mapped.Addr().IsLoopback() || got.SecondPort != told {
			t.Errorf("%v answered %+v, want a loopback address and second port %d", addr, got, told)
		}
	}
	if dropped := s.rooms.Dropped(); len(dropped) > 0 {
		t.Errorf("STUN reached the rooms, which dropped %v", dropped)
	}
}

func TestBadSTUNAndICESettingsAreRefused(t *testing.T) {
	free := holdPort(t)
	free.Close()
	for want, c := range map[string]Config{
		"1 to 65535":                {STUNPort: 1 << 16},
		"answers STUN already":      {Listen: free.Addr().String(), STUNPort: int(free.Addr().Port())},
		"cannot open the STUN port": {STUNPort: int(holdPort(t).Addr().Port())},
		`"turn:localhost"`:          {ICEServers: []string{"stun:localhost", "turn:localhost"}},
	} {
		if c.Listen == "" {
			c.Listen = "127.0.0.1:0"
		}
		s, err := Start(c)
		if err == nil {
			err = s.Shutdown(context.Background())
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want an error that mentions %q", c, err, want)
		}
	}
}
