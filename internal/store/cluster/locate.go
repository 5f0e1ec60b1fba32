package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/warren/warren/internal/journal"
)

const (
	// locateTime is well within the time after which a member gives a silent connection up.
	locateTime = 2 * time.Second
	// releaseTime is ample for the write by which a draining node gives up a room. One that it keeps longer is waiting its turn.
	releaseTime = 300 * time.Millisecond
)

var errHolderSilent = fmt.Errorf("%w: the node that has the room is silent or stopping", journal.ErrUnavailable)

// Locate returns the URL of the node that hosts a room or ought to, or "" for this one.
// A settled member has been redirected already, and is sent on only if it must be.
func (s *Store) Locate(key string, settled bool) (url string, err error) {
	if url, known := s.guess(key, settled); known {
		return url, nil
	}
	ctx, cancel := context.WithTimeoutCause(s.ctx, locateTime, errNoAnswer)
	defer cancel()
	for {
		c, err := s.readClaim(ctx, placeOf(key))
		if err != nil {
			return "", err
		}
		err = s.checkFree(c)
		if elsewhere, ok := errors.AsType[*journal.Elsewhere](err); ok {
			return elsewhere.URL, nil
		}
		if err == nil {
			return s.choose(key, c, settled)
		}
		holder, draining := s.releasing(c.Holder)
		if !draining {
			return "", err
		}
		wait, stop := context.WithTimeout(ctx, releaseTime)
		changed := s.awaitClaim(wait, key, func(copied claim) bool { return copied.sequence > c.sequence })
		if stop(); !changed && !settled {
			return holder, nil
		}
	}
}

// guess answers without asking NATS, so that members find their rooms during an election too.
// Two nodes' copies of the directory may point at each other, so a member is sent on by one only once.
func (s *Store) guess(key string, settled bool) (url string, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.tenures[key]; t != nil && t.open && t.ctx.Err() == nil {
		return "", true
	}
	if n := s.nodes.byID[s.claims.of(key).Holder]; !settled && n != nil && s.reachable(n) {
		return n.URL, true
	}
	return "", false
}

// reachable reports whether n is another node, to which members may be sent. One with this node's URL
// is an earlier run of it. The caller holds s.mu.
func (s *Store) reachable(n *node) bool {
	return n.URL != s.options.URL && s.nodes.ready(n, time.Now())
}

// eligible reports whether n, which may be this node, can take work. The caller holds s.mu.
func (s *Store) eligible(n *node) bool {
	return n.Node == s.id && s.checkReady() == nil || s.reachable(n)
}

func (s *Store) roomy(n *node) bool { return s.eligible(n) && n.hasSpace() }

// releasing returns a node's URL, and whether it is alive and giving up its rooms.
func (s *Store) releasing(id nodeID) (url string, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.nodes.find(id)
	return n.URL, n.Unready && s.nodes.punctual(n, time.Now())
}

// choose places a room that no other node has. If all are full it stays here, to be refused by the limit's name.
func (s *Store) choose(key string, c claim, settled bool) (url string, err error) {
	rooms, _ := s.host.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	self, unready := s.nodes.find(s.id), s.checkReady()
	fits := rooms < s.options.MaxRooms
	fit := func(n *node) bool { return s.roomy(n) && (n != self || fits) }
	var best *node
	switch {
	case unready == nil && (s.tenures[key] != nil || fits && (settled || c.Holder == s.id)):
		return "", nil
	case c.Holder != "" || c.Occupied: // all its members, and the node that wakes it, must choose alike
		best = s.nodes.pick(key, fit)
	default:
		best = s.nodes.place(key, fit)
	}
	if best == nil && !fits { // what was sent may have come to nothing
		best = s.nodes.pick(key, func(n *node) bool { return !settled && s.reachable(n) && n.Rooms < n.MaxRooms })
	}
	if best == nil || best == self {
		return "", unready
	}
	return best.URL, nil
}

// Matchmaker returns the URL of the node that answers a game's quick joins, or "" for this one.
func (s *Store) Matchmaker(game string) (url string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := s.nodes.pick(game, s.eligible); n != nil && n.Node != s.id {
		return n.URL
	}
	return ""
}
