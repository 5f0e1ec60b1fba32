package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/warren/warren/internal/path/binding"
	"github.com/warren/warren/internal/wire"
)

const (
	// samples of the round trip give a median that one slow answer does not move.
	samples = 5
	// tries at each request are spread over its time, so that some loss fails no check.
	tries = 8
)

// tryDatagrams fills in what STUN shows. It sends everything from one socket,
// since the question is whether a NAT shows that socket the same to two ports.
func (l limits) tryDatagrams(ctx context.Context, f *findings) error {
	socket, err := listenToward(f.server)
	if err != nil {
		return err
	}
	defer func() { _ = socket.Close() }()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	f.local = socket.LocalAddr().(*net.UDPAddr).AddrPort()

	var rtts []time.Duration
	for range samples {
		answer, rtt, ok := l.ask(socket, f.server, 0)
		if !ok {
			break
		}
		f.mapped, f.secondPort, rtts = answer.Mapped, answer.SecondPort, append(rtts, rtt)
	}
	if len(rtts) == 0 {
		return nil
	}
	slices.Sort(rtts)
	f.datagramRTT = rtts[len(rtts)/2]
	_, _, f.carriesLarge = l.ask(socket, f.server, wire.MaxDatagram)
	if f.secondPort != 0 {
		answer, _, _ := l.ask(socket, netip.AddrPortFrom(f.server.Addr(), f.secondPort), 0)
		f.secondMapped = answer.Mapped
	}
	return nil
}

// listenToward opens a socket on the one address that this machine would reach the server from.
func listenToward(server netip.AddrPort) (*net.UDPConn, error) {
	route, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(server))
	if err != nil {
		return nil, err
	}
	local := *route.LocalAddr().(*net.UDPAddr)
	local.Port = 0
	_ = route.Close()
	return net.ListenUDP("udp", &local)
}

// ask repeats a request, padded to size, until one is answered. Each has its own ID, so the round trip is exact.
func (l limits) ask(socket *net.UDPConn, to netip.AddrPort, size int) (binding.Answer, time.Duration, bool) {
	sent := map[binding.ID]time.Time{}
	buf := make([]byte, 1<<16)
	for range tries {
		var id binding.ID
		_, _ = rand.Read(id[:]) // it never fails
		sent[id] = time.Now()
		_, _ = socket.WriteToUDPAddrPort(binding.Request(id, size), to) // a local firewall's refusal is one more loss
		next := time.Now().Add(l.answer / tries)
		_ = socket.SetReadDeadline(next)
		for time.Now().Before(next) {
			n, err := socket.Read(buf)
			if errors.Is(err, net.ErrClosed) {
				return binding.Answer{}, 0, false
			}
			if answer, ok := binding.ParseAnswer(buf[:max(n, 0)]); ok && !sent[answer.ID].IsZero() {
				return answer, time.Since(sent[answer.ID]), true
			}
		}
	}
	return binding.Answer{}, 0, false
}
