//go:build !js

package rtc

import (
	"bytes"
	"testing"

	"go.uber.org/goleak"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
	"github.com/warren/warren/internal/path/pathtest"
)

const localServer = "ws://127.0.0.1:7450" // never contacted: loopback needs no STUN

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// An end is a connection and what its handler has heard.
type end struct {
	conn             path.Direct
	signals, packets chan []byte
	opened           chan struct{}
	broken           chan error
}

func newEnd(t testing.TB, o path.DirectOptions) *end {
	e := &end{signals: make(chan []byte, maxSignals), packets: make(chan []byte, 4096), opened: make(chan struct{}), broken: make(chan error, 2)}
	e.conn = Dialer()(o, e)
	t.Cleanup(e.conn.Close)
	return e
}

func (e *end) Signal(msg []byte) { e.signals <- bytes.Clone(msg) }
func (e *end) Opened()           { close(e.opened) }
func (e *end) Broken(err error)  { e.broken <- err }

func (e *end) FromDirect(packet []byte) {
	select {
	case e.packets <- bytes.Clone(packet):
	default:
	}
}

// A pairing is the sort of connection that two ends make.
type pairing string

const (
	native pairing = "sealed"
	// In a mixed pair each end takes the other for a browser: the greeting is answered with no key, and never arrives.
	mixed pairing = "channel"
)

func eachPairing(t *testing.T, test func(t *testing.T, p pairing)) {
	for _, p := range []pairing{native, mixed} {
		t.Run(string(p), func(t *testing.T) { test(t, p) })
	}
}

// newOfferer returns an end that has heard that the other is a browser.
func newOfferer(t testing.TB, serverURL string) *end {
	t.Helper()
	e := newEnd(t, path.DirectOptions{Offer: true, ServerURL: serverURL})
	if first := pathtest.Next(t, e.signals); !isGreeting(first) {
		t.Fatalf("the first signal is %q, want a greeting", first)
	}
	e.conn.Signal([]byte(keylessGreeting))
	return e
}

// connect returns two open ends. Their signals pass through edit, which is told the sender: 0 or 1.
func connect(t testing.TB, p pairing, edit func(from int, msg []byte) []byte) (ada, bo *end) {
	t.Helper()
	if p == mixed {
		ada = newOfferer(t, localServer)
	} else {
		ada = newEnd(t, path.DirectOptions{Offer: true, ServerURL: localServer})
	}
	bo = newEnd(t, path.DirectOptions{ServerURL: localServer})
	go func() {
		for {
			select {
			case msg := <-ada.signals:
				bo.conn.Signal(edit(0, msg))
			case msg := <-bo.signals:
				ada.conn.Signal(edit(1, msg))
			case <-t.Context().Done():
				return
			}
		}
	}()
	pathtest.Next(t, ada.opened)
	pathtest.Next(t, bo.opened)
	return ada, bo
}

func unchanged(_ int, msg []byte) []byte { return msg }

func TestPacketsCrossBothWays(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		ada, bo := connect(t, p, unchanged)
		ada.conn.Send(nil)                        // dropped
		ada.conn.Send(make([]byte, maxMessage+1)) // and so is this
		for _, size := range []int{1, 100, wire.MaxPacket, wire.MaxFrame} {
			packet := bytes.Repeat([]byte{byte(size)}, size)
			ada.conn.Send(packet)
			pathtest.Expect(t, bo.packets, packet)
			bo.conn.Send(packet)
			pathtest.Expect(t, ada.packets, packet)
		}
	})
}

func TestClosingBreaksOnlyTheOtherEnd(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		ada, bo := connect(t, p, unchanged)
		ada.conn.Close()
		ada.conn.Close()
		ada.conn.Send([]byte("late"))
		if err := pathtest.Next(t, bo.broken); err == nil {
			t.Error("Broken was given no reason")
		}
		if len(ada.broken) > 0 || len(bo.packets) > 0 {
			t.Errorf("the end that closed heard %d errors, and the other %d packets", len(ada.broken), len(bo.packets))
		}
	})
}
