package virtual

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/warren/warren/internal/hosting"
	"github.com/warren/warren/internal/ledger"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/store"
)

// A Server hosts rooms on a Network.
type Server struct {
	// Redirect, if set, may name another server's URL for a room.
	Redirect func(room string) (url string)
	// OnLedger, if set, is shown a room's ledger each time that it is stored. It must not call the server.
	OnLedger func(ledger.State)

	net     *Network
	url     string
	process process
	rooms   *hosting.Rooms
	inbox   [1]path.Packet
}

// AddServer starts one more server. A seatTime of zero is the default.
func (n *Network) AddServer(seatTime time.Duration) *Server {
	s := &Server{net: n, url: fmt.Sprintf("ws://server%d.test", len(n.servers)+1), process: n.newProcess()}
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], n.random.Uint64())
	s.rooms = hosting.New(hosting.Config{
		Clock:      &s.process,
		Random:     rand.NewChaCha8(seed),
		Store:      &watchedStore{server: s},
		NewBatch:   func() path.Batch { return batch{s} },
		SeatTime:   seatTime,
		ICEServers: n.iceServers,
		Redirect: func(room string) string {
			if s.Redirect == nil {
				return ""
			}
			return s.Redirect(room)
		},
	})
	n.servers = append(n.servers, s)
	return s
}

type watchedStore struct {
	store.Memory
	server *Server
}

func (w *watchedStore) Append(room string, b ledger.Batch, done func(error)) {
	w.Memory.Append(room, b, func(err error) {
		if err == nil && w.server.OnLedger != nil {
			var state ledger.State
			if state, err = w.Load(room); err == nil {
				w.server.OnLedger(state)
			}
		}
		done(err)
	})
}

// URL is what members dial to reach the server.
func (s *Server) URL() string { return s.url }

// Dropped counts the input that the server has dropped, by cause.
func (s *Server) Dropped() map[string]uint64 { return s.rooms.Dropped() }

// Stop breaks every connection. Until restart, dials fail and no timer rings; the rooms are kept.
func (s *Server) Stop() (restart func()) {
	s.process.suspended++
	for _, m := range s.net.members {
		for _, c := range m.conns {
			if c.server == s {
				c.reset()
			}
		}
	}
	return sync.OnceFunc(s.process.resume)
}

// Inject hands the server a datagram from an address that no member has.
func (s *Server) Inject(datagram []byte) { s.receive(s.net.newAddr(), slices.Clone(datagram)) }

func (s *Server) stopped() bool { return s.process.suspended > 0 }

func (s *Server) receive(from netip.AddrPort, datagram []byte) {
	if !s.stopped() {
		s.inbox[0] = path.Packet{From: from, Data: datagram}
		s.rooms.Datagrams(s.inbox[:])
	}
}
