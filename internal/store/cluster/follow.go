package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/warren/warren/internal/store/page"
)

// A node follows the directory by a consumer, whose cost does not grow with the rooms stored.
// A consumer needs leaders, though, and any replica answers a read. So while it brings
// nothing, not even the node's own heartbeats, the node reads pages as well.
const (
	quietBeats = 2
	// followAhead messages may be on their way at once.
	followAhead = 1024
)

func (s *Store) followUntilClosed() {
	for s.ctx.Err() == nil {
		if err := s.follow(); err != nil && s.ctx.Err() == nil {
			s.options.Logger.Debug("following the directory afresh", "error", err)
			sleep(s.ctx, s.options.beat)
		}
	}
}

// follow returns once its consumer has gone quiet.
func (s *Store) follow() error {
	ctx, cancel := context.WithTimeout(s.ctx, leaseBeats*s.options.beat)
	defer cancel()
	consumer, err := s.directory.js.CreateConsumer(ctx, s.directory.name, jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: s.readUpTo() + 1, AckPolicy: jetstream.AckNonePolicy,
		Replicas: 1, MemoryStorage: true, InactiveThreshold: leaseBeats * s.options.beat,
	})
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(followAhead))
	if err != nil {
		return err
	}
	defer messages.Stop()
	defer context.AfterFunc(s.ctx, messages.Stop)()
	for number := uint64(1); ; number++ {
		m, err := messages.Next(jetstream.NextMaxWait(2 * quietBeats * s.options.beat))
		if err != nil {
			return err
		}
		about, err := m.Metadata()
		if err != nil || about.Sequence.Consumer != number {
			return errors.New("a message was lost")
		}
		s.note(page.Message{Subject: m.Subject(), Sequence: about.Sequence.Stream, Time: about.Timestamp, Data: m.Data()}, true)
	}
}

// readIfQuiet brings the copy up to date, unless the consumer is seeing to that.
func (s *Store) readIfQuiet() {
	s.mu.Lock()
	quiet := time.Since(s.claims.followed) > quietBeats*s.options.beat
	s.mu.Unlock()
	if quiet {
		ctx, cancel := context.WithTimeout(s.ctx, answerTime)
		defer cancel()
		// The next look goes on from where this one got to.
		_ = s.directory.skim(ctx, directorySubjects, s.readUpTo(), func(m page.Message) { s.note(m, false) })
	}
}

func (s *Store) readUpTo() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.claims.read
}

// catchUp waits until the copy has reached a sequence, for as long as it is getting nearer.
func (s *Store) catchUp(to uint64) error {
	for read, since := uint64(0), time.Now(); read < to; sleep(s.ctx, firstPause) {
		if s.readIfQuiet(); s.readUpTo() != read {
			read, since = s.readUpTo(), time.Now()
		} else if time.Since(since) > startTime {
			return errors.New("the directory of rooms cannot be read")
		}
	}
	return nil
}
