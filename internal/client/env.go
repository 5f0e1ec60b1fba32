// Package client is a room without Go types: it drives a member from a dialer
// and a clock, and publishes what has happened in Update.
//
// Connections and the timer work in the background, under the lock of the room's pump.
// Everything that a game can read is a copy that only its own calls change.
package client

import (
	"context"
	"math/rand/v2"

	"github.com/warren/warren/internal/path"
)

// Env is the world outside a room.
type Env struct {
	Clock path.Clock
	Dial  path.Dialer
	// DialDirect is nil where there are no direct connections between members.
	DialDirect path.DirectDialer
	Seed       uint64
	// Audit, if set, is told of a step function that gives two results for one input.
	Audit func(error)
	// Wait blocks Join and Leave until done is closed. A virtual network runs itself here.
	Wait func(ctx context.Context, done <-chan struct{}) error
}

// SystemEnv returns the Env of real time, with a dialer.
func SystemEnv(dial path.Dialer) Env {
	return Env{
		Clock: path.SystemClock(), Dial: dial, Seed: rand.Uint64(),
		Wait: func(ctx context.Context, done <-chan struct{}) error {
			select {
			case <-done:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		},
	}
}

type envKey struct{}

// WithEnv returns a context that makes package warren join through e.
func WithEnv(ctx context.Context, e Env) context.Context { return context.WithValue(ctx, envKey{}, e) }

// EnvOf returns the Env that WithEnv put in ctx, if any.
func EnvOf(ctx context.Context) (Env, bool) {
	e, ok := ctx.Value(envKey{}).(Env)
	return e, ok
}
