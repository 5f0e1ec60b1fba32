//go:build cgo

package main

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/warren/warren/internal/client/bind"
)

// A session is one of package bind from which no panic escapes.
type session struct {
	*bind.Session
	reply  []byte // to the last request
	last   uint32 // no handle is above this
	broken bool   // a call has panicked, and its reply answers every later request
}

// newHandle starts a reply that gives a handle out: no error, no message, and the first tag.
var newHandle [12]byte

func (s *session) call(request []byte) {
	if s.broken {
		return
	}
	defer func() {
		if p := recover(); p != nil {
			s.broken, s.reply = true, failure(fmt.Sprintf("warren: the library has failed, which is a bug in it: %v", p))
		}
	}()
	s.reply = s.Call(request)
	if handle, ok := bytes.CutPrefix(s.reply, newHandle[:]); ok {
		s.last = max(s.last, binary.LittleEndian.Uint32(handle))
	}
}

// failure returns a reply with the code WARREN_ERR_FAILED.
func failure(message string) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte{1, 0, 0, 0}, uint32(len(message))), message...)
}

// close stops the session's rooms, even if it is broken.
func (s *session) close() {
	defer func() { _ = recover() }() // there is nobody left to tell
	const opClose = 2
	for ; s.last > 0; s.last-- {
		s.Call(binary.LittleEndian.AppendUint32([]byte{opClose, 0, 0, 0}, s.last))
	}
}
