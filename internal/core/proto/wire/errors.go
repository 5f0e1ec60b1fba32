package wire

import (
	"errors"
	"fmt"
)

// The errors that games test for. Package warren documents them.
var (
	ErrNoRoom   = errors.New("warren: no such room")
	ErrRoomFull = errors.New("warren: the room is full")
	ErrRefused  = errors.New("warren: refused")
	ErrSchema   = errors.New("warren: bad or differing definitions")
	ErrNotOwner = errors.New("warren: not the owner")
	ErrHeld     = errors.New("warren: held by another member")
	ErrGone     = errors.New("warren: gone")
	ErrRange    = errors.New("warren: out of range")
	ErrTooLarge = errors.New("warren: too large")
	ErrBacklog  = errors.New("warren: the queue is full")
	ErrClosed   = errors.New("warren: the room is closed")
)

// ErrKicked is both ErrClosed and ErrRefused.
var ErrKicked = errors.Join(ErrClosed, ErrRefused)

// An Error is one of the errors above with its particulars.
type Error struct {
	Kind error
	Text string
}

// Errorf returns an Error of the given kind that reads "warren: " and then the text.
func Errorf(kind error, format string, args ...any) error {
	return &Error{Kind: kind, Text: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return "warren: " + e.Text }

func (e *Error) Unwrap() error { return e.Kind }

// Text is what an error says, for use inside another.
func Text(err error) string {
	if e := (*Error)(nil); errors.As(err, &e) {
		return e.Text
	}
	return err.Error()
}
