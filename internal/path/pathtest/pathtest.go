// Package pathtest has what the tests of real paths share.
package pathtest

import (
	"bytes"
	"testing"
	"time"
)

// patience is reached only by a test that fails.
const patience = 20 * time.Second

// An Inbox is a path.Handler that keeps copies of what it is given.
type Inbox struct {
	Frames, Datagrams chan []byte
	Ended             chan error
}

// NewInbox returns an Inbox with room for more than any test sends.
func NewInbox() *Inbox {
	return &Inbox{make(chan []byte, 4096), make(chan []byte, 4096), make(chan error, 1)}
}

// FromStream implements path.Handler.
func (in *Inbox) FromStream(frame []byte) { in.Frames <- bytes.Clone(frame) }

// FromDatagram implements path.Handler.
func (in *Inbox) FromDatagram(datagram []byte) { in.Datagrams <- bytes.Clone(datagram) }

// Broken implements path.Handler.
func (in *Inbox) Broken(err error) { in.Ended <- err }

// Next receives from c, or fails the test.
func Next[T any](t testing.TB, c <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-c:
	case <-time.After(patience):
		t.Fatalf("no %T came in %v", v, patience)
	}
	return v
}

// Expect fails the test unless want comes next from c.
func Expect(t testing.TB, c <-chan []byte, want []byte) {
	t.Helper()
	if got := Next(t, c); !bytes.Equal(got, want) {
		t.Fatalf("got %d bytes %.20q, want %d bytes %.20q", len(got), got, len(want), want)
	}
}
