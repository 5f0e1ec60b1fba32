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
	next, stop := iter.Pull2(turns)
	defer stop()
	if _, err, _ := next(); err != nil { // before a window opens
		return err
	}
	return view.Run(ctx, b, &playback{next: next, last: time.Now()})
}

// A playback is a recording as the window sees it.
type playback struct {
	next          func() (orders.Turn, error, bool)
	last          time.Time
	into          time.Duration // the present turn
	paused, ended bool
}

func (p *playback) Update() (view.Status, error) {
	now := time.Now()
	if !p.paused && !p.ended {
		p.into += min(now.Sub(p.last), battle.TurnLength)
	}
	p.last = now
	if p.into >= battle.TurnLength {
		_, err, more := p.next()
		if err != nil {
			return view.Status{}, err
		}
		if p.ended = !more; more {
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
