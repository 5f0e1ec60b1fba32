package dial

import (
	"sync"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/rtc"
	"github.com/warren/warren/internal/path/ws"
)

// DatagramPath is what Stats call the path that datagrams take.
const DatagramPath = "webrtc"

const (
	// attemptFor is how long a data channel may bring nothing before it is given up for a new one.
	attemptFor = 8 * time.Second
	// The wait between the starts of two attempts doubles from firstRetry to
	// lastRetry, since some networks will never pass one.
	firstRetry = time.Second
	lastRetry  = time.Minute
)

// Dialer returns one member's way to connect. Broken is always called, even after
// Close. For a URL that can never work, its error is a *wire.Error.
func Dialer() path.Dialer {
	streams := ws.NewDialer()
	return func(url string, h path.Handler) path.Conn {
		c := &conn{url: url, handler: h}
		c.Stream = streams.Dial(url, c)
		return c
	}
}

// A conn keeps a data channel beside its stream. It needs no timer: a route
// goes on sending probes for as long as its datagrams do not get through.
type conn struct {
	path.Stream
	url     string
	handler path.Handler

	mu       sync.Mutex
	udp      wire.Address
	wanted   bool     // the member has been welcomed to a hub, and the stream has not ended
	attempt  *attempt // nil between two
	retryAt  time.Time
	failures int
}

// An attempt is a data channel and its handler.
type attempt struct {
	conn    *conn
	channel path.Direct
	heard   time.Time
	open    bool
	waiting []byte   // the last datagram before it opened, which saves waiting for the next probe
	beckons [][]byte // frames that are repeated with each probe until then, since what they bring may be lost
}

func (c *conn) FromStream(frame []byte) {
	c.mu.Lock()
	switch frame[0] {
	case wire.FrameWelcome:
		w, err := wire.ParseWelcome(frame)
		c.wanted = err == nil && w.Settings.Mode == wire.Hub && rtc.Dialer() != nil
	case wire.FrameAddress:
		defer c.mu.Unlock()
		c.udp = wire.ParseAddress(frame)
		return
	case wire.FrameChannel:
		defer c.mu.Unlock()
		if c.attempt != nil {
			c.attempt.channel.Signal(frame[1:])
		}
		return
	}
	c.mu.Unlock()
	c.handler.FromStream(frame)
}

// UDP is for path.UDPOf.
func (c *conn) UDP() wire.Address {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.udp
}

func (c *conn) Broken(err error) {
	c.mu.Lock()
	c.wanted = false
	c.giveUp()
	c.mu.Unlock()
	c.handler.Broken(err)
}

func (c *conn) SendDatagram(datagram []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if c.attempt != nil && now.Sub(c.attempt.heard) >= attemptFor {
		c.giveUp()
	}
	if c.attempt == nil && c.wanted && !now.Before(c.retryAt) {
		c.retryAt = now.Add(min(firstRetry<<min(c.failures, 8), lastRetry))
		c.failures++
		c.attempt = &attempt{conn: c, heard: now}
		c.attempt.channel = rtc.DialGateway(c.url, c.udp, c.attempt)
		c.Send([]byte{wire.FrameChannel})
	}
	switch a := c.attempt; {
	case a == nil:
	case a.open:
		a.channel.Send(datagram)
	default:
		a.waiting = append(a.waiting[:0], datagram...)
		for _, frame := range a.beckons {
			c.Send(frame)
		}
	}
}

func (c *conn) giveUp() {
	if c.attempt != nil {
		c.attempt.channel.Close()
		c.attempt = nil
	}
}

func (a *attempt) Signal(beckon []byte) {
	a.conn.mu.Lock()
	defer a.conn.mu.Unlock()
	frame := append([]byte{wire.FrameChannel}, beckon...)
	a.beckons = append(a.beckons, frame)
	a.conn.Send(frame)
}

func (a *attempt) Opened() {
	a.conn.mu.Lock()
	defer a.conn.mu.Unlock()
	a.open = true
	a.channel.Send(a.waiting)
}

func (a *attempt) FromDirect(datagram []byte) {
	a.conn.mu.Lock()
	a.heard, a.conn.failures = time.Now(), 0
	a.conn.mu.Unlock()
	a.conn.handler.FromDatagram(datagram)
}

func (a *attempt) Broken(error) {
	a.conn.mu.Lock()
	defer a.conn.mu.Unlock()
	if a.conn.attempt == a {
		a.conn.giveUp()
	}
}
