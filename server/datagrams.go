package server

import (
	"cmp"
	"net/netip"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/binding"
	"github.com/warren/warren/internal/path/gateway"
)

// serveDatagrams leads what comes to the UDP ports to STUN, browsers' data channels and the rooms, until Shutdown.
func (s *Server) serveDatagrams(c *Config) {
	s.browsers = gateway.New(gateway.Config{NewBatch: s.datagrams.NewBatch, Accept: s.rooms.Accept, Datagrams: s.rooms.Datagrams})
	s.datagrams.Divert(s.browsers.Send)
	first := binding.Responder{SecondPort: uint16(c.STUNPort), Answered: s.browsers.Asked}
	s.running.Go(func() { answerSTUN(s.datagrams, first, s.browsers.Receive) })
	if s.second != nil {
		s.running.Go(func() { answerSTUN(s.second, binding.Responder{}, func([]path.Packet) {}) })
	}
}

// datagramsAt is where members should send datagrams, as far as the server knows.
func (e *entrance) datagramsAt(bound netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(cmp.Or(e.publicUDP.IP, bound.Addr()), cmp.Or(e.publicUDP.Port, bound.Port()))
}

// accept takes a WebSocket, and tells it where datagrams go.
func (s *Server) accept(stream path.Stream) path.StreamHandler {
	if public := s.entrance.publicUDP; public != (wire.Address{}) {
		stream.Send(public.Marshal())
	}
	return s.browsers.Accept(stream)
}
