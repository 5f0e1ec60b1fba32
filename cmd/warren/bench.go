package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"os/exec"

	"github.com/warren/warren/internal/workload"
	"github.com/warren/warren/internal/workload/serverproc"
)

type benchCommand struct {
	Coop   coopCommand   `cmd:"" set:"players=${coop_players}" help:"A few players among many monsters."`
	Hub    hubCommand    `cmd:"" set:"players=${hub_players}" help:"A crowd of players in one hub."`
	Rooms  roomsCommand  `cmd:"" set:"players=${rooms_players}" help:"Many small hubs."`
	Maps   mapsCommand   `cmd:"" help:"Players who cross between zones of placed mobs."`
	Join   joinCommand   `cmd:"" help:"Joining a level full of objects, and committing to disk."`
	RTS    rtsCommand    `cmd:"" name:"rts" help:"Armies that are kept identical by sending only orders."`
	Smooth smoothCommand `cmd:"" help:"How a walker looks through lag, jitter and loss."`
	Trace  traceCommand  `cmd:"" help:"The cost of your own recorded movement."`

	JSON     bool         `help:"Print JSON rather than a table."`
	Seed     uint64       `default:"1" help:"Seed of the bots' choices."`
	FPS      int          `placeholder:"N" help:"The bots' frames a second (default: 60, or 20 in a crowd of over 250)."`
	Profiles profileFlags `embed:""`
}

type profileFlags struct {
	CPU  string `name:"cpu-profile" placeholder:"FILE" help:"Write a pprof profile of the server's CPU while it is measured."`
	Heap string `name:"heap-profile" placeholder:"FILE" help:"Write a pprof profile of the server's heap as measuring ends."`
}

// A play runs a workload on a server.
type play func(context.Context, workload.Server, workload.Options) (*workload.Result, error)

// measure plays against a server in a child process and prints the result,
// even one whose check has failed.
func (c *benchCommand) measure(ctx context.Context, p play, o workload.Options) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.Command(self, "bench-server", "--cpu-profile="+c.Profiles.CPU, "--heap-profile="+c.Profiles.Heap)
	child.Stderr = os.Stderr
	server, err := serverproc.Start(child)
	if err != nil {
		return err
	}
	o.Seed, o.FPS, o.Progress = c.Seed, c.FPS, os.Stderr
	result, err := p(ctx, server, o)
	return errors.Join(err, server.Stop(), c.print(result))
}

func (c *benchCommand) print(result *workload.Result) error {
	switch {
	case result == nil:
		return nil
	case c.JSON:
		out := json.NewEncoder(os.Stdout)
		out.SetIndent("", "  ")
		return out.Encode(result)
	}
	return result.WriteTable(os.Stdout)
}

type benchServerCommand struct {
	Profiles profileFlags `embed:""`
}

// Run serves until the parent closes standard input. It pays no heed to the
// first signal, which a terminal sends to the parent too.
func (c *benchServerCommand) Run() error {
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return serverproc.Serve(os.Stdin, os.Stdout, serverproc.Profiles(c.Profiles), logger)
}
