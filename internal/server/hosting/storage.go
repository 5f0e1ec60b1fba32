package hosting

import (
	"crypto/sha256"
	"maps"
	"sync"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

const (
	// maxDebtors are remembered, at some 50 bytes each. Beyond that those who owe least are forgiven.
	maxDebtors = 1 << 16
	// The log is warned so often while the store is nearly full.
	warnEvery = time.Hour
)

// storage is who has lately added to the store. It is safe for concurrent use.
type storage struct {
	sparesLocal bool // the limit is the default

	mu sync.Mutex
	// paidAt is when each debtor will have worked off what it has added, at the hourly limit.
	paidAt map[debtor]time.Duration
	warnAt time.Duration
}

// A debtor is an address, or the digest of a subject.
type debtor [16]byte

// full returns an error if a room that has stored so many bytes may store no more. Small rooms
// have a quarter more than the limit between them, so that they play on when large ones have used it up.
func (rs *Rooms) full(stored int) error {
	const small = 8192 // of them make the limit: 1 MiB each by default
	limit := rs.config.Limits.Storage
	if over := rs.config.Store.Size() - limit; over >= 0 && (int64(stored) > limit/small || over > limit/4) {
		return wire.Errorf(wire.ErrRefused, "the server has reached its limit of %d stored bytes (%s)", limit, wire.LimitStorage)
	}
	return nil
}

// warnIfNearlyFull follows each batch.
func (rs *Rooms) warnIfNearlyFull() {
	size, limit := rs.config.Store.Size(), rs.config.Limits.Storage
	if !host.Serves || size < limit-limit/5 {
		return
	}
	s, now := &rs.storage, rs.config.Clock.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if now >= s.warnAt {
		s.warnAt = now + warnEvery
		rs.config.Logger.Warn("the store is over 80% full; raise --max-storage, or delete rooms", "bytes", size, "limit", limit)
	}
}

// payer returns what holds a visitor to the hourly limit: both its address and its subject pay in full.
func (rs *Rooms) payer(from path.Source, subject string) host.Payer {
	if !host.Serves || !from.Remote && rs.storage.sparesLocal {
		return nil
	}
	debtors := []debtor{from.Addr.As16()}
	if subject != "" {
		digest := sha256.Sum256([]byte(subject))
		debtors = append(debtors, debtor(digest[:]))
	}
	limit := rs.config.Limits.HourlyStorage
	return func(bytes int64) error {
		cost := time.Duration(max(-2, min(float64(bytes)/float64(limit), 2)) * float64(time.Hour))
		refused := rs.storage.spend(rs.config.Clock.Now(), debtors, cost)
		if refused < 0 {
			return nil
		}
		who := [...]string{"address", "JWT's subject"}[refused]
		return wire.Errorf(host.ErrHourly, "this %s has reached the server's limit of %d bytes stored in an hour (%s)", who, limit, wire.LimitHourlyStorage)
	}
}

// spend adds a cost to each of some debts and returns -1, or else the index of one that would be over an hour.
func (s *storage) spend(now time.Duration, debtors []debtor, cost time.Duration) (refused int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, d := range debtors {
		if cost > 0 && max(s.paidAt[d], now)+cost > now+time.Hour {
			return i
		}
	}
	if len(s.paidAt) >= maxDebtors {
		for trifle := time.Duration(0); len(s.paidAt) > maxDebtors/2; trifle = 2*trifle + time.Second {
			maps.DeleteFunc(s.paidAt, func(_ debtor, at time.Duration) bool { return at <= now+trifle })
		}
	}
	for _, d := range debtors {
		s.paidAt[d] = max(s.paidAt[d], now) + cost
	}
	return -1
}
