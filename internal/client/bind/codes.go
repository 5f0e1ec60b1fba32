package bind

import (
	"errors"

	"github.com/warren/warren/internal/core/proto/wire"
)

// A code says how a call, a hold, a commit or a match ended. Hosts keep the same numbers.
type code uint32

const (
	codeOK       code = iota
	codeOther         // an error that is none of those below
	codeMisuse        // the request is malformed, or comes at the wrong time
	codeDeclined      // the host answered a question with a failure
	codeKicked        // both closed and refused
	codeNoRoom
	codeRoomFull
	codeRefused
	codeSchema
	codeNotOwner
	codeHeld
	codeGone
	codeRange
	codeTooLarge
	codeBacklog
	codeClosed
)

var (
	errMisuse   = errors.New("warren: the library was misused")
	errDeclined = errors.New("warren: the game's function failed")
	errShort    = misuse("the request ends too soon")
)

var causes = [...]error{
	codeMisuse: errMisuse, codeDeclined: errDeclined, codeKicked: wire.ErrKicked,
	codeNoRoom: wire.ErrNoRoom, codeRoomFull: wire.ErrRoomFull, codeRefused: wire.ErrRefused, codeSchema: wire.ErrSchema,
	codeNotOwner: wire.ErrNotOwner, codeHeld: wire.ErrHeld, codeGone: wire.ErrGone, codeRange: wire.ErrRange,
	codeTooLarge: wire.ErrTooLarge, codeBacklog: wire.ErrBacklog, codeClosed: wire.ErrClosed,
}

func misuse(format string, args ...any) error { return wire.Errorf(errMisuse, format, args...) }

func codeOf(err error) code {
	if err == nil {
		return codeOK
	}
	for c, cause := range causes {
		if errors.Is(err, cause) {
			return code(c)
		}
	}
	return codeOther
}
