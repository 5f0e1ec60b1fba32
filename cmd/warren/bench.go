package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"time"

	"github.com/warren/warren/internal/lab/workload"
	"github.com/warren/warren/internal/lab/workload/serverproc"
	"github.com/warren/warren/server"
)

type benchCommand struct {
	Coop    coopCommand    `cmd:"" set:"players=${coop_players}" help:"A few players among many monsters."`
	Hub     hubCommand     `cmd:"" set:"players=${hub_players}" help:"A crowd of players in one hub."`
	Rooms   roomsCommand   `cmd:"" set:"players=${rooms_players}" help:"Many small hubs."`
	Maps    mapsCommand    `cmd:"" help:"Players who cross between zones of placed mobs."`
	Masters mastersCommand `cmd:"" help:"One process that is the trusted master of many idle zones."`
	Arena   arenaCommand   `cmd:"" help:"Players who drive fighters by inputs, with prediction and rewind, under a trusted master."`
	Join    joinCommand    `cmd:"" help:"Joining a level full of objects, and committing to disk."`
	RTS     rtsCommand     `cmd:"" name:"rts" help:"Armies that are kept identical by sending only orders."`
	Smooth  smoothCommand  `cmd:"" help:"How a walker looks through lag, jitter and loss."`
	Bodies  bodiesCommand  `cmd:"" help:"Tumbling, colliding bodies in three dimensions, all in view."`
	Grid    gridCommand    `cmd:"" help:"One item of a large array, slice, string or object that changes in each tick."`
	Storm   stormCommand   `cmd:"" help:"A crowd that joins a hub all at once, while others play."`
	Trace   traceCommand   `cmd:"" help:"The cost of your own recorded movement."`

	Capacity capacityCommand `cmd:"" help:"How many members of small hubs one core holds."`
	Churn    churnCommand    `cmd:"" help:"Whether members who come and go leave anything behind."`

	Bots     botFlags     `embed:""`
	Profiles profileFlags `embed:""`
}

// botFlags are common to bench and load.
type botFlags struct {
	JSON bool   `help:"Print JSON rather than a table."`
	Seed uint64 `default:"1" help:"Seed of the bots' choices."`
	FPS  int    `placeholder:"N" help:"The bots' frames a second (default: 60, or 20 in a crowd of over 250)."`
}

func (f botFlags) options(o workload.Options) workload.Options {
	o.Seed, o.FPS, o.Progress = f.Seed, f.FPS, os.Stderr
	return o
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
	child, err := c.start(nil)
	if err != nil {
		return err
	}
	result, err := p(ctx, child, c.Bots.options(o))
	return errors.Join(err, child.Stop(), show(result, c.Bots.JSON))
}

// A servedPlay runs a workload on a server whose trusted masters are a process of their own.
type servedPlay func(context.Context, workload.Server, workload.Process, workload.Options) (*workload.Result, error)

// measureServed is measure with that process, which the flags describe. The profiles are of it or of the server.
func (c *benchCommand) measureServed(ctx context.Context, p servedPlay, o workload.Options, profileMasters bool, flags ...string) error {
	var profiles profileFlags
	if profileMasters {
		profiles, c.Profiles = c.Profiles, profiles
	}
	return c.measure(ctx, func(ctx context.Context, s workload.Server, o workload.Options) (*workload.Result, error) {
		masters, err := startChild(profiles, nil, append(flags, "--masters-of="+s.URL())...)
		if err != nil {
			return nil, err
		}
		result, err := p(ctx, s, masters, o)
		return result, errors.Join(err, masters.Stop())
	}, o)
}

// start runs the bench-server command, with further variables and flags.
func (c *benchCommand) start(env []string, flags ...string) (*serverproc.Process, error) {
	return startChild(c.Profiles, env, flags...)
}

func startChild(p profileFlags, env []string, flags ...string) (*serverproc.Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	child := exec.Command(self, append([]string{"bench-server", "--cpu-profile=" + p.CPU, "--heap-profile=" + p.Heap}, flags...)...)
	child.Env, child.Stderr = append(child.Environ(), env...), os.Stderr
	return serverproc.Start(child)
}

// show prints a result, unless it is nil.
func show[T any, R interface {
	*T
	WriteTable(io.Writer) error
}](result R, asJSON bool) error {
	switch {
	case result == nil:
		return nil
	case asJSON:
		out := json.NewEncoder(os.Stdout)
		out.SetIndent("", "  ")
		return out.Encode(result)
	}
	return result.WriteTable(os.Stdout)
}

type benchServerCommand struct {
	Profiles       profileFlags `embed:""`
	SeatTime, Keep time.Duration
	// MastersOf is a server's URL, and makes this process the masters of Realm there, and no server. With Fighters, it is an arena's master.
	MastersOf string
	Fighters  int
	Seed      uint64
	Realm     realmFlags `embed:""`
}

// Run serves until the parent closes standard input. It pays no heed to the
// first signal, which a terminal sends to the parent too.
func (c *benchServerCommand) Run() error {
	profiles := serverproc.Profiles(c.Profiles)
	if c.MastersOf != "" {
		return serverproc.Work(os.Stdin, os.Stdout, profiles, func(ctx context.Context) error {
			if c.Fighters != 0 {
				return workload.Arena{Players: c.Fighters}.Serve(ctx, c.MastersOf, c.Seed)
			}
			return workload.Realm(c.Realm).Serve(ctx, c.MastersOf)
		})
	}
	collectSooner(0)
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return serverproc.Serve(os.Stdin, os.Stdout, profiles, server.Config{SeatTime: c.SeatTime, Keep: c.Keep, Trusted: []string{workload.TrustedGame}, Logger: logger})
}
