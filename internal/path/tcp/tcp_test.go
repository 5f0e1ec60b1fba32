package tcp

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

func pair(t *testing.T) (a, b Conn) {
	t.Helper()
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = l.Close() }()
	dialled, err := net.DialTCP("tcp", nil, l.Addr().(*net.TCPAddr))
	if err != nil {
		t.Fatal(err)
	}
	accepted, err := l.AcceptTCP()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = dialled.Close(), accepted.Close() })
	return Quiet(dialled), Quiet(accepted)
}

func TestMoreThanASocketHoldsArrivesWholeAndThenItsEnd(t *testing.T) {
	a, b := pair(t)
	sent, wrote := bytes.Repeat([]byte("warrens"), 2<<20), make(chan error, 1)
	go func() {
		_, err := a.Write(sent)
		wrote <- errors.Join(err, a.CloseWrite())
	}()
	got, err := io.ReadAll(b)
	if err = errors.Join(err, <-wrote); err != nil || !bytes.Equal(got, sent) {
		t.Fatalf("got %d of %d bytes, and %v", len(got), len(sent), err)
	}
}

func TestADeadlineOrCloseEndsARead(t *testing.T) {
	a, _ := pair(t)
	_ = a.SetReadDeadline(time.Now().Add(time.Millisecond))
	if _, err := a.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) || !os.IsTimeout(err) {
		t.Errorf("got %v, want a timeout", err)
	}
	_ = a.SetReadDeadline(time.Time{})
	time.AfterFunc(time.Millisecond, func() { _ = a.Close() })
	if _, err := a.Read(make([]byte, 1)); !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v, want the connection to be closed", err)
	}
}
