package cluster

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// measureBeats is the time between readings of the streams' size: 5 s.
	measureBeats = 10
	// expireEvery is how many readings go to one round of expiry, which looks at every claim: a minute.
	expireEvery = 12
)

func (s *Store) sweepUntilClosed() {
	for round := 0; ; round++ {
		s.measure()
		if round%expireEvery == 0 {
			inParallel(maxWakers, s.dueRooms(), s.expire)
		}
		if !sleep(s.ctx, measureBeats*s.options.beat) {
			return
		}
	}
}

// measure leaves the size as it was if any stream does not answer.
func (s *Store) measure() {
	ctx, cancel := context.WithTimeout(s.ctx, answerTime)
	defer cancel()
	var size uint64
	for _, st := range s.streams {
		found, err := st.js.Stream(ctx, st.name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			s.options.Logger.Error("a stream has been deleted; restore it, or restart a node to create it empty", "stream", st.name)
		}
		if err != nil {
			return
		}
		size += found.CachedInfo().State.Bytes
	}
	s.size.Store(int64(size))
}

// dueRooms returns this node's share of the rooms whose time is up.
func (s *Store) dueRooms() (keys []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.claims.bySubject {
		if c.expired(s.claims.now, s.options.Keep) && s.nodes.pick(string(c.Key), s.eligible) == s.nodes.find(s.id) {
			keys = append(keys, string(c.Key))
		}
	}
	return keys
}

func (s *Store) expire(key string) {
	if err := s.deleteIf(key, s.expired); err != nil {
		s.options.Logger.Debug("a room was not expired", "room", key, "error", err)
	}
}
