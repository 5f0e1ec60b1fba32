package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/server/console"
	"github.com/warren/warren/internal/server/edge"
)

// An operator is the console's listener. A nil one does nothing.
type operator struct {
	listener  net.Listener
	logger    *slog.Logger
	metrics   *console.Metrics
	key       string // "" if none is asked for
	keySource string // where the operator finds it
	stop      func() // nil before serve
}

func listenConsole(c Config, logger *slog.Logger) (*operator, error) {
	if c.Console == "" {
		return nil, nil
	}
	// No name is looked up, so what is checked is what gets bound.
	literal := c.Console
	if port, named := strings.CutPrefix(literal, "localhost:"); named {
		literal = "127.0.0.1:" + port
	}
	addr, err := netip.ParseAddrPort(literal)
	if err != nil || !addr.Addr().IsLoopback() {
		return nil, fmt.Errorf("warren: the console cannot listen on %q: it has no TLS, so give a loopback address and a port, as in 127.0.0.1:7451, and reach it by an SSH tunnel", c.Console)
	}
	listener, err := net.Listen("tcp", addr.String())
	if err != nil {
		return nil, fmt.Errorf("warren: the console cannot listen: %w", err)
	}
	return &operator{listener: listener, logger: logger, metrics: console.NewMetrics(slices.Concat(wire.Limits, edge.Limits, []string{limitJWT, limitMasterKey}))}, nil
}

func (o *operator) serve(c console.Config) {
	if o == nil {
		return
	}
	c.Metrics, c.Key, c.Logger = o.metrics, o.key, o.logger
	pages := console.New(c)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	web := &http.Server{
		Handler: pages, ReadHeaderTimeout: requestTime, IdleTimeout: idleTime, MaxHeaderBytes: maxHeader,
		ErrorLog:    slog.NewLogLogger(o.logger.Handler(), slog.LevelWarn),
		BaseContext: func(net.Listener) context.Context { return ctx }, // so that a profile under way ends too
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				running.Add(1)
			case http.StateClosed:
				running.Done()
			}
		},
	}
	running.Go(func() { pages.Run(ctx) })
	running.Go(func() {
		if err := web.Serve(o.listener); !errors.Is(err, http.ErrServerClosed) {
			o.logger.Error("the console is no longer accepting connections", "error", err)
		}
	})
	o.stop = func() {
		cancel()
		_ = web.Close() // only the listener can fail, and nothing depends on it
		running.Wait()
	}
	o.logger.Info("console listening", "url", o.url(), "key", o.keySource)
}

func (o *operator) ticked(late, took time.Duration) {
	if o != nil {
		o.metrics.Ticked(late, took)
	}
}

func (o *operator) refused(limit string) {
	if o != nil {
		o.metrics.Refused(limit)
	}
}

func (o *operator) close() {
	switch {
	case o == nil:
	case o.stop == nil:
		_ = o.listener.Close()
	default:
		o.stop()
	}
}

func (o *operator) url() string {
	if o == nil {
		return ""
	}
	return (&url.URL{Scheme: "http", Host: o.listener.Addr().String()}).String()
}

// ConsoleURL is the address of the console's pages, or "" if there are none.
func (s *Server) ConsoleURL() string { return s.console.url() }
