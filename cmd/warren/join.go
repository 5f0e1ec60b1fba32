package main

import (
	"context"
	"time"

	"github.com/warren/warren/internal/lab/workload"
)

type joinCommand struct {
	Duration time.Duration `default:"5s" help:"How long to measure each way of committing."`
}

func (c *joinCommand) Run(ctx context.Context, bench *benchCommand) error {
	return bench.measure(ctx, workload.Join, workload.Options{Duration: c.Duration})
}
