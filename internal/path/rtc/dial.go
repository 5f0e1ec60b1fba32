//go:build !js

package rtc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/warren/warren/internal/path"
)

// openTime allows for slow signalling, a TURN server and a few lost handshakes.
const openTime = 30 * time.Second

var errClosed = errors.New("closed at this end")

// Dialer returns the way to make direct connections, or nil on a platform that has none.
//
// A connection calls Broken once, unless it is closed first. Either way it then
// frees its sockets and goroutines in the background.
func Dialer() path.DirectDialer { return dial }

// A conn is one attempt. Whatever may wait happens in its own goroutine.
type conn struct {
	counts
	handler path.DirectHandler
	end     context.CancelCauseFunc
	late    *time.Timer // ends it, unless it has opened
	signals chan []byte
	outlet  atomic.Pointer[outlet] // set once it is open

	candidates int // that this end has found
}

// An outlet queues packets for the other end.
type outlet struct {
	write  func(packet []byte)
	queued func() int // in bytes
}

func dial(o path.DirectOptions, h path.DirectHandler) path.Direct {
	ctx, end := context.WithCancelCause(context.Background())
	c := &conn{handler: h, end: end, signals: make(chan []byte, maxSignals)}
	c.late = time.AfterFunc(openTime, func() { end(fmt.Errorf("no direct path was found in %v", openTime)) })
	o.ICEServers = slices.Clone(o.ICEServers)
	go func() {
		end(c.run(ctx, o))
		c.late.Stop()
		if err := context.Cause(ctx); !errors.Is(err, errClosed) {
			h.Broken(err)
		}
	}()
	return c
}

// Signal implements path.Direct.
func (c *conn) Signal(msg []byte) {
	if err := checkSize(msg); err != nil {
		c.end(err)
		return
	}
	select {
	case c.signals <- bytes.Clone(msg):
	default:
		c.end(errTooManySignals)
	}
}

// Send implements path.Direct.
func (c *conn) Send(packet []byte) {
	if out := c.outlet.Load(); out != nil && len(packet) > 0 && len(packet) <= maxMessage && out.queued()+len(packet) <= window {
		out.write(packet)
	}
}

// Close implements path.Direct.
func (c *conn) Close() {
	c.outlet.Store(nil)
	c.end(errClosed)
}

// run learns from the other end's first signal which sort of connection it can make.
// It returns when that is over and all that it started has stopped.
func (c *conn) run(ctx context.Context, o path.DirectOptions) error {
	r, err := reachOf(ctx, o)
	if err != nil {
		return err
	}
	own, err := newGreeter(o.Offer)
	if err != nil {
		return err
	}
	if o.Offer {
		c.handler.Signal(own.greeting())
	}
	var first []byte
	select {
	case first = <-c.signals:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	switch {
	case o.Offer && string(first) == keylessGreeting:
		return c.runChannel(ctx, r, nil)
	case !o.Offer && !isGreeting(first):
		return c.runChannel(ctx, r, first)
	}
	secrets, err := own.agree(first)
	if err != nil {
		return err
	}
	if !o.Offer {
		c.handler.Signal(own.greeting())
	}
	return c.runSealed(ctx, r, secrets)
}

// follow passes the other end's signals to receive, until that fails or the connection is over.
func (c *conn) follow(ctx context.Context, receive func(msg []byte) error) error {
	for {
		select {
		case msg := <-c.signals:
			if err := receive(msg); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (c *conn) emit(s signal) {
	msg, _ := json.Marshal(s) // strings and a number cannot fail
	c.handler.Signal(msg)
}

// emitCandidate has one caller at a time. It leaves room for a greeting and a description.
func (c *conn) emitCandidate(found string) {
	if c.candidates++; c.candidates <= maxSignals-2 {
		c.emit(signal{Candidate: &candidate{Candidate: found}})
	}
}

func (t *transcript) readJSON(msg []byte, r reach) (d *description, candidates []string, err error) {
	var s signal
	if err := json.Unmarshal(msg, &s); err != nil {
		return nil, nil, badSignal("%.100q", err)
	}
	return t.read(s, r.usable)
}

func (c *conn) open(out outlet) {
	c.late.Stop()
	c.outlet.Store(&out)
	c.handler.Opened()
}
