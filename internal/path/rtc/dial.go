//go:build !js

package rtc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/datachannel"
	"github.com/pion/webrtc/v4"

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
	signals chan []byte
	channel atomic.Pointer[channel] // set while it is open
}

// A channel is a data channel that has been detached from its callbacks.
type channel struct {
	datachannel.ReadWriteCloser
	buffered func() uint64
}

func dial(o path.DirectOptions, h path.DirectHandler) path.Direct {
	ctx, end := context.WithCancelCause(context.Background())
	c := &conn{handler: h, end: end, signals: make(chan []byte, maxSignals)}
	o.ICEServers = slices.Clone(o.ICEServers)
	go func() {
		end(c.run(ctx, o))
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
	if ch := c.channel.Load(); ch != nil && len(packet) <= maxMessage && ch.buffered()+uint64(len(packet)) <= window {
		_, _ = ch.Write(packet) // the reader reports a channel that has ended
	}
}

// Close implements path.Direct.
func (c *conn) Close() {
	c.channel.Store(nil)
	c.end(errClosed)
}

// run returns when the connection is over and all that it started has stopped.
func (c *conn) run(ctx context.Context, o path.DirectOptions) (err error) {
	r, err := reachOf(ctx, o)
	if err != nil {
		return err
	}
	peer, err := newPeer(r, &c.counts)
	if err != nil {
		return err
	}
	var reader sync.WaitGroup
	defer func() {
		c.end(err) // before closing gives the reader a lesser reason
		c.channel.Store(nil)
		_ = peer.GracefulClose()
		reader.Wait()
	}()

	data, err := peer.CreateDataChannel("warren", &webrtc.DataChannelInit{
		Negotiated: new(true), ID: new(uint16(0)), Ordered: new(false), MaxRetransmits: new(uint16(0)),
	})
	if err != nil {
		return err
	}
	opened := make(chan struct{}, 1)
	data.OnOpen(func() { opened <- struct{}{} })
	peer.OnDataChannel(func(*webrtc.DataChannel) { c.end(errors.New("the other member opened a second channel")) })
	peer.OnConnectionStateChange(func(state webrtc.PeerConnectionState) {
		if state == webrtc.PeerConnectionStateFailed || state == webrtc.PeerConnectionStateClosed {
			c.end(fmt.Errorf("the direct connection has %v", state))
		}
	})
	talk := negotiation{peer: peer, reach: r, transcript: transcript{offer: o.Offer}, send: c.handler.Signal}
	err = talk.start()

	late := time.NewTimer(openTime)
	defer late.Stop()
	for err == nil {
		select {
		case msg := <-c.signals:
			err = talk.receive(msg)
		case <-opened:
			late.Stop()
			var raw datachannel.ReadWriteCloser
			if raw, err = data.Detach(); err == nil {
				c.channel.Store(&channel{raw, data.BufferedAmount})
				reader.Go(func() { c.end(c.read(raw)) })
			}
		case <-late.C:
			err = fmt.Errorf("no direct path was found in %v", openTime)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return err
}

func (c *conn) read(raw datachannel.Reader) error {
	c.handler.Opened()
	buf := make([]byte, maxMessage)
	for {
		n, text, err := raw.ReadDataChannel(buf)
		if err != nil {
			return fmt.Errorf("the direct connection has ended: %w", err)
		}
		if n > 0 && !text {
			c.handler.FromDirect(buf[:n])
		}
	}
}
