package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"

	"github.com/warren/warren/examples/fleet/internal/battle"
	"github.com/warren/warren/examples/fleet/internal/view"
	"github.com/warren/warren/orders"
)

// replay shows a recording at the pace it was played, or without a window runs it flat out.
func replay(ctx context.Context, o options, out io.Writer) error {
	file, err := os.Open(o.replay)
	if err != nil {
		return fmt.Errorf("-replay %q: %w", o.replay, errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }()

	b := new(battle.Battle)
	turns := rules.Replay(file, b)
	if o.headless {
		for _, err := range turns {
			if err != nil {
				return err
			}
			if reportNowAndThen(out, b); ctx.Err() != nil {
				break
			}
		}
		return report(out, b)
	}
	p := newPlayback(turns)
	defer close(p.asks)
	if err := p.step(); err != nil { // a bad file is refused before a window opens
		return err
	}
	return view.Run(ctx, b, p)
}

// A playback is a recording as the window sees it.
type playback struct {
	asks    chan struct{} // closing it ends the playback
	answers chan error    // closed after the last turn

	last          time.Time
	into          time.Duration // the present turn
	paused, ended bool
}

// newPlayback runs a turn each time that it is asked. iter.Pull2 would crash here:
// Ebitengine locks main to its thread, and calls Update from another.
func newPlayback(turns iter.Seq2[orders.Turn, error]) *playback {
	p := &playback{asks: make(chan struct{}), answers: make(chan error)}
	go func() {
		defer close(p.answers)
		<-p.asks
		for _, err := range turns {
			p.answers <- err
			if _, more := <-p.asks; !more {
				return
			}
		}
	}()
	return p
}

// step runs the next turn, and waits for it.
func (p *playback) step() error {
	p.asks <- struct{}{}
	err, more := <-p.answers
	p.ended = !more
	return err
}

func (p *playback) Update() (view.Status, error) {
	now := time.Now()
	if !p.paused && !p.ended {
		p.into += min(now.Sub(p.last), battle.TurnLength)
	}
	p.last = now
	if p.into >= battle.TurnLength && !p.ended {
		if err := p.step(); err != nil {
			return view.Status{}, err
		}
		if !p.ended {
			p.into -= battle.TurnLength
		}
	}
	status := view.Status{Side: battle.Nobody, Paused: p.paused, Fraction: min(float64(p.into)/float64(battle.TurnLength), 1)}
	if p.ended {
		status.Notice = "End of the recording"
	}
	return status, nil
}

func (p *playback) Send(battle.Move) error { return errors.New("a recording takes no orders") }

func (p *playback) SetPaused(paused bool) error {
	p.paused = paused
	return nil
}
