// Package workload plays Warren's benchmark workloads and reports what they cost.
//
// Its bots are games: they use only package warren, over real sockets. A
// figure from a wrong replica is worth nothing, so all through a run they
// compare what they see with what its owner really held. Running the server
// is left to the caller, and to package serverproc.
//
// Load and Churn play the same parts as guests, who come and go on any server
// and report how long things took.
package workload

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/warren/warren"
)

const (
	// rate is every workload's ticks a second.
	rate = 10
	tick = time.Second / rate

	// crowd is the most bots that play at 60 frames a second by default. More
	// play at 20, to leave the server its share of a small machine.
	crowd = 250
)

// errCheck is returned, together with the Result, by a run whose replicas were
// stale or wrong.
var errCheck = errors.New("the check failed")

// A Server is what the bots play on.
type Server interface {
	URL() string
	// Usage is called when measuring begins and when it ends. It returns the
	// CPU time so far and the peak resident bytes, or zeros if they are unknown.
	Usage() (cpu time.Duration, memory uint64, err error)
}

// Options are what all workloads have in common.
type Options struct {
	Seed     uint64
	Warmup   time.Duration     // played before measuring
	Duration time.Duration     // measured; a trace lasts as long as it is
	FPS      int               // the bots' mean frames a second; 0 chooses by their number
	Network  warren.Conditions // every bot's
	Progress io.Writer         // gets a line every few seconds; may be nil
	// Sparing bots call Update only to sample, and often enough not to count as idle. Their
	// links receive, acknowledge and send just the same, since Set closes a tick.
	Sparing bool
}

// Validate says what is wrong with o, if anything.
func (o Options) Validate() error {
	switch {
	case o.Warmup < 0:
		return fmt.Errorf("a warm-up of %v is negative", o.Warmup)
	case o.Duration < tick:
		return fmt.Errorf("a duration of %v is shorter than a tick, %v", o.Duration, tick)
	case o.FPS != 0 && (o.FPS < rate || o.FPS > maxFPS):
		return fmt.Errorf("%d frames a second is outside %d..%d", o.FPS, rate, maxFPS)
	}
	return nil
}

// frame is the mean length of a frame when so many bots play.
func (o Options) frame(bots int) time.Duration {
	switch {
	case o.FPS != 0:
		return time.Second / time.Duration(o.FPS)
	case bots > crowd:
		return time.Second / 20
	}
	return time.Second / 60
}
