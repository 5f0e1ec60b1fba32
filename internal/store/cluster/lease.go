package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/warren/warren/internal/journal"
)

// beatLife is how long the directory keeps a node's last beat.
const beatLife = time.Minute

var (
	errUnheard  = errors.New("this node was paused or cut off from NATS, and its lease has lapsed")
	errUnstored = errors.New("NATS has no leader, and this node's lease has lapsed")
	errIsolated = errors.New("this node's NATS server has no leader and reaches few of the other nodes, so its lease has lapsed")
	errTaken    = errors.New("another node has taken the room")
)

// A lease is what a node knows of its own standing. A beat is both passed on to the other
// nodes, which needs no leader, and stored, which does. Times are its uptime at sending.
type lease struct {
	heard, stored time.Duration // its last beats to have come back, and to have been stored
	roamed        time.Duration // when it last left one NATS server for another
	sequence      uint64        // of the one stored
	lapse         error         // why it is not held, or nil
}

func (l *lease) check() error {
	if l.lapse == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", journal.ErrUnavailable, l.lapse)
}

func (s *Store) uptime() time.Duration { return time.Since(s.started) }

func (s *Store) beatUntilClosed() {
	ticker := time.NewTicker(s.options.beat)
	defer ticker.Stop()
	for {
		s.working.Go(s.renew) // an answer that is slow must not hold up the next beat
		select {
		case <-s.ctx.Done():
			return
		case <-ticker.C:
		}
		s.roam()
	}
}

// roam leaves a NATS server that answers and stores nothing, since it may be cut off from others that this node can reach.
func (s *Store) roam() {
	s.mu.Lock()
	l, now := &s.lease, s.uptime()
	due := l.stored != 0 && now-max(l.stored, l.roamed) >= roamBeats*s.options.beat
	if due {
		l.roamed = now
	}
	s.mu.Unlock()
	if due && s.conn.IsConnected() && len(s.conn.Servers()) > 1 {
		s.options.Logger.Warn("NATS is storing no heartbeats; trying another of its servers", "server", s.conn.ConnectedAddr())
		_ = s.conn.ForceReconnect() // which fails only once the connection is closed
	}
}

func (s *Store) nextBeat() beat {
	b := beat{Node: s.id, URL: s.options.URL, MaxRooms: s.options.MaxRooms}
	s.mu.Lock()
	host := s.host
	s.mu.Unlock()
	if host != nil {
		b.Rooms, b.Connections = host.Load()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reviewLease()
	b.Uptime, b.Unready = s.uptime(), host == nil || s.checkReady() != nil
	return b
}

func (s *Store) send(ctx context.Context, b beat) (sequence uint64, err error) {
	data, err := json.Marshal(b)
	if err != nil {
		return 0, err
	}
	ack, err := s.directory.js.Publish(ctx, beatPrefix+string(s.id), data, jetstream.WithMsgTTL(beatLife), jetstream.WithRetryAttempts(0))
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

func (s *Store) renew() {
	ctx, cancel := context.WithTimeout(s.ctx, leaseBeats*s.options.beat/2)
	defer cancel()
	b, read := s.nextBeat(), s.readUpTo()
	// A NATS that is full stores no beat, but has a leader. The lease holds, so that members are told the cause.
	sequence, err := s.send(ctx, b)
	if err != nil && !full(err) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && sequence <= read && read <= s.claims.read {
		s.startOver()
	}
	s.lease.stored, s.lease.sequence = max(s.lease.stored, b.Uptime), sequence
	s.nodes.renewals++
	s.reviewLease()
}

// announce sends a beat out of turn. If it is lost, the other nodes find out a little later.
func (s *Store) announce(gone bool) {
	ctx, cancel := context.WithTimeout(context.Background(), s.options.beat)
	defer cancel()
	b := s.nextBeat()
	b.Gone = gone
	_, _ = s.send(ctx, b)
}

func (s *Store) hear(m *nats.Msg) {
	b, ok := parseBeat(m.Data)
	if !ok {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if b.URL == s.options.URL && b.Node != s.id && !b.Unready && s.nodes.find(b.Node).URL != b.URL {
		s.options.Logger.Error("another node advertises this one's URL, so members cannot be sent between them", "url", b.URL)
	}
	if s.nodes.hear(b, time.Now()); b.Node == s.id {
		s.lease.heard = max(s.lease.heard, b.Uptime)
		s.reviewLease()
	}
}

// reviewLease drops every room if the other nodes may have taken this one for dead, or if NATS has
// been without a leader for too long. That is for the members' sake: it is the fence that stops appends.
// The caller holds s.mu.
func (s *Store) reviewLease() {
	l, now := &s.lease, s.uptime()
	var lapse error
	switch {
	case l.heard == 0 || now-l.heard > leaseBeats*s.options.beat:
		lapse = errUnheard
	case l.stored == 0 || now-l.stored > patienceBeats*s.options.beat:
		lapse = errUnstored
	case now-l.stored > leaseBeats*s.options.beat && s.nodes.outnumbered(time.Now()):
		lapse = errIsolated
	}
	switch {
	case l.lapse == nil && lapse != nil:
		s.options.Logger.Error("dropping every room", "rooms", len(s.tenures), "error", lapse)
		for _, t := range s.tenures {
			s.evict(t, lapse)
		}
	case l.lapse != nil && lapse == nil && s.host != nil:
		s.options.Logger.Info("this node has its lease again")
	}
	l.lapse = lapse
}

// evict stops the work on a room, and has the host drop it. The caller holds s.mu.
func (s *Store) evict(t *tenure, cause error) {
	if t.ctx.Err() != nil {
		return
	}
	if t.lose(cause); t.open {
		s.working.Go(func() { s.host.Evict(t.key) })
	}
}
