package workload

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/warren/warren"
)

// TrustedGame is the game that a Server must trust, for the workloads that have trusted masters.
const TrustedGame = "bench-trusted"

// serve is live for a bot who is the trusted master of a run's one zone. The library sets the pace of its frames.
func (b *bot) serve(ctx context.Context, r *run) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var begun atomic.Bool
	err := warren.Serve(ctx, r.server.URL(), r.game, warren.ServeOptions{Settings: b.join.Settings}, func(room *warren.Room) func(time.Duration) error {
		if begun.Swap(true) {
			fail(errors.New("the trusted master was replaced"))
			return nil
		}
		s := session{bot: b, run: r, room: room}
		return func(time.Duration) error {
			if ctx.Err() == nil {
				if err := s.frame(); err != nil {
					fail(err)
				}
			}
			return nil
		}
	})
	return errors.Join(err, context.Cause(ctx))
}
