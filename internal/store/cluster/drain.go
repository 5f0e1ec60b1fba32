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
	// A room that no node has loaded after moveBeats holds up no others.
	moveBeats = 4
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

	began, slowest := time.Now(), time.Duration(0)
	inParallel(maxMoving, keys, func(key string) {
		stopped := time.Now()
		s.move(ctx, key)
		s.mu.Lock()
		defer s.mu.Unlock()
		slowest = max(slowest, time.Since(stopped))
	})
	if left, _ := s.host.Load(); ctx.Err() != nil && left > 0 {
		s.options.Logger.Warn("the time to stop is running out, so the remaining rooms move at once; raise --stop-time", "rooms", len(keys), "remaining", left)
	} else if left < len(keys) {
		s.options.Logger.Info("rooms have been handed over", "rooms", len(keys)-left,
			"took", time.Since(began).Round(time.Millisecond).String(), "slowest", slowest.Round(time.Millisecond).String())
	}
}

// move has the host retire a room, and waits until another node has loaded it or none need.
func (s *Store) move(ctx context.Context, key string) {
	s.mu.Lock()
	t, heir := s.tenures[key], s.nodes.pick(key, s.roomy)
	open := t != nil && t.open
	s.mu.Unlock()
	if !open || heir == nil || ctx.Err() != nil {
		return
	}
	records, err := s.conn.SubscribeSync(t.place.records)
	if err != nil {
		return
	}
	defer func() { _ = records.Unsubscribe() }() // which fails only once the connection is closed

	s.host.Retire(key)
	ctx, cancel := context.WithTimeout(ctx, moveBeats*s.options.beat)
	defer cancel()
	taken := false
	s.awaitClaim(ctx, key, func(c claim) bool {
		taken = c.Holder != s.id && c.Holder != ""
		return taken || c.Holder == "" && !c.Occupied
	})
	// Taking a claim is the cheap part. The new holder's first record says that it has read the journal.
	for taken {
		m, err := records.NextMsgWithContext(ctx)
		if err != nil || termOf(m.Data) > t.term {
			return
		}
	}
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
