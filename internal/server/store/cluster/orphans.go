package cluster

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/warren/warren/internal/core/host"
)

const (
	// maxWaking overlaps enough round trips to keep the database busy, and leaves the other nodes their share.
	maxWaking = 16
	// restBeats is how long a node wakes no orphan after one that it had no memory for, so that another tries that next.
	restBeats = 10
)

// draw returns some orphans, and keeps the other nodes from them for a time that doubles, up to a minute, while none can host them.
const draw = `
	WITH drawn AS (SELECT room FROM warren_claims WHERE node IS NULL AND due <= now() ORDER BY due LIMIT $1 FOR UPDATE SKIP LOCKED)
	UPDATE warren_claims c SET due = now() + $2::interval * 2 ^ tries, tries = least(tries + 1, 6)
	FROM drawn WHERE c.room = drawn.room RETURNING c.room`

// adopt makes orphans of the occupied rooms that have no claim, such as those that were imported.
func (n *Node) adopt() error {
	keys, err := n.store.Occupied()
	if err == nil {
		_, err = n.exec(`INSERT INTO warren_claims (room) SELECT unnest($1::bytea[]) ORDER BY 1 ON CONFLICT DO NOTHING`, byteas(keys))
	}
	return err
}

// wakeOrphans hosts the rooms that may have members and have no host, so that their seats
// are kept for their time and no longer, and their members find them ready.
func (n *Node) wakeOrphans() {
	for n.ctx.Err() == nil {
		_, space := n.capacity()
		if space == 0 || n.Health() != nil {
			return
		}
		keys, err := n.column(draw, min(space, maxWaking), 2*n.options.beat)
		if err != nil || len(keys) == 0 {
			return
		}
		var waking sync.WaitGroup
		var short atomic.Bool
		for _, key := range keys {
			waking.Go(func() {
				if err := n.host.Wake(string(key)); err != nil {
					n.options.Logger.Debug("a room was not woken", "room", string(key), "error", err)
					short.CompareAndSwap(false, errors.Is(err, host.ErrMemory))
				}
			})
		}
		if waking.Wait(); short.Load() {
			select {
			case <-n.ctx.Done():
			case <-time.After(restBeats * n.options.beat):
			}
		}
	}
}
