package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"
)

const (
	// overdueBeats is the silence after which a node is sent no more members.
	overdueBeats = 3
	// leaseBeats is the silence after which it is dead: 5 s, which leaves as much again for a takeover.
	leaseBeats = 10
	// settleBeats is how long after an outage the other nodes have to reconnect, and members to come back, before any room moves.
	settleBeats = 10
	// cutOffBeats is how long another node may be healthy while this one has no lease. Nodes
	// do not all reconnect at the same instant, but after 2 s the fault is this node's.
	cutOffBeats = 4
)

const (
	renew = `UPDATE warren_nodes SET seen = now(), ready = $2, load = $3, space = $4 WHERE id = $1 AND floor >= $5 RETURNING true`
	enrol = `
		INSERT INTO warren_nodes AS n (id, ready, load, space, floor, url) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET seen = now(), floor = $5 WHERE n.floor < $5`
	survey = `SELECT id, url, seen, ready AND now() - seen < $1, load, space FROM warren_nodes`
	// bury removes a node and makes orphans of its rooms, unless it has been seen since $2.
	bury = `
		WITH dead AS (DELETE FROM warren_nodes WHERE id = $1 AND seen = coalesce($2, seen) RETURNING id),
		orphans AS (UPDATE warren_claims SET node = NULL, game = NULL, listing = NULL, due = now(), tries = 0 WHERE node IN (SELECT id FROM dead))
		SELECT id FROM dead`
)

var (
	errLapsed   = unavailable(errors.New("this node cannot reach the database"))
	errStopping = unavailable(errors.New("this node is stopping"))
)

// A lease is what a node knows of its own standing.
type lease struct {
	renewed  time.Time // when its last stored heartbeat was sent, by its monotonic clock
	failing  bool      // the last one was not stored
	settling int       // heartbeats until the last outage is over
}

// A peer is what one node knows of another, or of itself.
type peer struct {
	id, url string
	seen    time.Time // by the database's clock
	open    bool      // members may be sent to it
	load    int       // its rooms and connections
	space   int       // how many more rooms it takes
	// silence counts this node's stored heartbeats, and not time. So one that was itself
	// paused or cut off, or whose database was down, takes nobody for dead on that account.
	silence int
	// sent counts the new rooms sent to it, which its load may not show yet: since the last beat, and the one before.
	sent [2]int
}

// Health returns why this node should be sent no members, or nil. It fails before the lease lapses if
// heartbeats are failing, so that a node that passes is proof to the others that the database is up.
func (n *Node) Health() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.lease.failing && time.Since(n.lease.renewed) > overdueBeats*n.options.beat {
		return errLapsed
	}
	return n.checkReady()
}

// checkReady returns why this node cannot take rooms, or nil. Its caller, and lapsed's, holds n.mu.
func (n *Node) checkReady() error {
	switch {
	case n.draining:
		return errStopping
	case n.lapsed():
		return errLapsed
	}
	return nil
}

func (n *Node) lapsed() bool { return time.Since(n.lease.renewed) > leaseBeats*n.options.beat }

// beat renews the lease, learns of the other nodes, and buries those that have been silent for too long.
func (n *Node) beat() {
	n.beating.Lock()
	defer n.beating.Unlock()
	sent := time.Now()
	peers, err := n.exchange()
	n.mu.Lock()
	wasFailing := n.lease.failing
	n.lease.failing = err != nil
	n.mu.Unlock()
	if err != nil {
		n.hangUp()
		if !wasFailing {
			n.options.Logger.Error("the database is out of reach, so commits wait", "error", err)
		}
		return
	}
	if wasFailing {
		n.options.Logger.Info("the database is in reach again")
	}
	urls, dead := n.review(sent, peers)
	n.host.SetNodes(urls)
	for _, p := range dead {
		if buried, _ := n.exec(bury, p.id, p.seen); buried { // or else the next beat tries again
			n.options.Logger.Warn("a node has died", "node", p.id, "url", p.url)
		}
	}
}

// exchange stores a heartbeat, and returns every node's.
func (n *Node) exchange() (peers map[string]*peer, err error) {
	if n.line == nil {
		ctx, cancel := context.WithTimeout(context.Background(), answerTime)
		defer cancel()
		if n.line, err = n.store.SQL().Conn(ctx); err != nil {
			return nil, err
		}
	}
	load, space := n.capacity()
	n.mu.Lock()
	row := []any{n.id, !n.draining, load, space}
	n.mu.Unlock()
	var enrolled bool
	if err = query(n.line, renew, append(row, n.enrolment), []any{&enrolled}, func() {}); err == nil && !enrolled {
		n.dropRooms("the other nodes have taken this one for dead")
		floor := n.giveUp()
		n.mu.Lock()
		n.enrolment = floor
		n.mu.Unlock()
		err = query(n.line, enrol, append(row, floor, n.options.URL), nil, nil)
	}
	if err != nil {
		return nil, err
	}
	var p peer
	peers = map[string]*peer{}
	return peers, query(n.line, survey, []any{overdueBeats * n.options.beat},
		[]any{&p.id, &p.url, &p.seen, &p.open, &p.load, &p.space}, func() { peers[p.id] = new(p) })
}

func (n *Node) hangUp() {
	if n.line != nil {
		_ = n.line.Close() // which fails only if it has been closed for being broken
		n.line = nil
	}
}

// review takes what a heartbeat has learnt. It returns the URLs that members may try, and the nodes that are dead.
func (n *Node) review(sent time.Time, peers map[string]*peer) (urls []string, dead []peer) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.lease.settling = max(n.lease.settling-1, 0); n.peers != nil && n.lapsed() {
		n.lease.settling = settleBeats
	}
	for id, p := range peers {
		old := n.peers[id]
		if old != nil {
			p.sent[1] = old.sent[0]
			if p.seen.Equal(old.seen) && n.lease.settling == 0 {
				p.silence = old.silence + 1
			}
		}
		if p.url == n.options.URL && id != n.id { // an earlier run of this node, unless it started later
			if p.open && old == nil && n.peers != nil {
				n.options.Logger.Error("another node advertises this one's URL, so members cannot be sent between them", "url", p.url)
			}
			p.open = false
		}
		if p.open {
			urls = append(urls, p.url)
		}
		if p.silence >= leaseBeats {
			dead = append(dead, *p)
		}
	}
	n.lease.renewed, n.peers = sent, peers
	slices.Sort(urls)
	return slices.Compact(urls), dead
}

// checkCutOff drops the rooms of a node that cannot reach the database while others can, since those
// will have taken them. If none can, the rooms play on and their commits wait.
func (n *Node) checkCutOff() {
	n.mu.Lock()
	doubtful, peers := n.lapsed() && len(n.held) > 0, slices.Collect(maps.Values(n.peers))
	n.mu.Unlock()
	if !doubtful || !slices.ContainsFunc(peers, n.isHealthy) {
		n.outlived = 0
	} else if n.outlived++; n.outlived == cutOffBeats {
		n.dropRooms("this node is cut off from the database, and others are not")
	}
}

func (n *Node) isHealthy(p *peer) bool {
	ctx, cancel := context.WithTimeout(n.ctx, 2*n.options.beat)
	defer cancel()
	return p.url != n.options.URL && n.options.Healthy(ctx, p.url)
}

// dropRooms gives up the lease, and sends every member to look for its room anew. That is
// for the members' sake: it is the fence that stops appends.
func (n *Node) dropRooms(why string) {
	n.mu.Lock()
	n.lease.renewed = time.Time{}
	keys := slices.Collect(maps.Keys(n.held))
	n.mu.Unlock()
	for _, key := range keys {
		n.host.Evict(key)
	}
	if len(keys) > 0 {
		n.options.Logger.Error("dropped every room", "rooms", len(keys), "cause", why)
	}
}
