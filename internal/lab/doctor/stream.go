package doctor

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path/ws"
)

// A visit is one WebSocket. Its fields may be read once done is closed.
type visit struct {
	server netip.AddrPort // not valid behind a proxy
	udp    wire.Address
	opened time.Time
	rtt    time.Duration
	answer []byte
	err    error

	answered, done chan struct{}
}

// tryStream asks for a seat back in a room that does not exist. Only a Warren
// server of this version says that the room has closed, and it creates nothing.
func (l limits) tryStream(ctx context.Context, address string) (*visit, error) {
	ctx, cancel := context.WithTimeout(ctx, l.stream)
	defer cancel()
	v := &visit{answered: make(chan struct{}), done: make(chan struct{})}
	stream := ws.Dial(address, v, func(server netip.AddrPort) { v.server, v.opened = server, time.Now() })
	stream.Send((&wire.Hello{Room: "doctor-" + rand.Text(), Member: 1}).Marshal())
	select {
	case <-v.answered:
	case <-v.done:
	case <-ctx.Done():
	}
	late := ctx.Err() != nil
	stream.Close()
	<-v.done

	switch {
	case len(v.answer) > 0:
		return v, judge(v.answer)
	case late:
		return v, fmt.Errorf("nothing answered in %v", l.stream)
	}
	return v, v.err
}

func judge(answer []byte) error {
	switch answer[0] {
	case wire.FrameRedirect, wire.FrameNodes:
		return nil
	case wire.FrameLater:
		return fmt.Errorf("the server takes nobody from here just now: %.200q", wire.Text(wire.ParseLater(answer)))
	case wire.FrameEnd:
		if err := wire.ParseEnd(answer); !errors.Is(err, wire.ErrClosed) {
			return fmt.Errorf("the server refused: %.200q", err)
		}
		return nil
	}
	return errors.New("a WebSocket opened, but what answered is not a Warren server")
}

// FromStream implements path.StreamHandler.
func (v *visit) FromStream(frame []byte) {
	if len(v.answer) > 0 || len(frame) == 0 {
		return
	}
	if frame[0] == wire.FrameAddress {
		v.udp = wire.ParseAddress(frame)
		return
	}
	if v.answer = bytes.Clone(frame); !v.opened.IsZero() {
		v.rtt = time.Since(v.opened)
	}
	close(v.answered)
}

// Broken implements path.StreamHandler.
func (v *visit) Broken(err error) {
	v.err = err
	close(v.done)
}
