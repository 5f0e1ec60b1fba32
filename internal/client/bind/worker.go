package bind

import (
	"context"

	"github.com/warren/warren/internal/core/proto/wire"
)

// A worker runs a room's Join, its Leave and some steps of its Updates on a goroutine of
// its own, so that they can stop halfway and let the host's call return. The room belongs
// to the worker from start or resume until its next stop is taken, and to the host otherwise.
type worker struct {
	ctx    context.Context
	cancel context.CancelFunc
	wake   func()

	jobs    chan job
	stops   chan stop
	answers chan answer
	ended   chan struct{}
	waiting bool // the goroutine's own copy of waits

	// These are the host's side's alone.
	busy, paused bool
	waits        bool // the job may wait for the network, so the host must not wait for it
}

type job struct {
	run   func() error
	waits bool
}

// A stop is a pause, or the end of a job.
type stop struct {
	paused bool
	err    error
	panic  any
}

type answer struct {
	data []byte
	err  error
}

func newWorker(wake func()) *worker {
	w := &worker{jobs: make(chan job, 1), stops: make(chan stop, 1), answers: make(chan answer, 1), ended: make(chan struct{}), wake: wake}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	return w
}

// work runs jobs until close, and then last.
func (w *worker) work(last func()) {
	defer close(w.ended)
	for j := range w.jobs {
		w.waiting = j.waits
		w.report(attempt(j.run))
	}
	attempt(func() error { last(); return nil }) // there is nobody left to tell
}

// attempt keeps a panic for the host's call, whose caller can recover from it. Here it would end the host's process.
func attempt(run func() error) (s stop) {
	defer func() { s.panic = recover() }()
	return stop{err: run()}
}

func (w *worker) report(s stop) {
	if w.ctx.Err() != nil {
		return
	}
	if w.stops <- s; w.waiting {
		w.wake()
	}
}

// ask pauses the job until the host resumes it.
func (w *worker) ask() ([]byte, error) {
	w.report(stop{paused: true})
	a, ok := <-w.answers
	if !ok {
		a.err = wire.Errorf(wire.ErrClosed, "the room's handle was closed")
	}
	return a.data, a.err
}

func (w *worker) start(j job) {
	w.busy, w.waits = true, j.waits
	w.jobs <- j
}

func (w *worker) resume(a answer) {
	w.paused = false
	w.answers <- a
}

// running reports whether the room is the worker's.
func (w *worker) running() bool { return w.busy && !w.paused }

// next returns the job's next stop. One of a job that may wait for the network is only ever found by polling.
func (w *worker) next(polling bool) (s stop, ok bool) {
	if w.waits && (!polling || len(w.stops) == 0) {
		return s, false
	}
	s = <-w.stops
	if w.busy, w.paused = s.paused, s.paused; s.panic != nil {
		panic(s.panic)
	}
	return s, true
}

// close fails every question from now on. A Join gives up, and a Leave ends within its second.
func (w *worker) close() {
	w.cancel()
	close(w.jobs)
	close(w.answers)
	if !w.busy || !w.waits {
		<-w.ended
	}
}
