package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/store/page"
)

const (
	// answerTime is how long one request waits. NATS answers none that a dead leader was sent.
	answerTime = time.Second
	// A request is repeated after a pause that doubles between these.
	firstPause, lastPause = 5 * time.Millisecond, 250 * time.Millisecond
	// maxWriters keeps a node's chunks in flight to 32 MiB for each stream, well within what NATS will queue.
	maxWriters = 64
)

// Errors of JetStream's API for which its client has no names.
const (
	codeNoResources  jetstream.ErrorCode = 10023
	codeOverQuota    jetstream.ErrorCode = 10002
	codeNotClustered jetstream.ErrorCode = 10074
)

// errOvertaken means that a subject is not as its writer last knew it.
var errOvertaken = fmt.Errorf("%w: another node has written to it", journal.ErrUnavailable)

func code(err error) jetstream.ErrorCode {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return refusal.ErrorCode
	}
	return 0
}

func full(err error) bool { return code(err) == codeNoResources || code(err) == codeOverQuota }

// A final error is one that asking again would not mend.
type final struct{ error }

// persist repeats a request until it succeeds, fails for good, or ctx ends.
func persist(ctx context.Context, request func(context.Context) error) error {
	var last error
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, lastPause) {
		attempt, cancel := context.WithTimeout(ctx, answerTime)
		err := request(attempt)
		cancel()
		if f, ok := errors.AsType[final](err); ok || err == nil {
			return f.error
		}
		if ctx.Err() == nil {
			last = err
		}
		sleep(ctx, pause)
	}
	if last == nil || errors.Is(last, context.DeadlineExceeded) {
		return fmt.Errorf("%w: %w", journal.ErrUnavailable, context.Cause(ctx))
	}
	return fmt.Errorf("%w: %w (%v)", journal.ErrUnavailable, context.Cause(ctx), last)
}

// sleep reports whether ctx lasted for the whole time.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// A stream is one of JetStream's, with requests that outlast an election. It is safe for concurrent use.
type stream struct {
	name    string
	js      jetstream.JetStream
	api     jetstream.Stream
	writers chan struct{} // holds a token for each message being written
}

// write stores a message exactly once, provided that its subject's last has the sequence after.
// No other writer may send the same bytes, since they are how a write whose answer was lost is recognised.
func (s *stream) write(ctx context.Context, subject string, after uint64, data []byte, options ...jetstream.PublishOpt) (sequence uint64, err error) {
	s.writers <- struct{}{} // each holder's context ends
	defer func() { <-s.writers }()
	options = append(options, jetstream.WithExpectLastSequencePerSubject(after), jetstream.WithRetryAttempts(0))
	err = persist(ctx, func(ctx context.Context) error {
		ack, err := s.js.Publish(ctx, subject, data, options...)
		if err == nil {
			sequence = ack.Sequence
			return nil
		}
		switch c := code(err); {
		case full(err):
			return final{fmt.Errorf("%w: %w", journal.ErrFull, err)}
		case c == jetstream.JSErrCodeStreamWrongLastSequence || c == jetstream.JSErrCodeStreamWrongLastSequenceConstant:
			sequence, err = s.resolve(ctx, subject, after, data)
		}
		return err
	})
	return sequence, err
}

// resolve finds out whose message has made a write fail: perhaps an earlier try's.
func (s *stream) resolve(ctx context.Context, subject string, after uint64, data []byte) (uint64, error) {
	switch last, err := s.ask(ctx, getRequest{Last: subject}); {
	case err != nil:
		return 0, err
	case last.Sequence == after:
		return 0, errors.New("an earlier write is still being replicated")
	case last.Sequence > after && bytes.Equal(last.Data, data):
		return last.Sequence, nil
	}
	return 0, final{errOvertaken}
}

type getRequest struct {
	Last string `json:"last_by_subj,omitempty"`
	Next string `json:"next_by_subj,omitempty"`
	From uint64 `json:"seq,omitempty"`
}

// ask has the stream's leader find a message, which is zero if there is none. The client's own calls would ask any replica.
func (s *stream) ask(ctx context.Context, get getRequest) (page.Message, error) {
	request, err := json.Marshal(get)
	if err != nil {
		return page.Message{}, err
	}
	reply, err := s.js.Conn().RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM.MSG.GET."+s.name, request)
	if err != nil {
		return page.Message{}, err
	}
	var answer struct {
		Message page.Message
		Error   *jetstream.APIError
	}
	if err = json.Unmarshal(reply.Data, &answer); answer.Error != nil && answer.Error.ErrorCode != jetstream.JSErrCodeMessageNotFound {
		err = answer.Error
	}
	return answer.Message, err
}

// get is ask, until there is an answer.
func (s *stream) get(ctx context.Context, get getRequest) (m page.Message, err error) {
	err = persist(ctx, func(ctx context.Context) (err error) {
		m, err = s.ask(ctx, get)
		return err
	})
	return m, err
}

// skim visits the messages that follow a sequence, as far as some replica has them.
func (s *stream) skim(ctx context.Context, subjects string, after uint64, visit func(page.Message)) (err error) {
	for more := true; more && err == nil; {
		var messages []page.Message
		err = persist(ctx, func(ctx context.Context) (err error) {
			messages, more, err = page.Read(ctx, s.js.Conn(), s.name, subjects, after)
			return err
		})
		for _, m := range messages {
			visit(m)
			after = m.Sequence
		}
	}
	return err
}

// read visits the messages that follow a sequence, as the leader has them. It costs a request for each.
func (s *stream) read(ctx context.Context, subject string, after uint64, visit func(page.Message)) error {
	for {
		m, err := s.get(ctx, getRequest{Next: subject, From: after + 1})
		if err != nil || m.Sequence == 0 {
			return err
		}
		visit(m)
		after = m.Sequence
	}
}

// purge removes a subject's messages below a sequence. With that bound it harms nothing, however late it arrives.
func (s *stream) purge(ctx context.Context, subject string, below uint64) error {
	return persist(ctx, func(ctx context.Context) error {
		return s.api.Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeSequence(below))
	})
}
