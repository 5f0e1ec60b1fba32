// Package server runs a Warren server inside any Go program.
//
// It owns the listeners (WebSocket, UDP, STUN and browsers' data channels on one
// port, and GET /healthz) and the data directory. It needs no game code, since a
// game's definitions come with the member who creates a room.
package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/gateway"
	"github.com/warren/warren/internal/path/udp"
	"github.com/warren/warren/internal/path/ws"
	"github.com/warren/warren/internal/server/console"
	"github.com/warren/warren/internal/server/hosting"
)

const (
	defaultListen = "127.0.0.1:7450"
	// acmeListen is the only port on which an authority checks a domain by TLS.
	acmeListen = ":443"
)

// A Server hosts rooms until it is shut down. It is safe for concurrent use.
type Server struct {
	url       string
	entrance  entrance
	warnings  *rationedLog
	rooms     *hosting.Rooms
	stored    storage
	console   *operator
	web       *http.Server
	streams   *ws.Acceptor
	browsers  *gateway.Gateway
	datagrams *udp.Socket
	second    *udp.Socket        // nil without Config.STUNPort
	stop      context.CancelFunc // ends the fetching of keys and certificates
	running   sync.WaitGroup     // the listeners, and each HTTP connection

	shutdown    sync.Once
	shutdownErr error
}

// Start returns a server that is ready for members, and hosts the rooms that were occupied
// when a server last used Config.Data. A damaged room is logged, and refused to its members.
func Start(c Config) (_ *Server, err error) {
	ctx, stop := context.WithCancel(context.Background())
	defer func() {
		if err != nil {
			stop()
		}
	}()
	logger := cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	s := &Server{stop: stop, warnings: &rationedLog{logger: logger}}
	err = c.check()
	if err == nil {
		s.entrance, err = readEntrance(ctx, &c, s.warnings)
	}
	if err != nil {
		return nil, fmt.Errorf("warren: %w", err)
	}
	addr := s.entrance.addr
	listener, datagrams, err := listen(addr)
	if err != nil {
		return nil, err
	}
	s.url, s.datagrams = s.entrance.url(datagrams.Addr()), datagrams
	s.second, err = listenSecond(netip.AddrPortFrom(addr.Addr(), datagrams.Addr().Port()), c.STUNPort)
	if err == nil {
		s.console, err = listenConsole(c, logger)
	}
	if err == nil {
		s.stored, err = openStorage(c, s.url, logger)
	}
	if err == nil { // only now, since the store must be the one to create its directory
		if err = s.console.chooseKey(&c, s.entrance.local); err != nil {
			err = errors.Join(err, s.stored.close())
		}
	}
	if err != nil {
		s.console.close()
		s.closeSockets()
		_ = listener.Close()
		return nil, err
	}

	clock, lead := path.ServerClock()
	datagrams.OnBeat(lead)
	s.rooms = hosting.New(hosting.Config{
		Clock:      clock,
		Random:     rand.Reader,
		Store:      s.stored.Store,
		Wall:       time.Now,
		NewBatch:   datagrams.NewBatch,
		SeatTime:   c.SeatTime,
		ICEServers: c.ICEServers,
		Simulate:   c.conditions(),
		Limits:     c.roomLimits(),
		Cluster:    s.stored.cluster,
		Ticked:     s.console.ticked,
		Authorize:  s.authorize,
		Refused:    func(limit string) { s.refused(limit) },
		Logger:     logger,

		Trusted:         trusts(c.Trusted),
		AuthorizeMaster: s.authorizeMaster(c.MasterKey),
	})
	s.console.serve(console.Config{Rooms: s.rooms, Store: s.stored, URL: cmp.Or(c.Advertise, s.url), NeedsJWT: s.entrance.jwts != nil, Local: s.entrance.local})
	s.stored.attach(s.rooms)
	s.serveDatagrams(&c)
	s.serveStreams(ctx, &c, listener)

	logger.Info("listening", "address", datagrams.Addr(), "udp", s.entrance.datagramsAt(datagrams.Addr()),
		"tls", s.entrance.tls != nil, "jwt", s.entrance.jwts != nil, "trusted", c.Trusted)
	if c.conditions() != (wire.Conditions{}) {
		logger.Warn("every member's network is made worse", "lag", c.Lag.String(), "jitter", c.Jitter.String(), "loss", c.Loss)
	}
	return s, nil
}

// URL is what members pass to warren.Join. For a server that listens on every
// address, it is the one that works on this machine. With Config.ACME it names the domain.
func (s *Server) URL() string { return s.url }

// Shutdown stores every room, and frees the port and the data directory. Members keep
// their seats, and try to come back. Connections have a second to say goodbye; if ctx
// ends sooner they are cut off, and its error is returned, but the rooms are still stored.
// Either way nothing is left running, but for the end of a pause in an ACME order.
// Later calls return what the first did.
//
// A node of a cluster first hands its rooms to the others, a few at a time. Those
// that it still has two seconds before ctx's deadline move together, with a longer pause.
func (s *Server) Shutdown(ctx context.Context) error {
	s.shutdown.Do(func() {
		s.stored.drain(ctx)
		s.stop()
		s.console.close()
		err := s.web.Close()
		saved := s.rooms.Close()
		s.closeSockets()
		err = errors.Join(err, s.streams.Shutdown(ctx))
		s.running.Wait()
		s.browsers.Wait()
		<-saved
		s.shutdownErr = errors.Join(err, s.stored.close())
	})
	return s.shutdownErr
}

func (s *Server) closeSockets() {
	s.datagrams.Close()
	if s.second != nil {
		s.second.Close()
	}
}
