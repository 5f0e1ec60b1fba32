//go:build cgo

package main

import (
	"fmt"

	"github.com/warren/warren/internal/client/bind"
)

// A session is one of package bind from which no panic escapes.
type session struct {
	*bind.Session
	reply  []byte // to the last request
	broken bool   // a call has panicked, and its reply answers every later request
}

func (s *session) call(request []byte) {
	if s.broken {
		return
	}
	defer func() {
		if p := recover(); p != nil {
			s.broken, s.reply = true, bind.Failure(fmt.Errorf("warren: the library has failed, which is a bug in it: %v", p))
		}
	}()
	s.reply = s.Call(request)
}

// close stops the session's rooms, even if it is broken.
func (s *session) close() {
	defer func() { _ = recover() }() // there is nobody left to tell
	s.Close()
}
