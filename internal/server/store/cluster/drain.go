package cluster

import (
	"context"
	"maps"
	"slices"
	"time"
)

const (
	// maxMoving rooms are between nodes at a time, so each waits behind no more than these, however many the node has.
	maxMoving = 24
	// moveEvery spreads the reconnections out, if there is time. That costs nothing, since rooms play on until their turn.
	moveEvery = 300 * time.Millisecond
	// spareTurns' worth of the time is kept back, for moves that take longer.
	spareTurns = 4
	// Rooms that no node has claimed after moveBeats hold up no others.
	moveBeats = 4
	// moveLook is how often the claims of those on the move are read.
	moveLook = 20 * time.Millisecond
)

// Drain tells the other nodes that this one takes no more rooms, and hands them its own a few at a
// time, while the rest play on. It leaves to the host those that remain when ctx ends, or that no node could take.
func (n *Node) Drain(ctx context.Context) {
	n.mu.Lock()
	n.draining = true
	keys := slices.Collect(maps.Keys(n.held))
	n.mu.Unlock()
	n.beat()

	began, moved, slowest := time.Now(), 0, time.Duration(0)
	for some := range slices.Chunk(keys, maxMoving) {
		if !n.hasHeir() {
			break
		}
		if ctx.Err() != nil {
			n.options.Logger.Warn("the time to stop is running out, so the remaining rooms move at once; raise --stop-time", "rooms", len(keys), "remaining", len(keys)-moved)
			return
		}
		stopped := time.Now()
		n.move(ctx, some)
		moved, slowest = moved+len(some), max(slowest, time.Since(stopped))
		if turns := (len(keys) - moved + maxMoving - 1) / maxMoving; turns > 0 {
			share := moveEvery
			if end, ok := ctx.Deadline(); ok {
				share = min(share, end.Sub(stopped)/time.Duration(turns+spareTurns))
			}
			time.Sleep(share - time.Since(stopped))
		}
	}
	if moved > 0 {
		n.options.Logger.Info("rooms have been handed over", "rooms", moved,
			"took", time.Since(began).Round(time.Millisecond).String(), "slowest", slowest.Round(time.Millisecond).String())
	}
}

func (n *Node) hasHeir() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for id, p := range n.peers {
		if id != n.id && p.takesRooms() {
			return !n.lapsed()
		}
	}
	return false
}

// move has the host retire some rooms, and waits until other nodes have claimed those that need one.
func (n *Node) move(ctx context.Context, keys []string) {
	for _, key := range keys {
		n.host.Retire(key)
	}
	ctx, cancel := context.WithTimeout(ctx, moveBeats*n.options.beat)
	defer cancel()
	for ctx.Err() == nil {
		time.Sleep(moveLook)
		waiting, err := n.exec(`SELECT room FROM warren_claims WHERE room = ANY($1) AND (node IS NULL OR node = $2) LIMIT 1`, byteas(keys), n.id)
		if err == nil && !waiting {
			return
		}
	}
}
