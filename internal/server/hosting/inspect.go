package hosting

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Totals count what all rooms have done, those that have closed included, so they never go down.
type Totals struct {
	Traffic route.Stats
	Drops   wire.Drops
}

// Survey visits each hosted room under its lock, one at a time and in no order.
func (rs *Rooms) Survey(visit func(key string, now time.Duration, h *host.Host)) Totals {
	// A room leaves the map as its counts join the server's, so each is in just one of these.
	rs.mu.RLock()
	t := Totals{rs.traffic, maps.Clone(rs.drops)}
	rooms := slices.AppendSeq(make([]*room, 0, len(rs.rooms)), maps.Values(rs.rooms))
	rs.mu.RUnlock()
	for _, r := range rooms {
		r.inspect(func(h *host.Host) {
			t.Traffic.Add(h.Traffic())
			for cause, n := range h.Drops {
				t.Drops[cause] += n
			}
			if r.stage < abandoned {
				visit(r.key, r.now(), h)
			}
		})
	}
	return t
}

// Inspect visits one room under its lock, and reports whether it is hosted here.
func (rs *Rooms) Inspect(key string, visit func(now time.Duration, h *host.Host)) (hosted bool) {
	rs.mu.RLock()
	r := rs.rooms[key]
	rs.mu.RUnlock()
	if r != nil {
		r.inspect(func(h *host.Host) {
			if hosted = r.stage < abandoned; hosted {
				visit(r.now(), h)
			}
		})
	}
	return hosted
}

func (r *room) inspect(f func(*host.Host)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.host != nil {
		r.contain(func() { f(r.host) })
	}
}
