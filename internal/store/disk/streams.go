package disk

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/warren/warren/internal/store/page"
)

const (
	// streamCount is part of the format. A stream syncs one record at a time, so more would
	// overlap more syncs, but each holds a block of up to 4 MiB in memory and on disk.
	streamCount = 4
	// answerTime is far beyond any working disk.
	answerTime = time.Minute
)

func streamName(stream int) string { return fmt.Sprintf("ROOMS_%d", stream) }

func streamConfig(stream int) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: streamName(stream), Subjects: []string{everyRoom(stream).subject},
		Storage: jetstream.FileStorage, AllowDirect: true,
		MaxMsgsPerSubject: math.MaxInt64,          // no limit, but NATS halves its blocks for one
		Duplicates:        100 * time.Millisecond, // the least; records have no IDs to compare
	}
}

// A place is where records are kept.
type place struct {
	stream  int
	subject string
}

func placeOf(room string) place {
	hash := sha256.Sum256([]byte(room))
	stream := int(hash[0]) % streamCount
	return place{stream, fmt.Sprintf("rooms.%d.%x", stream, hash[:16])}
}

func everyRoom(stream int) place { return place{stream, fmt.Sprintf("rooms.%d.*", stream)} }

// streams is a connection to the streams, good until its first failure. It is safe for concurrent use.
type streams struct {
	conn *nats.Conn
	js   jetstream.JetStream
	each [streamCount]jetstream.Stream

	alive context.Context
	fail  context.CancelCauseFunc
}

func newStreams() *streams {
	s := &streams{}
	s.alive, s.fail = context.WithCancelCause(context.Background())
	return s
}

// failWith ends the connection's use, and returns the first cause of that.
func (s *streams) failWith(err error) error {
	s.fail(err)
	return context.Cause(s.alive)
}

// ask makes a request. Unless NATS merely turned down a stale append, an error leaves
// its outcome unknown, so nothing more is asked of that server.
func (s *streams) ask(request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(s.alive, answerTime)
	defer cancel()
	err := request(ctx)
	if err == nil || errors.Is(err, &jetstream.APIError{ErrorCode: jetstream.JSErrCodeStreamWrongLastSequence}) {
		return err
	}
	return s.failWith(err)
}

// publish stores a record, provided that the room's last one has the sequence after.
func (s *streams) publish(at place, after uint64, record []byte) (sequence uint64, err error) {
	err = s.ask(func(ctx context.Context) error {
		ack, err := s.js.Publish(ctx, at.subject, record, jetstream.WithExpectLastSequencePerSubject(after))
		if err == nil {
			sequence = ack.Sequence
		}
		return err
	})
	return sequence, err
}

// purge removes a room's records below a sequence, or all of them for 0.
func (s *streams) purge(at place, below uint64) error {
	return s.ask(func(ctx context.Context) error {
		return s.each[at.stream].Purge(ctx, jetstream.WithPurgeSubject(at.subject), jetstream.WithPurgeSequence(below))
	})
}

// A visitor is given records in the order of their stream.
type visitor func(subject string, sequence uint64, record []byte)

// read visits every record in a place.
func (s *streams) read(at place, visit visitor) error {
	for after := uint64(0); ; {
		var records []page.Message
		err := s.ask(func(ctx context.Context) (err error) {
			records, _, err = page.Read(ctx, s.conn, streamName(at.stream), at.subject, after)
			return err
		})
		if len(records) == 0 {
			return err
		}
		for _, r := range records {
			visit(r.Subject, r.Sequence, r.Data)
			after = r.Sequence
		}
	}
}
