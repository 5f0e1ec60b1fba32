package hosting

import (
	"maps"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/admit"
	"github.com/warren/warren/internal/core/room/journal"
)

const (
	// maxHashing joiners for each turn wait about 3 s, which is well within their patience.
	maxHashing = 32
	// lockTime is how often refused guesses may load a room. It is short, since
	// another node may meanwhile delete the room, and create it with another passphrase.
	lockTime = 10 * time.Second
)

// hashing keeps slow hashes, which any joiner can ask for, to a quarter of the cores or one.
type hashing struct {
	turns   chan struct{}
	waiting atomic.Int64
}

func newTurns() chan struct{} { return make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/4)) }

// slowly waits for a turn to hash.
func (rs *Rooms) slowly(hash func()) error {
	h := &rs.hashing
	limit := int64(maxHashing * cap(h.turns))
	defer h.waiting.Add(-1)
	if h.waiting.Add(1) > limit {
		rs.config.Refused(wire.LimitPassphrases)
		return wire.Errorf(journal.ErrUnavailable, "the server has reached its limit of %d passphrases waiting to be checked (%s)", limit, wire.LimitPassphrases)
	}
	h.turns <- struct{}{}
	defer func() { <-h.turns }()
	hash()
	return nil
}

func (rs *Rooms) hashPassphrase(passphrase string, salt [16]byte) (hash admit.Hash, err error) {
	if !host.Serves || passphrase == "" {
		return hash, nil
	}
	if busy := rs.slowly(func() { hash, err = admit.NewHash(passphrase, salt, rs.config.HashRounds) }); busy != nil {
		return hash, busy
	}
	return hash, err
}

// A lock is what outlasts a room's being unloaded, so that one guess after another does not load it again.
type lock struct {
	hash    admit.Hash
	until   time.Duration // when the hash is too old to go by
	guesses admit.Guesses
}

func (rs *Rooms) lockOf(key string) lock {
	rs.mu.RLock()
	defer rs.mu.RUnlock()
	return rs.locks[key]
}

// checkUnloaded refuses a guess that was wrong when the room was last loaded, if that is lately.
func (r *room) checkUnloaded(guess string) error {
	rs := r.rooms
	l := rs.lockOf(r.key)
	if rs.config.Clock.Now() >= l.until || rs.config.Store.Peek(r.key) == journal.Absent {
		return nil
	}
	return r.check(l, guess)
}

func (r *room) checkLoaded(hash admit.Hash, guess string) error {
	rs := r.rooms
	if !hash.Asked() {
		return nil
	}
	return r.check(lock{hash, rs.config.Clock.Now() + lockTime, rs.lockOf(r.key).guesses}, guess)
}

// check keeps the lock if it refuses the guess. The caller holds the room's door.
func (r *room) check(l lock, guess string) (err error) {
	rs := r.rooms
	now := rs.config.Clock.Now()
	var right bool
	switch wait := l.guesses.Wait(now); {
	case guess == "":
		err = wire.Errorf(wire.ErrRefused, "room %q needs a passphrase", r.name)
	case wait > 0:
		err = wire.Errorf(wire.ErrRefused, "room %q has had too many wrong passphrases; try again in %v", r.name, (wait + time.Second).Truncate(time.Second))
	case r.checker.Slow(&l.hash):
		err = rs.slowly(func() { right = r.checker.Matches(&l.hash, guess) })
	default:
		right = r.checker.Matches(&l.hash, guess)
	}
	if right {
		return nil
	}
	if err == nil {
		err, l.guesses = wire.Errorf(wire.ErrRefused, "that is not the passphrase of room %q", r.name), l.guesses.Wrong(now)
	}
	rs.keepLock(now, r.key, l)
	return err
}

func (rs *Rooms) keepLock(now time.Duration, key string, l lock) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if now >= rs.sweepAt {
		rs.sweepAt = now + lockTime
		maps.DeleteFunc(rs.locks, func(_ string, l lock) bool { return now >= l.until && l.guesses.Forgiven(now) })
	}
	rs.locks[key] = l
}

func (rs *Rooms) forgetLock(key string) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	delete(rs.locks, key)
}
