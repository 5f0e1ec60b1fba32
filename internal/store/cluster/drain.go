package cluster

import (
	"context"
	"maps"
	"slices"
	"time"
)

const (
	// maxMoving rooms are between nodes at a time. That keeps NATS busy, and
	// each room waits behind no more than these, however many the node has.
	maxMoving = 96
	// A room that no node has taken after moveBeats holds up no others.
	moveBeats = 2
	// drainPause is how often the copy of the directory is looked at while a room moves.
	drainPause = 10 * time.Millisecond
)

// Drain tells the other nodes that this one takes no more rooms, and hands them its own a few at a
// time, while the rest play on. It leaves to the host those that remain when ctx ends, or that no node could take.
func (s *Store) Drain(ctx context.Context) {
	s.mu.Lock()
	s.draining = true
	keys := slices.Collect(maps.Keys(s.tenures))
	s.mu.Unlock()
	s.announce(false)

	began := time.Now()
	inParallel(maxMoving, keys, func(key string) { s.move(ctx, key) })
	if left, _ := s.host.Load(); ctx.Err() != nil && left > 0 {
		s.options.Logger.Warn("the time to stop is running out, so the remaining rooms move at once; raise --stop-time", "rooms", len(keys), "remaining", left)
	} else if left < len(keys) {
		s.options.Logger.Info("rooms have been handed over", "rooms", len(keys)-left, "took", time.Since(began).Round(time.Millisecond).String())
	}
}

// move has the host retire a room, and waits until another node has taken it or none need.
func (s *Store) move(ctx context.Context, key string) {
	s.mu.Lock()
	t, heir := s.tenures[key], s.nodes.pick(key, s.roomy)
	s.mu.Unlock()
	if t == nil || heir == nil || ctx.Err() != nil {
		return
	}
	s.host.Retire(key)
	ctx, cancel := context.WithTimeout(ctx, moveBeats*s.options.beat)
	defer cancel()
	s.awaitClaim(ctx, key, func(c claim) bool { return c.Holder != s.id && (c.Holder != "" || !c.Occupied) })
}

// awaitClaim reports whether the copy of a room's claim has come to pass a test before ctx ended. It asks nothing of NATS.
func (s *Store) awaitClaim(ctx context.Context, key string, test func(claim) bool) bool {
	for subject := placeOf(key).claim; sleep(ctx, drainPause); {
		s.mu.Lock()
		c := s.claims.bySubject[subject]
		s.mu.Unlock()
		if test(c) {
			return true
		}
	}
	return false
}
