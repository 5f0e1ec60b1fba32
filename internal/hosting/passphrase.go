package hosting

import (
	"maps"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/warren/warren/internal/admit"
	"github.com/warren/warren/internal/journal"
	"github.com/warren/warren/internal/wire"
)

// maxHashing joiners for each turn wait about 3 s, which is well within their patience.
const maxHashing = 32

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
	if passphrase == "" {
		return hash, nil
	}
	if busy := rs.slowly(func() { hash, err = admit.NewHash(passphrase, salt, rs.config.HashRounds) }); busy != nil {
		return hash, busy
	}
	return hash, err
}

func (r *room) checkPassphrase(hash *admit.Hash, guess string) error {
	rs := r.rooms
	rs.mu.RLock()
	guesses, now := rs.guesses[r.key], rs.config.Clock.Now()
	rs.mu.RUnlock()
	var right bool
	var err error
	switch wait := guesses.Wait(now); {
	case !hash.Asked():
		return nil
	case guess == "":
		return wire.Errorf(wire.ErrRefused, "room %q needs a passphrase", r.name)
	case wait > 0:
		return wire.Errorf(wire.ErrRefused, "room %q has had too many wrong passphrases; try again in %v", r.name, (wait + time.Second).Truncate(time.Second))
	case r.checker.Slow():
		err = rs.slowly(func() { right = r.checker.Matches(hash, guess) })
	default:
		right = r.checker.Matches(hash, guess)
	}
	if right || err != nil {
		return err
	}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	maps.DeleteFunc(rs.guesses, func(_ string, g admit.Guesses) bool { return g.Forgiven(now) })
	rs.guesses[r.key] = guesses.Wrong(now)
	return wire.Errorf(wire.ErrRefused, "that is not the passphrase of room %q", r.name)
}
