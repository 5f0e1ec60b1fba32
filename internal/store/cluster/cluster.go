// Package cluster keeps the journals of rooms on an outside NATS JetStream, which several nodes share.
//
// It owns the streams' format, and the answer to which node hosts a room. Each room has a claim
// that names a node, and each node has one heartbeat, which makes leases of all its claims.
// Leases only say who ought to host. What keeps two nodes from appending is that every record
// names the one it follows, so nothing rests on clocks. What the entries mean is left to package host.
package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/warren/warren/internal/journal"
)

const (
	// defaultBeat is the time between a node's heartbeats, which is the unit of the times below.
	defaultBeat = 500 * time.Millisecond
	// overdueBeats is the silence after which a node is sent no more members.
	overdueBeats = 3
	// roamBeats is how long NATS may store no beat before another of its servers is tried, in time to keep the lease.
	roamBeats = 6
	// leaseBeats is the silence after which it is dead: 5 s, which leaves as much again for a takeover.
	leaseBeats = 10
	// patienceBeats is how long NATS may store nothing before rooms are dropped: 20 s, or two slow elections.
	patienceBeats = 40
	// maxReaders keeps a takeover's pages from holding up the heartbeats, which share their connection.
	maxReaders = 4
	// startTime lets a NATS cluster that started with the node elect its leaders.
	startTime = 30 * time.Second
)

var (
	errNoAnswer = errors.New("NATS has not answered in time")
	errClosed   = errors.New("this node is stopping")
)

// Options are a Store's settings.
type Options struct {
	NATS     string        // URLs, as docs/cluster.md gives them
	URL      string        // where members reach this node
	MaxRooms int           // how many it may host
	Keep     time.Duration // how long a room outlasts its last member; 0 is for ever
	Logger   *slog.Logger

	beat time.Duration
}

// A Host is what runs a node's rooms: a *hosting.Rooms, whose methods say what these do.
type Host interface {
	Wake(key string) error
	Evict(key string)
	Retire(key string)
	Listed(key string, listing []byte)
	SetNodes(urls []string)
	Load() (rooms, connections int)
}

// A Store is one node's part in a cluster: a journal.Store and a hosting.Cluster. It is safe for concurrent use.
type Store struct {
	options   Options
	id        nodeID
	started   time.Time
	conn      *nats.Conn
	directory *stream
	streams   [roomStreams]*stream
	size      atomic.Int64
	readers   chan struct{} // holds a token for each room being read

	ctx     context.Context // ends with Close
	stop    context.CancelCauseFunc
	working sync.WaitGroup

	mu       sync.Mutex
	host     Host // nil until Attach
	tenures  map[string]*tenure
	claims   claims
	nodes    nodes
	lease    lease
	wakes    wakes
	told     told
	draining bool
	unstored int // rooms whose append has failed while draining
}

// Join reaches NATS, creates the streams if no node has, and makes this a node of the cluster. Attach must follow.
func Join(o Options) (*Store, error) {
	o.Logger, o.beat = cmp.Or(o.Logger, slog.New(slog.DiscardHandler)), cmp.Or(o.beat, defaultBeat)
	a, err := parseAddress(o.NATS)
	if err != nil {
		return nil, err
	}
	s := &Store{options: o, id: nodeID(rand.Text()), started: time.Now(), tenures: map[string]*tenure{}, claims: newClaims()}
	s.readers = make(chan struct{}, maxReaders)
	s.wakes.tried, s.told.listed = map[string]*attempt{}, keySet{}
	s.nodes, s.lease.lapse = newNodes(s.id, o.beat), errUnheard
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	if s.conn, err = connect(a, o.Logger); err == nil {
		err = s.start()
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("NATS at %s: %w", a.servers, err)
	}
	o.Logger.Info("joined the cluster", "url", o.URL, "nats", a.servers, "replicas", s.directory.api.CachedInfo().Config.Replicas, "node", s.id)
	return s, nil
}

func (s *Store) start() error {
	if err := checkServer(s.conn); err != nil {
		return err
	}
	js, err := jetstream.New(s.conn)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(s.ctx, startTime, errors.New("JetStream is not ready; a NATS cluster needs three servers, and all three the first time"))
	defer cancel()
	// The directory goes first, so that nothing is created beside one of another format.
	s.directory, err = openStream(ctx, js, directoryConfig(), s.options.Logger)
	for i := 0; i < roomStreams && err == nil; i++ {
		s.streams[i], err = openStream(ctx, js, roomsConfig(i), s.options.Logger)
	}
	if err != nil {
		return err
	}
	return s.awaitLease(ctx)
}

// awaitLease starts the heartbeat, and waits until the node has a lease and knows the others and their rooms.
func (s *Store) awaitLease(ctx context.Context) error {
	if _, err := s.conn.Subscribe(beatPrefix+"*", s.hear); err != nil {
		return err
	}
	s.claims.followed = time.Now()
	s.working.Go(s.beatUntilClosed)
	s.working.Go(s.followUntilClosed)
	var latest uint64
	err := persist(ctx, func(context.Context) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.nodes.renewals < 2 { // between two of its own beats it hears one from each other node
			return errors.New("this node's heartbeat is not being stored")
		}
		latest = s.lease.sequence
		return s.lease.check()
	})
	if err != nil {
		return err
	}
	return s.catchUp(latest)
}

// Attach gives the Store its host. It is called once, before any room is opened.
func (s *Store) Attach(host Host) {
	s.mu.Lock()
	s.host = host
	s.mu.Unlock()
	s.announce(false)
	s.tell()
	s.working.Go(s.watchUntilClosed)
	s.working.Go(s.sweepUntilClosed)
}

// Health returns why this node cannot take rooms, or nil.
func (s *Store) Health() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.checkReady()
}

// checkReady is Health for a caller that holds s.mu.
func (s *Store) checkReady() error {
	if s.draining {
		return fmt.Errorf("%w: %w", journal.ErrUnavailable, errClosed)
	}
	return s.lease.check()
}

// Close waits until the rooms that have been released are free for other nodes, and leaves the cluster.
func (s *Store) Close() {
	s.mu.Lock()
	s.draining = true
	var releasing []*tenure
	for _, t := range s.tenures {
		if !t.open {
			releasing = append(releasing, t)
		}
	}
	s.mu.Unlock()
	// After a lease's time, saying that it has gone is the quicker way to free them.
	ctx, cancel := context.WithTimeout(s.ctx, leaseBeats*s.options.beat)
	defer cancel()
	for _, t := range releasing {
		select {
		case <-t.over:
		case <-ctx.Done():
		}
	}
	s.stop(errClosed)
	s.working.Wait()
	if s.host != nil {
		s.announce(true)
	}
	s.conn.Close()
}

// Unstored returns an error if any room's last changes could not be stored after Drain.
func (s *Store) Unstored() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unstored > 0 {
		return fmt.Errorf("NATS did not take the last changes of %d rooms; nothing that was acknowledged is lost", s.unstored)
	}
	return nil
}

// patient bounds a piece of work by the time for which NATS may be without a leader.
func (s *Store) patient(parent context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(parent, patienceBeats*s.options.beat, errNoAnswer)
}

func (s *Store) background(work func(context.Context)) {
	s.working.Go(func() {
		ctx, cancel := s.patient(s.ctx)
		defer cancel()
		work(ctx)
	})
}
