// Package soak looks for leaks: it has members come and go for a long time,
// and watches what the server's process holds, and the bots' own.
package soak

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/warren/warren/internal/lab/workload"
	"github.com/warren/warren/internal/lab/workload/serverproc"
	"github.com/warren/warren/internal/lab/workload/table"
)

const (
	// samples are enough for each quarter's median to pass over a store's tidying.
	samples = 120
	// windDown is how long the processes have, beyond a seat's time, to let go of the last members.
	windDown = 30 * time.Second
	// lookEvery is how often they are asked meanwhile.
	lookEvery = 250 * time.Millisecond
)

// A Soak is a Churn, and what a server needs to be set to for it.
type Soak struct {
	workload.Churn
	workload.Options
}

// SeatTime has some who vanish come back to their seats, and some after they are gone.
func (s Soak) SeatTime() time.Duration { return s.Stay }

// Keep outlasts anyone's absence by a wide margin, and still has rooms expire all through a run.
func (s Soak) Keep() time.Duration { return 4*s.Stay + 5*time.Second }

// A Sample is what both processes held at one time.
type Sample struct {
	Seconds float64           `json:"seconds"`
	Server  serverproc.Census `json:"server"`
	Bots    serverproc.Census `json:"bots"`
}

// A Result is how a soak went.
type Result struct {
	Played  *workload.Report `json:"played"`
	Comings workload.Comings `json:"comings"`
	CPU     float64          `json:"cpu"` // the server's seconds per second
	BotsCPU float64          `json:"bots_cpu"`
	Gauges  []Gauge          `json:"gauges"`
	Before  Sample           `json:"before"` // anyone had joined
	Samples []Sample         `json:"samples"`
	After   Sample           `json:"after"` // everyone had gone
}

// A watch samples the processes.
type watch struct {
	server *serverproc.Process
	began  time.Time
}

func (w watch) sample() (Sample, error) {
	server, err := w.server.Census()
	bots, ownErr := serverproc.OwnCensus()
	return Sample{time.Since(w.began).Seconds(), server, bots}, errors.Join(err, ownErr)
}

// cpu is the server's and the bots' time so far.
func (w watch) cpu() (server, bots time.Duration, err error) {
	server, _, err = w.server.Usage()
	bots, ownErr := serverproc.OwnCPU()
	return server, bots, errors.Join(err, ownErr)
}

// Run plays on a server that has s's SeatTime and Keep. If ctx ends, it judges what has been played.
func (s Soak) Run(ctx context.Context, server *serverproc.Process) (*Result, error) {
	w, r := watch{server, time.Now()}, &Result{}
	serverBefore, botsBefore, err := w.cpu()
	if err != nil {
		return nil, err
	}
	if r.Before, err = w.sample(); err != nil {
		return nil, err
	}
	if err := s.play(ctx, w, r); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(s.SeatTime() + windDown); ; time.Sleep(lookEvery) {
		if r.After, err = w.sample(); err != nil {
			return nil, err
		}
		if r.gauge(); r.released() || time.Now().After(deadline) {
			break
		}
	}
	serverCPU, botsCPU, err := w.cpu()
	if err != nil {
		return nil, err
	}
	r.CPU, r.BotsCPU = (serverCPU-serverBefore).Seconds()/r.Played.Seconds, (botsCPU-botsBefore).Seconds()/r.Played.Seconds
	return r, errors.Join(r.leaks(), r.Played.Err())
}

// play samples until the churn is over. It stops that if the server's process does not answer.
func (s Soak) play(ctx context.Context, w watch, r *Result) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	played := make(chan error)
	go func() {
		var err error
		if r.Played, r.Comings, err = s.Churn.Run(ctx, w.server.URL(), s.Options); r.Played != nil {
			err = nil // the report has them
		}
		played <- err
	}()
	for due := time.Tick(max(s.Duration/samples, lookEvery)); ; {
		select {
		case err := <-played:
			return err
		case <-due:
		}
		sample, err := w.sample()
		if err != nil {
			stop()
			return errors.Join(err, <-played)
		}
		r.Samples = append(r.Samples, sample)
	}
}

// WriteTable prints the result for people.
func (r *Result) WriteTable(to io.Writer) error {
	var t table.Table
	r.Played.Rows(&t)
	t.Break()
	c := r.Comings
	t.Row("rooms", "%d named, %d by quick join, %d with a code; %d of them meshes", c.Named, c.Quick, c.Coded, c.Meshes)
	t.Row("members", "%d left, %d vanished, %d returned by ticket", c.Left, c.Vanished, c.Returned)
	t.Row("CPU", "%.3f s/s in the server, %.3f in the bots", r.CPU, r.BotsCPU)
	t.Break()
	t.Row("median", "before\t1st quarter\t2nd\t3rd\t4th\tafter\tverdict")
	for _, g := range r.Gauges {
		q := g.Quarters
		t.Row(g.Name, "%.4g\t%.4g\t%.4g\t%.4g\t%.4g\t%.4g\t%s", g.Before, q[0], q[1], q[2], q[3], g.After, g.Verdict)
	}
	if !r.longEnough() {
		t.Break()
		t.Row("note", "memory is judged only in a run of %v or more", shortest)
	}
	return t.Write(to)
}
