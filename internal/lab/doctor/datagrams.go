package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path/binding"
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
		r, ok := l.ask(socket, f.server, 0)
		if !ok {
			f.stray = r.from
			break
		}
		f.mapped, f.secondPort, rtts = r.Mapped, r.SecondPort, append(rtts, r.rtt)
	}
	if len(rtts) == 0 {
		return nil
	}
	slices.Sort(rtts)
	f.datagramRTT = rtts[len(rtts)/2]
	_, f.carriesLarge = l.ask(socket, f.server, wire.MaxDatagram)
	if f.secondPort != 0 {
		r, _ := l.ask(socket, netip.AddrPortFrom(f.server.Addr(), f.secondPort), 0)
		f.secondMapped = r.Mapped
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

// A reply is an answer, and how it came.
type reply struct {
	binding.Answer
	from netip.AddrPort
	rtt  time.Duration
}

// ask repeats a request, padded to size, until one is answered. Each has its own ID, so the round trip is exact.
// A member takes datagrams only from where it sends them, so of any other answer only the source is returned.
func (l limits) ask(socket *net.UDPConn, to netip.AddrPort, size int) (_ reply, ok bool) {
	var stray reply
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
			n, from, err := socket.ReadFromUDPAddrPort(buf)
			switch answer, ok := binding.ParseAnswer(buf[:max(n, 0)]); {
			case errors.Is(err, net.ErrClosed):
				return stray, false
			case !ok || sent[answer.ID].IsZero():
			case from.Addr().As16() == to.Addr().As16() && from.Port() == to.Port(): // zones have two spellings
				return reply{answer, from, time.Since(sent[answer.ID])}, true
			default:
				stray.from = from
			}
		}
	}
	return stray, false
}
