package workload

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/warren/warren"
)

const (
	// joinsAtOnce fills a room quickly, without a stampede that no game has.
	joinsAtOnce = 8
	joinTimeout = 30 * time.Second
	// connectTime lets a pair of a mesh make two attempts before it is measured as relayed.
	connectTime = 20 * time.Second
	// settleTime is how long a member may take to converge, beyond the wait
	// for motion out of view. The largest hub has four million replicas to compare.
	settleTime    = 30 * time.Second
	progressEvery = 5 * time.Second
)

// A phase is a stage of a run. The next begins only when every bot has reached it.
type phase int32

const (
	joining phase = iota
	entering
	connecting // directly, in a mesh; warming up follows
	measuring
	stopping // writes have stopped
	settling
)

// A run is one playing of a workload.
type run struct {
	Options
	name     string
	game     *warren.Game
	bots     []*bot
	farEvery int // the room's setting
	entities int // in a room
	mesh     bool
	first    func() error // if set, it is measured, before Duration is

	server      Server
	began       time.Time
	frame       time.Duration
	sampleEvery time.Duration
	joins       chan struct{} // a token for each Join under way
	arrivals    chan struct{} // a token for each bot that reaches a phase
	phase       atomic.Int32
	// Each is written before the phase that reads it begins.
	connectBy, settleBy time.Duration
}

func (r *run) now() time.Duration { return time.Since(r.began) }

func (r *run) current() phase { return phase(r.phase.Load()) }

// play runs the bots from joining to leaving.
func (r *run) play(ctx context.Context, s Server) (*Result, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	defer prepareHeap(r.bots)()
	r.server, r.began = s, time.Now()
	r.frame, r.sampleEvery = r.Options.frame(len(r.bots)), sampleEvery(len(r.bots))
	r.joins, r.arrivals = make(chan struct{}, joinsAtOnce), make(chan struct{}, len(r.bots))
	r.phase.Store(int32(entering)) // each bot plays as soon as it has joined

	ctx, stop := context.WithCancelCause(ctx)
	var bots sync.WaitGroup
	for i, b := range r.bots {
		bots.Go(func() {
			if err := b.live(ctx, r); err != nil {
				stop(fmt.Errorf("bot %d: %w", i+1, err))
			}
		})
	}
	result := &Result{Workload: r.name, Paths: map[string]int{}}
	err := r.conduct(ctx, result)
	stop(nil)
	bots.Wait()
	if err != nil {
		return nil, err
	}
	r.sum(result)
	return result, result.Check.Err()
}

func (r *run) join(ctx context.Context, o warren.JoinOptions) (*warren.Room, error) {
	select {
	case r.joins <- struct{}{}:
		defer func() { <-r.joins }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	o.Simulate = r.Network
	return warren.Join(ctx, r.server.URL(), r.game, o)
}

// conduct takes the bots through the phases, and measures the server.
func (r *run) conduct(ctx context.Context, result *Result) error {
	if err := r.begin(ctx, entering, "joining"); err != nil {
		return err
	}
	joined := r.now()
	r.connectBy = joined + connectTime
	if err := r.begin(ctx, connecting, "connecting directly"); err != nil {
		return err
	}
	if r.mesh {
		result.Mesh = &Links{ConnectSeconds: (r.now() - joined).Seconds()}
	}
	if err := r.wait(ctx, r.Warmup, "warming up"); err != nil {
		return err
	}
	if err := r.measure(ctx, result); err != nil {
		return err
	}
	r.settleBy = r.now() + settleTime + r.farTime()
	r.report("checking what everyone ends with")
	return r.begin(ctx, settling, "checking")
}

// farTime is the longest that the docs let motion out of view wait: FarEvery ticks, or in a crowded hub 25 for every 160 entities.
func (r *run) farTime() time.Duration {
	if r.farEvery == warren.Never {
		return 0
	}
	return time.Duration(max(r.farEvery, r.entities*25/160)) * tick
}

func (r *run) measure(ctx context.Context, result *Result) error {
	cpuBefore, _, err := r.server.Usage()
	if err != nil {
		return err
	}
	start := r.now()
	if err := r.begin(ctx, measuring, "starting"); err != nil {
		return err
	}
	if r.first != nil {
		if err := r.first(); err != nil {
			return err
		}
	}
	if err := r.wait(ctx, r.Duration, "measuring"); err != nil {
		return err
	}
	result.Seconds = (r.now() - start).Seconds()
	cpu, memory, err := r.server.Usage()
	if err != nil {
		return err
	}
	result.CPU, result.Memory = (cpu-cpuBefore).Seconds()/result.Seconds, memory
	return r.begin(ctx, stopping, "stopping")
}

// begin opens a phase and waits for every bot to reach it.
func (r *run) begin(ctx context.Context, p phase, doing string) error {
	r.phase.Store(int32(p))
	progress := time.Tick(progressEvery)
	for arrived := 0; arrived < len(r.bots); {
		select {
		case <-r.arrivals:
			arrived++
		case <-progress:
			r.report("%s, %d of %d members", doing, arrived, len(r.bots))
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// wait lets the bots play for d.
func (r *run) wait(ctx context.Context, d time.Duration, doing string) error {
	start, done, progress := r.now(), time.After(d), time.Tick(progressEvery)
	for {
		if spent := (r.now() - start).Round(time.Second); spent < d {
			r.report("%s, %v of %v", doing, spent, d)
		}
		select {
		case <-done:
			return nil
		case <-progress:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (r *run) report(format string, values ...any) { report(r.Progress, r.name, format, values...) }

func report(progress io.Writer, workload, format string, values ...any) {
	if progress != nil {
		_, _ = fmt.Fprintf(progress, "%s: %s\n", workload, fmt.Sprintf(format, values...))
	}
}

// sum adds what the bots measured to result.
func (r *run) sum(result *Result) {
	seated := 0
	for _, b := range r.bots {
		if b.counted {
			result.Players++
		}
		if !b.master {
			seated++
		}
	}
	for _, b := range r.bots {
		seconds := b.meter.seconds()
		server, all := b.meter.server(), b.meter.all()
		result.Check.add(b.check)
		if b.master {
			cost := b.meter.cost()
			result.Master = &cost
		} else {
			result.Paths[b.meter.last.Server.Path]++
			result.FPS += float64(b.frames) / seconds / float64(seated)
		}
		result.ServerOut += float64(server.bytesIn) / seconds
		result.ServerPackets += float64(server.packetsIn) / seconds
		if b.counted {
			weight := 1 / seconds / float64(result.Players)
			result.WireDown += weight * float64(all.bytesIn)
			result.WireUp += weight * float64(all.bytesOut)
			result.PacketsDown += weight * float64(all.packetsIn)
			result.PacketsUp += weight * float64(all.packetsOut)
		}
		if r.mesh {
			result.Mesh.Members = append(result.Mesh.Members, b.meter.cost())
		}
	}
	if r.mesh {
		result.Mesh.count()
	}
}
