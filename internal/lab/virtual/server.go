package virtual

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/server/hosting"
	"github.com/warren/warren/internal/server/store"
)

// A Server hosts rooms on a Network.
type Server struct {
	// Redirect, if set, may name another server's URL for a room.
	Redirect func(room string) (url string)
	// Trusted names the games that are. It counts at once.
	Trusted []string
	// These count from the next start, as in hosting.Config.
	Limits    hosting.Limits
	Simulate  wire.Conditions
	Authorize func(game, room, auth string) (hosting.Grant, error)
	Ticked    func(late, took time.Duration)
	// OnPanic, if set, is told of a panic that the server has contained. Otherwise that fails the test.
	OnPanic func()
	// OnLedger, if set before a room is created, borrows its ledger as each record is stored. It must not call the server.
	OnLedger func(*ledger.State)
	// Store outlasts the server's process.
	Store *store.Memory
	// StoreErr, while it is set, fails every batch.
	StoreErr error
	// OnReadSave, if set, is called once a save has been read, and may fail the read.
	OnReadSave func() error
	// Warnings are those that it has logged.
	Warnings []string

	net      *Network
	url      string
	seatTime time.Duration
	stops    int
	ledgers  map[string]*ledger.Ledger // as OnLedger has seen them

	// These are of the present process.
	process *process
	disk    *disk
	rooms   *hosting.Rooms

	dropped map[string]uint64 // by earlier ones
	inbox   [1]path.Packet
}

// AddServer starts one more server. A seatTime of zero is the default.
func (n *Network) AddServer(seatTime time.Duration) *Server {
	s := &Server{net: n, url: fmt.Sprintf("ws://server%d.test", len(n.servers)+1), seatTime: seatTime, dropped: map[string]uint64{}}
	s.ledgers = map[string]*ledger.Ledger{}
	s.Store = &store.Memory{Keep: n.options.Keep, Now: n.wall}
	s.start()
	n.servers = append(n.servers, s)
	return s
}

func (n *Network) wall() time.Time { return time.Unix(1_000_000_000, 0).Add(n.agenda.now) }

func (s *Server) start() {
	n := s.net
	process := n.newProcess()
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], n.random.Uint64())
	s.process, s.disk = &process, &disk{Memory: s.Store, server: s}
	s.rooms = hosting.New(hosting.Config{
		Clock:      s.process,
		Wall:       n.wall,
		Random:     rand.NewChaCha8(seed),
		Store:      s.disk,
		HashRounds: 1,
		NewBatch:   func() path.Batch { return batch{s} },
		SeatTime:   s.seatTime,
		ICEServers: n.options.ICEServers,
		Cluster:    signpost{s},
		Logger:     watchdog{s},
		Limits:     s.Limits,
		Simulate:   s.Simulate,
		Authorize:  s.Authorize,
		Ticked:     s.Ticked,
		Trusted:    s.trusts,
	})
	for _, room := range s.Store.Occupied() {
		if err := s.rooms.Wake(room); err != nil && !errors.Is(err, host.ErrMemory) {
			n.t.Fatalf("warrentest: restarting the server: %v; this is a bug in Warren", err)
		}
	}
}

// signpost is a server's Redirect as a cluster.
type signpost struct{ *Server }

func (s signpost) Locate(key string, _ bool) (string, error) {
	if _, room := wire.SplitKey(key); s.Redirect != nil {
		return s.Redirect(room), nil
	}
	return "", nil
}

// watchdog is a server's log, which keeps a panic from passing unseen.
type watchdog struct{ *Server }

func (watchdog) Debug(string, ...any) {}
func (watchdog) Info(string, ...any)  {}

func (w watchdog) Warn(msg string, _ ...any) { w.Warnings = append(w.Warnings, msg) }

func (w watchdog) Error(msg string, args ...any) {
	switch {
	case msg != hosting.Panicked:
	case w.OnPanic != nil:
		w.OnPanic()
	default:
		panic(fmt.Sprintln(args...))
	}
}

// Rooms are those of the present process.
func (s *Server) Rooms() *hosting.Rooms { return s.rooms }

// URL is what members dial to reach the server.
func (s *Server) URL() string { return s.url }

// Dropped counts the input that the server has dropped, by cause.
func (s *Server) Dropped() map[string]uint64 {
	total := s.rooms.Dropped()
	for cause, n := range s.dropped {
		total[cause] += n
	}
	return total
}

// Stop kills the server's process. Until restart, dials fail.
func (s *Server) Stop() (restart func()) {
	if s.stops++; s.stops == 1 {
		s.process.suspended++ // for good
		s.disk.crash()
		s.breakConnections()
	}
	return sync.OnceFunc(func() {
		if s.stops--; s.stops == 0 {
			s.dropped = s.Dropped()
			s.start()
		}
	})
}

// Suspend breaks every connection, and stops the server's process without ending it, as when its machine sleeps.
func (s *Server) Suspend() (resume func()) {
	s.process.suspended++
	s.breakConnections()
	return sync.OnceFunc(s.process.resume)
}

func (s *Server) breakConnections() {
	for _, m := range s.net.members {
		for _, c := range m.conns {
			if c.server == s {
				if c.reset(); s.stops > 0 {
					c.up.deaf = true
				}
			}
		}
	}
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
