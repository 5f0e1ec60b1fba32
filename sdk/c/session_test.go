//go:build cgo

package main

import (
	"bytes"
	"slices"
	"testing"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/client/bind"
)

func TestAPanicBecomesAnError(t *testing.T) {
	s := &session{Session: bind.New(func(*client.Options) client.Env { panic("a broken world") }, nil)}
	define := slices.Concat(make([]byte, 8), []byte{1, 0, 0, 0, 'g'}, make([]byte, 7*4)) // no definitions of any sort
	join := append([]byte{2, 0, 0, 0, 1, 0, 0, 0}, make([]byte, 132)...)                 // every option is zero
	s.call(define)
	for _, request := range [][]byte{join, define} {
		if s.call(request); s.reply[0] != 1 || !bytes.HasSuffix(s.reply, []byte("a broken world")) {
			t.Fatalf("the reply is %q, want WARREN_ERR_FAILED and the panic", s.reply)
		}
	}
	s.close()
}
