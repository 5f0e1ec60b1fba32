package bind

import (
	"errors"

	"github.com/warren/warren/internal/core/proto/wire"
)

var (
	errMisuse   = errors.New("warren: the library was misused")
	errDeclined = errors.New("warren: the game's function failed")
	errShort    = misuse("the request ends too soon")
)

func misuse(format string, args ...any) error { return wire.Errorf(errMisuse, format, args...) }

func codeOf(err error) code {
	if err == nil {
		return codeOK
	}
	for c, cause := range causes {
		if cause != nil && errors.Is(err, *cause) {
			return code(c)
		}
	}
	return codeFailed
}
