package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/warren/warren/server"
)

// shutdownTime ends before a container runtime's usual 10 s of grace do.
const shutdownTime = 8 * time.Second

type serveCommand struct {
	Listen   string        `default:"127.0.0.1:7450" placeholder:"HOST:PORT" help:"Address for both WebSocket and UDP (default: ${default}). Port 0 picks a free one."`
	Open     bool          `help:"Allow an address other than loopback, where anyone who can reach it may join."`
	Origins  []string      `name:"origin" sep:"none" placeholder:"ORIGIN" help:"Let pages from here connect, besides those from loopback and from the server's own host: https://HOST, https://*.DOMAIN or *. May be repeated."`
	SeatTime time.Duration `default:"2m" help:"How long a member who is out of reach keeps its seat."`

	Data   *string       `xor:"data" placeholder:"DIR" help:"Where rooms are stored (default: warren in the user's data directory)."`
	Memory bool          `xor:"data" help:"Store nothing, so that rooms end with the server."`
	Keep   time.Duration `default:"168h" help:"How long a room is kept once its last member has left."`

	STUNPort   int      `name:"stun-port" placeholder:"PORT" help:"A second UDP port that answers STUN, so that the doctor command can test a NAT."`
	ICEServers []string `name:"ice-server" sep:"none" placeholder:"URL" help:"A further server for direct connections: stun:HOST:PORT or turn:USER:PASSWORD@HOST:PORT. May be repeated."`
}

// Validate is called by kong. In a server.Config, zero would mean the default.
func (c *serveCommand) Validate() error {
	if c.SeatTime <= 0 {
		return fmt.Errorf("--seat-time is %v, and must be above zero", c.SeatTime)
	}
	if c.Keep <= 0 {
		return fmt.Errorf("--keep is %v, and must be above zero", c.Keep)
	}
	return nil
}

// Run serves until ctx ends. The URL is all that goes to standard output.
func (c *serveCommand) Run(ctx context.Context) error {
	data, err := dataDir(c.Data)
	if c.Memory {
		data = ""
	} else if err != nil {
		return err
	}
	logger := slog.New(slog.NewTextHandler(os.Stderr, nil))
	s, err := server.Start(server.Config{
		Listen: c.Listen, Open: c.Open, Origins: c.Origins, Data: data, Keep: c.Keep, SeatTime: c.SeatTime,
		STUNPort: c.STUNPort, ICEServers: c.ICEServers, Logger: logger,
	})
	if err != nil {
		return err
	}
	fmt.Println(s.URL())

	<-ctx.Done()
	logger.Info("stopping", "cause", context.Cause(ctx))
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTime)
	defer cancel()
	return s.Shutdown(ctx)
}
