package cluster

import (
	"maps"
	"sync"
	"time"
)

const (
	// maxWakers overlaps enough round trips to keep NATS busy.
	maxWakers = 32
	// A room that stays an orphan is tried again after a pause that doubles up to this many beats.
	maxWakePause = 120
)

// wakes is a node's work on orphans: rooms that may have members, and have no host.
type wakes struct {
	tried map[string]*attempt
	busy  bool
}

type attempt struct {
	at    time.Time
	pause time.Duration
}

// wakeOrphans has the host take this node's share of the orphans, so that their seats
// are kept for their time and no longer, and their members find them ready.
func (s *Store) wakeOrphans() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wakes.busy || s.checkReady() != nil {
		return
	}
	keys := s.dueOrphans(time.Now())
	if s.wakes.busy = len(keys) > 0; s.wakes.busy {
		s.working.Go(func() {
			inParallel(maxWakers, keys, s.wake)
			s.mu.Lock()
			defer s.mu.Unlock()
			s.wakes.busy = false
		})
	}
}

func (s *Store) wake(key string) {
	ctx, cancel := s.patient(s.ctx)
	defer cancel()
	// The copy of the directory may not show yet that the room has been taken, or released for good.
	if c, err := s.readClaim(ctx, placeOf(key)); err != nil || c.Holder == "" && !c.Occupied || s.checkFree(c) != nil || s.Health() != nil {
		return
	}
	if err := s.host.Wake(key); err != nil {
		s.options.Logger.Debug("a room was not woken", "room", key, "error", err)
	}
}

// dueOrphans returns those that this node should try now. The caller holds s.mu.
func (s *Store) dueOrphans(now time.Time) (due []string) {
	longest := maxWakePause * s.options.beat
	maps.DeleteFunc(s.wakes.tried, func(_ string, a *attempt) bool { return now.Sub(a.at) > 2*a.pause })
	for holder, keys := range s.claims.byHolder {
		// A claim of its own without a tenure is a stray: its release failed, or its taking was thought to have.
		strays := holder == s.id && len(keys) > len(s.tenures)
		if holder != "" && !strays && !s.nodes.find(holder).dead {
			continue
		}
		for key := range keys {
			a := s.wakes.tried[key]
			switch {
			case s.tenures[key] != nil, a != nil && now.Sub(a.at) < a.pause:
			case !strays && s.nodes.pick(key, s.roomy) != s.nodes.find(s.id):
			case a == nil:
				due, s.wakes.tried[key] = append(due, key), &attempt{now, 2 * s.options.beat}
			default:
				due, *a = append(due, key), attempt{now, min(2*a.pause, longest)}
			}
		}
	}
	return due
}

func inParallel(most int, keys []string, work func(key string)) {
	var workers sync.WaitGroup
	turns := make(chan struct{}, most)
	for _, key := range keys {
		turns <- struct{}{}
		workers.Go(func() {
			work(key)
			<-turns
		})
	}
	workers.Wait()
}
