package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/warren/warren/internal/lab/workload"
	"github.com/warren/warren/internal/lab/workload/serverproc"
)

type stormCommand struct {
	Players int           `default:"${residents}" help:"Players who are there before."`
	Joiners int           `default:"${joiners}" help:"Players who join at once."`
	Warmup  time.Duration `default:"2s" aliases:"warm-up" help:"How long to play before they do."`
	// CrowdOf is a server's URL, and makes this process the joiners there.
	CrowdOf string `hidden:""`
}

func (c *stormCommand) Run(ctx context.Context, bench *benchCommand) error {
	rush := workload.Rush{Players: c.Players, Joiners: c.Joiners}
	if err := rush.Validate(); err != nil {
		return err
	}
	if c.CrowdOf != "" {
		// Real joiners have machines of their own, and take no time from the server or its players.
		if err := serverproc.GiveWay(); err != nil {
			return err
		}
		return rush.Crowd(ctx, c.CrowdOf, os.Stdin, os.Stdout, bench.Bots.options(workload.Options{}))
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return bench.measure(ctx, func(ctx context.Context, s workload.Server, o workload.Options) (*workload.Result, error) {
		crowd := exec.CommandContext(ctx, self, "bench", "storm", "--crowd-of="+s.URL(), fmt.Sprint("--players=", c.Players),
			fmt.Sprint("--joiners=", c.Joiners), fmt.Sprint("--seed=", o.Seed), fmt.Sprint("--fps=", o.FPS))
		crowd.Stderr = os.Stderr
		to, toErr := crowd.StdinPipe()
		from, fromErr := crowd.StdoutPipe()
		if err := errors.Join(toErr, fromErr, crowd.Start()); err != nil {
			return nil, err
		}
		result, err := rush.Run(ctx, s, from, to, o)
		return result, errors.Join(err, to.Close(), crowd.Wait())
	}, workload.Options{Warmup: c.Warmup})
}
