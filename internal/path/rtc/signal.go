package rtc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

const (
	// maxCandidates of the other end's are tried, which bounds the checks that it
	// can have this end send. A machine with several networks has about a dozen.
	maxCandidates = 32
	// maxSignals leaves room for a browser's TCP and mDNS candidates, which are ignored.
	maxSignals = 128
)

// keylessGreeting is a browser's answer to a greeting. A native end's has a key after it.
const keylessGreeting = "\x00"

func isGreeting(msg []byte) bool { return len(msg) > 0 && msg[0] == keylessGreeting[0] }

var errTooManySignals = badSignal("it is one of more than %d", maxSignals)

func badSignal(format string, args ...any) error {
	return fmt.Errorf("%w signal from the other member: %s", wire.ErrMalformed, fmt.Sprintf(format, args...))
}

func checkSize(msg []byte) error {
	if len(msg) > path.MaxSignal {
		return badSignal("it has %d bytes, and the limit is %d", len(msg), path.MaxSignal)
	}
	return nil
}

// A signal has exactly one of its fields.
type signal struct {
	Description *description `json:"description,omitempty"`
	Candidate   *candidate   `json:"candidate,omitempty"`
}

type description struct {
	Type string `json:"type"`
	SDP  string `json:"sdp"`
}

type candidate struct {
	Candidate string `json:"candidate"`
	// Line is always 0, but a browser refuses a candidate without it.
	Line int `json:"sdpMLineIndex"`
}

// A transcript judges the signals that come, which another player wrote.
type transcript struct {
	offer bool // this end makes it

	described           bool // the other end's description has come
	signals, candidates int
}

// read returns the description in a signal, if any, and the candidates that are to be tried.
func (t *transcript) read(s signal, usable func(candidate string) bool) (d *description, candidates []string, err error) {
	due := "offer"
	if t.offer {
		due = "answer"
	}
	switch t.signals++; {
	case t.signals > maxSignals:
		err = errTooManySignals
	case (s.Description == nil) == (s.Candidate == nil):
		err = badSignal("it must hold either a description or a candidate")
	case s.Candidate != nil && !t.described:
		err = badSignal("a candidate came before the description")
	case s.Candidate != nil:
		candidates = []string{s.Candidate.Candidate}
	case t.described:
		err = badSignal("it is a second description")
	case s.Description.Type != due:
		err = badSignal("its type is %.20q, where an %s is due", s.Description.Type, due)
	default:
		t.described, d = true, &description{Type: due}
		d.SDP, candidates, err = splitDescription(s.Description.SDP)
	}
	candidates = slices.DeleteFunc(candidates, func(c string) bool { return !usable(c) })
	candidates = candidates[:min(len(candidates), maxCandidates-t.candidates)]
	t.candidates += len(candidates)
	return d, candidates, err
}

// splitDescription takes out the candidates, so that they are judged as trickled
// ones are. It ends each line afresh, so that no parser finds lines that it did not.
func splitDescription(text string) (bare string, candidates []string, err error) {
	var kept, media []string
	for _, line := range strings.Split(strings.ReplaceAll(text, "\r", "\n"), "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "":
			continue
		case strings.HasPrefix(line, "a=candidate"):
			candidates = append(candidates, line[len("a="):])
			continue
		case strings.HasPrefix(line, "m="):
			media = append(media, line)
		}
		kept = append(kept, line)
	}
	if len(media) != 1 || !strings.HasPrefix(media[0], "m=application ") {
		return "", nil, badSignal("it must describe a data channel and nothing else")
	}
	return strings.Join(kept, "\r\n") + "\r\n", candidates, nil
}
