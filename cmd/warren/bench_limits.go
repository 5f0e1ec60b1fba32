package main

import (
	"context"
	"errors"
	"time"

	"github.com/warren/warren/internal/lab/workload"
	"github.com/warren/warren/internal/lab/workload/capacity"
	"github.com/warren/warren/internal/lab/workload/serverproc"
	"github.com/warren/warren/internal/lab/workload/soak"
)

type capacityCommand struct {
	Members  *int          `placeholder:"N" help:"Try this size alone, rather than search."`
	From     int           `default:"1000" help:"The size that a search begins with."`
	Share    bool          `help:"Let the bots use what the server leaves of its core, on a machine with few."`
	Within   time.Duration `default:"5m" help:"How long a search may take."`
	Warmup   time.Duration `default:"5s" aliases:"warm-up" help:"How long to play each size before measuring."`
	Duration time.Duration `default:"20s" help:"How long to measure each size."`
}

func (c *capacityCommand) Run(ctx context.Context, bench *benchCommand) error {
	search := capacity.Search{
		Options: bench.Bots.options(workload.Options{Warmup: c.Warmup, Duration: c.Duration}),
		Start:   func() (*serverproc.Process, error) { return bench.start([]string{"GOMAXPROCS=1"}) },
		First:   c.From, Within: c.Within, Share: c.Share,
	}
	if c.Members != nil {
		search.First, search.Within = *c.Members, 0
	}
	result, err := search.Run(ctx)
	return errors.Join(err, show(result, bench.Bots.JSON))
}

type churnCommand struct {
	Duration time.Duration `default:"20m" help:"How long to play."`
	Groups   int           `default:"12" help:"Groups at once. Each has 2 to 4 members, and is followed by another."`
	Stay     time.Duration `default:"3s" help:"How long a member stays, on average."`
}

func (c *churnCommand) Run(ctx context.Context, bench *benchCommand) error {
	s := soak.Soak{Churn: workload.Churn{Groups: c.Groups, Stay: c.Stay}, Options: bench.Bots.options(workload.Options{Duration: c.Duration})}
	if err := s.Churn.Validate(); err != nil {
		return err
	}
	child, err := bench.start(nil, "--seat-time="+s.SeatTime().String(), "--keep="+s.Keep().String())
	if err != nil {
		return err
	}
	result, err := s.Run(ctx, child)
	return errors.Join(err, child.Stop(), show(result, bench.Bots.JSON))
}
