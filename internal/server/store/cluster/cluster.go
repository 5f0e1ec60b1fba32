// Package cluster decides which of several nodes, all on one PostgreSQL database, hosts each room.
//
// It owns two tables. Each node has a row that it renews with a heartbeat, and each room that is
// hosted, or ought to be, has a claim. Claims only say who should host: the fence that keeps two nodes
// from appending is package db's. Every statement here stands alone and may be repeated or run late,
// so a connection may drop at any time, and a node that is paused holds no lock.
package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/server/store/db"
)

// tables hold nothing that must outlast the nodes.
//
// warren_nodes has a row for each node that is taken to be alive, under an id that it draws at each start. It is ready unless it is
// stopping. Its load is its rooms and connections, and its space how many more rooms it takes. Its floor is the lowest term with
// which it may still write claims; it raises that after such a write fails, so that one that runs late changes nothing.
//
// warren_claims has a row for each room that is hosted or, if it names no node, is an orphan. Its term says which of that node's
// claims it is, so that a late release undoes no later one. Game and listing are for the lobby, and due and tries pace an orphan's waking.
//
// The floor is part of a key so that a change to it waits for FOR KEY SHARE, while a heartbeat does not.
const tables = `
CREATE TABLE IF NOT EXISTS warren_nodes (
	id text PRIMARY KEY, url text NOT NULL, seen timestamptz NOT NULL DEFAULT now(),
	ready boolean NOT NULL DEFAULT false, load bigint NOT NULL DEFAULT 0, space bigint NOT NULL DEFAULT 0,
	floor bigint NOT NULL DEFAULT 0, UNIQUE (id, floor));
CREATE TABLE IF NOT EXISTS warren_claims (
	room bytea PRIMARY KEY, node text REFERENCES warren_nodes ON DELETE SET NULL, term bigint NOT NULL DEFAULT 0,
	game bytea, listing bytea, due timestamptz NOT NULL DEFAULT now(), tries integer NOT NULL DEFAULT 0);
CREATE INDEX IF NOT EXISTS warren_claims_node ON warren_claims (node);
CREATE INDEX IF NOT EXISTS warren_claims_game ON warren_claims (game)`

const (
	// defaultBeat is the time between a node's heartbeats, which is the unit of most times here.
	defaultBeat = 500 * time.Millisecond
	// look is how often a node acts on what others have changed.
	look = 100 * time.Millisecond
	// answerTime bounds a statement. It is within the 4 s after which a member gives a silent connection up.
	answerTime = 3 * time.Second
)

// Options are a Node's settings.
type Options struct {
	Database string // a postgres:// URL
	Store    db.Options
	URL      string // where members reach this node
	MaxRooms int    // how many it may host
	// Healthy asks the node at a URL whether its Health is good.
	Healthy func(ctx context.Context, url string) bool
	Logger  *slog.Logger

	beat time.Duration
}

// A Host is what runs a node's rooms: a *hosting.Rooms, whose methods say what these do.
type Host interface {
	Wake(key string) error
	Evict(key string)
	Retire(key string)
	Listed(game string, listings [][]byte)
	SetNodes(urls []string)
	Load() (rooms, connections int)
	Memory() (used, limit int64)
}

// A Node is one server's part in a cluster: a journal.Store, a hosting.Cluster and a
// hosting.SharedLobby. It is safe for concurrent use.
type Node struct {
	journal.Store // store, for the methods that need no claim

	options Options
	id      string // new at each start
	store   *db.Store
	host    Host

	ctx     context.Context // ends with Close
	stop    context.CancelFunc
	working sync.WaitGroup
	changed chan struct{} // there is something in unwritten

	beating sync.Mutex // held for a heartbeat
	line    *sql.Conn  // the heartbeats' own, so that they wait behind no room

	raised   int64 // the last floor that writeClaims has stored
	outlived int   // checkCutOff's count of the beats for which another node has been healthy, and this one has had no lease

	mu        sync.Mutex
	lease     lease
	peers     map[string]*peer  // by ID, with this node, as of its last heartbeat
	held      map[string]*claim // by key, from the start of Open until Release
	unwritten map[string]*claim // those whose listing or release the database has yet to take
	terms     int64
	floor     int64               // statements with a lower term have been given up
	enrolment int64               // the floor at which it last enrolled; a row below that is from an enrolment that came late
	lobbies   map[string]*reading // by game
	draining  bool
	unstored  int // rooms whose append has failed while draining
}

// Join opens the database, and creates the tables if no node has. Attach must follow.
func Join(o Options) (*Node, error) {
	o.Logger, o.beat = cmp.Or(o.Logger, slog.New(slog.DiscardHandler)), cmp.Or(o.beat, defaultBeat)
	n := &Node{
		options: o, id: rand.Text(), changed: make(chan struct{}, 1),
		held: map[string]*claim{}, unwritten: map[string]*claim{}, lobbies: map[string]*reading{},
	}
	n.ctx, n.stop = context.WithCancel(context.Background())
	joined := make(chan struct{})
	o.Store.Logger, o.Store.InUse = o.Logger, func(key string) bool {
		select {
		case <-joined:
			return n.claimed(key)
		default:
			return true
		}
	}
	var err error
	if n.store, err = db.Open(o.Database, o.Store); err != nil {
		return nil, err
	}
	n.Store = n.store
	if err = n.store.Migrate(tables); err == nil {
		err = n.adopt()
	}
	if err != nil {
		return nil, errors.Join(err, n.store.Close())
	}
	close(joined)
	return n, nil
}

// Attach gives the Node its host, and makes it known to the others. It is called once, before any room is opened.
func (n *Node) Attach(host Host) {
	n.host = host
	// Within a beat every node has seen this one, so all name the same matchmaker by the time it serves.
	n.beat()
	time.Sleep(n.options.beat)
	n.beat()
	n.every(n.options.beat, nil, n.beat)
	n.every(n.options.beat, nil, n.checkCutOff)
	n.every(n.options.beat, nil, n.forgetLobbies)
	n.every(n.options.beat, n.changed, func() { n.writeClaims() })
	n.every(look, nil, n.wakeOrphans)
}

// Close leaves the cluster, which frees the node's rooms for the others, and closes the database.
// It fails if any room's last changes could not be stored after Drain.
func (n *Node) Close() error {
	n.stop()
	n.working.Wait()
	n.hangUp()
	// If this fails, the others take the node for dead a little later.
	if n.writeClaims() {
		_, _ = n.exec(bury, n.id, nil)
	}
	err := n.store.Close()
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.unstored > 0 {
		return fmt.Errorf("the database did not take the last changes of %d rooms; nothing that was acknowledged is lost", n.unstored)
	}
	return err
}

// every does work at an interval, and whenever sooner yields, until Close.
func (n *Node) every(interval time.Duration, sooner <-chan struct{}, work func()) {
	n.working.Go(func() {
		for ticks := time.Tick(interval); n.ctx.Err() == nil; {
			select {
			case <-n.ctx.Done():
			case <-ticks:
				work()
			case <-sooner:
				work()
			}
		}
	})
}

// A querier is a pool of connections, or one of them.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// query runs a statement, and for each row that it returns, scans it into columns and calls each.
func query(q querier, statement string, args, columns []any, each func()) error {
	ctx, cancel := context.WithTimeout(context.Background(), answerTime)
	defer cancel()
	rows, err := q.QueryContext(ctx, statement, args...)
	if err != nil {
		return unavailable(err)
	}
	defer func() { _ = rows.Close() }() // Err has the same to say
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return unavailable(err)
		}
		each()
	}
	return unavailable(rows.Err())
}

// column returns the rows of a statement that has one column of bytes.
func (n *Node) column(statement string, args ...any) (values [][]byte, err error) {
	var value []byte
	err = query(n.store.SQL(), statement, args, []any{&value}, func() { values = append(values, value) })
	return values, err
}

// exec runs a statement, and reports whether it returned a row.
func (n *Node) exec(statement string, args ...any) (returned bool, err error) {
	values, err := n.column(statement, args...)
	return err == nil && len(values) > 0, err
}

// unavailable marks an error as one that will pass.
func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", journal.ErrUnavailable, err)
}

// byteas returns keys as the database takes them. They are any bytes, and so cannot be text.
func byteas(keys []string) [][]byte {
	list := make([][]byte, len(keys))
	for i, key := range keys {
		list[i] = []byte(key)
	}
	return list
}
